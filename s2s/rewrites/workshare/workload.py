"""How much work a plan holds, said so that it can be asked before the plan runs."""

from __future__ import annotations

from s2s.analysis.arrays.affine import ONE, Affine
from s2s.analysis.arrays.dependence import ANYTHING, may_change
from s2s.rewrites.workshare.draft import Draft
from s2s.rewrites.workshare.spelling import show, spell, times, widened
from s2s.rewrites.workshare.variables import is_temporary


def element_counts(draft: Draft) -> list[Affine] | None:
    """One for each shape that is worked on; None if some cannot be told beforehand."""
    if any(access is ANYTHING for step in draft.steps for access in step.writes):
        return None
    counts = []
    for axes in draft.workloads:
        if axes is None:
            return None
        sizes = [
            next((s for s in axis.sizes if is_known_at_entry(draft, s)), None) for axis in axes
        ]
        total = ONE
        for size in sizes:
            if size is None:
                return None
            needs_width = len(sizes) > 1 and size.constant is None and not total.is_wide
            total = times(total, widened(size) if needs_width else size)
        counts.append(total)
    return counts


def is_known_at_entry(draft: Draft, value: Affine) -> bool:
    writes = [access for step in draft.steps for access in step.writes]
    is_generated = any(map(is_temporary, value.reads))
    return not (value.varies or is_generated or may_change(writes, value.reads))


def is_large(draft: Draft, least: int) -> str | None:
    """The condition that some statement has `least` elements; None if it holds or is unknown."""
    counts = element_counts(draft)
    if not least or counts is None or any((each.constant or 0) >= least for each in counts):
        return None
    tests = [spell.infix(">=", [show(each), least]) for each in counts if each.constant is None]
    return spell.infix(".or.", [*dict.fromkeys(tests)]) or spell.never()
