"""The memory outside a region that it reads and writes, and whether the host would see that."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.cost.body import holds, memory, plain, roots
from s2s.analysis.model import Name, Type, Variable
from s2s.analysis.openmp.maps import MapItem
from s2s.analysis.openmp.sharing import default_map
from s2s.analysis.places import Place
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.sizes import is_descriptor
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.legality import is_constant
from s2s.rewrites.offload_guard.region import Region, listed

_LONGEST_PATH = 16  # steps; a linked list has no end
_DEVICE_ADDRESS = re.compile(
    r"\b(?:omp_target_alloc|omp_get_mapped_ptr|use_device_ptr|use_device_addr|"
    r"acc_malloc|acc_deviceptr|(?:cuda|hip)Malloc|cuMemAlloc)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Uses:
    unmapped: tuple[Place, ...]  # may be on the device, and no clause of the region says where
    discarded: tuple[Variable, ...]  # firstprivate and written, so the host must not see that


def find_uses(region: Region) -> Uses:
    """Raises Refusal if running on the host could change what the host sees afterwards."""
    _require_no_stored_addresses(region)
    results = (place for item in region.results for place in memory(item))
    writes = _outside(region, region.effects.writes) | {*results}
    discarded = [place.root for place in _ordered(writes) if _is_discarded(region, place)]
    discarded += _written_associate_scalars(region)
    needed = {
        part
        for place in writes | _outside(region, region.effects.reads)
        for part in _stops(region, place)
    }
    unmapped = [place for place in _ordered(needed) if _needs_a_test(region, place)]
    for place in unmapped:
        _require_host_address(region, place)
    return Uses(tuple(unmapped), tuple(dict.fromkeys(filter(None, discarded))))


def spelt(place: Place) -> str:
    assert place.root
    return ".".join([place.root.name, *(step for step in place.steps if step != "*")])


def path_of(place: Place) -> list[Variable]:
    """The variable and the members on the way to a place, as far as they are known."""
    assert place.root
    path = [place.root]
    for step in place.steps:
        record = _bare(path[-1].type).record
        if step != "*" and record and (member := record.member(step)):
            path.append(member)
    return path


def _covering(region: Region, place: Place) -> list[tuple[Place, MapItem]]:
    """The items that map the place; of a structure and its member, the member."""
    found = [(whole, item) for whole, item in region.mapped if holds(whole, place)]
    longest = max((len(whole.steps) for whole, _ in found), default=0)
    return [(whole, item) for whole, item in found if len(whole.steps) == longest]


def _bare(type_: Type) -> Type:
    return _bare(type_.target) if type_.target else type_


def _ordered(found: Iterable[Place]) -> list[Place]:
    return sorted(found, key=repr)


def _outside(region: Region, found: Iterable[Place]) -> set[Place]:
    """The places in the names of the code around the region: its own pointers are followed."""
    nodes = region.construct.all_nodes()
    named = {root for node in nodes if isinstance(node, Name) for root in roots(node)}
    pending, seen = [*map(plain, found)], set()
    while pending:
        place = pending.pop()
        if not place.root or len(place.steps) > _LONGEST_PATH:
            message = "it uses memory through a pointer whose target is not known"
            raise region.refusal(rules.UNKNOWN_RANGE, message)
        if place not in seen:
            seen.add(place)
            pending += _redirected(region, place)
    return {each for each in seen if each.root in named and not _is_own(region, each.root)}


def _redirected(region: Region, place: Place) -> Iterator[Place]:
    """What else the place may be, because the region sets a pointer on the way to it."""
    for store in region.effects.stores:
        pointer = plain(store.target)
        way = (*pointer.steps, "*")
        if store.value and pointer.root == place.root and place.steps[: len(way)] == way:
            yield plain(store.value).then(*place.steps[len(way) :])


def _require_no_stored_addresses(region: Region) -> None:
    for target in _ordered(each.target for each in region.effects.stores if each.value):
        if target.is_indirect or (_outside(region, [target]) and not _is_copied(region, target)):
            message = "it stores addresses, and those differ between the host and the device"
            raise region.refusal(rules.PLACE_MATTERS, message)


def _is_copied(region: Region, place: Place) -> bool:
    assert place.root
    is_private = place.root in listed(region.constructs, "private", "firstprivate")
    return is_private or (
        region.sharing(place.root) == "firstprivate" and not _covering(region, place)
    )


def _is_own(region: Region, variable: Variable) -> bool:
    """Whether it is private or a constant."""
    if (
        variable in region.body.locals
        or region.sharing(variable) == "private"
        or is_constant(variable)
    ):
        return True
    return variable in region.indices and not _covering(region, Place(variable))


def _is_discarded(region: Region, place: Place) -> bool:
    """Whether the write goes to a firstprivate copy. Raises Refusal if it goes to a mapped one
    that is not copied back."""
    assert place.root
    items = [item for _, item in _covering(region, place)]
    parts = [item for part, item in region.mapped if holds(place, part)]
    if not items and "*" in place.steps:
        aliasing = region.project.analysis(Aliasing)
        parts += (
            item
            for other, item in region.mapped
            if aliasing.may_overlap(place, other, region.function, [region.construct])
        )
    copied_out = {item.expression.text for item in region.items if item.copied_out}
    for item in (*items, *parts):
        if (text := item.expression.text) not in copied_out:
            message = (
                f"it may write `{text}`, which is not copied back; if it can be, map it `tofrom`"
            )
            raise region.refusal(rules.DEVICE_WRITE, message)
    if items or ("*" in place.steps and not region.is_fortran):
        return False
    sharing = region.sharing(place.root)
    if sharing == "mapped" and default_map(place.root, region.construct) in ("to", "alloc"):
        message = f"it writes `{spelt(place)}`, which `defaultmap` does not copy back"
        raise region.refusal(rules.DEVICE_WRITE, message)
    return sharing in ("firstprivate", "differs")


def _written_associate_scalars(region: Region) -> Iterator[Variable]:
    """They count as scalars, and so as firstprivate, whatever their selectors are part of."""
    for variable in region.body.changes:
        is_scalar = "associate" in variable.attributes and variable.type.kind != "array"
        if is_scalar and variable not in listed([region.construct], "map") | region.body.locals:
            yield variable


def _stops(region: Region, place: Place) -> Iterator[Place]:
    """The place, and in C each pointer on the way to it."""
    if not region.is_fortran:
        stars = (at for at, step in enumerate(place.steps) if step == "*")
        yield from (Place(place.root, place.steps[:at]) for at in stars)
    yield place


def _needs_a_test(region: Region, place: Place) -> bool:
    assert place.root
    if "equivalence" in place.root.attributes:
        message = f"`{place.root.name}` shares its storage through `equivalence`"
        raise region.refusal(rules.UNKNOWN_RANGE, message)
    if items := _covering(region, place):
        beyond = path_of(place)[len(path_of(items[0][0])) :]
        return any(map(is_descriptor, beyond))  # allocated, and so mapped, apart from its parent
    return "*" in place.steps or region.sharing(place.root) != "firstprivate"


def _require_host_address(region: Region, place: Place) -> None:
    """A pointer that no clause names keeps its value, which may be an address on the device."""
    if "*" in place.steps and (maker := region.project.analysis(_device_address_maker)):
        message = (
            f"no clause maps what `{spelt(place)}` points at, and the program makes device "
            f"addresses with `{maker}`; if this is host data, name its section in a map clause"
        )
        raise region.refusal(rules.DEVICE_DATA, message)


def _device_address_maker(project: Project) -> str | None:
    """The first such word in the program, but for those that s2s wrote."""
    for source in project.analysis(Program).sources:
        for match in _DEVICE_ADDRESS.finditer(source.text):
            line = source.text[source.line_start(match.start()) : source.line_end(match.start())]
            if "s2s_" not in line.lower():
                return match[0]
    return None
