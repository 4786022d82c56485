"""Drop the copies that one kernel does not need."""

from __future__ import annotations

from collections.abc import Iterator

from s2s.analysis.generated import is_generated, uses_generated
from s2s.analysis.model import Construct
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.mapped_data import (
    DataUse,
    ItemUse,
    KernelData,
    is_plain_data,
    maps_twice,
)
from s2s.analysis.openmp.maps import Direction, MapItem, direction_for
from s2s.analysis.openmp.sections import is_empty, most_bytes, section_base
from s2s.analysis.sizes import constant_of
from s2s.emit.directives import is_written_out
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.legality import is_plain_variable
from s2s.rewrites.keep_resident.plan import is_blank_before, is_dead_after
from s2s.rewrites.keep_resident.stretch import Stretch
from s2s.rewrites.suppression import is_turned_off

_SMALL = 4096  # bytes: not worth a changed line


def narrowed(stretch: Stretch, holders: Holders) -> Iterator[tuple[MapItem, Direction]]:
    """Of a stretch that is one kernel: its items that can have a narrower direction."""
    kernel, function = stretch.statements[0], stretch.function
    assert isinstance(kernel, Construct)
    if not _is_understood(kernel, stretch) or maps_twice(kernel, function, stretch.project):
        return
    data = stretch.project.analysis(KernelData).of(kernel, function)
    for use in data.items:
        item = use.item
        if item.direction != "tofrom" or not _is_candidate(item, stretch):
            continue
        is_needed = use.is_written and not is_dead_after(
            section_base(item.expression), kernel, stretch
        )
        is_given = use.needs_copy_in and not is_blank_before(section_base(item.expression), stretch)
        is_given = is_given and (use.is_used or _may_be_used_otherwise(use, data, stretch))
        if (is_given and is_needed) or _has_company(use, data, stretch):
            continue
        standing = holders.standing(item.places, kernel, function)
        if standing == "absent" or (standing != "held" and not item.implicit):
            yield item, direction_for(copied_in=is_given, copied_out=is_needed)


def _is_understood(kernel: Construct, stretch: Stretch) -> bool:
    pragma = kernel.pragma
    is_plain = is_written_out(kernel) and not (kernel.uncertain or kernel.straddles)
    is_users = not is_generated(kernel) and not any(map(uses_generated, kernel.walk()))
    return (
        is_plain
        and is_users
        and bool(kernel.body and kernel.body.arms == kernel.arms)
        and not kernel.named("nowait", "depend", "defaultmap")
        and "unknown" not in stretch.effects(kernel).events
        and all(e.name == "target data" for e in stretch.function.constructs_around(kernel))
        and not is_turned_off(pragma.source, pragma.start, rules.PASS)
    )


def _is_candidate(item: MapItem, stretch: Stretch) -> bool:
    expression = item.expression
    base, size = section_base(expression), most_bytes(expression, constant_of)
    is_array = bool(item.section or base.type.shape) and not is_empty(expression)
    is_listed = not item.clause or (item.clause.name == "map" and not item.modifiers)
    return (
        is_array
        and is_listed
        and (size is None or size >= _SMALL)
        and bool(base.named and is_plain_variable(base.named, stretch, item.implicit))
        and is_plain_data(base.type.target or base.type)
    )


def _may_be_used_otherwise(use: ItemUse, data: DataUse, stretch: Stretch) -> bool:
    others = (place for each in data.items if each is not use for place in each.item.places)
    return stretch.overlap(use.item.places, [*others, *data.unmapped], is_read=True)


def _has_company(use: ItemUse, data: DataUse, stretch: Stretch) -> bool:
    """Whether the kernel may reach the same memory under another name, and one of them writes."""
    others = (e for e in data.items if e is not use and (e.is_written or use.is_written))
    unmapped = (e for e in data.unmapped if use.is_written or e in data.writes)
    return stretch.overlap(
        use.item.places, [*(p for e in others for p in e.item.places), *unmapped]
    )
