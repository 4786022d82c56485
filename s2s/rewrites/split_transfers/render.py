"""Turn the plans of one file into edits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from s2s.analysis.model import Block, Function, Member, Name
from s2s.emit import common
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import CStyle, FortranStyle, fresh_name, untouched, verbatim
from s2s.emit.templating import Template
from s2s.parsers.conditionals import Arms
from s2s.parsers.source import Span, split_lines
from s2s.rewrites.split_transfers.forms import RESERVED_NAMES
from s2s.rewrites.split_transfers.plan import Batch, Issue, Plan
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.sites import ITEM_CLAUSES, Item
from s2s.rewrites.split_transfers.spelling import Copy, as_written, clauses_of, once_copied

_COMMON = Template("split_transfers/directives")

# Insertions at one place follow the order of their directives, but for closing braces.
_ENDS_INNER_BLOCK, _IN_ORDER, _ENDS_OUTER_BLOCK = range(3)


@dataclass(frozen=True)
class _Change:
    """An edit whose text is yet to be put under the conditionals `arms`."""

    start: int
    end: int
    text: str
    arms: Arms
    rank: int = _IN_ORDER

    @property
    def place(self) -> tuple[int, int, tuple[tuple[str, ...], ...]]:
        return self.start, self.end, tuple(each.opening for each in self.arms)


@dataclass
class Renderer:
    editor: Editor
    seams: Seams
    handles: dict[Function, list[str]] = field(default_factory=dict)
    _changes: list[_Change] = field(default_factory=list)

    @property
    def edits(self) -> list[Edit]:
        changes = sorted(self._changes, key=lambda each: (each.start, each.end, each.rank))
        edits = [
            self._edit(start, end, arms, "".join(each.text for each in run))
            for (start, end, arms), run in groupby(changes, key=lambda each: each.place)
        ]
        return [*edits, *self._without_empty_conditionals(edits)]

    def add(self, plan: Plan) -> None:
        copies = {
            issue: self._copies(plan, issue) for batch in plan.batches for issue in batch.issues
        }
        self._changes += _Split(plan, copies, self.seams, self.editor).changes()

    def _edit(self, start: int, end: int, arms: Sequence[Sequence[str]], text: str) -> Edit:
        source = self.seams.source
        line_break = source.newline * (start != source.line_start(start))
        opening = "".join(line + source.newline for arm in arms for line in arm)
        closing = (common.end_if() + source.newline) * len(arms)
        text = text and line_break + opening + text + closing
        return Edit(source.path, start, end, text)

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

    def _copies(self, plan: Plan, issue: Issue) -> list[Copy]:
        cargo = issue.cargo
        groups = [(item,) for item in cargo.copied] if plan.form.shim else [cargo.items]
        outlives = plan.site.kind == "region" and not plan.form.releases_inside
        switch = plan.form.switch and fresh_name(self.seams.source, plan.form.switch)
        return [
            Copy(self._handle(plan, each[0]), plan.site, each, outlives, switch) for each in groups
        ]

    def _handle(self, plan: Plan, item: Item) -> str:
        named = (each for each in item.expr.walk() if isinstance(each, Name | Member))
        first = next(named, None)
        stem = first.name if isinstance(first, Member) else first.variable.name if first else "data"
        taken = self.handles.setdefault(plan.site.function, [])
        taken.append(fresh_name(self.seams.source, stem, (*taken, *RESERVED_NAMES)))
        return taken[-1]


@dataclass(frozen=True)
class _Split:
    """The edits for one directive."""

    plan: Plan
    copies: dict[Issue, list[Copy]]
    seams: Seams
    editor: Editor

    def changes(self) -> Iterator[_Change]:
        for issue in self.copies:
            if issue.above.offset is not None:
                yield self._insert(issue.above.offset, self._issue(issue))
        if body := self.plan.site.construct.body:
            (batch,) = self.plan.batches
            sinks = batch.below.offset is not None
            yield from self._sunken_region(batch, body) if sinks else self._region(batch, body)
        else:
            yield from self._standalone()

    def _standalone(self) -> Iterator[_Change]:
        plan, site = self.plan, self.plan.site
        here = [batch for batch in plan.batches if batch.below.offset is None]
        later = [batch for batch in plan.batches if batch.below.offset is not None]
        if plan.form.prefetches:
            gone = {item for batch in later for item in batch.cargo.items}
        else:
            gone = {item for issue in self.copies for item in issue.cargo.items}
        staying = self._directive([item for item in site.items if item not in gone])
        # What stays goes first: libgomp would hold it up until a running copy had ended.
        if plan.form.prefetches:
            text = self._wait(here) + staying + self._release(here) + self._issues_in_place()
        else:
            text = staying + self._issues_in_place() + self._wait(here)
        waits = {
            offset: self._completion([each for each in later if each.below.offset == offset])
            for batch in later
            if (offset := batch.below.offset) is not None
        }
        yield self._replace(self._comments(text, *waits.values()) + text)
        yield from (self._insert(offset, each) for offset, each in waits.items())

    def _completion(self, batches: Sequence[Batch]) -> str:
        if not self.plan.form.prefetches:
            return self._wait(batches)
        due = {item for batch in batches for item in batch.cargo.items}
        directive = self._directive([item for item in self.plan.site.items if item in due])
        return self._wait(batches) + directive + self._release(batches)

    def _entry(self, batch: Batch) -> str:
        directive = self._directive(self.plan.site.items)
        return self._wait([batch]) + self._comments(directive) + directive

    def _region(self, batch: Batch, body: Block) -> Iterator[_Change]:
        """The directive keeps its place, after the wait."""
        entry, release = self._entry(batch), self._release([batch])
        if not self.plan.form.releases_inside:
            yield self._replace(entry)
            yield self._after_region(release)
        elif body.delimited:
            yield self._replace(entry)
            yield self._at_start(body, release)
        else:
            yield self._replace(entry + _COMMON.open() + _nested(release))
            yield self._after_region(_COMMON.close())

    def _sunken_region(self, batch: Batch, body: Block) -> Iterator[_Change]:
        """The directive moves down to the wait, past the body's leading host work."""
        entry, release = self._entry(batch), self._release([batch])
        offset = batch.below.offset or 0
        yield self._replace("")
        yield self._at_start(body, self._issues_in_place())
        inside, after = (release, "") if self.plan.form.releases_inside else ("", release)
        if self.plan.site.is_fortran:
            yield self._insert(offset, entry + inside, body)
            yield self._after_region(after)
            return
        yield self._insert(offset, entry + _COMMON.open() + _nested(inside), body)
        source, brace = self.seams.source, body.span.end - 1
        if not source.text[source.line_start(brace) : brace].strip():
            brace = source.line_start(brace)
        yield self._insert(brace, _COMMON.close() + after, body, _ENDS_OUTER_BLOCK)

    def _after_region(self, text: str) -> _Change:
        end = self.seams.after_region(self.plan.site.construct)
        return self._insert(end or 0, text, rank=_ENDS_INNER_BLOCK)

    def _directive(self, items: Sequence[Item]) -> str:
        """The user's directive for these items; its very lines if nothing in it changes."""
        site = self.plan.site
        copied = {item for copies in self.copies.values() for c in copies for item in c.items}

        def modifiers(item: Item) -> tuple[str, ...]:
            return once_copied(item) if item in copied else as_written(item)

        if len(items) == len(site.items) and all(modifiers(i) == as_written(i) for i in items):
            return untouched(site.lines.text) + "\n"
        if not items:
            return ""
        written = site.construct.directive.clauses
        others = [verbatim(each.text) for each in written if each.name not in ITEM_CLAUSES]
        clauses = clauses_of(items, modifiers)
        return _COMMON.directive(site.is_fortran, site.construct.name, clauses, others)

    def _comments(self, *texts: str) -> str:
        """Those on the directive's lines, unless one of the texts holds those lines."""
        lines = self.plan.site.lines
        if any(untouched(lines.text) in text for text in texts):
            return ""
        return "".join(untouched(self._indent() + each) + "\n" for each in lines.comments)

    def _indent(self) -> str:
        style = self._style()
        return "" if isinstance(style, FortranStyle) and style.form == "fixed" else style.indent

    def _issue(self, issue: Issue) -> str:
        return "".join(self._spell.issue(copy) for copy in self.copies[issue])

    def _issues_in_place(self) -> str:
        return "".join(self._issue(each) for each in self.copies if each.above.offset is None)

    def _wait(self, batches: Sequence[Batch]) -> str:
        return self._spell.wait(self._copies_of(batches)) if batches else ""

    def _release(self, batches: Sequence[Batch]) -> str:
        return "".join(self._spell.release(copy) for copy in self._copies_of(batches))

    def _copies_of(self, batches: Sequence[Batch]) -> list[Copy]:
        return [copy for batch in batches for issue in batch.issues for copy in self.copies[issue]]

    @property
    def _spell(self) -> Template:
        return self.plan.form.template(self.plan.site)

    def _style(self, body: Block | None = None) -> CStyle | FortranStyle:
        """That of a body, or of the directive's own block."""
        site = self.plan.site
        index = site.block.statements.index(site.construct)
        misleads = site.is_fortran or (site.construct.body and not site.construct.body.delimited)
        beside = site.block.statements[max(0, index - 1) :] if misleads else ()
        inside = next(iter(body.statements if body else beside), site.construct)
        return self.editor.style(inside.span)

    def _insert(
        self, offset: int, text: str, body: Block | None = None, rank: int = _IN_ORDER
    ) -> _Change:
        arms = self.seams.conditionals.to_repeat(self.plan.site.lines.start, offset)
        assert arms is not None
        return _Change(offset, offset, text and self._style(body).lay_out(text), arms, rank)

    def _replace(self, text: str) -> _Change:
        lines = self.plan.site.lines
        return replace(self._insert(lines.start, text), end=lines.end)

    def _at_start(self, body: Block, text: str) -> _Change:
        if self.plan.site.is_fortran:
            return self._insert(self.plan.site.lines.end, text, body)
        inside = body.span.start + 1
        if (offset := self.seams.first_line(inside, body.span.end)) is not None:
            return self._insert(offset, text, body)
        return self._insert(inside, _nested(text))


def _nested(text: str) -> str:
    return "".join(f"  {line}" for line in split_lines(text))
