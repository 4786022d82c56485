"""A file's text after some passes, and where each part and line of it came from."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from s2s.emit.edits import Edit
from s2s.parsers.source import SourceFile, split_lines

_CONTEXT = 3
_WORTH_MATCHING = 1_000_000  # pairs of lines; matching is quadratic


class Piece(NamedTuple):
    """A stretch of the present text, up to the next piece."""

    start: int
    origin: int  # in the original; for generated text, where its edit began
    generated: bool
    added: bool = False  # generated, and in the place of nothing


class Revision(NamedTuple):
    original: SourceFile
    present: SourceFile
    pieces: tuple[Piece, ...]

    @classmethod
    def of(cls, source: SourceFile) -> Revision:
        return cls(source, source, (Piece(0, 0, False),))

    def origin(self, offset: int) -> int:
        """The offset in the original that `offset` in the present text stems from."""
        piece = self.pieces[self._piece_at(offset)]
        return piece.origin if piece.generated else piece.origin + offset - piece.start

    def is_generated(self, offset: int) -> bool:
        return self.pieces[self._piece_at(offset)].generated

    def is_added(self, offset: int) -> bool:
        return self.pieces[self._piece_at(offset)].added

    def original_line(self, line: int) -> int:
        starts = self.present.line_starts
        return self.original.line_of(self.origin(starts[min(line, len(starts)) - 1]))

    def kept(self) -> Iterator[tuple[int, int, int]]:
        """Each untouched stretch: its offset in the original, its offset now, its length."""
        end = Piece(len(self.present.text), 0, True)
        for piece, following in pairwise((*self.pieces, end)):
            if not piece.generated:
                yield piece.origin, piece.start, following.start - piece.start

    def edited(self, edits: Iterable[Edit]) -> Revision:
        """Raises ValueError for edits that cannot all be made."""
        old = self.present.text
        texts: list[str] = []
        pieces: list[Piece] = []
        position = length = 0
        last = Edit(self.present.path, len(old), len(old), "")
        for edit in (*sorted(edits, key=lambda edit: (edit.start, edit.end)), last):
            if not position <= edit.start <= edit.end <= len(old):
                raise ValueError(f"edits overlap at line {self.present.line_of(edit.start)}")
            edit.text.encode("latin-1")  # each character has to stand for one byte
            pieces += self._slice(position, edit.start, length)
            length += edit.start - position
            pieces.append(Piece(length, self.origin(edit.start), True, edit.start == edit.end))
            length += len(edit.text)
            texts += [old[position : edit.start], edit.text]
            position = edit.end
        return Revision(self.original, replace(self.present, text="".join(texts)), tuple(pieces))

    def _piece_at(self, offset: int) -> int:
        return bisect_right(self.pieces, offset, key=lambda piece: piece.start) - 1

    def _slice(self, start: int, end: int, moved_to: int) -> Iterator[Piece]:
        if start < end:
            first, last = self._piece_at(start), self._piece_at(end - 1)
            yield self.pieces[first]._replace(start=moved_to, origin=self.origin(start))
            for piece in self.pieces[first + 1 : last + 1]:
                yield piece._replace(start=piece.start - start + moved_to)


class LineBlock(NamedTuple):
    """Old lines and the new ones that stand for them, counted from 0."""

    same: bool
    old: range
    new: range


class Alignment:
    """The edits say which lines are untouched, so only the rest needs comparing."""

    def __init__(self, revision: Revision) -> None:
        self.old = split_lines(revision.original.text)
        self.new = split_lines(revision.present.text)
        self.blocks: list[LineBlock] = []
        old_end = new_end = 0
        end = LineBlock(True, range(len(self.old), 0), range(len(self.new), 0))
        for kept in (*self._untouched(revision), end):
            for block in self._compared(
                range(old_end, kept.old.start), range(new_end, kept.new.start)
            ):
                self._add(block)
            self._add(kept)
            old_end, new_end = kept.old.stop, kept.new.stop

    def hunks(self) -> Iterator[list[LineBlock]]:
        """Runs of changes with a few lines around them, as in a unified diff."""
        hunk: list[LineBlock] = []
        for index, block in enumerate(self.blocks):
            last = index == len(self.blocks) - 1
            if not block.same or (hunk and not last and len(block.old) <= 2 * _CONTEXT):
                hunk.append(block)
                continue
            if hunk:
                yield [*hunk, LineBlock(True, block.old[:_CONTEXT], block.new[:_CONTEXT])]
            hunk = [] if last else [LineBlock(True, block.old[-_CONTEXT:], block.new[-_CONTEXT:])]
        if hunk:
            yield hunk

    def _untouched(self, revision: Revision) -> Iterator[LineBlock]:
        old_starts = [0, *accumulate(map(len, self.old))]
        new_starts = [0, *accumulate(map(len, self.new))]
        for origin, start, length in revision.kept():
            # A stretch's first and last line may be shared with an edit.
            first = bisect_right(old_starts, origin)
            count = bisect_left(old_starts, origin + length) - 1 - first
            if count > 0:
                new_first = bisect_right(new_starts, start)
                yield LineBlock(
                    True, range(first, first + count), range(new_first, new_first + count)
                )

    def _compared(self, old: range, new: range) -> Iterator[LineBlock]:
        from difflib import SequenceMatcher

        matcher = SequenceMatcher(
            a=self.old[old.start : old.stop],
            b=self.new[new.start : new.stop],
            autojunk=len(old) * len(new) > _WORTH_MATCHING,
        )
        for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            yield LineBlock(tag == "equal", old[old_from:old_to], new[new_from:new_to])

    def _add(self, block: LineBlock) -> None:
        if not block.old and not block.new:
            return
        if self.blocks and self.blocks[-1].same == block.same:
            last = self.blocks.pop()
            old, new = range(last.old.start, block.old.stop), range(last.new.start, block.new.stop)
            block = LineBlock(block.same, old, new)
        self.blocks.append(block)
