"""The code that decides where a region runs: one expression, where that is short and safe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from s2s.analysis.cost.formulas import Trips
from s2s.analysis.generated import stem_of
from s2s.emit.code import (
    Assign,
    Call,
    Idioms,
    Joined,
    Piece,
    Variable,
    Verbatim,
    call,
    cast,
    found,
    grouped,
    infix,
    keyword,
    lines,
    negated,
    operand,
    product,
    unparsed,
)
from s2s.emit.device_choice import DECISION, device_pays
from s2s.emit.layout import fresh_name
from s2s.parsers.source import family
from s2s.rewrites.offload_guard.estimates import Estimates
from s2s.rewrites.offload_guard.plan import Guard
from s2s.rewrites.offload_guard.sure_element import HasTrips, PresenceTest

_MOST_UNNAMED_BOUNDS, _MOST_UNNAMED_ITEMS = 4, 6  # in the counts of work, and of bytes
_MOST_TERMS = 50  # in one statement, whose lines Fortran limits
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@dataclass(frozen=True)
class Decision:
    statements: Piece  # to run first, if any
    test: Piece
    work: Piece


def decision_for(plan: Guard) -> Decision:
    return (_InFortran if plan.region.is_fortran else _InC)(plan).decision()


class _Decider:
    """Unless `counts_first`, the host's values are read only once no data is on the device."""

    double: str
    logical: str

    def __init__(self, plan: Guard) -> None:
        self.plan, self.language = plan, plan.region.function.language
        self.names: dict[Trips, Variable] = {}
        self.estimates = Estimates(self.language, plan.any_rank, self.names)
        self.spell = Idioms(f"offload_guard/{family(self.language)}")
        self.flag = self._variable(DECISION, self.logical)
        self.counts_first = plan.counts_first or not plan.presence
        self.counts: list[Piece] = []  # the statements that `work` and `moved` rely on
        weighs = plan.region.project.options.min_compute is None
        self._name_trips(plan.work.trips(*([plan.width, plan.moved] if weighs else [])))
        self.moved = self._moved() if weighs else ""
        self.work = self.estimates.of(plan.work.operations)
        self.start = self.counts if self.counts_first else []
        if self.names:
            value, self.work = self.work, self._variable("work", self.double)
            self.start.append(self.define(self.work, value if self.counts_first else "0"))
            self.counts += [] if self.counts_first else [Assign(self.work, value)]

    def decision(self) -> Decision:
        """A clause gets a variable, since other passes may copy the clause to other places."""
        first, later = self.steps()
        if self.plan.copy and not (self.counts or later) and found(Call, first):
            return Decision("", first, self.work)
        statements = lines(*self.start, self.define(self.flag, first), *later)
        return Decision(statements, self.flag, self.work)

    def steps(self) -> tuple[Piece, list[Piece]]:
        """A first answer, and the statements that may turn it into yes."""
        raise NotImplementedError

    def define(self, variable: Variable, value: Piece, entries: Piece = "") -> Piece:
        """`entries`: unless that is positive, the value is 0 and must not be worked out."""
        raise NotImplementedError

    def unless_decided(self, statements: Piece) -> Piece:
        raise NotImplementedError

    def pays(self, *data: Piece) -> Piece:
        return device_pays(
            self.plan.region.project,
            self.work,
            self.moved,
            language=self.language,
            width=self.estimates.of(self.plan.width),
            falls_back=bool(self.plan.obstacle),
            data=data,
        )

    def late_count(self) -> Piece:
        return self.unless_decided(lines(*self.counts, Assign(self.flag, self.pays())))

    def runs(self, test: HasTrips, is_negated: bool = False) -> Piece:
        first, limit = (
            operand(e, self.language, is_integer=True) for e in (test.first, test.limit)
        )
        if test.step:
            distance = infix("-", product("1d0", limit), first)
            return infix(">=", infix("*", distance, operand(test.step, self.language)), 0)
        sign = (">" if test.down else "<") + "=" * test.inclusive
        return infix(_OPPOSITE[sign] if is_negated else sign, first, limit)

    def _name_trips(self, trips: Sequence[Trips]) -> None:
        bounds = found(Verbatim, self.estimates.of(self.plan.work.operations))
        if len(bounds) > _MOST_UNNAMED_BOUNDS or any(each.needs_entry for each in trips):
            for each in trips:
                name = self._variable(f"trips_{stem_of(each.index)}", self.double)
                entries = self.estimates.of(each.entries) if each.needs_entry else ""
                self.counts.append(self.define(name, self.estimates.trips(each), entries))
                self.names[each] = name

    def _moved(self) -> Piece:
        first, *rest = map(self.estimates.of, self.plan.moved.pieces(_MOST_TERMS))
        if len(self.plan.moved.terms) <= _MOST_UNNAMED_ITEMS:
            return first
        name = self._variable("bytes", self.double)
        if self.language != "fortran":
            first, rest = self.estimates.of(self.plan.moved), []
        self.counts += [
            self.define(name, first),
            *(Assign(name, infix("+", name, e)) for e in rest),
        ]
        return name

    def _variable(self, stem: str, type_: str) -> Variable:
        construct, taken = self.plan.region.construct, [each.name for each in self.names.values()]
        stem = stem if construct.is_kernel else f"loop_{stem}"
        return Variable(fresh_name(construct.span.source, stem, taken), type_)


