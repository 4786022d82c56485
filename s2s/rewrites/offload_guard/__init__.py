"""Run a target loop on the host when the device would not pay.

Before:

    #pragma omp target teams distribute parallel for map(tofrom: y[0:n])
    for (int i = 0; i < n; i++) y[i] *= 2;

After:

    if (s2s_on_device(&y[0]) || s2s_device_pays(s2s_count(n), <its width>, <its bytes>)) {
      <the region, as it was>
    } else {
      #pragma omp parallel for if(s2s_count(n) >= 4096)
      for (int i = 0; i < n; i++) y[i] *= 2;
    }
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from s2s.analysis.callgraph import CallGraph, Kernel, kernels_in
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Branch, Construct, Function, Loop, Opaque
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.mapped_data import KernelData
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.device_choice import DECISION, SHIMS
from s2s.emit.editor import Editor
from s2s.emit.undeclared import missing_declarations
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.legality import callees
from s2s.rewrites.offload_guard.plan import Guard, make_loop_plan, make_plan
from s2s.rewrites.offload_guard.region import TargetRegion
from s2s.rewrites.offload_guard.render import declarations_for, edits_for, needs_block
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.suppression import is_turned_off
from s2s.rewrites.twins import once_for_each_text

_KERNEL = re.compile(
    r"(?i)(?:#[ \t]*pragma[ \t]+|[!c*]\$)omp[ \t]+target\b(?![ \t]+(?:data|enter|exit|update)\b)"
)
# The stems of the names of which a guard's test has at least one.
_IN_A_GUARD = (DECISION, "offloads", "pays", "device_pays", "on_", "count", "trips")


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    return Outcome.of(_guard_file(source, project) for source in sources)


def _guard_file(source: SourceFile, project: Project) -> Outcome:
    functions = (each.function for each in project.analysis(CallGraph).kernels(source))
    outcome = once_for_each_text(functions, partial(_guard, source, project), project, rules.TEXT)
    outcome.findings += _not_compiled(source, project)
    return outcome


def _guard(source: SourceFile, project: Project, functions: Sequence[Function]) -> Outcome:
    outcome = Outcome()
    guarded: dict[Function, list[Guard]] = {}
    kernels = [each for function in functions for each in kernels_in(function)]
    loops = dict(_guarded_loops(kernels, project))
    for kernel in kernels:
        region = TargetRegion(project, kernel.function, kernel.construct)
        if not _is_candidate(region):
            continue
        try:
            _require_wanted(region)
            if loops.keys().isdisjoint(kernel.function.constructs_around(kernel.construct)):
                _require_not_resident(region)
            plan = make_plan(region)
            if region.is_fortran and needs_block(plan):
                missing_declarations(project, [kernel])  # raises if its names are unclear
            outcome.edits += edits_for(plan)
        except Refusal as refusal:
            outcome.findings.append(refusal.under(rules.TEXT, kernel.construct.pragma))
        else:
            outcome.findings.append(_describe(plan))
            outcome.shims.update(plan.shims)
            guarded.setdefault(kernel.function, []).append(plan)
    for plan in loops.values():
        outcome.edits += edits_for(plan)
        outcome.shims.update(plan.shims)
        guarded.setdefault(plan.region.function, []).append(plan)
        message = "the loop's data stays on the host unless the device pays for the loop as a whole"
        outcome.findings.append(rules.WHOLE_LOOP.on(plan.region.construct.pragma, message))
    if outcome.edits and source.language == "fortran":
        for function, plans in guarded.items():
            in_blocks = [Kernel(function, e.region.construct) for e in plans if needs_block(e)]
            missing = missing_declarations(project, in_blocks) if in_blocks else []
            outcome.edits[:0] = [*declarations_for(plans), *missing]
    elif outcome.edits:
        outcome.edits[:0] = Editor(project).need_header(source, SHIMS["c"])
    return outcome


def _require_not_resident(region: TargetRegion) -> None:
    """Then a guard could never fire."""
    project, kernel, function = region.project, region.construct, region.function
    data = project.analysis(KernelData).of(kernel, function)
    arrays = (e.item.places for e in data.items if e.item.section or e.item.expression.type.shape)
    for memory in (
        *arrays,
        *({each} for each in sorted(data.unmapped, key=repr) if each.is_indirect),
    ):
        if project.analysis(Holders).standing(memory, kernel, function) == "held":
            raise region.refusal(rules.NOT_NEEDED, "its data is always on the device already")


def _guarded_loops(
    kernels: Sequence[Kernel], project: Project
) -> Iterator[tuple[Construct, Guard]]:
    """The regions of keep-resident in which every kernel can have a guard."""
    for function in dict.fromkeys(each.function for each in kernels):
        for data in function.target_constructs():
            if data.name == "target data" and is_generated(data, "resident"):
                region = TargetRegion(project, function, data)
                with suppress(Refusal):
                    for kernel in (each for each in region.constructs if each.is_kernel):
                        _require_wanted(inner := TargetRegion(project, function, kernel))
                        edits_for(make_plan(inner))
                    edits_for(plan := make_loop_plan(region))
                    if region.is_fortran and needs_block(plan):
                        missing_declarations(project, [Kernel(function, data)])
                    yield data, plan


def _not_compiled(source: SourceFile, project: Project) -> Iterator[Finding]:
    for skipped in project.analysis(Program).skipped(source):
        message = f"the region is in {skipped.with_cure}"
        for match in _KERNEL.finditer(source.text, skipped.span.start, skipped.span.end):
            yield rules.TEXT.at(source.path, match.start(), message)


def _is_candidate(region: TargetRegion) -> bool:
    """Whether it may hold a loop. One in another region is for that region's guard to refuse."""
    if region.function.is_in_kernel(region.construct):
        return False
    roots = (region.construct, *(each.body for each in callees(region)))
    return any(isinstance(each, Loop | Opaque) for root in roots for each in root.walk())


def _require_wanted(region: TargetRegion) -> None:
    construct = region.construct
    if is_turned_off(construct.pragma.source, construct.pragma.start, rules.PASS):
        raise region.refusal(rules.TURNED_OFF, "a comment turns offload-guard off")
    around = list(region.function.ancestors(construct))
    tests = [test for each in around if isinstance(each, Branch) for test in each.conditions]
    tests += construct.items("if")
    if any(is_generated(each, stem) for each in tests for stem in _IN_A_GUARD):
        raise region.refusal(rules.NOT_NEEDED, "the region has its guard already")
    counter = region.loop and region.loop.counter
    is_held = any(isinstance(each, Construct) and "data" in each.words for each in around)
    if is_held and counter and is_generated(counter.index):
        raise region.refusal(rules.NOT_NEEDED, "the data region around it keeps it on the device")


def _describe(plan: Guard) -> Finding:
    least = plan.region.project.options.min_compute
    when = "when the device would not pay" if least is None else f"below {least:,} operations"
    names = dict.fromkeys(each.name for test in plan.presence for each in test.addresses)
    if names:
        when += f", unless its data ({', '.join(f'`{name}`' for name in names)}) is on the device"
    pragma = plan.region.construct.pragma
    if plan.copy:
        return rules.HOST_COPY.on(pragma, f"a host copy runs {when}")
    message = f"an `if` clause keeps it on the host {when}; it has no host copy, as {plan.obstacle}"
    return rules.IF_CLAUSE.on(pragma, message)
