"""Decide which arrays a stretch keeps, and in which form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import is_address, is_fragile, links, named, subscripts_of
from s2s.analysis.flow import Flow
from s2s.analysis.generated import uses_generated
from s2s.analysis.heap import Heap
from s2s.analysis.model import (
    Branch,
    Call,
    Declaration,
    Expr,
    Jump,
    Label,
    Loop,
    Member,
    Opaque,
    Statement,
    Variable,
)
from s2s.analysis.openmp.holders import Holders, Standing
from s2s.analysis.openmp.maps import Direction, direction_for
from s2s.analysis.places import ANYWHERE, Place, pointees
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor
from s2s.analysis.source_index import SourceIndex
from s2s.analysis.symbolic import constant_trip_count
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.buffers import Buffer, Group, groups
from s2s.rewrites.keep_resident.entry import first_test
from s2s.rewrites.keep_resident.legality import leaves_nothing_behind, require_keepable
from s2s.rewrites.keep_resident.peak import Peak
from s2s.rewrites.keep_resident.stretch import Frame, Stretch
from s2s.rewrites.keep_resident.survey import Survey
from s2s.rewrites.keep_resident.updates import Update, Updates, share_in_columns

_EXIT_HOOKS = ("atexit", "on_exit", "at_quick_exit")
FLAG = "leave"  # the stem of the variable that carries a Fortran jump past the region's end


@dataclass(frozen=True)
class Kept:
    group: Group
    directions: dict[Buffer, Direction]
    updates: tuple[Update, ...]
    by_count: bool  # see Updates
    tests: tuple[Expr, ...]  # unless they hold, it is not kept

    @property
    def device(self) -> Expr | None:
        return self.group.mappings[0].device

    @property
    def entered_at(self) -> Statement | None:
        """The kernel whose first launch brings it to the device, if the loop's start does not."""
        first = self.group.buffers[0]
        return first.sure.construct if first.is_late else None


@dataclass(frozen=True)
class DataRegion:
    stretch: Stretch
    kept: tuple[Kept, ...]
    tests: tuple[Expr, ...]  # for its `if` clause
    enclosing_test: Expr | None  # for an `if` statement around it all
    saves_test: bool  # in a variable, since it is asked again at the end and may have changed
    exits: tuple[Jump, ...]
    is_structured: bool

    @property
    def buffers(self) -> list[Buffer]:
        return [buffer for each in self.kept for buffer in each.group.buffers]

    @property
    def places(self) -> frozenset[Place]:
        return frozenset(place for each in self.buffers for place in each.places)


@dataclass
class Decision:
    region: DataRegion | None = None
    refused: list[tuple[Group, Refusal]] = field(default_factory=list)


def decide(survey: Survey, holders: Holders) -> Decision:
    stretch, decision = survey.stretch, Decision()
    there: set[object] = set()
    candidates: list[Kept] = []
    for group in groups(survey, holders):
        standings = [_standing(each, holders) for each in group.buffers]
        if {*standings} == {"held"}:
            there.update(each.key for each in group.mappings)
        elif any(each.copies for each in group.mappings):
            try:
                candidates += _keep(group, standings)
            except Refusal as why:
                decision.refused.append((group, why))
    peak, waiting = Peak(survey), sorted(candidates, key=lambda each: -each.group.copies)
    kept: list[Kept] = []
    while waiting:
        fitting = (e for e in waiting if not peak.rises(there, _keys(e.group)))
        one = waiting[0] if stretch.project.options.more_device_memory else next(fitting, None)
        if not one:
            break
        waiting.remove(one)
        try:
            decision.region = _region(stretch, sorted([*kept, one], key=candidates.index))
        except Refusal as why:
            decision.refused.append((one.group, why))
        else:
            kept.append(one)
            there |= _keys(one.group)
    for each in waiting:
        size = peak.bytes_of(_keys(each.group))
        more = "its size" if size is None else f"{size:,} bytes"
        cause = f"keeping it would raise the peak of device memory by up to {more}"
        cure = "allow that with --more-device-memory"
        decision.refused.append((each.group, Refusal(cause, cure, rule=rules.MEMORY)))
    return decision


