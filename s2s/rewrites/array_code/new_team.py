"""Start a team where the user's code has none: only if none is running, and the work pays.

s2s_share = .false.
!$ if (size(a) >= 4096) s2s_share = .not. omp_in_parallel()
    !$ if (s2s_share) s2s_share = omp_get_max_threads() > 1
if (s2s_share) then
  <the loops, with their team>
else
  <the original>
end if
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from math import prod

from s2s.analysis import model
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.generated import PREFIX
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.source_index import SourceIndex
from s2s.emit.code import Piece, Variable, lines
from s2s.parsers.fortran.nesting import end_of
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.fortran.units import PROCEDURES
from s2s.rewrites.array_code.declaring import hidden_intrinsics
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import branch, host
from s2s.rewrites.array_code.steps import STRIP
from s2s.rewrites.array_code.variables import Names
from s2s.rewrites.array_code.workload import NEVER, is_large

FLAG = f"{PREFIX}share"

_OPENS_A_GUARD = re.compile(rf"(?i)if\s*\({PREFIX}\w+\)\s*then")
_FOR_DEVICE = re.compile(r"(?i)\s*(?:declare\s*(?:target|simd)\s*(?:$|\(|device_type)|routine\b)")
_FLOATING_POINT_STATE = re.compile(r"(?i)(?:call\s|=>)\s*ieee_[gs]et_")


@dataclass(frozen=True)
class TeamGuard:
    """For `HostLowering.guard`."""

    region: Region
    otherwise: Callable[[Draft], Piece]
    is_cure: bool = False  # the other branch may be miscompiled, so only a running team takes it

    def __call__(self, drafts: Sequence[Draft], text: Piece) -> Piece:
        names = drafts[0].variables.names
        flag = Variable(names.name(FLAG), "logical", role="index")
        # Statements under `#if` may name what other builds do not have.
        is_unsized = self.is_cure or any(e.kind == "cpp" for e in self.region.body)
        large = None if is_unsized else self._large(drafts[0])
        threads = None if self.is_cure else self._imported("omp_get_max_threads", names)
        decision = host.if_team_pays(flag, large, threads, self._imported("omp_in_parallel", names))
        return lines(decision, branch("if", (flag, text), (None, self.otherwise(drafts[0]))))

    def _large(self, draft: Draft) -> Piece | None:
        """If not all the work can be counted beforehand, then that of one statement."""
        least, shapes = self.region.project.options.min_parallel, [*filter(None, draft.workloads)]
        if None in draft.workloads:  # an iteration that holds loops counts as a strip
            least //= STRIP
        if any(prod(axis.estimate or 0 for axis in axes) >= least for axes in shapes):
            return None
        choices = (shapes, *([each] for each in sorted(shapes, key=len, reverse=True)))
        for choice in choices:
            test = is_large(replace(draft, workloads=[*choice]), draft.steps, least)
            if test == NEVER and choice is shapes:
                raise Refusal("it has too few elements to wake a team")
            if test and test != NEVER and {*hidden_intrinsics(self.region, test)} <= {"size"}:
                return test
        return None

    def _imported(self, name: str, names: Names) -> Variable:
        """Unless the program declares it itself, which an import would clash with."""
        scope, is_declared = self.region.scope_at(self.region.first), False
        with suppress(Unresolved):
            symbol = scope.find(name)
            is_declared = bool(symbol and not symbol.has("library"))
        texts = [place.statement.text for unit in scope.unit.outwards() for place in unit.body]
        # In an inner scope, gfortran takes a name that has a type and no call for a variable.
        if is_declared and not re.search(rf"(?i)omp_lib|{name}\s*\(", " ".join(texts)):
            return Variable(names.name(PREFIX + name.removeprefix("omp_")), name, role="import")
        is_declared |= any("omp_lib.h" in each for each in texts)
        return Variable(name, name, role="" if is_declared else "import")


def is_guarded(file: FortranFile, statement: Statement, by: str = "") -> bool:
    """Whether it lies in an arm of a choice that s2s wrote; with `by`, one on that flag."""
    around = (each for each in _guards(file) if statement.index in each)
    return any(by in file.statements[each.start].text.lower() for each in around)


@lru_cache(maxsize=8)
def _guards(file: FortranFile) -> list[range]:
    return [
        range(each.index, last.index)
        for each in file.statements
        if _OPENS_A_GUARD.match(each.text) or _is_for_one_build(file, each)
        if (last := end_of(islice(file.statements, each.index, None)))
    ]


def _is_for_one_build(file: FortranFile, opening: Statement) -> bool:
    """The arms for OpenMP and for OpenACC, where no preprocessor runs."""
    return opening.text.lower() == "if (.false.) then" and any(
        each.openmp_only for each in file.statements[opening.index : opening.index + 2]
    )


def require_room_for_a_team(region: Region) -> None:
    """Of its procedure."""
    scope = region.scope_at(region.first)
    if scope.procedure and scope.procedure.pure:
        raise Refusal(f"`{scope.procedure.name}` is pure, so it can hold no parallel region")
    for each in _statements_around(scope):
        if each.kind in ("omp", "acc") and _FOR_DEVICE.match(each.text):
            raise Refusal(f"its procedure has `!${each.kind} {each.text}`")
        if _FLOATING_POINT_STATE.search(each.text):
            raise Refusal("its procedure uses the floating-point state, which is each thread's own")
        if each.text.lower().replace(" ", "").startswith("usecudafor"):
            raise Refusal("it is CUDA Fortran, whose arrays may lie on the device")
    if region.project.analysis(SourceIndex).offloading and (
        function := region.links.function(scope)
    ):
        is_reached = region.project.analysis(CallGraph).kernels_reaching(function)
        if is_reached or "declare target" in function.attributes:
            raise Refusal(f"`{function.name}` may run on a device")


def _statements_around(scope: Scope) -> Iterator[Statement]:
    """Those of its procedure and any host, and the `use` lines of its module."""
    for unit in scope.unit.outwards():
        for each in (place.statement for place in unit.body):
            if unit.kind in (*PROCEDURES, "program") or each.text.lower().startswith("use"):
                yield each


def require_no_thread_data(draft: Draft, project: Project) -> None:
    """The new threads would see copies of their own."""
    for access in (each for step in draft.steps for each in (*step.reads, *step.writes)):
        require_none_threadprivate((access.root, access.place.root))
        if not access.place.root and project.analysis(_has_thread_data):
            cause = "it calls code that s2s cannot follow, which may use threadprivate data"
            raise Refusal(cause, "give s2s the callee's source")


def require_none_threadprivate(variables: Iterable[model.Variable | None]) -> None:
    if names := [each.name for each in variables if each and each.is_threadprivate]:
        raise Refusal(f"it uses `{min(names)}`, which is threadprivate")


def _has_thread_data(project: Project) -> bool:
    return bool(project.analysis(SourceIndex).naming(["threadprivate"]))
