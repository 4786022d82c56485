"""Array-valued functions and constructors, as arithmetic on positions where that is possible."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from s2s.analysis.arrays.affine import ZERO, Affine, Atom
from s2s.analysis.fortran.references import Designator, IntrinsicCall, Reference
from s2s.analysis.refusal import Refusal
from s2s.emit.layout.text import unmarked
from s2s.parsers.fortran.expressions import parse_expression
from s2s.parsers.fortran.syntax import Apply, Component, Constructor, Expr, ImpliedDo, Keyword, Name
from s2s.rewrites.workshare import matmul, reductions
from s2s.rewrites.workshare.designators import count
from s2s.rewrites.workshare.kinds import ARITHMETIC
from s2s.rewrites.workshare.operands import Array, Axis, Position, Positions, Slice, measured
from s2s.rewrites.workshare.reading import ExpressionReader
from s2s.rewrites.workshare.spelling import (
    Code,
    derived,
    intrinsic,
    key_of,
    reads_in,
    show,
    spell,
    spliced,
    statement,
    times,
)
from s2s.rewrites.workshare.steps import Once
from s2s.rewrites.workshare.variables import WIDE, Wrap

_MOST_SHIFTS = 3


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
        return matmul.product(translator, expr, meaning)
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
    copy = draft.variables.temporary("copy", translator.type_like(expr), rank)
    text = statement.allocate_copy(copy.text, code.text)
    draft.add(Once(text=text, reads=code.reads, writes=(draft.owns(copy),)))
    draft.notes.append(f"one thread computes `{expr.text}` first")
    is_arithmetic = translator.base(expr) in ARITHMETIC
    return replace(measured(copy, rank).read(), is_arithmetic=is_arithmetic)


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
        return (
            replace(code, text=spell.call("transpose", code.text)) if is_matrix else _enclosed(code)
        )

    return replace(matrix, axes=matrix.axes[::-1], at=at)


def _spread(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    source = translator.array(call.arguments["source"])
    new = _dimension(translator, call, source.rank + 1)
    copies = Axis.of(translator.integer(call.arguments["ncopies"]))

    def at(positions: Positions) -> Code:
        return _enclosed(source.at(_with(positions, new)))

    axes = (*source.axes[:new], copies, *source.axes[new:])
    return replace(source, axes=axes, at=at, takes_slices=False)


def _enclosed(code: Code) -> Code:
    """An element takes the place of a call, so it has to bind as tightly."""
    is_primary = isinstance(parse_expression(unmarked(code.text)), Apply | Component | Name)
    return code if is_primary else replace(code, text=spell.group(code.text))


def _shift(
    translator: ExpressionReader, call: IntrinsicCall, dimension: int
) -> Callable[[Positions], Affine]:
    given = call.arguments["shift"]
    if not translator.rank(given):
        distance = translator.integer(given)
        return lambda _: distance
    shifts = translator.array(given)

    def at(positions: Positions) -> Affine:
        others = _with(positions, dimension)
        code, varies = shifts.at(others), frozenset().union(*(_point(p).varies for p in others))
        return Affine.of(Atom(key_of(code.text), spell.group(code.text), code.reads, varies))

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


def _cshift(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    source, draft = _source(translator, call.arguments["array"]), translator.draft
    along = _dimension(translator, call, source.rank)
    size, shift = source.axes[along].size, _shift(translator, call, along)
    period, distance = intrinsic("max", size, 1), None  # a constant divisor of 0 does not compile
    if not translator.rank(call.arguments["shift"]) and not draft.on_device:
        # One division here saves one for each element.
        reduced = intrinsic("modulo", shift(()), period)
        distance = draft.hoist(Code(show(reduced), reduced.reads), WIDE).value

    def at(positions: Positions) -> Code:
        if distance:
            ahead = _point(positions[along]) + distance
            fits = spell.infix("<", [show(ahead), show(size)])
            text = spell.call("merge", show(ahead), show(ahead - size), fits)
            moved = derived(text, [ahead, size])
            for index in (atom for atom, factor in ahead.terms if atom.limits and factor == 1):
                limit = size - ahead + Affine.of(index)
                if not limit.varies:
                    wrap = Wrap(text, index.text, show(ahead), show(size), show(limit))
                    draft.variables.wraps.append(wrap)
        else:
            moved = intrinsic("modulo", _point(positions[along]) + shift(positions), period)
        return _enclosed(source.at(_with(positions, along, moved)))

    return replace(source, at=at, takes_slices=False)


def _eoshift(translator: ExpressionReader, call: IntrinsicCall) -> Array:
    given = call.arguments["array"]
    source = _source(translator, given)
    along = _dimension(translator, call, source.rank)
    size, shift = source.axes[along].size, _shift(translator, call, along)
    boundary = Array.uniform(Code(spell.zero(translator.base(given), translator.kind_like(given))))
    if "boundary" in call.arguments:
        boundary = translator.array(call.arguments["boundary"])

    def at(positions: Positions) -> Code:
        moved = _point(positions[along]) + shift(positions)
        # merge evaluates both choices, so the position has to be a valid one either way.
        nearest = intrinsic("max", intrinsic("min", moved, size - 1), ZERO)
        codes = [source.at(_with(positions, along, nearest)), boundary.at(_with(positions, along))]
        fits = [spell.infix(">=", [show(moved), 0]), spell.infix("<", [show(moved), show(size)])]
        text = spell.call("merge", codes[0].text, codes[1].text, spell.infix(".and.", fits))
        return Code(text, (*reads_in(codes), *moved.reads, *size.reads))

    return replace(source, at=at, takes_slices=False)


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

    def at(positions: Positions) -> Code:
        number = ZERO
        for size, position in reversed([*zip(sizes, positions, strict=True)]):
            number = times(number, size) + _point(position)
        return _enclosed(source.at([number]))

    return replace(source, axes=tuple(map(Axis.of, sizes)), at=at, takes_slices=False)


def _implied_do(translator: ExpressionReader, expr: Constructor) -> Array:
    loop = expr.items[0]
    assert isinstance(loop, ImpliedDo)
    first, last, *rest = map(translator.integer, loop.bounds)
    step = rest[0] if rest else Affine.of(1)
    kind = spell.call("kind", spliced(loop.variable))
    item, name = loop.items[0], loop.variable.name

    def at(positions: Positions) -> Code:
        value = first + times(_point(positions[0]), step)
        index = derived(spell.call("int", show(value), kind), [value], wide=False)
        return _enclosed(replace(translator.inline, indices={name: index}).scalar(item))

    if translator.base(item) not in ARITHMETIC or any(
        isinstance(node, Apply) and reductions.is_reduction(translator.meaning(node))
        for node in item.walk()
    ):
        return _evaluated_once(translator, expr)
    return Array((Axis.of(count(first, last, step)),), at, False, is_arithmetic=False)


def _along_lines(translator: ExpressionReader, expr: Apply, call: IntrinsicCall) -> Array:
    """Each element is the user's own intrinsic on one line, so it is the serial build's."""
    nodes = [each.value if isinstance(each, Keyword) else each for each in expr.arguments]
    dim = call.arguments["dim"]
    arrays = {node: translator.sliceable(node) for node in nodes if node is not dim}
    lead = next(array for array in arrays.values() if array.rank)
    along = _dimension(translator, call, lead.rank)
    translator.draft.workloads.append(lead.axes)

    def at(positions: Positions) -> Code:
        line = [*positions[:along], Slice(), *positions[along:]]
        codes = {node: array.at(line) for node, array in arrays.items()} | {dim: Code("1")}
        splices = [(node.start, node.end, code.text) for node, code in codes.items()]
        return Code(spliced(expr, splices), reads_in(codes.values()))

    axes = (*lead.axes[:along], *lead.axes[along + 1 :])
    return Array(axes, at, takes_slices=False, is_arithmetic=False)


_BY_NAME: dict[str, Callable[[ExpressionReader, IntrinsicCall], Array]] = {
    "transpose": _transpose,
    "spread": _spread,
    "cshift": _cshift,
    "eoshift": _eoshift,
    "reshape": _reshape,
}
