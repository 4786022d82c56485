"""The bounds of a C section in the user's words."""

from __future__ import annotations

from dataclasses import dataclass

from s2s.analysis.model import Expr, Name
from s2s.analysis.openmp.sections import ranges
from s2s.parsers.brackets import closing, split_top


@dataclass(frozen=True)
class WrittenRange:
    lower: str
    length: str


@dataclass(frozen=True)
class Section:
    """A C item in the user's words: `base[lower:length]...`."""

    base: str
    ranges: tuple[WrittenRange, ...]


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


def _factor(text: str, expr: Expr | None) -> str:
    """A lone macro needs brackets too: its value may be a sum."""
    is_variable = isinstance(expr, Name) and expr.variable.name == text
    return text if is_variable or text.isdigit() or not text else f"({text})"
