"""Integer operators as C, its preprocessor and Fortran have them.

Each raises ArithmeticError where there is no value, or none that is worth working out.
"""

from __future__ import annotations

import operator
from collections.abc import Callable


def _quotient(left: int, right: int) -> int:
    """Rounded towards zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _small(count: int) -> int:
    if not 0 <= count < 128:
        raise OverflowError(count)
    return count


def _shifted(bits: int, count: int) -> int:
    if bits < 0:
        raise OverflowError(bits)  # the result depends on its width
    return bits << _small(count) if count >= 0 else bits >> -count


UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos, "-": operator.neg, "~": operator.invert, "!": operator.not_,
}  # fmt: skip
BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
    "%": lambda left, right: left - right * _quotient(left, right),
    "<<": lambda left, right: left << _small(right),
    ">>": lambda left, right: left >> _small(right),
    "**": lambda left, right: int(left ** _small(right)),
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}  # fmt: skip
INTRINSICS: dict[str, Callable[..., int]] = {
    "max": max, "min": min, "abs": abs, "mod": BINARY["%"], "modulo": operator.mod,
    "iand": BINARY["&"], "ior": BINARY["|"], "ieor": BINARY["^"], "shiftl": BINARY["<<"],
    "lshift": BINARY["<<"], "shifta": BINARY[">>"], "rshift": BINARY[">>"], "not": operator.invert,
    "shiftr": lambda bits, count: _shifted(bits, -_small(count)), "ishft": _shifted,
    "ibset": lambda bits, position: bits | 1 << _small(position),
    "ibclr": lambda bits, position: bits & ~(1 << _small(position)),
    "dim": lambda left, right: max(left - right, 0),
    "sign": lambda value, model: -abs(value) if model < 0 else abs(value),
    "int": lambda value, kind=None: value,
}  # fmt: skip

# A flag such as -fdefault-real-8 may change what these intrinsics give.
ASK_FOR_BITS = ("storage_size", "bit_size")
