"""The user's items and clauses, as the values that the templates take."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from s2s.analysis.model import Expr, Name
from s2s.analysis.openmp.sections import (
    base_pointer,
    is_contiguous_in_fortran,
)
from s2s.emit.layout import verbatim
from s2s.rewrites.split_transfers.sites import Item, Site
from s2s.rewrites.split_transfers.written import Section, written_section


@dataclass(frozen=True)
class ItemClause:
    name: str
    modifiers: tuple[str, ...]
    items: tuple[str, ...]


@dataclass(frozen=True)
class Copy:
    """One issue, with its wait and its release. For the shim it has a single item."""

    handle: str
    site: Site
    items: tuple[Item, ...]
    outlives_region: bool
    switch: str | None  # a constant that has to hold too

    @property
    def directive(self) -> str:
        return "target update" if self.site.kind == "update" else "target enter data"

    @property
    def motion(self) -> str:
        if self.site.kind == "update":
            return "update"
        return "map_always" if self.items[0].always else "map"

    @property
    def clauses(self) -> list[ItemClause]:
        return clauses_of(self.items, _on_entry if self.site.kind == "region" else as_written)

    @property
    def released(self) -> list[ItemClause]:
        return clauses_of(self.items, lambda item: ("from" if self._is_last(item) else "release",))

    @property
    def copies_back(self) -> bool:
        return self._is_last(self.items[0])

    @property
    def condition(self) -> str | None:
        text = self.site.written("if")
        return text and verbatim(text)

    @property
    def device(self) -> str | None:
        text = self.site.written("device")
        return text and verbatim(text)

    @property
    def converts_device(self) -> bool:
        numbers = self.site.construct.items("device")
        return any(each.type.size != 4 for each in numbers)

    @property
    def section(self) -> Section | None:
        return written_section(self.items[0].text, self.items[0].expr)

    @property
    def pointer(self) -> str | None:
        """The base pointer of a C item, if the map may have to attach it."""
        pointer = base_pointer(self.items[0].expr)
        if pointer and self.motion != "update" and self._may_be_mapped(pointer):
            return pointer.text
        return None

    @property
    def contiguous(self) -> bool:
        return is_contiguous_in_fortran(self.items[0].expr)

    def _is_last(self, item: Item) -> bool:
        """Whether the copy back falls to the release, because the region no longer unmaps."""
        return self.outlives_region and item.copies_back and not item.always

    def _may_be_mapped(self, pointer: Expr) -> bool:
        if not isinstance(pointer, Name):
            return True
        clauses = (each for c in self.site.function.constructs() for each in c.named("map"))
        return pointer.variable.storage not in ("automatic", "parameter") or any(
            isinstance(item, Name) and item.variable == pointer.variable
            for clause in clauses
            for item in clause.items
        )


def clauses_of(
    items: Iterable[Item], modifiers: Callable[[Item], tuple[str, ...]]
) -> list[ItemClause]:
    runs = groupby(items, key=lambda item: (item.clause.name, modifiers(item)))
    return [ItemClause(*key, tuple(verbatim(each.text) for each in run)) for key, run in runs]


def as_written(item: Item) -> tuple[str, ...]:
    return item.clause.modifiers


def once_copied(item: Item) -> tuple[str, ...]:
    """The modifiers of an item that the issue has copied: `always` would copy it again."""
    if not item.always or not item.motion.startswith("to"):
        return as_written(item)
    return ("always", "from") if item.motion == "tofrom" else ("to",)


def _on_entry(item: Item) -> tuple[str, ...]:
    if not item.motion.startswith("to"):
        return ("alloc",)
    return ("always", "to") if item.always else ("to",)
