"""What may happen to memory and beyond it: the finished answer, and the sets that gather it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Never, TypeVar

from s2s.analysis.library import Event
from s2s.analysis.model import Expr
from s2s.analysis.places import ANYWHERE, Place, pointees, referents, slots
from s2s.analysis.points_to import Store

T = TypeVar("T")

_EMPTY = frozenset[Never]()


@dataclass(frozen=True, slots=True)
class Effects:
    """Everything that may happen, in callees too, in the names of the function asked about.

    The body of a kernel counts as if it ran on the host, which it may. Writes to variables that
    a construct makes private are left out. Whatever is mapped is read, and `map(from:)` writes.
    """

    reads: frozenset[Place] = frozenset()
    writes: frozenset[Place] = frozenset()
    frees: frozenset[Place] = frozenset()
    mapped: frozenset[Place] = frozenset()  # named by a device construct, or used in a kernel
    # Each with its first cause, to follow "line 12 ": "calls `solve`, whose source is not in sight"
    events: Mapping[Event, str] = field(default_factory=dict)
    works: bool = False  # it holds a loop, an array statement, or a routine such as memcpy
    stores: frozenset[Store] = frozenset()  # what it does to pointers
    jumps: frozenset[tuple[str, str | None]] = frozenset()  # by which it is left: kind and label

    @property
    def is_repeatable(self) -> bool:
        """Whether doing it once more, or earlier, changes nothing."""
        return not (self.writes or self.frees or self.events.keys() - {"query"})


class EffectSets:
    def __init__(self, *, is_c: bool) -> None:
        self.is_c = is_c
        self.reads: set[Place] = set()
        self.writes: set[Place] = set()
        self.frees: set[Place] = set()
        self.mapped: set[Place] = set()
        self.events: dict[Event, str] = {}
        self.works = False
        self.stores: set[Store] = set()
        self.jumps: set[tuple[str, str | None]] = set()

    def effects(self) -> Effects:
        sets = map(_frozen, (self.reads, self.writes, self.frees, self.mapped))
        reads, writes, frees, mapped = sets
        stores, jumps = _frozen(self.stores), _frozen(self.jumps)
        return Effects(reads, writes, frees, mapped, self.events, self.works, stores, jumps)

    def include(self, other: Effects) -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.frees |= other.frees
        self.mapped |= other.mapped
        self.events = {**other.events, **self.events}
        self.works |= other.works
        self.stores |= {Store(each.target, each.value) for each in other.stores}
        self.jumps |= other.jumps

    def note(self, cause: str, *events: Event) -> None:
        for event in events:
            self.events.setdefault(event, cause)

    def anything(self, cause: str, named: Iterable[Expr] = ()) -> None:
        """Unknown code, which may use each of `named` as a variable and keep its address."""
        self.note(cause, "unknown")
        touched = {ANYWHERE}.union(*map(slots, named))
        for each in (self.reads, self.writes, self.frees):
            each |= touched
        self.stores |= {Store(ANYWHERE, each) for each in touched}

    def store(self, targets: Iterable[Place], values: Iterable[Place], sure: bool = False) -> None:
        targets = list(targets)
        choices: list[Place | None] = [*values] or [None]
        sure = sure and len(targets) == 1
        self.stores |= {Store(target, value, sure) for target in targets for value in choices}

    def leak(self, memory: Iterable[Place]) -> None:
        self.stores |= {Store(ANYWHERE, each) for each in memory}

    def passed(self, argument: Expr) -> frozenset[Place]:
        """The memory that a callee can reach through an argument."""
        return pointees(argument) if self.is_c else referents(argument)


def _frozen(items: set[T]) -> frozenset[T]:
    """Most are empty, and each would take 216 bytes for as long as its statement lives."""
    return frozenset(items) if items else _EMPTY
