"""Keep data on the device, where kernels would copy it again and again.

Before:

    for (int t = 0; t < steps; t++) {
      #pragma omp target teams distribute parallel for map(tofrom: u[0:n])
      for (int i = 0; i < n; i++) u[i] *= 2;
      if (t % 100 == 0) report(u, n);
    }

After:

    #pragma omp target data map(tofrom: u[0:n]) if(0 < steps)
    for (int t = 0; t < steps; t++) {
      <the kernel, as it was>
      if (t % 100 == 0) {
        #pragma omp target update from(u[0:n])
        report(u, n);
      }
    }
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from s2s.analysis.callgraph import CallGraph, Kernel, kernels_in
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.model import Block, Construct, Declaration, Evaluate, Function, Loop, Statement
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.requirements import SHARED_MEMORY, requirements
from s2s.analysis.places import Place
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.source_index import SourceIndex
from s2s.analysis.symbolic import constant_trip_count
from s2s.emit.editor import Editor
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.keep_resident import rules, wording
from s2s.rewrites.keep_resident.narrowing import narrowed
from s2s.rewrites.keep_resident.plan import DataRegion, decide
from s2s.rewrites.keep_resident.render import narrowing_edit, region_edits
from s2s.rewrites.keep_resident.stretch import Stretch
from s2s.rewrites.keep_resident.survey import Survey
from s2s.rewrites.keep_resident.unfollowed import UnfollowedCalls
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.suppression import is_turned_off
from s2s.rewrites.twins import once_for_each_text

_ENDS_A_RUN = ("jump", "label", "unknown", "synchronise", "setting", "stop")


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    graph, planner = project.analysis(CallGraph), _Planner(project)
    kernels = [each for source in sources for each in graph.kernels(source)]
    functions = [*dict.fromkeys(e.function for e in kernels if _kernels(e.function, project))]
    seen = set(functions)
    for function in functions:  # it grows, by the callers
        sites = (*graph.callers(function), *planner.unfollowed.note_calls_of(function))
        callers = dict.fromkeys(e.caller for e in sites if e.caller not in seen)
        seen.update(callers)
        functions += callers
    rewrite = partial(_rewrite, planner, project)
    return once_for_each_text(filter(planner.may_edit, functions), rewrite, project, rules.TEXT)


def _kernels(function: Function, project: Project) -> list[Kernel]:
    kernels = [*kernels_in(function)]
    return [] if kernels and {*requirements(function, project)} & {*SHARED_MEMORY} else kernels


def _rewrite(planner: _Planner, project: Project, functions: Sequence[Function]) -> Outcome:
    outcome = Outcome()
    for function in functions:
        if regions := planner.regions(function):
            outcome.edits += region_edits(regions, function, project)
            outcome.findings += map(wording.kept, regions)
    for kernel in (each for function in functions for each in _kernels(function, project)):
        stretch = Stretch((kernel.construct,), kernel.function, project)
        if changes := dict(narrowed(stretch, planner.holders)):
            outcome.edits = Editor(project).without_indents(kernel.construct.pragma, outcome.edits)
            outcome.edits += narrowing_edit(kernel.construct, changes, project)
            outcome.findings.append(wording.narrowed(kernel.construct, changes))
    outcome.findings += (each for function in functions for each in planner.missed[function])
    return outcome


class _Planner:
    """Plans a function when it is first asked about, so callers come before their callees."""

    def __init__(self, project: Project) -> None:
        self._project, self._effects = project, project.analysis(EffectAnalysis)
        self._editable = set(project.sources)
        self._regions: dict[Function, list[DataRegion]] = {}
        self.missed: dict[Function, list[Finding]] = {}
        self.holders = Holders(project, self._held, hopeful=True)
        self.unfollowed = UnfollowedCalls(project)

    def may_edit(self, function: Function) -> bool:
        """Included text may mean something else in each includer, unless all have twins of it."""
        source, program = function.span.source, self._project.analysis(Program)
        is_own = source.path == program.unit_of(function).source.path
        is_alone = is_own and not self._project.analysis(SourceIndex).inclusions_of(source.path)
        return source.path in self._editable and (is_alone or program.readers(source) != [source])

    def regions(self, function: Function) -> list[DataRegion]:
        if function not in self._regions:
            self._regions[function], self.missed[function] = [], []
            if self.may_edit(function):
                self._visit(function.body, function, set())
        return self._regions[function]

    def _held(self, function: Function) -> Iterable[tuple[tuple[Statement, ...], frozenset[Place]]]:
        return [(each.stretch.statements, each.places) for each in self.regions(function)]

    def _visit(self, statement: Statement, function: Function, told: set[str]) -> None:
        """`told` has the causes that a remark on a loop around it has given."""
        is_kernel = isinstance(statement, Construct) and statement.is_kernel
        events = () if is_kernel else self._effects.of(statement, function).events
        launches = "device" in events
        if not launches and not (self.unfollowed and "unknown" in events):
            return
        if isinstance(statement, Loop) and constant_trip_count(statement) not in (0, 1):
            stretch = Stretch((statement,), function, self._project)
            if launches:
                told = told | self._plan(Survey(stretch), told)
            told = told | self._tell(
                stretch, self.unfollowed.copies_in(stretch, self.holders), told
            )
        elif isinstance(statement, Block) and launches:
            for statements in self._candidate_runs(statement, function):
                for survey in self._runs(statements, function):
                    self._plan(survey, told)
        for each in statement.children:
            self._visit(each, function, told)

    def _plan(self, survey: Survey, told: set[str]) -> set[str]:
        stretch = survey.stretch
        function, span = stretch.function, stretch.statements[0].span
        decision = decide(survey, self.holders)
        if (decision.region or decision.refused) and is_turned_off(
            span.source, span.start, rules.PASS
        ):
            self.missed[function].append(rules.TURNED_OFF.on(span, "turned off by a comment"))
            return set()
        if region := decision.region:
            try:
                region_edits([*self._regions[function], region], function, self._project)
            except Refusal as why:
                why.rule = rules.TEXT
                decision.refused += ((each.group, why) for each in region.kept)
            else:
                self._regions[function].append(region)
        refused = (([e.text for e in group.buffers], why) for group, why in decision.refused)
        return self._tell(stretch, refused, told) if stretch.loop else set()

    def _tell(
        self, loop: Stretch, refused: Iterable[tuple[list[str], Refusal]], told: set[str]
    ) -> set[str]:
        new = [(arrays, why) for arrays, why in refused if arrays and str(why) not in told]
        self.missed[loop.function] += wording.missed(loop.statements[0].span, new)
        return {str(why) for _, why in new}

    def _candidate_runs(self, block: Block, function: Function) -> Iterator[list[Statement]]:
        """Kernels and calls that launch, with the plain host statements between them."""
        found: list[Statement] = []
        for each in block.statements:
            events = self._effects.of(each, function).events
            is_kernel = isinstance(each, Construct) and each.is_kernel
            is_launch = "device" in events and (
                is_kernel or isinstance(each, Evaluate | Declaration)
            )
            is_plain = is_kernel or events.keys().isdisjoint(_ENDS_A_RUN)
            if is_plain and each.arms == block.arms and (is_launch or "device" not in events):
                found.append(each)
            else:
                yield found
                found = []
        yield found

    def _runs(self, statements: Sequence[Statement], function: Function) -> Iterator[Survey]:
        """Cut where the host uses a mapped array."""
        pending = [statements]
        while pending:
            part = pending.pop()
            at = [n for n, e in enumerate(part) if "device" in self._effects.of(e, function).events]
            if len(at) < 2:
                continue
            part = part[at[0] : at[-1] + 1]
            survey = Survey(Stretch(tuple(part), function, self._project))
            cuts = [-1, *(n for n, e in enumerate(part) if survey.uses_on_host(e)), len(part)]
            if len(cuts) == 2 or not any(
                sum(a < n - at[0] < b for n in at) > 1 for a, b in pairwise(cuts)
            ):
                yield survey  # where no cut leaves a run, the other arrays may still be kept
            else:
                pending += reversed([part[start + 1 : end] for start, end in pairwise(cuts)])
