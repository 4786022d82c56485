"""Divide the body of a construct into its units of work."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.fortran import span_of
from s2s.parsers.brackets import closing
from s2s.parsers.fortran.constructs import construct_at, directive_of
from s2s.parsers.fortran.expressions import parse_array_syntax
from s2s.parsers.fortran.forms import is_assignment
from s2s.parsers.fortran.nesting import end_of, role_in
from s2s.parsers.fortran.plain_statements import is_action
from s2s.parsers.fortran.preprocessor import INCLUDE, MAKES_NO_TEXT
from s2s.parsers.fortran.syntax import (
    ArraySyntax,
    Assignment,
    Elsewhere,
    Expr,
    Forall,
    FortranFile,
    FortranSyntaxError,
    PastLimit,
    Statement,
    Where,
)
from s2s.rewrites.array_code import rules

LONGEST = 100  # statements that are planned together, which compares each with each

_IF = re.compile(r"if\s*\(", re.I)


@dataclass(frozen=True)
class Masked:
    arms: tuple[tuple[Expr | None, tuple[Item, ...]], ...]


@dataclass(frozen=True)
class Indexed:
    header: Forall
    items: tuple[Item, ...]


Item = Assignment | Masked | Indexed


@dataclass(frozen=True)
class WorkUnit:
    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class ArrayWork(WorkUnit):
    item: Item


@dataclass(frozen=True)
class Nested(WorkUnit):
    """An atomic, critical or parallel construct."""

    name: str


@dataclass(frozen=True)
class Control(WorkUnit):
    """Statements that the standard does not allow in the construct."""


@dataclass(frozen=True)
class Unread(WorkUnit):
    cause: str
    cure: str


@dataclass(frozen=True)
class Fence(WorkUnit):
    """A preprocessor line, across which nothing moves."""


def assignments_in(item: Item) -> Iterator[Assignment]:
    if isinstance(item, Assignment):
        yield item
        return
    inner = item.items if isinstance(item, Indexed) else [i for _, arm in item.arms for i in arm]
    for each in inner:
        yield from assignments_in(each)


@lru_cache(maxsize=1024)
def syntax_of(statement: Statement) -> ArraySyntax | None:
    """None for other statements, and for those that cannot be read."""
    try:
        return parse_array_syntax(statement.text) if statement.kind == "code" else None
    except FortranSyntaxError:
        return None


def _limit_passed(statement: Statement) -> str | None:
    try:
        parse_array_syntax(statement.text)
    except FortranSyntaxError as error:
        return str(error) if isinstance(error, PastLimit) else None
    return None


def action_of(statement: Statement) -> Assignment | None:
    """The assignment that it is, or that it holds after WHERE, FORALL or IF."""
    syntax = syntax_of(statement)
    if not syntax and (condition := _IF.match(statement.text)):
        after = closing(statement.text, condition.end() - 1) + 1
        return action_of(replace(statement, text=statement.text[after:].strip())) if after else None
    if isinstance(syntax, Where | Forall):
        return syntax.action
    return syntax if isinstance(syntax, Assignment) else None


def without_block(body: Sequence[Statement]) -> Sequence[Statement]:
    """Since OpenMP 5.1, a BLOCK may say where a construct ends."""
    ends = "".join(each.text.lower() for each in (*body[:1], *body[-1:])).replace(" ", "")
    return body[1:-1] if ends == "blockendblock" and all(map(syntax_of, body[1:-1])) else body


def units_of(file: FortranFile, body: Sequence[Statement]) -> list[WorkUnit]:
    statements = [each for each in without_block(body) if each.kind not in ("acc", "hint")]
    code = [each for each in statements if each.kind == "code"]
    if any(each.label for each in code) and any(map(_may_jump, code)):
        return [_checked(file, Control(tuple(statements)))]
    units, at = [], 0
    while at < len(statements):
        units.append(_checked(file, _unit(file, statements[at:])))
        at += len(units[-1].statements)
    return units


def _may_jump(statement: Statement) -> bool:
    return not syntax_of(statement) and statement.text.lower() != "continue"


def _unit(file: FortranFile, rest: Sequence[Statement]) -> WorkUnit:
    first = rest[0]
    if first.kind == "omp":
        return _nested(file, rest)
    if first.kind != "code" or INCLUDE.match(first.text):
        if MAKES_NO_TEXT.match(first.text) or first.text.startswith(("#:for", "#:endfor")):
            return Fence((first,))
        return Unread((first,), f"`{first.text}` brings in unseen statements", rules.PREPROCESS)
    span = tuple(rest[: _length(file, rest)])
    role = role_in(first)
    is_masked = role and role.construct in ("where", "forall")
    is_array_syntax = is_masked or syntax_of(first) or is_assignment(first.text)
    if not is_array_syntax and ((role and role.part == "open") or is_action(first.text)):
        return Control(span)
    for each in span:
        if each.interrupted or each.kind != "code" or re.search(r"[$@]\{", each.text):
            return Unread(span, "the preprocessor decides what it says", rules.PREPROCESS)
        if not syntax_of(each):
            if limit := _limit_passed(each):
                return Unread(span, limit, "split it into several statements")
            cause = f"`{each.text[:40]}` is not a statement that s2s can read"
            return Unread(span, cause, f"if it holds a macro, {rules.PREPROCESS}")
    if len(span) > LONGEST:
        cause = f"it has {len(span)} statements, and the limit is {LONGEST}"
        return Unread(span, cause, "divide it")
    items = _items(iter(span))
    if len(items[0]) != 1 or items[1]:
        raise _refusal(file, first, f"`{first.text[:40]}` has no beginning in the construct")
    return ArrayWork(span, items[0][0])


def _length(file: FortranFile, rest: Sequence[Statement]) -> int:
    if last := end_of(iter(rest)):
        return rest.index(last) + 1
    raise _refusal(file, rest[0], f"`{rest[0].text[:40]}` does not end inside the construct")


def _items(statements: Iterator[Statement]) -> tuple[tuple[Item, ...], ArraySyntax | None]:
    """Items up to the ELSEWHERE or END that follows them, and that statement."""
    items: list[Item] = []
    for syntax in map(syntax_of, statements):
        if isinstance(syntax, Assignment):
            items.append(syntax)
        elif isinstance(syntax, Forall):
            inner = (syntax.action,) if syntax.action else _items(statements)[0]
            items.append(Indexed(syntax, inner))
        elif isinstance(syntax, Where) and syntax.action:
            items.append(Masked(((syntax.mask, (syntax.action,)),)))
        elif isinstance(syntax, Where):
            arms = []
            opening: ArraySyntax | None = syntax
            while isinstance(opening, Where | Elsewhere):
                inner, following = _items(statements)
                arms.append((opening.mask, inner))
                opening = following
            items.append(Masked(tuple(arms)))
        else:
            return tuple(items), syntax
    return tuple(items), None


def _nested(file: FortranFile, rest: Sequence[Statement]) -> Nested:
    construct, name = construct_at(file, rest[0]), directive_of(file, rest[0]).name
    if not construct or name.split()[0] not in ("atomic", "critical", "parallel"):
        raise _refusal(file, rest[0], f"a workshare construct may not hold `!$omp {name}`")
    return Nested(tuple(each for each in rest if each.index <= construct.last.index), name)


def _checked(file: FortranFile, unit: WorkUnit) -> WorkUnit:
    if isinstance(unit, Fence) or not unit.statements:
        return unit
    first, last = unit.statements[0], unit.statements[-1]
    following = file.statements[last.index + 1 : last.index + 2]
    if last.interrupted and any(each.start < last.end for each in following):
        raise _refusal(file, last, "other lines stand within this statement")
    if not file.conditionals.is_balanced(span_of(file, first, last)):
        raise _refusal(file, first, "this statement and its end stand under different conditions")
    at = 0
    while isinstance(unit, Control) and at < len(unit.statements):
        rest = unit.statements[at:]
        at += len(_nested(file, rest).statements) if rest[0].kind == "omp" else 1
    return unit


def _refusal(file: FortranFile, statement: Statement, cause: str) -> Refusal:
    message = f"{rules.STAYS}{cause}"
    return refusal(rules.UNCLEAR_STRUCTURE, span_of(file, statement), message)
