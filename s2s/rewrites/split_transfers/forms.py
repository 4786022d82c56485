"""What each form of output can express. A predicate gives its limit in words, or None."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from s2s.analysis.generated import generated_names, shim_names
from s2s.analysis.model import Expr, Index, Member, Type
from s2s.analysis.openmp.sections import (
    base_pointer,
    element_type,
    is_one_piece_in_c,
    is_passed_in_place,
    section_base,
    starts_past_base,
)
from s2s.analysis.places import Place
from s2s.analysis.sizes import is_descriptor, size_of
from s2s.emit.templating import Template
from s2s.rewrites.split_transfers.blockers import Blockers, ItemGroup
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.transfers import Transfer, TransferItem
from s2s.rewrites.split_transfers.written import written_section

# not_gfortran: its `exit data` leaves part of a dummy or automatic array mapped, and stops at
#   a component; its regions read freed memory after a release inside. It overlaps nothing anyway.
# members_apart: GCC, and clang before 22, map the pointer `s.x` along with `s.x[0:n]`, and cannot
#   add `s.y` to it later.
Switch = Literal["not_gfortran", "members_apart"]
RESERVED_NAMES = tuple(f"s2s_{each}" for each in get_args(Switch))

_HIGHEST_RANK = 7  # of the Fortran shim
_SHIM_IMPORT = re.compile(r'include "s2s_transfer\.h"|use s2s_transfer\b', re.IGNORECASE)
_BEHAVIOUR = re.compile(r"\bcontains\b|,\s*(?:kind|len)\s*::", re.IGNORECASE)


@dataclass(frozen=True)
class Form:
    """How one directive is split.

    With `prefetches`, the issue takes a reference of its own, the user's directive runs after the
    wait and finds the data present, and the extra reference is then dropped. Without, the issue
    takes the directive's place. A region's extra reference is dropped after its end, or with
    `releases_inside` at the start of its body.
    """

    shim: bool
    prefetches: bool
    releases_inside: bool = False
    # Under some compilers an `if` clause with this constant turns the issue and the release off.
    switch: Switch | None = None

    def template(self, transfer: Transfer) -> Template:
        form = "shim" if self.shim else "portable"
        return Template(f"split_transfers/{form}.{'f90' if transfer.is_fortran else 'c'}")

    @property
    def parts_members(self) -> bool:
        """Whether the arrays that one structure points to can be issued one by one."""
        return self.shim or self.switch == "members_apart"


def forms_for(transfer: Transfer, compiler: str | None, blockers: Blockers) -> Iterator[Form]:
    """The plainest first."""
    is_region = transfer.kind == "region"
    if compiler == "gcc":
        yield Form(shim=True, prefetches=transfer.kind != "update")
        return
    inside = is_region and not _mean_the_same_after(transfer, blockers)
    troubles = (
        transfer.is_fortran
        and is_region
        and (inside or any(map(_leaks_in_gfortran, transfer.items)))
    )
    yield Form(False, is_region, inside, "not_gfortran" if troubles and not compiler else None)
    roots = [item.expression.root for item in transfer.items if not item.idle]
    if not transfer.is_fortran and transfer.kind != "update" and len(set(roots)) < len(roots):
        yield Form(False, True, inside, "members_apart")


def _mean_the_same_after(transfer: Transfer, blockers: Blockers) -> bool:
    """Whether `exit data` after a region, with the region's own items, undoes their mapping."""
    if blockers.may_change_default_device(transfer.construct):
        return False
    # It would detach the pointer of a structure that was mapped meanwhile.
    has_members = any(isinstance(section_base(item.expression), Member) for item in transfer.items)
    reads = transfer.reads.union(*(item.reads | item.base_pointers for item in transfer.items))
    return (transfer.is_fortran or not has_members) and not blockers.changes(
        transfer.construct, reads, transfer
    )


def limit(group: ItemGroup, form: Form, seams: Seams, blockers: Blockers) -> str | None:
    transfer = group.transfer
    if transfer.kind == "update" and any(item.direction == "from" for item in group.items):
        return f"{group.name} may share memory with an item that the directive copies back"
    if form.prefetches and (found := _prefetch_limit(group, form)):
        return found
    if transfer.kind == "region" and (found := _region_limit(group, form, seams, blockers)):
        return found
    if form.parts_members and transfer.kind != "update":
        for found in filter(
            None, (_member_limit(item, transfer, blockers) for item in group.copied)
        ):
            return found
    if not form.shim:
        if transfer.function.attributes & {"constructor", "destructor"}:
            return "g++ 12 crashes on the wait in a constructor or destructor; try --compiler gcc"
        return None
    names = generated_names(seams.source) & shim_names("s2s_transfer")
    if names and not _SHIM_IMPORT.search(seams.source.text):
        return f"the file uses `{min(names)}`, one of the shim's names"
    if transfer.is_fortran and _is_among_threads(transfer):
        return "threads would share the handle; portable output overlaps in a parallel region"
    limits = (_shim_limit(item, transfer) for item in group.copied)
    return next(filter(None, limits), None)


