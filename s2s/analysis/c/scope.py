"""What a name means at some point of a C file."""

from __future__ import annotations

from s2s.analysis.c import declarations
from s2s.analysis.c.text import Text
from s2s.analysis.model import FunctionName, Type, Variable
from s2s.parsers.conditionals import Arms

Entity = Variable | FunctionName | Type  # a Type is a typedef


class Scope:
    def __init__(self, text: Text, parent: Scope | None = None) -> None:
        self.text, self.stream, self.parent = text, text.stream, parent
        self.names: dict[str, Entity] = {}
        self.tags: dict[str, Type] = {}
        self.obscured: set[str] = set()  # perhaps declared here by something that was not read
        self._arms: dict[str, Arms] = {}

    def inner(self) -> Scope:
        return Scope(self.text, self)

    def declare(self, index: int, entity: Entity) -> None:
        name = self.stream.texts[index]
        self.names[name], self._arms[name] = entity, self.text.arms(index)

    def lookup(self, name: str) -> Entity | None:
        return self.names.get(name) or (self.parent.lookup(name) if self.parent else None)

    def tag(self, name: str) -> Type | None:
        return self.tags.get(name) or (self.parent.tag(name) if self.parent else None)

    def is_obscured(self, name: str) -> bool:
        if name in self.obscured:
            return True
        return name not in self.names and self.parent is not None and self.parent.is_obscured(name)

    def has_rival(self, index: int) -> bool:
        """Whether the name there is declared under an `#if` whose other arms may differ."""
        name = self.stream.texts[index]
        if name.startswith("s2s_"):  # the arms that s2s writes differ only in where it is stored
            return False
        if name not in self._arms:
            return self.parent is not None and self.parent.has_rival(index)
        return self.text.has_rival(name, self._arms[name], index)

    def openmp_attributes(self, name: str, index: int) -> frozenset[str]:
        """What directives outside functions say of a name that is declared at `index`."""
        return frozenset()

    def packing(self, index: int) -> int | None:
        return self.parent.packing(index) if self.parent else None

    def starts_type(self, start: int, stop: int) -> bool:
        return declarations.starts_type(self, start, stop)

    def type_name(self, start: int, stop: int) -> Type:
        return declarations.parameter(self.inner(), start, stop)[0]
