"""A plan while it is being made."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import starmap
from math import prod

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, ZERO, Affine, reads_of
from s2s.analysis.arrays.dependence import may_change
from s2s.emit.code import Assign, Piece, Verbatim, Written, lines
from s2s.emit.layout.breaks import Breaks
from s2s.parsers.fortran.syntax import Assignment
from s2s.rewrites.array_code.allocations import Bounds
from s2s.rewrites.array_code.operands import (
    Array,
    Axis,
    Cuts,
    Position,
    Slice,
    Target,
    common_axes,
    stored,
)
from s2s.rewrites.array_code.spelling import WIDE, Code, bounds_of, branch, statement, subscripted
from s2s.rewrites.array_code.steps import (
    FEW,
    STRIP,
    Allocate,
    Free,
    IndexLoop,
    Nest,
    Once,
    Step,
    Strip,
)
from s2s.rewrites.array_code.variables import NewVariable, NewVariables, integer_for, named_integer

_THIN = 32  # elements of a slice, too few to pay for a call or a temporary
TINY = 8  # too few to pay for loading the scalars again, as gfortran does for each slice
LONG_STRIP = 2048  # rows of one or a few columns; with half, gfortran takes a sixth longer
_REMEMBERED = 12  # extents that are equal, and sets of them; to forget one only costs speed


@dataclass(frozen=True)
class Style:
    """Choices among loops that do the same."""

    avoids_last: bool = False  # the last dimension is taken to be short
    avoids_slices: bool = False  # assignments loop over elements
    counts_from_zero: bool = False  # so does the innermost of those loops
    is_for_flang: bool = False
    moves_in_strips: bool = False  # a fill or copy of rank 1 keeps its array syntax


@dataclass(frozen=True)
class Sweep:
    """Loops over a shape, and the positions that one trip takes."""

    loops: tuple[IndexLoop, ...]
    positions: tuple[Position, ...]

    @property
    def has_slices(self) -> bool:
        return any(isinstance(each, Slice) for each in self.positions)

    @property
    def reads(self) -> tuple[Access, ...]:
        return tuple(access for loop in self.loops for access in loop.reads)

    def masked(self, *arms: tuple[Piece | None, Piece]) -> Piece:
        return branch("where" if self.has_slices else "if", *arms)


@dataclass
class Draft:
    variables: NewVariables
    tunes: bool = False  # long forms are allowed
    hides: Callable[[str], bool] = lambda _: False  # the program has taken an intrinsic's name
    allocated: Callable[[Access, int], Bounds] = lambda _array, _dimension: Bounds()
    style: Style = field(default_factory=Style)
    reduces_in_place: bool = False  # a variable that is assigned can stand in a `reduction` clause
    keeps_order: bool = False  # one thread computes a sum whose grouping would show
    # For the present unit's statements, by their text: the comments above, and the line breaks.
    layouts: dict[str, tuple[Piece, Breaks]] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the remark on the present statement
    # The shapes that are worked on; None for work of unknown size.
    workloads: list[tuple[Axis, ...] | None] = field(default_factory=list)
    has_long_count: bool = False  # some workload is larger than any array, as a matrix product's
    sections: list[tuple[tuple[Axis, ...], Code]] = field(default_factory=list)  # as written
    tests_pointers: bool = True
    _unfreed: list[NewVariable] = field(default_factory=list)
    _equal_sizes: list[tuple[Affine, ...]] = field(default_factory=list)
    _last_axes: tuple[Axis, ...] = ()

    @property
    def on_device(self) -> bool:
        return self.variables.on_device

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """An exception leaves the draft as it was."""
        before = {
            name: value.copy() if isinstance(value, list) else value
            for name, value in vars(self).items()
        }
        try:
            yield
        except Exception:
            vars(self).update(before)
            raise

    @contextmanager
    def trial(self) -> Iterator[None]:
        """For loops that are only looked at: the next still follow those before, to fuse."""
        last = self._last_axes
        yield
        self._last_axes = last

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """For loops whose work is among the workloads already."""
        counted = [*self.workloads]
        yield
        self.workloads = counted

    def add(self, step: Step) -> None:
        self.steps.append(step)

        known = {size for sizes in self._equal_sizes for size in sizes}
        known.update(size for axis in self._last_axes for size in axis.sizes)
        changed = {size for size in known if may_change(step.writes, size.reads)}

        def unchanged(sizes: Sequence[Affine]) -> tuple[Affine, ...]:
            return tuple(size for size in sizes if size not in changed)

        self._equal_sizes = [*map(unchanged, self._equal_sizes)]
        self._last_axes = tuple(
            replace(axis, sizes=unchanged(axis.sizes)) for axis in self._last_axes
        )
        ranges = [end for axis in self._last_axes for end in (axis.first, axis.last)]
        if may_change(step.writes, reads_of(ranges)):
            self._last_axes = ()

    def aside(self, lower: Callable[[], None]) -> tuple[Step, ...]:
        """The steps that `lower` adds, taken out to become one branch of a choice."""
        steps, unfreed = self.steps, self._unfreed
        self.steps, self._unfreed = [], []
        lower()
        self.free()
        branch, self.steps, self._unfreed = tuple(self.steps), steps, unfreed
        self._equal_sizes, self._last_axes = [], ()
        return branch

    def known(self, axis: Axis) -> Axis:
        """The axis with every way to say its extent that earlier statements have shown."""
        equal = [sizes for sizes in self._equal_sizes if set(sizes) & set(axis.sizes)]
        return replace(axis, sizes=tuple(dict.fromkeys(sum(equal, axis.sizes))))

    def sweep(
        self,
        axes: Sequence[Axis],
        cuts: Cuts,
        along: int | None = None,
        strip: int = 0,
        *,
        is_costly: bool = False,
    ) -> Sweep:
        """One loop over slices if the operands allow it, and else loops over elements.

        `is_costly`: the compiler may make a call or a temporary for each slice.
        """
        axes = tuple(map(self.known, axes))
        learned = (axis.sizes[:_REMEMBERED] for axis in axes)
        self._equal_sizes = [*dict.fromkeys([*self._equal_sizes, *learned])][-_REMEMBERED:]
        self.workloads.append(axes)
        if self.on_device or cuts == Cuts.ELEMENTS or not (axes[1:] or strip):
            stems = [
                f"i{at + 1}" if self.on_device else "ijklm"[at:][:1] or f"i{at}"
                for at in range(len(axes))
            ]
            loops = self._loops(axes, stems)
            return Sweep(loops, tuple(loop.position for loop in loops))
        along = self.long_dimensions(axes)[0] if along is None else along
        can_strip = cuts == Cuts.ANY and not self.hides("min")
        if along == 0 and not (strip or can_strip):
            along = len(axes) - 1  # single rows are far slower than a few columns
        others = [axis.estimate for at, axis in enumerate(axes) if at != along]
        across = _THIN if None in others else prod(filter(None, others))
        if can_strip and not strip:
            strip = STRIP * (along == 0 or across < (_THIN if is_costly else TINY))
            if along == 0 and (across < TINY or self.style.avoids_last):
                strip = LONG_STRIP
        (loop,) = self._loops([axes[along]], ["k"], in_strips=bool(strip))
        position: Position = loop.position
        if strip:
            end = self.variables.index(f"{loop.name}_end", loop.variable.type)
            loop = replace(loop, strip=Strip(end, strip))
            position = Slice(loop.position, loop.last_position, is_strip=True)
        return Sweep(
            (loop,), tuple(position if at == along else Slice() for at in range(len(axes)))
        )

    def long_dimensions(self, axes: Sequence[Axis]) -> list[int]:
        """Those worth sharing, from the last: all not known to be short, or else the last."""
        sizes = [FEW if axis.estimate is None else axis.estimate for axis in axes]
        order = reversed(range(len(axes) - self.style.avoids_last))
        return [at for at in order if sizes[at] >= FEW] or [len(axes) - 1]

    def _loops(
        self, axes: Sequence[Axis], stems: Sequence[str], *, in_strips: bool = False
    ) -> tuple[IndexLoop, ...]:
        """The last nest's if that had the same extents, so that the two can fuse."""
        own = axes if self.on_device else [axis.simplest() for axis in axes]
        is_alike = len(axes) == len(self._last_axes) and all(
            set(axis.sizes) & set(last.sizes)
            for axis, last in zip(axes, self._last_axes, strict=True)
        )
        if is_alike and (self.on_device or _ranges(own) != _ranges(self._last_axes)):
            own = [
                replace(axis, first=last.first, last=last.last)
                for axis, last in zip(axes, self._last_axes, strict=True)
            ]
        if self.style.counts_from_zero:
            own = [replace(own[0], first=ZERO, last=own[0].size - 1), *own[1:]]
        self._last_axes = tuple(own)

        def type_for(ends: tuple[Affine, Affine]) -> Piece:
            if self.style.is_for_flang and not in_strips:
                return WIDE  # with a shorter index, a shared loop takes up to three times as long
            # The end of a strip comes from `min`, whose arguments need one kind.
            is_named = not self.on_device and (not in_strips or named_integer(ends[1]))
            return (is_named and named_integer(*ends)) or self.integer(*ends)

        return tuple(
            IndexLoop(self.variables.index(stem, type_for(ends)), *ends)
            for stem, ends in zip(stems, _ranges(own), strict=True)
        )

    def integer(self, *values: Affine) -> Piece:
        """The type for a variable that takes these values."""
        return WIDE if self.on_device else integer_for(*values)

    def hoist(self, code: Code, type_: Piece, stem: str = "value") -> NewVariable:
        """Evaluate a pure scalar once, before the loops that use it."""
        variable = self.variables.shared(stem, type_)
        text = Assign(variable.text, code.text)
        self.add(Once(text=text, reads=code.reads, writes=(variable.access(),), early=True))
        return variable

    def allocate(
        self, stem: str, type_: Piece, bounds: Sequence[tuple[Affine, Affine]]
    ) -> NewVariable:
        variable = self.variables.temporary(stem, type_, len(bounds))
        self.add(
            Allocate(
                text=statement.allocate(subscripted(variable.text, starmap(bounds_of, bounds))),
                reads=reads_of(end for pair in bounds for end in pair),
                writes=(self.owns(variable),),
                early=not self.on_device,
                name=variable.text,
                bounds=tuple(bounds),
            )
        )
        return variable

    def owns(self, variable: NewVariable) -> Access:
        """Note that a temporary has to be freed, and give the write that allocates it."""
        self._unfreed.append(variable)
        return replace(variable.access(), what="allocation")

    def temporary(self, type_: Piece, axes: Sequence[Axis]) -> tuple[NewVariable, Target]:
        variable = self.allocate("tmp", type_, [(axis.first, axis.last) for axis in axes])
        return variable, stored(variable, [replace(axis, ranges=()) for axis in axes])

    def room_for(self, type_: Piece, axes: Sequence[Axis]) -> tuple[NewVariable, Target]:
        """A temporary whose bounds do not matter."""
        simple = [
            replace(axis, first=ONE, last=axis.size) if axis.first.terms else axis for axis in axes
        ]
        return self.temporary(type_, simple)

    def free(self) -> None:
        if unfreed := self._unfreed:
            names = tuple(variable.text for variable in unfreed)
            shapes = tuple(variable.access().shape() for variable in unfreed)
            writes = tuple(replace(shape, what="allocation") for shape in shapes)
            self.add(
                Free(text=statement.deallocate(names), reads=shapes, writes=writes, names=names)
            )
            self._unfreed = []

    def assign(self, place: Piece, value: Piece, like: Assignment | None) -> Piece:
        """Set as the user's assignment is."""
        if not like or like.target.whole not in self.layouts:
            return Assign(place, value)
        whole, start = like.target.whole, like.target.end
        comments, breaks = self.layouts[whole]
        sign = Verbatim(whole[start : like.value.start], whole, start)
        return lines(comments, Written(Assign(place, value, sign), breaks))

    def nest(
        self,
        target: Target,
        value: Array,
        mask: Array | None = None,
        like: Assignment | None = None,
        *,
        cuts: Cuts = Cuts.ANY,
        along: int | None = None,
        strip: int = 0,
    ) -> Nest:
        """The loops for `target = value`, whatever they depend on."""
        operands = [value, *([mask] if mask else [])]
        axes = common_axes([target.axes, *(each.axes for each in operands)])
        cuts = min(cuts, *(each.cuts for each in operands))
        strip = strip or value.strip
        cuts = Cuts.ELEMENTS if self.style.avoids_slices and not strip else cuts
        sweep = self.sweep(axes, cuts, along, strip, is_costly=bool(mask))
        (place, write), element = target.at(sweep.positions), value.at(sweep.positions)
        text, reads = self.assign(place.text, element.text, like), place.reads + element.reads
        if mask:
            condition = mask.at(sweep.positions)
            text, reads = sweep.masked((condition.text, text)), reads + condition.reads
        is_plain = target.is_arithmetic and all(each.is_arithmetic for each in operands)
        return Nest(
            text=text,
            reads=reads + sweep.reads,
            writes=(write,),
            loops=sweep.loops,
            simd=is_plain and not sweep.has_slices,
            heavy=sweep.has_slices,
            is_coarse=bool(value.strip) and not self.on_device,
        )

    def evaluated(self, value: Array, type_: Piece) -> Array:
        """The array computed by the team into a temporary."""
        _, copy = self.room_for(type_, value.axes)
        self.add(self.nest(copy, value))
        return replace(copy.read(), is_arithmetic=value.is_arithmetic)


def _ranges(axes: Sequence[Axis]) -> list[tuple[Affine, Affine]]:
    return [(axis.first, axis.last) for axis in axes]
