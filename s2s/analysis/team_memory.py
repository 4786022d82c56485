"""The arrays that a team shares, and the room that they take in a kernel.

A scalar or a structure that asks for team memory is treated as an array too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Assign, Construct, Declaration, Function, Statement, Variable
from s2s.analysis.openmp.sharing import has_copies, is_declared_in
from s2s.analysis.project import Project

Member = tuple[Function, Variable]

_TEAM_WORDS = ("omp_pteam_mem_alloc", "omp_cgroup_mem_alloc", "groupprivate")
_CONCURRENT = {"parallel", "simd", "loop", "task", "taskloop"}


@dataclass(frozen=True)
class TeamArray:
    owner: Function
    variable: Variable
    requests: tuple[Construct, ...]  # the directives that ask for team memory, if any do

    @property
    def statement(self) -> Statement:
        return self.owner.declaration_of(self.variable)

    @property
    def is_static(self) -> bool:
        return self.variable.storage == "static"

    @property
    def alignment(self) -> int:
        """What an `align` clause asks for; 0 without one."""
        items = (item for each in self.requests for item in each.items("align"))
        return max((sizes.constant_of(item) or 0 for item in items), default=0)


@dataclass(frozen=True)
class Room:
    """For arrays that are never live together."""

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
    places: tuple[Room, ...]

    @property
    def size(self) -> int | None:
        return None if any(each.size is None for each in self.places) else self.known_size

    @property
    def variables(self) -> frozenset[Variable]:
        return frozenset(variable for place in self.places for _, variable in place.arrays)

    @property
    def known_size(self) -> int:
        """Leaves out the places whose size is not known."""
        return sum(sizes.round_up(each.size or 0, each.alignment) for each in self.places)


def team_arrays(function: Function) -> Iterator[TeamArray]:
    if not any(function.constructs()):
        return
    pointers = _pointers_by_source(function)
    for variable in (each for each in function.variables if not is_generated(each)):
        placing = _placing(function, variable)
        requests = tuple(each for each in placing if has_team_words(each.directive.text))
        names = (variable, *pointers.get(variable, ()))
        if requests or (
            not placing
            and _is_plain_array(variable)
            and any(_is_shared(function, each) for each in names)
        ):
            yield TeamArray(function, variable, requests)


def has_team_words(text: str) -> bool:
    lower = text.lower()  # on whole files, many times faster than a pattern that ignores case
    return any(word in lower for word in _TEAM_WORDS)


def team_construct(kernel: Kernel) -> Construct:
    """The construct whose body a team starts in: the kernel's `teams`, or else its `target`."""
    inner = (each for each in kernel.construct.walk() if isinstance(each, Construct))
    return next((each for each in inner if "teams" in each.words), kernel.construct)


def ways_to(
    graph: CallGraph, array: TeamArray, kernels: Sequence[Kernel]
) -> list[tuple[Function, Statement]]:
    """Its declaration, and the calls between the kernels and its function."""
    sites = (site for kernel in kernels for _, site in graph.calls_towards(array.owner, kernel))
    return [(array.owner, array.statement), *((each.caller, each.statement) for each in sites)]


def threads_around(function: Function, statement: Statement) -> Construct | None:
    """A construct under which several threads or lanes of one team may run the statement."""
    for construct in function.constructs_around(statement):
        if _CONCURRENT & set(construct.words):
            return construct
        if construct.is_kernel:
            break
    return None


def team_memory(project: Project, kernel: Kernel) -> TeamMemory:
    """What one team of the kernel holds, whether or not it has been hoisted.

    An array of run-time size lies on the stack of the team's first thread instead.
    """
    graph = project.analysis(CallGraph)
    found = (each for function in graph.reached(kernel) for each in team_arrays(function))
    fixed = (each for each in found if each.requests or not sizes.has_run_time_size(each.variable))
    members = [(each.owner, each.variable) for each in fixed if _is_per_team(graph, each, kernel)]
    own = (Room(((kernel.function, each),)) for each in _declared_by(kernel))
    return TeamMemory((*own, *lay_out(graph, members)))


