"""Turn the plans of one file into edits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from s2s.analysis.model import Block, Function, Member, Name
from s2s.analysis.openmp.maps import ITEM_CLAUSES
from s2s.emit import common
from s2s.emit.edits import Edit
from s2s.emit.layout import CStyle, FortranStyle, fresh_name, untouched, verbatim
from s2s.emit.templating import Template
from s2s.parsers.conditionals import Arms
from s2s.parsers.source import SourceFile, Span, split_lines
from s2s.rewrites.split_transfers.forms import RESERVED_NAMES
from s2s.rewrites.split_transfers.plan import Batch, Issue, Split
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.spelling import Copy, as_written, clauses_of, once_copied
from s2s.rewrites.split_transfers.transfers import TransferItem

_COMMON = Template("split_transfers/directives")
_GROUPED = Template("split_transfers/portable.f90")

# Insertions at one place follow the order of their directives, but for closing braces.
_ENDS_INNER_BLOCK, _IN_ORDER, _ENDS_OUTER_BLOCK = range(3)


class _Step(NamedTuple):
    """Template output. The role is given where one wait ends all copies under way."""

    text: str
    role: Literal["issue", "wait"] | None = None
    awaited: tuple[Copy, ...] = ()


_Steps = list[_Step]


@dataclass(frozen=True)
class _Change:
    """An edit whose steps are yet to be laid out, and put under the conditionals `arms`."""

    start: int
    end: int
    steps: _Steps
    style: CStyle | FortranStyle
    arms: Arms
    spell: Template
    rank: int = _IN_ORDER

    @property
    def place(self) -> tuple[int, int, tuple[tuple[str, ...], ...]]:
        return self.start, self.end, tuple(each.opening for each in self.arms)


@dataclass
class SplitEdits:
    seams: Seams
    handles: dict[Function, list[str]] = field(default_factory=dict)
    _changes: list[_Change] = field(default_factory=list)

    @property
    def edits(self) -> list[Edit]:
        changes = sorted(self._changes, key=lambda each: (each.start, each.end, each.rank))
        changes = _with_waits_joined(changes, self.seams.source)
        texts, edits = zip(changes, _laid_out(changes), strict=True), []
        for _, run in groupby(texts, key=lambda each: each[0].place):
            (first, *_), parts = zip(*run, strict=True)
            span = Span(self.seams.source, first.start, first.end)
            edits.append(self.seams.editor.replace_lines(span, "".join(parts), first.arms))
        return [*edits, *self._without_empty_conditionals(edits)]

    def add(self, plan: Split) -> None:
        copies = {
            issue: self._copies(plan, issue) for batch in plan.batches for issue in batch.issues
        }
        self._changes += _DirectiveChanges(plan, copies, self.seams).changes()

    def _without_empty_conditionals(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        removals = (each for each in edits if each.start < each.end and not each.text)
        tree, source = self.seams.conditionals, self.seams.source
        arms = dict.fromkeys(tree.around(Span(source, each.start, each.end)) for each in removals)
        for arm in filter(None, arms):
            held, lines = arm.span, arm.conditional.lines
            inside = [each for each in edits if held.start <= each.start <= held.end]
            is_emptied = sum(each.end - each.start for each in inside) == held.end - held.start
            if is_emptied and len(lines) == 2 and not any(each.text for each in inside):
                yield from (Edit(source.path, e.whole.start, e.whole.end, "") for e in lines)

    def _copies(self, plan: Split, issue: Issue) -> list[Copy]:
        group = issue.group
        groups = [(item,) for item in group.copied] if plan.form.shim else [group.items]
        outlives = plan.transfer.kind == "region" and not plan.form.releases_inside
        switch = plan.form.switch and fresh_name(self.seams.source, plan.form.switch)
        return [
            Copy(self._handle(plan, each[0]), plan.transfer, each, outlives, switch)
            for each in groups
        ]

    def _handle(self, plan: Split, item: TransferItem) -> str:
        named = (each for each in item.expression.walk() if isinstance(each, Name | Member))
        first = next(named, None)
        stem = first.name if isinstance(first, Member) else first.variable.name if first else "data"
        taken = self.handles.setdefault(plan.transfer.function, [])
        taken.append(fresh_name(self.seams.source, stem, (*taken, *RESERVED_NAMES)))
        return taken[-1]


def _with_waits_joined(changes: Sequence[_Change], source: SourceFile) -> list[_Change]:
    """A wait that would directly follow another, of any directive, becomes part of it."""
    joined: list[_Change] = []
    latest: _Steps = []  # they end with the step that nothing follows yet
    for change in changes:
        if joined and (
            joined[-1].arms != change.arms or source.text[joined[-1].end : change.start].strip()
        ):
            latest = []
        steps: _Steps = []
        for step in (each for each in change.steps if each.text):
            if step.awaited and latest and latest[-1].awaited:
                awaited = latest[-1].awaited + step.awaited
                latest[-1] = _Step(change.spell.wait(awaited), step.role, awaited)
            else:
                steps.append(step)
                latest = steps
        joined.append(replace(change, steps=steps))
    return joined


def _laid_out(changes: Sequence[_Change]) -> Iterator[str]:
    """The first of such issues opens a task group, and the first wait after it ends that."""
    is_open = False
    for change in changes:
        text = ""
        for step, role, _ in change.steps:
            if role == "issue" and not is_open:
                text += _GROUPED.open_group()
            if role != "wait" or is_open:
                text += step
            is_open = role == "issue" if role else is_open
        yield text and change.style.lay_out(text)


@dataclass(frozen=True)
class _DirectiveChanges:
    """The edits for one directive."""

    plan: Split
    copies: dict[Issue, list[Copy]]
    seams: Seams

    def changes(self) -> Iterator[_Change]:
        for issue in self.copies:
            if issue.above.offset is not None:
                yield self._insert(issue.above.offset, self._issue(issue))
        if body := self.plan.transfer.construct.body:
            (batch,) = self.plan.batches
            sinks = batch.below.offset is not None
            yield from self._sunken_region(batch, body) if sinks else self._region(batch, body)
        else:
            yield from self._standalone()

    def _standalone(self) -> Iterator[_Change]:
        plan, transfer = self.plan, self.plan.transfer
        here = [batch for batch in plan.batches if batch.below.offset is None]
        later = [batch for batch in plan.batches if batch.below.offset is not None]
        if plan.form.prefetches:
            gone = {item for batch in later for item in batch.group.items}
        else:
            gone = {item for issue in self.copies for item in issue.group.items}
        left = [item for item in transfer.items if item not in gone]
        staying = self._directive(left)
        # What stays goes first: libgomp would hold it up until a running copy had ended.
        if plan.form.prefetches:
            steps = [
                *self._wait(here),
                _Step(staying + self._release(here)),
                *self._issues_in_place(),
            ]
        else:
            steps = [_Step(staying), *self._issues_in_place(), *self._wait(here)]
        due: dict[int, list[Batch]] = {}
        for batch in later:
            due.setdefault(batch.below.offset or 0, []).append(batch)
        waits = {offset: self._completion(batches) for offset, batches in due.items()}
        moved = map(self._items_of, due.values()) if plan.form.prefetches else ()
        yield self._replace([_Step(self._comments(left, *moved)), *steps])
        yield from (self._insert(offset, each) for offset, each in waits.items())

    def _completion(self, batches: Sequence[Batch]) -> _Steps:
        if not self.plan.form.prefetches:
            return self._wait(batches)
        directive = self._directive(self._items_of(batches))
        return [*self._wait(batches), _Step(directive + self._release(batches))]

    def _items_of(self, batches: Sequence[Batch]) -> list[TransferItem]:
        due = {item for batch in batches for item in batch.group.items}
        return [item for item in self.plan.transfer.items if item in due]

    def _entry(self, batch: Batch, then: str = "") -> _Steps:
        items = self.plan.transfer.items
        return [*self._wait([batch]), _Step(self._comments(items) + self._directive(items) + then)]

    def _region(self, batch: Batch, body: Block) -> Iterator[_Change]:
        """The directive keeps its place, after the wait."""
        release = self._release([batch])
        if not self.plan.form.releases_inside:
            yield self._replace(self._entry(batch))
            yield self._after_region(release)
        elif body.delimited:
            yield self._replace(self._entry(batch))
            yield self._at_start(body, [_Step(release)])
        else:
            yield self._replace(self._entry(batch, _COMMON.open() + _nested(release)))
            yield self._after_region(_COMMON.close())

    def _sunken_region(self, batch: Batch, body: Block) -> Iterator[_Change]:
        """The directive moves down to the wait, past the body's leading host work."""
        release, offset = self._release([batch]), batch.below.offset or 0
        yield self._replace([])
        yield self._at_start(body, self._issues_in_place())
        inside, after = (release, "") if self.plan.form.releases_inside else ("", release)
        if self.plan.transfer.is_fortran:
            later = [each for each in body.statements if each.span.start >= offset]
            if later and isinstance(later[0], Block) and not inside:
                inside = common.line(common.separator())
            yield self._insert(offset, self._entry(batch, inside), body)
            yield self._after_region(after)
            return
        yield self._insert(offset, self._entry(batch, _COMMON.open() + _nested(inside)), body)
        source, brace = self.seams.source, body.span.end - 1
        if not source.text[source.line_start(brace) : brace].strip():
            brace = source.line_start(brace)
        yield self._insert(brace, [_Step(_COMMON.close() + after)], body, _ENDS_OUTER_BLOCK)

    def _after_region(self, text: str) -> _Change:
        end = self.seams.after_region(self.plan.transfer.construct)
        return self._insert(end or 0, [_Step(text)], rank=_ENDS_INNER_BLOCK)

    def _directive(self, items: Sequence[TransferItem]) -> str:
        """The user's directive for these items; its very lines if nothing in it changes."""
        transfer = self.plan.transfer
        if self._keeps_its_lines(items):
            return untouched(transfer.lines.text) + "\n"
        if not items:
            return ""
        written = transfer.construct.directive.clauses
        others = [verbatim(each.text) for each in written if each.name not in ITEM_CLAUSES]
        clauses = clauses_of(items, self._modifiers)
        name, is_lifted = transfer.construct.name, transfer.statement is not transfer.construct
        condition = is_lifted and verbatim(transfer.condition or "")
        return _COMMON.directive(transfer.is_fortran, name, clauses, others, condition)

    def _keeps_its_lines(self, items: Sequence[TransferItem]) -> bool:
        is_whole = len(items) == len(self.plan.transfer.items)
        return is_whole and all(self._modifiers(each) == as_written(each) for each in items)

    def _modifiers(self, item: TransferItem) -> tuple[str, ...]:
        return once_copied(item) if item in self._copied else as_written(item)

    @cached_property
    def _copied(self) -> set[TransferItem]:
        return {item for copies in self.copies.values() for c in copies for item in c.items}

    def _comments(self, *directives: Sequence[TransferItem]) -> str:
        """Those on the directive's lines, unless one of the directives made of it keeps those."""
        if any(map(self._keeps_its_lines, directives)):
            return ""
        lines = self.plan.transfer.lines
        return "".join(untouched(self._indent() + each) + "\n" for each in lines.comments)

    def _indent(self) -> str:
        style = self._style()
        return "" if isinstance(style, FortranStyle) and style.form == "fixed" else style.indent

    def _issue(self, issue: Issue) -> _Steps:
        text = "".join(self._spell.issue(copy) for copy in self.copies[issue])
        return [_Step(text, "issue" if self.plan.shares_waits else None)]

    def _issues_in_place(self) -> _Steps:
        unmoved = (each for each in self.copies if each.above.offset is None)
        return [step for each in unmoved for step in self._issue(each)]

    def _wait(self, batches: Sequence[Batch]) -> _Steps:
        if not batches:
            return []
        copies = tuple(self._copies_of(batches))
        return [_Step(self._spell.wait(copies), "wait" if self.plan.shares_waits else None, copies)]

    def _release(self, batches: Sequence[Batch]) -> str:
        return "".join(self._spell.release(copy) for copy in self._copies_of(batches))

    def _copies_of(self, batches: Sequence[Batch]) -> list[Copy]:
        return [copy for batch in batches for issue in batch.issues for copy in self.copies[issue]]

    @property
    def _spell(self) -> Template:
        return self.plan.form.template(self.plan.transfer)

    def _style(self, body: Block | None = None) -> CStyle | FortranStyle:
        """That of a body, or of the directive's own block."""
        transfer = self.plan.transfer
        index = transfer.position
        misleads = transfer.is_fortran or (
            transfer.construct.body and not transfer.construct.body.delimited
        )
        beside = transfer.block.statements[max(0, index - 1) : index + 1] if misleads else ()
        inside = next(iter(body.statements if body else beside), transfer.statement)
        return self.seams.editor.style(inside.span)

    def _insert(
        self, offset: int, steps: _Steps, body: Block | None = None, rank: int = _IN_ORDER
    ) -> _Change:
        arms = self.seams.conditionals.to_repeat(self.plan.transfer.lines.start, offset)
        assert arms is not None
        return _Change(offset, offset, steps, self._style(body), arms, self._spell, rank)

    def _replace(self, steps: _Steps) -> _Change:
        lines = self.plan.transfer.lines
        return replace(self._insert(lines.start, steps), end=lines.end)

    def _at_start(self, body: Block, steps: _Steps) -> _Change:
        if self.plan.transfer.is_fortran:
            return self._insert(self.plan.transfer.lines.end, steps, body)
        inside = body.span.start + 1
        if (offset := self.seams.first_line(inside, body.span.end)) is not None:
            return self._insert(offset, steps, body)
        return self._insert(inside, [_Step(_nested(each.text)) for each in steps])


def _nested(text: str) -> str:
    return "".join(f"  {line}" for line in split_lines(text))
