"""Remarks as a compiler prints them, and the summary after them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import get_args

from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex, inclusions_in
from s2s.cli.terminal import Paint, counted, printable
from s2s.driver.pipeline import Progress, Result, process
from s2s.driver.rules import rules_by_pass
from s2s.parsers.source import SourceError, SourceFile, readable
from s2s.remarks import Kind, Remark
from s2s.rewrites.registry import PASSES, selected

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


def search_lines(result: Result) -> Iterator[str]:
    """Why a run had nothing to say."""
    if not result.inputs.sources:
        yield "no source was read; s2s knows them by suffixes such as .c, .cpp, .f and .f90"
    yield "no pass found a candidate; s2s looked for OpenMP constructs of these kinds:"
    for step in selected(result.inputs.options.passes):
        yield f"  {step.name}: {step.looks_for}"
    if any(step.languages != ("fortran",) for step in selected(result.inputs.options.passes)):
        for line in dict.fromkeys(map(printable, _missing_includes(result.inputs.project))):
            yield f"`{line}` was not found, and may hide a candidate; add its folder with -I"


def _missing_includes(project: Project) -> Iterator[str]:
    """Of a few files with kernels. Calls of what such a header declares are not followed."""
    from s2s.analysis.program import Program

    def lacks_a_header(source: SourceFile) -> bool:
        flags, beside = project.flags(source.path), (source.path.parent,)
        quoted = (line for line in inclusions_in(source) if "<" not in line.text)
        return not all(flags.find_include(line.name, beside) for line in quoted)

    offloading = project.analysis(SourceIndex).offloading
    sources = (each for each in offloading if each.language not in ("fortran", None))
    for source in islice(filter(lacks_a_header, sources), _CAUSES):
        with suppress(SourceError, RecursionError):  # only the preprocessor knows the system's
            lines = (e.span.text.strip() for e in project.analysis(Program).unit(source).missing)
            yield from (line for line in lines if re.match(r"#\s*include", line))


def passes_off_lines(result: Result, progress: Progress | None) -> Iterator[str]:
    """Runs the passes that are off, to tell which of them would find something."""
    chosen = selected(result.inputs.options.passes)
    off = [step for step in PASSES if step not in chosen]
    quick = [step for step in off if step.trigger]  # the others would read every file
    remarks = process(result.inputs, progress, quick).remarks if quick else ()
    languages = {source.language for source in result.inputs.sources.values()}
    found = Counter(remark.pass_name for remark in remarks)
    for step in off:
        if not step.trigger:
            if not languages.isdisjoint(step.languages):
                yield f"{step.name} is off; try --passes {step.name} for {step.looks_for}"
        elif number := found[step.name]:
            advice = f"would make {counted(number, 'remark')}; try --passes {step.name}"
            yield f"{step.name} is off, and {advice}"
        else:
            yield f"{step.name} is off, and would find nothing either"


def _tally(kind: Kind, number: int) -> str:
    return f"{number} {kind}" if kind in ("applied", "missed") else counted(number, kind)
