"""What a kernel does with the data that it maps: `project.analysis(KernelData)`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.changes import Changes
from s2s.analysis.expressions import intrinsic, number, settled_value, subscripts_of
from s2s.analysis.flow import Flow, Use
from s2s.analysis.model import (
    Construct,
    Declaration,
    Expr,
    Function,
    Index,
    Loop,
    Name,
    Type,
    Variable,
)
from s2s.analysis.openmp.clauses import COPIED_OUT
from s2s.analysis.openmp.maps import MapItem, implicit_items, map_items
from s2s.analysis.openmp.sections import limits, ranges, section_base
from s2s.analysis.openmp.sharing import is_declared_in, sharing
from s2s.analysis.places import NUMBERS, Place
from s2s.analysis.project import Project
from s2s.analysis.sizes import constant_of, is_descriptor
from s2s.analysis.symbolic import Sum, sum_of
from s2s.analysis.value_effects import ValueEffects


@dataclass(frozen=True)
class ItemUse:
    item: MapItem
    is_written: bool  # under this name; what else may be the same memory does not count
    is_overwritten: bool  # all of it is set, and none of it is read
    is_used: bool = True

    @property
    def needs_copy_in(self) -> bool:
        return self.item.copied_in and not self.is_overwritten

    @property
    def needs_copy_out(self) -> bool:
        return self.item.copied_out and self.is_written


@dataclass(frozen=True)
class DataUse:
    items: tuple[ItemUse, ...]
    unmapped: frozenset[Place]  # used, and not sure to lie in an item
    writes: frozenset[Place]  # all, but those to private copies
    by_value: frozenset[Place]  # read on the host, as the kernel starts


class KernelData:
    def __init__(self, project: Project) -> None:
        self._effects, self._aliasing = project.analysis(ValueEffects), project.analysis(Aliasing)
        self._flow, self._changes = project.analysis(Flow), project.analysis(Changes)
        self.of = cache(self._find)

    def _find(self, kernel: Construct, function: Function) -> DataUse:
        assert kernel.body
        items = (*map_items(kernel), *implicit_items(kernel, function))
        body = self._effects.of(kernel.body, function)
        results = set(kernel.listed(*COPIED_OUT))
        written = {each for each in items if each.expression.root in results}
        read, unmapped, writes = set(written), set[Place](), set[Place]()
        pointers = {place for each in items for place in each.base_pointers}
        for place in body.reads | body.writes:
            if _is_private(place, kernel, function):
                continue
            owners, is_covered = self._owners(place, items, kernel, function)
            if not is_covered and place not in pointers:
                unmapped.add(place)
            if place in body.writes:
                writes.add(place)
                written.update(owners)
            if place in body.reads:
                read.update(owners)
        writes.update(Place(each) for each in results)

        def use(item: MapItem) -> ItemUse:
            is_set = item in written and item not in read
            is_filled = is_set and self._fills(item, kernel, function)
            return ItemUse(item, item in written, is_filled, item in written or item in read)

        copied = (each for each in body.reads if each.root and _is_private(each, kernel, function))
        by_value = (
            e for e in copied if e.root and sharing(e.root, kernel, function) == "firstprivate"
        )
        return DataUse(tuple(map(use, items)), *map(frozenset, (unmapped, writes, by_value)))

    def _owners(
        self, place: Place, items: Sequence[MapItem], kernel: Construct, function: Function
    ) -> tuple[list[MapItem], bool]:
        """The items that an access may lie in, and whether it surely lies in one of them."""
        if named := [each for each in items if any(lies_in(place, p) for p in each.places)]:
            return named, True
        if not place.root or not is_declared_in(place.root, kernel):
            overlap = self._aliasing.may_overlap
            return [
                each
                for each in items
                if any(overlap(place, p, function, (kernel,)) for p in each.places)
            ], False
        locations = self._aliasing.locations(place, function, kernel)
        owners: list[MapItem] = []
        left = {e for e in locations if not (e.root and is_declared_in(e.root, kernel))}
        for item in items:
            own = {e for p in item.places for e in self._aliasing.locations(p, function, kernel)}
            if inside := {e for e in locations if e.root and any(lies_in(e, p) for p in own)}:
                owners.append(item)
                left -= inside
        return (list(items), False) if left else (owners, True)

    def _fills(self, item: MapItem, kernel: Construct, function: Function) -> bool:
        """Whether one assignment, in loops that run over all of the item, sets every element."""
        assert kernel.body
        base = section_base(item.expression)
        wanted = self._limits(item.expression, kernel, function)
        if not wanted or "stop" in self._effects.of(kernel.body, function).events:
            return False
        return any(
            self._runs_over(use, base, wanted, kernel, function)
            for use in self._flow.uses(kernel, function)
            if use.access.mode == "must write" and use.access.place in item.places
        )

    def _limits(
        self, item: Expr, kernel: Construct, function: Function
    ) -> list[list[tuple[Sum, Sum]]] | None:
        """For each dimension, the ways to spell its first and last subscript."""
        if not isinstance(item, Name) or function.language != "fortran":
            extents = () if ranges(item) else (each.extent for each in item.type.shape)
            if not all(self._still_holds(each, kernel, function) for each in extents if each):
                return None
            return [[each] for each in limits(item) or ()]
        variable, found = item.variable, []
        for k, dimension in enumerate(variable.type.shape):
            rank = [[number(k + 1)], *([[]] if len(variable.type.shape) == 1 else [])]
            ends = [(intrinsic("lbound", item, *r), intrinsic("ubound", item, *r)) for r in rank]
            if not dimension.lower and not is_descriptor(variable):
                ends += ((number(1), intrinsic("size", item, *r)) for r in rank)
            declared = (dimension.lower or number(1), dimension.upper)
            is_own = variable in (*function.variables, *function.parameters)
            holds = all(self._still_holds(each, kernel, function) for each in declared if each)
            if declared[1] and is_own and holds:
                ends.append((declared[0], declared[1]))
            found.append([(sum_of(low), sum_of(high)) for low, high in ends])
        return found

    def _still_holds(self, bound: Expr, kernel: Construct, function: Function) -> bool:
        """Whether the text of a declared bound has the same value in the kernel."""
        changes = self._changes.within(function.body, function)
        seen = {each.variable for each in kernel.all_nodes() if isinstance(each, Name)}

        def is_steady(part: Expr) -> bool:
            is_local = part.named and part.named.storage == "automatic"
            only = changes.definition(part.named) if part.named and is_local else None
            is_initialised = only and isinstance(only[0], Declaration)
            return part.root in seen and bool(is_initialised or not changes.may_write(part))

        return all(constant_of(e) is not None or is_steady(e) for e in bound.walk() if e.root)

    def _runs_over(
        self,
        use: Use,
        base: Expr,
        wanted: list[list[tuple[Sum, Sum]]],
        kernel: Construct,
        function: Function,
    ) -> bool:
        assert kernel.body
        node, changes = use.node, self._changes.within(kernel.body, function)
        if not isinstance(node, Index) or node.type.kind not in NUMBERS or node.root != base.root:
            return False
        loops = {each.counter.index: each for each in use.loops if each.counter}
        indices = [each.named for each in subscripts_of(node)]
        if len(indices) != len(wanted) or len(use.loops) != len(wanted) or {*indices} != {*loops}:
            return False
        for index, spellings in zip(indices, wanted, strict=True):
            assert index
            if not any(each in spellings for each in _index_limits(loops[index])):
                return False
        bounds = {v for each in use.loops for e in each.controls for v in e.variables} - {*loops}
        bounds |= {v for each in use.loops if each.counter for v in each.counter.first.variables}
        return len(loops) == len(wanted) and all(
            not changes.of(each) and _arrives_unchanged(each, kernel, function)
            for each in bounds
            if each.storage != "constant" and each != base.root
        )


def is_plain_data(type_: Type, depth: int = 0) -> bool:
    """Whether copying its bytes is all that a map does."""
    element = type_.element
    if not element.record or depth > 4:
        return element.kind in NUMBERS and "volatile" not in element.qualifiers
    members = element.record.members
    return (
        members is not None
        and not element.record.has_behaviour
        and "class" not in element.qualifiers
        and all(not is_descriptor(e) and is_plain_data(e.type, depth + 1) for e in members)
    )


def lies_in(part: Place, whole: Place) -> bool:
    """By their names alone."""
    return part.holder == whole.holder and part.members[: len(whole.members)] == whole.members


def _arrives_unchanged(variable: Variable, kernel: Construct, function: Function) -> bool:
    """A mapped scalar may be on the device already, with another value."""
    is_input = variable.attributes.isdisjoint(("declare target", "link", "volatile"))
    return is_input and sharing(variable, kernel, function) == "firstprivate"


def _index_limits(loop: Loop) -> Iterator[tuple[Sum, Sum]]:
    counter = loop.counter
    if counter and not counter.down and (not counter.step or settled_value(counter.step) == 1):
        yield sum_of(counter.first), sum_of(counter.limit) - (not counter.inclusive)


def _is_private(place: Place, kernel: Construct, function: Function) -> bool:
    root = place.root
    if not root or place.is_indirect:
        return False
    is_own = is_declared_in(root, kernel) or root.storage == "constant"
    return is_own or sharing(root, kernel, function) in ("private", "firstprivate")


def maps_twice(kernel: Construct, function: Function, project: Project) -> bool:
    """Whether gfortran 12 maps a variable, and also the common block or frame that it lies in.

    libgomp may then copy garbage into it, or stop, depending on what else the kernel copies.
    """
    if function.language != "fortran":
        return False
    for use in project.analysis(KernelData).of(kernel, function).items:
        root = use.item.expression.root
        others = project.analysis(Aliasing).other_names(root, function) if root else {}
        is_in_frame = root and "host" in others and "save" not in root.attributes
        if "common" in others or (is_in_frame and use.item.implicit):
            return True
    return False
