"""Whether a statement takes long enough to hide a copy behind."""

from __future__ import annotations

from functools import cache

from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.model import Assign, Construct, Expr, Function, Loop, Statement
from s2s.analysis.sizes import size_of
from s2s.analysis.symbolic import constant_trip_count

# Fewer iterations than this are over before a copy has started.
ENOUGH = 256


class HostWork:
    def __init__(self, effects: EffectAnalysis, function: Function, counts_kernels: bool) -> None:
        self._effects, self._function, self._counts_kernels = effects, function, counts_kernels
        self.is_in = cache(self._is_in)

    def _is_in(self, statement: Statement, repeats: int = 1) -> bool:
        if not self._effects.of(statement, self._function).works:
            return False
        if isinstance(statement, Construct) and statement.is_kernel and not self._counts_kernels:
            return False
        if isinstance(statement, Loop) and (repeats := repeats * _trips(statement)) >= ENOUGH:
            return True
        return any(map(self._is_in_expression, statement.expressions)) or any(
            self.is_in(child, repeats) for child in statement.children
        )

    def _is_in_expression(self, expr: Expr) -> bool:
        if isinstance(expr, Assign) and (size_of(expr.target.type) or 8 * ENOUGH) < 8 * ENOUGH:
            expr = expr.value
        return self._effects.of_expression(expr, self._function).works


def _trips(loop: Loop) -> int:
    trips = constant_trip_count(loop)
    return ENOUGH if trips is None else trips
