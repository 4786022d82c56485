"""The text between statements: whether a copy may pass it, and so where its halves may stand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.model import Branch, Construct, Declaration, Span, Statement
from s2s.analysis.project import Project
from s2s.emit import c
from s2s.emit.editor import Editor
from s2s.parsers.brackets import closing
from s2s.parsers.c.scanner import code_in
from s2s.parsers.conditionals import Conditionals, changes_macros, conditionals
from s2s.parsers.fortran.syntax import FortranFile
from s2s.parsers.source import SourceFile

_IF = re.compile(r"if\s*\(", re.IGNORECASE)
_LOOP_HINT = re.compile(
    r"#[ \t]*pragma[ \t]+"
    r"(?:GCC[ \t]+(?:ivdep|unroll)|clang[ \t]+loop|(?:no)?unroll|ivdep|(?:no)?vector|simd)\b"
)


@dataclass(frozen=True)
class DirectiveLines:
    """The whole lines of a directive."""

    start: int
    end: int
    text: str
    comments: tuple[str, ...]


@dataclass(frozen=True)
class Seams:
    source: SourceFile
    fortran: FortranFile | None
    conditionals: Conditionals
    editor: Editor

    @classmethod
    def of(cls, source: SourceFile, project: Project) -> Seams:
        fortran = None
        if source.language == "fortran":
            fortran = project.analysis(FortranProgram).file(source)
        tree = fortran.conditionals if fortran else conditionals(source)
        return cls(source, fortran, tree, Editor(project))

    def foreign(self, start: int, end: int) -> int | None:
        """The first text between two statements that a copy cannot pass, such as `#define`."""
        return next((at for at, _ in self._foreign(start, end)), None)

    def earliest(self, start: int, end: int, home: int) -> int | None:
        """Where lines from `home` can follow the statement that ends at `start`."""
        at = self.first_line(start, end)
        pieces = self._pieces(start, end)
        while at is not None and self.conditionals.to_repeat(home, at) is None:
            piece = next(pieces, None)
            if not piece or not self._is_passable(piece[0], start, end):
                return None
            at = self.first_line(piece[1], end) or at
        return at

    def before(self, start: int, end: int, home: int) -> int | None:
        """Where they can precede the statement that starts at `end`, its comments and its hints."""
        return self.earliest(max((start, *(to for _, to in self._foreign(start, end)))), end, home)

    def after_region(self, region: Construct) -> int | None:
        at = self.first_line(region.span.end, len(self.source.text))
        fits = at is not None and self.conditionals.to_repeat(region.pragma.start, at) is not None
        return at if fits else None

    def first_line(self, start: int, end: int) -> int | None:
        at = self.editor.line_after(self.source, start)
        return at if at is not None and at <= end else None

    def redefinition(self, span: Span) -> int | None:
        line = changes_macros(span)
        return line.span.start if line else None

    def has_label(self, statement: Statement) -> bool:
        return bool(self.fortran and self.fortran.statement_at(statement.span.start).label)

    def is_format(self, statement: Statement) -> bool:
        if not self.fortran or not isinstance(statement, Declaration):
            return False
        return self.fortran.statement_at(statement.span.start).text.lower().startswith("format")

    def lines_of(self, pragma: Span) -> DirectiveLines | None:
        """None if the directive shares a line with other code."""
        source, text = self.source, self.source.text
        start, end = source.line_start(pragma.start), self.first_line(pragma.end, len(text))
        if end is None or text[start : pragma.start].strip():
            return None
        if self.fortran:
            comments = self.fortran.statement_at(pragma.start).comments
        else:
            comments = tuple(c.comments_in(text[start:end]))
        return DirectiveLines(start, end, text[start:end], comments)

    def lines_of_if(self, branch: Branch, pragma: Span) -> tuple[DirectiveLines, str] | None:
        """Those of an `if` around one directive, and its condition. None if they hold more."""
        span, lines = branch.span, self.lines_of(branch.span)
        if self.fortran:
            statements = [*self.fortran.starting_in(span.start, span.end)]
            if len(statements) != 3 or any(each.label for each in statements):
                return None
            opening = statements[0].text
            comments = tuple(comment for each in statements for comment in each.comments)
            lines = lines and replace(lines, comments=comments)
        else:
            opening = self.source.text[span.start : pragma.start]
            rest = opening + self.source.text[pragma.end : span.end]
            if any(mark in rest for mark in ("#", "\\", '"', "_Pragma")):
                return None
            opening = c.joined(code_in(Span(self.source, span.start, pragma.start)))
        if not lines or not (keyword := _IF.match(opening)):
            return None
        end = closing(opening, keyword.end() - 1)
        is_plain = opening[end + 1 :].strip().lower() in ("{", "then")
        return (lines, opening[keyword.end() : end].strip()) if is_plain else None

    def _foreign(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        pieces = self._pieces(start, end)
        return (each for each in pieces if not self._is_passable(each[0], start, end))

    def _is_passable(self, at: int, start: int, end: int) -> bool:
        """An arm that holds no statement is one that the macro settings rule out."""
        if conditional := self.conditionals.of_line(at):
            return not conditional.lines[0].is_fypp
        arms = self.conditionals.at(at)
        is_dead = any(start <= arm.line.span.start and arm.span.end < end for arm in arms)
        return is_dead and not changes_macros(Span(self.source, at, at + 1))

    def _pieces(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """All that is no comment or loop hint."""
        if self.fortran:
            statements = self.fortran.starting_in(start, end)
            return ((each.start, each.end) for each in statements if each.kind != "hint")
        pieces = c.pieces_in(Span(self.source, start, end))
        return ((each.start, each.end) for each in pieces if not _LOOP_HINT.match(each.text))
