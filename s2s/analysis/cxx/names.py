"""The variables and functions of one unit, made from libclang's declarations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from s2s.analysis.c import types
from s2s.analysis.c.pragmas import Declarative
from s2s.analysis.c.text import Text
from s2s.analysis.cxx.classes import REFERENCES, qualified
from s2s.analysis.cxx.lowering import made_up
from s2s.analysis.cxx.types import Types, as_in_template, statement_start, varied
from s2s.analysis.expressions import number
from s2s.analysis.model import Expr, FunctionName, Type, Unknown, Variable
from s2s.analysis.model.data import Storage
from s2s.analysis.sizes import constant_of
from s2s.parsers.cxx.tree import (
    FUNCTIONS,
    ClangType,
    Cursor,
    Node,
    Tree,
    identity,
    integer_of,
    kind_of,
    template_of,
    type_kind,
)

_POINTING = ("*", "&", "&&", "(")
_MARKS = {
    **{word: word for word in ("static", "extern", "register", "cleanup", "weak", "constexpr")},
    **{"thread_local": "thread_local", "_Thread_local": "thread_local", "noreturn": "noreturn"},
}


@dataclass(eq=False)
class Frame:
    """The function that is being read."""

    key: str = ""
    this: Variable | None = None
    patterns: dict[int, ClangType] = field(default_factory=dict)  # a template's, by their names
    captures: dict[int, Variable] = field(default_factory=dict)  # by the captured declaration
    # Each lambda that is only ever called, by its variable: its name and what it captures.
    closures: dict[int, tuple[FunctionName, list[Cursor]]] = field(default_factory=dict)
    lambdas: dict[int, FunctionName] = field(default_factory=dict)  # the same, by their starts
    statement: Node | None = None  # an expression whose value is not used
    unchanged: set[int] = field(default_factory=set)  # scalars that keep their first value
    is_template: bool = False
    has_namesakes: bool = False  # among the members of `this`


class Names:
    """`convert` and `initial` read expressions, which hold names in turn."""

    convert: Callable[[Node], Expr]
    initial: Callable[[Node, Variable], Expr | None]

    def __init__(self, tree: Tree, text: Text, declarative: Declarative, may_catch: bool) -> None:
        self.tree, self.text, self.stream = tree, text, text.stream
        self.may_catch = may_catch  # an exception need not end the program
        self.types = Types(tree, text, lambda node: self.convert(node))
        self.frame = Frame()
        self.declared: dict[str, list[Cursor]] = defaultdict(list)  # the user's, outside functions
        self.overloads: dict[str, set[str]] = defaultdict(set)
        self.wanted: list[Cursor] = []  # definitions of the user's functions, as they are named
        self._declarative = declarative
        self._variables: dict[int, Variable] = {}
        self._functions: dict[int, FunctionName] = {}

    def variable(self, cursor: Cursor, node: Node | None = None) -> Variable:
        if found := self.frame.captures.get(identity(cursor)):
            return found
        if not node and identity(cursor) not in self._variables:
            cursor = cursor.get_definition() or cursor
        if (key := identity(cursor)) not in self._variables:
            name = self.tree.position(cursor)
            if kind_of(cursor) == "ENUM_CONSTANT_DECL":
                self._variables[key] = self._enumerator(cursor, name)
            elif name is None:
                self._variables[key] = self._bare(cursor, self.types.of(cursor.type), {"extern"})
            else:
                self._define(node or self.tree.node(cursor), name)
        return self._variables[key]

    def function(self, cursor: Cursor) -> FunctionName:
        if (key := identity(cursor.canonical)) not in self._functions:
            definition = cursor.get_definition()
            self._functions[key] = self._function(definition or cursor)
            is_lambda = cursor.semantic_parent.type.spelling.startswith("(lambda")  # see Frame
            if definition and not is_lambda and self.tree.position(definition) is not None:
                self.wanted.append(definition)
        return self._functions[key]

    def _function(self, cursor: Cursor) -> FunctionName:
        name, usr, at = cursor.spelling, cursor.get_usr(), self.tree.position(cursor.canonical)
        is_as_in_c = usr == f"c:@F@{name}" or qualified(cursor) == "main"
        is_method = kind_of(cursor) != "FUNCTION_DECL"
        marks = {
            "system": at is None,
            "method": is_method,
            "constructor": kind_of(cursor) == "CONSTRUCTOR",
            "destructor": kind_of(cursor) == "DESTRUCTOR",
            "template": template_of(cursor) is not None,
            "overloaded": len(self.overloads[name]) > 1,
            "variadic": cursor.type.get_canonical().is_function_variadic(),
            "static": at is not None and cursor.linkage.name != "EXTERNAL",
            "program": name == "main" and is_as_in_c,
        }
        words = {word for word, holds in marks.items() if holds}
        for each in (cursor, cursor.canonical) if at is not None else ():
            position, (start, _) = self.tree.position(each) or 0, self.tree.range_of(each)
            listed = self.stream.find(("(",), position, len(self.stream.texts))
            words |= {"weak", "constexpr", "inline"}.intersection(self.stream.texts[start:position])
            words |= self._declarative.attributes(name, position)
            if "=" in self.stream.texts[listed : self.stream.after(listed)]:
                words.add("defaults")
        if any(type_kind(e) in REFERENCES for e in cursor.type.get_canonical().argument_types()):
            words.add("references")
        if words & {"method", "template", "overloaded"}:
            words.add("by signature")
        key = name if is_as_in_c else usr
        if "static" in words:
            key = f"{self.stream.source.path}::{key}"
        type_ = self.types.of(cursor.type)
        return FunctionName(name, key, frozenset(words), text=name, type=type_)

    def _enumerator(self, cursor: Cursor, name: int | None) -> Variable:
        start, stop = self.tree.range_of(cursor.semantic_parent)
        is_written = name is not None and start >= 0
        return Variable(
            name=cursor.spelling,
            key=f"{self.stream.source.path}:{identity(cursor) if name is None else name}",
            storage="constant",
            type=self.types.of(cursor.type),
            initialiser=number(cursor.enum_value),
            declaration=self.text.span(*self.tree.range_of(cursor)),
            configurable=is_written and self._may_differ(start, stop, cursor),
        )

    def _may_differ(self, start: int, stop: int, enumerator: Cursor) -> bool:
        parts = self.tree.node(enumerator.semantic_parent).walk()
        own = {identity(each) for each in enumerator.semantic_parent.get_children()}
        is_computed = any(
            each.kind == "DECL_REF_EXPR"
            and not (each.referenced and identity(each.referenced) in own)
            for each in parts
        )
        has_rival = self.text.is_rivalled(enumerator.spelling, start)
        return is_computed or has_rival or self.types.varies(start, stop)

    def _bare(self, cursor: Cursor, type_: Type, marks: set[str], name: int = 0) -> Variable:
        path, usr = self.stream.source.path, cursor.get_usr()
        is_local = kind_of(cursor.semantic_parent) in FUNCTIONS and "extern" not in marks
        storage: Storage = "global"
        key = f"{path}:{self.frame.key}:{name}"
        if kind_of(cursor) == "PARM_DECL":
            storage, type_ = "parameter", types.decayed(type_)
        elif is_local and marks & {"static", "thread_local"}:
            # Every unit that has the function has this same variable.
            place = self.stream.origins[name].start
            storage, key = "static", f"{self.frame.key}:{cursor.spelling}:{place}"
        elif is_local:
            storage = "automatic"
        elif cursor.linkage.name == "EXTERNAL":
            key = cursor.spelling if usr == f"c:@{cursor.spelling}" else usr
            marks = marks - {"static"}  # of a class
        else:
            key, marks = f"{path}::{usr}", marks | {"static"}
        if type_kind(cursor.type.get_canonical()) in REFERENCES:
            marks = marks | {"reference"}
        if storage == "automatic" and not self.types.classes.of(cursor.type).ends_quietly:
            marks = marks | {"cleanup"}
        if storage == "global":
            marks = marks | self._declarative.attributes(cursor.spelling, name)
        return Variable(
            name=cursor.spelling, key=key, storage=storage, type=type_, attributes=frozenset(marks)
        )

    def _define(self, node: Node, name: int) -> None:
        """Its initialiser may name it, so it is entered twice."""
        cursor, text, words = node.cursor, self.text, self.stream.texts
        first, last = self._declarator(name) if cursor.spelling else (name, name)
        start = node.start if 0 <= node.start <= name else first
        if node.kind == "VAR_DECL":
            start = statement_start(self.stream, start)
        shared = self._specifiers_end(start, first)
        if words[last] == "__attribute__":
            last = self.stream.after(last + 1)
        type_ = self.types.of(cursor.type, self.types.extents(node, name))
        if self.types.varies(start, shared):
            type_ = varied(type_)
        if pattern := self.frame.patterns.get(name):
            type_ = as_in_template(type_, pattern, cursor.spelling)
        own = [*words[start:shared], *words[name + 1 : last]]
        marks = {_MARKS[each] for each in own if each in _MARKS}
        marks |= {cursor.storage_class.name.lower()} & {"static", "extern"}
        marks |= {"thread_local"} if cursor.tls_kind.name != "NONE" else set()
        end = self.stream.find((";", ")"), last, len(words))
        is_parameter = node.kind == "PARM_DECL"
        variable = self._variables[identity(cursor)] = replace(
            self._bare(cursor, type_, marks, name),
            alignment=self._alignment(own),
            declaration=text.span(start, last if is_parameter else end + 1),
            specifiers=text.span(start, shared),
            declarator=text.span(first, last),
            name_span=text.token_span(name) if cursor.spelling else None,
            configurable=type_.configurable
            or bool(text.variation(first, last))
            or text.is_rivalled(cursor.spelling, start),
        )
        given = [each for each in node.operands if each.stop > last or each.start in (name, -1)]
        if given and not is_parameter and (value := self.initial(given[-1], variable)):
            is_deduced = "auto" in own and any(each.type.configurable for each in value.walk())
            if is_deduced and not pattern:
                variable = replace(variable, type=varied(variable.type), configurable=True)
            is_fixed = variable.type.kind == "integer" and "const" in variable.type.qualifiers
            if (
                is_fixed
                and constant_of(value) is None
                and (known := integer_of(cursor)) is not None
            ):
                value = replace(value, folded=known, configurable=True)
            self._variables[identity(cursor)] = replace(variable, initialiser=value)

    def _declarator(self, name: int) -> tuple[int, int]:
        stream, first, index, opened = self.stream, name, name - 1, 0
        while stream.at(index) in (*_POINTING, *types.QUALIFIERS):
            if stream.texts[index] in _POINTING:
                first, opened = index, opened + (stream.texts[index] == "(")
            index -= 1
        last = name + 1
        while stream.at(last) == "alignas":
            last = stream.after(last + 1)
        while (
            (word := stream.at(last)) == "["
            or (word == ")" and opened > 0)
            or (word == "(" and stream.texts[last - 1] == ")")
        ):
            opened -= word == ")"
            last = stream.after(last)
        return first, last

    def _specifiers_end(self, start: int, declarator: int) -> int:
        """Where the first declarator of a statement starts."""
        stream, index, depth = self.stream, start, 0
        while index < declarator:
            word = stream.texts[index]
            depth += {"<": 1, ">": -1, ">>": -2}.get(word, 0)
            if depth == 0 and word in ("*", "&", "&&"):
                return index
            is_call = word in ("(", "{") and stream.at(stream.after(index)) == ","
            if depth == 0 and (word in ("=", ",") or is_call or (word == "[" and index > start)):
                return index - 1
            index = stream.after(index)
        return declarator

    def _alignment(self, words: list[str]) -> Expr | None:
        for at, word in enumerate(words):
            if word in ("alignas", "_Alignas", "aligned", "__aligned__"):
                match words[at + 1 : at + 4]:
                    case ["(", digits, ")"] if digits.isdecimal():
                        return number(int(digits))
                return Unknown(**made_up(word))
        return None
