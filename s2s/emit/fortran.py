"""Find places in Fortran text, and put lines there."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import chain

from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.generated import PREFIX
from s2s.analysis.model import Function, Name, Span, Variable
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.code import Import, Piece, printed
from s2s.emit.edits import Edit
from s2s.emit.layout import FortranStyle, labelled
from s2s.emit.layout.text import unmarked
from s2s.parsers.fortran.constructs import lenient_directive
from s2s.parsers.fortran.declarations_reader import role_of
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.fortran.units import SUBPROGRAMS, ScopingUnit, StatementPlace
from s2s.parsers.source import split_lines

_INCLUDES = re.compile(r"(?i)#?\s*include\s*['\"<]")
_COMMENT_LINE = {
    "free": re.compile(r"[ \t]*!(?!\w*\$).*\s*"),
    "fixed": re.compile(r"(?:[ \t]*!|[cC*])(?!\w*\$).*\s*"),
}


@contextmanager
def resolving(span: Span) -> Iterator[None]:
    """A name that cannot be resolved is an obstacle at `span`."""
    try:
        yield
    except Unresolved as why:
        raise Refusal(str(why), span=span) from None


def statement_at(
    project: Project, span: Span, offset: int | None = None
) -> tuple[FortranFile, Statement]:
    """The one in which the span starts, or that holds `offset` of its file."""
    file = project.analysis(FortranProgram).file(span.source)
    at = span.start if offset is None else offset
    return file, file.statement_at(at)


def name_at(project: Project, function: Function, span: Span, variable: Variable) -> str:
    """What the variable is called there: `use` may rename it, and `associate` hide it.

    Raises Refusal."""
    if function.language != "fortran":
        return variable.name
    scope = scope_at(project, span)
    uses = (each for each in function.body.all_nodes() if isinstance(each, Name))
    written = (each.text.lower() for each in uses if each.variable == variable)
    for name in chain([variable.name], written):
        with suppress(Unresolved):
            if project.analysis(Variables).of(scope.lookup(name)) == variable:
                return name
    cause = f"`{variable.name}` is hidden or out of sight at line {span.line}"
    raise Refusal(cause, span=span)


def span_of(file: FortranFile, first: Statement, last: Statement | None = None) -> Span:
    return Span(file.source, first.start, (last or first).end)


def scope_of(project: Project, function: Function) -> Scope:
    program = project.analysis(FortranProgram)
    file, first = statement_at(project, function.span)
    with resolving(function.header):
        if unit := project.analysis(_units_by_header)(file).get(first):
            return program.scope_of(unit)
        return program.scope_at(file, first)  # a main program without its opening statement


def scope_at(project: Project, span: Span, offset: int | None = None) -> Scope:
    """As the statement of `statement_at` sees it."""
    with resolving(span):
        return project.analysis(FortranProgram).scope_at(*statement_at(project, span, offset))


def require_always_declared(scope: Scope, name: str, span: Span | None = None) -> None:
    """For a name that is to be written outside the `#if` under which the user has it."""
    if scope.is_conditional(name.lower()):
        cause = f"only some builds declare `{name}`"
        raise Refusal(cause, "settle the `#if` with -D, -U or -p", span)


def _units_by_header(project: Project) -> Callable[[FortranFile], dict[Statement, ScopingUnit]]:
    def index(file: FortranFile) -> dict[Statement, ScopingUnit]:
        outermost = project.analysis(FortranProgram).units(file)
        units = [unit for outer in outermost for unit in outer.walk() if unit.kind in SUBPROGRAMS]
        return {unit.header.statement: unit for unit in reversed(units) if unit.header}

    return cache(index)


def style_at(project: Project, file: FortranFile, statement: Statement) -> FortranStyle:
    program = project.analysis(FortranProgram)
    macros, growth = program.macro_names(file), program.macro_growth(file)
    return replace(FortranStyle.at(file, statement), macros=macros, growth=growth)


def rewritten(style: FortranStyle, statement: Statement, lines: str) -> Edit:
    """Replace a statement. Its label, its `!$` and its comments stay."""
    file = style.file
    lines = re.sub(rf"\b{PREFIX}\w+", lambda name: name[0].upper(), lines) if style.upper else lines
    source, text = file.source, unmarked(lines).removesuffix("\n")
    line = source.text[source.line_start(statement.start) : source.line_end(statement.start)]
    growth = (len(text) - len(statement.text)) * (line.count(";") + 1)
    is_as_written = source.text[statement.start : statement.end] == statement.text
    if is_as_written and text and "\n" not in text and len(line) + growth < style.limit:
        return Edit(source.path, statement.start, statement.end, text)
    return style.replace(statement, statement, dressed(file, statement, lines))


def dressed(file: FortranFile, statement: Statement, lines: str) -> str:
    if statement.interrupted:
        cause = "preprocessor lines interrupt this statement, which has to change"
        raise Refusal(cause, "put whole statements under `#if`", span_of(file, statement))
    rows = [row.rstrip("\r\n") for row in split_lines(labelled(statement.label, lines))]
    return common.dressed(rows, statement.openmp_only, statement.comments)


def with_uses(project: Project, unit: ScopingUnit, uses: Iterable[Piece]) -> list[Edit]:
    style = inner_style(project, unit)
    lines = dict.fromkeys(printed(_keeping_the_name(unit, use)) for use in uses)
    edits = [style.insert_after(each.statement, use) for use in lines for each in unit.headers]
    if not unit.headers:
        first = _first(unit)
        while first.index and _INCLUDES.match(unit.file.statements[first.index - 1].text):
            first = unit.file.statements[first.index - 1]
        edits = [style.insert_before(first, use) for use in lines]
    return [replace(each, is_import=True) for each in edits]


def _keeping_the_name(unit: ScopingUnit, use: Piece) -> Piece:
    """To rename an intrinsic module's entity takes its name from a unit that uses all of it."""
    if not isinstance(use, Import):
        return use
    module, entity = use.module, use.entity
    texts = ("".join(place.statement.text.lower().split()) for place in unit.body)
    own = [each for each in texts if re.match(rf"use(,intrinsic)?(::)?{module}\b", each)]
    has_all = any(",only:" not in each for each in own)
    is_renamed = any(re.search(rf"=>{entity}\b", each) for each in own)
    return replace(use, keeps_name=has_all and not is_renamed)