def _keys(group: Group) -> set[object]:
    return {each.key for each in group.mappings}


def _standing(buffer: Buffer, holders: Holders) -> Standing:
    stretch = buffer.survey.stretch
    if not buffer.places:
        return "absent"
    return holders.standing(buffer.places, stretch.statements[0], stretch.function)


def _keep(group: Group, standings: Sequence[Standing]) -> Iterator[Kept]:
    require_keepable(group)
    stretch = group.buffers[0].survey.stretch
    for buffer, standing in zip(group.buffers, standings, strict=True):
        if standing == "mixed" and all(each.use.item.implicit for each in buffer.own):
            cause = "no clause names it, and a directive elsewhere may have mapped a part of it"
            raise Refusal(cause, "name it in a map clause", rule=rules.MEANING)
        is_new = all(e.use.item.expression.text != buffer.section.text for e in buffer.own)
        if is_new and buffer.lacks_leading_name and not buffer.needs_stand_in:
            cause = f"GCC 12 cannot map `{buffer.section.text}`"
            raise Refusal(cause, "pass a pointer variable", rule=rules.TEXT)
    by_count = {*standings} != {"absent"}
    updates = Updates(group, by_count).all()
    if any(each.is_late for each in group.buffers):
        _require_room_to_enter_late(group, bool(updates), by_count)
    if updates and any(is_address(each.name) for each in group.buffers):
        cause = "the host uses it, and no directive can name a section of its address"
        raise Refusal(cause, "pass a pointer variable", rule=rules.HOST_USES)
    if not by_count and updates and any(map(_lacks_a_name, group.buffers)):
        cause = "the host uses it, and GCC 12 cannot update an array named in parentheses"
        raise Refusal(cause, "pass a pointer variable", rule=rules.HOST_USES)
    directions = {each: _direction(each, group, updates, by_count) for each in group.buffers}
    once = _copies_at_ends(group, directions)
    is_dearer = any(each.copies < _copies_at_ends(each, directions) for each in group.by_size())
    if not stretch.loop and (updates or group.copies <= once or is_dearer):
        return
    if updates:
        _require_updates_to_pay(group, updates, by_count)
    elif not group.copies:
        raise Refusal("it travels only on some trips", rule=rules.NOT_SURE)
    trips = stretch.loop and constant_trip_count(stretch.loop)
    if isinstance(trips, int) and trips * group.copies <= once:
        return
    tests = [
        *(test for each in group.buffers for test in each.sure.reached or ()),
        *(test for each in group.mappings for test in each.conditions),
        *(test for each in group.buffers for test in each.size_tests),
    ]
    if any(map(_is_fragile, group.buffers)) and any(each.sure.reached for each in group.buffers):
        raise Refusal("its kernel may not run, and then it may not exist", rule=rules.NOT_SURE)
    yield Kept(group, directions, (*updates,), by_count and bool(updates), (*tests,))


def _lacks_a_name(buffer: Buffer) -> bool:
    return buffer.is_computed and not buffer.needs_stand_in


def _require_room_to_enter_late(group: Group, has_updates: bool, by_count: bool) -> None:
    """Updates pay only if the kernel runs on every trip that the program survives."""
    (buffer, *others), stretch = group.buffers, group.buffers[0].survey.stretch
    kernel, body = buffer.sure.construct, stretch.statements[0].children[-1]
    before = body.children[: body.children.index(kernel)] if kernel in body.children else None
    is_regular = before is not None and not any(stretch.effects(each).jumps for each in before)
    is_chosen = any(each.conditions or each.device for each in group.mappings)
    is_plain = not (others or is_chosen or buffer.needs_stand_in or _is_fragile(buffer))
    if not is_plain or (has_updates and (by_count or not is_regular)):
        cause = f"the first trip may not reach {stretch.line(kernel.pragma)}"
        raise Refusal(cause, rule=rules.NOT_SURE)


