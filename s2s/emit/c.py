"""Find places in C text, and put lines there."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from s2s.analysis.model import Function, Span
from s2s.emit.edits import Edit
from s2s.emit.layout import CStyle
from s2s.parsers.c.scanner import Token, scan
from s2s.parsers.source import SourceFile

DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def code_in(span: Span) -> list[Token]:
    """The tokens outside preprocessor lines."""
    tokens, found, in_line = scan(span.source.text).tokens, [], False
    for token in tokens[_index(span.source, span.start) : _index(span.source, span.end)]:
        in_line |= token.kind == "hash"
        if not in_line:
            found.append(token)
        in_line &= token.kind != "eol"
    return found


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


def lines_after(source: SourceFile, offset: int, lines: str, style: CStyle) -> Edit:
    """Put template output after `offset`: below its line, if only a comment is left of that."""
    end, tokens = source.line_end(offset), scan(source.text).tokens
    following = next((t for t in tokens[_index(source, offset) :][:2] if t.kind != "eol"), None)
    rest = source.text[offset:end]
    if (following and following.start < end) or rest.count("/*") > rest.count("*/"):
        end = offset
    line_break = "" if source.text[end - 1 : end] == "\n" else source.newline
    return Edit(source.path, end, end, line_break + style.lay_out(lines))


def indented(span: Span, step: str) -> Iterator[Edit]:
    """Indent the lines that start in the span. Preprocessor lines at the margin stay there."""
    source = span.source
    for start in source.line_starts[span.line - 1 : source.line_of(span.end - 1)]:
        line = source.text[start : source.line_end(start)]
        is_continued = source.text[max(0, start - 3) : start].rstrip("\r\n").endswith("\\")
        if line.strip() and not line.startswith("#") and not is_continued:
            yield Edit(source.path, start, start, step)


def lines_after_declaration(span: Span, lines: str) -> Edit:
    return lines_after(span.source, span.end, lines, CStyle.at(span.source, span.start))


def lines_before(function: Function, lines: str) -> Edit:
    """Above the function's comments, and above any pragma that applies to it."""
    source = function.span.source
    scanned, style = scan(source.text), CStyle.at(source, function.span.start)
    index = _index(source, function.span.start)
    for line in reversed(scanned.lines.values()):
        if line.last == index - 1 and line.keyword == "pragma" and "target" not in line.words:
            index = line.first
    if index == 0:
        start = source.line_starts[0]
        return Edit(source.path, start, start, style.lay_out(lines))
    return lines_after(source, scanned.tokens[index - 1].end, lines, style)


def pragma_before(span: Span) -> tuple[str, ...]:
    """The words of a pragma that directly precedes the text."""
    index = _index(span.source, span.start)
    lines = scan(span.source.text).lines.values()
    return next((e.words for e in lines if e.last == index - 1 and e.keyword == "pragma"), ())


def _index(source: SourceFile, offset: int) -> int:
    return bisect_left(scan(source.text).tokens, offset, key=lambda token: token.start)
