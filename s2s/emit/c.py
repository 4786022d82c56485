"""Find places in C text, and put lines there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from s2s.analysis.model import Function, Label, Span
from s2s.emit.edits import Edit
from s2s.emit.layout import CStyle
from s2s.emit.layout.c import LINE_LIMIT
from s2s.parsers.c.scanner import Token, scan, token_index
from s2s.parsers.source import SourceFile

_COMMENT = re.compile(r"/\*.*?\*/|//(?:\\\r?\n|[^\n])*", re.DOTALL)
_LEADING_COMMENTS = re.compile(rf"(?:\s*(?:{_COMMENT.pattern}|#pragma once\b))*+\s*", re.DOTALL)
_REST_OF_LINE = re.compile(rf"(?:[^\S\n]|{_COMMENT.pattern})*+(?:\n|\Z)", re.DOTALL)
_COMMENT_LINE = re.compile(r"[ \t]*(?:/\*(?:[^*\n]|\*(?!/))*\*/|//.*)\s*")
_SPLICED_CODE = re.compile(r"^(?![ \t]*#)(?<!\\\n)(?<!\\\r\n).*\\\r?$", re.MULTILINE)
_RAW_STRING = re.compile(r'R"[^\s()"]*\(')
DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def pieces_in(span: Span) -> Iterator[Span]:
    """Each preprocessor line, and each token outside those."""
    source, scanned = span.source, scan(span.source.text)
    index, end = token_index(source, span.start), token_index(source, span.end)
    while index < end:
        last = scanned.lines[index].last if index in scanned.lines else index
        if scanned.tokens[index].kind != "eol":
            yield Span(source, scanned.tokens[index].start, scanned.tokens[last].end)
        index = last + 1


def comments_in(text: str) -> list[str]:
    """Of a text without string literals."""
    return [each.rstrip("\r") for each in _COMMENT.findall(text)]


def joined(tokens: Sequence[Token]) -> str:
    """On one line, without comments."""
    gaps = (" " * (n > 0 and tokens[n - 1].end < token.start) for n, token in enumerate(tokens))
    return "".join(gap + token.text for gap, token in zip(gaps, tokens, strict=True))


def closing(tokens: Sequence[Token], opening: int) -> int:
    depth = 0
    for index in range(opening, len(tokens)):
        depth += DEPTH.get(tokens[index].text, 0)
        if depth == 0:
            return index
    return len(tokens) - 1


def line_after(source: SourceFile, offset: int) -> int | None:
    """The start of the next line, if nothing but comments is left of this one."""
    rest = _REST_OF_LINE.match(source.text, offset)
    return rest.end() if rest else None


def after(source: SourceFile, offset: int, lines: str, style: CStyle) -> Edit:
    """Put template output after `offset`: below its line, if only a comment is left of that."""
    end = line_after(source, offset) or offset
    line_break = "" if source.text[end - 1 : end] == "\n" else source.newline
    return Edit(source.path, end, end, line_break + style.lay_out(lines))


def before(span: Span, lines: str, style: CStyle) -> Edit:
    source, start = span.source, span.source.line_start(span.start)
    if source.text[start : span.start].strip():
        return Edit(span.path, span.start, span.start, source.newline + style.lay_out(lines))
    return Edit(span.path, start, start, style.lay_out(lines))


def replaced(span: Span, lines: str) -> Edit:
    """A directive that has its lines to itself goes with them, so `lines` may be empty."""
    source, text = span.source, CStyle.at(span.source, span.start).lay_out(lines)
    start, end = source.line_start(span.start), source.line_end(span.end)
    has_company = source.text[start : span.start].strip() or source.text[span.end : end].strip()
    if has_company or not span.text.startswith("#"):
        return Edit(span.path, span.start, span.end, text.strip())
    return Edit(span.path, start, end, text)


def at_top(source: SourceFile, text: str) -> Edit:
    """Put lines above all but the leading comments: there they are under no #if."""
    comments = _LEADING_COMMENTS.match(source.text, source.line_starts[0])
    assert comments
    start, lines = source.line_start(comments.end()), [*text.splitlines(), ""]
    if source.text[start : comments.end()].strip():
        start, lines = comments.end(), ["", *lines]
    return Edit(source.path, start, start, source.newline.join(lines))


def start_of_comments(span: Span) -> int:
    return span.source.start_of_run(span.start, _COMMENT_LINE)


def can_move_right(span: Span) -> bool:
    """A line that a backslash continues may go on within a string or a name, and so may a raw
    string of C++."""
    return not _SPLICED_CODE.search(span.text) and not _RAW_STRING.search(span.text)


def may_initialise(function: Function) -> bool:
    """Whether a new declaration may give a value. No jump may pass such a one in C++."""
    return function.language != "c++" or not any(isinstance(e, Label) for e in function.body.walk())


def fits_after(pragma: Span, text: str) -> bool:
    """A directive with a comment in it is never set anew."""
    return len(pragma.text + text) < LINE_LIMIT or "/*" in pragma.text


def above_function(span: Span, lines: str, style: CStyle) -> Edit:
    """Above the function's comments, and above any pragma that applies to it."""
    source, scanned = span.source, scan(span.source.text)
    index = token_index(source, span.start)
    for line in reversed(scanned.lines.values()):
        if line.last == index - 1 and line.keyword == "pragma" and "target" not in line.words:
            index = line.first
    if index == 0:
        start = source.line_starts[0]
        return Edit(source.path, start, start, style.lay_out(lines))
    return after(source, scanned.tokens[index - 1].end, lines, style)


def pragma_before(span: Span) -> tuple[str, ...]:
    """The words of a pragma that directly precedes the text."""
    index = token_index(span.source, span.start)
    lines = scan(span.source.text).lines.values()
    return next((e.words for e in lines if e.last == index - 1 and e.keyword == "pragma"), ())
