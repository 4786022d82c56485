"""Set generated C in the indentation of its file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from s2s.emit.layout.text import (
    Line,
    best_break,
    indentation,
    template_lines,
    unmarked,
    usual_step,
)
from s2s.parsers.source import SourceFile

LINE_LIMIT = 100

_CODE_LINE = re.compile(r"^([ \t]*)[\w{}(]", re.MULTILINE)
_NEXT_CODE = re.compile(r"(?:[ \t]*(?:#(?:.*\\\r?\n)*.*|//.*)?\r?\n)*+([ \t]*)(\}?)")
_PRAGMA = re.compile(r"^([ \t]*)#[ \t]*pragma[ \t]+omp\b", re.MULTILINE)
_UNBREAKABLE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*|/\*.*?\*/|%""")


@dataclass(frozen=True)
class CStyle:
    indent: str  # of the outermost level
    step: str
    newline: str
    indents_pragmas: bool

    @classmethod
    def at(cls, source: SourceFile, offset: int) -> CStyle:
        """The style for lines that replace the statement or pragma at `offset`, or precede it."""
        text, start, step = source.text, source.line_start(offset), _step(source)
        indent = indentation(source, offset)
        pragma = _PRAGMA.search(text, start) or _PRAGMA.search(text)
        if not indent and (code := _NEXT_CODE.match(text, start)) and code.start(1) > start:
            indent = code[1] + step * len(code[2])
        return cls(indent, step, source.newline, bool(pragma and pragma[1]))

    def lay_out(self, text: str) -> str:
        """Template output as whole lines of the file."""
        return "".join(
            line if isinstance(line, str) else self.newline.join([*self._lines(line), ""])
            for line in template_lines(text, self.newline)
        )

    def _lines(self, line: Line) -> list[str]:
        text, margin = unmarked(line.text), self.indent + self.step * line.level
        if text.startswith("#"):
            if not text.startswith("#pragma"):
                return [text]
            margin = margin if self.indents_pragmas else ""
        mark = " \\" if text.startswith("#") else ""
        lines, hanging = [], margin + self.step * 2
        while len(text) > (room := max(40, LINE_LIMIT - len(margin.expandtabs()))):
            quoted = {at for each in _UNBREAKABLE.finditer(text) for at in range(*each.span())}
            cut = best_break(text, room - len(mark), quoted)
            if not cut or text.endswith("\\"):
                break
            lines.append(margin + text[:cut].rstrip(" ") + mark)
            text, margin = text[cut:], hanging
        return [*lines, margin + text]


@lru_cache(maxsize=64)
def _step(source: SourceFile) -> str:
    return usual_step(_CODE_LINE.findall(source.text), "    ")
