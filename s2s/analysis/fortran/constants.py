"""The values of integer constant expressions, as gfortran and flang have them on 64-bit hosts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod

from s2s.analysis.fortran import typing
from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.analysis.fortran.symbols import Scope, Symbol, Unresolved
from s2s.analysis.symbolic import trip_count
from s2s.parsers.arithmetic import BINARY, INTRINSICS
from s2s.parsers.fortran.syntax import (
    Apply,
    Component,
    Constructor,
    Expr,
    ImpliedDo,
    Literal,
    Name,
    Operation,
    Parenthesised,
    Triplet,
)

_REALS = {4: (6, 37, 24), 8: (15, 307, 53), 10: (18, 4931, 64), 16: (33, 4931, 113)}
_INTEGER_RANGES = {1: 2, 2: 4, 4: 9, 8: 18, 16: 38}


class _NotConstant(ArithmeticError):
    pass


def constant(expr: Expr, scope: Scope) -> int | None:
    return _or_none(_integer, expr, scope)


def size(expr: Expr, scope: Scope) -> int | None:
    return _or_none(_size, expr, scope)


def _or_none(evaluate: Callable[[Expr, Scope], int], expr: Expr, scope: Scope) -> int | None:
    def attempt() -> int | None:
        try:
            return evaluate(expr, scope)
        except (ArithmeticError, LookupError, StopIteration, TypeError, ValueError):
            return None

    try:
        return scope.remember((evaluate, expr), attempt)
    except Unresolved:
        return None


def _value(expr: Expr | None, scope: Scope) -> int:
    value = constant(expr, scope) if expr else None
    if value is None:
        raise _NotConstant
    return value


def _integer(expr: Expr, scope: Scope) -> int:
    described = typing.describe(expr, scope)
    if described.rank or described.type.base != "integer":
        raise _NotConstant
    value = _evaluate(expr, scope)
    if abs(value) >= 2 ** (8 * min(described.type.kind or 8, 16) - 1):
        raise OverflowError
    return value


def _evaluate(expr: Expr, scope: Scope) -> int:
    if isinstance(expr, Literal):
        return int("".join(expr.text.partition("_")[0].split())[:60])
    if isinstance(expr, Parenthesised):
        return _value(expr.inner, scope)
    if isinstance(expr, Operation):
        return _operation(expr, scope)
    reference = typing.classify(expr, scope)
    if isinstance(reference, IntrinsicCall):
        return _intrinsic(reference.name, reference.arguments, scope)
    if not isinstance(reference, Designator):
        raise _NotConstant
    if reference.suffix and isinstance(expr, Component):
        return _intrinsic(reference.suffix, {"x": expr.base}, scope)
    symbol, subscripts = reference.symbol, reference.parts[0].subscripts
    if symbol.category != "constant" or len(reference.parts) > 1:
        raise _NotConstant
    if subscripts and isinstance(symbol.initial, Constructor):
        items = symbol.initial.items
        index = _value(subscripts[0], scope) - _bounds(symbol, 0)[0]
        if index < 0 or len(items) != _size(symbol.initial, symbol.scope):
            raise _NotConstant
        return _value(
            items[index] if all(size(i, symbol.scope) == 1 for i in items) else None, symbol.scope
        )
    return _value(symbol.initial, symbol.scope)


def _operation(expr: Operation, scope: Scope) -> int:
    """Goes down the left operands in a loop, as a long sum is deep on that side."""
    spine = [expr]
    while isinstance(left := spine[-1].operands[0], Operation):
        spine.append(left)
    value = _value(left, scope)
    for node in reversed(spine):
        if typing.defined_operation(node, scope):
            raise _NotConstant
        right = [_value(each, scope) for each in node.operands[1:]]
        value = BINARY[node.operator](*((value, right[0]) if right else (0, value)))
        if value.bit_length() > 128:
            raise OverflowError
    return value


def _intrinsic(name: str, arguments: Mapping[str, Expr], scope: Scope) -> int:
    def given(dummy: str) -> int:
        return _value(arguments[dummy], scope) if dummy in arguments else 0

    if name in INTRINSICS:
        return INTRINSICS[name](*(given(each) for each in sorted(arguments)))
    if name == "selected_int_kind":
        return next((k for k, digits in _INTEGER_RANGES.items() if digits >= given("r")), -1)
    if name == "selected_real_kind":
        fits = [k for k, (p, r, _) in _REALS.items() if p >= given("p") and r >= given("r")]
        if fits[0] == 10 or (given("p") <= 3 and fits[0] == 4):
            raise _NotConstant  # 80-bit reals are not on every host, and flang has 16-bit ones
        return fits[0]
    if name == "size" and "dim" not in arguments:
        return _size(arguments["array"], scope)
    if name in ("size", "lbound", "ubound"):
        lower, upper = _bounds(_whole(arguments["array"], scope), given("dim") - 1)
        lower, upper = (lower, upper) if lower <= upper else (1, 0)
        return {"size": upper - lower + 1, "lbound": lower, "ubound": upper}[name]
    return _property(name, next(iter(arguments.values())), scope)


def _property(name: str, argument: Expr, scope: Scope) -> int:
    """Inquiries that the type and rank of the argument answer."""
    value = typing.describe(argument, scope)
    base, kind = value.type.base, value.type.kind
    known = {"rank": value.rank, "kind": kind, "len": value.type.length}
    if kind and base == "integer" and kind in _INTEGER_RANGES:
        bits = 8 * kind
        known |= {"bit_size": bits, "digits": bits - 1, "huge": 2 ** (bits - 1) - 1}
        known |= {"range": _INTEGER_RANGES[kind], "storage_size": bits}
    elif kind and base in ("real", "complex") and kind in _REALS:
        known |= dict(zip(("precision", "range", "digits"), _REALS[kind], strict=True))
        known["storage_size"] = 8 * (16 if kind == 10 else kind) * (2 if base == "complex" else 1)
    if (answer := known[name]) is None:
        raise _NotConstant
    return answer


def _whole(expr: Expr, scope: Scope) -> Symbol:
    """The declared array that an expression is all of."""
    reference = typing.classify(expr, scope) if isinstance(expr, Name | Component) else None
    if not isinstance(reference, Designator) or reference.array_part is not reference.parts[-1]:
        raise _NotConstant
    return reference.parts[-1].symbol


def _bounds(symbol: Symbol, axis: int) -> tuple[int, int]:
    dimension = symbol.dimensions[axis]
    if axis < 0 or not dimension.known:
        raise _NotConstant
    lower = _value(dimension.lower, symbol.scope) if dimension.lower else 1
    if dimension.form == "assumed size" and symbol.initial and symbol.rank == 1:
        return lower, lower + _size(symbol.initial, symbol.scope) - 1
    return lower, _value(dimension.upper, symbol.scope)


def _size(expr: Expr, scope: Scope) -> int:
    if isinstance(expr, ImpliedDo):
        inner = scope.with_indices([expr.variable.name])
        trips = trip_count(*(_value(each, scope) for each in expr.bounds))
        return trips * sum(_size(each, inner) for each in expr.items)
    if isinstance(expr, Constructor):
        return sum(_size(each, scope) for each in expr.items)
    if not typing.describe(expr, scope).rank:
        return 1
    if isinstance(expr, Operation) and typing.defined_operation(expr, scope):
        raise _NotConstant
    operands = expr.children
    if isinstance(expr, Name | Component | Apply):
        reference = typing.classify(expr, scope)
        if isinstance(reference, Designator):
            return _size_of_designator(reference, scope)
        if not isinstance(reference, IntrinsicCall):
            raise _NotConstant
        if reference.name in ("shape", "lbound", "ubound"):
            array = reference.arguments["source" if reference.name == "shape" else "array"]
            return typing.describe(array, scope).rank
        operands = tuple(reference.arguments.values()) if reference.category == "elemental" else ()
    for each in operands:
        if typing.describe(each, scope).rank:
            return _size(each, scope)
    raise _NotConstant


def _size_of_designator(designator: Designator, scope: Scope) -> int:
    part = designator.array_part
    if not part:
        raise _NotConstant
    if part.subscripts is None:
        return prod(trip_count(*_bounds(part.symbol, axis)) for axis in range(part.rank))
    total = 1
    for axis, each in enumerate(part.subscripts):
        if isinstance(each, Triplet):
            first = _value(each.lower, scope) if each.lower else _bounds(part.symbol, axis)[0]
            last = _value(each.upper, scope) if each.upper else _bounds(part.symbol, axis)[1]
            total *= trip_count(first, last, _value(each.stride, scope) if each.stride else 1)
        else:
            total *= _size(each, scope)
    return total
