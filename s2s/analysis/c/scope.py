"""What a name means at some point of a C file."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from s2s.analysis.c import types
from s2s.analysis.c.text import Text
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Expr, FunctionName, Name, Type, Variable
from s2s.parsers.c.scanner import is_name
from s2s.parsers.conditionals import Arms

Entity = Variable | FunctionName | Type  # a Type is a typedef


class CScope:
    """C's expressions hold type names, whose dimensions are expressions again. Expressions are
    the lower layer, so they reach `read_type` through the scope."""

    def __init__(
        self,
        text: Text,
        read_type: Callable[[CScope, int, int], Type],
        parent: CScope | None = None,
    ) -> None:
        self.text, self.stream, self.parent = text, text.stream, parent
        self._read_type = read_type
        self.names: dict[str, Entity] = {}
        self.tags: dict[str, Type] = {}
        self.obscured: set[str] = set()  # perhaps declared here by something that was not read
        self._arms: dict[str, Arms] = {}

    def inner(self) -> CScope:
        return CScope(self.text, self._read_type, self)

    def declare(self, index: int, entity: Entity) -> None:
        name = self.stream.texts[index]
        self.names[name], self._arms[name] = entity, self.text.arms(index)

    def lookup(self, name: str) -> Entity | None:
        return self.names.get(name) or (self.parent.lookup(name) if self.parent else None)

    def meanings(self, word: str) -> Sequence[Expr]:
        """The variables and functions that a word of unread text may name."""
        found = self.lookup(word)
        if isinstance(found, Variable):
            return [Name(found, text=found.name, type=found.type)]
        return [found] if isinstance(found, FunctionName) else []

    def tag(self, name: str) -> Type | None:
        return self.tags.get(name) or (self.parent.tag(name) if self.parent else None)

    def is_obscured(self, name: str) -> bool:
        if name in self.obscured:
            return True
        return name not in self.names and self.parent is not None and self.parent.is_obscured(name)

    def has_rival(self, index: int) -> bool:
        """Whether the name there is declared under an `#if` whose other arms may differ."""
        name = self.stream.texts[index]
        if is_generated(name):  # the arms that s2s writes differ only in where it is stored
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
        """Whether the range is a declaration or a type name, and not an expression."""
        stream = self.stream
        word = stream.at(start)
        if start >= stop or not is_name(word) or word in ("sizeof", "__real__", "__imag__"):
            return False
        if word in types.KEYWORDS:
            return True
        if found := self.lookup(word):
            return isinstance(found, Type)
        # Not declared, so perhaps from a missing header: `T x`, `T *x;`, `T *x =` or `(T *)`.
        index = start + 1
        while stream.at(index) == "*":
            index += 1
        if index == start + 1:
            return word in types.EXTENDED_WORDS or (index < stop and is_name(stream.at(index)))
        named = is_name(stream.at(index)) and stream.at(start - 1) != "("
        return index == stop or (named and stream.at(index + 1) in (";", "=", ",", "["))

    def type_name(self, start: int, stop: int) -> Type:
        return self._read_type(self.inner(), start, stop)
