"""Edit an OpenMP directive of either language."""

from __future__ import annotations

from s2s.analysis.model import Clause, Construct, Span
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.edits import Edit
from s2s.emit.fortran import rewritten, statement_at
from s2s.emit.layout import CStyle, verbatim
from s2s.emit.layout.text import unmarked


def needs_shared(construct: Construct) -> bool:
    """Whether a variable that its clauses do not list is copied or rejected."""
    return bool(construct.defaults - {"shared"} or {"task", "taskloop"} & set(construct.words))


def add_clauses(project: Project, construct: Construct, clauses: str) -> Edit:
    require_written_out(construct)
    pragma = construct.pragma
    if pragma.source.language != "fortran" and pragma.text.startswith("#"):
        return Edit(pragma.path, pragma.end, pragma.end, f" {clauses}")
    text = f"{verbatim(construct.directive.text)} {clauses}"
    return replace_directive(project, pragma, common.directive("fortran", text))


def replace_clause(project: Project, construct: Construct, old: Clause, new: str) -> Edit:
    require_written_out(construct)
    pragma = construct.pragma
    if pragma.source.language != "fortran" and old.span:
        return Edit(pragma.path, old.span.start, old.span.end, unmarked(new))
    before, _, after = (part.strip() for part in construct.directive.text.partition(old.text))
    text = f"{verbatim(before)} {new} {verbatim(after) if after else ''}".rstrip()
    return replace_directive(project, pragma, common.directive("fortran", text))


def replace_directive(project: Project, pragma: Span, lines: str) -> Edit:
    """Put template output, which may be empty, in the place of a directive. Comments stay."""
    source = pragma.source
    if not pragma.text.startswith("#"):
        return rewritten(*statement_at(project, pragma), lines)
    start, end = source.line_start(pragma.start), source.line_end(pragma.end)
    text = CStyle.at(source, pragma.start).lay_out(lines)
    if source.text[start : pragma.start].strip() or source.text[pragma.end : end].strip():
        return Edit(source.path, pragma.start, pragma.end, text.strip())
    return Edit(source.path, start, end, text)


def is_written_out(construct: Construct) -> bool:
    pragma = construct.pragma
    # The Fortran model also marks a construct that `#if` cuts in two as made by a macro.
    is_cut = pragma.source.language == "fortran" and construct.straddles
    is_plain = not construct.from_macro or (is_cut and construct.span.contains(pragma))
    return is_plain and "_Pragma" not in pragma.text


def require_written_out(construct: Construct) -> None:
    if not is_written_out(construct):
        cause = f"this `{construct.name}` comes from a macro, `_Pragma` or an included file"
        raise Refusal(cause, "write it out as a directive line", construct.pragma)
