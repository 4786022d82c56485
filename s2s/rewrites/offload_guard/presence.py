"""Choose the addresses that tell whether a region's data is on the device.

A mapped item is on the device wholly or not at all, so its first element tells. Other data may
be there in part, but then the region keeps within that part: any element that it is sure to use
tells.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from s2s.analysis.cxx.lowering import is_accessor
from s2s.analysis.expressions import (
    is_fragile,
    is_reusable,
    links,
    named,
    number,
    rebuilt,
    subscripts_of,
)
from s2s.analysis.flow import Flow, Use
from s2s.analysis.model import Expr, Index, Member, Range, Variable
from s2s.analysis.openmp.residency import Residency
from s2s.analysis.places import Place
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.data import OutsideData, path_of, spelt
from s2s.rewrites.offload_guard.region import TargetRegion, memory, plain
from s2s.rewrites.offload_guard.sure_element import (
    Address,
    HasTrips,
    PresenceTest,
    SureElements,
    address_of,
)

_MOST_ADDRESSES = 50  # in one statement, whose lines Fortran limits


def presence_tests(region: TargetRegion, data: OutsideData) -> tuple[PresenceTest, ...]:
    """In an order in which each reads only what those before it found to be on the host."""
    uses = region.project.analysis(Flow).uses(region.body, region.function)
    _require_one_block_for_each_place(region, uses)
    by_variable: dict[Variable | None, list[Use]] = defaultdict(list)
    for use in uses:
        by_variable[use.access.place.root].append(use)
    items = (item.expression for item in region.items)
    direct = [address_of(region, each, _first(region, each).text) for each in items]
    elements = SureElements(region)
    waiting: dict[Place, PresenceTest] = {}
    for place in data.unmapped:
        found = _test_for(region, place, by_variable[place.root], elements)
        if isinstance(found, PresenceTest):
            waiting[place] = found
        elif found:
            direct.append(found)
    tests = _merged([PresenceTest(tuple(direct))])
    while waiting:
        ready = [p for p, test in waiting.items() if not any(e in waiting for e in test.reads)]
        if not ready:
            raise _no_element(region, next(iter(waiting)))
        tests += _merged(waiting.pop(place) for place in ready)
    return tuple(tests)


def _merged(tests: Iterable[PresenceTest]) -> list[PresenceTest]:
    groups: dict[tuple[tuple[HasTrips, ...], tuple[HasTrips, ...]], list[Address]] = {}
    for each in tests:
        groups.setdefault((each.reached, each.valid), []).extend(each.addresses)
    return [
        PresenceTest(addresses[start : start + _MOST_ADDRESSES], *conditions)
        for conditions, repeated in groups.items()
        for addresses in [tuple(dict.fromkeys(repeated))]
        for start in range(0, len(addresses), _MOST_ADDRESSES)
    ]


def _test_for(
    region: TargetRegion, place: Place, related: Sequence[Use], elements: SureElements
) -> Address | PresenceTest | None:
    """`related` are all uses of the place's variable."""
    assert place.root
    own = [each for each in related if plain(each.access.place) == place]
    is_pointed_at = place.root in elements.pointed_at
    if region.is_fortran and not is_pointed_at and not any(_may_reach(e, place) for e in related):
        return None  # only its shape is asked for
    is_one = own and all(each.node and _is_one_object(region, each.node) for each in own)
    if is_one and own[0].node and not (is_pointed_at and place.steps[-1:] == ("*",)):
        node = own[0].node
        node = node.base if isinstance(node, Member) and is_accessor(node.name) else node
        return address_of(region, node, node.text)
    path = path_of(place)
    is_direct = "*" not in place.steps and not any(map(is_descriptor, path[1:]))
    residency = region.project.analysis(Residency)
    if is_direct and residency.is_never_mapped_in_part(place.root, region.function):
        return Address.of(_path_text(region, path[:1]), place.root.name, place.root.type)
    if is_direct and not any(each.type.shape or each.bits for each in path):
        return Address.of(_path_text(region, path), place.root.name, path[-1].type)
    if found := elements.find(place, own, related) or _whole(region, place):
        return found
    raise _no_element(region, place)


