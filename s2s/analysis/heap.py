"""When memory that a function allocates holds values that matter: `project.analysis(Heap)`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.model import (
    Assign,
    Block,
    Branch,
    Call,
    Function,
    Jump,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.places import ANYWHERE, Place, allocation
from s2s.analysis.program import Program
from s2s.analysis.project import Project


class Heap:
    def __init__(self, project: Project) -> None:
        self._effects, self._aliasing = project.analysis(EffectAnalysis), project.analysis(Aliasing)
        self._program = project.analysis(Program)
        self._blank = cache(lambda function: frozenset(self._find_blank(function)))
        self._is_straight = cache(_is_straight)

    def is_read_after(self, place: Place, statement: Statement, function: Function) -> bool:
        """False only for memory that the function keeps to itself, and is done with."""
        blocks = self._blocks(place, statement, function)
        kept = {each.value.root for each in self._effects.summary(function).stores if each.value}
        if not blocks or blocks & kept:
            return True
        later = (self._effects.of(each, function) for each in _beside(statement, function, 1))
        memory = {ANYWHERE}.union(*(each.reads for each in later))
        among = (statement, function.body.statements[-1])
        return any(self._aliasing.may_overlap(place, each, function, among) for each in memory)

    def is_set_before(self, place: Place, statement: Statement, function: Function) -> bool:
        """False only for memory that is as `malloc` gave it, so that no program may read it."""
        blocks = self._blocks(place, statement, function)
        if not blocks or not blocks <= self._blank(function):
            return True
        earlier = (self._effects.of(each, function) for each in _beside(statement, function, -1))
        memory = set[Place]().union(*(each.writes | each.mapped for each in earlier))
        among = (function.body.statements[0], statement)
        return any(self._aliasing.may_overlap(place, each, function, among) for each in memory)

    def _blocks(self, place: Place, at: Statement, function: Function) -> set[Variable | None]:
        """The allocations that it lies in; none if it may lie elsewhere, or `at` may run twice."""
        roots = {each.root for each in self._aliasing.locations(place, function, at)}
        is_once = all(isinstance(each, Block | Branch) for each in function.ancestors(at))
        is_heap = all(each and each.storage == "heap" for each in roots)
        return roots if is_heap and is_once and self._is_straight(function) else set()

    def _find_blank(self, function: Function) -> Iterator[Variable]:
        """Also through a function that does nothing but return such memory."""
        for _, call in function.calls():
            if self._gives_blank(call, function):
                yield allocation(call)
            for callee in self._program.callees(call, function):
                inner = (each for _, each in callee.calls() if self._gives_blank(each, callee))
                if not self._effects.summary(callee).writes:
                    yield from (allocation(call, allocation(each)) for each in inner)

    def _gives_blank(self, call: Call, function: Function) -> bool:
        known = self._program.library_routine(call, function)
        return known is not None and known.is_blank


def _beside(statement: Statement, function: Function, way: int) -> Iterator[Statement]:
    """Those that may run after it, or with -1 before it."""
    for inner, outer in pairwise([statement, *function.ancestors(statement)]):
        siblings = outer.children[::way]
        yield from siblings[siblings.index(inner) + 1 :]
        if way < 0 and any(isinstance(each, Call | Assign | Unknown) for each in outer.nodes()):
            yield outer


def _is_straight(function: Function) -> bool:
    jumps = (each for each in function.body.walk() if isinstance(each, Jump))
    return "catches" not in function.attributes and all(each.kind != "goto" for each in jumps)
