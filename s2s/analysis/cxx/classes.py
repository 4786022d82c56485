"""What the objects of a class do of their own accord: as they start, are copied, and end."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from s2s.parsers.cxx.tree import (
    CLASS_TEMPLATES,
    CLASSES,
    FUNCTIONS,
    ClangType,
    Cursor,
    Tree,
    declared_kind,
    identity,
    is_invalid,
    kind_of,
    template_of,
    type_kind,
)

# "sealed" and "stream": it holds no address of the user's memory, and calls none of their code.
Family = Literal["vector", "array", "pointer", "sealed", "stream"]

ARRAYS = ("CONSTANTARRAY", "INCOMPLETEARRAY", "VARIABLEARRAY")
REFERENCES = ("LVALUEREFERENCE", "RVALUEREFERENCE")

_STREAM = re.compile(r"std::(?:basic_(?:i|o|io)?(?:f|string)?stream|basic_ios|ios_base)")
_SEALED = re.compile(
    r"std::(?:chrono::(?:duration|time_point|\w+_clock)|basic_string|complex|numeric_limits|fpos"
    r"|\w+_(?:engine|distribution)|random_device|_(?:Set|Reset)\w+)"
)
_ACTIVE = ("std::basic_string", "std::random_device")  # sealed, but not just bytes
_LITERALS = {
    "UNEXPOSED_EXPR",
    "UNARY_OPERATOR",
    "BINARY_OPERATOR",
    "INIT_LIST_EXPR",
    "GNU_NULL_EXPR",
    "PAREN_EXPR",
}


@dataclass(frozen=True)
class Nature:
    family: Family | None = None
    starts_quietly: bool = True  # without arguments it is made by no code of the user's
    copies_plainly: bool = True  # a copy is one of its members, each as in C
    ends_quietly: bool = True  # its end at most frees what it owns
    is_bytes: bool = True  # no code at all runs when it is copied or ends
    is_flat: bool = True  # of a container: its elements are only numbers, which no code sets
    is_virtual: bool = False  # a pointer to it may delete an object of any derived class
    is_pinned: bool = False  # it cannot be copied, so its address may be kept


_UNKNOWN = Nature(None, False, False, False, False)


def qualified(declaration: Cursor) -> str:
    """Without the inline namespaces of the standard library."""
    names = []
    while declaration is not None and kind_of(declaration) not in ("TRANSLATION_UNIT", ""):
        is_inline = re.fullmatch(r"__\w*\d|_V\d", declaration.spelling)
        if kind_of(declaration) not in ("LINKAGE_SPEC", "UNEXPOSED_DECL") and not is_inline:
            names.append(declaration.spelling)
        declaration = declaration.semantic_parent
    return "::".join(reversed(names))


def element(type_: ClangType) -> ClangType:
    type_ = type_.get_canonical()
    return element(type_.element_type) if type_kind(type_) in ARRAYS else type_


def referred(type_: ClangType) -> ClangType:
    type_ = type_.get_canonical()
    return type_.get_pointee() if type_kind(type_) in REFERENCES else type_


class Classes:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._natures: dict[int, Nature] = {}
        self._namesakes: dict[int, bool] = {}

    def note(self, declaration: Cursor) -> None:
        """An instantiation may be given a constructor or destructor that its template lacks."""
        if kind_of(declaration) in ("CONSTRUCTOR", "DESTRUCTOR"):
            whole = declaration.semantic_parent
            if template_of(whole) and identity(whole) != identity(declaration.lexical_parent):
                self._natures[identity(whole)] = _UNKNOWN

    def of(self, type_: ClangType) -> Nature:
        """Of an array, that of its elements."""
        type_ = element(type_)
        if type_kind(type_) != "RECORD":
            return Nature()
        key = identity(declaration := type_.get_declaration())
        if key not in self._natures:
            self._natures[key] = _UNKNOWN  # it may hold a vector of its own kind
            is_users = self._tree.position(declaration) is not None
            if not is_invalid(declaration):
                self._natures[key] = (self._users if is_users else self._systems)(type_)
        return self._natures[key]

    def family(self, type_: ClangType) -> Family | None:
        """Of a class, or of a reference to one."""
        return self.of(type_).family if type_kind(type_ := referred(type_)) == "RECORD" else None

    def bases(self, type_: ClangType) -> list[ClangType]:
        """Those of a template as it names them."""
        parts = self._parts(type_)
        return [each.type for each in parts if kind_of(each) == "CXX_BASE_SPECIFIER"]

    def hides_a_base(self, type_: ClangType) -> bool:
        """Whether it inherits, at any depth, other than in public."""
        bases = (each for each in self._parts(type_) if kind_of(each) == "CXX_BASE_SPECIFIER")
        return any(
            each.access_specifier.name != "PUBLIC"
            or (
                type_kind(base := each.type.get_canonical()) == "RECORD" and self.hides_a_base(base)
            )
            for each in bases
        )

    def has_namesakes(self, type_: ClangType) -> bool:
        """Whether the class, or the one pointed to, may have two members of one name."""
        while type_kind(type_ := element(type_)) in ("POINTER", *REFERENCES):
            type_ = type_.get_pointee()
        if type_kind(type_) != "RECORD":
            return False
        if (key := identity(type_.get_declaration())) not in self._namesakes:
            self._namesakes[key] = self._repeats_a_name(type_)
        return self._namesakes[key]

    def _repeats_a_name(self, type_: ClangType) -> bool:
        names, seen, pending = list[str](), set[int](), [type_]
        while pending:
            declaration = (each := pending.pop().get_canonical()).get_declaration()
            if kind_of(declaration) not in (*CLASSES, *CLASS_TEMPLATES):  # a template's parameter
                return True
            if self._tree.position(declaration) is None:
                continue
            if identity(declaration) in seen:
                return True
            seen.add(identity(declaration))
            fields = (e.spelling for e in self._parts(each) if kind_of(e) == "FIELD_DECL")
            names += filter(str.isidentifier, fields)
            pending += self.bases(each)
        return len(set(names)) < len(names)

    def has_conversion(self, type_: ClangType) -> bool:
        """Whether the user's code may turn it into another type."""
        return self._declares(type_, "CONVERSION_FUNCTION")

    def has_constructor(self, type_: ClangType) -> bool:
        """Whether an item in braces may reach one of the user's, at any depth."""
        if type_kind(type_ := element(type_)) != "RECORD":
            return False
        inner = (each.type for each in type_.get_fields())
        return self._declares(type_, "CONSTRUCTOR") or any(map(self.has_constructor, inner))

    def _declares(self, type_: ClangType, kind: str) -> bool:
        """Whether a class of the user's, or a base of it, has such a function."""
        declaration = type_.get_canonical().get_declaration()
        if kind_of(declaration) not in CLASSES or self._tree.position(declaration) is None:
            return False
        return kind in map(declared_kind, self._parts(type_.get_canonical())) or any(
            type_kind(each.get_canonical()) != "RECORD" or self._declares(each, kind)
            for each in self.bases(type_.get_canonical())
        )

    def starts_quietly(self, field: Cursor) -> bool:
        """A member that no constructor names. Its default may only be made of literals."""
        given = self._tree.node(field).operands[-1:]
        kinds = {node.kind for each in given for node in each.walk()} - _LITERALS
        is_fixed = all(each.endswith(("_LITERAL", "_LITERAL_EXPR")) for each in kinds)
        is_fixed &= not self.has_constructor(field.type)
        return self.of(field.type).starts_quietly and (is_fixed or not self._has_default(field))

    def _has_default(self, field: Cursor) -> bool:
        return any(each.spelling in ("=", "{") for each in field.get_tokens())

    def _parts(self, type_: ClangType) -> list[Cursor]:
        declaration = type_.get_declaration()
        while not (parts := _members(declaration)) and (pattern := template_of(declaration)):
            declaration = pattern.get_definition() or pattern
        return parts

    def _systems(self, type_: ClangType) -> Nature:
        name = qualified(type_.get_declaration())
        if _STREAM.fullmatch(name):
            return Nature("stream", is_bytes=False)
        if _SEALED.fullmatch(name):
            return Nature("sealed", is_bytes=name not in _ACTIVE)
        if name in ("std::vector", "std::array", "std::unique_ptr", "std::shared_ptr"):
            return self._container(type_, name)
        return Nature() if type_.is_pod() else _UNKNOWN

    def _container(self, type_: ClangType, name: str) -> Nature:
        held, policy = map(type_.get_template_argument_type, (0, 1))
        inner = self.of(held)
        is_flat = inner.is_bytes and inner.starts_quietly and self._is_flat(held)
        if name == "std::array":
            return Nature("array") if is_flat else Nature() if type_.is_pod() else _UNKNOWN
        is_usual = policy.get_canonical().spelling.startswith(("std::allocator<", "std::default_"))
        is_packed = name == "std::vector" and type_kind(held.get_canonical()) == "BOOL"
        if is_packed or not (is_usual or name == "std::shared_ptr"):
            return _UNKNOWN
        family: Family = "vector" if name == "std::vector" else "pointer"
        ends = inner.ends_quietly and not (family == "pointer" and inner.is_virtual)
        return Nature(family, True, False, ends, False, is_flat)

    def _is_flat(self, type_: ClangType) -> bool:
        """Whether it holds only numbers."""
        type_ = element(type_)
        if type_kind(type_) == "RECORD":
            is_whole = type_.get_size() > 0 and not self.bases(type_)
            return is_whole and all(self._is_flat(each.type) for each in type_.get_fields())
        return type_kind(type_) not in ("POINTER", "MEMBERPOINTER", "UNEXPOSED", *REFERENCES)

    def _users(self, type_: ClangType) -> Nature:
        if type_.is_pod():
            own = [e for e in self._parts(type_) if kind_of(e) == "CONSTRUCTOR"]
            return Nature(starts_quietly=all(e.is_default_method() for e in own if _is_default(e)))
        parts, fields = self._parts(type_), list(type_.get_fields())
        if type_.get_size() <= 0:
            return _UNKNOWN
        inner = [self.of(each.type) for each in fields]
        inner += [
            self.of(each) if type_kind(each.get_canonical()) == "RECORD" else _UNKNOWN
            for each in self.bases(type_)
        ]
        methods = [e for e in parts if kind_of(e) in ("CONSTRUCTOR", "CXX_METHOD", "DESTRUCTOR")]
        written = [e for e in methods if not (e.is_default_method() or e.is_deleted_method())]
        is_virtual = any(each.is_virtual_method() for each in methods)
        starts = all(map(self.starts_quietly, fields)) and all(
            map(self._is_empty, filter(_is_default, written))
        )
        makers = [each for each in parts if declared_kind(each) == "CONSTRUCTOR"]
        if not any(map(_is_default, makers)):  # then a template may take no arguments
            starts &= all(kind_of(each) == "CONSTRUCTOR" for each in makers)
        copies = not is_virtual and not any(map(_copies, written))
        ends = all(self._is_empty(each) for each in written if kind_of(each) == "DESTRUCTOR")
        return Nature(
            None,
            starts and all(each.starts_quietly for each in inner),
            copies and all(each.copies_plainly for each in inner),
            ends and all(each.ends_quietly for each in inner),
            copies and ends and all(each.is_bytes for each in inner),
            is_virtual=is_virtual or any(each.is_virtual for each in inner[len(fields) :]),
            is_pinned=any(_copies(each) and each.is_deleted_method() for each in methods)
            or any(each.is_pinned for each in inner),
        )

    def _is_empty(self, function: Cursor) -> bool:
        node = self._tree.node(function.get_definition() or function)
        body = [] if node.operands or [*function.get_arguments()] else node.children[-1:]
        return any(each.kind == "COMPOUND_STMT" and each.stop == each.start + 2 for each in body)


def _members(declaration: Cursor) -> list[Cursor]:
    """libclang shows none for an instantiation, but it may show attributes and arguments."""
    kinds = ("FIELD_DECL", "CXX_BASE_SPECIFIER", *FUNCTIONS)
    return [each for each in declaration.get_children() if declared_kind(each) in kinds]


def _is_default(method: Cursor) -> bool:
    return kind_of(method) == "CONSTRUCTOR" and method.is_default_constructor()


def _copies(method: Cursor) -> bool:
    if kind_of(method) == "CONSTRUCTOR":
        return bool(method.is_copy_constructor() or method.is_move_constructor())
    return bool(method.spelling == "operator=")
