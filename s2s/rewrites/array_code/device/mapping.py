"""The least that has to move for statements that were written for the host."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, limit
from s2s.analysis.arrays.dependence import are_associated, may_be_pointed_together, origin
from s2s.analysis.fortran.model.links import Links
from s2s.analysis.fortran.references import Designator
from s2s.analysis.fortran.symbols import Symbol
from s2s.analysis.openmp.maps import Direction, direction_for
from s2s.analysis.openmp.sharing import goes_by_value
from s2s.analysis.overlap import may_overlap
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor
from s2s.emit.code import Assign, Piece, Verbatim, call
from s2s.parsers.fortran.constructs import lenient_directive
from s2s.parsers.fortran.syntax import Triplet
from s2s.rewrites.array_code.device.operands import VariableUse
from s2s.rewrites.array_code.device.region import root_name
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.operands import inquire
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import WIDE, Code, intrinsic, show, subscripted, triplet
from s2s.rewrites.array_code.translator import Translator
from s2s.rewrites.array_code.workload import is_known_at_entry


@dataclass(frozen=True)
class Mapped:
    name: Verbatim
    item: Piece  # the name, or a section of it
    direction: Direction
    is_value: bool  # a scalar that is only read, and that no clause has to name
    path: tuple[Symbol, ...]
    access: Access
    needs_stand_in: bool  # kernels have to know it by a new name
    has_gaps: bool  # the statements may leave a part of the item unused
    setup: tuple[Piece, ...] = ()  # statements that set the bounds of the section
    argument: Piece = ""  # the item as the shim takes it

    @property
    def symbol(self) -> Symbol:
        return self.path[-1]

    @property
    def bits(self) -> Piece:
        """An assumed-size array cannot be named whole."""
        return call("storage_size", self.item if self.symbol.is_assumed_size else self.name)

    @property
    def is_view(self) -> bool:
        return self.symbol.has("pointer") or self.symbol.storage == "associate"

    @property
    def may_be_scattered(self) -> bool:
        is_described = any(each.form == "assumed shape" for each in self.symbol.dimensions)
        return (
            bool(self.symbol.rank)
            and (is_described or self.is_view)
            and not self.symbol.has("contiguous")
        )


def mapping(
    site: Region, draft: Draft, uses: Sequence[VariableUse], *, whole: bool = False
) -> list[Mapped]:
    """`whole`: no array is cut to the part that is used."""
    by_path: dict[tuple[Symbol, ...], list[VariableUse]] = {}
    for use in uses:
        _require_mappable(use.variable)
        by_path.setdefault(tuple(part.symbol for part in use.variable.parts), []).append(use)
    entered = _entered(site)
    return [
        # gfortran 12 leaves an array's pointer mapped after `exit data`, and never updates it.
        replace(mapped, needs_stand_in=True) if own[0].name.lower() in entered else mapped
        for path, own in by_path.items()
        for mapped in [_mapped(draft, path, own, cuts=not whole)]
    ]


def _entered(site: Region) -> set[str]:
    """The names that an `enter data` of the construct's procedure maps."""
    units = site.scope_at(site.first).unit.outwards()
    statements = (place.statement for each in units for place in each.body)
    return {
        root_name(item)
        for each in filter(None, map(lenient_directive, statements))
        if each.name == "target enter data"
        for clause in each.clauses_named("map")
        for item in clause.items
    }


def _require_mappable(variable: Designator) -> None:
    root, name = variable.symbol, variable.parts[-1].reference.text
    last = variable.parts[-1].symbol
    if root.has("declare target", "threadprivate", "cray pointee", "volatile"):
        raise Refusal(f"`{name}` has a copy of its own on the device, or cannot have one")
    if root.has("parameter") and root.rank:
        raise Refusal(f"the preprocessor decides whether `{name}` is a constant")
    if not last.type or last.type.base not in ARITHMETIC:
        raise Refusal(f"`{name}` is neither numeric nor logical")
    if any(part.symbol.rank for part in variable.parts[:-1]):
        raise Refusal(f"`{name}` is a component of an array of structures")


