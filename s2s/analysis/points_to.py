"""What the pointers of one function may point to.

A *location* is a Place with a fixed meaning: each "*" in it follows the value that the pointer
had when the function was entered. `PointsTo.resolve` turns a Place of the text into locations.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from s2s.analysis.model import Function, Variable
from s2s.analysis.overlap import Overlap
from s2s.analysis.places import ANYWHERE, ELEMENT, FOLLOW, MemberStep, Place

_LONGEST = 12  # steps
_MOST_FACTS = 1500


@dataclass(frozen=True)
class Store:
    """The pointer at `target` may be set to point into `value`. A store to ANYWHERE is a leak."""

    target: Place
    value: Place | None  # None: a null pointer
    sure: bool = False  # it happens whenever its statement completes


@dataclass(eq=False)
class PointsTo(Overlap):
    function: Function
    own: frozenset[Variable]
    has_internals: bool  # Fortran: internal procedures see its variables
    contents: dict[Place, set[Place]] = field(default_factory=dict)
    overwritten: set[Place] = field(default_factory=set)  # `contents` has all that they hold
    leaked: set[Place] = field(default_factory=set)  # objects that unknown code may know
    is_lost: bool = False  # there was too much to follow, so any pointer may point anywhere

    def __post_init__(self) -> None:
        self.is_fortran = self.function.language == "fortran"

    def copy(self) -> PointsTo:
        contents = {target: set(values) for target, values in self.contents.items()}
        return replace(
            self, contents=contents, overwritten={*self.overwritten}, leaked={*self.leaked}
        )

    def join(self, later: PointsTo) -> None:
        """Also allow for all that holds at a later point."""
        for target, values in later.contents.items():
            self.contents.setdefault(target, set()).update(values)
        self.leaked |= later.leaked
        self.is_lost |= later.is_lost

    def resolve(self, place: Place) -> set[Place]:
        found = {Place(place.root)}
        for step in place.steps:
            if step == FOLLOW:
                found = {value for each in found for value in self._load(each)}
            else:
                found = {each.then(step) for each in found}
            if endless := set(filter(_is_endless, found)):
                self.leaked |= {each.holder for each in endless if not each.is_indirect}
                found = found - endless | {ANYWHERE}
        return found

    def run(self, stores: Iterable[Store]) -> None:
        """Take in the stores of one simple statement, where sure ones replace the old values."""
        stores, after = tuple(stores), self.copy()
        after.absorb(stores)
        sure = (after.resolve(store.target) for store in stores if store.sure)
        replaced = {
            one: set[Place]() for one, *more in filter(None, sure) if not more and _is_single(one)
        }
        # `p = p + 1` reads the old value, and `p = f()` one that the call has stored.
        for target, values in after._resolved(stores):
            after._push(replaced, target, values)
        self.contents, self.leaked = after.contents | replaced, after.leaked
        self.overwritten |= replaced.keys()
        self.is_lost = after.is_lost

    def absorb(self, stores: Iterable[Store]) -> None:
        """Take in stores that may run in any order, any number of times."""
        stores, size = tuple(stores), -1
        exact = {slot: self.contents[slot] for slot in self.overwritten}
        while size < (size := self._size()):
            self.is_lost |= size > _MOST_FACTS + len(stores)
            for target, values in self._resolved(stores):
                self.contents.setdefault(target, set()).update(values)
                self._push(exact, target, values)
                self.is_lost |= len(self.contents[target]) ** 2 > _MOST_FACTS
            self._spread_leaks()

    def _resolved(self, stores: Iterable[Store]) -> Iterator[tuple[Place, set[Place]]]:
        for store in stores:
            if store.value and not self.is_lost and (values := self.resolve(store.value)):
                yield from ((target, values) for target in self.resolve(store.target))

    def _push(self, slots: dict[Place, set[Place]], target: Place, values: set[Place]) -> None:
        for slot, held in slots.items():
            if self.overlap(slot, target):
                held |= values if target.root else {ANYWHERE}

    def _size(self) -> int:
        return len(self.leaked) + sum(map(len, self.contents.values()))

    def _spread_leaks(self) -> None:
        for target, values in self.contents.items():
            if self._is_exposed(target.holder):
                self.leaked |= {each.holder for each in values}

    def _load(self, slot: Place) -> set[Place]:
        if slot.root is None or self.is_lost:
            return {ANYWHERE}
        if slot in self.overwritten:
            return set(self.contents[slot])
        found = {slot.then(FOLLOW)} if self._has_first_value(slot) else set()
        key = self._only_name(slot)
        for target, values in self.contents.items():
            if (not key or not target.root or target.root.key == key) and self.overlap(
                slot, target
            ):
                found |= values if target.root else {ANYWHERE}
        return found

    def _only_name(self, slot: Place) -> str | None:
        """The key of a new C object, in which no location with another root lies."""
        is_plain = not self.is_fortran and not slot.is_indirect
        return slot.root.key if slot.root and is_plain and self.is_new(slot.root) else None

    def _has_first_value(self, slot: Place) -> bool:
        root = slot.root
        if root is None:
            return False
        if slot.is_indirect or root.storage == "parameter":
            return True
        starts_null = root.initialiser is None and "extern" not in root.attributes
        # In C++ a constructor may run before `main`.
        is_main = "program" in self.function.attributes and self.function.language == "c"
        return not self.is_new(root) and not (is_main and starts_null)

    def _is_exposed(self, object_: Place) -> bool:
        root = object_.root
        if root is None or self.is_lost or object_ in self.leaked:
            return True
        if object_.is_indirect or not self.is_new(root):
            return True
        return "target" in root.attributes or (self.has_internals and root.storage != "heap")


def _is_endless(location: Place) -> bool:
    """Whether it lies too far into a linked structure to be told from the rest of it."""
    if len(location.steps) < 5:
        return False
    records = [each.record for each in location.steps if isinstance(each, MemberStep)]
    return len(location.steps) > _LONGEST or any(records.count(each) > 2 for each in records)


def _is_single(location: Place) -> bool:
    """Whether it is one pointer, and not any of several."""
    root = location.root
    if root is None or root.storage == "heap" or ELEMENT in location.steps:
        return False
    return all(each.kind != "array" or is_slot for each, is_slot in location.types)
