"""Array expressions that can give the text of any element or slice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from s2s.analysis.accesses import Access, Interval, Subscript
from s2s.analysis.arrays.affine import ONE, ZERO, Affine, Atom, reads_of, sums_in
from s2s.emit.code import Call, Piece, call, tight
from s2s.emit.code.nodes import Tight
from s2s.rewrites.array_code.spelling import (
    LONG,
    Code,
    key_of,
    reads_in,
    show,
    subscripted,
    triplet,
)
from s2s.rewrites.array_code.variables import NewVariable


@dataclass(frozen=True)
class Slice:
    """Positions from `first` to `last`; with neither, all of them."""

    first: Affine | None = None
    last: Affine | None = None
    is_strip: bool = False  # of a loop over strips, so it meets what its first position meets
    laps: int | None = None  # for a line with a seam: 0 if it lies before that, and 1 if after


class Cuts(IntEnum):
    """The positions that an array can be asked for."""

    ELEMENTS = 0
    LINES = 1  # also all of a dimension
    ANY = 2


Position = Affine | Slice  # counted from 0
Positions = Sequence[Position]


@dataclass(frozen=True)
class Axis:
    """One dimension, with the range of index that gives the simplest subscripts."""

    first: Affine
    last: Affine
    sizes: tuple[Affine, ...]  # several ways to say its extent; any below 0 stands for 0
    ranges: tuple[tuple[Affine, Affine], ...] = ()  # of each operand, if there are several

    @classmethod
    def of(cls, size: Affine, first: Affine = ONE) -> Axis:
        return cls(first, first + size - 1, (size,))

    @property
    def size(self) -> Affine:
        return self.sizes[0]

    @property
    def estimate(self) -> int | None:
        return next((each.estimate for each in self.sizes if each.estimate is not None), None)

    def simplest(self) -> Axis:
        """With the range that leaves the least arithmetic in all operands' subscripts."""
        ranges = self.ranges or ((self.first, self.last),)

        def cost(candidate: tuple[Affine, Affine]) -> int:
            gaps = (first - candidate[0] for first, _ in ranges)
            return sum(3 * len(gap.terms) ** 2 + bool(gap.offset) for gap in gaps)

        first, last = min((*ranges, (ZERO, self.size - 1)), key=cost)
        return replace(self, first=first, last=last)


@dataclass(frozen=True)
class Array:
    """A scalar is an array with no axes, which is the same at all positions."""

    axes: tuple[Axis, ...]
    at: Callable[[Positions], Code]
    cuts: Cuts = Cuts.ANY
    is_arithmetic: bool = True  # no user function, character or derived type is involved
    strip: int = 0  # how many lines it had better be asked for at once
    seams: tuple[Affine, ...] = ()  # where its circular shifts start from the beginning again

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
    operands: Sequence[Array], combine: Callable[..., Piece], extra: Sequence[Access] = ()
) -> Array:
    """`combine` makes an element from those of the operands, and also reads `extra`."""

    def at(positions: Positions) -> Code:
        codes = [operand.at(positions) for operand in operands]
        return Code(combine(*(code.text for code in codes)), (*reads_in(codes), *extra))

    return Array(
        common_axes([operand.axes for operand in operands]),
        at,
        min(operand.cuts for operand in operands),
        all(operand.is_arithmetic for operand in operands),
        seams=tuple(seam for operand in operands for seam in operand.seams),
    )


def common_axes(conforming: Sequence[tuple[Axis, ...]]) -> tuple[Axis, ...]:
    """The first array's axes, knowing every array's way to say the extents."""
    merged = []
    for axes in zip(*filter(None, conforming), strict=True):
        sizes = dict.fromkeys(size for axis in axes for size in axis.sizes)
        ranges = (each for axis in axes for each in axis.ranges or [(axis.first, axis.last)])
        merged.append(Axis(axes[0].first, axes[0].last, tuple(sizes), tuple(ranges)))
    return tuple(merged)


def inquire(
    name: str, array: Code, dimension: int, *, wide: bool, estimate: int | None = None
) -> Affine:
    """`lbound`, `ubound` or `size`; `array.reads` says what the answer depends on."""
    text = tight(call(name, array.text, dimension + 1, LONG if wide else None))
    sums = (each for access in array.reads for each in sums_in(access))
    varies = frozenset(index for each in sums for index in each.varies)
    inquiry = (name, dimension) if array.reads else None
    fields = key_of(text), text, array.reads, varies
    return Affine.of(Atom(*fields, estimate=estimate, wide=wide, default=not wide, inquiry=inquiry))


def dimension_of(size: Affine) -> int | None:
    """If it is no more than `size` of an array."""
    atom = size.terms[0][0] if size.terms else None
    if atom and atom.inquiry and atom.inquiry[0] == "size" and size == Affine.of(atom):
        return atom.inquiry[1]
    return None


def array_with(axes: Sequence[Axis]) -> Piece | None:
    """A whole array that has this shape."""
    arrays = [
        [
            text.inner.arguments[0]
            for size in axis.sizes
            if dimension_of(size) == at and len(size.reads[-1].names[-1].type.shape) == len(axes)
            for text in [size.terms[0][0].text]
            if isinstance(text, Tight) and isinstance(text.inner, Call)
        ]
        for at, axis in enumerate(axes)
    ]
    return next((each for each in arrays[0] if all(each in own for own in arrays)), None)


def stored(variable: NewVariable, axes: Sequence[Axis]) -> Target:
    """A generated array whose subscripts run over the ranges of `axes`."""

    def at(positions: Positions) -> tuple[Code, Access]:
        texts: list[Piece] = []
        used: list[Affine] = []
        subscripts: list[Subscript] = []
        for axis, position in zip(axes, positions, strict=True):
            ends = [position] if isinstance(position, Affine) else [position.first, position.last]
            values = [axis.first + end for end in ends if end]
            texts.append(triplet(*map(show, values)) if values else ":")
            is_pinned = isinstance(position, Affine) or position.is_strip
            subscripts.append(values[0] if is_pinned else Interval())
            used += values
        code = Code(subscripted(variable.text, texts), reads_of(used))
        return code, variable.access(subscripts)

    return Target(tuple(axes), at)


def measured(variable: NewVariable, rank: int, *, wide: bool) -> Target:
    """A generated array that is asked for its bounds, as their inputs may have changed."""
    shape = Code(variable.text, (variable.access().shape(),))
    axes = [
        Axis(first, last, (size,))
        for at in range(rank)
        for first, last, size in [
            [inquire(name, shape, at, wide=wide) for name in ("lbound", "ubound", "size")]
        ]
    ]
    return stored(variable, axes)
