"""What a statement may do: `project.analysis(EffectAnalysis)`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from s2s.analysis.actions import bind
from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effect_sets import Effects
from s2s.analysis.library import Event
from s2s.analysis.model import Expr, Function, Statement
from s2s.analysis.places import Place
from s2s.analysis.project import Project
from s2s.analysis.summaries import Summaries

__all__ = ["EffectAnalysis", "Effects", "Event", "bind"]


class EffectAnalysis:
    def __init__(self, project: Project) -> None:
        self._summaries = project.analysis(Summaries)
        self._aliasing = project.analysis(Aliasing)

    def of(self, statement: Statement, function: Function) -> Effects:
        """Of a statement of `function`, with all that is nested in it."""
        return _completed(self._summaries.of(statement, function))

    def of_expression(self, expression: Expr, function: Function) -> Effects:
        """Of evaluating it."""
        actions = self._summaries.actions(function)
        actions.evaluate(expression)
        return _completed(actions.effects())

    def of_address(self, item: Expr, function: Function) -> Effects:
        """Of finding where a clause item lies: reading its base pointers and its bounds."""
        actions = self._summaries.actions(function)
        actions.locate(item)
        return _completed(actions.effects())

    def summary(self, function: Function) -> Effects:
        """Of a call, on what a caller can see: places start from parameters, statics and heap."""
        return _completed(self._summaries.summary(function))

    def may_change(
        self, statement: Statement, memory: Iterable[Place], function: Function, at: Statement
    ) -> bool:
        """Whether `statement` may write or free any of `memory`, which `at` uses."""
        effects = self.of(statement, function)
        return any(
            self._aliasing.may_overlap(changed, place, function, (statement, at))
            for place in memory
            for changed in effects.writes | effects.frees
        )


def _completed(effects: Effects) -> Effects:
    """The two are kept apart until now, because a new team ends only the first."""
    if "team" not in effects.events:
        return effects
    return replace(effects, events={"synchronise": effects.events["team"], **effects.events})