def _mapped(
    draft: Draft, path: tuple[Symbol, ...], uses: Sequence[VariableUse], cuts: bool
) -> Mapped:
    first = uses[0]
    name = Verbatim(first.variable.parts[-1].reference.text)
    ranges = [_last_range(draft, use) if cuts else None for use in uses]
    hull = _hull(ranges)
    is_sized = not path[-1].is_assumed_size
    if not (hull or is_sized):
        raise Refusal(f"it is not known how much of `{path[-1].name}` is used")
    covers = [
        own == hull and _covers(use, whole=hull is None)
        for use, own in zip(uses, ranges, strict=True)
    ]
    has_gaps = not any(covers)
    is_overwritten = first.is_written and covers[0]
    is_written = any(use.is_written for use in uses)
    direction = direction_for(copied_in=not is_overwritten, copied_out=is_written)
    links = first.scope.project.analysis(Links)
    root, access = links.variables.of(path[0]), links.access(path)
    is_scalar = len(path) == 1 and not (path[0].rank or is_descriptor(root))
    # gfortran 12 cannot map an allocatable component, nor one part of what it lays out together.
    needs_stand_in = bool(
        len(path) > 1
        or links.lies_with_others(path[0], first.scope)
        or (is_scalar and not goes_by_value(root))
    )
    is_value = is_scalar and not is_written
    whole = Mapped(name, name, direction, is_value, path, access, needs_stand_in, has_gaps)
    if not hull:
        return whole
    # The bounds of an empty section may lie outside the array.
    last = len(path[-1].dimensions) - 1
    low = intrinsic("max", hull[0], inquire("lbound", Code(name), last, wide=True))
    high = (
        intrinsic("min", hull[1], inquire("ubound", Code(name), last, wide=True))
        if is_sized
        else hull[1]
    )
    names = [
        draft.variables.private(f"{path[-1].name}_{end}", WIDE).text for end in ("low", "high")
    ]
    setup = tuple(map(Assign, names, map(show, (low, high))))
    section = subscripted(name, [*[":"] * last, triplet(*names)])
    return replace(whole, item=section, setup=setup)


def _last_range(draft: Draft, use: VariableUse) -> tuple[Affine, Affine] | None:
    """Only the last dimension can be cut, as what is mapped has to be contiguous."""
    if not use.variable.parts[-1].subscripts or use.is_indexed:
        return None
    _, access = Translator(draft, use.scope).whole(use.expr)
    subscript = access.section[-1]
    low, high = (limit(subscript, highest=highest) for highest in (False, True))
    if (
        low
        and high
        and is_known_at_entry(draft.steps, low)
        and is_known_at_entry(draft.steps, high)
    ):
        return low, high
    return None


def _hull(ranges: Sequence[tuple[Affine, Affine] | None]) -> tuple[Affine, Affine] | None:
    known = [each for each in ranges if each]
    if len(known) < len(ranges):
        return None
    lows, highs = zip(*known, strict=True)
    return _outermost("min", lows), _outermost("max", highs)


def _outermost(name: str, ends: Sequence[Affine]) -> Affine:
    gaps = [(end - ends[0]).constant for end in ends]
    if None in gaps:
        return intrinsic(name, *dict.fromkeys(ends))
    return ends[0] + (min if name == "min" else max)(gap or 0 for gap in gaps)


def _covers(use: VariableUse, *, whole: bool) -> bool:
    """Whether it reads or sets every element of the mapped section."""
    if use.is_conditional or use.variable.suffix:
        return False
    *inner, last = use.variable.parts[-1].subscripts or [None]
    if last and not whole:
        is_dense = not isinstance(last, Triplet) or not last.stride
        return is_dense and all(isinstance(each, Triplet) and not each.children for each in inner)
    return all(
        isinstance(each, Triplet) and not each.children for each in filter(None, [*inner, last])
    )


def overlapping(mapped: Sequence[Mapped]) -> list[tuple[Mapped, Mapped]]:
    return [pair for pair in combinations(mapped, 2) if _may_overlap(*pair)]


def _may_overlap(one: Mapped, other: Mapped) -> bool:
    are_read, has_value = one.direction == other.direction == "to", one.is_value or other.is_value
    if are_read and has_value:
        return False
    if one.access.names == other.access.names:  # `x%u` and `x%parent%u`
        return True
    if are_associated(one.access, other.access) or may_be_pointed_together(
        one.access, other.access
    ):
        return True
    # Arguments may overlap where neither is assigned, as do two blocks of one matrix.
    has_gaps = not has_value and (one.has_gaps or other.has_gaps)
    may_share = are_read or has_gaps
    is_two = origin(one.access).root != origin(other.access).root
    is_two |= any(part.has("pointer") for part in (*one.path[1:], *other.path[1:]))
    places = one.access.place, other.access.place
    return may_share and is_two and may_overlap(*places, only_read=True)
