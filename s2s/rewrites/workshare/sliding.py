"""A shift or stencil in place, without a copy of the array.

Each thread takes one run of strips. It computes a strip into a small buffer, and stores it once
the next strip has been computed too. Its first and last strips, which its neighbours read, wait
in the buffer until the team has met.
"""

from __future__ import annotations

from dataclasses import replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, ZERO, Affine
from s2s.analysis.arrays.dependence import crossings, may_be_pointed_together
from s2s.rewrites.workshare.draft import Draft
from s2s.rewrites.workshare.operands import Array, Position, Slice, Target
from s2s.rewrites.workshare.pointers import overlap
from s2s.rewrites.workshare.spelling import intrinsic, quotient, show, spell, times
from s2s.rewrites.workshare.steps import Each, IndexLoop, Nest
from s2s.rewrites.workshare.variables import WIDE

_STRIP_ELEMENTS = 256  # enough to pay for a strip's overhead; three of them fit the fastest cache
_FEW = 32  # a dimension this short cannot keep a team busy


def slide(draft: Draft, nest: Nest, target: Target, value: Array, type_: str) -> bool:
    """Add the steps, if all that `nest` reads of its target is a fixed distance away."""
    along = _dimension(nest)
    reach = _reach(nest, nest.loops[along])
    if draft.on_device or reach is None or not (target.is_regular and target.is_arithmetic):
        return False
    if draft.variables.rebinds:
        return False  # the buffer cannot be allocated through an associate name
    variables, loop = draft.variables, nest.loops[along]
    others = [each for each in nest.loops if each is not loop]
    width = _width(others, reach)
    buffer = variables.private(
        "buffer", f"{type_}, allocatable", spell.subscripts([":"] * (len(nest.loops) + 1))
    )
    done, slot, first, last = (
        variables.private(s, WIDE) for s in ("done", "slot", "first", "last")
    )
    strips = IndexLoop(variables.index("strip"), loop.first, loop.last, width)

    def store(start: Affine, from_slot: str) -> str:
        end = intrinsic("min", start + width - 1, loop.last)
        cut: list[Position] = [Slice()] * len(nest.loops)
        cut[along] = Slice(start - loop.first, end - loop.first)
        held = [spell.triplet(0, show(end - start)) if each is loop else ":" for each in nest.loops]
        return spell.assign(
            target.at(cut)[0].text, buffer.text + spell.subscripts([*held, from_slot])
        )

    cell = [show(each.index - strips.index if each is loop else each.index) for each in nest.loops]
    element = value.at([each.position for each in nest.loops])
    compute = spell.assign(buffer.text + spell.subscripts([*cell, slot.text]), element.text)
    within = replace(
        loop, first=strips.index, last=intrinsic("min", strips.index + width - 1, loop.last)
    )
    for each in nest.loops:
        simd = variables.marks_simd and nest.simd and each is nest.loops[0]
        compute = (within if each is loop else each).around(compute, simd=simd)

    bounds = [
        spell.triplet(*map(show, (ZERO, width - 1) if each is loop else (each.first, each.last)))
        for each in nest.loops
    ]
    state = tuple(each.access() for each in (buffer, done, slot, first, last))
    previous = show(intrinsic("modulo", done.value - 1, 2))
    start = overlap.slide_start(buffer.text, bounds, done.text, first.text, last.text)
    body = overlap.slide_strip(
        *(strips.name, done.text, slot.text, first.text, last.text),
        *(compute, store(last.value, previous)),
    )
    finish = overlap.slide_finish(
        buffer.text, done.text, store(first.value, "2"), store(last.value, previous)
    )
    place, write = target.at([Slice()] * len(nest.loops))
    ranges = tuple(access for each in nest.loops for access in each.reads)
    draft.add(Each(text=start, reads=ranges, writes=state))
    draft.add(
        Nest(
            text=body,
            reads=nest.reads,
            writes=(write, *state),
            loops=(strips,),
            in_order=True,
            heavy=True,
        )
    )
    draft.add(Each(text=finish, reads=(*place.reads, *ranges), writes=(write, *state)))
    return True


def _dimension(nest: Nest) -> int:
    """The outermost one that is not known to be short."""
    lengths = [(loop.last - loop.first).estimate for loop in nest.loops]
    return max((at for at, n in enumerate(lengths) if n is None or n >= _FEW), default=0)


def _reach(nest: Nest, loop: IndexLoop) -> int | None:
    """How many iterations of `loop` apart a write and a read of one element can be."""
    distances = [
        _distance(write, read, loop)
        for write, read in crossings(nest.writes, nest.reads, nest.indices)
    ]
    return None if None in distances else max(abs(each or 0) for each in distances)


def _distance(write: Access, read: Access, loop: IndexLoop) -> int | None:
    if write.names != read.names or may_be_pointed_together(write, read):
        return None
    for one, other in zip(write.section, read.section, strict=False):
        is_moved = isinstance(one, Affine) and one.varies == {loop.name} and one.is_linear
        if is_moved and isinstance(one, Affine) and isinstance(other, Affine):
            has_unit_steps = all(atom.limits for atom, _ in one.terms if atom.varies)
            return (other - one).constant if has_unit_steps else None
    return None


def _width(others: list[IndexLoop], reach: int) -> Affine:
    if not others:
        return Affine.of(max(reach, _STRIP_ELEMENTS))
    slab = ONE
    for loop in others:
        slab = times(slab, intrinsic("max", loop.last - loop.first + 1, 1))
    return intrinsic("max", quotient(Affine.of(_STRIP_ELEMENTS), slab), max(reach, 1))
