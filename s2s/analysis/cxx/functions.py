"""Functions, methods, instantiations of templates and lambdas, each as a `Function`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from s2s.analysis.c import types
from s2s.analysis.cxx.calls import Calls
from s2s.analysis.cxx.classes import REFERENCES, qualified
from s2s.analysis.cxx.expressions import Expressions, NotUnderstood
from s2s.analysis.cxx.lowering import followed, made_up, name_of
from s2s.analysis.cxx.names import Frame, Names
from s2s.analysis.cxx.statements import Reader, Scope, scalar_uses
from s2s.analysis.cxx.types import statement_start, varied
from s2s.analysis.model import (
    Assign,
    Block,
    Constant,
    Evaluate,
    Expr,
    Function,
    FunctionName,
    Skipped,
    Unknown,
    Variable,
)
from s2s.analysis.places import NUMBERS
from s2s.analysis.sizes import constant_of
from s2s.parsers.c.settling import Variation
from s2s.parsers.cxx.tree import FUNCTIONS, ClangType, Cursor, Node, identity, kind_of, type_kind


class Functions:
    def __init__(self, names: Names, flawed: set[int]) -> None:
        self._names, self._flawed = names, flawed
        self._text, self._stream = names.text, names.stream
        self.scope = Scope(names.text, lambda *_: types.UNKNOWN)
        self.expressions = Expressions(names, self.scope)
        self._calls = Calls(self.expressions)
        self.expressions.call, names.initial = self._calls.convert, self._calls.initial
        names.convert = self.expressions.convert
        self.skipped: list[Skipped] = []
        self.unseen: list[Expr] = []  # see Unit

    def read(self, definition: Cursor, template: Cursor | None) -> Iterator[Function]:
        """It and its lambdas. `template` is the text that it is an instantiation of."""
        names, name = self._names, self._names.function(definition)
        node, written = names.tree.node(definition), template or definition
        start = statement_start(self._stream, names.tree.range_of(written)[0])
        frame = names.frame = Frame(name.key, is_template=template is not None)
        if template:
            declared = (e for e in names.tree.node(template).walk() if e.kind.endswith("_DECL"))
            frame.patterns = {names.tree.position(e.cursor) or -1: e.type for e in declared}
        if "method" in name.attributes and not definition.is_static_method():
            frame.this = self._this(definition)
            frame.has_namesakes = names.types.classes.has_namesakes(definition.semantic_parent.type)
        has_lambdas = any(each.kind == "LAMBDA_EXPR" for each in node.walk())
        frame.unchanged = self._unchanged(node) if has_lambdas else set()
        if kind_of(definition) not in ("FUNCTION_DECL", "CXX_METHOD") or _is_implied(definition):
            self.unseen.append(name)
        module = qualified(definition.semantic_parent) or None
        if re.split(r"\W", name.name)[0] in self._friends:
            module = f"{module or ''}::friend {name.key}"
        yield from self._function(node, name, start, definition.result_type, module, written)

    @cached_property
    def _friends(self) -> set[str]:
        """Each may name what the functions beside it cannot, and so is a scope of its own."""
        words, found = self._stream.texts, set[str]()
        for start in (at for at, word in enumerate(words) if word == "friend"):
            declared = words[start : self._stream.find((";", "{"), start, len(words))]
            found.update(a for a, b in pairwise(declared) if a == "operator" or b in "(<)")
        return found

    def _this(self, method: Cursor) -> Variable:
        held = self._names.types.of(method.semantic_parent.type)
        held = varied(held) if self._names.frame.is_template else held
        key = f"{self._stream.source.path}:{self._names.frame.key}:this"
        return Variable(name="this", key=key, storage="parameter", type=types.pointer_to(held))

    def _unchanged(self, top: Node) -> set[int]:
        texts = (each for at, each in self._stream.hidden.items() if top.start <= at <= top.stop)
        hidden = {word for text in texts for each in text for word in each.origin.words}
        varying = self._stream.origins[top.start : top.stop]
        hidden.update(*(each.words for each in varying if each.variation == Variation.MEANING))
        return {
            identity(cursor)
            for cursor, is_changed in scalar_uses(top)
            if self._names.types.of(cursor.type).kind in (*NUMBERS, "pointer")
            if type_kind(cursor.type.get_canonical()) not in REFERENCES
            if not is_changed and cursor.spelling not in hidden
            if cursor.storage_class.name != "STATIC"
        }

    def _function(
        self,
        node: Node,
        name: FunctionName,
        start: int,
        result: ClangType,
        module: str | None,
        written: Cursor | None = None,
    ) -> Iterator[Function]:
        text, stream, frame = self._text, self._stream, self._names.frame
        brace = node.children[-1].start
        file, stop = stream.origins[brace].file, stream.after(brace)
        lambdas = [
            e for e in node.walk(but="LAMBDA_EXPR") if e.kind == "LAMBDA_EXPR" and e is not node
        ]
        self._find_closures(node, lambdas)
        reader = self.scope.reader = Reader(self.expressions, node, file, result, self._flawed)
        scope = self.scope.inner()
        own = [self._names.variable(e.cursor, e) for e in node.children if e.kind == "PARM_DECL"]
        parameters = (*filter(None, [frame.this]), *own, *frame.captures.values())
        scope.names |= {each.name: each for each in parameters}
        body = reader.block(scope, brace)
        if node.kind == "CONSTRUCTOR":
            body = self._with_members(node, body)
        self._note_local_classes(node)
        at = self._names.tree.position(written) if written else None
        is_editable = (
            at is not None and stream.at(at + 1) == "(" and "by signature" not in name.attributes
        )
        is_editable = (
            is_editable and at is not None and text.is_unbroken(at + 1, stream.after(at + 1))
        )
        returned = self._names.types.of(result)
        yield Function(
            name=name.name,
            key=name.key,
            language="c++",
            span=text.cover(start, stop, file),
            header=text.cover(start, brace, file),
            name_span=None if at is None else text.token_span(at),
            parameter_list=text.inside(at + 1) if is_editable and at is not None else None,
            public="static" not in name.attributes,
            load_signature=lambda: (parameters, returned),
            load=lambda: body,
            attributes=name.attributes | set(["catches"] * ("catch" in stream.texts[brace:stop])),
            module=module,
            arms=text.arms(start) or text.arms(brace),
            may_offload="target" in stream.texts[brace:stop],
        )
        for each in lambdas:
            self._names.frame = frame
            yield from self._lambda(each, module)

    def _note_local_classes(self, top: Node) -> None:
        for node in top.walk():
            if node.kind in FUNCTIONS and node is not top and node.children[-1:]:
                self.unseen += self.expressions.meaning(node.cursor)

    def _with_members(self, constructor: Node, body: Block) -> Block:
        """Before its body, a constructor gives each member its first value."""
        expressions, classes = self.expressions, self._names.types.classes
        whole, steps = constructor.cursor.semantic_parent.type, list[Expr]()
        pairs = zip(constructor.children, constructor.children[1:], strict=False)
        given = {identity(a.referenced): b for a, b in pairs if a.kind == "MEMBER_REF"}
        try:
            if classes.bases(whole) or len(constructor.operands) != len(given):
                raise NotUnderstood
            for field in whole.get_fields():
                target = expressions.member(
                    followed(expressions.this()), field, text=field.spelling
                )
                if node := given.pop(identity(field), None):
                    value = self._calls.value_for(node, target)
                    steps += (
                        [Assign(target, value, type=target.type, **made_up(value.text))]
                        if value
                        else []
                    )
                elif not classes.starts_quietly(field):
                    raise NotUnderstood
                else:
                    zero = Constant(None, **made_up(target.text))
                    steps.append(Assign(target, zero, type=target.type, **made_up(target.text)))
            if given:
                raise NotUnderstood
        except NotUnderstood:
            named = (e for each in constructor.operands for e in expressions.mentioned(each))
            assert self._names.frame.this
            parts = (name_of(self._names.frame.this), *named)
            steps = [Unknown(parts, **made_up("the start of a constructor"))]
        span = replace(body.span, end=body.span.start + 1)
        first = (Evaluate(each, span=span, from_macro=True, arms=body.arms) for each in steps)
        return replace(body, statements=(*first, *body.statements))

    def _captured(self, node: Node) -> list[Cursor]:
        used = (cursor for cursor, _ in scalar_uses(node))
        local = (each for each in used if kind_of(each.semantic_parent) in FUNCTIONS)
        return [
            each
            for each in local
            if not node.start <= (self._names.tree.position(each) or 0) < node.stop
        ]

    def _name_of_lambda(self, node: Node, name: str = "lambda") -> FunctionName:
        key = f"{self._stream.source.path}::{self._names.frame.key} lambda {node.start}"
        marks = {"static", "method", "lambda", "by signature"}
        marks.update(["template"] * self._names.frame.is_template)
        return FunctionName(name, key, frozenset(marks), text=name)

    def _find_closures(self, top: Node, lambdas: list[Node]) -> None:
        """A lambda that is only ever called by its variable is a function of what it captures."""
        frame = self._names.frame
        declared = (
            [each for each in top.walk() if each.kind in ("VAR_DECL", "PARM_DECL")]
            if lambdas
            else []
        )
        spellings = [each.cursor.spelling for each in declared]
        for variable in declared:
            node = variable.operands[-1].bare if variable.operands else variable
            if node not in lambdas or not self._is_only_called(variable, top) or _is_generic(node):
                continue
            captured, words = (
                self._captured(node),
                self._stream.texts[node.start : node.children[-1].start],
            )
            listed = words[1 : words.index("]")]
            is_copied = (
                listed[listed.index(e.spelling) - 1 :][:1] != ["&"] or listed[0] == e.spelling
                if e.spelling in listed
                else listed[:1] != ["&"]
                for e in captured
                if identity(e) not in frame.unchanged
            )
            sets_a_capture = not {"=", "(", "{"}.isdisjoint(listed[1:])
            has_own_state = "mutable" in words or sets_a_capture or self._uses_this(node)
            is_hidden = any(spellings.count(each.spelling) > 1 for each in captured)
            if not (has_own_state or is_hidden or any(is_copied)):
                name = frame.lambdas[node.start] = self._name_of_lambda(
                    node, variable.cursor.spelling
                )
                frame.closures[identity(variable.cursor)] = name, captured

    def _is_only_called(self, variable: Node, top: Node) -> bool:
        def is_use(node: Node) -> bool:
            found = node.referenced if node.kind == "DECL_REF_EXPR" else None
            return found is not None and identity(found) == identity(variable.cursor)

        calls = [
            each
            for each in top.walk(but="LAMBDA_EXPR")
            if each.kind == "CALL_EXPR" and each.operands and is_use(each.operands[0].bare)
            if each.referenced and each.referenced.spelling == "operator()"
        ]
        is_plain = variable.cursor.storage_class.name == "NONE"
        return is_plain and len(calls) == sum(map(is_use, top.walk()))

    def _uses_this(self, node: Node) -> bool:
        kinds = ("CXX_THIS_EXPR", "MEMBER_REF_EXPR")
        return any(each.kind in kinds and not each.operands for each in node.walk())

    def _lambda(self, node: Node, module: str | None) -> Iterator[Function]:
        outer = self._names.frame
        if _is_generic(node):
            span = self._text.cover(node.start, node.stop)
            self.skipped.append(Skipped(span, "a lambda with `auto` parameters"))
            return
        if not (name := outer.lambdas.get(node.start)):
            self.unseen.append(name := self._name_of_lambda(node))
        captures = {identity(each): self._capture(each, name) for each in self._captured(node)}
        this = outer.this if self._uses_this(node) else None
        self._names.frame = replace(
            outer,
            key=name.key,
            this=this and replace(this, key=f"{name.key}:this"),
            captures=captures,
            closures={},
            lambdas={},
        )
        call = next(
            e for e in node.type.get_declaration().get_children() if e.spelling == "operator()"
        )
        yield from self._function(node, name, node.start, call.result_type, module)

    def _capture(self, cursor: Cursor, function: FunctionName) -> Variable:
        """By value if it never changes, and else by reference."""
        variable = self._names.variable(cursor)
        type_, marks, value = (
            variable.type,
            {"reference"} & variable.attributes,
            variable.initialiser,
        )
        if not marks and identity(cursor) not in self._names.frame.unchanged:
            type_, marks = types.pointer_to(type_), {"reference"}
        is_constant = value and not marks and constant_of(name_of(variable)) is not None
        return Variable(
            name=variable.name,
            key=f"{function.key}:{variable.key}",
            storage="parameter",
            type=type_,
            attributes=frozenset(marks),
            initialiser=value if is_constant else None,
            configurable=variable.configurable,
        )


def _is_implied(function: Cursor) -> bool:
    """Whether it may run where no text names it."""
    name = function.spelling
    is_hook = name in ("swap", "begin", "end", "get") or not name.isidentifier()
    return is_hook or function.is_virtual_method()


def _is_generic(node: Node) -> bool:
    parameters = (each for each in node.children if each.kind == "PARM_DECL")
    is_template = any(
        each.kind.startswith("TEMPLATE_") and each.kind.endswith("PARAMETER")
        for each in node.children
    )
    return is_template or any(
        "type-parameter" in e.type.get_canonical().spelling for e in parameters
    )
