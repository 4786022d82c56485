"""How much work a plan holds, said so that it can be asked before the plan runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from math import prod

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine
from s2s.analysis.arrays.dependence import ANYTHING, may_change
from s2s.emit.code import Piece, call, infix, tight
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.operands import Axis, array_with, dimension_of
from s2s.rewrites.array_code.spelling import derived, show, times, widened
from s2s.rewrites.array_code.steps import Step
from s2s.rewrites.array_code.variables import is_temporary

NEVER = ".false."
_MOST_TERMS = 3  # with more shapes, there is enough to do to go without a test


def element_counts(draft: Draft) -> list[Affine] | None:
    """One for each shape that is worked on, in 64 bits; None if some cannot be told beforehand."""
    shapes = _shapes(draft, draft.steps)
    if shapes is None:
        return None
    return [_product(axes, is_long=True) for axes in shapes]


def is_known_at_entry(steps: Sequence[Step], value: Affine) -> bool:
    return not value.varies and _are_steady(steps, value.reads)


def _are_steady(steps: Sequence[Step], reads: Sequence[Access]) -> bool:
    writes = [access for step in steps for access in step.writes]
    return not (any(map(is_temporary, reads)) or may_change(writes, reads))


def is_large(draft: Draft, steps: Sequence[Step], least: int) -> Piece | None:
    """The test that the steps have `least` elements; None if it holds or cannot be made."""
    shapes = _shapes(draft, steps)
    if not least or not shapes:
        return None
    if any(prod(max(axis.size.estimate or 0, 0) for axis in axes) >= least for axes in shapes):
        return None
    unknown = [axes for axes in shapes if any(axis.size.constant is None for axis in axes)]
    rank = max(map(len, unknown), default=0)
    counts: list[Affine] = []
    for at, axes in enumerate(unknown):
        if len(axes) == rank and not any(_conform(axes, each) for each in unknown[:at]):
            whole = (
                None if draft.hides("size") else array_with(axes) or _section(draft, steps, axes)
            )
            count = _product(axes, is_long=draft.has_long_count)
            counts.append(derived(call("size", whole), []) if whole and rank > 1 else count)
    if len(counts) > _MOST_TERMS:
        return None
    return infix(">=", tight(show(Affine.total(counts))), least) if counts else NEVER


def _section(draft: Draft, steps: Sequence[Step], axes: Sequence[Axis]) -> Piece | None:
    """One of the user's with this shape, to ask once in place of several of its extents."""
    if sum(dimension_of(axis.size) is not None for axis in axes) < 2:
        return None
    for own, code in draft.sections:
        is_alike = [each.size for each in own] == [each.size for each in axes]
        if is_alike and _are_steady(steps, code.reads):
            return code.text
    return None


def _conform(one: Sequence[Axis], other: Sequence[Axis]) -> bool:
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and all(set(a.sizes) & set(b.sizes) for a, b in pairs)


def _product(axes: Sequence[Axis], *, is_long: bool) -> Affine:
    first, *rest = (axis.size for axis in axes)
    return reduce(times, rest, widened(first) if is_long else first)


def _shapes(draft: Draft, steps: Sequence[Step]) -> list[list[Axis]] | None:
    """With only those ways to say their extents that can be used before the steps run."""
    if any(access is ANYTHING for step in steps for access in step.writes):
        return None
    shapes = []
    for axes in draft.workloads:
        sizes = [tuple(s for s in axis.sizes if is_known_at_entry(steps, s)) for axis in axes or ()]
        if not axes or not all(sizes):
            return None
        shapes.append([replace(axis, sizes=own) for axis, own in zip(axes, sizes, strict=True)])
    return shapes
