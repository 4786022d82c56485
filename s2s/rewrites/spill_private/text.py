"""Put generated lines, and changed directives, into a file of either language."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from s2s.analysis import sizes
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.model import Construct, Declaration, Span, Variable
from s2s.analysis.project import Project
from s2s.emit import common
from s2s.emit.c import lines_after
from s2s.emit.directives import add_clauses, replace_directive
from s2s.emit.edits import Edit
from s2s.emit.fortran import rewritten
from s2s.emit.layout import CStyle, FortranStyle, verbatim
from s2s.emit.layout.c import LINE_LIMIT
from s2s.emit.templating import Template
from s2s.parsers.fortran.syntax import FortranFile
from s2s.parsers.source import SourceFile

spell = Template("spill_private/common")
_C_COMMENT_LINE = re.compile(r"[ \t]*(?:/\*(?:[^*\n]|\*(?!/))*\*/|//.*)\s*")
_FORTRAN_COMMENT_LINE = re.compile(r"[ \t]*!(?!\w*\$).*\s*")
_FIXED_COMMENT_LINE = re.compile(r"(?:[ \t]*!|[cC*])(?!\w*\$).*\s*")


def spell_in(language: str) -> Template:
    return Template(f"spill_private/{language}")


def clause(name: str, *items: object, modifiers: tuple[str, ...] = ()) -> str:
    return spell.clause(name, items, modifiers)


def _has_nowait(span: Span) -> bool:
    return "nowait" in span.text.lower()


@dataclass
class Change:
    """To one directive."""

    added: list[str] = field(default_factory=list)
    name: str | None = None
    unprivatised: set[str] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)  # the names of clauses

    def limit_lanes(self, simd: Construct, length: int) -> None:
        self.added.append(clause("safelen", length))
        wishes = (sizes.constant_of(each.items[0]) for each in simd.named("simdlen"))
        if any(each is None or each > length for each in wishes):
            self.dropped.add("simdlen")


@dataclass(frozen=True)
class Writer:
    project: Project
    source: SourceFile
    language: str

    @property
    def spell(self) -> Template:
        return spell_in(self.language)

    def above(self, span: Span, text: str) -> Edit:
        """Before a directive and the comments that belong to it."""
        comment = _C_COMMENT_LINE if self.language == "c" else _FORTRAN_COMMENT_LINE
        if self.language == "fortran" and self._file.form == "fixed":
            comment = _FIXED_COMMENT_LINE
        source, start = self.source, self.source.line_start(span.start)
        while start > source.line_starts[0]:
            if not comment.fullmatch(source.text, source.line_start(start - 1), start):
                break
            start = source.line_start(start - 1)
        return Edit(source.path, start, start, self._style(span.start).lay_out(text))

    def after(self, offset: int, text: str, like: int) -> Edit:
        """After the statement, or the brace, that ends at `offset`; in the style at `like`."""
        style = self._style(like)
        if isinstance(style, FortranStyle):
            return style.insert_after(self._file.statement_at(offset - 1), text)
        return lines_after(self.source, offset, text, style)

    def before(self, offset: int, text: str, like: int) -> Edit:
        """Before the statement that starts at `offset`."""
        style, start = self._style(like), self.source.line_start(offset)
        if isinstance(style, FortranStyle):
            return style.insert_before(self._file.statement_at(offset), text)
        if self.source.text[start:offset].strip():
            return Edit(self.source.path, offset, offset, self.source.newline + style.lay_out(text))
        return Edit(self.source.path, start, start, style.lay_out(text))

    def follows_directive(self, span: Span) -> bool:
        """gfortran reads a `block` right after a directive as the whole of its region."""
        if self.language == "c":
            return False
        earlier = reversed(self._file.statements[: self._file.statement_at(span.start).index])
        last = next(each for each in earlier if each.kind in ("code", "omp"))
        return last.kind == "omp" and not last.text.lower().startswith("end")

    def changed(self, construct: Construct, change: Change) -> list[Edit]:
        added, written = " ".join(change.added), construct.pragma.text
        must_wrap = (
            self.language == "c" and len(written + added) >= LINE_LIMIT and "/*" not in written
        )
        if not (change.name or change.unprivatised or change.dropped or must_wrap):
            return [add_clauses(self.project, construct, added)]
        name = change.name or construct.name
        clauses = []
        for each in construct.directive.clauses:
            kept = [item for item in each.items if self._folded(item) not in change.unprivatised]
            if each.name == "private" and len(kept) < len(each.items):
                clauses += [clause("private", *map(verbatim, kept))] if kept else []
            elif each.name not in change.dropped:
                clauses.append(verbatim(each.text))
        edits = [self._replaced(construct.pragma, name, [*clauses, *change.added])]
        drops_nowait = "nowait" in change.dropped
        if construct.end and (change.name or (drops_nowait and _has_nowait(construct.end))):
            edits.append(self._replaced(construct.end, f"end {name}", []))
        return edits

    def redeclared(self, statement: Declaration, kept: list[Variable]) -> Edit:
        """A Fortran declaration with only some of its variables."""
        specifiers = statement.variables[0].specifiers
        assert specifiers
        entities = [verbatim(each.declarator.text) for each in kept if each.declarator]
        text = common.declaration(verbatim(specifiers.text), entities)
        return rewritten(
            self._file, self._file.statement_at(statement.span.start), text if kept else ""
        )

    def _folded(self, name: str) -> str:
        return name if self.language == "c" else name.lower()

    def _replaced(self, span: Span, name: str, clauses: list[str]) -> Edit:
        lines = common.directive(self.language, " ".join([name, *clauses]))
        return replace_directive(self.project, span, lines)

    @property
    def _file(self) -> FortranFile:
        return self.project.analysis(FortranProgram).file(self.source)

    def _style(self, offset: int) -> CStyle | FortranStyle:
        if self.language == "c":
            return CStyle.at(self.source, offset)
        return FortranStyle.at(self._file, self._file.statement_at(offset))
