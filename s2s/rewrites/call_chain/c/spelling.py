"""Declare a C function's array somewhere else."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.expressions import is_configurable
from s2s.analysis.model import Expr, Function, Variable
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.visibility import out_of_reach, precedes
from s2s.emit.c import closing, joined
from s2s.parsers.c.scanner import Token, code_in
from s2s.parsers.conditionals import conditionals
from s2s.rewrites.call_chain.c import cxx
from s2s.rewrites.call_chain.route import PassedArray

ALIGNAS = re.compile(r"\b(?:_Alignas|alignas) ?\([^()]*\) ?")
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
            parts = _with_alignas_after_name(parts) if cxx.is_cxx(at) else parts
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
    while found := ALIGNAS.match(after):  # after the name, C++ means the same by it as in front
        kept, after = f"{found[0].rstrip()} {kept}", after[found.end() :]
    if after.startswith("[]") and (extent := sizes.extent_of(variable.type.shape[0])):
        after = f"[{extent}{after[1:]}"
    return Parts(f"{kept} {lead}", after, tuple(each for each in piece[end:] if each is not equals))


def _with_alignas_after_name(parts: Parts) -> Parts:
    """C++ takes it there or first in a declaration, where `static` or an attribute may go."""
    moved = "".join(f" {each.rstrip()}" for each in ALIGNAS.findall(parts.before))
    return Parts(ALIGNAS.sub("", parts.before), moved + parts.after)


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
    return all(precedes(project, span, array.owner, at) for span in types if span)
