"""A source file held so that every byte survives a rewrite."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

Language = Literal["fortran", "c", "c++"]
Family = Literal["fortran", "c"]

BYTE_ORDER_MARK = "\xef\xbb\xbf"
BLANKS = " \t\r\f\x1a"  # str.strip() alone would also eat bytes of UTF-8 characters

_SUFFIXES: dict[Language, str] = {
    "fortran": ".f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18 .fypp",
    "c": ".c",
    "c++": ".cc .cpp .cxx .c++ .cp .cu",
}
_LANGUAGES = {suffix: name for name, all_ in _SUFFIXES.items() for suffix in all_.split()}
_REST_OF_LINE = re.compile(r"(?://[^\n]*|/\*[\s\S]*?\*/|[^\n])*+\n?")


def language_of(path: Path) -> Language | None:
    """None for other files, headers among them: those take their includer's language."""
    return "c++" if path.suffix == ".C" else _LANGUAGES.get(path.suffix.lower())


def family(language: Language) -> Family:
    """C and C++ share their directives, their shims and the templates for new code."""
    return "fortran" if language == "fortran" else "c"


def readable(text: str) -> str:
    """A piece of `SourceFile.text` as its author sees it, for showing to people."""
    try:
        return text.encode("latin-1").decode("utf-8")
    except UnicodeError:
        return text


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


class SourceError(Exception):
    """A file cannot be processed; says where and why."""

    def __init__(self, path: Path, offset: int, cause: str) -> None:
        super().__init__(path, offset, cause)
        self.path, self.offset, self.cause = path, offset, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@dataclass(frozen=True, eq=False)
class SourceFile:
    """`text` is the file's bytes read as Latin-1, so an offset into it is a byte offset."""

    path: Path
    text: str
    language: Language | None

    @classmethod
    def from_bytes(cls, path: Path, data: bytes) -> SourceFile:
        return cls(path, data.decode("latin-1"), language_of(path))

    @cached_property
    def newline(self) -> str:
        first = self.text.find("\n")
        return "\r\n" if first > 0 and self.text[first - 1] == "\r" else "\n"

    @cached_property
    def line_starts(self) -> list[int]:
        first = len(BYTE_ORDER_MARK) if self.text.startswith(BYTE_ORDER_MARK) else 0
        return [first, *(match.end() for match in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        return max(1, bisect_right(self.line_starts, offset))

    def line_start(self, offset: int) -> int:
        return self.line_starts[self.line_of(offset) - 1]

    def line_end(self, offset: int) -> int:
        """The offset just past the line's terminator."""
        return self.text.find("\n", offset) + 1 or len(self.text)

    def start_of_run(self, offset: int, line: re.Pattern[str]) -> int:
        """The start of the offset's line, or of the matching lines that directly precede it."""
        start = self.line_start(offset)
        while start > self.line_starts[0]:
            if not line.fullmatch(self.text, earlier := self.line_start(start - 1), start):
                break
            start = earlier
        return start

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1; columns count characters."""
        return self.line_of(offset), len(readable(self.text[self.line_start(offset) : offset])) + 1


@dataclass(frozen=True, slots=True)
class Span:
    """`source.text[start:end]`."""

    source: SourceFile
    start: int
    end: int

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    def contains(self, other: Span) -> bool:
        return self.path == other.path and self.start <= other.start and other.end <= self.end

    def __repr__(self) -> str:
        return f"{self.path.name}:{self.line}"


@dataclass(frozen=True)
class PreprocessorLine:
    """A line for cpp or fypp, with those that continue it."""

    span: Span  # from `#` to its last word
    keyword: str  # "line" also for a bare marker; fypp's `$:`, `@:` and `#!` stand for themselves
    rest: str  # on one line, without comments
    is_fypp: bool = False

    @property
    def text(self) -> str:
        """In one spelling."""
        if self.keyword in ("$:", "@:"):
            return self.keyword + self.rest
        return f"#{':' * self.is_fypp}{self.keyword} {self.rest}".rstrip(BLANKS)

    @cached_property
    def whole(self) -> Span:
        """With its indentation, comments and line end."""
        source, start = self.span.source, self.span.start
        if not source.text[source.line_start(start) : start].strip():
            start = source.line_start(start)
        rest = _REST_OF_LINE.match(source.text, self.span.end)
        return Span(source, start, rest.end() if rest else self.span.end)

    @property
    def changes_macros(self) -> bool:
        if self.is_fypp:
            return self.keyword not in ("if", "elif", "else", "endif", "#!")
        is_stacking = self.keyword == "pragma" and self.rest.startswith("pop_macro")
        return is_stacking or self.keyword in ("define", "undef", "include", "include_next")

    @property
    def macro(self) -> str | None:
        """The one that it defines or undefines."""
        return re.split(r"\W", self.rest)[0] if self.keyword in ("define", "undef") else None
