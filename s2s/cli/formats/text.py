"""Remarks as a compiler prints them, and the summary after them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from s2s.cli.terminal import Paint, counted, printable
from s2s.driver.pipeline import Result
from s2s.driver.rules import rules_by_pass
from s2s.parsers.source import SourceFile, readable
from s2s.remarks import Kind, Remark

_COLOURS = {
    "applied": "green",
    "missed": "yellow",
    "warning": "magenta",
    "error": "red",
    "note": "cyan",
}
_AROUND_CARET = 120  # characters of a long line
_CAUSES = 3


def remark_lines(remark: Remark, source: SourceFile | None, paint: Paint) -> Iterator[str]:
    colour = _COLOURS[remark.kind]
    place = paint("bold", f"{printable(remark.path)}:{remark.line}:{remark.column}:")
    kind = paint(colour, f"{remark.kind}:")
    yield f"{place} {kind} {printable(remark.message)} [{remark.code}]"
    if source:
        first = source.line_starts[remark.line - 1]
        source_line = readable(source.text[first : source.line_end(first)].rstrip("\r\n"))
        caret = remark.column - 1
        start = max(0, caret - _AROUND_CARET)
        shown = printable(source_line[start : caret + _AROUND_CARET])
        indent = re.sub(r"[^\t]", " ", shown[: caret - start])
        number = f"{remark.line:5}"
        yield f"{number} | {shown}"
        yield f"{'':{len(number)}} | {indent}{paint(colour, '^')}"


def summary_lines(result: Result, verb: str) -> Iterator[str]:
    """`verb` says what became of the changed files."""
    for name in dict.fromkeys(sorted(remark.pass_name for remark in result.remarks)):
        remarks = [remark for remark in result.remarks if remark.pass_name == name]
        kinds = Counter(remark.kind for remark in remarks)
        counts = (_tally(kind, kinds[kind]) for kind in get_args(Kind) if kinds[kind])
        yield f"{name}: {', '.join(counts)}"
        misses = Counter(remark.code for remark in remarks if remark.kind == "missed")
        titles = {rule.code: rule.title for rule in rules_by_pass(name)} if misses else {}
        for code, count in misses.most_common(_CAUSES):
            yield f"  {count:4} missed: {titles.get(code, '')} (s2s explain {code})"
    yield f"{len(result.changes)} of {counted(len(result.inputs.sources), 'source file')} {verb}"


def _tally(kind: Kind, number: int) -> str:
    return f"{number} {kind}" if kind in ("applied", "missed") else counted(number, kind)
