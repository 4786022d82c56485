"""The arrays that a stretch maps, and whether each may stay on the device all through it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from math import prod

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import (
    intrinsic,
    is_cast,
    is_inquiry,
    links,
    named,
    operation,
    settled_value,
    subscripts_of,
)
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Assign, Call, Expr, Index, Name, Operation, Statement, Variable
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.mapped_data import is_plain_data, lies_in
from s2s.analysis.openmp.sections import element_type, limits, most_bytes, ranges, section_base
from s2s.analysis.places import NUMBERS, Place, places, pointees, slots
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of, extent_of, is_descriptor, size_of
from s2s.analysis.symbolic import sum_of
from s2s.remarks import Rule
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.stretch import Stretch, is_assumed_size
from s2s.rewrites.keep_resident.survey import HostAccess, Mapping, Survey

_REFUSED_STORAGE = {
    "common", "equivalence", "cray pointee", "optional", "volatile", "asynchronous", "link",
    "threadprivate", "thread_local", "declare target", "associate", "namelist", "codimension",
}  # fmt: skip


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
    def is_computed(self) -> bool:
        """Whether its name is a cast, a call or in parentheses, which GCC 12 cannot update."""
        return not self.name.root or self.name.text.endswith(")") or self.section.text[0] in "(*"

    @cached_property
    def may_find_its_pointer(self) -> bool:
        """Whether a kernel maps it through a structure that may be on the device already. A map
        attaches a pointer only if the pointer or its data is new there."""
        if not any(map(_names_a_member, self.mappings)):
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
            parts[_shape(each) if is_measured else frozenset({each, *each.mates})].append(each)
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


def require_keepable(group: Group) -> None:
    """Of all but the host's accesses in statements of their own. Raises Refusal."""
    for mapping in group.mappings:
        if mapping.obstacle:
            raise mapping.obstacle
    for each in group.buffers:
        _require_plain_storage(each)
        _require_writes_kept(each)
        _require_no_hazard(each, group)
        _require_same_memory(each)
        _require_compatible_maps(each, group)
        _require_no_host_access_among_kernels(each, group)
        _ = each.size_tests
    if len({each.device and each.device.text for each in group.mappings}) > 1:
        raise Refusal("its kernels may run on different devices", rule=rules.MEANING)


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


def _refusal(buffer: Buffer, rule: Rule, at: Statement, cause: str) -> Refusal:
    return Refusal(f"{buffer.survey.stretch.line(at.span)} {cause}", rule=rule)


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


def is_plain_variable(variable: Variable, stretch: Stretch, is_implicit: bool) -> bool:
    """Whether naming it in a map changes no more than its own copies."""
    others = stretch.project.analysis(Aliasing).other_names(variable, stretch.function)
    is_shared = is_implicit and ("host" in others or is_assumed_size(variable))
    return variable.attributes.isdisjoint(_REFUSED_STORAGE) and not is_shared


def _require_plain_storage(buffer: Buffer) -> None:
    stretch, name = buffer.survey.stretch, buffer.name
    pointer = name.children[0] if is_cast(name) else name
    variables = [each for link in links(pointer) if (each := named(link))]
    marks = {mark for each in variables for mark in each.attributes & _REFUSED_STORAGE}
    if marks:
        raise Refusal(f"it is `{min(marks)}`", rule=rules.MEANING)
    is_polymorphic = any("class" in each.type.element.qualifiers for each in variables)
    if is_polymorphic or not is_plain_data(name.type.target or name.type):
        raise Refusal("its type may hold pointers, or is not known", rule=rules.MEANING)
    if any(each.configurable and is_descriptor(each) for each in variables):
        raise Refusal("its declaration depends on `#if`", rule=rules.UNKNOWN)
    if any(each.type.shape for each in links(name)[:-1]):
        raise Refusal("it is a component of an array", rule=rules.MEANING)
    if stretch.is_fortran and buffer.is_component and not is_plain_data(variables[0].type):
        raise Refusal("gfortran 12 cannot map a part of its type", rule=rules.MEANING)
    if buffer.needs_stand_in and buffer.may_find_its_pointer:
        cause = "a kernel maps it through a structure that may be on the device already"
        raise Refusal(cause, rule=rules.MEANING)
    aliasing = stretch.project.analysis(Aliasing)
    if name.root and "host" in aliasing.other_names(name.root, stretch.function):
        family = stretch.function.host or stretch.function
        for other in buffer.survey.mappings:
            is_inside = other.use.item.implicit and other.function.host is family
            if other.function is family or is_inside:
                cause = "may map, under gfortran, all that internal procedures share"
                raise _refusal(buffer, rules.MEANING, other.construct, cause)


