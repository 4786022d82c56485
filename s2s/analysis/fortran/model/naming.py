"""The model's spans and keys for Fortran's statements and procedures."""

from __future__ import annotations

from s2s.analysis import model
from s2s.analysis.fortran.symbols import Procedure
from s2s.parsers.fortran import declarations
from s2s.parsers.fortran.units import ScopingUnit, StatementPlace


def span_of(place: StatementPlace, part: declarations.Columns | None = None) -> model.Span:
    """Of the statement, or of a part of its text."""
    file, statement = place.file, place.statement
    offsets = file.locate(statement, *part) if part else (statement.start, statement.end)
    return model.Span(file.source, *offsets)


def key_of(procedure: Procedure) -> str:
    """See `model.Function.key`."""
    header, unit = procedure.header, procedure.scope.unit
    if header.binding:
        return header.binding
    is_separate = "module" in header.prefixes or unit.kind == "module procedure"
    hosts = [each for each in unit.outwards() if each is not unit and each.kind != "interface"]
    if is_separate and hosts:
        return f"{module_name(hosts[-1])}::{header.name}"
    if not procedure.has_body or not hosts:
        return f"{header.name}_"
    return "::".join([*(_unit_name(each) for each in reversed(hosts)), header.name])


def module_name(unit: ScopingUnit) -> str:
    """A submodule goes by the name of its ancestor."""
    return unit.name.partition(":")[0]


def _unit_name(unit: ScopingUnit) -> str:
    return unit.name if unit.kind == "module" else f"{unit.file.source.path}:{unit.name}"
