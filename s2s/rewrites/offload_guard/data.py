"""The memory outside a region that it reads and writes, and whether the host would see that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.model import Name, Type, Variable
from s2s.analysis.openmp.clauses import USE_DEVICE
from s2s.analysis.openmp.device_addresses import DeviceAddresses
from s2s.analysis.openmp.maps import MapItem
from s2s.analysis.openmp.sharing import default_map
from s2s.analysis.places import Place
from s2s.analysis.sizes import is_descriptor
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.legality import is_constant
from s2s.rewrites.offload_guard.region import TargetRegion, listed, memory, plain

_LONGEST_PATH = 16  # steps; a linked list has no end


class OutsideData:
    """Raises Refusal if running on the host could change what the host sees afterwards.

    `unmapped` may be on the device, and no clause of the region says where.
    `discarded` are firstprivate and written, so the host must not see that.
    """

    def __init__(self, region: TargetRegion) -> None:
        self._region = region
        names = [node for node in region.construct.all_nodes() if isinstance(node, Name)]
        self._named = {place.root for node in names for place in memory(node)}
        self._copied_out = {item.expression.text for item in region.items if item.copied_out}
        self._require_no_stored_addresses()
        results = (place for item in region.results for place in memory(item))
        writes = self._outside(region.effects.writes) | {*results}
        discarded = [place.root for place in _ordered(writes) if self._is_discarded(place)]
        discarded += self._associate_scalars_written(names)
        used = writes | self._outside(region.effects.reads)
        needed = _ordered({part for place in used for part in _stops(region, place)})
        self.unmapped = tuple(filter(self._needs_a_test, needed))
        self.discarded = tuple(dict.fromkeys(filter(None, discarded)))
        self._require_host_addresses(needed)

    def _covering(self, place: Place) -> list[tuple[Place, MapItem]]:
        """The items that map the place; of a structure and its member, the member."""
        found = [each for each in self._region.mapped.get(place.root, ()) if _holds(each[0], place)]
        longest = max((len(whole.steps) for whole, _ in found), default=0)
        return [(whole, item) for whole, item in found if len(whole.steps) == longest]

    def _outside(self, found: Iterable[Place]) -> set[Place]:
        """The places in the names of the code around the region: its own pointers are followed."""
        pending, seen = [*map(plain, found)], set()
        while pending:
            place = pending.pop()
            if not place.root or len(place.steps) > _LONGEST_PATH:
                message = "it uses memory through a pointer whose target is not known"
                raise self._region.refusal(rules.UNKNOWN_RANGE, message)
            if place not in seen:
                seen.add(place)
                pending += self._redirected(place)
        return {each for each in seen if each.root in self._named and not self._is_own(each)}

    def _redirected(self, place: Place) -> Iterator[Place]:
        """What else the place may be, because the region sets a pointer on the way to it."""
        for pointer, value in self._stored.get(place.root, ()):
            way = (*pointer.steps, "*")
            if place.steps[: len(way)] == way:
                yield value.then(*place.steps[len(way) :])

    @cached_property
    def _stored(self) -> dict[Variable | None, list[tuple[Place, Place]]]:
        """The pointers that the region sets, by their variables, each with its value."""
        found: dict[Variable | None, list[tuple[Place, Place]]] = {}
        for store in self._region.effects.stores:
            if store.value:
                pair = plain(store.target), plain(store.value)
                found.setdefault(store.target.root, []).append(pair)
        return found

    def _require_no_stored_addresses(self) -> None:
        region = self._region
        private = listed(region.constructs, "private", "firstprivate")
        for target in _ordered(each for pairs in self._stored.values() for each, _ in pairs):
            root = target.root
            is_copy = root in private or (
                root and region.sharing(root) == "firstprivate" and not self._covering(target)
            )
            if target.is_indirect or (self._outside([target]) and not is_copy):
                message = "it stores addresses, and those differ between the host and the device"
                raise region.refusal(rules.PLACE_MATTERS, message)

    def _is_own(self, place: Place) -> bool:
        """Whether its variable is private or a constant."""
        region, variable = self._region, place.root
        assert variable
        if variable in region.changes.locals or region.sharing(variable) == "private":
            return True
        is_index = variable in region.indices and not self._covering(Place(variable))
        return is_index or is_constant(variable)

    def _is_discarded(self, place: Place) -> bool:
        """Whether the write goes to a firstprivate copy. Raises Refusal if it goes to a mapped one
        that is not copied back."""
        assert place.root
        region = self._region
        items = [item for _, item in self._covering(place)]
        parts = [item for part, item in region.mapped.get(place.root, ()) if _holds(place, part)]
        if not items and "*" in place.steps:
            aliasing, among = region.project.analysis(Aliasing), [region.construct]
            parts += (
                item
                for other, item in self._exposed_and_not_copied_out
                if aliasing.may_overlap(place, other, region.function, among)
            )
        for text in (item.expression.text for item in (*items, *parts)):
            if text not in self._copied_out:
                cause = f"it may write `{text}`, which is not copied back"
                raise region.refusal(rules.DEVICE_WRITE, cause, "if it can be, map it `tofrom`")
        if items or ("*" in place.steps and not region.is_fortran):
            return False
        sharing = region.sharing(place.root)
        if sharing == "mapped" and default_map(place.root, region.construct) in ("to", "alloc"):
            message = f"it writes `{spelt(place)}`, which `defaultmap` does not copy back"
            raise region.refusal(rules.DEVICE_WRITE, message)
        return sharing in ("firstprivate", "differs")

    @cached_property
    def _exposed_and_not_copied_out(self) -> list[tuple[Place, MapItem]]:
        region = self._region
        aliasing = region.project.analysis(Aliasing)
        return [
            (place, item)
            for root, pairs in region.mapped.items()
            for place, item in pairs
            if item.expression.text not in self._copied_out
            if not root or place.is_indirect or aliasing.address_taken(root, region.function)
        ]

    def _associate_scalars_written(self, names: Iterable[Name]) -> Iterator[Variable]:
        """They count as scalars, and so as firstprivate, whatever their selectors are part of."""
        region = self._region
        left_out = listed([region.construct], "map") | region.changes.locals
        written = {place.root for place in region.effects.writes}
        for name in names:
            is_scalar = "associate" in name.variable.attributes and name.type.kind != "array"
            if is_scalar and name.variable not in left_out:
                is_written = any(place.root in written for place in memory(name))
                yield from [name.variable] * is_written

    def _needs_a_test(self, place: Place) -> bool:
        assert place.root
        if "equivalence" in place.root.attributes:
            message = f"`{place.root.name}` shares its storage through `equivalence`"
            raise self._region.refusal(rules.UNKNOWN_RANGE, message)
        if "reference" in place.root.attributes and not place.steps:
            return False  # it has no address of its own
        if items := self._covering(place):
            beyond = path_of(place)[len(path_of(items[0][0])) :]
            return any(
                map(is_descriptor, beyond)
            )  # allocated, and so mapped, apart from its parent
        return "*" in place.steps or self._region.sharing(place.root) != "firstprivate"

    def _require_host_addresses(self, needed: Iterable[Place]) -> None:
        """The presence test fails for an address on the device, so the host would use it.

        A map clause shows that its item is the host's, unless `use_device_addr` says otherwise.
        """
        region, unmapped = self._region, set(self.unmapped)
        addresses = region.project.analysis(DeviceAddresses)
        around = listed(region.function.constructs_around(region.construct), *USE_DEVICE)
        for place in needed:
            maker = addresses.maker(place, region.construct, region.function)
            is_known = place.root in around or (maker in USE_DEVICE and not addresses.is_lost)
            if maker and (is_known or place in unmapped):
                cause = f"`{spelt(place)}` may have a device address, from `{maker}`"
                cure = "" if is_known else "if this is host data, name its section in a map clause"
                raise region.refusal(rules.DEVICE_DATA, cause, cure)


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


def _holds(outer: Place, inner: Place) -> bool:
    """Whether `inner` is `outer` or a part of it, with no pointer between."""
    shared, rest = inner.steps[: len(outer.steps)], inner.steps[len(outer.steps) :]
    return shared == outer.steps and "*" not in rest


def _bare(type_: Type) -> Type:
    return _bare(type_.target) if type_.target else type_


def _ordered(found: Iterable[Place]) -> list[Place]:
    return sorted(found, key=repr)


def _stops(region: TargetRegion, place: Place) -> Iterator[Place]:
    """The place, and in C each pointer on the way to it."""
    if not region.is_fortran:
        stars = (at for at, step in enumerate(place.steps) if step == "*")
        yield from (Place(place.root, place.steps[:at]) for at in stars)
    yield place
