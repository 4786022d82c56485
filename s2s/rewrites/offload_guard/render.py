"""Turn a plan into edits: lines before and after the region, which itself only moves right."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from s2s.analysis.cost.formulas import Trips
from s2s.analysis.model import Span
from s2s.emit.device_choice import DECISION, LARGEST, device_pays
from s2s.emit.directives import add_clauses, replace_clause
from s2s.emit.edits import Edit
from s2s.emit.layout import CStyle, FortranStyle, fresh_name, untouched, verbatim
from s2s.emit.layout.text import unmarked
from s2s.emit.templating import Template
from s2s.rewrites.offload_guard.plan import Plan

if TYPE_CHECKING:
    from s2s.parsers.fortran.syntax import FortranFile, Statement

_REST_OF_LINE = re.compile(r"[ \t]*(?:/\*(?:(?!\*/).)*\*/[ \t]*)?(?://.*(?<![\\\r]))?(?:\r?\n|\Z)")
_SPLICED_CODE = re.compile(r"^(?![ \t]*#)(?<!\\\n)(?<!\\\r\n).*\\\r?$", re.MULTILINE)
_CONSTRUCT_NAME = re.compile(r"(\w+)\s*:(?!:)")


@dataclass(frozen=True)
class _Names:
    decision: str
    work: str
    moved: str | None  # None: the condition does not weigh bytes
    width: str | None
    trips: dict[Trips, str]


def edits_for(plan: Plan) -> list[Edit]:
    return list(_fortran_edits(plan) if plan.region.is_fortran else _c_edits(plan))


def _c_edits(plan: Plan) -> Iterator[Edit]:
    span = plan.region.construct.span
    source, names = span.source, _names(plan)
    style = CStyle.at(source, span.start)
    shift = "" if _SPLICED_CODE.search(span.text) else style.step * (2 if plan.copy else 1)
    start, lead = source.line_start(span.start), ""
    if source.text[start : span.start].strip():
        start, lead = span.start, source.newline
    yield Edit(span.path, start, start, lead + style.lay_out(_opening(plan, names)))
    copy, moves = "", _moved_right(span, start, shift)
    if plan.copy:
        loop = plan.copy.loop.span
        margin = source.text[source.line_start(loop.start) : loop.start]
        copy = _shifted((style.indent if margin.strip() else margin) + loop.text, shift)
    else:
        yield (clause := _with_condition(plan, names))
        moves = (each for each in moves if not clause.start < each.start < clause.end)
    yield from moves
    closing = style.lay_out(_closing(plan, names, untouched(copy)))
    rest = _REST_OF_LINE.match(source.text, span.end)
    if rest and rest[0].endswith("\n"):
        yield Edit(span.path, rest.end(), rest.end(), closing)
    else:
        end = rest.end() if rest else span.end
        yield Edit(span.path, end, end, source.newline + closing.removesuffix(source.newline))


def _fortran_edits(plan: Plan) -> Iterator[Edit]:
    span, names = plan.region.construct.span, _names(plan)
    file = plan.region.fortran_file
    first, *_, last = plan.region.fortran_statements(span)
    style = FortranStyle.at(file, first)
    shift = style.step * (2 if plan.copy else 1)
    if not _has_room(file, span, len(shift)):
        shift = ""
    follows_directive = first.index > 0 and file.statements[first.index - 1].kind != "code"
    yield style.insert_before(first, _opening(plan, names, follows_directive))
    copy = ""
    if plan.copy:
        copy = _copy_of_loop(style, plan.region.fortran_statements(plan.copy.loop.span), shift)
        yield from _moved_right(span, span.source.line_start(span.start), shift)
    else:
        pragma = plan.region.construct.pragma
        yield _with_condition(plan, names, shift)
        yield from _moved_right(span, span.source.line_end(pragma.end), shift)
    yield style.insert_after(last, _closing(plan, names, copy))


def _names(plan: Plan) -> _Names:
    source = plan.region.construct.span.source
    trips: dict[Trips, str] = {}
    weighs = plan.region.project.options.min_compute is None
    for each in plan.work.trips(*([plan.width] if weighs else [])):
        trips[each] = fresh_name(source, "trips_" + each.index.removeprefix("s2s_"), trips.values())
    decision, work = fresh_name(source, DECISION), fresh_name(source, "work")
    if not weighs:
        return _Names(decision, work, None, None, trips)
    return _Names(decision, work, fresh_name(source, "bytes"), fresh_name(source, "width"), trips)


def _template(plan: Plan) -> Template:
    return Template(f"offload_guard/{plan.region.function.language}")


def _opening(plan: Plan, names: _Names, follows_directive: bool = False) -> str:
    pays = device_pays(
        plan.region.project,
        names.work,
        names.moved or "",
        language=plan.region.function.language,
        width=names.width,
        falls_back=not plan.copy,
    )
    return _template(plan).opening(plan, names, pays, verbatim, follows_directive)


def _closing(plan: Plan, names: _Names, loop: str) -> str:
    least = min(plan.region.project.options.min_parallel, LARGEST)
    lines = _template(plan).closing(plan.copy, names, loop, least, verbatim)
    return Template("offload_guard/common").under(plan.conditionals, lines, untouched)


def _with_condition(plan: Plan, names: _Names, shift: str = "") -> Edit:
    project, construct = plan.region.project, plan.region.construct
    if own := plan.condition:
        test = verbatim(own.text.partition(":" if own.modifiers else "(")[2][:-1].strip())
        clause = _template(plan).condition(names, test)
        edit = replace_clause(project, construct, own, clause)
    else:
        edit = add_clauses(project, construct, _template(plan).condition(names))
    return replace(edit, text=_shifted(edit.text, shift))


def _moves(line: str) -> bool:
    """Blank lines stay blank, and preprocessor lines stay in the first column."""
    return bool(line.strip()) and not line.startswith(("#", "$:", "@:"))


def _shifted(text: str, shift: str) -> str:
    return "\n".join(shift * _moves(line) + line for line in text.split("\n"))


def _moved_right(span: Span, start: int, shift: str) -> Iterator[Edit]:
    """Insertions, so that later remarks and line markers still find the original lines."""
    source = span.source
    while shift and start < span.end:
        end = source.line_end(start)
        if _moves(source.text[start:end]):
            yield Edit(span.path, start, start, shift)
        start = end


def _has_room(file: FortranFile, span: Span, columns: int) -> bool:
    """Whether its lines can move right. A string that goes on would take in the new blanks."""
    source = span.source
    text = source.text[source.line_start(span.start) : source.line_end(span.end)]
    lines = [line.rstrip() for line in text.split("\n")]
    splits_string = any(line.endswith("&") and re.search("['\"]", line) for line in lines)
    fits = max(map(len, lines)) + columns <= file.line_limit
    return file.form == "free" and fits and not splits_string


def _copy_of_loop(style: FortranStyle, statements: Sequence[Statement], shift: str) -> str:
    """The loop's own lines; those with a construct's name, which must be unique, are set anew."""
    old = [match[1] for each in statements if (match := _CONSTRUCT_NAME.match(each.text))]
    new = {name.lower(): fresh_name(style.source, name) for name in old}
    if not new:
        return untouched(_shifted(_lines_of(style, statements[0], statements[-1]), shift))
    at_an_end = re.compile(rf"(?i)^(?:{'|'.join(new)})(?=\s*:)|(?<![%\w])(?:{'|'.join(new)})$")
    pieces = []
    for each in statements:
        text = at_an_end.sub(lambda match: new[match[0].lower()], each.text)
        lines = _lines_of(style, each, each)
        if each.kind == "code" and text != each.text:
            margin = lines[: len(lines) - len(lines.lstrip())][6 * (style.form == "fixed") :]
            lines = replace(style, indent=margin).lay_out("!$ " * each.openmp_only + verbatim(text))
        pieces.append(untouched(_shifted(lines, shift)))
    return "\n".join(pieces)


def _lines_of(style: FortranStyle, first: Statement, last: Statement) -> str:
    return unmarked(style.lay_out(style.original(first, last)))
