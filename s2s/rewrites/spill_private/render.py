"""From the plans of kernels that share functions to edits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from s2s.analysis.callgraph import CallSite, Kernel
from s2s.analysis.model import Function, Variable
from s2s.analysis.project import Project
from s2s.emit.code import printed
from s2s.emit.directives import ClauseChanges
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.undeclared import missing_declarations
from s2s.parsers.source import family
from s2s.rewrites.call_chain.c.arrays import relocate
from s2s.rewrites.call_chain.forks import forked
from s2s.rewrites.call_chain.passing import pass_down
from s2s.rewrites.call_chain.route import Names, PassedArray
from s2s.rewrites.call_chain.routing import find_route
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.spill_private import buffer_code
from s2s.rewrites.spill_private.arrays import Spill
from s2s.rewrites.spill_private.kernels import KernelRewrite
from s2s.rewrites.spill_private.parts import (
    BufferPart,
    LaunchNames,
    limit_lanes,
    parts_of,
    safe_lengths,
    spell_in,
)
from s2s.rewrites.spill_private.plan import SpillPlan
from s2s.rewrites.spill_private.threads import Position

_HEADER = "s2s_spill.h"
_SHIMS = {"c": {_HEADER, "s2s_spill.c"}, "fortran": {"s2s_spill_buffers.f90"}}


class SpillRenderer:
    def __init__(self, project: Project) -> None:
        self._project, self._editor = project, Editor(project)
        self._names = Names(project)
        self._included: set[Path] = set()

    @cached_property
    def _launch_names(self) -> LaunchNames:
        return LaunchNames(*map(self._names.fresh, ("buffer", "teams", "threads", "turn")))

    def render(self, plans: Sequence[SpillPlan]) -> Outcome:
        """Raises Refusal."""
        plans = sorted(plans, key=lambda each: each.launch.kernel.construct.span.start)
        parts, dividers = parts_of(plans, self._names), _dividers(plans)
        inside = (edit for each in dividers.items() for edit in self._inside(*each))
        edits = list(dict.fromkeys(inside))  # each includer of a header asks for the same
        edits += self._passed_down(plans, parts)
        relocations: dict[Function, dict[Variable, str]] = defaultdict(dict)
        launches: dict[Kernel, list[Edit]] = {}
        for plan in plans:
            function, own = plan.launch.kernel.function, {each: parts[each] for each in plan.spills}
            rewrite = KernelRewrite(plan, own, self._launch_names, self._editor)
            launches[plan.launch.kernel] = list(rewrite.edits())
            relocations[function] |= rewrite.relocations()
        for function, addresses in relocations.items():
            edits += relocate(self._project, function, addresses) if addresses else []
            if function.language == "fortran":
                kernels = [p.launch.kernel for p in plans if p.launch.kernel.function is function]
                edits[:0] = missing_declarations(self._project, kernels)
        users = [*relocations, *dividers]
        shims = {name for each in users for name in _SHIMS[family(each.language)]}
        return Outcome([*self._includes(users), *forked(launches, edits)], shims=shims)

    def _includes(self, functions: Sequence[Function]) -> Iterator[Edit]:
        for function in functions:
            if function.language != "fortran" and function.span.path not in self._included:
                self._included.add(function.span.path)
                yield from self._editor.need_header(function.span.source, _HEADER)

    def _inside(self, function: Function, positions: list[Position]) -> Iterator[Edit]:
        if function.language == "fortran":
            yield from self._editor.need_import(function, [printed(spell_in("fortran").use())])
        for simd, length in safe_lengths(positions).items():
            change = ClauseChanges()
            limit_lanes(change, simd, length)
            yield from self._editor.change_directive(simd, change)

    def _passed_down(
        self, plans: Sequence[SpillPlan], parts: dict[Spill, BufferPart]
    ) -> list[Edit]:
        passed: dict[PassedArray, dict[Kernel, Spill]] = defaultdict(dict)
        for plan in plans:
            for spill in plan.spills:
                if isinstance(owner := spill.local.owner, Function):
                    array = PassedArray(owner, spill.local.variable, parts[spill].name)
                    passed[array][plan.launch.kernel] = spill
        if not passed:
            return []
        strides = {
            parts[spill].size: spills
            for spills in passed.values()
            for spill in spills.values()
            if parts[spill].is_divided_later
        }
        dividing: dict[Function, set[str]] = defaultdict(set)
        for spill in (spill for spills in passed.values() for spill in spills.values()):
            for (holder, _), position in spill.positions.items():
                if isinstance(holder, Function) and (position.thread or position.lane):
                    dividing[holder].add(parts[spill].size)
        kernels = [each.launch.kernel for each in plans]
        route = find_route(self._project, list(passed), kernels, self._names, dividing, clones=True)

        below = {
            (array, statement): spill
            for array, spills in passed.items()
            for spill in reversed(spills.values())
            for _, statement in spill.positions
        }

        def argument(site: CallSite, what: PassedArray | str) -> str:
            language, key = site.caller.language, (site.kernel or site.caller, site.statement)
            if isinstance(what, str):
                is_declared = not site.kernel or site.kernel in strides[what]
                return what if is_declared else printed(spell_in(language).no_size())
            spill = passed[what][site.kernel] if site.kernel else below[what, site.statement]
            part = parts[spill]
            number = buffer_code.slot(spill.positions[key], part, self._launch_names)
            if site.kernel:
                return printed(buffer_code.in_kernel(part, number, language), language)
            name = route.local_name(site.caller, what)
            return printed(buffer_code.in_function(part, name, number, language), language)

        return pass_down(route, argument)


def _dividers(plans: Sequence[SpillPlan]) -> dict[Function, list[Position]]:
    """The functions that give their own threads or lanes a slot each."""
    found = defaultdict(list)
    for spill in (spill for plan in plans for spill in plan.spills):
        for (owner, _), position in spill.positions.items():
            if isinstance(owner, Function) and (position.thread or position.simd):
                found[owner].append(position)
    return found
