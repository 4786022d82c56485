"""Lower array syntax in workshare constructs to `single` and `do` constructs, or to kernels.

    !$omp parallel workshare            !$omp parallel do if(size(a) >= 4096)
    a = s*b                       ->    do k = 1, size(a,2)
    !$omp end parallel workshare          a(:,k) = s*b(:,k)
                                        end do

This finds the constructs; rewrites/array_code lowers their statements.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece
from s2s.emit.fortran import span_of
from s2s.parsers.fortran.constructs import construct_at
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.array_code import openacc, placing
from s2s.rewrites.array_code import rules as verdicts
from s2s.rewrites.array_code.body import WorkUnit, units_of
from s2s.rewrites.array_code.declaring import Homes
from s2s.rewrites.array_code.legality import (
    require_shared_targets,
    require_whole_directives,
    unsettled_directive,
)
from s2s.rewrites.array_code.new_team import FLAG, is_guarded
from s2s.rewrites.array_code.on_host import HostLowering
from s2s.rewrites.array_code.site import Site, is_workshare
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.suppression import is_turned_off
from s2s.rewrites.workshare import orphans, rules
from s2s.rewrites.workshare.hazards import miscompiled


def run(sources: Sequence[SourceFile], project: Project) -> Outcome:
    return Outcome.of(_rewrite(source, project) for source in sources)


def _rewrite(source: SourceFile, project: Project) -> Outcome:
    file, outcome = project.analysis(FortranProgram).file(source), Outcome()
    done_from, homes = len(file.statements), Homes()
    # From the end, so that a nested construct is done before the one that holds it.
    for statement in reversed(file.statements):
        if not is_workshare(statement) or is_guarded(file, statement, FLAG):
            continue
        if "${" in statement.text:
            outcome.findings.append(unsettled_directive(file, statement).finding)
            continue
        construct = construct_at(file, statement)
        assert construct
        site = Site(project, construct)
        if openacc.is_kept_original(site):
            continue
        if _is_turned_off(site):
            message = "a comment turns the workshare pass off here"
            outcome.findings.append(site.finding(rules.TURNED_OFF, statement, message))
            continue
        if construct.directive.words[-1] == "workshare":
            outcome.findings += miscompiled(site)
        if statement.index >= done_from:
            continue
        try:
            done_from = min(done_from, _lower(site, homes, outcome).first.index)
        except Refusal as refusal:
            _report(site, refusal, outcome)
    outcome.edits += homes.edits()
    outcome.findings = [
        replace(each, rule=rules.FOR_VERDICT.get(each.rule, each.rule)) for each in outcome.findings
    ]
    return outcome


def _is_turned_off(site: Site) -> bool:
    constructs = filter(None, (site.construct, site.target))
    return any(is_turned_off(site.file.source, c.first.start, rules.PASS) for c in constructs)


def _lower(site: Site, homes: Homes, outcome: Outcome) -> Site:
    """Returns the site that was dealt with, which may be a target region around this one."""
    require_whole_directives(site)
    units = units_of(site.file, placing.own_statements(site))
    if site.target:
        return _in_target(site, Site(site.project, site.target), units, homes, outcome)
    if site.construct.directive.words[-1] == "workdistribute":
        site = _league_of(site)
    try:
        require_shared_targets(site, units)
    except Refusal:
        if not (lowered := orphans.with_own_team(site, units, homes)):
            raise
        _apply(site, *lowered, outcome)
        return site
    lowering = HostLowering(site, partial(placing.original, site, edits=outcome.edits), homes)
    text, findings = lowering.text(units), lowering.findings
    if text and site.project.options.offload and site.starts_team:
        from s2s.rewrites.array_code.device.offload import offloaded

        text, findings, shims = offloaded(site, lowering, units, text)
        outcome.shims |= shims
    _apply(site, text, findings, outcome)
    return site


def _league_of(site: Site) -> Site:
    """The `teams` construct of a `workdistribute` on the host."""
    teams, construct = site.team, site.construct
    if teams and teams.directive.words[0] == "teams":
        is_all = teams.body and (teams.body[0], teams.body[-1]) == (construct.first, construct.last)
        if teams is construct or is_all:
            return Site(site.project, teams)
    message = f"{verdicts.STAYS}it is not the whole of a `teams` region"
    raise site.refusal(rules.UNCLEAR_STRUCTURE, construct.first, message)


def _in_target(
    site: Site, target: Site, units: Sequence[WorkUnit], homes: Homes, outcome: Outcome
) -> Site:
    from s2s.rewrites.array_code.device.in_target import TargetLowering
    from s2s.rewrites.array_code.device.region import region_of

    is_workshare = site.construct.directive.words[-1] == "workshare"
    if is_workshare:
        require_shared_targets(site, units)
    original = partial(placing.original, site, edits=outcome.edits)
    try:
        kernels = TargetLowering(region_of(target), original)
        text: Piece | None = kernels.text()
    except Refusal as obstacle:
        cause = str(obstacle)
    else:
        _apply(target, text, kernels.findings, outcome)
        return target
    if not is_workshare or site.construct is target.construct:
        message = f"{verdicts.STAYS}{cause}"
        raise site.refusal(rules.NOT_ON_DEVICE, site.construct.first, message)
    lowering = HostLowering(site, original, homes)
    text = lowering.text(units)
    findings = [
        replace(each, rule=rules.NOT_ON_DEVICE, message=f"only one team shares it: {cause}")
        if each.rule is verdicts.SHARED
        else each
        for each in lowering.findings
    ]
    _apply(site, text, findings, outcome)
    return site


def _apply(site: Site, text: Piece | None, findings: Sequence[Finding], outcome: Outcome) -> None:
    if text:
        edits = placing.edits_for(site, text)
        replaced = range(edits[0].start, edits[0].end)
        outcome.edits[:] = [edit for edit in outcome.edits if edit.start not in replaced] + edits
    outcome.findings += findings


def _report(site: Site, refusal: Refusal, outcome: Outcome) -> None:
    """Each array statement gets a remark, and the cause gets one if it is a warning."""
    cause = refusal.under(rules.UNCLEAR_STRUCTURE, span_of(site.file, site.construct.first))
    statements = site.array_statements(site.construct.body)
    if cause.rule.kind != "missed" or not statements:
        outcome.findings.append(cause)
    rule = cause.rule if cause.rule.kind == "missed" else rules.UNCLEAR_STRUCTURE
    for each in statements:
        is_placed = each.start == cause.offset or rule is rules.NOT_ON_DEVICE
        place = "" if is_placed else f" (line {site.file.source.line_of(cause.offset)})"
        outcome.findings.append(site.finding(rule, each, cause.message + place))
