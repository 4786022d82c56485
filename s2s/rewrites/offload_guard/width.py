"""How many iterations of a region can run at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

from s2s.analysis.cost import WorkCount
from s2s.analysis.cost.bounds import Bounds
from s2s.analysis.cost.formulas import ONE, Formula, extreme
from s2s.analysis.expressions import is_reusable
from s2s.analysis.model import Construct
from s2s.analysis.openmp.clauses import shared_loops
from s2s.analysis.refusal import Refusal
from s2s.rewrites.offload_guard.region import TargetRegion

# What an H100 gives a kernel that does not ask: teams, threads in each, and lanes in each of those.
_GCC, _LLVM = (396, 8, 32), (3200, 128, 1)


def width_of(region: TargetRegion, work: WorkCount) -> Formula:
    """Of its widest nest."""
    sharing = [each for each in region.constructs if shared_loops(each)]
    around = {outer for each in sharing for outer in region.function.constructs_around(each)}
    widths = []
    for innermost in (each for each in sharing if each not in around):
        width, outwards = ONE, [innermost, *region.function.constructs_around(innermost)]
        for at, construct in reversed([*enumerate(outwards)]):
            if construct in sharing:
                runners = _runners(region, outwards[at:])
                width = extreme("min", work.loops[shared_loops(construct)[-1]], width * runners)
        widths.append(width)
    return reduce(lambda a, b: extreme("max", a, b), widths or [ONE])


def _runners(region: TargetRegion, outwards: list[Construct]) -> Formula:
    """Among how many the first of these constructs shares its loop."""
    teams, threads, lanes = _LLVM if region.project.options.compiler == "llvm" else _GCC
    end = next((at for at, each in enumerate(outwards) if each.is_kernel), len(outwards))
    outwards = outwards[: end + 1]
    own, started = {*outwards[0].words}, {word for each in outwards for word in each.words}
    total = Formula.of(lanes if own & {"simd", "loop"} else 1)
    is_of_teams = "distribute" in own or ("loop" in own and "parallel" not in started)
    if is_of_teams and "teams" in started:
        total *= next(_limits(region, outwards, "num_teams"), Formula.of(teams))
    if own & {"do", "for", "loop"} and ("parallel" in started or is_of_teams):
        limits = _limits(region, outwards, "num_threads", "thread_limit")
        total *= reduce(lambda a, b: extreme("min", a, b), limits, Formula.of(threads))
    return total


def _limits(region: TargetRegion, constructs: list[Construct], *names: str) -> Iterator[Formula]:
    """Those that can be worked out beforehand."""
    for construct in constructs:
        for clause in construct.named(*names):
            with suppress(Refusal):
                value = Bounds(region.start, construct).value(clause.items[-1])
                if is_reusable(clause.items[-1]) and not (value.fragile or value.varies):
                    yield value
