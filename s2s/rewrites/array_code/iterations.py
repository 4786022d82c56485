"""A unit of work that is one of the user's loops."""

from collections.abc import Callable
from dataclasses import dataclass

from s2s.rewrites.array_code.body import ArrayWork
from s2s.rewrites.array_code.draft import Draft


@dataclass(frozen=True)
class Iterations(ArrayWork):
    """A loop that its pass has shown to be independent. `item` only lists what it evaluates."""

    add_steps: Callable[[Draft], None]
    own: frozenset[str]  # the variables of which each iteration has a copy
