"""Hide host-to-device copies behind host work, by splitting each into an issue and a wait.

    fill(a);                                   fill(a);
    fill(b);                                   #pragma omp target enter data map(to: a) nowait ...
    #pragma omp target enter data \\       =>   fill(b);
        map(to: a, b)                          #pragma omp target enter data map(to: b) nowait ...
    prepare();                                 prepare();
    kernel(a, b);                              #pragma omp taskwait ...
                                               kernel(a, b);

Both halves stay in the directive's own list of statements and never pass a jump or a label, so
whoever reaches the issue also reaches the directive's place and the wait.
"""

from __future__ import annotations

import re
from bisect import insort
from collections.abc import Iterator, Sequence
from functools import partial

from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.generated import is_generated, uses_generated
from s2s.analysis.model import Function
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.split_transfers import rules, wording
from s2s.rewrites.split_transfers.blockers import Blockers
from s2s.rewrites.split_transfers.declarations import imports, require_room_for_declarations
from s2s.rewrites.split_transfers.host_work import HostWork
from s2s.rewrites.split_transfers.passages import Mover, Wait
from s2s.rewrites.split_transfers.plan import Split, SplitPlanner
from s2s.rewrites.split_transfers.render import SplitEdits
from s2s.rewrites.split_transfers.seams import Seams
from s2s.rewrites.split_transfers.transfers import is_candidate, read_transfer
from s2s.rewrites.suppression import is_turned_off
from s2s.rewrites.twins import once_for_each_text

_MENTION = re.compile(r"\b(?:data|update)\b|target(?:data|enter|update)", re.IGNORECASE)


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    return Outcome.of(
        _rewrite(source, project) for source in sources if _MENTION.search(source.text)
    )


def _rewrite(source: SourceFile, project: Project) -> Outcome:
    program = project.analysis(Program)
    functions = (each for each in program.functions(source) if any(each.target_constructs()))
    rewrite = partial(_split, Seams.of(source, project), project)
    outcome = once_for_each_text(functions, rewrite, project, rules.FIXED_DIRECTIVE)
    outcome.findings += wording.not_compiled(source, program.skipped(source))
    return outcome


def _split(seams: Seams, project: Project, functions: Sequence[Function]) -> Outcome:
    outcome, source = Outcome(), seams.source
    plans = [plan for each in functions for plan in _plans(each, seams, project, outcome.findings)]
    if not plans:
        return outcome
    renderer = SplitEdits(seams)
    for plan in plans:
        renderer.add(plan)
        outcome.findings.append(_describe(plan))
    outcome.extend(imports(plans, renderer.handles, project))
    outcome.edits += renderer.edits
    if project.options.compiler is None:
        first = plans[0].transfer.construct.pragma.start
        message = "GCC runs these transfers without overlap; for GCC, use --compiler gcc"
        outcome.findings.append(rules.GCC_GAINS_NOTHING.at(source.path, first, message))
    return outcome


def _plans(
    function: Function, seams: Seams, project: Project, findings: list[Finding]
) -> Iterator[Split]:
    compiler = project.options.compiler
    # libgomp launches no kernel while it copies.
    work = HostWork(project.analysis(EffectAnalysis), function, counts_kernels=compiler != "gcc")
    shares_waits = function.language == "fortran" and compiler != "gcc"
    planner = SplitPlanner(Mover(seams, Blockers(project, function), work, shares_waits), compiler)
    waits: list[Wait] = []
    for construct in filter(is_candidate, function.target_constructs()):
        pragma = construct.pragma
        if pragma.path != seams.source.path or is_generated(construct) or uses_generated(construct):
            continue
        try:
            if is_turned_off(seams.source, pragma.start, rules.PASS):
                message = "a comment turns split-transfers off"
                raise refusal(rules.TURNED_OFF, construct.pragma, message)
            plan = planner.plan(read_transfer(construct, function, seams, project), waits)
            require_room_for_declarations(plan, project)
        except Refusal as refused:
            findings.append(refused.finding)
        else:
            for wait in plan.waits:
                insort(waits, wait, key=lambda each: each.offset)
            yield plan


def _describe(plan: Split) -> Finding:
    parts = [
        wording.overlap(issue.group, issue.above, batch.below)
        for batch in plan.batches
        for issue in batch.issues
    ]
    pragma = plan.transfer.construct.pragma
    message = "; ".join((*parts, *wording.why_left(plan.left)))
    return rules.OVERLAPPED.on(pragma, message)
