"""How much work a region does, as a formula to evaluate just before it runs.

Each statement counts its operations times the volume of the rectangular hull of its loops:
every loop is taken to run as often as it ever does, and every branch to be taken.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from s2s.analysis.cost.body import Body, Context, is_inquiry, links
from s2s.analysis.cost.bounds import Scope, UnknownBound
from s2s.analysis.cost.formulas import (
    ONE,
    ZERO,
    Formula,
    Size,
    Trips,
    Value,
    Varying,
    highest,
    lowest,
    trips,
)
from s2s.analysis.effects import bind
from s2s.analysis.model import (
    Assign,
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
    Span,
    Statement,
    Variable,
)
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.sizes import constant_of

_FREE_OPERATORS = ("cast", ",", "{}")
_MOST_STATEMENTS = 50_000  # calls are followed one by one, and can multiply


@dataclass(frozen=True)
class Work:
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


class Uncountable(Exception):
    """`reason` is a clause about the statement at `span`."""

    def __init__(self, span: Span, reason: str) -> None:
        super().__init__(span, reason)
        self.span, self.reason = span, reason


def count_work(region: Body, project: Project) -> Work:
    """Raises Uncountable."""
    counter = _Counter(project)
    operations = counter.count(Scope(region, Context()), ONE, sure=True, callers=())
    return Work(operations, counter.loops)


@dataclass(frozen=True)
class _Level:
    """What holds within a loop. `exact`: if `runs` is positive, the body does run."""

    runs: Formula
    indices: Mapping[Variable, Formula]
    exact: bool


class _Counter:
    def __init__(self, project: Project) -> None:
        self.loops: dict[Loop, Formula] = {}
        self._project = project
        self._bodies: dict[Function, Body] = {}
        self._evaluated: set[Value | Size] = set()  # fragile, but the region surely evaluates them
        self._budget = _MOST_STATEMENTS

    def count(
        self, entry: Scope, entries: Formula, sure: bool, callers: tuple[Function, ...]
    ) -> Formula:
        total = ZERO
        levels: dict[Loop, _Level] = {}
        outermost = _Level(entries, {}, sure)
        for statement, context in entry.body.statements:
            self._check_flow(statement, entry.body)
            level = levels[context.loops[-1]] if context.loops else outermost
            level = replace(level, exact=level.exact and context.sure)
            scope = replace(entry, context=context, indices=level.indices)
            try:
                if isinstance(statement, Loop):
                    levels[statement] = self._enter(statement, scope, level)
                elif not isinstance(statement, Construct) and not _is_setup(statement, entry.body):
                    total += self._statement(statement, scope, level, callers)
            except UnknownBound as unknown:
                reason = f"`{unknown.expression.text}` is not known before the region starts"
                raise Uncountable(statement.span, reason) from None
        if not entry.caller:
            self.loops = {loop: level.runs for loop, level in levels.items()}
        return total

    def _check_flow(self, statement: Statement, body: Body) -> None:
        self._budget -= 1
        if self._budget < 0:
            raise Uncountable(statement.span, "the calls that lead here are too many to follow")
        if isinstance(statement, Jump) and statement.kind == "goto":
            later = (each for each in body.root.walk() if each.span.start > statement.span.start)
            if not any(isinstance(each, Label) and each.name == statement.label for each in later):
                raise Uncountable(statement.span, "a `goto` may jump backwards")

    def _enter(self, loop: Loop, scope: Scope, outer: _Level) -> _Level:
        counter = loop.counter
        if not counter and [*map(constant_of, loop.controls)] == [0]:
            return replace(outer, exact=False)  # a macro's `do { ... } while (0)`
        if not counter or not scope.body.is_counted(loop):
            raise Uncountable(loop.span, "the loop does not count from one bound to another")
        first, last = scope.value(counter.first), scope.value(counter.limit)
        step = scope.value(counter.step) if counter.step else ONE
        downwards = counter.down or (not step.terms and step.offset < 0)
        if downwards and not counter.down:
            step = -step
        if not counter.inclusive:
            last += ONE if downwards else -ONE
        low, high = (last, first) if downwards else (first, last)
        runs = self._runs(outer, high - low, lowest(step), counter.index.name, loop)
        depth = len(scope.context.loops) + 100 * _call_depth(scope)
        indices = {**outer.indices, counter.index: Formula.of(Varying(low, high, depth))}
        return _Level(runs, indices, outer.exact and not (high - low).varies)

    def _runs(
        self, outer: _Level, distance: Formula, step: Formula, index: str, where: Statement
    ) -> Formula:
        distance = highest(distance)
        for term in distance.leaves + step.leaves:
            if isinstance(term, Value | Size) and term.fragile:
                if outer.exact:
                    self._evaluated.add(term)
                elif not any(_same_object(term, each) for each in self._evaluated):
                    reason = f"`{term.text}` may not be safe to evaluate before the region starts"
                    raise Uncountable(where.span, reason)
        return trips(outer.runs, distance, step, index)

    def _statement(
        self, statement: Statement, scope: Scope, level: _Level, callers: tuple[Function, ...]
    ) -> Formula:
        expressions = statement.expressions
        if isinstance(statement, Declaration):
            set_here = (each for each in statement.variables if each.storage == "automatic")
            expressions = tuple(each.initialiser for each in set_here if each.initialiser)
        if not expressions:
            return ZERO
        runs = level.runs
        if scope.body.function.language == "fortran":
            arrays = (array for each in expressions for array in self._arrays(each, scope))
            if array := next(arrays, None):
                runs = self._runs(level, scope.elements(array) - ONE, ONE, "elements", statement)
        total = runs * (max(1, sum(map(_operations, expressions))))
        for call in (node for node in statement.nodes() if isinstance(node, Call)):
            for callee in self._callees(call, scope)[:1]:
                if callee in callers:
                    raise Uncountable(statement.span, f"`{callee.name}` is recursive")
                inner = Scope(self._body(callee), Context(), {}, bind(call, callee) or {}, scope)
                entries = runs if "elemental" in callee.attributes else level.runs
                sure = level.exact and not any(map(_chooses, statement.nodes()))
                total += self.count(inner, entries, sure, (*callers, callee))
        return total

    def _arrays(self, node: Expr, scope: Scope) -> Iterator[Expr]:
        """The Fortran arrays and sections whose every element an expression visits."""
        if node.root:
            if node.type.kind == "array":
                yield node
            return
        if isinstance(node, Call):
            callees = self._callees(node, scope)
            if is_inquiry(node) or any("elemental" not in each.attributes for each in callees):
                return
        for child in node.children:
            yield from self._arrays(child, scope)

    def _callees(self, call: Call, scope: Scope) -> tuple[Function, ...]:
        return self._project.analysis(Program).callees(call, scope.body.function)

    def _body(self, function: Function) -> Body:
        if function not in self._bodies:
            self._bodies[function] = Body(function.body, function, self._project)
        return self._bodies[function]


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


def _is_setup(statement: Statement, body: Body) -> bool:
    parent = next(body.function.ancestors(statement), None)
    return isinstance(parent, Loop) and parent.setup is statement


def _chooses(node: Expr) -> bool:
    return isinstance(node, Operation) and node.operator in ("?:", "&&", "||")


def _same_object(first: Value | Size, second: Value | Size) -> bool:
    """If `g->nx` can be evaluated, so can `g->ny`."""

    def owner(text: str) -> str:
        before = text.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
        return before if before.endswith(("->", ".", "%")) else text

    return owner(first.text) == owner(second.text)


def _call_depth(scope: Scope) -> int:
    return 1 + _call_depth(scope.caller) if scope.caller else 0
