"""libclang's types as the model's. A reference is a pointer."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from s2s.analysis.c import types
from s2s.analysis.c.text import Text
from s2s.analysis.cxx.classes import ARRAYS, REFERENCES, Classes, element
from s2s.analysis.expressions import number
from s2s.analysis.model import Dimension, Expr, Record, Type, Variable
from s2s.analysis.model.data import TypeKind
from s2s.analysis.places import NUMBERS
from s2s.analysis.sizes import constant_of
from s2s.parsers.c.stream import END_PRAGMA, Stream
from s2s.parsers.cxx.tree import (
    CLASS_TEMPLATES,
    CLASSES,
    ClangType,
    Cursor,
    Node,
    Tree,
    identity,
    is_invalid,
    kind_of,
    type_kind,
)

_UNSIGNED = ("CHAR_U", "UCHAR", "CHAR16", "CHAR32", "USHORT", "UINT", "ULONG", "ULONGLONG")
_SIGNED = ("CHAR_S", "SCHAR", "WCHAR", "SHORT", "INT", "LONG", "LONGLONG", "INT128")
_SCALARS: dict[str, TypeKind] = {
    **dict.fromkeys((*_SIGNED, *_UNSIGNED, "UINT128"), "integer"),
    **dict.fromkeys(("FLOAT", "DOUBLE", "LONGDOUBLE", "FLOAT128"), "real"),
    **{"BOOL": "logical", "COMPLEX": "complex"},
}
_NAMED_TYPES = (*CLASSES, *CLASS_TEMPLATES, "TYPEDEF_DECL", "TYPE_ALIAS_DECL", "ENUM_DECL")
_QUALIFIER = re.compile(r"^(?:const |volatile )+")

Extents = Iterator[Expr | None]  # as a declarator writes them, from left to right


class Types:
    def __init__(self, tree: Tree, text: Text, convert: Callable[[Node], Expr]) -> None:
        self.classes, self._tree, self._text, self._convert = Classes(tree), tree, text, convert
        self._known: dict[tuple[int, int], Type] = {}
        self._records: dict[int, Record] = {}
        self.varying: set[str] = set()  # the names of types that macros may change
        self.hiding: set[str] = set()  # those of classes in which a base's members are not public

    def varies(self, start: int, stop: int) -> bool:
        words = self._text.stream.texts[start:stop]
        is_indirect = "decltype" in words or not self.varying.isdisjoint(words)
        return is_indirect or bool(self._text.variation(start, stop))

    def note(self, declaration: Cursor) -> None:
        """To be called for each of the user's, in order."""
        self.classes.note(declaration)
        if kind_of(declaration) in _NAMED_TYPES:
            (start, stop), name = self._tree.range_of(declaration), declaration.spelling
            has_rival = start >= 0 and self._text.is_rivalled(name, start)
            if has_rival or self.varies(start, self._end_of_data(declaration, start, stop)):
                self.varying.add(name)

    def _end_of_data(self, declaration: Cursor, start: int, stop: int) -> int:
        """What the bodies of its methods hold does not change a class."""
        fields = [e for e in declaration.get_children() if kind_of(e) == "FIELD_DECL"]
        has_methods = "(" in self._text.stream.texts[start:stop] and fields
        return self._tree.range_of(fields[-1])[1] if has_methods else stop

    def of(self, type_: ClangType, extents: Extents | None = None) -> Type:
        if extents:
            return self._qualified(type_, extents)
        key = type_._kind_id, type_.data[0]
        if key not in self._known:
            self._known[key] = self._qualified(type_, iter(()))
        return self._known[key]

    def extents(self, declaration: Node, name: int) -> Extents:
        """Those in the brackets after a declared name."""
        stream, index = self._text.stream, name + 1
        given = {(each.start, each.stop): each for each in declaration.operands}
        while stream.at(index) in (")", "[") and index < declaration.stop:
            if stream.texts[index] == "[":
                node = given.get((index + 1, stream.partner[index]))
                yield self._convert(node) if node else None
            index = stream.after(index)

    def _qualified(self, type_: ClangType, extents: Extents) -> Type:
        found, canonical = self._plain(type_, extents), type_.get_canonical()
        marks = (
            ("const", canonical.is_const_qualified()),
            ("volatile", canonical.is_volatile_qualified()),
            ("restrict", canonical.is_restrict_qualified()),
        )
        return _with(found, frozenset(word for word, holds in marks if holds))

    def _plain(self, type_: ClangType, extents: Extents) -> Type:
        kind = type_kind(type_)
        if kind == "ELABORATED":
            return replace(self.of(type_.get_named_type()), spelling=_spelling(type_))
        if kind == "TYPEDEF":
            return self._typedef(type_)
        if kind in ("POINTER", *REFERENCES):
            return types.pointer_to(self._qualified(type_.get_pointee(), extents))
        if kind in ARRAYS:
            return self._array(type_, extents)
        if kind == "FUNCTIONPROTO":
            parameters = tuple(map(self.of, type_.argument_types()))
            marks = frozenset(["variadic"] * type_.is_function_variadic())
            result = self.of(type_.get_result())
            return Type("function", target=result, parameters=parameters, qualifiers=marks)
        if kind in _SCALARS:
            marks = frozenset(["unsigned"] * (kind in (*_UNSIGNED, "UINT128")))
            return Type(_SCALARS[kind], _spelling(type_), type_.get_size(), qualifiers=marks)
        if kind in ("ENUM", "RECORD"):
            return self._tagged(type_)
        if kind in ("VOID", "NULLPTR"):
            void = Type("void", "void")
            return void if kind == "VOID" else types.pointer_to(void)
        canonical = type_.get_canonical()
        if type_kind(canonical) != kind:
            return self._plain(canonical, extents)
        return Type("unknown", _spelling(type_))

    def _typedef(self, type_: ClangType) -> Type:
        declaration = type_.get_declaration()
        if (name := self._tree.position(declaration)) is None:
            # `value_type` and the like cannot be written outside their class.
            return self.of(type_.get_canonical())
        node = self._tree.node(declaration)
        found = self.of(declaration.underlying_typedef_type, self.extents(node, name))
        if is_invalid(declaration) or "aligned" in self._text.stream.texts[node.start : node.stop]:
            found = types.UNKNOWN
        return self._declared(replace(found, spelling=declaration.spelling), declaration)

    def _declared(self, type_: Type, declaration: Cursor) -> Type:
        start, stop = self._tree.range_of(declaration)
        varies = type_.configurable or declaration.spelling in self.varying
        return replace(type_, declared=self._text.span(start, stop), configurable=varies)

    def _array(self, type_: ClangType, extents: Extents) -> Type:
        extent = next(extents, None)
        if type_kind(type_) == "CONSTANTARRAY":
            count = type_.element_count
            if not extent:
                extent = number(count)
            elif constant_of(extent) != count:
                extent = replace(extent, folded=count, configurable=True)
        inner = self._qualified(type_.element_type, extents)
        varies = inner.configurable or bool(extent and extent.configurable)
        dimensions = (Dimension(extent=extent),)
        return Type("array", target=inner, dimensions=dimensions, configurable=varies)

    def _tagged(self, type_: ClangType) -> Type:
        declaration, spelling = type_.get_declaration(), _spelling(type_)
        if type_kind(type_) == "ENUM":
            held = self.of(declaration.enum_type.get_canonical())
            marks = {"enum", "scoped"} if declaration.is_scoped_enum() else {"enum"}
            found = replace(held, spelling=spelling, qualifiers=held.qualifiers | marks)
        else:
            size = type_.get_size()
            found = Type("record", spelling, size if size > 0 else None, record=self._record(type_))
        return self._declared(found, declaration)

    def _record(self, type_: ClangType) -> Record:
        key = identity(declaration := type_.get_declaration())
        if key not in self._records:
            members: list[tuple[Variable, ...] | None] = []
            self._records[key] = Record(
                declaration.spelling,
                lambda: members[0],
                union=kind_of(declaration) == "UNION_DECL",
                alignment=number(max(1, type_.get_align())),
                span=self._text.span(*self._tree.range_of(declaration)),
                has_behaviour=not self.classes.of(type_).is_bytes,
                is_constructed=not type_.is_pod(),
            )
            self.hiding.update([declaration.spelling] * self.classes.hides_a_base(type_))
            members.append(self._members(type_, f"member {key}"))
        return self._records[key]

    def _members(self, type_: ClangType, key: str) -> tuple[Variable, ...] | None:
        def made(name: str, of: Type, is_public: bool = True, bits: Expr | None = None) -> Variable:
            marks = frozenset([] if is_public else ["private"])
            return Variable(
                name=name,
                key=f"{key} {name}",
                storage="member",
                type=of,
                attributes=marks,
                bits=bits,
            )

        family = self.classes.of(type_).family
        if family in ("sealed", "stream"):
            return ()
        if family:
            held = type_.get_template_argument_type(0).get_canonical()
            if family == "pointer":
                is_many = type_kind(held) == "INCOMPLETEARRAY"
                target = self.of(held.element_type if is_many else held)
                return (made("get()", types.pointer_to(target)),)
            data = types.pointer_to(self.of(held))
            if family == "array":
                count = replace(number(type_.get_size() // held.get_size()), configurable=True)
                data = Type("array", target=data.target, dimensions=(Dimension(extent=count),))
            return made("data()", data), made("size()", types.SIZE)
        fields = list(type_.get_fields())
        is_users = self._tree.position(type_.get_declaration()) is not None
        if type_.get_size() <= 0 or self.classes.bases(type_) or not (is_users or type_.is_pod()):
            return None
        if any(
            not e.spelling.isidentifier() or type_kind(element(e.type)) in REFERENCES
            for e in fields
        ):
            return None
        return tuple(
            made(
                each.spelling,
                self._field(each),
                each.access_specifier.name == "PUBLIC",
                bits_of(each),
            )
            for each in fields
        )

    def _field(self, field: Cursor) -> Type:
        if (name := self._tree.position(field)) is None:
            return self.of(field.type)
        node = self._tree.node(field)
        found = self.of(field.type, self.extents(node, name))
        return (
            varied(found) if self.varies(statement_start(self._text.stream, name), name) else found
        )


def is_builtin_number(type_: Type) -> bool:
    """An enumeration of the user's may have operators of its own."""
    return type_.kind in NUMBERS and not ("enum" in type_.qualifiers and type_.declared)


def bits_of(field: Cursor) -> Expr | None:
    return number(field.get_bitfield_width()) if field.is_bitfield() else None


def statement_start(stream: Stream, index: int) -> int:
    """libclang's extent of a declaration may lack attributes, and the declarators before it."""
    while (word := stream.at(index - 1)) not in ("", ";", "{", "(", END_PRAGMA):
        is_label = word == ":" and stream.at(index - 3) in ("", ";", "{", "}", "case")
        if is_label or (word == "}" and stream.at(index) != ","):
            break
        index = min(index - 1, stream.partner.get(index - 1, index))
    return index


def varied(type_: Type, spelling: str | None = None) -> Type:
    """With an innermost type that may be another: under macros, or as a template's `spelling`."""
    if type_.kind in ("pointer", "array") and type_.target:
        return replace(type_, target=varied(type_.target, spelling), configurable=True)
    if spelling is None:
        return replace(type_, configurable=True)
    marks = type_.qualifiers | {"generic"}
    return replace(type_, spelling=spelling, qualifiers=marks, configurable=True)


def as_in_template(type_: Type, pattern: ClangType, name: str) -> Type:
    """A variable's type, spelled so that it is right for every instantiation."""
    kind = type_kind(pattern)
    if type_.target and kind in ("POINTER", "DEPENDENTSIZEDARRAY", *REFERENCES, *ARRAYS):
        is_pointer = kind in ("POINTER", *REFERENCES)
        inner = pattern.get_pointee() if is_pointer else pattern.get_array_element_type()
        target = as_in_template(type_.target, inner, "")
        varies = type_.configurable or target.configurable or kind == "DEPENDENTSIZEDARRAY"
        return replace(type_, target=target, configurable=varies)
    if pattern.get_size() != -3 and kind != "AUTO":  # it depends on no parameter
        return type_
    spelling = _spelling(pattern) if kind != "AUTO" else name and f"decltype({name})"
    if type_.target:  # the parameter itself is a pointer or an array, so its parts have no name
        return replace(varied(type_, ""), spelling=spelling)
    return varied(type_, spelling)


def _spelling(type_: ClangType) -> str:
    return _QUALIFIER.sub("", type_.spelling)


def _with(type_: Type, marks: frozenset[str]) -> Type:
    if marks <= type_.qualifiers:
        return type_
    if type_.kind == "array" and type_.target:
        return replace(type_, target=_with(type_.target, marks))
    return replace(type_, qualifiers=type_.qualifiers | marks)
