"""Whether memory is on the device already, by what a function and its callers have mapped."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

from s2s.analysis.aliasing import Aliasing, for_caller
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Construct, Function, Loop, Statement, Variable
from s2s.analysis.openmp.mapped_data import lies_in
from s2s.analysis.openmp.maps import map_items
from s2s.analysis.overlap import differ_in_type
from s2s.analysis.places import ANYWHERE, Place
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.sizes import is_descriptor

# "absent" is proven. "held" is only likely: it saves a rewrite, and never justifies one.
# "mixed": some directive may have mapped it. "unseen": code that is not in sight may have.
Standing = Literal["absent", "held", "mixed", "unseen"]
Regions = Callable[[Function], Iterable[tuple[tuple[Statement, ...], frozenset[Place]]]]


class _Holder(NamedTuple):
    statement: Statement
    places: frozenset[Place]
    kind: Literal["region", "enters", "exits", "may enter", "unknown"]


class Holders:
    """`planned` gives the data regions that a pass is about to add to a function.

    If `hopeful`, "held" also covers what a directive maps under a condition or on a named device,
    what any procedure enters and does not exit, and what a pointer was last seen to point to.
    """

    def __init__(
        self, project: Project, planned: Regions = lambda _: (), *, hopeful: bool = False
    ) -> None:
        self._program, self._graph = project.analysis(Program), project.analysis(CallGraph)
        self._effects, self._aliasing = project.analysis(EffectAnalysis), project.analysis(Aliasing)
        self._planned, self._is_hopeful = planned, hopeful
        self._in = cache(lambda function: tuple(self._find(function.body, function)))
        self._on_entry: dict[tuple[Place, Function], Standing] = {}

    def standing(self, memory: Iterable[Place], at: Statement, function: Function) -> Standing:
        return _joined(self._standing(each, at, function) for each in memory)

    def is_held(self, memory: Collection[Place], at: Statement, function: Function) -> bool:
        """Quick for a local that nothing else names, as each of many new arrays is."""
        roots = {each.root for each in memory}
        if all(each and each.storage == "automatic" for each in roots):
            others = (each for each in self._in(function) if each.statement is not at)
            if not any(place.root in roots for each in others for place in each.places):
                return False
        return self.standing(memory, at, function) == "held"

    def _standing(self, place: Place, at: Statement, function: Function) -> Standing:
        root = None if place.is_indirect else place.root
        if root and "declare target" in root.attributes and not _is_mapped_later(root):
            return "held"
        around = {at, *function.ancestors(at)}
        earlier = [each for each in self._in(function) if self._may_precede(each, at, function)]
        locations = self._aliasing.locations(place, function, at)
        held = [p for held, all_ in self._planned(function) if around & {*held} for p in all_]
        for each in (e for e in earlier if e.statement.span.start < at.span.start):
            if each.kind in ("region", "enters") and self._counts(each, at, function):
                held += self._names(each.places, each.statement, function)
            elif each.kind == "exits" and _block_of(each.statement, function) in around:
                gone = self._names(each.places, each.statement, function)
                held = [p for p in held if p not in gone]
        held += self._names(held, at, function)
        is_held = [e.root and any(lies_in(e, p) for p in held) for e in (place, *locations)]
        is_pointed_to = self._is_hopeful and locations and all(is_held[1:])
        if is_held[0] or is_pointed_to or self._is_held_afar(place, function):
            return "held"
        outer = [each for each in locations if not self._aliasing.is_new(each, function)]
        found = _joined(self._entry(each, function) for each in outer) if outer else "absent"
        kinds = {
            each.kind
            for each in earlier
            if any(self._may_be(place, p, each.statement, at, function) for p in each.places)
        }
        if found == "held" and "exits" not in kinds:
            return found
        if kinds - {"unknown", "exits"} or found == "held":
            return "mixed"
        return "unseen" if "unknown" in kinds and found == "absent" else found

    def _counts(self, holder: _Holder, at: Statement, function: Function) -> bool:
        statement, blocks = holder.statement, function.ancestors(at)
        is_passed = holder.kind == "region" or _block_of(statement, function) in blocks
        is_sure = is_passed and _is_sure(statement) and _device_of(statement) == _device_of(at)
        return is_sure or self._is_hopeful

    def _may_be(
        self, one: Place, other: Place, first: Statement, at: Statement, function: Function
    ) -> bool:
        if function.language == "fortran" and differ_in_type(one, other):
            return False
        return self._aliasing.may_overlap(one, other, function, (first, at), only_read=True)

    def _names(self, memory: Iterable[Place], at: Statement, function: Function) -> set[Place]:
        found = {*memory}
        return found.union(*(self._aliasing.locations(each, function, at) for each in found))

    def _entry(self, location: Place, function: Function) -> Standing:
        if "program" in function.attributes:
            return "absent"
        if (location, function) not in self._on_entry:
            self._on_entry[location, function] = "unseen"  # for a recursive call
            found = [
                self.standing(for_caller([location], site, function), site.statement, site.caller)
                for site in self._graph.callers(function)
                if not site.kernel
            ]
            if {*found} != {"held"} and (not found or self._aliasing.has_unseen_callers(function)):
                found.append("unseen")
            self._on_entry[location, function] = _joined(found)
        return self._on_entry[location, function]

    def _may_precede(self, holder: _Holder, at: Statement, function: Function) -> bool:
        around = list(function.ancestors(at))
        if holder.kind == "region":
            return holder.statement in around
        if holder.statement.span.start < at.span.start:
            return True
        loops = [each for each in around if isinstance(each, Loop)]
        is_repeated = any(each in loops for each in function.ancestors(holder.statement))
        may_return = is_repeated or "label" in self._effects.of(function.body, function).events
        return may_return and holder.kind != "exits"

    def _find(self, statement: Statement, function: Function) -> Iterator[_Holder]:
        effects = self._effects.of(statement, function)
        if effects.events.keys().isdisjoint(("device", "unknown")):
            return
        if isinstance(statement, Construct) and statement.words[0] == "target":
            named = frozenset(p for each in map_items(statement) for p in each.places)
            if statement.uncertain or ("unknown" in effects.events and not statement.body):
                yield _Holder(statement, effects.mapped | {ANYWHERE}, "may enter")
            if statement.is_kernel:
                if statement.named("nowait"):
                    yield _Holder(statement, effects.mapped, "may enter")
                return
            if "data" in statement.words:
                is_exit = "exit" in statement.words
                kind = "region" if statement.body else "exits" if is_exit else "enters"
                yield _Holder(statement, named, kind)  # type: ignore[arg-type]
        elif statement.expressions or not statement.children:
            yield from self._in_calls(statement, function)
        for each in statement.children:
            yield from self._find(each, function)

    def _in_calls(self, statement: Statement, function: Function) -> Iterator[_Holder]:
        parts = [self._effects.of_expression(each, function) for each in statement.expressions]
        if not statement.children or statement.uncertain:
            parts = [self._effects.of(statement, function)]
        sites = [
            e for e in self._graph.sites_below(statement, function) if e.statement is statement
        ]
        callees = [f for site in sites for e in site.callees for f in (e, *self._graph.reached(e))]
        enters = any(
            "enter" in construct.words or construct.named("nowait")
            for each in callees
            for construct in each.target_constructs()
        )
        texts = (statement.span.text, *(each.span.text for each in callees))
        for effects in parts:
            if "unknown" in effects.events:
                yield _Holder(statement, effects.reads | {ANYWHERE}, "unknown")
            if any("omp_target_associate_ptr" in each.lower() for each in texts):
                yield _Holder(statement, effects.reads | {ANYWHERE}, "may enter")
            if enters:
                yield _Holder(statement, effects.mapped, "may enter")
        for site in sites if enters else ():
            left = (for_caller(self._left_by(each), site, each) for each in site.callees)
            yield _Holder(statement, frozenset[Place]().union(*left), "enters")

    def _left_by(self, function: Function) -> set[Place]:
        """What its own directives are sure to enter, after the last of its `exit data`."""
        left: set[Place] = set()
        for each in function.body.statements:
            if "unmap" in self._effects.of(each, function).events:
                left.clear()
            elif isinstance(each, Construct) and "enter" in each.words and _is_sure(each):
                items = () if each.named("device") else map_items(each)
                left |= {place for item in items for place in item.places}
        return left

    def _is_held_afar(self, place: Place, function: Function) -> bool:
        if (name := _lasting_name(place)) is None:
            return False  # and the other files need not be read
        is_lent = any(name in names and function in below for names, below in self._lent)
        return is_lent or (self._is_hopeful and name in self._entered)

    @cached_property
    def _lent(self) -> list[tuple[set[object], set[Function]]]:
        """A region may hold as arguments what the procedures below it know as globals."""
        found = []
        for function in (f for unit in self._program.units_that_offload() for f in unit.functions):
            for region in (e for e in function.target_constructs() if e.name == "target data"):
                named = (place for each in map_items(region) for place in each.places)
                given = [each for each in named if each.root in function.parameters]
                callees = [
                    f for site in self._graph.sites_below(region, function) for f in site.callees
                ]
                if given and callees:
                    sites = self._graph.callers(function)
                    names = {
                        _lasting_name(p) for e in sites for p in for_caller(given, e, function)
                    }
                    found.append(
                        (names, {function, *callees}.union(*map(self._graph.reached, callees)))
                    )
        return found

    @cached_property
    def _entered(self) -> set[object]:
        """The globals and components that some procedure leaves on the device."""
        found: set[object] = set()
        for unit in self._program.units_that_offload():
            for function in unit.functions:
                names: dict[str, set[object]] = {"enter": set(), "exit": set()}
                for each in function.target_constructs():
                    for word in names.keys() & {*each.words}:
                        names[word] |= {_lasting_name(p) for e in map_items(each) for p in e.places}
                if "program" not in function.attributes:
                    found |= names["enter"] - names["exit"]
        return found - {None}


def _block_of(statement: Statement, function: Function) -> Statement:
    """The body of a `taskgroup`, as split-transfers writes one, runs with the block around it."""
    block = next(function.ancestors(statement))
    for each in (block, next(function.ancestors(block), None)):
        if isinstance(each, Construct) and each.name == "taskgroup":
            return _block_of(each, function)
    return block


def _is_mapped_later(variable: Variable) -> bool:
    return "link" in variable.attributes or is_descriptor(variable)


def _is_sure(holder: Statement) -> bool:
    """What keep-resident tests is whether the kernels run at all."""
    return not isinstance(holder, Construct) or not holder.named("if") or is_generated(holder)


def _device_of(statement: Statement) -> list[str]:
    return (
        [each.text for each in statement.items("device")]
        if isinstance(statement, Construct)
        else []
    )


def _lasting_name(place: Place) -> object:
    """What a global or a component is known by in every procedure."""
    members = [each for each in place.steps if each[0].isalpha()]
    if members:
        return str(members[-1])
    return place.root if place.root and place.root.storage == "global" else None


def _joined(standings: Iterable[Standing]) -> Standing:
    found = set(standings)
    if len(found) == 1:
        return found.pop()
    return "mixed" if found & {"held", "mixed"} else "unseen"
