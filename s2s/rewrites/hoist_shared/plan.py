"""Plan the hoisting of a set of arrays, all together or not at all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from s2s.analysis.callgraph import CallGraph, CallSite, Kernel
from s2s.analysis.model import Assign, Construct, Name
from s2s.analysis.project import Project
from s2s.analysis.team_memory import TeamArray, lay_out, team_memory
from s2s.rewrites.call_chain.route import Names, PassedArray, Route
from s2s.rewrites.call_chain.routing import find_route
from s2s.rewrites.hoist_shared.kernels import Slot


@dataclass(frozen=True)
class HoistPlan:
    route: Route
    candidates: Mapping[PassedArray, TeamArray]
    slots: Mapping[Kernel, Sequence[Slot]]

    def argument(self, site: CallSite, array: PassedArray | str) -> str:
        assert isinstance(array, PassedArray)
        if not site.kernel:
            return self.route.local_name(site.caller, array)
        return self._slot_of[site.kernel, array].argument(array)

    @cached_property
    def _slot_of(self) -> dict[tuple[Kernel, PassedArray], Slot]:
        slots = ((kernel, slot) for kernel, own in self.slots.items() for slot in own)
        return {(kernel, array): slot for kernel, slot in slots for array in slot.arrays}


def make_plan(project: Project, chosen: Sequence[TeamArray]) -> HoistPlan:
    graph, names = project.analysis(CallGraph), Names(project)
    arrays = {}
    for each in chosen:
        name = names.of(each.statement.span, each.variable.name)
        arrays[PassedArray(each.owner, each.variable, name, each.alignment)] = each
    reaching = {kernel: None for each in chosen for kernel in graph.kernels_reaching(each.owner)}
    route = find_route(project, list(arrays), reaching, names)
    return HoistPlan(
        route, arrays, {each: list(_slots(route, arrays, each)) for each in route.kernels}
    )


def _slots(
    route: Route, candidates: Mapping[PassedArray, TeamArray], kernel: Kernel
) -> Iterator[Slot]:
    project = route.project
    arrays = {(each.owner, each.variable): each for each in route.carried(kernel)}
    fits = team_memory(project, kernel).known_size <= project.options.team_limit
    for place in lay_out(project.analysis(CallGraph), list(arrays)):
        members = tuple(arrays[each] for each in place.arrays)
        found = [candidates[each] for each in members]
        name = members[0].name
        if len(members) > 1 or kernel.function.language == "fortran":
            name = _own_name(route, kernel, members)
        # What ran from the runtime's heap must not stop linking because it is large.
        is_fast = fits or any(each.requests for each in found)
        yield Slot(name, members, is_fast, any(map(_may_count_on_zeros, found)))


def _own_name(route: Route, kernel: Kernel, members: Sequence[PassedArray]) -> str:
    if len(members) > 1:
        return route.names.of(members[0].span, "team")
    is_taken = members[0] in route.carried(kernel.function)
    return route.names.of(kernel.function.span, members[0].name) if is_taken else members[0].name


def _may_count_on_zeros(candidate: TeamArray) -> bool:
    """A C static starts as zeros. Few tiles need that: their first use is a plain store."""
    if candidate.owner.language == "fortran" or not candidate.is_static:
        return False
    if any(each.name == "groupprivate" for each in candidate.requests):
        return bool(candidate.variable.initialiser)  # else it starts undefined
    naming = candidate.owner.statements_naming(candidate.variable)
    statements = (each for each in naming if not isinstance(each, Construct))
    for node in (node for each in statements for node in each.nodes()):
        if isinstance(node, Assign) and node.target.root == candidate.variable:
            return node.operator != "=" or candidate.variable in node.value.variables
        if isinstance(node, Name) and node.variable == candidate.variable:
            return "loader_uninitialized" not in candidate.statement.span.text
    return False
