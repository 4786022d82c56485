"""What the pointers of one function may point to.

A *location* is a Place with a fixed meaning: each "*" in it follows the value that the pointer
had when the function was entered. `PointsTo.resolve` turns a Place of the text into locations.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from s2s.analysis.model import Function, Record, Type, Variable
from s2s.analysis.places import ANYWHERE, ELEMENT, FOLLOW, MemberStep, Place, share_storage

_LONGEST = 12  # steps
_MOST_FACTS = 1500


@dataclass(frozen=True)
class Store:
    """The pointer at `target` may be set to point into `value`. A store to ANYWHERE is a leak."""

    target: Place
    value: Place | None  # None: a null pointer
    sure: bool = False  # it happens whenever its statement completes


@dataclass(eq=False)
class PointsTo:
    function: Function
    own: frozenset[Variable]  # made anew for each call
    has_internals: bool  # Fortran: internal procedures see its variables
    contents: dict[Place, set[Place]] = field(default_factory=dict)
    overwritten: set[Place] = field(default_factory=set)  # `contents` has all that they hold
    leaked: set[Place] = field(default_factory=set)  # objects that unknown code may know
    is_lost: bool = False  # there was too much to follow, so any pointer may point anywhere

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
            self.is_lost |= size > _MOST_FACTS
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
        for target, values in self.contents.items():
            if self.overlap(slot, target):
                found |= values if target.root else {ANYWHERE}
        return found

    def _has_first_value(self, slot: Place) -> bool:
        root = slot.root
        if root is None:
            return False
        if slot.is_indirect or root.storage == "parameter":
            return True
        starts_null = root.initialiser is None and "extern" not in root.attributes
        is_main = "program" in self.function.attributes and self.function.language == "c"
        return not self.is_new(root) and not (is_main and starts_null)

    def is_new(self, root: Variable) -> bool:
        """Whether it did not exist when the function was entered."""
        return root in self.own or root.storage == "heap" or root.key.startswith("value ")

    def _is_exposed(self, object_: Place) -> bool:
        root = object_.root
        if root is None or self.is_lost or object_ in self.leaked:
            return True
        if object_.is_indirect or not self.is_new(root):
            return True
        reachable = not root.attributes.isdisjoint(("target", "namelist"))
        return reachable or (self.has_internals and root.storage != "heap")

    def overlap(self, first: Place, second: Place, only_read: bool = False) -> bool:
        """`restrict` and the rules for Fortran's dummies say nothing of what is `only_read`."""
        one, path, other, other_path = first.holder, first.members, second.holder, second.members
        if one.root is None or other.root is None:
            return self._is_exposed(one) and self._is_exposed(other)
        if one.steps == other.steps and one.root.key == other.root.key:
            return not _diverge(path, other_path)
        if not (self._may_be_one(one, other) or (only_read and self._came_in(one, other))):
            return False
        if not one.is_indirect and not other.is_indirect:  # storage association
            return True
        return not (_diverge(path, other_path) or _types_differ(first, second))

    def _came_in(self, *objects: Place) -> bool:
        """Whether a caller may have given one piece of memory under all these names."""
        named = [each.root for each in objects if each.root and not each.is_indirect]
        is_given = any(each.storage == "parameter" for each in named) or len(named) < len(objects)
        return is_given and not any(map(self.is_new, named))

    def _may_be_one(self, one: Place, other: Place) -> bool:
        """Of two objects with different names."""
        assert one.root and other.root
        if not one.is_indirect and not other.is_indirect:
            return self._are_associated(one.root, other.root)
        restricted = [each for each in (one, other) if _is_restricted(each)]
        if len(restricted) == 2 and _differ_in_name(one, other):
            return False
        if any(len(each.steps) == 1 and each.root in self.own for each in restricted):
            return False
        return all(each.is_indirect or self._may_be_pointed_at(each.root) for each in (one, other))

    def _may_be_pointed_at(self, variable: Variable | None) -> bool:
        if variable is None or self.is_new(variable) or variable.storage == "constant":
            return False
        shared_with_c = any(each.startswith("bind") for each in variable.attributes)
        return (
            self.function.language != "fortran" or "target" in variable.attributes or shared_with_c
        )

    def _are_associated(self, one: Variable, other: Variable) -> bool:
        """Fortran's ways to give one piece of memory two names."""
        if share_storage(one, other):
            return True
        shared = one.attributes & other.attributes
        is_dummy = "parameter" in (one.storage, other.storage)
        return "target" in shared and is_dummy and not (self.is_new(one) or self.is_new(other))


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
    return all(each.kind != "array" or is_slot for each, is_slot in _types_along(location))


def _types_along(location: Place) -> list[tuple[Type, bool]]:
    """The declared type at the root and after each step, and whether it is a Fortran pointer."""
    assert location.root
    found = [(location.root.type, "pointer" in location.root.attributes)]
    for step in location.steps:
        type_, is_slot = found[-1]
        if isinstance(step, MemberStep) and step.member:
            found.append((step.member.type, "pointer" in step.member.attributes))
        elif step == ELEMENT or (step == FOLLOW and is_slot):
            found.append((type_, False))
        else:
            pointee = type_.element.target if step == FOLLOW else None
            found.append((pointee or Type("unknown"), False))
    return found


def _is_restricted(object_: Place) -> bool:
    return object_.is_indirect and "restrict" in _types_along(object_)[-2][0].qualifiers


def _differ_in_name(one: Place, other: Place) -> bool:
    """Whether two pointers are two: `s->a` and `t->a` may be one."""
    path, other_path = (Place(each.root, each.steps[:-1]).members for each in (one, other))
    return _diverge(path, other_path) or len(one.steps) == len(other.steps) == 1


def _diverge(path: tuple[str, ...], other: tuple[str, ...]) -> bool:
    for left, right in zip(path, other, strict=False):
        if not isinstance(left, MemberStep) or not isinstance(right, MemberStep):
            return False
        if not _is_one_struct(left.record, right.record):
            return False
        if left != right:  # members of an anonymous union, or of a parent type, are not direct
            return _lies_apart(left) and _lies_apart(right)
    return False


def _is_one_struct(one: Record | None, other: Record | None) -> bool:
    if not one or not other or one.union or other.union:
        return False
    names = [[member.name for member in each.members or ()] for each in (one, other)]
    return one is other or (one.name == other.name and names[0] == names[1])


def _lies_apart(step: MemberStep) -> bool:
    return step.record is not None and any(each.name == step for each in step.record.members or ())


def _types_differ(first: Place, second: Place) -> bool:
    """Numbers behind a pointer are not a named scalar or pointer of another type."""
    for data, named in ((first, second), (second, first)):
        (data_type, is_pointer), (type_, is_slot) = _types_along(data)[-1], _types_along(named)[-1]
        number, steps = data_type.element, named.steps
        in_union = any(
            isinstance(each, MemberStep)
            and (not _lies_apart(each) or not each.record or each.record.union)
            for each in (*named.members, *data.members)
        )
        is_number = number.kind in ("real", "complex", "integer") and (number.size or 0) > 1
        if is_number and not is_pointer and not in_union and FOLLOW not in steps[-1:]:
            is_other_number = type_.kind == "integer" and number.kind != "integer"
            if is_slot or type_.kind == "pointer" or is_other_number:
                return True
    return False
