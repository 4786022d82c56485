"""FORALL: the team shares the outer indices, and each statement ends before the next begins."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from s2s.analysis.accesses import Access, Interval
from s2s.analysis.arrays.affine import ONE, Affine, reads_of
from s2s.analysis.arrays.dependence import crossings, may_change
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Assign, Piece, Verbatim, lines
from s2s.parsers.fortran.expressions import parse_expression
from s2s.parsers.fortran.syntax import Assignment, Expr, Forall, Keyword, Name, Triplet
from s2s.rewrites.array_code import assignments, where
from s2s.rewrites.array_code.body import Indexed, Item, Masked, assignments_in
from s2s.rewrites.array_code.designators import count
from s2s.rewrites.array_code.kinds import ARITHMETIC, Kinds
from s2s.rewrites.array_code.operands import Axis
from s2s.rewrites.array_code.pointers import add_unless_crossed
from s2s.rewrites.array_code.spelling import (
    Code,
    branch,
    intrinsic,
    show,
    spliced,
    subscripted,
    triplet,
    typed,
)
from s2s.rewrites.array_code.steps import IndexLoop, Nest
from s2s.rewrites.array_code.translator import Translator


@dataclass(frozen=True)
class _Action:
    """What one iteration does."""

    text: Piece
    reads: tuple[Access, ...]
    writes: tuple[Access, ...]


@dataclass(frozen=True)
class _Cell:
    """One iteration's part of a variable."""

    code: Code
    access: Access

    @property
    def value(self) -> Code:
        return Code(self.code.text, (*self.code.reads, self.access))

    def set(self, value: Code, mask: Code | None = None, text: Piece = "") -> _Action:
        text, reads = text or Assign(self.code.text, value.text), self.code.reads + value.reads
        if mask:
            text, reads = branch("where", (mask.text, text)), reads + mask.reads
        return _Action(text, reads, (self.access,))


@dataclass(frozen=True)
class _Frame:
    """The iterations in which a statement runs."""

    translator: Translator
    changed: tuple[Access, ...]  # all that the outermost construct assigns
    shared: tuple[IndexLoop, ...] = ()  # innermost first
    within: tuple[IndexLoop | Code, ...] = ()  # inner loops and masks, outermost first

    @property
    def loops(self) -> tuple[IndexLoop, ...]:
        return (*(each for each in self.within[::-1] if isinstance(each, IndexLoop)), *self.shared)

    def nest(self, action: _Action, *, is_scalar: bool = False) -> Nest:
        text, reads = action.text, [*action.reads]
        for each in self.within[::-1]:
            text = (
                each.around(text)
                if isinstance(each, IndexLoop)
                else branch("if", (each.text, text))
            )
            reads += each.reads
        reads += [access for loop in self.shared for access in loop.reads]
        is_flat = is_scalar and self.loops == self.shared
        return Nest(
            text=text,
            reads=tuple(reads),
            writes=action.writes,
            loops=self.shared,
            heavy=not is_flat,
        )

    def add(self, action: _Action, *, is_scalar: bool = False) -> None:
        self.translator.draft.add(self.nest(action, is_scalar=is_scalar))

    def is_independent(self, action: _Action) -> bool:
        nest = self.nest(action)
        indices = [loop.name for loop in self.loops]
        return not crossings(nest.writes, (*nest.reads, *nest.writes), indices)

    def temporary(self, type_: Piece, like: Expr | None = None) -> _Cell:
        """Room for a scalar, or for an array of the shape of `like`, in every iteration."""
        sizes = [axis.size for axis in self.translator.target(like).axes] if like else []
        bounds = [*((ONE, _extreme(size, highest=True)) for size in sizes), *map(_hull, self.loops)]
        if may_change(self.changed, reads_of(sizes)):
            raise Refusal("it changes the bounds of its own sections")
        variable = self.translator.draft.allocate("tmp", type_, bounds)
        subscripts = [
            *(triplet(1, show(size)) for size in sizes),
            *(each.variable for each in self.loops),
        ]
        access = variable.access(
            [*(Interval() for _ in sizes), *(loop.index for loop in self.loops)]
        )
        return _Cell(Code(subscripted(variable.text, subscripts), reads_of(sizes)), access)


