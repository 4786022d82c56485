"""Carry the line breaks and comments of a Fortran statement over to the one that replaces it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from s2s.emit.layout.text import as_comment, verbatim
from s2s.parsers.brackets import STRING
from s2s.parsers.fortran.syntax import FortranFile, Statement

# For the layout: `code GOES_ON column GOES_ON comment`, and `RESUMES lead RESUMES blanks code`.
GOES_ON, RESUMES = "\ue005", "\ue006"
_BETWEEN_TOKENS = re.compile(r"(?<=[ ,)])|(?<=\()(?!/)|(?<![eEdDqQ])(?=[-+])")


@dataclass(frozen=True)
class Break:
    at: int  # in the statement's text; -1 within a token, where only the comments are kept
    column: int  # of an ampersand that is lined up with others, or 0
    lead: str  # the next line up to its own ampersand
    indent: int  # of its code, from the statement's
    comment: str
    below: tuple[tuple[int, str], ...]  # comment lines, each with its indent

    @property
    def comments(self) -> list[str]:
        return [*filter(None, (self.comment, *(text for _, text in self.below)))]


@dataclass(frozen=True, eq=False)
class Breaks:
    statement: Statement
    breaks: tuple[Break, ...]
    last_comments: tuple[str, ...]

    @classmethod
    def of(cls, file: FortranFile, statement: Statement, start: int = 0) -> Breaks:
        """Those after `start` in its text."""
        source, text, comments = file.source, statement.text, [*statement.comments]
        strings = {at for each in re.finditer(STRING, text) for at in range(*each.span())[1:]}
        margin = statement.start - source.line_start(statement.start)
        breaks, end = [], None
        for at in (each.start() for each in re.finditer(r"[^ \t]", text) if statement.pieces):
            offset = file.locate(statement, at, at + 1)[0]
            if end is not None and "\n" in (gap := source.text[end:offset]):
                tail, *between, lead = gap.split("\n")
                is_free = file.form == "free"
                is_lined_up = is_free and tail.startswith("  ")
                fits = at > start and at not in strings and _BETWEEN_TOKENS.match(text, at)
                breaks.append(
                    Break(
                        at if fits else -1,
                        (end - source.line_start(end) + tail.find("&")) * is_lined_up,
                        lead[: lead.find("&") + 1] if is_free and lead.strip() == "&" else "",
                        max(0, len(lead) - margin),
                        comments.pop(0) if "!" in tail and comments else "",
                        tuple(
                            (max(0, len(line) - len(line.lstrip()) - margin), comments.pop(0))
                            for line in between
                            if line.strip() and comments
                        ),
                    )
                )
            end = offset + 1
        return cls(statement, tuple(breaks), tuple(comments))


class Breaking:
    """One statement while it is printed."""

    def __init__(self, breaks: Breaks) -> None:
        self._breaks, self._left = breaks, [*breaks.breaks]

    def text(self, text: str, whole: str, start: int) -> str:
        """A span of the user's, with the breaks in it."""
        last, done, pieces = start + len(text) - (not text.endswith(" ")), 0, []
        is_own = whole == self._breaks.statement.text
        for each in [each for each in self._left if is_own and start <= each.at <= last]:
            self._left.remove(each)
            pieces += [
                verbatim(text[done : each.at - start]),
                f"{GOES_ON}{each.column}{GOES_ON}{each.comment}\n",
                *(f"{RESUMES * 2}{' ' * n}{as_comment(line)}\n" for n, line in each.below),
                f"{RESUMES}{each.lead}{RESUMES}{' ' * each.indent}",
            ]
            done = each.at - start
        return "".join([*pieces, verbatim(text[done:])])

    def finished(self, text: str) -> str:
        """With the last comment, and below it those whose place has gone."""
        last = self._breaks.last_comments
        lost = [comment for each in self._left for comment in each.comments]
        text = f"{text} {verbatim(last[-1])}" if last else text
        return "\n".join([text, *map(as_comment, (*lost, *last[:-1]))])
