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
from s2s.emit.code import Assign, Piece, lines
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.operands import Array, Slice, Target
from s2s.rewrites.array_code.pointers import overlap
from s2s.rewrites.array_code.spelling import intrinsic, quotient, show, subscripted, times, triplet
from s2s.rewrites.array_code.steps import Each, IndexLoop, Nest
from s2s.rewrites.array_code.variables import with_private_indices

_STRIP_ELEMENTS = 256  # enough to pay for a strip's overhead; three of them fit the fastest cache
_FEW = 32  # a dimension this short cannot keep a team busy


def slide(draft: Draft, nest: Nest, target: Target, value: Array, type_: Piece) -> bool:
    """Add the steps, if all that `nest` reads of its target is a fixed distance away."""
    along = _dimension(nest)
    reach = _reach(nest, nest.loops[along])
    if draft.on_device or reach is None or not (target.is_regular and target.is_arithmetic):
        return False
    variables, loop = draft.variables, nest.loops[along]
    others = [each for each in nest.loops if each is not loop]
    width, naming = _named(draft, _width(others, reach))
    buffer = variables.temporary("buffer", type_, len(nest.loops) + 1, "private")
    done, slot = (variables.private(stem, "integer") for stem in ("done", "slot"))
    first, last = (variables.private(stem, loop.variable.type) for stem in ("first", "last"))
    strips = IndexLoop(variables.index("strip", loop.variable.type), loop.first, loop.last, width)

    def store(start: Affine, from_slot: Piece) -> Piece:
        """By elements, as flang leaves a copy between such sections to its library."""
        held = [show(each.index - start if each is loop else each.index) for each in nest.loops]
        place, _ = target.at([each.position for each in nest.loops])
        return in_strip(start, Assign(place.text, subscripted(buffer.text, [*held, from_slot])))

    def in_strip(start: Affine, text: Piece, hint: Piece = "") -> Piece:
        within = replace(loop, first=start, last=intrinsic("min", start + width - 1, loop.last))
        for each in nest.loops:
            text, hint = lines(hint, (within if each is loop else each).around(text)), ""
        return text

    cell = [show(each.index - strips.index if each is loop else each.index) for each in nest.loops]
    element = value.at([each.position for each in nest.loops])
    # flang unrolls its own loop for a stencil, and this one only on request.
    hint = overlap.unroll() if draft.style.is_for_flang else ""
    compute = in_strip(
        strips.index, Assign(subscripted(buffer.text, [*cell, slot.text]), element.text), hint
    )

    bounds = [
        triplet(*map(show, (ZERO, width - 1) if each is loop else (each.first, each.last)))
        for each in nest.loops
    ]
    state = (*(each.access() for each in (buffer, done, slot, first, last)), *width.reads)
    previous = show(intrinsic("modulo", done.value - 1, 2))
    start = overlap.slide_start(buffer.text, bounds, done.text, first.text, last.text)
    body = overlap.slide_strip(
        *(strips.variable, done.text, slot.text, first.text, last.text),
        *(compute, store(last.value, previous)),
    )
    finish = overlap.slide_finish(
        buffer.text, done.text, store(first.value, "2"), store(last.value, previous)
    )
    finish = with_private_indices(finish, variables)
    place, write = target.at([Slice()] * len(nest.loops))
    ranges = tuple(access for each in nest.loops for access in each.reads)
    draft.add(Each(text=lines(naming, start), reads=ranges, writes=state))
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


def _named(draft: Draft, width: Affine) -> tuple[Affine, Piece]:
    """A variable for a width that has to be computed, and the line that sets it."""
    if width.constant is not None:
        return width, ""
    variable = draft.variables.private("width", draft.integer(width))
    return variable.value, Assign(variable.text, show(width))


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
