"""Whether a kernel always finds some of its data on the device, so that a guard could never fire.

Data is followed by its name, through calls and out of structures. A wrong yes only costs a guard.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache

from s2s.analysis.actions import bind
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.expressions import links, named
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Construct, Expr, Function, Statement
from s2s.analysis.project import Project

_MOST_CALLS_UP = 8


class ResidentData:
    def __init__(self, project: Project) -> None:
        self._graph = project.analysis(CallGraph)
        self._counting = cache(self._find_counting)
        self._at = cache(self._find)

    def of(self, kernel: Construct, function: Function) -> Construct | None:
        """One of the directives that keep its data on the device."""
        if kernel.named("device"):
            return None
        nodes = (each for each in kernel.all_nodes() if each.type.kind in ("array", "pointer"))
        return self._at(_names(nodes), kernel, function, _MOST_CALLS_UP)

    def _find(
        self, names: frozenset[str], at: Statement, function: Function, calls_up: int
    ) -> Construct | None:
        around = [*function.ancestors(at)]
        for region in (each for each in around if isinstance(each, Construct)):
            if region.name == "target data" and _surely_maps(region, names):
                return region
        for statement, directive in reversed(self._counting(function)):
            is_earlier = statement.span.end <= at.span.start
            if is_earlier and not names.isdisjoint(_names(directive.items("map"))):
                is_passed = next(function.ancestors(statement)) in around
                is_entry = "enter" in directive.words and _surely_maps(directive, names)
                return directive if is_passed and is_entry else None
        found = None
        for site in self._graph.callers(function) if calls_up else ():
            given = (site.call and bind(site.call, function)) or {}
            passed = _names(value for dummy, value in given.items() if dummy.name in names)
            own = {each.name for each in (*function.parameters, *function.variables)}
            found = self._at(passed | (names - own), site.statement, site.caller, calls_up - 1)
            if not found:
                break
        return found

    def _find_counting(self, function: Function) -> list[tuple[Statement, Construct]]:
        """Each `enter data` and `exit data` in source order, with the call that leads to it."""
        found: list[tuple[Statement, Construct]] = [(e, e) for e in function.target_constructs()]
        for site in self._graph.sites(function):
            reached = (f for each in site.callees for f in (each, *self._graph.reached(each)))
            found += ((site.statement, e) for f in reached for e in f.target_constructs())
        counting = (each for each in found if {"enter", "exit"} & {*each[1].words})
        return sorted(counting, key=lambda each: each[0].span.start)


def _surely_maps(directive: Construct, names: Collection[str]) -> bool:
    """What keep-resident tests is whether the kernels run at all."""
    is_sure = not directive.named("if") or is_generated(directive)
    is_here = is_sure and not directive.named("device")
    return is_here and not _names(directive.items("map")).isdisjoint(names)


def _names(designators: Iterable[Expr]) -> frozenset[str]:
    """The last one of each: `u` for `grid%u(1:n)`."""
    paths = ([*filter(None, map(named, links(each)))] for each in designators)
    return frozenset(path[-1].name for path in paths if path)
