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

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.model import Function
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.parsers.source import SourceError, SourceFile
from s2s.remarks import Finding
from s2s.rewrites.hoist_shared import legality, rules
from s2s.rewrites.hoist_shared.candidates import (
    Candidate,
    candidates,
    has_team_words,
    hidden_requests,
    is_request,
)
from s2s.rewrites.hoist_shared.places import Place, TeamMemory, team_memory
from s2s.rewrites.hoist_shared.plan import Plan, make_plan
from s2s.rewrites.hoist_shared.render import render_plan
from s2s.rewrites.outcome import Outcome

__all__ = ["Place", "TeamMemory", "run", "team_memory"]

Group = list[Candidate]  # one array, as each includer of its header sees it


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    graph, outcome = project.analysis(CallGraph), Outcome()
    kernels = [kernel for source in sources for kernel in _kernels(graph, source)]
    functions = list(dict.fromkeys(each for kernel in kernels for each in graph.reached(kernel)))
    outcome.findings += _unsettled(project, functions)
    legal = []
    for group in _groups(functions):
        try:
            for each in group:
                legality.check(graph, each, graph.kernels_reaching(each.owner))
            legal.append(group)
        except Refusal as refusal:
            outcome.findings.append(refusal.finding)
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


def _groups(functions: Sequence[Function]) -> list[Group]:
    groups: dict[tuple[Path, int, str], Group] = {}
    for each in (each for function in functions for each in candidates(function)):
        span = each.statement.span
        groups.setdefault((span.path, span.start, each.variable.name), []).append(each)
    return [groups[key] for key in sorted(groups, key=lambda key: key[:2])]


def _hoist_most(project: Project, groups: Sequence[Group]) -> Outcome:
    """All of them if that works; else each that works together with those before it."""
    try:
        return _hoist(project, groups)
    except Refusal:
        pass
    accepted: list[Group] = []
    outcome, refusals = Outcome(), []
    for group in groups:
        try:
            outcome = _hoist(project, [*accepted, group])
            accepted.append(group)
        except Refusal as obstacle:
            rule = obstacle.rule or rules.NO_ROUTE
            refusals.append(legality.stays(rule, group[0], str(obstacle), obstacle.span).finding)
    outcome.findings += refusals
    return outcome


def _hoist(project: Project, groups: Sequence[Group]) -> Outcome:
    plan = make_plan(project, [each for group in groups for each in group])
    return Outcome(render_plan(plan), [_applied(plan, group) for group in groups])


def _applied(plan: Plan, group: Group) -> Finding:
    route = plan.route
    arrays = [array for array, candidate in plan.candidates.items() if candidate in group]
    holders = [
        each for each in route.loads if any(array in route.carried(each) for array in arrays)
    ]
    places = [repr(each.construct.pragma) for each in holders if isinstance(each, Kernel)]
    kernels = f"the kernel at {places[0]}" if len(places) == 1 else f"{len(places)} kernels"
    array = arrays[0]
    name = f"`{array.variable.name}` of `{array.owner.name}`"
    message = f"{name} is now declared for each team by {kernels}"
    if array.is_static and any(each in route.entries for each in holders):
        message += "; other callers keep their signatures and share one copy"
    return rules.HOISTED.on(array.span, message)


def _unsettled(project: Project, reached: Collection[Function]) -> Iterator[Finding]:
    """Requests for team memory that are out of sight, or whose only kernels are."""
    program, graph = project.analysis(Program), project.analysis(CallGraph)
    hidden = [(each.span, each.reason) for f in reached for each in hidden_requests(f)]
    asking = (each for each in program.sources if has_team_words(each.text))
    for source in (each for each in asking if each.path in project.sources):
        try:
            unit = program.unit(source)
        except SourceError:
            continue  # the passes that need the file say so
        outside = (
            s for s in unit.skipped if not any(f.span.contains(s.span) for f in unit.functions)
        )
        hidden += ((each.span, each.reason) for each in outside if is_request(each.span.text))
        for each in (each for f in unit.functions if f not in reached for each in candidates(f)):
            try:
                if each.requests:
                    legality.require_no_hidden_kernel(graph, each)
            except Refusal as refusal:
                yield refusal.finding
        for directive in unit.directives():
            if is_request(directive.directive.text):
                message = "only a function's own arrays are hoisted; declare this one in a function"
                yield rules.UNFIT.on(directive.pragma, message)
    for span, reason in hidden:
        cure = "if that is an `#if`, settle it with -D, -U or -p"
        message = f"team memory is asked for in {reason}; {cure}"
        yield rules.UNSETTLED.on(span, message)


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
