"""Array expressions that can give the text of any one of their elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from s2s.analysis.accesses import Access, Interval, Subscript
from s2s.analysis.arrays.affine import ONE, Affine, Atom, reads_of, sums_in
from s2s.rewrites.workshare.spelling import Code, key_of, reads_in, show, spell
from s2s.rewrites.workshare.variables import NewVariable


@dataclass(frozen=True)
class Slice:
    """Positions from `first` to `last`; with neither, all of them."""

    first: Affine | None = None
    last: Affine | None = None


Position = Affine | Slice  # counted from 0
Positions = Sequence[Position]


@dataclass(frozen=True)
class Axis:
    """One dimension, with the range of index that gives the simplest subscripts."""

    first: Affine
    last: Affine
    sizes: tuple[Affine, ...]  # several ways to say its extent; any below 0 stands for 0

    @classmethod
    def of(cls, size: Affine, first: Affine = ONE) -> Axis:
        return cls(first, first + size - 1, (size,))

    @property
    def size(self) -> Affine:
        return self.sizes[0]


@dataclass(frozen=True)
class Array:
    """A scalar is an array with no axes, which is the same at all positions."""

    axes: tuple[Axis, ...]
    at: Callable[[Positions], Code]
    takes_slices: bool = True
    is_arithmetic: bool = True  # no user function, character or derived type is involved

    @classmethod
    def uniform(cls, code: Code, *, is_arithmetic: bool = True) -> Array:
        return cls((), lambda _: code, is_arithmetic=is_arithmetic)

    @property
    def rank(self) -> int:
        return len(self.axes)


@dataclass(frozen=True)
class Target:
    """An array that can be assigned: `at` gives the text with what it reads, and the write."""

    axes: tuple[Axis, ...]
    at: Callable[[Positions], tuple[Code, Access]]
    is_regular: bool = True  # it has no vector subscript
    is_arithmetic: bool = True

    def read(self) -> Array:
        def at(positions: Positions) -> Code:
            code, access = self.at(positions)
            return Code(code.text, (*code.reads, access))

        return Array(self.axes, at, is_arithmetic=self.is_arithmetic)


def elementwise(
    operands: Sequence[Array], combine: Callable[..., str], extra: Sequence[Access] = ()
) -> Array:
    """`combine` makes an element from those of the operands, and also reads `extra`."""

    def at(positions: Positions) -> Code:
        codes = [operand.at(positions) for operand in operands]
        return Code(combine(*(code.text for code in codes)), (*reads_in(codes), *extra))

    return Array(
        common_axes([operand.axes for operand in operands]),
        at,
        all(operand.takes_slices for operand in operands),
        all(operand.is_arithmetic for operand in operands),
    )


def common_axes(conforming: Sequence[tuple[Axis, ...]]) -> tuple[Axis, ...]:
    """The first array's axes, knowing every array's way to say the extents."""
    merged = []
    for axes in zip(*filter(None, conforming), strict=True):
        sizes = dict.fromkeys(size for axis in axes for size in axis.sizes)
        merged.append(Axis(axes[0].first, axes[0].last, tuple(sizes)))
    return tuple(merged)


def inquire(name: str, array: Code, dimension: int, estimate: int | None = None) -> Affine:
    """`lbound`, `ubound` or `size`; `array.reads` says what the answer depends on."""
    text = spell.inquiry(name, array.text, dimension + 1)
    sums = (each for access in array.reads for each in sums_in(access))
    varies = frozenset(index for each in sums for index in each.varies)
    atom = Atom(key_of(text), text, array.reads, varies, wide=True, estimate=estimate)
    return Affine.of(replace(atom, inquiry=(name, dimension)) if array.reads else atom)


def stored(variable: NewVariable, axes: Sequence[Axis]) -> Target:
    """A generated array whose subscripts run over the ranges of `axes`."""

    def at(positions: Positions) -> tuple[Code, Access]:
        texts: list[str] = []
        used: list[Affine] = []
        subscripts: list[Subscript] = []
        for axis, position in zip(axes, positions, strict=True):
            ends = [position] if isinstance(position, Affine) else [position.first, position.last]
            values = [axis.first + end for end in ends if end]
            texts.append(spell.triplet(*map(show, values)) or ":")
            subscripts.append(values[0] if isinstance(position, Affine) else Interval())
            used += values
        code = Code(variable.text + spell.subscripts(texts), reads_of(used))
        return code, variable.access(subscripts)

    return Target(tuple(axes), at)


def measured(variable: NewVariable, rank: int) -> Target:
    """A generated array that is asked for its bounds, as their inputs may have changed."""
    shape = Code(variable.text, (variable.access().shape(),))
    axes = [
        Axis(inquire("lbound", shape, at), inquire("ubound", shape, at), (size,))
        for at in range(rank)
        for size in [inquire("size", shape, at)]
    ]
    return stored(variable, axes)
