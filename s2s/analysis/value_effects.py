"""Effects on values alone: `project.analysis(ValueEffects)`. `size(a)` does not read `a` here."""

from __future__ import annotations

from s2s.analysis.actions import Actions
from s2s.analysis.expressions import is_inquiry, is_intrinsic
from s2s.analysis.model import Call, Expr, Function
from s2s.analysis.summaries import Summaries


class ValueEffects(Summaries):
    def actions(self, function: Function) -> Actions:
        return _ValueActions(self._program, function, self.summary)


class _ValueActions(Actions):
    def evaluate(self, node: Expr, is_statement: bool = False) -> None:
        if isinstance(node, Call) and (
            is_inquiry(node) or (is_intrinsic(node) and node.name == "associated")
        ):
            self.prepare(node)
        else:
            super().evaluate(node, is_statement)
