"""The type and rank of an expression, and what its names and calls are.

Each function raises Unresolved rather than guess. Answers are kept by the scope, so a node is
worked out once however often it is asked about.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from s2s.analysis.fortran.agreement import common_type
from s2s.analysis.fortran.calls import NO_VALUE, Caller
from s2s.analysis.fortran.intrinsic_calls import combined, intrinsic_call
from s2s.analysis.fortran.intrinsics import FUNCTIONS, SUBROUTINES
from s2s.analysis.fortran.preprocessor import SETTLE
from s2s.analysis.fortran.references import (
    Designator,
    IntrinsicCall,
    Part,
    Reference,
    StatementFunctionCall,
    StructureConstructor,
    UserCall,
)
from s2s.analysis.fortran.specs import expression_or_none, type_of, value_of
from s2s.analysis.fortran.symbols import (
    NUMERIC,
    Procedure,
    Scope,
    Symbol,
    Type,
    Unresolved,
    Value,
    bind,
    definition_of,
)
from s2s.parsers.fortran.declarations_reader import read_type
from s2s.parsers.fortran.syntax import (
    Apply,
    Component,
    Constructor,
    Expr,
    ImpliedDo,
    Keyword,
    Literal,
    Name,
    Operation,
    Parenthesised,
    Triplet,
)

_ARITHMETIC = ("+", "-", "*", "/", "**")
_RELATIONAL = ("==", "/=", "<", "<=", ">", ">=")
_LOGICAL = (".not.", ".and.", ".or.", ".eqv.", ".neqv.", ".xor.")
_INTEGER = Type("integer", 4)


def describe(expr: Expr, scope: Scope) -> Value:
    if isinstance(expr, Operation) and not scope.remembers((describe, expr)):
        # A long sum is a deep tree: start from its leaves, so that nothing recurses far.
        chain = [expr]
        for node in chain:
            chain += [each for each in node.operands if isinstance(each, Operation)]
        for node in reversed(chain):
            scope.remember((describe, node), partial(_describe, node, scope))
    return scope.remember((describe, expr), partial(_describe, expr, scope))


def classify(expr: Expr, scope: Scope) -> Reference:
    """What a Name, Component or Apply is."""
    return scope.remember((classify, expr), partial(_classify, expr, scope))


def defined_operation(operation: Operation, scope: Scope) -> UserCall | None:
    """The function that an operator calls; None if it is the intrinsic operator."""
    if _intrinsic_result(operation, scope):
        return None
    name = f"operator({operation.operator})"
    caller = Caller(scope)
    if call := scope.remember(operation, partial(caller.operator, name, operation.operands)):
        return call
    raise Unresolved(
        f"no definition of `{operation.operator}` that fits `{operation.text[:60]}` is seen",
        "give s2s the source of the module that defines it",
    )


def defined_assignment(target: Expr, value: Expr, scope: Scope) -> tuple[Procedure, ...]:
    """The subroutines that an assignment may call; none if it is intrinsic.

    Intrinsic assignment of a derived type can still call something: see `DerivedType.is_plain`.
    """
    left, right = describe(target, scope), describe(value, scope)
    whole = classify(target, scope) if right.rank and isinstance(target, Name | Component) else None
    if isinstance(whole, Designator) and whole.parts[-1].symbol.has("perhaps static"):
        cause = f"the preprocessor decides whether assignment may reallocate `{target.text}`"
        raise Unresolved(cause, f"assign to a section of it, or {SETTLE}")
    bases = {left.type.base, right.type.base}
    conforms = right.rank in (0, left.rank) and (len(bases) == 1 or bases <= {*NUMERIC, "boz"})
    if conforms and not bases & {"derived", "unknown"}:
        return ()
    if call := Caller(scope, wants_value=False).operator("assignment(=)", (target, value)):
        return call.candidates
    library = all(
        each.type.derived and each.type.derived.scope.is_library for each in (left, right)
    )
    if "derived" in bases and not library and (reason := scope.unseen_module("assignment(=)")):
        raise Unresolved(f"the assignment may be a defined one, as {reason.cause}", reason.cure)
    if conforms or (bases == {"integer", "logical"} and right.rank in (0, left.rank)):
        return ()
    raise Unresolved(
        f"the two sides of the assignment to `{target.text}` differ in type or rank",
        "if a module defines this assignment, give s2s its source",
    )


def depends_on_rank(expr: Expr, scope: Scope) -> bool:
    """Whether an elemental or intrinsic call would reach another procedure on a slice."""
    if isinstance(expr, Operation):
        call, operands = defined_operation(expr, scope), expr.operands
        name = f"operator({expr.operator})"
        callers = _for_slices(operands, scope) if call and call.elemental else []
        return _takes_whole(each.operator(name, operands) for each in callers)
    if not isinstance(expr, Apply):
        return False
    meaning, callee, arguments = classify(expr, scope), expr.base, expr.arguments
    if not (meaning.elemental if isinstance(meaning, UserCall) else _is_sliced(meaning)):
        return False
    if isinstance(callee, Component):
        owner = _designator(callee.base, scope)
        member = definition_of(owner.parts[-1].symbol).member(callee.name)
        return _takes_whole(
            each.bound(member, callee.base, owner.value.type, arguments)
            for each in _for_slices(arguments, scope)
        )
    symbol = scope.find(callee.name) if isinstance(callee, Name) else None
    if not symbol or symbol.category != "generic":
        return False
    return _takes_whole(each.named(symbol, arguments) for each in _for_slices(arguments, scope))


def is_defined_on_slices(target: Expr, value: Expr, scope: Scope) -> bool:
    """Whether an intrinsic assignment would be a defined one for a slice or an element."""
    sides = (target, value)
    callers = _for_slices(sides, scope) if describe(target, scope).type.derived else []
    return _takes_whole(each.operator("assignment(=)", sides) for each in callers)


def _is_sliced(meaning: Reference) -> bool:
    return isinstance(meaning, IntrinsicCall) and meaning.category != "inquiry"


def _for_slices(operands: Sequence[Expr], scope: Scope) -> list[Caller]:
    rank = max((describe(each, scope).rank for each in operands), default=0)
    return [Caller(scope, wants_value=False, most_rank=most) for most in range(rank)]


def _takes_whole(calls: Iterable[UserCall | None]) -> bool:
    return any(call and not call.elemental for call in calls)


def classify_call(expr: Expr, scope: Scope) -> UserCall | IntrinsicCall:
    """What `x`, `x(...)` or `a%x(...)` is after CALL. An external subroutine has no candidates."""
    callee, arguments = (expr.base, expr.arguments) if isinstance(expr, Apply) else (expr, ())
    caller = Caller(scope, wants_value=False)
    if isinstance(callee, Component):
        owner = _designator(callee.base, scope)
        member = definition_of(owner.parts[-1].symbol).member(callee.name)
        return caller.bound(member, callee.base, owner.value.type, arguments)
    if not isinstance(callee, Name):
        raise _not_understood(expr)
    _refuse_macro(callee.text, scope)
    symbol = scope.find(callee.name)
    if symbol and not symbol.has("intrinsic") and (call := caller.named(symbol, arguments)):
        return call
    name = symbol.name if symbol and symbol.has("intrinsic") else callee.name
    if name in SUBROUTINES and (bound := bind(SUBROUTINES[name].dummies, arguments)) is not None:
        return IntrinsicCall(NO_VALUE, name, "impure", bound)
    if symbol:
        raise _no_specific(symbol)
    external = Symbol(name, "procedure", scope, attributes=frozenset({"external"}))
    return UserCall(NO_VALUE, external, (), arguments, elemental=False, pure=False)


def _describe(expr: Expr, scope: Scope) -> Value:
    match expr:
        case Literal():
            return Value(_literal_type(expr, scope), 0)
        case Parenthesised(inner=inner) | Keyword(value=inner):
            return describe(inner, scope)
        case Operation():
            call = defined_operation(expr, scope)
            return call.value if call else _intrinsic_result(expr, scope) or NO_VALUE
        case Constructor():
            return Value(_constructed_type(expr, scope), 1)
        case ImpliedDo():
            inner_scope = scope.with_indices([expr.variable.name])
            return Value(describe(expr.items[0], inner_scope).type, 1)
    value = classify(expr, scope).value
    if value.rank < 0:
        raise Unresolved(f"`{expr.text}` has assumed rank", "use it within SELECT RANK")
    return value


def _literal_type(literal: Literal, scope: Scope) -> Type:
    text = literal.text
    if literal.type == "boz":
        return Type("boz")
    if literal.type == "complex":
        parts = filter(None, map(expression_or_none, text.strip()[1:-1].split(",")))
        return combined([*(describe(part, scope).type for part in parts), Type("complex", 4)])
    if literal.type == "character":
        quoted = re.fullmatch(r"""(?:(\w+)_)?(['"])(.*)\2""", text, re.DOTALL)
        if not quoted:
            return Type("character", 1)
        length = len(quoted[3].replace(quoted[2] * 2, quoted[2]))
        return Type("character", value_of(quoted[1] or "1", scope), length)
    number, _, kind = text.partition("_")
    if not kind and literal.type == "real":
        kind = "8" if "d" in number.lower() else "16" if "q" in number.lower() else "4"
    return Type(literal.type, value_of(kind.strip() or "4", scope))


def _constructed_type(constructor: Constructor, scope: Scope) -> Type:
    if constructor.type_spec:
        return type_of(read_type(constructor.type_spec), scope)
    if not constructor.items:
        raise _not_understood(constructor)
    return replace(describe(constructor.items[0], scope).type, polymorphic=False)


def _intrinsic_result(operation: Operation, scope: Scope) -> Value | None:
    """None unless the intrinsic operator takes such operands; then nothing can redefine it."""
    values = [describe(operand, scope) for operand in operation.operands]
    types, operator = [each.type for each in values], operation.operator
    bases, rank = {each.base for each in types}, max(each.rank for each in values)
    if any(each.rank not in (0, rank) for each in values):
        return None
    numeric = bases <= {*NUMERIC}
    if (numeric and operator in _ARITHMETIC) or (bases == {"logical"} and operator in _LOGICAL):
        return Value(combined(types), rank)
    if operator in _RELATIONAL and (numeric or bases == {"character"}):
        ordered = "complex" not in bases or operator in ("==", "/=")
        return Value(Type("logical", 4), rank) if ordered else None
    if operator == "//" and bases == {"character"}:
        lengths = [each.length for each in types if each.length is not None]
        return Value(Type("character", types[0].kind, sum(lengths) if lengths[1:] else None), rank)
    return None


def _classify(expr: Expr, scope: Scope) -> Reference:
    match expr:
        case Name():
            return _first_part(_macro_constant(expr, scope) or scope.lookup(expr.name), expr)
        case Component():
            return _component(expr, scope)
        case Apply(base=Name() as name):
            return _applied_name(expr, name, scope)
        case Apply(base=Component() as component):
            owner = _designator(component.base, scope)
            member = definition_of(owner.parts[-1].symbol).member(component.name)
            if member.category in ("procedure", "generic"):
                return Caller(scope).bound(member, component.base, owner.value.type, expr.arguments)
            return _subscripted(_designator(component, scope), expr, scope)
        case Apply(base=Apply()):
            return _subscripted(_designator(expr.base, scope), expr, scope)
    raise _not_understood(expr)


def _designator(expr: Expr, scope: Scope) -> Designator:
    reference = classify(expr, scope)
    if not isinstance(reference, Designator):
        raise _not_understood(expr)
    return reference


def _first_part(symbol: Symbol, name: Name) -> Designator:
    """A procedure's name, as an argument, is a designator of unknown type."""
    if symbol.category == "type":
        raise _not_understood(name)
    rank = -1 if symbol.rank is None else symbol.rank
    data = symbol.type if symbol.category in ("variable", "constant") else None
    return Designator(Value(data or Type("unknown"), rank), (Part(symbol, name, name, None, rank),))


def _component(expr: Component, scope: Scope) -> Designator:
    owner = _designator(expr.base, scope)
    _refuse_macro(expr.text.rpartition("%")[2].strip(), scope)
    outer, rank = owner.value.type, owner.value.rank
    if outer.base == "complex" and expr.name in ("re", "im"):
        value = Value(Type("real", outer.kind), rank)
        return replace(owner, value=value, suffix="re" if expr.name == "re" else "im")
    if outer.base not in ("derived", "unknown") and expr.name in ("kind", "len"):
        value = Value(_INTEGER, 0)
        return replace(owner, value=value, suffix="kind" if expr.name == "kind" else "len")
    member = definition_of(owner.parts[-1].symbol).member(expr.name)
    part = Part(member, expr, expr, None, member.rank or 0)
    data = member.type if member.category in ("variable", "constant") else None
    rank = 0 if member.category == "constant" else max(rank, part.rank)
    return Designator(Value(data or Type("unknown"), rank), (*owner.parts, part))


def _subscripted(owner: Designator, expr: Apply, scope: Scope) -> Designator:
    *outer, last = owner.parts
    subscripts = expr.arguments
    if last.symbol.dimensions and last.subscripts is None:
        if len(subscripts) != last.symbol.rank or any(isinstance(s, Keyword) for s in subscripts):
            raise Unresolved(
                f"the subscripts of `{expr.text}` do not fit the rank of `{last.symbol.name}`",
                f"if a macro stands for several of them, {SETTLE}",
            )
        rank = sum(_subscript_rank(each, scope) for each in subscripts)
        parts = (*outer, replace(last, node=expr, subscripts=subscripts, rank=rank))
        return Designator(Value(owner.value.type, max(each.rank for each in parts)), parts)
    if owner.value.type.base != "character" or owner.substring or not _is_range(subscripts):
        raise Unresolved(
            f"`{expr.base.text}` has subscripts, but is not declared as an array",
            "if an include or a macro gives its dimensions, pass -I or -D",
        )
    substring = next(each for each in subscripts if isinstance(each, Triplet))
    piece = Type("character", owner.value.type.kind, _length(substring, owner.value.type, scope))
    return replace(owner, value=Value(piece, owner.value.rank), substring=substring)


def _subscript_rank(subscript: Expr, scope: Scope) -> int:
    if not isinstance(subscript, Triplet):
        value = describe(subscript, scope)
        if value.type.base == "unknown":  # what stands for its type may add dimensions
            cause = f"the type of subscript `{subscript.text}` is not known"
            raise Unresolved(cause, "run s2s on preprocessed source")
        return value.rank
    for bound in subscript.children:  # an unknown name may be a macro for anything
        describe(bound, scope)
    return 1


def _is_range(arguments: tuple[Expr, ...]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], Triplet)


def _length(substring: Triplet, whole: Type, scope: Scope) -> int | None:
    first = scope.constant(substring.lower) if substring.lower else 1
    last = scope.constant(substring.upper) if substring.upper else whole.length
    return None if first is None or last is None else max(last - first + 1, 0)


def _applied_name(expr: Apply, name: Name, scope: Scope) -> Reference:
    _refuse_macro(name.text, scope)
    arguments = expr.arguments
    if name.name in FUNCTIONS and not scope.find(name.name):
        return _intrinsic(name.name, arguments, scope)
    symbol = scope.lookup(name.name)
    if symbol.dimensions or any(isinstance(each, Triplet) for each in arguments):
        return _subscripted(_designator(name, scope), expr, scope)
    if symbol.category == "statement function":
        return _statement_function(symbol, expr)
    if symbol.category == "variable":
        symbol = _as_function(symbol)
    if symbol.has("intrinsic") and symbol.name in FUNCTIONS and not symbol.procedures:
        return _intrinsic(symbol.name, arguments, scope)
    if symbol.category in ("procedure", "generic"):
        call = Caller(scope).named(symbol, arguments)
        if call and symbol.category == "generic" and (symbol.derived or name.name in FUNCTIONS):
            _require_certain(call, scope)
        if call:
            return call
    if symbol.derived:
        made = Type("derived", name=symbol.derived.name, derived=symbol.derived)
        return StructureConstructor(Value(made, 0), arguments)
    if symbol.category == "generic" and name.name in FUNCTIONS:
        return _intrinsic(name.name, arguments, scope)
    raise _no_specific(symbol)


def _as_function(symbol: Symbol) -> Symbol:
    """A scalar with arguments is a function that has been given a type and nothing else."""
    if symbol.storage not in ("local", "dummy", "saved", "module") or symbol.initial:
        raise Unresolved(
            f"`{symbol.name}` has subscripts, but is no array", "check its declaration"
        )
    if reason := symbol.scope.unseen_text():
        raise Unresolved(f"`{symbol.name}` may be an array, as {reason.cause}", reason.cure)
    intrinsic = symbol.name in FUNCTIONS and symbol.storage != "dummy"
    attributes = symbol.attributes | {"intrinsic" if intrinsic else "external"}
    return replace(symbol, category="procedure", attributes=attributes)


def _require_certain(call: UserCall, scope: Scope) -> None:
    """A generic that extends an intrinsic or a constructor might leave the call to that."""
    if not Caller(scope).is_certain(call):
        raise Unresolved(
            f"which `{call.symbol and call.symbol.name}` is meant depends on a kind or type "
            "that is not known",
            SETTLE,
        )


def _intrinsic(name: str, arguments: tuple[Expr, ...], scope: Scope) -> IntrinsicCall:
    return intrinsic_call(FUNCTIONS[name], arguments, scope)


def _statement_function(symbol: Symbol, expr: Apply) -> StatementFunctionCall:
    if not (symbol.type and symbol.initial and isinstance(symbol.selector, Apply)):
        raise _not_understood(expr)
    dummies = tuple(each.text.lower() for each in symbol.selector.arguments)
    value = Value(symbol.type, 0)
    return StatementFunctionCall(value, symbol, dummies, symbol.initial, expr.arguments)


def _macro_constant(name: Name, scope: Scope) -> Symbol | None:
    """A macro that is a scalar constant of one type in every setting is typed as a constant."""
    macros = scope.macros(name.text)
    if not macros:
        return None

    def symbol() -> Symbol:
        refusal = _is_macro(name.text)
        defined = [each for each in macros if each and each.body is not None]
        bodies = [
            None if m.parameters is not None else expression_or_none(m.body or "") for m in defined
        ]
        expansions = [body for body in bodies if body and _is_scalar_constant(body, scope)]
        if len(expansions) != len(bodies) or not bodies or scope.find(name.name):
            raise refusal
        types = [describe(each, scope).type for each in expansions]
        if len({each.base for each in types}) > 1:
            raise refusal
        # `2*N` is not twice N if N is `1+1`
        value = None if len(set(macros)) > 1 or _is_binary(expansions[0]) else expansions[0]
        attributes = frozenset({"parameter", "macro"})
        return Symbol(
            name.name, "constant", scope, common_type(types), (), attributes, initial=value
        )

    return scope.remember((_macro_constant, name.text), symbol)


def _is_binary(expr: Expr) -> bool:
    return isinstance(expr, Operation) and len(expr.operands) == 2


def _is_scalar_constant(expr: Expr, scope: Scope) -> bool:
    if isinstance(expr, Name | Component | Apply):
        reference = classify(expr, scope)
        if isinstance(reference, IntrinsicCall) and reference.category != "impure":
            parts = tuple(reference.arguments.values())
        elif isinstance(reference, Designator) and reference.symbol.category == "constant":
            parts = tuple(s for part in reference.parts for s in part.subscripts or ())
        else:
            return False
    else:
        parts = expr.children
    scalar = describe(expr, scope).rank == 0 and describe(expr, scope).type.base != "derived"
    return scalar and all(_is_scalar_constant(each, scope) for each in parts)


def _refuse_macro(spelling: str, scope: Scope) -> None:
    if scope.macros(spelling):
        raise _is_macro(spelling)


def _is_macro(spelling: str) -> Unresolved:
    return Unresolved(
        f"`{spelling}` is a macro for more than a scalar constant", "run s2s on preprocessed source"
    )


def _no_specific(symbol: Symbol) -> Unresolved:
    return Unresolved(
        f"no procedure `{symbol.name}` that takes these arguments is seen",
        "give s2s the source of the module that has it",
    )


def _not_understood(expr: Expr) -> Unresolved:
    return Unresolved(f"`{expr.text[:60]}` is not understood here", "simplify the expression")
