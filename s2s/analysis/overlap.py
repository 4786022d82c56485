"""Whether two places may be the same memory, by the rules of the languages.

`PointsTo` adds what a function does with its pointers, and `Aliasing` what its callers do.
"""

from __future__ import annotations

from s2s.analysis.model import Record, Variable
from s2s.analysis.places import FOLLOW, NUMBERS, MemberStep, Place, share_storage


class Overlap:
    is_fortran = True
    own: frozenset[Variable]  # made anew for each call

    def is_new(self, root: Variable) -> bool:
        """Whether it did not exist when the pointers had the values that each "*" follows."""
        return root in self.own or root.storage == "heap" or root.key.startswith("value ")

    def _is_exposed(self, object_: Place) -> bool:
        """Whether unknown code may reach it."""
        raise NotImplementedError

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
        is_flat = not any(map(_may_hold_its_own_type, (*path[:1], *other_path[:1])))
        return not ((is_flat and _diverge(path, other_path)) or types_differ(first, second))

    def _came_in(self, *objects: Place) -> bool:
        """Whether a caller may have given one piece of memory under all these names."""
        named = [each.root for each in objects if each.root and not each.is_indirect]
        is_given = any(each.storage == "parameter" for each in named) or len(named) < len(objects)
        return is_given and not any(map(self._is_local, named))

    def _is_local(self, variable: Variable) -> bool:
        return self.is_new(variable)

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
        return not self.is_fortran or "target" in variable.attributes or shared_with_c

    def _are_associated(self, one: Variable, other: Variable) -> bool:
        """Fortran's ways to give one piece of memory two names."""
        if share_storage(one, other):
            return True
        shared = one.attributes & other.attributes
        is_dummy = "parameter" in (one.storage, other.storage)
        return "target" in shared and is_dummy and not (self.is_new(one) or self.is_new(other))


class _InOneStatement(Overlap):
    own = frozenset()

    def _is_exposed(self, object_: Place) -> bool:
        root = object_.root
        if root is None or object_.is_indirect:
            return True
        has_a_way_in = not root.attributes.isdisjoint(("target", "equivalence"))
        return has_a_way_in or root.storage == "global" or root.in_host

    def _is_local(self, variable: Variable) -> bool:
        return variable.storage in ("automatic", "heap") and not variable.in_host


def may_overlap(first: Place, second: Place, *, only_read: bool = False) -> bool:
    """For the operands of Fortran's array statements, whatever was done before them.

    As compilers do there, it takes a pointer to have the type of its target.
    """
    if not _InOneStatement().overlap(first, second, only_read):
        return False
    if only_read or not first.root or not second.root or share_storage(first.root, second.root):
        return True
    return not _are_typed_apart(first, second)


def _are_typed_apart(first: Place, second: Place) -> bool:
    ends = [each.types[-1] for each in (first, second)]
    kinds = {type_.element.kind for type_, _ in ends}
    if kinds & {"record", "unknown"} or any(is_pointer for _, is_pointer in ends):
        return False
    # Kinds are not compared: an edit or a compiler flag can make them equal.
    if len(kinds) == 2 and kinds != {"real", "complex"}:
        return True
    # Two components keep their names, wherever the structures that hold them may be.
    names = {_last_name(each) for each in (first, second)}
    return len(names) == 2 and None not in names


def _last_name(place: Place) -> str | None:
    """None if a pointer or a dummy gives it this name, so that it may have any other."""
    assert place.root
    if place.members:
        return place.members[-1]
    return None if place.is_indirect or place.root.storage == "parameter" else place.root.key


def _may_hold_its_own_type(step: str) -> bool:
    """Then `p%x` may be `q%next%x`."""
    member = step.member if isinstance(step, MemberStep) else None
    return bool(member and "allocatable" in member.attributes and member.type.element.record)


def _is_restricted(object_: Place) -> bool:
    return object_.is_indirect and "restrict" in object_.types[-2][0].qualifiers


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
    return one is other or (one.name == other.name and one.member_names == other.member_names)


def _lies_apart(step: MemberStep) -> bool:
    return step.record is not None and f" {step} " in step.record.member_names


def types_differ(first: Place, second: Place) -> bool:
    """Numbers behind a pointer are not a named scalar or pointer of another type."""
    for data, named in ((first, second), (second, first)):
        (data_type, is_pointer), (type_, is_slot) = data.types[-1], named.types[-1]
        number, steps = data_type.element, named.steps
        in_union = any(
            isinstance(each, MemberStep)
            and (not _lies_apart(each) or not each.record or each.record.union)
            for each in (*named.members, *data.members)
        )
        is_number = number.kind in ("real", "complex", "integer") and (number.size or 0) > 1
        if _is_kept_by_container(named) and data_type.kind in ("pointer", *NUMBERS):
            return data.steps[-1:] != steps[-1:] and (data_type.size or 0) > 1
        if is_number and not is_pointer and not in_union and FOLLOW not in steps[-1:]:
            is_other_number = type_.kind == "integer" and number.kind != "integer"
            if is_slot or type_.kind == "pointer" or is_other_number:
                return True
    return False


def _is_kept_by_container(place: Place) -> bool:
    """A vector's own pointer and size, of which no address can be taken."""
    last = place.steps[-1] if place.steps else ""
    member = last.member if isinstance(last, MemberStep) and last.endswith("()") else None
    return member is not None and member.type.kind != "array"


def differ_in_type(*memory: Place) -> bool:
    """Of Fortran: an integer dummy and a real one are two arrays, even if nobody writes them."""
    dummies = [e.root for e in memory if e.root and not e.steps and e.root.storage == "parameter"]
    kinds = {each.type.element.kind for each in dummies}
    return len(kinds) == 2 and kinds < {*NUMBERS} and kinds != {"real", "complex"}
