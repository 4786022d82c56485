"""Reductions of a whole array.

OpenMP's `reduction` clause folds what no order can change. Otherwise each trip of the loop leaves
its part in a table, which one thread reduces: so any number of threads gives the same bits.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, ZERO, Affine
from s2s.analysis.arrays.dependence import may_change
from s2s.analysis.fortran.intrinsic_calls import LOCATIONS
from s2s.analysis.fortran.privatising import Privatising
from s2s.analysis.fortran.references import IntrinsicCall, Reference
from s2s.emit.code import Assign, Idioms, Piece, call, grouped, infix, lines
from s2s.parsers.fortran.syntax import Assignment, Constructor, Expr, Name
from s2s.parsers.fortran.units import MODULES, SUBPROGRAMS
from s2s.rewrites.array_code.draft import Draft, Sweep
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.operands import (
    Array,
    Axis,
    Cuts,
    Positions,
    Slice,
    common_axes,
    stored,
)
from s2s.rewrites.array_code.reading import ExpressionReader
from s2s.rewrites.array_code.spelling import (
    WIDE,
    Code,
    branch,
    intrinsic,
    keyword,
    quotient,
    reads_in,
    show,
    spliced,
    subscripted,
    times,
    triplet,
    typed,
    widened,
)
from s2s.rewrites.array_code.steps import STRIP, Nest, Once
from s2s.rewrites.array_code.variables import NewVariable

fold = Idioms("array_code/reductions")

_OPERATORS = {
    **{"sum": "+", "count": "+", "norm2": "+", "product": "*", "maxval": "max", "minval": "min"},
    **{"any": ".or.", "all": ".and.", "parity": ".neqv."},
    **{"iall": "iand", "iany": "ior", "iparity": "ieor"},
}
NAMES = (*_OPERATORS, *LOCATIONS, "dot_product")
_EXTREMES = ("maxval", "minval")


@dataclass(frozen=True)
class _Reduction:
    translator: ExpressionReader
    expr: Expr
    call: IntrinsicCall
    arrays: Mapping[str, Array]  # the arguments that go element by element

    @classmethod
    def of(cls, outer: ExpressionReader, expr: Expr, call: IntrinsicCall) -> _Reduction:
        inner = replace(outer, hoisting="needed", written=(), in_target=False)
        given = [name for name in call.arguments if name not in ("dim", "kind", "back")]
        outer.draft.notes.append(f"the team computes `{call.name}`")
        return cls(inner, expr, call, {name: inner.array(call.arguments[name]) for name in given})

    @property
    def draft(self) -> Draft:
        return self.translator.draft

    @property
    def name(self) -> str:
        """Of the intrinsic that folds in the same way."""
        if self.call.name == "dot_product":
            return "any" if self.call.value.type.base == "logical" else "sum"
        return self.call.name.replace("loc", "val")

    @property
    def type(self) -> Piece:
        is_own = self.call.name in ("count", "dot_product")
        return self.translator.type_like(self.expr if is_own else _operand(self.call))

    @property
    def axes(self) -> tuple[Axis, ...]:
        return common_axes([each.axes for each in self.arrays.values()])

    @property
    def cuts(self) -> Cuts:
        return min(each.cuts for each in self.arrays.values())

    def sliceable(self) -> _Reduction:
        """With a copy of each argument that cannot be cut in every way."""
        arrays = {
            name: self.translator.cuttable(self.call.arguments[name], each)
            for name, each in self.arrays.items()
        }
        return replace(self, arrays=arrays)

    def part(self, positions: Positions) -> Code:
        """The user's own call, on a slice."""
        codes = {
            node: self.arrays[name].at(positions)
            if name in self.arrays
            else self.translator.inline.scalar(node)
            for name, node in self.call.arguments.items()
        }
        splices = [(node.start, node.end, code.text) for node, code in codes.items()]
        return Code(spliced(self.expr, splices), reads_in(codes.values()))

    def folded(self, positions: Positions) -> Code:
        """The same, but for a search it is the extreme that is looked for."""
        if self.call.name not in LOCATIONS:
            return self.part(positions)
        array, mask = (self.arrays.get(name) for name in ("array", "mask"))
        codes = [each.at(positions) for each in (array, mask) if each]
        masks = [keyword("mask", each.text) for each in codes[1:]]
        return Code(call(self.name, codes[0].text, *masks), reads_in(codes))

    def element(self, positions: Positions) -> tuple[Code, Piece | None]:
        """What is folded, and the mask if there is one."""
        codes = {name: each.at(positions) for name, each in self.arrays.items()}
        texts = {name: each.text for name, each in codes.items()}
        base = self.translator.base(_operand(self.call))
        value = texts.pop(next(name for name in _OPERANDS if name in texts))
        if "vector_b" in texts:
            value = call("conjg", value) if base == "complex" else value
            value = infix("&&" if base == "logical" else "*", value, texts["vector_b"])
        if "value" in texts:
            value = infix("eqv" if base == "logical" else "==", value, texts["value"])
        return Code(value, reads_in(codes.values())), texts.get("mask")

    def original(self) -> Code:
        if self.call.name not in LOCATIONS:
            return self.translator.inline.scalar(self.expr)
        arrays = {
            name: Array.uniform(self.translator.inline.scalar(self.call.arguments[name]))
            for name in self.arrays
        }
        return replace(self, arrays=arrays).folded(())


