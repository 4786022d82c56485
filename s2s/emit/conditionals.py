"""The `#if` groups around a piece of text, in either language."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from s2s.analysis.model import Construct, Span
from s2s.parsers.source import SourceFile

_LINE = re.compile(r"^[ \t]*#[ \t:]*(if|el|endif)(?:.*\\\r?\n)*.*\n?", re.MULTILINE)


_OPENMP = re.compile(r"(?:\$|pragma\s+)omp\b", re.IGNORECASE)
COMMENT = re.compile(r"/\*.*?\*/|//.*")


@dataclass(frozen=True)
class Group:
    """One conditional."""

    lines: tuple[Span, ...]  # from `#if` to `#endif`, each with its line end

    @property
    def span(self) -> Span:
        return Span(self.lines[0].source, self.lines[0].start, self.lines[-1].end)

    @property
    def arms(self) -> list[Span]:
        return [Span(a.source, a.end, b.start) for a, b in pairwise(self.lines)]

    @property
    def tests(self) -> list[str]:
        """Of each arm, without blanks and comments. The last is `#else`, written or not."""
        found = ["".join(COMMENT.sub("", each.text).split()) for each in self.lines[:-1]]
        return found if found[-1].startswith("#else") else [*found, "#else"]

    def beside(self, span: Span) -> str:
        """The text of the arms that do not hold `span`."""
        return "".join(each.text for each in self.arms if not each.contains(span))


@dataclass(frozen=True)
class Arm:
    start: int
    lines: tuple[str, ...]  # the #if, and each #elif or #else up to this arm


def arms_at(source: SourceFile, offset: int) -> list[Arm]:
    """Outermost first."""
    arms: list[Arm] = []
    for match in _LINE.finditer(source.text, 0, offset):
        before = arms.pop().lines if arms and match[1] != "if" else ()
        if match[1] != "endif":
            arms.append(Arm(match.start(), (*before, match[0].strip())))
    return arms


def is_balanced(span: Span) -> bool:
    """Whether it starts and ends in the same arm of every conditional."""
    depth = 0
    for word in _LINE.findall(span.text):
        if word != "if" and depth == 0:
            return False
        depth += {"if": 1, "el": 0, "endif": -1}[word]
    return depth == 0


def group_around(span: Span) -> Group | None:
    """The innermost."""
    opened: list[list[Span]] = []
    for match in _LINE.finditer(span.source.text):
        opened += [[]] if match[1] == "if" or not opened else []
        opened[-1].append(Span(span.source, *match.span()))
        if match[1] == "endif" and (group := Group(tuple(opened.pop()))).span.contains(span):
            return group
    return None


def is_optional(construct: Construct) -> bool:
    """Whether a build has this directive for its body, or none at all."""
    group = group_around(construct.pragma)
    return bool(group and not _OPENMP.search(group.beside(construct.pragma)))