def _copies_at_ends(group: Group, directions: dict[Buffer, Direction]) -> int:
    ways = (directions[each] for each in group.buffers)
    return sum((each in ("to", "tofrom")) + (each in ("from", "tofrom")) for each in ways)


def _require_updates_to_pay(group: Group, updates: Sequence[Update], by_count: bool) -> None:
    stretch = group.buffers[0].survey.stretch
    where = stretch.line(updates[0].first.span)
    whole = [each for each in updates if each.is_whole]
    most = sum(len(each.fetched) + len(each.sent) for each in whole)
    least = sum(len(each.fetched) + len(each.sent) for each in whole if not each.is_conditional)
    regular = [each for each in updates if not each.is_conditional]
    columns = sum(share_in_columns(regular, each) for each in group.buffers)
    if least >= group.copies or max(most, least + columns) > group.copies:
        cause = f"{stretch.line((whole or updates)[0].first.span)} uses it on the host"
        raise Refusal(f"{cause}, so it would travel as often", rule=rules.HOST_USES)
    moved = [section for each in whole for section in (*each.fetched, *each.sent)]
    always = [section for each in whole if not each.is_conditional for section in each.sent]
    for part in group.by_size():
        is_resent = not part.is_written and all(each.section in always for each in part.buffers)
        spare = part.copies - sum(moved.count(each.section) for each in part.buffers)
        if spare < 0 or (is_resent and not spare):  # its entry is one copy more
            cause = f"{where} may use `{part.buffers[0].text}` on the host"
            raise Refusal(f"{cause}, so that would travel more often", rule=rules.HOST_USES)
    if stretch.is_fortran and any(
        isinstance(e.name, Member) and (e.is_component or e.mates) for e in group.buffers
    ):
        cause = f"{where} uses it on the host, and gfortran 12 cannot update a component"
        raise Refusal(cause, rule=rules.HOST_USES)
    if by_count and not all(map(leaves_nothing_behind, group.buffers)):
        cause = f"{where} uses it on the host, and a caller may have it on the device already"
        raise Refusal(cause, rule=rules.HOST_USES)


def _direction(
    buffer: Buffer, group: Group, updates: Sequence[Update], by_count: bool
) -> Direction:
    stretch, first = buffer.survey.stretch, buffer.own[0]
    is_alone = len(group.buffers) == 1 and not updates
    is_first = first is buffer.sure and not (first.reached or first.use.needs_copy_in)
    starts_empty = is_alone and is_first and first.use.item.copied_out and first.use.is_written
    # Before a late entry, and between two entries, the host's copy is the one that counts.
    is_on_heap = buffer.name.type.kind == "pointer" and not (by_count and updates)
    if is_on_heap and not buffer.is_late:
        starts_empty |= all(is_blank_before(each.name, stretch) for each in group.buffers)
    is_read_later = buffer.is_written and not (
        (is_alone or is_on_heap)
        and all(is_dead_after(each.name, stretch.statements[-1], stretch) for each in group.buffers)
    )
    return direction_for(copied_in=not starts_empty, copied_out=is_read_later)


def is_dead_after(name: Expr, statement: Statement, stretch: Stretch) -> bool:
    variable = name.named
    if name.type.kind == "pointer":
        heap = stretch.project.analysis(Heap)
        return not any(heap.is_read_after(e, statement, stretch.function) for e in _data(name))
    flow = stretch.project.analysis(Flow)
    return variable is not None and not flow.is_live_after(variable, statement, stretch.function)


def is_blank_before(name: Expr, stretch: Stretch) -> bool:
    """Whether it points to memory that nothing has written when the stretch starts."""
    heap, first = stretch.project.analysis(Heap), stretch.statements[0]
    return not any(heap.is_set_before(each, first, stretch.function) for each in _data(name))


def _data(name: Expr) -> frozenset[Place]:
    return (name.type.kind == "pointer" and pointees(name)) or frozenset({ANYWHERE})


