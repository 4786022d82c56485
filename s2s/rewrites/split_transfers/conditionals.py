"""The `#if` groups of a file, so that lines that leave one can take its test along."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from s2s.emit import common
from s2s.parsers.c import scanner
from s2s.parsers.fortran.syntax import FortranFile
from s2s.parsers.source import SourceFile

REDEFINITION = re.compile(r"^[ \t]*#[ \t:]*(?:define|undef|include|set)\b", re.MULTILINE)
_KEYWORD = re.compile(r"#:?\s*(if|el|endif)")


@dataclass(frozen=True)
class Arm:
    """Two arms are equal if every build takes both or neither, as long as no macro changes."""

    lines: tuple[str, ...]  # the #if, and each #elif or #else up to this arm
    unique: int | None  # its offset, if its test cannot be repeated
    start: int = field(compare=False)  # of its own line
    end: int = field(compare=False)  # the start of the line that ends it


Arms = tuple[Arm, ...]  # outermost first


class Conditionals:
    def __init__(self, source: SourceFile, fortran: FortranFile | None) -> None:
        self._source = source
        self._lines = dict(_conditional_lines(source, fortran))
        self._starts, self._arms = [-1], [Arms()]
        endings = self._endings()
        for start, end in self._lines.items():
            line, arms = source.text[start:end], self._arms[-1]
            keyword, before = _keyword(line), arms[-1].lines if arms else ()
            if keyword != "if":
                arms = arms[:-1]
            if keyword != "endif":
                lines = (*before, line) if keyword == "el" else (line,)
                ending = endings.get(start, len(source.text))
                is_unique = line.startswith("#:") or REDEFINITION.search(source.text, end, ending)
                arms = (*arms, Arm(lines, start if is_unique else None, start, ending))
            self._starts.append(start)
            self._arms.append(arms)

    def at(self, offset: int) -> Arms:
        """The arms that the lines before `offset` leave open."""
        return self._arms[bisect_right(self._starts, offset - 1) - 1]

    def end_of_line(self, offset: int) -> int | None:
        """If an `#if`, `#else` or the like of cpp starts there."""
        return None if self._source.text.startswith("#:", offset) else self._lines.get(offset)

    def to_repeat(self, home: int, offset: int) -> Arms | None:
        """What lines at `offset` need to be compiled just when those at `home` are, if possible."""
        wanted, present = self.at(home), self.at(offset)
        missing = wanted[len(present) :]
        if wanted[: len(present)] != present or any(arm.unique is not None for arm in missing):
            return None
        return missing

    def exclude(self, one: int, other: int) -> bool:
        """Whether the two stand in different arms of one group."""
        pairs = zip(self.at(one), self.at(other), strict=False)
        return any(a.lines[0] == b.lines[0] and a.lines != b.lines for a, b in pairs)

    def enclosed(self, text: str, arms: Arms) -> str:
        opening = (line + self._source.newline for arm in arms for line in arm.lines)
        return "".join(opening) + text + (common.end_if() + self._source.newline) * len(arms)

    def frame(self, offset: int) -> tuple[range, range] | None:
        """The `#if` and `#endif` lines around `offset`, if the group has just that arm."""
        arm, source = next(reversed(self.at(offset)), None), self._source
        if not arm or len(arm.lines) > 1 or not self.end_of_line(arm.end):
            return None
        if _keyword(source.text[arm.end : self._lines[arm.end]]) != "endif":
            return None
        opening, closing = (
            range(source.line_start(each), source.line_end(self._lines[each] - 1))
            for each in (arm.start, arm.end)
        )
        text = (source.text[each.start : each.stop] for each in (opening, closing))
        return (opening, closing) if all(t.count("/*") == t.count("*/") for t in text) else None

    def _endings(self) -> dict[int, int]:
        endings, opened = {}, list[int]()
        for start, end in self._lines.items():
            keyword = _keyword(self._source.text[start:end])
            if keyword != "if" and opened:
                endings[opened.pop()] = start
            if keyword != "endif":
                opened.append(start)
        return endings


def _keyword(line: str) -> str | None:
    found = _KEYWORD.match(line)
    return found[1] if found else None


def _conditional_lines(
    source: SourceFile, fortran: FortranFile | None
) -> Iterator[tuple[int, int]]:
    if fortran:
        spans = [(s.start, s.end) for s in fortran.statements if s.kind in ("cpp", "fypp")]
    else:
        scanned = scanner.scan(source.text)
        tokens = scanned.tokens
        spans = [(tokens[each.first].start, tokens[each.last].end) for each in scanned.groups]
    return ((start, end) for start, end in spans if _keyword(source.text[start:end]))
