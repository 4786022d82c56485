"""How much work a region does, as a formula to evaluate just before it runs.

Each statement counts its operations times the volume of the rectangular hull of its loops:
every loop is taken to run as often as it ever does, and every branch to be taken.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from string import ascii_letters, digits

from s2s.analysis.callgraph import CallSite
from s2s.analysis.changes import Changes
from s2s.analysis.cost.bounds import Bounds
from s2s.analysis.cost.formulas import (
    ONE,
    Formula,
    Size,
    Trips,
    Value,
    Varying,
    highest,
    lowest,
    trips,
)
from s2s.analysis.expressions import is_choice, is_inquiry, links
from s2s.analysis.flow import Flow
from s2s.analysis.model import (
    Assign,
    Block,
    Branch,
    Call,
    Construct,
    Declaration,
    Expr,
    Function,
    Index,
    Jump,
    Label,
    Loop,
    Operation,
    Statement,
)
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusing
from s2s.analysis.symbolic import constant_trip_count
from s2s.analysis.values import Point

_FREE_OPERATORS = ("cast", ",", "{}")
_MOST_STATEMENTS = 50_000  # calls are followed one by one, and can multiply


@dataclass(frozen=True)
class WorkCount:
    operations: Formula
    loops: Mapping[Loop, Formula]  # how often the body of each of the region's own loops runs

    def trips(self, *others: Formula) -> list[Trips]:
        """The counts that `operations` and `others` are made of, each after those that it needs."""

        def needed(formula: Formula) -> Iterator[Trips]:
            for term in formula.leaves:
                if isinstance(term, Trips):
                    yield from (*needed(term.entries), term)

        formulas = (*others, self.operations)
        return list(dict.fromkeys(term for each in formulas for term in needed(each)))


def count_work(kernel: Construct, function: Function, project: Project) -> WorkCount:
    """Raises Refusal, whose cause is about the statement at its span."""
    counter = _WorkCounter(project)
    bounds = Bounds(Point(kernel, function, project, is_estimate=True), kernel)
    operations = Formula.total(counter.count(kernel, _Level(bounds, ONE)))
    return WorkCount(operations, counter.loops)


@dataclass(frozen=True)
class _Level:
    """What holds within a loop. `exact`: if `runs` is positive, the statement does run."""

    bounds: Bounds
    runs: Formula
    exact: bool = True


class _WorkCounter:
    def __init__(self, project: Project) -> None:
        self.loops: dict[Loop, Formula] = {}
        self._program, self._flow = project.analysis(Program), project.analysis(Flow)
        self._changes = project.analysis(Changes)
        self._evaluated: set[str] = set()  # fragile, but the region surely evaluates them
        self._budget = _MOST_STATEMENTS

    def count(self, statement: Statement, level: _Level) -> Iterator[Formula]:
        level = replace(level, bounds=replace(level.bounds, statement=statement))
        with refusing(None, statement.span):
            self._check_flow(statement, level.bounds)
            if isinstance(statement, Loop):
                level = self._enter(statement, level)
            elif not isinstance(statement, Construct):
                yield from self._own(statement, level)
        is_masked = isinstance(statement, Construct) and {"master", "masked"} & {*statement.words}
        if isinstance(statement, Branch) or is_masked:
            level = replace(level, exact=False)
        for child in (statement.body,) if isinstance(statement, Loop) else statement.children:
            yield from self.count(child, level)
            if isinstance(statement, Block) and self._flow.may_leave(child, level.bounds.function):
                level = replace(level, exact=False)

    def _check_flow(self, statement: Statement, bounds: Bounds) -> None:
        self._budget -= bool(bounds.calls)
        if self._budget < 0:
            raise Refusal(f"its calls lead to more than {_MOST_STATEMENTS:,} statements")
        if isinstance(statement, Jump) and statement.kind == "goto":
            start = statement.span.start
            later = (each for each in bounds.function.body.walk() if each.span.start > start)
            if not any(isinstance(each, Label) and each.name == statement.label for each in later):
                raise Refusal("a `goto` may jump backwards")

    def _enter(self, loop: Loop, outer: _Level) -> _Level:
        counter, bounds = loop.counter, outer.bounds
        if not counter and constant_trip_count(loop) == 1:
            return replace(outer, exact=False)
        changes = self._changes.within(loop.body, bounds.function)
        if not counter or counter.index.type.kind != "integer" or changes.of(counter.index):
            raise Refusal("the loop does not count from one bound to another")
        first, last = bounds.value(counter.first), bounds.value(counter.limit)
        step = bounds.value(counter.step) if counter.step else ONE
        downwards = counter.down or (not step.terms and step.offset < 0)
        if downwards and not counter.down:
            step = -step
        if not counter.inclusive:
            last += ONE if downwards else -ONE
        low, high = (last, first) if downwards else (first, last)
        runs = self._runs(outer, high - low, lowest(step), counter.index.name)
        if not bounds.calls:
            self.loops[loop] = runs
        index = Formula.of(Varying(low, high, len(bounds.indices)))
        inside = replace(bounds, indices={**bounds.indices, counter.index: index})
        return _Level(inside, runs, outer.exact and not (high - low).varies)

    def _runs(self, outer: _Level, distance: Formula, step: Formula, index: str) -> Formula:
        distance = highest(distance)
        for term in distance.leaves + step.leaves:
            if isinstance(term, Value | Size) and term.fragile:
                if outer.exact:
                    self._evaluated.add(_owner(term.text))
                elif _owner(term.text) not in self._evaluated:
                    cause = f"`{term.text}` may not be safe to evaluate before the region starts"
                    raise Refusal(cause)
        return trips(outer.runs, distance, step, index)

    def _own(self, statement: Statement, level: _Level) -> Iterator[Formula]:
        expressions, bounds, runs = statement.expressions, level.bounds, level.runs
        if isinstance(statement, Declaration):
            set_here = (each for each in statement.variables if each.storage == "automatic")
            expressions = tuple(each.initialiser for each in set_here if each.initialiser)
        if not expressions:
            return
        function = bounds.function
        if function.language == "fortran":
            arrays = (array for each in expressions for array in self._arrays(each, function))
            if array := next(arrays, None):
                runs = self._runs(level, bounds.elements(array) - ONE, ONE, "elements")
        yield runs * max(1, sum(map(_operations, expressions)))
        for call in (node for node in statement.nodes() if isinstance(node, Call)):
            for callee in self._program.callees(call, function)[:1]:
                if any(callee in each.callees for each in bounds.calls):
                    raise Refusal(f"`{callee.name}` is recursive")
                site = CallSite(function, statement, call, (callee,))
                entries = runs if "elemental" in callee.attributes else level.runs
                exact = level.exact and not any(map(is_choice, statement.nodes()))
                inside = replace(bounds, calls=(*bounds.calls, site))
                yield from self.count(callee.body, _Level(inside, entries, exact))

    def _arrays(self, node: Expr, function: Function) -> Iterator[Expr]:
        """The Fortran arrays and sections whose every element an expression visits."""
        if node.root:
            if node.type.kind == "array":
                yield node
            return
        if isinstance(node, Call):
            callees = self._program.callees(node, function)
            if is_inquiry(node) or any("elemental" not in each.attributes for each in callees):
                return
        for child in node.children:
            yield from self._arrays(child, function)


def _operations(node: Expr) -> int:
    """Operators and calls. Those in subscripts only find addresses, and are left out."""
    if isinstance(node, Index):
        return _operations(links(node)[0])
    own = (
        isinstance(node, Call)
        or (isinstance(node, Operation) and node.operator not in _FREE_OPERATORS)
        or (isinstance(node, Assign) and node.operator not in ("=", "=>"))
    )
    return own + sum(map(_operations, node.children))


def _owner(text: str) -> str:
    """If `g->nx` can be evaluated, so can `g->ny`."""
    before = text.rstrip(ascii_letters + digits + "_")
    return before if before.endswith(("->", ".", "%")) else text
