"""The `requires` and `declare mapper` directives that a function may see.

They may stand in its file, in a header, or in a module that it uses at any depth. One under an
`#if` that is not settled counts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from s2s.analysis.model import Function, Type, Unit
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.parsers.directives import Directive, DirectiveSyntaxError, parse_directive
from s2s.parsers.source import SourceError, SourceFile

# With these the device works in the host's memory, so a map copies nothing.
SHARED_MEMORY = ("unified_shared_memory", "self_maps")
# If one file with device code requires one of these, all have to.
_OF_WHOLE_PROGRAM = (*SHARED_MEMORY, "unified_address", "reverse_offload")

_NAMES = ("requires", "declare mapper")
_MENTION = re.compile(r"requires|mapper", re.IGNORECASE)
_PRAGMA = re.compile(r"\bomp\s+((?:requires|declare[\s_]+mapper)\b(?:\\\r?\n|[^\n\"/])*)")
_NAMED_MAPPER = re.compile(r"\s*(?!default\b)\w+\s*:(?!:)", re.IGNORECASE)


def requirements(function: Function, project: Project) -> tuple[str, ...]:
    """What it requires that every other file with device code would have to require too."""
    directives = project.analysis(_Declared).seen_by(function)
    names = {each.name for one in directives if one.name == "requires" for each in one.clauses}
    return tuple(each for each in _OF_WHOLE_PROGRAM if each in names)


def may_have_default_mapper(type_: Type, function: Function, project: Project) -> bool:
    """Whether mapping or updating a value of this type may also move what it points to."""
    return type_.element.kind in ("record", "unknown") and any(
        each.name == "declare mapper" and not _NAMED_MAPPER.match(each.argument or "")
        for each in project.analysis(_Declared).seen_by(function)
    )


class _Declared:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._in_unit = cache(lambda unit: tuple(self._find(unit)))
        self._in_fortran = cache(lambda path: tuple(self._find_in_fortran(path)))
        self._dependencies = cache(project.analysis(SourceIndex).dependencies)

    def seen_by(self, function: Function) -> tuple[Directive, ...]:
        return self._in_unit(self._project.analysis(Program).unit_of(function))

    def _find(self, unit: Unit) -> Iterator[Directive]:
        paths = {unit.source.path, *unit.includes}
        if unit.source.language == "fortran":
            for path in paths | self._dependencies(unit.source.path):
                yield from self._in_fortran(path)
        elif any(map(_is_mentioned, map(self._project.read, paths))):
            yield from (each for each in _in_c(unit) if each.name in _NAMES)

    def _find_in_fortran(self, path: Path) -> Iterator[Directive]:
        from s2s.analysis.fortran.program import FortranProgram
        from s2s.parsers.fortran.constructs import lenient_directive

        program, source = self._project.analysis(FortranProgram), self._project.read(path)
        if not source or not _is_mentioned(source):
            return
        with suppress(SourceError):
            file = program.file(source)
            for statement in file.statements:
                found = lenient_directive(statement) if _MENTION.search(statement.text) else None
                if found and found.name in _NAMES:
                    yield found


def _is_mentioned(source: SourceFile | None) -> bool:
    text = source.text.lower() if source else ""
    return "omp" in text and ("requires" in text or "mapper" in text)


def _in_c(unit: Unit) -> Iterator[Directive]:
    yield from (each.directive for each in unit.directives())
    for function in unit.functions:
        if "mapper" in function.span.text:
            yield from (each.directive for each in function.constructs())
    for text in (text for each in unit.skipped for text in _PRAGMA.findall(each.span.text)):
        with suppress(DirectiveSyntaxError):
            yield parse_directive(" ".join(text.replace("\\", " ").split()), "c")