def _require_writes_kept(buffer: Buffer) -> None:
    for each in buffer.own:
        if each.use.is_written and not each.use.item.copied_out:
            cause = (
                f"may write to it but maps it `{each.use.item.direction}`, which drops the values"
            )
            raise _refusal(buffer, rules.MEANING, each.construct, cause)


def _require_no_hazard(buffer: Buffer, group: Group) -> None:
    stretch = buffer.survey.stretch
    for hazard in buffer.survey.hazards:
        if hazard.places is None:
            raise hazard.refusal
        if stretch.overlap(buffer.places, hazard.places, not group.is_written):
            raise hazard.refusal
        if buffer.is_component and stretch.overlap(hazard.places, _structure(buffer)):
            raise hazard.refusal


def _structure(buffer: Buffer) -> frozenset[Place]:
    """All of the structure that a component lies in."""
    return frozenset(each.holder for each in slots(buffer.name))


def _require_same_memory(buffer: Buffer) -> None:
    """Its name has to stand for the same memory, or for that of a mate, from start to end."""
    survey, name = buffer.survey, buffer.name
    stretch = survey.stretch
    path = stretch.project.analysis(EffectAnalysis).of_address(name, stretch.function).reads
    if name.type.kind == "pointer":
        path |= slots(name)
    is_allocatable = any("allocatable" in e.attributes for e in map(named, links(name)) if e)
    for each in (*survey.accesses, *survey.pointer_writes):
        is_moved = stretch.overlap(each.writes, path) or stretch.overlap(each.frees, buffer.places)
        if is_moved or (is_allocatable and _may_reallocate(each, buffer)):
            raise _refusal(buffer, rules.CHANGES, each.origin, "may move or free it")
    for at, names in survey.swaps:
        is_member = buffer.places in map(memory_of, names)
        if not is_member:
            memory = frozenset(p for each in names for p in slots(each))
            if stretch.overlap(memory, path | slots(name)):
                raise _refusal(buffer, rules.CHANGES, at, "may move it")
        elif is_cast(name) or not _are_alike(buffer, names):
            cause = "swaps it with memory that one kernel does not map alike"
            raise _refusal(buffer, rules.CHANGES, at, cause)


def _are_alike(buffer: Buffer, names: Sequence[Expr]) -> bool:
    mates = list(buffer.mates)
    if {*map(memory_of, names)} - {each.places for each in mates} or not _share_a_launch(mates):
        return False
    if buffer.survey.stretch.is_fortran:
        return len({frozenset(e.count and sum_of(e.count) for e in m.own) for m in mates}) == 1
    return len({*map(_shape, mates)}) == 1


def _shape(buffer: Buffer) -> tuple[object, ...]:
    return size_of(element_type(buffer.section)), *map(_bounds, ranges(buffer.section))


def _bounds(part: Expr) -> tuple[object, ...]:
    lower, length = (getattr(part, each) for each in ("lower", "length"))
    return sum_of(lower) if lower and settled_value(lower) != 0 else None, length and sum_of(length)


def _names_a_member(mapping: Mapping) -> bool:
    return not isinstance(section_base(mapping.use.item.expression), Name)


def _share_a_launch(buffers: Sequence[Buffer]) -> bool:
    """Whether the first trip maps all at once, which shows that they do not overlap in part."""
    wanted = buffers[0].sure.reached or ()
    return any(
        all(any(_is_sure_of(e, buffer, wanted) for e in launch) for buffer in buffers)
        for launch in buffers[0].survey.launches
    )