def _hull(loop: IndexLoop) -> tuple[Affine, Affine]:
    lows, highs = (
        [_extreme(end, highest=highest) for end in (loop.first, loop.last)]
        for highest in (False, True)
    )
    if loop.step.constant is None:
        return intrinsic("min", *lows), intrinsic("max", *highs)
    return (lows[0], highs[1]) if loop.step.constant > 0 else (lows[1], highs[0])


def _extreme(value: Affine, *, highest: bool) -> Affine:
    if extreme := value.extreme(highest=highest):
        return extreme
    raise Refusal("it needs a temporary, and its iterations have no simple bounds")


def lower(outer: Translator, construct: Indexed) -> None:
    changed = tuple(_changed_by(outer, construct))
    _construct(_Frame(outer.inline, changed), construct)


def _changed_by(translator: Translator, item: Item) -> Iterator[Access]:
    if isinstance(item, Indexed):
        inner = replace(translator, scope=translator.scope.with_indices(_names(item.header)))
        for each in item.items:
            yield from _changed_by(inner, each)
        return
    for assignment in assignments_in(item):
        assignments.require_intrinsic(translator, assignment)
        write = assignments.written_by(translator, assignment)
        yield replace(write, section=())


def _names(header: Forall) -> list[str]:
    return [index.name for index in header.indices]


def _construct(outer: _Frame, construct: Indexed) -> None:
    frame = _entered(outer, construct)
    if construct.header.mask:
        mask = frame.translator.scalar(construct.header.mask)
        if _changes_mask(frame, construct.items, mask):
            saved = frame.temporary("logical")
            frame.add(saved.set(mask), is_scalar=True)
            mask = saved.value
        frame = replace(frame, within=(*frame.within, mask))
    for item in construct.items:
        if isinstance(item, Indexed):
            _construct(frame, item)
        elif isinstance(item, Masked):
            _where(frame, item)
        else:
            _assign(frame, item)


def _entered(outer: _Frame, construct: Indexed) -> _Frame:
    header, translator = construct.header, outer.translator
    if not outer.shared:
        translator = replace(translator, hoisting="needed", written=outer.changed)
    loops = {index.name: index_loop(translator, header, index) for index in by_stride(construct)}
    inner = replace(
        outer.translator,
        scope=translator.scope.with_indices(_names(header)),
        indices={**translator.indices, **{name: loop.index for name, loop in loops.items()}},
    )
    own = tuple(loops.values())
    if outer.shared and any(may_change(outer.changed, loop.reads) for loop in own):
        raise Refusal("it changes the bounds of an inner FORALL")
    frame = replace(outer, translator=inner)
    frame = (
        replace(frame, within=(*frame.within, *own[::-1]))
        if outer.shared
        else replace(frame, shared=own)
    )
    _note_work(frame)
    return frame


def _note_work(frame: _Frame) -> None:
    counts = [count(loop.first, loop.last, loop.step) for loop in frame.loops]
    most = [size.extreme(highest=True) or size for size in counts]
    frame.translator.draft.workloads.append(tuple(map(Axis.of, most)))


def by_stride(construct: Indexed) -> list[Keyword]:
    """The indices, beginning with the one that moves fastest through the first target."""
    first = next(assignments_in(construct), None)
    used = [node.name for node in first.target.walk() if isinstance(node, Name)] if first else []
    return sorted(construct.header.indices, key=lambda index: [*used, index.name].index(index.name))


