"""Whether a plain host loop means the same as the region, and with which clauses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import is_reusable
from s2s.analysis.flow import Flow
from s2s.analysis.model import Clause, Construct, Expr, Label, Loop, Name, Variable
from s2s.analysis.openmp.clauses import COPIED_OUT, COPYING, REFERRED, leaves_taking, shared_loops
from s2s.analysis.places import Place
from s2s.analysis.sizes import constant_of
from s2s.parsers.conditionals import changes_macros
from s2s.rewrites.offload_guard.data import OutsideData
from s2s.rewrites.offload_guard.legality import is_constant
from s2s.rewrites.offload_guard.region import TargetRegion, listed

_LEAVES = ("target", "teams", "distribute", "parallel", "for", "do", "loop", "simd")
_OF_SIMD = {"safelen", "simdlen", "aligned", "nontemporal"}
_KEPT = {*COPYING, *_OF_SIMD, "collapse", "schedule", "order"}
# These only place data or threads, or say what holds on a host loop without them.
_DROPPED = {"map", "device", "defaultmap", "shared", "proc_bind"}
_LIMITS = ("num_teams", "thread_limit", "num_threads")
_INCLUDE = re.compile(r"^[ \t]*include\b", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class HostCopy:
    """One thread is right for any parallel loop, and a loop may count on having only one. So the
    copy starts threads only if all `conditions` hold, and all `limits` are more than 1."""

    loop: Loop
    simd: bool
    clauses: tuple[Clause, ...]
    snapshots: tuple[str, ...]
    conditions: tuple[Expr, ...]
    limits: tuple[Expr, ...]
    simd_condition: Expr | None


def obstacle_to_copying(region: TargetRegion, data: OutsideData) -> str | None:
    return next(_obstacles(region, data), None)


def plan_copy(region: TargetRegion) -> HostCopy:
    assert region.loop
    innermost = region.chain[-1]
    limits = (item for each in region.chain for item in each.items(*_LIMITS))
    simd = "simd" in innermost.words and not _is_safer_without_simd(region)
    return HostCopy(
        loop=region.loop,
        simd=simd,
        clauses=innermost.named(*(_KEPT if simd else _KEPT - _OF_SIMD)),
        snapshots=tuple(map(region.name_of, _snapshots(region))),
        conditions=tuple(_conditions(region, "teams", "parallel")),
        limits=tuple(each for each in limits if not each.text.isdigit()),
        simd_condition=next(_conditions(region, "simd"), None) if simd else None,
    )


def _is_safer_without_simd(region: TargetRegion) -> bool:
    """At -O1, clang 22 can lose terms of a reduction in `parallel for simd`."""
    innermost = region.chain[-1]
    needs_it = any(each.name == "ordered" for each in region.constructs)
    return bool(innermost.named("reduction")) and not (region.is_fortran or needs_it)


def _snapshots(region: TargetRegion) -> Iterator[Variable]:
    """The scalars that the region reads a copy of, and may write under a mapped name."""
    aliasing, function = region.project.analysis(Aliasing), region.function
    written = {place.root for place in region.effects.writes}
    mapped = [place for root in written for place, _ in region.mapped.get(root, ())]
    own = listed(region.chain[-1:], *COPYING) | region.changes.locals | region.indices
    names = (node.variable for node in region.body.all_nodes() if isinstance(node, Name))
    spelled = {each.name for each in region.chain[-1].listed("firstprivate")}  # references too
    for variable in (each for each in dict.fromkeys(names) if each.name not in spelled):
        is_copied = variable not in own and region.sharing(variable) == "firstprivate"
        is_value = variable.type.kind != "pointer" and not is_constant(variable)
        overlaps = (aliasing.may_overlap(Place(variable), each, function) for each in mapped)
        if is_copied and is_value and any(overlaps):
            yield variable


def _conditions(region: TargetRegion, *leaves: str) -> Iterator[Expr]:
    for construct in region.chain:
        for clause in construct.named("if"):
            if {*leaves} & {*leaves_taking(construct, clause)}:
                yield from clause.items


def _obstacles(region: TargetRegion, data: OutsideData) -> Iterator[str]:
    words = region.words
    is_shared = {"distribute", "for", "do", "loop"} & {*region.chain[-1].words}
    if not region.loop or not is_shared or not {"teams", "parallel"} & {*words}:
        yield "the region is not a single parallel loop"
        return
    is_distributed = "distribute" in words or "parallel" not in words
    if words.count("parallel") > 1 or ("teams" in words and not is_distributed):
        yield "each team runs the whole loop"
    if unusual := [word for word in words if word not in _LEAVES]:
        yield f"it has a `{unusual[0]}` directive"
    events = region.project.analysis(EffectAnalysis).of(region.loop, region.function).events
    for construct in region.chain:
        for clause in construct.clauses:
            is_for_inner_teams = clause.name == "thread_limit" and "parallel" in events
            if is_for_inner_teams or not _keeps_its_meaning(region, construct, clause):
                yield f"`{clause.text}` would mean something else on a host loop"
    yield from _sharing_obstacles(region, data)
    for each in _snapshots(region):
        if each.type.kind == "unknown" and not region.is_fortran:  # perhaps a macro
            yield f"`{each.name}` has no declaration in sight; give its -I or -D"
    if "team" in events:
        yield f"the loop {events['team']}, which would bind to other threads"
    if _has_labels(region, region.loop):
        yield "its labels cannot be written twice"
    if changes_macros(region.loop.span) or _INCLUDE.search(region.loop.span.text):
        yield "its preprocessor lines cannot be written twice"


def _keeps_its_meaning(region: TargetRegion, construct: Construct, clause: Clause) -> bool:
    if not leaves_taking(construct, clause):
        return clause.name == REFERRED
    if clause.name == "if":
        return len(clause.items) == 1 and is_reusable(clause.items[0])
    if clause.name in _LIMITS:
        return _is_only_a_limit(region, clause)
    if clause.name == "default":
        return clause.words in (("shared",), ("none",))
    if clause.name == "dist_schedule":  # otherwise nobody knows which iterations a team gets
        return not clause.extras and not any(each.named("num_teams") for each in region.chain)
    if clause.name == "reduction":
        return len(clause.modifiers) == 1 or clause.modifiers[:1] == ("default",)
    return clause.name in _KEPT | _DROPPED


def _is_only_a_limit(region: TargetRegion, clause: Clause) -> bool:
    """Whether all that the loop can count on is to have one thread when the value is 1."""
    if len(clause.items) != 1 or (clause.modifiers and not clause.extras):
        return False
    kinds = {word for each in region.chain[-1].named("schedule") for word in each.words}
    # In a single team, a static schedule and the number of threads fix who runs what.
    fixes_order = kinds & {"static", "runtime"} and "distribute" not in region.words
    return not fixes_order and is_reusable(clause.items[0]) and constant_of(clause.items[0]) != 1


def _has_labels(region: TargetRegion, loop: Loop) -> bool:
    if region.is_fortran:
        return any(each.label for each in region.fortran_statements(loop.span))
    return any(isinstance(each, Label) and each.name != "case" for each in loop.walk())


def _sharing_obstacles(region: TargetRegion, data: OutsideData) -> Iterator[str]:
    *outer, innermost = region.chain
    per_thread = listed([innermost], "private", "firstprivate")
    for variable in data.discarded:
        if variable not in per_thread:
            yield f"the threads share a firstprivate copy of `{variable.name}`, and write it"
    written = {place.root for place in region.effects.writes if "*" not in place.steps}
    written |= listed([innermost], *COPIED_OUT)
    for variable in listed(outer, "private", "firstprivate") & written - per_thread:
        yield f"the threads share a private copy of `{variable.name}`, and write it"
    if any(each.named(*_LIMITS) for each in region.chain):
        for variable in filter(region.changes.of, innermost.listed("firstprivate")):
            yield f"its threads can count themselves through `{variable.name}`"
    for variable in listed(outer, "reduction") - listed([innermost], "reduction"):
        yield f"`{variable.name}` is reduced over the teams only"
    kernel = [region.construct]
    for variable in listed(kernel, "lastprivate", "linear") - listed(kernel, "map"):
        yield f"compilers differ on whether `{variable.name}` comes back without a map clause"
    flow = region.project.analysis(Flow)
    # A host loop passes the last index of these on, and compilers differ on whether a region does.
    for construct in (each for each in region.constructs if each.has_lanes):
        for index in (each.counter.index for each in shared_loops(construct) if each.counter):
            is_outer = index not in per_thread | region.changes.locals
            if is_outer and flow.is_live_after(index, region.construct, region.function):
                yield f"the value of `{index.name}` after the loop may matter"
