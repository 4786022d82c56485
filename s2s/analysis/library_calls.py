"""The effects of calling a routine that `library` describes."""

from __future__ import annotations

from s2s.analysis.effect_sets import EffectSets
from s2s.analysis.library import Routine
from s2s.analysis.model import Call, Expr, FunctionName, Index, Name, Operation
from s2s.analysis.places import (
    ANYWHERE,
    FOLLOW,
    NUMBERS,
    Place,
    allocation,
    is_fortran_pointer,
    places,
    pointer_paths,
    slots,
)

_STATUS_KEYWORDS = ("stat", "errmsg", "iostat", "iomsg", "newunit", "size", "id")


def add_library_call(actions: EffectSets, call: Call, routine: Routine, is_statement: bool) -> None:
    cause = "may end the program" if "stop" in routine.events else f"calls `{call.name}`"
    actions.note(cause, *routine.events)
    actions.works |= routine.works
    keywords = call.keywords or (None,) * len(call.arguments)
    for position, (argument, keyword) in enumerate(zip(call.arguments, keywords, strict=True)):
        use = (
            routine.use(position)
            if actions.is_c
            else _fortran_use(call, routine, position, keyword)
        )
        if keyword in ("nml", "fmt") and _may_be_namelist(argument):
            (actions.writes if call.name == "read" else actions.reads).add(ANYWHERE)
        elif use == "x":
            actions.writes |= places(argument)
            _copy_pointers(actions, argument, call.arguments[1 - position])
        elif use not in "np":
            _use(actions, call, argument, use)
        elif actions.is_c:
            _set_c_pointer(actions, call, argument, use)
        else:
            _set_fortran_object(actions, call, argument, is_statement and "stat" not in keywords)
    first = actions.passed(call.arguments[0]) if call.arguments else frozenset()
    new = {Place(allocation(call))}
    results = {"new": new, "first": first, "resized": new | first, "anywhere": {ANYWHERE}}
    if routine.result in results:
        actions.store(places(call), results[routine.result])
    elif not actions.is_c and call.type.element.kind == "record":  # merge, reshape, transfer
        actions.store(places(call), {ANYWHERE})


def _use(actions: EffectSets, call: Call, argument: Expr, use: str) -> None:
    memory = actions.passed(argument)
    if not actions.is_c:
        actions.works |= argument.type.kind == "array" and (use == "w" or call.name == "write")
        if argument.type.kind in ("record", "unknown") and _is_bound_to_c(call):
            memory |= {ANYWHERE}  # it may be a c_ptr
    if use in "rwc" or call.name == "move_alloc":  # the values live on under the other name
        actions.reads |= memory
    if use in "wc":
        actions.writes |= memory
    if use == "f":
        actions.frees |= memory
        actions.writes |= frozenset() if actions.is_c else slots(argument)
    if use == "a":
        actions.leak(memory)
    moves_records = call.name == "move_alloc" and argument.type.element.kind == "record"
    if moves_records or (use == "c" and not _holds_only_numbers(call.arguments[0])):
        actions.store(memory, {ANYWHERE})
        sources = (each for other in call.arguments for each in actions.passed(other))
        actions.leak(each.then(FOLLOW) for each in sources)


def _copy_pointers(actions: EffectSets, target: Expr, source: Expr) -> None:
    for path in pointer_paths(target.type):
        assert path is not None
        values = {each.then(*path, FOLLOW) for each in places(source)}
        actions.store([each.then(*path) for each in places(target)], values)


def _set_c_pointer(actions: EffectSets, call: Call, address: Expr, use: str) -> None:
    pointers = actions.passed(address)
    actions.writes |= pointers
    new = {Place(allocation(address))}
    actions.store(pointers, new if use == "n" else actions.passed(call.arguments[0]))


def _set_fortran_object(actions: EffectSets, call: Call, argument: Expr, sure: bool) -> None:
    whole = argument.base if isinstance(argument, Index) else argument
    actions.writes |= slots(whole)
    if is_fortran_pointer(whole):
        values = {"allocate": {Place(allocation(argument))}, "nullify": set[Place]()}
        actions.store(slots(whole), values.get(call.name or "", {ANYWHERE}), sure)
    if "source" in call.keywords:
        actions.works = True
        actions.store(places(whole) if whole.type.element.record else (), {ANYWHERE})


def _fortran_use(call: Call, routine: Routine, position: int, keyword: str | None) -> str:
    if keyword in _STATUS_KEYWORDS and routine.events:
        return "w"
    argument = call.arguments[position]
    is_unit = keyword == "unit" or (position == 0 and not keyword)
    if call.name == "write" and is_unit and argument.type.element.kind in ("character", "unknown"):
        return "w"  # an internal file
    if keyword and call.name in ("allocate", "deallocate", "read"):
        return "r"
    if keyword and call.name == "c_f_pointer":
        return "p" if keyword == "fptr" else "r"
    return routine.use(position).replace("-", "r")


def _may_be_namelist(format_: Expr) -> bool:
    return isinstance(format_, Name) and format_.type.element.kind != "character"


def _is_bound_to_c(call: Call) -> bool:
    callee = call.callee
    if not isinstance(callee, FunctionName) or callee.name.startswith("c_"):
        return False
    return bool(callee.key) or callee.name.startswith("omp_")


def _holds_only_numbers(pointer: Expr) -> bool:
    while isinstance(pointer, Operation) and pointer.operator == "cast":
        pointer = pointer.operands[0]
    element = (pointer.type.target or pointer.type).element
    return element.kind in NUMBERS and element.size != 1
