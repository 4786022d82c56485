"""Which loops of a kernel get which directives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from math import prod

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.expressions import is_fragile
from s2s.analysis.independence import walks_along_memory
from s2s.analysis.model import Construct, Label, Loop, Opaque, Statement
from s2s.analysis.openmp.clauses import cyclic_schedule, only_statement, shared_loops
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.symbolic import constant_trip_count
from s2s.parsers.conditionals import conditionals
from s2s.rewrites.use_lanes import rules
from s2s.rewrites.use_lanes.legality import Lanes, Nest

_WARP = 32
_LANES = f"{_WARP - 1} of {_WARP} lanes under GCC"
_MANY = 1024  # iterations that keep the threads of a GPU busy
_DIRECTIVE = re.compile(r"(?im)pragma|^[ \t]*[!c*](?:\$\w|\w+\$)")


@dataclass(frozen=True)
class Plan:
    nest: Nest
    name: str  # of the directive on the outermost loop
    outer: Lanes | None = None  # None: that directive keeps its name
    inner: Lanes | None = None  # the loop that gets a `simd` of its own
    missed: tuple[tuple[str, Refusal], ...] = ()  # each with what it costs

    @property
    def splits(self) -> bool:
        """Whether the inner loop leaves a `collapse`."""
        return self.inner is not None and self.inner.loop in self.nest.shared


def nests_in(kernel: Kernel, project: Project) -> Iterator[Nest]:
    """Its innermost shared loops; in a kernel that has no directive inside, its plain ones."""
    constructs = [each for each in kernel.construct.walk() if isinstance(each, Construct)]
    sharing = [each for each in constructs if {"distribute", "do", "for", "loop"} & {*each.words}]
    for each in sharing:
        is_innermost = not any(each in kernel.function.ancestors(other) for other in sharing)
        if is_innermost and (loops := shared_loops(each)):
            yield Nest(project, kernel, each, loops[0])
    if [each.name for each in constructs] == ["target"]:
        yield from (Nest(project, kernel, None, each) for each in _loops_in(kernel.construct))


def make_plan(nest: Nest) -> Plan:
    plan = Plan(nest, nest.construct.name if nest.construct else "")
    if "loop" in plan.name.split() or (not nest.construct and _trips(nest.loop) < _WARP):
        return plan
    if name := _wider_name(nest):
        try:
            plan = replace(plan, name=name, outer=_on_more_threads(nest))
        except Refusal as refusal:
            idle = "teams" if "teams" in name and "distribute" not in plan.name else "threads"
            plan = replace(plan, missed=((f"all {idle} but one stay idle", refusal),))
    if nest.project.options.compiler == "llvm":
        return plan
    if _has_lanes(nest):
        return _with_simd_moved_in(plan)
    for loop in _inner_candidates(nest, is_last_resort=not (nest.construct or plan.outer)):
        with suppress(Refusal):
            nest.require_room_on_lanes(loop)
            return replace(plan, inner=nest.lanes(loop))
    if not (nest.construct or plan.outer):
        return plan
    try:
        lanes = nest.lanes(nest.loop)
        nest.require_simd_on_directive(plan.name)
        nest.require_room_on_lanes(nest.loop)
    except Refusal as refusal:
        cost = f"{_LANES} stay idle"
        if plan.missed and plan.missed[0][1].args == refusal.args:
            return replace(plan, missed=((f"{plan.missed[0][0]}, as do {_LANES}", refusal),))
        return replace(plan, missed=(*plan.missed, (cost, refusal)))
    return replace(plan, name=f"{plan.name} simd", outer=lanes)


def _with_simd_moved_in(plan: Plan) -> Plan:
    """Under GCC it is about four times as fast on the inner loop as with `collapse`."""
    nest = plan.nest
    own = [each for each in _constructs_below(nest) if each.has_lanes] == [nest.construct]
    if not (own and re.search(r"\b(do|for) simd$", plan.name)):
        return plan
    assert nest.construct
    if nest.construct.named("simdlen", "aligned") or nest.shared[-1] not in _inner_candidates(nest):
        return plan
    try:
        outer, inner = nest.lanes(nest.loop), nest.lanes(nest.shared[-1])
    except Refusal as refusal:
        cost = "`simd` stays on the collapsed loops, where GCC gains little from it"
        return replace(plan, missed=plan.missed or ((cost, refusal),))
    return replace(plan, name=plan.name.removesuffix(" simd"), outer=outer, inner=inner)


def _wider_name(nest: Nest) -> str | None:
    """With the teams or threads that it lacks. Teams cannot wait for each other, so only a
    kernel that is nothing but this loop can have them."""
    construct, kernel = nest.construct, nest.kernel.construct
    loop = "do" if nest.is_fortran else "for"
    if construct and construct.words[-1] == "distribute":
        below = _constructs_below(nest)
        return (
            None
            if any("parallel" in e.words for e in below)
            else f"{construct.name} parallel {loop}"
        )
    assert kernel.body
    first = kernel.body.statements if nest.is_fortran else (only_statement(kernel),)
    is_all = kernel.name == "target" and first == (construct or nest.loop,)
    if not construct:
        can_start = is_all and _can_take_a_directive(nest, nest.loop)
        return f"teams distribute parallel {loop}" if can_start else None
    is_all &= conditionals(nest.span.source).to_repeat(kernel.span.start, nest.span.start) == ()
    if (is_all or construct is kernel) and re.match(r"(target )?parallel ", construct.name):
        return construct.name.replace("parallel", "teams distribute parallel")
    return None


def _on_more_threads(nest: Nest) -> Lanes:
    kernel = nest.kernel.construct
    has_teams = any("teams" in each.words for each in (kernel, nest.construct) if each)
    reduces = nest.construct and nest.construct.named("reduction")
    if nest.may_be_clang and kernel.named("nowait") and reduces and not has_teams:
        cause = "with `nowait`, a reduction over teams can hang on clang 22's CPU device"
        raise Refusal(cause, "give --compiler gcc if you build with GCC")
    if nest.may_be_clang and nest.construct and (clause := cyclic_schedule(nest.construct)):
        cause = f"with `distribute` and `{clause.text}`, clang 22 can skip iterations on a CPU"
        raise Refusal(cause, "remove the clause", rule=rules.CLAUSE)
    counters = (each.counter for each in nest.shared or [nest.loop] if each.counter)
    bounds = (end for e in counters for end in (e.first, e.limit, e.step) if end)
    if not nest.is_fortran and (bound := next(filter(is_fragile, bounds), None)):
        cause = f"clang would work out `{bound.text}` on the host"
        raise Refusal(cause, "put the bound in a variable")
    return nest.lanes(nest.loop)


def _has_lanes(nest: Nest) -> bool:
    below = _constructs_below(nest)
    return any(each.has_lanes for each in below)


def _constructs_below(nest: Nest) -> list[Construct]:
    """With those in callees."""
    graph, top = nest.project.analysis(CallGraph), nest.construct or nest.loop
    callees = [f for site in graph.sites_below(top, nest.kernel.function) for f in site.callees]
    bodies = [f.body for callee in callees for f in (callee, *graph.reached(callee))]
    return [e for each in (top, *bodies) for e in each.walk() if isinstance(e, Construct)]


def _inner_candidates(nest: Nest, is_last_resort: bool = False) -> Iterator[Loop]:
    """The inner loops on which `simd` is faster than on the directive, innermost first."""
    chain = [nest.loop]
    while len(inside := _loops_in(chain[-1].body)) == 1:
        chain += inside
    for depth in reversed(range(0 if is_last_resort else 1, len(chain))):
        loop, around = chain[depth], nest.shared[:depth] or chain[:1]
        # A few threads with all their lanes would be slower than many with one lane each.
        is_enough = loop not in nest.shared or prod(map(_trips, around)) >= _MANY
        is_fast = (
            _trips(loop) >= _WARP and is_enough and walks_along_memory(loop, nest.kernel.function)
        )
        if is_fast and loop not in nest.shared[:-1] and _can_take_a_directive(nest, loop):
            yield loop


def _can_take_a_directive(nest: Nest, loop: Loop) -> bool:
    source, (block, *outer) = loop.span.source, nest.kernel.function.ancestors(loop)
    before = block.children[: block.children.index(loop)]
    earlier = (each.span.end for each in before if each.expressions)
    start = max(earlier, default=block.span.start)
    is_alone = not any(isinstance(e, Loop) and e.span.end == loop.span.end for e in outer)
    return (
        not source.text[source.line_start(loop.span.start) : loop.span.start].strip()
        and not _DIRECTIVE.search(source.text, start, loop.body.span.start)
        and not any(isinstance(each, Label) for each in before[-1:])
        and not _may_follow_a_macro(nest, loop)
        and (is_alone or not nest.is_fortran)  # no `do 10` twice
        and conditionals(source).to_repeat(nest.span.start, loop.span.start) is not None
    )


def _may_follow_a_macro(nest: Nest, loop: Loop) -> bool:
    """One that stands for a directive, before this loop or one that it may be collapsed with."""
    if not nest.is_fortran:  # the span of a loop takes in its hints
        return not re.match(r"for\b", loop.span.text)
    blocks = (each.children for each in nest.kernel.construct.walk())
    return any(
        isinstance(one, Opaque) and isinstance(other, Loop) and other.span.contains(loop.span)
        for block in blocks
        for one, other in pairwise(block)
    )


def _loops_in(statement: Statement) -> list[Loop]:
    """The outermost ones."""
    inside = ([e] if isinstance(e, Loop) else _loops_in(e) for e in statement.children)
    return [loop for loops in inside for loop in loops]


def _trips(loop: Loop) -> int:
    count = constant_trip_count(loop)
    return _MANY if count is None else count
