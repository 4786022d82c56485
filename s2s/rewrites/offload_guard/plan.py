"""Everything that the guard of one region is made of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from s2s.analysis.cost import WorkCount, count_work
from s2s.analysis.cost.formulas import ONE, ZERO, Formula, Size, Value
from s2s.analysis.expressions import enclosed, links
from s2s.analysis.model import Clause, Construct, Expr, Index, Loop, Range, Type
from s2s.analysis.openmp.clauses import cyclic_schedule
from s2s.analysis.openmp.maps import MapItem
from s2s.analysis.openmp.requirements import SHARED_MEMORY, requirements
from s2s.analysis.places import Place
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of, element_layout, extent_of
from s2s.emit.device_choice import ANY_RANK_SHIM, MOST_RANK, SHIMS
from s2s.parsers.conditionals import changes_macros, conditionals, is_balanced
from s2s.parsers.source import family
from s2s.rewrites.offload_guard import legality, rules
from s2s.rewrites.offload_guard.data import OutsideData
from s2s.rewrites.offload_guard.host_copy import HostCopy, obstacle_to_copying, plan_copy
from s2s.rewrites.offload_guard.presence import presence_tests
from s2s.rewrites.offload_guard.region import TargetRegion
from s2s.rewrites.offload_guard.sure_element import PresenceTest
from s2s.rewrites.offload_guard.width import width_of

_USUAL_ELEMENT = 8  # bytes, where a type's size is not known


@dataclass(frozen=True)
class Guard:
    region: TargetRegion
    presence: tuple[PresenceTest, ...]
    device: Expr | None  # None: the default device
    work: WorkCount
    width: Formula  # iterations that can run at once
    moved: Formula  # bytes, to and fro
    copy: HostCopy | None  # None: an `if` clause guards it, because of `obstacle`
    obstacle: str | None
    condition: Clause | None  # the user's own `if`, which that clause takes in
    conditionals: tuple[tuple[str, ...], ...]  # the lines that open those around the guard's end

    @property
    def counts_first(self) -> bool:
        """Whether counting cannot trap, even if the host's values are stale."""
        trips = self.work.trips(self.width)
        return not any(each.distance.fragile or each.step.fragile for each in trips)

    @cached_property
    def any_rank(self) -> bool:
        """Whether its data needs the shim of Fortran 2018 too."""
        nodes = self.region.construct.all_nodes()
        return self.region.is_fortran and any(map(_needs_any_rank, nodes))

    @property
    def shims(self) -> list[str]:
        return [SHIMS[family(self.region.function.language)], *[ANY_RANK_SHIM] * self.any_rank]


def _needs_any_rank(node: Expr) -> bool:
    """Its rank is unknown or too high, or gfortran 12 crashes on passing it as `class(*)`."""
    marks = node.named.attributes if node.named else frozenset()
    is_boxed = "value" in marks or "class" in node.type.element.qualifiers
    has_odd_rank = node.type.kind == "unknown" or len(node.type.shape) > MOST_RANK
    return bool(
        (node.root and has_odd_rank)
        or "assumed rank" in marks
        or ("optional" in marks and is_boxed)
    )


def make_plan(region: TargetRegion) -> Guard:
    """Raises Refusal."""
    legality.check(region)
    data = OutsideData(region)
    try:
        work = count_work(region.construct, region.function, region.project)
    except Refusal as why:
        message = (
            f"its work cannot be counted: at {region.where(why.span or region.body.span)}, {why}"
        )
        raise region.refusal(rules.UNKNOWN_WORK, message) from None
    presence = presence_tests(region, data)
    obstacle = obstacle_to_copying(region, data)
    if obstacle:
        _require_sound_fallback(region, obstacle)
    return Guard(
        region=region,
        presence=presence,
        device=next(iter(region.construct.items("device")), None),
        work=work,
        width=width_of(region, work),
        moved=_moved(region, data.unmapped),
        copy=None if obstacle else plan_copy(region),
        obstacle=obstacle,
        condition=_condition_to_extend(region, obstacle) if obstacle else None,
        conditionals=_conditionals_to_repeat(region),
    )


def make_loop_plan(region: TargetRegion) -> Guard:
    """For a `target data` that keep-resident put around a loop. Without it the kernels copy for
    themselves, as they were written to, and their own guards decide. Raises Refusal."""
    if any("enter" in each.words or "exit" in each.words for each in region.constructs):
        raise Refusal("it counts references")
    if any(next(each.target_constructs(), None) for each in legality.callees(region)):
        raise Refusal("its kernels may have no guards")
    work = count_work(region.construct, region.function, region.project)
    moved = _moved(region)
    if region.project.options.min_compute is None:  # the test pays for one launch
        launches = Formula.total(_runs(e, region, work) for e in region.constructs if e.is_kernel)
        work, moved = replace(work, operations=work.operations / launches), moved / launches
    plan = Guard(
        region=region,
        presence=(),
        device=None,
        work=work,
        width=width_of(region, work),
        moved=moved,
        copy=None,
        obstacle=None,
        condition=next(iter(region.construct.named("if")), None),
        conditionals=_conditionals_to_repeat(region),
    )
    if not plan.counts_first:
        raise Refusal("counting may trap")
    return plan


