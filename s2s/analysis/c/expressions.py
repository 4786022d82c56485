"""C expressions. Reading one never fails: what is not understood is `Unknown`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from s2s.analysis.c import types
from s2s.analysis.c.scope import CScope
from s2s.analysis.model import (
    Assign,
    Call,
    Constant,
    Dimension,
    Expr,
    FunctionName,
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
from s2s.parsers.arithmetic import BINARY
from s2s.parsers.c.grammar import CSyntaxError, Node, expression_shape, placeholder, position_of
from s2s.parsers.c.scanner import is_name
from s2s.parsers.depth import MAX_TERMS

_MEASURES = ("sizeof", "_Alignof")
_CONSTANT_BUILT_INS = ("__builtin_offsetof", "__builtin_types_compatible_p")
_OBSCURE_BUILT_INS = ("_Generic", "__builtin_va_arg", "__builtin_choose_expr", "__builtin_tgmath")
_WORD_CONSTANTS = {"true": 1, "false": 0, "nullptr": 0}
_FUNCTION_TITLES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")
_ONE = Constant(1, text="1", type=types.INT)


def expression(scope: CScope, start: int, stop: int) -> Expr:
    """Array sections, as OpenMP clauses have them, are read too."""
    try:
        return _ExpressionReader(scope, start, stop).read()
    except (CSyntaxError, RecursionError):
        return unknown(scope, start, stop)


def is_too_long(scope: CScope, start: int, stop: int) -> bool:
    """Whether more than `MAX_TERMS` terms follow each other outside all brackets."""
    signs, index = 0, start
    while stop - start > MAX_TERMS and index < stop:
        signs += scope.stream.texts[index] in BINARY
        index = scope.stream.after(index)
    return signs >= MAX_TERMS


def initialiser(scope: CScope, start: int, stop: int) -> Expr:
    """A list without designators has the type of an array of its length."""
    stream = scope.stream
    if stream.at(start) != "{" or stream.after(start) != stop:
        return expression(scope, start, stop)
    items, designators = [], []
    for first, last in stream.split(",", start + 1, stop - 1):
        equals = stream.find(("=",), first, last) if stream.texts[first] in ".[" else first - 1
        designator = stream.texts[first + 1] if equals == first + 2 else "?"
        designators.append(designator if equals > first else "")
        first = min(equals + 1, last)
        items.append(initialiser(scope, first, last))
    type_ = types.UNKNOWN if any(designators) else _array_of(types.UNKNOWN, len(items))
    wording = scope.text.wording(start, stop)
    return Operation("{}", tuple(items), tuple(designators), type=type_, **wording)


def unknown(scope: CScope, start: int, stop: int) -> Unknown:
    parts = mentions(scope, scope.stream.texts[start:stop])
    if start >= stop:
        return Unknown(text="")
    return Unknown(parts, **scope.text.wording(start, stop))


def mentions(scope: CScope, words: Iterable[str]) -> tuple[Expr, ...]:
    """The variables and functions that some words may name."""
    return tuple(e for word in dict.fromkeys(words) if is_name(word) for e in scope.meanings(word))


def _array_of(element: Type, length: int) -> Type:
    extent = Constant(length, text=str(length), type=types.INT)
    return Type("array", target=element, dimensions=(Dimension(extent=extent),))


class _Part(NamedTuple):
    expr: Expr
    start: int
    stop: int


class _ExpressionReader:
    """Operands are read here and operators by pycparser, which sees `t0 * (int) t5[t7]`."""

    def __init__(self, scope: CScope, start: int, stop: int) -> None:
        self._scope, self._stream, self._text = scope, scope.stream, scope.text
        self._start, self._stop = start, stop
        self._operands: dict[int, _Part] = {}

    def read(self) -> Expr:
        words = self._outline()
        if len(words) == len(self._operands) == 1:
            return next(iter(self._operands.values())).expr
        if not self._operands or is_too_long(self._scope, self._start, self._stop):
            raise CSyntaxError
        return self._convert(expression_shape(words)).expr

    def _outline(self) -> list[str]:
        stream, index = self._stream, self._start
        words: list[str] = []
        while index < self._stop:
            word = stream.texts[index]
            if words and words[-1] in (".", "->"):
                word = "member"
            elif operand := self._operand(index, words[-1] if words else ""):
                self._operands[index - self._start] = operand
                word, index = placeholder(index - self._start), operand.stop - 1
            elif word == "(" and self._is_cast(index):
                word, index = "(int)", stream.partner[index]
            elif word in ("__real__", "__imag__"):
                word = "+"
            elif word in _MEASURES:
                word = "sizeof"
            words.append(word)
            index += 1
        return words

    def _is_cast(self, opening: int) -> bool:
        closing = self._stream.partner.get(opening, opening)
        following = self._stream.at(closing + 1) if closing + 1 < self._stop else ""
        lone_name = closing == opening + 2 and is_name(self._stream.texts[opening + 1])
        return self._scope.starts_type(opening + 1, closing) or (
            lone_name and following[:1].isalnum()  # `(T) x`, with T from a missing header
        )

    def _operand(self, index: int, previous: str) -> _Part | None:
        stream, scope = self._stream, self._scope
        word, group_end = stream.texts[index], stream.after(index + 1)
        has_group = stream.at(index + 1) == "(" and index + 2 < group_end <= self._stop
        if previous == "[" and (section := self._section(index)):
            return section
        if word == "(":
            return self._group(index)
        if has_group and word in _MEASURES and scope.starts_type(index + 2, group_end - 1):
            measured = scope.type_name(index + 2, group_end - 1)
            return self._measure(measured, None, index, group_end)
        if has_group and word in _CONSTANT_BUILT_INS:
            return self._constant(None, types.SIZE, index, group_end)
        if has_group and word in _OBSCURE_BUILT_INS:
            return _Part(unknown(scope, index, group_end), index, group_end)
        if word in (*_MEASURES, "__real__", "__imag__"):
            return None
        return self._name(index) if is_name(word) else self._literal(index)

    def _group(self, opening: int) -> _Part | None:
        """A statement expression or a compound literal."""
        stream, stop = self._stream, self._stream.after(opening)
        if stream.at(opening + 1) == "{":
            return _Part(unknown(self._scope, opening, stop), opening, stop)
        if stop < self._stop and stream.texts[stop] == "{":
            type_, end = self._scope.type_name(opening + 1, stop - 1), stream.after(stop)
            value = initialiser(self._scope, stop, end)
            return _Part(
                replace(value, type=type_, **self._text.wording(opening, end)), opening, end
            )
        return None

    def _section(self, start: int) -> _Part | None:
        stop = self._stream.after(start - 1) - 1
        cuts = colons(self._scope, start, stop)
        if not 1 <= len(cuts) <= 2:
            return None
        edges = zip([start - 1, *cuts], [*cuts, stop], strict=True)
        parts = [expression(self._scope, a + 1, b) if a + 1 < b else None for a, b in edges]
        lower, length, stride = [*parts, None][:3]
        return _Part(
            Range(lower, None, length, stride, **self._text.wording(start, stop)), start, stop
        )

    def _literal(self, index: int) -> _Part | None:
        word, stop = self._stream.texts[index], index + 1
        if re.match(r"\.?\d", word):
            return self._constant(*types.number(word), index, stop)
        if len(word) > 1 and word[-1] == "'":
            plain = len(word) == 3 and word.isascii()
            return self._constant(ord(word[1]) if plain else None, types.INT, index, stop)
        if len(word) > 1 and word[-1] == '"':
            while stop < self._stop and self._stream.texts[stop].endswith('"'):
                stop += 1
            pieces = self._stream.texts[index:stop]
            type_ = types.STRING
            if all(re.fullmatch(r'"(?:[^\\]|\\[^\dxuU])*"', each) for each in pieces):
                length = sum(len(re.sub(r"\\.", "x", each)) - 2 for each in pieces)
                type_ = _array_of(types.basic(["char"]), length + 1)
            return self._constant(None, type_, index, stop)
        return None

    def _constant(self, value: int | float | None, type_: Type, start: int, stop: int) -> _Part:
        return _Part(Constant(value, type=type_, **self._text.wording(start, stop)), start, stop)

    def _name(self, index: int) -> _Part:
        name, wording = self._stream.texts[index], self._text.wording(index, index + 1)
        found = self._scope.lookup(name)
        if found is None and name in _WORD_CONSTANTS:
            return self._constant(_WORD_CONSTANTS[name], types.INT, index, index + 1)
        if found is None and name in _FUNCTION_TITLES:
            return self._constant(None, types.STRING, index, index + 1)
        found = found or self._undeclared(index)
        if self._scope.is_obscured(name):
            self._text.doubts.add(index)
        if isinstance(found, FunctionName):
            return _Part(replace(found, **wording), index, index + 1)
        if not isinstance(found, Variable):
            raise CSyntaxError
        if self._scope.has_rival(index):
            self._text.doubts.add(index)
        return _Part(Name(found, type=found.type, **wording), index, index + 1)

    def _undeclared(self, index: int) -> Variable | FunctionName:
        name = self._stream.texts[index]
        if name in self._text.hidden_names and not name.startswith("omp_"):
            self._text.doubts.add(index)
        if self._stream.at(index + 1) != "(":
            return Variable(
                name=name, key=name, storage="global", type=types.UNKNOWN, configurable=True
            )
        is_supplied = name.startswith(("__builtin_", "omp_"))
        if not is_supplied and (self._stream.missing or name in self._stream.macros):
            self._text.doubts.add(index)  # it may be a macro
        return FunctionName(name, name, text=name)

    def _convert(self, node: Node) -> _Part:
        match type(node).__name__:
            case "ID":
                return self._operands[position_of(node.name)]
            case "BinaryOp":
                return self._operation(node.op, node.left, node.right)
            case "TernaryOp":
                return self._operation("?:", node.cond, node.iftrue, node.iffalse)
            case "ExprList":
                return self._operation(",", *node.exprs)
            case "Assignment":
                target, value = self._grouped(node.lvalue), self._grouped(node.rvalue)
                wording = self._text.wording(target.start, value.stop)
                made = Assign(target.expr, value.expr, node.op, type=target.expr.type, **wording)
                return _Part(made, target.start, value.stop)
            case "Cast":
                operand = self._grouped(node.expr)
                start = self._stream.partner[operand.start - 1]
                type_ = self._scope.type_name(start + 1, operand.start - 1)
                wording = self._text.wording(start, operand.stop)
                return _Part(
                    Operation("cast", (operand.expr,), type=type_, **wording), start, operand.stop
                )
            case "UnaryOp":
                return self._unary(node.op, self._grouped(node.expr))
            case "ArrayRef" | "StructRef" | "FuncCall":
                return self._postfix(node, self._grouped(node.name))
        raise CSyntaxError

    def _grouped(self, node: Node) -> _Part:
        """An operand, with the range of any parentheses around it."""
        expr, start, stop = self._convert(node)
        while start > self._start and self._stream.texts[start - 1] == "(":
            if self._stream.partner.get(start - 1) != stop:
                break
            start, stop = start - 1, stop + 1
        return _Part(expr, start, stop)

    def _operation(self, operator: str, *nodes: Node) -> _Part:
        parts = [self._grouped(each) for each in nodes]
        operands, start, stop = tuple(each.expr for each in parts), parts[0].start, parts[-1].stop
        type_ = types.result_of(operator, [each.type for each in operands])
        made = Operation(operator, operands, type=type_, **self._text.wording(start, stop))
        return _Part(made, start, stop)

    def _unary(self, operator: str, part: _Part) -> _Part:
        operand, start, stop = part
        start, stop = (start, stop + 1) if operator in ("p++", "p--") else (start - 1, stop)
        wording = self._text.wording(start, stop)
        made: Expr
        if operator == "sizeof":
            return self._measure(operand.type, operand, start, stop)
        if operator == "*":
            made = Index(operand, (), type=_element(operand), **wording)
        elif operator[-2:] in ("++", "--"):
            made = Assign(operand, _ONE, operator[-2:], type=operand.type, **wording)
        elif self._stream.texts[start] in ("__real__", "__imag__"):
            made = Member(operand, self._stream.texts[start], None, **wording)
        else:
            type_ = types.result_of(operator, [operand.type])
            made = Operation(operator, (operand,), type=type_, **wording)
        return _Part(made, start, stop)

    def _measure(self, measured: Type, operand: Expr | None, start: int, stop: int) -> _Part:
        alignment, wording = (
            self._stream.texts[start] == "_Alignof",
            self._text.wording(start, stop),
        )
        return _Part(SizeOf(measured, operand, alignment, type=types.SIZE, **wording), start, stop)

    def _postfix(self, node: Node, part: _Part) -> _Part:
        base, start, index = part
        word = self._stream.texts[index]
        stop = self._stream.after(index) if word in ("(", "[") else index + 2
        wording = self._text.wording(start, stop)
        made: Expr
        if word == "[":
            subscript = self._convert(node.subscript).expr
            if base.type.kind == "integer":  # `2[a]`
                base, subscript = subscript, base
            is_led = self._stream.texts[start].isidentifier()
            made = Index(base, (subscript,), not is_led, type=_element(base), **wording)
        elif word == "(":
            while isinstance(base, Index) and isinstance(base.base, FunctionName):
                base = base.base
            arguments = tuple(self._convert(each).expr for each in node.args or ())
            type_ = _element(base).target or types.UNKNOWN
            made = Call(base, arguments, (), self._text.inside(index), type=type_, **wording)
        else:
            if word == "->":
                text, expanded = f"*({base.text})", base.expanded
                base = Index(base, (), text=text, type=_element(base), expanded=expanded)
            name, record = self._stream.texts[index + 1], base.type.record
            member = record.member(name) if record else None
            made = Member(
                base, name, member, type=member.type if member else types.UNKNOWN, **wording
            )
        return _Part(made, start, stop)


def _element(pointer: Expr) -> Type:
    return types.decayed(pointer.type).target or types.UNKNOWN


def colons(scope: CScope, start: int, stop: int) -> list[int]:
    """The colons outside brackets that belong to no `?`."""
    found, questions = [], 0
    while (start := scope.stream.find((":", "?"), start, stop)) < stop:
        if scope.stream.texts[start] == "?":
            questions += 1
        elif questions:
            questions -= 1
        else:
            found.append(start)
        start += 1
    return found
