"""The changes side by side, with their remarks, as one self-contained web page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from s2s import __version__
from s2s.driver.output import write_extra
from s2s.driver.patch import FilePatch
from s2s.driver.pipeline import Result
from s2s.driver.revision import Alignment, LineBlock
from s2s.driver.rules import all_rules
from s2s.emit.templating import Template
from s2s.parsers.source import BYTE_ORDER_MARK, readable, split_lines
from s2s.remarks import Remark

_AROUND_REMARK = 2
_DIRECTIVE = re.compile(r"(?i)\s*(?:[!c*]\$|#)")


class Cell(NamedTuple):
    number: int
    text: str
    is_directive: bool


class Row(NamedTuple):
    same: bool
    old: Cell | None
    new: Cell | None


class Excerpt(NamedTuple):
    """A hunk, or the unchanged lines around a remark."""

    line: int
    changed: bool
    rows: list[Row]
    remarks: list[Remark]


class FileView(NamedTuple):
    name: str
    patch: FilePatch | None
    excerpts: list[Excerpt]


def write_page(target: Path, result: Result, patches: Sequence[FilePatch]) -> None:
    by_name = {result.inputs.shown(patch.path): patch for patch in patches}
    remarks: dict[str, list[Remark]] = {name: [] for name in by_name}
    for remark in result.remarks:
        remarks.setdefault(remark.path, []).append(remark)
    files = [
        FileView(name, by_name.get(name), _excerpts(result, by_name.get(name), remarks[name]))
        for name in sorted(remarks)
    ]
    codes = {remark.code for remark in result.remarks}
    page = Template("review/page.html").page(
        version=__version__,
        files=files,
        changed=len(patches),
        kinds=Counter(remark.kind for remark in result.remarks),
        rules=[rule for rule in all_rules().values() if rule.code in codes],
        memory=_memory_table(result),
    )
    write_extra(target, page.encode(errors="replace"))


def _excerpts(result: Result, patch: FilePatch | None, remarks: Sequence[Remark]) -> list[Excerpt]:
    excerpts = [
        Excerpt(hunk[0].old.start + 1, True, list(_rows(hunk, patch.alignment)), [])
        for hunk in (patch.alignment.hunks() if patch else ())
        if patch
    ]
    by_line = {row.old.number: each for each in excerpts for row in each.rows if row.old}
    source = result.source_of(remarks[0]) if remarks else None
    lines = split_lines(source.text) if source else []
    for remark in remarks:
        if remark.line not in by_line:
            near = range(remark.line - _AROUND_REMARK, remark.line + _AROUND_REMARK + 1)
            shown = [n for n in near if n not in by_line and 1 <= n <= len(lines)]
            rows = [Row(True, _cell(lines, number - 1), None) for number in shown]
            excerpts.append(Excerpt(remark.line, False, rows, []))
            by_line |= dict.fromkeys([remark.line, *shown], excerpts[-1])
        by_line[remark.line].remarks.append(remark)
    return sorted(excerpts, key=lambda excerpt: excerpt.line)


def _rows(hunk: Sequence[LineBlock], alignment: Alignment) -> Iterator[Row]:
    for block in hunk:
        old = (_cell(alignment.old, index) for index in block.old)
        new = (_cell(alignment.new, index) for index in block.new)
        yield from (Row(block.same, *pair) for pair in zip_longest(old, new))


def _cell(lines: Sequence[str], index: int) -> Cell:
    text = readable(lines[index].removeprefix(BYTE_ORDER_MARK).rstrip("\r\n"))
    return Cell(index + 1, text, _DIRECTIVE.match(text) is not None)


def _memory_table(result: Result) -> tuple[list[str], list[list[str]]]:
    if not result.inputs.candidates(("target",)):
        return [], []
    from s2s.cli.memory import table

    return table(result.inputs)
