"""Whether a name of C or C++ means the same in one function as in another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from s2s.analysis.changes import Changes
from s2s.analysis.model import Function, Span
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.parsers.c.scanner import TOKEN, code_in, is_name, scan
from s2s.parsers.source import SourceFile

_KEYWORDS = {
    "char", "short", "int", "long", "float", "double", "signed", "unsigned", "void", "_Bool",
    "_Complex", "_Atomic", "const", "volatile", "struct", "union", "enum", "sizeof", "_Alignof",
    "_Alignas", "__attribute__", "aligned", "__aligned__", "bool",
}  # fmt: skip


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


def definitions(project: Project, function: Function) -> Iterator[MacroLine]:
    for source in files_of(project, function):
        scanned = scan(source.text)
        for line in scanned.lines.values():
            if line.keyword in ("define", "undef") and line.words:
                offset = scanned.tokens[line.first].start
                yield MacroLine(source, offset, line.words[0], line.words[1:])


def out_of_reach(
    project: Project,
    text: str,
    owner: Function,
    place: Span,
    at: Function,
    offset: int | None = None,
) -> str | None:
    """A name in `text`, written at `place` in `owner`, that may mean something else in `at`."""
    there = Span(at.span.source, offset or at.span.start, offset or at.span.start)
    local = {each.name for f in (owner, at) for each in (*f.variables, *f.parameters)}
    pending, seen = TOKEN.findall(text), set(_KEYWORDS)
    while pending:
        name = pending.pop()
        if name in seen or not is_name(name):
            continue
        seen.add(name)
        macro = list(_macro(project, name, owner, place))
        if name in local or macro != list(_macro(project, name, at, there)):
            return str(name)
        if not macro and not _is_declared_for(project, name, owner, at):
            return str(name)
        for each in macro:
            seen.update(_macro_parameters(each))
            pending += each.words
    return None


def precedes(project: Project, span: Span, owner: Function, at: Function) -> bool:
    """Whether what is declared at `span` is at file scope, and in sight of `at`."""
    if any(f.span.contains(span) for f in project.analysis(Program).unit_of(owner).functions):
        return False
    if span.path == at.span.path:
        return span.start < at.span.start
    return span.source in _headers_before(project, at, at.span)


def _headers_before(project: Project, function: Function, place: Span) -> list[SourceFile]:
    """None at all if an `#include` comes later: it may be the one."""
    scanned = scan(place.source.text)
    lines = (line for line in scanned.lines.values() if line.keyword == "include")
    if any(scanned.tokens[line.first].start > place.start for line in lines):
        return []
    return [each for each in files_of(project, function)[:-1] if each.path != place.path]


def _macro(project: Project, name: str, function: Function, place: Span) -> Iterator[MacroLine]:
    headers = _headers_before(project, function, place)
    for each in definitions(project, function):
        in_file = each.source.path == place.path and each.offset < place.start
        if each.name == name and (in_file or each.source in headers):
            yield each


def _macro_parameters(macro: MacroLine) -> tuple[str, ...]:
    line = macro.source.text[macro.offset : macro.source.line_end(macro.offset)]
    return macro.words[: macro.words.index(")")] if f"{macro.name}(" in line else ()


def _is_declared_for(project: Project, name: str, owner: Function, at: Function) -> bool:
    given = [project.flags(files_of(project, f)[-1].path).defines.get(name) for f in (owner, at)]
    if any(given):
        return given[0] == given[1]
    if owner is at and at.language == "c++":  # it may be a member, or a template's parameter
        own = rf"\b(?:typedef|using|struct|class|enum|union)\b[^;]*\b(?:{name}|namespace)\b"
        return not re.search(own, at.body.span.text)
    if owner.module != at.module or "template" in owner.attributes or at.may_hide(name):
        return False
    bodies = (project.analysis(Changes).within(each.body, each) for each in (owner, at))
    if at.language == "c++" and any(each.gives_meaning(name) for each in bodies):
        return False
    for source in files_of(project, owner):  # its first mention has to be its declaration
        tokens = code_in(Span(source, 0, len(source.text)))
        if token := next((each for each in tokens if each.text == name), None):
            return precedes(project, Span(source, token.start, token.end), owner, at)
    return False
