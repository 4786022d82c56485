"""`cshift` along the first dimension, without the compiler's copy of each line.

Away from the ends of a line the shift is a plain section. Loops take the few elements that wrap.
"""

from __future__ import annotations

from dataclasses import replace

from s2s.analysis.arrays.affine import Affine
from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.emit.code import Assign, lines
from s2s.parsers.fortran.syntax import Assignment, Expr
from s2s.rewrites.array_code.operands import Array, Position, Slice, Target
from s2s.rewrites.array_code.spelling import intrinsic
from s2s.rewrites.array_code.steps import FEW, IndexLoop, Nest
from s2s.rewrites.array_code.translator import Translator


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
    shifts = [_shift_of(translator, each) for each in translator.array_operands(like.value)]
    known = [each for each in shifts if each is not None and abs(each) < FEW]
    if len(known) < len(shifts) or not any(known) or not along:
        return sliced
    if any(map(translator.draft.hides, ("min", "max", "modulo"))):
        return sliced
    behind, ahead = max(0, -min(known)), max(0, *known)
    (shared,) = sliced.loops

    def at(first: Position) -> list[Position]:
        return [first, *(shared.position if n == along else Slice() for n in range(1, value.rank))]

    inside = at(Slice(Affine.of(behind), row.last - row.first - ahead))
    texts = [translator.draft.assign(target.at(inside)[0].text, value.at(inside).text, like)]
    element = Assign(target.at(at(row.position))[0].text, value.at(at(row.position)).text)
    if behind:
        end = intrinsic("min", row.first + behind - 1, row.last)
        texts.append(replace(row, last=end).around(element))
    if ahead:
        start = intrinsic("max", row.last - ahead + 1, row.first + behind)
        texts.append(replace(row, first=start).around(element))
    return replace(sliced, text=lines(*texts), reads=sliced.reads + row.reads)


def _shift_of(translator: Translator, operand: Expr) -> int | None:
    """How far it is moved along the first dimension; None if it is more than a literal shift."""
    call = translator.meaning(operand)
    if isinstance(call, Designator):
        return 0
    if not isinstance(call, IntrinsicCall) or call.name != "cshift":
        return None
    shift, dim = call.arguments["shift"], call.arguments.get("dim")
    sources = map(translator.meaning, translator.array_operands(call.arguments["array"]))
    if translator.rank(shift) or not all(isinstance(each, Designator) for each in sources):
        return None
    number = translator.dimension(dim) if dim else 1
    if number == 1:
        return translator.inline.integer(shift).constant
    return 0 if number else None
