"""The walk that syntax trees and the program model share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

Kind = TypeVar("Kind")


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
