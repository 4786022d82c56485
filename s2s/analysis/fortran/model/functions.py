"""The procedures, interface bodies and module variables of a Fortran file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from s2s.analysis import model
from s2s.analysis.fortran.model.expressions import UNKNOWN
from s2s.analysis.fortran.model.naming import key_of, module_name, span_of
from s2s.analysis.fortran.model.outline import Outline
from s2s.analysis.fortran.model.statements import Statements
from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Procedure, Unresolved
from s2s.analysis.project import Project
from s2s.parsers.fortran.constructs import lenient_directive
from s2s.parsers.fortran.units import MODULES, PROCEDURES, ScopingUnit, StatementPlace
from s2s.parsers.source import SourceFile


def build_unit(source: SourceFile, project: Project) -> model.Unit:
    return _File(source, project).unit()


class _File:
    def __init__(self, source: SourceFile, project: Project) -> None:
        self.program, self.variables = project.analysis(FortranProgram), project.analysis(Variables)
        self.source = source
        self.units = self.program.units(self.program.file(source))
        self.skipped: list[model.Skipped] = []

    def unit(self) -> model.Unit:
        functions = tuple(each for unit in self.units for each in self.functions(unit, None))
        translation = self.program.table(self.units[0]).translation if self.units else None
        missing = translation.missing if translation else {}
        return model.Unit(
            source=self.source,
            functions=functions,
            prototypes=lambda key: tuple(each for each in self.prototypes() if each.key == key),
            globals=cache(lambda: tuple(self.globals())),
            directives=cache(lambda: tuple(self.directives())),
            skipped=tuple(self.skipped),
            includes=tuple(sorted(translation.included if translation else ())),
            missing=tuple(model.Skipped(span_of(at), why.cause) for at, why in missing.items()),
        )

    def functions(self, unit: ScopingUnit, host: model.Function | None) -> Iterator[model.Function]:
        if unit.header and self.program.is_active(unit.header.file, unit.header.statement) is False:
            return
        if unit.kind == "program" or unit.kind in PROCEDURES:
            outline = Outline(unit, self.program, self.variables)
            try:
                host = self.function(unit, outline, host)
            except Unresolved as error:
                reason = f"a procedure that was not understood ({error.cause})"
                self.skipped.append(model.Skipped(_whole(unit, outline), reason))
                return
            self.skipped += outline.skipped
            yield host
        for child in unit.children:
            if child.kind in PROCEDURES:
                yield from self.functions(child, host)

    def function(
        self, unit: ScopingUnit, outline: Outline, host: model.Function | None
    ) -> model.Function:
        procedure = self.procedure(unit) if unit.kind != "program" else None
        module = unit.parent if unit.parent and unit.parent.kind in MODULES else None
        attributes = self.attributes(procedure, outline) if procedure else {"program"}
        if procedure and module and self.program.scope_of(module).is_private(procedure.name):
            attributes.add("private")
        is_hidden = "private" in attributes and "bind(c)" not in attributes
        nowhere = model.Span(outline.span.source, outline.span.start, outline.span.start)
        prototype = procedure and _prototype(procedure, unit)
        return model.Function(
            name=unit.name,
            key=key_of(procedure) if procedure else f"{self.source.path}::{unit.name}",
            language="fortran",
            span=_whole(unit, outline),
            header=span_of(unit.header) if unit.header else nowhere,
            name_span=prototype.name_span if prototype else None,
            parameter_list=prototype.parameter_list if prototype else None,
            load_signature=cache(lambda: self.signature(procedure)),
            public=bool(procedure) and not host and not is_hidden,
            load=Statements(outline).body,
            attributes=frozenset(attributes),
            host=host,
            module=module_name(module) if module else (host.module if host else None),
            arms=outline.arms(unit.header) if unit.header else (),
            may_offload=any(
                "target" in place.statement.text.lower().replace(" ", "")
                for inner in unit.walk()
                for place in inner.body
                if place.statement.kind == "omp"
            ),
        )

    def procedure(self, unit: ScopingUnit) -> Procedure:
        procedure = self.program.scope_of(unit).procedure
        assert procedure
        return procedure

    def attributes(self, procedure: Procedure, outline: Outline) -> set[str]:
        prefixes = procedure.header.prefixes
        directives = (lenient_directive(place.statement) for place in outline.places)
        flags = {
            "pure": procedure.pure,
            "elemental": procedure.elemental,
            "recursive": "recursive" in prefixes,
            "bind(c)": "bind" in prefixes,
            "declare target": any(
                each.name == "declare target"
                and (
                    procedure.name in re.findall(r"\w+", each.text.lower())
                    or "(" not in each.text
                    or bool(each.clause("device_type"))
                )
                for each in directives
                if each
            ),
        }
        return {flag for flag, holds in flags.items() if holds}

    def signature(
        self, procedure: Procedure | None
    ) -> tuple[tuple[model.Variable, ...], model.Type]:
        dummy = self.variables.dummy
        dummies = [dummy(procedure, each) for each in procedure.dummies] if procedure else []
        return tuple(dummies), self.result(procedure)

    def result(self, procedure: Procedure | None) -> model.Type:
        try:
            result = procedure and procedure.result
        except Unresolved:
            return UNKNOWN
        return self.variables.of(result).type if result else model.Type("void")

    def prototypes(self) -> Iterator[model.Prototype]:
        for unit in (each for top in self.units for each in top.walk()):
            if unit.kind in PROCEDURES and unit.parent and unit.parent.kind == "interface":
                with suppress(Unresolved):
                    yield _prototype(self.procedure(unit), unit)

    def globals(self) -> Iterator[model.Variable]:
        for unit in self.units:
            with suppress(Unresolved):
                symbols = self.program.scope_of(unit).symbols() if unit.kind in MODULES else ()
                for symbol in symbols:
                    if symbol.category in ("variable", "constant"):
                        yield self.variables.of(symbol)

    def directives(self) -> Iterator[model.Construct]:
        for unit in self.units:
            if unit.kind in MODULES:
                body = Statements(Outline(unit, self.program, self.variables)).body()
                yield from (each for each in body.statements if isinstance(each, model.Construct))


def _whole(unit: ScopingUnit, outline: Outline) -> model.Span:
    start = unit.headers[0].statement.start if unit.headers else outline.span.start
    end = unit.end.statement.end if unit.end and unit.end.file is unit.file else outline.span.end
    return model.Span(unit.file.source, start, end)


def _prototype(procedure: Procedure, unit: ScopingUnit) -> model.Prototype:
    """The spans of name and dummies are given only where there is one header to edit."""
    header, place = procedure.header, unit.headers[0]
    text = place.statement.text
    is_plain = len(unit.headers) == 1 and not place.statement.interrupted
    is_plain &= text[slice(*header.name_span)].lower() == header.name
    end = (
        unit.end.statement.end if unit.end and unit.end.file is place.file else place.statement.end
    )
    return model.Prototype(
        key=key_of(procedure),
        span=model.Span(place.file.source, place.statement.start, end),
        name_span=span_of(place, header.name_span) if is_plain else None,
        parameter_list=_between_brackets(place, header.dummies_span) if is_plain else None,
    )


def _between_brackets(place: StatementPlace, part: tuple[int, int] | None) -> model.Span | None:
    if not part:
        return None
    brackets = span_of(place, (part[0] - 1, part[1] + 1))
    return model.Span(brackets.source, brackets.start + 1, brackets.end - 1)
