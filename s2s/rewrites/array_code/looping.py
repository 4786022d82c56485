"""Choose the loops for a nest: which the threads share, and which each runs itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, ZERO, Affine
from s2s.analysis.arrays.dependence import may_change
from s2s.emit.code import Assign, Piece, call, infix, lines
from s2s.parsers.brackets import repeats_a_call
from s2s.rewrites.array_code.spelling import clause, derived, intrinsic, key_of, listed, show
from s2s.rewrites.array_code.steps import FEW, Choice, IndexLoop, Nest, Once, Step, code_of
from s2s.rewrites.array_code.variables import NewVariables, integer_for, variables_in

_LANES = 1024  # elements that one thread of a kernel gives to its lanes
_TILE_ROWS, _TILE_COLUMNS = 96, 32  # more rows crowd the cache at a stride of 2**n; fewer cost more


@dataclass(frozen=True)
class Loops:
    text: Piece
    shared: tuple[IndexLoop, ...]
    simd: bool = False  # the shared loop is itself the one to vectorise

    @property
    def clauses(self) -> list[Piece]:
        """Other indices would be shared in a routine whose locals are static."""
        own = [each.variable for each in self.shared]
        # That of a `simd` loop would be copied out, which `default(none)` forbids.
        private = [e for e in variables_in(self.text, "index") if self.simd or e not in own]
        return [clause("collapse", [len(own)] if own[1:] else []), clause("private", private)]


def loops_for(nest: Nest, variables: NewVariables, *, marks_simd: bool, tiles: bool) -> Loops:
    shared, own = (tiles and _tiled(nest, variables)) or _divided(nest)
    simd, text = nest.simd and marks_simd and _folds_in_lanes(nest), nest.text
    for loop in own:
        text = loop.around(text, simd=simd and loop is own[0] and nest.loops[0] not in shared)
    for loop in shared:
        text = loop.around(text)
    return Loops(text, tuple(shared), simd and not own)


def awkward_bounds(nest: Nest) -> list[Affine]:
    """Those that cannot stand under a directive."""
    ends = (end for loop in nest.loops for end in (loop.first, loop.last, loop.step))
    return [e for e in dict.fromkeys(ends) if not _folds(e) and repeats_a_call(key_of(show(e)))]


def _folds(value: Affine) -> bool:
    """Whether the compiler knows it."""
    names = (each for read in value.reads for each in read.names)
    is_fixed = all(each.attributes.isdisjoint(("allocatable", "pointer")) for each in names)
    return is_fixed and value.estimate is not None


def with_plain_bounds(nest: Nest, variables: NewVariables) -> tuple[Piece, Nest]:
    """Assignments of its awkward bounds to private variables, and the nest that uses those."""
    texts, new = [], {}
    for end in awkward_bounds(nest):
        variable = variables.private("bound", integer_for(end))
        texts.append(Assign(variable.text, show(end)))
        new[end] = Affine.of(replace(variable.value.terms[0][0], estimate=end.estimate))

    def plain(loop: IndexLoop) -> IndexLoop:
        first, last, step = (new.get(e, e) for e in (loop.first, loop.last, loop.step))
        return replace(loop, first=first, last=last, step=step)

    return lines(*texts), replace(nest, loops=(*map(plain, nest.loops),))


def may_be_short(steps: Sequence[Step]) -> bool:
    """Whether all the work is one loop over slices, whose length only the run can tell."""
    loop = _only_loop(steps)
    return bool(loop and loop.trips is None and not loop.strip)


def gains_by_elements(steps: Sequence[Step]) -> bool:
    """Whether all the work is one loop that assigns several slices, and so passes over each line
    more than once."""
    loop = _only_loop(steps)
    if not loop or loop.strip or len(steps[-1].writes) < 2:
        return False
    return has_plain_arrays(steps[-1])


def gains_from_zero(steps: Sequence[Step]) -> bool:
    """Whether all the work is one loop over three or more lines of assumed shape.

    At -O2, flang spends two more instructions on their counter unless that starts at 0.
    """
    if not (_only_loop(steps) and has_assumed_lines(nest := steps[-1])):
        return False
    return len([each for each in nest.reads + nest.writes if _is_array(each)]) >= 3


def has_assumed_lines(step: Step) -> bool:
    """Whether one trip assigns a single line of an array of assumed shape."""
    if not isinstance(step, Nest) or not step.heavy or step.loops[0].strip:
        return False
    shapes = (each.names[0].type.shape for each in step.writes if each.section)
    return has_plain_arrays(step) and any(len(e) == 2 and not e[0].upper for e in shapes)


def _is_array(access: Access) -> bool:
    return bool(access.section) and access.what == "values"


def has_plain_arrays(step: Step) -> bool:
    """None is a component, an allocatable or a pointer, whose elements are slower to find."""
    arrays = (each.names for each in step.reads + step.writes if each.section)
    return all(
        len(names) == 1 and names[0].attributes.isdisjoint(("allocatable", "pointer"))
        for names in arrays
    )


def by_elements(steps: Sequence[Step], others: Sequence[Step]) -> Step:
    """The last step of the second plan, if that does the same work in one plain nest."""
    nest = others[-1]
    is_plain = isinstance(nest, Nest) and nest.simd and _walks_in_order(nest)
    return nest if is_plain and code_of(steps[:-1]) == code_of(others[:-1]) else steps[-1]


def _walks_in_order(nest: Nest) -> bool:
    """No operand is transposed, gathered or shifted round."""
    subscripts = (
        each for access in nest.reads for each in access.section if access.what == "values"
    )
    return not transposed(nest) and all(
        isinstance(each, Affine) and each.is_linear for each in subscripts
    )


def by_extent(steps: Sequence[Step], others: Sequence[Step], best: Step) -> Step:
    """A step that does as `best`, or as the second plan where the first's loop is too short."""
    usual, spare = _only_loop(steps), _only_loop(others)
    if not (usual and spare) or usual == spare or code_of(steps[:-1]) != code_of(others[:-1]):
        return best
    tested = usual.reads + spare.reads
    if may_change(steps[-1].writes, tested):  # all threads have to take the same branch
        return best
    enough = FEW * (spare.strip.width if spare.strip else 1)
    few, many = (show(each.last - each.first + 1) for each in (usual, spare))
    condition = infix("&&", infix("<", few, FEW), infix(">=", many, enough))
    return Choice.of("", condition, (others[-1],), (best,), tested)


