"""The statements of one procedure, nested, with the scope and the place of each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from s2s.analysis import model
from s2s.analysis.fortran.model.actions import Common
from s2s.analysis.fortran.model.expressions import Expressions
from s2s.analysis.fortran.model.naming import span_of
from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope
from s2s.parsers.conditionals import OPENMP_ONLY, Arms
from s2s.parsers.conditions import OPENMP, implies
from s2s.parsers.fortran.blocks import NestedStatement, Unbalanced, nest, one_balanced_reading
from s2s.parsers.fortran.constructs import construct_at
from s2s.parsers.fortran.forms import is_assignment
from s2s.parsers.fortran.nesting import role_of
from s2s.parsers.fortran.preprocessor import INCLUDE, MAKES_NO_TEXT
from s2s.parsers.fortran.syntax import Statement
from s2s.parsers.fortran.units import DEFINITIONS, SUBPROGRAMS, ScopingUnit, StatementPlace

_MAY_JUMP = re.compile(
    r"go\s*to|\b(?:err|end|eor)\s*=|\)\s*\d+\s*,|[(,]\s*[*&]\s*\d|^assign", re.IGNORECASE
)


@dataclass(frozen=True)
class HiddenStatements:
    """Statements that the model shows as one `Opaque`."""

    reason: str
    span: model.Span
    places: tuple[StatementPlace, ...]


class Outline:
    def __init__(self, unit: ScopingUnit, program: FortranProgram, variables: Variables) -> None:
        self.unit, self.variables, self._program = unit, variables, program
        self.own_scope, self._translation = program.scope_of(unit), program.table(unit).translation
        self._children = {head: each for each in unit.walk() for head in each.headers}
        self._include_lines: dict[StatementPlace, Statement] = {}  # of statements from other files
        self._hints: dict[StatementPlace, Statement] = {}  # the first of those just above a loop
        self.hidden: dict[StatementPlace, HiddenStatements] = {}
        self.places = list(self._shown(sorted(set(_within(unit)), key=lambda each: each.order)))
        self.nodes: list[NestedStatement] = []
        self.failure: str | None = None
        try:
            self.nodes = nest(list(self._one_reading()))
        except Unbalanced as error:
            if not any(place.branches for place in self.places) and not self.hidden:
                construct_at(error.place.file, error.place.statement)  # raises if it is unclosed
            self.failure = f"a procedure with {error.reason} (line {span_of(error.place).line})"

    @cached_property
    def span(self) -> model.Span:
        """From the end of the header to the start of CONTAINS or END."""
        unit, source = self.unit, self.unit.file.source
        closer = unit.contains or unit.end
        end = closer.statement.start if closer and closer.file is unit.file else len(source.text)
        first = unit.body[0].statement.start if unit.body else end
        start = unit.headers[-1].statement.end if unit.headers else first
        return model.Span(source, min(start, end), end)

    @cached_property
    def skipped(self) -> tuple[model.Skipped, ...]:
        if self.failure:
            return (model.Skipped(self.span, self.failure),)
        return tuple(model.Skipped(each.span, each.reason) for each in self.hidden.values())

    @cached_property
    def jump_targets(self) -> set[str]:
        texts = (place.statement.text for place in self.places)
        jumps = (text for text in texts if _MAY_JUMP.search(text) and not is_assignment(text))
        return {number for text in jumps for number in re.findall(r"\b0*(\d+)\b", text)}

    def scope(self, place: StatementPlace) -> Scope:
        return self._program.scope_of(self._translation.owners.get(place, self.unit), place)

    def expressions(self, place: StatementPlace) -> Expressions:
        return Expressions(self.variables, self.scope(place), place)

    def scope_opened_by(self, head: StatementPlace) -> Scope | None:
        child = self._children.get(head)
        return self._program.scope_of(child, head) if child else None

    def is_specification(self, place: StatementPlace) -> bool:
        child = self._children.get(place)
        return child.kind in DEFINITIONS if child else place.role == "specification"

    def common(self, first: StatementPlace, last: StatementPlace) -> Common:
        """The fields that every statement of the model has."""
        if (child := self._children.get(last)) and child.kind in DEFINITIONS:
            last = child.end or last
        start = self._include_lines.get(first) or self._hints.get(first) or first.statement
        end = self._include_lines.get(last, last.statement)
        is_included = first.file is not self.unit.file or last.file is not self.unit.file
        is_torn = self.arms(first) != self.arms(last) and not _part_on_openmp(first, last)
        is_torn |= _is_cut(first) or _is_cut(last)
        return {
            "span": model.Span(self.unit.file.source, start.start, end.end),
            "arms": self.arms(first),
            "uncertain": is_torn,
            "straddles": is_torn or first.branches != last.branches,
            "from_macro": is_included or is_torn,
        }

    def arms(self, place: StatementPlace) -> Arms:
        arms = place.arms if self._is_active(place) is None else ()
        return (*arms, OPENMP_ONLY) if place.statement.openmp_only else arms

    def _is_active(self, place: StatementPlace) -> bool | None:
        return not place.branches or self._program.keeps(self.unit, place)

    def _shown(self, places: list[StatementPlace]) -> Iterator[StatementPlace]:
        """Those that an OpenMP build may compile, and that do something."""
        hint: Statement | None = None
        own = self.unit.header or places[0] if places else None
        for place in places:
            statement = place.statement
            if place.file is self.unit.file:
                own = place
            elif own:
                self._include_lines[place] = own.statement
            if self._is_active(place) is False:
                continue
            if statement.kind in ("code", "omp"):
                role = role_of(statement.text) if hint else None
                if hint and role and role.keyword == "do":  # nothing may come between the two
                    self._hints[place] = hint
                hint = None
                yield place
            elif statement.kind in ("hint", "acc") and place not in self._translation.missing:
                is_own = place is own and not INCLUDE.match(statement.text)
                hint = hint or statement if is_own else None
            elif statement.kind == "hint" or not MAKES_NO_TEXT.match(statement.text):
                yield self._hide([place], f"the text that `{statement.text}` stands for")

    def _one_reading(self) -> Iterator[StatementPlace]:
        chosen, runs = one_balanced_reading(self.places)
        kept, starts = set(chosen), {run[0]: run for run in runs}
        for place in self.places:
            if place in starts:
                yield self._hide(starts[place], place.arms[-1].description)
            elif place in kept:
                yield place

    def _hide(self, run: list[StatementPlace], reason: str) -> StatementPlace:
        """A place that stands for the run, and takes no part in nesting."""
        stand_in = replace(run[0], statement=replace(run[0].statement, kind="cpp", label=None))
        if run[0] in self._include_lines:
            self._include_lines[stand_in] = self._include_lines[run[0]]
        self.hidden[stand_in] = HiddenStatements(
            reason, self.common(run[0], run[-1])["span"], tuple(run)
        )
        return stand_in


def _is_cut(place: StatementPlace) -> bool:
    """Whether the statement itself begins and ends in different arms."""
    return place.statement.interrupted and not place.file.conditionals.is_balanced(span_of(place))


def _part_on_openmp(first: StatementPlace, last: StatementPlace) -> bool:
    """Whether a construct's two ends differ only in `#ifdef _OPENMP`, which it implies anyway."""
    one, other = (
        [arm for arm in each.arms if not implies(OPENMP, arm.condition)] for each in (first, last)
    )
    return first.statement.kind == "omp" and one == other and first.branches != last.branches


def _within(unit: ScopingUnit) -> Iterator[StatementPlace]:
    """Up to CONTAINS, with the statements of BLOCK, ASSOCIATE and the like."""
    units = [unit]
    for each in units:
        yield from (p for p in each.body if not unit.contains or p.order < unit.contains.order)
        for child in each.children:
            if child.kind not in (*DEFINITIONS, *SUBPROGRAMS):
                units.append(child)
                yield from filter(None, (*child.headers, child.end))
