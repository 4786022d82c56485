"""Render the plan for a region as `parallel`, `do` and `single` constructs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

from s2s.analysis.refusal import Refusal
from s2s.emit.code import Joined, Piece, Verbatim, infix, lines
from s2s.parsers.fortran.syntax import Statement
from s2s.remarks import Finding
from s2s.rewrites.array_code import rules
from s2s.rewrites.array_code.allocations import Allocations
from s2s.rewrites.array_code.body import LONGEST, Fence, WorkUnit
from s2s.rewrites.array_code.declaring import Home, Homes, hidden_intrinsics, in_block, without_size
from s2s.rewrites.array_code.draft import Draft, Style
from s2s.rewrites.array_code.looping import (
    awkward_bounds,
    by_elements,
    by_extent,
    gains_by_elements,
    gains_from_zero,
    loops_for,
    may_be_short,
    with_plain_bounds,
)
from s2s.rewrites.array_code.own_scalars import worth_copying
from s2s.rewrites.array_code.planning import Planner
from s2s.rewrites.array_code.schedule import arranged, barriers, broadcasts, peeled, stores_ahead
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import branch, clause, host
from s2s.rewrites.array_code.steps import Choice, Each, Kept, Nest, Once, Step, reduction_clauses
from s2s.rewrites.array_code.variables import Names, NewVariables, Sharer, variables_in
from s2s.rewrites.array_code.workload import NEVER, is_large

_PASSIVE = frozenset(["default", "shared", "proc_bind"])  # serial code can do without these
_NEUTRAL = _PASSIVE | {"if", "num_threads", "copyin"}  # the same on `parallel do` as on `parallel`
_UNLISTING = _NEUTRAL - {"shared"}  # beside these, a shared variable is free for `firstprivate`
_OF_TEAMS = frozenset(["num_teams", "thread_limit"])  # on the host, one team stands for a league


@dataclass(frozen=True)
class _Team:
    """What is added to the user's clauses."""

    large: Piece | None = None  # the test that there is enough work
    scalars: Sequence[Piece] = ()  # of which each thread gets a copy


