"""Regions whose directive, but not whose loop, stands under a preprocessor conditional.

    #ifdef GPU
    #pragma omp target teams distribute parallel for
    #endif
    for (...)

The guard opens next to the directive, so it has to close under the same conditional.
"""

from __future__ import annotations

import re

from s2s.emit.conditionals import arms_at, is_balanced, is_optional
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.region import Region

_CHANGES_MACROS = re.compile(r"^[ \t]*#(?::|[ \t]*(?:define|undef|include))", re.MULTILINE)


def has_optional_directive(region: Region) -> bool:
    """Whether its Fortran directive stands alone under a test such as `#ifdef _OPENMP`."""
    construct = region.construct
    is_cut = region.is_fortran and construct.straddles and len(region.chain) == 1
    return is_cut and not construct.uncertain and is_optional(construct)


def conditionals_to_repeat(region: Region) -> tuple[tuple[str, ...], ...]:
    """The opening lines of each conditional that the guard's end needs. Raises Refusal."""
    span = region.construct.span
    if is_balanced(span):
        return ()
    if region.loop and is_balanced(region.loop.span) and not _CHANGES_MACROS.search(span.text):
        around = arms_at(span.source, region.loop.span.start)
        depth = len(around)
        opening, closing = arms_at(span.source, span.start), arms_at(span.source, span.end)
        own, at_end = (tuple(arm.lines for arm in each[depth:]) for each in (opening, closing))
        if opening[:depth] == closing[:depth] == around and at_end in ((), own):
            return () if at_end else own
    message = "a conditional holds only a part of the region; put all of it inside"
    raise region.refusal(rules.TEXT, message)