class _InC(_Decider):
    double, logical = "double", "int"

    def steps(self) -> tuple[Piece, list[Piece]]:
        tests = [test for each in self.plan.presence for test in self._on_device(each)]
        if self.counts_first or not self.counts:
            return infix("||", *tests, self.pays()), []
        return infix("||", *tests), [self.late_count()]

    def define(self, variable: Variable, value: Piece, entries: Piece = "") -> Piece:
        return self.spell.define(variable.type, variable, value, entries)

    def unless_decided(self, statements: Piece) -> Piece:
        return self.spell.unless(self.flag, statements)

    def _on_device(self, presence: PresenceTest) -> list[Piece]:
        """Tests of which one is enough."""
        either = [self.runs(each, is_negated=True) for each in presence.valid]
        for address in (Joined(("&", Verbatim(each.text))) for each in presence.addresses):
            if device := self.plan.device:
                number = unparsed(device.text)
                if device.type.spelling != "int":
                    number = cast("int", number)
                either.append(call("s2s_on_given_device", address, number))
            else:
                either.append(call("s2s_on_device", address))
        if not presence.reached:
            return either
        return [grouped(infix("&&", *map(self.runs, presence.reached), infix("||", *either)))]


class _InFortran(_Decider):
    """`.and.` and `.or.` may evaluate both sides, or only one, so each test is a statement."""

    double, logical = "double precision", "logical"

    def steps(self) -> tuple[Piece, list[Piece]]:
        rest = list(self.plan.presence)
        is_plain = rest and not (rest[0].reached or rest[0].valid or self.plan.any_rank)
        plain = rest.pop(0) if is_plain else None
        later = [*map(self._statements, rest)]
        if not self.counts_first:
            return self._on_device(plain) if plain else ".false.", [*later, self.late_count()]
        data = zip(("data", "device"), self._data(plain) if plain else (), strict=False)
        return self.pays(*(keyword(*each) for each in data)), later

    def define(self, variable: Variable, value: Piece, entries: Piece = "") -> Piece:
        if not entries:
            return Assign(variable, value)
        counted = _when(infix(">", entries, 0), Assign(variable, value))
        return lines(Assign(variable, "0"), counted)

    def unless_decided(self, statements: Piece) -> Piece:
        return self._under((), statements, self._undecided)

    def _statements(self, presence: PresenceTest) -> Piece:
        test = self._under(presence.valid, Assign(self.flag, self._on_device(presence)))
        unsure = Assign(self.flag, ".true.") if presence.valid else ""
        return self._under(presence.reached, lines(unsure, test), self._undecided)

    def _under(self, tests: Sequence[HasTrips], statements: Piece, *first: Piece) -> Piece:
        """A test that may trap waits for those before it."""
        fragile = (at for at, each in enumerate(tests) if each.fragile and (at or first))
        end = next(fragile, len(tests))
        if tests[end:]:
            statements = self._under(tests[end:], statements)
        together = [*first, *map(self.runs, tests[:end])]
        return _when(infix("&&", *together), statements) if together else statements

    @property
    def _undecided(self) -> Piece:
        return negated(self.flag)

    def _on_device(self, presence: PresenceTest) -> Piece:
        if not self.plan.any_rank:
            return call("s2s_on_device", *self._data(presence))
        asked = (self.estimates.asked("on_device", e, *self._device) for e in presence.addresses)
        return infix("||", *asked)

    def _data(self, presence: PresenceTest) -> list[Piece]:
        return [self.spell.array(map(self.estimates.described, presence.addresses)), *self._device]

    @property
    def _device(self) -> list[Piece]:
        return [Verbatim(self.plan.device.text)] if self.plan.device else []


def _when(test: Piece, statements: Piece) -> Piece:
    return Idioms("offload_guard/fortran").when(test, statements, isinstance(statements, Assign))
