"""Make one symbol out of all that a unit says about a name."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Protocol

from s2s.analysis.fortran.preprocessor import Impossible
from s2s.analysis.fortran.specs import dimensions_of, expression_or_none, type_of
from s2s.analysis.fortran.symbols import Category, Declared, Procedure, Storage, Symbol, Unresolved
from s2s.analysis.fortran.table import Table
from s2s.parsers.conditions import Setting
from s2s.parsers.fortran.declarations import TypeSpec
from s2s.parsers.fortran.declarations_reader import with_length
from s2s.parsers.fortran.outline import outline
from s2s.parsers.fortran.syntax import Expr
from s2s.parsers.fortran.units import MODULES, PROCEDURES, ScopingUnit, StatementPlace

# These statements may speak of a name that belongs to a module or to the host.
_ONLY_MENTION = {"public", "private", "namelist", "volatile", "asynchronous", "declare target"}
_ONLY_MENTION |= {"threadprivate", "groupprivate"}
_OF_COMMON_BLOCK = {"save", "bind", "threadprivate", "groupprivate", "declare target"}


class Lookup(Protocol):
    """What lies outside the unit, in one setting of the macros."""

    setting: Setting

    def table(self, unit: ScopingUnit) -> Table: ...

    def host(self, table: Table, name: str) -> Table | None: ...

    def find(self, table: Table, name: str) -> Symbol | None: ...

    def used(self, table: Table, name: str) -> Symbol | None: ...

    def doubt(self, table: Table, name: str) -> Unresolved | None: ...

    def implicit_type(self, table: Table, name: str) -> TypeSpec | None: ...


class Declarer:
    def __init__(self, resolver: Lookup, table: Table, name: str) -> None:
        self._resolver, self._setting = resolver, resolver.setting
        self._table, self._unit, self._name = table, table.unit, name
        self._said = table.declarations(name, self._setting)
        self._attributes = {a for each in self._said for a in each.declaration.attributes}
        self._keywords = {each.declaration.keyword for each in self._said}

    def symbol(self) -> Symbol | None:
        if self._unit.kind == "type":
            return self._member() if self._said else None
        if defined := self._defined():
            return defined
        dummy, result = self._in_headers()
        owner = dummy or result
        if owner and owner.interface is not owner:
            described = owner.interface.scope.lookup(self._name)
            return self._shared(replace(described, scope=owner.scope), id(described))
        if self._keywords & {"external", "intrinsic", "procedure"} or self._is_external():
            return self._procedure(bool(dummy))
        if dummy and not self._said and self._is_called():
            return self._procedure(True)
        if owner or self._keywords - _ONLY_MENTION:
            variable = self._variable(dummy, result)
            return (not owner and self._statement_function(variable)) or variable
        return self._own_name() or self._mentioned() or self._statement_function(None)

    def implicit(self) -> Symbol | None:
        typed = self._resolver.implicit_type(self._table, self._name)
        return self._variable(None, None) if typed else None

    def _shared(self, symbol: Symbol, *more: object) -> Symbol:
        """The same object whenever it is made of the same statements."""
        if self._table.is_library:
            symbol = replace(symbol, attributes=symbol.attributes | {"library"})
        made_of = symbol.declarations, symbol.procedures, symbol.derived, symbol.type
        key = symbol.name, symbol.category, symbol.attributes, symbol.storage, made_of, more
        return self._table.symbols.setdefault(key, symbol)

    def _new(self, category: Category, *attributes: str) -> Symbol:
        place = self._shaped() or self._typed() or next(iter(self._said), None)
        return Symbol(
            self._name,
            category,
            self._table.scope_at(place.place) if place else self._table.scope,
            attributes=frozenset({*self._attributes, *attributes}),
            storage="module" if self._unit.kind in MODULES else "local",
            declarations=tuple(self._said),
        )

    def _keeps(self, place: StatementPlace) -> bool:
        return self._table.keeps(place, self._setting)

    def _is_external(self) -> bool:
        return not self._attributes.isdisjoint(("external", "intrinsic"))

    def _is_called(self) -> bool:
        return bool(re.search(rf"\bcall\s+{re.escape(self._name)}\b", self._table.executable_text))

    def _in_headers(self) -> tuple[Procedure | None, Procedure | None]:
        """The procedures or entries that have the name as a dummy, and as their result."""
        procedures = self._table.procedures
        dummy = (p for p in procedures if self._name in p.dummies and self._is_chosen(p))
        result = (p for p in procedures if self._name == p.result_name and self._is_chosen(p))
        return next(dummy, None), next(result, None)

    def _is_chosen(self, procedure: Procedure) -> bool:
        return len(self._unit.headers) == 1 or self._keeps(procedure.place)

    def _own_name(self) -> Symbol | None:
        """An external procedure has no host that would know its name."""
        own = tuple(each for each in self._table.procedures if each.name == self._name)
        if not own or self._unit.parent:
            return None
        return self._shared(replace(self._new("procedure"), procedures=own))

    def _defined(self) -> Symbol | None:
        """A generic, a type, or a procedure with its body or interface body in this unit."""
        units = [
            unit
            for unit in self._table.children.get(self._name, ())
            if any(map(self._keeps, unit.headers))
        ]
        if not units and "generic" not in self._keywords:
            return None
        tables = [self._resolver.table(unit) for unit in units]
        derived = next((each.derived for each in tables if each.unit.kind == "type"), None)
        interfaces = [each for each in tables if each.unit.kind == "interface"]
        if interfaces or "generic" in self._keywords:
            return self._shared(replace(self._generic(interfaces), derived=derived))
        if derived:
            return self._shared(replace(self._new("type"), derived=derived))
        procedures = self._specifics(self._table, self._name)
        symbol = replace(self._new("procedure"), procedures=procedures)
        return self._shared(replace(symbol, storage="dummy") if self._in_headers()[0] else symbol)

    def _specifics(self, table: Table, name: str) -> tuple[Procedure, ...]:
        units = [each for each in table.children.get(name, ()) if each.kind in PROCEDURES]
        found = [
            p for unit in units for p in self._resolver.table(unit).procedures if p.name == name
        ]
        if len(found) > 1:
            found = [each for each in found if table.keeps(each.place, self._setting)]
        return tuple([each for each in found if each.has_body] or found)

    def _named_procedures(self, name: str) -> tuple[Procedure, ...]:
        """Those behind a name in a generic, a binding or `procedure(name)`; () if unknown."""
        for unit in self._unit.outwards():
            if found := self._specifics(self._resolver.table(unit), name):
                return found
        scope = self._table.scope
        try:
            if name == self._name and self._unit.kind != "type":
                symbol = self._resolver.used(self._table, name)
            else:
                symbol = scope.find(name)
        except Unresolved:
            return ()
        return symbol.procedures if symbol else ()

    def _generic(self, interfaces: list[Table]) -> Symbol:
        """A specific under an #if counts in every setting: one candidate more does no harm."""
        names = [target for each in self._said for target in each.entity.targets]
        complete = True
        for interface in interfaces:
            names += [child.name for child in interface.unit.children]
            for _, declaration in interface.all_declarations(self._setting):
                names += [entity.name for entity in declaration.entities]
            complete = complete and not interface.unread(self._setting)
        found = [self._named_procedures(name) for name in dict.fromkeys(names)]
        symbol = self._new("generic", *([] if complete and all(found) else ["incomplete"]))
        return replace(symbol, procedures=tuple(p for each in found for p in each))

    def _procedure(self, dummy: bool, *attributes: str) -> Symbol:
        """Declared by EXTERNAL, INTRINSIC or PROCEDURE."""
        names = [each.declaration.interface for each in self._said if each.declaration.interface]
        names = names or [target for each in self._said for target in each.entity.targets]
        symbol = self._new("procedure", *attributes)
        spec = self._type_spec(None)
        if not spec and not names and "intrinsic" not in self._attributes:
            spec = self._resolver.implicit_type(self._table, self._name)
        storage = "component" if self._unit.kind == "type" else symbol.storage
        return self._shared(
            replace(
                symbol,
                type=type_of(spec, symbol.scope) if spec and not self._table.is_library else None,
                storage="dummy" if dummy else storage,
                procedures=self._named_procedures(names[0]) if names else (),
            )
        )

    def _member(self) -> Symbol:
        if "generic" in self._keywords:
            return self._shared(self._new("generic", "binding"))
        if "final" in self._keywords and "procedure" not in self._keywords:
            found = self._named_procedures(self._name)
            return replace(self._new("procedure", "binding", "final"), procedures=found)
        if "procedure" in self._keywords:
            bound = [] if "pointer" in self._attributes else ["binding"]
            return self._procedure(False, *bound, *(self._keywords & {"final"}))
        return self._variable(None, None)

    def _mentioned(self) -> Symbol | None:
        """A name that only PUBLIC, NAMELIST and the like speak of: another's, or implicit."""
        resolver, table, name = self._resolver, self._table, self._name
        if not self._said or "(" in name:
            return None
        host = resolver.host(table, name)
        other = resolver.used(table, name) or (host and resolver.find(host, name))
        if other:
            added = self._attributes & {"volatile", "asynchronous"} - other.attributes
            return replace(other, attributes=other.attributes | added) if added else None
        return None if resolver.doubt(table, name) else self.implicit()

    def _statement_function(self, variable: Symbol | None) -> Symbol | None:
        """`f(x) = ...` among the first statements defines a function, unless `f` is an array."""
        resolver, table, name = self._resolver, self._table, self._name
        if name not in table.statement_functions or (variable and variable.dimensions):
            return None
        places = list(filter(self._keeps, table.statement_functions[name]))
        if not variable:
            host = resolver.host(table, name)
            other = resolver.used(table, name) or (host and resolver.find(host, name))
            if (other and (other.dimensions or other.procedures)) or resolver.doubt(table, name):
                return None
            variable = self.implicit()
        if not places or not variable:
            return None
        if reason := table.unread(self._setting):
            raise Unresolved(f"`{name}` may be an array, as {reason.cause}", reason.cure)
        text = places[0].statement.text
        head, body = text[: outline(text).index("=")], text[outline(text).index("=") + 1 :]
        function = replace(
            variable,
            category="statement function",
            initial=expression_or_none(body),
            selector=expression_or_none(head),
        )
        return self._shared(function, places[0])

    def _typed(self) -> Declared | None:
        return next((each for each in self._said if each.declaration.type), None)

    def _shaped(self) -> Declared | None:
        return next((d for d in self._said if d.entity.shape or d.declaration.shape), None)

    def _type_spec(self, result: Procedure | None) -> TypeSpec | None:
        typed = [each for each in self._said if each.declaration.type]
        if len(typed) > 1:
            places = " and ".join(each.place.where for each in typed[:2])
            raise Impossible(f"`{self._name}` is declared twice, at {places}", "remove one")
        if typed and typed[0].declaration.type:
            return with_length(typed[0].declaration.type, typed[0].entity.length)
        if "enumerator" in self._keywords:
            return TypeSpec("integer")
        if "cray pointer" in self._attributes:
            return TypeSpec("integer", "8")
        return result.header.type if result else None

    def _variable(self, dummy: Procedure | None, result: Procedure | None) -> Symbol:
        name, table = self._name, self._table
        common = self._gather_attributes(result)
        spec = self._type_spec(result)
        if not spec:
            if reason := table.unread(self._setting):
                raise Unresolved(f"no type of `{name}` is seen, and {reason.cause}", reason.cure)
            spec = self._resolver.implicit_type(table, name)
            self._attributes.add("implicit")
        if not spec:
            raise Impossible(f"`{name}` has no type", "declare it")
        constant = bool(self._attributes & {"parameter", "kind", "len"})
        symbol = self._new("constant" if constant else "variable")
        shaped, typed = self._shaped(), self._typed()
        shape = shaped and (shaped.entity.shape or shaped.declaration.shape)
        deferred = not self._attributes.isdisjoint(("allocatable", "pointer"))
        storage = "dummy" if dummy else "result" if result else self._storage(common)
        return self._shared(
            replace(
                symbol,
                type=type_of(spec, table.scope_at(typed.place) if typed else symbol.scope),
                dimensions=dimensions_of(shape, deferred) if shape else (),
                storage=storage,
                initial=self._initial(),
                common=common,
            )
        )

    def _gather_attributes(self, result: Procedure | None) -> str | None:
        """Adds those that are not spelled as attributes, and returns the common block."""
        common = None
        for each in self._said:
            keyword, group = each.declaration.keyword, each.entity.group
            if keyword == "common":
                common = group
                for block in self._table.declarations(f"/{group}/", self._setting):
                    self._attributes |= block.declaration.attributes & _OF_COMMON_BLOCK
            elif keyword == "cray pointer":
                self._attributes.add("cray pointer" if group == self._name else "cray pointee")
            elif keyword == "enumerator":
                self._attributes.add("parameter")
            if each.entity.coarray:
                self._attributes.add("codimension")
        if result and self._unit.entries:
            self._attributes.add("equivalence")
        return common

    def _storage(self, common: str | None) -> Storage:
        if self._unit.kind == "type":
            return "component"
        if common is not None:
            return "common"
        if self._unit.kind in MODULES:
            return "module"
        if "parameter" in self._attributes:
            return "local"
        initialised = any(each.entity.initial for each in self._said)
        if initialised or self._attributes & {"save", "data"}:
            return "saved"
        if "automatic" not in self._attributes and self._table.says("save", self._setting):
            return "saved"
        return "local"

    def _initial(self) -> Expr | None:
        if self._attributes & {"kind", "len"}:  # only a default
            return None
        for each in self._said:
            if each.entity.initial:
                return expression_or_none(each.entity.initial)
        return self._enumerated() if "enumerator" in self._keywords else None

    def _enumerated(self) -> Expr | None:
        """An enumerator without a value follows the one before it."""
        place = self._said[0].place
        enum = next(each for each in self._unit.children if place in each.body)
        base, steps = "0", -1
        for other, declaration in self._table.all_declarations(self._setting):
            for entity in declaration.entities if other in enum.body and self._keeps(other) else ():
                base, steps = (entity.initial, 0) if entity.initial else (base, steps + 1)
                if entity.name == self._name:
                    return expression_or_none(f"({base}) + {steps}")
        return None
