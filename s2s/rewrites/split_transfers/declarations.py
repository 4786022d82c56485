"""The includes, `use` lines and declarations that the new statements need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from s2s.analysis.model import Function
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import fresh_name
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.plan import Plan

_HEADER = "s2s_transfer.h"
_C_FILES = {_HEADER, "s2s_transfer.c"}


def imports(
    plans: Sequence[Plan], handles: Mapping[Function, Sequence[str]], project: Project
) -> Outcome:
    """For the plans of one file."""
    first = plans[0]
    if not first.site.is_fortran:
        source = first.site.construct.span.source
        if first.form.shim:
            return Outcome(Editor(project).need_header(source, _HEADER), shims=set(_C_FILES))
        names = {fresh_name(source, plan.form.switch) for plan in plans if plan.form.switch}
        texts = (first.form.template(first.site).declare(each) for each in names)
        return Outcome(
            [e for each in texts for e in Editor(project).need_declaration(source, each)]
        )
    needy = {plan.site.function: plan for plan in plans if _needs_declarations(plan)}
    edits = [edit for f, plan in needy.items() for edit in _declare(plan, handles[f], project)]
    return Outcome(edits, shims={*_C_FILES, "s2s_transfer_mod.f90"} if first.form.shim else set())


def require_room_for_declarations(plan: Plan, project: Project) -> None:
    if not _needs_declarations(plan):
        return
    from s2s.emit.fortran import resolving, scope_of

    site = plan.site
    try:
        _declare(plan, (), project)
        with resolving(site.function.header):
            if plan.form.shim or scope_of(project, site.function).is_intrinsic("index"):
                return
        message = "the intrinsic `index` is hidden here; name the compiler with --compiler"
    except Refusal as obstacle:
        line = (obstacle.span or site.function.header).line
        message = f"nothing can be declared: at line {line}, {obstacle}"
    raise refusal(rules.OTHER_FORM, site.construct.pragma, message)


def _needs_declarations(plan: Plan) -> bool:
    return plan.site.is_fortran and (plan.form.shim or plan.form.switch is not None)


def _declare(plan: Plan, handles: Sequence[str], project: Project) -> list[Edit]:

    function, template = plan.site.function, plan.form.template(plan.site)
    switch = plan.form.switch
    names = fresh_name(function.span.source, switch) if switch else handles
    uses = (template.use(names),)
    return Editor(project).need_declaration(function, template.declare(names), uses)
