"""Whether one array of one kernel can live in a buffer, and how large it is there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.frames import Local, Owner, constructs_around, function_of
from s2s.analysis.model import Call, Construct, Declaration, Function, Statement, Variable
from s2s.analysis.openmp.sharing import is_declared_in
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal, refusing
from s2s.emit.directives import is_written_out
from s2s.parsers.conditionals import conditionals, is_balanced
from s2s.rewrites.call_chain import forks
from s2s.rewrites.call_chain.c.arrays import relocate
from s2s.rewrites.call_chain.passing import pass_down, spell_type
from s2s.rewrites.call_chain.route import Names, PassedArray
from s2s.rewrites.call_chain.routing import find_route
from s2s.rewrites.call_chain.trials import refused_among
from s2s.rewrites.spill_private import private_copies, rules, threads
from s2s.rewrites.spill_private.early_values import EarlyValues, chains, hidden_intrinsics
from s2s.rewrites.spill_private.launch import Launch, require_repeatable
from s2s.rewrites.spill_private.threads import Position

_BUFFER_ALIGNMENT = 128  # as in the shims
_USUAL_BUFFER = 1 << 30  # likewise
_LARGEST_BUFFER = 64 << 30

Positions = dict[tuple[Owner, Statement], Position]


@dataclass(frozen=True, eq=False)
class Spill:
    """Its texts are valid just before the kernel."""

    local: Local
    name: str  # of the array, where it is declared or copied
    shapes: tuple[tuple[str, ...], ...]  # the extents for each way to it; the largest counts
    lower_bounds: tuple[str, ...]  # of a Fortran array that a pointer replaces
    element: str  # C: the size of an element. Fortran: its type.
    early: EarlyValues  # what those rely on
    positions: Positions  # of the calls that lead to it, or of its own statement in the kernel


def immovable(arrays: Sequence[Local], kernel: Kernel, project: Project) -> dict[Local, Refusal]:
    """Try the rewrite of functions, so that an array that cannot move holds back no other."""
    passed = [e for e in arrays if isinstance(e.owner, Function) and not _oddity(e)]
    return dict(refused_among(passed, partial(_try_passing, kernel, project)))


def spill_of(local: Local, launch: Launch, project: Project, obstacle: Refusal | None) -> Spill:
    """Raises Refusal. `obstacle` is what `immovable` found."""
    kernel, graph = launch.kernel, project.analysis(CallGraph)
    early = EarlyValues(project, kernel)
    if oddity := _oddity(local):
        raise refusal(rules.IMMOVABLE, local.span, oddity)
    _require_no_capture_by_reference(local, kernel.function)
    _require_one_activation(local, graph)
    _require_room(local, launch)
    positions = _positions(local, launch, project)
    with refusing(rules.IMMOVABLE):
        if obstacle:
            raise obstacle
        if local.owner == kernel:
            _require_movable_in_kernel(local, project)
        element = _fortran_element(local, early) if local.function.language == "fortran" else ""
    try:
        shapes, element = _shapes(local, early), element or _c_element(local, early)
        lower = _lower_bounds(local, early) if private_copies.is_replaced(local) else ()
    except Refusal as why:
        cause = f"its size is not known before the launch: {why.cause}"
        raise refusal(
            rules.UNKNOWN_SIZE, local.span, cause, "declare it with an upper bound"
        ) from None
    may_differ = local.variable.configurable or any(s.uncertain for _, s in positions)
    if early.varies or (early.frozen and may_differ):
        message = "its size hangs on a macro that the kernel does not see; settle it with -D or -p"
        raise refusal(rules.UNKNOWN_SIZE, local.span, message)
    if early.on_device:
        _require_device_reading(local, early)
    if local.function.language == "fortran":
        with refusing(rules.IMMOVABLE):
            hidden_intrinsics([launch.early, early])
    name = local.variable.name
    if isinstance(local.statement, Construct):
        with refusing(rules.IMMOVABLE):
            name = early.name_of(local.variable)
    return Spill(local, name, shapes, lower, element, early, positions)


def _oddity(local: Local) -> str | None:
    variable, in_fortran = local.variable, local.function.language == "fortran"
    is_copy = isinstance(local.statement, Construct)
    if variable.storage == "parameter" and not is_copy:
        message = "it is passed by value; pass its address"
    elif (local.alignment or 1) > _BUFFER_ALIGNMENT:
        message = f"it is aligned to more than {_BUFFER_ALIGNMENT} bytes; ask for less"
    elif in_fortran and not local.alignment:
        message = "its elements have no known, constant size; give s2s the source of their type"
    elif in_fortran and "volatile" in variable.attributes:
        message = "a part of a buffer cannot be passed for a `volatile` array; drop the attribute"
    elif "result" in variable.attributes:
        message = "it is the function's result; return it through an argument"
    elif variable.type.record and isinstance(variable.initialiser, Call):
        message = "the call that initialises it needs as much stack; return it through an argument"
    elif is_copy and not private_copies.is_private_copy(local):
        message = "a clause initialises or combines its copies; only `private` ones are moved"
    elif is_copy and isinstance(local.owner, Function):
        message = "a clause outside the kernel copies it; declare it in a function below that"
    else:
        return None
    return message


def _require_no_capture_by_reference(local: Local, holder: Function) -> None:
    """Under g++ 12, such a kernel can crash once it has the buffer's clauses."""
    if "lambda" in holder.attributes and "&" in holder.header.text.partition("]")[0]:
        message = "its kernel is in a lambda that captures by reference; capture by value"
        raise refusal(rules.IMMOVABLE, local.span, message)


