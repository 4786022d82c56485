"""The names that one statement can see, whatever the macros are."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TypeVar

from s2s.analysis.fortran import constants, typing
from s2s.analysis.fortran.agreement import agreed
from s2s.analysis.fortran.preprocessor import explore
from s2s.analysis.fortran.resolution import Modules, Resolver
from s2s.analysis.fortran.symbols import Procedure, Scope, Symbol, Type, Unresolved, Value
from s2s.analysis.fortran.table import Table
from s2s.parsers.conditions import Setting, defined
from s2s.parsers.fortran.preprocessor import Definition
from s2s.parsers.fortran.syntax import Expr
from s2s.parsers.fortran.units import MODULES, PROCEDURES, ArmAt, ScopingUnit, StatementPlace

T = TypeVar("T")


class UnitScope(Scope):
    def __init__(
        self, program: Modules, table: Table, branches: tuple[ArmAt, ...], order: int
    ) -> None:
        super().__init__(table.unit, program.project, table.is_library)
        self.program, self.table = program, table
        self.branches, self.order = branches, order

    @cached_property
    def host(self) -> Scope | None:
        if self.unit.parent:
            return self.program.table(self.unit.parent).scope_under(self.branches, self.order)
        if self.unit.kind == "submodule":
            return self.program.module(Resolver.parent_name(self.unit), self.table.translation.path)
        return None

    @property
    def procedure(self) -> Procedure | None:
        unit = next((each for each in self.unit.outwards() if each.kind in PROCEDURES), None)
        return next(iter(self.program.table(unit).procedures), None) if unit else None

    def procedures_named(self, name: str) -> list[Procedure]:
        units = self.table.children.get(name, ())
        return [each for unit in units for each in self.program.table(unit).procedures]

    def describe(self, expr: Expr) -> Value:
        return typing.describe(expr, self)

    def constant(self, expr: Expr) -> int | None:
        return constants.constant(expr, self)

    def size(self, expr: Expr) -> int | None:
        return constants.size(expr, self)

    def lookup(self, name: str) -> Symbol:
        symbol = self._agreed(name, Resolver.lookup)
        if not symbol:
            raise Unresolved(
                f"`{name}` is not declared", "declare it, or if it is a macro, define it with -D"
            )
        return symbol

    def find(self, name: str) -> Symbol | None:
        return self._agreed(name, Resolver.find)

    def member(self, name: str) -> Symbol | None:
        return self._agreed(name, Resolver.member)

    def is_conditional(self, name: str) -> bool:
        def is_declared(resolver: Resolver) -> bool:
            question = resolver.member if self.unit.kind == "type" else resolver.find
            return bool(question(self.table, name))

        return self.remember(("conditional", name), lambda: len({*self._explore(is_declared)}) > 1)

    def names(self) -> tuple[str, ...]:
        lists = self._explore(lambda resolver: resolver.names(self.table))
        return tuple(dict.fromkeys(name for each in lists for name in each))

    def is_intrinsic(self, name: str) -> bool:
        macros = self.table.translation.preprocessor.names
        return macros.isdisjoint((name, name.upper(), name.title())) and not self.hides(name)

    def hides(self, name: str) -> bool:
        try:
            if symbol := self.find(name):
                return not symbol.has("intrinsic")
            return any(self._explore(lambda resolver: resolver.is_taken(self.table, name)))
        except Unresolved:
            return True

    def is_private(self, name: str) -> bool:
        return not any(self._explore(lambda resolver: resolver.is_public(self.table, name)))

    def macros(self, spelling: str) -> list[Definition | None]:
        preprocessor = self.table.translation.preprocessor
        if spelling not in preprocessor.names:
            return []

        def definition(resolver: Resolver) -> Definition | None:
            macro = preprocessor.macro(spelling, self.order, resolver.setting)
            is_defined = resolver.setting.decided.get(defined(spelling))
            return macro if macro and (macro.body is not None or is_defined) else None

        found = self.remember(("macro", spelling), lambda: self._explore(definition))
        return found if any(found) else []

    def expansions(self, place: StatementPlace) -> set[str]:
        text = place.statement.text
        return set(self._explore(lambda each: self.table.expanded(text, place, each.setting)))

    def equivalents(self, symbol: Symbol) -> set[Symbol]:
        if not symbol.has("equivalence"):
            return set()
        if symbol.scope is not self:
            return symbol.scope.equivalents(symbol)
        settings = self._explore(lambda resolver: resolver.equivalence_sets(self.table))
        groups = [group for each in settings for group in each]
        names = {symbol.name}
        while joined := [each for each in groups if each & names and each - names]:
            names.update(*joined)
        return {self.lookup(name) for name in names} - {symbol}

    def namelists(self, names: Collection[str]) -> list[tuple[Scope, str]]:
        units = (each for each in self.table.unit.outwards() if each.kind not in MODULES)
        return [
            (table.scope_under(self.branches, self.order), member)
            for table in map(self.program.table, units)
            for group in sorted(table.namelists.keys() & names)
            for member in sorted(table.namelists[group])
        ]

    def with_indices(self, names: Iterable[str], index_type: Type | None = None) -> Scope:
        return _IndexScope(self, tuple(names), index_type)

    def unseen_text(self) -> Unresolved | None:
        return next(filter(None, self._explore(lambda each: self.table.unread(each.setting))), None)

    def unseen_module(self, name: str) -> Unresolved | None:
        return next(filter(None, self._explore(lambda each: each.doubt(self.table, name))), None)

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


class _IndexScope(UnitScope):
    def __init__(self, host: UnitScope, names: tuple[str, ...], index_type: Type | None) -> None:
        super().__init__(host.program, host.table, host.branches, host.order)
        self.unit = ScopingUnit("forall", "", host.unit.file, host.unit)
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