def _is_fragile(buffer: Buffer) -> bool:
    """Whether merely naming it may trap, where no kernel would have."""
    holders = links(buffer.name)[:-1]
    is_behind = any(
        e.type.kind == "pointer" or ((v := named(e)) and is_descriptor(v)) for e in holders
    )
    is_behind = is_behind or isinstance(buffer.name, Call)
    return is_behind or any(map(is_fragile, (*subscripts_of(buffer.section), *buffer.size_tests)))


def _region(stretch: Stretch, kept: Sequence[Kept]) -> DataRegion:
    loop, function = stretch.loop, stretch.function
    if len({each.device and each.device.text for each in kept}) > 1:
        raise Refusal("the loop uses several devices", rule=rules.MEANING)
    if "lambda" in function.attributes:
        cause = "clang 22 can lose results under a data region in a lambda"
        raise Refusal(cause, "move the loop to a function", rule=rules.TEXT)
    for around in function.constructs_around(stretch.statements[0]):
        if around.name != "target data":
            raise Refusal(f"the loop lies in `{around.name}`", rule=rules.TEXT)
    buffers = [buffer for each in kept for buffer in each.group.buffers]
    exits = tuple(_exits(stretch))
    can_exit = all(map(leaves_nothing_behind, buffers))
    if any(each.by_count for each in kept) and not can_exit:
        raise Refusal("gfortran 12 cannot map it with `enter data`", rule=rules.TEXT)
    is_structured = not any(each.by_count for each in kept) and (
        not (exits and can_exit) if stretch.is_fortran else bool(loop and not exits)
    )
    if is_structured and exits:
        _require_one_way_out(stretch, exits)
    tests = {test.text: test for each in kept for test in each.tests}
    test, is_enclosing, is_steady = _own_test(stretch), False, True
    if loop and test:
        # clang evaluates the clauses of a region again at its end.
        is_asked_once = is_structured and stretch.is_fortran
        is_steady = is_asked_once or bool(Frame(stretch).condition(test, loop))
        is_enclosing = any(map(_is_fragile, buffers)) or (stretch.is_fortran and not is_steady)
        if is_enclosing:
            _require_no_trace(loop, stretch)
        else:
            tests = {test.text: test, **tests}
    enclosing, saves = test if is_enclosing else None, not (is_steady or is_enclosing)
    if not stretch.is_fortran:  # clang 22 fails on a clause of `target data` that may throw
        clauses = [bound for each in buffers for bound in subscripts_of(each.section)]
        clauses += [*(e.device for e in kept if e.device), *(() if saves else tests.values())]
        nodes = (node for each in clauses for node in each.walk())
        is_structured &= not any(isinstance(each, Call) for each in nodes)
    region = DataRegion(
        stretch, (*kept,), (*tests.values(),), enclosing, saves, exits, is_structured
    )
    _require_visible_names(region)
    return region


def _require_visible_names(region: DataRegion) -> None:
    """A directive inside the stretch repeats names, which a declaration there may hide."""
    stretch = region.stretch
    for kept in region.kept:
        devices = [kept.device] if kept.device else []
        clauses = [*(each.section for each in kept.group.buffers), *region.tests, *devices]
        ends = () if region.is_structured else (*region.exits, stretch.statements[-1])
        sites = [(each, clauses) for each in (*ends, *filter(None, [kept.entered_at]))]
        for each in kept.updates:
            items = [*each.fetched, *each.sent, *devices]
            sites.append((each.last, clauses if kept.by_count else items))
        for at, expressions in sites:
            if name := stretch.hidden_at(at, expressions):
                cause = f"at {stretch.line(at.span)}, a declaration hides `{name}`"
                raise Refusal(cause, "rename it", rule=rules.TEXT)


def _own_test(stretch: Stretch) -> Expr | None:
    effects = stretch.project.analysis(EffectAnalysis)
    try:
        return first_test(stretch.loop, stretch.function, effects) if stretch.loop else None
    except Refusal as why:
        raise Refusal(why.cause, rule=rules.NOT_SURE) from None


