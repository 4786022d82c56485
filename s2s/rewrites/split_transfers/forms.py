"""What each form of output can express. A predicate gives its limit in words, or None."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from s2s.analysis.aliasing import Place
from s2s.analysis.model import Construct, Index, Member, Type
from s2s.analysis.openmp.sections import (
    element_type,
    is_one_piece_in_c,
    is_passed_in_place,
    section_base,
)
from s2s.analysis.sizes import size_of
from s2s.emit.templating import Template
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.sites import Item, Site
from s2s.rewrites.split_transfers.walls import Cargo, Walls
from s2s.rewrites.split_transfers.written import written_section

_SHIM_NAMES = (
    *("s2s_copy", "s2s_issue", "s2s_issue_via", "s2s_issue_array", "s2s_job", "s2s_map"),
    *("s2s_map_always", "s2s_motion", "s2s_no_copy", "s2s_release", "s2s_update", "s2s_wait"),
    *("s2s_release_from", "s2s_transfer"),
)

# not_gfortran: its `exit data` leaves part of a dummy or automatic array mapped, and its regions
#   read freed memory after a release inside. It overlaps nothing anyway.
# members_apart: GCC, and clang before 22, map the pointer `s.x` along with `s.x[0:n]`, and cannot
#   add `s.y` to it later.
Switch = Literal["not_gfortran", "members_apart"]
RESERVED_NAMES = (*_SHIM_NAMES, *(f"s2s_{each}" for each in get_args(Switch)))

_SHIM_NAME = re.compile(rf"\b(?:{'|'.join(_SHIM_NAMES)})\b", re.IGNORECASE)
_SHIM_IMPORT = re.compile(r'include "s2s_transfer\.h"|use s2s_transfer\b', re.IGNORECASE)
_BEHAVIOUR = re.compile(r"\bcontains\b|,\s*(?:kind|len)\s*::", re.IGNORECASE)
_MAPPER = re.compile(r"\bdeclare\s+mapper\b", re.IGNORECASE)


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

    def template(self, site: Site) -> Template:
        form = "shim" if self.shim else "portable"
        return Template(f"split_transfers/{form}.{'f90' if site.is_fortran else 'c'}")

    @property
    def parts_members(self) -> bool:
        """Whether the arrays that one structure points to can be issued one by one."""
        return self.shim or self.switch == "members_apart"


def forms_for(site: Site, compiler: str | None, walls: Walls) -> Iterator[Form]:
    """The plainest first."""
    if compiler == "gcc":
        yield Form(shim=True, prefetches=site.kind != "update")
        return
    is_region = site.kind == "region"
    inside = is_region and not _mean_the_same_after(site, walls)
    troubles = (
        site.is_fortran and is_region and (inside or any(map(_leaks_in_gfortran, site.items)))
    )
    yield Form(False, is_region, inside, "not_gfortran" if troubles and not compiler else None)
    roots = [item.expr.root for item in site.items if not item.idle]
    if not site.is_fortran and site.kind != "update" and len(set(roots)) < len(roots):
        yield Form(False, True, inside, "members_apart")


def _mean_the_same_after(site: Site, walls: Walls) -> bool:
    """Whether `exit data` after a region, with the region's own items, undoes their mapping."""
    # It would detach the pointer of a structure that was mapped meanwhile.
    has_members = any(isinstance(section_base(item.expr), Member) for item in site.items)
    reads = site.reads.union(*(item.reads | item.base_pointers for item in site.items))
    return (site.is_fortran or not has_members) and not walls.changes(site.construct, reads, site)


def imports_shim(text: str) -> bool:
    return bool(_SHIM_IMPORT.search(text))


def limit(cargo: Cargo, form: Form, seams: Seams, walls: Walls) -> str | None:
    site = cargo.site
    if site.kind == "update" and any(item.motion == "from" for item in cargo.items):
        return f"{cargo.name} may share memory with an item that the directive copies back"
    if form.prefetches and (found := _prefetch_limit(cargo, form, seams)):
        return found
    if site.kind == "region" and (found := _region_limit(cargo, form, seams, walls)):
        return found
    if form.parts_members and site.kind != "update":
        for found in filter(None, (_member_limit(item, site, walls) for item in cargo.copied)):
            return found
    if not form.shim:
        if site.is_fortran and any(map(_starts_task, site.function.constructs())):
            return "`taskwait` would wait for the routine's own tasks too; try --compiler gcc"
        return None
    text = seams.source.text
    if (name := _SHIM_NAME.search(text)) and not imports_shim(text):
        return f"the file uses `{name[0]}`, one of the shim's names"
    if site.is_fortran and _is_among_threads(site):
        return "threads would share the handle; portable output overlaps in a parallel region"
    limits = (_shim_limit(item, site) for item in cargo.copied)
    return next(filter(None, limits), None)


