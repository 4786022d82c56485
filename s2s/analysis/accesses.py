"""One reading or writing of a piece of memory."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

from s2s.analysis.model import Variable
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
    names: tuple[Variable, ...] = ()  # `u` and `f` as written, where subscripts are to be compared
    # A read of the "shape" meets only a write of the "allocation", which changes the values too.
    what: Literal["values", "shape", "allocation"] = "values"
    element: Any = None  # the code for one element, if its address is linear in the indices

    @property
    def is_write(self) -> bool:
        return self.mode != "read"

    @property
    def root(self) -> Variable | None:
        """As written: that of the place is what an associate name stands for."""
        return self.names[0] if self.names else None

    def start_of(self, at: int) -> int:
        """Where the subscripts of the name at this position begin in the section."""
        return sum(len(each.type.shape) for each in self.names[:at])

    def shape(self) -> Access:
        return replace(self, section=self.section[: self.start_of(-1)], what="shape", element=None)
