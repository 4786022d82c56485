"""Shifts along the first dimension, without a copy of each line or a test for each element.

Away from the ends of a line the shift is a plain section. Loops take the few elements at the ends.
A single line with one circular shift of any length is two sections, on either side of its seam.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from s2s.analysis.arrays.affine import ZERO, Affine
from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.emit.code import Assign, Piece, lines
from s2s.parsers.fortran.syntax import Assignment, Expr
from s2s.rewrites.array_code.draft import LONG_STRIP
from s2s.rewrites.array_code.operands import Array, Axis, Cuts, Position, Positions, Slice, Target
from s2s.rewrites.array_code.spelling import intrinsic
from s2s.rewrites.array_code.steps import FEW, IndexLoop, Nest, Once
from s2s.rewrites.array_code.translator import Translator


class _Ends(NamedTuple):
    """How many elements at each end of a line take a value from beyond it."""

    behind: int
    ahead: int

    def loops(self, row: IndexLoop, element: Piece) -> Iterator[Piece]:
        if self == (1, 1):
            yield replace(row, step=intrinsic("max", row.last - row.first, 1)).around(element)
            return
        if self.behind:
            end = intrinsic("min", row.first + self.behind - 1, row.last)
            yield replace(row, last=end).around(element)
        if self.ahead:
            start = intrinsic("max", row.last - self.ahead + 1, row.first + self.behind)
            yield replace(row, first=start).around(element)


def with_ends_apart(
    translator: Translator,
    like: Assignment,
    target: Target,
    value: Array,
    sliced: Nest,
    along: int,
    row: IndexLoop,
) -> Nest:
    """`sliced` loops over the dimension `along`, and `row` over independent elements of a line."""
    ends = _ends(_shifts(translator, like.value))
    if not (ends and along):
        return sliced
    (shared,) = sliced.loops

    def at(first: Position) -> list[Position]:
        return [first, *(shared.position if n == along else Slice() for n in range(1, value.rank))]

    inside = at(Slice(Affine.of(ends.behind), row.last - row.first - ends.ahead))
    text = translator.draft.assign(target.at(inside)[0].text, value.at(inside).text, like)
    element = Assign(target.at(at(row.position))[0].text, value.at(at(row.position)).text)
    text = lines(text, *ends.loops(row, element))
    return replace(sliced, text=text, reads=sliced.reads + row.reads)


def add_in_sections(translator: Translator, like: Assignment, target: Target, value: Array) -> bool:
    """For a single line whose elements are independent: the team shares it in strips."""
    draft = translator.draft
    if draft.on_device or value.rank > 1 or value.cuts == Cuts.ELEMENTS or not target.is_regular:
        return False
    if (size := target.axes[0].estimate) is not None and size < 2 * FEW:
        return False  # gfortran would warn of a loop without trips
    shifts = _shifts(translator, like.value)
    ends = _ends(shifts)
    if not (ends or len(shifts) == len(value.seams) == 1):
        return False
    with draft.trial():
        elements = draft.nest(target, value, None, like)
    if not elements.is_independent:
        return False
    (row,) = elements.loops
    length = row.last - row.first + 1

    def add_strips(start: Affine, stop: Affine, laps: int | None = None) -> None:
        def moved(positions: Positions) -> Positions:
            (strip,) = positions
            assert isinstance(strip, Slice) and strip.first and strip.last
            return [replace(strip, first=strip.first + start, last=strip.last + start, laps=laps)]

        axes = (Axis.of(stop - start),)
        inside = Target(axes, lambda positions: target.at(moved(positions)))
        shifted = Array(axes, lambda positions: value.at(moved(positions)))
        with draft.uncounted():  # `elements` stand for it
            draft.add(draft.nest(inside, shifted, None, like, strip=LONG_STRIP))

    if ends:
        add_strips(Affine.of(ends.behind), length - ends.ahead)
        element = Assign(target.at([row.position])[0].text, value.at([row.position]).text)
        text = lines(*ends.loops(row, element))
        draft.add(Once(text=text, reads=elements.reads, writes=elements.writes))
    else:
        add_strips(ZERO, value.seams[0], laps=0)
        add_strips(value.seams[0], length, laps=1)
    return True


def _ends(shifts: Sequence[Affine]) -> _Ends | None:
    """None unless all are small literals."""
    known = [each.offset for each in shifts if not each.terms and abs(each.offset) < FEW]
    if len(known) < len(shifts) or not any(known):
        return None
    return _Ends(max(0, -min(known)), max(0, *known))


def _shifts(translator: Translator, value: Expr) -> list[Affine]:
    """How far the shifted operands move along the first dimension; none if any does more."""
    shifts = []
    for operand in translator.array_operands(value):
        call = translator.meaning(operand)
        if isinstance(call, Designator):
            continue
        if not isinstance(call, IntrinsicCall) or call.name not in ("cshift", "eoshift"):
            return []
        shift, dim = call.arguments["shift"], call.arguments.get("dim")
        sources = map(translator.meaning, translator.array_operands(call.arguments["array"]))
        number = translator.dimension(dim) if dim else 1
        is_plain = all(isinstance(each, Designator) for each in sources)
        if translator.rank(shift) or not (is_plain and number):
            return []
        shifts += [translator.inline.integer(shift)] if number == 1 else []
    return [] if any(map(translator.draft.hides, ("min", "max", "modulo"))) else shifts
