"""The type of a generated variable, said so that it follows the user's kinds if those change."""

from __future__ import annotations

from collections.abc import Callable

from s2s.analysis.fortran.references import Designator, IntrinsicCall, UserCall
from s2s.analysis.fortran.symbols import NUMERIC, Scope, Type
from s2s.analysis.fortran.typing import classify, describe
from s2s.analysis.refusal import Refusal
from s2s.emit.layout import verbatim
from s2s.parsers.fortran.syntax import Apply, Component, Expr, Keyword, Name, Triplet
from s2s.rewrites.workshare.spelling import spell

ARITHMETIC = (*NUMERIC, "logical")

# Functions whose result has the type and kind of one argument.
_KIND_FROM = {"transpose": "matrix", "unpack": "vector", "merge": "tsource"}
_KIND_FROM |= dict.fromkeys(["spread", "reshape"], "source")
_KIND_FROM |= dict.fromkeys(["cshift", "eoshift", "pack", "sum", "maxval", "minval"], "array")

Quote = Callable[[Expr], str]


def type_like(expr: Expr, scope: Scope, quote: Quote) -> str:
    """`quote` gives the text of an expression in the new block."""
    type_ = describe(expr, scope).type
    if type_.base in ARITHMETIC:
        return spell.typed(type_.base, kind_like(expr, scope, quote))
    meaning = classify(expr, scope) if isinstance(expr, Name | Apply | Component) else None
    if isinstance(meaning, IntrinsicCall) and meaning.name in _KIND_FROM:
        return type_like(meaning.arguments[_KIND_FROM[meaning.name]], scope, quote)
    if type_.base == "character" and isinstance(meaning, Designator):
        last = meaning.parts[-1]
        if last.symbol.type and last.symbol.type.length is not None:
            return spell.character(quote(last.node))
    if type_.derived and type_.name and not type_.polymorphic:
        named = scope.find(type_.name)
        if named and named.derived == type_.derived and type_.derived.is_plain:
            return spell.typed("type", verbatim(type_.name))
    raise Refusal(f"it needs a temporary of the type of `{expr.text}`")


def kind_like(expr: Expr, scope: Scope, quote: Quote) -> str:
    meaning = classify(expr, scope) if isinstance(expr, Name | Apply | Component) else None
    if isinstance(meaning, Designator):
        is_plain = len(meaning.parts) == 1 and not any(
            dimension.form == "assumed size" for dimension in meaning.symbol.dimensions
        )
        data = meaning.parts[-1].node if meaning.suffix in ("re", "im") else expr
        return spell.call("kind", quote(meaning.parts[0].reference if is_plain else data))
    if isinstance(meaning, UserCall):
        return _result_kind(meaning, scope)
    if isinstance(meaning, IntrinsicCall) and meaning.name in _KIND_FROM:
        return kind_like(meaning.arguments[_KIND_FROM[meaning.name]], scope, quote)
    if not any(_confuses_gfortran(node, scope) for node in expr.walk()):
        return spell.call("kind", quote(expr))
    type_ = describe(expr, scope).type
    for child in _operands(expr, meaning):
        own = describe(child, scope).type
        if type_.kind and own.kind == type_.kind and _is_floating(own) == _is_floating(type_):
            return kind_like(child, scope, quote)
    return _numbered_kind(type_)


def _operands(expr: Expr, meaning: object) -> list[Expr]:
    if isinstance(meaning, IntrinsicCall):
        return [*meaning.arguments.values()]
    children = expr.arguments if isinstance(expr, Apply) else expr.children
    return [child for child in children if not isinstance(child, Keyword | Triplet)]


def _is_floating(type_: Type) -> bool:
    return type_.base in ("real", "complex")


def _confuses_gfortran(node: Expr, scope: Scope) -> bool:
    """In a declaration it knows no kind for `z%re`, nor for a function that it has yet to read."""
    if isinstance(node, Component):
        return node.name in ("re", "im")
    return isinstance(node, Apply) and not isinstance(
        classify(node, scope), Designator | IntrinsicCall
    )


def _result_kind(call: UserCall, scope: Scope) -> str:
    type_ = call.value.type
    result = call.candidates[0].result if len(call.candidates) == 1 else None
    if result and result.type:
        name = result.type.kind_text
        if name is None:
            return spell.default_kind(type_.base)
        if (here := scope.find(name.lower())) and here == result.scope.find(name.lower()):
            return verbatim(name)
    return _numbered_kind(type_)


def _numbered_kind(type_: Type) -> str:
    if type_.kind is None:
        raise Refusal("the kind of a function's result cannot be named here")
    return str(type_.kind)
