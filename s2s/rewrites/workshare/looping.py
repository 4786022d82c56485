"""Choose the loops for a nest: which the threads share, and which each runs itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from s2s.analysis.arrays.affine import ONE, ZERO, Affine
from s2s.analysis.generated import stem_of
from s2s.rewrites.workshare.spelling import derived, intrinsic, lines, show, spell, statement
from s2s.rewrites.workshare.steps import IndexLoop, Nest
from s2s.rewrites.workshare.variables import NewVariables, Wrap

_STRIP = 1024  # elements of the first dimension; enough to hide the cost of starting a loop
_SHORT_STRIP = 256  # where elements may be costly
_TILE = 64  # two tiles of doubles fit a second-level cache many times over
_PLENTY = 512  # outer iterations that keep any team evenly busy


@dataclass(frozen=True)
class Loops:
    text: str
    depth: int  # how many of them, from the outside, are shared
    simd: bool  # the shared loop is itself the one to vectorise
    private: tuple[str, ...] = ()  # OpenMP makes the index of a simd loop private to that loop only


def loops_for(nest: Nest, variables: NewVariables) -> Loops:
    shared, own = _divided(nest, variables)
    simd, text = nest.simd and variables.marks_simd, nest.text
    for loop in own:
        text = _in_runs(loop, text, variables, simd=simd and loop is own[0])
    for loop in shared:
        text = loop.around(text)
    return Loops(text, len(shared), simd and not own, (own[0].name,) if simd and own else ())


def kernel_loops(nest: Nest, variables: NewVariables, simd_clauses: Sequence[str]) -> Loops:
    """Threads take strips, and the lanes of a warp take elements: GCC uses lanes only in simd."""
    inner, *outer = shared = nest.loops
    text, private = nest.text, tuple[str, ...]()
    if (nest.simd or nest.reductions) and not nest.heavy and inner.step == ONE:
        strips, within = _cut(inner, _STRIP, variables.index("strip"))
        # flang 22 cannot build a simd loop with a 64-bit index, unless told to use OpenMP 5.
        lane = variables.index("lane", "integer")
        count = derived(spell.call("int", show(within.last - within.first)), [within.last])
        text = lines(spell.assign(inner.name, spell.infix("+", [strips.name, lane])), text)
        clauses = " ".join([*simd_clauses, spell.call("private", inner.name, *nest.scratch)])
        text = IndexLoop(lane, ZERO, count).around(text, simd=True, clauses=clauses)
        shared, private = (strips, *outer), (inner.name, lane)
    for loop in shared:
        text = loop.around(text)
    return Loops(text, len(shared), False, (*private, *nest.scratch))


def _divided(nest: Nest, variables: NewVariables) -> tuple[list[IndexLoop], list[IndexLoop]]:
    """Shared and own loops, each from the inside out."""
    inner, *outer = nest.loops
    if nest.heavy or not (outer or _wraps(inner, nest.text, variables)):
        return [*nest.loops], []
    if across := None if nest.in_order else _transposed(nest):
        (tiles, rows), (bands, columns) = (
            _cut(loop, _TILE, variables.index(f"tile{at + 1}"))
            for at, loop in enumerate((inner, across))
        )
        return [tiles, *(bands if loop is across else loop for loop in outer)], [rows, columns]
    length, others = _length(inner), [_length(loop) for loop in outer]
    has_plenty = None not in others and prod(filter(None, others)) >= _PLENTY
    width = _STRIP if nest.simd or nest.in_order else _SHORT_STRIP
    if outer and (inner.step != ONE or has_plenty or (length is not None and length <= width)):
        return outer, [inner]
    strips, within = _cut(inner, width, variables.index("strip"))  # for the likes of v(1:n,1:3)
    return [strips, *outer], [within]


def _wraps(loop: IndexLoop, text: str, variables: NewVariables) -> list[Wrap]:
    own = (wrap for wrap in dict.fromkeys(variables.wraps) if wrap.index == loop.name)
    return [wrap for wrap in own if wrap.position in text]


def _in_runs(loop: IndexLoop, text: str, variables: NewVariables, *, simd: bool) -> str:
    """The loop, cut where a circular shift wraps around, so that each run has plain subscripts."""
    wraps = _wraps(loop, text, variables)
    if not wraps:
        return loop.around(text, simd=simd)
    tag = stem_of(loop.name)
    start, stop = (variables.index(f"{stem}_{tag}") for stem in ("start", "stop"))
    backs = [variables.index(f"back{at + 1}_{tag}") for at in range(len(wraps))]
    for wrap, back in zip(wraps, backs, strict=True):
        text = text.replace(wrap.position, spell.group(spell.infix("-", [wrap.ahead, back])))
    run = replace(loop, first=derived(start, ()), last=derived(stop, ())).around(text, simd=simd)
    return statement.runs(
        start, stop, show(loop.first), show(loop.last), [*zip(wraps, backs, strict=True)], run
    )


def _length(loop: IndexLoop) -> int | None:
    return (loop.last - loop.first + 1).estimate


def _cut(loop: IndexLoop, width: int, name: str) -> tuple[IndexLoop, IndexLoop]:
    pieces = IndexLoop(name, loop.first, loop.last, Affine.of(width))
    last = intrinsic("min", pieces.index + width - 1, loop.last)
    return pieces, replace(loop, first=pieces.index, last=last)


def _transposed(nest: Nest) -> IndexLoop | None:
    """An outer loop along which an operand is contiguous, while the inner loop strides over it."""
    inner, *outer = nest.loops
    for access in nest.reads:
        subscripts = access.section[access.start_of(-1) :]
        moves = [each.varies if isinstance(each, Affine) else frozenset() for each in subscripts]
        if any(inner.name in each for each in moves[1:]) and inner.name not in moves[0]:
            for loop in outer:
                if loop.name in moves[0] and loop.step == inner.step == ONE:
                    return loop
    return None
