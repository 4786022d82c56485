"""What the headers of a function's file include and define."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from s2s.analysis.model import Function
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.parsers.c.scanner import scan
from s2s.parsers.source import SourceFile
from s2s.rewrites.call_chain.c import spell


class MacroLine(NamedTuple):
    """A `#define` or `#undef` line."""

    source: SourceFile
    offset: int
    name: str
    words: tuple[str, ...]  # parameters and body


def files_of(project: Project, function: Function) -> list[SourceFile]:
    """The user's headers of the function's unit, then its source."""
    unit = project.analysis(Program).unit_of(function)
    return [*filter(None, map(project.read, unit.includes)), unit.source]


def allocators_for(project: Project, function: Function) -> Iterator[Edit]:
    """Include omp.h ahead of the function, unless that has been done."""
    own = function.span.source
    for source in files_of(project, function):
        scanned = scan(source.text)
        for line in scanned.lines.values():
            is_late = source is own and scanned.tokens[line.first].start > function.span.start
            if line.keyword == "include" and "".join(line.words)[1:-1] == "omp.h" and not is_late:
                return
    if function.language == "c++":  # it may stand in a namespace or a class
        yield from Editor(project).need_declaration(own, spell.include())
    else:
        yield Editor(project).above(function, spell.include())


def definitions(project: Project, function: Function) -> Iterator[MacroLine]:
    for source in files_of(project, function):
        scanned = scan(source.text)
        for line in scanned.lines.values():
            if line.keyword in ("define", "undef") and line.words:
                offset = scanned.tokens[line.first].start
                yield MacroLine(source, offset, line.words[0], line.words[1:])
