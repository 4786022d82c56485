"""Where the user wants a pass: the comments `s2s: off`, `s2s: off PASS, PASS` and `s2s: on PASS`,
and the options that name places."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from s2s.options import Options
from s2s.parsers.fortran.forms import detect_form
from s2s.parsers.source import SourceFile
from s2s.rewrites.registry import PASSES, selected

_SWITCH = (
    r"(?im)(?:!|//|/\*|^[ \t]*\*|^c)\s*s2s\s*:\s*{}\b(?:[ \t]+(\w[-\w]*(?:[, \t]+\w[-\w]*)*))?"
)
_OFF, _ON = (re.compile(_SWITCH.format(word)) for word in ("off", "on"))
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
    return any(_covers(match[1] or "", pass_name) for match in _comments(source, offset, _OFF))


def is_turned_on(source: SourceFile, offset: int, pass_name: str) -> bool:
    return any(pass_name in _named(match[1] or "") for match in _comments(source, offset, _ON))


def is_wanted_throughout(source: SourceFile, pass_name: str, options: Options) -> bool:
    """Of a pass that no directive triggers. To name places is to leave the others out."""
    if options.share_paths or options.share_procedures:
        return any(map(source.path.is_relative_to, options.share_paths))
    return any(each.name == pass_name for each in selected(options.passes))


def may_be_wanted(source: SourceFile, pass_name: str, options: Options) -> bool:
    """Whether that may be so in any part of the file."""
    comments = _ON.finditer(source.text) if _may_have_comments(source) else ()
    return (
        is_wanted_throughout(source, pass_name, options)
        or any(each.lower() in source.text.lower() for each in options.share_procedures)
        or any(pass_name in _named(match[1] or "") for match in comments)
    )


def _may_have_comments(source: SourceFile) -> bool:
    return "s2s" in source.text or "S2S" in source.text


def _comments(source: SourceFile, offset: int, switch: re.Pattern[str]) -> list[re.Match[str]]:
    if not _may_have_comments(source):
        return []
    comment = _COMMENT_LINE[detect_form(source) if source.language == "fortran" else "c"]
    start = source.line_start(offset)
    lines = [source.text[start : source.line_end(start)]]
    while start > source.line_starts[0]:
        start, end = source.line_start(start - 1), start
        if not comment.match(source.text, start, end):
            break
        lines.append(source.text[start:end])
    return [match for match in map(switch.search, lines) if match]


def _covers(words: str, pass_name: str) -> bool:
    """Words that name no pass are a reason, so all passes are off."""
    return not _named(words) or pass_name in _named(words)


def _named(words: str) -> set[str]:
    return {*re.findall(r"[-\w]+", words.lower().replace("_", "-"))} & {e.name for e in PASSES}
