"""What a pure function can read besides its arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from s2s.analysis.arrays.accesses import GLOBALS, POINTEES, Access, Link
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.references import UserCall
from s2s.analysis.fortran.symbols import Procedure, Symbol, Type, Unresolved

_NAME = re.compile(r"(?<![\w.])[a-z]\w*", re.IGNORECASE)


def hidden_reads(call: UserCall) -> tuple[Access, ...]:
    """Every outer variable that the function or one of its callees so much as names."""
    if call.dynamic or not call.candidates:
        return (GLOBALS,)
    seen: set[object] = set()
    try:
        return tuple(access for each in call.candidates for access in _named_in(each, seen))
    except Unresolved:
        return (GLOBALS,)


def _named_in(procedure: Procedure, seen: set[object]) -> Iterator[Access]:
    program = procedure.scope.project.analysis(FortranProgram)
    bodies = program.definitions(procedure)
    if not bodies:
        yield GLOBALS
    for body in bodies:
        if body.scope.unit in seen:
            continue
        seen.add(body.scope.unit)
        for unit in body.scope.unit.walk():
            scope = program.scope_of(unit)
            text = " ".join(place.statement.text for place in (*unit.headers, *unit.body))
            for name in set(_NAME.findall(text.lower())):
                if symbol := scope.find(name):
                    yield from _through(symbol, body, seen)


def _through(symbol: Symbol, body: Procedure, seen: set[object]) -> Iterator[Access]:
    if symbol.category in ("procedure", "generic") and not symbol.has("intrinsic", "library"):
        if symbol.has("pointer") or not symbol.procedures:
            yield GLOBALS
        for callee in symbol.procedures:
            yield from _named_in(callee, seen)
    elif symbol.category == "statement function" or _may_hide_calls(symbol.type):
        yield GLOBALS
    elif symbol.category == "variable":
        if symbol.has("pointer"):
            yield POINTEES
        if symbol.scope.unit is not body.scope.unit or symbol.storage == "common":
            yield Access((Link(symbol),), symbol.type)


def _may_hide_calls(type_: Type | None) -> bool:
    """A derived type brings bindings, defined operators and pointers that have no name here."""
    return type_ is not None and type_.base in ("derived", "unknown")
