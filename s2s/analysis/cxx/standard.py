"""What the standard library does, as far as it is known. All else is `Unknown`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from s2s.analysis import library
from s2s.analysis.c import types
from s2s.analysis.cxx.classes import REFERENCES, Family, qualified, type_kind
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
from s2s.analysis.expressions import number
from s2s.analysis.model import Assign, Call, Expr, FunctionName, Index, Operation, Unknown
from s2s.analysis.model.routines import Event, Routine
from s2s.analysis.openmp.mapped_data import is_plain_data
from s2s.analysis.places import NUMBERS, pointer_paths
from s2s.parsers.cxx.tree import ClangType, Cursor, Node, kind_of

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


@dataclass(frozen=True)
class Site:
    node: Node
    callee: Cursor
    holder: Expr | None  # the object of a method or a constructor
    arguments: list[Node]
    has_target: bool = False  # it gives an object its first value

    @property
    def constructs(self) -> bool:
        return kind_of(self.callee) == "CONSTRUCTOR"

    @property
    def written(self) -> list[Node]:
        return [each for each in self.arguments if each.start >= 0]


class Standard:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions, self._names = expressions, expressions.names
        self._types, self._convert = expressions.types, expressions.convert
        # An exception is a way out that no statement shows.
        self._throwing: tuple[Event, ...] = ("unknown",) if self._names.may_catch else ()
        self.allocating: tuple[Event, ...] = ("allocate", *self._throwing)

    @cached_property
    def has_own_allocator(self) -> bool:
        pairs = pairwise(self._names.stream.texts)
        return any(a == "operator" and b in ("new", "delete") for a, b in pairs)

    @cached_property
    def _has_own_streams(self) -> bool:
        words = ("streambuf", "basic_streambuf", "stringbuf", "filebuf", "exceptions", "pubsetbuf")
        return not {*words}.isdisjoint(self._names.stream.texts)

    def call(self, site: Site) -> Expr:
        name, wording = site.callee.spelling, self._expressions.wording(site.node)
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
        if not family and name in _ALGORITHMS:
            return self._algorithm(site)
        if not family and self._is_of_numbers(site):
            return self._arithmetic(site, function)
        return self._sealed(site, family)

    def _refuse(self) -> Expr:
        raise NotUnderstood

    def _family(self, type_: ClangType) -> Family | None:
        type_ = _referred(type_)
        return self._types.classes.of(type_).family if type_kind(type_) == "RECORD" else None

    def _is_of_numbers(self, site: Site) -> bool:
        signature = site.callee.type.get_canonical()
        parts = (*signature.argument_types(), signature.get_result())
        return all(self._types.of(_referred(each)).kind in NUMBERS for each in parts)

    def _as_in_c(self, site: Site, function: FunctionName) -> Expr:
        node, text = site.node, self._names.text
        opening = text.stream.partner.get(node.stop - 1)
        if node.start < 0 or opening is None or site.written != site.arguments:
            raise NotUnderstood
        arguments = tuple(self._expressions.passed(site.arguments, site.callee.type))
        callee = replace(function, key=function.name, **text.wording(node.start, opening))
        type_ = self._expressions.type_of(
            node, *(arguments if "by signature" in callee.attributes else ())
        )
        wording = self._expressions.wording(node)
        return Call(callee, arguments, (), text.inside(opening), type=type_, **wording)

    def _arithmetic(self, site: Site, function: FunctionName) -> Expr:
        """An overload of a function of C, or the like."""
        function = replace(function, attributes=function.attributes | {"by signature"})
        if function.name not in _OF_NUMBERS:
            if library.routine(replace(function, key=function.name)) != Routine():
                raise NotUnderstood
            return self._as_in_c(site, function)
        values, wording = (
            [*map(self._convert, site.arguments)],
            self._expressions.wording(site.node),
        )
        type_ = self._expressions.type_of(site.node, *values)
        return library_call(function.name, Routine(), values, type_, **wording)

    def _swap(self, *pair: Expr) -> Expr:
        for each in pair:
            record = each.type.element.record
            is_plain = not record or record.member("data()") or record.member("get()")
            if not is_plain or not each.root or None in pointer_paths(each.type) or each.type.shape:
                raise NotUnderstood
        return library_call("swap", Routine("x"), pair)

    def _algorithm(self, site: Site) -> Expr:
        name, node = site.callee.spelling, site.node
        result = self._types.of(node.type)
        is_used = node is not self._names.frame.statement and result.kind not in NUMBERS
        if len(site.arguments) != len(_ALGORITHMS[name]) or is_used:
            raise NotUnderstood
        values = [self._iterator(each) for each in site.arguments]
        for each in values:
            held = each.type.target or each.type
            is_moved = name.startswith(("copy", "fill")) and is_plain_data(held)
            if not (held.kind in NUMBERS or is_moved):
                raise NotUnderstood
        values = [address(each) if each.type.record else each for each in values]
        routine, wording = Routine(_ALGORITHMS[name], works=True), self._expressions.wording(node)
        return library_call(
            name, routine, values, result if result.kind in NUMBERS else VOID, **wording
        )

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
            is_new = len(values) == 1 and any(
                isinstance(each, Call) and each.name == "new"
                for each in (values[0], *values[0].children[-1:] * isinstance(values[0], Operation))
            )
            return temporary(type_, values[0]) if is_new else self._refuse()
        if (values or not site.constructs) and not self._types.classes.of(site.node.type).is_flat:
            raise NotUnderstood
        routine = Routine("r", self.allocating, "new", works=bool(values))
        text = made_up(self._expressions.wording(site.node)["text"])
        return temporary(
            type_,
            library_call(site.callee.spelling, routine, self._read(values), pointer.type, **text),
        )

    def _is_taken(self, site: Site, value: Expr) -> bool:
        """Whether a temporary, or a local that is returned, hands over its memory."""
        wanted = site.callee.type.get_canonical().argument_types()[0]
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
        name, values = site.callee.spelling, [self._content(each) for each in site.written]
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
        name, data, size = site.callee.spelling, _data(holder), member(holder, "size()")
        if not holder.root or (
            name in ("operator=", "emplace_back") and site.node is not self._names.frame.statement
        ):
            raise NotUnderstood
        if name == "emplace_back" and data.type.target and data.type.target.kind not in NUMBERS:
            raise NotUnderstood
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

    def _sealed(self, site: Site, family: Family | None) -> Expr:
        """Of clocks, strings, streams and so on: it touches only its arguments."""
        name, signature = site.callee.spelling, site.callee.type.get_canonical()
        wanted, result = list(signature.argument_types()), signature.get_result()
        families = {family, self._family(result), *map(self._family, wanted)}
        if not families & {"sealed", "stream"} or ("stream" in families and self._has_own_streams):
            raise NotUnderstood
        objects = [site.holder] if site.holder else []
        uses = ["r" if site.callee.is_const_method() else "w"] * len(objects)
        for node, type_ in zip(site.written, wanted, strict=False):
            objects.append(self._convert(node))
            uses.append(self._use(objects[-1], type_))
        # The state of a stream is the library's own, which the event "io" stands for.
        pairs = [
            (use, each)
            for use, each in zip(uses, objects, strict=True)
            if use and not (_is_stream(each) and each.named)
        ]
        arguments = [
            address(e)
            if (use == "w" and e.type.kind not in ("pointer", "array")) or e.type.record
            else e
            for use, e in pairs
        ]
        letters = "".join("-" if _is_stream(each) else use for use, each in pairs) or "-"
        routine = Routine(
            letters, self._events(site, families), works=name in ("read", "write", "sleep_for")
        )
        return self._sealed_result(site, routine, arguments, objects[:1])

    def _use(self, value: Expr, wanted: ClangType) -> str:
        """Its letter; none for a manipulator such as `std::endl`."""
        type_ = self._types.of(_referred(wanted))
        is_reference = type_kind(wanted) in REFERENCES
        if isinstance(value, FunctionName) and "system" in value.attributes:
            return ""
        if (
            type_.kind in ("pointer", "array")
            and type_.target
            and value.type.kind in ("pointer", "array")
        ):
            is_fixed = "const" in type_.target.qualifiers
            if type_.target.kind in (*NUMBERS, "void") and (
                type_.kind == "array" or not is_reference or "const" in type_.qualifiers
            ):
                held = (
                    value.children[0]
                    if isinstance(value, Operation) and value.operator == "cast"
                    else value
                )
                if is_fixed or next(pointer_paths(held.type.target or held.type), False) is False:
                    return "r" if is_fixed else "w"
        elif type_.kind in NUMBERS or (
            self._family(wanted) in ("sealed", "stream")
            and value.type.record
            and value.type.record.members == ()
        ):
            return "w" if is_reference and "const" not in type_.qualifiers else "r"
        raise NotUnderstood

    def _events(self, site: Site, families: set[Family | None]) -> tuple[Event, ...]:
        name, spelled = (
            site.callee.spelling,
            f"{qualified(site.callee)} {site.callee.type.get_canonical().spelling}",
        )
        if "stream" in families or "random_device" in spelled or name.startswith("sleep"):
            return ("io",)
        if "basic_string" in spelled:
            return (
                *self.allocating,
                *(("stop",) if name.startswith(("sto", "at", "substr")) else ()),
            )
        return ("timer",) if name == "now" else ()

    def _sealed_result(
        self, site: Site, routine: Routine, arguments: list[Expr], first: list[Expr]
    ) -> Expr:
        name, wording = site.callee.spelling, self._expressions.wording(site.node)
        result, type_ = (
            site.callee.type.get_canonical().get_result(),
            self._types.of(site.node.type),
        )
        if site.constructs:
            made = temporary(type_) if site.has_target else first[0]
            return in_turn(library_call(name, routine, arguments), made, **wording)
        is_value = type_.kind in (*NUMBERS, "void") or self._family(result) == "sealed"
        if is_value and type_kind(result) not in (*REFERENCES, "POINTER"):
            return library_call(name, routine, arguments, type_, **wording)
        if not first or not first[0].type.record or first[0].type.record.members != ():
            raise NotUnderstood
        if self._family(result) == "stream":
            return library_call(name, routine, arguments, type_, **wording)
        if (
            _is_stream(first[0])
            or (type_.target or type_).kind not in (*NUMBERS, "record")
            or (type_.record and not (site.holder or name == "move"))
        ):
            raise NotUnderstood
        routine = replace(routine, result="first")
        if type_kind(result) == "POINTER":
            return library_call(name, routine, arguments, type_, **wording)
        return followed(library_call(name, routine, arguments, types.pointer_to(type_)), **wording)


def _referred(type_: ClangType) -> ClangType:
    type_ = type_.get_canonical()
    return type_.get_pointee() if type_kind(type_) in REFERENCES else type_


def _data(container: Expr) -> Expr:
    assert container.type.record and container.type.record.members
    return member(container, container.type.record.members[0].name)


def _is_stream(value: Expr) -> bool:
    record = value.type.record
    return (
        record is not None
        and record.members == ()
        and ("stream" in record.name or "ios" in record.name)
    )
