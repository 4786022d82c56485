"""The test that tells, before a loop, whether it runs at all."""

from __future__ import annotations

from collections.abc import Mapping

from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import is_reusable, operation, rebuilt, settled_value
from s2s.analysis.model import (
    Assign,
    Declaration,
    Evaluate,
    Expr,
    Function,
    Loop,
    Name,
    Operation,
    Variable,
)
from s2s.analysis.refusal import Refusal

_UNCLEAR = "the loop's test cannot be evaluated beforehand"


def first_test(loop: Loop, function: Function, effects: EffectAnalysis) -> Expr | None:
    """None if it always runs. Raises Refusal."""
    test = _fortran(loop) if function.language == "fortran" else _c(loop, function, effects)
    if test is None or settled_value(test):
        return None
    if not _is_pure(test, function, effects) or not is_reusable(test):
        raise Refusal(_UNCLEAR)
    return test


def _fortran(loop: Loop) -> Expr | None:
    counter = loop.counter
    if loop.concurrent or (not counter and len(loop.controls) > 1):
        raise Refusal(_UNCLEAR)
    if not counter:
        return next((each for each in loop.controls if each.text.lower() != ".true."), None)
    step = settled_value(counter.step) if counter.step else 1
    if not step:
        raise Refusal(_UNCLEAR)
    return operation(">=" if step > 0 else "<=", (counter.limit, counter.first), "fortran")


def _c(loop: Loop, function: Function, effects: EffectAnalysis) -> Expr | None:
    if not loop.controls or loop.body.span.start < (loop.controls[0].span or loop.span).start:
        return None
    test = loop.controls[0]
    if not test.span:
        raise Refusal(_UNCLEAR)
    rest = loop.span.source.text[test.span.end : loop.body.span.start]
    if len(loop.controls) == 1 and loop.span.text.startswith("for") and ";" not in rest:
        return None  # it is the step
    values: dict[Variable, Expr] = {}
    settings = _set_up(loop)
    nodes = (node for each in (test, *(value for _, value in settings)) for node in each.walk())
    divisions = [each for each in nodes if isinstance(each, Operation) and each.operator == "/"]
    for variable, value in settings:
        if not _is_pure(value, function, effects) or not _fits(value, variable):
            raise Refusal(_UNCLEAR)
        is_divided = any(variable in each.variables for each in divisions)
        if is_divided and value.type.kind != variable.type.kind:  # `1 / 2` is not `1.0 / 2`
            raise Refusal(_UNCLEAR)
        values[variable] = _with(value, values)
    if not _is_pure(test, function, effects):
        raise Refusal(_UNCLEAR)
    return _with(test, values)


def _set_up(loop: Loop) -> list[tuple[Variable, Expr]]:
    match loop.setup:
        case None:
            return []
        case Declaration(variables=variables) if all(each.initialiser for each in variables):
            return [(each, each.initialiser) for each in variables if each.initialiser]
        case Evaluate(expression=Expr() as whole):
            is_list = isinstance(whole, Operation) and whole.operator == ","
            parts = whole.children if is_list else (whole,)
            plain = [e for e in parts if isinstance(e, Assign) and e.operator == "="]
            found = [(e.target.named, e.value) for e in plain if e.target.named]
            if len(found) == len(parts):
                return found
    raise Refusal(_UNCLEAR)


def _fits(value: Expr, variable: Variable) -> bool:
    """Whether the value can stand for the variable without its conversion."""
    is_small = 0 <= (known if (known := settled_value(value)) is not None else -1) < 128
    one, other = (
        (each.kind, each.size, "unsigned" in each.qualifiers)
        for each in (value.type, variable.type)
    )
    return is_small or one == other or (one[::2] == other[::2] and (one[1] or 9) <= (other[1] or 0))


def _with(node: Expr, values: Mapping[Variable, Expr]) -> Expr:
    if isinstance(node, Name):
        return values.get(node.variable, node)
    return rebuilt(node, [_with(each, values) for each in node.children], "c")


def _is_pure(expression: Expr, function: Function, effects: EffectAnalysis) -> bool:
    found = effects.of_expression(expression, function)
    return not (found.writes or found.events or found.works)
