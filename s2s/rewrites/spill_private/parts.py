"""Name the arrays' parts of the buffers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from s2s.analysis.expressions import settled_value
from s2s.analysis.frames import Local
from s2s.analysis.model import Construct, Function
from s2s.emit import common
from s2s.emit.code import Idioms
from s2s.emit.directives import ClauseChanges
from s2s.emit.layout import verbatim
from s2s.parsers.source import Language, family
from s2s.rewrites.call_chain.route import Names
from s2s.rewrites.spill_private.arrays import Spill, part_name
from s2s.rewrites.spill_private.plan import SpillPlan
from s2s.rewrites.spill_private.private_copies import is_replaced
from s2s.rewrites.spill_private.threads import LANES, Position, safe_length


@dataclass(frozen=True)
class LaunchNames:
    buffer: str
    teams: str
    threads: str
    turn: str  # by its address, the Fortran shim sees whether threads share these variables


@dataclass(frozen=True)
class BufferPart:
    """One array's part of one kernel's buffer, as the templates see it."""

    variable: str
    name: str
    size: str  # the variable that holds the size of one copy; Fortran often needs none
    element: str
    shapes: Sequence[Sequence[str]]  # the extents at each call, of which the largest count
    on_device: bool
    is_scalar: bool
    lanes: int
    is_divided_later: bool  # among the threads or lanes that a function starts
    shape: tuple[str, ...]  # of a replaced Fortran array; the others are passed flat
    lower_bounds: tuple[str, ...]  # of that, if a pointer replaces it


def spell_in(language: Language) -> Idioms:
    return Idioms(f"spill_private/{family(language)}")


def clause(name: str, *items: object, modifiers: tuple[str, ...] = ()) -> str:
    return common.clause(name, items, modifiers)


def limit_lanes(changes: ClauseChanges, simd: Construct, length: int) -> None:
    changes.added.append(clause("safelen", length))
    wishes = (settled_value(each.items[0]) for each in simd.named("simdlen"))
    if any(each is None or each > length for each in wishes):
        changes.dropped.add("simdlen")


def parts_of(plans: Sequence[SpillPlan], names: Names) -> dict[Spill, BufferPart]:
    alike: dict[Local, list[Spill]] = defaultdict(list)
    for spill in (spill for plan in plans for spill in plan.spills):
        alike[spill.local].append(spill)
    parts: dict[Spill, BufferPart] = {}
    for local, spills in alike.items():
        name = part_name(local, names)
        size = names.fresh(f"{name}_size")
        everywhere = [each for spill in spills for each in spill.positions.items()]
        is_divided_later = any(
            isinstance(owner, Function) and (position.thread or position.lane)
            for (owner, _), position in everywhere
        )
        # A function that divides a part needs the same layout from every kernel.
        has_lanes = is_divided_later and any(position.lane for _, position in everywhere)
        parts |= {each: _part(each, name, size, is_divided_later, has_lanes) for each in spills}
    return parts


def safe_lengths(positions: Iterable[Position]) -> dict[Construct, int]:
    """The `safelen` clauses to add."""
    found: dict[Construct, int] = {}
    for position in positions:
        if position.simd and (length := safe_length(position)):
            found[position.simd] = min(length, found.get(position.simd, length))
    return found


def _part(
    spill: Spill, name: str, size: str, is_divided_later: bool, has_lanes: bool
) -> BufferPart:
    local, language = spill.local, spill.local.function.language
    shape = local.variable.type.shape if language == "fortran" and is_replaced(local) else ()
    lanes = LANES if has_lanes or any(each.lane for each in spill.positions.values()) else 1
    is_read_again = is_divided_later or lanes > 1 or spill.early.on_device or spill.shapes[1:]
    return BufferPart(
        variable=spill.name,
        name=name,
        size=size if language != "fortran" or is_read_again else "",
        element=verbatim(spill.element),
        shapes=spill.shapes,
        on_device=bool(spill.early.on_device),
        is_scalar=not local.variable.type.shape,
        lanes=lanes,
        is_divided_later=is_divided_later,
        shape=tuple(map(verbatim, spill.shapes[0])) if shape else (),
        lower_bounds=tuple(map(verbatim, spill.lower_bounds)),
    )
