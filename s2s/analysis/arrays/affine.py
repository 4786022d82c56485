"""Integer expressions as sums of terms, so that subscripts can be compared and simplified."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from s2s.analysis.accesses import Access, Interval, Subscript
from s2s.analysis.symbolic import Linear


@dataclass(frozen=True)
class Atom:
    """A loop index, or an integer expression that is not looked into. Equal keys, equal values."""

    key: str
    text: Any = field(compare=False)  # a node of emit/code
    reads: tuple[Access, ...] = field(default=(), compare=False)
    varies: frozenset[str] = field(default=frozenset(), compare=False)  # with these indices
    linear: bool = field(default=False, compare=False)  # in its one index, and not constant
    limits: tuple[Affine, Affine] | None = field(default=None, compare=False)  # of an index
    wide: bool = field(default=False, compare=False)  # known to have 64 bits
    default: bool = field(default=False, compare=False)  # known to be of the default kind
    kind: str | None = field(default=None, compare=False)  # the named constant that is its kind
    # `lbound`, `ubound` or `size`, and a dimension from 0, of the array that it reads last.
    inquiry: tuple[str, int] | None = field(default=None, compare=False)
    # Named constants change after a rewrite, so their values may guide speed but not legality.
    estimate: int | None = field(default=None, compare=False)


class Affine(Linear[Atom, int]):
    @property
    def estimate(self) -> int | None:
        total = self.offset
        for atom, factor in self.terms:
            if atom.estimate is None:
                return None
            total += factor * atom.estimate
        return total

    @property
    def reads(self) -> tuple[Access, ...]:
        return tuple(access for atom, _ in self.terms for access in atom.reads)

    @property
    def varies(self) -> frozenset[str]:
        return frozenset(index for atom, _ in self.terms for index in atom.varies)

    @property
    def is_linear(self) -> bool:
        return all(atom.linear for atom, _ in self.terms if atom.varies)

    @property
    def is_wide(self) -> bool:
        return any(atom.wide for atom, _ in self.terms)

    @property
    def is_default(self) -> bool:
        """Whether it is of the default kind, and not known to come near the end of its range."""
        return all(atom.default for atom, _ in self.terms) and abs(self.estimate or 0) < 2**30

    def extreme(self, *, highest: bool) -> Affine | None:
        """A bound on the value over all iterations; None if none is known."""
        total = Affine((), self.offset)
        for atom, factor in self.terms:
            value: Affine | None = Affine.of(atom)
            if atom.varies:
                upper = highest == (factor > 0)
                value = atom.limits[upper].extreme(highest=upper) if atom.limits else None
            if value is None:
                return None
            total += value * factor
        return total


ZERO, ONE = Affine((), 0), Affine((), 1)


def reads_of(values: Iterable[Affine]) -> tuple[Access, ...]:
    return tuple(access for value in values for access in value.reads)


def sums_in(access: Access) -> list[Affine]:
    """Its subscripts that stand for one element each."""
    return [each for each in access.section if isinstance(each, Affine)]


def limit(subscript: Subscript, *, highest: bool) -> Affine | None:
    end = subscript
    if isinstance(subscript, Interval):
        end = (subscript.high if highest else subscript.low) or subscript
    return end.extreme(highest=highest) if isinstance(end, Affine) else None
