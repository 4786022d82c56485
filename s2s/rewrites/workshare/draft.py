"""A plan while it is being made."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, reads_of
from s2s.analysis.arrays.dependence import may_change
from s2s.rewrites.workshare.operands import Array, Axis, Target, common_axes, stored
from s2s.rewrites.workshare.spelling import Code, show, spell, statement
from s2s.rewrites.workshare.steps import Allocate, Each, Free, IndexLoop, Nest, Once, Step
from s2s.rewrites.workshare.variables import NewVariable, NewVariables

_REMEMBERED = 12  # extents that are equal, and sets of them; to forget one only costs speed


@dataclass
class Draft:
    variables: NewVariables
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the remark on the present statement
    # The shapes that are worked on; None for work of unknown size.
    workloads: list[tuple[Axis, ...] | None] = field(default_factory=list)
    trusts_compiler: bool = True  # a serial build gets the statements right as they are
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
            name: value.copy() if isinstance(value, list | NewVariables) else value
            for name, value in vars(self).items()
        }
        try:
            yield
        except Exception:
            vars(self).update(before)
            raise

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

    def loops(self, axes: Sequence[Axis]) -> tuple[IndexLoop, ...]:
        """Loops over a shape: the last nest's if that had the same, so that the two can fuse."""
        axes = tuple(map(self.known, axes))
        if len(axes) == len(self._last_axes) and all(
            set(axis.sizes) & set(last.sizes)
            for axis, last in zip(axes, self._last_axes, strict=True)
        ):
            axes = tuple(
                replace(axis, first=last.first, last=last.last)
                for axis, last in zip(axes, self._last_axes, strict=True)
            )
        self._last_axes = axes
        learned = (axis.sizes[:_REMEMBERED] for axis in axes)
        self._equal_sizes = [*dict.fromkeys([*self._equal_sizes, *learned])][-_REMEMBERED:]
        self.workloads.append(axes)
        return tuple(
            IndexLoop(self.variables.index(f"i{at + 1}"), axis.first, axis.last)
            for at, axis in enumerate(axes)
        )

    def hoist(self, code: Code, type_: str) -> NewVariable:
        """Evaluate a pure scalar once, before the loops that use it."""
        kind = Once if self.on_device else Each
        declare = self.variables.shared if self.on_device else self.variables.private
        variable = declare("value", type_)
        text = spell.assign(variable.text, code.text)
        self.add(kind(text=text, reads=code.reads, writes=(variable.access(),), early=True))
        return variable

    def allocate(
        self, stem: str, type_: str, bounds: Sequence[tuple[Affine, Affine]], *, early: bool = False
    ) -> NewVariable:
        variable = self.variables.temporary(stem, type_, len(bounds))
        ranges = [spell.triplet(show(low), show(high)) for low, high in bounds]
        self.add(
            Allocate(
                text=statement.allocate(variable.text, ranges),
                reads=reads_of(end for pair in bounds for end in pair),
                writes=(self.owns(variable),),
                early=early,
                name=variable.text,
                bounds=tuple(bounds),
            )
        )
        return variable

    def owns(self, variable: NewVariable) -> Access:
        """Note that a temporary has to be freed, and give the write that allocates it."""
        self._unfreed.append(variable)
        return replace(variable.access(), what="allocation")

    def temporary(self, type_: str, axes: Sequence[Axis]) -> tuple[NewVariable, Target]:
        variable = self.allocate("copy", type_, [(axis.first, axis.last) for axis in axes])
        return variable, stored(variable, axes)

    def free(self) -> None:
        if unfreed := self._unfreed:
            names = tuple(variable.text for variable in unfreed)
            shapes = tuple(variable.access().shape() for variable in unfreed)
            writes = tuple(replace(shape, what="allocation") for shape in shapes)
            self.add(
                Free(text=statement.deallocate(names), reads=shapes, writes=writes, names=names)
            )
            self._unfreed = []

    def nest(self, target: Target, value: Array, mask: Array | None = None) -> Nest:
        """The loops for `target = value`, whatever they depend on."""
        operands = [value, *([mask] if mask else [])]
        loops = self.loops(common_axes([target.axes, *(each.axes for each in operands)]))
        positions = [loop.position for loop in loops]
        (place, write), element = target.at(positions), value.at(positions)
        text, reads = spell.assign(place.text, element.text), place.reads + element.reads
        if mask:
            condition = mask.at(positions)
            text, reads = statement.branch("if", [(condition.text, text)]), reads + condition.reads
        return Nest(
            text=text,
            reads=reads + tuple(access for loop in loops for access in loop.reads),
            writes=(write,),
            loops=loops,
            simd=target.is_arithmetic and all(each.is_arithmetic for each in operands),
        )

    def evaluated(self, value: Array, type_: str) -> Array:
        """The array computed by the team into a temporary."""
        _, copy = self.temporary(type_, value.axes)
        self.add(self.nest(copy, value))
        return replace(copy.read(), is_arithmetic=value.is_arithmetic)
