"""The variables that a lowered construct adds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property

from s2s.analysis import model
from s2s.analysis.accesses import Access, Subscript
from s2s.analysis.arrays.affine import Affine, Atom
from s2s.analysis.generated import stem_of
from s2s.analysis.places import Place
from s2s.emit.layout import fresh_name
from s2s.parsers.source import SourceFile
from s2s.rewrites.workshare.spelling import Code, Fragments, spell

host = Fragments("workshare/host")

WIDE = "integer(8)"


@dataclass(frozen=True)
class NewVariable:
    text: str
    private: bool

    def access(self, subscripts: Sequence[Subscript] = ()) -> Access:
        return Access(Place(self._variable), tuple(subscripts), names=(self._variable,))

    @cached_property
    def _variable(self) -> model.Variable:
        return model.Variable(
            name=self.text,
            key=self.text,
            storage="automatic",
            type=model.Type("void"),
            attributes=frozenset(["temporary", *["private"] * self.private]),
        )

    @property
    def code(self) -> Code:
        return Code(self.text, (self.access(),))

    @property
    def value(self) -> Affine:
        """Of a 64-bit integer scalar."""
        return Affine.of(Atom(self.text, self.text, (self.access(),), wide=True))


def is_temporary(access: Access) -> bool:
    return bool(access.root and "temporary" in access.root.attributes)


def is_private(access: Access) -> bool:
    return bool(access.root and {"temporary", "private"} <= access.root.attributes)


@dataclass(frozen=True)
class Wrap:
    """The texts of a position that is `ahead`, less `size` once `index` has reached `limit`."""

    position: str
    index: str
    ahead: str
    size: str
    limit: str


@dataclass
class NewVariables:
    """Declarations for one `block`. The template reads the public fields."""

    source: SourceFile
    on_device: bool = False
    marks_simd: bool = False  # host loops get `simd`, which only GCC both needs and always builds
    # Sets apart the blocks of one parallel region: flang 22 confuses their variables of one name.
    prefix: str = ""
    # Under default(private), flang 22 crashes if a nested construct shares a block's variable,
    # unless through an associate name.
    rebinds: bool = False
    imports: list[str] = field(default_factory=list)
    declared: dict[str, list[str]] = field(default_factory=dict)  # entities by type
    held: dict[str, list[str]] = field(default_factory=dict)  # the holder's components, likewise
    prologue: list[str] = field(default_factory=list)
    resident: list[str] = field(default_factory=list)  # small variables that live on the device
    wraps: list[Wrap] = field(default_factory=list)
    _names: list[str] = field(default_factory=list)
    _reusable: dict[tuple[str, str], str] = field(default_factory=dict)

    def copy(self) -> NewVariables:
        return deepcopy(self, {id(each): each for each in (self.source, *self.wraps)})

    def fresh(self, stem: str) -> str:
        self._names.append(fresh_name(self.source, self.prefix + stem, self._names))
        return self._names[-1]

    @property
    def team(self) -> str:
        return self._name_for("team", "holder")

    @property
    def holder(self) -> str:
        return self._name_for("held", "holder")

    def index(self, stem: str, type_: str = WIDE) -> str:
        """A private scalar that keeps no value between steps, so one serves them all."""
        if (stem, type_) not in self._reusable:
            self.declared.setdefault(type_, []).append(self._name_for(stem, type_))
        return self._reusable[stem, type_]

    def private(self, stem: str, type_: str, shape: str = "") -> NewVariable:
        name = self.fresh(stem)
        self.declared.setdefault(type_, []).append(name + shape)
        return NewVariable(name, private=True)

    def shared(self, stem: str, type_: str, shape: str = "") -> NewVariable:
        """A small value that one thread sets and all may use."""
        name = self.fresh(stem)
        if self.on_device:
            self.declared.setdefault(type_, []).append(name + shape)
            self.resident.append(name)
            return NewVariable(name, private=False)
        return self._held(name, type_, shape)

    def temporary(self, stem: str, type_: str, rank: int) -> NewVariable:
        """A pointer on the host: `copyprivate` would give each thread its own allocatable."""
        name, shape = self.fresh(stem), spell.subscripts([":"] * rank)
        if self.on_device:
            self.declared.setdefault(f"{type_}, allocatable", []).append(name + shape)
            return NewVariable(name, private=False)
        return self._held(name, f"{type_}, pointer, contiguous", shape)

    def thread(self) -> Affine:
        return self._query("thread", 0, "omp_get_thread_num")

    def threads(self) -> Affine:
        return self._query("threads", 1, "omp_get_num_threads")

    def from_c(self, entity: str) -> str:
        """A name of iso_c_binding, imported under one that the user cannot have taken."""
        name = self._name_for(entity, "import")
        if (line := host.import_c(name, entity)) not in self.imports:
            self.imports.append(line)
        return name

    def keep_only(self, body: str) -> None:
        """Drop the declarations that `body` does not use, of which compilers warn."""
        words = set(re.findall(r"\w+", body))
        used = {
            type_: [each for each in entities if each.partition("(")[0] in words]
            for type_, entities in self.declared.items()
        }
        self.declared = {type_: entities for type_, entities in used.items() if entities}

    def _held(self, name: str, type_: str, shape: str) -> NewVariable:
        component = stem_of(name)
        self.held.setdefault(type_, []).append(component + shape)
        return NewVariable(spell.component(self.team, component), private=False)

    def _query(self, stem: str, serial: int, routine: str) -> Affine:
        if (stem, WIDE) not in self._reusable:
            alias = self.fresh(routine.removeprefix("omp_"))
            self.imports.append(host.import_query(alias, routine))
            self.prologue.append(host.query(self.index(stem), serial, alias))
        return Affine.of(Atom(self.index(stem), self.index(stem), wide=True))

    def _name_for(self, stem: str, role: str) -> str:
        if (stem, role) not in self._reusable:
            self._reusable[stem, role] = self.fresh(stem)
        return self._reusable[stem, role]
