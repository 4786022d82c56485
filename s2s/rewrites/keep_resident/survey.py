"""What a stretch maps and swaps, callees included, and what is in the way."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby

from s2s.analysis.actions import bind
from s2s.analysis.callgraph import CallSite
from s2s.analysis.effects import EffectAnalysis, Effects, Event
from s2s.analysis.expressions import is_cast, links, named, operation, rebuilt
from s2s.analysis.generated import is_generated, uses_generated
from s2s.analysis.model import (
    Assign,
    Block,
    Branch,
    Call,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Function,
    Jump,
    Loop,
    Range,
    Statement,
    Unknown,
)
from s2s.analysis.openmp.clauses import DEVICE_ADDRESSES, REFERRED, leaves_taking
from s2s.analysis.openmp.mapped_data import (
    ItemUse,
    KernelData,
    is_plain_data,
    lies_in,
    maps_twice,
)
from s2s.analysis.openmp.maps import ITEM_CLAUSES, map_items
from s2s.analysis.openmp.sections import is_empty, is_one_piece_in_c, section_base
from s2s.analysis.places import Place, places, pointees, slots
from s2s.analysis.program import Program
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor
from s2s.analysis.value_effects import ValueEffects
from s2s.remarks import Rule
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.entry import first_test
from s2s.rewrites.keep_resident.stretch import Frame, Stretch
from s2s.rewrites.keep_resident.swaps import exchanged, moves_in
from s2s.rewrites.suppression import is_turned_off

_MOST_STEPS = 5000  # statements followed for one stretch: calls can multiply them
_DEEPEST_CALL = 8
_IN_THE_WAY: tuple[Event, ...] = ("unknown", "device", "setting", "synchronise", "team")

Tests = tuple[Expr, ...] | None  # if they hold, the first trip gets here; None: it may not


@dataclass(eq=False)
class Mapping:
    """One item of a kernel or of a data region."""

    use: ItemUse
    construct: Construct
    function: Function
    places: frozenset[Place]
    reached: Tests
    outer: Mapping | None = None  # that of a data region in the stretch, which it lies in
    name: Expr | None = None  # the array or pointer, as the stretch names it
    section: Expr | None = None  # with its bounds
    count: Expr | None = None  # Fortran: its elements, unless it is all of `name`
    conditions: tuple[Expr, ...] = ()  # unless they hold, the kernel runs on the host
    device: Expr | None = None
    obstacle: Refusal | None = None

    @property
    def is_array(self) -> bool:
        item = self.use.item
        return bool(item.section or item.expression.type.shape) and not is_empty(item.expression)

    @property
    def key(self) -> object:
        if isinstance(self.name, Call):  # each has its own result, but all are the same pointer
            return self.name.text
        if self.name and is_cast(self.name):  # its sections count other elements
            return self.places, "".join(self.name.text.split())
        return self.places if self.name else self

    @property
    def text(self) -> str:
        name = self.name or section_base(self.use.item.expression)
        return (name.children[0] if is_cast(name) else name).text

    @property
    def copies(self) -> int:
        return 0 if self.outer else self.use.needs_copy_in + self.use.needs_copy_out


@dataclass(frozen=True)
class HostAccess:
    statement: Statement  # in the stretch's own function
    origin: Statement  # where it is written
    function: Function
    reads: frozenset[Place] = frozenset()
    writes: frozenset[Place] = frozenset()
    frees: frozenset[Place] = frozenset()
    events: Collection[Event] = ()
    is_on_host: bool = True


@dataclass(frozen=True)
class Hazard:
    """No memory that may be one of `places` can be kept. None stands for all memory."""

    places: frozenset[Place] | None
    refusal: Refusal


class Survey:
    def __init__(self, stretch: Stretch) -> None:
        self.stretch = stretch
        self.mappings: list[Mapping] = []
        self.launches: list[list[Mapping]] = []  # all that each one has on the device
        self.swaps: list[tuple[Statement, list[Expr]]] = []
        self.accesses: list[HostAccess] = []
        self.pointer_writes: list[HostAccess] = []  # of kernels and swaps: they may move arrays
        self.hazards: list[Hazard] = []
        self.active: set[Statement] = set()  # those that launch or swap, at any depth
        self._open: list[Mapping] = []
        self._steps = 0
        self._effects = stretch.project.analysis(ValueEffects)
        self._program = stretch.project.analysis(Program)
        frame = Frame(stretch)
        if loop := stretch.loop:
            self._activate(loop, frame)
            self._own(loop, frame, None)
            if loop.setup:
                self._walk(loop.setup, frame, None)
            self._walk(loop.body, frame, ())
        else:
            self._sequence(stretch.statements, stretch.whole, frame, ())

    def uses_on_host(self, statement: Statement) -> bool:
        """Whether a statement that launches nothing may use a mapped array."""
        if statement in self.active:
            return False
        effects = self._effects.of(statement, self.stretch.function)
        arrays = {place for each in self.mappings if each.is_array for place in each.places}
        return self.stretch.overlap(effects.reads | effects.writes | effects.frees, arrays)

    def _walk(self, statement: Statement, frame: Frame, reached: Tests) -> None:
        effects = self._effects.of(statement, frame.function)
        self._steps += 1
        may_swap = bool(effects.stores) or "allocate" in effects.events
        if _only_renames(statement):
            return
        if "device" not in effects.events and (not may_swap or isinstance(statement, Construct)):
            self._on_host(statement, effects, frame)
        elif statement.uncertain or statement.straddles or self._steps > _MOST_STEPS:
            cause = "depends on `#if`" if self._steps <= _MOST_STEPS else "is too deep in calls"
            self._block(None, rules.UNKNOWN, statement, cause)
        elif isinstance(statement, Construct):
            self._construct(statement, frame, reached)
        elif isinstance(statement, Block):
            self._sequence(statement.statements, statement, frame, reached)
        else:
            self._own(statement, frame, reached)
            if isinstance(statement, Loop):
                if statement.setup:
                    self._walk(statement.setup, frame, None)
                self._walk(statement.body, frame, self._entered(statement, frame, reached))
            elif isinstance(statement, Branch):
                self._branch(statement, frame, reached)

    def _sequence(
        self, statements: Sequence[Statement], block: Statement, frame: Frame, reached: Tests
    ) -> None:
        for (is_move, _), group in groupby(statements, lambda e: (bool(moves_in(e)), e.arms)):
            run = list(group)
            if is_move and self._swap(run, frame):
                continue
            for each in run:
                self._walk(each, frame, reached if each.arms == block.arms else None)
                reached = self._passed(each, frame, reached)

    def _passed(self, statement: Statement, frame: Frame, reached: Tests) -> Tests:
        events = self._effects.of(statement, frame.function).events
        if reached is None or events.keys().isdisjoint(("jump", "stop")):
            return reached
        match statement:
            case Branch("if", (condition,), (_,)) if test := frame.condition(condition, statement):
                return (*reached, operation("!", (test,), frame.function.language))
        return None

    def _entered(self, loop: Loop, frame: Frame, reached: Tests) -> Tests:
        effects = self.stretch.project.analysis(EffectAnalysis)
        with suppress(Refusal):
            if reached is None or not (test := first_test(loop, frame.function, effects)):
                return reached
            if early := frame.condition(test, loop):
                return (*reached, early)
        return None

    def _branch(self, branch: Branch, frame: Frame, reached: Tests) -> None:
        """What both arms of an `if` map is as sure as the `if`."""
        arms = []
        for body in branch.bodies:
            start = len(self.mappings)
            self._walk(body, frame, reached if branch.kind == "if" else None)
            arms.append(self.mappings[start:])

        def spelled(each: Mapping) -> object:
            parts = (each.section, each.count, *(each.reached or ()))
            return each.key, each.reached is None, *(part and part.text for part in parts)

        both = {*map(spelled, arms[0])} & {*map(spelled, arms[1])} if len(arms) == 2 else set()
        for position, arm in enumerate(arms):
            for each in arm:
                if position or spelled(each) not in both:
                    each.reached = None

    def _swap(self, run: Sequence[Statement], frame: Frame) -> bool:
        moves = [move for each in run for move in moves_in(each)]
        if not (names := exchanged(moves)):
            return False
        try:
            self.swaps.append((run[0], [frame.name(each, run[0]) for each in names]))
        except Refusal:
            return False
        swapped = {each.text for each in names}
        others = (e.target for e in moves if e.target.text not in ("", *swapped))
        emptied = (e.source for e in moves if e.empties_source and e.source.text not in swapped)
        spare = frame.outside((p for each in (*others, *emptied) for p in slots(each)), run[0])
        access = HostAccess(run[0], run[0], frame.function, writes=spare, frees=spare)
        self.pointer_writes.append(access)
        for each in run:
            self._activate(each, frame)
        return True

    def _own(self, statement: Statement, frame: Frame, reached: Tests) -> None:
        """A statement's own expressions, and the one call in them that is followed."""
        function = frame.function
        site = self._followed(statement, frame)
        if not site and not statement.children:
            self._on_host(statement, self._effects.of(statement, function), frame)
            return
        actions = self._effects.actions(function)
        if site and site.call:
            for dummy, argument in (bind(site.call, site.callees[0]) or {}).items():
                is_copied = site.callees[0].takes_copy(dummy)
                (actions.evaluate if is_copied else actions.locate)(argument)
                may_hold = is_descriptor(dummy) or not is_plain_data(dummy.type)
                if "intent(out)" in dummy.attributes and may_hold:
                    actions.frees |= places(argument)
            if isinstance(statement, Evaluate) and isinstance(statement.expression, Assign):
                actions.evaluate(statement.expression.target)
                actions.writes |= places(statement.expression.target)
        else:
            for expression in statement.expressions:
                actions.evaluate(expression)
        self._on_host(statement, actions.effects(), frame)
        if site:
            self._walk(site.callees[0].body, replace(frame, calls=(*frame.calls, site)), reached)

    def _followed(self, statement: Statement, frame: Frame) -> CallSite | None:
        match statement:
            case Evaluate(Call() as call) | Evaluate(Assign(value=Call() as call)):
                pass
            case Evaluate(Unknown(acts_as=Call() as call)):
                pass
            case Jump(value=Call() as call) if frame.calls:
                pass
            case Declaration(variables=(only,)) if isinstance(only.initialiser, Call):
                call = only.initialiser
            case _:
                return None
        callees = self._program.callees(call, frame.function)
        if len(callees) != 1 or len(frame.calls) >= _DEEPEST_CALL:
            return None
        callee, callers = callees[0], (*(each.caller for each in frame.calls), frame.function)
        is_plain = (callee.language == "fortran") == self.stretch.is_fortran and bind(
            call, callee
        ) is not None
        if callee in callers or not is_plain or self._program.doubt(callee, frame.function):
            return None
        return CallSite(frame.function, statement, call, callees)

    def _on_host(self, statement: Statement, effects: Effects, frame: Frame) -> None:
        reads, writes, frees = (
            frame.outside(each, statement)
            for each in (effects.reads, effects.writes, effects.frees)
        )
        own, events = frame.in_stretch(statement), effects.events
        self.accesses.append(
            HostAccess(own, statement, frame.function, reads, writes, frees, events)
        )
        for event in _IN_THE_WAY:
            if cause := events.get(event):
                self._block(None, rules.UNKNOWN, statement, cause)

    def _construct(self, construct: Construct, frame: Frame, reached: Tests) -> None:
        if construct.words[0] != "target":
            self._block(None, rules.UNKNOWN, construct, "may launch kernels from several threads")
            return
        self._activate(construct, frame)
        self._clauses(construct, frame)
        if construct.is_kernel:
            data = self.stretch.project.analysis(KernelData).of(construct, frame.function)
            own = [self._mapping(each, construct, frame, reached) for each in data.items]
            if maps_twice(construct, frame.function, self.stretch.project):
                cause = "maps a variable of a common block, or one that a contained routine shares"
                self._block(None, rules.MEANING, construct, cause)
            writes = frame.outside(data.writes, construct)
            access = HostAccess(
                construct, construct, frame.function, writes=writes, is_on_host=False
            )
            self.pointer_writes.append(access)
            self._on_host(construct, Effects(reads=data.by_value), frame)
            for place in sorted(data.unmapped, key=repr):
                self._unmapped(place, place in data.writes, construct, frame)
        else:
            uses = (ItemUse(each, False, False) for each in map_items(construct))
            own = [self._mapping(each, construct, frame, reached) for each in uses]
        self.launches.append([*self._open, *(each for each in own if not each.outer)])
        if not construct.body:
            memory = frozenset(place for each in own for place in each.places)
            self._block(memory, rules.MEANING, construct, f"holds `{construct.name}` of it")
            self.mappings += (
                own if "enter" in construct.words else ()
            )  # so that a remark names them
            return
        self.mappings += own
        if not construct.is_kernel:
            self._open += own
            self._walk(construct.body, frame, reached)
            del self._open[len(self._open) - len(own) :]

    def _clauses(self, construct: Construct, frame: Frame) -> None:
        actions = self._effects.actions(frame.function)
        for clause in construct.clauses:
            is_known = clause.name in (*ITEM_CLAUSES, REFERRED, "if", "device", *DEVICE_ADDRESSES)
            if clause.name in ("nowait", "depend", "in_reduction", "uses_allocators") or not (
                is_known or leaves_taking(construct, clause)
            ):
                self._block(None, rules.UNKNOWN, construct, f"has `{clause.text}`")
            for item in (*clause.items, *clause.extras):
                only_names = clause.name in (
                    *ITEM_CLAUSES,
                    REFERRED,
                    "private",
                    "shared",
                    "reduction",
                )
                (actions.locate if only_names else actions.evaluate)(item)
                if clause.name in DEVICE_ADDRESSES:
                    memory = frame.outside(places(item) | pointees(item), construct)
                    self._block(memory, rules.MEANING, construct, "takes its device address")
        self._on_host(construct, actions.effects(), frame)

    def _unmapped(self, place: Place, is_written: bool, kernel: Construct, frame: Frame) -> None:
        memory = frame.outside([place], kernel)
        outer = self._holder(memory)
        if outer and not kernel.named("if", "device"):
            outer.use = replace(outer.use, is_written=outer.use.is_written or is_written)
        else:
            self._block(memory, rules.MEANING, kernel, "may use it under a name that is not mapped")

    def _holder(self, memory: frozenset[Place]) -> Mapping | None:
        inside = (
            each
            for each in self._open
            if memory and all(any(lies_in(p, whole) for whole in each.places) for p in memory)
        )
        return next(inside, None)

    def _mapping(self, use: ItemUse, construct: Construct, frame: Frame, reached: Tests) -> Mapping:
        memory = frame.outside(use.item.places, construct)
        found = Mapping(use, construct, frame.function, memory, reached)
        if outer := self._holder(memory):
            found.outer = outer
        for each in self._open if use.is_written else ():
            if each is outer or (not outer and self.stretch.overlap(memory, each.places)):
                each.use = replace(each.use, is_written=True)
        try:
            if found.is_array:
                found.name = frame.name(section_base(use.item.expression), construct)
                found.places = (
                    pointees(found.name) if _is_c_pointer(found.name) else places(found.name)
                )
                self._select(found, frame)
                if not found.outer:
                    _measure(found, frame)
        except Refusal as why:
            where = self.stretch.line(construct.pragma)
            found.obstacle = Refusal(f"at {where}, {why.cause}", rule=why.rule or rules.CHANGES)
        return found

    def _select(self, mapping: Mapping, frame: Frame) -> None:
        """Where the kernel runs."""
        construct, pragma = mapping.construct, mapping.construct.pragma
        if is_turned_off(pragma.source, pragma.start, rules.PASS) or is_generated(construct):
            raise Refusal("a comment turns keep-resident off", rule=rules.TURNED_OFF)
        if construct.body and construct.body.arms != construct.arms:
            raise Refusal("the directive depends on `#if`", rule=rules.UNKNOWN)
        if modifiers := mapping.use.item.modifiers:
            raise Refusal(f"it is mapped with `{modifiers[0]}`", rule=rules.MEANING)
        for clause in construct.named("if", "device"):
            if clause.name == "if" and not {*clause.modifiers} <= {"target", "target data"}:
                continue
            value = frame.condition(clause.items[0], construct) if clause.items else None
            if not value or "ancestor" in clause.modifiers:
                rule = rules.TURNED_OFF if uses_generated(construct) else rules.MEANING
                raise Refusal(f"`{clause.text}` may change where it runs", rule=rule)
            if clause.name == "if":
                mapping.conditions += (value,)
            else:
                mapping.device = value

    def _activate(self, statement: Statement, frame: Frame) -> None:
        own = frame.in_stretch(statement)
        self.active.update((own, *self.stretch.function.ancestors(own)))

    def _block(
        self,
        memory: frozenset[Place] | None,
        rule: Rule,
        at: Statement,
        cause: str,
    ) -> None:
        refusal = Refusal(f"{self.stretch.line(at.span)} {cause}", rule=rule)
        self.hazards.append(Hazard(memory, refusal))


