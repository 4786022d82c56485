"""The way in: the files, units and scopes of all the Fortran that a run can see."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from s2s.analysis.fortran import library
from s2s.analysis.fortran.exports import ANY_NAME, DOUBT, Exports
from s2s.analysis.fortran.preprocessor import agreed_answer
from s2s.analysis.fortran.symbols import FIND_MODULE, Scope, Symbol, Unresolved
from s2s.analysis.fortran.table import Table
from s2s.analysis.fortran.translation import Translation
from s2s.analysis.fortran.unit_scope import UnitScope
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.options import Form
from s2s.parsers.fortran.forms import detect_form
from s2s.parsers.fortran.scanner import scan
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.fortran.units import MODULES, ScopingUnit, StatementPlace
from s2s.parsers.source import SourceError, SourceFile

_NEEDS_MODULE = re.compile(r"use(?:,\w+)?(?:::)?(\w+)(?:,.*)?|submodule\(([\w:]+)\)\w+")


class FortranProgram:
    """Made by `project.analysis(FortranProgram)`. Nothing is read until it is asked for."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.index = project.analysis(SourceIndex)
        self._files: dict[tuple[SourceFile, Form | None], FortranFile] = {}
        self._translations: dict[FortranFile, Translation] = {}
        self._translation_of: dict[ScopingUnit, Translation] = {}
        self._tables: dict[ScopingUnit, Table] = {}
        self._modules: dict[tuple[str, Path, bool], list[list[ScopingUnit]]] = {}
        self._libraries: dict[str, ScopingUnit] = {}
        self.exports = Exports(self._names_given, self._passed_on)
        self.exported: dict[tuple[Table, str], Symbol | None] = {}

    def file(self, source: SourceFile, form: Form | None = None) -> FortranFile:
        """The scanned file; a header has the form of its includer. May raise SourceError."""
        if (source, form) not in self._files:
            flags = self.project.flags(source.path)
            chosen = form or flags.form or self._includers_form(source) or detect_form(source)
            file = scan(source, chosen, flags.line_lengths.get(chosen))
            self._files[source, form] = self._files.setdefault((source, file.form), file)
        return self._files[source, form]

    def units(self, file: FortranFile) -> tuple[ScopingUnit, ...]:
        """The outermost units, those from included files among them."""
        return self._translation(file).units

    def macro_names(self, file: FortranFile) -> frozenset[str]:
        return self._translation(file).macro_names

    def macro_growth(self, file: FortranFile) -> Callable[[str], int]:
        return self._translation(file).preprocessor.growth

    def scope_of(self, unit: ScopingUnit, place: StatementPlace | None = None) -> Scope:
        """The unit as one of its statements sees it, or as its specification part leaves it."""
        return self.table(unit).scope_at(place) if place else self.table(unit).scope

    def scope_at(self, file: FortranFile, statement: Statement) -> Scope:
        scopes = self.scopes_at(file, statement)
        if len(scopes) > 1:
            raise Unresolved(
                f"{file.source.path.name} is included in {len(scopes)} places, "
                "where its names may mean different things",
                "run s2s on preprocessed source",
            )
        return scopes[0]

    def scopes_at(self, file: FortranFile, statement: Statement) -> tuple[Scope, ...]:
        """A scope for each place where the statement's file is included; at least one."""
        scopes = tuple(
            self.scope_of(translation.owners[place], place)
            for translation, place in self._occurrences(file, statement)
            if place in translation.owners
        )
        if not scopes:
            raise Unresolved(
                "the statement is in no program unit",
                "give s2s the file that includes it, or run s2s on preprocessed source",
            )
        return scopes

    def is_active(self, file: FortranFile, statement: Statement) -> bool | None:
        """Whether the preprocessor keeps the statement; None if that depends on macros."""
        answers = {_is_kept(*each) for each in self._occurrences(file, statement)}
        return answers.pop() if len(answers) == 1 else None

    def keeps(self, unit: ScopingUnit, place: StatementPlace) -> bool | None:
        """`is_active` for a statement of a unit, which needs no search for its includers."""
        return _is_kept(self.table(unit).translation, place)

    def module(self, name: str, near: Path) -> Scope:
        units = [unit for units in self.modules(name, near) for unit in units]
        if not units:
            raise Unresolved(f"module `{name}` was not found", FIND_MODULE)
        if len(units) > 1:
            raise Unresolved(f"module `{name}` is defined more than once", "exclude all but one")
        return self.scope_of(units[0])

    def modules(self, name: str, near: Path, intrinsic: bool = False) -> list[list[ScopingUnit]]:
        """A module's definitions by file: those in `near` itself, or else the nearest."""
        key = name, near, intrinsic
        if key not in self._modules:
            found = [] if intrinsic else self._modules_in([near], name)
            if not found and not intrinsic:
                found = self._modules_in(self.index.modules(name, near), name)
            if not found and name in library.MODULES:
                found = [[self._library(name)]]
            self._modules[key] = found
        return self._modules[key]

    def dependencies(self, source: SourceFile) -> set[Path]:
        """The includes and modules that the file's meaning may rest on, at any depth."""
        return self.index.dependencies(source.path)

    def compiled_before(self, path: Path) -> set[Path]:
        """The sources of the modules that a file's own statements use or extend."""
        return {
            self._translation_of[unit].path
            for translation in self._translations_of([path])
            for place in translation.owners
            if (needs := _NEEDS_MODULE.fullmatch("".join(place.statement.text.lower().split())))
            and _is_kept(translation, place) is not False
            for units in self.modules(needs[1] or needs[2], path)
            for unit in units
        }

    def table(self, unit: ScopingUnit) -> Table:
        if unit not in self._tables:
            *_, outermost = unit.outwards()
            self._tables[unit] = Table(
                self._translation_of[outermost], unit, partial(UnitScope, self)
            )
        return self._tables[unit]

    def _names_given(self, module: Table) -> set[str]:
        uses, path = module.all_uses, module.translation.path
        if uses is None or any("${" in each for each in module.children):
            return {ANY_NAME}
        is_found = all(use.only or self.modules(use.module, path, use.intrinsic) for use in uses)
        return module.listed_names | ({DOUBT} if module.is_library or not is_found else set())

    def _passed_on(self, module: Table) -> list[Table]:
        return [
            self.table(unit)
            for use in module.all_uses or ()
            if not use.only
            for units in self.modules(use.module, module.translation.path, use.intrinsic)
            for unit in units
        ]

    def _translation(self, file: FortranFile) -> Translation:
        if file not in self._translations:
            translation = self._translations[file] = Translation(file, self.project, self.file)
            self._translation_of.update(dict.fromkeys(translation.units, translation))
        return self._translations[file]

    def _translations_of(self, paths: list[Path]) -> Iterator[Translation]:
        for source in filter(None, map(self.project.read, paths)):
            try:
                yield self._translation(self.file(source))
            except SourceError:
                continue  # it has its own error remark, and what it defines is not found

    def _modules_in(self, paths: list[Path], name: str) -> list[list[ScopingUnit]]:
        found = (
            [unit for unit in translation.units if unit.kind in MODULES and unit.name == name]
            for translation in self._translations_of(paths)
        )
        return [units for units in found if units]

    def _library(self, name: str) -> ScopingUnit:
        if name not in self._libraries:
            file = scan(library.source_of(name), "free", None)
            self._libraries[name] = self._translation(file).units[0]
        return self._libraries[name]

    def _roots(self, path: Path) -> list[Path]:
        """The Fortran sources that may include a file, directly or not."""
        seen, pending = {path}, [path]
        while pending:
            includers = set(self.index.includers(pending.pop())) - seen
            seen |= includers
            pending += includers
        sources = filter(None, map(self.project.read, sorted(seen - {path})))
        return [source.path for source in sources if source.language == "fortran"]

    def _includers_form(self, source: SourceFile) -> Form | None:
        roots = [] if source.language else self._roots(source.path)
        return next((each.file.form for each in self._translations_of(roots)), None)

    def _occurrences(
        self, file: FortranFile, statement: Statement
    ) -> list[tuple[Translation, StatementPlace]]:
        def within(translation: Translation) -> list[tuple[Translation, StatementPlace]]:
            return [(translation, place) for place in translation.places_of(file, statement)]

        own = self._translation(file)
        whole = all(unit.kind in ("program", *MODULES) and unit.header for unit in own.units)
        if file.source.language and own.units and whole:
            return within(own)
        includers = list(self._translations_of(self._roots(file.source.path)))
        included = {path for each in includers for path in each.included}
        found = [pair for each in includers if each.path not in included for pair in within(each)]
        return found or within(own)


def _is_kept(translation: Translation, place: StatementPlace) -> bool | None:
    return agreed_answer(lambda setting: translation.preprocessor.holds(place.branches, setting))
