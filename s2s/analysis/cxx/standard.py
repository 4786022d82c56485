"""What the standard library does, as far as it is known. All else is `Unknown`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from s2s.analysis import library
from s2s.analysis.c import types
from s2s.analysis.cxx.classes import ARRAYS, qualified, referred
from s2s.analysis.cxx.expressions import Expressions, NotUnderstood
from s2s.analysis.cxx.lowering import (
    VOID,
    address,
    elements,
    followed,
    in_turn,
    library_call,
    made_up,
    member,
    temporary,
)
from s2s.analysis.cxx.sealed import Sealed
from s2s.analysis.cxx.sites import Site
from s2s.analysis.cxx.types import is_builtin_number
from s2s.analysis.expressions import number
from s2s.analysis.model import Assign, Call, Expr, FunctionName, Index, Operation, Type, Unknown
from s2s.analysis.model.routines import Event, Routine
from s2s.analysis.places import NUMBERS, pointer_paths
from s2s.parsers.cxx.tree import Node, type_kind

_OF_NUMBERS = ("min", "max", "clamp", "gcd", "lcm", "lerp", "midpoint")
_OF_TEXT = ("strchr", "strrchr", "strstr", "memchr")
# A letter for each argument, as in `Routine`.
_ALGORITHMS = {
    **{"fill": "w-r", "fill_n": "w-r", "iota": "w--", "copy": "r-w", "copy_n": "r-w"},
    **{"sort": "w-", "stable_sort": "w-", "reverse": "w-", "accumulate": "r--", "equal": "r-r"},
    "inner_product": "r-r-",
}
_STARTS = ("begin", "end", "cbegin", "cend")
_RESHAPING = ("resize", "reserve", "push_back", "emplace_back", "pop_back", "clear", "assign")
_ELEMENTS = ("operator[]", "at", "front", "back")


class Standard:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions, self._names = expressions, expressions.names
        self._types, self._convert = expressions.types, expressions.convert
        # An exception is a way out that no statement shows.
        self._throwing: tuple[Event, ...] = ("unknown",) if self._names.may_catch else ()
        self.allocating: tuple[Event, ...] = ("allocate", *self._throwing)
        self._sealed, self._family = (
            Sealed(expressions, self.allocating),
            self._types.classes.family,
        )

    @cached_property
    def has_own_allocator(self) -> bool:
        pairs = pairwise(self._names.stream.texts)
        return any(a == "operator" and b in ("new", "delete") for a, b in pairs)

    def call(self, site: Site) -> Expr:
        name, wording = site.name, site.wording
        family = self._family(site.callee.semantic_parent.type)
        record = site.holder.type.record if site.holder else None
        if site.holder and record and (record.member("data()") or record.member("get()")):
            found = self._construct(site) if site.constructs else self._method(site, site.holder)
            return found if name == "operator->" else replace(found, **wording)
        function = self._names.function(site.callee)
        if function.key == name:
            return self._as_in_c(site, function)
        if not qualified(site.callee).startswith("std::") and not self._is_of_numbers(site):
            return self._as_in_c(site, function) if name in _OF_TEXT else self._refuse()
        if not family and name == "swap":
            return replace(self._swap(*map(self._convert, site.written)), **wording)
        if not family and name in ("make_unique", "make_shared") and self._family(site.node.type):
            return replace(self._construct(site), **wording)
        if (
            name in ("move", "forward")
            and len(site.arguments) == 1
            and not self._types.of(site.node.type).element.record
        ):
            return self._convert(site.arguments[0])
        if not family and name in _ALGORITHMS:
            return self._algorithm(site)
        if not family and self._is_of_numbers(site):
            return self._arithmetic(site, function)
        return self._sealed.call(site)

    def _refuse(self) -> Expr:
        raise NotUnderstood

    def _is_of_numbers(self, site: Site) -> bool:
        parts = (*site.parameters, site.result)
        return all(self._types.of(referred(each)).kind in NUMBERS for each in parts)

    def _as_in_c(self, site: Site, function: FunctionName) -> Expr:
        node, text = site.node, self._names.text
        opening = text.stream.partner.get(node.stop - 1)
        if node.start < 0 or opening is None or site.written != site.arguments:
            raise NotUnderstood
        arguments = tuple(self._expressions.passed(site.arguments, site.callee.type))
        callee = replace(function, key=function.name, **text.wording(node.start, opening))
        type_ = self._expressions.type_of(node, *arguments * ("by signature" in callee.attributes))
        return Call(callee, arguments, (), text.inside(opening), type=type_, **site.wording)

    def _arithmetic(self, site: Site, function: FunctionName) -> Expr:
        """An overload of a function of C, or the like."""
        function = replace(function, attributes=function.attributes | {"by signature"})
        if function.name not in _OF_NUMBERS:
            if library.routine(replace(function, key=function.name)) != Routine():
                raise NotUnderstood
            return self._as_in_c(site, function)
        values = [*map(self._convert, site.arguments)]
        type_ = self._expressions.type_of(site.node, *values)
        return library_call(function.name, Routine(), values, type_, **site.wording)

    def _swap(self, *pair: Expr) -> Expr:
        for each in pair:
            record = each.type.element.record
            data = record and (record.member("data()") or record.member("get()"))
            is_plain = not record or (data and not data.type.element.record)  # else: their `swap`
            if not is_plain or not each.root or None in pointer_paths(each.type) or each.type.shape:
                raise NotUnderstood
        return library_call("swap", Routine("x"), pair)

    def _algorithm(self, site: Site) -> Expr:
        name, node = site.name, site.node
        result = self._types.of(node.type)
        is_number = result.kind in NUMBERS
        is_used = node is not self._names.frame.statement and not is_number
        if len(site.arguments) != len(_ALGORITHMS[name]) or is_used:
            raise NotUnderstood
        values = [self._iterator(each) for each in site.arguments]
        for each in values:
            held = each.type.target or each.type
            is_bytes = not ((held.record and held.record.has_behaviour) or [*pointer_paths(held)])
            is_moved = name.startswith(("copy", "fill")) and is_bytes
            if not (is_builtin_number(held) or is_moved):
                raise NotUnderstood
        has_count = name.endswith("_n") and not values[1].type.record
        counted = [values[0], *values[2:]] if has_count else values
        _refuse_conversions(*(each.type.target or each.type for each in counted))
        values = [address(each) if each.type.record else each for each in values]
        routine, type_ = Routine(_ALGORITHMS[name], works=True), result if is_number else VOID
        return library_call(name, routine, values, type_, **site.wording)

    def _iterator(self, node: Node) -> Expr:
        """As a pointer into the same memory."""
        node = node.bare
        callee = node.referenced if node.kind == "CALL_EXPR" else None
        if callee is None or self._expressions.is_users(callee):
            return self._convert(node)
        parts = node.operands
        if callee.spelling in ("operator+", "operator-") and len(parts) == 3:
            start, offset = self._iterator(parts[0]), self._convert(parts[2])
            if start.type.kind == "pointer" and offset.type.kind in NUMBERS:
                return Operation("+", (start, offset), type=start.type, **made_up(start.text))
        elif callee.spelling in _STARTS and parts:
            is_method = parts[0].kind == "MEMBER_REF_EXPR"
            whole = self._expressions.holder(parts[0]) if is_method else self._convert(parts[-1])
            return elements(whole) or self._convert(node)
        return self._convert(node)

    def _construct(self, site: Site) -> Expr:
        """A container that owns new memory, or takes that of a temporary or a returned local."""
        type_ = self._types.of(site.node.type)
        assert type_.record and type_.record.members
        pointer = type_.record.members[0]
        values = [self._content(each) for each in site.written]
        if len(values) == 1 and values[0].type.record is type_.record:
            if self._is_taken(site, values[0]) or type_.record.name == "shared_ptr":
                return values[0]
            values = [_data(values[0])]
        elif site.constructs and pointer.name == "get()" and values:
            last = values[0].children[-1] if isinstance(values[0], Operation) else values[0]
            is_new = len(values) == 1 and isinstance(last, Call) and last.name == "new"
            # A `shared_ptr` ends the object as what it was made, whatever it points to.
            ends = self._types.classes.of(site.written[0].bare.type.get_pointee()).ends_quietly
            return temporary(type_, values[0]) if is_new and ends else self._refuse()
        if (values or not site.constructs) and not self._types.classes.of(site.node.type).is_flat:
            raise NotUnderstood
        assert pointer.type.target
        is_single = not site.constructs and not _is_of_many(site.node)
        passed = [each.type for each in values] if is_single else _ranged(values)
        _refuse_conversions(pointer.type.target, *passed)
        routine = Routine("r", self.allocating, "new", works=bool(values))
        text = made_up(site.wording["text"])
        memory = library_call(site.name, routine, self._read(values), pointer.type, **text)
        return temporary(type_, memory)

    def _is_taken(self, site: Site, value: Expr) -> bool:
        """Whether a temporary, or a local that is returned, hands over its memory."""
        wanted = site.parameters[0]
        if type_kind(wanted) == "RVALUEREFERENCE" and isinstance(value, Index | Unknown):
            raise NotUnderstood  # the object lives on, emptied
        return type_kind(wanted) == "RVALUEREFERENCE"

    def _content(self, node: Node) -> Expr:
        inner = node.bare
        if inner.kind == "INIT_LIST_EXPR" or type_kind(node.type.get_canonical()) == "RECORD":
            return self._iterator(inner)
        return self._convert(node)

    def _read(self, values: Sequence[Expr]) -> list[Expr]:
        """As the arguments of a routine that reads them."""
        if self.has_own_allocator or any(isinstance(each, Unknown) for each in values):
            raise NotUnderstood
        records = [each.type.record for each in values if each.type.record]
        if any(each.members is None or each.has_behaviour for each in records):
            raise NotUnderstood
        return [address(each) if each.type.record else each for each in values]

    def _method(self, site: Site, holder: Expr) -> Expr:
        name, values = site.name, [self._content(each) for each in site.written]
        data = _data(holder)
        assert data.type.target and holder.type.record
        element, is_array = data.type.target, data.type.kind == "array"
        if name in ("size", "empty"):
            count = member(holder, "size()")
            if name == "size":
                return count
            return Operation("==", (count, number(0)), type=types.INT, text="")
        if name in ("data", "get", "operator->"):
            first = Index(data, (number(0),), type=element, text=f"{data.text}[0]")
            return address(first) if is_array else data
        if name == "operator*":
            return followed(data)
        if name in _ELEMENTS:
            return self._element(name, holder, values)
        if name == "swap" and not is_array:
            return self._swap(holder, *values)
        if name == "fill" and is_array:
            return library_call(name, Routine("wr", works=True), [data, *self._read(values)])
        if holder.type.record.member("get()") or name not in (*_RESHAPING, "operator="):
            raise NotUnderstood
        if not self._types.classes.of(site.callee.semantic_parent.type).is_flat:
            raise NotUnderstood
        return self._reshape(site, holder, values)

    def _element(self, name: str, holder: Expr, values: list[Expr]) -> Expr:
        data = _data(holder)
        assert data.type.target
        index = values[0] if values else number(0)
        if name == "back":
            parts = (size := member(holder, "size()"), number(1))
            index = Operation("-", parts, type=types.SIZE, text=f"{size.text} - 1")
        if name == "at":
            check = Routine("-", self._throwing or ("stop",))
            index = library_call(name, check, values, types.SIZE)
        return Index(data, (index,), type=data.type.target, text="")

    def _reshape(self, site: Site, holder: Expr, values: list[Expr]) -> Expr:
        name, data, size = site.name, _data(holder), member(holder, "size()")
        if not holder.root or (
            name in ("operator=", "emplace_back") and site.node is not self._names.frame.statement
        ):
            raise NotUnderstood
        assert data.type.target
        if name == "emplace_back" and data.type.target.kind not in NUMBERS:
            raise NotUnderstood
        passed = [each.type for each in values] if name == "emplace_back" else _ranged(values)
        _refuse_conversions(data.type.target, *passed)
        taken = []
        if values and values[0].type.record is holder.type.record:
            is_taken, values = self._is_taken(site, values[0]), [_data(values[0])]
            taken = [Assign(data, values[0], type=data.type, **made_up(name))] * is_taken
        moving = Routine("fr", self.allocating, "resized", works=True)
        moved = library_call(name, moving, [data, *self._read(values)], data.type)
        counted = library_call(name, Routine("w"), [data], types.SIZE)
        return in_turn(
            Assign(data, moved, type=data.type, **made_up(name)),
            *taken,
            Assign(size, counted, type=size.type, **made_up(name)),
        )


def _refuse_conversions(*types_: Type) -> None:
    """Where the library turns one into another, it runs the user's constructors and operators."""
    records = [each.element.record for each in types_]
    has_users = any(each and each.members != () for each in records)
    if has_users and any(each is not records[0] for each in records):
        raise NotUnderstood


def _ranged(values: Sequence[Expr]) -> list[Type]:
    """The elements of those that are iterators or lists."""
    return [each.type.target for each in values if each.type.target]


def _is_of_many(pointer: Node) -> bool:
    held = pointer.type.get_canonical().get_template_argument_type(0)
    return type_kind(held.get_canonical()) in ARRAYS


def _data(container: Expr) -> Expr:
    assert container.type.record and container.type.record.members
    return member(container, container.type.record.members[0].name)
