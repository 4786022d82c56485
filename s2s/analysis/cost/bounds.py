"""Turn a loop's bounds, in a region or in what it calls, into formulas in the region's names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from math import prod
from operator import add, mul, sub, truediv

from s2s.analysis.callgraph import CallSite
from s2s.analysis.cost.formulas import (
    ONE,
    ZERO,
    Formula,
    Size,
    Value,
    Varying,
    extreme,
    highest,
    lowest,
)
from s2s.analysis.expressions import enclosed, is_fragile, is_inquiry, links
from s2s.analysis.model import (
    Call,
    Expr,
    Function,
    Index,
    Member,
    Name,
    Operation,
    Statement,
    Variable,
)
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of, extent_of
from s2s.analysis.values import Point, extents_at, value_at

_ARITHMETIC: dict[str, Callable[[Formula, Formula], Formula]] = {
    "+": add, "-": sub, "*": mul, "/": truediv,
}  # fmt: skip
_INNERMOST = 1000  # the depth of a quantity that no loop's bounds are made of


Estimate = Callable[[Expr], Formula]


@dataclass(frozen=True)
class Bounds:
    """As seen from one statement of a kernel, or of the function that `calls` lead to."""

    point: Point
    statement: Statement
    calls: tuple[CallSite, ...] = ()
    indices: Mapping[Variable, Formula] = field(default_factory=dict)  # of all loops around it

    @property
    def function(self) -> Function:
        return self.calls[-1].callees[0] if self.calls else self.point.function

    def value(self, expression: Expr) -> Formula:
        """Raises Refusal."""
        try:
            restated = value_at(expression, self.statement, self.point, self.calls, self._kept)
        except Refusal:  # some parts may be enough, as in `key[i] % 8`
            return _from_parts(expression, self.value)
        return self._formula(restated)

    def elements(self, array: Expr) -> Formula:
        """Of a Fortran array or section. Raises Refusal."""
        try:
            return reduce(mul, self._extents(array), ONE)
        except Refusal:
            extents = [extent_of(each) for each in links(array)[0].type.shape]
            if not extents or None in extents:
                raise _unknown(array) from None
            return Formula.of(prod(each or 0 for each in extents))

    @property
    def _kept(self) -> dict[Variable, Expr]:
        return {each: Name(each, text=each.name, type=each.type) for each in self.indices}

    def _extents(self, array: Expr) -> list[Formula]:
        found = extents_at(array, self.statement, self.point, self.calls, self._kept)
        return [self._formula(each) for each in found]

    def _formula(self, node: Expr) -> Formula:
        """Of an expression that is valid at the point, but for the loops' indices in it.

        Only the user's own text is kept: a variable may hide an intrinsic that was put in.
        """
        constant = constant_of(node)
        is_spelt_out = not any(letter.isalpha() for letter in node.text)
        if constant is not None and (is_spelt_out or node.expanded):
            return Formula.of(constant)
        if isinstance(node, Name) and node.variable in self.indices:
            return self.indices[node.variable]
        is_fixed = node.variables.isdisjoint(self.indices)
        if not is_fixed or _is_offset(node) or not (node.span or node.expanded or node.root):
            try:
                is_shape = isinstance(node, Call) and is_inquiry(node)
                return self._inquiry(node) if is_shape else _from_parts(node, self._formula)
            except Refusal:
                if not is_fixed or any(isinstance(e, Call) and not e.span for e in node.walk()):
                    raise
        return Formula.of(Value(enclosed(node, self.point.function.language), is_fragile(node)))

    def _inquiry(self, call: Expr) -> Formula:
        assert isinstance(call, Call)
        array, *rest = call.arguments
        if call.name == "lbound":  # with `ubound` as the extent, their difference is right
            return ONE
        if call.name not in ("size", "ubound"):
            raise _unknown(call)
        dimension = constant_of(rest[0]) if rest else None
        if isinstance(array, Index):
            outermost = self.calls[0].statement if self.calls else self.statement
            extents = replace(self, statement=outermost, calls=())._extents(array)
            return reduce(mul, extents[dimension - 1 : dimension] if dimension else extents, ONE)
        shape = array.type.shape[dimension - 1 : dimension] if dimension else ()
        if shape and (extent := extent_of(shape[0])) is not None:
            return Formula.of(extent)
        is_unsized = array.named and "assumed size" in array.named.attributes
        if is_unsized or not array.variables.isdisjoint(self.indices):
            raise _unknown(call)
        fragile = isinstance(array, Member) and is_fragile(array.base)
        rank, derived = len(array.type.shape), array.type.element.kind == "record"
        return Formula.of(Size(array.text, rank, dimension, derived, fragile))


def _from_parts(node: Expr, value: Estimate) -> Formula:
    match node:
        case Operation(operator="?:", operands=(test, first, second)):
            return _choice(test, value(first), value(second), value)
        case Operation(operator="cast" | "+" | "-" as sign, operands=(operand,)):
            return value(operand) * (-1 if sign == "-" else 1)
        case (
            Operation(operator="%", operands=(_, by))
            | Call(name="mod" | "modulo", arguments=(_, by))
        ):
            return _between(ZERO, value(by) - ONE)
        case Operation(operator=sign, operands=(left, right)) if sign in _ARITHMETIC:
            return _ARITHMETIC[sign](value(left), value(right))
        case Operation(operator="<<" | ">>" as sign, operands=(left, right)):
            if 0 < (bits := constant_of(right) or 0) < 64:
                return value(left) * (2.0 ** (bits if sign == "<<" else -bits))
        case Call(name="max", arguments=(zero, extent)) if zero.text == "0" and not zero.span:
            return value(extent)  # a count of trips is never negative anyway
        case Call(name="min" | "fmin", arguments=(_, *_) as arguments):
            return reduce(lambda a, b: extreme("min", a, b), map(value, arguments))
        case Call(name="max" | "fmax", arguments=(_, *_) as arguments):
            return reduce(lambda a, b: extreme("max", a, b), map(value, arguments))
        case Call(name="int", arguments=(operand, *_)):
            return value(operand)
    raise _unknown(node)


def _choice(test: Expr, left: Formula, right: Formula, value: Estimate) -> Formula:
    if isinstance(test, Operation) and test.operator in ("<", "<=", ">", ">="):
        with suppress(Refusal):
            compared = [value(each) for each in test.operands]
            if compared in ([left, right], [right, left]):
                is_least = (test.operator[0] == "<") == (compared[0] == left)
                return extreme("min" if is_least else "max", left, right)
    if left.fragile or right.fragile:  # the test may be what makes it safe
        raise _unknown(test)
    return _between(extreme("min", left, right), extreme("max", left, right))


def _unknown(node: Expr) -> Refusal:
    return Refusal(f"`{node.text}` is not known before the region starts")


def _between(low: Formula, high: Formula) -> Formula:
    return Formula.of(Varying(lowest(low), highest(high), _INNERMOST))


def _is_offset(expression: Expr) -> bool:
    """Whether it is `n - 1` or the like, whose number can be folded with others."""
    if not isinstance(expression, Operation) or expression.operator not in ("+", "-"):
        return False
    parts = expression.operands
    return parts[-1].text.isdigit() and not any(each.expanded for each in parts)