_OPERANDS = ("array", "x", "vector_a", "mask")


def is_reduction(meaning: Reference | None) -> bool:
    return isinstance(meaning, IntrinsicCall) and meaning.name in NAMES


def can_share(translator: ExpressionReader, call: IntrinsicCall) -> bool:
    if not is_reduction(call):
        return False
    if translator.draft.keeps_order and not (_is_exact(call) or call.value.rank):
        return False
    operand = _operand(call)
    optional = [call.arguments[name] for name in ("mask", "back") if name in call.arguments]
    if any(translator.may_be_absent(each) for each in optional if each is not operand):
        return False
    is_supported = call.name == "findloc" or translator.base(operand) in ARITHMETIC
    is_short_list = isinstance(operand, Constructor) and len(operand.items) > 1
    return is_supported and not is_short_list and translator.has_elements(operand)


def _operand(call: IntrinsicCall) -> Expr:
    return next(call.arguments[name] for name in _OPERANDS if name in call.arguments)


def _is_exact(call: IntrinsicCall) -> bool:
    """Whether the result is the same in any order."""
    return call.name in _EXTREMES or call.value.type.base in ("integer", "logical")


def location(translator: ExpressionReader, expr: Expr, call: IntrinsicCall) -> Array:
    result = _locate(_Reduction.of(translator, expr, call))
    return stored(result, [Axis.of(Affine.of(translator.rank(_operand(call))))]).read()


def share(translator: ExpressionReader, expr: Expr, call: IntrinsicCall) -> Code:
    """Add the steps that compute the reduction, and give what then stands for it."""
    draft, reduction = translator.draft, _Reduction.of(translator, expr, call)
    if call.name in LOCATIONS:
        return _locate(reduction).code
    if draft.on_device or (_is_exact(call) and draft.variables.sharer == "team"):
        result = draft.variables.shared("total", reduction.type)
        _by_clause(reduction, result.text, result.access())
        return result.code
    value = _by_table(reduction.sliceable())
    # A slice in which nothing is selected gives `huge`, which would hide NaN and infinity.
    is_unsure = call.name in _EXTREMES and "mask" in call.arguments
    if translator.hoisting == "reductions" and not is_unsure:
        return value
    result = draft.hoist(value, reduction.type, "total")
    if is_unsure:
        _finish(reduction, result.text, result.access())
    return result.code


