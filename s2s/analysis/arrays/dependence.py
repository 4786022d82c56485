"""Whether a write and another access can meet, and in which iterations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from math import gcd

from s2s.analysis.accesses import Access, Interval, Subscript
from s2s.analysis.arrays.affine import Affine, Atom, limit
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Constant, Expr, Index, Member, Name, Variable
from s2s.analysis.overlap import may_overlap
from s2s.analysis.places import ANYWHERE, share_storage

ANYTHING = Access(ANYWHERE, mode="may write")  # by a statement that was not looked into
_SHARED = ("associate", "common", "equivalence", "cray pointee")


class Meeting(IntEnum):
    NEVER = 0
    SAME_ITERATION = 1
    THROUGH_POINTERS = 2  # only if pointers make them overlap, which addresses can tell
    ANYWHERE = 3


def meeting(write: Access, other: Access, indices: Iterable[str] = ()) -> Meeting:
    """With `indices`, both are made in one loop nest over those."""
    if write is ANYTHING or other is ANYTHING:
        return Meeting.ANYWHERE
    if other.what == "shape" and write.what == "values" and not _may_reshape(write, other):
        return Meeting.NEVER
    by_name = _by_name(write, other, frozenset(indices))
    if by_name < Meeting.ANYWHERE and are_associated(write, other):
        return Meeting.ANYWHERE
    is_open = by_name < Meeting.ANYWHERE or write.names == other.names
    if is_open and may_be_pointed_together(write, other):
        return Meeting.THROUGH_POINTERS
    return by_name


def crossings(
    writes: Iterable[Access], others: Iterable[Access], indices: Iterable[str]
) -> list[tuple[Access, Access]]:
    """The pairs that keep the iterations of one nest from running in any order."""
    indices = tuple(indices)
    return [
        (write, other)
        for write, other in neighbours(writes, others)
        if other is not write and meeting(write, other, indices) > Meeting.SAME_ITERATION
    ]


def may_change(writes: Iterable[Access], others: Iterable[Access]) -> bool:
    return any(meeting(*pair) for pair in neighbours(writes, others))


def neighbours(ones: Iterable[Access], others: Iterable[Access]) -> Iterator[tuple[Access, Access]]:
    """All pairs, but for those of two variables that have their storage to themselves."""
    others = tuple(others)
    by_variable: dict[str | None, list[Access]] = {}
    for other in others:
        by_variable.setdefault(_only_name(other), []).append(other)
    for one in ones:
        name = _only_name(one)
        near = (*by_variable.get(name, ()), *by_variable.get(None, ())) if name else others
        yield from ((one, other) for other in near)


def _only_name(access: Access) -> str | None:
    root = access.root
    return root.key if root and root.attributes.isdisjoint(_SHARED) and not _roams(access) else None


def are_associated(one: Access, other: Access) -> bool:
    """Through associate names, EQUIVALENCE, two views of a common block, or a Cray pointer."""
    if not one.root or not other.root or one.root == other.root:
        return False
    mine, theirs = origin(one), origin(other)
    roots = mine.names[0], theirs.names[0]
    if roots[0] == roots[1]:
        return bool(_by_name(mine, theirs, frozenset()))
    if any("cray pointee" in each.attributes for each in roots):
        return not any(map(is_generated, roots))
    return share_storage(*roots)


def may_be_pointed_together(one: Access, other: Access) -> bool:
    """Through pointers, or dummy arguments with the TARGET attribute."""
    if not (_roams(one) or _roams(other)) or _is_same_object(one, other):
        return False
    return may_overlap(one.place, other.place)


def origin(access: Access) -> Access:
    """With an associate name replaced by (at least) what it selects."""
    name = access.names[0]
    selector = name.initialiser if "associate" in name.attributes else None
    if not selector or not selector.root:
        return access
    names, section = _selected(selector)
    rest = access.section[access.start_of(1) :]
    return origin(Access(access.place, (*section, *rest), names=(*names, *access.names[1:])))


def _selected(selector: Expr) -> tuple[list[Variable], list[Subscript]]:
    """Only literal subscripts are kept: variables may have changed since the association."""
    if isinstance(selector, Name):
        return [selector.variable], [Interval()] * len(selector.variable.type.shape)
    assert isinstance(selector, Member | Index)
    names, section = _selected(selector.base)
    if isinstance(selector, Member):
        if not selector.member or "parent" in selector.member.attributes:
            return names, section
        return [*names, selector.member], [
            *section,
            *[Interval()] * len(selector.member.type.shape),
        ]
    if len(selector.subscripts) == len(names[-1].type.shape):
        for at, each in enumerate(selector.subscripts, -len(selector.subscripts)):
            if isinstance(each, Constant) and isinstance(each.value, int):
                section[at] = Affine.of(each.value)
    return names, section


def _roams(access: Access) -> bool:
    root = access.place.root
    is_given = root is not None and root.storage == "parameter" and "target" in root.attributes
    return is_given or access.place.is_indirect


def _is_same_object(one: Access, other: Access) -> bool:
    """Whether both follow the same pointers, so that names and subscripts tell the rest."""
    depth = max(_last_pointer(one), _last_pointer(other))
    if not one.names or one.names[: depth + 1] != other.names[: depth + 1]:
        return False
    before = one.start_of(depth)
    way = one.section[:before]
    is_fixed = all(isinstance(each, Affine) and not each.varies for each in way)
    return is_fixed and len(way) == before and way == other.section[:before]


def _last_pointer(access: Access) -> int:
    pointers = (at for at, each in enumerate(access.names) if "pointer" in each.attributes)
    return max(pointers, default=0)


def _may_reshape(write: Access, array: Access) -> bool:
    """Assigning a structure gives new shapes to its own allocatable and pointer components."""
    if len(array.names) < 2 or array.names == write.names:
        return False
    return write.names[-1].type.element.kind in ("record", "unknown")


def _by_name(write: Access, other: Access, indices: frozenset[str]) -> Meeting:
    depth = min(len(write.names), len(other.names))
    if not depth or write.names[:depth] != other.names[:depth]:
        return Meeting.NEVER
    pairs = [*zip(write.section, other.section, strict=False)]
    for at in range(1, depth):
        start, end = write.start_of(at), write.start_of(at + 1)
        arrays = [(each.names[: at + 1], each.section[:start]) for each in (write, other)]
        pairs[start:end] = [(_as_one(a, arrays), _as_one(b, arrays)) for a, b in pairs[start:end]]
    if any(_apart(*pair) for pair in pairs):
        return Meeting.NEVER
    if indices and indices <= _pinned(pairs):
        return Meeting.SAME_ITERATION
    return Meeting.ANYWHERE


def _as_one(subscript: Subscript, arrays: Sequence[object]) -> Subscript:
    """`u(j)%f` and `u(k)%f` can only meet if they are one array, and so have the same bounds."""
    if not isinstance(subscript, Affine):
        return subscript
    total = Affine.of(subscript.offset)
    for atom, factor in subscript.terms:
        is_bound = atom.inquiry and (atom.reads[-1].names, atom.reads[-1].section) in arrays
        total += Affine.of(Atom(str(atom.inquiry), "") if is_bound else atom) * factor
    return total


def _apart(one: Subscript, other: Subscript) -> bool:
    if _is_below(one, other) or _is_below(other, one):
        return True
    if not (isinstance(one, Affine) and isinstance(other, Affine)):
        return False
    # Indices are unrelated integers here: 2*i and 2*j + 1 never agree.
    terms = (*one.terms, *(other * -1).terms)
    fixed = sum((Affine((term,)) for term in terms if not term[0].varies), Affine())
    step = gcd(*(factor for atom, factor in (*terms, *fixed.terms) if atom.varies))
    return step > 1 and not fixed.terms and (one.offset - other.offset) % step != 0


def _is_below(one: Subscript, other: Subscript) -> bool:
    high, low = limit(one, highest=True), limit(other, highest=False)
    return high is not None and low is not None and ((low - high).constant or 0) > 0


def _pinned(pairs: list[tuple[Subscript, Subscript]]) -> set[str]:
    """The indices that have to be the same in both accesses for all subscripts to agree."""
    alike = [one for one, other in pairs if isinstance(one, Affine) and one == other]
    pinned: set[str] = set()
    for _ in alike:
        for subscript in alike:
            loose = [atom for atom, _ in subscript.terms if atom.varies - pinned]
            if len(loose) == 1 and loose[0].linear:
                pinned |= loose[0].varies
    return pinned
