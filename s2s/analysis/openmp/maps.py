"""What a device construct maps or updates, and in which direction."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from s2s.analysis.model import Clause, Construct, Expr, Function, Name, Range
from s2s.analysis.openmp.clauses import COPIED_OUT, DEVICE_ADDRESSES, REFERRED
from s2s.analysis.openmp.sections import ranges
from s2s.analysis.openmp.sharing import default_map, is_declared_in, sharing
from s2s.analysis.places import Place, places

Direction = Literal["to", "from", "tofrom", "alloc", "release", "delete"]

ITEM_CLAUSES = ("map", "to", "from")

_DIRECTIONS: dict[str, Direction] = {each: each for each in get_args(Direction)}
_DIRECTIONS["storage"] = "alloc"
_DEFAULTS: dict[str, Direction] = {"target enter data": "to", "target exit data": "from"}


@dataclass(frozen=True, eq=False)
class MapItem:
    expression: Expr
    direction: Direction
    clause: Clause | None  # None if the construct only uses the variable

    @property
    def implicit(self) -> bool:
        """Whether no `map`, `to` or `from` clause names it."""
        return not self.clause or self.clause.name not in ITEM_CLAUSES

    @property
    def modifiers(self) -> tuple[str, ...]:
        """All but the direction: always, close, present, mapper(...), iterator(...)."""
        written = self.clause.modifiers if self.clause and not self.implicit else ()
        return tuple(each for each in written if each not in _DIRECTIONS)

    @property
    def always(self) -> bool:
        return "always" in self.modifiers

    @property
    def names_a_mapper(self) -> bool:
        return any(each.startswith("mapper") for each in self.modifiers)

    @property
    def is_counted(self) -> bool:
        """Whether it changes a reference count. If so, it is copied only when the count
        leaves or reaches zero, or with `always`."""
        return not self.clause or self.clause.name not in ("to", "from")

    @property
    def copied_in(self) -> bool:
        return self.direction in ("to", "tofrom")

    @property
    def copied_out(self) -> bool:
        return self.direction in ("from", "tofrom")

    @property
    def section(self) -> list[Range]:
        return ranges(self.expression)

    @cached_property
    def places(self) -> frozenset[Place]:
        return places(self.expression)

    @cached_property
    def base_pointers(self) -> frozenset[Place]:
        """Where the pointer that a map attaches is stored."""
        holders = (each.holder for each in self.places if each.holder.steps)
        return frozenset(Place(each.root, each.steps[:-1]) for each in holders)


def direction_for(*, copied_in: bool, copied_out: bool) -> Direction:
    if copied_in:
        return "tofrom" if copied_out else "to"
    return "from" if copied_out else "alloc"


def map_items(construct: Construct) -> tuple[MapItem, ...]:
    """Those that its clauses name, in the order written; a kernel's results come last."""
    if construct.words[0] != "target":
        return ()
    named = tuple(
        MapItem(item, _direction(clause, construct), clause)
        for clause in construct.named(*ITEM_CLAUSES)
        for item in clause.items
    )
    return (*named, *_results(construct)) if construct.is_kernel else named


def implicit_items(kernel: Construct, function: Function) -> tuple[MapItem, ...]:
    """The variables that a kernel maps, or under some compiler may map, because it names them.

    gfortran maps all of the common block or the frame that such a variable lies in: see
    `Aliasing.other_names`. What a C pointer points at is looked up, and not mapped.
    """
    named = {each.expression.root for each in map_items(kernel)}
    nodes = kernel.body.all_nodes() if kernel.body else ()
    used = {each.variable: each for each in nodes if isinstance(each, Name)}
    return tuple(
        MapItem(name, _DIRECTIONS.get(default_map(variable, kernel) or "", "tofrom"), None)
        for variable, name in used.items()
        if variable not in named
        and variable.storage != "constant"
        and not is_declared_in(variable, kernel)
        and sharing(variable, kernel, function) in ("mapped", "differs")
    )


def _direction(clause: Clause, construct: Construct) -> Direction:
    written = (
        _DIRECTIONS[each] for each in (clause.name, *clause.modifiers) if each in _DIRECTIONS
    )
    direction: Direction = next(written, "tofrom")
    return _DEFAULTS.get(construct.name, direction) if direction == "tofrom" else direction


def _results(kernel: Construct) -> Iterator[MapItem]:
    """A combined construct maps what it reduces or copies out, and any kernel what it reaches
    through `this` or a reference."""
    for clause in kernel.named(REFERRED):
        yield from (MapItem(each, "tofrom", clause) for each in clause.items)
    taken = set(kernel.listed("map", *DEVICE_ADDRESSES))
    for clause in kernel.named(*COPIED_OUT):
        yield from (
            MapItem(each, "tofrom", clause) for each in clause.items if each.root not in taken
        )
