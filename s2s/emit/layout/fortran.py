"""Set generated Fortran in the form, case and indentation of its file."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from s2s.emit.edits import Edit
from s2s.emit.layout.breaks import GOES_ON, RESUMES
from s2s.emit.layout.continuation import Margins, continued
from s2s.emit.layout.text import (
    CLOSE,
    OPEN,
    Line,
    indentation,
    movable,
    template_lines,
    unmarked,
    untouched,
    usual_step,
)
from s2s.options import Form
from s2s.parsers.brackets import STRING
from s2s.parsers.fortran.forms import FIXED_LIMIT, before_comment
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.source import SourceFile

_KEYWORD = re.compile(
    r"(?:end|do|enddo|if|endif|call|use|implicit|integer|real|subroutine|program)\b", re.IGNORECASE
)
_PIECE = re.compile(rf"""{STRING}|[{OPEN}{CLOSE}!]|[^'"{OPEN}{CLOSE}!]+|.""")
_LEAD = re.compile(r"(?:(!\$(?:omp|acc))\b|(!\$)(?= ))? *(?:(\d{1,5}) +)?", re.IGNORECASE)
# New code brings these words, and programs use them as macros.
_OWN_WORDS = {
    *("block", "single", "simd", "only", "device"),
    *("real", "integer", "logical", "complex"),
    *("data", "work", "least", "width", "bytes", "saved", "alone", "launch", "byte"),
    *("teams", "threads", "slots", "parts", "shapes", "trips"),
}
_MIN_ROOM = 38  # deep nesting stops indenting rather than leave less of a line


@dataclass(frozen=True)
class FortranStyle:
    file: FortranFile
    indent: str  # of the outermost level; from column 7 in fixed form
    step: str
    upper: bool
    sentinel: str
    upper_directives: bool
    directive_indent: str | None  # None: directives are indented with the code
    reserved: int = 0  # columns that stay free at the right
    macros: frozenset[str] = frozenset()  # new words take the other case rather than spell one
    growth: Callable[[str], int] = field(default=lambda _: 0, compare=False)  # of a line, by macros

    @classmethod
    def at(cls, file: FortranFile, statement: Statement) -> FortranStyle:
        """The style for lines that replace the statement or stand beside it."""
        step, upper = _habits(file)
        near = [
            *file.statements[statement.index :][:200],
            *file.statements[: statement.index][::-1],
        ]
        code = next((each for each in near if _shows_indent(file, each)), None)
        indent = _indent_of(file, code) if code else ""
        sentinel, upper_directives = "!$OMP" if upper else "!$omp", upper
        directive_indent = "" if file.form == "fixed" else None
        if directive := next((each for each in near if each.kind == "omp"), None):
            sentinel = file.source.text[directive.start : directive.start + 5]
            upper_directives = directive.text[:2].isupper()
            own = indentation(file.source, directive.start)
            if file.form == "fixed" or (not own and indent):
                directive_indent = ""
            elif directive is statement and len(own) < len(indent):
                indent = own  # the body is nested within its directives
            elif directive is statement and directive.text.lower().startswith("end"):
                indent = own  # the next statement may close something further out
        return cls(file, indent, step, upper, sentinel, upper_directives, directive_indent)

    @property
    def source(self) -> SourceFile:
        return self.file.source

    @property
    def form(self) -> Form:
        return self.file.form

    @property
    def limit(self) -> int:
        """Fixed form stays within column 72: beyond it, code may be dropped without a word."""
        limit = self.file.line_limit - self.reserved
        return limit if self.form == "free" else min(limit, FIXED_LIMIT)

    @property
    def newline(self) -> str:
        return self.source.newline

    def lay_out(self, text: str) -> str:
        """Template output as whole lines of the file."""
        return "".join(
            line if isinstance(line, str) else self.newline.join([*self._lines(line), ""])
            for line in template_lines(text, self.newline)
        )

    def replace(self, first: Statement, last: Statement, text: str) -> Edit:
        """Replace statements, with the comments on their lines and any label of the first."""
        (start, before), (end, after) = self._cut_before(first), self._cut_after(last)
        return Edit(self.source.path, start, end, before + self.lay_out(text) + after)

    def insert_before(self, statement: Statement, text: str) -> Edit:
        """The new lines come before any label, so a jump to it passes them by."""
        start, before = self._cut_before(statement)
        if not before:
            return Edit(self.source.path, start, start, self.lay_out(text))
        text = before + self.lay_out(text) + self._margin(statement)
        return Edit(self.source.path, start, statement.start, text)

    def insert_after(self, statement: Statement, text: str) -> Edit:
        end, after = self._cut_after(statement)
        start = statement.end if end < self.source.line_end(statement.end) else end
        line_break = "" if self.source.text[start - 1] == "\n" else self.newline
        return Edit(self.source.path, start, end, line_break + self.lay_out(text) + after)

    def original(self, first: Statement, last: Statement) -> str:
        """For a template: the lines that `replace` would remove, as they are."""
        (start, before), (end, after) = self._cut_before(first), self._cut_after(last)
        lead = self._margin(first) if before else ""
        start, end = first.start if before else start, last.end if after else end
        return untouched(lead + self.source.text[start:end])

    def nested(self, copied: str) -> str:
        """Untouched lines, indented with the code around them where the form allows it."""
        return movable(copied) if self.form == "free" else copied

    def _cut_before(self, statement: Statement) -> tuple[int, str]:
        """Where the statement's own text begins, and what ends the line if it shares one."""
        start = self.source.line_start(statement.start)
        lead = self.source.text[start : statement.start]
        if not lead.rstrip(" \t").endswith(";"):
            return start, ""
        return start + len(lead.rstrip(" \t;")), self.newline

    def _cut_after(self, statement: Statement) -> tuple[int, str]:
        """Where the statement's own text ends, and what begins the line if it shares one."""
        end = self.source.line_end(statement.end)
        at = next((each.start for each in self.file.starting_in(statement.end, end)), end)
        if at >= end:
            return end, ""
        if self.form == "free":
            return at, self._margin(statement)
        # What stood past the last column has to stay there.
        return at, self._margin(statement)[:2].ljust(at - self.source.line_start(at))

    def _margin(self, statement: Statement) -> str:
        if self.form == "fixed":
            column = statement.start - self.source.line_start(statement.start)
            return ("!$" if statement.openmp_only else "").ljust(max(6, column))
        return self.indent + ("!$ " if statement.openmp_only else "")

    def _lines(self, line: Line) -> list[str]:
        indent = self._clipped(self.indent + self.step * line.level)
        if line.is_copy:
            room = self.limit - (0 if line.text.lstrip().startswith("! ") else len(line.text))
            return [indent[: max(0, room)] + line.text]
        if GOES_ON in line.text or RESUMES in line.text:
            return self._broken(line.text, indent)
        plain = unmarked(line.text)
        lead = _LEAD.match(plain)
        assert lead
        directive, conditional, label = lead.groups()
        if plain.startswith(("#", "$:", "@:")):
            return [plain]
        if plain.startswith("!") and not (directive or conditional):
            in_column_1 = self.form == "fixed" and re.match(r"!\w+\$", plain)
            return [plain if in_column_1 else self._left_margin() + indent + plain]
        upper = self.upper_directives if directive else self.upper
        text = cased(line.text, upper, self.macros)[lead.end() :]
        if directive:
            margins = self._directive_margins(indent, directive)
        else:
            margins = self._code_margins(indent, conditional or "", label or "")
        return self._continued(text, margins, self.limit)

    def _broken(self, text: str, indent: str) -> list[str]:
        """A line that begins or ends at one of the user's own line breaks."""
        text, *end = text.split(GOES_ON)
        margins, is_free = self._code_margins(indent, "", ""), self.form == "free"
        if RESUMES in text:
            _, lead, text = text.split(RESUMES)
            indent = self._clipped(indent + " " * (len(text) - len(text.lstrip(" "))))
            if unmarked(text).lstrip(" ").startswith("!"):
                return [self._left_margin() + indent + unmarked(text).lstrip(" ")]
            first = (lead and f"{lead} ").ljust(len(indent)) if is_free else f"     &{indent}"
            margins = replace(margins, first=first)
        mark = " &" if end and is_free else ""
        code = cased(text, self.upper, self.macros).strip(" ")
        *lines, last = self._continued(code, margins, self.limit - len(mark))
        if end:
            last = last.ljust(min(int(end[0]), self.limit - 1 - self.growth(last)) - 1) + mark
        return [*lines, f"{last} {end[1]}" if end and end[1] else last]

    def _continued(self, text: str, margins: Margins, limit: int) -> list[str]:
        """The compiler measures a line after its macros have expanded."""
        longest = max(map(len, re.findall(r"\w+", text)), default=0)  # a name has to stay whole
        for width in range(limit, len(margins.later) + max(longest + 4, _MIN_ROOM // 2), -1):
            lines = continued(text, margins, width, self.form)
            if all(len(e) + self.growth(e) <= limit for e in map(before_comment, lines)):
                return lines
        return continued(text, margins, limit, self.form)

    def _clipped(self, indent: str) -> str:
        return indent[: max(0, self.limit - _MIN_ROOM)]

    def _directive_margins(self, indent: str, sentinel: str) -> Margins:
        lead = self.sentinel if sentinel.lower() == "!$omp" else sentinel
        lead = (indent if self.directive_indent is None else self.directive_indent) + lead
        return Margins(f"{lead} ", f"{lead}& ", f"{lead}&")

    def _left_margin(self) -> str:
        return " " * 6 if self.form == "fixed" else ""

    def _code_margins(self, indent: str, sentinel: str, label: str) -> Margins:
        hanging = self._clipped(indent + self.step * 2)
        if self.form == "fixed":
            field, mark = sentinel + label.rjust(5 - len(sentinel)), sentinel.ljust(5) + "&"
            return Margins(f"{field} {indent}", mark + hanging, mark)
        if sentinel and self.directive_indent is None:
            sentinel = indent + sentinel
        later = f"{sentinel} ".ljust(len(hanging) + 1) if sentinel else hanging
        first = " ".join(filter(None, (sentinel, label)))
        return Margins(f"{first} ".ljust(len(indent)) if first else indent, later, later + "&")


def cased(text: str, upper: bool, macros: frozenset[str]) -> str:
    clashing = macros & _OWN_WORDS
    if not (upper or clashing):
        return unmarked(text)

    def changed(word: re.Match[str]) -> str:
        is_raised = (upper or word[0] in clashing) and word[0].upper() not in macros
        return word[0].upper() if is_raised else word[0]

    pieces: list[str] = []
    depth = 0
    for match in _PIECE.finditer(text):
        piece = match[0]
        depth += (piece == OPEN) - (piece == CLOSE)
        if piece == "!" and match.start() > 0:
            return unmarked("".join(pieces) + text[match.start() :])
        is_kept = depth or piece[0] in "'\"" or not piece.isascii()
        pieces.append(piece if is_kept else re.sub(r"\w+", changed, piece))
    return unmarked("".join(pieces))


def _shows_indent(file: FortranFile, statement: Statement) -> bool:
    lead = file.source.text[file.source.line_start(statement.start) : statement.start]
    return statement.kind == "code" and not statement.label and ";" not in lead


def _indent_of(file: FortranFile, statement: Statement) -> str:
    indent = indentation(file.source, statement.start)
    if file.form == "free":
        return indent
    return " " * (len(indent.replace("\t", " " * 6, 1).expandtabs(2)) - 6)


@lru_cache(maxsize=64)
def _habits(file: FortranFile) -> tuple[str, bool]:
    """The file's step of indentation, and whether its keywords are upper case."""
    code = [each for each in file.statements if each.kind == "code"][:2000]
    plain = (each for each in code if not each.label and not each.openmp_only)
    step = usual_step((_indent_of(file, each) for each in plain), "  ")
    cases = [word[0].isupper() for each in code if (word := _KEYWORD.match(each.text))]
    return step, 2 * sum(cases) > len(cases)