def _runs(kernel: Construct, region: TargetRegion, work: WorkCount) -> Formula:
    loops = (each for each in region.function.ancestors(kernel) if isinstance(each, Loop))
    return next((work.loops[each] for each in loops if each in work.loops), ONE)


def _require_sound_fallback(region: TargetRegion, obstacle: str) -> None:
    if region.is_fortran or region.project.options.compiler == "gcc":
        return
    for each in region.constructs:
        if "distribute" in each.words and (clause := cyclic_schedule(each)):
            message = (
                f"with `{clause.text}`, clang 22 can skip iterations on the host, and it cannot "
                f"have a host copy, as {obstacle}; remove the clause"
            )
            raise region.refusal(rules.CLAUSE, message)


def _condition_to_extend(region: TargetRegion, obstacle: str) -> Clause | None:
    for clause in region.construct.named("if"):
        if clause.modifiers == ("target",) or region.construct.name == "target":
            return clause
        if not clause.modifiers:
            message = (
                f"`{clause.text}` governs its threads too, and it cannot have a host copy, as "
                f"{obstacle}; write `if(target: ...)`"
            )
            raise region.refusal(rules.CLAUSE, message)
    return None


def _moved(region: TargetRegion, unmapped: tuple[Place, ...] = ()) -> Formula:
    if {*SHARED_MEMORY} & {*requirements(region.function, region.project)}:
        return ZERO
    named = (_item_bytes(region, e) * (e.copied_in + e.copied_out) for e in region.items)
    return Formula.total((*named, *(_whole_bytes(region, each) * 2 for each in unmapped)))


def _item_bytes(region: TargetRegion, item: MapItem) -> Formula:
    node = item.expression
    sections = [
        (each, link.base.type)
        for link in links(node)
        if isinstance(link, Index)
        for each in link.subscripts
        if isinstance(each, Range)
    ]
    if region.is_fortran or not sections:
        return _array_bytes(region, node.text, node.type)
    total = _bytes_of_one(sections[-1][1].target)
    for section, base in sections:
        total *= _length(section.length) if section.length else _extent(base)
    for dimension in sections[-1][1].target.shape if sections[-1][1].target else ():
        total = total * (extent_of(dimension) or 1)
    return total


def _whole_bytes(region: TargetRegion, place: Place) -> Formula:
    """What an implicit map moves. What a C pointer points at is not moved."""
    if not place.root or (place.steps and not region.is_fortran) or place.steps not in ((), ("*",)):
        return ZERO
    if "assumed size" in place.root.attributes:
        return ZERO
    return _array_bytes(region, region.name_of(place.root), place.root.type)


def _array_bytes(region: TargetRegion, text: str, type_: Type) -> Formula:
    if type_.kind != "array":
        return ZERO
    if not region.is_fortran:
        return Formula.of(Value(f"sizeof({text})"))
    size = Size(text, len(type_.shape), derived=type_.element.kind == "record")
    return Formula.of(size) * (_element_bytes(type_))


def _length(length: Expr) -> Formula:
    text = length.text
    return (
        Formula.of(constant_of(length) or 0)
        if text.isdigit()
        else Formula.of(Value(enclosed(length, "c")))
    )


def _extent(array: Type) -> Formula:
    return Formula.of(next(map(extent_of, array.shape), None) or 1)


def _bytes_of_one(type_: Type | None) -> Formula:
    """All instantiations of a template need the same text."""
    if type_ and "generic" in type_.element.qualifiers and type_.element.spelling:
        return Formula.of(Value(f"sizeof({type_.element.spelling})"))
    return Formula.of(_element_bytes(type_))


def _element_bytes(type_: Type | None) -> int:
    layout = element_layout(type_.element) if type_ else None
    return layout.size if layout else _USUAL_ELEMENT


def _conditionals_to_repeat(region: TargetRegion) -> tuple[tuple[str, ...], ...]:
    """The guard opens next to the directive, so it closes under the directive's conditions."""
    span = region.construct.span
    if is_balanced(span):
        return ()
    arms = conditionals(span.source).to_repeat(span.start, span.end)
    if arms is None or not region.loop or not is_balanced(region.loop.span) or changes_macros(span):
        message = "a conditional holds only a part of the region; put all of it inside"
        raise region.refusal(rules.TEXT, message)
    return tuple(each.opening for each in arms)
