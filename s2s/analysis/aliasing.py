"""Whether two pieces of memory may be the same: `project.analysis(Aliasing)`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from s2s.analysis.actions import actual, bind
from s2s.analysis.callgraph import CallGraph, CallSite
from s2s.analysis.expressions import is_address
from s2s.analysis.model import (
    Block,
    Branch,
    Construct,
    Declaration,
    Expr,
    Function,
    Index,
    Loop,
    Member,
    Name,
    Opaque,
    Statement,
    Unit,
    Unknown,
    Variable,
)
from s2s.analysis.places import ANYWHERE, FOLLOW, NUMBERS, Place, common_blocks, places, pointees
from s2s.analysis.points_to import PointsTo
from s2s.analysis.procedure_names import ProcedureNames
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.summaries import Summaries

__all__ = ["Aliasing", "Place", "places", "pointees"]


# "host": a procedure's own variable that one of its internal procedures names.
# "target": a pointer may point to it, and so may a dummy with `target` stand for it.
Association = Literal[
    "associate", "common", "equivalence", "host", "cray pointer", "pointer", "target"
]
Names = frozenset[Variable]


class _Query(NamedTuple):
    only_read: bool
    callers_up: int = 3  # how many more levels of callers may be consulted


class Aliasing:
    def __init__(self, project: Project) -> None:
        self._program = project.analysis(Program)
        self._summaries = project.analysis(Summaries)
        self._graph = project.analysis(CallGraph)
        self._state = lru_cache(maxsize=64)(self._state_during)
        self._states: dict[Block, list[PointsTo]] = {}
        self._objects = lru_cache(maxsize=1 << 14)(self._find_objects)
        self.has_unseen_callers = cache(self._find_unseen_callers)
        self._resolve = lru_cache(maxsize=1 << 12)(PointsTo.resolve)
        self._addressed = cache(_addressed_in)
        self._associate_names = cache(_associate_names)
        self._frame = cache(self._shared_with_internals)

    def may_overlap(
        self,
        first: Place,
        second: Place,
        function: Function,
        among: Sequence[Statement] = (),
        *,
        only_read: bool = False,
    ) -> bool:
        """False only if, in one call of `function`, writing one never changes the other.

        `restrict` pointers and Fortran dummies may still share memory that nobody writes, as in
        `dot(x, x)`; with `only_read` that counts too.
        `among` are the statements that make the two accesses. Naming them sharpens the answer:
        what pointers hold only before or after them is then left out.
        """
        return self._overlap(first, second, function, tuple(among), _Query(only_read))

    def objects(self, place: Place, function: Function, only_read: bool) -> frozenset[str] | None:
        """Keys for the variables and allocations that it may lie in, anywhere in the function.
        Memory with other keys never overlaps it. None if it may have names that are not seen."""
        return self._objects(place, function, only_read)

    def locations(self, place: Place, function: Function, at: Statement) -> set[Place]:
        """Where it may lie during a statement, by the values that pointers had on entry."""
        return self._state(function, (at,)).resolve(place) if place.is_indirect else {place}

    def is_new(self, location: Place, function: Function) -> bool:
        """Whether it comes into being during a call of the function."""
        root = location.root
        return bool(root and not location.is_indirect and self._state(function, ()).is_new(root))

    def address_taken(self, variable: Variable, function: Function) -> bool:
        """Whether a pointer to the variable itself may exist."""
        if function.language == "fortran":
            return "target" in variable.attributes
        if variable.storage == "global" and "static" not in variable.attributes:
            return True
        unit = self._program.unit_of(function)
        if variable.storage != "global":
            return variable in self._addressed(function)
        in_hidden_text = any(variable.name in each.span.text for each in unit.skipped)
        return in_hidden_text or variable in self._addressed(unit)

    def is_lone_scalar(self, place: Place) -> bool:
        """Whether it is a global number of C whose address no source in the tree takes."""
        root = place.root
        if not root or place.steps or root.storage != "global" or root.type.kind not in NUMBERS:
            return False
        units = list(self._program.units_naming(root.name))
        return bool(units) and not any(
            unit.source.language == "fortran"
            or root in self._addressed(unit)
            or any(re.search(rf"&[\s(]*{root.name}\b", each.span.text) for each in unit.skipped)
            for unit in units
        )

    def _find_unseen_callers(self, function: Function) -> bool:
        """A file that holds a main program is part of no other."""
        mains = (e for e in self._program.unit_of(function).functions if "program" in e.attributes)
        is_listed = self._program.project.analysis(ProcedureNames).is_listed(function)
        if (function.public or is_listed) and not any(
            not each.arms and "unknown" not in self._summaries.summary(each).events
            for each in mains
        ):
            return True
        return self._graph.address_taken(function) or bool(self._program.unseen_mentions(function))

    def other_names(self, variable: Variable, function: Function) -> dict[Association, Names]:
        """The ways in which more than this name reaches its storage, or storage that a compiler
        lays out with it, each with the other variables as far as they can be listed.

        A name that a `use` statement changes is no other name: it is the same Variable.
        """
        marks, found = variable.attributes, dict[Association, Names]()
        if "associate" in marks:
            selected = {each.root for each in places(Name(variable, text=variable.name))}
            found["associate"] = frozenset(each for each in selected if each and each != variable)
        elif names := self._associate_names(function).get(variable):
            found["associate"] = frozenset(names)
        if common_blocks(variable):
            members = (variable, *variable.equivalents())
            found["common"] = Names().union(*(each.block_mates() for each in members))
        if "equivalence" in marks:
            found["equivalence"] = variable.equivalents()
        if variable in (frame := self._frame(function.host or function)):
            found["host"] = frame - {variable}
        if "cray pointee" in marks:
            found["cray pointer"] = Names()
        elif "pointer" in marks:
            found["pointer"] = Names()
        elif self.address_taken(variable, function):
            found["target"] = Names()
        return found

    def _shared_with_internals(self, host: Function) -> Names:
        internals = [f for f in self._program.unit_of(host).functions if f.host is host]
        nodes = (node for each in internals for node in each.body.all_nodes())
        named = Names(node.variable for node in nodes if isinstance(node, Name))
        own = (*host.parameters, *host.variables) if internals else ()
        return named.intersection(each for each in own if each.storage != "constant")

    def _find_objects(
        self, place: Place, function: Function, only_read: bool
    ) -> frozenset[str] | None:
        locations = self._state(function, ()).resolve(place) if place.is_indirect else {place}
        keys = [_key_of(each.holder, function, only_read) for each in locations]
        return None if None in keys else frozenset(filter(None, keys))

    def _overlap(
        self,
        first: Place,
        second: Place,
        function: Function,
        among: tuple[Statement, ...],
        query: _Query,
    ) -> bool:
        if first == second:
            return True
        ones, others = (self._objects(each, function, query.only_read) for each in (first, second))
        if ones is not None and others is not None and ones.isdisjoint(others):
            return False
        if not query.only_read and _are_restricted_locals(first, second, function):
            return False
        state = self._state(function, among)
        return any(
            state.overlap(one, other, query.only_read)
            and not self._are_apart(one, other, function, query)
            for one in self._resolve(state, first)
            for other in self._resolve(state, second)
        )

    def _are_apart(self, one: Place, other: Place, function: Function, query: _Query) -> bool:
        """What the rest of the file shows of two locations that came from outside the function."""
        if function.language == "fortran" or not one.root or not other.root:
            return False
        if one.is_indirect != other.is_indirect:
            named = other.root if one.is_indirect else one.root
            is_visible = named.storage == "global" and named.key.startswith(
                f"{self._program.unit_of(function).source.path}::"
            )
            if is_visible and not self.address_taken(named, function):
                return True
        if not query.callers_up or one == other or not (one.is_indirect or other.is_indirect):
            return False
        return self._callers_keep_apart(one, other, function, query)

    def _callers_keep_apart(
        self, one: Place, other: Place, function: Function, query: _Query
    ) -> bool:
        is_own = function.span.path == self._program.unit_of(function).source.path
        has_twins = function.language == "c++"  # one for each includer, with its own callers
        if not (is_own or has_twins) or self.has_unseen_callers(function):
            return False
        if not (sites := self._graph.callers(function)):
            return False
        further = query._replace(callers_up=query.callers_up - 1)
        for site in sites:
            given = site.call and not site.statement.uncertain and bind(site.call, function)
            if not isinstance(given, dict):
                return False
            ones, others = (for_caller([each], site, function) for each in (one, other))
            among = (site.statement,)
            if any(self._overlap(a, b, site.caller, among, further) for a in ones for b in others):
                return False
        return True

    def _state_during(self, function: Function, among: tuple[Statement, ...]) -> PointsTo:
        """What pointers may hold from the start of the first of `among` to the end of the last."""
        summaries = self._summaries
        block, state = function.body, summaries.fresh_state(function)
        chains = [[each, *function.ancestors(each)][::-1] for each in among]
        whole = summaries.of(block, function)
        has_gotos = any(kind == "goto" for kind, _ in whole.jumps) or "label" in whole.events
        if not among:
            state.absorb(whole.stores)
            return state
        if has_gotos or any(len(each) < 2 for each in chains):
            return self._state(function, ())
        while True:
            depth = chains[0].index(block) + 1
            positions = [block.statements.index(chain[depth]) for chain in chains]
            first, last = min(positions), max(positions)
            inner = _way_in(block.statements[first], chains, depth) if first == last else None
            states = self._states_in(block, last + 1, state)
            state = states[first].copy()
            if inner is not block.statements[first]:
                for later in dict.fromkeys(states[first + 1 : last + 2]):
                    state.join(later)
            if inner is None:
                return state
            block = inner

    def _states_in(self, block: Block, count: int, at_start: PointsTo) -> list[PointsTo]:
        """At the start of a block, and after each of at least `count` of its statements."""
        states = self._states.setdefault(block, [at_start])
        for statement in block.statements[len(states) - 1 : count]:
            states.append(self._summaries.after(statement, states[-1]))
        return states


def _key_of(holder: Place, function: Function, only_read: bool) -> str | None:
    root = holder.root
    if not root or root.attributes & {"common", "equivalence"}:
        return None
    is_given = root.storage == "parameter"
    if holder.is_indirect:
        is_alone = is_given and holder.steps == (FOLLOW,) and "restrict" in root.type.qualifiers
        return f"*{root.key}" if is_alone and not only_read else None
    is_dummy = is_given and function.language == "fortran"
    return None if is_dummy and (only_read or "target" in root.attributes) else root.key


def _way_in(statement: Statement, chains: list[list[Statement]], depth: int) -> Block | None:
    """The body that holds all the statements sought, if it is run from its start, in order."""
    in_order = (
        isinstance(statement, Block | Loop)
        or (isinstance(statement, Branch) and statement.kind in ("if", "select"))
        or (isinstance(statement, Construct) and statement.name == "target data")
    )
    depth += not isinstance(statement, Block)
    if not in_order or any(len(chain) <= depth + 1 for chain in chains):
        return None
    body = chains[0][depth]
    return body if isinstance(body, Block) and all(c[depth] is body for c in chains) else None


def _are_restricted_locals(first: Place, second: Place, function: Function) -> bool:
    """Of two in one block neither may be set from the other; one in an inner block may be."""
    pointers = {
        each.root
        for each in (first, second)
        if each.root and "restrict" in each.root.type.qualifiers and each.holder.steps == (FOLLOW,)
    }
    if len(pointers) < 2 or any(each.storage != "automatic" for each in pointers):
        return False
    blocks = (each for each in function.body.walk() if isinstance(each, Block))
    return any(
        pointers <= {v for s in block.statements if isinstance(s, Declaration) for v in s.variables}
        for block in blocks
    )


def for_caller(
    locations: Iterable[Place], site: CallSite, callee: Function | None = None
) -> set[Place]:
    callee = callee or site.callees[0]
    given = site.call and bind(site.call, callee)
    found: set[Place] = set()
    for each in locations:
        if each.root not in callee.parameters:
            found.add(each)
        elif each.root and given and each.root in given:
            found |= actual(each.root, given[each.root], each.steps, callee.language != "fortran")
        elif given is None or callee.language != "fortran":  # not an absent optional argument
            found.add(ANYWHERE)
    return found


def _associate_names(function: Function) -> dict[Variable, set[Variable]]:
    """For each variable, the associate names that stand for it or for a part of it."""
    found: dict[Variable, set[Variable]] = {}
    for name in (each for each in function.variables if "associate" in each.attributes):
        for place in places(Name(name, text=name.name)):
            if place.root and place.root != name:
                found.setdefault(place.root, set()).add(name)
    return found


def _addressed_in(where: Unit | Function) -> frozenset[Variable]:
    """The C variables that stand after `&`, are arrays used as pointers, or are in unread text."""
    functions = where.functions if isinstance(where, Unit) else (where,)
    found: set[Variable] = set()
    for statement in (each for function in functions for each in function.body.walk()):
        is_unread = isinstance(statement, Opaque) or statement.uncertain
        if not isinstance(statement, Construct) or is_unread:
            for expression in (*statement.expressions, *statement.may_name):
                found.update(expression.variables if is_unread else _addressed(expression))
    for each in where.unseen if isinstance(where, Unit) else ():
        found.update(each.variables)
    for variable in where.globals() if isinstance(where, Unit) else ():
        found.update(_addressed(variable.initialiser) if variable.initialiser else ())
    return frozenset(found)


def _addressed(expression: Expr) -> Iterator[Variable]:
    bases = {node.base for node in expression.walk() if isinstance(node, Index | Member)}
    for node in expression.walk():
        memory: frozenset[Place] = frozenset()
        if isinstance(node, Unknown):
            yield from node.variables
        elif is_address(node):
            memory = places(node.children[0])
        elif isinstance(node, Name | Index | Member) and node not in bases:
            memory = places(node) if node.type.kind in ("array", "unknown") else memory
        yield from (each.root for each in memory if each.root and not each.is_indirect)
