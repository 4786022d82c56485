"""Order a plan's steps: group those of one thread, fuse loops, and keep only needed barriers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.dependence import ANYTHING, crossings, may_change
from s2s.emit.code import lines
from s2s.rewrites.array_code.steps import Allocate, Free, Kept, Nest, Once, Step
from s2s.rewrites.array_code.variables import is_private, is_temporary


def arranged(steps: Iterable[Step], *, on_device: bool = False) -> list[Step]:
    placed: list[Step] = []
    for step in steps:
        _place(placed, step, on_device)
    return placed


def _place(placed: list[Step], step: Step, on_device: bool) -> None:
    """Join the step to an earlier one that it can reach without passing what it depends on."""
    at = len(placed)
    while at:
        if joined := _joined(placed[at - 1], step, on_device):
            placed[at - 1] = joined
            return
        if not (step.early or isinstance(step, Nest)) or depends(placed[at - 1], step):
            break
        at -= 1
    placed.insert(at if step.early else len(placed), step)


def _joined(first: Step, second: Step, on_device: bool) -> Step | None:
    text = lines(first.text, second.comments, second.text)
    # Each access once, or the time to fuse a long run of statements would be quadratic.
    reads = tuple(dict.fromkeys(first.reads + second.reads))
    writes = tuple(dict.fromkeys(first.writes + second.writes))
    if isinstance(first, Nest) and isinstance(second, Nest):
        # For NVIDIA, GCC 12 cannot link some kernels that have two reductions.
        if not _can_fuse(first, second) or (on_device and first.reductions and second.reductions):
            return None
        return replace(
            first,
            text=text,
            reads=reads,
            writes=writes,
            simd=first.simd and second.simd,
            in_order=first.in_order or second.in_order,
            heavy=first.heavy or second.heavy,
            reductions=first.reductions + second.reductions,
        )
    if isinstance(first, Free) and isinstance(second, Free) and not on_device:
        return replace(first, text=text, reads=reads, writes=writes)
    is_passing = second.early and not (first.early or isinstance(second, Allocate) or on_device)
    if is_passing and not depends(first, second):
        return None  # further up, it is out of the way of loops that may fuse
    if on_device and (type(first), type(second)) != (Once, Once):
        return None  # there, it is the host that allocates and frees
    for kind in (Once, Kept):
        if isinstance(first, kind) and isinstance(second, kind):
            early = first.early and second.early
            return kind(text=text, reads=reads, writes=writes, comments=first.comments, early=early)
    return None


def _can_fuse(first: Nest, second: Nest) -> bool:
    if first.loops != second.loops or (first.heavy and first.in_order):
        return False
    indices = first.indices
    return not (
        crossings(first.writes, second.reads + second.writes, indices)
        or crossings(second.writes, first.reads, indices)
    )


def stores_ahead(steps: Sequence[Step], placed: Sequence[Step]) -> bool:
    """Whether arranging the steps put a later store to the user's variable before all loops."""

    def is_no_loop(step: Step) -> bool:
        return not isinstance(step, Nest)

    later = {each for step in dropwhile(is_no_loop, steps) if step.early for each in step.writes}
    first = (each for step in takewhile(is_no_loop, placed) for each in step.writes)
    return any(each in later and not is_temporary(each) for each in _shared(first))


def peeled(steps: Sequence[Step]) -> tuple[list[Step], list[Step], list[Step]]:
    """Those that can run before a team starts, the team's own, and those that can run after it."""

    def is_serial(step: Step) -> bool:
        return isinstance(step, Once) and not any(each is ANYTHING for each in step.writes)

    before = [*takewhile(is_serial, steps)]
    rest, after = [*steps[len(before) :]], list[Step]()
    while rest and is_serial(rest[-1]):
        after.insert(0, rest.pop())
    # Memory is freed later only if none is asked for in between.
    for at in reversed(range(len(rest))):
        if isinstance(rest[at], Free):
            after.insert(0, rest.pop(at))
        elif not isinstance(rest[at], Nest):
            break
    return before, rest, after


def depends(first: Step, second: Step) -> bool:
    return may_change(first.writes, second.reads + second.writes) or may_change(
        second.writes, first.reads
    )


def barriers(steps: Sequence[Step], meets: Sequence[bool], *, closed: bool) -> list[bool]:
    """For each step, whether the team waits after it, as it does where `meets` says so.

    `closed`: it has to have met by the end.
    """
    waits = [False] * len(steps)
    running: list[Step] = []
    for at, step in enumerate(steps):
        step = replace(step, reads=_shared(step.reads), writes=_shared(step.writes))
        if any(depends(earlier, step) for earlier in running):
            waits[at - 1], running = True, []
        running.append(step)
        if meets[at]:
            waits[at], running = True, []
    only_frees = any(waits) and all(isinstance(step, Free) for step in running)
    if closed and running and not only_frees:
        waits[-1] = True
    return waits


def broadcasts(steps: Sequence[Step], at: int) -> list[str]:
    """The variables that one thread sets in this step, and that a later one uses."""
    if not isinstance(steps[at], Once):
        return []
    made = [access.root for access in _shared(steps[at].writes) if is_temporary(access)]
    used = {access.root for step in steps[at + 1 :] for access in step.reads + step.writes}
    return [*dict.fromkeys(each.name for each in made if each and each in used)]


def _shared(accesses: Iterable[Access]) -> tuple[Access, ...]:
    return tuple(access for access in accesses if not is_private(access))
