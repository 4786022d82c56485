"""Lines before and after statements of one function, also where there is room for only one.

A C body gets braces, and a one-line `if` of Fortran becomes a block.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from s2s.analysis.model import Block, Branch, Construct, Function, Label, Span, Statement
from s2s.analysis.refusal import Refusal
from s2s.emit import c, common, fortran
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit, joined_at_semicolons
from s2s.emit.layout import CStyle, verbatim
from s2s.parsers.brackets import closing
from s2s.parsers.c.scanner import code_in
from s2s.parsers.conditionals import conditionals


@dataclass
class _Lines:
    before: str = ""
    after: str = ""
    instead: str = ""
    needs_room: bool = False
    nests: bool = False


class Surroundings:
    """What is added first lies outermost."""

    def __init__(self, editor: Editor, function: Function) -> None:
        self._editor, self._function = editor, function
        self._lines: dict[Statement, _Lines] = defaultdict(_Lines)

    def add(
        self,
        first: Statement,
        last: Statement,
        before: str,
        after: str,
        is_prefix: bool = False,
        nests: bool = False,
    ) -> None:
        """`is_prefix`: `before` and the statement are one statement. `nests`: it moves right."""
        if before:
            lines = self._lines[first]
            lines.before += before
            lines.needs_room |= not is_prefix
            lines.nests |= nests
        if after:
            lines = self._lines[last]
            lines.after, lines.needs_room = after + lines.after, True

    def replace(self, statement: Statement, lines: str) -> None:
        """A simple statement of Fortran."""
        if self._lines[statement].instead:
            raise Refusal("another region ends at the same jump")
        self._lines[statement].instead = lines

    def edits(self) -> list[Edit]:
        """Raises Refusal."""
        ordered = sorted(self._lines, key=lambda each: (each.span.start, -each.span.end))
        make = self._in_fortran if self._function.language == "fortran" else self._in_c
        pairs = [make(each, self._checked(each)) for each in ordered]
        closers = [edit for _, edits in reversed(pairs) for edit in edits]
        edits = [*closers, *(edit for edits, _ in pairs for edit in edits)]
        if self._function.language != "fortran":
            return edits
        return joined_at_semicolons(self._function.span.source, edits)

    def _checked(self, statement: Statement) -> _Lines:
        block, line = self._block(statement), statement.span.line
        if (
            statement.from_macro
            or statement.straddles
            or (block.from_macro and not block.delimited)
        ):
            raise Refusal(f"line {line} comes from a macro or an included file, or `#if` cuts it")
        position = block.statements.index(statement)
        is_labelled = position and isinstance(block.statements[position - 1], Label)
        if is_labelled and self._lines[statement].before:
            raise Refusal(f"line {line} has a label")
        return self._lines[statement]

    def _block(self, statement: Statement) -> Block:
        block = next(self._function.ancestors(statement))
        if not isinstance(block, Block):
            raise Refusal(f"line {statement.span.line} has no room for a directive")
        return block

    def _plain(self, statement: Statement, lines: _Lines) -> tuple[list[Edit], list[Edit]]:
        editor, span = self._editor, statement.span
        opening = [editor.before(span, lines.before)] if lines.before else []
        if lines.nests and not any(
            e is not statement and span.contains(e.span) for e in self._lines
        ):
            opening += editor.indent(span, editor.shift(span, 1))
        return opening, [editor.after(span, lines.after)] if lines.after else []

    def _in_c(self, statement: Statement, lines: _Lines) -> tuple[list[Edit], list[Edit]]:
        block, span = self._block(statement), statement.span
        if block.delimited or not lines.needs_room:
            return self._plain(statement, lines)
        owner, source = next(self._function.ancestors(block)), span.source
        tree = conditionals(source)
        is_cut = tree.around(Span(source, owner.span.start, owner.span.start)) != tree.around(span)
        if len(block.statements) > 1 or is_cut:
            raise Refusal(f"line {span.line} needs braces around it")
        head = code_in(Span(source, owner.span.start, span.start))
        if isinstance(owner, Construct) or not head:
            braced = _Lines(common.open_brace(lines.before), common.close_brace(lines.after))
            return self._plain(statement, braced)
        brace, style = head[-1].end, CStyle.at(source, owner.span.start)
        opening = [Edit(span.path, brace, brace, " {")]
        if source.text[source.line_start(span.start) : span.start].strip():
            text = style.lay_out(common.nested(lines.before)) + style.indent + style.step
            start = span.start if source.text[brace : span.start].strip() else brace
            opening.append(Edit(span.path, start, span.start, source.newline + text))
        else:
            opening += self._plain(statement, replace(lines, after=""))[0]
        return opening, [c.after(source, span.end, common.close_brace(lines.after), style)]

    def _in_fortran(self, statement: Statement, lines: _Lines) -> tuple[list[Edit], list[Edit]]:
        editor, block, span = self._editor, self._block(statement), statement.span
        owner = next(self._function.ancestors(block), None)
        _, own = fortran.statement_at(editor.project, span)
        is_action = isinstance(owner, Branch) and not block.delimited
        if (is_action or lines.instead) and (own.label or own.openmp_only):
            raise Refusal(f"line {span.line} has a label or `!$`")
        if is_action:
            if not own.text.lower().startswith("if") or statement.children:
                raise Refusal(f"line {span.line} has no room for a directive")
            cut = closing(own.text, own.text.index("(")) + 1
            action = lines.instead or common.line(verbatim(own.text[cut:].strip()))
            text = common.block_if(verbatim(own.text[:cut]), lines.before + action + lines.after)
            return [editor.replace(span, text)], []
        if not block.delimited and statement is block.statements[-1]:
            raise Refusal(f"line {span.line} ends a labelled loop")
        if lines.instead:
            return [editor.replace(span, lines.before + lines.instead + lines.after)], []
        return self._plain(statement, lines)
