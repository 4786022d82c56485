"""Find an element that a region is sure to use, and spell it for use before the region.

That is a use in the first or last iteration, with the indices filled in.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.expressions import (
    enclosed,
    is_fragile,
    is_intrinsic,
    is_reusable,
    links,
    number,
    operation,
    settled_value,
    subscripts_of,
)
from s2s.analysis.flow import Flow, Use
from s2s.analysis.model import (
    Call,
    Constant,
    Counter,
    Expr,
    Loop,
    Member,
    Name,
    Range,
    Statement,
    Type,
    Variable,
)
from s2s.analysis.places import Place
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of
from s2s.analysis.values import address_at, value_at
from s2s.emit.code import Idioms, printed
from s2s.parsers.source import family
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.region import TargetRegion, plain


@dataclass(frozen=True)
class Address:
    text: str
    name: str  # of the variable that it starts from
    rank: int
    derived: bool  # of a Fortran derived type

    @classmethod
    def of(cls, text: str, name: str, type_: Type) -> Address:
        return cls(text, name, len(type_.shape), type_.element.kind == "record")


@dataclass(frozen=True)
class HasTrips:
    """The test that a loop has an iteration."""

    first: str
    limit: str
    inclusive: bool
    down: bool
    step: str | None  # Fortran's, if its sign is not known
    fragile: bool


@dataclass(frozen=True)
class PresenceTest:
    """Unless `reached`, the data is not used at all. Unless `valid`, the addresses are not
    sure to be used, and the region goes to the device to be safe."""

    addresses: tuple[Address, ...]
    reached: tuple[HasTrips, ...] = ()
    valid: tuple[HasTrips, ...] = ()
    reads: frozenset[Place] = frozenset()  # on the host, to find the addresses


def address_of(region: TargetRegion, node: Expr, text: str) -> Address:
    if node.root and "register" in node.root.attributes and isinstance(node, Name):
        raise region.refusal(rules.UNKNOWN_RANGE, f"`{text}` is `register`, so it has no address")
    return Address.of(text, node.root.name if node.root else text, node.type)


class SureElements:
    def __init__(self, region: TargetRegion) -> None:
        self._region, self._flow = region, region.project.analysis(Flow)
        # The region may use these through pointers of its own.
        self.pointed_at = {each.value.root for each in region.effects.stores if each.value}
        self._may_change = cache(self._may_be_written)
        function = region.function
        scopes = filter(None, (function, function.host))
        self._hidden = {v.name for each in scopes for v in (*each.variables, *each.parameters)}

    def find(self, place: Place, own: Sequence[Use], related: Sequence[Use]) -> PresenceTest | None:
        """`own` are the uses of the place, and `related` all that may lead to it."""
        nests = [each.loops for each in related if place.root not in self.pointed_at]
        around = set(nests[0]).intersection(*nests) if nests else set()
        is_alone = len({each.node and each.node.text for each in own}) == 1
        found = []
        for use in {(each.node, each.sure): each for each in own}.values():
            if use.sure and use.node and _is_one_piece(self._region, use.node, is_alone):
                with suppress(Refusal):
                    found.append(self._test(use.node, use, around))
        usable = [each for each in found if place not in each.reads]
        return min(usable, key=lambda each: (len(each.valid), len(each.reads)), default=None)

    def _test(self, node: Expr, use: Use, around: set[Loop]) -> PresenceTest:
        """`around` are the loops that hold every use of the data. Raises Refusal."""
        region, language = self._region, self._region.function.language
        indices: dict[Variable, Expr] = {}
        reads: set[Place] = set()
        reached: list[HasTrips] = []
        valid: list[HasTrips] = []
        is_early = self._precedes_all_changes(use)
        for position, loop in enumerate(use.loops):
            if not (counter := loop.counter):
                raise Refusal("it has no first iteration")
            written = _header(counter, region.is_fortran)
            header = [value_at(each, loop, region.start, (), indices) for each in written]
            reads |= self._reads(header, loop, is_early or loop in region.shared_loops)
            first, limit, *step = (enclosed(each, language) for each in header)
            down = counter.down or ((counter.step and constant_of(counter.step)) or 1) < 0
            fragile = any(map(is_fragile, (*written, *header)))
            test = HasTrips(first, limit, counter.inclusive, down, next(iter(step), None), fragile)
            if not _surely_runs(counter) and test not in reached + valid:
                is_same_each_time = header == written and loop in around and not valid
                (reached if is_same_each_time else valid).append(test)
            chosen = header[0]
            if self._is_fuller_at_the_end(loop, use.loops[position + 1 :]):
                is_early = is_early and loop in region.shared_loops
                chosen = operation("-", (header[1], number(int(not counter.inclusive))), language)
            indices[counter.index] = self._as_value_of(counter.index, chosen)
        element = address_at(node, use.statement, region.start, indices)
        pointers = [each for each in links(element)[:-1] if each.type.kind == "pointer"]
        reads |= self._reads([*pointers, *subscripts_of(element)], use.statement, is_early)
        address = address_of(region, element, element.text)
        return PresenceTest((address,), tuple(reached), tuple(valid), frozenset(reads))

    def _reads(self, values: Sequence[Expr], at: Statement, are_steady: bool) -> set[Place]:
        """Raises Refusal unless the values can be written before the region.

        `are_steady`: nothing can have changed them under another name.
        """
        function = self._region.function
        calls = (node for each in values for node in each.walk() if isinstance(node, Call))
        is_hidden = any(is_intrinsic(each) and each.name in self._hidden for each in calls)
        read = {u.access.place for each in values for u in self._flow.uses_in(each, at, function)}
        may_change = not are_steady and any(map(self._may_change, read))
        if is_hidden or may_change or not all(map(is_reusable, values)):
            raise Refusal("it may mean something else there")
        return set(map(plain, read))

    def _may_be_written(self, place: Place) -> bool:
        """Under any name."""
        region = self._region
        if place.root and not place.is_indirect and region.sharing(place.root) == "firstprivate":
            return False
        aliasing = region.project.analysis(Aliasing)
        written = (each for each in region.effects.writes if self._may_change_addresses(each))
        return any(aliasing.may_overlap(e, place, region.function, [region.body]) for e in written)

    def _precedes_all_changes(self, use: Use) -> bool:
        """As `a[k]` in `b[i] = a[k]`: whatever may change `k` comes later, in the same loops."""
        before, nests = self._changes
        return id(use) in before and all(each[: len(use.loops)] == use.loops for each in nests)

    @cached_property
    def _changes(self) -> tuple[set[int], set[tuple[Loop, ...]]]:
        """The uses up to the first write that may change an address, and the loops of all such."""
        before, nests = set(), set[tuple[Loop, ...]]()
        for use in self._flow.uses(self._region.body, self._region.function):
            if not nests:
                before.add(id(use))
            if use.access.is_write and self._may_change_addresses(use.access.place):
                nests.add(use.loops)
        return before, nests

    def _may_change_addresses(self, written: Place) -> bool:
        """Under another name. No subscript or pointer is stored as a floating-point number."""
        if not written.root:
            return True
        function, aliasing = self._region.function, self._region.project.analysis(Aliasing)
        is_exposed = written.is_indirect or aliasing.other_names(written.root, function)
        kind = written.types[-1][0].element.kind
        return bool(is_exposed) and kind not in ("real", "complex")

    def _as_value_of(self, index: Variable, value: Expr) -> Expr:
        """With the index's type, in which the subscripts are worked out."""
        if (value.type.size or 4) >= (index.type.size or 4):
            return value
        language = self._region.function.language
        is_unsigned = "unsigned" in index.type.qualifiers
        spell, is_number = Idioms(f"offload_guard/{family(language)}"), value.text.isdigit()
        text = printed(spell.widened(enclosed(value, language), is_number, is_unsigned))
        return Constant(None, text=text, type=index.type)

    def _is_fuller_at_the_end(self, loop: Loop, inner: Sequence[Loop]) -> bool:
        """As for `j` in `do j = 1, n; do i = 1, j - 1`, whose first iteration does nothing."""
        counter, region = loop.counter, self._region
        if not counter or counter.step or counter.down:
            return False
        is_shared = loop in region.shared_loops  # OpenMP lets nothing jump out of these
        if not is_shared and self._flow.may_leave(loop.body, region.function):
            return False
        counters = [each.counter for each in inner if each.counter]
        return any(counter.index in e.limit.variables - e.first.variables for e in counters)


def _is_one_piece(region: TargetRegion, node: Expr, is_alone: bool) -> bool:
    """Whether it has an address, of something that it uses. `is_alone`: no other use differs."""
    if isinstance(node, Member) and node.member and node.member.bits:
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
    has_vector = any(not isinstance(each, Range) for each in ranges)
    of_records = any(
        isinstance(each, Member) and each.type.kind == each.base.type.kind == "array"
        for each in links(node)
    )
    return (is_full or is_alone) and not has_vector and not of_records


def _header(counter: Counter, is_fortran: bool) -> list[Expr]:
    """Its first value and limit, and a step whose sign is not known."""
    step = counter.step
    is_signed = step and is_fortran and settled_value(step) is None
    return [counter.first, counter.limit, *([step] if step and is_signed else [])]


def _surely_runs(counter: Counter) -> bool:
    first, limit = counter.first.text, counter.limit.text
    is_plain = first.isdigit() and limit.isdigit() and not counter.step and not counter.down
    if first == "0" and "unsigned" in counter.limit.type.qualifiers and not counter.down:
        return counter.inclusive  # compilers warn about `0 <= n`
    return is_plain and int(first) < int(limit) + counter.inclusive
