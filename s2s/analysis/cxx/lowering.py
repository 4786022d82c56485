"""Nodes that say in C's terms what C++ leaves unwritten."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from s2s.analysis.c import types
from s2s.analysis.model import (
    Assign,
    Call,
    Expr,
    FunctionName,
    Index,
    Member,
    Name,
    Operation,
    Type,
    Unknown,
    Variable,
)
from s2s.analysis.model.routines import Routine
from s2s.parsers.brackets import parenthesised

VOID = Type("void")
_CHOOSING = ("std::min", "std::max", "std::clamp")


def made_up(text: str) -> dict[str, Any]:
    """The wording of a node whose text serves only in remarks."""
    return {"text": text, "expanded": True, "configurable": True}


def like(node: Expr, text: str) -> dict[str, Any]:
    """The wording of a node whose text is made from that of another."""
    return {"text": text, "expanded": node.expanded, "configurable": node.configurable}


def name_of(variable: Variable) -> Name:
    text = f"&{variable.name}" if "reference" in variable.attributes else variable.name
    return Name(variable, text=text, type=variable.type)


def followed(pointer: Expr, **wording: Any) -> Expr:
    wording = wording or like(pointer, f"*{parenthesised(pointer.text, 'c')}")
    return Index(pointer, (), type=types.decayed(pointer.type).target or types.UNKNOWN, **wording)


def temporary(type_: Type, *contents: Expr, **wording: Any) -> Expr:
    """An object without a name, as C's compound literal."""
    wording = wording or made_up(", ".join(each.text for each in contents))
    return Operation("{}", contents, ("",) * len(contents), type=type_, **wording)


def is_object(node: Expr) -> bool:
    """Whether it stands for memory, and not just for a value."""
    match node:
        case Operation(operator="?:" | ",", operands=(*_, last)):
            return is_object(last)
        case Call() | Operation():
            return node.type.kind in ("record", "array", "unknown")
    return isinstance(node, Name | Member | Index | Assign | Unknown)


def is_computed(value: Expr | None) -> bool:
    """Whether a first value is set at run time."""
    nodes = value.walk() if value else ()
    return any(
        isinstance(each, Call | Unknown | Assign)
        or (each.named and each.named.storage != "constant" and "const" not in each.type.qualifiers)
        or (each.named and each.named.storage in ("automatic", "parameter"))
        for each in nodes
    )


def chosen(value: Expr) -> Expr:
    """`std::max` and the like are read as values, but their result is one of their arguments."""
    if not isinstance(value, Call) or getattr(value.callee, "key", "") not in _CHOOSING:
        return value
    found, *others = (
        each if is_object(each) else temporary(each.type, each)
        for each in map(chosen, value.arguments)
    )
    for each in others:
        found = Operation("?:", (value, each, found), type=value.type, **made_up(value.text))
    return found


def address(node: Expr) -> Expr:
    """What a reference to it holds."""
    if isinstance(node, Index) and not node.subscripts and node.base.type.kind == "pointer":
        return node.base
    if isinstance(node, Unknown):
        return replace(node, type=types.pointer_to(node.type))
    is_named = node.root is not None
    node = node if is_object(node) else temporary(node.type, node)
    text = f"&{node.text}" if is_named and node.text[0] != "*" else f"&({node.text})"
    wording = like(node, text) if is_named else made_up(text)
    return Operation("&", (node,), type=types.pointer_to(node.type), **wording)


def member(base: Expr, name: str, **wording: Any) -> Expr:
    """Of a container, whose members are named as the calls that give them."""
    assert base.type.record
    found = base.type.record.member(name)
    assert found
    wording = wording or like(base, f"{parenthesised(base.text, 'c')}.{name}")
    return Member(base, name, found, type=found.type, **wording)


def elements(whole: Expr, name: str = "data()") -> Expr | None:
    """What is subscripted to reach those of an array or a container."""
    record = whole.type.record
    if record and record.member(name):
        return member(whole, name)
    return whole if whole.type.kind == "array" else None


def owned_pointer(whole: Expr) -> Expr | None:
    """That of a vector or a smart pointer."""
    found = whole.type.record and (elements(whole) or elements(whole, "get()"))
    return found if found and found.type.kind == "pointer" else None


def is_accessor(name: str) -> bool:
    """Whether a member is one of a container, which is a call and has no address."""
    return name.endswith("()")


def in_turn(*steps: Expr, **wording: Any) -> Expr:
    """It is the last, after the others have been evaluated."""
    wording = wording or made_up(steps[-1].text)
    return Operation(",", steps, type=steps[-1].type, **wording)


def library_call(
    name: str, routine: Routine, arguments: Sequence[Expr], type_: Type = VOID, **wording: Any
) -> Call:
    attributes = frozenset({"system", "by signature"})
    callee = FunctionName(name, f"std::{name}", attributes, routine, text=name)
    return Call(callee, tuple(arguments), type=type_, **(wording or made_up(name)))
