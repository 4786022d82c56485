"""The accesses of a statement in their order, and liveness: `project.analysis(Flow)`.

Effects say all that may happen. Flow adds when, where in an array, on which side, and how surely.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from heapq import merge
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from s2s.analysis.accesses import Access, Side
from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import links, subscripts_of
from s2s.analysis.model import (
    Block,
    Branch,
    Construct,
    Expr,
    Function,
    Jump,
    Label,
    Loop,
    Name,
    Statement,
    Variable,
)
from s2s.analysis.openmp.clauses import COPIED_OUT
from s2s.analysis.openmp.maps import MapItem, implicit_items, map_items
from s2s.analysis.openmp.sharing import sharing
from s2s.analysis.places import Place
from s2s.analysis.project import Project
from s2s.analysis.statement_uses import StatementAccesses, Use, designated, unless

__all__ = ["Flow", "Use"]

# What first happens to a variable's value: some path reads it, every path sets it, or neither.
Fate = Literal["read", "set", "kept"]

_NOT_THERE_AND_THEN = frozenset({"master", "masked", "task"})
_WITHOUT_ITS_VALUE = ("private", "lastprivate")


@dataclass(frozen=True)
class _Within:
    """What the statements around one make of its uses."""

    loops: tuple[Loop, ...] = ()
    sure: frozenset[_Spelling] | None = (
        None  # those in all arms, by `_spelling`; None: all are sure
    )
    is_complete: bool = True  # the loops run as their headers say

    def only(self, spellings: frozenset[_Spelling] = frozenset()) -> _Within:
        return replace(self, sure=spellings if self.sure is None else self.sure & spellings)

    def placed(self, use: Use) -> Use:
        if self.sure is not None and _spelling(use) not in self.sure:
            use = use.doubtful()
        return replace(use if self.is_complete else use.partial(), loops=self.loops)


class Flow:
    def __init__(self, project: Project) -> None:
        self._effects = project.analysis(EffectAnalysis)
        self._aliasing = project.analysis(Aliasing)
        accesses = StatementAccesses(project, self.uses)
        self._own, self._evaluate = accesses.of, accesses.evaluate
        self._uses: dict[Statement, tuple[Use, ...]] = {}
        self._in_all_arms = cache(self._find_in_all_arms)
        self._fate = cache(self._find_fate)
        self._index = cache(self._make_index)

    def uses(self, statement: Statement, function: Function) -> tuple[Use, ...]:
        """In the order of one run through it, with those of callees and the copies that directives
        may make. What a construct in it does to its private copies is left out.

        A callee's access has a section only if it is to all of an argument. The body of a task, or
        of a kernel with `nowait`, stands where it is written, and is not sure.
        """
        if statement not in self._uses:
            self._uses[statement] = tuple(self._walk(statement, _Within(), function))
        return self._uses[statement]

    def uses_in(self, expression: Expr, at: Statement, function: Function) -> Iterator[Use]:
        """Those of evaluating it at a statement."""
        return self._evaluate(expression, at, function)

    def is_live_after(
        self,
        variable: Variable,
        statement: Statement,
        function: Function,
        within: Construct | None = None,
    ) -> bool:
        """Whether the value that the variable has when the statement ends may be read.

        With `within`, this is about that construct's copy, and only about uses by its name.
        """
        if not within and not self._is_out_of_reach(variable, function):
            return True
        landings = self._index(function).landings
        starts = (statement, *(e for e in landings if not within or within.span.contains(e.span)))
        return any(self._is_read_after(variable, each, function, within) for each in starts)

    def is_needed_after(self, variable: Variable, statement: Statement, function: Function) -> bool:
        """As `is_live_after`, but nothing comes after a main program, whose locals are static."""
        is_main = "program" in function.attributes and variable in function.variables
        if is_main and self._has_one_name(variable, function):
            starts = (statement, *self._index(function).landings)
            return any(self._is_read_after(variable, each, function, None) for each in starts)
        return self.is_live_after(variable, statement, function)

    def may_read_first(self, variable: Variable, statement: Statement, function: Function) -> bool:
        """Whether the statement may read the value that the variable has when it starts."""
        return self._fate(variable, statement, function) == "read"

    def may_leave(self, statement: Statement, function: Function) -> bool:
        """Whether what follows it may be skipped, while the program goes on."""
        return "jump" in self._effects.of(statement, function).events

    def _walk(self, statement: Statement, at: _Within, function: Function) -> Iterator[Use]:
        if isinstance(statement, Loop) and statement.setup:
            yield from self._walk(statement.setup, at, function)
        yield from map(at.placed, self._own(statement, function))
        if isinstance(statement, Block):
            for each in statement.statements:
                yield from self._walk(
                    each, at if each.arms == statement.arms else at.only(), function
                )
                at = at.only() if self.may_leave(each, function) else at
        elif isinstance(statement, Loop):
            is_complete = at.is_complete and self._runs_to_its_end(statement, function)
            inside = _Within((*at.loops, statement), at.sure and frozenset(), is_complete)
            yield from self._walk(statement.body, inside, function)
        elif isinstance(statement, Branch):
            for body in statement.bodies:
                yield from self._walk(
                    body, at.only(self._in_all_arms(statement, function)), function
                )
        elif isinstance(statement, Construct):
            yield from self._walk_construct(statement, at, function)

    def _walk_construct(
        self, construct: Construct, at: _Within, function: Function
    ) -> Iterator[Use]:
        implicit = implicit_items(construct, function) if construct.is_kernel else ()
        items = (*map_items(construct), *implicit)
        copied_in = (each for each in items if each.copied_in)
        yield from map(at.placed, _transfers(copied_in, "host", "device", construct))
        if construct.body:
            is_deferred = construct.is_kernel and construct.named("nowait")
            is_sure = _NOT_THERE_AND_THEN.isdisjoint(construct.words) and not is_deferred
            inside = self._walk(construct.body, at if is_sure else at.only(), function)
            yield from _seen_from_outside(inside, construct, function)
        copied_out = (each for each in items if each.copied_out)
        yield from map(at.placed, _transfers(copied_out, "device", "host", construct))

    def _runs_to_its_end(self, loop: Loop, function: Function) -> bool:
        body = self._effects.of(loop.body, function)
        if not loop.counter or Place(loop.counter.index) in body.writes:
            return False
        return all(kind == "continue" and to in (None, loop.name) for kind, to in body.jumps)

    def _find_in_all_arms(self, branch: Branch, function: Function) -> frozenset[_Spelling]:
        """As `y[i]` in `if (c) y[i] = 1; else y[i] = 0;`, unless an arm sets `i` or `y`."""
        if not _is_either_or(branch):
            return frozenset()
        first, second = ({*self._made_first(each, function)} for each in branch.bodies)
        if not (common := first & second):
            return frozenset()
        writes = self._effects.of(branch, function).writes
        changed = {each.root for each in writes if not each.is_indirect}
        return frozenset(each for each in common if each and changed.isdisjoint(each.needs))

    def _made_first(self, block: Block, function: Function) -> Iterator[_Spelling | None]:
        """The uses that come before any jump, and outside its loops."""
        for each in block.statements:
            if each.arms == block.arms:
                yield from (_spelling(use) for use in self._own(each, function) if use.sure)
                if isinstance(each, Branch):
                    yield from self._in_all_arms(each, function)
                elif isinstance(each, Block):
                    yield from self._made_first(each, function)
            if self.may_leave(each, function):
                return

    def _make_index(self, function: Function) -> _Index:
        index = _Index(function)
        for statement in function.body.walk():
            if isinstance(statement, Label) or self.may_leave(statement, function):
                index.add(None, statement)
            for use in self._own(statement, function):
                index.add(use.access.place.root, statement)
            for variable in (v for each in statement.expressions for v in each.variables):
                index.add(variable, statement)
        return index

    def _is_out_of_reach(self, variable: Variable, function: Function) -> bool:
        """Whether only the function's own text can read it."""
        is_local = variable.storage == "automatic" and variable in function.variables
        is_own = is_local and self._has_one_name(variable, function)
        if is_own and variable.type.shape:  # FFTW's plans and MPI's requests keep an address
            stores = self._effects.of(function.body, function).stores
            return not any(e.value.root == variable for e in stores if e.value)
        return is_own

    def _has_one_name(self, variable: Variable, function: Function) -> bool:
        return (
            variable.attributes.isdisjoint(("result", "namelist", "volatile"))
            and "catches" not in function.attributes  # any call may jump to a handler
            and not self._aliasing.address_taken(variable, function)
            and not self._aliasing.other_names(variable, function)
        )

    def _is_read_after(
        self, variable: Variable, inner: Statement, function: Function, within: Construct | None
    ) -> bool:
        for outer in takewhile(lambda each: each is not within, function.ancestors(inner)):
            fate: Fate = "kept"
            if isinstance(outer, Block):
                fate = self._fate_in(variable, outer, function, after=inner)
            elif isinstance(outer, Loop):  # the next iteration, if there is one
                is_tested = any(variable in each.variables for each in outer.controls)
                is_read = is_tested or self._fate(variable, outer.body, function) == "read"
                fate = "read" if is_read else "kept"
            elif isinstance(outer, Construct) and variable in outer.listed(*COPIED_OUT, "map"):
                fate = "read"
            if fate == "read" or (fate == "set" and not self.may_leave(inner, function)):
                return fate == "read"
            inner = outer
        return False

    def _find_fate(self, variable: Variable, statement: Statement, function: Function) -> Fate:
        if isinstance(statement, Block):
            return self._fate_in(variable, statement, function)
        if isinstance(statement, Construct):
            return self._fate_in_construct(variable, statement, function)
        setup = statement.setup if isinstance(statement, Loop) else None
        if setup and (fate := self._fate(variable, setup, function)) != "kept":
            return fate
        for use in self._own(statement, function):
            if use.access.place.root == variable and not use.access.is_write:
                return "read"
            if use.access == Access(Place(variable), mode="must write") and _is_name(use.node):
                return "set"
        fates = {self._fate(variable, each, function) for each in statement.children}
        if "read" in fates:
            return "read"
        has_default = isinstance(statement, Branch) and statement.has_default
        return "set" if (has_default or _is_either_or(statement)) and fates == {"set"} else "kept"

    def _fate_in(
        self, variable: Variable, block: Block, function: Function, after: Statement | None = None
    ) -> Fate:
        is_set = is_bypassed = False
        for each in self._index(function).statements(variable, block, after):
            is_set = is_set and not isinstance(each, Label)
            if is_set:
                continue
            fate = self._fate(variable, each, function)
            if fate == "read":
                return fate
            is_set = fate == "set" and each.arms == function.arms
            is_bypassed = is_bypassed or self.may_leave(each, function)
        return "set" if is_set and not is_bypassed else "kept"

    def _fate_in_construct(
        self, variable: Variable, construct: Construct, function: Function
    ) -> Fate:
        """What its body sets may be a copy, or be set by one thread only."""
        is_named = any(
            variable in each.variables
            for clause in construct.clauses
            for each in (*clause.extras, *clause.items)
            if clause.name not in (*_WITHOUT_ITS_VALUE, "shared")
        )
        if is_named or construct.uncertain:
            return "read"
        if not construct.body or sharing(variable, construct, function) in _WITHOUT_ITS_VALUE:
            return "kept"
        return "read" if self._fate(variable, construct.body, function) == "read" else "kept"