def index_loop(translator: Translator, header: Forall, index: Keyword) -> IndexLoop:
    triplet = index.value
    assert isinstance(triplet, Triplet) and triplet.lower and triplet.upper
    # The index keeps its kind, as the body may pass it on or compute with it.
    outer = translator.scope.find(index.name)
    if outer and outer.type and outer.type.kind in (1, 2):
        raise Refusal(f"`{index.name}` is so short that a loop over it might overflow")
    kinds = Kinds(translator.scope, spliced, translator.draft.variables.names.scope)
    type_: Piece = "integer"
    if header.type_spec:
        words = re.findall(r"\w+", header.type_spec)
        if not all(map(kinds.sees_name, words)):
            raise Refusal(f"the kind of `{index.name}` cannot be named in the procedure")
        type_ = Verbatim(header.type_spec)
    elif outer and outer.type and (outer.type.kind_text or outer.declarations):
        # Asking a declared one for its kind also keeps gfortran from calling it unused.
        type_ = typed("integer", kinds.kind_like(parse_expression(index.name)))
    name = translator.draft.variables.index(index.name + index.name[-1], type_)
    step = translator.integer(triplet.stride) if triplet.stride else ONE
    first, last = translator.integer(triplet.lower), translator.integer(triplet.upper)
    return IndexLoop(name, first, last, step)


def _changes_mask(frame: _Frame, items: Sequence[Item], mask: Code) -> bool:
    if len(items) == 1 and isinstance(items[0], Assignment):
        write = assignments.written_by(frame.translator, items[0])
        return bool(crossings([write], mask.reads, [loop.name for loop in frame.loops]))
    return may_change(frame.changed, mask.reads)


def _target(frame: _Frame, assignment: Assignment, *, is_masked: bool = False) -> _Cell:
    place, access = frame.translator.whole(assignment.target)
    return _Cell(
        place, access if is_masked else assignments.written_by(frame.translator, assignment)
    )


def _assign(frame: _Frame, assignment: Assignment, mask: Code | None = None) -> None:
    translator, expr = frame.translator, assignment.target
    is_scalar = not translator.rank(expr)
    target, value = (
        _target(frame, assignment, is_masked=bool(mask)),
        translator.scalar(assignment.value),
    )
    is_flat = is_scalar and translator.is_arithmetic(assignment.value)
    if not is_flat:
        translator.draft.workloads.append(None)

    def carefully() -> None:
        if target.access.what == "allocation" or may_change([target.access], target.code.reads):
            raise Refusal("it changes the subscripts or the shape of its own target")
        copy = frame.temporary(translator.type_like(expr), None if is_scalar else expr)
        frame.add(copy.set(value, mask), is_scalar=is_scalar)
        frame.add(target.set(copy.value, mask), is_scalar=is_scalar)
        translator.draft.notes.append("iterations may overlap, so it goes through a temporary")

    action = target.set(
        value, mask, translator.draft.assign(target.code.text, value.text, assignment)
    )
    if is_scalar and not frame.within:
        is_plain = is_flat and translator.base(expr) in ARITHMETIC
        nest = replace(frame.nest(action, is_scalar=True), simd=is_plain)
        add_unless_crossed(translator.draft, nest, carefully)
    elif frame.is_independent(action):
        frame.add(action, is_scalar=is_scalar)
    else:
        carefully()


def _where(frame: _Frame, construct: Masked) -> None:
    frame.translator.draft.workloads.append(None)
    action = _where_as_written(frame, construct)
    first = next(assignments_in(construct), None)
    if not first or frame.is_independent(action):
        frame.add(action)
        return
    state = frame.temporary(where.STATE, first.target)
    for move in where.moves(construct):
        guard = Code(move.guard(state.code.text), state.value.reads) if move.states else None
        if move.assignment:
            _assign(frame, move.assignment, guard)
        else:
            mask = frame.translator.scalar(move.mask) if move.mask else Code("")
            frame.add(state.set(Code(move.new_state(mask.text), mask.reads), guard))


def _where_as_written(frame: _Frame, construct: Masked) -> _Action:
    arms, reads, writes = [], list[Access](), list[Access]()
    for mask, items in construct.arms:
        condition = frame.translator.scalar(mask) if mask else Code("")
        actions = [
            _where_as_written(frame, item)
            if isinstance(item, Masked)
            else _target(frame, item, is_masked=True).set(frame.translator.scalar(item.value))
            for item in items
            if not isinstance(item, Indexed)
        ]
        arms.append((condition.text, lines(*(action.text for action in actions))))
        reads += [*condition.reads, *(access for action in actions for access in action.reads)]
        writes += [access for action in actions for access in action.writes]
    return _Action(branch("where", *arms), tuple(reads), tuple(writes))
