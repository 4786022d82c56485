"""The uses of a variable that bar it from `private`, `firstprivate` and `reduction` clauses.

Compilers remember such a use from any unit that they have read, under any name. So it is enough
that a unit which may reach the variable has such a statement: to be wrong only costs a clause.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope, Symbol, Unresolved
from s2s.analysis.project import Project
from s2s.parsers.fortran.units import MODULES, ScopingUnit

_NAMELIST = re.compile(r"(?im)(?:^|;|^#.*)[ \t]*name *list\b")
_NOT_PLAIN = (
    "pointer", "allocatable", "optional", "equivalence", "cray pointee", "volatile", "namelist",
)  # fmt: skip


class Privatising:
    def __init__(self, project: Project) -> None:
        self._project, self._program = project, project.analysis(FortranProgram)
        self._has_namelist = cache(self._holds_namelist)
        self._sees_namelist = cache(self._reads_namelist)
        self._has_function = cache(self._holds_statement_function)

    def allows(self, symbol: Symbol, user: Scope) -> bool:
        """Whether it is a plain variable that no namelist holds, as a `reduction` clause asks."""
        if symbol.has(*_NOT_PLAIN) or symbol.storage == "associate":
            return False
        if (home := symbol.scope.unit).kind in MODULES:
            return not self._sees_namelist(self._program.table(user.unit).translation.path)
        return not any(
            symbol.name in members
            for unit in home.walk()
            for members in self._program.table(unit).namelists.values()
        )

    def may_be_in_statement_function(self, symbol: Symbol, user: Scope) -> bool:
        home, translation = symbol.scope.unit, self._program.table(user.unit).translation
        return self._has_function(translation.units if home.kind in MODULES else (home,))

    def _holds_statement_function(self, units: tuple[ScopingUnit, ...]) -> bool:
        tables = (self._program.table(unit) for each in units for unit in each.walk())
        try:
            found = [each.scope.find(name) for each in tables for name in each.statement_functions]
        except Unresolved:
            return True
        return any(each and each.category == "statement function" for each in found)

    def _reads_namelist(self, path: Path) -> bool:
        return any(map(self._has_namelist, (path, *self._program.index.dependencies(path))))

    def _holds_namelist(self, path: Path) -> bool:
        source = self._project.read(path)
        return bool(source and _NAMELIST.search(source.text))
