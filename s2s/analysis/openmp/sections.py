"""The shape of a clause item: its base, its ranges and its size."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from math import prod

from s2s.analysis.expressions import settled_value, subscripts_of
from s2s.analysis.model import Expr, Index, Member, Name, Range, Type
from s2s.analysis.sizes import constant_of, extent_of, size_of
from s2s.analysis.symbolic import Sum, sum_of


def ranges(expr: Expr) -> list[Range]:
    """The ranges among the subscripts at the end of an item, in the order written."""
    if not isinstance(expr, Index):
        return []
    return [*ranges(expr.base), *(each for each in expr.subscripts if isinstance(each, Range))]


def section_base(expr: Expr) -> Expr:
    """What stands before the first of those ranges."""
    while isinstance(expr, Index) and ranges(expr):
        expr = expr.base
    return expr


def is_empty(expr: Expr) -> bool:
    """`p[0:0]` maps nothing: it looks for data that is there already."""
    lengths = (each.length for each in subscripts_of(expr) if isinstance(each, Range))
    return 0 in map(settled_value, filter(None, lengths))


def covers_its_variable(expr: Expr) -> bool:
    """Whether it is `a`, `a(:, :)` or `a[0:N]` of an array with `N` elements."""
    if isinstance(expr, Name):
        return True
    if not (isinstance(expr, Index) and isinstance(expr.base, Name) and expr.base.type.shape):
        return False
    first = next(iter(expr.subscripts), None)
    if isinstance(first, Range) and first.length:
        return _fills(first, expr.base.type)
    return bool(first) and all(isinstance(e, Range) and not e.children for e in expr.subscripts)


def limits(expr: Expr) -> list[tuple[Sum, Sum]] | None:
    """The first and last subscript in each dimension of a section, or of a whole C array."""
    if not ranges(expr):
        extents = [each.extent for each in expr.type.shape]
        whole = [(Sum(), sum_of(each) - 1) for each in extents if each]
        return whole if whole and len(whole) == len(extents) else None
    found = []
    for part in ranges(expr):
        low = sum_of(part.lower) if part.lower else Sum()
        if part.length and not part.stride:
            found.append((low, low + sum_of(part.length) - 1))
        elif part.lower and part.upper and not part.stride:
            found.append((low, sum_of(part.upper)))
    return found if len(found) == len(subscripts_of(expr)) else None


def element_type(expr: Expr) -> Type:
    """The type that is left when each of the item's last subscripts selects one element."""
    if not isinstance(expr, Index):
        return expr.type
    return element_type(expr.base).target or Type("unknown")


def most_bytes(expr: Expr, value_of: Callable[[Expr], int | None]) -> int | None:
    if not ranges(expr):
        return size_of(expr.type)
    counts = [_count(each, value_of) for each in ranges(expr)]
    element = size_of(element_type(expr))
    if element is not None and None not in counts:
        return element * prod(count or 0 for count in counts)
    whole = section_base(expr).type
    return size_of(whole) if whole.kind == "array" else None


def _count(part: Range, value_of: Callable[[Expr], int | None]) -> int | None:
    if part.length:
        return value_of(part.length)
    lower, upper = (value_of(each) if each else None for each in (part.lower, part.upper))
    return None if lower is None or upper is None else max(0, upper - lower + 1)


def base_pointer(expr: Expr) -> Expr | None:
    """In C, the last stored pointer on the way to an item."""
    while isinstance(expr, Index | Member):
        expr = expr.base
        if expr.type.kind == "pointer":
            return expr if isinstance(expr, Name | Member | Index) else None
    return None


def starts_past_base(expr: Expr) -> bool:
    """In C, whether an item may begin above the address that its base pointer or array has."""
    base = base_pointer(expr)
    while isinstance(expr, Index | Member) and expr is not base:
        parts = expr.subscripts if isinstance(expr, Index) else ()
        starts = (each.lower if isinstance(each, Range) else each for each in parts)
        if isinstance(expr, Member) or any(each and settled_value(each) != 0 for each in starts):
            return True
        expr = expr.base
    return False


def is_one_piece_in_c(expr: Expr, is_mapped: bool) -> bool:
    """A mapped section has to be contiguous; that of an update need not be."""
    base = section_base(expr)
    while isinstance(expr, Index) and expr is not base:
        part = expr.subscripts[0] if expr.subscripts else None
        if not isinstance(part, Range) or part.stride:
            return False
        row = element_type(expr.base)
        if not part.length and row.kind != "array":  # a parameter that is declared as an array
            return False
        if expr.base is not base and not (row.kind == "array" and (is_mapped or _fills(part, row))):
            return False
        expr = expr.base
    return not any(isinstance(node, Range) for node in base.walk())


def _fills(part: Range, row: Type) -> bool:
    if part.lower and settled_value(part.lower) != 0:
        return False
    extent = row.dimensions[0].extent
    if not part.length or not extent:
        return not part.length
    if part.length.configurable or extent.configurable:
        return part.length.text == extent.text
    return (constant_of(part.length) or -1) == extent_of(row.dimensions[0])


def is_passed_in_place(expr: Expr) -> bool:
    """Whether Fortran passes the item itself to a procedure, and not a temporary copy."""
    members = (node for node in expr.walk() if isinstance(node, Member))
    lists = (node.subscripts for node in expr.walk() if isinstance(node, Index))
    return (
        expr.type.element.kind != "unknown"
        and all(each.base.type.kind != "array" for each in members)
        and all(isinstance(s, Range) or s.type.kind != "array" for each in lists for s in each)
    )


def is_contiguous_in_fortran(expr: Expr) -> bool:
    """Whether its declaration and subscripts say so."""
    base, last = (expr.base, expr.subscripts) if isinstance(expr, Index) else (expr, ())
    if not isinstance(base, Name) or not _are_contiguous(last):
        return False
    declared = base.variable.attributes & {"allocatable", "contiguous"}
    return bool(declared) or all(each.upper for each in base.variable.type.shape)


def _are_contiguous(indices: Sequence[Expr]) -> bool:
    """Whole dimensions, then at most one part of a dimension, then single indices."""

    def letter(each: Expr) -> str:
        if not isinstance(each, Range):
            return "i"
        return "s" if each.stride else "p" if each.children else "w"

    return bool(re.fullmatch("w*p?i*", "".join(map(letter, indices))))
