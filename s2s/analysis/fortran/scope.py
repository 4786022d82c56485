"""The names that one statement can see."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from s2s.analysis.fortran.agreement import agreed
from s2s.analysis.fortran.preprocessor import Macro, explore
from s2s.analysis.fortran.resolution import Resolver
from s2s.analysis.fortran.symbols import Symbol, Type, Unresolved
from s2s.parsers.conditions import Setting, defined
from s2s.parsers.fortran.units import PROCEDURES, ArmAt, Place, Unit

if TYPE_CHECKING:
    from s2s.analysis.fortran.procedures import Procedure
    from s2s.analysis.fortran.table import Table

T = TypeVar("T")

_IN_PROGRESS = Unresolved("a declaration depends on itself", "break the cycle")


class Scope:
    """A unit, seen from under some arms of #if. Compare `a.unit is b.unit`, not scopes.

    Each answer holds for every setting of the macros that keeps those arms, or else the
    question raises Unresolved. Names are given in lower case.
    """

    def __init__(self, table: Table, branches: tuple[ArmAt, ...], order: int) -> None:
        self.table, self.unit, self.program = table, table.unit, table.program
        self.branches, self.order = branches, order
        self._answers: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"<scope of {self.unit.kind} {self.unit.name}>"

    @cached_property
    def host(self) -> Scope | None:
        """The scope around this one; for a submodule, its parent's."""
        if self.unit.parent:
            return self.program.table(self.unit.parent).scope_like(self)
        if self.unit.kind == "submodule":
            return self.program.module(Resolver.parent_name(self.unit), self.table.translation.path)
        return None

    @property
    def procedure(self) -> Procedure | None:
        """The innermost procedure around the scope."""
        unit = next((each for each in self.unit.outwards() if each.kind in PROCEDURES), None)
        return next(iter(self.program.table(unit).procedures), None) if unit else None

    def lookup(self, name: str) -> Symbol:
        """What the name stands for, by declaration or by implicit typing."""
        symbol = self._agreed(name, Resolver.lookup)
        if not symbol:
            raise Unresolved(
                f"`{name}` is not declared", "declare it, or if it is a macro, define it with -D"
            )
        return symbol

    def find(self, name: str) -> Symbol | None:
        """None if nothing that s2s can see declares the name."""
        return self._agreed(name, Resolver.find)

    def member(self, name: str) -> Symbol | None:
        """What this very unit declares; in a derived type, a component or a binding."""
        return self._agreed(name, Resolver.member)

    def symbols(self) -> tuple[Symbol, ...]:
        """All that the unit declares but its procedures and types, in order of declaration."""
        return tuple(filter(None, map(self.member, self.names())))

    def names(self) -> tuple[str, ...]:
        """Those of `symbols`."""
        lists = self._explore(lambda resolver: resolver.names(self.table))
        return tuple(dict.fromkeys(name for each in lists for name in each))

    def is_intrinsic(self, name: str) -> bool:
        """Whether `name(...)` written here would call the intrinsic of that name."""
        macros = self.table.translation.preprocessor.names
        return macros.isdisjoint((name, name.upper(), name.title())) and not self.hides(name)

    def hides(self, name: str) -> bool:
        """Whether the program may have given an intrinsic's name to something of its own."""
        try:
            if symbol := self.find(name):
                return not symbol.has("intrinsic")
            return any(self._explore(lambda resolver: resolver.is_taken(self.table, name)))
        except Unresolved:
            return True

    def is_private(self, name: str) -> bool:
        """Whether this module surely hides the name from those that use it."""
        return not any(self._explore(lambda resolver: resolver.is_public(self.table, name)))

    def macros(self, spelling: str) -> list[Macro | None]:
        """What cpp may have a name, in its exact case, defined as here. None: as nothing."""
        preprocessor = self.table.translation.preprocessor
        if spelling not in preprocessor.names:
            return []

        def definition(resolver: Resolver) -> Macro | None:
            macro = preprocessor.macro(spelling, self.order, resolver.setting)
            is_defined = resolver.setting.decided.get(defined(spelling))
            return macro if macro and (macro.body is not None or is_defined) else None

        found = self.remember(("macro", spelling), lambda: self._explore(definition))
        return found if any(found) else []

    def expansions(self, place: Place) -> set[str]:
        """What macros may make of a statement. Those that stand for a number are left."""
        text = place.statement.text
        return set(self._explore(lambda each: self.table.expanded(text, place, each.setting)))

    def equivalents(self, symbol: Symbol) -> set[Symbol]:
        """The other variables that EQUIVALENCE ties to this one, directly or not."""
        if not symbol.has("equivalence"):
            return set()
        home = symbol.scope
        settings = home._explore(lambda resolver: resolver.equivalence_sets(home.table))
        groups = [group for each in settings for group in each]
        names = {symbol.name}
        while joined := [each for each in groups if each & names and each - names]:
            names.update(*joined)
        return {home.lookup(name) for name in names} - {symbol}

    def with_indices(self, names: Iterable[str], index_type: Type | None = None) -> Scope:
        """The scope within a FORALL or an implied DO."""
        return _IndexScope(self, tuple(names), index_type)

    def unseen_text(self) -> Unresolved | None:
        """An include, macro or fypp call in the unit's declarations that could not be read."""
        return next(filter(None, self._explore(lambda each: self.table.unread(each.setting))), None)

    def unseen_module(self, name: str) -> Unresolved | None:
        """A module that was not found, or the like, from which the name may come."""
        return next(filter(None, self._explore(lambda each: each.doubt(self.table, name))), None)

    def remembers(self, key: object) -> bool:
        return key in self._answers

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        """`compute()`, or the Unresolved that it raises, worked out once."""
        if key not in self._answers:
            self._answers[key] = _IN_PROGRESS
            try:
                self._answers[key] = compute()
            except Unresolved as error:
                self._answers[key] = error
            except RecursionError:
                self._answers[key] = Unresolved(
                    "expressions, declarations or modules are nested too deeply", "flatten them"
                )
        answer: T = self._answers[key]
        if isinstance(answer, Unresolved):
            raise Unresolved(answer.cause, answer.cure)
        return answer

    def _agreed(
        self, name: str, question: Callable[[Resolver, Table, str], Symbol | None]
    ) -> Symbol | None:
        def ask(resolver: Resolver) -> Symbol | None:
            return question(resolver, self.table, name)

        hides = question is not Resolver.member
        return self.remember((question, name), lambda: agreed(name, self._explore(ask), hides))

    def _explore(self, question: Callable[[Resolver], T]) -> list[T]:
        def possible(setting: Setting) -> bool:
            return self.table.translation.preprocessor.holds(self.branches, setting)

        return explore(lambda setting: question(Resolver(self.program, setting)), possible)


class _IndexScope(Scope):
    def __init__(self, host: Scope, names: tuple[str, ...], index_type: Type | None) -> None:
        super().__init__(host.table, host.branches, host.order)
        self.unit = Unit("forall", "", host.unit.file, host.unit)
        self.host = self._outer = host
        self._indices = {
            name: Symbol(name, "variable", self, index_type or self._type_outside(name))
            for name in names
        }

    def _type_outside(self, name: str) -> Type:
        try:
            outside = self._outer.lookup(name).type
        except Unresolved:
            outside = None
        return outside if outside and outside.base == "integer" else Type("integer")

    def lookup(self, name: str) -> Symbol:
        return self._indices.get(name) or self._outer.lookup(name)

    def find(self, name: str) -> Symbol | None:
        return self._indices.get(name) or self._outer.find(name)

    def member(self, name: str) -> Symbol | None:
        return self._indices.get(name)

    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(self._indices.values())