def _require_no_trace(loop: Loop, stretch: Stretch) -> None:
    """A loop that does not run still sets its index."""
    index = {loop.counter.index} if loop.counter else set()
    if loop.setup:
        index = {each.root for each in stretch.effects(loop.setup).writes if each.root}
    flow = stretch.project.analysis(Flow)
    for each in () if isinstance(loop.setup, Declaration) else index:
        is_read = flow.is_live_after(each, loop, stretch.function)
        if is_read and not _is_only_in(each, loop, stretch):
            cause = f"the loop may not run, and `{each.name}` is used after it"
            raise Refusal(cause, rule=rules.NOT_SURE)


def _is_only_in(index: Variable, loop: Loop, stretch: Stretch) -> bool:
    """For a main program, whose variables are static."""
    function = stretch.function
    if "program" not in function.attributes or index not in function.variables:
        return False
    if stretch.project.analysis(Aliasing).other_names(index, function):
        return False
    return all(
        any(
            isinstance(e, Loop) and e.counter and e.counter.index == index
            for e in (each, *function.ancestors(each))
        )
        for each in function.statements_naming(index)
    )


def _exits(stretch: Stretch) -> Iterator[Jump]:
    """The jumps that leave it other than at its end."""
    function, inside = stretch.function, {e for top in stretch.statements for e in top.walk()}
    stopping = next((e for e in stretch.statements if "stop" in stretch.effects(e).events), None)
    if stopping and stretch.project.analysis(SourceIndex).naming(_EXIT_HOOKS):
        cause = "may end the program, and what `atexit` registers may then read the arrays"
        raise Refusal(f"{stretch.line(stopping.span)} {cause}", rule=rules.UNKNOWN)
    for each in (e for top in stretch.statements for e in top.walk()):
        if isinstance(each, Label) and not _is_own_case(each, inside, stretch):
            raise Refusal(f"{stretch.line(each.span)} has a label", rule=rules.TEXT)
        if isinstance(each, Opaque) and stretch.effects(each).jumps:
            raise Refusal(f"{stretch.line(each.span)} holds {each.reason}", rule=rules.UNKNOWN)
        if not isinstance(each, Jump) or each.kind == "stop":
            continue
        goal = next((e for e in function.ancestors(each) if _is_goal(e, each)), None)
        is_clear = goal or each.kind == "return" or (each.kind == "goto" and each.label)
        if not is_clear:
            raise Refusal(f"{stretch.line(each.span)} jumps to an unknown place", rule=rules.TEXT)
        if goal not in inside:
            yield each


def _is_own_case(label: Label, inside: set[Statement], stretch: Stretch) -> bool:
    around = stretch.function.ancestors(label)
    switch = next((e for e in around if isinstance(e, Branch) and e.kind == "switch"), None)
    return label.name == "case" and switch in inside


def _is_goal(around: Statement, jump: Jump) -> bool:
    if isinstance(around, Loop):
        return jump.kind in ("break", "continue") and jump.label in (None, around.name)
    return isinstance(around, Branch) and around.kind == "switch" and jump.kind == "break"


def _require_one_way_out(stretch: Stretch, exits: Sequence[Jump]) -> None:
    """Fortran leaves the loop by `exit`, and makes the jump after the region."""
    loop = stretch.loop
    assert loop
    for each in exits:
        innermost = next(e for e in stretch.function.ancestors(each) if isinstance(e, Loop))
        is_same = (each.kind, each.label, each.value) == (exits[0].kind, exits[0].label, None)
        if not is_same or (innermost is not loop and not loop.name):
            cause = f"{stretch.line(each.span)} leaves the loop"
            raise Refusal(cause, "name the loop, and leave it by `exit`", rule=rules.TEXT)
    if any(uses_generated(each, FLAG) for each in loop.walk()):
        raise Refusal("another region ends at the same jump", rule=rules.TEXT)