def _only_renames(statement: Statement) -> bool:
    """The head of an `associate` for whole variables and components reads no value."""
    names = statement.variables if isinstance(statement, Declaration) else ()
    return bool(names) and all(
        "associate" in each.attributes
        and each.initialiser
        and all(map(named, links(each.initialiser)))
        for each in names
    )


def _is_c_pointer(name: Expr) -> bool:
    return name.type.kind == "pointer"


def _measure(mapping: Mapping, frame: Frame) -> None:
    item, at, name = mapping.use.item.expression, mapping.construct, mapping.name
    assert name
    base = section_base(item)
    if not frame.stretch.is_fortran:
        if not is_one_piece_in_c(item, is_mapped=True):
            raise Refusal(f"`{item.text}` is not one piece of memory")
        mapping.section = _section(item, base, name, frame, at)
        return
    is_whole = not any(each.children for each in mapping.use.item.section)
    is_whole &= len(mapping.use.item.section) in (0, len(base.type.shape))
    is_reshaped = frame.calls and base.root in frame.function.parameters and base.named
    if is_whole and not (is_reshaped and base.type.shape[-1].upper):
        mapping.section = name
        return
    extents = frame.extents(item, at)
    mapping.count = reduce(lambda a, b: operation("*", (a, b), "fortran"), map(_plain, extents))
    if not frame.calls and name is base:
        mapping.section = _section(item, base, name, frame, at)


def _plain(extent: Expr) -> Expr:
    """`n` for `max(0, n)`."""
    is_clamped = isinstance(extent, Call) and extent.name == "max" and not extent.span
    return extent.children[-1] if is_clamped else extent


def _section(item: Expr, base: Expr, name: Expr, frame: Frame, at: Statement) -> Expr:
    if item is base:
        return name
    inner, *subscripts = item.children
    values = [
        frame.value(e, at) if e.children or not isinstance(e, Range) else e for e in subscripts
    ]
    return rebuilt(item, [_section(inner, base, name, frame, at), *values], frame.function.language)
