"""Where kept data has to travel because the host uses it.

Between any two statements the device's copy is current. The host's copy is fetched for a statement
that needs it, and what that statement writes is sent at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import prod

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.expressions import is_address, is_fragile, links, named, subscripts_of
from s2s.analysis.model import (
    Assign,
    Block,
    Branch,
    Call,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Index,
    Jump,
    Loop,
    Operation,
    Range,
    Statement,
    Unknown,
)
from s2s.analysis.openmp.mapped_data import lies_in
from s2s.analysis.openmp.sections import is_contiguous_in_fortran, ranges
from s2s.analysis.places import NUMBERS, Place, places
from s2s.analysis.program import Program
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of, extent_of
from s2s.analysis.symbolic import sum_of
from s2s.analysis.value_effects import ValueEffects
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.buffers import Buffer, Group, memory_of
from s2s.rewrites.keep_resident.stretch import Frame


@dataclass(frozen=True)
class Update:
    first: Statement
    last: Statement
    fetched: tuple[Expr, ...]  # before `first`
    sent: tuple[Expr, ...]  # after `last`
    is_whole: bool
    is_conditional: bool  # made on some trips only


def share_in_columns(updates: Sequence[Update], buffer: Buffer) -> float:
    """How many times its size the columns that these copy may amount to."""
    parts = (part for e in updates if not e.is_whole for part in (*e.fetched, *e.sent))
    columns = [
        tuple(sum_of(e) for e in subscripts_of(part) if not isinstance(e, Range))
        for part in parts
        if places(part) == buffer.places and ranges(part)
    ]
    if not columns:
        return 0
    # It has the columns that are named, and perhaps no others.
    last = buffer.name.type.shape[-min(map(len, columns)) :]
    extents = [extent_of(each) or 0 for each in last]
    return len(columns) / (prod(extents) or max(*extents, len({*columns})))


def _can_name(part: Index, buffer: Buffer) -> bool:
    """In GCC 12, an item of `target update` has to start with a variable's name."""
    name = buffer.name.text
    if not buffer.is_computed:
        is_spelled = name in part.text or part.base.text == name
        return is_spelled and not (part.lacks_leading_name or part.text.startswith("("))
    # Its stand-in replaces the start. `v[3]` of a container has `v.data()` for its base.
    is_first = part.text.lstrip("( ").startswith(name.lstrip("( "))
    is_container = name not in part.text and part.base.text == name
    return (is_first or is_container) and buffer.needs_stand_in and not buffer.mates


