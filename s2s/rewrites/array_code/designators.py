"""Variables and their sections: their text, their axes and the memory that they name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from s2s.analysis.accesses import Access, Interval, Subscript
from s2s.analysis.arrays.affine import ONE, Affine, reads_of, sums_in
from s2s.analysis.fortran.constants import constant
from s2s.analysis.fortran.references import Designator, Part
from s2s.analysis.fortran.symbols import Symbol, Unresolved
from s2s.analysis.fortran.typing import describe
from s2s.emit.code import tight
from s2s.parsers.fortran.syntax import Expr, Name, Triplet
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.operands import Axis, Position, Positions, Slice, Target, inquire
from s2s.rewrites.array_code.reading import ExpressionReader
from s2s.rewrites.array_code.spelling import (
    Code,
    Splice,
    intrinsic,
    key_of,
    quotient,
    reads_in,
    show,
    spliced,
    subscripted,
    times,
    triplet,
)


@dataclass(frozen=True)
class _Slot:
    """One subscript. It takes a position if it has an axis."""

    axis: Axis | None
    at: Callable[[Position], tuple[Code, Subscript]]
    is_regular: bool = True


def section(
    translator: ExpressionReader, expr: Expr, designator: Designator, *, whole: bool = False
) -> Target:
    """With `whole`, it will only be asked for slices that take everything."""
    parts: list[tuple[Part, list[_Slot]]] = []
    for part in designator.parts:
        array = None
        if part.rank and not whole:
            outer, access = _assemble(translator, part.reference, [*parts, (part, [])], None)
            array = Code(outer.text, (*outer.reads, access.shape()))
        parts.append((part, _slots(translator, part, array)))
    ends = designator.substring.children if designator.substring else ()
    substring = [(end, translator.scalar(end)) for end in ends]
    slots = [slot for _, own in parts for slot in own]

    def at(positions: Positions) -> tuple[Code, Access]:
        code, access = _assemble(translator, expr, parts, positions, substring)
        is_locatable = not designator.suffix and _has_linear_address(access)
        return code, replace(access, element=code.text) if is_locatable else access

    return Target(
        tuple(slot.axis for slot in slots if slot.axis),
        at,
        all(slot.is_regular for slot in slots),
        designator.value.type.base in ARITHMETIC,
    )


def _assemble(
    translator: ExpressionReader,
    expr: Expr,
    parts: Sequence[tuple[Part, Sequence[_Slot]]],
    positions: Positions | None,
    others: Sequence[tuple[Expr, Code]] = (),
) -> tuple[Code, Access]:
    remaining = iter(positions or ())
    splices: list[Splice] = [(node.start, node.end, code.text) for node, code in others]
    codes, subscripts = [code for _, code in others], list[Subscript]()
    root = parts[0][0]
    if name := translator.renames.get(root.symbol):
        splices.append((root.reference.start, root.reference.end, name))
    for part, slots in parts:
        taken = [next(remaining, Slice()) if slot.axis else Slice() for slot in slots]
        filled = [slot.at(position) for slot, position in zip(slots, taken, strict=True)]
        codes += [code for code, _ in filled]
        subscripts += [subscript for _, subscript in filled]
        if part.subscripts:
            pairs = zip(part.subscripts, filled, strict=False)
            splices += [(node.start, node.end, code.text) for node, (code, _) in pairs]
        elif any(position != Slice() for position in taken):
            end = part.reference.end
            splices.append((end, end, subscripted("", [code.text for code, _ in filled])))
    whole = translator.links.access(tuple(part.symbol for part, _ in parts))
    return Code(spliced(expr, splices), reads_in(codes)), replace(whole, section=tuple(subscripts))


def _has_linear_address(access: Access) -> bool:
    """Each pointer or allocatable on the way starts a piece of memory of its own."""
    sums = sums_in(access)
    if len(sums) < access.start_of(len(access.names)) or not all(each.is_linear for each in sums):
        return False
    return not any(
        each.varies
        for at, name in enumerate(access.names)
        if name.attributes & {"pointer", "allocatable"}
        for each in sums[: access.start_of(at)]
    )


def _slots(translator: ExpressionReader, part: Part, array: Code | None) -> list[_Slot]:
    """Without an array whose bounds can be asked for, they have no axes."""
    if part.subscripts is None:
        return [_range(translator, part.symbol, at, array, None) for at in range(part.rank)]
    slots = []
    for at, node in enumerate(part.subscripts):
        if isinstance(node, Triplet):
            slots.append(_range(translator, part.symbol, at, array, node))
        elif translator.rank(node):
            slots.append(_vector(translator, node, whole=not array, is_repeated=part.rank > 1))
        else:
            slots.append(_fixed(*translator.subscript(node)))
    return slots


def _fixed(code: Code, subscript: Subscript) -> _Slot:
    return _Slot(None, lambda _: (code, subscript))


def _vector(translator: ExpressionReader, node: Expr, *, whole: bool, is_repeated: bool) -> _Slot:
    if whole:
        return replace(_fixed(translator.inline.scalar(node), Interval()), is_regular=False)
    vector = translator.vector(node, is_repeated=is_repeated)
    return _Slot(vector.axes[0], lambda position: (vector.at([position]), Interval()), False)


def _range(
    translator: ExpressionReader,
    symbol: Symbol,
    dimension: int,
    array: Code | None,
    given: Triplet | None,
) -> _Slot:
    written = (given.lower, given.upper, given.stride) if given else (None, None, None)
    parts = {node: translator.subscript(node) for node in written if node}
    lower, upper, step = (parts[node][1] if node else None for node in written)
    stride = step or ONE
    sign = stride.constant or 0
    span = Interval(*(lower, upper)[:: 1 if sign > 0 else -1]) if sign else Interval()
    splices = [(node.start, node.end, code.text) for node, (code, _) in parts.items()]
    text = spliced(given, splices) if given else ":"
    as_written = Code(text, reads_in(code for code, _ in parts.values()))
    if not array:
        return _fixed(as_written, span)
    is_long = any(describe(node, translator.scope).type.kind in (8, 16) for node in parts)
    declared = _declared_axis(symbol, dimension, array, translator.draft, is_long=is_long)
    start, end = lower or declared.first, upper or declared.last
    if not (lower or upper or step):
        axis = declared
    else:
        size = count(start, end, stride)
        # An empty array reports the bounds 1:0, whatever it was given.
        starts_late = lower and (lower.constant or 0) > 0 and stride == ONE
        is_unsized = symbol.dimensions[dimension].form == "assumed size"
        if declared.first.constant is None and not ((lower and upper) or starts_late or is_unsized):
            size = intrinsic("min", size, declared.size)
        axis = Axis.of(size, start if stride == ONE else ONE)

    def subscript(position: Affine) -> Affine:
        moving = [atom.linear for atom, _ in position.terms if atom.varies]
        return start + times(position, stride, linear=moving == [True] and not stride.varies)

    def at(position: Position) -> tuple[Code, Subscript]:
        if isinstance(position, Affine):
            value = subscript(position)
            return Code(tight(show(value)), value.reads), value
        if position.first and position.last:
            ends = [subscript(position.first), subscript(position.last), *([step] if step else [])]
            code = Code(tight(triplet(*map(show, ends))), reads_of(ends))
            return code, ends[0] if position.is_strip else span
        return as_written, span

    return _Slot(axis, at)


def count(first: Affine, last: Affine, stride: Affine) -> Affine:
    span, step = last - first + stride, stride.constant
    if step in (1, -1):
        return span * step
    if step and span.constant is not None:
        return Affine.of(max(0, span.constant // step))
    return quotient(span, stride)


def _declared_axis(symbol: Symbol, at: int, array: Code, draft: Draft, *, is_long: bool) -> Axis:
    """Only a literal lower bound is taken from the declaration: variables change after entry."""
    dimension = symbol.dimensions[at]
    is_stated = dimension.known and dimension.form not in ("deferred", "assumed rank")
    is_explicit = is_stated and dimension.form == "explicit" and dimension.upper
    ends = [each for each in (dimension.lower, dimension.upper) if each and is_stated]
    low = high = None
    if is_explicit and dimension.upper:
        low = constant(dimension.lower, symbol.scope) if dimension.lower else 1
        high = constant(dimension.upper, symbol.scope)
    given = draft.allocated(array.reads[-1], at)
    # One extent of several fits the default kind, unless its declaration or subscript is long.
    is_open = symbol.rank == 1 and dimension.form in ("deferred", "assumed shape")
    wide = is_long or draft.on_device or any(abs(each or 0) >= 2**30 for each in (low, high))
    wide |= is_open and given.is_long is not False
    wide |= any(_may_be_long(each, symbol) for each in ends)
    alike = given.key
    if is_explicit and symbol.storage != "component" and not _has_macro(ends, symbol):
        # Arrays that one procedure declares alike keep the same bounds.
        alike = " ".join([str(id(symbol.scope.unit)), *(key_of(each.text) for each in ends)])

    def asked(name: str, estimate: int | None) -> Affine:
        value = inquire(name, array, at, wide=wide, estimate=estimate)
        return Affine.of(replace(value.terms[0][0], key=f"{name} {alike}")) if alike else value

    size = asked("size", given.estimate if low is None or high is None else high - low + 1)
    lower = dimension.lower.text.replace(" ", "") if dimension.lower else "1"
    first = int(lower) if is_stated and lower.removeprefix("-").isdigit() else given.lower
    if first is not None:
        return Axis.of(size, Affine.of(first))
    return Axis(asked("lbound", low), asked("ubound", high), (size,))


def _may_be_long(bound: Expr, symbol: Symbol) -> bool:
    try:
        return describe(bound, symbol.scope).type.kind not in (1, 2, 4)
    except Unresolved:
        return symbol.rank == 1


def _has_macro(ends: Sequence[Expr], symbol: Symbol) -> bool:
    names = (node for each in ends for node in each.walk() if isinstance(node, Name))
    return any(symbol.scope.macros(each.text) for each in names)
