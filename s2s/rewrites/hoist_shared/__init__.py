"""Declare the arrays that a team shares in the kernel, and pass them to the functions.

void reverse(double *x) {                     void reverse(void *s2s_tile, double *x) {
  static double tile[N];                        double *const tile = s2s_tile;
  #pragma omp groupprivate(tile)                ...
  ...                                         }
}
#pragma omp target teams                      #pragma omp target teams
#pragma omp parallel                          {
reverse(x);                                     double s2s_tile[N];
                                                #pragma omp parallel
                                                reverse(s2s_tile, x);
                                              }
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Function, Opaque, Skipped
from s2s.analysis.openmp.sharing import is_declared_in
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.team_memory import (
    TeamArray,
    has_team_words,
    team_arrays,
    team_memory,
    threads_around,
)
from s2s.parsers.source import SourceError, SourceFile
from s2s.remarks import Finding
from s2s.rewrites.call_chain.route import PassedArray
from s2s.rewrites.call_chain.trials import refused_among
from s2s.rewrites.hoist_shared import legality, rules
from s2s.rewrites.hoist_shared.plan import HoistPlan, make_plan
from s2s.rewrites.hoist_shared.render import render_plan
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.suppression import is_turned_off

Group = list[TeamArray]  # one array, as each includer of its header sees it


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    graph, outcome = project.analysis(CallGraph), Outcome()
    kernels = [kernel for source in sources for kernel in _kernels(graph, source)]
    functions = dict.fromkeys(each for kernel in kernels for each in graph.reached(kernel))
    outcome.findings += _unsettled(project, functions)
    outcome.findings += (finding for kernel in kernels for finding in _per_thread_in(kernel))
    legal = _legal(graph, _groups(each for f in functions for each in team_arrays(f)), outcome)
    legal += _legal(graph, _groups(_unreached(project, legal)), outcome)
    if legal:
        outcome.extend(_hoist_most(project, legal))
    outcome.findings += _over_budget(project, kernels)
    return outcome


def _kernels(graph: CallGraph, source: SourceFile) -> Sequence[Kernel]:
    try:
        return graph.kernels(source)
    except SourceError:
        if has_team_words(source.text):
            raise
        return ()  # if it calls a function with a team array, that array is refused


def _legal(graph: CallGraph, groups: Iterable[Group], outcome: Outcome) -> list[Group]:
    legal = []
    for group in groups:
        try:
            for each in group:
                legality.check(graph, each, graph.kernels_reaching(each.owner))
            legal.append(group)
        except Refusal as refusal:
            outcome.findings.append(refusal.finding)
    return legal


def _unreached(project: Project, hoisted: Sequence[Group]) -> Iterator[TeamArray]:
    """Requests that no kernel reaches, in files that change: a compiler would still reject them."""
    program, graph = project.analysis(Program), project.analysis(CallGraph)
    owners = [each.owner for group in hoisted for each in group]
    paths = {each.span.path for each in owners}
    for unit in dict.fromkeys(map(program.unit_of, owners)):
        for function in unit.functions:
            if function.span.path in paths and has_team_words(function.span.text):
                is_idle = not graph.kernels_reaching(function) and not any(
                    function.target_constructs()
                )
                yield from (each for each in team_arrays(function) if each.requests and is_idle)


def _groups(arrays: Iterable[TeamArray]) -> list[Group]:
    groups: dict[tuple[Path, int, str], Group] = {}
    for each in arrays:
        span = each.statement.span
        groups.setdefault((span.path, span.start, each.variable.name), []).append(each)
    return [groups[key] for key in sorted(groups, key=lambda key: key[:2])]


def _hoist_most(project: Project, groups: Sequence[Group]) -> Outcome:
    """Each that works together with those before it."""
    accepted: list[Group] = []
    outcome, refusals = Outcome(), []

    def add(more: Sequence[Group]) -> None:
        nonlocal outcome
        outcome = _hoist(project, [*accepted, *more])
        accepted.extend(more)

    for group, obstacle in refused_among(groups, add):
        rule = obstacle.rule or rules.NO_ROUTE
        refusals.append(legality.stays(rule, group[0], str(obstacle), obstacle.span).finding)
    outcome.findings += refusals
    return outcome


def _hoist(project: Project, groups: Sequence[Group]) -> Outcome:
    plan = make_plan(project, [each for group in groups for each in group])
    passed = {found: array for array, found in plan.candidates.items()}
    remarks = [_applied(plan, [passed[each] for each in group]) for group in groups]
    return Outcome(render_plan(plan), remarks)


def _applied(plan: HoistPlan, arrays: Sequence[PassedArray]) -> Finding:
    route = plan.route
    holders = dict.fromkeys(each for array in arrays for each in route.carriers(array))
    places = [repr(each.construct.pragma) for each in holders if isinstance(each, Kernel)]
    kernels = f"the kernel at {places[0]}" if len(places) == 1 else f"{len(places)} kernels"
    array = arrays[0]
    name = f"`{array.variable.name}` of `{array.owner.name}`"
    message = f"{name} is now declared for each team by {kernels}"
    if not places:
        message = f"{name} is now passed in; no kernel reaches it, and its callers need no change"
    elif array.is_static and any(each in route.entries for each in holders):
        message += "; other callers keep their signatures and share one copy"
    return rules.HOISTED.on(array.span, message)


def _unsettled(project: Project, reached: Collection[Function]) -> Iterator[Finding]:
    """Requests for team memory that are out of sight, or whose only kernels are."""
    program, graph = project.analysis(Program), project.analysis(CallGraph)
    unread = (each for f in reached for each in f.body.walk() if isinstance(each, Opaque))
    hidden = [Skipped(each.span, each.reason) for each in unread if _is_request(each.span.text)]
    asking = (each for each in program.sources if has_team_words(each.text))
    for source in (each for each in asking if each.path in project.sources):
        try:
            unit = program.unit(source)
        except SourceError:
            continue  # the passes that need the file say so
        outside = (
            s for s in unit.skipped if not any(f.span.contains(s.span) for f in unit.functions)
        )
        hidden += (each for each in outside if _is_request(each.span.text))
        for each in (each for f in unit.functions if f not in reached for each in team_arrays(f)):
            try:
                if each.requests:
                    legality.require_no_hidden_kernel(graph, each)
            except Refusal as refusal:
                yield refusal.finding
        for directive in unit.directives():
            if _is_request(directive.directive.text):
                message = "only a function's own arrays are hoisted; declare this one in a function"
                yield rules.UNFIT.on(directive.pragma, message)
    for text in hidden:
        yield rules.UNSETTLED.on(text.span, f"team memory is asked for in {text.with_cure}")


def _is_request(text: str) -> bool:
    """Whether the user asks for team memory in it."""
    return has_team_words(text) and not any(map(is_generated, re.findall(r"\w+", text)))


def _per_thread_in(kernel: Kernel) -> Iterator[Finding]:
    """The arrays of the kernel's own text whose request for team memory does not share them."""
    span = kernel.construct.span
    if not has_team_words(span.text) or is_turned_off(span.source, span.start, rules.PASS):
        return
    for each in team_arrays(kernel.function):
        is_own = each.requests and is_declared_in(each.variable, kernel.construct)
        threads = threads_around(each.owner, each.statement)
        if is_own and threads and not each.is_static:
            yield legality.per_thread(each, threads).finding


def _over_budget(project: Project, kernels: Sequence[Kernel]) -> Iterator[Finding]:
    limit = project.options.team_limit
    for kernel in kernels:
        memory = team_memory(project, kernel)
        if memory.known_size > limit:
            largest = max(memory.places, key=lambda each: each.size or 0)
            message = (
                f"each team holds {memory.known_size} bytes, over the budget of {limit}; shrink "
                f"`{largest.arrays[0][1].name}` ({largest.size} bytes), or raise --team-limit"
            )
            yield rules.OVER_BUDGET.on(kernel.construct.pragma, message)
