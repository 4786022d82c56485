"""WHERE: one loop where elements are independent, else statement by statement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import reads_of
from s2s.analysis.arrays.dependence import may_change
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece, call, infix, lines
from s2s.parsers.fortran.syntax import Assignment, Expr
from s2s.rewrites.array_code import assignments
from s2s.rewrites.array_code.body import Item, Masked, assignments_in
from s2s.rewrites.array_code.draft import Sweep
from s2s.rewrites.array_code.looping import has_plain_arrays
from s2s.rewrites.array_code.operands import Array, Cuts, Target, common_axes, elementwise, measured
from s2s.rewrites.array_code.pointers import add_unless_crossed, addresses_decide
from s2s.rewrites.array_code.spelling import Code
from s2s.rewrites.array_code.steps import Nest
from s2s.rewrites.array_code.translator import Translator

STATE = "integer"

_NOT_POINTWISE = "its elements depend on each other"


@dataclass(frozen=True)
class Move:
    """A step of a WHERE construct for the elements whose state is in `states`.

    An element's state says which arm it is in, or which arm's mask it waits for.
    """

    states: range | None  # None: all elements
    assignment: Assignment | None = None
    mask: Expr | None = None
    then: int = 0  # the new state, where the mask holds or there is none
    otherwise: int = 0

    def guard(self, state: Piece) -> Piece:
        assert self.states
        return infix("==" if len(self.states) == 1 else ">=", state, self.states[0])

    def new_state(self, mask: Piece = "") -> Piece:
        return call("merge", self.then, self.otherwise, mask) if mask else str(self.then)


def moves(construct: Masked) -> Iterator[Move]:
    return _moves(construct, None, count(1))


def _moves(construct: Masked, parent: int | None, numbers: Iterator[int]) -> Iterator[Move]:
    waiting, inner = parent, 0
    for mask, items in construct.arms:
        state = waiting
        if mask:
            state, rest = next(numbers), next(numbers)
            yield Move(_only(waiting), mask=mask, then=state, otherwise=rest)
            waiting, inner = rest, inner or state
        for item in items:
            if isinstance(item, Masked):
                yield from _moves(item, state, numbers)
            elif isinstance(item, Assignment):
                yield Move(_only(state), item)
    if parent is not None:
        # Numbers only grow, so all from `inner` up belong to this construct.
        yield Move(range(inner, inner + 2), then=parent)


def _only(state: int | None) -> range | None:
    return None if state is None else range(state, state + 1)


def lower(outer: Translator, construct: Masked) -> None:
    for assignment in assignments_in(construct):
        assignments.require_intrinsic(outer, assignment)
    try:
        with outer.draft.attempt():
            fused = _Fused(outer, construct)
            nests = [fused.nest(Cuts.ANY), fused.nest(Cuts.ELEMENTS)]
            ordered = nests[::-1] if _is_faster_as_if(outer, construct, nests[0]) else nests
            nest = next((each for each in ordered if each.is_independent), nests[1])
            if not (nest.is_independent or addresses_decide(outer.draft, nest)):
                raise Refusal(_NOT_POINTWISE)
    except Refusal:
        _in_turn(outer, construct)
    else:
        add_unless_crossed(outer.draft, nest, lambda: _in_turn(outer, construct))


def _is_faster_as_if(translator: Translator, construct: Masked, sliced: Nest) -> bool:
    """On slices, flang saves every mask, at twice the cost of IF. gfortran saves none for one
    choice between assignments, and is then as much slower on elements that are not plain."""
    if any(each.names[1:] for each in sliced.reads + sliced.writes):
        return False
    compiler = translator.scope.project.options.compiler
    (first, *later), assigned = moves(construct), len(sliced.writes)
    if compiler == "llvm" or assigned > len(construct.arms) or assigned < len(later):
        return True
    assert first.mask
    # Here flang saves the mask of the original too.
    is_saved = assigned == 1 and may_change(
        sliced.writes, translator.inline.scalar(first.mask).reads
    )
    return compiler != "gcc" and has_plain_arrays(sliced) and not is_saved


def _for_assignment(outer: Translator, assignment: Assignment) -> Translator:
    _, write = outer.inline.whole(assignment.target)
    return replace(outer, hoisting="needed", written=(write,))


class _Fused:
    """The whole construct in one loop."""

    def __init__(self, outer: Translator, construct: Masked) -> None:
        self.draft, self.construct = outer.draft, construct
        self.values: dict[Expr, Array] = {}  # of masks too
        self.targets: dict[Expr, Target] = {}
        written: list[Access] = []
        for move in moves(construct):
            before = len(self.draft.steps)
            if each := move.assignment:
                translator = _for_assignment(outer, each)
                self.values[each.value] = translator.array(each.value)
                self.targets[each.target] = translator.target(each.target)
            elif move.mask:
                self.values[move.mask] = replace(outer, hoisting="needed").array(move.mask)
            # What was just taken out of the loop must not need a statement that stays in it.
            if any(may_change(written, step.reads) for step in self.draft.steps[before:]):
                raise Refusal(_NOT_POINTWISE)
            written += translator.written if each else ()

    def nest(self, cuts: Cuts) -> Nest:
        operands: list[Array | Target] = [*self.values.values(), *self.targets.values()]
        cuts = min(cuts, *(each.cuts for each in self.values.values()))
        axes = common_axes([each.axes for each in operands])
        sweep = self.draft.sweep(axes, cuts, is_costly=True)
        reads, writes = [*sweep.reads], list[Access]()
        text = self._text(self.construct, sweep, reads, writes)
        is_plain = all(each.is_arithmetic for each in operands)
        return Nest(
            text=text,
            reads=tuple(reads),
            writes=tuple(writes),
            loops=sweep.loops,
            simd=is_plain and not sweep.has_slices,
            heavy=sweep.has_slices,
        )

    def _text(self, item: Item, sweep: Sweep, reads: list[Access], writes: list[Access]) -> Piece:
        def value(expr: Expr) -> Piece:
            code = self.values[expr].at(sweep.positions)
            reads.extend(code.reads)
            return code.text

        if isinstance(item, Assignment):
            place, write = self.targets[item.target].at(sweep.positions)
            reads += place.reads
            writes.append(write)
            return self.draft.assign(place.text, value(item.value), item)
        assert isinstance(item, Masked)
        arms = [
            (
                value(mask) if mask else None,
                lines(*(self._text(e, sweep, reads, writes) for e in items)),
            )
            for mask, items in item.arms
        ]
        return sweep.masked(*arms)


def _in_turn(outer: Translator, construct: Masked) -> None:
    draft, masks = outer.draft, replace(outer, hoisting="needed")
    first, *rest = moves(construct)
    assert first.mask
    mask = masks.array(first.mask)
    variable, state = draft.room_for(STATE, mask.axes)
    draft.add(draft.nest(state, elementwise([mask], first.new_state)))
    writes = [outer.inline.whole(each.target)[1] for each in assignments_in(construct)]
    ends = [end for axis in mask.axes for end in (axis.first, axis.last, *axis.sizes)]
    if may_change(writes, reads_of(ends)):
        if draft.on_device:  # where a temporary may be larger than was asked for
            raise Refusal("it changes the bounds of its own mask")
        state = measured(variable, mask.rank, wide=mask.rank == 1)
    for move in rest:
        guard = elementwise([state.read()], move.guard)
        if move.assignment:
            translator, expr = _for_assignment(outer, move.assignment), move.assignment.target
            value = translator.array(move.assignment.value)
            assignments.store(translator, move.assignment, translator.target(expr), value, guard)
        else:
            tested = [masks.array(move.mask)] if move.mask else [Array.uniform(Code(""))]
            value = elementwise(tested, move.new_state)
            draft.add(draft.nest(state, value, guard))
    draft.notes.append("elements depend on each other, so the masks are kept in a temporary")
