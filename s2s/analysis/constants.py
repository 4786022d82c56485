"""Fold integer expressions of the program model."""

from __future__ import annotations

from collections.abc import Callable

from s2s.analysis.model import (
    Call,
    Constant,
    Expr,
    FunctionName,
    Name,
    Operation,
    SizeOf,
    Type,
    Variable,
)
from s2s.parsers.arithmetic import BINARY, INTRINSICS, UNARY

Measure = Callable[[SizeOf], int | None]


def integer_value(expression: Expr, measure: Measure | None = None) -> int | None:
    """Its value with the present macro settings, if it is a constant.

    Without `measure`, `sizeof` is known only of scalars.
    """
    try:
        return _fold(expression, measure or _scalar_size)
    except (ArithmeticError, ValueError, TypeError, RecursionError):
        return None


def _scalar_size(node: SizeOf) -> int | None:
    return None if node.alignment or node.measured.kind == "array" else node.measured.size


def _fixed_value(variable: Variable) -> Expr | None:
    qualifiers = variable.type.qualifiers
    fixed = variable.storage == "constant" or (
        "const" in qualifiers and "volatile" not in qualifiers
    )
    return variable.initialiser if fixed else None


def _fold(node: Expr, measure: Measure) -> int:
    """Raises ValueError if it is not constant."""
    if node.folded is not None:
        return node.folded
    if node.type.kind not in ("integer", "logical", "unknown"):
        raise ValueError(node)
    match node:
        case Constant(value=int() as value):
            return value
        case Name(variable=variable) if given := _fixed_value(variable):
            return _wrapped(_fold(given, measure), variable.type)
        case SizeOf() if (size := measure(node)) is not None:
            return size
        case Operation(operator="?:", operands=(test, chosen, other)):
            return _fold(chosen if _fold(test, measure) else other, measure)
        case Operation(operator="cast", operands=(operand,)):
            return _wrapped(_fold(operand, measure), node.type)
        case Operation(operator=sign, operands=(operand,)) if sign in UNARY:
            return _wrapped(UNARY[sign](_fold(operand, measure)), node.type)
        case Operation(operator=sign, operands=(left, right)) if sign in BINARY:
            values = _fold(left, measure), _fold(right, measure)
            unsigned = "unsigned" in left.type.qualifiers | right.type.qualifiers
            if unsigned and min(values) < 0 and sign not in ("+", "-", "*"):
                raise ValueError(node)  # C would convert the negative one first
            return _wrapped(BINARY[sign](*values), node.type)
        case Call(callee=FunctionName(key="", name=name), keywords=()) if name in INTRINSICS:
            return INTRINSICS[name](*(_fold(each, measure) for each in node.arguments))
    raise ValueError(node)


def _wrapped(value: int, type_: Type) -> int:
    if type_.kind == "logical":
        return int(bool(value))
    if type_.kind != "integer" or not type_.size:
        return int(value)
    modulus = 1 << 8 * type_.size
    offset = 0 if "unsigned" in type_.qualifiers else modulus // 2
    return (value + offset) % modulus - offset
