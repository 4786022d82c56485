"""Plan one candidate on its own, to learn whether it can be shared and what that may gain."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.fortran.typing import describe
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece
from s2s.emit.layout import verbatim
from s2s.parsers.fortran.syntax import (
    Apply,
    Assignment,
    Expr,
    FortranFile,
    FortranSyntaxError,
    Operation,
    Statement,
)
from s2s.remarks import Finding, Rule
from s2s.rewrites.array_code import placing
from s2s.rewrites.array_code import rules as verdicts
from s2s.rewrites.array_code.body import ArrayWork, Unread, assignments_in, units_of
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.new_team import require_no_thread_data
from s2s.rewrites.array_code.planning import Planner
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.steps import STRIP, Once
from s2s.rewrites.array_code.variables import Names, NewVariables
from s2s.rewrites.share_arrays.candidates import Candidate, least_size
from s2s.rewrites.share_arrays.concurrent import Concurrent
from s2s.rewrites.share_arrays.exactness import require_same_bits

_CALLS = re.compile(r"(?i)sqrt|exp|log|sin|cos|tanh?|abs|m(in|ax)(val)?|merge|sum|(c|eo)shift|sign")


class Run(Region):
    """Statements without a directive. The action of a one-line IF stands for the whole IF."""

    keeps_original = True  # with the comments between its statements

    def scope_at(self, statement: Statement) -> Scope:
        return super().scope_at(self.file.statements[statement.index])

    def comments_before(self, statement: Statement) -> Piece:
        is_first = statement.index <= self.first.index + (self.first.kind == "acc")
        return "" if self.keeps_original or is_first else super().comments_before(statement)

    def original(self, statements: Sequence[Statement]) -> str:
        if statements[0] is self.file.statements[statements[0].index]:
            return placing.original(self, statements, ())
        return verbatim(statements[0].text)


@dataclass(frozen=True)
class Work:
    candidate: Candidate
    unit: ArrayWork
    loop: Concurrent | None
    rank: int
    notes: list[str]
    inexact: Refusal | None = None

    def finding(self, file: FortranFile, rule: Rule, lead: str) -> Finding:
        operations = sum(_operations(each.value) for each in assignments_in(self.unit.item))
        loops = self.candidate.loops
        facts = f"rank {self.rank}, operations for each element {operations}, loop depth {loops}"
        message = "; ".join([f"{lead} ({facts})", *self.notes])
        gain = 100**self.rank * 10**loops * (1 + operations)
        return replace(rule.at(file.source.path, self.unit.statements[0].start, message), gain=gain)


def _operations(expr: Expr) -> int:
    """By its looks, which is enough for a guess. Subscripts do not count."""
    if isinstance(expr, Apply) and not _CALLS.fullmatch(expr.base.text):
        return 0
    return isinstance(expr, Operation | Apply) + sum(map(_operations, expr.children))


def try_out(candidate: Candidate, project: Project, file: FortranFile) -> Work | None:
    """None if it turns out to be small. Raises Refusal."""
    region = Run(project, file, candidate.statements)
    scope = region.scope_at(region.first)
    draft = Draft(NewVariables(Names(file.source)), project.options.tune, region.hides)
    region.keeps_original = False
    try:
        loop = Concurrent(region) if candidate.is_loop else None
    except FortranSyntaxError:
        raise Refusal("s2s cannot read its header") from None
    unit = loop.unit if loop else units_of(file, candidate.statements)[0]
    if isinstance(unit, Unread):
        raise Refusal(unit.cause, unit.cure)
    if not isinstance(unit, ArrayWork):
        raise Refusal("it is not plain array syntax")
    # One thread can do the sum for an array statement. In a scalar one nothing would be left.
    is_scalar = isinstance(unit.item, Assignment) and not describe(unit.item.target, scope).rank
    region.keeps_order = not (is_scalar or project.options.inexact)
    planner = Planner(region, draft, region.original)
    planner.plan(unit)
    for each in planner.findings:
        if each.rule is verdicts.ONE_UNIT:
            return None
        if each.rule is not verdicts.SHARED:
            raise Refusal(planner.causes[each])
    is_serial = all(isinstance(step, Once) for step in draft.steps)
    if not candidate.is_small and (is_serial or _is_small(draft, candidate, project)):
        return None
    _require_movable(region)
    require_no_thread_data(draft, project)
    notes = [
        each
        for each in dict.fromkeys(draft.notes)
        if not each.startswith(("as written", "the team"))
    ]
    rank = max((len(each or ()) for each in draft.workloads), default=0)
    work = Work(candidate, unit, loop, rank, notes)
    try:
        if loop:
            loop.require_same_bits()
        else:
            require_same_bits(region, unit.item, scope)
    except Refusal as why:
        return replace(work, inexact=why)
    return work


def _is_small(draft: Draft, candidate: Candidate, project: Project) -> bool:
    """Of loops. The finder has measured the other statements."""
    if not candidate.is_loop and "forall" not in candidate.statements[0].text.lower():
        return False
    least = least_size(project) // (STRIP if None in draft.workloads else 1)
    sizes = ([axis.estimate for axis in axes] for axes in draft.workloads if axes)
    return all(None not in each and prod(e or 0 for e in each) < max(least, 2) for each in sizes)


def _require_movable(region: Region) -> None:
    if any(each.label for each in region.body):
        raise Refusal("it has a label", "put the label on a `continue`")
    earlier = region.file.statements[region.first.index - 1]
    if region.first.index and earlier.kind == "hint":
        raise Refusal("a compiler directive belongs to it")
