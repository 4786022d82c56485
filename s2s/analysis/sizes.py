"""Sizes and alignments on 64-bit Linux, as `sizeof`, `_Alignof` and `storage_size` give them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod

from s2s.analysis.constants import integer_value
from s2s.analysis.model import (
    Call,
    Constant,
    Dimension,
    Expr,
    FunctionName,
    Name,
    Operation,
    Record,
    SizeOf,
    Type,
    Variable,
)

POINTER = 8


@dataclass(frozen=True)
class Layout:
    size: int
    alignment: int


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def size_of(thing: Variable | Type) -> int | None:
    """None if it is not a constant, or its type is not in sight."""
    layout = layout_of(thing)
    return layout.size if layout else None


def alignment_of(thing: Variable | Type) -> int | None:
    """Also of an array whose size is known only at run time."""
    layout = layout_of(thing) or element_layout(thing)
    return layout.alignment if layout else None


def layout_of(thing: Variable | Type, llvm: bool = False) -> Layout | None:
    """`llvm` chooses flang's descriptors over gfortran's; the compilers agree on all else."""
    if isinstance(thing, Variable) and is_descriptor(thing):
        return _descriptor(thing, llvm)
    element = element_layout(thing, llvm)
    count = _product(map(extent_of, _type(thing).shape))
    return (
        Layout(element.size * count, element.alignment) if element and count is not None else None
    )


def element_layout(thing: Variable | Type, llvm: bool = False) -> Layout | None:
    """The size of one element, with the alignment of the whole."""
    type_ = _type(thing)
    inner = type_.target if type_.kind == "array" else None
    layout = element_layout(inner, llvm) if inner else _scalar(type_, llvm)
    if layout and type_.alignment:  # a typedef may also lower it
        layout = _aligned(Layout(layout.size, 1), type_.alignment)
    return _aligned(layout, thing.alignment) if isinstance(thing, Variable) else layout


def is_descriptor(variable: Variable) -> bool:
    """Whether it only points to its data."""
    return not variable.attributes.isdisjoint(("pointer", "allocatable"))


def has_run_time_size(variable: Variable) -> bool:
    """Whether an extent or a bound depends on a variable. One that s2s cannot fold may not."""
    parts = (part for each in variable.type.shape for part in each.parts)
    return any(
        each.storage != "constant" and constant_of(part) is None
        for part in parts
        for each in part.variables
    )


def is_fixed(dimension: Dimension) -> bool:
    """Whether the compiler knows its extent, even if s2s cannot work that out."""
    if extent_of(dimension) is not None:
        return True
    end = dimension.extent or dimension.upper
    return bool(end) and all(map(_is_constant, filter(None, (dimension.lower, end))))


def _is_constant(node: Expr) -> bool:
    match node:
        case Name():
            return node.variable.storage == "constant"
        case Call(callee=FunctionName(key="")):
            return all(map(_is_constant, node.arguments))
        case Operation():
            return all(map(_is_constant, node.operands))
    return isinstance(node, Constant)


def constant_of(expression: Expr) -> int | None:
    """The value of a constant integer expression, which may hold `sizeof`."""
    return integer_value(expression, measure=_measure)


def extent_of(dimension: Dimension) -> int | None:
    if dimension.extent:
        return constant_of(dimension.extent)
    lower = constant_of(dimension.lower) if dimension.lower else 1
    upper = constant_of(dimension.upper) if dimension.upper else None
    return None if lower is None or upper is None else max(0, upper - lower + 1)


def _type(thing: Variable | Type) -> Type:
    return thing.type if isinstance(thing, Variable) else thing


def _product(factors: Iterable[int | None]) -> int | None:
    found = list(factors)
    return None if None in found else prod(each or 0 for each in found)


def _measure(node: SizeOf) -> int | None:
    if not node.alignment:
        return size_of(node.measured)
    return alignment_of(node.operand.variable if isinstance(node.operand, Name) else node.measured)


def _aligned(layout: Layout | None, wanted: Expr | None) -> Layout | None:
    if not layout or not wanted:
        return layout
    value = constant_of(wanted)
    return None if value is None else Layout(layout.size, max(layout.alignment, value))


def _scalar(type_: Type, llvm: bool) -> Layout | None:
    if type_.kind == "pointer":
        return Layout(POINTER, POINTER)
    if type_.record and type_.size:
        layout = _aligned(Layout(type_.size, 1), type_.record.alignment)
    elif type_.record:
        layout = _record(type_.record, llvm)
    elif type_.size:
        length = constant_of(type_.length) if type_.length else 1
        alignment = type_.size // 2 if type_.kind == "complex" else type_.size
        layout = None if length is None else Layout(type_.size * max(0, length), alignment)
    else:
        return None
    if layout and "atomic" in type_.qualifiers and layout.size in (2, 4, 8, 16):
        return Layout(layout.size, max(layout.size, layout.alignment))
    return layout


def _descriptor(variable: Variable, llvm: bool) -> Layout:
    rank, element = len(variable.type.shape), variable.type.element
    polymorphic = "class" in element.qualifiers
    if element.kind == "function":
        words = 1
    elif llvm:
        words = 3 + 3 * rank + (2 if element.record or polymorphic else 0)
    else:
        words = 5 + 3 * rank if rank else 1
        words += polymorphic + (polymorphic and not element.record)  # type table; length
    return Layout(words * POINTER, POINTER)


def _record(record: Record, llvm: bool) -> Layout | None:
    """The System V rules. Positions are in bits, for the sake of bit-fields."""
    if record.members is None:
        return None
    end, alignment = 0, 1
    for member in record.members:
        placed = _place(member, 0 if record.union else end, record, llvm)
        if placed is None:
            return None
        end, alignment = max(end, placed[0]), max(alignment, placed[1])
    if not llvm and (lengths := sum(map(_has_deferred_length, record.members))):
        end = round_up(end, 8 * POINTER) + 8 * POINTER * lengths  # gfortran appends them
    whole = _aligned(Layout(round_up(end, 8) // 8, alignment), record.alignment)
    return whole and Layout(round_up(whole.size, whole.alignment), whole.alignment)


def _has_deferred_length(member: Variable) -> bool:
    element = member.type.element
    constant = element.length is None or constant_of(element.length) is not None
    return is_descriptor(member) and element.kind == "character" and not constant


def _place(member: Variable, start: int, record: Record, llvm: bool) -> tuple[int, int] | None:
    """Where a member ends if it is put at or after `start`, and how it aligns its record."""
    layout = _member_layout(member, llvm)
    asked = constant_of(member.alignment) if member.alignment else 1
    width = constant_of(member.bits) if member.bits else 0
    if layout is None or asked is None or width is None:
        return None
    packed = record.packed or "packed" in member.attributes
    is_unaligned = packed and not (member.bits and record.packing)  # there the pragma wins
    alignment = max(1 if is_unaligned else layout.alignment, asked)
    if record.packing:
        alignment = min(alignment, record.packing)
    if not member.bits:
        return round_up(start, 8 * alignment) + 8 * layout.size, alignment
    unit = 8 * layout.alignment
    straddles = start % unit + width > 8 * layout.size
    if width == 0 or (straddles and not packed and not record.packing):
        start = round_up(start, unit)
    return start + width, alignment if member.name else 1


def _member_layout(member: Variable, llvm: bool) -> Layout | None:
    if is_descriptor(member):
        return _descriptor(member, llvm)
    if member.type.dimensions == (Dimension(),):  # a flexible array member
        element = element_layout(member.type, llvm)
        return element and Layout(0, element.alignment)
    return layout_of(member.type, llvm)