def lay_out(graph: CallGraph, members: Sequence[Member]) -> list[Room]:
    """First fit, largest first."""
    order = {member: number for number, member in enumerate(members)}
    # A static array keeps its values between calls, so it is always live.
    alone = [[each] for each in members if each[1].storage == "static"]
    automatic = (each for each in members if each[1].storage != "static")
    groups: list[list[Member]] = []
    for member in sorted(automatic, key=lambda each: -(sizes.size_of(each[1]) or 0)):
        fitting = (g for g in groups if all(_may_overlap(graph, member, other) for other in g))
        if group := next(fitting, None):
            group.append(member)
        else:
            groups.append([member])
    rooms = (Room(tuple(group)) for group in (*alone, *groups))
    return sorted(rooms, key=lambda room: min(order[each] for each in room.arrays))


def _may_overlap(graph: CallGraph, one: Member, other: Member) -> bool:
    (f, a), (g, b) = one, other
    if f is g or g in graph.reached(f) or f in graph.reached(g):
        return False
    return f.language != "fortran" or _are_alike(a, b)


def _are_alike(a: Variable, b: Variable) -> bool:
    """Fortran has no unions: the smaller array takes the start of the larger, in every build."""
    x, y = a.type.element, b.type.element
    return (
        (x.kind, x.size, x.record) == (y.kind, y.size, y.record)
        and (x.record is not None or x.spelling.lower() == y.spelling.lower())  # flags change kinds
        and x.kind != "character"
        and a.type.kind == b.type.kind
        and not any(
            v.configurable or "target" in v.attributes or not sizes.size_of(v) for v in (a, b)
        )
    )


def _is_per_team(graph: CallGraph, array: TeamArray, kernel: Kernel) -> bool:
    return array.is_static or not any(threads_around(*e) for e in ways_to(graph, array, [kernel]))


def _declared_by(kernel: Kernel) -> Iterator[Variable]:
    """The arrays that the kernel itself has for each team."""
    function, scope = kernel.function, team_construct(kernel)
    private = scope.listed("private")
    declarations = (each for each in kernel.construct.walk() if isinstance(each, Declaration))
    outside_threads = (each for each in declarations if not threads_around(function, each))
    declared = (variable for each in outside_threads for variable in each.variables)
    inner = dict.fromkeys(each for each in declared if each.storage != "global")
    for variable in (*private * ("parallel" not in scope.words), *inner):
        is_union = variable.type.record and variable.type.record.union
        is_ours = is_generated(variable) and not sizes.is_descriptor(variable)
        is_array = variable.type.kind == "array" and not sizes.has_run_time_size(variable)
        if (
            _placing(function, variable)
            or (is_array and (is_ours or _is_shared(function, variable, scope)))
            or (is_ours and is_union)
        ):
            yield variable


def _placing(function: Function, variable: Variable) -> list[Construct]:
    """The directives that say in which memory it lies."""
    constructs = (e for e in function.statements_naming(variable) if isinstance(e, Construct))
    placing = (each for each in constructs if each.name in ("allocate", "groupprivate"))
    return [each for each in placing if variable in each.listed("")]


def _is_plain_array(variable: Variable) -> bool:
    """It is automatic, and no table of constants."""
    return (
        variable.type.kind == "array"
        and variable.storage == "automatic"
        and "const" not in variable.type.element.qualifiers
        and not sizes.is_descriptor(variable)
    )


def _pointers_by_source(function: Function) -> dict[Variable, list[Variable]]:
    """For each variable, the local pointers that are set from it."""
    nodes, found = function.body.all_nodes(), defaultdict(list)
    values = [(each.target.root, each.value) for each in nodes if isinstance(each, Assign)]
    for variable, value in (*values, *((each, each.initialiser) for each in function.variables)):
        if variable and value and variable.type.kind == "pointer":
            for source in value.variables:
                found[source].append(variable)
    return found


def _is_shared(function: Function, variable: Variable, within: Construct | None = None) -> bool:
    """Whether the threads of some `parallel` region use the very array, not copies."""
    for statement in function.statements_naming(variable):
        is_outside = within and within not in function.ancestors(statement)
        if isinstance(statement, Construct) or is_outside:
            continue
        for construct in function.constructs_around(statement):
            if is_declared_in(variable, construct) or has_copies(variable, construct, function):
                break
            if "parallel" in construct.words:
                return True
    return False