def _is_sure_of(mapping: Mapping, buffer: Buffer, tests: Sequence[Expr]) -> bool:
    if mapping not in buffer.own or mapping.reached is None:
        return False
    if not buffer.mates and buffer.widest and mapping not in buffer.widest:
        return False
    return len(mapping.reached) <= max(len(tests), len(buffer.sure.reached or ()))


def _may_reallocate(access: HostAccess, buffer: Buffer) -> bool:
    stretch = buffer.survey.stretch
    if not access.is_on_host or not stretch.overlap(access.writes, buffer.places):
        return False
    pairs = product(slots(buffer.name), access.writes)
    if any(lies_in(own, each) and own.members != each.members for own, each in pairs):
        return True  # it writes a structure around the array
    return "allocate" in access.events or any(_reshapers(access, buffer))


def _reshapers(access: HostAccess, buffer: Buffer) -> Iterator[bool]:
    graph = buffer.survey.stretch.project.analysis(CallGraph)
    sites = graph.sites_below(access.origin, access.function)
    callees = [f for site in sites for e in site.callees for f in (e, *graph.reached(e))]
    for parameter in (each for callee in callees for each in callee.parameters):
        may_hold = "allocatable" in parameter.attributes or parameter.type.element.record
        yield bool(may_hold and "intent(out)" in parameter.attributes)
    for body in (access.origin, *(each.body for each in callees)):
        for node in (each for each in body.all_nodes() if isinstance(each, Assign)):
            target = named(node.target)
            is_whole = target and "allocatable" in target.attributes and target.type.shape
            is_other = body is access.origin and places(node.target) != buffer.places
            is_reshaped = is_whole and node.value.type.kind not in NUMBERS
            is_plain_part = isinstance(node.target, Index) and is_plain_data(node.target.type)
            may_hold_arrays = node.target.type.element.record and not is_plain_part
            yield bool((is_reshaped and not is_other) or may_hold_arrays)


def _require_compatible_maps(buffer: Buffer, group: Group) -> None:
    """Another item must not meet the buffer on the device, where it met nothing before."""
    survey, stretch = buffer.survey, buffer.survey.stretch
    for other in group.buffers:
        may_overlap = other is not buffer and stretch.overlap(buffer.places, other.places)
        if may_overlap and not _share_a_launch([buffer, other]):
            cause = f"it may share memory with `{other.text}`, and no kernel is sure to map both"
            raise Refusal(cause, rule=rules.MEANING)
    kept = set(group.mappings)
    for each in (e for e in survey.mappings if e not in kept):
        alike = [e for e in survey.mappings if e.key == each.key]
        is_written = group.is_written or any(e.use.is_written for e in alike)
        is_near = buffer.is_component and (not each.is_array or _names_a_member(each))
        if is_near and stretch.overlap(each.places, _structure(buffer)):
            cause = f"maps `{each.use.item.expression.text}`, which lies in the same structure"
            raise _refusal(buffer, rules.MEANING, each.construct, cause)
        if not stretch.overlap(buffer.places, each.places, not is_written):
            continue
        if is_written or {e.construct for e in alike}.isdisjoint(e.construct for e in buffer.own):
            cause = f"maps `{each.use.item.expression.text}`, which may be the same memory"
            raise _refusal(buffer, rules.MEANING, each.construct, cause)


def _require_no_host_access_among_kernels(buffer: Buffer, group: Group) -> None:
    survey, stretch = buffer.survey, buffer.survey.stretch
    for each in survey.accesses:
        touched = each.writes | (each.reads if group.is_written else frozenset())
        if each.statement in survey.active and stretch.overlap(touched, buffer.places):
            cause = "may use it on the host, where no update can stand"
            raise _refusal(buffer, rules.HOST_USES, each.origin, cause)


def leaves_nothing_behind(buffer: Buffer) -> bool:
    """gfortran 12's `exit data` does not unmap the hidden pointer of a dummy, a component or an
    automatic array, and a later variable at that address then counts as present."""
    name = buffer.name
    if not buffer.survey.stretch.is_fortran:
        return True
    if not isinstance(name, Name) or buffer.mates or name.variable.storage == "parameter":
        return False
    return is_descriptor(name.variable) or size_of(name.type) is not None