def _prefetch_limit(cargo: Cargo, form: Form, seams: Seams) -> str | None:
    site = cargo.site
    if site.is_fortran and any(item.always for item in cargo.items):
        return f"`always` also refreshes the descriptor of {cargo.name}; use `target update`"
    if form.switch and any(item.always for item in cargo.items):
        return f"`always` ties {cargo.name} to the other members; use `target update`"
    for item in cargo.items:
        element = element_type(item.expr).element
        is_deep = _MAPPER.search(seams.source.text) or (site.is_fortran and not _is_flat(element))
        if element.kind == "record" and is_deep:
            return f"mapping {item.name} may map its components too"
    return None


def _region_limit(cargo: Cargo, form: Form, seams: Seams, walls: Walls) -> str | None:
    site, body = cargo.site, cargo.site.construct.body
    assert body
    if site.is_fortran and not site.construct.end:
        return "the region has no `end target data`"
    if body.from_macro or seams.foreign(site.lines.end, body.span.start) is not None:
        return "a macro or a preprocessor line stands at the start of the region"
    if (at := seams.redefinition(site.construct.span)) is not None:
        return f"line {seams.source.line_of(at)} may change a macro inside the region"
    home, edges = site.lines.start, () if site.is_fortran else (body.span.start, body.span.end)
    if seams.after_region(site.construct) is None or any(
        seams.conditionals.to_repeat(home, each) is None for each in edges
    ):
        return "the region's end shares its line with other code, or stands under another #if"
    if form.releases_inside and site.uses_device_addresses:
        return f"the region may change what {cargo.name} names; try --compiler gcc"
    for item in cargo.items:
        if _lies_in_structure(item):
            return f"{item.name} lies inside a structure; map the structure"
        for other in (each for each in site.items if each is not item):
            # Only the last release copies back. And if the region drops the last reference,
            # libgomp frees the mapping at the first name and reads it at the second.
            at_stake = form.releases_inside or item.copies_back or other.copies_back
            if at_stake and walls.may_share(item.data, other.data, (site.entry,)):
                return f"{item.name} may be the same memory as {other.name}; try `restrict`"
    return None


def _is_flat(type_: Type) -> bool:
    """Whether a Fortran value is just its bytes, and can be passed as `type(*)`."""
    record = type_.record
    if type_.kind != "record":
        return type_.kind != "unknown"
    if not record or not record.span or record.members is None or "class" in type_.qualifiers:
        return False
    return not _BEHAVIOUR.search(record.span.text) and all(
        not each.attributes & {"pointer", "allocatable"} and _is_flat(each.type.element)
        for each in record.members
    )


def _starts_task(construct: Construct) -> bool:
    is_target_task = construct.words[0] == "target" and construct.named("nowait")
    return bool(is_target_task or "task" in construct.words or construct.named("nogroup"))


def _leaks_in_gfortran(item: Item) -> bool:
    root = item.expr.root
    if not root or root.storage == "parameter" or root.attributes & {"associate", "result"}:
        return True
    return not root.attributes & {"allocatable", "pointer"} and size_of(root) is None


def _is_among_threads(site: Site) -> bool:
    around = site.function.constructs_around(site.construct)
    starters = {"parallel", "teams", "task", "taskloop"}
    return any(starters & set(each.words) for each in around)


def _shim_limit(item: Item, site: Site) -> str | None:
    expr = item.expr
    is_mapped = site.kind != "update"
    if not (is_passed_in_place(expr) if site.is_fortran else is_one_piece_in_c(expr, is_mapped)):
        return f"{item.name} may not be one piece of memory; portable output can split it"
    if not site.is_fortran and not written_section(item.text, expr):
        return f"a macro or `?:` hides the bounds of {item.name}; portable output can split it"
    if not is_mapped and site.is_fortran and not _is_flat(expr.type.element):
        return f"the type of {item.name} is more than plain data"
    return None


def _member_limit(item: Item, site: Site, walls: Walls) -> str | None:
    others = [each for each in site.items if each is not item]
    if _lies_in_structure(item) and any(each.expr.root == item.expr.root for each in others):
        return f"{item.name} is mapped in one piece with other members"
    pointers = frozenset[Place]().union(*(each.base_pointers for each in others))
    holds_pointers = element_type(item.expr).element.kind in ("record", "pointer", "unknown")
    if holds_pointers and walls.may_share(item.data, pointers, (site.entry,)):
        return f"{item.name} has to be mapped together with what it points to"
    return None


def _lies_in_structure(item: Item) -> bool:
    base = item.expr.base if isinstance(item.expr, Index) else item.expr
    if isinstance(base, Member) and base.member and "allocatable" in base.member.attributes:
        return False
    return any(each.members for each in item.data)
