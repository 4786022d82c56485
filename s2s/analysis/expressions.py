"""Take the model's expressions apart, and make new ones whose text is right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from s2s.analysis.model import (
    Call,
    Constant,
    Expr,
    FunctionName,
    Index,
    Member,
    Name,
    Operation,
    Range,
    Type,
    Variable,
)
from s2s.analysis.sizes import constant_of
from s2s.parsers.brackets import parenthesised
from s2s.parsers.source import Language

# Fortran's intrinsics that look at the shape or type of their first argument, not at its data.
INQUIRIES = {
    "size", "lbound", "ubound", "shape", "len", "kind", "huge", "tiny", "epsilon", "present",
    "allocated", "storage_size",
}  # fmt: skip
INTEGER = Type("integer", "int", 4)
LONG = Type("integer", "long", 8)
LOGICAL = Type("logical", size=4)

_MAY_BE_NOWHERE = {"pointer", "allocatable", "optional"}
IN_FORTRAN = {"&&": ".and.", "||": ".or.", "!": ".not. ", "!=": "/="}
_OF_LOGICALS = {"==": ".eqv.", "!=": ".neqv."}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def links(designator: Expr) -> list[Expr]:
    """For `a.b[i]`: `a`, `a.b` and `a.b[i]`."""
    inner = links(designator.base) if isinstance(designator, Member | Index) else []
    return [*inner, designator]


def subscripts_of(designator: Expr) -> list[Expr]:
    return [each for at in links(designator) if isinstance(at, Index) for each in at.subscripts]


def named(node: Expr) -> Variable | None:
    """The variable or member that a name or a member access stands for."""
    if isinstance(node, Member):
        return node.member
    return node.variable if isinstance(node, Name) else None


def is_address(node: Expr) -> bool:
    return isinstance(node, Operation) and node.operator == "&" and len(node.operands) == 1


def is_cast(node: Expr) -> bool:
    return isinstance(node, Operation) and node.operator == "cast"


def is_intrinsic(call: Call) -> bool:
    return isinstance(call.callee, FunctionName) and not call.callee.key


def is_supplied(call: Call) -> bool:
    """Whether it calls an intrinsic, or a function of a system header."""
    return is_intrinsic(call) or "system" in getattr(call.callee, "attributes", ())


def is_respellable(call: Call) -> bool:
    """Whether its text may be written anew, with other arguments of the same values."""
    return {"by signature", "references"}.isdisjoint(getattr(call.callee, "attributes", ()))


def is_reference(node: Expr) -> bool:
    return node.named is not None and "reference" in node.named.attributes


def is_choice(node: Expr) -> bool:
    """Whether its first operand decides if the others are evaluated."""
    return isinstance(node, Operation) and node.operator in ("?:", "&&", "||")


def is_inquiry(call: Call) -> bool:
    return is_intrinsic(call) and call.name in INQUIRIES and bool(call.arguments)


def is_fragile(expression: Expr) -> bool:
    """Whether evaluating it where the program would not may trap."""
    if isinstance(expression, Call):
        if is_inquiry(expression):
            return any(map(is_fragile, expression.arguments))
        if expression.name not in ("min", "max", "abs", "int", "merge"):
            return True
    if isinstance(expression, Operation) and expression.operator in ("/", "%"):
        return not settled_value(expression.operands[1]) or is_fragile(expression.operands[0])
    variable = named(expression)
    if isinstance(expression, Index) or (variable and variable.attributes & _MAY_BE_NOWHERE):
        return True
    return any(map(is_fragile, expression.children))


def is_configurable(expression: Expr) -> bool:
    """Whether other settings of the macros may give it another value."""
    values = (each.initialiser for each in expression.variables)
    return (
        any(node.configurable for node in expression.walk())
        or any(each.configurable for each in expression.variables)
        or any(is_configurable(each) for each in values if each)
    )


def settled_value(expression: Expr) -> int | None:
    """The value of a constant, if it has the same for every setting of the macros."""
    value = constant_of(expression)
    return None if value is None or is_configurable(expression) else value


def is_reusable(expression: Expr) -> bool:
    """Whether its text is right for every setting of the macros."""
    return not (expression.expanded and expression.configurable)


def enclosed(expression: Expr, language: Language) -> str:
    """Its text as an operand. A macro may hide operators, so it gets parentheses too."""
    text = parenthesised(expression.text, language)
    return f"({text})" if isinstance(expression, Operation) and text[0] != "(" else text


def number(value: int) -> Expr:
    return Constant(value, text=str(value), type=INTEGER if abs(value) < 2**31 else LONG)


def operation(operator: str, operands: Sequence[Expr], language: Language) -> Expr:
    """Of integers. Adding 0 and multiplying by 1 are left out."""
    neutral = {"+": "0", "-": "0", "*": "1", "/": "1"}.get(operator)
    if len(operands) == 2 and operands[1].text == neutral:
        return operands[0]
    if len(operands) == 2 and operands[0].text == neutral and operator in ("+", "*"):
        return operands[1]
    widest = max((each.type for each in operands), key=lambda each: each.size or 0)
    type_ = LOGICAL if operator in _COMPARISONS and language == "fortran" else widest
    return rebuilt(Operation(operator, (), text="", type=type_), operands, language)


def intrinsic(name: str, *arguments: Expr) -> Expr:
    """A call of one of Fortran's, with an integer result."""
    callee = FunctionName(name, "", text=name)
    return rebuilt(Call(callee, (), text="", type=INTEGER), (callee, *arguments), "fortran")


