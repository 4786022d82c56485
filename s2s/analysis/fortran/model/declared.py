"""Which variables each statement of a procedure brings into being."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from s2s.analysis import model
from s2s.analysis.fortran.model.outline import Outline
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.parsers.fortran.declarations import Declaration
from s2s.parsers.fortran.declarations_reader import read_specification
from s2s.parsers.fortran.syntax import FortranSyntaxError
from s2s.parsers.fortran.units import StatementPlace


def declared_by(place: StatementPlace, outline: Outline) -> Iterator[model.Variable]:
    """The variables whose type, or failing that whose first attribute, a statement gives."""
    scope = outline.scope(place)
    for name in _listed(place, scope):
        symbol = scope.member(name)
        if symbol and symbol.category in ("variable", "constant"):
            typed = [each for each in symbol.declarations if each.declaration.keyword == "type"]
            if any(each.place is place for each in typed or symbol.declarations[:1]):
                yield outline.variables.of(symbol)


def _listed(place: StatementPlace, scope: Scope) -> list[str]:
    try:
        record = read_specification(place.statement.text)
    except FortranSyntaxError:  # it may yet be readable once its macros are expanded
        return [each.name for each in scope.symbols()]
    return [each.name for each in record.entities] if isinstance(record, Declaration) else []


def associated_by(head: StatementPlace, outline: Outline) -> tuple[model.Variable, ...]:
    scope = outline.scope_opened_by(head)
    if not scope or scope.unit.kind not in ("associate", "guard"):
        return ()
    return tuple(outline.variables.of(each) for each in scope.symbols())


def undeclared(used: Iterable[model.Variable], scope: Scope) -> Iterator[model.Variable]:
    """Those of a unit's own variables that no statement declares."""
    for variable in dict.fromkeys(e for e in used if e.attributes & {"implicit", "result"}):
        with suppress(Unresolved):
            symbol = scope.lookup(variable.name)
            is_own = symbol.scope.unit is scope.unit and symbol.storage != "dummy"
            if is_own and not symbol.declarations:
                yield variable
