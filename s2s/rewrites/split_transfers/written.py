"""The start and the size of a C section, from the user's words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from s2s.analysis.model import Expr, Name
from s2s.analysis.openmp.sections import ranges
from s2s.emit.code import Joined, Piece, Verbatim, cast, infix, spaced, unparsed
from s2s.parsers.brackets import closing, split_top


@dataclass(frozen=True)
class WrittenRange:
    lower: str
    length: Piece  # as a factor; empty: to the end


@dataclass(frozen=True)
class Section:
    """A C item in the user's words: `base[lower:length]...`."""

    base: str
    ranges: tuple[WrittenRange, ...]

    @property
    def start(self) -> Piece:
        return Joined(("&", self._element(each.lower or "0" for each in self.ranges)))

    @property
    def size(self) -> Piece:
        """In bytes."""
        lengths = (each.length or self._rest(at) for at, each in enumerate(self.ranges))
        return spaced(infix("*", self._size_at(len(self.ranges)), *lengths))

    def _rest(self, depth: int) -> Piece:
        extent = spaced(infix("/", self._size_at(depth), self._size_at(depth + 1)))
        lower = self.ranges[depth].lower
        return infix("-", extent, cast("size_t", unparsed(lower))) if lower else extent

    def _size_at(self, depth: int) -> Piece:
        return Joined(("sizeof ", self._element(["0"] * depth)))

    def _element(self, subscripts: Iterable[str]) -> Piece:
        brackets = (Joined(("[", Verbatim(each), "]")) for each in subscripts)
        return Joined((Verbatim(self.base), *brackets))


def written_section(text: str, expr: Expr) -> Section | None:
    """None if a macro hides the brackets or the colons."""
    parts = ranges(expr)
    groups, at = [], text.find("[")
    while at >= 0 and (end := closing(text, at)) > 0:
        groups.append((at, split_top(text[at + 1 : end], ":")))
        at = text.find("[", end)
    groups = groups[-len(parts) :] if parts else []
    if [len(pieces) for _, pieces in groups] != [2] * len(parts):
        return None
    bounds = (
        WrittenRange(lower.strip(), _factor(length.strip(), part.length))
        for (_, (lower, length)), part in zip(groups, parts, strict=True)
    )
    return Section(text[: groups[0][0]].rstrip() if groups else text, tuple(bounds))


def _factor(text: str, expr: Expr | None) -> Piece:
    """A lone macro needs brackets too: its value may be a sum."""
    if text.isdigit() or not text:
        return text
    is_variable = isinstance(expr, Name) and expr.variable.name == text
    return cast("size_t", Verbatim(text) if is_variable else unparsed(text))
