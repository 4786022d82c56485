"""How a routine is described whose source is not read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Event = Literal[
    "unknown",  # anything at all: every other event, on any memory that a pointer could reach
    "device",  # a target construct of any kind, or an omp_target_* routine
    "unmap",  # `target exit data`, omp_target_free or omp_target_disassociate_ptr
    "setting",  # changes OpenMP's state: the default device, the number of threads, ...
    "query",  # asks where it runs: thread or team number or count, omp_is_initial_device, ...
    "parallel",  # starts threads, teams or tasks on the host, or shares work among them
    "team",  # a barrier, worksharing or tasking that binds to the team around the statement
    "synchronise",  # as "team", or critical, atomic, flush, a lock, a volatile access, ...
    "timer",  # reads a clock
    "io",  # input or output, or hidden library state such as rand's
    "allocate",  # takes or returns heap memory
    "jump",  # control may leave the statement other than at its end: return, break, goto, ...
    "label",  # control may enter it other than at its start
    "stop",  # may end the program: exit, abort, assert, stop
]


@dataclass(frozen=True)
class Routine:
    """`uses` has a letter for each argument, and the last one repeats.

    `-`: only its value is used. Of the memory that it stands for or points to: `r` reads,
    `w` reads and writes, `c` as `w` with bytes that may be pointers, `f` frees, `n` is set to
    point to new memory, `p` is set to point anywhere, `a` has only its address taken.
    `x`: two variables exchange their values.
    """

    uses: str = "-"
    events: tuple[Event, ...] = ()
    result: Literal["value", "new", "first", "resized", "anywhere"] = "value"
    works: bool = False  # its time grows with its data
    is_blank: bool = False  # its new memory holds no values yet
    compares: bool = False  # it calls the function that is its last argument

    def use(self, position: int) -> str:
        return self.uses[min(position, len(self.uses) - 1)]
