"""The includes, `use` lines and declarations that the new statements need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from s2s.analysis.model import Function
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.code import Import
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import fresh_name
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.plan import Split
from s2s.rewrites.split_transfers.spelling import existence_tests, has_handles_per_call

_HEADER = "s2s_transfer.h"
_C_FILES = {_HEADER, "s2s_transfer.c"}


def imports(
    plans: Sequence[Split], handles: Mapping[Function, Sequence[str]], project: Project
) -> Outcome:
    """For the plans of one file."""
    first = plans[0]
    if not first.transfer.is_fortran:
        source = first.transfer.construct.span.source
        if first.form.shim:
            return Outcome(Editor(project).need_header(source, _HEADER), shims=set(_C_FILES))
        names = {fresh_name(source, plan.form.switch) for plan in plans if plan.form.switch}
        texts = (first.form.template(first.transfer).declare(each) for each in names)
        return Outcome(
            [e for each in texts for e in Editor(project).need_declaration(source, each)]
        )
    needy = {plan.transfer.function: plan for plan in plans if _needs_declarations(plan)}
    edits = [edit for f, plan in needy.items() for edit in _declare(plan, handles[f], project)]
    return Outcome(edits, shims={*_C_FILES, "s2s_transfer_mod.f90"} if first.form.shim else set())


def require_room_for_declarations(plan: Split, project: Project) -> None:
    if not _needs_declarations(plan):
        return
    from s2s.emit.fortran import resolving, scope_of

    transfer = plan.transfer
    try:
        _declare(plan, (), project)
        with resolving(transfer.function.header):
            scope = scope_of(project, transfer.function)
            hidden = [each for each in _intrinsics(plan) if not scope.is_intrinsic(each)]
        if not hidden:
            return
        cure = "use portable output" if plan.form.shim else "name the compiler with --compiler"
        message = f"the intrinsic `{hidden[0]}` is hidden here; {cure}"
    except Refusal as obstacle:
        line = (obstacle.span or transfer.function.header).line
        message = f"nothing can be declared: at line {line}, {obstacle}"
    raise refusal(rules.OTHER_FORM, transfer.construct.pragma, message)


def _intrinsics(plan: Split) -> list[str]:
    if not plan.form.shim:
        return ["index"]
    items = (item for each in plan.batches for issue in each.issues for item in issue.group.copied)
    return [name for item in items for name, _ in existence_tests(item.expression, item.text)]


def _needs_declarations(plan: Split) -> bool:
    return plan.transfer.is_fortran and (plan.form.shim or plan.form.switch is not None)


def _declare(plan: Split, handles: Sequence[str], project: Project) -> list[Edit]:
    function, template = plan.transfer.function, plan.form.template(plan.transfer)
    if not plan.form.switch:
        lines = template.declare(handles, has_handles_per_call(function))
        return Editor(project).need_declaration(function, lines, [template.use()])
    switch = fresh_name(function.span.source, plan.form.switch)
    use = Import("iso_fortran_env", "compiler_version", f"{switch}_version", openmp_only=True)
    return Editor(project).need_declaration(function, template.declare(switch), [use])
