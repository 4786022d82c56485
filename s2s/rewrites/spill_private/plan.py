"""Choose the arrays that move."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from s2s.analysis.callgraph import CallGraph
from s2s.analysis.frames import Frames, Local, Usage
from s2s.analysis.model import Construct, Function, Span
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.remarks import Finding
from s2s.rewrites.spill_private.arrays import Spill, immovable, spill_of
from s2s.rewrites.spill_private.launch import Launch, launch_of
from s2s.rewrites.spill_private.private_copies import is_private_copy
from s2s.rewrites.spill_private.survey import KernelMemory


@dataclass(frozen=True)
class SpillPlan:
    launch: Launch
    spills: tuple[Spill, ...]
    remaining: Usage


@dataclass
class SpillPlanner:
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
        chosen += self._too_large()
        return [*chosen, *self._largest(chosen)]

    @cached_property
    def _obstacles(self) -> dict[Local, Refusal]:
        arrays = [each for each in self.memory.usage.variables if each.is_aggregate]
        return immovable(arrays, self.memory.kernel, self.project)

    def _too_large(self) -> list[Local]:
        """Those that are over the limit on their own."""
        found = (e for e in self.memory.usage.variables if e.size.offset > self.memory.limit)
        return [each for each in found if each.is_aggregate and self.can_move(each)]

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
                self._tried[local] = spill_of(
                    local, self._launch, self.project, self._obstacles.get(local)
                )
            except Refusal as refused:
                self._tried[local] = refused.finding
        found = self._tried[local]
        if report and isinstance(found, Finding):
            self._miss([local], found)
        return isinstance(found, Spill)

    def plan(self, moved: Collection[Local]) -> SpillPlan:
        assert self._launch
        spills = (self._tried[each] for each in self.memory.usage.variables if each in moved)
        return SpillPlan(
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
            if each.owner in usage.paths[0].owners and each.size.offset and each.is_aggregate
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


def is_run_time_candidate(local: Local) -> bool:
    """The copies that other clauses make, and a function's result, are the compiler's to place."""
    is_other_copy = isinstance(local.statement, Construct) and not is_private_copy(local)
    is_result = "result" in local.variable.attributes
    return local.is_automatic_array and not is_other_copy and not is_result


def agreed_plans(planners: Sequence[SpillPlanner]) -> list[SpillPlan]:
    """Kernels that move anything share one variant of each function, so they move the same."""
    chosen = [(planner, found) for planner in planners if (found := planner.choose())]
    moved = {_origin(local) for _, found in chosen for local in found}
    for planner, _ in chosen:
        for local in planner.memory.usage.variables:
            if _origin(local) in moved and not planner.can_move(local, report=True):
                moved.remove(_origin(local))
    return [
        planner.plan({each for each in planner.memory.usage.variables if _origin(each) in moved})
        for planner, found in chosen
        if moved.intersection(map(_origin, found))
    ]


def _origin(local: Local) -> tuple[Span, Span | None, str]:
    """The same for each file's copy of a function in a header."""
    return local.statement.span, local.variable.name_span, local.variable.name


def groups(plans: Sequence[SpillPlan], graph: CallGraph) -> list[list[SpillPlan]]:
    """Those that reach a common function change together, or not at all."""
    group_of: dict[Span | int, list[Span | int]] = {}  # of functions, and of plans by number
    for number, plan in enumerate(plans):
        kernel, group_of[number] = plan.launch.kernel, [number]
        for function in (kernel.function, *graph.reached(kernel)):
            pair = group_of[number], group_of.setdefault(function.span, [function.span])
            smaller, larger = sorted(pair, key=len)
            if smaller is not larger:
                larger += smaller
                group_of |= dict.fromkeys(smaller, larger)
    found = defaultdict(list)
    for number, plan in enumerate(plans):
        found[group_of[number][0]].append(plan)
    return list(found.values())
