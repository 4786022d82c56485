"""Share array statements and DO CONCURRENT loops that have no directive.

    a = s*b      ->    s2s_share = .false.
                       !$ if (size(a) >= 4096) s2s_share = <no team is running, and threads exist>
                       if (s2s_share) then
                         !$omp parallel do
                         do k = 1, size(a,2)
                           a(:,k) = s*b(:,k)
                         end do
                       else
                         a = s*b
                       end if

`candidates` finds them and `trial` judges each. Neighbours form a run, for rewrites/array_code.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.code import Piece, Verbatim, lines
from s2s.emit.edits import joined_at_semicolons
from s2s.emit.fortran import span_of
from s2s.emit.layout.text import as_comment
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.source import SourceFile
from s2s.rewrites.array_code import placing
from s2s.rewrites.array_code import rules as verdicts
from s2s.rewrites.array_code.declaring import Homes
from s2s.rewrites.array_code.device.offload import offloaded, plain_kernels
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.new_team import TeamGuard, require_room_for_a_team
from s2s.rewrites.array_code.on_host import HostLowering
from s2s.rewrites.array_code.spelling import statement
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.share_arrays import porting, rules
from s2s.rewrites.share_arrays.candidates import Candidate, Finder
from s2s.rewrites.share_arrays.concurrent import serial
from s2s.rewrites.share_arrays.trial import Run, Work, try_out

_LONGEST_RUN = 40  # statements
_STAYS = "it stays on one thread"


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    files = map(project.analysis(FortranProgram).file, sources)
    return Outcome.of(_Rewriter(project, file).outcome() for file in files)


class _Rewriter:
    def __init__(self, project: Project, file: FortranFile) -> None:
        self.project, self.file = project, file
        self._homes, self._outcome = Homes(), Outcome()
        self._has_room: dict[object, bool] = {}

    def outcome(self) -> Outcome:
        ports = porting.is_asked_for(self.project)
        candidates = Finder(self.project, self.file, by_array=ports).candidates()
        for works in _runs([*filter(None, map(self._judged, candidates))]):
            if ports and self._port(works):
                continue
            for large in _runs([each for each in works if not each.candidate.is_small]):
                try:
                    self._lower(large)
                except Refusal as why:
                    why.cause = why.cause.removeprefix(verdicts.STAYS)
                    for each in large:
                        self._miss(each.candidate, why)
        edits = [*self._outcome.edits, *self._homes.edits()]
        self._outcome.edits = joined_at_semicolons(self.file.source, edits)
        return self._outcome

    def _judged(self, candidate: Candidate) -> Work | None:
        region = Run(self.project, self.file, candidate.statements)
        findings = self._outcome.findings
        if candidate.is_small:  # worth no remark
            with suppress(Refusal):
                require_room_for_a_team(region)
                work = None if candidate.is_off else try_out(candidate, self.project, self.file)
                return work if work and not work.inexact else None
            return None
        if candidate.is_off:
            message = "a comment turns share-arrays off here"
            findings.append(region.finding(rules.TURNED_OFF, region.first, message))
            return None
        try:
            if not self._may_start_team(region):
                return None
            work = try_out(candidate, self.project, self.file)
        except Refusal as why:
            self._miss(candidate, why)
            return None
        if work and (obstacle := work.inexact):
            work.notes[:] = [str(obstacle)]
            findings.append(work.finding(self.file, obstacle.rule or rules.NOT_SHARED, _STAYS))
            return None
        return work

    def _may_start_team(self, region: Run) -> bool:
        procedure = region.scope_at(region.first).procedure
        if procedure not in self._has_room:
            self._has_room[procedure] = True
            try:
                require_room_for_a_team(region)
            except Refusal as why:
                self._has_room[procedure] = False
                message = f"array statements stay as they are: {why}"
                self._outcome.findings.append(region.finding(rules.NO_TEAM, region.first, message))
        return self._has_room[procedure]

    def _miss(self, candidate: Candidate, why: Refusal) -> None:
        span = span_of(self.file, candidate.statements[0])
        self._outcome.findings.append(rules.NOT_SHARED.on(span, f"{_STAYS}: {why}"))

    def _port(self, works: Sequence[Work]) -> bool:
        """If not, each statement keeps the reason for its remark."""
        if not any(each.rank for each in works):
            return False
        region, units = self._region(works), [each.unit for each in works]
        region.keeps_original = False
        try:
            text = plain_kernels(region, region.original, units, porting.Port(region).settled)
            self._replace(region, works, text)
        except Refusal as why:
            for each in works:
                each.notes.append(f"keep-resident cannot hold its arrays, as {why}")
            return False
        lead = "the device shares it, in a kernel without a guard"
        self._outcome.findings += (each.finding(self.file, rules.OFFLOADED, lead) for each in works)
        return True

    def _region(self, works: Sequence[Work]) -> Run:
        first, last = works[0].candidate.statements[0], works[-1].candidate.statements[-1]
        own = self.file.statements[first.index : last.index + 1]
        region = Run(self.project, self.file, _with_kernels_lines(self.file, own))
        region.keeps_order = not self.project.options.inexact
        return region

    def _replace(self, region: Run, works: Sequence[Work], text: Piece) -> None:
        if condition := works[0].candidate.condition:
            whole = self.file.statements[works[0].unit.statements[0].index]
            comments = map(as_comment, whole.comments)
            text = lines(*comments, statement.branch("if", [(Verbatim(condition), text)]))
        self._outcome.edits.append(placing.replacement(region, text))

    def _lower(self, works: Sequence[Work]) -> None:
        region, own = self._region(works), [e for work in works for e in work.candidate.statements]
        units, loop, options = [each.unit for each in works], works[0].loop, self.project.options

        is_plain = loop and not loop.can_stay
        if is_plain and (home := self._homes.of(region)) and home.saves_all:
            cause = "under a bare `save`, a team that calls it would share the new indices"
            raise Refusal(cause, "name the variables to save")

        def otherwise(draft: Draft) -> Piece:
            return serial(draft) if is_plain else region.original(own)

        placing.replacement(region, common.separator())  # may refuse, before anything is declared
        guard = TeamGuard(region, otherwise)
        lowering = HostLowering(region, region.original, self._homes, guard=guard)
        text, notes, shims = lowering.text(units), [], set[str]()
        assert text
        rule, lead = rules.SHARED, "a new team shares it"
        if options.offload:
            text, findings, shims = offloaded(region, lowering, units, text)
            notes = [each for each in findings if each.rule is verdicts.STAYS_ON_HOST]
            rule, lead = (rule, lead) if notes else (rules.OFFLOADED, "the device shares it")
        self._replace(region, works, text)
        self._outcome.findings += (each.finding(self.file, rule, lead) for each in works)
        self._outcome.findings += (replace(each, rule=rules.STAYS_ON_HOST) for each in notes)
        self._outcome.shims |= shims


def _runs(works: Sequence[Work]) -> Iterator[list[Work]]:
    run_: list[Work] = []
    for work in works:
        if run_ and not _joins(run_, work.candidate):
            yield run_
            run_ = []
        run_.append(work)
    yield from filter(None, [run_])


def _joins(works: Sequence[Work], candidate: Candidate) -> bool:
    first, last = works[0].candidate, works[-1].candidate
    return (
        not (last.stands_alone or candidate.stands_alone)
        and candidate.statements[0].index == last.statements[-1].index + 1
        and candidate.statements[-1].index - first.statements[0].index < _LONGEST_RUN
    )


def _with_kernels_lines(file: FortranFile, own: Sequence[Statement]) -> Sequence[Statement]:
    """With `!$acc kernels` and its end, if they enclose just these statements."""
    around = [file.statements[at:][:1] for at in (own[0].index - 1, own[-1].index + 1)]
    texts = [e[0].text.lower().replace(" ", "") if e and e[0].kind == "acc" else "" for e in around]
    is_enclosed = texts[0].startswith("kernels") and texts[1] == "endkernels"
    return [*around[0], *own, *around[1]] if is_enclosed else own
