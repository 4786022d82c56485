"""Quantities that are known only at run time, as sums of terms.

They are worked out in floating point, so they cannot wrap round. They only steer an estimate,
so where the sign of a factor is not known it is taken to be positive.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from s2s.analysis.symbolic import Linear, trip_count

MOST_TRIPS = 1e30  # as in the shims


@dataclass(frozen=True)
class Value:
    """The user's integer expression. `fragile`: evaluating it out of turn may trap."""

    text: str
    fragile: bool = False


@dataclass(frozen=True)
class Size:
    """The number of elements of a Fortran array, in all or along one dimension."""

    text: str
    rank: int
    dimension: int | None = None
    derived: bool = False
    fragile: bool = False


@dataclass(frozen=True)
class Pair:
    operator: Literal["*", "/", "min", "max"]
    left: Formula
    right: Formula


@dataclass(frozen=True, eq=False)
class Varying:
    """Anything from `low` to `high`, such as a loop's index. Those may vary at lesser depths."""

    low: Formula
    high: Formula
    depth: int


@dataclass(frozen=True)
class Trips:
    """How often a loop's body runs in all."""

    entries: Formula
    distance: Formula
    step: Formula
    index: str = field(compare=False)

    @property
    def needs_entry(self) -> bool:
        """Whether its bounds may only be evaluated if the loop is entered."""
        return bool(self.entries.terms) and (self.distance.fragile or self.step.fragile)


Term = Value | Size | Pair | Varying | Trips


class Formula(Linear[Term, float]):
    def __mul__(self, other: Formula | float) -> Formula:
        if not isinstance(other, Formula):
            return super().__mul__(other)
        if not other.terms:
            return self * other.offset
        if not self.terms or (other.varies and not self.varies):
            return other * self
        if not self.varies:
            return Formula.of(Pair("*", self, other))
        # Multiplied out, so that (i + 1) * m - i * m is m.
        parts = (Formula.of(Pair("*", Formula.of(t), other)) * f for t, f in self.terms)
        return sum(parts, other * self.offset)

    def __truediv__(self, other: Formula) -> Formula:
        if not other.terms:
            return self * (1 / (other.offset or 1))
        if not self.varies:
            return Formula.of(Pair("/", self, other))
        # Term by term, so that (t + 1) * n / m - t * n / m is n / m.
        parts = (Formula.of(Pair("/", Formula.of(t), other)) * f for t, f in self.terms)
        return sum(parts, Formula.of(self.offset) / other if self.offset else ZERO)

    def pieces(self, most: int) -> list[Formula]:
        """Sums of at most that many terms, which add up to it."""
        starts = range(0, len(self.terms) or 1, most)
        return [Formula(self.terms[at : at + most], 0 if at else self.offset) for at in starts]

    @property
    def leaves(self) -> list[Term]:
        """Its terms, with each `Pair` taken apart."""
        found: list[Term] = []
        for term, _ in self.terms:
            found += term.left.leaves + term.right.leaves if isinstance(term, Pair) else [term]
        return found

    @property
    def varies(self) -> bool:
        return any(isinstance(term, Varying) for term in self.leaves)

    @property
    def fragile(self) -> bool:
        return any(isinstance(term, Value | Size) and term.fragile for term in self.leaves)


ZERO, ONE = Formula.of(0), Formula.of(1)


def extreme(operator: Literal["min", "max"], left: Formula, right: Formula) -> Formula:
    gap = left - right
    if gap.terms:
        return Formula.of(Pair(operator, left, right))
    return left if (gap.offset < 0) == (operator == "min") else right


def trips(entries: Formula, distance: Formula, step: Formula, index: str) -> Formula:
    """The runs of a loop's body, if its index goes `distance` at most, from first to last."""
    if distance.terms or step.terms:
        return Formula.of(Trips(entries, distance, step, index)) if entries != ZERO else ZERO
    each = trip_count(0, distance.offset, step.offset or 1)
    weight = max([1, entries.offset, *(factor for _, factor in entries.terms)])
    return entries * min(each, MOST_TRIPS / weight)


def highest(formula: Formula) -> Formula:
    """The most that it can be, with nothing left in it that varies."""
    varying = [(term, factor) for term, factor in formula.terms if Formula.of(term).varies]
    if not varying:
        return formula
    # The innermost first, so that an outer index can cancel: (i + 2) - (i - 2) is 4.
    term, factor = max(varying, key=lambda each: getattr(each[0], "depth", float("inf")))
    rest = formula - Formula.of(term) * factor
    if isinstance(term, Varying):
        return highest(rest + (term.high if factor > 0 else term.low) * factor)
    assert isinstance(term, Pair)
    if term.operator in ("min", "max"):
        left, right = (highest(rest + each * factor) for each in (term.left, term.right))
        return extreme("min" if (term.operator == "min") == (factor > 0) else "max", left, right)
    near, far = (highest, lowest) if factor > 0 else (lowest, highest)
    if term.operator == "*":
        return highest(rest) + (near(term.left) * near(term.right)) * factor
    return highest(rest) + (near(term.left) / far(term.right)) * factor


def lowest(formula: Formula) -> Formula:
    return -highest(-formula)
