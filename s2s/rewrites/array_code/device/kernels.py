"""Render a plan as kernels. Teams cannot wait for each other, so each step is a launch."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, sums_in
from s2s.emit.code import Assign, Idioms, Piece, Variable, Verbatim, found, lines
from s2s.rewrites.array_code.device.region import root_name
from s2s.rewrites.array_code.looping import awkward_bounds, kernel_loops, with_plain_bounds
from s2s.rewrites.array_code.schedule import arranged
from s2s.rewrites.array_code.spelling import (
    WIDE,
    branch,
    clause,
    intrinsic,
    show,
    statement,
    subscripted,
    triplet,
)
from s2s.rewrites.array_code.steps import Allocate, Choice, Free, Nest, Step, reduction_clauses
from s2s.rewrites.array_code.variables import NewVariables, variables_in

device = Idioms("array_code/device")


@dataclass(frozen=True)
class Placement:
    """The `if` and `device` clauses that every construct of a region gets."""

    condition: Piece | None = None
    number: Piece | None = None

    def on(self, construct: str) -> list[Piece]:
        return [
            clause("if", [self.condition] if self.condition else [], construct),
            clause("device", [self.number] if self.number else []),
        ]


@dataclass(frozen=True)
class Launcher:
    variables: NewVariables
    is_on_host: Callable[[Access], bool]  # whether the host knows what the device would read
    is_too_deep: Callable[[Piece], bool]  # whether that code may overflow the stack of a lane
    mapped: tuple[Piece, ...] = ()  # the items of the data region
    placement: Placement = field(default_factory=Placement)
    data: tuple[Piece, ...] = ()  # further clauses for every kernel
    teams: tuple[Piece, ...] = ()  # and for those that have loops

    def text(self, plan: Sequence[Step]) -> Piece:
        steps = arranged(plan, on_device=True)
        return lines(*(lines(step.comments, self._step(step)) for step in steps))

    def in_data_region(self, maps: Sequence[Piece], plan: Sequence[Step]) -> Piece:
        body = self.text(plan)
        clauses = [*maps, clause("map", variables_in(body, "shared"), "alloc")]
        return device.data([*clauses, *self.placement.on("")], body) if any(clauses) else body

    def kernel(self, nest: Nest, maps: Sequence[Piece]) -> Piece:
        is_known = all(self.is_on_host(read) for end in awkward_bounds(nest) for read in end.reads)
        bounds, nest = with_plain_bounds(nest, self.variables)
        if not is_known:
            fetched = [each.target for each in found(Assign, bounds)]
            bounds = self._serial(bounds, clause("map", fetched, "from"))
        folds = reduction_clauses(nest)
        nest = replace(nest, heavy=nest.heavy or self.is_too_deep(nest.text))
        loops = kernel_loops(nest, self.variables, folds)
        collapse, private = loops.clauses
        placement = self.placement.on("target")
        clauses = [collapse, *maps, *placement, *self.data, *self.teams, *folds, private]
        return lines(bounds, device.kernel(clauses, loops.text))

    def _step(self, step: Step) -> Piece:
        if isinstance(step, Nest):
            bounds = [
                show(end) for each in step.loops for end in (each.first, each.last, each.step)
            ]
            return self.kernel(step, [self._present(lines(step.text, *bounds))])
        if isinstance(step, Allocate):
            return self._allocate(step)
        if isinstance(step, Free):
            return device.free(step.text, step.names, self.placement.on(""))
        if isinstance(step, Choice):
            return self._choice(step)
        return self._serial(step.text)

    def _serial(self, text: Piece, *clauses: Piece) -> Piece:
        placement = self.placement.on("")
        return device.serial([self._present(text), *clauses, *placement, *self.data], text)

    def _present(self, text: Piece) -> Piece:
        """Unless they are named again, scalars would be taken from the host, and arrays whole."""
        names = {word for e in found(Verbatim, text) for word in re.findall(r"\w+", e.text.lower())}
        used = [
            each
            for each in self.mapped
            if (
                each in found(Variable, text)
                if isinstance(each, Variable)
                else _root(each) in names
            )
        ]
        return clause("map", [*used, *variables_in(text, "shared")], "alloc")

    def _allocate(self, step: Allocate) -> Piece:
        # Never empty: libgomp 12 takes any two empty arrays for one, and stops.
        bounds = [
            (low, high if ((high - low).constant or 0) > 0 else intrinsic("max", low, high))
            for low, high in step.bounds
        ]
        fetched: dict[Affine, Piece] = {
            end: self.variables.private("bound", WIDE).text
            for pair in bounds
            for end in pair
            if not all(map(self.is_on_host, end.reads))
        }
        fetch = lines(*(Assign(name, show(end)) for end, name in fetched.items()))
        ranges = [triplet(*(fetched.get(e) or show(e) for e in pair)) for pair in bounds]
        return lines(
            fetch and self._serial(fetch, clause("map", [*fetched.values()], "from")),
            device.allocate(
                statement.allocate(subscripted(step.name, ranges)), step.name, self.placement.on("")
            ),
        )

    def _choice(self, step: Choice) -> Piece:
        """The host tests the addresses, as data overlap there if they do on the device."""
        (nest,) = step.then
        assert isinstance(nest, Nest)
        used = [access for loop in nest.loops for access in loop.reads] + [
            read
            for access in (*nest.reads, *nest.writes)
            for subscript in sums_in(access)
            for read in subscript.reads
        ]
        if not all(map(self.is_on_host, used)):
            return self.text(step.otherwise)
        arms = [(step.condition, self.text(step.then)), (None, self.text(step.otherwise))]
        return lines(step.text, branch("if", *arms))


def _root(item: Piece) -> str:
    return root_name(found(Verbatim, item)[0].text)
