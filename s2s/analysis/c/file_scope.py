"""The names outside functions. System headers are long, so each is read when it is first used."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from s2s.analysis.c import declarations, specifiers, types
from s2s.analysis.c.pragmas import Declarative
from s2s.analysis.c.scope import CScope, Entity
from s2s.analysis.c.text import Text
from s2s.analysis.model import Type
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.scanner import is_name
from s2s.parsers.c.stream import PRAGMA

_AFTER_DECLARED_NAME = ("(", "[", ",", ";", "=", ")", "__attribute__", "asm")
_NOT_DECLARATORS = (*types.ANNOTATIONS, "asm", "typeof")


@dataclass(frozen=True)
class External:
    """A declaration without its `;`, or the header of a function whose body is at `stop`."""

    start: int
    stop: int
    has_body: bool


class FileScope(CScope):
    def __init__(self, text: Text) -> None:
        super().__init__(text, declarations.type_name)
        self.externals: list[External] = []
        self.declarative = Declarative(text.stream)
        self.declaring: dict[str, list[External]] = defaultdict(list)  # those that may
        self._unread: dict[str, list[External]] = {}
        self._read: set[External] = set()
        self._tags: dict[str, int] = {}  # the keyword of each definition
        self._enumerations: dict[str, int] = {}  # that of each enumerator
        self._packings: list[tuple[int, int | None]] = []
        self._divide()

    def lookup(self, name: str) -> Entity | None:
        pending = self._unread.setdefault(name, self.declaring.get(name, [])[::-1])
        while pending and not isinstance(self.names.get(name), Type):
            self._unread[name] = []  # what it declares may look the name up again
            self.read(pending.pop())
            self._unread[name] = pending
        if name not in self.names and name in self._enumerations:
            self._read_tagged(self._enumerations[name])
        return self.names.get(name)

    def tag(self, name: str) -> Type | None:
        if name not in self.tags and name in self._tags:
            self._read_tagged(self._tags[name])
        return self.tags.get(name)

    def read(self, external: External) -> None:
        if external not in self._read:
            self._read.add(external)
            with suppress(CSyntaxError):
                declarations.declaration(self, external.start, external.stop)

    def openmp_attributes(self, name: str, index: int) -> frozenset[str]:
        return self.declarative.attributes(name, index)

    def packing(self, index: int) -> int | None:
        return next((size for start, size in reversed(self._packings) if start < index), None)

    def needed_tokens(self) -> list[int]:
        """All but the system declarations that no name in the user's text leads to."""
        stream = self.stream
        spare = {each for each in self.externals if self._is_the_systems(each)}
        needed = self._tokens_outside(spare)
        starts = [each.start for each in self.externals]
        names = {stream.texts[index] for index in needed} | self.text.hidden_names
        pending = list(names)
        while pending:
            name = pending.pop()
            keywords = (table[name] for table in (self._tags, self._enumerations) if name in table)
            holders = (self.externals[bisect_right(starts, each) - 1] for each in keywords)
            for external in spare.intersection([*self.declaring.get(name, ()), *holders]):
                spare.remove(external)
                new = set(stream.texts[external.start : external.stop]) - names
                names |= new
                pending += new
        return self._tokens_outside(spare)

    def _is_the_systems(self, external: External) -> bool:
        origins = self.stream.origins
        first, last = origins[external.start], origins[self.stream.after(external.stop) - 1]
        has_pragma = PRAGMA in self.stream.texts[external.start : self.stream.after(external.stop)]
        return first is last and first.kind == "include" and not has_pragma

    def _tokens_outside(self, externals: set[External]) -> list[int]:
        tokens, start = list[int](), 0
        for each in filter(externals.__contains__, self.externals):
            tokens += range(start, each.start)
            start = self.stream.after(each.stop)
        return [*tokens, *range(start, len(self.stream.texts))]

    def _read_tagged(self, keyword: int) -> None:
        with suppress(CSyntaxError):
            specifiers.tagged(self, keyword, declarations.members)

    def _divide(self) -> None:
        stream, start, index = self.stream, 0, 0
        while index < len(stream.texts):
            word = stream.texts[index]
            if word == PRAGMA and index == start:
                self.declarative.note(index)
                start = stream.after(index)
            elif word == ";" or (word == "{" and self._opens_body(start, index)):
                if start < index or word == "{":
                    self._note_external(External(start, index, word == "{"))
                start = stream.after(index)
            index = stream.after(index)
        self._note_packings()

    def _opens_body(self, start: int, brace: int) -> bool:
        stream = self.stream
        if brace == start:  # after old-style parameter declarations
            return True
        if stream.texts[brace - 1] not in ")]" or stream.find(("=",), start, brace) < brace:
            return False
        return stream.at(stream.partner[brace - 1] - 1) != "__attribute__"

    def _note_external(self, external: External) -> None:
        self.externals.append(external)
        for name in dict.fromkeys(self._declared_names(external.start, external.stop)):
            self.declaring[name].append(external)
        texts = self.stream.texts
        for index in range(external.start, external.stop):
            if texts[index] in types.TAGGED:
                self._note_tagged(index)

    def _declared_names(self, index: int, stop: int) -> Iterator[str]:
        stream = self.stream
        while index < stop:
            word, following = stream.texts[index], stream.at(index + 1)
            if word == "=":
                index = stream.find((",",), index, stop)
            elif word in _NOT_DECLARATORS:
                index += 1
            elif word == "(" and (following in ("*", "(") or stream.at(index + 2) == ")"):
                index += 1
                continue
            elif following in _AFTER_DECLARED_NAME and word not in types.KEYWORDS and is_name(word):
                yield word
            index = stream.after(index)

    def _note_tagged(self, keyword: int) -> None:
        stream, index = self.stream, keyword + 1
        while stream.at(index) in types.ANNOTATIONS:
            index = stream.after(index + 1)
        if is_name(stream.at(index)) and stream.at(index + 1) == "{":
            self._tags.setdefault(stream.texts[index], keyword)
            index += 1
        if stream.texts[keyword] == "enum" and stream.at(index) == "{":
            for first, _ in stream.split(",", index + 1, stream.partner[index]):
                self._enumerations[stream.texts[first]] = keyword

    def _note_packings(self) -> None:
        stream, size = self.stream, None
        pushed: list[int | None] = []
        for index, word in enumerate(stream.texts):
            if word == PRAGMA and stream.at(index + 1) == "pack":
                words = stream.texts[index + 2 : stream.partner[index]]
                given = next((int(each) or None for each in words if each.isdecimal()), None)
                if "push" in words:
                    pushed.append(size)
                    size = given or size
                else:
                    size = pushed.pop() if "pop" in words and pushed else given
                self._packings.append((index, size))
