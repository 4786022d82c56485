"""A target region, and what its clauses say about its data."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from s2s.analysis.changes import Changes, StatementChanges
from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.model import (
    Block,
    Construct,
    Expr,
    Function,
    Loop,
    Span,
    Variable,
)
from s2s.analysis.openmp.clauses import COPIED_OUT, REFERRED, only_statement, shared_loops
from s2s.analysis.openmp.maps import MapItem, map_items
from s2s.analysis.openmp.sections import is_empty
from s2s.analysis.openmp.sharing import Sharing, copied_by, sharing
from s2s.analysis.places import ELEMENT, Place, places
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal, refusing
from s2s.analysis.values import Point, address_at
from s2s.parsers.fortran import syntax
from s2s.remarks import Rule
from s2s.rewrites.offload_guard import rules


@dataclass(frozen=True)
class TargetRegion:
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
        while isinstance(inner := only_statement(chain[-1]), Construct) and inner.body:
            chain.append(inner)
        return tuple(chain)

    @property
    def words(self) -> list[str]:
        return [word for each in self.chain for word in each.words]

    @cached_property
    def loop(self) -> Loop | None:
        """The loop under the chain, if that is all there is."""
        inner = only_statement(self.chain[-1])
        return inner if isinstance(inner, Loop) else None

    @property
    def body(self) -> Block:
        assert self.construct.body
        return self.construct.body

    @cached_property
    def start(self) -> Point:
        """Changes under other names do not count here; `sure_element` looks for those itself."""
        return Point(self.construct, self.function, self.project, is_estimate=True)

    @cached_property
    def changes(self) -> StatementChanges:
        return self.project.analysis(Changes).within(self.construct, self.function)

    def has_fixed_address(self, designator: Expr) -> bool:
        try:
            return address_at(designator, None, self.start) is designator
        except Refusal:
            return False

    @cached_property
    def effects(self) -> Effects:
        """Of what runs on the device, without those of the directive's own clauses."""
        return self.project.analysis(EffectAnalysis).of(self.body, self.function)

    @cached_property
    def items(self) -> list[MapItem]:
        """Compilers map only parts of what a reference leads to, so that counts as unmapped."""
        written = (e for e in map_items(self.construct) if e.clause and e.clause.name != REFERRED)
        return [each for each in written if not is_empty(each.expression)]

    @cached_property
    def mapped(self) -> dict[Variable | None, list[tuple[Place, MapItem]]]:
        """By the variable that the place starts from."""
        found: dict[Variable | None, list[tuple[Place, MapItem]]] = {}
        for item in self.items:
            for place in map(plain, item.places):
                found.setdefault(place.root, []).append((place, item))
        return found

    @property
    def results(self) -> list[Expr]:
        return self.construct.items(*COPIED_OUT)

    @cached_property
    def shared_loops(self) -> list[Loop]:
        return [loop for each in self.constructs for loop in shared_loops(each)]

    @cached_property
    def constructs(self) -> list[Construct]:
        return [each for each in self.construct.walk() if isinstance(each, Construct)]

    def sharing(self, variable: Variable) -> Sharing:
        return sharing(variable, self.construct, self.function)

    @cached_property
    def indices(self) -> set[Variable]:
        """Those of its loops that teams, threads or lanes have copies of."""
        loops = (each for each in self.construct.walk() if isinstance(each, Loop))
        return {
            loop.counter.index
            for loop in loops
            if loop.counter and copied_by(loop.counter.index, loop, self.function)
        } - listed([self.construct], *COPIED_OUT, "firstprivate")

    @cached_property
    def fortran_file(self) -> syntax.FortranFile:
        from s2s.analysis.fortran.program import FortranProgram

        return self.project.analysis(FortranProgram).file(self.construct.span.source)

    def name_of(self, variable: Variable) -> str:
        """What it is called just before the region. Raises Refusal."""
        if not self.is_fortran:
            return variable.name
        from s2s.emit.fortran import name_at

        with refusing(rules.UNKNOWN_RANGE):
            return name_at(self.project, self.function, self.construct.pragma, variable)

    def fortran_statements(self, span: Span) -> tuple[syntax.Statement, ...]:
        statements = self.fortran_file.statements
        first = bisect_right(statements, span.start, key=lambda each: each.end)
        return statements[first : bisect_left(statements, span.end, key=lambda each: each.start)]

    def refusal(self, rule: Rule, cause: str, cure: str = "") -> Refusal:
        return refusal(rule, self.construct.pragma, cause, cure)

    def where(self, span: Span) -> str:
        is_here = span.path == self.construct.pragma.path
        return f"line {span.line}" if is_here else f"line {span.line} of {span.path.name}"


def plain(place: Place) -> Place:
    """The place with only members and "*" as its steps."""
    return Place(place.root, tuple(step for step in place.steps if step != ELEMENT))


def memory(designator: Expr) -> frozenset[Place]:
    return frozenset(map(plain, places(designator)))


def listed(constructs: Iterable[Construct], *clauses: str) -> set[Variable]:
    return {variable for each in constructs for variable in each.listed(*clauses)}
