"""Find the statements of a file that can be large, and that no directive has taken."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf, prod

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.references import Designator, IntrinsicCall, Part
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.fortran.typing import classify, describe
from s2s.analysis.project import Project
from s2s.parsers.brackets import closing
from s2s.parsers.conditions import defined
from s2s.parsers.fortran.nesting import end_of, role_in
from s2s.parsers.fortran.syntax import (
    Apply,
    Assignment,
    Component,
    Expr,
    Forall,
    FortranFile,
    Name,
    Statement,
    Triplet,
    Where,
)
from s2s.rewrites.array_code.body import action_of, syntax_of
from s2s.rewrites.array_code.new_team import is_guarded
from s2s.rewrites.array_code.reductions import is_reduction
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.steps import STRIP
from s2s.rewrites.share_arrays import rules
from s2s.rewrites.suppression import is_turned_off, is_turned_on, is_wanted_throughout

_IF = re.compile(r"(?i)if\s*(?=\()")
_CONCURRENT = re.compile(r"(?i)\s*concurrent\s*\(")
_ACC = re.compile(r"(?i)(end\s*)?(kernels|parallel|serial|atomic|(?=loop))\s*(loop)?")
# The lines with which array lowering reallocates a target, or finishes a reduction.
_GENERATED = re.compile(
    r"(?i)if \((?:\.not\. allocated\(|any\(shape\(|.* [<>]= -?huge\()|.*(?:val|loc)\(part\d*[,)]"
)


@dataclass(frozen=True)
class Candidate:
    statements: Sequence[Statement]
    loops: int  # around it
    is_off: bool
    is_loop: bool = False  # a DO CONCURRENT
    is_small: bool = False  # but part of a large array, which may be on the device
    condition: str = ""  # of a one-line IF, whose action is then the only statement

    @property
    def stands_alone(self) -> bool:
        return self.is_loop or bool(self.condition)


@dataclass
class Finder:
    project: Project
    file: FortranFile
    by_array: bool  # also find those that set a small part of a large array
    _open: list[tuple[Statement, int]] = field(default_factory=list)  # each with its last index

    def candidates(self) -> Iterator[Candidate]:
        """In source order."""
        done, acc = -1, ""
        for statement in self.file.statements:
            if statement.kind == "acc" and (match := _ACC.match(statement.text)):
                if match[3] or match[2].lower() == "atomic":
                    done = done if match[1] else max(done, self._end(statement).index)
                else:
                    acc = "" if match[1] else match[2].lower()
            if statement.index <= done or statement.kind != "code" or acc not in ("", "kernels"):
                continue
            self._open = [each for each in self._open if each[1] >= statement.index]
            role = role_in(statement)
            if role and role.part != "open":
                continue
            last = self._end(statement) if role else statement
            is_loop = bool(role and _CONCURRENT.match(statement.text, role.rest))
            if role and not is_loop and role.construct not in ("where", "forall"):
                self._open.append((statement, last.index))
                continue
            done = last.index
            if (is_loop or "=" in statement.text or role) and self._is_wanted(statement):
                statements = self.file.statements[statement.index : last.index + 1]
                yield from self._candidate(statements, is_loop)

    def _end(self, statement: Statement) -> Statement:
        return end_of(islice(self.file.statements, statement.index, None)) or statement

    def _candidate(self, statements: Sequence[Statement], is_loop: bool) -> Iterator[Candidate]:
        first, condition = statements[0], ""
        if not syntax_of(first) and (test := _IF.match(first.text)):
            end = closing(first.text, test.end()) + 1
            condition = first.text[test.end() + 1 : end - 1]
            statements = [replace(first, text=first.text[end:].lstrip(), comments=())]
        is_small = not (is_loop or self._can_be_large(first, statements, by_array=False))
        if is_small and not (
            self.by_array and self._can_be_large(first, statements, by_array=True)
        ):
            return
        if self._is_taken(first):
            return
        loops = sum(bool((r := role_in(each)) and r.construct == "do") for each, _ in self._open)
        source = self.file.source
        is_off = any(is_turned_off(source, e.start, rules.PASS) for e in self._heads(first))
        yield Candidate(statements, loops, is_off, is_loop, is_small, condition)

    def _is_taken(self, statement: Statement) -> bool:
        """By a directive, by an earlier run, or by the preprocessor."""
        with suppress(Unresolved):
            if self.project.analysis(FortranProgram).is_active(self.file, statement) is False:
                return True
        return (
            bool(_GENERATED.match(statement.text))
            or any(arm.condition == defined("_OPENACC") for arm in statement.branches)
            or is_guarded(self.file, statement)
            or Region(self.project, self.file, [statement]).is_in_parallel
        )

    def _is_wanted(self, statement: Statement) -> bool:
        source, options = self.file.source, self.project.options
        if is_wanted_throughout(source, rules.PASS, options):
            return True
        with suppress(Unresolved):
            names = {unit.name for unit in self._scope(statement).unit.outwards()}
            if any(each.lower() in names for each in options.share_procedures):
                return True
        return any(is_turned_on(source, e.start, rules.PASS) for e in self._heads(statement))

    def _heads(self, statement: Statement) -> Iterator[Statement]:
        """Those whose comment counts for it: its own, and those of all that it lies in."""
        yield statement
        yield from (each for each, _ in self._open)
        for earlier in reversed(self.file.statements[: statement.index][-50:]):
            if earlier.kind == "acc":
                yield from [earlier] * earlier.text.lower().startswith("kernels")
                break
        with suppress(Unresolved):
            places = (each.header for each in self._scope(statement).unit.outwards())
            yield from (each.statement for each in places if each and each.file is self.file)

    def _scope(self, statement: Statement) -> Scope:
        return self.project.analysis(FortranProgram).scope_at(self.file, statement)

    def _can_be_large(
        self, first: Statement, statements: Sequence[Statement], by_array: bool
    ) -> bool:
        syntax = syntax_of(statements[0])
        if isinstance(syntax, Forall):
            return True  # its plan tells
        action = next(filter(None, map(action_of, statements)), None) if syntax else None
        if not action or action.pointer:
            return False
        try:
            scope = self._scope(first)
            most = _whole(action.target, scope) if by_array else self._most_work(action, scope)
        except (Unresolved, RecursionError):
            with suppress(Unresolved, RecursionError):  # only its value may be unknown
                return self._most(action.target, self._scope(first)) >= least_size(self.project)
            is_section = any(isinstance(each, Triplet) for each in action.target.children)
            return is_section or isinstance(syntax, Where)
        return most >= least_size(self.project)

    def _most_work(self, action: Assignment, scope: Scope) -> float:
        """The elements of its target, or of what it reduces."""
        arrays = [action.target] if describe(action.target, scope).rank else []
        for node in (each for each in action.value.walk() if isinstance(each, Apply)):
            call = classify(node, scope) if isinstance(node.base, Name) else None
            if isinstance(call, IntrinsicCall) and (is_reduction(call) or call.name == "matmul"):
                arrays += call.arguments.values()
        if arrays and arrays[0] is action.target and scope.size(action.value) not in (None, 1):
            arrays[0] = action.value
        return max((self._most(each, scope) for each in arrays), default=0)

    def _most(self, expr: Expr, scope: Scope) -> float:
        """The elements that its declarations leave room for."""
        if not describe(expr, scope).rank:
            return 0
        meaning = classify(expr, scope) if isinstance(expr, Name | Apply | Component) else None
        part = meaning.array_part if isinstance(meaning, Designator) else None
        if (size := scope.size(expr)) is not None:
            return size
        if part:
            return _room(part, scope)
        if isinstance(meaning, IntrinsicCall) and meaning.category == "elemental":
            operands = [*meaning.arguments.values()]
        else:
            operands = [] if meaning else [*expr.children]
        return min(filter(None, (self._most(each, scope) for each in operands)), default=inf)


def least_size(project: Project) -> int:
    return max(project.options.min_parallel, STRIP)


def _whole(target: Expr, scope: Scope) -> float:
    variable = classify(target, scope) if isinstance(target, Apply) else None
    last = variable.parts[-1] if isinstance(variable, Designator) else None
    return scope.size(last.reference) or inf if last and last.symbol.rank else 0


def _room(part: Part, scope: Scope) -> float:
    def extent(at: int, subscript: Expr | None) -> float:
        dimension, home = part.symbol.dimensions[at], part.symbol.scope
        if subscript and not isinstance(subscript, Triplet):
            return scope.size(subscript) or inf
        ends = [(dimension.lower, home), (dimension.upper, home)]
        if isinstance(subscript, Triplet):
            given = (subscript.lower, subscript.upper)
            ends = [
                (own, scope) if own and scope.constant(own) is not None else declared
                for own, declared in zip(given, ends, strict=True)
            ]
        low, high = (where.constant(each) if each else None for each, where in ends)
        low = low if ends[0][0] else 1
        return inf if low is None or high is None else abs(high - low) + 1

    subscripts = part.subscripts or [None] * len(part.symbol.dimensions)
    return prod(extent(*each) for each in enumerate(subscripts))
