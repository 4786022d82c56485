"""The code that takes a buffer before a kernel, and that finds a thread's slot in it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from s2s.emit.code import (
    Assign,
    Idioms,
    Joined,
    Operation,
    Piece,
    call,
    cast,
    infix,
    keyword,
    lines,
    operand,
    product,
)
from s2s.parsers.source import Language
from s2s.rewrites.spill_private.launch import Launch
from s2s.rewrites.spill_private.parts import BufferPart, LaunchNames
from s2s.rewrites.spill_private.threads import Position

_C, _FORTRAN = Idioms("spill_private/c"), Idioms("spill_private/fortran")
_OPEN, _KIND = "S2S_SPILL_ANY", "s2s_spill_kind"


def slot(position: Position, part: BufferPart, names: LaunchNames) -> Piece:
    """Its number, from 0; empty if it is 0."""
    terms: list[Piece] = [call("s2s_spill_lane", position.lane)] if position.lane else []
    if position.team and position.thread:
        thread: Piece = call("s2s_spill_slot", names.threads)
    elif position.team:
        thread = product(call("s2s_spill_team"), names.threads)
    else:
        thread = call("s2s_spill_thread") if position.thread else ""
    terms[:0] = [product(thread, str(part.lanes))] if thread else []
    return infix("+", *terms) if terms else ""


def in_kernel(part: BufferPart, number: Piece, language: Language) -> Piece:
    if language != "fortran":
        return infix("+", part.name, product(part.size, number)) if number else part.name
    if isinstance(number, Operation) and number.operator == "+":
        return _FORTRAN.in_kernel(part, infix("+", 1, *number.operands))
    return _FORTRAN.in_kernel(part, infix("+", 1, number) if number else "1")


def in_function(part: BufferPart, name: str, number: Piece, language: Language) -> Piece:
    if not number:
        return name
    offset = product(part.size, number)
    if language != "fortran":
        return infix("+", cast("char *", name), offset)
    return Joined((name, "(", infix("+", 1, offset), ")"))


def kernel_clauses(launch: Launch, parts: Sequence[BufferPart], names: LaunchNames) -> Piece:
    if launch.kernel.function.language == "fortran":
        return _FORTRAN.kernel_clauses(each.name for each in parts)
    slots = call("s2s_spill_slots", names.buffer)
    sections = [(each.name, product(_per_thread(each), slots)) for each in parts]
    return _C.kernel_clauses(sections, names.buffer if launch.is_deferred else "")


def around_c(
    launch: Launch, parts: Sequence[BufferPart], names: LaunchNames, reading: str
) -> tuple[Piece, Piece]:
    """`reading` are the clauses of the kernel that works out sizes on the device."""

    def greatest(values: Sequence[Piece]) -> Piece:
        return reduce(lambda rest, each: call("s2s_spill_max", each, rest), reversed(values))

    def given(texts: Sequence[str | None] | None, otherwise: str = _OPEN) -> Piece:
        return greatest([operand(each, "c") for each in texts or () if each] or [otherwise])

    counts = [(each, greatest([_count(e, "c") for e in each.shapes])) for each in parts]
    trips = _count(launch.trips, "c") if launch.trips else _OPEN
    arguments = [f'"{launch.kernel.function.name}"', infix("+", *map(_per_thread, parts)), trips]
    limits = [given([launch.teams]), given(launch.threads), given(launch.least_threads, "1")]
    limits.append(given([launch.device]))
    is_open = limits == [_OPEN, _OPEN, "1", _OPEN]
    acquire = call("s2s_spill_open", *arguments)
    before = _C.before(
        _C.on_device([(e.size, count) for e, count in counts if e.on_device], reading),
        counts,
        names.buffer,
        acquire if is_open else call("s2s_spill_reserve", *arguments, *limits),
        _limits(launch, names),
        [(each.name, _per_thread(each)) for each in parts],
    )
    return before, _C.after(names.buffer, launch.is_deferred)


def around_fortran(
    launch: Launch,
    parts: Sequence[BufferPart],
    names: LaunchNames,
    reading: str,
    uses: Sequence[str],
    hidden: Sequence[str],
) -> tuple[Piece, Piece]:
    """`hidden` are the intrinsics that it calls, and whose names the program has taken."""

    def greatest(texts: Sequence[str]) -> Piece:
        values = [e if e.isdigit() else call("int", operand(e, "fortran")) for e in texts]
        return call("max", *values) if values[1:] else values[0]

    def sizes(on_device: bool) -> Piece:
        sized = (each for each in parts if each.size and each.on_device == on_device)
        return lines(*(Assign(each.size, _size(each)) for each in sized))

    clauses = {"teams": [launch.teams or ""], "threads": launch.threads or ()}
    clauses |= {"least_threads": launch.least_threads, "device": [launch.device or ""]}
    options = [keyword(name, greatest(texts)) for name, texts in clauses.items() if any(texts)]
    if lanes := [each.lanes for each in parts if each.shape]:
        options.append(keyword("aliases", str(max(lanes))))
    if launch.trips:
        options.append(keyword("trips", _count(launch.trips, "fortran")))
    by_type: dict[str, list[BufferPart]] = {}
    for each in parts:
        by_type.setdefault(each.element, []).append(each)
    elements = [_per_thread(e) if e.size else _count(e.shapes[0], "fortran") for e in parts]
    widths = [each.name for each in (parts if len(by_type) > 1 else parts[:1])]
    variables = [each.size for each in parts if each.size] or [names.turn]
    limits, slots = _limits(launch, names), f"{names.buffer}%slots"
    statements = lines(
        _FORTRAN.on_device([each.size for each in parts if each.on_device], reading, sizes(True)),
        sizes(False),
        _FORTRAN.acquire(names.buffer, launch.kernel.function.name, elements, widths, options),
        *(Assign(name, f"{names.buffer}%{member}") for name, member in limits),
        _FORTRAN.point(names.buffer, [(e, product(str(e.lanes), slots)) for e in parts]),
    )
    before = _FORTRAN.before(
        uses,
        names.buffer,
        [*by_type.items()],
        variables,
        [e for e, _ in limits],
        hidden,
        statements,
    )
    return before, _FORTRAN.after(names.buffer, variables[0])


def _limits(launch: Launch, names: LaunchNames) -> list[tuple[str, str]]:
    """The variables that bound the launch, each with the buffer's word for it."""
    found = [] if launch.teams else [(names.teams, "teams")]
    return found + [(names.threads, "threads")] * bool(launch.teams_construct or launch.limits)


def scalars(launch: Launch, parts: Sequence[BufferPart], names: LaunchNames) -> list[str]:
    """The generated ones that the kernel may read."""
    return [*(e.size for e in parts if e.size), *(name for name, _ in _limits(launch, names))]


def _per_thread(part: BufferPart) -> Piece:
    return product(str(part.lanes), part.size)


def _size(part: BufferPart) -> Piece:
    return call("max", f"1_{_KIND}", *(_count(e, "fortran", is_long=True) for e in part.shapes))


def _count(extents: Sequence[str], language: Language, *, is_long: bool = False) -> Piece:
    """A product is worked out in 64 bits."""
    first, *rest = (operand(each, language) for each in extents)
    if rest or is_long:
        is_fortran = language == "fortran"
        first = call("int", first, _KIND) if is_fortran else cast("long", first)
    return infix("*", first, *rest)
