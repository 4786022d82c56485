"""What may change while a statement runs: `project.analysis(Changes).within(...)`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import is_address, named
from s2s.analysis.generated import PREFIX
from s2s.analysis.model import (
    Assign,
    Block,
    Call,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Function,
    Jump,
    Label,
    Loop,
    Name,
    Opaque,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.places import ANYWHERE, ELEMENT, Place, places
from s2s.analysis.project import Project

_DIRECTIVES = re.compile(r"(?i)(?:\s*+(?:!\$omp|#\s*pragma)(?:\\\s*|.)*+)++\s*")
_OPENERS = {"enum", "typedef", "using", "namespace"}
_WORD = re.compile(r"\b[a-z_]\w*")


class Changes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.within = cache(self._within)

    def _within(self, statement: Statement, function: Function) -> StatementChanges:
        return StatementChanges(statement, function, self._project)


class StatementChanges:
    def __init__(self, statement: Statement, function: Function, project: Project) -> None:
        self._statement, self._function, self._project = statement, function, project
        self._effects = project.analysis(EffectAnalysis)

    @cached_property
    def locals(self) -> frozenset[Variable]:
        """Those declared in it. Fortran declares its dummies in the body; they are left out."""
        declared = (each for each in self._statement.walk() if isinstance(each, Declaration))
        found = frozenset(variable for each in declared for variable in each.variables)
        return frozenset(each for each in found if each.storage not in ("parameter", "global"))

    def introduces(self, node: Expr) -> bool:
        """Whether a name in it may come from an `enum`, `typedef`, `use` or `using` in the
        statement. Those of a whole function are in sight throughout."""
        is_imported = any(each.storage in ("global", "constant") for each in node.variables)
        is_inner = self._statement is not self._function.body
        return is_inner and self.gives_meaning(node.text, is_imported)

    def gives_meaning(self, text: str, may_be_imported: bool = True) -> bool:
        """As `introduces`, for a text that goes to another function or comes from one."""
        words = {*_WORD.findall(text.lower())}
        return any(
            words.intersection(found) or (may_be_imported and _imports_all(found))
            for found in self._introductions
        )

    @cached_property
    def _introductions(self) -> list[list[str]]:
        """The words of such declarations."""
        inner = self._statement.walk()
        texts = (each.span.text.lower() for each in inner if isinstance(each, Declaration))
        openers = {"use"} if self._function.language == "fortran" else _OPENERS
        found = (words for words in map(_WORD.findall, texts) if openers.intersection(words[:2]))
        return [words for words in found if not words[-1].startswith(PREFIX)]  # as a shim's

    def of(self, variable: Variable) -> list[Statement]:
        """The statements that may give it a value under its own name, or let others do so."""
        is_input = "intent(in)" in variable.attributes and "pointer" not in variable.attributes
        return [] if is_input else self._by_variable.get(variable, [])

    def definition(self, variable: Variable) -> tuple[Statement, Expr] | None:
        """The assignment or initialiser that is its only change, and the value."""
        match self.of(variable):
            case [Declaration() as only] if variable.initialiser:
                return only, variable.initialiser
            case [Evaluate(Assign(Name(target), value, "=")) as only] if target == variable:
                return (only, value) if variable not in value.variables else None
        return None

    def surely_precedes(self, first: Statement, second: Statement) -> bool:
        """Whether `first` has just run, in the same turn of its loops, whenever `second` runs."""
        block = next(self._function.ancestors(first), None)
        way = [second, *self._function.ancestors(second)]
        if not isinstance(block, Block) or block not in way[1:]:
            return False
        start, end = (block.statements.index(each) for each in (first, way[way.index(block) - 1]))
        between = (inner for each in block.statements[start + 1 : end + 1] for inner in each.walk())
        labels = [each for each in block.statements[start + 1 : end] if isinstance(each, Label)]
        is_entered = any(each.name == "case" for each in labels) or (
            self._has_goto and any(isinstance(each, Label) for each in between)
        )
        return start < end and set(first.arms) <= set(second.arms) and not is_entered

    def may_write(self, designator: Expr) -> bool:
        """Whether it may change that memory, under any name."""
        return self._effects.may_change(self._body, places(designator), self._function, self._body)

    def writes_by_name(self, designator: Expr) -> bool:
        """Whether it may change that memory by the same path."""
        return any(
            path[:length] in self._written and "*" not in path[length:]
            for path in map(_path, places(designator))
            for length in range(1, len(path) + 1)
        )

    @property
    def _body(self) -> Statement:
        """What a construct's clauses copy back changes nothing within it."""
        is_construct = isinstance(self._statement, Construct) and self._statement.children
        return self._statement.children[0] if is_construct else self._statement

    @cached_property
    def reshaped(self) -> frozenset[Variable]:
        """The Fortran pointers and allocatables, or such members, that may get other bounds.

        Dummies among them may stand for any other.
        """
        statement, graph = self._statement, self._project.analysis(CallGraph)
        owner: Kernel | Function = self._function
        if isinstance(statement, Construct) and statement.is_kernel:
            owner = Kernel(self._function, statement)
        bodies = (statement, *(each.body for each in graph.reached(owner)))
        targets: list[Expr] = []
        for node in (node for each in bodies for node in each.all_nodes()):
            if isinstance(node, Assign) and node.operator == "=>":
                targets.append(node.target)
            elif isinstance(node, Call) and node.name in ("allocate", "move_alloc", "c_f_pointer"):
                targets += node.arguments
        parts = (named(each) or named((*each.children, each)[0]) for each in targets)
        return frozenset(filter(None, parts))

    @cached_property
    def _written(self) -> set[tuple[object, ...]]:
        return set(map(_path, self._effects.of(self._body, self._function).writes))

    @cached_property
    def _has_goto(self) -> bool:
        return any(isinstance(e, Jump) and e.kind == "goto" for e in self._statement.walk())

    @cached_property
    def _by_variable(self) -> dict[Variable, list[Statement]]:
        found = defaultdict(list)
        for statement in self._statement.walk():
            for variable in self._changed_by(statement):
                found[variable].append(statement)
        return dict(found)

    def _changed_by(self, statement: Statement) -> Iterator[Variable]:
        if isinstance(statement, Loop) and statement.counter:
            yield statement.counter.index
        elif isinstance(statement, Declaration):
            yield from (each for each in statement.variables if each.initialiser)
        elif isinstance(statement, Construct):
            yield from statement.listed("reduction", "linear")
        elif isinstance(statement, Opaque) and _DIRECTIVES.fullmatch(statement.span.text):
            return  # another build's, for the same loop
        for expression in (*statement.expressions, *statement.may_name):
            if isinstance(statement, Opaque) or statement.uncertain:
                yield from expression.variables
            elif any(
                isinstance(e, Assign | Call | Unknown) or is_address(e) for e in expression.walk()
            ):
                effects = self._effects.of_expression(expression, self._function)
                yield from _roots(effects.writes)
                may_keep = bool(effects.stores) or ANYWHERE in effects.writes
                yield from _pointed_at(expression, may_keep)


def _pointed_at(expression: Expr, callees_may_keep: bool) -> Iterator[Variable]:
    """What else a callee does with an address is among its effects."""
    nodes = list(expression.walk())
    passed = {argument for each in nodes if isinstance(each, Call) for argument in each.arguments}
    for node in nodes:
        is_association = isinstance(node, Assign) and node.operator == "=>"
        if is_association or (is_address(node) and (callees_may_keep or node not in passed)):
            yield from _roots(places(node.children[-1]))


def _roots(memory: Iterable[Place]) -> set[Variable]:
    return {each.root for each in memory if each.root and not each.is_indirect}


def _path(place: Place) -> tuple[object, ...]:
    return (place.root, *(step for step in place.steps if step != ELEMENT))


def _imports_all(declaration: list[str]) -> bool:
    if declaration[:2] == ["using", "namespace"]:
        return declaration[2:3] != ["std"]
    return declaration[0] == "use" and "only" not in declaration
