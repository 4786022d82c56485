"""Include what new code needs, unless a function's file has it."""

from __future__ import annotations

from collections.abc import Iterator

from s2s.analysis.model import Function
from s2s.analysis.project import Project
from s2s.analysis.visibility import files_of
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.parsers.c.scanner import scan
from s2s.rewrites.call_chain.c import spell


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
