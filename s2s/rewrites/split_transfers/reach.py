"""How far the two halves of a transfer can move from its directive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from s2s.analysis.model import Block, Label, Statement
from s2s.parsers.conditionals import exclude
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.sites import Site
from s2s.rewrites.split_transfers.walls import Cargo, Direction, Walls


@dataclass(frozen=True)
class Reach:
    """`passed` is in source order; `offset` is where the new lines go, if any was passed."""

    passed: tuple[Statement, ...]
    offset: int | None
    wall: str

    def halted(self) -> Reach:
        return Reach((), None, self.wall)


@dataclass(frozen=True)
class Wait:
    """One that is planned already, and is a wall like the directive that it came from."""

    cargo: Cargo
    offset: int


@dataclass(frozen=True)
class Scout:
    seams: Seams
    walls: Walls

    def up(self, cargo: Cargo, waits: Sequence[Wait]) -> Reach:
        site = cargo.site
        before = site.block.statements[: site.block.statements.index(site.construct)]
        ends = [site.block.span.start, *(each.span.end for each in before)]
        pending = sorted(waits, key=lambda each: each.offset)
        passed: tuple[Statement, ...] = ()
        reached: tuple[tuple[Statement, ...], int | None] = (), None
        edge, wall = site.lines.start, "the block starts"
        for statement, previous_end in zip(before[::-1], ends[-2::-1], strict=True):
            if earlier := self._ordered_after(statement.span.start, pending, cargo):
                wall = f"line {earlier.construct.span.line} has to be finished first"
                break
            if found := self._wall(statement, (statement.span.end, edge), cargo, "up"):
                wall = found
                break
            passed, edge = (statement, *passed), statement.span.start
            # Stay below the line end at which an earlier wait is put.
            top = max(previous_end, pending[-1].offset - 1) if pending else previous_end
            offset = self.seams.before(top, edge, site.lines.start)
            if offset is not None and self._may_precede(statement, site.block):
                reached = passed, offset
        return Reach(*reached, wall)

    def down(self, cargo: Cargo) -> Reach:
        site = cargo.site
        block = site.construct.body or site.block
        if not site.construct.body:
            after = block.statements[block.statements.index(site.construct) + 1 :]
            edge = site.lines.end
        elif site.uses_device_addresses:
            return Reach((), None, "the region's body uses device addresses")
        elif block.delimited:
            after, edge = block.statements, block.span.start + (not site.is_fortran)
        else:
            return Reach((), None, "the region holds one statement")
        passed: tuple[Statement, ...] = ()
        reached: tuple[tuple[Statement, ...], int | None] = (), None
        wall = "the block ends"
        starts = [*(each.span.start for each in after), block.span.end]
        for statement, next_start in zip(after, starts[1:], strict=True):
            if found := self._wall(statement, (edge, statement.span.start), cargo, "down"):
                wall = found
                break
            passed, edge = (*passed, statement), statement.span.end
            offset = self.seams.earliest(edge, next_start, site.lines.start)
            if offset is not None and not statement.from_macro:
                reached = passed, offset
        return Reach(*reached, wall)

    def _ordered_after(self, offset: int, pending: list[Wait], cargo: Cargo) -> Site | None:
        """Takes the waits that lie past `offset` off `pending`, up to one in the way."""
        while pending and pending[-1].offset > offset:
            other = pending.pop().cargo
            if self.walls.are_ordered(other, cargo):
                return other.site
        return None

    def _wall(
        self, statement: Statement, seam: tuple[int, int], cargo: Cargo, direction: Direction
    ) -> str | None:
        line_of = self.seams.source.line_of
        if (at := self.seams.foreign(*seam)) is not None:
            return f"line {line_of(at)} is not a plain statement (a preprocessor line, say)"
        if (at := self.seams.redefinition(statement.span)) is not None:
            return f"line {line_of(at)} may change a macro"
        if exclude(
            *map(self.seams.conditionals.at, (statement.span.start, cargo.site.lines.start))
        ):
            return f"line {statement.span.line} is in another arm of the directive's #if"
        if self.seams.is_format(statement):
            return None
        reason = self.walls.reason(statement, cargo, direction)
        if not reason and self.seams.has_label(statement):
            reason = "has a label"
        return reason and f"line {statement.span.line} {reason}"

    def _may_precede(self, statement: Statement, block: Block) -> bool:
        """A label has to keep its statement, and a format may stand among the declarations."""
        index = block.statements.index(statement)
        is_labelled = index and isinstance(block.statements[index - 1], Label)
        return not (is_labelled or statement.from_macro or self.seams.is_format(statement))
