"""The comment that turns passes off for one construct: `s2s: off` or `s2s: off PASS, PASS`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from s2s.parsers.fortran.forms import detect_form
from s2s.parsers.source import SourceFile
from s2s.rewrites.registry import PASSES

_OFF = re.compile(
    r"(?i)(?:!|//|/\*|^[ \t]*\*|^c)\s*s2s\s*:\s*off\b(?:[ \t]+(\w[-\w]*(?:[, \t]+\w[-\w]*)*))?"
)
_COMMENT_LINE = {
    "free": re.compile(r"[ \t]*!(?!\$)"),
    "fixed": re.compile(r"(?:[ \t]*!|[Cc*])(?!\$)"),
    "c": re.compile(r"[ \t]*(?://|/\*|\*[\s/])"),
}
_declined: ContextVar[Collection[tuple[Path, int]]] = ContextVar("declined", default=())


@contextmanager
def turning_off(lines: Collection[tuple[Path, int]]) -> Iterator[None]:
    """Meanwhile, these lines of these files count as having the comment."""
    token = _declined.set(lines)
    try:
        yield
    finally:
        _declined.reset(token)


def is_turned_off(source: SourceFile, offset: int, pass_name: str) -> bool:
    """Whether the directive at `offset` has the comment on its line or in those just above."""
    if (source.path, source.line_of(offset)) in _declined.get():
        return True
    return any(_covers(match[1] or "", pass_name) for match in _comments(source, offset))


def _comments(source: SourceFile, offset: int) -> list[re.Match[str]]:
    if "s2s" not in source.text and "S2S" not in source.text:
        return []
    comment = _COMMENT_LINE[detect_form(source) if source.language == "fortran" else "c"]
    start = source.line_start(offset)
    lines = [source.text[start : source.line_end(start)]]
    while start > source.line_starts[0]:
        start, end = source.line_start(start - 1), start
        if not comment.match(source.text, start, end):
            break
        lines.append(source.text[start:end])
    return [match for match in map(_OFF.search, lines) if match]


def _covers(words: str, pass_name: str) -> bool:
    """Words that name no pass are a reason, so all passes are off."""
    named = set(re.findall(r"[-\w]+", words.lower().replace("_", "-"))) & {
        each.name for each in PASSES
    }
    return not named or pass_name in named
