"""One reading or writing of a piece of memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from s2s.analysis.places import Place
from s2s.analysis.symbolic import Linear

Mode = Literal["read", "may write", "must write"]
Side = Literal["host", "device"]


@dataclass(frozen=True)
class Interval:
    """Some subscripts between two limits, which are included; None where one is not known."""

    low: Linear[Any, int] | None = None
    high: Linear[Any, int] | None = None


Subscript = Linear[Any, int] | Interval


@dataclass(frozen=True)
class Access:
    """`section` has the subscripts of all arrays on the way to the place, as they are written:
    those of `u(k)%f(i, j)` are k, i, j. Dimensions that it does not reach are taken whole.
    """

    place: Place
    section: tuple[Subscript, ...] = ()
    mode: Mode = "read"
    side: Side = "host"

    @property
    def is_write(self) -> bool:
        return self.mode != "read"
