"""Make a shim's header known to a C file that calls it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from s2s.emit import common
from s2s.emit.edits import Edit
from s2s.parsers.source import SourceFile

_LEADING_COMMENTS = re.compile(r"(?:\s*(?:/\*.*?\*/|//(?:\\\r?\n|[^\n])*))*+\s*", re.DOTALL)


def include_header(source: SourceFile, header: str) -> Iterator[Edit]:
    """The header must not include a system header, which would come before the file's
    feature-test macros."""
    line = common.include(header)
    if line not in source.text:
        yield at_top(source, line)


def at_top(source: SourceFile, text: str) -> Edit:
    """Put lines above all but the leading comments: there they are under no #if."""
    comments = _LEADING_COMMENTS.match(source.text, source.line_starts[0])
    assert comments
    start, lines = source.line_start(comments.end()), [*text.splitlines(), ""]
    if source.text[start : comments.end()].strip():
        start, lines = comments.end(), ["", *lines]
    return Edit(source.path, start, start, source.newline.join(lines))
