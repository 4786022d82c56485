"""One file as a compiler reads it: with its includes in place."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from s2s.analysis.fortran import library
from s2s.analysis.fortran.preprocessor import Macros
from s2s.analysis.fortran.symbols import Unresolved
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.options import Form
from s2s.parsers.conditionals import Conditional
from s2s.parsers.fortran.preprocessor import INCLUDE
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.fortran.units import ArmAt, StatementPlace, UnitScanner
from s2s.parsers.source import SourceError, SourceFile, readable

MAX_INCLUDE_DEPTH = 64
MAX_INCLUDES = 10_000

_FYPP_DEFINITION = re.compile(r"(?:#:)?\s*(end)?def\b")


class Translation:
    def __init__(
        self, file: FortranFile, project: Project, scan: Callable[[SourceFile, Form], FortranFile]
    ) -> None:
        self.file = file
        self.path = file.source.path
        self.missing: dict[
            StatementPlace, Unresolved
        ] = {}  # includes that were not followed, and why
        self.libraries: dict[
            StatementPlace, str
        ] = {}  # includes that stand for a module, as mpif.h does
        self.included: set[Path] = set()
        self._project, self._scan = project, scan
        self._places: list[StatementPlace] = []
        self._includes = 0
        self.preprocessor = Macros(self.path, project.flags(self.path))
        self._follow(file, (), (self.path,))
        scanner = UnitScanner(self._places)
        self.units, self.owners = tuple(scanner.units), scanner.owners

    def places_of(self, file: FortranFile, statement: Statement) -> list[StatementPlace]:
        return self._by_position.get((file.source.path, statement.start), [])

    @cached_property
    def macro_names(self) -> frozenset[str]:
        """All that some build may define, as far as the text and the flags show."""
        arms = {branch.arm for place in self._places for branch in place.branches}
        tests = (each.test for arm in arms for each in arm.chain if not each.line.is_fypp)
        return frozenset(self.preprocessor.names.union(*(test.names for test in tests)))

    @cached_property
    def _by_position(self) -> dict[tuple[Path, int], list[StatementPlace]]:
        places = defaultdict(list)
        for place in self._places:
            places[place.file.source.path, place.statement.start].append(place)
        return places

    def _follow(
        self, file: FortranFile, around: tuple[ArmAt, ...], chain: tuple[Path, ...]
    ) -> None:
        orders: dict[Conditional, int] = {}
        definitions = 0
        for statement in file.statements:
            if statement.kind == "fypp" and (match := _FYPP_DEFINITION.match(statement.text)):
                definitions = max(0, definitions + (-1 if match[1] else 1))
            if definitions:  # a fypp macro's text belongs where it is called
                continue
            order, branches = len(self._places), around
            for arm in statement.branches:
                branches += (ArmAt(orders.setdefault(arm.conditional, order), arm),)
            place = StatementPlace(file, statement, branches, order)
            if statement.stretches:
                place = replace(place, statement=self.preprocessor.settled(place))
            elif statement.kind == "cpp":
                self.preprocessor.record(place)
            match = INCLUDE.match(statement.text)
            if match and statement.kind in ("code", "cpp", "fypp"):
                self._include(place, readable(match[1] or match[2] or ""), chain)
            else:
                self._places.append(place)

    def _include(self, line: StatementPlace, name: str, chain: tuple[Path, ...]) -> None:
        project, statement = self._project, line.statement
        # An INCLUDE line is not a statement: it opens no main program and ends no declarations.
        marker = Statement("hint", statement.text, statement.start, statement.end, statement.index)
        place = StatementPlace(line.file, marker, line.branches, line.order)
        self._places.append(place)
        if module := library.INCLUDES.get(Path(name).name.lower()):
            self.libraries[place] = module
            return
        self._includes += 1
        path = project.analysis(SourceIndex).included(name, statement.text, chain[-1], self.path)
        source = path and project.read(path)
        included = f"`{name}`, included at {place.where},"
        if not source:
            self.missing[place] = Unresolved(
                f"{included} was not found, or differs between builds", "add its folder with -I"
            )
            self.preprocessor.unseen += [place] * (statement.kind == "cpp")
        elif source.path in chain:
            if not line.branches:  # else an include guard ends the cycle
                self.missing[place] = Unresolved(f"{included} includes itself", "break the cycle")
        elif len(chain) > MAX_INCLUDE_DEPTH or self._includes > MAX_INCLUDES:
            self.missing[place] = Unresolved(
                f"{included} is past the limit: {MAX_INCLUDES} includes, {MAX_INCLUDE_DEPTH} deep",
                "run s2s on preprocessed source",
            )
        else:
            try:
                file = self._scan(source, self.file.form)
            except SourceError as error:
                self.missing[place] = Unresolved(f"{included} is broken: {error.cause}", "mend it")
            else:
                self.included.add(source.path)
                self._follow(file, line.branches, (*chain, source.path))
