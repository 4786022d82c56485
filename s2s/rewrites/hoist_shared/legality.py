"""When an array may be hoisted: it must not change who shares it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallGraph, CallSite, Kernel
from s2s.analysis.model import Construct, Expr, Function, FunctionName, Opaque, Span
from s2s.analysis.refusal import Refusal, refusal
from s2s.analysis.team_memory import TeamArray, threads_around, ways_to
from s2s.parsers.conditionals import imply
from s2s.remarks import Rule
from s2s.rewrites.call_chain.c.arrays import is_all_zero
from s2s.rewrites.call_chain.forks import KERNEL, hidden_threads
from s2s.rewrites.call_chain.routing import holders_of
from s2s.rewrites.hoist_shared import rules
from s2s.rewrites.suppression import is_turned_off


def stays(rule: Rule, array: TeamArray, reason: str, place: Span | None = None) -> Refusal:
    """At the array; the message names the `place` of the cause if that is elsewhere."""
    span = array.variable.name_span or array.statement.span
    is_elsewhere = place and (place.path, place.line) != (span.path, span.line)
    where = f"at {place!r}, " if is_elsewhere else ""
    message = f"`{array.variable.name}` stays in `{array.owner.name}`: {where}{reason}"
    return refusal(rule, span, message)


def check(graph: CallGraph, array: TeamArray, kernels: Sequence[Kernel]) -> None:
    _require_not_turned_off(array, kernels)
    _require_unconditional(array)
    if array.is_static:
        _require_no_host_teams(graph, array)
        require_no_hidden_kernel(graph, array)
        _require_no_callback(graph, array, kernels)
    else:
        _require_one_call_a_team(graph, array, kernels)
    _require_fit(array)


def _require_one_call_a_team(graph: CallGraph, array: TeamArray, kernels: Sequence[Kernel]) -> None:
    for function, statement in ways_to(graph, array, kernels):
        if hidden := hidden_threads(function, statement):
            reason = f"{hidden.reason} may give each thread its own copy; settle that with -D or -U"
            raise stays(rules.UNSETTLED, array, reason, hidden.span)
        if construct := threads_around(function, statement):
            raise per_thread(array, construct)


def per_thread(array: TeamArray, construct: Construct) -> Refusal:
    reason = f"each thread of the `{construct.name}` has its own copy"
    cure = "if the team should share one, make it static and `groupprivate`"
    return stays(rules.PER_THREAD, array, f"{reason}; {cure}", construct.pragma)


def _require_not_turned_off(array: TeamArray, kernels: Sequence[Kernel]) -> None:
    directives = (*array.requests, *(each.construct for each in kernels))
    for span in (array.statement.span, *(each.pragma for each in directives)):
        if is_turned_off(span.source, span.start, rules.PASS):
            raise stays(rules.TURNED_OFF, array, "a comment turns hoisting off", span)


def _require_unconditional(array: TeamArray) -> None:
    for request in array.requests:
        if not imply(array.statement.arms, request.arms) or request.uncertain:
            reason = "the directive depends on `#if`; settle that with -D, -U or -p"
            raise stays(rules.UNSETTLED, array, reason, request.pragma)


def _require_fit(array: TeamArray) -> None:
    variable = array.variable
    is_table, initial = "const" in variable.type.element.qualifiers, variable.initialiser
    is_cleared = array.owner.language != "fortran" and initial and is_all_zero(initial.text)
    if sizes.has_run_time_size(variable) or sizes.is_descriptor(variable):
        reason = "its size is known only at run time; declare it with a constant upper bound"
    elif initial and (is_table or (array.is_static and not is_cleared)):
        reason = "it has an initial value, which team memory cannot have; fill it in the function"
    elif variable.is_threadprivate:
        reason = "it is also private to each thread; remove one of the two"
    else:
        return
    raise stays(rules.UNFIT, array, reason)


def _require_no_host_teams(graph: CallGraph, array: TeamArray) -> None:
    """Host callers will have one copy between them, but `groupprivate` gave each team its own."""
    if any(each.name == "groupprivate" for each in array.requests):
        for site in _calls_from_outside(graph, array.owner):
            for each in site.caller.constructs_around(site.statement):
                if "teams" in each.words:
                    reason = "teams on the host reach it too; make that a `target teams`"
                    raise stays(rules.NO_ROUTE, array, reason, each.pragma)


def require_no_hidden_kernel(graph: CallGraph, array: TeamArray) -> None:
    for site in _calls_from_outside(graph, array.owner):
        if hidden := next(_hidden_kernels(site.caller), None):
            reason = f"there may be a kernel in {hidden.reason}; settle that with -D, -U or -p"
            raise stays(rules.UNSETTLED, array, reason, hidden.span)


def _hidden_kernels(function: Function) -> Iterator[Opaque]:
    for statement in function.body.walk():
        if isinstance(statement, Opaque) and KERNEL.search(statement.span.text):
            yield statement


def _require_no_callback(graph: CallGraph, array: TeamArray, kernels: Sequence[Kernel]) -> None:
    """A function that is not in the tree cannot be made to pass the array on."""
    above = {array.owner, *(e.caller for e in _calls_from_outside(graph, array.owner))}
    if not any(map(graph.address_taken, above)):
        return
    for holder in holders_of(graph, kernels):
        for site in graph.sites(holder):
            arguments = site.call.arguments if site.call and site.unknown else ()
            if any(map(_is_procedure, arguments)):
                reason = "code that s2s cannot see may call back; add its source"
                raise stays(rules.NO_ROUTE, array, reason, site.statement.span)


def _is_procedure(argument: Expr) -> bool:
    kinds = (argument.type.kind, argument.type.target and argument.type.target.kind)
    return isinstance(argument, FunctionName) or "function" in kinds


def _calls_from_outside(graph: CallGraph, function: Function) -> Iterator[CallSite]:
    """The calls that lead to a function, at any depth, but for those written in a kernel."""
    pending, seen = [function], {function}
    while pending:
        for site in (each for each in graph.callers(pending.pop()) if not each.kernel):
            yield site
            if site.caller not in seen:
                seen.add(site.caller)
                pending.append(site.caller)
