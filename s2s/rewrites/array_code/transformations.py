"""Array-valued functions and constructors, as arithmetic on positions where that is possible."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from s2s.analysis.arrays.affine import ONE, ZERO, Affine, Atom
from s2s.analysis.fortran.intrinsic_calls import LOCATIONS
from s2s.analysis.fortran.references import Designator, IntrinsicCall, Reference
from s2s.analysis.refusal import Refusal
from s2s.emit.code import call as called
from s2s.emit.code import grouped, infix
from s2s.parsers.fortran.syntax import Apply, Constructor, Expr, ImpliedDo, Keyword
from s2s.rewrites.array_code import reductions
from s2s.rewrites.array_code.designators import count
from s2s.rewrites.array_code.draft import TINY
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.operands import Array, Axis, Cuts, Position, Positions, Slice, measured
from s2s.rewrites.array_code.reading import ExpressionReader
from s2s.rewrites.array_code.repeating import repeated
from s2s.rewrites.array_code.spelling import (
    Code,
    derived,
    intrinsic,
    key_of,
    keyword,
    of_one_kind,
    reads_in,
    show,
    spliced,
    statement,
    times,
    widened,
)
from s2s.rewrites.array_code.steps import Once

_ZEROS = {"logical": ("logical", ".false."), "complex": ("cmplx", "0", "0")}
_ZEROS |= {"real": ("real", "0"), "integer": ("int", "0")}
_MOST_SHIFTS = 3
_BLOCK = 160  # lines of a product; a compiler multiplies fewer at a fraction of its speed


def array(translator: ExpressionReader, expr: Expr, meaning: Reference | None) -> Array:
    if translator.hoisting == "nothing":
        raise Refusal(f"the shape of `{expr.text}` differs between iterations")
    if not has_elements(translator, expr):
        return _evaluated_once(translator, expr)
    if isinstance(expr, Constructor):
        return _implied_do(translator, expr)
    assert isinstance(meaning, IntrinsicCall) and isinstance(expr, Apply)
    for name in ("mask", "boundary", "back"):
        if name in meaning.arguments:
            translator.refuse_if_absent(meaning.arguments[name])
    if meaning.name == "matmul":
        value = product(translator, meaning)
        on_device = translator.draft.on_device
        return value if on_device else translator.draft.evaluated(value, translator.type_like(expr))
    if meaning.name not in reductions.NAMES:
        return _BY_NAME[meaning.name](translator, meaning)
    if "dim" in meaning.arguments:
        return _along_lines(translator, expr, meaning)
    return reductions.location(translator, expr, meaning)


def has_elements(translator: ExpressionReader, expr: Expr) -> bool:
    """Whether a constructor or a function that is not elemental can be taken apart."""
    if isinstance(expr, Constructor):
        loop = expr.items[0] if len(expr.items) == 1 and not expr.type_spec else None
        if not isinstance(loop, ImpliedDo) or len(loop.items) != 1:
            return False
        return not isinstance(loop.items[0], ImpliedDo) and not translator.rank(loop.items[0])
    call = translator.meaning(expr)
    if not isinstance(call, IntrinsicCall) or call.name not in (
        *_BY_NAME,
        *reductions.NAMES,
        "matmul",
    ):
        return False
    arguments = call.arguments
    if "dim" in arguments and translator.dimension(arguments["dim"]) is None:
        return False
    if call.name in ("maxloc", "minloc") and translator.base(arguments["array"]) == "character":
        return False  # gfortran 12 gets these wrong on one line of a larger array
    if call.name == "eoshift":
        return call.value.type.base in ARITHMETIC
    if call.name == "reshape":
        source, shape = arguments["source"], arguments["shape"]
        is_listed = isinstance(shape, Constructor) and not any(
            isinstance(item, ImpliedDo) or translator.rank(item) for item in shape.items
        )
        is_flat = translator.rank(source) == 1 and not isinstance(source, Constructor)
        return is_flat and len(arguments) == 2 and (is_listed or bool(_model(translator, shape)))
    is_location = call.name in reductions.NAMES and "dim" not in arguments
    return not is_location or reductions.can_share(translator, call)


def _evaluated_once(translator: ExpressionReader, expr: Expr) -> Array:
    draft = translator.draft
    if draft.on_device:
        raise Refusal(f"`{expr.text}` cannot be computed element by element")
    rank, code = translator.rank(expr), translator.inline.scalar(expr)
    copy = draft.variables.temporary("tmp", translator.type_like(expr), rank)
    text = statement.allocate_copy(copy.text, code.text)
    draft.add(Once(text=text, reads=code.reads, writes=(draft.owns(copy),)))
    draft.notes.append(f"one thread computes `{expr.text}` first")
    is_arithmetic = translator.base(expr) in ARITHMETIC
    return replace(measured(copy, rank, wide=rank == 1).read(), is_arithmetic=is_arithmetic)


def _dimension(translator: ExpressionReader, call: IntrinsicCall, rank: int) -> int:
    given = call.arguments.get("dim")
    number = translator.dimension(given) if given else 1
    if number is None or not 1 <= number <= rank:
        raise Refusal(f"the dimension given to `{call.name}` is out of range")
    return number - 1


def _with(positions: Positions, at: int, *new: Position) -> list[Position]:
    return [*positions[:at], *new, *positions[at + 1 :]]


def _point(position: Position) -> Affine:
    assert isinstance(position, Affine)
    return position


def _transpose(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    matrix = translator.array(call.arguments["matrix"])

    def at(positions: Positions) -> Code:
        code = matrix.at(positions[::-1])
        is_matrix = all(isinstance(position, Slice) for position in positions)
        return replace(code, text=called("transpose", code.text)) if is_matrix else _enclosed(code)

    return replace(matrix, axes=matrix.axes[::-1], at=at)


def _spread(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    source = repeated(translator, call.arguments["source"])
    new = _dimension(translator, call, source.rank + 1)
    copies = Axis.of(translator.integer(call.arguments["ncopies"]))

    def at(positions: Positions) -> Code:
        return _enclosed(source.at(_with(positions, new)))

    axes = (*source.axes[:new], copies, *source.axes[new:])
    return replace(source, axes=axes, at=at, cuts=Cuts.ELEMENTS)


def _enclosed(code: Code) -> Code:
    """An element takes the place of a call, so it has to bind as tightly."""
    return replace(code, text=grouped(code.text))


def _shift(
    translator: ExpressionReader, call: IntrinsicCall, dimension: int
) -> Callable[[Positions], Affine]:
    given = call.arguments["shift"]
    if not translator.rank(given):
        distance = translator.integer(given)
        return lambda _: distance
    shifts = repeated(translator, given)

    def at(positions: Positions) -> Affine:
        others = _with(positions, dimension)
        code, varies = shifts.at(others), frozenset().union(*(_point(p).varies for p in others))
        return Affine.of(Atom(key_of(code.text), grouped(code.text), code.reads, varies))

    return at


def _source(translator: ExpressionReader, expr: Expr) -> Array:
    """What a shift is applied to. Each spells its position three times, so a deep nest of them is
    cut by temporaries."""
    source, depth = translator.array(expr), _shifts_deep(expr)
    if not depth or depth % _MOST_SHIFTS:
        return source
    return translator.draft.evaluated(source, translator.type_like(expr))


def _shifts_deep(expr: Expr) -> int:
    is_shift = isinstance(expr, Apply) and expr.base.text.lower() in ("cshift", "eoshift")
    return is_shift + max(map(_shifts_deep, expr.children), default=0)


def _shifted_slice(
    name: str, source: Array, positions: Positions, along: int, shift: Affine, *arguments: Array
) -> Code:
    """The intrinsic itself, with these further arguments, for all of the dimension."""
    part = positions[along]
    assert isinstance(part, Slice)
    if part.first and part.last:  # wrapping.py asks for a part that stays within the array
        moved = Slice(part.first + shift, part.last + shift)
        return _enclosed(source.at(_with(positions, along, moved)))
    codes = [each.at(positions) for each in (source, *arguments)]
    dim = sum(isinstance(each, Slice) for each in positions[: along + 1])
    text = called(name, *(code.text for code in codes), keyword("dim", str(dim)))
    return Code(text, reads_in(codes))


def _cuts(translator: ExpressionReader, call: IntrinsicCall, source: Array) -> Cuts:
    given = [call.arguments[name] for name in ("shift", "boundary") if name in call.arguments]
    # For a column of `v(3,n)`, a call or a division costs more than its elements do.
    is_thin = source.rank == 2 and source.axes[0].estimate in range(TINY)
    if is_thin or any(map(translator.rank, given)):
        return Cuts.ELEMENTS
    return min(source.cuts, Cuts.LINES)


def _cshift(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    source, draft = _source(translator, call.arguments["array"]), translator.draft
    along = _dimension(translator, call, source.rank)
    size, shift = source.axes[along].size, _shift(translator, call, along)
    period = intrinsic("max", size, 1)  # a constant divisor of 0 does not compile
    cuts = _cuts(translator, call, source)
    if along and source.rank > 2 and translator.scope.project.options.compiler != "gcc":
        cuts = Cuts.ELEMENTS  # flang miscompiles the shift of a slice whose columns it can unroll
    is_sliced = cuts and source.rank > 1
    is_folded = size.estimate in range(TINY)
    step, distance = None, None  # to a neighbour, or else forwards by less than one lap
    if not (is_sliced or is_folded or translator.rank(call.arguments["shift"]) or draft.on_device):
        if (given := shift(())).constant in (1, -1):
            step = given.constant
        else:  # one division here saves one for each element
            reduced = intrinsic("modulo", given, period)
            code = Code(show(reduced), reduced.reads)
            distance = draft.hoist(code, draft.integer(reduced), "ahead").value

    def at(positions: Positions) -> Code:
        if isinstance(position := positions[along], Slice):
            forwards = _uniform(_forwards(shift(()), size))
            laps = position.laps
            by = distance - size * laps if distance and laps is not None else shift(())
            return _shifted_slice(call.name, source, positions, along, by, forwards)
        if step:
            moved = _neighbour(position, step, size)
        elif distance:
            ahead = position + distance
            if not (ahead.is_default and size.is_default):
                ahead = widened(ahead)
            fits = infix("<", show(ahead), show(size))
            moved = derived(called("merge", show(ahead), show(ahead - size), fits), [ahead, size])
        else:
            moved = intrinsic("modulo", position + shift(positions), period)
        return _enclosed(source.at(_with(positions, along, moved)))

    return replace(source, at=at, cuts=cuts, seams=(size - distance,) if distance else ())


def _neighbour(position: Affine, step: int, size: Affine) -> Affine:
    """The next or the previous position on a ring. It is counted from 1, as most arrays are."""
    near, first, last = of_one_kind(position + 1 + step, ONE, size)
    own = show(position + 1)
    fits = infix("<", own, show(size)) if step > 0 else infix(">", own, 1)
    text = called("merge", show(near), show(first if step > 0 else last), fits)
    return derived(text, [near, last]) - 1


def _forwards(shift: Affine, size: Affine) -> Affine:
    """The same circular shift, as flang miscompiles one that it finds to be negative."""
    if shift.constant is not None and shift.constant >= 0:
        return shift
    if shift.constant in (-1, -2):  # the sum is negative only where there is nothing to move
        return size + shift
    return intrinsic("modulo", shift, intrinsic("max", size, 1))


def _uniform(value: Affine) -> Array:
    return Array.uniform(Code(show(value), value.reads))


def _eoshift(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    given = call.arguments["array"]
    source, base = _source(translator, given), translator.base(given)
    along = _dimension(translator, call, source.rank)
    size, shift = source.axes[along].size, _shift(translator, call, along)
    name, *zero = _ZEROS[base]
    boundary = Array.uniform(Code(called(name, *zero, translator.kind_like(given))))
    if "boundary" in call.arguments:
        boundary = repeated(translator, call.arguments["boundary"])

    def at(positions: Positions) -> Code:
        if isinstance(position := positions[along], Slice):
            arguments = _uniform(shift(())), boundary
            return _shifted_slice(call.name, source, positions, along, shift(()), *arguments)
        moved = position + shift(positions)
        # merge evaluates both choices, so the position has to be a valid one either way.
        nearest = intrinsic("max", intrinsic("min", moved, size - 1), ZERO)
        codes = [source.at(_with(positions, along, nearest)), boundary.at(_with(positions, along))]
        fits = infix("&&", infix(">=", show(moved), 0), infix("<", show(moved), show(size)))
        text = called("merge", codes[0].text, codes[1].text, fits)
        return Code(text, (*reads_in(codes), *moved.reads, *size.reads))

    return replace(source, at=at, cuts=_cuts(translator, call, source))


def product(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    """`matmul`, as the compiler's own on blocks of lines; on a device, element by element."""
    left, right = (translator.sliceable(call.arguments[name]) for name in ("matrix_a", "matrix_b"))
    translator.draft.workloads.append((*left.axes, *right.axes[1:]))
    translator.draft.has_long_count |= left.rank == right.rank
    rows = left.rank - 1
    fold, join = ("any", "&&") if call.value.type.base == "logical" else ("sum", "*")

    def at(positions: Positions) -> Code:
        codes = [left.at([*positions[:rows], Slice()]), right.at([Slice(), *positions[rows:]])]
        texts = [code.text for code in codes]
        if isinstance(positions[0], Slice):
            return Code(called("matmul", *texts), reads_in(codes))
        return Code(called(fold, infix(join, *texts)), reads_in(codes))

    cuts = Cuts.ELEMENTS if translator.draft.on_device else Cuts.ANY
    return Array((*left.axes[:rows], *right.axes[1:]), at, cuts, False, _BLOCK)


