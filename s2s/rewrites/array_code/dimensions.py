"""A `dim` argument that is a variable: the statement is lowered once for each value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from s2s.analysis.arrays.dependence import may_change
from s2s.analysis.fortran.constants import constant
from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.emit.code import infix
from s2s.parsers.fortran.syntax import Assignment, Constructor, Expr
from s2s.rewrites.array_code import assignments
from s2s.rewrites.array_code.spelling import key_of
from s2s.rewrites.array_code.steps import Choice
from s2s.rewrites.array_code.translator import Translator


def lower(translator: Translator, assignment: Assignment) -> None:
    dims = [*_varying(translator, assignment.value)]
    if len({key_of(dim.text) for dim, _ in dims}) != 1 or not _is_steady(
        translator, assignment, dims[0][0]
    ):
        assignments.lower(translator, assignment)
    else:
        _from(1, min(most for _, most in dims), dims[0][0], translator, assignment)


def _varying(translator: Translator, expr: Expr) -> Iterator[tuple[Expr, int]]:
    """Each such argument of an array-valued call, with the highest value that it may have."""
    if isinstance(expr, Constructor):
        return
    meaning = translator.meaning(expr)
    if isinstance(meaning, IntrinsicCall):
        dim = meaning.arguments.get("dim")
        if dim and meaning.value.rank and constant(dim, translator.scope) is None:
            is_reduced = meaning.name not in ("spread", "cshift", "eoshift")
            yield dim, meaning.value.rank + is_reduced
        for argument in meaning.arguments.values():
            yield from _varying(translator, argument)
    elif not meaning:
        for child in expr.children:
            yield from _varying(translator, child)


def _is_steady(translator: Translator, assignment: Assignment, dim: Expr) -> bool:
    """All threads have to take the same branch."""
    if translator.draft.on_device or translator.may_be_absent(dim):
        return False
    write = assignments.written_by(translator, assignment)
    is_variable = isinstance(translator.meaning(dim), Designator)
    return is_variable and not may_change([write], translator.scalar(dim).reads)


def _from(value: int, most: int, dim: Expr, translator: Translator, assignment: Assignment) -> None:
    draft, code = translator.draft, translator.scalar(dim)
    settled = replace(translator, settled={key_of(dim.text): value})
    if value == most:
        assignments.lower(settled, assignment)
        return
    then = draft.aside(lambda: assignments.lower(settled, assignment))
    otherwise = draft.aside(lambda: _from(value + 1, most, dim, translator, assignment))
    draft.add(Choice.of("", infix("==", code.text, value), then, otherwise, code.reads))
