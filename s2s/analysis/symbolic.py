"""Sums of terms whose values are not known, and the number of a loop's trips."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from s2s.analysis.model import Expr, Loop, Operation
from s2s.analysis.sizes import constant_of

Term = TypeVar("Term")
Number = TypeVar("Number", int, float)


@dataclass(frozen=True, eq=False)
class Linear(Generic[Term, Number]):
    """Terms keep the order in which they were added, which equality ignores."""

    terms: tuple[tuple[Term, Number], ...] = ()  # each once, with a factor that is not 0
    offset: Number = 0

    @classmethod
    def of(cls, value: Term | Self | Number) -> Self:
        if isinstance(value, cls):
            return value
        if isinstance(value, int | float):
            return cls((), value)  # type: ignore[arg-type]
        return cls(((value, 1),))  # type: ignore[arg-type]

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        """As `sum`, in linear time."""
        factors: dict[Term, Number] = {}
        offset: Number = 0
        for part in parts:
            offset += part.offset
            for term, factor in part.terms:
                factors[term] = factors.get(term, 0) + factor
        return cls(tuple((term, factor) for term, factor in factors.items() if factor), offset)

    def __add__(self, other: Self | Number) -> Self:
        return self.total((self, self.of(other)))

    def __mul__(self, by: Number) -> Self:
        terms = tuple((term, factor * by) for term, factor in self.terms if by)
        return type(self)(terms, self.offset * by)

    def __neg__(self) -> Self:
        return self * -1

    def __sub__(self, other: Self | Number) -> Self:
        return self + -self.of(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Linear):
            return False
        return self.offset == other.offset and dict(self.terms) == dict(other.terms)

    def __hash__(self) -> int:
        return hash((frozenset(self.terms), self.offset))

    @property
    def constant(self) -> Number | None:
        """Its value, if it has no terms."""
        return None if self.terms else self.offset


Sum = Linear[str, int]  # its terms are texts, so two sums compare only within one scope


def sum_of(expr: Expr) -> Sum:
    """Named constants stay terms: they may be given other values."""
    match expr:
        case Operation(operator="+", operands=(left, right), expanded=False) if _is_split(expr):
            return sum_of(left) + sum_of(right)
        case Operation(operator="-", operands=(left, right), expanded=False) if _is_split(expr):
            return sum_of(left) - sum_of(right)
    text = "".join(expr.text.split())
    is_decimal = re.fullmatch("0|[1-9][0-9]*", text)
    return Linear((), int(text)) if is_decimal else Linear(((text, 1),))


def _is_split(expr: Expr) -> bool:
    return not any(each.expanded for each in expr.children)


def trip_count(first: float, last: float, step: float = 1) -> int:
    """Of a loop that may reach `last`. `step` has its sign, and is not 0."""
    return max(int((last - first + step) // step), 0)


def constant_trip_count(loop: Loop) -> int | None:
    """By its header alone: the body may still leave the loop, or set its index."""
    counter = loop.counter
    if not counter:  # a macro's `do { ... } while (0)`
        return 1 if [*map(constant_of, loop.controls)] == [0] else None
    first, limit = constant_of(counter.first), constant_of(counter.limit)
    step = constant_of(counter.step) if counter.step else 1
    if first is None or limit is None or not step:
        return None
    step = -step if counter.down else step
    last = limit if counter.inclusive else limit - (1 if step > 0 else -1)
    return trip_count(first, last, step)