@dataclass
class HostLowering:
    region: Region
    original: Callable[[Sequence[Statement]], str]
    homes: Homes
    findings: list[Finding] = field(default_factory=list)
    # Puts the code for these plans under a test, in place of the `if` clause.
    guard: Callable[[Sequence[Draft], Piece], Piece] | None = None

    def text(self, units: Sequence[WorkUnit]) -> Piece | None:
        """None if there is nothing to change. Its variables are added to `homes`."""
        region, home = self.region, self.homes.of(self.region)
        cause = "declarations cannot be added to its procedure"
        if home:
            text = self._lowered(units, home, self._sharer(home))
            if not text or not (hidden := hidden_intrinsics(region, text)):
                is_own = self._sharer(home) == "threads"
                return text and home.adopt(text, region, threadprivate=is_own)
            cause = f"the program's own `{hidden[0]}` hides the intrinsic that it needs"
        names = Names(region.file.source)
        try:
            if region.is_in_parallel:  # where nvfortran rejects a block
                raise Refusal(cause)
            text = self._lowered(units, names, "team" if region.starts_team else "nobody")
            return text and in_block(region, names, text)
        except Refusal as obstacle:
            message = f"{rules.STAYS}{obstacle}"
            raise region.refusal(rules.UNCLEAR_STRUCTURE, region.first, message) from None

    def _sharer(self, home: Home) -> Sharer:
        region = self.region
        if region.starts_team and not (region.is_in_parallel or region.target or home.saves_all):
            return "team"
        return "nobody" if region.target or home.bars_threadprivate else "threads"

    def _lowered(self, units: Sequence[WorkUnit], names: Names, sharer: Sharer) -> Piece | None:
        region, runs = self.region, [*_runs(units)]
        self._variables, self.findings = NewVariables(names, sharer), []
        drafts = [None if isinstance(run[0], Fence) else self._plan(run) for run in runs]
        if all(isinstance(step, Kept) for draft in drafts if draft for step in draft.steps):
            return None
        if len(drafts) == 1 and drafts[0] and region.starts_team:
            text = lines(self._with_team(drafts[0], units), region.last_comments)
        else:
            plans = [None if draft is None else arranged(draft.steps) for draft in drafts]
            texts = [
                self._as_written(run)
                if steps is None
                else self._steps(steps, closed=region.waits or run is not runs[-1])
                for run, steps in zip(runs, plans, strict=True)
            ]
            if (
                drafts[0]
                and not region.starts_team
                and stores_ahead(drafts[0].steps, plans[0] or ())
            ):
                texts.insert(0, host.barrier())  # a slow thread may still be reading it
            barrier = host.barrier() if region.waits and not drafts[-1] else ""
            text = lines(*texts, barrier, region.last_comments)
            text = self._in_parallel(text, _Team()) if region.starts_team else text
        text = self.guard([*filter(None, drafts)], text) if self.guard else text
        return without_size(text) if region.hides("size") else text

    def _plan(self, units: Sequence[WorkUnit]) -> Draft:
        compiler = self.region.project.options.compiler
        in_strips = len(units) == 1 and not compiler
        style = Style(is_for_flang=compiler == "llvm", moves_in_strips=in_strips)
        draft, findings = self._drafted(units, style)
        self.findings += findings
        if draft.tunes and (steps := arranged(draft.steps)):
            best = self._fastest(units, steps, style)
            draft.steps = draft.steps if best is steps[-1] else [*steps[:-1], best]
        return draft

    def _fastest(self, units: Sequence[WorkUnit], steps: Sequence[Step], style: Style) -> Step:
        """What takes the place of the last step, once other plans have been tried."""
        best = steps[-1]
        from_zero = style.is_for_flang and gains_from_zero(steps)
        if from_zero or gains_by_elements(steps):
            of_elements = replace(style, avoids_slices=True, counts_from_zero=from_zero)
            other, _ = self._drafted(units, of_elements)
            best = by_elements(steps, arranged(other.steps))
        if self.region.project.options.compiler and may_be_short(steps):
            other, _ = self._drafted(units, replace(style, avoids_last=True))
            best = by_extent(steps, arranged(other.steps), best)
        return best

    def _drafted(self, units: Sequence[WorkUnit], style: Style) -> tuple[Draft, list[Finding]]:
        region = self.region
        draft = Draft(self._variables, region.project.options.tune, region.hides, style=style)
        draft.reduces_in_place = region.shares_its_targets
        draft.allocated = cache(Allocations(region).bounds)
        planner = Planner(region, draft, self.original)
        for unit in units:
            planner.plan(unit)
        return draft, planner.findings

    def _as_written(self, units: Sequence[WorkUnit]) -> Piece:
        before = self.region.comments_before
        return lines(*(lines(before(u.statements[0]), self.original(u.statements)) for u in units))

    def _with_team(self, draft: Draft, units: Sequence[WorkUnit]) -> Piece:
        """What one thread does at either end stays outside the parallel region."""
        clauses = {each.name for each in self.region.clauses} - _OF_TEAMS
        steps, peels = (
            arranged(draft.steps),
            clauses <= _PASSIVE and self._variables.sharer == "team",
        )
        before, steps, after = peeled(steps) if peels else ([], steps, [])
        least = 0 if self.guard else self.region.project.options.min_parallel
        large = is_large(draft, steps, least)
        if large and {*hidden_intrinsics(self.region, large)} - {"size"}:
            large = None
        if large == NEVER and clauses <= _PASSIVE and all(isinstance(s, Nest) for s in draft.steps):
            self.findings = [*map(_too_small, self.findings)]
            return self._as_written(units)
        team = _Team(large, worth_copying(self.region, steps) if clauses <= _UNLISTING else [])
        if len(steps) == 1 and isinstance(steps[0], Nest) and self._combines(steps[0], clauses):
            text = lines(steps[0].comments, self._loops(steps[0], True, team))
        elif steps:
            text = self._in_parallel(self._steps(steps, closed=False), team)
        else:
            text = ""
        return lines(_serial(before), text, _serial(after))

    def _combines(self, nest: Nest, clauses: set[str]) -> bool:
        is_listed = bool(nest.reductions) and bool(clauses & {"default", "shared"})
        return clauses <= _NEUTRAL and not is_listed and not awkward_bounds(nest)

    def _in_parallel(self, body: Piece, team: _Team) -> Piece:
        return host.construct("parallel", self._team_clauses(body, team), body, True)

    def _team_clauses(self, body: Piece, team: _Team, modifier: str = "") -> list[Piece]:
        given = self.region.clauses
        clauses: list[Piece] = [
            Verbatim(each.text) for each in given if each.name not in ("if", *_OF_TEAMS)
        ]
        if self._variables.sharer == "team":
            has_default = any(each.name == "default" for each in given)
            clauses.append(clause("shared", variables_in(body, "shared", "array") * has_default))
            clauses.append(clause("private", variables_in(body, "private")))
        clauses.append(clause("firstprivate", team.scalars))
        texts = [", ".join(each.items) for each in given if each.name == "if"]
        tests: list[Piece] = [Joined((Verbatim(each),), is_primary=False) for each in texts]
        # Beside `.and.`, a function in the user's condition might not be called.
        tests += [team.large] if team.large and not any("(" in each for each in texts) else []
        return [*clauses, clause("if", [infix("&&", *tests)] if tests else [], modifier)]

    def _steps(self, steps: Sequence[Step], *, closed: bool) -> Piece:
        copied = [broadcasts(steps, at) for at in range(len(steps))]
        copied = copied if self._variables.sharer == "threads" else [[] for _ in steps]
        is_terse = not self.region.project.options.tune  # `nowait` costs a line, and gains little
        meets = [
            bool(c) or (is_terse and isinstance(s, Nest))
            for s, c in zip(steps, copied, strict=True)
        ]
        meets[-1] &= closed or self.region.starts_team or bool(copied[-1])
        waits = barriers(steps, meets, closed=closed)
        return lines(
            *(
                lines(each[0].comments, self._step(*each))
                for each in zip(steps, waits, copied, strict=True)
            )
        )

    def _step(self, step: Step, waits: bool, copied: list[str]) -> Piece:
        if isinstance(step, Nest):
            return self._loops(step, waits)
        if isinstance(step, Once):
            private = clause("private", variables_in(step.text, "index"))
            return host.single(private, step.text, copied, waits)
        if isinstance(step, Kept):
            return host.construct("workshare", [], step.text, waits)
        if isinstance(step, Choice):
            then, otherwise = (
                self._steps(arranged(each), closed=waits) for each in (step.then, step.otherwise)
            )
            return lines(step.text, branch("if", (step.condition, then), (None, otherwise)))
        assert isinstance(step, Each)
        return lines(step.text, host.barrier() if waits else "")

    def _loops(self, nest: Nest, waits: bool, team: _Team | None = None) -> Piece:
        """With `team`, the directive also starts that."""
        options = self.region.project.options
        bounds, nest = with_plain_bounds(nest, self._variables)
        # Only GCC both needs `simd` and always builds it.
        loops = loops_for(
            nest, self._variables, marks_simd=options.compiler == "gcc", tiles=options.tune
        )
        name = "parallel " * bool(team) + "do" + " simd" * loops.simd
        # In turns, a thread that gets one trip more than another gets the short one.
        in_turns = options.tune and nest.is_coarse
        schedule = "schedule(static)" if nest.in_order else "schedule(static, 1)" * in_turns
        clauses = [*loops.clauses, schedule, *reduction_clauses(nest)]
        if team:
            clauses += self._team_clauses(loops.text, team, "parallel" * loops.simd)
        return lines(bounds, host.loops(name, clauses, loops.text, waits))


def _serial(steps: Sequence[Step]) -> Piece:
    return lines(*(lines(step.comments, step.text) for step in steps))


def _too_small(finding: Finding) -> Finding:
    message = "it has too few elements to wake a team, so its directives go"
    is_shared = finding.rule is rules.SHARED
    return replace(finding, rule=rules.ONE_UNIT, message=message) if is_shared else finding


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
