"""What an OpenMP construct does, beyond what its body does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from s2s.analysis.actions import Actions
from s2s.analysis.effect_sets import Effects
from s2s.analysis.model import Clause, Construct, Expr, Name, Type
from s2s.analysis.openmp.clauses import COPIED_OUT, DEVICE_ADDRESSES, REFERRED
from s2s.analysis.openmp.maps import ITEM_CLAUSES, MapItem, map_items
from s2s.analysis.places import ANYWHERE, NUMBERS, Place, places, pointees, slots

_PASSIVE = {
    *("simd", "allocate", "threadprivate", "groupprivate", "declare", "requires", "assume"),
    *("assumes", "nothing", "unroll", "tile", "interchange", "reverse", "fuse", "stripe", "end"),
}
_NEW_TEAM = {"parallel", "teams", "target"}
_SHARING = {"for", "do", "sections", "workshare", "workdistribute", "distribute", "loop"}
_TASKING = {"task", "taskloop"}
_OF_TEAM = {
    *(*_SHARING, *_TASKING, "barrier", "single", "master", "masked", "section", "scope", "scan"),
    *("taskwait", "taskgroup", "taskyield", "ordered", "cancel", "cancellation"),
}
_OF_ALL_THREADS = {"critical", "atomic", "flush", "depobj"}
_UNDERSTOOD = _PASSIVE | _NEW_TEAM | _OF_TEAM | _OF_ALL_THREADS

_UPDATING = (*COPIED_OUT, "in_reduction", "task_reduction", "copyprivate")
_UNMAPPING = ("unmap", "unknown")
_NAMING = ("", "private", "shared", "depend", "allocate", "aligned", "nontemporal", "affinity")


def add_construct(
    actions: Actions, construct: Construct, body: Effects, has_mapper: Callable[[Type], bool]
) -> None:
    """`has_mapper` tells whether a type may have a default mapper."""
    words, cause = construct.words, f"holds `omp {construct.name}`"
    if words[0] == "declare":
        return
    if words[0] not in _UNDERSTOOD:
        actions.anything(cause, construct.expressions)
    actions.include(_seen_from_outside(construct, body))
    for clause in construct.clauses:
        _add_clause(actions, construct, clause)
    if words[0] == "target":
        for item in map_items(construct):
            _add_map_item(actions, item, has_mapper)
            if item.copied_out and not _comes_back_as_it_went(item, construct, body):
                actions.writes |= item.places
        used = (each.root for each in body.reads | body.writes if construct.is_kernel)
        for variable in {each for each in used if each and has_mapper(each.type)}:
            _add_mapper(actions, Name(variable, text=variable.name, type=variable.type))
        actions.note(cause, "device")
        if "exit" in words:
            actions.note(cause, "unmap")
        if construct.named("nowait", "depend"):
            actions.note(f"{cause} with `nowait` or `depend`", "team", "synchronise")
    elif {*words} & (_NEW_TEAM | _SHARING | _TASKING):
        actions.note(cause, "parallel")
    if words[0] in _OF_TEAM:
        actions.note(cause, "team")
    if words[0] in _OF_ALL_THREADS:
        actions.note(cause, "synchronise")
    if words[0].startswith("cancel"):
        actions.jumps.add(("cancel", None))
        actions.note(cause, "jump")


def _seen_from_outside(construct: Construct, body: Effects) -> Effects:
    private = set(construct.listed("private", "firstprivate"))

    def shared(memory: frozenset[Place]) -> frozenset[Place]:
        return frozenset(each for each in memory if each.is_indirect or each.root not in private)

    body = replace(body, reads=shared(body.reads), writes=shared(body.writes))
    if construct.is_kernel:
        body = replace(body, mapped=body.mapped | body.reads | body.writes)
    if construct.is_kernel or construct.words[0] in ("parallel", "teams"):
        bound_here = {"team", "jump", *["parallel"] * construct.is_kernel}
        events = {event: cause for event, cause in body.events.items() if event not in bound_here}
        body = replace(body, events=events, jumps=frozenset())
    return body


def _add_clause(actions: Actions, construct: Construct, clause: Clause) -> None:
    for extra in clause.extras:
        actions.evaluate(extra)
    for item in clause.items:
        if clause.name in _NAMING:
            actions.locate(item)
        elif clause.name in DEVICE_ADDRESSES:
            pointed_at = pointees(item) if item.type.kind == "pointer" else frozenset()
            _add_mapped(actions, item, places(item) | pointed_at)
        elif clause.name not in ITEM_CLAUSES or construct.words[0] != "target":
            actions.evaluate(item)
            actions.reads |= places(item)
            if clause.name in (*_UPDATING, "copyin", "detach"):
                actions.writes |= places(item) | slots(item)
            if construct.is_kernel and clause.name in _UPDATING:
                actions.mapped |= places(item)


def _add_map_item(actions: Actions, item: MapItem, has_mapper: Callable[[Type], bool]) -> None:
    _add_mapped(actions, item.expression, item.places)
    if item.names_a_mapper or has_mapper(item.expression.type):
        _add_mapper(actions, item.expression)


def _comes_back_as_it_went(item: MapItem, construct: Construct, body: Effects) -> bool:
    """Of a number or an object mapped `tofrom`. What the body writes counts anyway."""
    is_number = bool(item.expression.named) and item.expression.type.kind in NUMBERS
    is_paired = bool(construct.body) and item.direction == "tofrom" and not item.modifiers
    may_be_last = construct.named("nowait") or not body.events.keys().isdisjoint(_UNMAPPING)
    is_referred = item.clause is not None and item.clause.name == REFERRED
    return (is_referred or (is_number and not item.implicit)) and is_paired and not may_be_last


def _add_mapped(actions: Actions, item: Expr, memory: frozenset[Place]) -> None:
    actions.locate(item)
    actions.mapped |= memory
    actions.reads |= memory


def _add_mapper(actions: Actions, item: Expr) -> None:
    actions.anything(f"maps `{item.text}`, perhaps through a mapper", [item])
    actions.mapped.add(ANYWHERE)
