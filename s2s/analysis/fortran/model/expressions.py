"""Fortran expressions as the model's. What cannot be resolved becomes `Unknown`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

from s2s.analysis import model
from s2s.analysis.fortran import references
from s2s.analysis.fortran.model.naming import key_of, span_of
from s2s.analysis.fortran.overloads import passed_dummy
from s2s.analysis.fortran.symbols import Procedure, Scope, Symbol, Type, Unresolved, Value
from s2s.analysis.fortran.typing import (
    classify,
    classify_call,
    defined_assignment,
    defined_operation,
    describe,
)
from s2s.parsers.brackets import STRING
from s2s.parsers.fortran import syntax
from s2s.parsers.fortran.units import MODULES, StatementPlace

UNKNOWN = model.Type("unknown")

_OPERATORS = {
    **{".and.": "&&", ".or.": "||", ".not.": "!"},
    **{".eqv.": "==", ".neqv.": "!=", ".xor.": "!=", "/=": "!="},
}
_WORD = re.compile(rf"{STRING}|%\s*\w+|\.[a-z]+\.|\d\w*|(\w[\w$]*)", re.IGNORECASE)


class _Declared(Protocol):
    """`Variables`, which reads the expressions in declarations through this module."""

    def of(self, symbol: Symbol) -> model.Variable: ...

    def dummy(self, procedure: Procedure, name: str) -> model.Variable: ...

    def type_of(self, type_: Type | None, rank: int = 0) -> model.Type: ...


@dataclass(frozen=True)
class Expressions:
    """Converts what is read in one scope; with a `place`, spans are those of its text."""

    variables: _Declared
    scope: Scope
    place: StatementPlace | None = None
    unbound: frozenset[str] = frozenset()  # indices of constructors, statement function dummies

    def of(self, node: syntax.Expr) -> model.Expr:
        try:
            return self._converted(node)
        except (Unresolved, RecursionError):  # thousands of terms, or a circular definition
            return self._unknown(node)

    def all(self, nodes: Iterable[syntax.Expr]) -> tuple[model.Expr, ...]:
        return tuple(map(self.of, nodes))

    def assignment(self, assignment: syntax.Assignment) -> model.Expr:
        target, value = assignment.target, assignment.value
        whole = syntax.Expr(target.whole, target.start, value.end)
        operands = self.all((target, value))
        with suppress(Unresolved, RecursionError):
            if assignment.pointer:
                return model.Assign(operands[0], operands[1], "=>", **self._where(whole))
            procedures = defined_assignment(target, value, self.scope)
            is_accessor = isinstance(operands[0], model.Call)  # its result points to the target
            if not procedures and not is_accessor and not self.is_finalised(target):
                return model.Assign(
                    operands[0], operands[1], type=operands[0].type, **self._where(whole)
                )
            operands += tuple(map(function_name, procedures))
        return model.Unknown(operands, **self._where(whole))

    def call_statement(self, node: syntax.Expr) -> model.Expr:
        try:
            reference = classify_call(node, self.scope)
            call = self._call(node, reference, model.Type("void"))
            if isinstance(call, model.Unknown) and isinstance(reference, references.UserCall):
                return replace(call, acts_as=self._bound_call(node, reference))
            return call
        except (Unresolved, RecursionError):
            return self._unknown(node)

    def intrinsic(
        self, name: str, whole: syntax.Expr, arguments: Sequence[syntax.Expr]
    ) -> model.Call:
        callee = model.FunctionName(name, "", text=name)
        return model.Call(callee, *self._arguments(arguments), **self._where(whole))

    def mentions(self, text: str) -> tuple[model.Expr, ...]:
        """The variables and procedures that unread text names, also through macros and groups."""
        found: list[model.Expr] = []
        text = self._with_macros(text)
        for name in _words(text):
            if meanings := self._meanings(name):
                found += meanings
            elif re.search(rf"(?i)\bcall\s+{re.escape(name)}\b", text):
                found.append(model.FunctionName(name, f"{name}_", text=name))
        return *found, *self.namelist_members(text)

    def namelist_members(self, text: str) -> list[model.Expr]:
        """Those of the groups that the text may name."""
        listed = self.scope.namelists(_words(self._with_macros(text)))
        found = (replace(self, scope=scope)._meanings(name) for scope, name in listed)
        return [each for meanings in found for each in meanings if each.named]

    def _meanings(self, name: str) -> list[model.Expr]:
        try:
            symbol = self.scope.find(name)
            return self._names(symbol, name) if symbol and symbol.category != "type" else []
        except Unresolved:
            return self._likely_meanings(name)

    def _likely_meanings(self, name: str) -> list[model.Expr]:
        """Of a name whose declaration is in doubt: a dummy, or what a host declares."""
        scope: Scope | None = self.scope
        while scope and scope.unit.kind not in MODULES:  # unknown code may use any of theirs
            if (procedure := scope.procedure) and name in procedure.dummies:
                dummy = self.variables.dummy(procedure, name)
                return [model.Name(dummy, type=dummy.type, text=name)]
            with suppress(Unresolved):
                if symbol := scope.member(name):
                    return self._names(symbol, name)
            scope = scope.host
        return []

    def _with_macros(self, text: str) -> str:
        return " ".join([text, *self._macro_bodies(text, set())])

    def _macro_bodies(self, text: str, seen: set[str]) -> Iterator[str]:
        for word in (each for each in _WORD.findall(text) if each not in seen):
            seen.add(word)
            with suppress(Unresolved):
                for body in (each.body for each in self.scope.macros(word) if each and each.body):
                    yield body
                    yield from self._macro_bodies(body, seen)

    def is_finalised(self, node: syntax.Expr) -> bool:
        """Whether assigning to it or freeing it may run the user's code."""
        type_ = describe(node, self.scope).type
        if type_.base != "derived":
            return type_.polymorphic
        if type_.polymorphic or not type_.derived:
            return True
        return any(
            part.finalisers
            or (part is not type_.derived and part.bindings("assignment(=)"))
            or any(
                c.has("allocatable") and c.type and c.type.polymorphic for c in part.components()
            )
            for part in type_.derived.nested()
        )

    def has_defined_transfer(self, item: syntax.Expr, verb: str) -> bool:
        """Whether a READ or WRITE of it may run the user's code."""
        with suppress(Unresolved, RecursionError):
            if derived := describe(item, self.scope).type.derived:
                names = (f"{verb}(formatted)", f"{verb}(unformatted)")
                bound = (part.bindings(name) for part in derived.nested() for name in names)
                return any(bound) or any(map(self.scope.find, names))
        return False

    def _where(self, node: syntax.Expr) -> dict[str, Any]:
        span = self.place and span_of(self.place, (node.start, node.end))
        return {"text": node.text, "span": span}

    def _unknown(self, node: syntax.Expr) -> model.Expr:
        return model.Unknown(self.mentions(node.text), **self._where(node))

    def _type(self, value: Value) -> model.Type:
        return self.variables.type_of(value.type, value.rank)

    def _described(self, node: syntax.Expr) -> model.Type:
        try:
            return self._type(describe(node, self.scope))
        except Unresolved:
            return UNKNOWN

    def _converted(self, node: syntax.Expr) -> model.Expr:
        where = self._where(node)
        match node:
            case syntax.Literal():
                return model.Constant(_number(node), type=self._described(node), **where)
            case syntax.Parenthesised(inner=inner) | syntax.Keyword(value=inner):
                return self.of(inner)
            case syntax.Triplet():
                lower, upper, stride = (
                    self.of(p) if p else None for p in (node.lower, node.upper, node.stride)
                )
                return model.Range(lower, upper, None, stride, **where)
            case syntax.Operation():
                return self._operation(node)
            case syntax.Constructor(type_spec=str(spec)) if self._has_computed_length(spec):
                return self._unknown(node)
            case syntax.Constructor():
                return model.Operation(
                    "{}", self.all(node.items), type=self._described(node), **where
                )
            case syntax.ImpliedDo(variable=index):
                scope = self.scope.with_indices([index.name])
                inner_ = replace(self, scope=scope, unbound=self.unbound | {index.name})
                return model.Operation(
                    "{}", inner_.all(node.items) + self.all(node.bounds), **where
                )
            case syntax.Name(name=name) if name in self.unbound:
                return model.Operation("{}", (), **where)
            case syntax.Name(name=name):
                symbol = self.scope.find(name)
                if symbol and symbol.category in ("procedure", "generic"):
                    names = self._names(symbol, name)
                    return replace(names[0], **where) if len(names) == 1 else self._unknown(node)
        reference = self._reference(node)
        is_integer = reference.type.kind == "integer" and not self.unbound
        value = self.scope.constant(node) if is_integer else None
        return reference if value is None else replace(reference, folded=value)

    def _has_computed_length(self, type_spec: str) -> bool:
        names = self.mentions(type_spec) if type_spec.lower().startswith("char") else ()
        return any(not each.named or each.named.storage != "constant" for each in names)

    def _operation(self, node: syntax.Operation) -> model.Expr:
        operands = self.all(node.operands)
        try:
            defined = defined_operation(node, self.scope)
        except Unresolved:
            return model.Unknown(operands, **self._where(node))
        if defined:
            called = tuple(map(function_name, defined.candidates))
            return model.Unknown(operands + called, **self._where(node))
        operator = _OPERATORS.get(node.operator, node.operator)
        return model.Operation(operator, operands, type=self._described(node), **self._where(node))

    def _reference(self, node: syntax.Expr) -> model.Expr:
        reference = classify(node, self.scope)
        type_, where = self._type(reference.value), self._where(node)
        match reference:
            case references.Designator():
                return self._designator(node, reference)
            case references.StructureConstructor():
                return model.Operation("{}", self.all(reference.arguments), type=type_, **where)
            case references.StatementFunctionCall():
                inner = Expressions(
                    self.variables, reference.symbol.scope, None, frozenset(reference.dummies)
                )
                operands = (*self.all(reference.arguments), inner.of(reference.body))
                return model.Operation(",", operands, type=type_, **where)
        return self._call(node, reference, type_)

    def _designator(self, node: syntax.Expr, reference: references.Designator) -> model.Expr:
        result: model.Expr | None = None
        rank = 0
        for part in reference.parts:
            variable, where = self.variables.of(part.symbol), self._where(part.reference)
            if result is None:
                result = model.Name(variable, type=variable.type, **where)
            else:
                type_ = self.variables.type_of(part.symbol.type, rank) if rank else variable.type
                result = model.Member(result, variable.name, variable, type=type_, **where)
            rank = rank or part.rank
            if part.subscripts is not None:
                type_ = (
                    self.variables.type_of(part.symbol.type, rank)
                    if rank
                    else variable.type.element
                )
                subscripts = self.all(part.subscripts)
                result = model.Index(result, subscripts, type=type_, **self._where(part.node))
        assert result
        where = {"type": self._type(reference.value), **self._where(node)}
        if reference.suffix in ("kind", "len"):
            callee = model.FunctionName(reference.suffix, "", text=reference.suffix)
            return model.Call(callee, (result,), **where)
        if reference.suffix:
            return model.Member(result, reference.suffix, None, **where)
        if reference.substring:
            return model.Index(result, (self.of(reference.substring),), **where)
        return result

    def _call(
        self,
        node: syntax.Expr,
        reference: references.IntrinsicCall | references.UserCall,
        type_: model.Type,
    ) -> model.Expr:
        base, nodes = (node.base, node.arguments) if isinstance(node, syntax.Apply) else (node, ())
        arguments, keywords = self._arguments(nodes)
        callees = self._callees(base, reference)
        if len(callees) != 1 or (isinstance(reference, references.UserCall) and reference.passed):
            passed = self.mentions(base.text) if isinstance(base, syntax.Component) else ()
            return model.Unknown((*callees, *passed, *arguments), type=type_, **self._where(node))
        brackets = None
        if self.place and base is not node:
            opening = span_of(self.place, (node.whole.index("(", base.end), node.end))
            brackets = replace(opening, start=opening.start + 1, end=opening.end - 1)
        callee = replace(callees[0], **self._where(base))
        return model.Call(callee, arguments, keywords, brackets, type=type_, **self._where(node))

    def _bound_call(self, node: syntax.Expr, reference: references.UserCall) -> model.Call | None:
        """The plain call behind a specific binding that cannot be overridden."""
        binding, passed = reference.symbol, reference.passed
        if reference.dynamic or not passed or not binding or binding.category == "generic":
            return None
        if len(reference.candidates) != 1:
            return None
        (procedure,) = reference.candidates
        dummy = passed_dummy(binding, procedure)
        given = procedure.bind(reference.arguments, dummy)
        if given is None:
            return None
        given |= {dummy: passed} if dummy else {}
        arguments = self.all(list(given.values()))
        return model.Call(function_name(procedure), arguments, tuple(given), **self._where(node))

    def _callees(
        self, base: syntax.Expr, reference: references.IntrinsicCall | references.UserCall
    ) -> list[model.Expr]:
        if isinstance(reference, references.IntrinsicCall):
            return [model.FunctionName(reference.name, "", text=base.text)]
        if reference.symbol and _is_indirect(reference.symbol):
            return self._names(reference.symbol, base.text) if isinstance(base, syntax.Name) else []
        if reference.candidates:
            return [function_name(each) for each in reference.candidates]
        if reference.symbol:
            return self._names(reference.symbol, base.text)
        return [model.FunctionName(base.text.lower(), f"{base.text.lower()}_", text=base.text)]

    def _names(self, symbol: Symbol, text: str) -> list[model.Expr]:
        if symbol.category in ("variable", "constant") or _is_indirect(symbol):
            variable = self.variables.of(symbol)
            return [model.Name(variable, type=variable.type, text=text)]
        if symbol.procedures or symbol.category != "procedure":
            return [function_name(each) for each in symbol.procedures]
        key = "" if symbol.has("intrinsic") else f"{symbol.name}_"
        return [model.FunctionName(symbol.name, key, text=text)]

    def _arguments(
        self, nodes: Sequence[syntax.Expr]
    ) -> tuple[tuple[model.Expr, ...], tuple[str | None, ...]]:
        keywords = tuple(each.name if isinstance(each, syntax.Keyword) else None for each in nodes)
        return self.all(nodes), keywords if any(keywords) else ()


def function_name(procedure: Procedure) -> model.FunctionName:
    flags = {"pure": procedure.pure, "elemental": procedure.elemental}
    attributes = frozenset(flag for flag, holds in flags.items() if holds)
    name, dummies = procedure.name, procedure.header.dummies
    return model.FunctionName(name, key_of(procedure), attributes, dummies=dummies, text=name)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(word.lower() for word in _WORD.findall(text) if word))


def _is_indirect(symbol: Symbol) -> bool:
    return symbol.category == "procedure" and (symbol.storage == "dummy" or symbol.has("pointer"))


def _number(literal: syntax.Literal) -> int | float | None:
    digits = literal.text.lower().partition("_")[0]
    if literal.type == "integer":
        return int(digits) if len(digits) < 40 else None
    if literal.type == "real":
        return float(re.sub("[dq]", "e", digits))
    return int(digits == ".true.") if literal.type == "logical" else None
