"""Loops that copy behind a call that s2s cannot follow, as one through a pointer or a binding."""

from __future__ import annotations

import re
from collections.abc import Iterator

from s2s.analysis.callgraph import CallGraph, CallSite, kernels_in
from s2s.analysis.model import Function, Statement, Unknown
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.mapped_data import KernelData
from s2s.analysis.openmp.sections import section_base
from s2s.analysis.places import ANYWHERE
from s2s.analysis.procedure_names import ProcedureNames
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.stretch import Stretch
from s2s.rewrites.suppression import is_turned_off


class UnfollowedCalls:
    def __init__(self, project: Project) -> None:
        self._project, self._graph = project, project.analysis(CallGraph)
        self._behind: dict[Statement, list[Function]] = {}

    def __bool__(self) -> bool:
        return bool(self._behind)

    def note_calls_of(self, launcher: Function) -> list[CallSite]:
        sites = [each for each in self._graph.callers(launcher) if each.indirect]
        sites += self._through_bindings(launcher)
        for site in sites:
            self._behind.setdefault(site.statement, []).append(launcher)
        return sites

    def _through_bindings(self, launcher: Function) -> list[CallSite]:
        names = self._project.analysis(ProcedureNames)
        if not names.is_listed(launcher):
            return []
        binding = re.compile(rf"(?i)%\s*(?:{'|'.join(map(re.escape, names.of(launcher)))})\b")
        units = self._project.analysis(Program).units_calling(launcher)
        return [
            site
            for function in (each for unit in units for each in unit.functions)
            if binding.search(function.span.text)
            for site in self._graph.sites(function)
            if not site.callees or _dummies(launcher) in map(_dummies, site.callees)
            for node in site.statement.nodes()
            if isinstance(node, Unknown) and not node.acts_as and binding.search(node.text)
        ]

    def copies_in(self, stretch: Stretch, holders: Holders) -> Iterator[tuple[list[str], Refusal]]:
        """The arrays, as their kernels name them, for each such call at any depth."""
        span = stretch.statements[0].span
        if not self or is_turned_off(span.source, span.start, rules.PASS):
            return
        own = [*self._graph.sites_below(stretch.whole, stretch.function)]
        below = (f for e in own for callee in e.callees for f in self._with_callees(callee))
        for site in (*own, *(e for f in dict.fromkeys(below) for e in self._graph.sites(f))):
            launchers = self._behind.get(site.statement, ())
            # What the call passes is not known, so any directive above it may hold the arrays.
            if launchers and holders.standing([ANYWHERE], site.statement, site.caller) != "mixed":
                functions = (f for each in launchers for f in self._with_callees(each))
                names = [name for each in functions for name in self._copied(each, holders)]
                where = stretch.line(site.statement.span)
                way = "a pointer or an argument" if site.indirect else "a binding"
                cause = f"{where} launches through {way}, which s2s cannot follow"
                cure = "call the procedure by its own name"
                yield names, Refusal(cause, cure, rule=rules.UNKNOWN)

    def _with_callees(self, function: Function) -> tuple[Function, ...]:
        return function, *self._graph.reached(function)

    def _copied(self, function: Function, holders: Holders) -> Iterator[str]:
        for kernel in (each.construct for each in kernels_in(function) if each.construct.body):
            for use in self._project.analysis(KernelData).of(kernel, function).items:
                item = use.item
                is_array = item.section or item.expression.type.shape
                is_copied = is_array and (use.needs_copy_in or use.needs_copy_out)
                if is_copied and not holders.is_held(item.places, kernel, function):
                    yield section_base(item.expression).text


def _dummies(function: Function) -> list[str]:
    """A procedure that overrides another has the same."""
    return [each.name for each in function.parameters]
