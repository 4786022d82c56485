"""The variables that statements name, in the order in which they are used."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis.fortran.constants import constant
from s2s.analysis.fortran.references import Designator, Reference, StatementFunctionCall, UserCall
from s2s.analysis.fortran.symbols import Scope, Symbol
from s2s.analysis.fortran.typing import classify, defined_operation
from s2s.analysis.lane_stack import LaneStack, library_stack
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece, Verbatim, found
from s2s.parsers.fortran.syntax import (
    Apply,
    Assignment,
    Component,
    Expr,
    ImpliedDo,
    Name,
    Operation,
)
from s2s.rewrites.array_code.body import LONGEST, ArrayWork, Indexed, Item
from s2s.rewrites.array_code.iterations import Iterations
from s2s.rewrites.array_code.site import Region


@dataclass(frozen=True)
class VariableUse:
    expr: Expr
    variable: Designator
    scope: Scope
    is_written: bool
    is_conditional: bool  # under a mask, or in FORALL
    is_indexed: bool  # in FORALL or an implied DO

    @property
    def symbol(self) -> Symbol:
        return self.variable.symbol

    @property
    def name(self) -> str:
        """As it is called here, which a `use` statement may have changed."""
        return self.variable.parts[0].reference.text


@dataclass(frozen=True)
class FunctionUse:
    expr: Expr
    meaning: UserCall | StatementFunctionCall


@dataclass(frozen=True)
class TableUse:
    """A named constant array, of which the compiler cannot just take one value."""

    expr: Expr


Operand = VariableUse | FunctionUse | TableUse


def require_few(units: Sequence[ArrayWork], uses: Sequence[VariableUse]) -> None:
    variables = {tuple(part.symbol for part in use.variable.parts) for use in uses}
    statements = sum(len(each.statements) for each in units)
    for count, what in ((statements, "statements"), (len(variables), "variables")):
        if count > LONGEST:
            raise Refusal(f"it has {count} {what}, and the limit is {LONGEST}", "divide it")


def require_one_name_each(uses: Sequence[VariableUse]) -> None:
    """Clauses and stand-ins go by name, and `use` can give a variable a second."""
    names: dict[Symbol, str] = {}
    for use in uses:
        if (first := names.setdefault(use.symbol, use.name)).lower() != use.name.lower():
            raise Refusal(f"`{first}` and `{use.name}` are one variable", "use one of the names")


def uses_in(site: Region, units: Sequence[ArrayWork]) -> list[Operand]:
    """Variables and calls. What a statement reads comes before what it writes."""
    return [
        use
        for unit in units
        for use in _in_item(unit.item, site.scope_at(unit.statements[0]), frozenset(), False)
        if not (isinstance(unit, Iterations) and _is_among(use, unit.own))
    ]


def _is_among(use: Operand, names: frozenset[str]) -> bool:
    return isinstance(use, VariableUse) and use.name.lower() in names


def too_deep_for_lanes(site: Region, uses: Sequence[Operand]) -> Callable[[Piece], bool]:
    """The test of whether code made from these operands may overflow the stack of a lane."""
    stack, scope = site.project.analysis(LaneStack), site.scope_at(site.first)
    types = (each.variable.parts[-1].symbol.type for each in uses if isinstance(each, VariableUse))
    is_complex = any(each and each.base == "complex" for each in types)
    deep = set()
    for call in (each for each in uses if isinstance(each, FunctionUse)):
        callees = isinstance(call.meaning, UserCall) and site.links.callees(call.meaning, scope)
        if not callees or not all(map(stack.fits, callees)):
            # An operator has no name to look for.
            deep.add(_words(call.expr.text)[0] if isinstance(call.expr, Apply) else "=")

    def test(text: Piece) -> bool:
        words = _words(" ".join(["=", *(each.text for each in found(Verbatim, text))]))
        need = max(library_stack(each, is_complex or "cmplx" in words) for each in words)
        return stack.limit is not None and (need > stack.limit or not deep.isdisjoint(words))

    return test


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|=", text.lower().replace("**", " pow "))


def _in_item(item: Item, scope: Scope, indices: frozenset[str], masked: bool) -> Iterator[Operand]:
    if isinstance(item, Assignment):
        yield from _in_expression(item.value, scope, indices, masked)
        yield from _in_expression(item.target, scope, indices, masked, is_written=True)
        return
    arms: list[tuple[Sequence[Expr | None], Sequence[Item]]]
    if isinstance(item, Indexed):
        names = [index.name for index in item.header.indices]
        scope, indices = scope.with_indices(names), indices.union(names)
        arms = [((*item.header.indices, item.header.mask), item.items)]
    else:
        arms = [((mask,), items) for mask, items in item.arms]
    for heads, items in arms:
        for head in filter(None, heads):
            yield from _in_expression(head, scope, indices, True)
        for inner in items:
            yield from _in_item(inner, scope, indices, True)


def _in_expression(
    expr: Expr, scope: Scope, indices: frozenset[str], masked: bool, *, is_written: bool = False
) -> Iterator[Operand]:
    if isinstance(expr, Name) and expr.name in indices:
        return
    meaning: Reference | None = None
    inner = expr.children
    if isinstance(expr, Name | Apply | Component):
        meaning = classify(expr, scope)
        inner = expr.arguments if isinstance(expr, Apply) else ()
    elif isinstance(expr, ImpliedDo):
        for bound in expr.bounds:
            yield from _in_expression(bound, scope, indices, masked)
        name, inner = expr.variable.name, expr.items
        scope, indices = scope.with_indices([name]), indices | {name}
    elif isinstance(expr, Operation):
        meaning = defined_operation(expr, scope)
    if isinstance(meaning, Designator):
        subscripts = [each for part in meaning.parts for each in part.subscripts or ()]
        inner = (*subscripts, *filter(None, [meaning.substring]))
    for child in inner:
        yield from _in_expression(child, scope, indices, masked)
    if isinstance(meaning, Designator) and meaning.symbol.category == "variable":
        yield VariableUse(expr, meaning, scope, is_written, masked, bool(indices))
    elif isinstance(meaning, Designator) and meaning.symbol.rank:
        if meaning.value.rank or any(constant(each, scope) is None for each in inner):
            yield TableUse(expr)
    elif isinstance(meaning, UserCall | StatementFunctionCall):
        yield FunctionUse(expr, meaning)