def share_in_place(translator: ExpressionReader, assignment: Assignment, write: Access) -> bool:
    """Fold straight into the target of `x = maxval(a)`, if that can be a reduction variable."""
    call, target = translator.meaning(assignment.value), assignment.target
    if not (isinstance(call, IntrinsicCall) and can_share(translator, call) and _is_exact(call)):
        return False
    variable = translator.designator(target)
    mine, theirs = variable.value.type, call.value.type
    if not (
        translator.draft.reduces_in_place
        and call.name not in LOCATIONS
        and isinstance(target, Name)
        and translator.scope.project.analysis(Privatising).allows(variable.symbol, translator.scope)
        and (translator.draft.variables.sharer != "threads" or not _is_hosts(translator, target))
        and mine.base == theirs.base
        and translator.have_one_kind(target, assignment.value)
        and not may_change([write], translator.inline.scalar(assignment.value).reads)
    ):
        return False
    _by_clause(_Reduction.of(translator, assignment.value, call), spliced(target), write)
    return True


def _is_hosts(translator: ExpressionReader, variable: Expr) -> bool:
    """gfortran takes a host procedure's variable for private in an orphaned `do reduction`."""
    own = next(each for each in translator.scope.unit.outwards() if each.kind in SUBPROGRAMS)
    home = translator.designator(variable).symbol.scope.unit
    return home is own.parent and home.kind not in MODULES


def _nest(sweep: Sweep, text: Piece, reads: tuple[Access, ...], write: Access) -> Nest:
    return Nest(text=text, reads=(*reads, *sweep.reads), writes=(write,), loops=sweep.loops)


def _by_clause(reduction: _Reduction, result: Piece, write: Access) -> None:
    draft, name = reduction.draft, reduction.name
    is_real = reduction.translator.base(_operand(reduction.call)) == "real"
    # flang's own `maxval` takes three times as long as a loop; gfortran's loops over components do.
    by_elements = (
        draft.tunes and is_real and not any(e.names[1:] for e in reduction.original().reads)
    )
    cuts = Cuts.ELEMENTS if by_elements else reduction.cuts
    sweep = draft.sweep(reduction.axes, cuts, is_costly=True)
    if sweep.has_slices:
        value = reduction.part(sweep.positions)
        text = fold.join(name, result, value.text, is_real)
    else:
        value, mask = reduction.element(sweep.positions)
        text = fold.fold(name, result, value.text, grouped(value.text), is_real)
        text = branch("if", (mask, text)) if mask else text
    draft.add(Once(text=fold.start(name, result), writes=(write,), early=True))
    nest = _nest(sweep, text, value.reads, write)
    draft.add(replace(nest, reductions=((_OPERATORS[name], result),)))
    _finish(reduction, result, write)


def _finish(reduction: _Reduction, result: Piece, write: Access) -> None:
    if reduction.name in (*_EXTREMES, "norm2"):
        original = reduction.original()
        text = fold.finish(reduction.name, result, original.text)
        reduction.draft.add(Once(text=text, reads=(write, *original.reads), writes=(write,)))


def _by_table(reduction: _Reduction) -> Code:
    sweep = _sweep(reduction, None)
    table = _table(reduction, sweep, reduction.part(sweep.positions), reduction.type)
    name = "sum" if reduction.name == "count" else reduction.name
    return Code(call(name, table.text), (table.access(),))


def _sweep(reduction: _Reduction, along: int | None) -> Sweep:
    strip = STRIP * (len(reduction.axes) == 1)
    return reduction.draft.sweep(reduction.axes, Cuts.ANY, along, strip, is_costly=True)


def _table(reduction: _Reduction, sweep: Sweep, value: Code, type_: Piece) -> NewVariable:
    """One entry for each trip."""
    draft, (loop,) = reduction.draft, sweep.loops
    first, last, place = loop.first, loop.last, loop.index
    if loop.strip:
        width = Affine.of(loop.strip.width)
        first, last = ONE, quotient(last - first + width, width)
        place = quotient(loop.position, width) + 1
    table = draft.allocate("part", type_, [(first, last)])
    text = Assign(subscripted(table.text, [show(place)]), value.text)
    draft.add(_nest(sweep, text, value.reads, table.access([loop.index])))
    return table


