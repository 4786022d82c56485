"""Choose the arrays that move."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from s2s.analysis.callgraph import CallGraph
from s2s.analysis.frames import Frames, Local, Usage
from s2s.analysis.model import Construct, Function
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor
from s2s.remarks import Finding
from s2s.rewrites.spill_private.arrays import Spill, spill_of
from s2s.rewrites.spill_private.launch import Launch, launch_of
from s2s.rewrites.spill_private.private_copies import is_private_copy
from s2s.rewrites.spill_private.survey import KernelMemory


@dataclass(frozen=True)
class Plan:
    launch: Launch
    spills: tuple[Spill, ...]
    remaining: Usage


@dataclass
class Planner:
    """Decides for one kernel."""

    memory: KernelMemory
    project: Project
    missed: list[Finding] = field(default_factory=list)
    _tried: dict[Local, Spill | Finding] = field(default_factory=dict)
    _launch: Launch | None = None

    def choose(self) -> list[Local]:
        """Those of run-time size, then the largest on the deepest path until the rest fits."""
        wanted = [each for each in self.memory.usage.variables if is_run_time_candidate(each)]
        try:
            self._launch = launch_of(self.memory.kernel, self.project)
        except Refusal as refused:
            self._miss(wanted or self._deepest([])[:1], refused.finding)
            return []
        chosen = [each for each in wanted if self.can_move(each, report=True)]
        return [*chosen, *self._largest(chosen)]

    def _largest(self, chosen: list[Local]) -> list[Local]:
        largest: list[Local] = []
        stuck: list[Local] = []  # no longer counted, lest small arrays move on their account
        while not self._fits([*chosen, *largest, *stuck]):
            candidates = self._deepest([*chosen, *largest, *stuck])
            if best := next(filter(self.can_move, candidates), None):
                largest.append(best)
            elif candidates:
                stuck.append(candidates[0])
                self.can_move(candidates[0], report=True)
            else:
                break
        for each in largest[::-1]:  # a later step may have made it needless
            others = [other for other in largest if other is not each]
            if self._fits([*chosen, *others, *stuck]):
                largest = others
        return largest

    def can_move(self, local: Local, report: bool = False) -> bool:
        assert self._launch
        if local not in self._tried:
            try:
                self._tried[local] = spill_of(local, self._launch, self.project)
            except Refusal as refused:
                self._tried[local] = refused.finding
        found = self._tried[local]
        if report and isinstance(found, Finding):
            self._miss([local], found)
        return isinstance(found, Spill)

    def plan(self, moved: Collection[Local]) -> Plan:
        assert self._launch
        spills = (self._tried[each] for each in self.memory.usage.variables if each in moved)
        return Plan(
            self._launch, tuple(s for s in spills if isinstance(s, Spill)), self._usage(moved)
        )

    def _usage(self, moved: Collection[Local]) -> Usage:
        team = self.memory.team.variables
        return self.project.analysis(Frames).usage(self.memory.kernel, team, set(moved))

    def _fits(self, moved: Sequence[Local]) -> bool:
        return self._usage(moved).least <= self.memory.limit

    def _deepest(self, moved: Sequence[Local]) -> list[Local]:
        """The arrays and structures on the deepest path, largest first."""
        usage = self._usage(moved)
        found = (
            each
            for each in usage.variables
            if each.owner in usage.paths[0].owners and each.size.offset and _is_aggregate(each)
        )
        return sorted(found, key=lambda each: -each.size.offset)

    def _miss(self, arrays: Sequence[Local], finding: Finding) -> None:
        self.missed += [missed(arrays, finding)] if arrays else []


def missed(arrays: Sequence[Local], finding: Finding) -> Finding:
    verb = "stays" if len(arrays) == 1 else "stay"
    return replace(finding, message=f"{described(arrays)} {verb} on the stack: {finding.message}")


def described(arrays: Sequence[Local]) -> str:
    return ", ".join(
        f"`{each.variable.name}`"
        + (f" in `{each.owner.name}`" if isinstance(each.owner, Function) else "")
        + f" ({each.size} bytes)"
        for each in arrays
    )


def _is_aggregate(local: Local) -> bool:
    variable = local.variable
    return bool(variable.type.shape or variable.type.record) and not is_descriptor(variable)


def is_run_time_candidate(local: Local) -> bool:
    """The copies that other clauses make, and a function's result, are the compiler's to place."""
    is_other_copy = isinstance(local.statement, Construct) and not is_private_copy(local)
    is_result = "result" in local.variable.attributes
    return local.is_automatic_array and not is_other_copy and not is_result


def agreed_plans(planners: Sequence[Planner]) -> list[Plan]:
    """Kernels that move anything share one variant of each function, so they move the same."""
    chosen = [(planner, found) for planner in planners if (found := planner.choose())]
    moved = {local for _, found in chosen for local in found}
    for planner, _ in chosen:
        for local in planner.memory.usage.variables:
            if local in moved and not planner.can_move(local, report=True):
                moved.remove(local)
    return [planner.plan(moved) for planner, found in chosen if moved.intersection(found)]


def groups(plans: Sequence[Plan], graph: CallGraph) -> list[list[Plan]]:
    """Those that reach a common function change together, or not at all."""
    found: list[tuple[set[Function], list[Plan]]] = []
    for plan in plans:
        kernel = plan.launch.kernel
        functions, members = {kernel.function, *graph.reached(kernel)}, [plan]
        for other in [each for each in found if each[0] & functions]:
            found.remove(other)
            functions, members = functions | other[0], [*other[1], *members]
        found.append((functions, members))
    return [members for _, members in found]
