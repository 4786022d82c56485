"""Whether a group of arrays may stay on the device all through a stretch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import (
    is_cast,
    links,
    named,
)
from s2s.analysis.model import Assign, Expr, Index, Name, Statement, Variable
from s2s.analysis.openmp.mapped_data import is_plain_data, lies_in
from s2s.analysis.places import NUMBERS, Place, places, slots
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor, size_of
from s2s.analysis.symbolic import sum_of
from s2s.remarks import Rule
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.buffers import (
    Buffer,
    Group,
    mapped_shape,
    memory_of,
    names_a_member,
)
from s2s.rewrites.keep_resident.stretch import Stretch, is_assumed_size
from s2s.rewrites.keep_resident.survey import HostAccess, Mapping

_REFUSED_STORAGE = {
    "common", "equivalence", "cray pointee", "optional", "volatile", "asynchronous", "link",
    "threadprivate", "thread_local", "declare target", "associate", "namelist", "codimension",
}  # fmt: skip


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


def _refusal(buffer: Buffer, rule: Rule, at: Statement, cause: str) -> Refusal:
    return Refusal(f"{buffer.survey.stretch.line(at.span)} {cause}", rule=rule)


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
    return len({*map(mapped_shape, mates)}) == 1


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
        is_near = buffer.is_component and (not each.is_array or names_a_member(each))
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