class _Index:
    """For each variable and block, which of the block's statements name the variable. Under None
    are those that may jump or be jumped to. Liveness need look at no others."""

    def __init__(self, function: Function) -> None:
        self._function, statements = function, list(function.body.walk())
        self._positions = {e: at for one in statements for at, e in enumerate(one.children)}
        self._naming: dict[tuple[Variable | None, Statement], list[int]] = defaultdict(list)
        has_goto = any(isinstance(each, Jump) and each.kind == "goto" for each in statements)
        self.landings = [each for each in statements if has_goto and isinstance(each, Label)]

    def add(self, variable: Variable | None, inner: Statement) -> None:
        """To be called in source order."""
        for outer in self._function.ancestors(inner):
            positions = self._naming[variable, outer]
            if positions[-1:] == [self._positions[inner]]:
                return
            positions.append(self._positions[inner])
            inner = outer

    def statements(
        self, variable: Variable, block: Block, after: Statement | None
    ) -> Iterator[Statement]:
        start = self._positions[after] + 1 if after else 0
        lists = (self._naming.get((each, block), []) for each in (variable, None))
        rests = (map(e.__getitem__, range(bisect_left(e, start), len(e))) for e in lists)
        return (block.statements[position] for position, _ in groupby(merge(*rests)))


class _Spelling(NamedTuple):
    text: str
    place: Place
    is_write: bool
    needs: frozenset[Variable]  # to find where it lies