def _prefetch_limit(group: ItemGroup, form: Form) -> str | None:
    transfer = group.transfer
    if transfer.is_fortran and any(item.always for item in group.items):
        return f"`always` also refreshes the descriptor of {group.name}; use `target update`"
    if form.switch and any(item.always for item in group.items):
        return f"`always` ties {group.name} to the other members; use `target update`"
    for item in group.items:
        element = element_type(item.expression).element
        if element.kind == "record" and transfer.is_fortran and not _is_flat(element):
            return f"mapping {item.name} may map its components too"
    return None


def _region_limit(group: ItemGroup, form: Form, seams: Seams, blockers: Blockers) -> str | None:
    transfer, body = group.transfer, group.transfer.construct.body
    assert body
    if transfer.is_fortran and not transfer.construct.end:
        return "the region has no `end target data`"
    if body.from_macro or seams.foreign(transfer.lines.end, body.span.start) is not None:
        return "a macro or a preprocessor line stands at the start of the region"
    if (at := seams.redefinition(transfer.construct.span)) is not None:
        return f"line {seams.source.line_of(at)} may change a macro inside the region"
    home, edges = (
        transfer.lines.start,
        () if transfer.is_fortran else (body.span.start, body.span.end),
    )
    if seams.after_region(transfer.construct) is None or any(
        seams.conditionals.to_repeat(home, each) is None for each in edges
    ):
        return "the region's end shares its line with other code, or stands under another #if"
    if form.releases_inside and transfer.uses_device_addresses:
        return f"the region may change what {group.name} names; try --compiler gcc"
    if blockers.may_unmap(transfer):
        # libgomp would free a mapping that the issue made, and read it at the region's end.
        return f"the region may unmap {group.name}, itself or in a routine without source"
    for item in group.items:
        if _lies_in_structure(item):
            return f"{item.name} lies inside a structure; map the structure"
        for other in (each for each in transfer.items if each is not item):
            if blockers.are_laid_out_together(item, other):
                return f"{item.name} is in one block of storage with {other.name}"
            # Only the last release copies back. And if the region holds the last reference,
            # libgomp frees the mapping at the first name and reads it at the second.
            at_stake = form.releases_inside or item.copied_out or other.copied_out
            if at_stake and blockers.may_share(item.places, other.places, (transfer.entry,)):
                return f"{item.name} may be the same memory as {other.name}; try `restrict`"
    return None


def _is_flat(type_: Type) -> bool:
    """Whether a Fortran value is just its bytes."""
    record = type_.record
    if type_.kind != "record":
        return type_.kind != "unknown"
    if not record or not record.span or record.members is None or "class" in type_.qualifiers:
        return False
    return not _BEHAVIOUR.search(record.span.text) and all(
        not is_descriptor(each) and _is_flat(each.type.element) for each in record.members
    )


def _leaks_in_gfortran(item: TransferItem) -> bool:
    root = item.expression.root
    if isinstance(section_base(item.expression), Member):
        return True
    if not root or root.storage == "parameter" or root.attributes & {"associate", "result"}:
        return True
    return not is_descriptor(root) and size_of(root) is None


def _is_among_threads(transfer: Transfer) -> bool:
    around = transfer.function.constructs_around(transfer.construct)
    starters = {"parallel", "teams", "task", "taskloop"}
    return any(starters & set(each.words) for each in around)


def _shim_limit(item: TransferItem, transfer: Transfer) -> str | None:
    expr = item.expression
    is_mapped = transfer.kind != "update"
    if not (
        is_passed_in_place(expr) if transfer.is_fortran else is_one_piece_in_c(expr, is_mapped)
    ):
        return f"{item.name} may not be one piece of memory; portable output can split it"
    if not transfer.is_fortran and not written_section(item.text, expr):
        return f"a macro or `?:` hides the bounds of {item.name}; portable output can split it"
    if is_mapped and not transfer.is_fortran and _loses_its_base(expr):
        return f"{item.name} may start inside its variable; portable output can split it"
    if transfer.is_fortran and len(expr.type.shape) > _HIGHEST_RANK:
        return f"{item.name} has over {_HIGHEST_RANK} dimensions; portable output can split it"
    if not is_mapped and transfer.is_fortran and not _is_flat(expr.type.element):
        return f"the type of {item.name} is more than plain data"
    return None


def _loses_its_base(item: Expr) -> bool:
    """Under clang a kernel finds an item through a pointer below it only by the base that it
    was mapped with. The shim learns that from the address of a pointer."""
    pointer = base_pointer(item)
    has_address = pointer and not (pointer.named and "register" in pointer.named.attributes)
    return starts_past_base(item) and not has_address


def _member_limit(item: TransferItem, transfer: Transfer, blockers: Blockers) -> str | None:
    holds_pointers = element_type(item.expression).element.kind in ("record", "pointer", "unknown")
    if not holds_pointers and not _lies_in_structure(item):
        return None
    others = [each for each in transfer.items if each is not item]
    if _lies_in_structure(item) and any(
        each.expression.root == item.expression.root for each in others
    ):
        return f"{item.name} is mapped in one piece with other members"
    pointers = frozenset[Place]().union(*(each.base_pointers for each in others))
    if holds_pointers and blockers.may_share(item.places, pointers, (transfer.entry,)):
        return f"{item.name} has to be mapped together with what it points to"
    return None


def _lies_in_structure(item: TransferItem) -> bool:
    base = item.expression.base if isinstance(item.expression, Index) else item.expression
    if isinstance(base, Member) and base.member and "allocatable" in base.member.attributes:
        return False
    return any(each.members for each in item.places)
