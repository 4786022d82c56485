"""The user's items and clauses, as the values that the templates take."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from s2s.analysis.model import Expr, Function, Member, Name, Variable
from s2s.analysis.openmp.sections import (
    base_pointer,
    is_contiguous_in_fortran,
    starts_past_base,
)
from s2s.emit.c import may_initialise
from s2s.emit.code import call, infix, printed, unparsed
from s2s.emit.layout import verbatim
from s2s.parsers.trees import kept_on_node
from s2s.rewrites.split_transfers.transfers import Transfer, TransferItem
from s2s.rewrites.split_transfers.written import written_section

_TESTS = {"allocatable": "allocated", "pointer": "associated"}


@dataclass(frozen=True)
class ItemClause:
    name: str
    modifiers: tuple[str, ...]
    items: tuple[str, ...]


@dataclass(frozen=True)
class Copy:
    """One issue, with its wait and its release. For the shim it has a single item."""

    handle: str
    transfer: Transfer
    items: tuple[TransferItem, ...]
    outlives_region: bool
    switch: str | None  # a constant that has to hold too

    @property
    def directive(self) -> str:
        return "target update" if self.transfer.kind == "update" else "target enter data"

    @property
    def motion(self) -> str:
        if self.transfer.kind == "update":
            return "update"
        return "map_always" if self.items[0].always else "map"

    @property
    def clauses(self) -> list[ItemClause]:
        return clauses_of(self.items, _on_entry if self.transfer.kind == "region" else as_written)

    @property
    def released(self) -> list[ItemClause]:
        return clauses_of(self.items, lambda item: ("from" if self._is_last(item) else "release",))

    @property
    def copies_back(self) -> bool:
        return self._is_last(self.items[0])

    @property
    def condition(self) -> str | None:
        text = self.transfer.condition
        return text and verbatim(text)

    def provided(self, test: str | None) -> str:
        """The condition, with another test before it."""
        own = self.transfer.condition
        tests = [*filter(None, (test, own and unparsed(own)))]
        return printed(infix("&&", *tests), self.transfer.function.language) if tests else ""

    @property
    def device(self) -> str | None:
        text = self.transfer.device
        return text and verbatim(text)

    @property
    def inquiries(self) -> list[str]:
        tests = existence_tests(self.items[0].expression, verbatim(self.items[0].text))
        return [printed(call(*each)) for each in tests]

    @property
    def per_call(self) -> bool:
        return has_handles_per_call(self.transfer.function)

    @property
    def is_initialised(self) -> bool:
        return may_initialise(self.transfer.function)

    @property
    def start_and_size(self) -> tuple[str, str]:
        section = written_section(self.items[0].text, self.items[0].expression)
        assert section
        return printed(section.start, "c"), printed(section.size, "c")

    @property
    def pointer(self) -> Expr | None:
        """The base pointer of a C item, if the map may have to attach it, or if it points below
        the item: a kernel then finds the item only by the base that it was mapped with."""
        pointer = base_pointer(self.items[0].expression)
        if not pointer or self.motion == "update":
            return None
        is_below = starts_past_base(self.items[0].expression)
        return pointer if is_below or self._may_be_mapped(pointer) else None

    @property
    def contiguous(self) -> bool:
        return is_contiguous_in_fortran(self.items[0].expression)

    def _is_last(self, item: TransferItem) -> bool:
        """Whether the copy back falls to the release, because the region no longer unmaps."""
        return self.outlives_region and item.copied_out and not item.always

    def _may_be_mapped(self, pointer: Expr) -> bool:
        if not isinstance(pointer, Name):
            return True
        is_local = pointer.variable.storage in ("automatic", "parameter")
        return not is_local or pointer.variable in _mapped_by_name(self.transfer.function)


@kept_on_node
def _mapped_by_name(function: Function) -> frozenset[Variable]:
    items = (item for each in function.constructs() for item in each.items("map"))
    return frozenset(item.variable for item in items if isinstance(item, Name))


def has_handles_per_call(function: Function) -> bool:
    """A Fortran main program runs once, and cannot have automatic arrays."""
    return "program" not in function.attributes


def existence_tests(item: Expr, text: str) -> list[tuple[str, str]]:
    """Intrinsics and their arguments. A directive skips a Fortran item that is not there, but a
    call must not be given one."""
    root, tests = item.root, []
    if root and "optional" in root.attributes:
        tests.append(("present", root.name))
    named = item.member if isinstance(item, Member) else root if isinstance(item, Name) else None
    if named and "associate" not in named.attributes:
        tests += [(test, text) for kind, test in _TESTS.items() if kind in named.attributes]
    return tests


def clauses_of(
    items: Iterable[TransferItem], modifiers: Callable[[TransferItem], tuple[str, ...]]
) -> list[ItemClause]:
    runs = groupby(items, key=lambda item: (item.clause.name, modifiers(item)))
    return [ItemClause(*key, tuple(verbatim(each.text) for each in run)) for key, run in runs]


def as_written(item: TransferItem) -> tuple[str, ...]:
    return item.clause.modifiers


def once_copied(item: TransferItem) -> tuple[str, ...]:
    """The modifiers of an item that the issue has copied: `always` would copy it again."""
    if not item.always or not item.copied_in:
        return as_written(item)
    return ("always", "from") if item.direction == "tofrom" else ("to",)


def _on_entry(item: TransferItem) -> tuple[str, ...]:
    if not item.copied_in:
        return ("alloc",)
    return ("always", "to") if item.always else ("to",)
