"""matmul: each thread runs the compiler's own on one block of the result."""

from __future__ import annotations

from s2s.analysis.arrays.affine import ZERO, reads_of
from s2s.analysis.fortran.references import IntrinsicCall
from s2s.parsers.fortran.syntax import Expr
from s2s.rewrites.workshare.draft import Draft
from s2s.rewrites.workshare.operands import Array, Positions, Slice, Target
from s2s.rewrites.workshare.reading import ExpressionReader
from s2s.rewrites.workshare.spelling import (
    Code,
    derived,
    intrinsic,
    lines,
    reads_in,
    show,
    spell,
    statement,
    times,
)
from s2s.rewrites.workshare.steps import IndexLoop, Nest

_TALL = 4  # columns are contiguous, which compilers multiply faster


def product(translator: ExpressionReader, expr: Expr, call: IntrinsicCall) -> Array:
    value = blockwise(translator, call)
    if translator.draft.on_device:
        return value
    _, result = translator.draft.temporary(translator.type_like(expr), value.axes)
    translator.draft.add(blocks(translator.draft, result, value))
    return result.read()


def blockwise(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    """The product as an array that gives blocks on the host, and elements on a device."""
    left, right = (translator.sliceable(call.arguments[name]) for name in ("matrix_a", "matrix_b"))
    translator.draft.workloads.append((*left.axes, *right.axes[1:]))
    rows = left.rank - 1
    fold, join = ("any", ".and.") if call.value.type.base == "logical" else ("sum", "*")

    def at(positions: Positions) -> Code:
        codes = [left.at([*positions[:rows], Slice()]), right.at([Slice(), *positions[rows:]])]
        texts = [code.text for code in codes]
        if isinstance(positions[0], Slice):
            return Code(spell.call("matmul", *texts), reads_in(codes))
        terms = spell.infix(join, [*map(spell.group, texts)])
        return Code(spell.call(fold, terms), reads_in(codes))

    return Array((*left.axes[:rows], *right.axes[1:]), at, takes_slices=False, is_arithmetic=False)


def blocks(draft: Draft, target: Target, value: Array) -> Nest:
    """One block for each thread: of whole columns, unless there are far more rows."""
    variables = draft.variables
    threads = variables.threads()
    loop = IndexLoop(variables.index("block"), ZERO, threads - 1)
    sizes = [intrinsic("max", axis.size, 0) for axis in value.axes]
    names = (variables.index("from"), variables.index("to"))
    first, end = (derived(name, [*sizes, loop.index]) for name in names)

    def block(along: int) -> str:
        shares = [times(sizes[along], passed) for passed in (loop.index, loop.index + 1)]
        ends = [spell.quotient(show(share), show(threads)) for share in shares]
        cut = [Slice(first, end - 1) if at == along else Slice() for at in range(value.rank)]
        product = spell.assign(target.at(cut)[0].text, value.at(cut).text)
        return lines(*map(spell.assign, names, ends), product)

    text = block(0)
    if value.rank == 2:
        is_tall = spell.infix(">", [show(sizes[0]), show(sizes[1] * _TALL)])
        text = statement.branch("if", [(is_tall, text), (None, block(1))])
    everything = [Slice()] * value.rank
    place, write = target.at(everything)
    shapes = reads_of(
        end for axis in (*target.axes, *value.axes) for end in (axis.first, axis.size)
    )
    reads = (*place.reads, *value.at(everything).reads, *shapes)
    return Nest(text=text, reads=reads, writes=(write,), loops=(loop,), heavy=True)
