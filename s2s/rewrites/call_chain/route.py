"""What moves, along which calls, and under which names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallSite, Kernel
from s2s.analysis.generated import generated_names
from s2s.analysis.model import Declaration, Function, Span, Variable
from s2s.analysis.project import Project
from s2s.emit.layout import fresh_name
from s2s.parsers.source import SourceFile
from s2s.rewrites.call_chain.c import spell


@dataclass(frozen=True)
class PassedArray:
    owner: Function
    variable: Variable
    name: str  # of the parameter in which it travels
    alignment: int = 0  # asked for beyond what its declaration says

    @property
    def is_static(self) -> bool:
        return self.variable.storage == "static"

    @property
    def span(self) -> Span:
        return self.variable.name_span or self.owner.header

    def address(self, holder: str) -> str:
        """The actual argument for a variable that is declared like this one."""
        if self.owner.language == "fortran":
            return holder
        type_ = self.variable.type
        return spell.address(holder, type_.kind, type_.element.qualifiers)

    @property
    def statement(self) -> Declaration:
        return self.owner.declaration_of(self.variable)


@dataclass(frozen=True)
class Spelling:
    """Text for another scope, and the Fortran `use` lines that it needs there."""

    text: str
    uses: tuple[str, ...] = ()


class Names:
    """Hands out names that no file of the tree has."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._given: dict[Hashable, str] = {}

    def fresh(self, stem: str) -> str:
        name = fresh_name(SourceFile(Path(), "", None), stem, self._taken)
        self._taken.add(name)
        return name

    def first_of(self, place: Span, stem: str) -> str:
        """As `of` the first time, and then a fresh one."""
        is_given = (place.path, place.start, stem) in self._given
        return self.fresh(stem) if is_given else self.of(place, stem)

    def of(self, place: Span, stem: str) -> str:
        """The same name each time, for whichever file includes `place`."""
        key = (place.path, place.start, stem)
        if key not in self._given:
            self._given[key] = self.fresh(stem)
        return self._given[key]

    @cached_property
    def _taken(self) -> set[str]:
        files = map(self._project.read, (*self._project.sources, *self._project.context))
        return {name for each in files if each for name in generated_names(each)}


@dataclass(frozen=True, eq=False)
class Route:
    project: Project
    names: Names
    arrays: tuple[PassedArray, ...]
    loads: Mapping[Kernel | Function, tuple[PassedArray, ...]]  # what each supplies or is given
    sites: tuple[CallSite, ...]  # the calls that pass storage
    entries: frozenset[Function]  # those that keep their old signature beside a variant
    integers: Mapping[Function, tuple[str, ...]]  # further parameters
    clones: bool  # an entry is a copy of the original, not a call of the variant

    @property
    def kernels(self) -> list[Kernel]:
        return [each for each in self.loads if isinstance(each, Kernel)]

    @cached_property
    def functions(self) -> list[Function]:
        return [each for each in self.loads if isinstance(each, Function)]

    def carried(self, holder: Kernel | Function) -> tuple[PassedArray, ...]:
        return self.loads.get(holder, ())

    def carriers(self, array: PassedArray) -> Sequence[Kernel | Function]:
        return self._carriers[array]

    @cached_property
    def _carriers(self) -> dict[PassedArray, list[Kernel | Function]]:
        found = defaultdict(list)
        for holder, carried in self.loads.items():
            for array in carried:
                found[array].append(holder)
        return found

    def owned(self, function: Function) -> list[PassedArray]:
        return [array for array in self.carried(function) if array.owner is function]

    def targets(self, site: CallSite) -> list[Function]:
        return [callee for callee in site.callees if callee in self.loads]

    def local_name(self, function: Function, array: PassedArray) -> str:
        if function.language == "fortran" and array.owner is function:
            return array.variable.name  # the array itself becomes the dummy argument
        if function.language != "fortran" and function.span.source.language is None:
            # Each includer of a header has its own array, but they share the text.
            return self.names.of(array.statement.span, array.variable.name)
        return array.name

    def parameters(self, function: Function) -> list[str]:
        names = (self.local_name(function, array) for array in self.carried(function))
        return [*names, *self.integers[function]]

    def variant_name(self, function: Function) -> str:
        is_renamed = function in self.entries
        return self.names.of(function.span, function.name) if is_renamed else function.name

    def entries_sharing(self, array: PassedArray) -> list[Function]:
        """The entries that have to agree on one copy of a static array, if several do."""
        users = [f for f in self.carriers(array) if isinstance(f, Function) and f in self.entries]
        in_header = array.owner.span.source.language is None  # other includers may have several
        return users if array.is_static and (len(users) > 1 or in_header) else []

    def home_name(self, array: PassedArray) -> str:
        """Of what holds that one copy."""
        return self.names.of(array.span, f"{array.owner.name}_{array.variable.name}")


Argument = Callable[[CallSite, PassedArray | str], str]


def actual_arguments(route: Route, site: CallSite, callee: Function, ask: Argument) -> list[str]:
    extras: list[PassedArray | str] = [*route.carried(callee), *route.integers[callee]]
    return [ask(site, each) for each in extras]


def has_default_values(variable: Variable) -> bool:
    """Whether its derived type initialises a component, at any depth."""
    record = variable.type.element.record
    return any(
        each.initialiser or (not sizes.is_descriptor(each) and has_default_values(each))
        for each in (record and record.members) or ()
    )
