"""Render a construct's plan as `single` and `do` constructs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from s2s.emit.layout import verbatim
from s2s.parsers.fortran.syntax import Statement
from s2s.remarks import Finding
from s2s.rewrites.workshare.blocks import hidden_intrinsics, in_block, loop_indices
from s2s.rewrites.workshare.body import LONGEST, ArrayWork, Fence, Indexed, WorkUnit
from s2s.rewrites.workshare.draft import Draft
from s2s.rewrites.workshare.looping import loops_for
from s2s.rewrites.workshare.planning import Planner
from s2s.rewrites.workshare.schedule import arranged, barriers, broadcasts
from s2s.rewrites.workshare.site import Site
from s2s.rewrites.workshare.spelling import lines, spell, statement
from s2s.rewrites.workshare.steps import Choice, Each, Kept, Nest, Once, Step
from s2s.rewrites.workshare.variables import NewVariables, host
from s2s.rewrites.workshare.workload import is_large

# Clauses that mean the same on `parallel do simd` as on `parallel`.
_NEUTRAL = frozenset(["default", "shared", "if", "num_threads", "proc_bind", "copyin"])
_OF_TEAMS = ("num_teams", "thread_limit")  # on the host, one team of threads stands in for a league


@dataclass
class HostLowering:
    site: Site
    original: Callable[[Sequence[Statement]], str]
    findings: list[Finding] = field(default_factory=list)
    _pieces: Counter[int] = field(default_factory=Counter)  # planned so far, by block number

    def text(self, units: Sequence[WorkUnit]) -> str | None:
        """None if there is nothing to change."""
        runs = [*_runs(units)]
        drafts = [None if isinstance(run[0], Fence) else self._plan(run) for run in runs]
        if all(isinstance(step, Kept) for draft in drafts if draft for step in draft.steps):
            return None
        construct = self.site.construct
        waits = not (self.site.is_combined or self._has_nowait())
        trailing = self.site.comments_before(construct.last)
        if len(drafts) == 1 and drafts[0]:
            return lines(self._whole(drafts[0], units, waits), trailing)
        texts = [
            self._region(draft, closed=waits or run is not runs[-1]) if draft else self._fences(run)
            for run, draft in zip(runs, drafts, strict=True)
        ]
        body = lines(*texts, host.barrier() if waits and not drafts[-1] else "", trailing)
        return (
            self._in_parallel(lines(host.separator(), body), None)
            if self.site.is_combined
            else body
        )

    def _has_nowait(self) -> bool:
        directives = (self.site.construct.directive, self.site.construct.end)
        return any(each and each.clause("nowait") for each in directives)

    def _plan(self, units: Sequence[WorkUnit]) -> Draft:
        is_gcc = self.site.project.options.compiler == "gcc"
        number = self.site.block_number(units[0].statements[0]) if units else 1
        pieces = self._pieces[number] = self._pieces[number] + 1
        prefix = f"b{number}p{pieces}_" if pieces > 1 else f"b{number}_" * (number > 1)
        variables = NewVariables(
            self.site.file.source,
            marks_simd=is_gcc,
            prefix=prefix,
            rebinds=self.site.defaults_to_private,
        )
        planner = Planner(self.site, Draft(variables), self.original)
        for unit in units:
            planner.plan(unit)
        self.findings += planner.findings
        return planner.draft

    def _fences(self, units: Sequence[WorkUnit]) -> str:
        firsts = [unit.statements[0] for unit in units]
        return lines(
            *(lines(self.site.comments_before(each), self.original([each])) for each in firsts)
        )

    def _whole(self, draft: Draft, units: Sequence[WorkUnit], waits: bool) -> str:
        large = is_large(draft, self.site.project.options.min_parallel)
        large = None if large and hidden_intrinsics(self.site, large) else large
        steps = arranged(draft.steps)
        if self.site.is_combined and (text := self._parallel_do(draft, steps, large)):
            return text
        region = self._region(draft, closed=waits)
        if not (large and self._is_better_alone(draft, steps) and _can_be_copied(units)):
            return self._in_parallel(region, large) if self.site.is_combined else region
        alone = lines(*(self.original(unit.statements) for unit in units))
        if self.site.is_combined:
            region = self._in_parallel(region, None)
        else:
            alone = host.single(alone, "", waits)
        return statement.branch("if", [(large, region), (None, alone)])

    def _is_better_alone(self, draft: Draft, steps: Sequence[Step]) -> bool:
        """With small arrays, even a team of one spends its time on barriers and set-up."""
        clauses = self.site.construct.directive.clauses
        if any(each.name not in ("default", "shared", "nowait") for each in clauses):
            return False
        meets_often = sum(barriers(steps, closed=True)) > 2 or bool(draft.variables.held)
        sets_up = any(isinstance(step, Nest) and step.heavy for step in steps)
        return (meets_often or sets_up) and draft.trusts_compiler and not draft.variables.rebinds

    def _region(self, draft: Draft, *, closed: bool) -> str:
        body = _steps(draft.steps, draft.variables, closed=closed)
        return in_block(self.site, draft.variables, body)

    def _parallel_do(self, draft: Draft, steps: Sequence[Step], large: str | None) -> str | None:
        (nest, *rest), clauses = steps, self.site.construct.directive.clauses
        if rest or not isinstance(nest, Nest) or draft.variables.imports or draft.variables.rebinds:
            return None
        if not all(clause.name in (*_NEUTRAL, *_OF_TEAMS) for clause in clauses):
            return None
        text = _shared_loops(nest, draft.variables, True, "parallel", self._clauses(large))
        if hidden_intrinsics(self.site, text):
            return None
        return lines(nest.comments, in_block(self.site, draft.variables, text))

    def _in_parallel(self, body: str, large: str | None) -> str:
        return host.shared("parallel", self._clauses(large), body, True)

    def _clauses(self, large: str | None) -> str:
        directive = self.site.construct.directive
        kept = [each for each in directive.clauses if each.name not in ("if", *_OF_TEAMS)]
        conditions = [verbatim(", ".join(clause.items)) for clause in directive.clauses_named("if")]
        # Beside `.and.`, a function in the user's condition might not be called.
        if large and not any("(" in condition for condition in conditions):
            conditions.append(large)
        if len(conditions) > 1:
            conditions = [*map(spell.group, conditions)]
        return " ".join(
            filter(None, [*(verbatim(each.text) for each in kept), host.wake(conditions)])
        )


def _runs(units: Sequence[WorkUnit]) -> Iterator[list[WorkUnit]]:
    """Fences, and the pieces that are planned on their own."""
    for _, group in groupby(units, lambda unit: isinstance(unit, Fence)):
        run, length = list[WorkUnit](), 0
        for unit in group:
            if run and length + len(unit.statements) > LONGEST:
                yield run
                run, length = [], 0
            run.append(unit)
            length += len(unit.statements)
        yield run


def _can_be_copied(units: Sequence[WorkUnit]) -> bool:
    """gfortran 12 sometimes crashes on a FORALL that stands in `single`."""
    return not any(isinstance(unit, ArrayWork) and isinstance(unit.item, Indexed) for unit in units)


def _steps(plan: Sequence[Step], variables: NewVariables, *, closed: bool) -> str:
    steps, texts = arranged(plan), []
    for at, (step, waits) in enumerate(zip(steps, barriers(steps, closed=closed), strict=True)):
        holder = variables.holder if broadcasts(steps, at) else ""
        texts += [step.comments, _step(step, variables, waits, holder)]
    return lines(*texts)


def _step(step: Step, variables: NewVariables, waits: bool, holder: str) -> str:
    if isinstance(step, Nest):
        return _shared_loops(step, variables, waits)
    if isinstance(step, Once):
        return host.single(step.text, holder, waits, _own_indices(step.text, variables))
    if isinstance(step, Kept):
        return host.shared("workshare", "", step.text, waits)
    if isinstance(step, Choice):
        then, otherwise = (
            _steps(each, variables, closed=waits) for each in (step.then, step.otherwise)
        )
        return lines(step.text, statement.branch("if", [(step.condition, then), (None, otherwise)]))
    assert isinstance(step, Each)
    return lines(step.text, host.barrier() if waits else "")


def _own_indices(text: str, variables: NewVariables) -> list[str]:
    """An index cannot be an associate name, so each construct makes it private instead."""
    return loop_indices(text) if variables.rebinds else []


def _shared_loops(
    nest: Nest, variables: NewVariables, waits: bool, outer: str = "", clauses: str = ""
) -> str:
    loops = loops_for(nest, variables)
    name = " ".join(filter(None, [outer, "do", "simd" if loops.simd else ""]))
    private = loops.private if outer else _own_indices(loops.text, variables)[loops.depth :]
    own = host.loop_clauses(loops.depth, nest.in_order, private)
    return host.shared(name, " ".join(filter(None, [own, clauses])), loops.text, waits)
