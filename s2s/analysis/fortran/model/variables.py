"""Fortran symbols and types as the model's variables, types and function names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from s2s.analysis import model
from s2s.analysis.fortran.model.expressions import UNKNOWN, Expressions
from s2s.analysis.fortran.model.naming import key_of, span_of
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import (
    DOUBLES,
    DerivedType,
    Procedure,
    Scope,
    Symbol,
    Type,
    Unresolved,
)
from s2s.analysis.model.data import Storage
from s2s.analysis.project import Project
from s2s.parsers.brackets import find_top
from s2s.parsers.fortran.expressions import parse_expression
from s2s.parsers.fortran.syntax import Expr, FortranSyntaxError

_STORAGE: dict[str, Storage] = {
    "local": "automatic",
    "result": "automatic",
    "associate": "automatic",
    "saved": "static",
    "module": "global",
    "common": "global",
    "dummy": "parameter",
    "component": "member",
}
_IMPLIED = {"saved": "save", "common": "common", "result": "result", "associate": "associate"}
_PADDED_KINDS = {3: 2, 10: 16}  # whose size in bytes is not their number
_SYNONYMS = {"cray pointee": "pointer", "asynchronous": "volatile"}


class Variables:
    """`project.analysis(Variables)`: each symbol and derived type is converted once."""

    def __init__(self, project: Project) -> None:
        self._variables: dict[tuple[Symbol, Scope], model.Variable] = {}
        self._symbols: dict[model.Variable, Symbol] = {}
        self._records: dict[DerivedType, model.Record] = {}

    def of(self, symbol: Symbol) -> model.Variable:
        slot = (symbol, symbol.scope)
        if slot not in self._variables:
            # Stands in while the symbol's own bounds or value name it: `k = kind(k)`.
            bare = self._variables[slot] = self._bare(symbol)
            self._symbols[bare] = symbol
            self._variables[slot] = self._completed(bare, symbol)
        return self._variables[slot]

    def dummy(self, procedure: Procedure, name: str) -> model.Variable:
        with suppress(Unresolved):
            if name[:1].isalpha():  # not the `*` of an alternate return
                return self.of(procedure.scope.lookup(name))
        key = f"{key_of(procedure)}::{name}"
        return model.Variable(
            name=name, key=key, storage="parameter", type=UNKNOWN, configurable=True
        )

    def symbol_of(self, variable: model.Variable) -> Symbol:
        """The way back, for a variable that `of` has given."""
        return self._symbols[variable]

    def type_of(self, type_: Type | None, rank: int = 0) -> model.Type:
        element = self._scalar(type_) if type_ else UNKNOWN
        if not rank:
            return element
        return model.Type("array", target=element, dimensions=(model.Dimension(),) * rank)

    def _scalar(self, type_: Type) -> model.Type:
        qualifiers = frozenset(["class"] if type_.polymorphic else [])
        if type_.base == "derived":
            record = self._record(type_.derived) if type_.derived else None
            spelling = f"{'class' if type_.polymorphic else 'type'}({type_.name})"
            declared = record.span if record else None
            return model.Type(
                "record", spelling, record=record, qualifiers=qualifiers, declared=declared
            )
        if type_.base in ("boz", "unknown"):
            return replace(UNKNOWN, qualifiers=qualifiers)
        size = _PADDED_KINDS.get(type_.kind, type_.kind) if type_.kind else None
        size = 2 * size if size and type_.base == "complex" else size
        known = type_.length is not None
        length = model.Constant(type_.length, text=str(type_.length)) if known else None
        return model.Type(type_.base, _spelling(type_), size, length=length)

    def _record(self, derived: DerivedType) -> model.Record:
        def members() -> tuple[model.Variable, ...] | None:
            try:
                own = [each for each in derived.components() if each.scope.unit is unit]
                parent = derived.parent and derived.member(derived.parent.name)
            except Unresolved:
                return None
            return tuple(self.of(each) for each in (parent, *own) if each)

        if derived not in self._records:
            unit = derived.scope.unit
            span = span_of(unit.header) if unit.header else None
            if span and unit.end and unit.end.file.source is span.source:
                span = replace(span, end=unit.end.statement.end)
            self._records[derived] = model.Record(derived.name, members, span=span)
        return self._records[derived]

    def _bare(self, symbol: Symbol) -> model.Variable:
        attributes = set(symbol.attributes)
        attributes |= {_SYNONYMS[each] for each in attributes & _SYNONYMS.keys()}
        attributes |= {_IMPLIED[symbol.storage]} if symbol.storage in _IMPLIED else set()
        attributes |= {"finalised"} if _is_finalised(symbol) else set()
        attributes |= {each.form for each in symbol.dimensions} & {"assumed size", "assumed rank"}
        type_ = self.type_of(symbol.type, len(symbol.dimensions))
        is_outside = symbol.storage in ("module", "component")  # any procedure
        is_equivalenced = symbol.has("equivalence")
        if symbol.category == "procedure":
            type_ = model.Type("function", target=type_ if symbol.type else model.Type("void"))
        return model.Variable(
            name=symbol.name,
            key=_variable_key(symbol),
            storage=_storage(symbol),
            type=type_,
            attributes=frozenset(attributes),
            in_host=symbol.scope.unit.contains is not None and not is_outside,
            common=symbol.common,
            block_mates=frozenset if symbol.common is None else self._lazily(_block_mates, symbol),
            equivalents=self._lazily(_equivalents, symbol) if is_equivalenced else frozenset,
        )

    def _lazily(
        self, find: Callable[[Symbol], Iterable[Symbol]], symbol: Symbol
    ) -> Callable[[], frozenset[model.Variable]]:
        """This is larger than the variable itself, so only those get one that need it."""
        return cache(lambda: frozenset(map(self.of, find(symbol))))

    def _completed(self, bare: model.Variable, symbol: Symbol) -> model.Variable:
        scope, type_ = symbol.scope, bare.type
        element = type_.element
        if symbol.type and element.kind == "character" and not element.length:
            with suppress(FortranSyntaxError):
                length = parse_expression(symbol.type.length_text or "1")
                type_ = element = replace(element, length=self._value(length, scope))
        if symbol.dimensions:
            bounds = [(each.lower, each.upper) for each in symbol.dimensions]
            dimensions = [model.Dimension(*(self._value(b, scope) for b in two)) for two in bounds]
            type_ = model.Type("array", target=element, dimensions=tuple(dimensions))
        initialiser = self._value(symbol.initial, scope)
        if symbol.selector and scope.host:
            initialiser = self._value(symbol.selector, scope.host)
        variable = replace(
            bare, type=type_, initialiser=initialiser, configurable=_is_configurable(symbol)
        )
        return _placed(variable, symbol)

    def _value(self, expression: Expr | None, scope: Scope) -> model.Expr | None:
        return Expressions(self, scope).of(expression) if expression else None


def _block_mates(symbol: Symbol) -> list[Symbol]:
    return [each for each in _neighbours(symbol) if each.common == symbol.common]


def _equivalents(symbol: Symbol) -> Iterable[Symbol]:
    try:
        return symbol.scope.equivalents(symbol)
    except Unresolved:
        return [each for each in _neighbours(symbol) if each.has("equivalence")]


def _neighbours(symbol: Symbol) -> Iterator[Symbol]:
    """The others that its unit declares, but for those that no statement could use."""
    for name in symbol.scope.names():
        with suppress(Unresolved):
            if (other := symbol.scope.member(name)) and other != symbol:
                yield other


def _spelling(type_: Type) -> str:
    if type_.is_double:
        return DOUBLES[type_.base]
    parameters = [f"len={type_.length_text}"] if type_.length_text else []
    if type_.kind_text:
        parameters.append(("kind=" if type_.base == "character" else "") + type_.kind_text)
    return f"{type_.base}({', '.join(parameters)})" if parameters else type_.base


def _storage(symbol: Symbol) -> Storage:
    if symbol.category == "constant":
        return "constant"
    in_main_program = symbol.storage == "local" and symbol.scope.unit.kind == "program"
    return "static" if in_main_program else _STORAGE[symbol.storage]


def _is_configurable(symbol: Symbol) -> bool:
    """Whether the declaration may be another under other macros, wherever its unit is compiled."""
    unit, program = symbol.scope.unit, symbol.scope.project.analysis(FortranProgram)
    around = program.table(unit).branches if symbol.declarations else ()
    places = (each.place for each in symbol.declarations if each.place.branches != around)
    return (
        symbol.has("macro")
        or not (symbol.selector or all(each.known for each in symbol.dimensions))
        or any(program.keeps(unit, place) is None for place in places)
    )


def _is_finalised(symbol: Symbol) -> bool:
    """On entry to its scope, or on leaving it."""
    derived = symbol.type.derived if symbol.type and not symbol.has("pointer") else None
    is_temporary = symbol.storage == "local" or symbol.has("intent(out)")
    return bool(derived and is_temporary and derived.has_finaliser)


def _variable_key(symbol: Symbol) -> str:
    """Variables of one common block share the key's `/name/`, and may overlap."""
    unit = symbol.scope.unit
    where = span_of(unit.header) if unit.header else None
    owner = f"{where.path}:{where.start}" if where else f"{unit.file.source.path}"
    key = f"{unit.name if unit.kind == 'module' else owner}::{symbol.name}"
    return key if symbol.common is None else f"/{symbol.common}/{key}"


def _placed(variable: model.Variable, symbol: Symbol) -> model.Variable:
    """With the spans of its type declaration."""
    typed = [
        each for each in symbol.declarations if each.declaration.keyword in ("type", "procedure")
    ]
    if len(typed) != 1:
        return variable
    place, entity, first = typed[0].place, typed[0].entity, typed[0].declaration.entities[0]
    if not entity.span or not first.span or place.statement.interrupted:
        return variable
    text, (start, end) = place.statement.text, entity.span
    signs = find_top(text[start:end], "=")
    end = start + len(text[start : start + signs[0] if signs else end].rstrip())
    return replace(
        variable,
        declaration=span_of(place),
        specifiers=span_of(place, (0, len(text[: first.span[0]].rstrip(" \t:,")))),
        declarator=span_of(place, (start, end)),
        name_span=span_of(place, (start, start + len(symbol.name))),
    )
