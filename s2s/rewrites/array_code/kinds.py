"""The type of a generated variable, said so that it follows the user's kinds if those change."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.references import Designator, IntrinsicCall, Reference, UserCall
from s2s.analysis.fortran.symbols import NUMERIC, Scope, Symbol, Type, Unresolved
from s2s.analysis.fortran.typing import classify, defined_operation, describe
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece, Verbatim, call
from s2s.parsers.fortran.syntax import (
    Apply,
    Component,
    Constructor,
    Expr,
    Keyword,
    Literal,
    Name,
    Operation,
    Parenthesised,
    Triplet,
)
from s2s.rewrites.array_code.spelling import listed, typed

ARITHMETIC = (*NUMERIC, "logical")

# Functions whose result has the type and kind of one argument.
_KIND_FROM = {"transpose": "matrix", "unpack": "vector", "merge": "tsource"}
_KIND_FROM |= dict.fromkeys(["spread", "reshape"], "source")
_KIND_FROM |= dict.fromkeys(["cshift", "eoshift", "pack", "sum", "maxval", "minval"], "array")

_KEEP_KIND = ("abs", "sqrt", "min", "max", "dot_product")
_LONGEST = 65535  # elements of a constant array that gfortran spells out
_ONE_OF = {"integer": "0", "logical": ".true."}


@dataclass(frozen=True)
class Kinds:
    scope: Scope
    quote: Callable[[Expr], Piece]
    home: Scope | None = None  # where the answer is read, if that is not in `scope`

    def type_like(self, expr: Expr) -> Piece:
        type_, meaning = describe(expr, self.scope).type, self._meaning(expr)
        if type_.base in ARITHMETIC:
            if isinstance(meaning, Designator) and not meaning.suffix and self.scope.hides("kind"):
                symbol = meaning.parts[-1].symbol
                if symbol.type and not symbol.type.varies and symbol.storage != "associate":
                    return typed(
                        type_.base, symbol.type.kind_text and self._declared(symbol, type_)
                    )
            return typed(type_.base, self.kind_like(expr))
        if isinstance(meaning, IntrinsicCall) and meaning.name in _KIND_FROM:
            return self.type_like(meaning.arguments[_KIND_FROM[meaning.name]])
        if type_.base == "character" and isinstance(meaning, Designator) and not meaning.substring:
            last = meaning.parts[-1]
            if last.symbol.type and last.symbol.type.length is not None and self.sees(last.node):
                like = self.quote(_plainest(meaning, last.node))
                return typed("character", listed([call("len", like), call("kind", like)]))
        if type_.derived and type_.name and not type_.polymorphic:
            named = (self.home or self.scope).find(type_.name)
            is_named = named and named.derived == type_.derived and self._lasts(type_.name)
            if is_named and type_.derived.is_plain:
                return typed("type", Verbatim(type_.name))
        raise Refusal(f"it needs a temporary of the type of `{expr.text}`")

    def kind_like(self, expr: Expr) -> Piece:
        meaning, type_ = self._meaning(expr), describe(expr, self.scope).type
        if name := self.kind_name(expr):
            return Verbatim(name)
        if isinstance(meaning, Designator):
            last = meaning.parts[-1]
            like = _plainest(meaning, last.node if meaning.suffix in ("re", "im") else expr)
            if self.sees(like):
                return call("kind", self.quote(like))
            host = last.symbol.scope.host
            if last.symbol.selector and host and host.unit.kind != "select rank":
                outer = replace(self, scope=host, quote=_as_written)
                if not describe(last.symbol.selector, outer.scope).type.polymorphic:
                    return outer.kind_like(last.symbol.selector)
            return self._declared(last.symbol, type_)
        if isinstance(meaning, UserCall):
            result = meaning.candidates[0].result if len(meaning.candidates) == 1 else None
            return self._declared(result, type_)
        if isinstance(meaning, IntrinsicCall) and meaning.name in _KIND_FROM:
            return self.kind_like(meaning.arguments[_KIND_FROM[meaning.name]])
        if self.sees(expr) and not any(_confuses_gfortran(n, self.scope) for n in expr.walk()):
            return call("kind", self.quote(expr))
        for child in _operands(expr, meaning):
            own = describe(child, self.scope).type
            if type_.kind and own.kind == type_.kind and _is_floating(own) == _is_floating(type_):
                return self.kind_like(child)
        return self._declared(None, type_)

    def kind_name(self, expr: Expr) -> str | None:
        """The named constant that the user gave as the kind of all that decides it."""
        meaning, type_ = self._meaning(expr), describe(expr, self.scope).type
        if isinstance(meaning, Designator):
            symbol = meaning.parts[-1].symbol
            is_data = meaning.suffix not in ("kind", "len") and symbol.storage != "associate"
            name = symbol.type.kind_text if symbol.type and is_data else None
            return self._constant(symbol.scope, name)
        if isinstance(expr, Literal):
            return self._constant(self.scope, expr.text.partition("_")[2])
        if isinstance(meaning, IntrinsicCall) and meaning.name in _KIND_FROM:
            return self.kind_name(meaning.arguments[_KIND_FROM[meaning.name]])
        is_plain = isinstance(expr, Parenthesised) or (
            isinstance(expr, Operation) and not defined_operation(expr, self.scope)
        )
        keeps_kind = is_plain or (isinstance(meaning, IntrinsicCall) and meaning.name in _KEEP_KIND)
        if not (keeps_kind and _is_floating(type_)):
            return None
        deciding = (
            e for e in _operands(expr, meaning) if _is_floating(describe(e, self.scope).type)
        )
        names = [*map(self.kind_name, deciding)]
        return names[0] if len({(each or "").lower() for each in names}) == 1 else None

    def _constant(self, scope: Scope, name: str | None) -> str | None:
        """The name, if it means in the declaration what it does in `scope`."""
        try:
            here = name and name.isidentifier() and (self.home or self.scope).find(name.lower())
            is_same = here and name and here == scope.find(name.lower()) and not here.has("macro")
            return name if name and is_same and self._lasts(name) else None
        except Unresolved:
            return None

    def _lasts(self, name: str) -> bool:
        """The declaration stands outside the `#if` that the statement may be under."""
        return not (self.home and self.home.is_conditional(name.lower()))

    def sees(self, expr: Expr) -> bool:
        """Whether its names mean the same where the declaration stands."""
        names = [node.text for node in expr.walk() if isinstance(node, Name)] + expr.inner_names
        return all(map(self.sees_name, names)) and not (
            self.home and any(map(self._has_conditional_component, expr.walk()))
        )

    def _has_conditional_component(self, expr: Expr) -> bool:
        meaning = self._meaning(expr) if isinstance(expr, Component) else None
        parts = meaning.parts[1:] if isinstance(meaning, Designator) else ()
        scope_of = self.scope.project.analysis(FortranProgram).scope_of
        return any(scope_of(e.symbol.scope.unit).is_conditional(e.symbol.name) for e in parts)

    def sees_name(self, name: str) -> bool:
        try:
            return not self.home or (
                self.home.find(name.lower()) == self.scope.find(name.lower())
                and not self.scope.macros(name)
                and self._lasts(name)
            )
        except Unresolved:
            return False

    def _meaning(self, expr: Expr) -> Reference | None:
        return classify(expr, self.scope) if isinstance(expr, Name | Apply | Component) else None

    def _declared(self, symbol: Symbol | None, type_: Type) -> Piece:
        if symbol and symbol.type:
            name = symbol.type.kind_text
            if name is None:
                return call("kind", _ONE_OF.get(type_.base, "0.0"))
            if symbol.type.is_double and not self.scope.hides("kind"):
                return call("kind", "0d0")
            if self._constant(symbol.scope, name):
                return Verbatim(name)
        if type_.kind is None:
            raise Refusal("the kind of its value cannot be named here")
        return str(type_.kind)


def _as_written(expr: Expr) -> Piece:
    return Verbatim(expr.text)


def _plainest(variable: Designator, expr: Expr) -> Expr:
    """Its name alone, where that can stand for it."""
    is_sized = not variable.symbol.is_assumed_size
    return variable.parts[0].reference if len(variable.parts) == 1 and is_sized else expr


def _operands(expr: Expr, meaning: object) -> list[Expr]:
    if isinstance(meaning, IntrinsicCall):
        return [*meaning.arguments.values()]
    children = expr.arguments if isinstance(expr, Apply) else expr.children
    return [child for child in children if not isinstance(child, Keyword | Triplet)]


def _is_floating(type_: Type) -> bool:
    return type_.base in ("real", "complex")


def _is_long_constant(node: Constructor | Apply, scope: Scope) -> bool:
    meaning = classify(node, scope) if isinstance(node, Apply) else None
    if isinstance(meaning, IntrinsicCall) and meaning.name == "spread":
        source, copies = meaning.arguments["source"], meaning.arguments["ncopies"]
        names = (classify(each, scope) for each in source.walk() if isinstance(each, Name))
        is_fixed = any(isinstance(each, Constructor) for each in source.walk()) or not any(
            isinstance(each, Designator) and each.symbol.category == "variable" for each in names
        )
        return is_fixed and (scope.size(source) or 1) * (scope.constant(copies) or 0) > _LONGEST
    return isinstance(node, Constructor) and (scope.size(node) or 0) > _LONGEST


def _confuses_gfortran(node: Expr, scope: Scope) -> bool:
    """In a declaration it knows no kind for `z%re`, nor for a function that it has yet to read.
    It also spells out a constant array there, and rejects a long one."""
    if isinstance(node, Constructor | Apply) and _is_long_constant(node, scope):
        return True
    if isinstance(node, Component):
        return node.name in ("re", "im")
    if isinstance(node, Operation):
        return bool(defined_operation(node, scope))
    return isinstance(node, Apply) and not isinstance(
        classify(node, scope), Designator | IntrinsicCall
    )