def _only_loop(steps: Sequence[Step]) -> IndexLoop | None:
    nest = steps[-1] if steps else None
    if not isinstance(nest, Nest) or not nest.heavy or nest.reductions or nest.loops[1:]:
        return None
    has_temporaries = variables_in(code_of(steps), "private", "shared", "array")
    is_prepared = all(isinstance(each, Once) for each in steps[:-1])
    return nest.loops[0] if is_prepared and not has_temporaries else None


def _folds_in_lanes(nest: Nest) -> bool:
    """gfortran 12 miscompiles a `.neqv.` reduction under `simd`."""
    return all(operator != ".neqv." for operator, _ in nest.reductions)


def kernel_loops(nest: Nest, variables: NewVariables, simd_clauses: list[Piece]) -> Loops:
    """Threads take strips, and the lanes of a warp take elements: GCC uses lanes only in simd."""
    inner, *outer = shared = nest.loops
    text = nest.text
    is_plain = (nest.simd or nest.reductions) and not nest.heavy and _folds_in_lanes(nest)
    if is_plain and inner.step == ONE:
        strips, within = _cut(inner, _LANES, variables, "strip")
        # flang 22 cannot build a simd loop with a 64-bit index, unless told to use OpenMP 5.
        lane = variables.index("lane", "integer")
        count = derived(call("int", show(within.last - within.first)), [])
        text = lines(Assign(inner.variable, infix("+", strips.variable, lane)), text)
        clauses = listed([*simd_clauses, clause("private", [inner.variable])], " ")
        text = IndexLoop(lane, ZERO, count).around(text, simd=True, clauses=clauses)
        shared = (strips, *outer)
    for loop in shared:
        text = loop.around(text)
    return Loops(text, tuple(shared))


def _divided(nest: Nest) -> tuple[list[IndexLoop], list[IndexLoop]]:
    """Shared and own loops, each from the inside out: just one is shared, unless it is short."""
    own = [*nest.loops]
    shared = [own.pop()]
    while own and prod(each.likely_trips for each in shared) < FEW:
        if not own[1:] and own[0].likely_trips >= FEW:
            return own, shared  # to collapse it would cost a division for each element
        shared.insert(0, own.pop())
    return shared, own


def _tiled(nest: Nest, variables: NewVariables) -> tuple[list[IndexLoop], list[IndexLoop]] | None:
    inner, *outer = nest.loops
    across = transposed(nest)
    if not across:
        return None
    tiles, rows = _cut(inner, _TILE_ROWS, variables, "row")
    bands, columns = _cut(across, _TILE_COLUMNS, variables, "column")
    return [tiles, *(bands if loop is across else loop for loop in outer)], [rows, columns]


def _cut(
    loop: IndexLoop, width: int, variables: NewVariables, stem: str
) -> tuple[IndexLoop, IndexLoop]:
    index = variables.index(stem, loop.variable.type)
    pieces = IndexLoop(index, loop.first, loop.last, Affine.of(width))
    last = intrinsic("min", pieces.index + width - 1, loop.last)
    return pieces, replace(loop, first=pieces.index, last=last)


def transposed(nest: Nest) -> IndexLoop | None:
    """An outer loop along which an operand is contiguous, while the inner loop strides over it."""
    inner, *outer = nest.loops
    for access in () if nest.heavy or nest.reductions else nest.reads:
        subscripts = access.section[access.start_of(-1) :]
        moves = [each.varies if isinstance(each, Affine) else frozenset() for each in subscripts]
        if any(inner.name in each for each in moves[1:]) and inner.name not in moves[0]:
            for loop in outer:
                if loop.name in moves[0] and loop.step == inner.step == ONE:
                    return loop
    return None
