"""The cpp and fypp lines of a Fortran file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from s2s.parsers.brackets import STRING
from s2s.parsers.source import BLANKS, PreprocessorLine, SourceFile, Span

INCLUDE = re.compile(r"""(?:#:?)?\s*include\s*(?:['"<](.*?)['">]|\s(\w+)\s*$)""", re.IGNORECASE)
MAKES_NO_TEXT = re.compile(r"#(?!:|include)|#:(?:if|elif|else|endif|set|mute|endmute|enddef)\b")

_START = re.compile(r"#(?!\{)|\$:|@:")
_CPP_LINE = re.compile(r"(?:.*\\[ \t]*\r?\n)*.*")
_FYPP_LINE = re.compile(r"#!.*|(?:.*&[ \t]*\r?\n)*.*")
_KEYWORD = re.compile(r"(#!|[$@]:)?(?(1)|#:?\s*(\w*))\s*(.*)")
_UP_TO_C_COMMENT = re.compile(rf"""(?:[^!'"/]|/(?!\*)|{STRING})*+/\*""")


@dataclass(frozen=True)
class Definition:
    """Of a macro."""

    body: str | None  # None: the build may or may not define it, as anything
    parameters: tuple[str, ...] | None = None


def preprocessor_lines(source: SourceFile, fixed: bool) -> Iterator[PreprocessorLine]:
    text, at = without_c_comments(source.text, fixed), 0
    while found := _START.search(text, at):
        start = found.start()
        lead, at = text[source.line_start(start) : start], source.line_end(start)
        if lead.strip(BLANKS) or (fixed and lead == " " * 5):  # column 6 continues a statement
            continue
        is_fypp = text[start + 1 : start + 2] in (":", "!")
        match = (_FYPP_LINE if is_fypp else _CPP_LINE).match(text, start)
        assert match
        raw, at = match[0].rstrip(BLANKS), match.end()
        splice = r"&[ \t]*\r?\n(?:[ \t]*&)?" if is_fypp else r"\\[ \t]*\r?\n"
        words = _KEYWORD.match(re.sub(splice, "", raw))
        assert words
        keyword = words[1] or ("line" if words[2].isdigit() else words[2])
        yield PreprocessorLine(Span(source, start, start + len(raw)), keyword, words[3], is_fypp)


def without_c_comments(text: str, fixed: bool) -> str:
    """Blank the /* comments */ that cpp would remove; every offset stays."""
    pieces, done, at = [], 0, text.find("/*")
    while at >= 0 and (end := text.find("*/", at + 2) + 2) > 1:
        line = text.rfind("\n", 0, at) + 1
        lead = text[max(line, done) : at + 2]
        if text[line : at + 1].lstrip().startswith("#") and text[line : line + 2] != "#!":
            lead = lead.replace("!", " ")
        if _UP_TO_C_COMMENT.fullmatch(lead) and not (fixed and text[line] in "cC*dD"):
            pieces += [text[done:at], re.sub(r"[^\n]", " ", text[at:end])]
            done = end
        at = text.find("/*", done if done > at else text.find("\n", at) % len(text))
    return "".join(pieces) + text[done:]
