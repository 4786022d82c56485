"""The walk that syntax trees and the program model share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar, cast

Kind = TypeVar("Kind")
T = TypeVar("T")


class Node(Generic[Kind]):
    """`Kind` is the class of all nodes of the tree."""

    @property
    def children(self) -> tuple[Kind, ...]:
        return ()

    def walk(self) -> Iterator[Kind]:
        """Itself and all below it, in source order, at any depth."""
        pending: list[Any] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)


def kept_on_node(compute: Callable[[Kind], T]) -> Callable[[Kind], T]:
    """A cache that goes with the node. A global one would keep the whole program alive."""
    key = f"{compute.__module__}.{compute.__name__}"

    def kept(node: Kind) -> T:
        if key not in vars(node):
            vars(node)[key] = compute(node)
        return cast(T, vars(node)[key])

    return kept
