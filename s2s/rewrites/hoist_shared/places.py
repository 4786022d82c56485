"""Lay out a kernel's team memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Function, Variable
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.rewrites.call_chain.route import declaration_of
from s2s.rewrites.hoist_shared.candidates import Candidate, candidates, is_shared
from s2s.rewrites.hoist_shared.legality import has_run_time_size, require_one_call_a_team
from s2s.rewrites.hoist_shared.splitting import team_construct

Member = tuple[Function, Variable]


@dataclass(frozen=True)
class Place:
    """Room for arrays that are never live together."""

    arrays: tuple[Member, ...]

    @property
    def size(self) -> int | None:
        found = [sizes.size_of(variable) for _, variable in self.arrays]
        return None if None in found else max(each or 0 for each in found)

    @property
    def alignment(self) -> int:
        return max(sizes.alignment_of(variable) or 1 for _, variable in self.arrays)


@dataclass(frozen=True)
class TeamMemory:
    places: tuple[Place, ...]

    @property
    def size(self) -> int | None:
        return None if any(each.size is None for each in self.places) else self.known_size

    @property
    def known_size(self) -> int:
        """Leaves out the places whose size is not known."""
        return sum(sizes.round_up(each.size or 0, each.alignment) for each in self.places)


def team_memory(project: Project, kernel: Kernel) -> TeamMemory:
    """What one team of the kernel holds, whether or not it has been hoisted.

    An array of run-time size lies on the stack of the team's first thread instead.
    """
    graph = project.analysis(CallGraph)
    found = (each for function in graph.reached(kernel) for each in candidates(function))
    fixed = (each for each in found if each.requests or not has_run_time_size(each.variable))
    members = [(each.owner, each.variable) for each in fixed if _is_per_team(graph, each, kernel)]
    own = (Place(((kernel.function, each),)) for each in _declared_by(kernel))
    return TeamMemory((*own, *lay_out(graph, members)))


def lay_out(graph: CallGraph, members: Sequence[Member]) -> list[Place]:
    """First fit, largest first."""
    groups: list[list[Member]] = []
    for member in sorted(members, key=lambda each: -(sizes.size_of(each[1]) or 0)):
        fitting = (g for g in groups if all(_may_overlap(graph, member, other) for other in g))
        if group := next(fitting, None):
            group.append(member)
        else:
            groups.append([member])
    groups.sort(key=lambda group: min(map(members.index, group)))
    return [Place(tuple(group)) for group in groups]


def _may_overlap(graph: CallGraph, one: Member, other: Member) -> bool:
    """A static array keeps its values between calls, so it is always live."""
    (f, a), (g, b) = one, other
    if "static" in (a.storage, b.storage) or f is g:
        return False
    if g in graph.reached(f) or f in graph.reached(g):
        return False
    return f.language == "c" or _are_alike(a, b)


def _are_alike(a: Variable, b: Variable) -> bool:
    """Fortran has no unions: the smaller array takes the start of the larger, in every build."""
    x, y = a.type.element, b.type.element
    return (
        (x.kind, x.size, x.record) == (y.kind, y.size, y.record)
        and x.kind != "character"
        and a.type.kind == b.type.kind
        and not any(
            v.configurable or "target" in v.attributes or not sizes.size_of(v) for v in (a, b)
        )
    )


def _is_per_team(graph: CallGraph, candidate: Candidate, kernel: Kernel) -> bool:
    try:
        if not candidate.is_static:
            require_one_call_a_team(graph, candidate, [kernel])
    except Refusal:
        return False
    return True


def _declared_by(kernel: Kernel) -> Iterator[Variable]:
    """The arrays that the kernel itself has for each team."""
    function, scope = kernel.function, team_construct(kernel)
    private = scope.listed("private")
    asked = {
        v
        for e in function.constructs()
        if e.name in ("allocate", "groupprivate")
        for v in e.listed("")
    }
    inner = [each for each in function.variables if _is_at_team_scope(kernel, each)]
    for variable in (*private * ("parallel" not in scope.words), *inner):
        is_union = variable.type.record and variable.type.record.union
        is_ours = is_generated(variable) and not sizes.is_descriptor(variable)
        is_array = variable.type.kind == "array" and not has_run_time_size(variable)
        if (
            variable in asked
            or (is_array and (is_ours or is_shared(function, variable, scope)))
            or (is_ours and is_union)
        ):
            yield variable


def _is_at_team_scope(kernel: Kernel, variable: Variable) -> bool:
    if not (variable.declaration and kernel.construct.span.contains(variable.declaration)):
        return False
    around = kernel.function.constructs_around(declaration_of(kernel.function, variable))
    inside = around[: around.index(kernel.construct) + 1]
    return not any({"parallel", "simd", "loop"} & set(each.words) for each in inside)
