"""What a copy in flight may not pass."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effects import EffectAnalysis, Effects, Event
from s2s.analysis.generated import is_generated
from s2s.analysis.model import (
    Call,
    Construct,
    Declaration,
    Function,
    Jump,
    Label,
    Opaque,
    Statement,
)
from s2s.analysis.openmp.device_addresses import DeviceAddresses
from s2s.analysis.openmp.residency import Residency
from s2s.analysis.places import FOLLOW, Place
from s2s.analysis.project import Project
from s2s.rewrites.split_transfers.transfers import Transfer, TransferItem

Way = Literal["up", "down"]

_EVENTS: tuple[Event, ...] = ("unknown", "jump", "stop", "label", "synchronise", "timer", "setting")
_ENTRANCES = ("case", "entry")  # labels that are reached without a `goto`
_PLAIN_TRANSFERS = ("target enter data", "target update")


@dataclass(frozen=True)
class ItemGroup:
    """Items of one directive that travel together."""

    transfer: Transfer
    items: tuple[TransferItem, ...]

    @cached_property
    def copied(self) -> tuple[TransferItem, ...]:
        return tuple(item for item in self.items if not item.idle)

    @property
    def name(self) -> str:
        return ", ".join(item.name for item in self.copied)


class Blockers:
    """The rules, for the statements of one function."""

    def __init__(self, project: Project, function: Function) -> None:
        self._function = function
        self._effects = project.analysis(EffectAnalysis)
        self._aliasing = project.analysis(Aliasing)
        self._residency = project.analysis(Residency)
        self._addresses = project.analysis(DeviceAddresses)

    def reason(self, statement: Statement, group: ItemGroup, way: Way) -> str | None:
        """Why the copy cannot pass the statement, to follow "line 12 "; None if it can."""
        effects = self._effects.of(statement, self._function)
        harmless = ("jump", "label") if self._keeps_its_gotos(statement, effects) else ()
        causes = (effects.events.get(each) for each in _EVENTS if each not in harmless)
        reason = (
            _fixed_place(statement, group.transfer)
            or next(filter(None, causes), None)
            or self._device_use(statement, effects, group, way)
            or self._change(statement, group)
        )
        # What a pass has put there stands for a device construct of the user's.
        calls = (each for each in statement.all_nodes() if isinstance(each, Call))
        is_added = "unknown" in effects.events and any(is_generated(e.callee) for e in calls)
        return "works on the device" if reason and is_added else reason

    def are_ordered(self, first: ItemGroup, second: ItemGroup) -> bool:
        """Whether two transfers concern the same memory, or a structure and its member."""
        among = (first.transfer.entry, second.transfer.entry)
        return any(
            self.may_share(one.places, other.places | other.base_pointers, among)
            or self.may_share(one.base_pointers, other.places, among)
            for one in first.items
            for other in second.items
        )

    def are_laid_out_together(self, first: TransferItem, second: TransferItem) -> bool:
        """gfortran's kernels reach the members of a common block from its start. That works
        only if one region has put them on the device, side by side."""
        one, other = first.expression.root, second.expression.root
        if not one or not other or one == other:
            return False
        names = self._aliasing.other_names(one, self._function)
        return other in names.get("common", ()) or other in names.get("equivalence", ())

    def objects(self, item: TransferItem) -> frozenset[str] | None:
        """Items that have none in common are independent. None if they cannot be listed."""
        keys = [
            self._aliasing.objects(each, self._function, only_read=each not in self._written)
            for each in item.places | item.base_pointers
        ]
        return None if None in keys else frozenset[str]().union(*filter(None, keys))

    def may_unmap(self, transfer: Transfer) -> bool:
        """Whether a region's body may drop a reference to an item, and so count on its number."""
        body = transfer.construct.body
        memory = (place for item in transfer.items for place in item.places)
        return bool(
            body and self._residency.unmapping(body, memory, self._function, transfer.entry)
        )

    def may_change_default_device(self, statement: Statement) -> bool:
        return self._residency.may_change_default_device(statement, self._function)

    def changes(self, statement: Statement, memory: Iterable[Place], transfer: Transfer) -> bool:
        return self._effects.may_change(statement, memory, self._function, transfer.entry)

    def _keeps_its_gotos(self, statement: Statement, effects: Effects) -> bool:
        """Whether it has labels, but no jump leads into it or out of it."""
        labels = {name for way, name in effects.jumps if way == "label" and name not in _ENTRANCES}
        if not labels or effects.jumps - {(way, to) for way in ("goto", "label") for to in labels}:
            return False
        outside = set(self._function.body.walk()) - set(statement.walk())
        gotos = {each.label for each in outside if isinstance(each, Jump) and each.kind == "goto"}
        is_unread = any(isinstance(each, Opaque) or each.uncertain for each in outside)
        return not is_unread and gotos.isdisjoint({*labels, None})

    def _change(self, statement: Statement, group: ItemGroup) -> str | None:
        transfer = group.transfer
        for item in group.items:
            if self.changes(statement, item.places, transfer):
                return f"may write or free {item.name}"
            if self.changes(statement, item.reads | item.base_pointers, transfer):
                return f"may change the address or size of {item.name}"
        if self.changes(statement, transfer.reads, transfer):
            return "may change the `if` or `device` clause"
        return None

    def _device_use(
        self, statement: Statement, effects: Effects, group: ItemGroup, way: Way
    ) -> str | None:
        among = (statement, group.transfer.entry)
        if "device" not in effects.events:
            used = (i for i in group.items if self.may_share(effects.mapped, i.places, among))
            reason = "uses {} in `do concurrent`, which some compilers run on the device"
            return next((reason.format(item.name) for item in used), None)
        is_kernel = isinstance(statement, Construct) and statement.is_kernel
        for item in group.items:
            # A kernel that names one member of a structure may map all of it.
            roots = {each.root for each in item.places if is_kernel and len(each.steps) > 1}
            if (
                self.may_share(effects.mapped, item.places | item.base_pointers, among)
                or self.may_share(effects.reads, item.places, among)
                or any(each.root in roots for each in effects.mapped)
            ):
                return f"may use {item.name} on the device"
        if is_kernel and any(map(_may_be_attached, effects.mapped)):
            return "follows a pointer on the device, where it may point elsewhere than on the host"
        if not isinstance(statement, Construct):
            return effects.events["device"]
        if self._addresses.are_used(statement, effects.mapped if is_kernel else (), self._function):
            return "may use a device address"
        if statement.name in _PLAIN_TRANSFERS:
            return None
        if not is_kernel and statement.name != "target exit data":
            return effects.events["device"]
        if way == "up" and (group.transfer.kind != "update" or not is_kernel):
            return "may release device memory that the copy would have to share"
        return None

    def may_share(
        self, first: frozenset[Place], second: frozenset[Place], among: Sequence[Statement]
    ) -> bool:
        """Dummy arguments and `restrict` pointers may be one array if neither is written."""
        written = self._written
        return not first.isdisjoint(second) or any(
            self._aliasing.may_overlap(
                one, other, self._function, among, only_read=written.isdisjoint((one, other))
            )
            for one in first
            for other in second
        )

    @cached_property
    def _written(self) -> frozenset[Place]:
        return self._effects.of(self._function.body, self._function).writes


def _may_be_attached(place: Place) -> bool:
    is_static = place.root is not None and place.root.storage in ("global", "static")
    return FOLLOW in place.steps[0 if is_static else 1 :]


def _fixed_place(statement: Statement, transfer: Transfer) -> str | None:
    """Statements that decide what the directive's text means, or where code may stand."""
    if statement.from_macro and statement.span.path != transfer.construct.span.path:
        return "is an included file"
    if isinstance(statement, Label):
        return "has a label"
    if isinstance(statement, Construct) and not statement.body and statement.words[0] != "target":
        return f"is a `{statement.name}` directive"
    if not isinstance(statement, Declaration):
        return None
    if transfer.is_fortran or not statement.variables:
        return "is a declaration"
    names = {each.name for expr in transfer.construct.expressions for each in expr.variables}
    names.update(re.findall(r"\w+", transfer.construct.directive.text))
    hidden = (each.name for each in statement.variables if each.name in names)
    return next((f"declares `{name}`" for name in hidden), None)
