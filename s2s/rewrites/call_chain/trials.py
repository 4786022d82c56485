"""Find the arrays that can move together, with few trial rewrites."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from s2s.analysis.refusal import Refusal

T = TypeVar("T")


def refused_among(
    items: Sequence[T], attempt: Callable[[Sequence[T]], object]
) -> Iterator[tuple[T, Refusal]]:
    """All are tried at once, and only what is refused is halved. Earlier items go first."""
    try:
        if items:
            attempt(items)
    except Refusal as refused:
        if len(items) == 1:
            yield items[0], refused
        else:
            yield from refused_among(items[: len(items) // 2], attempt)
            yield from refused_among(items[len(items) // 2 :], attempt)
