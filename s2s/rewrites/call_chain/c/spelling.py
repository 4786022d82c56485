"""Declare a C function's array somewhere else."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.changes import Changes
from s2s.analysis.expressions import is_configurable
from s2s.analysis.model import Expr, Function, Span, Variable
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.c import closing, code_in, joined
from s2s.parsers.c.scanner import TOKEN, Token, is_name, scan
from s2s.parsers.conditionals import conditionals
from s2s.parsers.source import SourceFile
from s2s.rewrites.call_chain.c import cxx
from s2s.rewrites.call_chain.c.headers import MacroLine, definitions, files_of
from s2s.rewrites.call_chain.route import PassedArray

_KEYWORDS = {
    "char", "short", "int", "long", "float", "double", "signed", "unsigned", "void", "_Bool",
    "_Complex", "_Atomic", "const", "volatile", "struct", "union", "enum", "sizeof", "_Alignof",
    "_Alignas", "__attribute__", "aligned", "__aligned__", "bool",
}  # fmt: skip
_STORAGE_CLASSES = ("static", "auto", "register")


@dataclass(frozen=True)
class Parts:
    """A declaration of one variable, cut around its name."""

    before: str
    after: str  # without the initialiser
    initialiser: tuple[Token, ...] = ()


@dataclass(frozen=True)
class Storage:
    """How to declare room for an array: as it was written, or else as so many bytes."""

    name: str
    parts: Parts | None
    size: int
    alignment: int | None  # None: the declaration has what it needs


def storage(project: Project, array: PassedArray, at: Function) -> Storage:
    """For the body of `at`."""
    variable, parts = array.variable, parts_of(array.variable, array.owner)
    layout = sizes.layout_of(variable)
    if not layout:
        cause = f"the size of `{variable.name}` is not a constant that s2s can work out"
        raise Refusal(cause, "give it a constant size and a type that is in sight", array.span)
    alignment = max(array.alignment, layout.alignment)
    varies = variable.configurable or any(map(is_configurable, _extents(variable)))
    if varies:  # no number would be right in every build
        parts = Parts(parts.before, _without_locals(parts.after, _extents(variable), array.owner))
    text = f"{parts.before} {parts.after}"
    missing = out_of_reach(project, text, array.owner, array.statement.span, at)
    if not missing and _is_self_contained(project, array, at) and "{" not in text:
        asked = alignment if alignment > layout.alignment else None
        if varies or not is_variable_length(variable, array.owner):
            return Storage(array.name, parts, layout.size, asked)
    if varies:
        cause = f"the size of `{variable.name}` depends on `#if`, out of sight of `{at.name}`"
        raise Refusal(cause, "define it in a shared header, or settle it with -D", array.span)
    return Storage(array.name, None, layout.size, alignment)


def is_variable_length(variable: Variable, function: Function) -> bool:
    """As C has it, a `const int` extent is no constant."""
    if cxx.is_cxx(function):
        return sizes.size_of(variable) is None
    return any(each.storage != "constant" for e in _extents(variable) for each in e.variables)


def pieces_of(variable: Variable, function: Function) -> tuple[list[Token], list[list[Token]]]:
    """The specifiers of the variable's declaration, and each declarator with its initialiser."""
    if not (variable.declaration and variable.specifiers and variable.name_span):
        cause = f"a macro declares `{variable.name}`"
        raise Refusal(cause, "write it out", variable.declaration or function.header)
    tokens, boundary = code_in(variable.declaration)[:-1], variable.specifiers.end
    pieces: list[list[Token]] = [[]]
    index = sum(token.start < boundary for token in tokens)
    specifiers = tokens[:index]
    while index < len(tokens):
        last = closing(tokens, index)
        if tokens[index].text == ",":
            pieces.append([])
        else:
            pieces[-1] += tokens[index : last + 1]
        index = last + 1
    return specifiers, pieces


def parts_of(variable: Variable, function: Function) -> Parts:
    specifiers, pieces = pieces_of(variable, function)
    assert variable.name_span
    start = variable.name_span.start
    piece = next(each for each in pieces if each[0].start <= start < each[-1].end)
    at = next(n for n, token in enumerate(piece) if token.start == start)
    end = next((n for n, token in enumerate(piece) if token.text in ("=", "{")), len(piece))
    equals = next((token for token in piece[end : end + 1] if token.text == "="), None)
    kept = joined(_plain([token for token in specifiers if token.text not in _STORAGE_CLASSES]))
    lead, after = joined(piece[:at]), joined(_plain(piece[at + 1 : end]))
    if after.startswith("[]") and (extent := sizes.extent_of(variable.type.shape[0])):
        after = f"[{extent}{after[1:]}"
    return Parts(f"{kept} {lead}", after, tuple(each for each in piece[end:] if each is not equals))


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


def _extents(variable: Variable) -> list[Expr]:
    return [each.extent for each in variable.type.shape if each.extent]


def _without_locals(text: str, expressions: Iterable[Expr], function: Function) -> str:
    """With each local enumerator or `const int` of the expressions replaced by its definition."""
    for each, use in ((v, e.span) for e in expressions for v in e.variables):
        value = each.initialiser
        if value and value.span and function.span.contains(value.span):
            arm = conditionals(value.span.source).around(value.span)
            if each.configurable and arm and not (use and arm.span.contains(use)):
                continue  # another arm may define it otherwise
            inner = _without_locals(value.text, [value], function)
            text = f"({inner})".join(re.split(rf"\b{each.name}\b", text))
    return text


def _plain(tokens: list[Token]) -> list[Token]:
    """Without the attribute that only a static variable may have."""
    for index, token in enumerate(tokens):
        last = closing(tokens, index + 1) if token.text == "__attribute__" else 0
        if last == index + 5 and tokens[index + 3].text == "loader_uninitialized":
            return tokens[:index] + tokens[last + 1 :]
    return tokens


def _is_self_contained(project: Project, array: PassedArray, at: Function) -> bool:
    element = array.variable.type.element
    types = (array.variable.type.declared, element.declared, element.record and element.record.span)
    return all(_precedes(project, span, array.owner, at) for span in types if span)


def _precedes(project: Project, span: Span, owner: Function, at: Function) -> bool:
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
    if owner is at and cxx.is_cxx(at):  # it may be a member, or a template's parameter
        own = rf"\b(?:typedef|using|struct|class|enum|union)\b[^;]*\b(?:{name}|namespace)\b"
        return not re.search(own, at.body.span.text)
    if owner.module != at.module or "template" in owner.attributes or at.may_hide(name):
        return False
    bodies = (project.analysis(Changes).within(each.body, each) for each in (owner, at))
    if cxx.is_cxx(at) and any(each.gives_meaning(name) for each in bodies):
        return False
    for source in files_of(project, owner):  # its first mention has to be its declaration
        tokens = code_in(Span(source, 0, len(source.text)))
        if token := next((each for each in tokens if each.text == name), None):
            return _precedes(project, Span(source, token.start, token.end), owner, at)
    return False
