"""Strings of deferred length, which gfortran 12 gets wrong in a team.

A parallel region can lose the length of a local scalar. And each call of a function keeps the
length of its result in a static variable, for which threads race.
"""

from __future__ import annotations

from collections.abc import Iterable

from s2s.analysis.callgraph import CallGraph
from s2s.analysis.fortran.references import UserCall
from s2s.analysis.fortran.symbols import Scope, Symbol, Unresolved
from s2s.analysis.model import Function, Statement, Type
from s2s.analysis.refusal import Refusal
from s2s.rewrites.array_code.body import ArrayWork
from s2s.rewrites.array_code.device.operands import FunctionUse, VariableUse, uses_in
from s2s.rewrites.array_code.site import Region


def require_known_lengths(site: Region, unit: ArrayWork, scope: Scope) -> None:
    uses = uses_in(site, [unit])
    for use in uses if site.team or site.starts_team else ():
        if isinstance(use, VariableUse) and not use.is_written:
            _require_shareable(use.symbol)
    for use in uses:
        if isinstance(use, FunctionUse) and isinstance(use.meaning, UserCall):
            if use.meaning.value.type.length_text == ":":
                raise _racy(use.expr.text)
            _require_callable(site, site.links.callees(use.meaning, scope))


def require_known_lengths_in(
    site: Region, loop: Statement, function: Function, scope: Scope
) -> None:
    for variable in (node.named for node in loop.all_nodes()):
        if variable and _is_deferred(variable.type) and (symbol := scope.find(variable.name)):
            _require_shareable(symbol)
    for call in site.project.analysis(CallGraph).sites_below(loop, function):
        _require_callable(site, call.callees)


def _require_shareable(symbol: Symbol) -> None:
    is_deferred = symbol.type and symbol.type.length_text == ":"
    if is_deferred and not symbol.rank and symbol.storage != "module":
        cause = f"gfortran cannot share `{symbol.name}`, whose length is deferred"
        raise Unresolved(cause, "copy it to a string of fixed length first")


def _require_callable(site: Region, callees: Iterable[Function]) -> None:
    graph = site.project.analysis(CallGraph)
    for function in (each for callee in callees for each in (callee, *graph.reached(callee))):
        if _is_deferred(function.result):
            raise _racy(function.name)


def _is_deferred(type_: Type) -> bool:
    return "len=:" in type_.element.spelling


def _racy(name: str) -> Refusal:
    cause = f"under gfortran, threads race for the deferred length of `{name}`"
    return Refusal(cause, "declare the length of the result")
