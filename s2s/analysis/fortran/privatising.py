"""The uses of a variable that bar it from `private`, `firstprivate` and `reduction` clauses.

Compilers remember such a use from any unit that they have read, so all of those count. Names are
compared as words: to take one variable for another only costs a clause.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.fortran.translation import Translation
from s2s.analysis.project import Project
from s2s.parsers.fortran.outline import NAME, squeezed
from s2s.parsers.source import SourceError

_NOT_PLAIN = (
    "pointer", "allocatable", "optional", "equivalence", "cray pointee", "volatile", "namelist",
)  # fmt: skip


class Privatising:
    def __init__(self, project: Project) -> None:
        self._project, self._program = project, project.analysis(FortranProgram)
        self._listed = cache(self._listed_in)
        self._listed_near = cache(self._listed_in_sight_of)
        self._in_functions = cache(self._in_functions_of)

    def allows(self, name: str, scope: Scope) -> bool:
        """Whether it is a plain variable that no namelist holds, as a `reduction` clause asks."""
        symbol, path = scope.lookup(name), self._program.table(scope.unit).translation.path
        is_plain = not symbol.has(*_NOT_PLAIN) and symbol.storage != "associate"
        return is_plain and self._listed_near(path).isdisjoint(_names(name, scope))

    def is_in_statement_function(self, name: str, scope: Scope) -> bool:
        translation = self._program.table(scope.unit).translation
        return not self._in_functions(translation).isdisjoint(_names(name, scope))

    def _in_functions_of(self, translation: Translation) -> set[str]:
        tables = (self._program.table(unit) for each in translation.units for unit in each.walk())
        return {
            word
            for table in tables
            for name, places in table.statement_functions.items()
            if _may_be_function(name, table.scope)
            for place in places
            for word in _words(place.statement.text)
        }

    def _listed_in_sight_of(self, path: Path) -> set[str]:
        paths = (path, *self._program.index.dependencies(path))
        return {name for each in paths for name in self._listed(each)}

    def _listed_in(self, path: Path) -> set[str]:
        """The words of a file's namelists, and the names that it renames to them."""
        source = self._project.read(path)
        if not source or "namelist" not in source.text.lower():
            return set()
        try:
            texts = [squeezed(each.text).lower() for each in self._program.file(source).statements]
        except SourceError:
            return _words(source.text)
        listed = {word for text in texts if text.startswith("namelist") for word in _words(text)}
        renames = (pair for text in texts for pair in re.findall(rf"({NAME})=>({NAME})", text))
        return listed | {old for new, old in renames if new in listed}


def _may_be_function(name: str, scope: Scope) -> bool:
    try:
        return scope.lookup(name).category == "statement function"
    except Unresolved:
        return True


def _names(name: str, scope: Scope) -> set[str]:
    return {name, scope.lookup(name).name}


def _words(text: str) -> set[str]:
    return set(re.findall(NAME, text.lower()))
