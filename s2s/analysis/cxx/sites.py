"""One call of any kind, taken apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from s2s.analysis.model import Expr
from s2s.parsers.cxx.tree import ClangType, Cursor, Node, kind_of


@dataclass(frozen=True)
class Site:
    node: Node
    wording: dict[str, Any]
    callee: Cursor
    holder: Expr | None  # the object of a method or a constructor
    arguments: list[Node]
    has_target: bool = False  # it gives an object its first value

    @property
    def name(self) -> str:
        return str(self.callee.spelling)

    @property
    def constructs(self) -> bool:
        return kind_of(self.callee) == "CONSTRUCTOR"

    @property
    def written(self) -> list[Node]:
        """Without the default arguments."""
        return [each for each in self.arguments if each.start >= 0]

    @property
    def parameters(self) -> list[ClangType]:
        return list(self.callee.type.get_canonical().argument_types())

    @property
    def result(self) -> ClangType:
        return self.callee.type.get_canonical().get_result()
