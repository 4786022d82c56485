"""Turn a loop's bounds, in a region or in what it calls, into formulas in the region's names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import add, mul, sub, truediv

from s2s.analysis.cost.body import (
    Body,
    Context,
    enclosed,
    is_fragile,
    is_inquiry,
    links,
    subscripts_of,
    substituted,
)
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
from s2s.analysis.model import Call, Expr, Index, Member, Name, Operation, Range, Variable
from s2s.analysis.sizes import constant_of, extent_of

_ARITHMETIC: dict[str, Callable[[Formula, Formula], Formula]] = {
    "+": add, "-": sub, "*": mul, "/": truediv,
}  # fmt: skip
_INNERMOST = 1000  # the depth of a quantity that no loop's bounds are made of


class UnknownBound(Exception):
    def __init__(self, expression: Expr) -> None:
        super().__init__(expression)
        self.expression = expression


@dataclass(frozen=True)
class Scope:
    """One statement of a region, or of one call of a function."""

    body: Body
    context: Context
    indices: Mapping[Variable, Formula] = field(default_factory=dict)
    arguments: Mapping[Variable, Expr] = field(default_factory=dict)
    caller: Scope | None = None

    @property
    def region(self) -> Scope:
        return self.caller.region if self.caller else self

    def value(self, expression: Expr) -> Formula:
        """Raises UnknownBound."""
        constant = constant_of(expression)
        is_spelt_out = not any(letter.isalpha() for letter in expression.text)
        is_at_hand = not self.caller and self.body.is_fixed(expression)
        if constant is not None and (is_spelt_out or expression.expanded or not is_at_hand):
            return Formula.of(constant)
        if is_at_hand and not _is_offset(expression):
            return Formula.of(Value(enclosed(expression), is_fragile(expression)))
        if isinstance(expression, Name):
            return self._variable(expression)
        if isinstance(expression, Operation):
            return self._operation(expression)
        if isinstance(expression, Call):
            return self._call(expression)
        if text := self._in_region_names(expression):
            return Formula.of(Value(text, fragile=True))
        raise UnknownBound(expression)

    def elements(self, array: Expr) -> Formula:
        """Of a Fortran array or section."""
        return reduce(mul, self._extents(array), ONE)

    def _variable(self, name: Name) -> Formula:
        variable = name.variable
        if variable in self.indices:
            return self.indices[variable]
        if variable in self.context.values:
            return self.value(self.context.values[variable])
        if self.caller and variable in self.arguments and self.body.is_fixed(name):
            return self.caller.value(self.arguments[variable])
        raise UnknownBound(name)

    def _operation(self, operation: Operation) -> Formula:
        operator, operands = operation.operator, operation.operands
        if operator == "?:":
            return self._choice(*operands)
        if len(operands) == 1 and operator in ("cast", "+", "-"):
            return self.value(operands[0]) * (-1 if operator == "-" else 1)
        if len(operands) != 2:
            raise UnknownBound(operation)
        if operator == "%":
            return _between(ZERO, self.value(operands[1]) - ONE)
        if operator in _ARITHMETIC:
            return _ARITHMETIC[operator](*map(self.value, operands))
        if operator in ("<<", ">>") and 0 < (bits := constant_of(operands[1]) or 0) < 64:
            return self.value(operands[0]) * (2.0 ** (bits if operator == "<<" else -bits))
        raise UnknownBound(operation)

    def _choice(self, test: Expr, first: Expr, second: Expr) -> Formula:
        left, right = self.value(first), self.value(second)
        if isinstance(test, Operation) and test.operator in ("<", "<=", ">", ">="):
            try:
                compared = [self.value(each) for each in test.operands]
            except UnknownBound:
                compared = []
            if compared in ([left, right], [right, left]):
                is_least = (test.operator[0] == "<") == (compared[0] == left)
                return extreme("min" if is_least else "max", left, right)
        if left.fragile or right.fragile:  # the test may be what makes it safe
            raise UnknownBound(test)
        return _between(extreme("min", left, right), extreme("max", left, right))

    def _call(self, call: Call) -> Formula:
        arguments = call.arguments
        if is_inquiry(call) and call.name in ("size", "lbound", "ubound"):
            dimension = (constant_of(arguments[1]) or 0) if arguments[1:] else 0
            extents = self._extents(arguments[0])
            if call.name == "lbound":  # with `ubound` as the extent, their difference is right
                return ONE
            if dimension in range(1, len(extents) + 1):
                return extents[dimension - 1]
            return reduce(mul, extents, ONE)
        if call.name in ("min", "max", "fmin", "fmax") and arguments:
            is_least = call.name.endswith("min")
            values = map(self.value, arguments)
            return reduce(lambda a, b: extreme("min" if is_least else "max", a, b), values)
        if call.name in ("mod", "modulo") and len(arguments) == 2:
            return _between(ZERO, self.value(arguments[1]) - ONE)
        if call.name == "int" and arguments:
            return self.value(arguments[0])
        raise UnknownBound(call)

    def _extents(self, array: Expr) -> list[Formula]:
        for link in reversed(links(array)):
            if isinstance(link, Index) and _is_section(link):
                return [
                    self._extent_of_subscript(link.base, position, each)
                    for position, each in enumerate(link.subscripts)
                    if _is_vector(each)
                ]
        whole = next((link for link in reversed(links(array)) if link.type.shape), array)
        return [self._extent(whole, position) for position in range(len(whole.type.shape))]

    def _extent_of_subscript(self, base: Expr, position: int, subscript: Expr) -> Formula:
        if not isinstance(subscript, Range):
            return self.elements(subscript)
        first = self.value(subscript.lower) if subscript.lower else ONE
        last = self.value(subscript.upper) if subscript.upper else self._extent(base, position)
        stride = self.value(subscript.stride) if subscript.stride else ONE
        return (last - first) / stride + ONE

    def _extent(self, array: Expr, position: int) -> Formula:
        if not isinstance(array, Name | Member) or position >= len(array.type.shape):
            raise UnknownBound(array)
        dimension = array.type.shape[position]
        if (extent := extent_of(dimension)) is not None:
            return Formula.of(extent)
        if not self.caller and self.body.has_fixed_address(array):
            derived = array.type.element.kind == "record"
            fragile = isinstance(array, Member) and is_fragile(array.base)
            return Formula.of(Size(array.text, position + 1, derived, fragile))
        if dimension.upper:
            lower = self.value(dimension.lower) if dimension.lower else ONE
            return self.value(dimension.upper) - lower + ONE
        if self.caller and isinstance(array, Name) and array.variable in self.arguments:
            extents = self.caller._extents(self.arguments[array.variable])
            if position < len(extents):
                return extents[position]
        raise UnknownBound(array)

    def _in_region_names(self, designator: Expr) -> str | None:
        """A callee's `grid->n`, as the region would write it."""
        if not self.body.is_fixed(designator):
            return None
        if not self.caller:
            return enclosed(designator)
        root, function = designator.root, self.body.function
        if not root or root not in self.arguments or not self._shares_types_with_region():
            return None
        is_literal = all(each.text.isdigit() for each in subscripts_of(designator))
        actual = self.caller._object_in_region_names(self.arguments[root])
        if not actual or not is_literal or not designator.span:
            return None
        text = substituted(designator, {root: actual}, function.language == "fortran")
        return text and f"({text})"

    def _object_in_region_names(self, actual: Expr) -> str | None:
        if self.caller:
            passed_on = isinstance(actual, Name) and not self.body.changes[actual.variable]
            outer = self.arguments.get(actual.root) if passed_on and actual.root else None
            return self.caller._object_in_region_names(outer) if outer else None
        is_fixed = self.body.is_fixed(actual) and not _is_section(actual)
        return enclosed(actual) if is_fixed else None

    def _shares_types_with_region(self) -> bool:
        """Elsewhere the members may be private, or their type incomplete."""
        here, there = self.body.function, self.region.body.function
        return here.span.path == there.span.path and here.module == there.module


def _between(low: Formula, high: Formula) -> Formula:
    return Formula.of(Varying(lowest(low), highest(high), _INNERMOST))


def _is_offset(expression: Expr) -> bool:
    """Whether it is `n - 1` or the like, whose number can be folded with others."""
    if not isinstance(expression, Operation) or expression.operator not in ("+", "-"):
        return False
    parts = expression.operands
    return parts[-1].text.isdigit() and not any(each.expanded for each in parts)


def _is_vector(subscript: Expr) -> bool:
    return isinstance(subscript, Range) or subscript.type.kind == "array"


def _is_section(node: Expr) -> bool:
    return isinstance(node, Index) and any(map(_is_vector, node.subscripts))
