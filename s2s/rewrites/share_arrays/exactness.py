"""What could change the last digits of a result, if its statement were shared."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from s2s.analysis import model
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.fortran.references import IntrinsicCall, StatementFunctionCall, UserCall
from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.fortran.typing import classify, defined_operation, describe
from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.syntax import Apply, Assignment, Expr, ImpliedDo, Operation
from s2s.rewrites.array_code.body import Indexed, Item, Masked
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.share_arrays import rules

_GROUPED = ("sum", "product", "dot_product", "norm2", "matmul")
# glibc has vector versions of these, which round differently. gfortran takes them from -O2 on.
_VECTORISED = re.compile(r"d?(a?(sin|cos|tan)h?|atan2|exp|a?log(10)?|erfc?|hypot)|(sin|cos|tan)d")
_EXACT_POWER = re.compile(r"(?i)\(?(2|-?1)\.0*([ed]0+)?(_\w+)?\)?")


def inexact(cause: str) -> Refusal:
    return Refusal(cause, "allow that with --inexact", rule=rules.INEXACT)


def require_same_bits(region: Region, item: Item, scope: Scope, is_indexed: bool = False) -> None:
    """Within an iteration of FORALL, a reduction stays as it is written."""
    if region.project.options.inexact:
        return
    expressions: list[Expr | None] = []
    items: list[Item] = []
    if isinstance(item, Assignment):
        expressions += (item.target, item.value)
    elif isinstance(item, Masked):
        expressions += (mask for mask, _ in item.arms)
        items += (each for _, arm in item.arms for each in arm)
    elif isinstance(item, Indexed):
        for index in item.header.indices:
            _check(region, index, scope, is_indexed=False)
        scope, is_indexed = scope.with_indices(e.name for e in item.header.indices), True
        expressions.append(item.header.mask)
        items += item.items
    for expr in filter(None, expressions):
        _check(region, expr, scope, is_indexed)
    for each in items:
        require_same_bits(region, each, scope, is_indexed)


def _check(region: Region, expr: Expr, scope: Scope, is_indexed: bool) -> None:
    if isinstance(expr, ImpliedDo):
        scope, is_indexed = scope.with_indices([expr.variable.name]), True
    meaning = classify(expr, scope) if isinstance(expr, Apply) else None
    meaning = defined_operation(expr, scope) if isinstance(expr, Operation) else meaning
    is_power = isinstance(expr, Operation) and expr.operator == "**" and not meaning
    found: list[str] = []
    if isinstance(meaning, IntrinsicCall) and meaning.value.type.base in ("real", "complex"):
        is_whole = "dim" not in meaning.arguments or not meaning.value.rank
        if meaning.name in _GROUPED and is_whole and not is_indexed:
            if region.keeps_order and not meaning.value.rank:
                return
            raise inexact(f"a team would group the terms of `{meaning.name}` differently")
        if meaning.name == "norm2" and not is_indexed:  # gfortran inlines it for a single line
            raise inexact("`norm2` of one line may round differently from that of all lines")
        if _VECTORISED.fullmatch(meaning.name) and (is_indexed or meaning.value.rank):
            found.append(meaning.name)
    elif is_power and (is_indexed or describe(expr, scope).rank):
        power = expr.children[1]
        if describe(power, scope).type.base == "real" and not _EXACT_POWER.fullmatch(power.text):
            found.append("**")
    elif isinstance(meaning, StatementFunctionCall):
        _check(region, meaning.body, meaning.symbol.scope, is_indexed)
    elif isinstance(meaning, UserCall) and (is_indexed or meaning.value.rank):
        found += _in_callees(region, region.links.callees(meaning, scope))
    require_no_vector_call(region, found)
    for child in expr.children:
        _check(region, child, scope, is_indexed)


def require_no_vector_call(region: Region, names: Iterable[str]) -> None:
    options = region.project.options
    for name in () if options.inexact or options.compiler == "llvm" else names:
        raise inexact(f"gfortran may pick another version of `{name}`, with other last digits")


def vector_calls(
    region: Region, statement: model.Statement, function: model.Function
) -> Iterator[str]:
    yield from _in_statement(statement)
    sites = region.project.analysis(CallGraph).sites_below(statement, function)
    yield from _in_callees(region, [each for site in sites for each in site.callees])


def _in_callees(region: Region, callees: Iterable[model.Function]) -> Iterator[str]:
    """A compiler may inline them."""
    graph = region.project.analysis(CallGraph)
    for function in (each for callee in callees for each in (callee, *graph.reached(callee))):
        yield from _in_statement(function.body)


def _in_statement(statement: model.Statement) -> Iterator[str]:
    executed = (each for each in statement.walk() if not isinstance(each, model.Declaration))
    for node in (node for each in executed for node in each.nodes()):
        if isinstance(node, model.Call) and _VECTORISED.fullmatch(node.name or ""):
            yield node.name or ""
        elif isinstance(node, model.Operation) and node.operator == "**":
            power = node.operands[1]
            if power.type.element.kind != "integer" and not _EXACT_POWER.fullmatch(power.text):
                yield "**"
