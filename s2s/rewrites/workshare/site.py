"""One construct, and what there is to know about the place where it stands."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from s2s.analysis.fortran.model.links import Links
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.fortran.typing import describe
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.fortran import span_of
from s2s.emit.layout import FortranStyle, untouched, verbatim
from s2s.parsers.fortran.constructs import (
    Construct,
    construct_at,
    lenient_directive,
    open_constructs,
)
from s2s.parsers.fortran.syntax import End, Forall, FortranFile, Statement, Where
from s2s.remarks import Finding, Rule
from s2s.rewrites.workshare.body import action_of, syntax_of, without_block
from s2s.rewrites.workshare.spelling import lines


def is_workshare(statement: Statement) -> bool:
    directive = lenient_directive(statement)
    return bool(
        directive
        and not directive.is_end
        and directive.words[-1] in ("workshare", "workdistribute")
    )


def as_comment(text: str) -> str:
    """On a line of its own, `!$omp` or `!dir$` would stop being a comment."""
    return verbatim(re.sub(r"^!(?=\w*\$)", "! ", text))


@dataclass(frozen=True)
class Site:
    project: Project
    construct: Construct

    @property
    def file(self) -> FortranFile:
        return self.construct.file

    @property
    def links(self) -> Links:
        return self.project.analysis(Links)

    @cached_property
    def style(self) -> FortranStyle:
        return FortranStyle.at(self.file, self.construct.first)

    @cached_property
    def around(self) -> tuple[Construct, ...]:
        return open_constructs(self.file, self.construct.first)

    @property
    def is_combined(self) -> bool:
        return self.team is self.construct

    @property
    def team(self) -> Construct | None:
        """The parallel construct that it belongs to; None if it is orphaned."""
        nearest = (self.construct, *self.around[::-1])
        starts = [each for each in nearest if {"parallel", "teams"} & {*each.directive.words}]
        return starts[0] if starts else None

    @property
    def defaults_to_private(self) -> bool:
        default = self.team.directive.clause("default") if self.team else None
        return bool(default and "private" in (default.argument or "").lower())

    @property
    def target(self) -> Construct | None:
        """The target construct that runs it on a device."""
        nearest = (self.construct, *self.around[::-1])
        kernels = [
            c
            for c in nearest
            if c.directive.words[0] == "target" and "data" not in c.directive.words
        ]
        return kernels[0] if kernels else None

    def block_number(self, statement: Statement) -> int:
        """In a parallel region, each workshare construct and each #if arm in one has its own."""
        nest = (*self.around, self.construct)
        start = next((c for c in nest if "parallel" in c.directive.words), self.construct).first
        before = self.file.statements[start.index : statement.index]
        return sum(is_workshare(each) or each.kind in ("cpp", "fypp") for each in before)

    def scope_at(self, statement: Statement) -> Scope:
        return self.project.analysis(FortranProgram).scope_at(self.file, statement)

    def finding(self, rule: Rule, statement: Statement, message: str) -> Finding:
        return rule.at(self.file.source.path, statement.start, message)

    def refusal(self, rule: Rule, statement: Statement, message: str) -> Refusal:
        return refusal(rule, span_of(self.file, statement), message)

    def comments_before(self, statement: Statement) -> str:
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
        body = self.construct.body
        if not is_workshare(self.construct.first):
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