def with_declarations(project: Project, unit: ScopingUnit, lines: str) -> list[Edit]:
    last = end_of_specification(project.analysis(FortranProgram).scope_of(unit))
    style = inner_style(project, unit)
    if not lines:
        return []
    return [style.insert_after(last, lines) if last else style.insert_before(_first(unit), lines)]


def start_of_comments(file: FortranFile, offset: int) -> int:
    return file.source.start_of_run(offset, _COMMENT_LINE[file.form])


def can_move_right(file: FortranFile, span: Span, columns: int) -> bool:
    """A string that goes on would take in the new blanks."""
    source = span.source
    text = source.text[source.line_start(span.start) : source.line_end(span.end)]
    lines = [line.rstrip() for line in text.split("\n")]
    splits_string = any(line.endswith("&") and re.search("['\"]", line) for line in lines)
    fits = max(map(len, lines)) + columns <= file.line_limit
    return file.form == "free" and fits and not splits_string


def may_follow_directive(file: FortranFile, statement: Statement) -> bool:
    """Whether, in some build, one that opens a region is the last thing before it."""
    for index in reversed(range(statement.index)):
        earlier = file.statements[index]
        directive = lenient_directive(earlier)
        if directive and not directive.is_end and directive.association != "none":
            return True
        is_certain = earlier.branches == statement.branches[: len(earlier.branches)]
        if earlier.kind in ("code", "omp") and is_certain:
            return False
    return True


def end_of_specification(scope: Scope) -> Statement | None:
    """The statement after which declarations may go, outside any `#if` within the unit."""
    unit = scope.unit
    statements, last = unit.file.statements, unit.last_specification
    if (first := unit.first_executable) and _is_declaring_macro(first, scope):
        span = span_of(first.file, first.statement)
        raise Refusal("the declarations end in a macro", "write it out", span)
    if last is None:
        return None
    if last.file is not unit.file:  # it ends in an included file
        own = (each for each in (*unit.body, unit.end) if each and each.file is unit.file)
        following = next(each for each in own if each.order > last.order)
        index = following.statement.index - 1
        while "include" not in statements[index].text.lower():
            index -= 1
    else:
        ends = (c.end.statement.index for c in unit.children if c.end and c.header == last)
        index = next(ends, last.statement.index)
    depth = len(unit.end.statement.branches) if unit.end else 0
    while len(statements[index].branches) > depth or statements[index].text.startswith("#el"):
        index += 1
        if unit.first_executable and unit.first_executable.statement is statements[index]:
            cause = "one `#if` holds both declarations and executable statements"
            raise Refusal(cause, "split it in two", span_of(unit.file, statements[index]))
    return statements[index]


def _is_declaring_macro(place: StatementPlace, scope: Scope) -> bool:
    with suppress(Unresolved):
        texts = scope.expansions(place) if place.role == "unknown" else ()
        return any(role_of(each.strip(), place.file.form) == "specification" for each in texts)
    return True


def inner_style(project: Project, unit: ScopingUnit) -> FortranStyle:
    """That of the unit's own statements."""
    return style_at(project, unit.file, _first(unit))


def _first(unit: ScopingUnit) -> Statement:
    """After the opening statement, if there is one."""
    places = (
        each for each in (*unit.body, unit.contains, unit.end) if each and each.file is unit.file
    )
    return next(each.statement for each in places if each.statement.kind in ("code", "omp"))
