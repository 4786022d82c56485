"""An orphaned construct that assigns its procedure's locals gets a team where none is running.

In a team each thread has its own locals, so there it runs as written.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from s2s.analysis.arrays.dependence import ANYTHING
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece
from s2s.parsers.fortran.nesting import role_in
from s2s.parsers.fortran.syntax import Name
from s2s.remarks import Finding
from s2s.rewrites.array_code import placing
from s2s.rewrites.array_code.body import ArrayWork, Fence, WorkUnit, action_of
from s2s.rewrites.array_code.declaring import Homes
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.new_team import (
    TeamGuard,
    require_no_thread_data,
    require_room_for_a_team,
)
from s2s.rewrites.array_code.on_host import HostLowering
from s2s.rewrites.array_code.site import Site
from s2s.rewrites.array_code.steps import Kept
from s2s.rewrites.workshare.hazards import miscompiled

_ONLY_ALONE = "; it assigns locals, so the construct starts a team, and in one runs as written"


def with_own_team(
    orphan: Site, units: Sequence[WorkUnit], homes: Homes
) -> tuple[Piece, list[Finding]] | None:
    """None if the construct has to stay as it is."""
    is_plain = all(isinstance(each, ArrayWork | Fence) for each in units)
    is_whole = [*placing.own_statements(orphan)] == [*orphan.body]
    has_label = any(e.label or ((role := role_in(e)) and role.name) for e in orphan.body)
    if orphan.team or orphan.is_in_parallel or has_label or not (is_plain and is_whole):
        return None
    if _is_only_called_in_teams(orphan):
        return None
    site = Site(orphan.project, orphan.construct)
    site.starts_team, site.waits = True, False
    original = site.style.nested(site.style.original(site.first, site.last))

    def guard(drafts: Sequence[Draft], text: Piece) -> Piece:
        for draft in drafts:
            require_no_thread_data(draft, site.project)
            if any(isinstance(step, Kept) for step in draft.steps):
                raise Refusal("a team might get wrong what s2s cannot analyse")
            if any(ANYTHING in step.writes for step in draft.steps) and _reads_an_optional(site):
                raise Refusal("flang 22 crashes if a team passes on an absent array")
        return TeamGuard(site, lambda _: original, is_cure=any(miscompiled(orphan)))(drafts, text)

    lowering = HostLowering(site, partial(placing.original, site, edits=()), homes, guard=guard)
    try:
        require_room_for_a_team(site)
        text = lowering.text(units)
    except Refusal:
        return None
    findings = [replace(each, message=each.message + _ONLY_ALONE) for each in lowering.findings]
    return (text, findings) if text else None


def _reads_an_optional(site: Site) -> bool:
    scope = site.scope_at(site.first)
    nodes = (node for each in filter(None, map(action_of, site.body)) for node in each.value.walk())
    symbols = (scope.find(each.name) for each in nodes if isinstance(each, Name))
    return any(each and each.rank and each.has("optional") for each in symbols)


def _is_only_called_in_teams(orphan: Site) -> bool:
    """Then nothing would be gained, and the user needs the warning."""
    function = orphan.links.function(orphan.scope_at(orphan.first))
    sites = orphan.project.analysis(CallGraph).callers(function) if function else ()
    return bool(sites) and all(
        any("parallel" in each.words for each in site.caller.constructs_around(site.statement))
        for site in sites
    )
