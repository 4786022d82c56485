"""The whole program, in all its languages: `project.analysis(Program)`.

A file is read only when it is asked for, or when its text says that it may hold what is sought.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from s2s.analysis.library import Routine, routine
from s2s.analysis.model import Call, Function, FunctionName, Prototype, Skipped, Span, Unit
from s2s.analysis.model.functions import NOT_INSTANTIATED
from s2s.analysis.procedure_names import ProcedureNames
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex, is_surely_main
from s2s.parsers.conditionals import imply
from s2s.parsers.source import SourceError, SourceFile

_VARIANT = re.compile(r"omp\s+(?:begin\s+)?declare[\s_]*variant", re.IGNORECASE)
_WEAK = re.compile(r"""[pP]ragma[\s("]+weak\s+(\w+)""")


class Program:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._units: dict[Path, Unit | SourceError] = {}
        self._definitions: dict[tuple[str, bool], tuple[Function, ...]] = {}
        self._homes: dict[Function, Unit] = {}
        self._is_surely_main = cache(is_surely_main)
        self._has_variants = cache(self._declares_variants)
        self._weak_names = cache(self._names_made_weak)

    def unit(self, source: SourceFile) -> Unit:
        """Raises SourceError if the file cannot be read at all."""
        if source.path not in self._units:
            try:
                unit = self._units[source.path] = _build(source, self.project)
                self._homes |= dict.fromkeys(unit.functions, unit)
            except SourceError as error:
                self._units[source.path] = error
        found = self._units[source.path]
        if isinstance(found, SourceError):
            raise found
        return found

    def functions(self, source: SourceFile) -> tuple[Function, ...]:
        """Those whose text is in this very file. Of a C++ header, as each source reads them."""
        units = map(self.unit, self.readers(source))
        return tuple(f for unit in units for f in unit.functions if f.span.path == source.path)

    def readers(self, source: SourceFile) -> Sequence[SourceFile]:
        """The sources that include a file, if any of them is C++. Else the file itself."""
        return self._index.cxx_readers(source) or [source]

    def skipped(self, source: SourceFile) -> list[Skipped]:
        """Its text that the model does not show. A template may be shown for only one reader."""
        shown = {
            each.span.start for each in self.functions(source) if "template" in each.attributes
        }
        found = (each for each in self._skipped_in(source) if each.span.start not in shown)
        return [*dict.fromkeys(found)]

    def twins(self, function: Function) -> list[Function]:
        """All that its text stands for, itself included: by instantiation, and by reader."""
        if function.language != "c++" and not self._index.cxx_readers(function.span.source):
            return [function]
        found = self.functions(function.span.source)
        return [*dict.fromkeys((function, *(each for each in found if each.span == function.span)))]

    def unread_twin(self, function: Function) -> str | None:
        """Why the model does not show it for some other reader."""
        source = function.span.source
        others = self._skipped_in(source) if self._index.cxx_readers(source) else ()
        found = (each.reason for each in others if each.span.contains(function.span))
        return next((each for each in found if each != NOT_INSTANTIATED), None)

    def _skipped_in(self, source: SourceFile) -> Iterator[Skipped]:
        """A source that is included may not be meant to be compiled alone."""
        readers = self.readers(source)
        outermost = [each for each in readers if not self._index.cxx_readers(each)]
        units = map(self.unit, outermost or readers)
        return (each for unit in units for each in unit.skipped if each.span.path == source.path)

    def unit_of(self, function: Function) -> Unit:
        return self._homes[function]

    def is_included(self, function: Function) -> bool:
        """Whether its text lies in another file than the one that is compiled."""
        return self.unit_of(function).source.path != function.span.path

    def dependencies(self, source: SourceFile) -> tuple[Path, ...]:
        """The user's headers that a source includes, at any depth."""
        return self.unit(source).includes

    def definitions(self, name: FunctionName, user: Function | Unit) -> tuple[Function, ...]:
        """What `name` means in `user`: nothing if it is not in the tree, and several functions
        if the tree holds several programs or variants."""
        unit = user if isinstance(user, Unit) else self.unit_of(user)
        if own := unit.defining(name.key):
            return own
        if not name.key or "system" in name.attributes:
            return ()
        question = name.key, _is_main(unit)
        if question not in self._definitions:
            units = self._linkable(self._index.defining(_spellings(name)), unit)
            found = (each for unit in units for each in unit.defining(name.key))
            self._definitions[question] = tuple(found)
        return self._definitions[question]

    def callees(self, call: Call, caller: Function) -> tuple[Function, ...]:
        """The definitions that a direct call may run. CallGraph resolves indirect calls too."""
        name = call.callee
        return self.definitions(name, caller) if isinstance(name, FunctionName) else ()

    def library_routine(
        self, call: Call, caller: Function, is_statement: bool = False
    ) -> Routine | None:
        """What a call does, if it is one of a known library routine or an intrinsic."""
        name = call.callee
        known = routine(name, is_statement) if isinstance(name, FunctionName) else None
        return known if known and not self.callees(call, caller) else None

    def doubt(self, callee: Function, caller: Function) -> str | None:
        """Why a call may run something other than this definition, as a relative clause."""
        same_arm = imply(caller.arms, callee.arms)
        unit = self.unit_of(callee)
        if callee.arms and not same_arm and any(_mentions(callee, (s.span for s in unit.skipped))):
            return "whose definition depends on `#if`"
        if "weak" in callee.attributes or callee.name in self._weak_names(unit):
            return "which is weak, so that another definition may replace it"
        if rival := self._rival_of(callee):
            return f"which {rival.path.name} replaces in a program that links this library"
        if self._has_variants(unit) or self._has_variants(self.unit_of(caller)):
            return "which `declare variant` may replace"
        return None

    def prototypes(self, function: Function) -> tuple[Prototype, ...]:
        """Its prototypes and interface bodies anywhere in the tree, each once."""
        units = (self.unit_of(function), *self.units_naming(function))
        return tuple({each: None for unit in units for each in unit.prototypes(function.key)})

    def unseen_mentions(self, function: Function) -> tuple[Span, ...]:
        """Where its name stands in text that the model does not show: arms of #if not taken,
        and files that could not be read. It may be called from there."""
        unseen = [each.span for each in self.unit_of(function).skipped]
        for file in () if function.is_file_local else self._index.naming(_spellings(function)):
            if unit := next(self._readable([file]), None):
                unseen += (each.span for each in unit.skipped)
            elif file.language:
                unseen.append(Span(file, 0, len(file.text)))
        return tuple(_mentions(function, dict.fromkeys(unseen)))

    def units_naming(self, what: Function | str) -> Iterator[Unit]:
        """The readable units whose text, or a file of the tree that they include, has the name."""
        names = [what] if isinstance(what, str) else _spellings(what)
        return self._readable(self._index.naming(names))

    def units_that_offload(self) -> Iterator[Unit]:
        """The readable units that may hold a target construct or `declare target`."""
        return self._readable(self._index.offloading)

    def units_seeing(self, function: Function) -> list[Unit]:
        """Those that may call it, or take its address."""
        own = self.unit_of(function)
        if function.is_file_local:
            return [own]
        naming = self._index.naming(_spellings(function))
        return list(dict.fromkeys([own, *self._linkable(naming, own)]))

    def units_calling(self, function: Function) -> list[Unit]:
        """As `units_seeing`, with those that know it by another name."""
        others = self.project.analysis(ProcedureNames).of(function)[1:]
        naming = self._index.naming(others) if others else ()
        units = (*self.units_seeing(function), *self._linkable(naming, self.unit_of(function)))
        return list(dict.fromkeys(units))

    def units_with_pointers(self, function: Function) -> list[Unit]:
        """Where a pointer to a function may be made or used. Only offloading Fortran is read."""
        c_files = (each for each in self.sources if each.language != "fortran")
        files = self._index.offloading if function.language == "fortran" else c_files
        others = self._linkable(files, self.unit_of(function))
        return list(dict.fromkeys([*self.units_calling(function), *others]))

    @property
    def units_held(self) -> int:
        return len(self._units)

    @property
    def sources(self) -> tuple[SourceFile, ...]:
        """The files of the project that are not headers, context included."""
        return tuple(each for each in self._index.files if each.language)

    @cached_property
    def _index(self) -> SourceIndex:
        return self.project.analysis(SourceIndex)

    @cached_property
    def _rivals(self) -> Program:
        return Project((), self.project.options, context=self.project.rivals).analysis(Program)

    def _rival_of(self, function: Function) -> SourceFile | None:
        if function.is_file_local or not self.project.rivals:
            return None
        for file in self._rivals._index.defining(_spellings(function)):
            # Only in Fortran may the text of a declaration look like a definition.
            units = self._rivals._readable([file] if file.language == "fortran" else [])
            if all(unit.defining(function.key) for unit in units):
                return file
        return None

    def _readable(self, files: Iterable[SourceFile]) -> Iterator[Unit]:
        for file in files:
            if file.language:
                try:
                    yield self.unit(file)
                except SourceError:
                    continue

    def _linkable(self, files: Iterable[SourceFile], unit: Unit) -> Iterator[Unit]:
        """Two main programs are never linked, so a test suite's thousands are left unread."""
        if not _is_main(unit):
            return self._readable(files)
        units = self._readable(each for each in files if not self._is_surely_main(each))
        return (each for each in units if not _is_main(each))

    def _declares_variants(self, unit: Unit) -> bool:
        return any(map(_VARIANT.search, self._texts(unit)))

    def _names_made_weak(self, unit: Unit) -> set[str]:
        return {name for text in self._texts(unit) for name in _WEAK.findall(text)}

    def _texts(self, unit: Unit) -> list[str]:
        files = (unit.source, *map(self.project.read, unit.includes))
        return [file.text for file in files if file]


def _is_main(unit: Unit) -> bool:
    return any("program" in each.attributes and not each.arms for each in unit.functions)


def _spellings(function: Function | FunctionName) -> tuple[str, ...]:
    """Its names in either language."""
    linked = function.key.rpartition("::")[2]
    return tuple(dict.fromkeys((function.name, linked, linked.removesuffix("_"))))


def _mentions(function: Function, texts: Iterable[Span]) -> Iterator[Span]:
    flags = re.IGNORECASE if function.language == "fortran" else re.NOFLAG
    word = re.compile(rf"\b{re.escape(function.name)}\b", flags)
    for span in texts:
        for match in word.finditer(span.source.text, span.start, span.end):
            yield Span(span.source, *match.span())


def _build(source: SourceFile, project: Project) -> Unit:
    if source.language == "fortran":
        from s2s.analysis.fortran.model import build_unit
    elif source.language == "c++":
        from s2s.analysis.cxx import build_unit
    else:
        from s2s.analysis.c.unit import build_unit
    return build_unit(source, project)
