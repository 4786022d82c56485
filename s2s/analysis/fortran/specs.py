"""Types, dimensions and expressions out of the text that a declaration gives them."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import cast

from s2s.analysis.fortran.symbols import RUN_FYPP, Base, Scope, Type, Unresolved
from s2s.parsers.fortran.declarations import Dimension, DimensionForm, TypeSpec
from s2s.parsers.fortran.expressions import parse_expression
from s2s.parsers.fortran.outline import outline, split
from s2s.parsers.fortran.syntax import Expr, FortranSyntaxError

DEFAULT_KINDS = {"integer": 4, "real": 4, "complex": 4, "logical": 4, "character": 1}


@lru_cache(maxsize=4096)
def expression_or_none(text: str) -> Expr | None:
    try:
        return parse_expression(text.strip())
    except FortranSyntaxError:
        return None


def value_of(text: str, scope: Scope) -> int | None:
    if text.isascii() and text.isdigit() and len(text) < 20:
        return int(text)
    expr = None if text in ("*", ":") else expression_or_none(text)
    return scope.constant(expr) if expr else None


def type_of(spec: TypeSpec, scope: Scope) -> Type:
    derived = length = None
    if spec.name:
        with suppress(Unresolved):
            symbol = scope.find(spec.name)
            derived = symbol.derived if symbol else None
    if spec.base == "character":
        length = value_of(spec.length or "1", scope)
    return Type(
        cast(Base, spec.base),
        value_of(spec.kind, scope) if spec.kind else DEFAULT_KINDS.get(spec.base),
        length and max(length, 0),
        spec.kind,
        spec.length,
        spec.name,
        derived,
        spec.polymorphic,
        is_double=spec.is_double,
    )


def dimensions_of(shape: str, deferred: bool) -> tuple[Dimension, ...]:
    return tuple(_dimension(text, deferred) for text in split(shape))


def _dimension(text: str, deferred: bool) -> Dimension:
    if text == "..":
        return Dimension("assumed rank")
    if not outline(text).strip("\1"):
        raise Unresolved(f"fypp fills in the dimensions `{text}`", RUN_FYPP)
    lower, upper = ["", *split(text, ":")][-2:]
    form: DimensionForm = "assumed size" if upper == "*" else "explicit"
    if not upper:
        form = "deferred" if deferred else "assumed shape"
    written = [lower, upper if form == "explicit" else ""]
    bounds = [expression_or_none(each) if each else None for each in written]
    if any(each and not bound for each, bound in zip(written, bounds, strict=True)):
        return Dimension(form, known=False)
    return Dimension(form, bounds[0], bounds[1])