def _locate(reduction: _Reduction) -> NewVariable:
    translator, arguments, rank = (
        reduction.translator,
        reduction.call.arguments,
        len(reduction.axes),
    )
    kind = arguments.get("kind")
    integer = translator.type_like(reduction.expr) if kind else typed("integer")
    shape = subscripted("", [rank]) if reduction.call.value.rank else ""
    result = reduction.draft.variables.shared("place", integer, shape)
    back = translator.scalar(arguments["back"]) if "back" in arguments else Code("")
    if reduction.draft.on_device:
        found = _search_on_device(reduction, result, back)
    else:
        found = _search(reduction.sliceable(), result, back)
    reduction.draft.add(replace(found, reads=(*found.reads, *back.reads)))
    return result


def _search(reduction: _Reduction, result: NewVariable, back: Code) -> Once:
    """The team finds the slice, and one thread searches that again."""
    draft, rank, is_find = reduction.draft, len(reduction.axes), reduction.call.name == "findloc"
    sweep = _sweep(reduction, rank - 1)
    value = reduction.part(sweep.positions) if is_find else reduction.folded(sweep.positions)
    if is_find:
        hit = infix("!=", value.text, 0)
        value = replace(value, text=call("any", hit) if reduction.call.value.rank else hit)
    table = _table(reduction, sweep, value, "logical" if is_find else reduction.type)
    (loop,), trip = sweep.loops, draft.variables.shared("trip", sweep.loops[0].variable.type)
    first = (trip.value - 1) * (loop.strip.width if loop.strip else 1)
    last = subscripted(result.text, [rank]) if reduction.call.value.rank else result.text
    target: Piece
    if loop.strip:
        end = intrinsic("min", first + loop.strip.width, loop.last - loop.first + 1) - 1
        part = reduction.part([*[Slice()] * (rank - 1), Slice(first, end)])
        target, number = result.text, infix("+", last, show(first))
    else:
        part = reduction.part([*[Slice()] * (rank - 1), first])
        target, number = subscripted(result.text, [triplet(1, rank - 1)]), trip.text
    is_default = result.text.type == trip.text.type == "integer" and not loop.strip
    number = number if is_default else call("int", number, call("kind", last))
    inside = lines(Assign(target, part.text), Assign(last, number))
    original = reduction.translator.inline.scalar(reduction.expr)
    text = fold.search(
        *(reduction.call.name, table.text, trip.text, back.text, inside, result.text, original.text)
    )
    reads = (table.access(), *part.reads, *original.reads)
    return Once(text=text, reads=reads, writes=(result.access(), trip.access()))


def _search_on_device(reduction: _Reduction, result: NewVariable, back: Code) -> Once:
    """A kernel can only fold with OpenMP's operators: first the value, then where it is."""
    draft, best = reduction.draft, None
    if reduction.call.name != "findloc":
        best = draft.variables.shared("best", reduction.type)
        _by_clause(reduction, best.text, best.access())
    sweep, sizes = draft.sweep(reduction.axes, Cuts.ELEMENTS), [e.size for e in reduction.axes]
    value, mask = reduction.element(sweep.positions)
    matches = fold.is_best(grouped(value.text), best.text) if best else value.text
    number = ZERO
    for size, loop in reversed([*zip(sizes, sweep.loops, strict=True)]):
        number = times(number, size) + loop.position
    own = draft.variables.shared("number", WIDE)
    draft.add(Once(text=fold.start("minval", own.text), writes=(own.access(),), early=True))
    text = fold.earliest(own.text, matches, show(number), back.text)
    reads = (*value.reads, *back.reads, *(best.code.reads if best else ()))
    nest = _nest(sweep, branch("if", (mask, text)) if mask else text, reads, own.access())
    draft.add(replace(nest, reductions=(("min", own.text),)))
    extents = [show(intrinsic("max", widened(size), ONE)) for size in sizes]
    places = [subscripted(result.text, [at + 1]) for at in range(len(sizes))]
    places = places if reduction.call.value.rank else [result.text]
    text = fold.unravel(result.text, places, own.text, extents)
    reads = (own.access(), *(access for size in sizes for access in size.reads))
    return Once(text=text, reads=reads, writes=(result.access(), own.access()))
