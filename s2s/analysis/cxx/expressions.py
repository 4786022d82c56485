"""C++ expressions. Reading one never fails: what is not understood is `Unknown`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from s2s.analysis.c import types
from s2s.analysis.c.expressions import colons, is_too_long
from s2s.analysis.c.scope import CScope
from s2s.analysis.cxx.classes import REFERENCES
from s2s.analysis.cxx.lowering import (
    address,
    chosen,
    followed,
    is_computed,
    like,
    made_up,
    name_of,
    temporary,
)
from s2s.analysis.cxx.names import Names
from s2s.analysis.cxx.types import bits_of, varied
from s2s.analysis.expressions import is_address, number
from s2s.analysis.generated import is_generated
from s2s.analysis.model import (
    Assign,
    Constant,
    Expr,
    Index,
    Member,
    Name,
    Operation,
    Range,
    SizeOf,
    Type,
    Unknown,
    Variable,
)
from s2s.analysis.places import NUMBERS
from s2s.parsers.cxx.tree import (
    FUNCTIONS,
    ClangType,
    Cursor,
    Node,
    identity,
    integer_of,
    is_invalid,
    kind_of,
    type_kind,
)

VARIABLES = ("VAR_DECL", "PARM_DECL", "ENUM_CONSTANT_DECL")
NAMING = ("DECL_REF_EXPR", "MEMBER_REF_EXPR", "CALL_EXPR", "VARIABLE_REF")

_CASTS = ("CSTYLE", "CXX_STATIC", "CXX_CONST", "CXX_REINTERPRET", "CXX_FUNCTIONAL")
_SPELLED_OUT = {
    **{"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "compl": "~", "xor": "^"},
    **{"bitand": "&", "bitor": "|", "and_eq": "&=", "or_eq": "|=", "xor_eq": "^="},
}
_TITLES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


class NotUnderstood(Exception):
    """The nearest expression around is `Unknown`."""


class Expressions:
    """`call` reads calls, `new` and `delete`, whose parts are expressions again."""

    call: Callable[[Node], Expr]

    def __init__(self, names: Names, scope: CScope) -> None:
        self.names, self.types, self._scope = names, names.types, scope
        self._text, self._stream = names.text, names.stream
        self.copies: dict[Variable, Variable] = {}  # what a kernel has in place of references
        self._values: dict[int, Expr] = {}  # of the locals of statement expressions
        self._readers: dict[str, Callable[[Node], Expr]] = {
            **dict.fromkeys((f"{each}_CAST_EXPR" for each in _CASTS), self._cast),
            **dict.fromkeys(("BINARY_OPERATOR", "COMPOUND_ASSIGNMENT_OPERATOR"), self._binary),
            **dict.fromkeys(
                ("CALL_EXPR", "CXX_NEW_EXPR", "CXX_DELETE_EXPR"), lambda e: self.call(e)
            ),
            "DECL_REF_EXPR": self._name,
            "MEMBER_REF_EXPR": self._member,
            "CXX_THIS_EXPR": lambda node: replace(self.this(), **self.wording(node)),
            "ARRAY_SUBSCRIPT_EXPR": self._index,
            "UNARY_OPERATOR": self._unary,
            "CONDITIONAL_OPERATOR": self._choice,
            "CXX_UNARY_EXPR": self._size,
            "INIT_LIST_EXPR": self._list,
            "COMPOUND_LITERAL_EXPR": self._cast,
            "StmtExpr": self._with_locals,
        }

    def convert(self, node: Node) -> Expr:
        inner = node.bare
        try:
            found = self._readers.get(inner.kind, self._literal)(inner)
            self._refuse_namesakes(found, inner)
        except (NotUnderstood, RecursionError):
            return self.unknown(inner)
        is_number = isinstance(found, Constant | Operation) and found.type.kind in NUMBERS
        is_macro = is_number and found.expanded and self._text.is_whole(node.start, node.stop)
        return replace(found, **self.wording(node)) if is_macro else found  # as `#define N (8)`

    def _refuse_namesakes(self, found: Expr, node: Node) -> None:
        """The model tells members apart by name, and a derived class may repeat one."""
        record = (found.type.target or found.type).element.record
        if record and record.members is None and self.types.classes.has_namesakes(node.type):
            raise NotUnderstood

    def unknown(self, node: Node) -> Unknown:
        parts = {(e.named or getattr(e, "key", "")): e for e in self.mentioned(node)}
        return Unknown(tuple(parts.values()), type=self.types.of(node.type), **self.wording(node))

    def mentioned(self, top: Node) -> Iterator[Expr]:
        """All that it names, but for what it declares."""
        names, own = self.names, set[int]()
        for node in top.walk():
            if node.kind in VARIABLES:
                own.add(identity(node.cursor))
            elif node.kind in ("CXX_THIS_EXPR", "MEMBER_REF_EXPR") and names.frame.this:
                yield from [name_of(names.frame.this)] * (not node.operands)
            if node.kind in NAMING and node.referenced and identity(node.referenced) not in own:
                yield from self.meaning(node.referenced)

    def meaning(self, declaration: Cursor) -> Iterator[Expr]:
        if is_invalid(declaration):
            return
        if kind_of(declaration) in VARIABLES:
            yield name_of(self.names.variable(declaration))
            if closure := self.names.frame.closures.get(identity(declaration)):
                yield closure[0]
                yield from (name_of(self.names.variable(each)) for each in closure[1])
        elif kind_of(declaration) in FUNCTIONS and self.is_users(declaration):
            yield self.names.function(declaration)

    def is_users(self, declaration: Cursor) -> bool:
        return self.names.tree.position(declaration.canonical) is not None

    def wording(self, node: Node) -> dict[str, Any]:
        return dict(self._text.wording(node.start, node.stop)) if node.start >= 0 else made_up("")

    def type_of(self, node: Node, *parts: Expr) -> Type:
        found = self.types.of(node.type)
        return varied(found) if any(each.type.configurable for each in parts) else found

    def this(self) -> Expr:
        if not self.names.frame.this or self.names.frame.has_namesakes:
            raise NotUnderstood
        return name_of(self.names.frame.this)

    def bound(self, node: Node, wanted: ClangType) -> Expr:
        """What a parameter or variable of that type is given."""
        value = self.convert(node)
        if type_kind(wanted := wanted.get_canonical()) not in REFERENCES:
            return value
        return self.referring(node, value, self.types.of(wanted.get_pointee()))

    def passed(self, arguments: Sequence[Node], signature: ClangType) -> list[Expr]:
        wanted = list(signature.get_canonical().argument_types())
        further = map(self.convert, arguments[len(wanted) :])
        return [*(self.bound(*each) for each in zip(arguments, wanted, strict=False)), *further]

    def referring(self, node: Node, value: Expr, target: Type) -> Expr:
        if target.kind == "function" or isinstance(value, Unknown):
            return value if target.kind == "function" else address(value)
        is_converted = _outline(target) != _outline(value.type) and target.kind != "record"
        made = node.bare.referenced if node.bare.kind == "CALL_EXPR" else None
        is_made = node.bare.kind == "CXX_FUNCTIONAL_CAST_EXPR" or (
            made and kind_of(made) == "CONSTRUCTOR"
        )
        is_copy = is_converted or (is_made and isinstance(value, Name | Member | Index))
        return address(temporary(target, value) if is_copy else chosen(value))

    def use(self, variable: Variable, **wording: Any) -> Expr:
        """What its name stands for."""
        variable = self.copies.get(variable, variable)
        wording = wording or {"text": variable.name}
        if "reference" not in variable.attributes:
            return Name(variable, type=variable.type, **wording)
        text = f"&{wording['text']}"
        pointer = replace(replace(name_of(variable), **wording), text=text, span=None)
        return followed(pointer, **wording)

    def _name(self, node: Node) -> Expr:
        declaration, wording = node.referenced, self.wording(node)
        if declaration is None:
            return self._template_argument(node)
        if is_invalid(declaration):
            raise NotUnderstood
        if kind_of(declaration) == "FUNCTION_DECL" or (
            kind_of(declaration) == "CXX_METHOD" and declaration.is_static_method()
        ):
            return replace(self.names.function(declaration), **wording)
        if kind_of(declaration) not in VARIABLES:
            raise NotUnderstood
        if value := self._values.get(identity(declaration)):
            return value
        self.doubt_rivals(declaration, node)
        variable = self.names.variable(declaration)
        if "thread_local" in variable.attributes and is_computed(variable.initialiser):
            raise NotUnderstood  # any use may be the one that sets it
        return self.use(variable, **wording)

    def doubt_rivals(self, declaration: Cursor, use: Node) -> None:
        name = declaration.spelling
        if name in self._text.hidden_names and not is_generated(name) and use.start >= 0:
            at = self.names.tree.position(declaration)
            if at is not None and self._text.has_rival(name, self._text.arms(at), use.start):
                self._text.doubts.add(use.start)

    def _template_argument(self, node: Node) -> Expr:
        if (value := integer_of(node.cursor)) is None or node.start < 0:
            raise NotUnderstood
        name, type_ = self._stream.texts[node.start], self.types.of(node.type)
        variable = Variable(
            name=name,
            key=f"{self.names.frame.key}:{name}",
            storage="constant",
            type=type_,
            initialiser=replace(number(value), configurable=True, expanded=True),
            configurable=True,
        )
        return replace(Name(variable, type=type_, **self.wording(node)), configurable=True)

    def holder(self, access: Node) -> Expr:
        """The object whose member is named."""
        if not access.operands:
            return followed(self.this())
        base = self.convert(access.operands[0])
        if base.type.kind not in ("pointer", "array"):
            return base
        return followed(base, **like(base, f"*({base.text})"))

    def _member(self, node: Node) -> Expr:
        declaration = node.referenced
        if declaration is None or kind_of(declaration) != "FIELD_DECL":
            if node.operands and self.convert(node.operands[0]).named is None:
                raise NotUnderstood
            return self._name(node)
        wording = self.wording(node)
        if not node.operands and "::" in wording["text"]:  # `&Base::n` would point to a member
            wording["text"] = f"this->{wording['text']}"
        return self.member(self.holder(node), declaration, **wording)

    def member(self, base: Expr, field: Cursor, **wording: Any) -> Expr:
        if type_kind(field.type.get_canonical()) in REFERENCES or is_invalid(field):
            raise NotUnderstood
        record, name = base.type.record, field.spelling
        owner = record.name if record else ""
        is_hidden = owner in self.types.hiding and owner != field.semantic_parent.spelling
        is_public = field.access_specifier.name == "PUBLIC" and not is_hidden
        found = (record and record.member(name)) or Variable(
            name=name,
            key=f"member {identity(field)}",
            storage="member",
            type=self.types.of(field.type),
            attributes=frozenset([] if is_public else ["private"]),
            bits=bits_of(field),
        )
        type_ = varied(found.type) if base.type.configurable else found.type
        return Member(base, name, found, type=type_, **wording)

    def _index(self, node: Node) -> Expr:
        first, second = node.operands
        base = self.convert(first)
        subscript = self.convert(second) if second.start >= 0 else self._section(node, second)
        if base.type.kind not in ("pointer", "array"):
            base, subscript = subscript, base
        if not (element := types.decayed(base.type).target):
            raise NotUnderstood
        return Index(base, (subscript,), type=element, **self.wording(node))

    def _section(self, node: Node, probe: Node) -> Expr:
        closing = node.stop - 1
        start = self._stream.partner.get(closing, closing) + 1
        if not 1 <= len(cuts := colons(self._scope, start, closing)) <= 2:
            raise NotUnderstood
        found = {(e.start, e.stop): e for e in reversed([*probe.walk()]) if e.is_expression}
        edges = [(a + 1, b) for a, b in zip([start - 1, *cuts], [*cuts, closing], strict=True)]
        if any(a < b and (a, b) not in found for a, b in edges):
            raise NotUnderstood
        parts = [self.convert(found[a, b]) if a < b else None for a, b in edges]
        lower, length, stride = [*parts, None][:3]
        return Range(lower, None, length, stride, **self._text.wording(start, closing))

    def _operator(self, index: int) -> str:
        word = self._stream.at(index)
        return _SPELLED_OUT.get(word, word)

    def _binary(self, node: Node) -> Expr:
        first, second = node.operands
        operator = self._operator(first.stop)
        if first.start < 0 or operator in (".*", "->*", "<=>"):
            raise NotUnderstood
        if is_too_long(self._scope, node.start, node.stop):
            raise NotUnderstood
        left, right = self.convert(first), self.convert(second)
        if operator == "=" or node.kind != "BINARY_OPERATOR":
            return Assign(left, right, operator, type=left.type, **self.wording(node))
        return self._operation(node, operator, left, right)

    def _operation(self, node: Node, operator: str, *operands: Expr) -> Expr:
        type_ = self.type_of(node, *operands)
        if type_.kind == "pointer":  # with the extents as they were declared
            derived = types.result_of(operator, [each.type for each in operands])
            is_alike = derived.target and type_.target and derived.target.kind == type_.target.kind
            type_ = derived if is_alike else type_
        return Operation(operator, operands, type=type_, **self.wording(node))

    def _choice(self, node: Node) -> Expr:
        return self._operation(node, "?:", *map(self.convert, node.operands))

    def _unary(self, node: Node) -> Expr:
        (inner,) = node.operands
        is_after = inner.start == node.start
        operator = self._operator(node.stop - 1 if is_after else node.start)
        operand, wording = self.convert(inner), self.wording(node)
        if operator == "*":
            return followed(operand, **wording)
        if operator in ("++", "--"):
            return Assign(operand, number(1), operator, type=operand.type, **wording)
        if operator not in ("&", "+", "-", "!", "~") or isinstance(operand, Unknown):
            raise NotUnderstood
        return self._operation(node, operator, chosen(operand) if operator == "&" else operand)

    def _cast(self, node: Node) -> Expr:
        if not node.operands or node.start < 0:
            raise NotUnderstood
        inner = node.operands[-1]
        operand, type_ = self.convert(inner), self.types.of(node.type)
        words = self._stream.texts[node.start : inner.start]
        if words[:1] == ["("] or (words[:1] and words[0].endswith("_cast")):
            words = words[1:-1] if words[0] == "(" else words[2:-2]
        elif words[-1:] == ["("]:
            words = words[:-1]
        if words[-1:] in (["&"], ["&&"]) or (type_.kind != "pointer" and _is_alias(node, inner)):
            raise NotUnderstood
        if type_.kind in ("record", "array", "unknown"):
            if inner.bare.kind not in ("CALL_EXPR", "INIT_LIST_EXPR"):
                raise NotUnderstood
            return replace(operand, **self.wording(node))
        if self.names.frame.is_template or self.types.varies(node.start, inner.start):
            is_fixed = types.BASIC_WORDS.issuperset({*words} - {"*", "const", "size_t", "bool"})
            type_ = (
                type_
                if is_fixed and not self.types.varies(node.start, inner.start)
                else varied(type_)
            )
        type_ = replace(type_, spelling=" ".join(words))
        return Operation("cast", (operand,), type=type_, **self.wording(node))

    def _with_locals(self, node: Node) -> Expr:
        """As in a `max` macro: `({ int a = x, b = y; a > b ? a : b; })`."""
        *statements, last = node.children[0].children or [node]
        declared = [each for statement in statements for each in statement.children]
        is_plain = all(each.kind == "DECL_STMT" for each in statements) and all(
            each.kind == "VAR_DECL"
            and self.types.of(each.type).kind in NUMBERS
            and each.cursor.storage_class.name == "NONE"
            and any(self._stream.at(value.start - 1) == "=" for value in each.operands[-1:])
            for each in declared
        )
        if not is_plain or not last.is_expression or last is node:
            raise NotUnderstood
        steps = []
        for each in declared:
            steps.append(value := self.convert(each.operands[-1]))
            type_ = self.types.of(each.type)
            cast = Operation("cast", (value,), type=type_, **made_up(each.cursor.spelling))
            self._values[identity(each.cursor)] = cast
        steps.append(result := self.convert(last))
        nodes = [each for step in steps for each in step.walk()]
        if any(isinstance(each, Assign | Unknown) or is_address(each) for each in nodes):
            raise NotUnderstood
        return Operation(",", (number(0), *steps), type=result.type, **self.wording(node))

    def _size(self, node: Node) -> Expr:
        if (value := integer_of(node.cursor)) is None or node.start < 0:
            raise NotUnderstood
        word, wording = self._stream.texts[node.start], self.wording(node)
        whole = (
            each for each in node.operands if (each.start, each.stop) == (node.start + 1, node.stop)
        )
        operand = next(map(self.convert, whole), None)
        spelling = self._text.joined(node.start + 2, node.stop - 1)
        measured = operand.type if operand else Type("unknown", spelling, value)
        is_own = self.names.frame.is_template and spelling not in types.BASIC_WORDS
        if is_own or measured.configurable or self.types.varies(node.start, node.stop):
            wording["configurable"] = True
        return SizeOf(measured, operand, word != "sizeof", type=types.SIZE, folded=value, **wording)

    def _list(self, node: Node) -> Expr:
        """libclang shows it as it is written, without the code that it may run."""
        classes, type_ = self.types.classes, self.types.of(node.type)
        nature = classes.of(node.type)
        if not (nature.starts_quietly and nature.ends_quietly and nature.copies_plainly):
            raise NotUnderstood
        items, designators, given = [], [], []
        for each in node.operands:
            is_named = each.start >= 0 and self._stream.texts[each.start] in (".", "[")
            if is_named and (len(each.children) != 2 or each.children[0].kind != "MEMBER_REF"):
                raise NotUnderstood
            designators.append(each.children[0].cursor.spelling if is_named else "")
            given.append(each.children[1] if is_named else each)
            items.append(self.convert(given[-1]))
        if not items and node.stop > node.start + 2:  # a table of numbers
            items, designators = [Constant(None, **made_up("…"))], [""]
        record = type_.element.record
        if record and (record.members is None or (items and classes.has_constructor(node.type))):
            raise NotUnderstood
        if any(classes.has_conversion(each.type) for each in given):
            raise NotUnderstood
        if not record and any(each.type.kind == "record" for each in items):
            raise NotUnderstood
        if type_.kind in (*NUMBERS, "pointer"):
            return items[0] if items else _zero(type_)
        return Operation("{}", tuple(items), tuple(designators), type=type_, **self.wording(node))

    def _literal(self, node: Node) -> Expr:
        words = self._stream.texts[node.start : node.stop] if node.start >= 0 else [""]
        type_, value = self.types.of(node.type), None
        if node.kind in ("INTEGER_LITERAL", "FLOATING_LITERAL"):
            value = types.number(words[0])[0]
        elif node.kind in ("CHARACTER_LITERAL", "CXX_BOOL_LITERAL_EXPR"):
            value = integer_of(node.cursor)
        elif node.kind in ("CXX_NULL_PTR_LITERAL_EXPR", "GNU_NULL_EXPR"):
            value = 0
        elif words[-2:] == ["(", ")"] and type_.kind in NUMBERS and node.kind == "UNEXPOSED_EXPR":
            if node.operands or "(" in words[:-2]:
                raise NotUnderstood
            value = 0  # `T()`
        elif node.kind != "STRING_LITERAL" and words[0] not in _TITLES:
            raise NotUnderstood
        return Constant(value, type=type_, **self.wording(node))


def _zero(type_: Type) -> Expr:
    """What `{}` gives a scalar, in words that can stand in an expression."""
    if "scoped" in type_.qualifiers:
        raise NotUnderstood
    word = {"logical": "false", "pointer": "nullptr"}.get(type_.kind)
    return Constant(0, text=word, type=type_) if word else number(0)


def _outline(type_: Type) -> tuple[object, ...]:
    return type_.kind, type_.size, "unsigned" in type_.qualifiers


def _is_alias(cast: Node, inner: Node) -> bool:
    """Whether it casts to a typedef of a reference."""
    named = (each for each in cast.children if each.kind == "TYPE_REF" and each is not inner)
    return any(type_kind(each.type.get_canonical()) in REFERENCES for each in named)
