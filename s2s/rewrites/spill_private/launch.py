"""Where a kernel runs, and with how many teams and threads at most."""

from __future__ import annotations

from dataclasses import dataclass

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.frames import Owner
from s2s.analysis.model import Clause, Construct
from s2s.analysis.openmp.clauses import shared_loops
from s2s.analysis.openmp.mapped_data import maps_twice
from s2s.analysis.openmp.requirements import requirements
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal, refusing
from s2s.emit.directives import is_written_out, require_written_out
from s2s.rewrites.call_chain.forks import fork_of
from s2s.rewrites.spill_private import rules
from s2s.rewrites.spill_private.early_values import INTRINSICS, EarlyValues, chains
from s2s.rewrites.spill_private.threads import constructs_in, require_one_level, words_of


@dataclass(frozen=True)
class Launch:
    """The texts are the user's, and are valid just before the kernel. None: left open."""

    kernel: Kernel
    teams: str | None
    threads: tuple[str, ...] | None  # the greatest of them
    least_threads: tuple[str, ...]  # num_threads clauses, which a new limit must not undercut
    teams_construct: Construct | None
    limits: tuple[tuple[Construct, str], ...]  # the clauses that are to bound open threads
    device: str | None
    is_deferred: bool
    trips: tuple[str, ...]  # factors: more slots than their product are of no use
    early: EarlyValues  # what the texts rely on

    @property
    def least_slots(self) -> int:
        """As far as the clauses are plain numbers."""
        counts = (self.teams or "1", *(self.threads or self.least_threads or ("1",)))
        teams, *threads = (int(each) if each.isdigit() else 1 for each in counts)
        return teams * max(threads)


def launch_of(kernel: Kernel, project: Project) -> Launch:
    """Raises Refusal."""
    graph, construct = project.analysis(CallGraph), kernel.construct
    require_one_level(kernel, graph)
    _require_one_piece(kernel, project)
    _require_separate_memory(kernel, project)
    _require_sound_maps(kernel, project)
    early = EarlyValues(project, kernel)
    constructs = list(constructs_in(kernel, graph))
    league = next((each for _, each in constructs if "teams" in each.words), None)
    teams = _values(early, kernel, league, "num_teams") if league else ("1",)
    limit = _values(early, kernel, league, "thread_limit") if league else ()
    limit = limit or _values(early, kernel, construct, "thread_limit")
    parallel = [each for each in constructs if "parallel" in words_of(each[1], graph, each[0])]
    asked = [() if limit else _values(early, *each, "num_threads") for each in parallel]
    least = tuple(dict.fromkeys(text for each in asked for text in each))
    threads = (least or ("1",)) if all(asked) else limit or None
    is_sized_here = not (teams and threads)
    words = words_of(construct, graph, kernel)
    is_all_shared = (not league or "distribute" in words) and (not parallel or "parallel" in words)
    return Launch(
        kernel,
        teams=teams[0] if teams else None,
        threads=threads,
        least_threads=() if threads else least,
        teams_construct=league,
        limits=() if threads else _limits(kernel, league, parallel),
        device=next(iter(_values(early, kernel, construct, "device")), None),
        is_deferred=bool(construct.named("nowait")),
        trips=_trips(kernel, project) if is_sized_here and is_all_shared else (),
        early=early,
    )


def _trips(kernel: Kernel, project: Project) -> tuple[str, ...]:
    """Of the loops that the kernel's own directive shares. A wrong count only costs time."""
    early, found = EarlyValues(project, kernel), []
    for loop in shared_loops(kernel.construct):
        counter = loop.counter
        if not counter or counter.step or counter.down:
            return ()
        try:
            first, limit = (early.value(each, loop) for each in (counter.first, counter.limit))
        except Refusal:
            return ()
        found.append(early.distance(first, limit, counter.inclusive))
    names = {each.name for each in early.variables} | early.intrinsics - {"size"}
    is_plain = not (early.on_device or early.uses or names & {*INTRINSICS, "storage_size"})
    return tuple(found) if is_plain else ()


def _limits(
    kernel: Kernel, league: Construct | None, parallel: list[tuple[Owner, Construct]]
) -> tuple[tuple[Construct, str], ...]:
    """Only as a last resort does the limit go on a bare `target`, which needs OpenMP 5.1."""
    open_ended = [(owner, each) for owner, each in parallel if not each.named("num_threads")]
    if league or any(owner != kernel or not is_written_out(each) for owner, each in open_ended):
        return ((league or kernel.construct, "thread_limit"),)
    return tuple((each, "num_threads") for _, each in open_ended)


def require_repeatable(clause: Clause, kernel: Kernel, project: Project) -> None:
    for item in clause.items:
        effects = project.analysis(EffectAnalysis).of_expression(item, kernel.function)
        if not effects.is_repeatable or item.expanded:
            message = f"`{clause.text}` cannot be evaluated twice; compute it into a variable first"
            raise refusal(rules.UNBOUNDED, kernel.construct.pragma, message)


def _values(early: EarlyValues, owner: Owner, construct: Construct, name: str) -> tuple[str, ...]:
    """What a clause may ask for; nothing if it is absent."""
    clause = next(iter(construct.named(name)), None)
    if not clause:
        return ()
    if construct is early.kernel.construct and clause.items and "ancestor" not in clause.modifiers:
        require_repeatable(clause, early.kernel, early.project)
        early.variables |= clause.items[-1].variables
        return (clause.items[-1].text,)
    try:
        if not clause.items or "ancestor" in clause.modifiers:
            raise Refusal("it is not understood")
        ways = chains(early.project, early.kernel, owner)
        found = tuple(early.of(clause.items[-1], construct, chain) for chain in ways)
        if early.on_device:
            raise Refusal("it reads the device's copy of a variable")
        if early.varies:
            raise Refusal("it hangs on a macro that the kernel does not see")
    except Refusal as why:
        cause = f"`{clause.text}` is not known before the launch: {why.cause}"
        cure = "put num_teams and thread_limit on a combined `target teams`"
        raise refusal(rules.UNBOUNDED, construct.pragma, cause, cure) from None
    return found


def _require_one_piece(kernel: Kernel, project: Project) -> None:
    with refusing(rules.UNBOUNDED):
        require_written_out(kernel.construct)
        fork_of(kernel)
    if kernel.construct.span.path not in project.sources:
        message = "its file is only read; name it among the paths, or add it to the CMake target"
        raise refusal(rules.UNBOUNDED, kernel.construct.pragma, message)


def _require_separate_memory(kernel: Kernel, project: Project) -> None:
    """Each file with device code must repeat such a `requires`, and the Fortran shim cannot."""
    required = requirements(kernel.function, project)
    if required and kernel.function.language == "fortran":
        cause = f"the buffers' module does not have `requires {required[0]}`"
        raise refusal(rules.UNBOUNDED, kernel.construct.pragma, cause, "pass work arrays down")


def _require_sound_maps(kernel: Kernel, project: Project) -> None:
    if maps_twice(kernel.construct, kernel.function, project):
        cause = "it maps a variable of a common block, or one that a contained procedure shares"
        cure = "one more map can damage that under gfortran, so pass it as an argument"
        raise refusal(rules.UNBOUNDED, kernel.construct.pragma, cause, cure)
