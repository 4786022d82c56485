"""WHERE: one loop with IF inside where elements are independent, else statement by statement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import reads_of
from s2s.analysis.arrays.dependence import crossings, may_change
from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.syntax import Assignment, Expr
from s2s.rewrites.workshare import assignments
from s2s.rewrites.workshare.body import Masked, assignments_in
from s2s.rewrites.workshare.operands import Array, elementwise, measured
from s2s.rewrites.workshare.pointers import add_unless_crossed, addresses_decide
from s2s.rewrites.workshare.spelling import Code, lines, spell, statement
from s2s.rewrites.workshare.steps import IndexLoop, Nest
from s2s.rewrites.workshare.translator import Translator

STATE = "integer(2)"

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

    def guard(self, state: str) -> str:
        assert self.states
        if len(self.states) == 1:
            return spell.infix("==", [state, self.states[0]])
        return spell.infix(">=", [state, self.states[0]])

    def new_state(self, mask: str = "") -> str:
        states = map(spell.short, (self.then, self.otherwise))
        return spell.call("merge", *states, mask) if mask else str(self.then)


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
            nest = _Fused(outer).nest(construct)
            crossed = crossings(nest.writes, (*nest.reads, *nest.writes), nest.indices)
            if crossed and not addresses_decide(nest, crossed):
                raise Refusal(_NOT_POINTWISE)
    except Refusal:
        _in_turn(outer, construct)
    else:
        add_unless_crossed(outer.draft, nest, lambda: _in_turn(outer, construct))


def _for_assignment(outer: Translator, assignment: Assignment) -> Translator:
    _, write = outer.inline.whole(assignment.target)
    return replace(outer, hoisting="needed", written=(write,))


@dataclass
class _Fused:
    outer: Translator
    loops: tuple[IndexLoop, ...] = ()
    reads: list[Access] = field(default_factory=list)
    writes: list[Access] = field(default_factory=list)
    is_arithmetic: bool = True

    def nest(self, construct: Masked) -> Nest:
        text = self._construct(construct)
        bounds = [access for loop in self.loops for access in loop.reads]
        return Nest(
            text=text,
            reads=(*self.reads, *bounds),
            writes=tuple(self.writes),
            loops=self.loops,
            simd=self.is_arithmetic,
        )

    def _construct(self, construct: Masked) -> str:
        arms = []
        for mask, items in construct.arms:
            condition = self._mask(mask) if mask else None
            body = [
                self._assignment(item) if isinstance(item, Assignment) else self._construct(item)
                for item in items
                if isinstance(item, Assignment | Masked)
            ]
            arms.append((condition, lines(*body)))
        return statement.branch("if", arms)

    def _mask(self, mask: Expr) -> str:
        before = len(self.outer.draft.steps)
        array = replace(self.outer, hoisting="needed").array(mask)
        self._require_independent(before)
        self.loops = self.loops or self.outer.draft.loops(array.axes)
        return self._element(array)

    def _assignment(self, assignment: Assignment) -> str:
        before, translator = len(self.outer.draft.steps), _for_assignment(self.outer, assignment)
        value, target = translator.array(assignment.value), translator.target(assignment.target)
        self._require_independent(before)
        place, write = target.at([loop.position for loop in self.loops])
        self.reads += place.reads
        self.writes.append(write)
        self.is_arithmetic &= target.is_arithmetic
        return spell.assign(place.text, self._element(value))

    def _element(self, array: Array) -> str:
        code = array.at([loop.position for loop in self.loops])
        self.reads += code.reads
        self.is_arithmetic &= array.is_arithmetic
        return code.text

    def _require_independent(self, before: int) -> None:
        """What was just taken out of the loop must not need a statement that stays in it."""
        if any(may_change(self.writes, step.reads) for step in self.outer.draft.steps[before:]):
            raise Refusal(_NOT_POINTWISE)


def _in_turn(outer: Translator, construct: Masked) -> None:
    draft, masks = outer.draft, replace(outer, hoisting="needed")
    first, *rest = moves(construct)
    assert first.mask
    mask = masks.array(first.mask)
    variable, state = draft.temporary(STATE, mask.axes)
    draft.add(draft.nest(state, elementwise([mask], first.new_state)))
    writes = [outer.inline.whole(each.target)[1] for each in assignments_in(construct)]
    ends = [end for axis in mask.axes for end in (axis.first, axis.last, *axis.sizes)]
    if may_change(writes, reads_of(ends)):
        if draft.on_device:  # where a temporary may be larger than was asked for
            raise Refusal("it changes the bounds of its own mask")
        state = measured(variable, mask.rank)
    for move in rest:
        guard = elementwise([state.read()], move.guard)
        if move.assignment:
            translator, expr = _for_assignment(outer, move.assignment), move.assignment.target
            value = translator.array(move.assignment.value)
            assignments.store(translator, expr, translator.target(expr), value, guard)
        else:
            tested = [masks.array(move.mask)] if move.mask else [Array.uniform(Code(""))]
            value = elementwise(tested, move.new_state)
            draft.add(draft.nest(state, value, guard))
    draft.notes.append("elements depend on each other, so the masks are kept in a temporary")
