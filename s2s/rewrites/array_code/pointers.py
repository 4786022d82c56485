"""The test at run time that lets pointers which do not overlap go without a temporary."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from s2s.analysis import model
from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE
from s2s.analysis.arrays.dependence import Meeting, meeting, origin
from s2s.analysis.places import is_fortran_pointer
from s2s.emit.code import Idioms, Piece
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.spelling import intrinsic, subscripted, typed
from s2s.rewrites.array_code.steps import Choice, Nest
from s2s.rewrites.array_code.variables import with_private_indices

overlap = Idioms("array_code/overlap")

Pairs = Sequence[tuple[Access, Access]]


def add_unless_crossed(draft: Draft, nest: Nest, carefully: Callable[[], None]) -> None:
    """Add the nest where its iterations are independent, and elsewhere what `carefully` adds."""
    crossed = nest.crossed
    if not crossed:
        draft.add(nest)
    elif addresses_decide(draft, nest):
        notes = [*draft.notes, "a test at run time chooses a temporary only where pointers overlap"]
        draft.tests_pointers = False
        otherwise = draft.aside(carefully)
        draft.tests_pointers, draft.notes = True, notes
        text, condition = _test(draft, nest, crossed)
        draft.add(Choice.of(text, condition, (nest,), otherwise))
    else:
        carefully()


def addresses_decide(draft: Draft, nest: Nest) -> bool:
    is_allowed = draft.on_device or (draft.tunes and draft.variables.sharer != "nobody")
    is_box = not nest.heavy and all(loop.step == ONE for loop in nest.loops)
    return (
        is_allowed
        and draft.tests_pointers
        and is_box
        and all(
            meeting(write, other, nest.indices) == Meeting.THROUGH_POINTERS
            and _has_address(write)
            and _has_address(other)
            and _have_known_sizes(write, other)
            for write, other in nest.crossed
        )
    )


def _has_address(access: Access) -> bool:
    """gfortran 12 rejects `c_loc` of an associate name for a part of a pointer's target."""
    if not access.element:
        return False
    if any(map(_is_pointer, access.names)) or not any(map(_is_pointer, origin(access).names)):
        return True
    selector = access.names[0].initialiser
    return selector is not None and is_fortran_pointer(selector)


def _is_pointer(name: model.Variable) -> bool:
    return "pointer" in name.attributes


def _have_known_sizes(one: Access, other: Access) -> bool:
    mine, theirs = _type_of(one), _type_of(other)
    same_definition = mine.record is not None and mine.record is theirs.record
    return same_definition or {mine.kind, theirs.kind} <= {*ARITHMETIC}


def _type_of(access: Access) -> model.Type:
    return access.names[-1].type.element


def _test(draft: Draft, nest: Nest, crossed: Pairs) -> tuple[Piece, Piece]:
    variables = draft.variables
    elements = [*dict.fromkeys(access.element for pair in crossed for access in pair)]
    pairs = {tuple(sorted(elements.index(each.element) + 1 for each in pair)) for pair in crossed}
    address = typed("integer", variables.from_c("c_intptr_t"))
    at, low, high = (
        variables.private(stem, address, subscripted("", [len(elements)])).text
        for stem in ("address", "low", "high")
    )
    # Elements of one type are the same or apart, so their first bytes tell.
    is_mixed = len({_type_of(each).kind for pair in crossed for each in pair}) > 1
    corners = overlap.corner(at, low, high, variables.from_c("c_loc"), elements, is_mixed)
    for loop in nest.loops:
        step = intrinsic("max", loop.last - loop.first, 1)
        corners = replace(loop, step=step).around(corners)
    corners = with_private_indices(corners, variables)
    return overlap.addresses(low, high, corners), overlap.apart(low, high, sorted(pairs))
