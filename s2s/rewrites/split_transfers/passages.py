"""How far the two halves of a transfer can move from its directive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from s2s.analysis.model import Construct, Label, Statement
from s2s.parsers.conditionals import exclude, imply
from s2s.rewrites.split_transfers.blockers import Blockers, ItemGroup, Way
from s2s.rewrites.split_transfers.host_work import HostWork
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.transfers import Transfer, is_candidate

# How many statements each half passes, and how many with work. More would hide little more, and
# planning would take quadratic time.
MOST_PASSED, MOST_WORK = 200, 16
_FAR = f"s2s looks no further than {MOST_PASSED} statements"


@dataclass(frozen=True)
class Passage:
    """`passed` is in source order; `offset` is where the new lines go, if any was passed."""

    passed: tuple[Statement, ...]
    offset: int | None
    blocker: str

    def halted(self) -> Passage:
        return Passage((), None, self.blocker)


@dataclass(frozen=True)
class Wait:
    """One that is planned already, and is a blocker like the directive that it came from."""

    group: ItemGroup
    offset: int


@dataclass(frozen=True)
class Mover:
    seams: Seams
    blockers: Blockers
    work: HostWork
    shares_waits: bool  # one wait ends all copies that are under way

    def up(self, group: ItemGroup, waits: Sequence[Wait]) -> Passage:
        """`waits` are in the order of their offsets."""
        transfer = group.transfer
        statements, pending = transfer.block.statements, [*waits]
        passed: tuple[Statement, ...] = ()
        reached: tuple[tuple[Statement, ...], int | None] = (), None
        edge, blocker = transfer.lines.start, "the block starts"
        for index in reversed(range(transfer.position)):
            statement, previous = statements[index], statements[index - 1] if index else None
            previous_end = previous.span.end if previous else transfer.block.span.start
            if self._is_far(passed):
                blocker = _FAR
                break
            if earlier := self._ordered_after(statement.span.start, pending, group):
                blocker = f"line {earlier.construct.span.line} has to be finished first"
                break
            if found := self._blocker(statement, (statement.span.end, edge), group, "up"):
                blocker = found
                break
            passed, edge = (statement, *passed), statement.span.start
            # Stay below the line end at which an earlier wait is put.
            top = max(previous_end, pending[-1].offset - 1) if pending else previous_end
            offset = self.seams.before(top, edge, transfer.lines.start)
            if offset is not None and self._may_precede(statement, previous):
                reached = passed, offset
        return Passage(*reached, blocker)

    def down(self, group: ItemGroup) -> Passage:
        transfer = group.transfer
        block = transfer.construct.body or transfer.block
        if not transfer.construct.body:
            after = block.statements[transfer.position + 1 : transfer.position + MOST_PASSED + 2]
            edge = transfer.lines.end
        elif transfer.uses_device_addresses:
            return Passage((), None, "the region's body uses device addresses")
        elif block.delimited:
            after, edge = block.statements, block.span.start + (not transfer.is_fortran)
        else:
            return Passage((), None, "the region holds one statement")
        passed: tuple[Statement, ...] = ()
        reached: tuple[tuple[Statement, ...], int | None] = (), None
        blocker = "the block ends"
        starts = [*(each.span.start for each in after), block.span.end]
        for statement, next_start in zip(after, starts[1:], strict=True):
            if self._is_far(passed):
                blocker = _FAR
                break
            if found := self._blocker(statement, (edge, statement.span.start), group, "down"):
                blocker = found
                break
            passed, edge = (*passed, statement), statement.span.end
            offset = self.seams.earliest(edge, next_start, transfer.lines.start)
            if offset is not None and not statement.from_macro:
                reached = passed, offset
        return Passage(*reached, blocker)

    def _ordered_after(self, offset: int, pending: list[Wait], group: ItemGroup) -> Transfer | None:
        """Takes the waits that lie past `offset` off `pending`, up to one in the way."""
        while pending and pending[-1].offset > offset:
            other = pending.pop().group
            is_apart = self._cannot_share_wait(other.transfer.construct, group)
            if is_apart or self.blockers.are_ordered(other, group):
                return other.transfer
        return None

    def _cannot_share_wait(self, statement: Statement, group: ItemGroup) -> bool:
        """A `taskgroup` has to be opened and ended under the same macro settings."""
        if not (self.shares_waits and isinstance(statement, Construct) and is_candidate(statement)):
            return False
        one, other = map(
            self.seams.conditionals.at, (statement.span.start, group.transfer.lines.start)
        )
        return not (imply(one, other) and imply(other, one))

    def _blocker(
        self, statement: Statement, seam: tuple[int, int], group: ItemGroup, way: Way
    ) -> str | None:
        line_of = self.seams.source.line_of
        if (at := self.seams.foreign(*seam)) is not None:
            return f"line {line_of(at)} is not a plain statement (a preprocessor line, say)"
        if (at := self.seams.redefinition(statement.span)) is not None:
            return f"line {line_of(at)} may change a macro"
        if exclude(
            *map(self.seams.conditionals.at, (statement.span.start, group.transfer.lines.start))
        ):
            return f"line {statement.span.line} is in another arm of the directive's #if"
        if self._cannot_share_wait(statement, group):
            return f"line {statement.span.line} is a transfer under another #if"
        if self.seams.is_format(statement):
            return None
        reason = self.blockers.reason(statement, group, way)
        if not reason and self.seams.has_label(statement):
            reason = "has a label"
        return reason and f"line {statement.span.line} {reason}"

    def _is_far(self, passed: Sequence[Statement]) -> bool:
        return len(passed) >= MOST_PASSED or sum(map(self.work.is_in, passed)) >= MOST_WORK

    def _may_precede(self, statement: Statement, previous: Statement | None) -> bool:
        """A label has to keep its statement, and a format may stand among the declarations."""
        is_labelled = isinstance(previous, Label)
        return not (is_labelled or statement.from_macro or self.seams.is_format(statement))
