"""Nest the statements of a procedure into the constructs of Fortran and OpenMP."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from s2s.parsers.conditionals import Arm, Choice, Conditional
from s2s.parsers.directives import Directive
from s2s.parsers.fortran.constructs import closes, lenient_directive, needs_end_directive
from s2s.parsers.fortran.nesting import Role, role_in
from s2s.parsers.fortran.units import StatementPlace

MAX_DEPTH = 64


class Unbalanced(Exception):
    def __init__(self, place: StatementPlace, reason: str) -> None:
        super().__init__(place, reason)
        self.place, self.reason = place, reason


@dataclass
class HeadedBody:
    head: StatementPlace
    body: list[NestedStatement]


@dataclass
class NestedStatement:
    """A single statement, or with `arms` a construct. The first arm's head is `place`."""

    place: StatementPlace
    arms: list[HeadedBody] = field(default_factory=list)
    end: StatementPlace | None = None

    @property
    def last(self) -> StatementPlace:
        if self.end or not self.arms:
            return self.end or self.place
        return self.arms[-1].body[-1].last if self.arms[-1].body else self.arms[-1].head


def one_balanced_reading(
    places: Sequence[StatementPlace],
) -> tuple[list[StatementPlace], list[list[StatementPlace]]]:
    """The statements to nest, and the runs of those left out.

    All arms of a conditional are kept if each holds whole constructs. Otherwise they are
    alternatives, such as two directives for one loop, and one of them is chosen.
    """
    arms: dict[Arm, list[StatementPlace]] = {}
    for place in places:
        for arm in place.arms:
            arms.setdefault(arm, []).append(place)
    torn: set[Conditional] = set()

    def kept(place: StatementPlace, choice: Choice, outer: int = 0) -> bool:
        return choice.takes(each for each in place.arms[outer:] if each.conditional in torn)

    for arm, inside in reversed(arms.items()):  # inner ones first
        choice, outer = Choice(), inside[0].arms.index(arm) + 1
        try:
            nest([place for place in inside if kept(place, choice, outer)])
        except Unbalanced:
            torn.add(arm.conditional)
    chosen: list[StatementPlace] = []
    runs: list[list[StatementPlace]] = [[]]
    choice = Choice()
    for place in places:
        if kept(place, choice):
            chosen.append(place)
            runs += [[]] if runs[-1] else []
        else:
            runs[-1].append(place)
    return chosen, [run for run in runs if run]


def nest(places: Sequence[StatementPlace]) -> list[NestedStatement]:
    reader = _Reader(places)
    nodes = reader.until(lambda place: False)
    if reader.next:
        raise Unbalanced(reader.next, f"`{reader.next.statement.text}` without its beginning")
    return nodes


class _Reader:
    def __init__(self, places: Sequence[StatementPlace]) -> None:
        self.places, self.at, self.depth = places, 0, 0

    @property
    def next(self) -> StatementPlace | None:
        return self.places[self.at] if self.at < len(self.places) else None

    def take(self) -> StatementPlace:
        self.at += 1
        return self.places[self.at - 1]

    def until(self, is_last: Callable[[StatementPlace], bool]) -> list[NestedStatement]:
        """Nodes up to one whose last statement `is_last`, or to something that ends a body."""
        nodes: list[NestedStatement] = []
        while (place := self.next) and not self.ends_a_body(place):
            nodes.append(self.node())
            if is_last(self.last_code()):
                break
        return nodes

    def last_code(self) -> StatementPlace:
        """An end directive may follow the statement that ends several loops."""
        at = self.at - 1
        while at and _is_end_directive(self.places[at]):
            at -= 1
        return self.places[at]

    def ends_a_body(self, place: StatementPlace) -> bool:
        role = role_in(place.statement)
        return role.part != "open" if role else _is_end_directive(place)

    def node(self) -> NestedStatement:
        node = NestedStatement(self.take())
        role, directive = role_in(node.place.statement), lenient_directive(node.place.statement)
        if not role and (not directive or directive.association == "none"):
            return node
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unbalanced(node.place, f"constructs nested more than {MAX_DEPTH} deep")
        if role:
            self.fortran_construct(node, role)
        elif directive:
            self.openmp_construct(node, directive)
        self.depth -= 1
        return node

    def fortran_construct(self, node: NestedStatement, opening: Role) -> None:
        def is_labelled(place: StatementPlace) -> bool:
            return opening.label is not None and place.statement.label == opening.label

        node.arms.append(HeadedBody(node.place, self.until(is_labelled)))
        if is_labelled(self.last_code()) and node.arms[0].body:
            return
        while (
            self.next
            and (role := role_in(self.next.statement))
            and role.construct == opening.construct
        ):
            if role.part == "end":
                node.end = self.take()
                return
            node.arms.append(HeadedBody(self.take(), self.until(is_labelled)))
        raise Unbalanced(node.place, f"`{opening.construct}` without its end")

    def openmp_construct(self, node: NestedStatement, directive: Directive) -> None:
        place = node.place
        needs_end = needs_end_directive(place.file, place.statement, directive)
        body = self.until(lambda last: not needs_end and last.statement.kind == "code")
        if directive.clause("capture") and body and not body[-1].arms:
            body += self.until(lambda last: last.statement.kind == "code")
        node.arms.append(HeadedBody(place, body))
        end = self.next and lenient_directive(self.next.statement)
        if end and closes(end, directive):
            node.end = self.take()
        elif needs_end or not body or self.last_code().statement.kind != "code":
            raise Unbalanced(place, f"`{directive.name}` without its end")


def _is_end_directive(place: StatementPlace) -> bool:
    directive = lenient_directive(place.statement)
    return bool(directive and directive.is_end)