def _require_one_activation(local: Local, graph: CallGraph) -> None:
    if isinstance(local.owner, Function) and graph.is_recursive(local.owner):
        message = f"`{local.owner.name}` is recursive, so one slot is not enough; use a loop"
        raise refusal(rules.SHARED_SLOT, local.span, message)


def _require_room(local: Local, launch: Launch) -> None:
    if (total := local.size.offset * launch.least_slots) > _LARGEST_BUFFER:
        message = f"the kernel's teams and threads would need {total >> 30} GiB; ask for fewer"
        raise refusal(rules.UNBOUNDED, launch.kernel.construct.pragma, message)


def _positions(local: Local, launch: Launch, project: Project) -> Positions:
    graph = project.analysis(CallGraph)
    places: list[tuple[Owner, Statement]] = [(launch.kernel, local.statement)]
    if isinstance(local.owner, Function):
        calls = graph.calls_towards(local.owner, launch.kernel)
        places = [(holder, site.statement) for holder, site in calls]
    has_room_for_lanes = local.size.offset * launch.least_slots * threads.LANES <= _USUAL_BUFFER
    positions = {}
    for owner, statement in places:
        if isinstance(local.owner, Function):
            threads.require_plain_call(statement, owner)
        _require_plain_directives(statement, owner)
        position = threads.position_of(statement, owner, project)
        if position.simd:
            threads.require_outermost(position.simd, launch.kernel, graph)
            position = position if has_room_for_lanes else replace(position, lane=None)
            threads.safe_length(position)
        is_fortran_scalar = local.function.language == "fortran" and not local.variable.type.shape
        if is_fortran_scalar and isinstance(owner, Function) and (position.thread or position.simd):
            message = "a scalar dummy cannot hold a copy for each thread; make it an array of one"
            raise refusal(rules.IMMOVABLE, local.span, message)
        positions[owner, statement] = position
    return positions


def _require_plain_directives(statement: Statement, owner: Owner) -> None:
    if hidden := forks.hidden_threads(function_of(owner), statement):
        message = f"{hidden.reason} may start more threads; settle that with -D, -U or -p"
        raise refusal(rules.SHARED_SLOT, hidden.span, message)
    for construct in constructs_around(statement, owner):
        if not is_written_out(construct) or not _suits_every_build(construct, owner):
            message = "a macro or #if decides whether this directive is there; write it plainly"
        elif (
            isinstance(owner, Function) and "simd" in construct.words and construct.named("default")
        ):
            message = "this directive would change in two ways; drop its `default` clause"
        else:
            continue
        raise refusal(rules.IMMOVABLE, construct.pragma, message)


def _suits_every_build(construct: Construct, owner: Owner) -> bool:
    """Where a `parallel` or `simd` is left out, fewer slots are used. `teams` bears the bounds."""
    fork = forks.fork_of(owner) if isinstance(owner, Kernel) else None
    return (
        is_balanced(construct.span)
        or bool(fork and fork.holds(construct.pragma))
        or (
            "teams" not in construct.words
            and conditionals(construct.span.source).is_optional(construct.pragma)
        )
    )


