"""Turn a plan into edits: lines before and after the region, which itself only moves right."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from s2s.analysis.model import Block, Branch, Construct, Span
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.code import (
    Call,
    Idioms,
    Piece,
    Variable,
    Verbatim,
    call,
    found,
    infix,
    lines,
    printed,
    quoted,
    unparsed,
)
from s2s.emit.device_choice import reaches
from s2s.emit.editor import Editor, shifted
from s2s.emit.edits import Edit
from s2s.emit.fortran import end_of_specification, scope_of
from s2s.emit.layout import FortranStyle, fresh_name, untouched, verbatim
from s2s.emit.layout.text import unmarked
from s2s.parsers.source import family
from s2s.rewrites.offload_guard.decision import Decision, decision_for
from s2s.rewrites.offload_guard.host_copy import HostCopy
from s2s.rewrites.offload_guard.plan import Guard

if TYPE_CHECKING:
    from s2s.parsers.fortran.syntax import Statement

_CONSTRUCT_NAME = re.compile(r"(\w+)\s*:(?!:)")
_COMMON, _FORTRAN = Idioms("editing"), Idioms("offload_guard/fortran")


def edits_for(plan: Guard) -> list[Edit]:
    region, decision = plan.region, decision_for(plan)
    editor, span, language = Editor(region.project), region.construct.span, region.function.language
    spell, is_block = Idioms(f"offload_guard/{family(language)}"), needs_block(plan)
    # The kernels in a data region have edits of their own, so its lines stay where they are.
    levels = bool(plan.copy) + (is_block and region.construct.is_kernel)
    shift = editor.shift(span, levels)
    opening, closing = decision.statements, lines()
    if copy := plan.copy:
        loop = _copy_of_loop(plan, copy.loop.span, shift)
        opening = lines(opening, spell.on_device(decision.test))
        closing = spell.on_host(_host_clauses(plan, copy, decision.work), loop)
    if is_block:
        head = _specification(plan, [decision]) if region.is_fortran else ()
        opening = lines(editor.before_block(span), spell.open_block(lines(*head, opening)))
        closing = spell.close_block(closing)
    edits = [editor.before(span, printed(opening, language)), *editor.indent(span, shift)]
    if not copy:
        clause = _with_condition(plan, decision.test, replace(editor, reserved=len(shift)))
        if clause.start == span.source.line_start(clause.start):
            clause = replace(clause, text=shifted(clause.text, shift))
        edits[1:] = [clause, *(e for e in edits[1:] if not clause.start <= e.start < clause.end)]
    if closing:
        text = common.under(plan.conditionals, printed(closing, language), untouched)
        edits.append(editor.after(span, text))
    return edits


def declarations_for(plans: Sequence[Guard]) -> list[Edit]:
    """What the guards of one Fortran procedure need in it, if they have no block."""
    if not (plans := [each for each in plans if not needs_block(each)]):
        return []
    use, declarations = map(printed, _specification(plans[0], [*map(decision_for, plans)]))
    region = plans[0].region
    return Editor(region.project).need_declaration(
        region.function, declarations, filter(None, [use])
    )


def needs_block(plan: Guard) -> bool:
    """Whether the guard has a scope of its own."""
    construct, function = plan.region.construct, plan.region.function
    around, has_variables = [*function.ancestors(construct)], bool(decision_for(plan).statements)
    if not plan.region.is_fortran:
        bare = takewhile(lambda each: not (isinstance(each, Block) and each.delimited), around)
        return has_variables or any(isinstance(each, Branch) for each in bare)  # a dangling `else`
    try:
        end_of_specification(scope_of(plan.region.project, function))
    except Refusal:
        return True
    is_shared = any(isinstance(each, Construct) and "data" not in each.words for each in around)
    is_conditional = bool(plan.conditionals) or construct.arms != function.body.arms
    return is_conditional or plan.any_rank or (has_variables and is_shared)


def _specification(plan: Guard, decisions: Sequence[Decision]) -> tuple[Piece, Piece]:
    """The `use` lines, and the declarations."""
    code = [(each.statements, each.test, each.work) for each in decisions]
    called = sorted({each.name for each in found(Call, *code)})
    by_type: dict[Piece, list[Variable]] = {}
    for each in dict.fromkeys(found(Variable, *code)):
        by_type.setdefault(each.type, []).append(each)
    modules: dict[str, list[str]] = {}
    for name in called:
        is_for_data = plan.any_rank and name.endswith(("_size", "_on_device"))
        modules.setdefault("s2s_offload" if is_for_data else "s2s_device_guard", []).append(name)
    uses = lines(*(_FORTRAN.use(*each) for each in modules.items()))
    return uses, lines(*(_COMMON.declaration(*each) for each in by_type.items()))


def _host_clauses(plan: Guard, copy: HostCopy, work: Piece) -> Iterator[Piece]:
    language, least = plan.region.function.language, plan.region.project.options.min_parallel
    yield from ["simd"] * copy.simd
    yield from (Verbatim(each.text) for each in copy.clauses)
    if copy.snapshots:
        yield call("firstprivate", *map(Verbatim, copy.snapshots))
    is_enough = not least or (plan.work.operations.constant or 0) >= least
    tests = [] if is_enough else [reaches(work, least, language)]
    tests += (quoted(each, language) for each in copy.conditions)
    tests += (infix(">", quoted(each, language), 1) for each in copy.limits)
    if tests:
        yield _COMMON.condition("parallel" * copy.simd, infix("&&", *tests))
    if copy.simd_condition:
        yield _COMMON.condition("simd", Verbatim(copy.simd_condition.text))


def _with_condition(plan: Guard, test: Piece, editor: Editor) -> Edit:
    construct, language = plan.region.construct, plan.region.function.language
    if own := plan.condition:
        text = own.text.partition(":" if own.modifiers else "(")[2][:-1].strip()
        test = infix("&&", test, unparsed(text))
    clause = printed(_COMMON.condition("target" * construct.is_kernel, test), language)
    return (
        editor.replace_clause(construct, own, clause)
        if own
        else editor.add_clause(construct, clause)
    )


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
