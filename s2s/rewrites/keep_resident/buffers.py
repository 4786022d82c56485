"""The arrays that a stretch maps, and the groups of them that are kept all or none."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import prod

from s2s.analysis.expressions import (
    enclosed,
    intrinsic,
    is_inquiry,
    links,
    named,
    operation,
    settled_value,
    subscripts_of,
)
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Call, Expr, Member, Name, Operation
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.sections import element_type, limits, most_bytes, ranges, section_base
from s2s.analysis.places import Place, places, pointees, slots
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of, extent_of, is_descriptor, size_of
from s2s.analysis.symbolic import sum_of
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.stretch import is_assumed_size
from s2s.rewrites.keep_resident.survey import Mapping, Survey


@dataclass(eq=False)
class Buffer:
    survey: Survey
    mappings: list[Mapping]
    holders: Holders
    mates: set[Buffer] = field(default_factory=set)  # those that it changes places with

    @property
    def name(self) -> Expr:
        assert self.mappings[0].name
        return self.mappings[0].name

    @property
    def text(self) -> str:
        return self.mappings[0].text

    @property
    def places(self) -> frozenset[Place]:
        return self.mappings[0].places

    @property
    def is_written(self) -> bool:
        """Under its name or a mate's. If not, nothing may be copied back: it may be a constant."""
        return any(e.use.is_written for each in (self, *self.mates) for e in each.mappings)

    @property
    def is_component(self) -> bool:
        """Whether it lies inside a structure, so that its map is that of a part."""
        return not isinstance(self.name, Name) and not self.needs_stand_in

    @property
    def needs_stand_in(self) -> bool:
        """A map of `g->u[0:n]` or `g%u` would take a part of `g` along, which no kernel could
        extend; that of a swapped Fortran array would pin its descriptor. Under another name
        only the data is mapped."""
        name, variable = self.name, named(self.name)
        if self.lacks_leading_name and not isinstance(name, Member):
            is_cut = all(each.section and ranges(each.section) for each in self.mappings)
            return is_cut or name.type.kind == "pointer"  # an array's stand-in has no length
        if name.type.kind != "pointer" and not (variable and is_descriptor(variable)):
            return False
        if not isinstance(name, Name):
            return True
        is_local = name.type.kind == "pointer" and name.variable.storage in (
            "automatic",
            "parameter",
        )
        return bool(self.mates) and not is_local

    @property
    def lacks_leading_name(self) -> bool:
        """As `(*u)[0:n]` does, which GCC 12 takes in no clause."""
        return not self.survey.stretch.is_fortran and enclosed(self.name, "c")[0] == "("

    @property
    def is_computed(self) -> bool:
        """Whether its name is a cast, a call or in parentheses, which GCC 12 cannot update."""
        return not self.name.root or self.name.text.endswith(")") or self.section.text[0] in "(*"

    @cached_property
    def may_find_its_pointer(self) -> bool:
        """Whether a kernel maps it through a structure that may be on the device already. A map
        attaches a pointer only if the pointer or its data is new there."""
        if not any(map(names_a_member, self.mappings)):
            return False
        stretch, pointer = self.survey.stretch, slots(self.name)
        regions = (e for e in self.survey.mappings if not e.construct.is_kernel)
        inner = [p for each in regions if each not in self.mappings for p in each.places]
        standing = self.holders.standing(pointer, stretch.statements[0], stretch.function)
        return standing != "absent" or stretch.overlap(pointer, inner)

    @cached_property
    def own(self) -> list[Mapping]:
        return [each for each in self.mappings if not each.outer]

    @cached_property
    def widest(self) -> list[Mapping]:
        """Those that the first trip makes, and that are proven to hold all the others."""
        if self.survey.stretch.is_fortran and self.mates:
            return []
        widest = [e for e in self.own if all(_covers(e, other) for other in self.own)]
        return [each for each in widest if each.reached is not None] or self._late(widest)

    def _late(self, widest: list[Mapping]) -> list[Mapping]:
        """If the first trip may not map it, it can be entered when a kernel first does."""
        stretch = self.survey.stretch
        if stretch.is_fortran or not (stretch.loop and stretch.project.options.more_device_memory):
            return []
        own = (e for e in widest if e.function is stretch.function and e.construct.is_kernel)
        return [each for each in own if each.construct.arms == stretch.loop.arms][:1]

    @property
    def is_late(self) -> bool:
        return any(each.reached is None for each in self.widest)

    @cached_property
    def sure(self) -> Mapping:
        """The widest that the first trip makes, under the fewest conditions."""
        reached = [each for each in self.own if each.reached is not None] or self.widest
        if not reached:
            where = self.survey.stretch.line(self.mappings[0].construct.pragma)
            raise Refusal(f"the first trip may not reach {where}", rule=rules.NOT_SURE)
        if self.widest or not self.survey.stretch.is_fortran:
            reached = self.widest
        if not reached:
            raise Refusal("its kernels map different sections of it", rule=rules.CHANGES)
        return min(reached, key=lambda each: len(each.reached or ()))

    @cached_property
    def section(self) -> Expr:
        """What the region maps."""
        first = self.sure.section
        return first if first and self.widest else self.name

    @cached_property
    def size_tests(self) -> list[Expr]:
        """That all of a Fortran array is what its kernels map."""
        if ranges(self.section) or not self.survey.stretch.is_fortran:
            return []
        stretch, variable = self.survey.stretch, named(self.name)
        if variable and is_assumed_size(variable):
            raise Refusal("its size is not known", rule=rules.CHANGES)
        unsure = (e for e in self.own if not (self.widest and e.section))
        counts = {sum_of(e.count): e.count for e in unsure if e.count and not self._has(e.count)}
        extents = [extent_of(each) for each in self.name.type.shape]
        known = {*map(constant_of, counts.values()), all(extents) and prod(e or 0 for e in extents)}
        gaps = (one - other for one, other in combinations(counts, 2))
        if len({each for each in known if each}) > 1 or any(each.constant for each in gaps):
            raise Refusal("its kernels map only a part of it", rule=rules.CHANGES)
        if counts and not stretch.is_free("size"):
            raise Refusal("a variable hides the intrinsic `size`", rule=rules.TEXT)
        size = intrinsic("size", self.name)
        return [operation("==", (size, each), "fortran") for each in counts.values()]

    @property
    def copies(self) -> int:
        """How often it surely travels on each trip."""
        reached = [e for e in self.own if e.reached is not None and not self._is_a_sliver(e)]
        if self.is_late:
            function = self.survey.stretch.function
            block = next(function.ancestors(self.sure.construct))
            reached = [e for e in self.own if e.construct in block.children]
            return sum(each.copies for each in reached if not self._is_a_sliver(each))
        least = min(
            ({test.text for test in each.reached or ()} for each in reached), key=len, default=set()
        )
        return sum(e.copies for e in reached if {test.text for test in e.reached or ()} <= least)

    def _is_a_sliver(self, mapping: Mapping) -> bool:
        """Whether it lacks more of the widest than a halo."""
        part, whole = mapping.section, self.widest and self.widest[0].section
        if not (part and whole) or mapping in self.widest:
            return False
        size, most = (most_bytes(each, constant_of) for each in (part, whole))
        is_column = len(ranges(part)) < len(subscripts_of(part))
        return is_column or (size is not None and (most is None or size < 0.8 * most))

    def _has(self, count: Expr) -> bool:
        """Whether its declaration gives it that many elements."""
        shape, stretch = self.name.type.shape, self.survey.stretch
        if isinstance(count, Call) and is_inquiry(count) and count.name == "size":
            asked, own = ([*map(named, links(each))] for each in (count.arguments[0], self.name))
            if all(own) and asked == own:
                return len(shape) == 1 or len(count.arguments) == 1
        if not all(each.upper and not each.lower for each in shape):
            return False
        uppers = [each.upper for each in shape if each.upper]
        is_fixed = all(extent_of(each) is not None for each in shape)
        body = stretch.effects(stretch.function.body).writes
        is_input = self.name.root in stretch.function.parameters and not stretch.overlap(
            (Place(v) for each in uppers for v in each.variables), body
        )
        declared = Counter(factor for each in uppers for factor in _factors(each))
        return (is_fixed or is_input) and Counter(_factors(count)) == declared


