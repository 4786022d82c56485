"""Keep the OpenACC build right, where `!$acc` lines stand in or around a construct."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from s2s.emit.code import Idiom, Piece, Variable, found, lines
from s2s.parsers.conditions import defined
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.rewrites.array_code import rules
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import host

_REGION = re.compile(r"(?i)(end\s*)?(kernels|parallel|serial)\b(\s*loop)?")
_OMP_LOOP = re.compile(r"(?i)(parallel\s*)?do\b")
_IN_PLAIN_LOOPS = {"construct", "loops", "loop", "guarded", "branch"}


def is_in_play(site: Region) -> bool:
    return any(each.kind == "acc" for each in site.body) or bool(_region_around(site))


def is_kept_original(site: Region) -> bool:
    """Whether an earlier run kept it for the OpenACC build."""
    return any(
        arm.condition == defined("_OPENACC") and "$omp" in arm.rivals.lower()
        for arm in site.first.branches
    ) and is_in_play(site)


def for_both_builds(site: Region, text: Piece, introduced: Callable[[Piece], Piece]) -> Piece:
    """One set of loops for both if that is safe, and otherwise the original beside them."""
    if _is_plain(text) and _is_never_built_with_both(site.file) and (both := _shared(site, text)):
        return both
    suffix = site.file.source.path.suffix
    has_cpp = any(each.kind == "cpp" for each in site.file.statements)
    if suffix[1:2].isupper() or suffix == ".fpp" or has_cpp:
        return host.for_openacc(site.style.original(site.first, site.last), introduced(text))
    if _region_around(site) or any(each.label for each in site.body):
        message = (
            f"{rules.STAYS}only the preprocessor could keep it for the OpenACC"
            f" build; give the file the suffix {suffix.upper()}"
        )
        raise site.refusal(rules.UNCLEAR_STRUCTURE, site.first, message)
    kept = site.style.nested(site.style.original(site.body[0], site.body[-1]))
    return introduced(host.for_openmp(kept, text))


def _shared(site: Region, text: Piece) -> Piece | None:
    """In a `kernels` region a DO loop means what it does anywhere else."""
    inner = [each for each in site.body if each.kind == "acc"]
    if not inner:
        return text if _region_around(site) == "kernels" else None
    # Regions with no clauses can be joined, as long as they hold all the statements.
    outline = "".join(map(_letter, site.body))
    if not re.fullmatch(r"(\(s*\))+|\[s*\)", outline):
        return None
    opening, closing = (site.style.original(each, each) for each in (inner[0], inner[-1]))
    return lines(opening, text, closing)


def _letter(statement: Statement) -> str:
    if statement.kind != "acc":
        return {"code": "s", "hint": ""}.get(statement.kind, "?")
    region = _REGION.match(statement.text)
    if not region or region[2].lower() != "kernels" or region[3]:
        return "?"
    return ")" if region[1] else "(" if region[0] == statement.text else "["


def _is_plain(text: Piece) -> bool:
    """Whether it has no temporary, reduction or reallocation, which a device could not run."""
    return all(each.macro in _IN_PLAIN_LOOPS for each in found(Idiom, text)) and all(
        each.role in ("index", "") for each in found(Variable, text)
    )


def _is_never_built_with_both(file: FortranFile) -> bool:
    """As a loop shows that has directives of both kinds, each of which has to come last."""

    def is_loop(each: Statement) -> bool:
        is_omp = each.kind == "omp" and _OMP_LOOP.match(each.text)
        return bool(is_omp or (each.kind == "acc" and "loop" in each.text.lower().split()[:2]))

    return any(
        {one.kind, other.kind} == {"omp", "acc"} and is_loop(one) and not one.branches
        for one, other in pairwise(file.statements)
    )


def _region_around(site: Region) -> str | None:
    for earlier in site.file.statements[: site.first.index][::-1]:
        if earlier.kind == "acc" and (region := _REGION.match(earlier.text)):
            return None if region[1] or region[3] else region[2].lower()
    return None