def _try_passing(kernel: Kernel, project: Project, moved: Sequence[Local]) -> None:
    names = Names(project)
    arrays = [PassedArray(e.function, e.variable, part_name(e, names)) for e in moved]
    pass_down(find_route(project, arrays, [kernel], names, clones=True), lambda site, what: "0")


def part_name(local: Local, names: Names) -> str:
    return names.first_of(local.statement.span, local.variable.name)


def _require_movable_in_kernel(local: Local, project: Project) -> None:
    if private_copies.is_replaced(local):
        private_copies.require_replaceable(local, project)
        private_copies.whole_uses(local, project)
    else:
        relocate(project, local.function, {local.variable: "0"})


def _shapes(local: Local, early: EarlyValues) -> tuple[tuple[str, ...], ...]:
    variable, is_copy = local.variable, isinstance(local.statement, Construct)
    if is_copy and is_declared_in(variable, early.kernel.construct):
        raise Refusal("the array that it copies is declared in the kernel")
    if not variable.type.shape or (is_copy and local.function.language != "fortran"):
        return (("1",),)
    if is_copy:
        ranks = range(1, len(variable.type.shape) + 1)
        return (tuple(early.inquiry("size", variable, k) for k in ranks),)
    if variable.configurable and len(_declared_bounds(local)) > 1:
        raise Refusal("it depends on `#if`, which -D, -U or -p can settle")
    ways = chains(early.project, early.kernel, local.owner, any_one=not local.is_automatic_array)
    shape, statement = variable.type.shape, local.statement
    shapes = (tuple(early.extent(each, statement, chain) for each in shape) for chain in ways)
    return tuple(dict.fromkeys(shapes))


def _declared_bounds(local: Local) -> set[tuple[tuple[str, int | None] | None, ...]]:
    """As each arm of `#if` writes them, and with the values that they have there."""
    return {
        tuple(
            (bound.text, sizes.constant_of(bound)) if bound else None
            for each in variable.type.shape
            for bound in (each.lower, each.upper)
        )
        for statement in local.function.body.walk()
        if isinstance(statement, Declaration)
        for variable in statement.variables
        if variable == local.variable
    }


def _lower_bounds(local: Local, early: EarlyValues) -> tuple[str, ...]:
    variable, shape = local.variable, local.variable.type.shape
    if local.function.language != "fortran":
        return ()
    if early.on_device:
        raise Refusal("its shape has to be known on the host, but reads a variable on the device")
    if not private_copies.is_pointer(variable):
        return ()
    early.intrinsics.add("lbound")
    if isinstance(local.statement, Construct):
        return tuple(early.inquiry("lbound", variable, k + 1) for k in range(len(shape)))
    return tuple(early.of(each.lower, local.statement) if each.lower else "1" for each in shape)


def _fortran_element(local: Local, early: EarlyValues) -> str:
    variable = local.variable
    if local.owner == early.kernel and not isinstance(local.statement, Construct):
        return variable.type.element.spelling  # it has been checked to hold outside the block
    array = PassedArray(local.function, variable, variable.name)
    kernel = early.kernel
    spelling = spell_type(early.project, array, kernel.function, kernel.construct.span.start)
    early.uses += spelling.uses
    return spelling.text


def _c_element(local: Local, early: EarlyValues) -> str:
    variable, element = local.variable, local.variable.type.element
    if isinstance(local.statement, Construct):
        return f"sizeof {variable.name}"
    if element.kind != "pointer":
        if _is_spelled_plainly(variable) and (
            text := early.spelled(f"sizeof({element.spelling})", local.function)
        ):
            return text
        early.frozen = True
    if not (size := sizes.size_of(element)):
        raise Refusal(f"the size of `{element.spelling}` is not in sight")
    return str(size)


def _is_spelled_plainly(variable: Variable) -> bool:
    """Whether the model's spelling of its element type is the user's, and not a macro's value."""
    written = variable.specifiers.text.split() if variable.specifiers else []
    words = variable.type.element.spelling.split()
    return bool(words) and set(words) <= set(written) and "{" not in "".join(written)


def _require_device_reading(local: Local, early: EarlyValues) -> None:
    kernel = early.kernel
    if kernel.construct.named("depend", "nowait"):
        message = "its size is read on the device, by a deferred kernel; pass it as a plain scalar"
        raise refusal(rules.UNKNOWN_SIZE, local.span, message)
    for clause in kernel.construct.named("if"):
        require_repeatable(clause, early.kernel, early.project)
        early.variables.update(*(item.variables for item in clause.items))
