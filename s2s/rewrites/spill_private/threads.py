"""Which team, thread and lane runs a statement of a kernel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.expressions import settled_value
from s2s.analysis.frames import Owner, constructs_around, function_of, statements_of
from s2s.analysis.model import Construct, Declaration, Expr, Statement
from s2s.analysis.openmp.clauses import has_settled_depth, shared_loops
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.fortran import name_at
from s2s.rewrites.spill_private import rules

LANES = 32  # as in the shims


@dataclass(frozen=True)
class Position:
    """What tells apart those that run a statement, as far as its own function shows."""

    team: bool
    thread: bool
    simd: Construct | None
    lane: str | None  # None under `simd`: the loop has to run one iteration at a time


def position_of(statement: Statement, owner: Owner, project: Project) -> Position:
    around, graph = constructs_around(statement, owner), project.analysis(CallGraph)
    words = [word for each in around for word in words_of(each, graph, owner)]
    simds = [each for each in around if "simd" in each.words]
    for each in around:
        _require_own_slots(each, graph, owner)
    simd = simds[-1] if simds else None
    lane = _lane(simd, owner, project) if simd else None
    return Position("teams" in words, "parallel" in words, simd, lane)


def words_of(construct: Construct, graph: CallGraph, owner: Owner) -> list[str]:
    """Its words, with `loop` spelled out if possible: that leaves open who runs an iteration."""
    *outer, last = construct.words
    team = outer[-1:] or _binding(construct, owner)
    if last != "loop" or team not in (["teams"], ["parallel"]):
        return construct.words
    loop = "for" if construct.pragma.source.language != "fortran" else "do"
    if team == ["parallel"]:
        return [*outer, loop]
    is_parallel = any("parallel" in each.words for _, each in constructs_in(owner, graph))
    return [*outer, "distribute"] + ([] if is_parallel else ["parallel", loop])


def _binding(construct: Construct, owner: Owner) -> list[str]:
    """The last word of the kernel's construct just around it. `distribute` cannot reduce."""
    around = constructs_around(construct, owner)[:-1] if isinstance(owner, Kernel) else []
    words = around[-1].words[-1:] if around and not construct.named("bind") else []
    return [] if words == ["teams"] and construct.named("reduction") else words


def constructs_in(start: Owner, graph: CallGraph) -> Iterator[tuple[Owner, Construct]]:
    """In it, and in all that it calls."""
    for owner in (start, *graph.reached(start)):
        yield from ((owner, each) for each in statements_of(owner) if isinstance(each, Construct))


def require_plain_call(statement: Statement, owner: Owner) -> None:
    """A call in a clause or a shared loop's header may run before the threads exist."""
    loops = [loop for each in constructs_around(statement, owner) for loop in shared_loops(each)]
    in_header = any(statement in (loop, loop.setup) for loop in loops)
    in_bounds = isinstance(statement, Declaration) and statement.span.source.language == "fortran"
    if in_header or in_bounds or isinstance(statement, Construct):
        message = "a call in a directive, a loop's header or a bound has no slot; call it earlier"
        raise refusal(rules.SHARED_SLOT, statement.span, message)


def require_one_level(kernel: Kernel, graph: CallGraph) -> None:
    for owner, construct in constructs_in(kernel, graph):
        words = set(construct.words)
        if words & {"task", "taskloop"} or (construct.is_kernel and construct != kernel.construct):
            message = f"a thread may leave one `{construct.name}` for another; use loops instead"
            raise refusal(rules.SHARED_SLOT, construct.pragma, message)
        for inner in _below(construct, owner, graph) if "parallel" in words else ():
            if "parallel" in inner.words:
                message = "this `parallel` is nested in another; keep one of them"
                raise refusal(rules.SHARED_SLOT, inner.pragma, message)
        if "loop" in words and any(
            {"parallel", "teams"} & set(c.words) for c in construct.named("bind")
        ):
            message = (
                "a `loop` with `bind` leaves open who runs it; write `distribute` or `parallel`"
            )
            raise refusal(rules.SHARED_SLOT, construct.pragma, message)


def require_outermost(simd: Construct, kernel: Kernel, graph: CallGraph) -> None:
    """Lanes are numbered by one loop only."""
    for owner, outer in constructs_in(kernel, graph):
        if "simd" in outer.words and simd in _below(outer, owner, graph):
            raise refusal(rules.SHARED_SLOT, simd.pragma, "it is under two `simd` loops; drop one")


def safe_length(position: Position) -> int | None:
    """The `safelen` that its `simd` loop has to be given, if any."""
    if not position.simd:
        return None
    most = LANES if position.lane else 1
    for clause in position.simd.named("safelen"):
        if not 0 < (settled_value(clause.items[0]) or 0) <= most:
            message = f"`{clause.text}` may allow more lanes than there are slots; remove it"
            raise refusal(rules.SHARED_SLOT, position.simd.pragma, message)
    return None if position.simd.named("safelen") else most


def _require_own_slots(construct: Construct, graph: CallGraph, owner: Owner) -> None:
    is_loop = "loop" in words_of(construct, graph, owner)
    if is_loop or (construct.named("order") and not isinstance(owner, Kernel)):
        what = "`loop`" if is_loop else "`order(concurrent)`"
        message = f"{what} leaves open which thread runs an iteration; say which with a directive"
        raise refusal(rules.SHARED_SLOT, construct.pragma, message)


def _lane(simd: Construct, owner: Owner, project: Project) -> str | None:
    """The index of a loop with a step of one: neighbouring iterations differ in it."""
    loops = shared_loops(simd)
    counter = loops[0].counter if len(loops) == 1 and has_settled_depth(simd) else None
    if not counter or not _is_unit(counter.step):
        return None
    index = counter.index
    declarations = (each for each in loops[0].body.walk() if isinstance(each, Declaration))
    is_hidden = any(other.name == index.name for each in declarations for other in each.variables)
    is_usual = index.type.kind == "integer" and index.type.size in (4, 8)
    with suppress(Refusal):
        if is_usual and not is_hidden:
            return name_at(project, function_of(owner), simd.pragma, index)
    return None


def _is_unit(step: Expr | None) -> bool:
    return step is None or step.text in ("1", "-1")


def _below(outer: Construct, owner: Owner, graph: CallGraph) -> Iterator[Construct]:
    """The constructs that run within one."""
    inside = dict.fromkeys(outer.body.walk() if outer.body else ())
    yield from (each for each in inside if isinstance(each, Construct))
    for site in graph.sites(owner):
        for callee in site.callees if site.statement in inside else ():
            yield from (each for _, each in constructs_in(callee, graph))
