"""Move private arrays that do not fit a device thread's stack into a device buffer.

double column(int i) {                  double s2s_column(int i, void *s2s_work) {
  double work[N];                         double (*work)[N] = s2s_work;
  ... work[k] ...                         ... (*work)[k] ...
}                                       }
                                        buffer = s2s_spill_acquire(...);
#pragma omp target teams ...            #pragma omp target teams ... num_teams(...) ...
for (...)                               for (...)
  out[i] = column(i);                     out[i] = s2s_column(i, this thread's slot);
                                        s2s_spill_release(buffer);
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.frames import Usage
from s2s.analysis.generated import is_generated
from s2s.analysis.lane_stack import LaneStack
from s2s.analysis.model import Function
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.spill_private import rules
from s2s.rewrites.spill_private.plan import (
    SpillPlan,
    SpillPlanner,
    agreed_plans,
    described,
    groups,
    is_run_time_candidate,
    missed,
)
from s2s.rewrites.spill_private.render import SpillRenderer
from s2s.rewrites.spill_private.survey import KernelMemory, survey
from s2s.rewrites.suppression import is_turned_off
from s2s.rewrites.twins import once_for_each_text


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    found = survey(sources, project)
    memories = defaultdict(list)
    for memory in found.kernels:
        memories[memory.kernel.function].append(memory)

    def rewrite(functions: Sequence[Function]) -> Outcome:
        return _spill([memory for each in functions for memory in memories[each]], project)

    outcome = once_for_each_text([*memories], rewrite, project, rules.IMMOVABLE)
    outcome.findings += found.skipped
    for error in found.unreadable:
        message = f"private memory is not measured here: {error.cause}"
        outcome.findings.append(rules.NOT_MEASURED.at(error.path, error.offset, message))
    return outcome


def _spill(kernels: Sequence[KernelMemory], project: Project) -> Outcome:
    outcome, planners = Outcome(), []
    for memory in filter(_is_candidate, kernels):
        pragma = memory.kernel.construct.pragma
        if is_turned_off(pragma.source, pragma.start, rules.PASS):
            outcome.findings.append(rules.TURNED_OFF.on(pragma, "turned off by a comment"))
        else:
            planners.append(SpillPlanner(memory, project))
    done = _carry_out(agreed_plans(planners), project, outcome) if planners else {}
    for planner in planners:
        outcome.findings += planner.missed
        outcome.findings += _remarks(planner.memory, done.get(planner.memory.kernel))
    in_lanes = (e for memory in kernels for e in _lane_warnings(memory.kernel, done, project))
    outcome.findings += dict.fromkeys(in_lanes)
    outcome.findings += dict.fromkeys(e for memory in kernels for e in _open_sizes(memory, done))
    return outcome


def _lane_warnings(
    kernel: Kernel, done: Mapping[Kernel, SpillPlan], project: Project
) -> Iterator[Finding]:
    """The library's frames are left to `s2s memory`: only very large arguments reach them."""
    lanes, pragma = project.analysis(LaneStack), kernel.construct.pragma
    moved = {each.local for each in done[kernel].spills} if kernel in done else set()
    for loop, need in lanes.overflows(kernel, moved, with_library=False):
        if not is_turned_off(pragma.source, pragma.start, rules.PASS):
            message = (
                f"each lane needs {need.size} bytes of stack in {' -> '.join(need.path)}, and GCC "
                f"gives it {lanes.limit} on NVIDIA; link with {need.flag}"
            )
            yield rules.LANE_OVERFLOW.on(loop.pragma, message)


def _open_sizes(memory: KernelMemory, done: Mapping[Kernel, SpillPlan]) -> Iterator[Finding]:
    """Of the arrays that stay, and whose size is fixed only once they are compiled."""
    pragma, plan = memory.kernel.construct.pragma, done.get(memory.kernel)
    for local in (plan.remaining if plan else memory.usage).variables:
        is_fixed = local.is_aggregate and local.variable.type.shape and not local.is_automatic_array
        may_differ = local.variable.configurable and "template" not in local.function.attributes
        is_open = is_fixed and (local.size.terms or may_differ)
        if is_open and not is_turned_off(pragma.source, pragma.start, rules.PASS):
            doubt = "is not counted" if local.size.terms else "may be larger under other macros"
            yield rules.OPEN_SIZE.on(local.span, f"{described([local])} {doubt}")


def _is_candidate(memory: KernelMemory) -> bool:
    is_indirect = any(each.kind == "indirect call" for each in memory.doubts)
    if is_indirect and _has_buffer(memory):
        return False  # its indirect calls still seem to reach the originals, but no longer do
    return memory.is_over or any(map(is_run_time_candidate, memory.usage.variables))


def _has_buffer(memory: KernelMemory) -> bool:
    return any(map(is_generated, memory.kernel.construct.listed("map")))


def _carry_out(
    plans: Sequence[SpillPlan], project: Project, outcome: Outcome
) -> dict[Kernel, SpillPlan]:
    renderer, done = SpillRenderer(project), dict[Kernel, SpillPlan]()
    for group in groups(plans, project.analysis(CallGraph)):
        try:
            outcome.extend(renderer.render(group))
            done |= {plan.launch.kernel: plan for plan in group}
        except Refusal as obstacle:
            arrays = dict.fromkeys(spill.local for plan in group for spill in plan.spills)
            finding = obstacle.under(rules.IMMOVABLE, group[0].launch.kernel.construct.pragma)
            outcome.findings.append(missed(list(arrays), finding))
    return done


def _outlook(remaining: Usage, limit: int) -> str:
    if remaining.least > limit:
        return ""
    if unknown := next((each.size for each in remaining.paths if each.size.terms), None):
        return f"; the rewritten kernel still needs {unknown}"
    return "; the rewritten kernel fits"


def _remarks(memory: KernelMemory, plan: SpillPlan | None) -> Iterator[Finding]:
    if memory.is_over:
        path = memory.usage.paths[0]
        names = [each.name for each in path.owners if isinstance(each, Function)]
        lanes = max(path.copies) > 1 or any(each.in_simd for each in memory.usage.variables)
        message = (
            f"each thread needs {path.size} bytes of private memory"
            + (f" in {' -> '.join(names)}" if names else "")
            + (", counting its SIMD lanes" if lanes else "")
            + f", over the limit of {memory.limit}"
            + (_outlook(plan.remaining, memory.limit) if plan else "")
        )
        yield rules.OVER_LIMIT.on(memory.kernel.construct.pragma, message)
    if plan:
        message = f"moved {described([each.local for each in plan.spills])} to a device buffer"
        if any(each.early.on_device for each in plan.spills):
            message += "; a small kernel first reads the size on the device"
        if plan.launch.is_deferred and memory.kernel.function.language == "fortran":
            message += "; the kernel no longer has `nowait`"
        yield rules.SPILLED.on(memory.kernel.construct.pragma, message)
