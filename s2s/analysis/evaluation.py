"""What an expression or a declaration evaluates before it acts itself."""

from __future__ import annotations

from typing import NamedTuple

from s2s.analysis.expressions import is_address, is_cast, is_choice, is_inquiry, settled_value
from s2s.analysis.model import Assign, Call, Expr, Index, Member, SizeOf, Variable


class Operand(NamedTuple):
    node: Expr
    is_read: bool = True  # otherwise it is only found where it lies
    is_sure: bool = True  # it is evaluated whenever the whole is


def operands(node: Expr, is_c: bool) -> list[Operand]:
    """In order. What a callee does with an argument that it gets by reference is not among them."""
    match node:
        case Index(base=base):
            follows = is_c and base.type.kind != "array"
            return [Operand(base, follows), *map(Operand, node.subscripts)]
        case Member():
            return [Operand(node.base, is_read=False)]
        case Assign(operator=operator):
            updates = operator not in ("=", "=>")
            return [Operand(node.value, operator != "=>"), Operand(node.target, updates)]
        case Call() if is_inquiry(node):
            return _of_inquiry(node)
        case Call():
            return [Operand(each, is_c) for each in node.arguments]
        case SizeOf():
            return _of_sizeof(node)
    bounds = node.type.bounds if is_cast(node) else ()  # as in `(double (*)[n])p`
    is_read, chooses = not is_address(node), is_choice(node)
    parts = enumerate((*node.children, *bounds))
    return [Operand(each, is_read, not (chooses and position)) for position, each in parts]


def declaration_operands(variable: Variable) -> list[Operand]:
    found = [Operand(each) for each in variable.type.bounds]
    is_alias = "associate" in variable.attributes
    if variable.initialiser and (is_alias or variable.storage == "automatic"):
        found.append(Operand(variable.initialiser, is_read=not is_alias))
    return found


def _of_inquiry(call: Call) -> list[Operand]:
    keywords = call.keywords or (None,) * len(call.arguments)
    return [
        Operand(each, is_read=keyword in ("dim", "kind") if keyword else position > 0)
        for position, (each, keyword) in enumerate(zip(call.arguments, keywords, strict=True))
    ]


def _of_sizeof(node: SizeOf) -> list[Operand]:
    """C evaluates an operand only if it is an array whose length varies."""
    bounds = node.measured.bounds
    if not node.operand:
        return list(map(Operand, bounds))
    may_vary = node.measured.kind == "array" and None in map(settled_value, bounds)
    return [Operand(node.operand, is_read=False, is_sure=False)] if may_vary else []