def between(lower: Expr, upper: Expr) -> Expr:
    """A range of Fortran."""
    return Range(lower, upper, text=f"{lower.text}:{upper.text}")


def widened(value: Expr, language: Language, unsigned: bool = False) -> Expr:
    """With 64 bits. The Fortran text needs no intrinsic, since a variable may hide that."""
    wide = replace(LONG, spelling="unsigned long") if unsigned else LONG
    return rebuilt(Operation("cast", (), text="", type=wide), (value,), language)


def rebuilt(node: Expr, children: Sequence[Expr], language: Language) -> Expr:
    """The node with other children, in the order of `Expr.children`; itself if they are its own."""
    if tuple(children) == node.children:
        return node
    made: dict[str, Any] = {
        "span": None,
        "expanded": node.expanded or any(each.expanded for each in children),
        "configurable": node.configurable or any(each.configurable for each in children),
    }
    first, *rest = children
    match node:
        case Operation():
            text = _operation_text(node, children, language)
            return replace(node, operands=tuple(children), text=text, **made)
        case Member():
            return replace(node, base=first, text=_member_text(first, node.name, language), **made)
        case Index() if not rest and is_address(first):
            return first.children[0]
        case Index() if not rest and is_reference(first):
            return replace(node, base=first, text=first.text.removeprefix("&"), **made)
        case Index():
            listed = ", ".join(each.text for each in rest)
            if language == "fortran":
                text = f"{first.text}({listed})"
            else:
                text = (
                    f"{enclosed(first, language)}[{listed}]"
                    if rest
                    else f"*{enclosed(first, language)}"
                )
            return replace(node, base=first, subscripts=tuple(rest), text=text, **made)
        case Call():
            keywords = node.keywords or (None,) * len(rest)
            texts = (f"{k}={e.text}" if k else e.text for k, e in zip(keywords, rest, strict=True))
            text = f"{first.text}({', '.join(texts)})"
            if not is_respellable(node):
                made |= {"expanded": True, "configurable": True}
            return replace(
                node, callee=first, arguments=tuple(rest), argument_list=None, text=text, **made
            )
    assert isinstance(node, Range), node
    new = dict(zip(node.children, children, strict=True))
    lower, upper, length, stride = (
        each and new[each] for each in (node.lower, node.upper, node.length, node.stride)
    )
    parts = [lower, upper or length, *([stride] if stride else [])]
    text = ":".join(each.text if each else "" for each in parts).replace(":::", ": ::")
    return Range(lower, upper, length, stride, text=text, **made)


def _member_text(base: Expr, name: str, language: Language) -> str:
    if language == "fortran":
        return f"{base.text}%{name}"
    if isinstance(base, Index) and not base.subscripts and not is_reference(base.base):
        return f"{enclosed(base.base, language)}->{name}"
    return f"{enclosed(base, language)}.{name}"


def _operation_text(node: Operation, operands: Sequence[Expr], language: Language) -> str:
    operator, parts = node.operator, [enclosed(each, language) for each in operands]
    if operator == "cast":
        return f"{parts[0]} + 0_8" if language == "fortran" else f"({node.type.spelling}){parts[0]}"
    if operator == "?:":
        return f"{parts[0]} ? {parts[1]} : {parts[2]}"
    first = operands[0]
    is_sum = isinstance(first, Operation) and first.operator in ("+", "-") and not first.expanded
    if is_sum and operator in ("+", "-") and len(operands) == 2:
        parts[0] = first.text
    if language == "fortran":
        is_logical = first.type.kind == "logical" and operator in _OF_LOGICALS
        operator = _OF_LOGICALS[operator] if is_logical else IN_FORTRAN.get(operator, operator)
    return f" {operator} ".join(parts) if len(parts) > 1 else operator + parts[0]
