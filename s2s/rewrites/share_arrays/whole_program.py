"""What the whole program tells of an array: which variable a dummy is, and that its shape lasts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from s2s.analysis.actions import bind
from s2s.analysis.callgraph import CallGraph, CallSite
from s2s.analysis.expressions import is_intrinsic, links, named
from s2s.analysis.model import (
    Assign,
    Block,
    Call,
    Evaluate,
    Expr,
    Function,
    Index,
    Loop,
    Opaque,
    Operation,
    Range,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.procedure_names import ProcedureNames
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.source_index import SourceIndex

Path = tuple[Variable, ...]  # a variable and its components

_MAY_BE_A_VIEW = {"pointer", "optional", "associate", "equivalence", "common", "cray pointee"}
_KEEP_THE_SHAPE = ("abs", "sqrt", "exp", "log", "min", "max", "cshift", "eoshift", "real")
_DEEPEST_CALL = 8


class Context(NamedTuple):
    """One way from the main program to a statement."""

    arrays: list[Path]  # as the owner of each names it
    is_repeated: bool


class WholeProgram:
    """`project.analysis(WholeProgram)`."""

    def __init__(self, project: Project) -> None:
        self._program, self._graph = project.analysis(Program), project.analysis(CallGraph)
        self._index, self._names = project.analysis(SourceIndex), project.analysis(ProcedureNames)
        self._groups = cache(lambda verb: [*self._find_groups(verb)])
        self._has_known_callers = cache(self._find_known_callers)
        self.keeps_shape = cache(self._keeps_shape)

    @cached_property
    def maps_nothing(self) -> bool:
        has_openacc = any("$acc" in each.text.lower() for each in self._program.sources)
        return not (has_openacc or self._index.offloading)

    def contexts(self, function: Function, arrays: list[Path], depth: int = 0) -> list[Context]:
        """Raises Refusal unless one thread runs it, and each array is all of some variable."""
        if views := [v.name for each in arrays for v in each if v.attributes & _MAY_BE_A_VIEW]:
            raise Refusal(f"`{views[0]}` may be absent, or another name for other data")
        if "program" in function.attributes:
            return [Context(arrays, False)]
        if depth > _DEEPEST_CALL or not self._has_known_callers(function):
            raise Refusal(f"not all callers of `{function.name}` are in sight")
        found: list[Context] = []
        for site in self._callers[function]:
            around = [*site.caller.ancestors(site.statement)]
            if site.caller.constructs_around(site.statement):
                raise Refusal(f"a team may call `{function.name}`")
            passed = [_for_caller(each, site, function) for each in arrays]
            in_loop = any(isinstance(each, Loop) for each in around)
            outer = self.contexts(site.caller, passed, depth + 1)
            found += (Context(each.arrays, each.is_repeated or in_loop) for each in outer)
        return [*{(*each.arrays, each.is_repeated): each for each in found}.values()]

    def _keeps_shape(self, array: Variable) -> bool:
        """Whether one place allocates it, and it only gets values from arrays allocated alike."""
        groups = [each for each in self._groups("allocate") if array in each]
        if len(groups) != 1 or not groups[0][array]:
            return False
        family = {each for each, bounds in groups[0].items() if each and bounds == groups[0][array]}
        while misfits := {each for each in family if self._may_change_shape(each, family)}:
            family -= misfits
        return array in family

    @cached_property
    def _functions(self) -> list[Function]:
        sources = (each for each in self._program.sources if each.language == "fortran")
        functions = (f for source in sources for f in self._program.functions(source))
        mains = [each for each in functions if "program" in each.attributes]
        return [*dict.fromkeys(f for each in mains for f in (each, *self._graph.reached(each)))]

    @cached_property
    def _callers(self) -> dict[Function, list[CallSite]]:
        """Found from above, as a generic name hides a callee's own."""
        found = defaultdict(list)
        for site in (each for function in self._functions for each in self._graph.sites(function)):
            for callee in site.callees:
                found[callee].append(site)
        return found

    def _find_known_callers(self, function: Function) -> bool:
        return bool(self._callers[function]) and not (
            self._graph.address_taken(function)
            or self._program.unseen_mentions(function)
            or self._names.may_be_bound(function)
        )

    def _find_groups(self, verb: str) -> Iterator[dict[Variable | None, str]]:
        """For each run of ALLOCATE or DEALLOCATE statements, its arrays with their bounds."""
        blocks = (e for f in self._functions for e in f.body.walk() if isinstance(e, Block))
        for block in blocks:
            for _, run in groupby(block.statements, lambda e: (bool(_items(e, verb)), e.arms)):
                if items := [item for each in run for item in _items(each, verb)]:
                    yield dict(map(_with_bounds, items))

    def _may_change_shape(self, array: Variable, family: set[Variable]) -> bool:
        if sum(array in each for each in self._groups("allocate")) > 1:
            return True
        if any(array in each and not family <= {*each} for each in self._groups("deallocate")):
            return True
        return any(
            isinstance(statement, Opaque)
            or statement.uncertain
            or any(self._reshapes(node, array, family, function) for node in statement.nodes())
            for function in self._functions
            for statement in function.statements_naming(array)
        )

    def _reshapes(self, node: Expr, array: Variable, family: set[Variable], at: Function) -> bool:
        if isinstance(node, Assign):
            is_scalar = node.value.type.kind not in ("array", "unknown")
            return node.target.named == array and not (is_scalar or _conforms(node.value, family))
        if not any(each.named == array for each in node.children):
            return False
        if isinstance(node, Call) and not is_intrinsic(node):
            given = [bind(node, each) for each in self._program.callees(node, at)]
            dummies = (d for each in given for d, e in (each or {}).items() if e.named == array)
            return not (given and all(given)) or any("allocatable" in e.attributes for e in dummies)
        return isinstance(node, Unknown) or (isinstance(node, Call) and node.name == "move_alloc")


