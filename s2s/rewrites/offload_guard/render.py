"""Turn a plan into edits: lines before and after the region, which itself only moves right."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from s2s.analysis.cost.formulas import Trips
from s2s.analysis.expressions import enclosed
from s2s.analysis.generated import stem_of
from s2s.analysis.model import Expr, Span
from s2s.emit import common
from s2s.emit.code import printed
from s2s.emit.device_choice import ANY_RANK_SHIM, DECISION, LARGEST, device_pays
from s2s.emit.editor import Editor, shifted
from s2s.emit.edits import Edit
from s2s.emit.layout import FortranStyle, fresh_name, untouched, verbatim
from s2s.emit.layout.text import unmarked
from s2s.emit.templating import Template
from s2s.rewrites.offload_guard.plan import Guard

if TYPE_CHECKING:
    from s2s.parsers.fortran.syntax import Statement

_CONSTRUCT_NAME = re.compile(r"(\w+)\s*:(?!:)")


@dataclass(frozen=True)
class _Names:
    decision: str
    work: str
    moved: str | None  # None: the condition does not weigh bytes
    trips: dict[Trips, str]
    any_rank: bool  # it calls the shim of Fortran 2018


def edits_for(plan: Guard) -> list[Edit]:
    editor, span, names = Editor(plan.region.project), plan.region.construct.span, _names(plan)
    # The kernels in a data region have edits of their own, so its lines stay where they are.
    levels = 2 if plan.copy else int(plan.region.construct.is_kernel)
    shift = editor.shift(span, levels)
    opening = _opening(plan, names, editor.may_follow_directive(span))
    copy = _copy_of_loop(plan, plan.copy.loop.span, shift) if plan.copy else ""
    before, *moves, after = editor.wrap(span, opening, _closing(plan, names, copy), levels)
    if plan.copy:
        return [before, *moves, after]
    clause = _with_condition(plan, names, replace(editor, reserved=len(shift)))
    is_whole_lines = clause.start == span.source.line_start(clause.start)
    if is_whole_lines:
        clause = replace(clause, text=shifted(clause.text, shift))
    moves = [each for each in moves if not clause.start <= each.start < clause.end]
    return [before, clause, *moves, after]


def _names(plan: Guard) -> _Names:
    source = plan.region.construct.span.source
    trips: dict[Trips, str] = {}
    weighs = plan.region.project.options.min_compute is None
    lead = "" if plan.region.construct.is_kernel else "loop_"
    for each in plan.work.trips(*([plan.width, plan.moved] if weighs else [])):
        trips[each] = fresh_name(source, f"{lead}trips_{stem_of(each.index)}", trips.values())
    decision, work = (fresh_name(source, lead + each) for each in (DECISION, "work"))
    moved = fresh_name(source, f"{lead}bytes") if weighs else None
    return _Names(decision, work, moved, trips, plan.shim == ANY_RANK_SHIM)


def _template(plan: Guard) -> Template:
    return Template(f"offload_guard/{plan.region.function.language}")


def _opening(plan: Guard, names: _Names, follows_directive: bool = False) -> str:
    def pays(width: str) -> str:
        test = device_pays(
            plan.region.project,
            names.work,
            names.moved or "",
            language=plan.region.function.language,
            width=width,
            falls_back=bool(plan.obstacle),
        )
        return printed(test)

    return _template(plan).opening(plan, names, pays, verbatim, follows_directive)


def _closing(plan: Guard, names: _Names, loop: str) -> str:
    least = min(plan.region.project.options.min_parallel, LARGEST)

    def operand(expression: Expr) -> str:
        return verbatim(enclosed(expression, plan.region.function.language))

    lines = _template(plan).closing(plan.copy, names, loop, least, verbatim, operand)
    return common.under(plan.conditionals, lines, untouched)


def _with_condition(plan: Guard, names: _Names, editor: Editor) -> Edit:
    construct = plan.region.construct
    if own := plan.condition:
        test = verbatim(own.text.partition(":" if own.modifiers else "(")[2][:-1].strip())
        return editor.replace_clause(
            construct, own, _template(plan).condition(construct, names, test)
        )
    return editor.add_clause(construct, _template(plan).condition(construct, names))


def _copy_of_loop(plan: Guard, loop: Span, shift: str) -> str:
    style = Editor(plan.region.project).style(plan.region.construct.span)
    if isinstance(style, FortranStyle):
        return _copy_of_statements(style, plan.region.fortran_statements(loop), shift)
    margin = loop.source.text[loop.source.line_start(loop.start) : loop.start]
    return untouched(shifted((style.indent if margin.strip() else margin) + loop.text, shift))


def _copy_of_statements(style: FortranStyle, statements: Sequence[Statement], shift: str) -> str:
    """The loop's own lines; those with a construct's name, which must be unique, are set anew."""
    old = [match[1] for each in statements if (match := _CONSTRUCT_NAME.match(each.text))]
    new = {name.lower(): fresh_name(style.source, name) for name in old}
    if not new:
        return untouched(shifted(_lines_of(style, statements[0], statements[-1]), shift))
    at_an_end = re.compile(rf"(?i)^(?:{'|'.join(new)})(?=\s*:)|(?<![%\w])(?:{'|'.join(new)})$")
    pieces = []
    for each in statements:
        text = at_an_end.sub(lambda match: new[match[0].lower()], each.text)
        lines = _lines_of(style, each, each)
        if each.kind == "code" and text != each.text:
            margin = lines[: len(lines) - len(lines.lstrip())][6 * (style.form == "fixed") :]
            lines = replace(style, indent=margin).lay_out("!$ " * each.openmp_only + verbatim(text))
        pieces.append(untouched(shifted(lines, shift)))
    return "\n".join(pieces)


def _lines_of(style: FortranStyle, first: Statement, last: Statement) -> str:
    return unmarked(style.lay_out(style.original(first, last)))