def _spelling(use: Use) -> _Spelling | None:
    if not (node := use.node):
        return None
    pointers = (each for each in links(node)[:-1] if each.type.kind == "pointer")
    needs = frozenset(v for each in (*pointers, *subscripts_of(node)) for v in each.variables)
    return _Spelling(node.text, use.access.place, use.access.is_write, needs)


def _transfers(items: Iterable[MapItem], source: Side, goal: Side, at: Construct) -> Iterator[Use]:
    for item in items:
        for use in unless(False, designated(item.expression, "read", at)):
            written = replace(use.access, mode="may write", side=goal)
            yield replace(use.on(source), transfer=item)
            yield replace(use, access=written, transfer=item)


def _seen_from_outside(
    uses: Iterable[Use], construct: Construct, function: Function
) -> Iterator[Use]:
    """What the uses of a construct's body mean for the original variables."""
    sides: tuple[Side, ...] = ("host", "device") if construct.named("if") else ("device",)
    for use in uses:
        place = use.access.place
        kind = sharing(place.root, construct, function) if place.root else "shared"
        if place.is_indirect:
            kind = "shared"
        if kind == "private" or (kind == "firstprivate" and use.access.is_write):
            continue
        if kind in (*COPIED_OUT, "firstprivate", "differs", "threadprivate"):
            use = use.doubtful()
        if kind == "firstprivate" or not construct.is_kernel:
            yield use
        else:
            yield from unless(len(sides) == 1, map(use.on, sides))


def _is_either_or(statement: Statement) -> bool:
    return isinstance(statement, Branch) and statement.kind == "if" and len(statement.bodies) == 2


def _is_name(node: Expr | None) -> bool:
    return node is None or isinstance(node, Name)
