"""Tokens and preprocessor lines of C text as it was written. Any text can be scanned."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from s2s.parsers.source import BYTE_ORDER_MARK, PreprocessorLine, SourceFile, Span

# "hash" and "eol" open and close a preprocessor line; "eol" is empty, at the line's last token.
Kind = Literal["name", "number", "string", "character", "punctuator", "hash", "eol"]

_KINDS = {
    "string": r'(?:u8|[uUL])?(?:R"\([\s\S]*?\)"|R"\w+\([\s\S]*?\)\w+"|"(?:[^"\\\n]|\\.)*+")',
    "character": r"(?:u8|[uUL])?'(?:[^'\\\n]|\\.)++'",
    "name": r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*",
    "number": r"\.?\d(?:[eEpP][-+]|'\w|[\w.])*",
    "punctuator": r"\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=|\S",
}
_CXX_KINDS = _KINDS | {
    "string": _KINDS["string"] + r"(?:sv?\b|_\w+)?",
    "punctuator": r"::|->\*|\.\*|<=>|" + _KINDS["punctuator"],
}
TOKEN, CXX_TOKEN = (re.compile("|".join(e.values()), re.ASCII) for e in (_KINDS, _CXX_KINDS))
_LEXEME, _CXX_LEXEME = (
    re.compile(
        r"(?P<newline>\n)|(?P<comment>//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))|"
        + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in each.items()),
        re.ASCII,
    )
    for each in (_KINDS, _CXX_KINDS)
)
_SPLICE = re.compile(r"\\[ \t]*\r?\n")
_NAME = re.compile(_KINDS["name"], re.ASCII)


class Token(NamedTuple):
    kind: Kind
    text: str  # without line splices
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class HashLine:
    """A preprocessor line: `tokens[first]` is its `#`, and `tokens[last]` its "eol"."""

    first: int
    last: int
    keyword: str
    words: tuple[str, ...]  # the tokens after the keyword


@dataclass(frozen=True, eq=False)
class Scanned:
    tokens: list[Token]
    lines: dict[int, HashLine] = field(default_factory=dict)  # by `first`

    def text(self, first: int, last: int) -> str:
        """Those tokens on one line, without comments."""
        pieces, previous = [], self.tokens[first].start
        for token in self.tokens[first : last + 1]:
            pieces.append(token.text if token.start == previous else f" {token.text}")
            previous = token.end
        return "".join(pieces)


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


@lru_cache(maxsize=256)
def scan(text: str, is_cxx: bool = False) -> Scanned:
    scanned = Scanned(_tokens(text, _CXX_LEXEME if is_cxx else _LEXEME))
    tokens, first = scanned.tokens, 0
    for index, token in enumerate(tokens):
        if token.kind == "hash":
            first = index
        elif token.kind == "eol":
            keyword, *words = [each.text for each in tokens[first + 1 : index]] or [""]
            scanned.lines[first] = HashLine(first, index, keyword, tuple(words))
    return scanned


def preprocessor_lines(source: SourceFile) -> Iterator[PreprocessorLine]:
    scanned = scan(source.text)
    for line in scanned.lines.values():
        span = Span(source, scanned.tokens[line.first].start, scanned.tokens[line.last].end)
        rest = scanned.text(line.first + 2, line.last - 1) if line.words else ""
        yield PreprocessorLine(span, "line" if line.keyword.isdigit() else line.keyword, rest)


def _tokens(text: str, lexeme: re.Pattern[str]) -> list[Token]:
    # Splices go first, as in the standard; `cuts` and `lost` lead back to the original offsets.
    cuts, lost = [], [0]
    for splice in _SPLICE.finditer(text):
        cuts.append(splice.start() - lost[-1])
        lost.append(lost[-1] + len(splice[0]))
    begin = len(BYTE_ORDER_MARK) if text.startswith(BYTE_ORDER_MARK) else 0
    tokens: list[Token] = []
    line_is_empty, in_directive = True, False
    for match in lexeme.finditer(_SPLICE.sub("", text), begin):
        kind = match.lastgroup
        if kind == "newline":
            if in_directive:
                tokens.append(Token("eol", "", tokens[-1].end, tokens[-1].end))
            line_is_empty, in_directive = True, False
        elif kind != "comment":
            if line_is_empty and match[0] == "#":
                kind, in_directive = "hash", True
            line_is_empty = False
            start, end = match.span()
            start += lost[bisect_right(cuts, start)]
            end += lost[bisect_right(cuts, end - 1)]
            tokens.append(Token(cast(Kind, kind), match[0], start, end))
    if in_directive:
        tokens.append(Token("eol", "", tokens[-1].end, tokens[-1].end))
    return tokens


def code_in(span: Span) -> list[Token]:
    """The tokens outside preprocessor lines."""
    tokens, found, in_line = scan(span.source.text).tokens, [], False
    for token in tokens[token_index(span.source, span.start) : token_index(span.source, span.end)]:
        in_line |= token.kind == "hash"
        if not in_line:
            found.append(token)
        in_line &= token.kind != "eol"
    return found


def token_index(source: SourceFile, offset: int) -> int:
    return bisect_left(scan(source.text).tokens, offset, key=lambda token: token.start)
