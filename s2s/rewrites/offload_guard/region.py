"""A target region, and what its clauses say about its data."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from s2s.analysis.cost.body import Body, links, memory
from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.model import (
    Block,
    Clause,
    Construct,
    Expr,
    Function,
    Index,
    Loop,
    Range,
    Span,
    Statement,
    Variable,
)
from s2s.analysis.places import Place
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.analysis.sizes import constant_of, is_descriptor
from s2s.parsers.directives import MAP_TYPES
from s2s.parsers.fortran import syntax
from s2s.remarks import Rule

COPIED_OUT = ("reduction", "lastprivate", "linear")


@dataclass(frozen=True)
class Item:
    """An item that a clause maps."""

    expression: Expr
    place: Place
    copied_in: bool
    copied_out: bool


@dataclass(frozen=True)
class Region:
    project: Project
    function: Function
    construct: Construct

    @property
    def is_fortran(self) -> bool:
        return self.function.language == "fortran"

    @cached_property
    def chain(self) -> tuple[Construct, ...]:
        """The directive, and those that follow it with nothing between."""
        chain = [self.construct]
        while isinstance(inner := _only_statement(chain[-1]), Construct) and inner.body:
            chain.append(inner)
        return tuple(chain)

    @cached_property
    def loop(self) -> Loop | None:
        """The loop under the chain, if that is all there is."""
        inner = _only_statement(self.chain[-1])
        return inner if isinstance(inner, Loop) else None

    @cached_property
    def body(self) -> Body:
        assert self.construct.body
        changed = listed(self.constructs, "private", *COPIED_OUT)
        return Body(self.construct.body, self.function, self.project, changed)

    @cached_property
    def effects(self) -> Effects:
        """Of what runs on the device, without those of the directive's own clauses."""
        return self.project.analysis(EffectAnalysis).of(self.body.root, self.function)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """Those of its map clauses, and the results that a combined construct maps `tofrom`."""
        maps = self.construct.named("map")
        named = [(item, _map_type(clause)) for clause in maps for item in clause.items]
        named = [(item, direction) for item, direction in named if not _is_empty_section(item)]
        mapped = {item.root for item, _ in named}
        named += ((item, "tofrom") for item in self.results if item.root not in mapped)
        return tuple(
            Item(item, place, direction in ("to", "tofrom"), direction in ("from", "tofrom"))
            for item, direction in named
            for place in memory(item)
        )

    @property
    def results(self) -> list[Expr]:
        return self.construct.items(*COPIED_OUT)

    @cached_property
    def shared_loops(self) -> list[Loop]:
        return [loop for each in self.constructs for loop in shared_loops(each)]

    @cached_property
    def constructs(self) -> list[Construct]:
        return [each for each in self.construct.walk() if isinstance(each, Construct)]

    @cached_property
    def private_indices(self) -> set[Variable]:
        """In C those of loop directives; in Fortran also all others within teams or threads."""
        loops = list(self.shared_loops)
        for each in self.constructs:
            if self.is_fortran and {"parallel", "teams"} & {*each.words}:
                loops += (inner for inner in each.walk() if isinstance(inner, Loop))
        indices = {loop.counter.index for loop in loops if loop.counter}
        return indices - listed([self.construct], *COPIED_OUT)

    def sharing(self, variable: Variable) -> str:
        """How the variable's own storage gets into the region, where no map clause says so:
        "private", "firstprivate", "present" or a map type; "either" if compilers may differ."""
        if variable in self.body.locals or variable in listed([self.construct], "private"):
            return "private"
        if variable in listed([self.construct], *COPIED_OUT):
            return "tofrom"
        if variable in listed([self.construct], "firstprivate"):
            return "firstprivate"
        category = _category(variable)
        for clause in self.construct.named("defaultmap"):
            behaviour, *only = (*clause.modifiers, *clause.words)
            if behaviour not in ("default", "none") and only in ([], [category], ["all"]):
                return behaviour
        if category == "scalar":
            is_plain = variable.type.kind != "character" and "target" not in variable.attributes
            return "firstprivate" if is_plain or not self.is_fortran else "either"
        return "firstprivate" if variable.type.kind == "pointer" else "tofrom"

    @cached_property
    def fortran_file(self) -> syntax.FortranFile:
        from s2s.analysis.fortran.program import FortranProgram

        return self.project.analysis(FortranProgram).file(self.construct.span.source)

    def fortran_statements(self, span: Span) -> tuple[syntax.Statement, ...]:
        statements = self.fortran_file.statements
        first = bisect_right(statements, span.start, key=lambda each: each.end)
        return statements[first : bisect_left(statements, span.end, key=lambda each: each.start)]

    def refusal(self, rule: Rule, message: str) -> Refusal:
        return refusal(rule, self.construct.pragma, message)

    def where(self, span: Span) -> str:
        is_here = span.path == self.construct.pragma.path
        return f"line {span.line}" if is_here else f"line {span.line} of {span.path.name}"


def listed(constructs: Iterable[Construct], *clauses: str) -> set[Variable]:
    return {variable for each in constructs for variable in each.listed(*clauses)}


def shared_loops(construct: Construct) -> Iterator[Loop]:
    """The loops whose iterations a loop directive hands out."""
    depths = (constant_of(item) for item in construct.items("collapse"))
    inner = _only_statement(construct)
    is_shared = {"distribute", "for", "do", "loop", "simd"} & {*construct.words}
    for _ in range(next(depths, 1) or 1):
        if is_shared and isinstance(inner, Loop):
            yield inner
            inner = next((each for each in inner.body.walk() if isinstance(each, Loop)), None)


def _only_statement(statement: Statement) -> Statement | None:
    inner = statement.children
    while len(inner) == 1 and isinstance(inner[0], Block):
        inner = inner[0].children
    return inner[0] if len(inner) == 1 else None


def _map_type(clause: Clause) -> str:
    return next((each for each in clause.modifiers if each in MAP_TYPES), "tofrom")


def _is_empty_section(item: Expr) -> bool:
    """`p[0:0]` maps nothing: it looks for data that is there already."""
    sections = (each for at in links(item) if isinstance(at, Index) for each in at.subscripts)
    lengths = (each.length for each in sections if isinstance(each, Range) and each.length)
    return 0 in map(constant_of, lengths)


def _category(variable: Variable) -> str:
    if is_descriptor(variable):
        return "pointer" if "pointer" in variable.attributes else "allocatable"
    kinds = {"pointer": "pointer", "array": "aggregate", "record": "aggregate"}
    return kinds.get(variable.type.kind, "scalar")
