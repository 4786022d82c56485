"""Statements to lower, and what there is to know about the place where they stand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from s2s.analysis.fortran.model.links import Links
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.fortran.typing import describe
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.code import Piece, lines
from s2s.emit.fortran import span_of
from s2s.emit.layout import FortranStyle, untouched
from s2s.emit.layout.text import as_comment
from s2s.parsers.directives import Clause
from s2s.parsers.fortran.constructs import (
    Construct,
    construct_at,
    lenient_directive,
    open_constructs,
)
from s2s.parsers.fortran.syntax import End, Forall, FortranFile, Statement, Where
from s2s.parsers.fortran.units import PROCEDURES, SUBPROGRAMS
from s2s.remarks import Finding, Rule
from s2s.rewrites.array_code.body import action_of, syntax_of, without_block


def is_workshare(statement: Statement) -> bool:
    directive = lenient_directive(statement)
    return bool(
        directive
        and not directive.is_end
        and directive.words[-1] in ("workshare", "workdistribute")
    )


class Region:
    """A run of whole statements that start a team of their own."""

    construct: Construct | None = None  # the one that asks for it, if any does
    clauses: Sequence[Clause] = ()  # for that team
    starts_team = True
    keeps_order = False  # see Draft
    waits = False  # for a team that is already running: whether it has to meet at the end
    last_comments: Piece = ""

    def __init__(self, project: Project, file: FortranFile, body: Sequence[Statement]) -> None:
        self.project, self.file, self.body = project, file, body

    @property
    def first(self) -> Statement:
        return self.construct.first if self.construct else self.body[0]

    @property
    def last(self) -> Statement:
        return self.construct.last if self.construct else self.body[-1]

    @property
    def links(self) -> Links:
        return self.project.analysis(Links)

    @cached_property
    def style(self) -> FortranStyle:
        return FortranStyle.at(self.file, self.first)

    @cached_property
    def around(self) -> tuple[Construct, ...]:
        return open_constructs(self.file, self.first)

    @property
    def is_in_parallel(self) -> bool:
        """Whether the constructs around it may have several threads run it at once."""
        return any(each.directive.name != "target data" for each in self.around)

    @property
    def team(self) -> Construct | None:
        """The parallel construct that it belongs to; None if it is orphaned or has no directive."""
        teams = (c for c in self._outwards if {"parallel", "teams"} & {*c.directive.words})
        return next(teams, None)

    @property
    def target(self) -> Construct | None:
        """The target construct that runs it on a device."""
        words = {each: each.directive.words for each in self._outwards}
        return next((c for c, w in words.items() if w[0] == "target" and "data" not in w), None)

    @property
    def shares_its_targets(self) -> bool:
        """Only a reduction variable may be assigned without being shared."""
        return not any(each.directive.clause("reduction") for each in self._outwards)

    @property
    def _outwards(self) -> list[Construct]:
        return [each for each in (self.construct, *self.around[::-1]) if each]

    def hides(self, intrinsic: str) -> bool:
        try:
            # An undeclared variable of an internal procedure would become the host's intrinsic.
            return self.scope_at(self.first).hides(intrinsic) or any(
                each.hides(intrinsic) and not each.find(intrinsic) for each in self._internal
            )
        except Unresolved:
            return False

    @cached_property
    def _internal(self) -> list[Scope]:
        units = self.scope_at(self.first).unit.outwards()
        children = next((e.children for e in units if e.kind in SUBPROGRAMS), [])
        program = self.project.analysis(FortranProgram)
        return [program.scope_of(each) for each in children if each.kind in PROCEDURES]

    def scope_at(self, statement: Statement) -> Scope:
        return self.project.analysis(FortranProgram).scope_at(self.file, statement)

    def finding(self, rule: Rule, statement: Statement, message: str) -> Finding:
        return rule.at(self.file.source.path, statement.start, message)

    def refusal(self, rule: Rule, statement: Statement, message: str) -> Refusal:
        return refusal(rule, span_of(self.file, statement), message)

    def comments_before(self, statement: Statement) -> Piece:
        """The lines since the last statement, with any compiler hints, for a template."""
        source, texts = self.file.source, []
        for later in self.file.statements[statement.index : 0 : -1]:
            earlier = self.file.statements[later.index - 1]
            start = source.line_end(earlier.end - 1)
            if earlier.kind == "hint":
                start = source.line_start(earlier.start)
            if (text := source.text[start : source.line_start(later.start)]).strip():
                texts.append(self.style.nested(untouched(text)))
            if earlier.index in self._wrapping:
                texts += map(as_comment, reversed(earlier.comments))
            elif earlier.kind not in ("hint", "acc"):
                break
        return lines(*reversed(texts))

    @cached_property
    def _wrapping(self) -> set[int]:
        """The statements within the construct that only enclose its work, and go with it."""
        body = self.body
        if not is_workshare(self.first):
            return {each.index for each in body if each.kind == "omp"}
        return {each.index for each in body} - {each.index for each in without_block(body)}

    def array_statements(self, statements: Sequence[Statement]) -> list[Statement]:
        """Those that are, or may be, array statements; not those of a nested construct."""
        found, depth = [], 0
        for statement in self._outside_workshares(statements):
            syntax = syntax_of(statement)
            if action_of(statement) and (depth or self._may_be_array(statement)):
                found.append(statement)
            elif isinstance(syntax, Where | Forall):
                depth += 1
            elif isinstance(syntax, End):
                depth -= 1
        return found

    def _outside_workshares(self, statements: Sequence[Statement]) -> Iterator[Statement]:
        end = -1
        for statement in statements:
            if statement.index > end and is_workshare(statement):
                nested = construct_at(self.file, statement)
                end = nested.last.index if nested else end
            if statement.index > end:
                yield statement

    def _may_be_array(self, statement: Statement) -> bool:
        action = action_of(statement)
        if not action or isinstance(syntax_of(statement), Where | Forall):
            return True
        try:
            return not action.pointer and describe(action.target, self.scope_at(statement)).rank > 0
        except (Unresolved, RecursionError):
            return True


class Site(Region):
    """The statements of a construct."""

    construct: Construct

    def __init__(self, project: Project, construct: Construct) -> None:
        super().__init__(project, construct.file, construct.body)
        self.construct, self.clauses = construct, construct.directive.clauses
        self.starts_team = self.team is construct
        ends = (construct.directive, construct.end)
        self.waits = not (self.starts_team or any(e and e.clause("nowait") for e in ends))
        self.last_comments = self.comments_before(construct.last)