def _path_text(region: TargetRegion, path: Sequence[Variable]) -> str:
    members = takewhile(lambda name: not is_accessor(name), (each.name for each in path[1:]))
    names = (region.name_of(path[0]), *members)
    return ("%" if region.is_fortran else ".").join(names)


def _may_reach(use: Use, place: Place) -> bool:
    """Whether it is to the place's data. The association of a Fortran pointer is no data."""
    steps = plain(use.access.place).steps
    is_association = "pointer" in path_of(place)[-1].attributes and place.steps[-1:] != ("*",)
    return place.steps[: len(steps)] == steps and not is_association


def _no_element(region: TargetRegion, place: Place) -> Refusal:
    message = (
        f"no element of `{spelt(place)}` is sure to be used, and it may be on the device in "
        "part; name its section in a map clause"
    )
    return region.refusal(rules.UNKNOWN_RANGE, message)


def _is_one_object(region: TargetRegion, node: Expr) -> bool:
    """Whether it is `x`, `s.x` or `p->x`, whose address can be found whatever the data holds."""
    if subscripts_of(node) or not is_reusable(node) or not region.has_fixed_address(node):
        return False
    if region.is_fortran:
        return node.type.kind != "array" and not (
            isinstance(node, Member) and is_fragile(node.base)
        )
    hops = [each for each in links(node) if isinstance(each, Index)]
    is_bit_field = isinstance(node, Member) and node.member and node.member.bits
    return node.type.kind != "array" and not is_bit_field and len(hops) <= 1


def _whole(region: TargetRegion, place: Place) -> Address | None:
    """The array, structure or C pointer that the place lies in, if its start tells."""
    assert place.root
    root, path = place.root, path_of(place)
    if region.is_fortran:
        held = max(at for at, each in enumerate(path) if not at or is_descriptor(each))
        parents, whole = path[:held], path[held]
        if any(is_descriptor(v) or v.type.shape or "optional" in v.attributes for v in parents):
            return None
        if "assumed size" in whole.attributes:
            return None
        text = _path_text(region, (*parents, whole))
    elif "*" not in place.steps:
        whole, text = root, root.name
    elif place.steps == ("*",) and root.type.kind == "pointer":
        whole, text = root, root.name + "[0]" * ("reference" not in root.attributes)
    else:
        return None
    if not region.project.analysis(Residency).is_whole_or_absent(root, region.function):
        return None
    return Address.of(text, root.name, whole.type)


def _first(region: TargetRegion, item: Expr) -> Expr:
    """The first element of a C section. Fortran's sections can be passed as they are."""
    if region.is_fortran or not isinstance(item, Index) or not item.subscripts:
        return item
    subscript = item.subscripts[0]
    lower = subscript.lower if isinstance(subscript, Range) else subscript
    return rebuilt(item, [_first(region, item.base), lower or number(0)], "c")


def _require_one_block_for_each_place(region: TargetRegion, uses: Sequence[Use]) -> None:
    """`rows[i][j]` and `blocks(i)%x(j)` reach many allocations, each mapped or not."""
    owners: dict[frozenset[Place], set[str]] = {}
    nodes = (*(item.expression for item in region.items), *(e.node for e in uses if e.node))
    for node in nodes:
        holders = [each for each in links(node) if _holds_other_memory(each, node)]
        if holders and subscripts_of(holders[-1]) and node.root not in region.changes.locals:
            texts = owners.setdefault(memory(holders[-1]), set())
            texts.add("".join(holders[-1].text.split()))
            if len(texts) > 1 or not region.has_fixed_address(holders[-1]):
                message = f"`{node.text}` reaches many allocations, and each may be on the device"
                raise region.refusal(rules.UNKNOWN_RANGE, message)


def _holds_other_memory(link: Expr, whole: Expr) -> bool:
    variable = named(link)
    if variable and is_descriptor(variable):
        return True
    return link.type.kind == "pointer" and link is not whole
