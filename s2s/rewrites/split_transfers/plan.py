"""Decide where each item of a directive is issued and where it is waited for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from s2s.analysis.model import Label
from s2s.analysis.refusal import refusal
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.blockers import ItemGroup
from s2s.rewrites.split_transfers.forms import Form, forms_for, limit
from s2s.rewrites.split_transfers.passages import Mover, Passage, Wait
from s2s.rewrites.split_transfers.transfers import Transfer, TransferItem
from s2s.rewrites.split_transfers.wording import Unsplit, why_left


@dataclass(frozen=True)
class Issue:
    group: ItemGroup
    above: Passage


@dataclass(frozen=True)
class Batch:
    """Items that have to be mapped by one directive, and so share their wait."""

    group: ItemGroup
    issues: tuple[Issue, ...]
    below: Passage


@dataclass(frozen=True)
class Split:
    transfer: Transfer
    form: Form
    batches: tuple[Batch, ...]
    left: tuple[Unsplit, ...]
    shares_waits: bool

    @property
    def waits(self) -> list[Wait]:
        return [Wait(each.group, each.below.offset or 0) for each in self.batches]

    @property
    def hidden(self) -> int:
        """How many items are copied beside host work."""
        return sum(len(issue.group.copied) for each in self.batches for issue in each.issues)


@dataclass(frozen=True)
class SplitPlanner:
    mover: Mover
    compiler: str | None

    def plan(self, transfer: Transfer, waits: Sequence[Wait]) -> Split:
        """`waits` are those of the directives that precede this one in its function."""
        _require_room(transfer)
        forms = forms_for(transfer, self.compiler, self.mover.blockers)
        best = max(
            (self._plan(transfer, each, waits) for each in forms), key=lambda plan: plan.hidden
        )
        if not best.batches:
            message = "; ".join(why_left(best.left)[:3])
            raise refusal(best.left[0].rule, transfer.construct.pragma, message)
        return best

    def _plan(self, transfer: Transfer, form: Form, waits: Sequence[Wait]) -> Split:
        bundles = self._partition(ItemGroup(transfer, transfer.items), self._map_together)
        sinking = [ItemGroup(transfer, transfer.items)] if transfer.kind == "region" else bundles
        batches: list[Batch] = []
        left: list[Unsplit] = []
        for group in (each for each in sinking if each.copied):
            below = self._worthwhile(self.mover.down(group))
            outcomes = list(self._issues(group, below, form, waits))
            left += [each for each in outcomes if isinstance(each, Unsplit)]
            if issues := tuple(each for each in outcomes if isinstance(each, Issue)):
                batches.append(Batch(group, issues, below))
        if batches and self.mover.shares_waits:
            batches = self._with_one_wait(batches)
        return Split(transfer, form, tuple(batches), tuple(left), self.mover.shares_waits)

    def _issues(
        self, batch: ItemGroup, below: Passage, form: Form, waits: Sequence[Wait]
    ) -> Iterator[Issue | Unsplit]:
        belong_together = self._share_storage if form.parts_members else self._map_together
        for group in self._partition(batch, belong_together):
            if not group.copied:
                continue
            above = self._worthwhile(self.mover.up(group, waits))
            if not above.passed and not below.passed:
                yield Unsplit(
                    rules.NO_WORK, group, f"above, {above.blocker}; below, {below.blocker}"
                )
            elif found := limit(group, form, self.mover.seams, self.mover.blockers):
                yield Unsplit(rules.OTHER_FORM, group, found)
            else:
                yield Issue(group, above)

    def _worthwhile(self, passage: Passage) -> Passage:
        return passage if any(map(self.mover.work.is_in, passage.passed)) else passage.halted()

    def _with_one_wait(self, batches: list[Batch]) -> list[Batch]:
        """The end of a `taskgroup` waits for every copy."""
        below = min((each.below for each in batches), key=lambda passage: len(passage.passed))
        return [
            replace(each, below=below)
            for each in batches
            if below.passed or any(issue.above.passed for issue in each.issues)
        ]

    def _partition(
        self,
        whole: ItemGroup,
        belong_together: Callable[[Transfer, TransferItem, TransferItem], bool],
    ) -> list[ItemGroup]:
        """The connected groups, with the groups and their items in the order written."""
        items = whole.items
        groups = [[number] for number in range(len(items))]  # that of each item
        for first, second in self._related(items):
            one, other = groups[first], groups[second]
            if one is not other and belong_together(whole.transfer, items[first], items[second]):
                one, other = sorted((one, other), key=len)
                other += one
                for number in one:
                    groups[number] = other
        ordered = sorted(sorted(each) for each in {id(each): each for each in groups}.values())
        return [ItemGroup(whole.transfer, tuple(items[k] for k in each)) for each in ordered]

    def _related(self, items: Sequence[TransferItem]) -> Iterator[tuple[int, int]]:
        """The pairs of which it is not plain at once that they are independent."""
        earlier: dict[str | None, list[int]] = defaultdict(list)  # None: they may be anywhere
        for number, item in enumerate(items):
            objects, root = self.mover.blockers.objects(item), item.expression.root
            keys = [None] if objects is None or not root else [*objects, root.key]
            found = {each for key in (None, *keys) for each in earlier[key]}
            yield from ((each, number) for each in (range(number) if None in keys else found))
            for key in keys:
                earlier[key].append(number)

    def _share_storage(self, transfer: Transfer, first: TransferItem, second: TransferItem) -> bool:
        return self.mover.blockers.may_share(first.places, second.places, (transfer.entry,))

    def _map_together(self, transfer: Transfer, first: TransferItem, second: TransferItem) -> bool:
        """One directive counts the same memory once, and puts members of a structure together."""
        if transfer.kind == "update":
            return self._share_storage(transfer, first, second)
        ordered = self.mover.blockers.are_ordered(
            ItemGroup(transfer, (first,)), ItemGroup(transfer, (second,))
        )
        return ordered or first.expression.root == second.expression.root


def _require_room(transfer: Transfer) -> None:
    """A standalone directive becomes several lines, one of them a declaration in C."""
    index = transfer.position
    labelled = index and isinstance(transfer.block.statements[index - 1], Label)
    if transfer.kind != "region" and (
        labelled or not (transfer.block.delimited or transfer.is_fortran)
    ):
        message = "the directive directly follows a label or a condition; put it in braces"
        raise refusal(rules.FIXED_DIRECTIVE, transfer.construct.pragma, message)
