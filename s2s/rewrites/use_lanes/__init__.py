"""Give a kernel the `simd` and `teams` that it needs to fill a GPU.

Before:

    !$omp target parallel do collapse(2) private(t)
    do j = 1, m
      do i = 1, n

After:

    !$omp target teams distribute parallel do private(t)
    do j = 1, m
      !$omp simd private(i, t)
      do i = 1, n
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from s2s.analysis.callgraph import CallGraph, Kernel, kernels_in
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Function, Loop
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.directives import ClauseChanges
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import untouched, verbatim
from s2s.parsers.conditionals import conditionals
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.suppression import is_turned_off
from s2s.rewrites.twins import once_for_each_text
from s2s.rewrites.use_lanes import rules
from s2s.rewrites.use_lanes.legality import Lanes, Nest
from s2s.rewrites.use_lanes.plan import Plan, make_plan, nests_in


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    def rewrite(functions: Sequence[Function]) -> Outcome:
        kernels = (each for function in functions for each in kernels_in(function))
        return Outcome.of(outcome for each in kernels for outcome in _widen(each, project))

    kernels = (each for source in sources for each in project.analysis(CallGraph).kernels(source))
    return once_for_each_text((each.function for each in kernels), rewrite, project, rules.TEXT)


def _widen(kernel: Kernel, project: Project) -> Iterator[Outcome]:
    if kernel.function.is_in_kernel(kernel.construct):
        return  # its loops belong to the outer kernel
    nests = [*nests_in(kernel, project)]
    counters = (each.counter for each in kernel.construct.walk() if isinstance(each, Loop))
    if not nests and any(each and not is_generated(each.index) for each in counters):
        message = "no directive in it shares a loop"
        yield Outcome(findings=[rules.NOT_NEEDED.on(kernel.construct.pragma, message)])
    for nest in nests:
        if nest.loop.counter and is_generated(nest.loop.counter.index):
            continue
        pragmas = [each.pragma for each in (kernel.construct, nest.construct) if each]
        if any(is_turned_off(each.source, each.start, rules.PASS) for each in pragmas):
            yield Outcome(findings=[rules.TURNED_OFF.on(nest.span, "a comment turns it off")])
            continue
        plan = make_plan(nest)
        try:
            yield Outcome([*_edits(plan)], [*_findings(plan)])
        except Refusal as refusal:
            yield Outcome(findings=[refusal.under(rules.TEXT, nest.span)])


def _edits(plan: Plan) -> Iterator[Edit]:
    nest, editor = plan.nest, Editor(plan.nest.project)
    construct = nest.construct
    if not construct:
        if plan.outer:
            yield _new_directive(nest, plan.name, plan.outer)
    elif plan.outer or plan.splits:
        changes = ClauseChanges(name=plan.name if plan.name != construct.name else None)
        if plan.splits:
            changes.dropped.add("collapse")
            changes.added += [common.collapse(len(nest.shared) - 1)] * (len(nest.shared) > 2)
        if plan.outer and plan.outer.private:
            changes.added.append(common.private(map(verbatim, plan.outer.private)))
        yield from editor.change_directive(construct, changes)
    if plan.inner:
        yield _new_directive(nest, "simd", plan.inner)


def _new_directive(nest: Nest, name: str, lanes: Lanes) -> Edit:
    """It is compiled only when the kernel's own directives are."""
    span = lanes.loop.span
    arms = conditionals(span.source).to_repeat(nest.span.start, span.start) or ()
    clauses = [common.private(map(verbatim, lanes.private))] * bool(lanes.private)
    words = " ".join([name, *clauses, *map(verbatim, lanes.reductions)])
    line = common.directive(nest.kernel.function.language, words).strip() + "\n"
    return Editor(nest.project).before(
        span, common.under([e.opening for e in arms], line, untouched)
    )


def _findings(plan: Plan) -> Iterator[Finding]:
    nest, done = plan.nest, list[str]()
    own = nest.construct.words if nest.construct else ()
    if added := [each for each in plan.name.split() if each not in own]:
        done.append(f"`{' '.join(added)}`")
    if plan.inner:
        done.append(f"`simd` on its loop over `{_index(plan.inner.loop)}`")
    if done:
        yield rules.WIDENED.on(nest.span, f"the loop gets {', and '.join(done)}")
    for cost, refusal in plan.missed:
        yield (refusal.rule or rules.TEXT).on(nest.span, f"{cost}: {refusal}")
    if not done and not plan.missed:
        yield rules.NOT_NEEDED.on(nest.span, "there is nothing to add to this loop")


def _index(loop: Loop) -> str:
    assert loop.counter
    return loop.counter.index.name