@dataclass(eq=False)
class Group:
    """Buffers that are kept all or none: they change places, or may be the same memory."""

    buffers: list[Buffer]

    @property
    def is_written(self) -> bool:
        return any(each.is_written for each in self.buffers)

    @property
    def copies(self) -> int:
        return sum(each.copies for each in self.buffers)

    @property
    def mappings(self) -> list[Mapping]:
        return [each for buffer in self.buffers for each in buffer.mappings]

    def by_size(self) -> list[Group]:
        """Its parts of one size each. Copies saved on a vector do not pay for one of a matrix."""
        parts: dict[object, list[Buffer]] = defaultdict(list)
        for each in self.buffers:
            is_measured = ranges(each.section) and not each.survey.stretch.is_fortran
            parts[mapped_shape(each) if is_measured else frozenset({each, *each.mates})].append(
                each
            )
        return [Group(each) for each in parts.values()]


def groups(survey: Survey, holders: Holders) -> list[Group]:
    by_key: dict[object, list[Mapping]] = defaultdict(list)
    for each in survey.mappings:
        is_temporary = not each.name and is_generated(section_base(each.use.item.expression))
        if each.is_array and not is_temporary:
            by_key[each.key].append(each)
    buffers = [Buffer(survey, each, holders) for each in by_key.values()]
    for _, names in survey.swaps:
        swapped = [e for e in buffers if e.mappings[0].name and e.places in map(memory_of, names)]
        for buffer in swapped:
            buffer.mates.update(swapped)
    found = {each: Group([each]) for each in buffers}
    for one, other in combinations(buffers, 2):
        if found[one] is not found[other] and _are_tied(one, other):
            merged = Group(sorted(found[one].buffers + found[other].buffers, key=buffers.index))
            found |= dict.fromkeys(merged.buffers, merged)
    return list(dict.fromkeys(found.values()))


