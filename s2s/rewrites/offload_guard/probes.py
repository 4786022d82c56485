"""Choose the addresses that tell whether a region's data is on the device.

A mapped item is on the device wholly or not at all, so its first element tells. Other data may
be there in part, but then the region keeps within that part: any element that it is sure to use
tells.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from s2s.analysis.cost.body import (
    is_fragile,
    is_reusable,
    links,
    memory,
    operand,
    roots,
    subscripts_of,
)
from s2s.analysis.model import Expr, Index, Member, Range
from s2s.analysis.places import Place
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.mentions import (
    Mention,
    find_mentions,
    require_one_block_for_each_place,
)
from s2s.rewrites.offload_guard.region import Region
from s2s.rewrites.offload_guard.uses import Uses, path_of, spelt
from s2s.rewrites.offload_guard.wholeness import is_unshared_local, is_whole_in_the_program
from s2s.rewrites.offload_guard.witnesses import (
    Address,
    Probe,
    Runs,
    Witness,
    address_of,
    find_witness,
)


def choose_probes(region: Region, uses: Uses) -> tuple[Probe, ...]:
    """In an order in which each reads only what those before it found to be on the host."""
    mentions = find_mentions(region)
    require_one_block_for_each_place(region, mentions)
    direct = [
        address_of(region, item.expression, _first(region, item.expression))
        for item in region.items
    ]
    witnesses = {}
    for place in uses.unmapped:
        found = _test_for(region, place, mentions)
        if isinstance(found, Witness):
            witnesses[place] = found
        elif found:
            direct.append(found)
    probes = [Probe(tuple(dict.fromkeys(direct)))] if direct else []
    while witnesses:
        ready = [place for place, each in witnesses.items() if not each.reads & witnesses.keys()]
        if not ready:
            raise _no_witness(region, next(iter(witnesses)))
        probes += _merged(witnesses.pop(place).probe for place in ready)
    return tuple(probes)


def _merged(probes: Iterable[Probe]) -> list[Probe]:
    groups: dict[tuple[tuple[Runs, ...], tuple[Runs, ...]], dict[Address, None]] = {}
    for each in probes:
        groups.setdefault((each.reached, each.valid), {}).update(dict.fromkeys(each.addresses))
    return [Probe(tuple(addresses), *tests) for tests, addresses in groups.items()]


def _test_for(
    region: Region, place: Place, mentions: Sequence[Mention]
) -> Address | Witness | None:
    assert place.root
    own = [each for each in mentions if memory(each.node) == {place}]
    related = [each for each in mentions if place.root in roots(each.node)]
    if region.is_fortran and not any(_may_reach(each.node, place) for each in related):
        return None  # only its shape is asked for
    if own and all(_is_one_object(region, each.node) for each in own):
        return address_of(region, own[0].node, own[0].node.text)
    path = path_of(place)
    is_direct = "*" not in place.steps and not any(map(is_descriptor, path[1:]))
    if is_direct and is_unshared_local(region, place.root):
        return Address(place.root.name, place.root.name, place.root.type.element.kind == "record")
    if is_direct and not any(each.type.shape or each.bits for each in path):
        text = ("%" if region.is_fortran else ".").join(each.name for each in path)
        return Address(text, place.root.name, path[-1].type.kind == "record")
    if witness := find_witness(region, place, own, related):
        return witness
    if whole := _whole(region, place):
        return whole
    raise _no_witness(region, place)


def _may_reach(designator: Expr, place: Place) -> bool:
    return any(place.steps[: len(each.steps)] == each.steps for each in memory(designator))


def _no_witness(region: Region, place: Place) -> Refusal:
    message = (
        f"no element of `{spelt(place)}` is sure to be used, and it may be on the device in "
        "part; name its section in a map clause"
    )
    return region.refusal(rules.UNKNOWN_RANGE, message)


def _is_one_object(region: Region, node: Expr) -> bool:
    """Whether it is `x`, `s.x` or `p->x`, whose address can be found whatever the data holds."""
    if subscripts_of(node) or not is_reusable(node) or not region.body.has_fixed_address(node):
        return False
    if region.is_fortran:
        return node.type.kind != "array" and not (
            isinstance(node, Member) and is_fragile(node.base)
        )
    hops = [each for each in links(node) if isinstance(each, Index)]
    is_bit_field = isinstance(node, Member) and node.member and node.member.bits
    if node.type.kind == "array" or is_bit_field or len(hops) > 1:
        return False
    return all(region.body.is_fixed(each.base) for each in hops)


def _whole(region: Region, place: Place) -> Address | None:
    """The array, structure or C pointer that the place lies in, if its start tells."""
    assert place.root
    root, path = place.root, path_of(place)
    if region.is_fortran:
        held = max(at for at, each in enumerate(path) if not at or is_descriptor(each))
        parents, whole = path[:held], path[held]
        if any(is_descriptor(v) or v.type.shape or "optional" in v.attributes for v in parents):
            return None
        text = "%".join(each.name for each in (*parents, whole))
    elif "*" not in place.steps:
        whole, text = root, root.name
    elif place.steps == ("*",) and root.type.kind == "pointer":
        whole, text = root, f"{root.name}[0]"
    else:
        return None
    if not is_whole_in_the_program(region, root):
        return None
    return Address(text, root.name, whole.type.element.kind == "record")


def _first(region: Region, item: Expr) -> str:
    """The first element of a C section. Fortran's sections can be passed as they are."""
    if region.is_fortran or not isinstance(item, Index) or not item.subscripts:
        return item.text
    subscript = item.subscripts[0]
    lower = subscript.lower if isinstance(subscript, Range) else subscript
    return f"{operand(_first(region, item.base))}[{lower.text if lower else 0}]"
