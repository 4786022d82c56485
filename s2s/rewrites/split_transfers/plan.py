"""Decide where each item of a directive is issued and where it is waited for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from s2s.analysis.model import Label
from s2s.analysis.refusal import refusal
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.forms import Form, forms_for, limit
from s2s.rewrites.split_transfers.reach import Reach, Scout, Wait
from s2s.rewrites.split_transfers.sites import Item, Site
from s2s.rewrites.split_transfers.walls import Cargo
from s2s.rewrites.split_transfers.wording import Left, why_left
from s2s.rewrites.split_transfers.work import Work


@dataclass(frozen=True)
class Issue:
    cargo: Cargo
    above: Reach


@dataclass(frozen=True)
class Batch:
    """Items that have to be mapped by one directive, and so share their wait."""

    cargo: Cargo
    issues: tuple[Issue, ...]
    below: Reach


@dataclass(frozen=True)
class Plan:
    site: Site
    form: Form
    batches: tuple[Batch, ...]
    left: tuple[Left, ...]

    @property
    def waits(self) -> list[Wait]:
        return [Wait(each.cargo, each.below.offset or 0) for each in self.batches]

    @property
    def hidden(self) -> int:
        """How many items are copied beside host work."""
        return sum(len(issue.cargo.copied) for each in self.batches for issue in each.issues)


@dataclass(frozen=True)
class Planner:
    scout: Scout
    work: Work
    compiler: str | None

    def plan(self, site: Site, waits: Sequence[Wait]) -> Plan:
        """`waits` are those of the directives that precede this one in its function."""
        _require_room(site)
        forms = forms_for(site, self.compiler, self.scout.walls)
        best = max((self._plan(site, each, waits) for each in forms), key=lambda plan: plan.hidden)
        if not best.batches:
            message = "; ".join(why_left(best.left)[:3])
            raise refusal(best.left[0].rule, site.construct.pragma, message)
        return best

    def _plan(self, site: Site, form: Form, waits: Sequence[Wait]) -> Plan:
        bundles = _partition(Cargo(site, site.items), self._map_together)
        sinking = [Cargo(site, site.items)] if site.kind == "region" else bundles
        batches: list[Batch] = []
        left: list[Left] = []
        for cargo in (each for each in sinking if each.copied):
            below = self._worthwhile(self.scout.down(cargo))
            outcomes = list(self._issues(cargo, below, form, waits))
            left += [each for each in outcomes if isinstance(each, Left)]
            if issues := tuple(each for each in outcomes if isinstance(each, Issue)):
                batches.append(Batch(cargo, issues, below))
        if batches and site.is_fortran and not form.shim:
            batches = self._with_one_wait(batches)
        return Plan(site, form, tuple(batches), tuple(left))

    def _issues(
        self, batch: Cargo, below: Reach, form: Form, waits: Sequence[Wait]
    ) -> Iterator[Issue | Left]:
        belong_together = self._share_storage if form.parts_members else self._map_together
        for cargo in _partition(batch, belong_together):
            if not cargo.copied:
                continue
            above = self._worthwhile(self.scout.up(cargo, waits))
            if not above.passed and not below.passed:
                yield Left(rules.NO_WORK, cargo, f"above, {above.wall}; below, {below.wall}")
            elif found := limit(cargo, form, self.scout.seams, self.scout.walls):
                yield Left(rules.OTHER_FORM, cargo, found)
            else:
                yield Issue(cargo, above)

    def _worthwhile(self, reach: Reach) -> Reach:
        return reach if any(map(self.work.is_in, reach.passed)) else reach.halted()

    def _with_one_wait(self, batches: list[Batch]) -> list[Batch]:
        """A plain `taskwait` waits for every copy."""
        below = min((each.below for each in batches), key=lambda reach: len(reach.passed))
        return [
            replace(each, below=below)
            for each in batches
            if below.passed or any(issue.above.passed for issue in each.issues)
        ]

    def _share_storage(self, site: Site, first: Item, second: Item) -> bool:
        return self.scout.walls.may_share(first.data, second.data, (site.entry,))

    def _map_together(self, site: Site, first: Item, second: Item) -> bool:
        """One directive counts the same memory once, and puts members of a structure together."""
        if site.kind == "update":
            return self._share_storage(site, first, second)
        ordered = self.scout.walls.are_ordered(Cargo(site, (first,)), Cargo(site, (second,)))
        return ordered or first.expr.root == second.expr.root


def _require_room(site: Site) -> None:
    """A standalone directive becomes several lines, one of them a declaration in C."""
    index = site.block.statements.index(site.construct)
    labelled = index and isinstance(site.block.statements[index - 1], Label)
    if site.kind != "region" and (labelled or not (site.block.delimited or site.is_fortran)):
        message = "the directive directly follows a label or a condition; put it in braces"
        raise refusal(rules.FIXED_DIRECTIVE, site.construct.pragma, message)


def _partition(cargo: Cargo, belong_together: Callable[[Site, Item, Item], bool]) -> list[Cargo]:
    """The connected groups, with the groups and their items in the order written."""
    groups: list[set[Item]] = []
    for item in cargo.items:
        joined = [g for g in groups if any(belong_together(cargo.site, each, item) for each in g)]
        groups = [*(group for group in groups if group not in joined), {item}.union(*joined)]
    ordered = [tuple(item for item in cargo.items if item in group) for group in groups]
    ordered.sort(key=lambda items: cargo.items.index(items[0]))
    return [Cargo(cargo.site, items) for items in ordered]