def _model(translator: ExpressionReader, shape: Expr) -> Expr | None:
    """The variable in `shape(variable)`."""
    call = translator.meaning(shape)
    if not isinstance(call, IntrinsicCall) or call.name != "shape":
        return None
    model = call.arguments["source"]
    return model if isinstance(translator.meaning(model), Designator) else None


def _reshape(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    source, shape = translator.array(call.arguments["source"]), call.arguments["shape"]
    if model := _model(translator, shape):
        sizes = [axis.size for axis in translator.array(model).axes]
    else:
        assert isinstance(shape, Constructor)
        sizes = [*map(translator.integer, shape.items)]
    is_short = source.axes[0].size.is_default

    def at(positions: Positions) -> Code:
        number = ZERO
        for size, position in reversed([*zip(sizes, positions, strict=True)]):
            place = _point(position)
            number = times(number, size) + (place if is_short else widened(place))
        return _enclosed(source.at([number]))

    return replace(source, axes=tuple(map(Axis.of, sizes)), at=at, cuts=Cuts.ELEMENTS)


def _implied_do(translator: ExpressionReader, expr: Constructor) -> Array:
    loop = expr.items[0]
    assert isinstance(loop, ImpliedDo)
    first, last, *rest = map(translator.integer, loop.bounds)
    step = rest[0] if rest else Affine.of(1)
    kind = called("kind", spliced(loop.variable))
    item, name = loop.items[0], loop.variable.name

    def at(positions: Positions) -> Code:
        value = first + times(_point(positions[0]), step)
        text = called("int", show(value), kind)
        index = Affine.of(Atom(key_of(text), text, value.reads, value.varies))
        return _enclosed(replace(translator.inline, indices={name: index}).scalar(item))

    if translator.base(item) not in ARITHMETIC or any(
        isinstance(node, Apply) and reductions.is_reduction(translator.meaning(node))
        for node in item.walk()
    ):
        return _evaluated_once(translator, expr)
    return Array((Axis.of(count(first, last, step)),), at, Cuts.ELEMENTS, is_arithmetic=False)


def _along_lines(translator: ExpressionReader, expr: Apply, call: IntrinsicCall) -> Array:
    """The user's own intrinsic on whole lines, so each element is the serial build's."""
    nodes = [each.value if isinstance(each, Keyword) else each for each in expr.arguments]
    dim = call.arguments["dim"]
    arrays = {node: translator.sliceable(node) for node in nodes if node is not dim}
    lead = next(array for array in arrays.values() if array.rank)
    along = _dimension(translator, call, lead.rank)
    translator.draft.workloads.append(lead.axes)

    def at(positions: Positions) -> Code:
        line = [*positions[:along], Slice(), *positions[along:]]
        codes = {node: array.at(line) for node, array in arrays.items()}
        codes[dim] = Code(str(sum(isinstance(each, Slice) for each in line[: along + 1])))
        splices = [(node.start, node.end, code.text) for node, code in codes.items()]
        return Code(spliced(expr, splices), reads_in(codes.values()))

    axes = (*lead.axes[:along], *lead.axes[along + 1 :])
    takes_slices = not (translator.draft.on_device or call.name in LOCATIONS)
    return Array(axes, at, Cuts.ANY if takes_slices else Cuts.ELEMENTS, is_arithmetic=False)


_BY_NAME: dict[str, Callable[[ExpressionReader, IntrinsicCall], Array]] = {
    "transpose": _transpose,
    "spread": _spread,
    "cshift": _cshift,
    "eoshift": _eoshift,
    "reshape": _reshape,
}