def memory_of(name: Expr) -> frozenset[Place]:
    return pointees(name) if name.type.kind == "pointer" else places(name)


def _are_tied(one: Buffer, other: Buffer) -> bool:
    if other in one.mates:
        return True
    if not (one.mappings[0].name and other.mappings[0].name):
        return False
    if one.is_component and other.is_component and one.name.root == other.name.root:
        return True
    is_written = one.is_written or other.is_written
    return is_written and one.survey.stretch.overlap(one.places, other.places)


def _factors(count: Expr) -> list[object]:
    """With their variables, since a declaration may lie where a name means another."""
    if isinstance(count, Operation) and count.operator == "*":
        return [factor for each in count.operands for factor in _factors(each)]
    return [(sum_of(count), count.variables)]


def _covers(one: Mapping, other: Mapping) -> bool:
    if not one.section or not ranges(one.section):
        return bool(one.section)
    if other.section and "".join(one.section.text.split()) == "".join(other.section.text.split()):
        return True
    if other.section and not ranges(other.section) and size_of(other.section.type) is None:
        return False  # its length may have changed since its declaration
    outer, inner = limits(one.section), other.section and limits(other.section)
    if not outer or not inner or len(outer) != len(inner):
        return False
    margins = ((b[0] - a[0], a[1] - b[1]) for a, b in zip(outer, inner, strict=True))
    return all(e.constant is not None and e.constant >= 0 for pair in margins for e in pair)


def mapped_shape(buffer: Buffer) -> tuple[object, ...]:
    return size_of(element_type(buffer.section)), *map(_bounds, ranges(buffer.section))


def _bounds(part: Expr) -> tuple[object, ...]:
    lower, length = (getattr(part, each) for each in ("lower", "length"))
    return sum_of(lower) if lower and settled_value(lower) != 0 else None, length and sum_of(length)


def names_a_member(mapping: Mapping) -> bool:
    return not isinstance(section_base(mapping.use.item.expression), Name)
