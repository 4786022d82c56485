"""Work on code as text: its brackets, its top-level separators, and replacing parts of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

STRING = r"""'[^']*'|"[^"]*\""""
_MARK = re.compile(STRING + r"|[][(){},:;=]")
_SCOPES = r"(?:::)?(?:[A-Za-z_]\w*(?:<[\w:<>, ]*>)?::)*"  # of C++, as in `Store<0>::`
_PRIMARY = {
    "c": re.compile(rf"@|{_SCOPES}[A-Za-z_]\w*(?:@|(?:\.|->)[A-Za-z_]\w*)*|\d\w*"),
    "fortran": re.compile(r"@|[A-Za-z_]\w*(?:@|%[A-Za-z_]\w*)*|\d\w*"),
}


def _marks(text: str, start: int = 0) -> Iterator[tuple[int, str, int]]:
    """Index, character and depth; a bracket has the depth of what is around it."""
    depth = 0
    for match in _MARK.finditer(text, start):
        mark = match[0]
        depth -= mark in ")]}"
        yield match.start(), mark, depth
        depth += mark in "([{"


def closing(text: str, opening: int) -> int:
    """The index of the bracket that closes the one at `opening`, or -1."""
    closers = (at for at, mark, depth in _marks(text, opening) if depth == 0 and mark in ")]}")
    return next(closers, -1)


def repeats_a_call(fortran: str) -> bool:
    """By its looks. From -O1 on, gfortran 12 crashes on such a bound of a directive's loop."""
    text = fortran.lower().replace(" ", "").replace("dim=", "")
    calls = [text[e.start() : closing(text, e.end())] for e in re.finditer(r"\w+(?=\()", text)]
    return len({*calls}) < len(calls)


def find_top(text: str, separator: str) -> list[int]:
    """Where `separator`, one of `,:;=`, stands outside all brackets."""
    return [at for at, mark, depth in _marks(text) if depth == 0 and mark == separator]


def split_top(text: str, separator: str = ",") -> list[str]:
    """The stripped pieces between top-level separators; none for blank text."""
    if not text.strip():
        return []
    cuts = [-1, *find_top(text, separator), len(text)]
    return [text[cuts[n] + 1 : cuts[n + 1]].strip() for n in range(len(cuts) - 1)]


def parenthesised(text: str, language: str | None) -> str:
    """As an operand: in parentheses, unless it is a name, a number, a call or a designator."""
    outline, position = [], 0
    for at, mark, depth in _marks(text):
        if depth == 0 and mark in "([":
            outline.append(f"{text[position:at]}@")
        position = at + 1 if depth == 0 and mark in ")]" else position
    primary = _PRIMARY["fortran" if language == "fortran" else "c"]
    return text if primary.fullmatch("".join(outline) + text[position:]) else f"({text})"


def splice(
    text: str,
    start: int,
    end: int,
    replacements: Iterable[tuple[int, int, str]],
    kept: Callable[[str], str] = str,
) -> str:
    """`text[start:end]` with parts replaced, each given by its start, its end and its new text.

    The pieces between them go through `kept`.
    """
    pieces = []
    for first, last, new in sorted(replacements, key=lambda each: each[:2]):
        pieces += [kept(text[start:first]), new]
        start = last
    return "".join([*pieces, kept(text[start:end])])
