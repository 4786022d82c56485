"""What may unmap data, and whether data can be on the device in part."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import subscripts_of
from s2s.analysis.model import (
    Call,
    Construct,
    Declaration,
    Expr,
    Function,
    Index,
    Name,
    Range,
    Statement,
    Unit,
    Variable,
)
from s2s.analysis.openmp.maps import MapItem, map_items
from s2s.analysis.openmp.requirements import may_have_default_mapper
from s2s.analysis.openmp.sections import covers_its_variable
from s2s.analysis.places import ANYWHERE, Place
from s2s.analysis.program import Program
from s2s.analysis.project import Project

_LASTING_MAP = re.compile(r"enter\W*data|omp_target_associate_ptr", re.IGNORECASE)
_MAPS = re.compile(r"\bmap\s*\(|omp_target_associate_ptr", re.IGNORECASE)
_SHARES_STORAGE = {"pointer", "associate", "common", "equivalence"}


class Residency:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._program, self._graph = project.analysis(Program), project.analysis(CallGraph)
        self._effects, self._aliasing = project.analysis(EffectAnalysis), project.analysis(Aliasing)
        self._lasting_items = cache(self._find_lasting_items)

    def unmapping(
        self, within: Statement, memory: Iterable[Place], function: Function, at: Statement
    ) -> tuple[Statement, str] | None:
        """The innermost statement that may drop a reference that it did not take, to some of the
        `memory` that `at` names; and how, to follow "line 12 "."""
        effects, memory = self._effects.of(within, function), tuple(memory)
        if not (cause := effects.events.get("unmap") or effects.events.get("unknown")):
            return None
        inner = (self.unmapping(each, memory, function, at) for each in within.children)
        if found := next(filter(None, inner), None):
            return found
        if within.children:  # only its own expressions are left
            own = (self._effects.of_expression(each, function) for each in within.expressions)
            if not within.uncertain and not any({"unmap", "unknown"} & {*e.events} for e in own):
                return None
        reached = {*effects.mapped} if "unmap" in effects.events else set()
        if "unknown" in effects.events:
            reached |= effects.frees | {ANYWHERE}
        may_be_one = (
            self._aliasing.may_overlap(one, other, function, (within, at), only_read=True)
            for one in reached
            for other in memory
        )
        return (within, cause) if any(may_be_one) else None

    def may_change_default_device(self, statement: Statement, function: Function) -> bool:
        return (
            not self._effects.of(statement, function)
            .events.keys()
            .isdisjoint(("setting", "unknown"))
        )

    def is_never_mapped_in_part(self, variable: Variable, function: Function) -> bool:
        """Whether it is a local of which no part can have been mapped, here or elsewhere."""
        if variable not in function.variables or variable.attributes & {"target", *_SHARES_STORAGE}:
            return False
        relatives = self._program.unit_of(function).functions
        return not any(
            self._may_map_a_part(statement, variable, relative)
            for relative in relatives
            if function in (relative, relative.host)
            for statement in relative.statements_naming(variable)
        )

    def is_whole_or_absent(self, variable: Variable, function: Function) -> bool:
        """Whether the whole program is in view, and leaves no part of the variable on the device,
        so that its first element tells where all of it is.

        A C pointer is matched by its own value, unless some section starts beyond its base.
        """
        items = self._lasting_items(self._program.unit_of(function))
        if items is None:
            return False
        if variable.type.kind == "pointer":
            return all(map(_starts_at_its_base, items))
        return all(_is_whole(each) or _lies_apart(each, variable) for each in items)

    def _find_lasting_items(self, unit: Unit) -> list[Expr] | None:
        """What may be mapped when a kernel starts. None unless the unit holds the main program,
        since only then can no other program call it, and all that it calls is in view."""
        main = next((each for each in unit.functions if "program" in each.attributes), None)
        if not main or main.arms or "unknown" in self._effects.summary(main).events:
            return None
        functions = (*unit.functions, *self._graph.reached(main))
        skipped = (s for each in {*map(self._program.unit_of, functions)} for s in each.skipped)
        if any(_MAPS.search(each.span.text) for each in skipped):
            return None
        items: list[Expr] = []
        for function in functions:
            if any(call.name == "omp_target_associate_ptr" for _, call in function.calls()):
                return None
            for construct in filter(_outlasts_itself, function.target_constructs()):
                own = [each for each in map_items(construct) if each.is_counted]
                if construct.uncertain or any(self._has_mapper(each, function) for each in own):
                    return None
                items += (each.expression for each in own)
        return items

    def _has_mapper(self, item: MapItem, function: Function) -> bool:
        type_ = item.expression.type
        return item.names_a_mapper or may_have_default_mapper(type_, function, self._project)

    def _may_map_a_part(self, statement: Statement, variable: Variable, function: Function) -> bool:
        if isinstance(statement, Construct):
            items = (item for clause in statement.clauses for item in clause.items)
            return any(item.root == variable and not isinstance(item, Name) for item in items)
        nodes = list(statement.nodes())
        if not any(node.root == variable for node in nodes):
            return False
        effects = self._effects.of(statement, function)
        is_pointed_at = any(each.value and each.value.root == variable for each in effects.stores)
        is_associated = (
            isinstance(statement, Declaration)
            and function.language == "fortran"
            and any(v.initialiser and v.initialiser.root == variable for v in statement.variables)
        )
        calls = (node for node in nodes if isinstance(node, Call))
        is_lost = "unknown" in effects.events or is_pointed_at or is_associated
        return is_lost or any(self._may_keep_mapped(call, function) for call in calls)

    def _may_keep_mapped(self, call: Call, function: Function) -> bool:
        """Whether data may still be on the device after the call."""
        callees = self._program.callees(call, function)
        reached = (each for callee in callees for each in self._graph.reached(callee))
        texts = (call.text, *(each.span.text for each in (*callees, *reached)))
        return any(map(_LASTING_MAP.search, texts))


def _outlasts_itself(construct: Construct) -> bool:
    return bool(construct.named("nowait")) if construct.is_kernel else "exit" not in construct.words


def _owns_its_storage(variable: Variable | None) -> bool:
    if not variable or variable.type.kind == "pointer" or variable.attributes & _SHARES_STORAGE:
        return False
    return variable.storage in ("automatic", "static", "global")


def _is_whole(item: Expr) -> bool:
    return covers_its_variable(item) and _owns_its_storage(item.root)


def _lies_apart(item: Expr, variable: Variable) -> bool:
    """Whether it is a section of another array, and neither may lead into the other."""
    if not isinstance(item, Index) or not isinstance(item.base, Name) or item.root == variable:
        return False
    may_hold_pointers = variable.type.element.kind in ("pointer", "record")
    return all(map(_owns_its_storage, (item.root, variable))) and not may_hold_pointers


def _starts_at_its_base(item: Expr) -> bool:
    return bool(item.root) and all(
        isinstance(each, Range) and (not each.lower or each.lower.text == "0")
        for each in subscripts_of(item)
    )
