"""Find an element that a region is sure to use, and spell it for use before the region.

Such a witness is a use in the first or last iteration, with the indices filled in.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from s2s.analysis.cost.body import (
    enclosed,
    is_fragile,
    is_reusable,
    links,
    may_leave,
    memory,
    operand,
    subscripts_of,
    substituted,
)
from s2s.analysis.model import Counter, Expr, Loop, Member, Name, Range, Variable
from s2s.analysis.places import Place
from s2s.analysis.sizes import constant_of
from s2s.emit.templating import Template
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.mentions import Mention, designators
from s2s.rewrites.offload_guard.region import Region


@dataclass(frozen=True)
class Address:
    text: str
    name: str  # of the variable that it starts from
    derived: bool = False  # of a Fortran derived type


@dataclass(frozen=True)
class Runs:
    """The test that a loop has an iteration."""

    first: str
    limit: str
    inclusive: bool
    down: bool
    step: str | None  # Fortran's, if its sign is not known
    fragile: bool


@dataclass(frozen=True)
class Probe:
    """Unless `reached`, the data is not used at all. Unless `valid`, the addresses are not
    sure to be used, and the region goes to the device to be safe."""

    addresses: tuple[Address, ...]
    reached: tuple[Runs, ...] = ()
    valid: tuple[Runs, ...] = ()


@dataclass(frozen=True)
class Witness:
    probe: Probe
    reads: frozenset[Place]  # on the host, to find the address


def find_witness(
    region: Region, place: Place, own: Sequence[Mention], related: Sequence[Mention]
) -> Witness | None:
    """`own` are the mentions of the place, and `related` all that may lead to it."""
    nests = [each.context.loops for each in related]
    around = set(nests[0]).intersection(*nests) if nests else set()
    found = (_witness(region, each, around) for each in own if _can_witness(region, each, own))
    usable = [each for each in found if each and place not in each.reads]
    return min(usable, key=lambda each: (len(each.probe.valid), len(each.reads)), default=None)


def address_of(region: Region, node: Expr, text: str) -> Address:
    if node.root and "register" in node.root.attributes and isinstance(node, Name):
        raise region.refusal(rules.UNKNOWN_RANGE, f"`{text}` is `register`, so it has no address")
    return Address(text, node.root.name if node.root else text, node.type.element.kind == "record")


def _can_witness(region: Region, use: Mention, own: Sequence[Mention]) -> bool:
    node = use.node
    if not use.sure or (isinstance(node, Member) and node.member and node.member.bits):
        return False
    if node.type.kind != "array":
        return True
    if not region.is_fortran:
        return False  # it stands for its address
    # A section may be empty while other uses are not, and `u(:)%x` would be copied.
    ranges = [
        each for each in subscripts_of(node) if each.type.kind == "array" or isinstance(each, Range)
    ]
    is_full = all(isinstance(each, Range) and not each.children for each in ranges)
    is_alone = len({each.node.text for each in own}) == 1
    has_vector = any(not isinstance(each, Range) for each in ranges)
    of_records = any(
        isinstance(each, Member) and each.type.kind == each.base.type.kind == "array"
        for each in links(node)
    )
    return (is_full or is_alone) and not has_vector and not of_records


def _witness(region: Region, use: Mention, around: set[Loop]) -> Witness | None:
    """`around` are the loops that hold every use of the data."""
    filler = _Filler(region, use.context.values)
    reached: list[Runs] = []
    valid: list[Runs] = []
    loops = use.context.loops
    for position, loop in enumerate(loops):
        counter = loop.counter
        if not counter or not (runs := filler.runs(counter)):
            return None
        is_same_each_time = all(map(region.body.is_fixed, _header(counter)))
        if not _surely_runs(counter) and runs not in reached + valid:
            (reached if loop in around and is_same_each_time and not valid else valid).append(runs)
        filler.choose(
            counter, runs, last=_is_fuller_at_the_end(region, loop, loops[position + 1 :])
        )
    text = filler.address(use.node)
    if not text:
        return None
    probe = Probe((address_of(region, use.node, text),), tuple(reached), tuple(valid))
    return Witness(probe, frozenset(filler.reads))


class _Filler:
    """Spells expressions of one iteration so that they can be evaluated before the region."""

    def __init__(self, region: Region, values: Mapping[Variable, Expr]) -> None:
        self.reads: set[Place] = set()
        self._region, self._values = region, values
        self._texts: dict[Variable, str] = {}
        self._template = Template(f"offload_guard/{region.function.language}")

    def runs(self, counter: Counter) -> Runs | None:
        first, limit = self._value(counter.first), self._value(counter.limit)
        known_step = constant_of(counter.step) if counter.step else 1
        is_signed = self._region.is_fortran and known_step is None
        step = self._value(counter.step) if is_signed and counter.step else None
        if not first or not limit or (is_signed and not step):
            return None
        down = counter.down or (known_step or 1) < 0
        fragile = any(map(is_fragile, _header(counter)))
        return Runs(first, limit, counter.inclusive, down, step, fragile)

    def choose(self, counter: Counter, runs: Runs, last: bool) -> None:
        text = self._template.last_index(runs) if last else runs.first
        self._set(counter.index, text, counter.limit if last else counter.first)

    def address(self, node: Expr) -> str | None:
        pointers = [each for each in links(node)[:-1] if each.type.kind == "pointer"]
        if not all(self._value(each) for each in (*pointers, *subscripts_of(node))):
            return None
        if not self._region.body.has_fixed_address(node, self._texts):
            return None
        return substituted(node, self._texts, self._region.is_fortran)

    def _value(self, expression: Expr) -> str | None:
        for variable in sorted(expression.variables & self._values.keys(), key=repr):
            value = self._values[variable]
            is_new = variable not in self._texts and value.type.kind == "integer"
            if is_new and (text := self._value(value)):
                self._set(variable, text, value)
        if not self._region.body.is_fixed(expression, self._texts):
            return None
        used = (node for node, _ in designators(expression, self._region))
        self.reads.update(place for node in used for place in memory(node))
        if not expression.variables & self._texts.keys():
            return enclosed(expression) if is_reusable(expression) else None
        text = substituted(expression, self._texts, self._region.is_fortran)
        return text and operand(text)

    def _set(self, variable: Variable, text: str, value: Expr) -> None:
        is_narrower = (value.type.size or 4) < (variable.type.size or 4)
        is_unsigned = "unsigned" in variable.type.qualifiers
        self._texts[variable] = self._template.widened(text, is_unsigned) if is_narrower else text


def _header(counter: Counter) -> list[Expr]:
    return [each for each in (counter.first, counter.limit, counter.step) if each]


def _surely_runs(counter: Counter) -> bool:
    first, limit = counter.first.text, counter.limit.text
    is_plain = first.isdigit() and limit.isdigit() and not counter.step and not counter.down
    if first == "0" and "unsigned" in counter.limit.type.qualifiers and not counter.down:
        return counter.inclusive  # compilers warn about `0 <= n`
    return is_plain and int(first) < int(limit) + counter.inclusive


def _is_fuller_at_the_end(region: Region, loop: Loop, inner: Sequence[Loop]) -> bool:
    """As for `j` in `do j = 1, n; do i = 1, j - 1`, whose first iteration does nothing."""
    counter = loop.counter
    reaches_end = loop in region.shared_loops  # OpenMP lets nothing jump out of these
    if not counter or counter.step or counter.down or (may_leave(loop.body) and not reaches_end):
        return False
    counters = [each.counter for each in inner if each.counter]
    return any(counter.index in each.limit.variables - each.first.variables for each in counters)