class Updates:
    """`by_count`: a caller may have the data there, so that an update could change the result.
    The group then leaves the device and comes back, which copies only if nobody else holds it."""

    def __init__(self, group: Group, by_count: bool) -> None:
        self._group, self._by_count = group, by_count
        self._takes_columns = True
        self._survey = group.buffers[0].survey
        self._stretch = self._survey.stretch
        self._effects = self._stretch.project.analysis(ValueEffects)
        self._touched = cache(self._find_touched)

    def all(self) -> list[Update]:
        """Raises Refusal."""
        loop, group = self._stretch.loop, self._group
        statements = loop.body.statements if loop else self._stretch.statements
        found = [*self._among(statements, False)]
        if sum(share_in_columns(found, each) for each in group.buffers) > group.copies:
            self._takes_columns = False  # one copy of the whole serves several statements
            found = [*self._among(statements, False)]
        return found

    def _among(self, statements: Sequence[Statement], is_conditional: bool) -> Iterator[Update]:
        for is_active, run in groupby(statements, self._survey.active.__contains__):
            if not is_active:
                yield from self._in_gap([*run], is_conditional)
                continue
            for each in run:
                yield from self._within(each, is_conditional)

    def _within(self, statement: Statement, is_conditional: bool) -> Iterator[Update]:
        if isinstance(statement, Construct) and statement.is_kernel:
            return
        is_conditional |= self._varies(statement)
        blocks = [statement] if isinstance(statement, Block) else statement.children
        for block in blocks:
            inner = block.statements if isinstance(block, Block) else [block]
            for each in self._among(inner, is_conditional):
                is_repeated = isinstance(statement, Loop) and (
                    each.is_whole or block is not statement.body
                )
                if is_repeated or isinstance(statement, Construct):
                    raise self._refusal(
                        each.first, "uses it on the host, in an inner loop or region"
                    )
                yield each

    def _in_gap(self, statements: Sequence[Statement], is_conditional: bool) -> Iterator[Update]:
        touching = [each for each in statements if any(self._touched(each))]
        if self._declares(touching):
            raise self._refusal(touching[0], "uses it on the host, in a declaration")
        parts = [self._of_parts(each, is_conditional) for each in touching]
        if all(part or self._can_enter(e) for e, part in zip(touching, parts, strict=True)):
            for each, part in zip(touching, parts, strict=True):
                if part:
                    yield part
                    continue
                for body in [each] if isinstance(each, Block) else each.children:
                    yield from self._in_gap(body.children, is_conditional or self._varies(each))
        else:
            start, end = statements.index(touching[0]), statements.index(touching[-1])
            yield self._of_all(statements[start : end + 1], is_conditional)

    def _varies(self, statement: Statement) -> bool:
        """A test that never changes may hold on every trip."""
        tests = statement.conditions if isinstance(statement, Branch) else ()
        return not all(Frame(self._stretch).condition(each, statement) for each in tests)

    def _declares(self, statements: Sequence[Statement]) -> bool:
        """Fortran has no room for a directive among declarations."""
        declarations = (each for each in statements if isinstance(each, Declaration))
        return self._stretch.is_fortran and any(any(self._touched(e)) for e in declarations)

    def _can_enter(self, statement: Statement) -> bool:
        if isinstance(statement, Block):
            return not (statement.from_macro or self._declares(statement.statements))
        if not isinstance(statement, Branch) or statement.kind != "if" or statement.from_macro:
            return False
        actions = self._effects.actions(self._stretch.function)
        actions.evaluate(statement.conditions[0])
        last = statement.bodies[-1]
        chained = [e for e in last.statements if not last.delimited and isinstance(e, Branch)]
        is_tested = self._reached(frozenset(actions.reads | actions.writes))
        return not is_tested and all(map(self._can_enter, chained))

    def _of_all(self, run: Sequence[Statement], is_conditional: bool) -> Update:
        group = self._group
        touched = {buffer for each in run for part in self._touched(each) for buffer in part}
        written = {buffer for each in run for buffer in self._touched(each)[1]}
        if self._by_count:
            touched = written = set(group.buffers)
        for some in (touched, written):  # their stand-ins do not change places
            some |= {mate for each in some if each.is_computed for mate in each.mates}
        if written and any(self._stretch.effects(each).jumps for each in run):
            raise self._refusal(run[0], "uses it on the host, and may jump")
        if run[0].arms != run[-1].arms:
            raise self._refusal(run[0], "uses it on the host, under `#if`")
        stale = () if self._sets_all(run) else (e for e in group.buffers if e.is_written)
        fetched = (each.section for each in stale if each in touched)
        sent = (each.section for each in group.buffers if each in written)
        return Update(run[0], run[-1], (*fetched,), (*sent,), True, is_conditional)

    def _sets_all(self, run: Sequence[Statement]) -> bool:
        (buffer, *others), first = self._group.buffers, run[0]
        match first:
            case Evaluate(Assign(target, _, "=")) if not others and not self._by_count:
                return target.text == buffer.name.text and not self._touched(first)[0]
        return False

    def _of_parts(self, statement: Statement, is_conditional: bool) -> Update | None:
        """If it names each element, or each column, that it uses."""
        touched = {buffer for part in self._touched(statement) for buffer in part}
        is_simple = isinstance(statement, Evaluate | Branch | Jump) or (
            isinstance(statement, Declaration) and len(statement.variables) == 1
        )
        if self._by_count or len(touched) > 1 or not is_simple or statement.from_macro:
            return None
        (buffer,), nodes = touched, list(statement.nodes())
        effects = self._effects.of(statement, self._stretch.function)
        others = (effects.reads | effects.writes) - buffer.places
        if any(any(self._touched(each)) for each in statement.children) or self._reached(others):
            return None
        parts = [each for each in nodes if self._is_part(each, buffer, effects.writes)]
        names = [  # however they are spelled
            each
            for each in nodes
            if each.text == buffer.name.text or (named(each) and memory_of(each) & buffer.places)
        ]
        if not parts or len(parts) != len(names) or not all(map(self._is_plain, nodes)):
            return None
        whole = statement.expression if isinstance(statement, Evaluate) else None
        assignment = whole if isinstance(whole, Assign) and whole.target in parts else None
        is_in_call = any(isinstance(each, Call) and each is whole for each in nodes)
        changes = [each for each in nodes if isinstance(each, Assign) and each is not whole]
        if changes or (self._touched(statement)[1] and (is_in_call or not assignment)):
            return None
        sent = [assignment.target] if assignment else []
        read = parts if assignment and assignment.operator != "=" else [*{*parts} - {*sent}]
        fetched = {e.text: e for e in parts if e in read and buffer.is_written}
        return Update(statement, statement, (*fetched.values(),), (*sent,), False, is_conditional)

    def _is_part(self, node: Expr, buffer: Buffer, writes: frozenset[Place]) -> bool:
        if not isinstance(node, Index) or places(node) != buffer.places or not node.subscripts:
            return False
        if not _can_name(node, buffer):
            return False
        indices = subscripts_of(node)
        if ranges(node):
            if not self._takes_columns:
                return False
            is_column = len(ranges(node)) < len(indices) and is_contiguous_in_fortran(node)
            open_ends = (e.children[0] for e in ranges(node) if len(e.children) == 1)
            if not is_column or ranges(buffer.section) or None in map(constant_of, open_ends):
                return False
        elif node.type.kind not in NUMBERS:
            return False
        bounds = [
            e for each in indices for e in (each.children if isinstance(each, Range) else [each])
        ]
        return (
            bool(node.span)
            and not node.expanded
            and any(each.text == buffer.name.text for each in links(node))
            and not any(is_fragile(each) or each.type.kind == "array" for each in bounds)
            and not self._stretch.overlap((Place(v) for e in bounds for v in e.variables), writes)
        )

    def _is_plain(self, node: Expr) -> bool:
        if isinstance(node, Call):
            program = self._stretch.project.analysis(Program)
            known = program.library_routine(node, self._stretch.function)
            return bool(known) and node.name not in ("merge", "loc", "c_loc")
        is_choice = isinstance(node, Operation) and node.operator in ("?:", "&&", "||", "{}")
        return not (is_choice or is_address(node) or isinstance(node, Unknown))

    def _find_touched(self, statement: Statement) -> tuple[set[Buffer], set[Buffer]]:
        """Those whose host copy it needs to be current, and those that it writes."""
        effects = self._effects.of(statement, self._stretch.function)
        read = {each for each in self._reached(effects.reads) if each.is_written}
        return read, self._reached(effects.writes)

    def _reached(self, memory: frozenset[Place]) -> set[Buffer]:
        return {
            buffer
            for buffer in self._group.buffers
            for place in memory
            if self._stretch.overlap([place], buffer.places) and not self._is_mate(place, buffer)
        }

    def _is_mate(self, place: Place, buffer: Buffer) -> bool:
        """Swapped pointers take each other's values, yet two that start apart stay apart."""
        before, function = self._stretch.previous, self._stretch.function
        overlap = self._stretch.project.analysis(Aliasing).may_overlap
        mates = [p for each in buffer.mates for p in each.places]
        if not before or not any(lies_in(place, p) for p in mates if p not in buffer.places):
            return False
        return not any(overlap(a, b, function, (before,)) for a in mates for b in mates if a != b)

    def _refusal(self, at: Statement, cause: str) -> Refusal:
        return Refusal(f"{self._stretch.line(at.span)} {cause}", rule=rules.HOST_USES)
