"""The one way in which passes put lines into the user's files, in either language.

`lines` are always template output. A method only makes edits, so a pass can try a rewrite and
drop it. One that cannot be made raises Refusal.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.model import Block, Clause, Construct, Function
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit import c, common, fortran
from s2s.emit.code import Piece
from s2s.emit.directives import ClauseChanges, require_written_out
from s2s.emit.edits import Edit
from s2s.emit.layout import CStyle, FortranStyle, verbatim
from s2s.emit.layout.fortran import cased
from s2s.emit.layout.text import unmarked
from s2s.parsers.conditionals import Arms
from s2s.parsers.fortran.syntax import FortranFile
from s2s.parsers.fortran.units import ScopingUnit
from s2s.parsers.source import SourceFile, Span


@dataclass(frozen=True)
class Editor:
    """A `span` is that of a statement, a directive or a run of statements. New lines take the
    style of the text at `like`, which by default is the start of the span."""

    project: Project
    reserved: int = 0  # columns by which a statement will move right once it is replaced

    def before(self, span: Span, lines: str, like: Span | None = None) -> Edit:
        style = self.style(like or span)
        if isinstance(style, FortranStyle):
            return style.insert_before(style.file.statement_at(span.start), lines)
        return c.before(span, lines, style)

    def above(self, what: Span | Function, lines: str) -> Edit:
        """Before the comments that belong to it too, and a C function's pragmas."""
        span = what.span if isinstance(what, Function) else what
        style = self.style(span)
        if isinstance(style, FortranStyle):
            start = fortran.start_of_comments(style.file, span.start)
        elif isinstance(what, Function):
            return c.above_function(span, lines, style)
        else:
            start = c.start_of_comments(span)
        return Edit(span.path, start, start, style.lay_out(lines))

    def after(self, span: Span, lines: str, like: Span | None = None) -> Edit:
        style = self.style(like or span)
        if isinstance(style, FortranStyle):
            return style.insert_after(style.file.statement_at(span.end - 1), lines)
        return c.after(span.source, span.end, lines, style)

    def line_after(self, source: SourceFile, offset: int) -> int | None:
        """Where whole lines can follow what ends at `offset`; None if code follows on its line."""
        if source.language != "fortran":
            return c.line_after(source, offset)
        end = source.line_end(offset - 1)
        return None if next(self._file(source).starting_in(offset, end), None) else end

    def replace_lines(self, span: Span, text: str, arms: Arms = ()) -> Edit:
        """With text that is laid out already, put under copies of the tests of those `#if` arms."""
        source = span.source
        line_break = source.newline * (span.start != source.line_start(span.start))
        opening = "".join(line + source.newline for arm in arms for line in arm.opening)
        closing = (common.end_if() + source.newline) * len(arms)
        return Edit(span.path, span.start, span.end, text and line_break + opening + text + closing)

    def at_start(self, body: Block, lines: str) -> Edit:
        """First in a C body that has braces, or in a Fortran body that a statement opens."""
        span = body.span
        opening = Span(span.source, span.start, span.start + (not _is_fortran(span)))
        return self.after(opening, lines, like=(body.statements or [body])[0].span)

    def wrap(self, span: Span, opening: str, closing: str, levels: int = 0) -> list[Edit]:
        """The text between stays where it is, and moves right by `levels` if it can."""
        shifts = self.indent(span, self.shift(span, levels))
        return [self.before(span, opening), *shifts, self.after(span, closing)]

    def shift(self, span: Span, levels: int) -> str:
        """The blanks for moving its lines right by so many levels; none if they cannot move."""
        style = self.style(span)
        blanks = style.step * levels
        if isinstance(style, FortranStyle):
            return blanks if fortran.can_move_right(style.file, span, len(blanks)) else ""
        return blanks if c.can_move_right(span) else ""

    def indent(self, span: Span, blanks: str) -> list[Edit]:
        """Insertions, so that later remarks and line markers still find the original lines."""
        source = span.source
        starts = source.line_starts[span.line - 1 : source.line_of(span.end - 1)]
        return [
            Edit(span.path, start, start, blanks)
            for start in starts
            if blanks and _moves(source.text[start : source.line_end(start)])
            if not source.text[start : span.start].strip()
        ]

    def without_indents(self, span: Span, edits: Iterable[Edit]) -> list[Edit]:
        """Takes back what `indent` did to the further lines of text that is now replaced."""
        return [each for each in edits if not _indents_within(each, span)]

    def replace(self, span: Span, lines: str) -> Edit:
        """One statement or directive. Its comments stay, and in Fortran its label and its `!$`."""
        if _is_fortran(span):
            file, statement = fortran.statement_at(self.project, span)
            style = replace(fortran.style_at(self.project, file, statement), reserved=self.reserved)
            return fortran.rewritten(style, statement, lines)
        return c.replaced(span, lines)

    def replace_all(self, span: Span, lines: str, like: Span | None = None) -> Edit:
        """Fortran statements, with their labels and the comments on their lines."""
        style = self.style(like or span)
        assert isinstance(style, FortranStyle)
        first, last = map(style.file.statement_at, (span.start, span.end - 1))
        return style.replace(first, last, lines)

    def add_clause(self, construct: Construct, clause: str) -> Edit:
        require_written_out(construct)
        pragma = construct.pragma
        if not _is_fortran(pragma) and pragma.text.startswith("#"):
            return Edit(pragma.path, pragma.end, pragma.end, f" {unmarked(clause)}")
        return self._directive(pragma, verbatim(construct.directive.text), clause)

    def replace_clause(self, construct: Construct, old: Clause, clause: str) -> Edit:
        require_written_out(construct)
        pragma = construct.pragma
        if not _is_fortran(pragma) and old.span:
            return Edit(pragma.path, old.span.start, old.span.end, unmarked(clause))
        before, _, after = (part.strip() for part in construct.directive.text.partition(old.text))
        return self._directive(pragma, verbatim(before), clause, after and verbatim(after))

    def replace_clauses(
        self, construct: Construct, new: Mapping[Clause, str], added: str
    ) -> list[Edit]:
        require_written_out(construct)
        pragma = construct.pragma
        if not _is_fortran(pragma) and all(each.span for each in new):
            edits = [self.replace_clause(construct, *each) for each in new.items()]
            return [*edits, self.add_clause(construct, added)] if added else edits
        if not new:
            return [self.add_clause(construct, added)]
        if not added and (edits := self._in_their_lines(new)):
            return edits
        texts = {each.text: text for each, text in new.items()}
        clauses = (texts.get(e.text) or verbatim(e.text) for e in construct.directive.clauses)
        return [self._directive(pragma, construct.name, *clauses, added)]

    def change_directive(self, construct: Construct, changes: ClauseChanges) -> list[Edit]:
        """With its end directive, where that has to follow."""
        added, pragma = " ".join(changes.added), construct.pragma
        if changes.only_adds and (_is_fortran(pragma) or c.fits_after(pragma, added)):
            return [self.add_clause(construct, added)]
        name = changes.name or construct.name
        edits = [self._directive(pragma, name, *changes.applied_to(construct))]
        if construct.end and changes.reach_the_end_of(construct):
            edits.append(self._directive(construct.end, "end", name, changes.at_end(construct)))
        return edits

    def need_import(self, where: Function | ScopingUnit, lines: Iterable[Piece]) -> list[Edit]:
        """Fortran's `use` lines, in one edit each so that `merged` drops repeats."""
        return fortran.with_uses(self.project, self._unit(where), lines)

    def need_header(self, source: SourceFile, header: str) -> list[Edit]:
        """It must not include a system header, which would come before the file's feature-test
        macros."""
        line = common.include(header)
        return [] if line in source.text else self.need_declaration(source, line)

    def need_declaration(
        self, where: SourceFile | Function | ScopingUnit, lines: str, uses: Iterable[Piece] = ()
    ) -> list[Edit]:
        """At the top of a C file, or in the specification part of a Fortran unit."""
        if isinstance(where, SourceFile):
            return [c.at_top(where, lines)]
        return [
            *self.need_import(where, uses),
            *fortran.with_declarations(self.project, self._unit(where), lines),
        ]

    def merged(self, edits: Sequence[Edit]) -> list[Edit]:
        """Each edit once, as each includer of a header asks for the same; `use` lines first."""
        edits = sorted(dict.fromkeys(edits), key=lambda each: not each.is_import)
        for before, after in pairwise(sorted(edits, key=lambda e: (e.path, e.start, e.end))):
            source = self.project.read(after.path)
            if source and before.path == after.path and after.start < before.end:
                cause = "this text would have to change in two ways"
                cure = "give each statement a line of its own, and each header one meaning"
                raise Refusal(cause, cure, Span(source, after.start, after.start))
        return edits

    def before_block(self, span: Span) -> str:
        """What has to stand above a new `block` that starts here."""
        if not _is_fortran(span):
            return ""
        file = self._file(span.source)
        is_needed = fortran.may_follow_directive(file, file.statement_at(span.start))
        return common.separator() if is_needed else ""

    def style(self, span: Span) -> CStyle | FortranStyle:
        if not _is_fortran(span):
            return CStyle.at(span.source, span.start)
        file = self._file(span.source)
        return fortran.style_at(self.project, file, file.statement_at(span.start))

    def _in_their_lines(self, new: Mapping[Clause, str]) -> list[Edit]:
        """Fortran clauses, if each stands on one line that has room for the new text."""
        edits, growth = [], Counter[int]()
        for clause, text in new.items():
            if not (span := clause.span) or span.text != clause.text:
                return []
            source, style = span.source, self.style(span)
            assert isinstance(style, FortranStyle)
            text = cased(text, clause.text[0].isupper(), style.macros)
            growth[span.line] += len(text) - len(span.text)
            line = source.text[source.line_start(span.start) : source.line_end(span.start)].rstrip()
            if len(line) + growth[span.line] > style.limit or len(line) > style.limit:
                return []
            edits.append(Edit(span.path, span.start, span.end, text))
        return edits

    def _directive(self, span: Span, *parts: str) -> Edit:
        language = "fortran" if _is_fortran(span) else "c"
        return self.replace(span, common.directive(language, " ".join(filter(None, parts))))

    def _file(self, source: SourceFile) -> FortranFile:
        return self.project.analysis(FortranProgram).file(source)

    def _unit(self, where: Function | ScopingUnit) -> ScopingUnit:
        return fortran.scope_of(self.project, where).unit if isinstance(where, Function) else where


def shifted(text: str, blanks: str) -> str:
    """A copy of the user's lines, moved right as `Editor.indent` moves the original."""
    return "\n".join(blanks * _moves(line) + line for line in text.split("\n"))


def _indents_within(edit: Edit, span: Span) -> bool:
    return span.start < edit.start < span.end and edit.text.isspace() and edit.path == span.path


def _moves(line: str) -> bool:
    """Blank lines stay blank, and preprocessor lines stay in the first column."""
    return bool(line.strip()) and not line.startswith(("#", "$:", "@:"))


def _is_fortran(span: Span) -> bool:
    """Of a header, only those of C are edited as files of their own."""
    return span.source.language == "fortran"