def _for_caller(path: Path, site: CallSite, callee: Function) -> Path:
    if path[0] not in callee.parameters:
        return path
    argument = ((site.call and bind(site.call, callee)) or {}).get(path[0])
    names = [named(each) for each in links(argument)] if argument else [None]
    if None in names or any(each.type.shape for each in filter(None, names[:-1])):
        raise Refusal(f"`{path[0].name}` is not a whole array in every call of `{callee.name}`")
    return (*filter(None, names), *path[1:])


def _items(statement: Statement, verb: str) -> Sequence[Expr]:
    call = statement.expression if isinstance(statement, Evaluate) else None
    if not (isinstance(call, Call) and is_intrinsic(call) and call.name == verb):
        return ()
    keywords = call.keywords or [None] * len(call.arguments)
    return [each for each, keyword in zip(call.arguments, keywords, strict=True) if not keyword]


def _with_bounds(item: Expr) -> tuple[Variable | None, str]:
    if not isinstance(item, Index):
        return item.named, ""
    is_steady = not any(isinstance(each, Call) and not is_intrinsic(each) for each in item.walk())
    return item.base.named, ",".join(e.text for e in item.subscripts).replace(" ", "") * is_steady


def _conforms(value: Expr, family: set[Variable]) -> bool:
    """Whether it surely has the shape of one of them."""
    if isinstance(value, Index):
        is_whole = all(isinstance(each, Range) and not each.children for each in value.subscripts)
        return is_whole and value.base.named in family
    if isinstance(value, Call) and is_intrinsic(value) and value.name in _KEEP_THE_SHAPE:
        operands = value.arguments if value.name in ("min", "max") else value.arguments[:1]
        return not any((value.keywords or ())[:1]) and any(_conforms(e, family) for e in operands)
    if isinstance(value, Operation) and value.operator != "{}":
        return any(_conforms(each, family) for each in value.operands)
    return value.named in family
