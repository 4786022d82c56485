"""Turn a plan into edits."""

from __future__ import annotations

import re
from collections.abc import Iterator

from s2s.analysis.model import Construct
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.directives import require_written_out
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import verbatim
from s2s.parsers.brackets import split_top
from s2s.parsers.conditionals import conditionals
from s2s.rewrites.call_chain.forks import forked
from s2s.rewrites.call_chain.passing import pass_down
from s2s.rewrites.hoist_shared import kernels, rules
from s2s.rewrites.hoist_shared.plan import HoistPlan
from s2s.rewrites.hoist_shared.splitting import spell


def render_plan(plan: HoistPlan) -> list[Edit]:
    project = plan.route.project
    shared = {kernel: [each.name for each in slots] for kernel, slots in plan.slots.items()}
    own = {}
    for kernel, slots in plan.slots.items():
        try:
            own[kernel] = list(kernels.edits(project, kernel, slots))
        except Refusal as obstacle:
            if obstacle.span and kernel.construct.span.contains(obstacle.span):
                obstacle.rule = rules.NO_SCOPE
            raise
    passing = pass_down(plan.route, plan.argument, shared)
    others = [*passing, *_without_requests(plan), *_fences(plan)]
    return Editor(project).merged(forked(own, others))


def _without_requests(plan: HoistPlan) -> Iterator[Edit]:
    """Take the hoisted arrays off the directives that list them."""
    moved = {each.variable for each in plan.candidates.values()}
    for owner in dict.fromkeys(each.owner for each in plan.candidates.values()):
        for directive in owner.constructs():
            gone = {each.name for each in directive.listed("") if each in moved}
            if gone and not directive.body and directive.name != "flush":
                require_written_out(directive)
                lines = _shortened(directive, gone, owner.language)
                own = conditionals(directive.span.source).holding_only(directive.pragma)
                if own and not lines:
                    yield Edit(own.span.path, own.span.start, own.span.end, "")
                else:
                    yield Editor(plan.route.project).replace(directive.pragma, lines)


def _shortened(construct: Construct, gone: set[str], language: str) -> str:
    directive = construct.directive
    items = split_top(directive.argument or "")
    kept = [each for each in items if (each.lower() if language == "fortran" else each) not in gone]
    text = re.sub(r"\(.*?\)", lambda _: f"({', '.join(kept)})", directive.text, count=1)
    return common.directive(language, verbatim(text)) if kept else ""


def _fences(plan: HoistPlan) -> Iterator[Edit]:
    """C lets a compiler reorder accesses of different types, even where they share a place."""
    for slot in (each for slots in plan.slots.values() for each in slots):
        if len({each.variable.type.element.spelling for each in slot.arrays}) > 1:
            for body in (e.owner.body for e in slot.arrays if e.owner.language != "fortran"):
                yield Editor(plan.route.project).at_start(body, spell.fence())
