"""Find where the OpenMP constructs of a Fortran file begin and end.

This looks at one construct, so it works where macros keep `blocks` from nesting the procedure.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from s2s.parsers.conditionals import Arms, Choice, exclude
from s2s.parsers.directives import Directive, DirectiveSyntaxError, parse_directive
from s2s.parsers.fortran.nesting import end_of, role_in
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.parsers.source import SourceError

_UNIT_END = re.compile(
    r"(?:contains|end|end\s*(?:subroutine|function|program|procedure)(?:\s+[^\s=]+)?)$",
    re.IGNORECASE,
)
_INTERFACE = re.compile(r"(end\s*)?(?:abstract\s+)?interface\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Construct:
    directive: Directive
    first: Statement
    last: Statement  # the end directive if there is one, else the last statement of the body
    end: Directive | None
    file: FortranFile = field(repr=False)

    @property
    def body(self) -> tuple[Statement, ...]:
        """All that stands between the directives, whatever arm of a conditional it is in."""
        return self.file.statements[self.first.index + 1 : self.last.index + (self.end is None)]


def directive_of(file: FortranFile, statement: Statement) -> Directive:
    try:
        return parse_directive(statement.text, "fortran")
    except DirectiveSyntaxError as error:
        cause = f"this OpenMP directive is malformed: {error}"
        raise SourceError(file.source.path, statement.start, cause) from None


def construct_at(file: FortranFile, statement: Statement) -> Construct | None:
    """The construct that a directive begins; None for standalone and end directives.

    Where `first.branches` and `last.branches` differ, the construct may have other ends.
    """
    if statement.kind != "omp":
        return None
    directive_of(file, statement)
    return _construct(file, statement, ())


def open_constructs(file: FortranFile, statement: Statement) -> tuple[Construct, ...]:
    """Those around a statement, outermost first, for some setting of the macros."""
    found = [
        _construct(file, earlier, statement.branches)
        for earlier in _in_same_unit(file.statements[: statement.index][::-1], backwards=True)
        if earlier.kind == "omp" and not exclude(earlier.branches, statement.branches)
    ]
    return tuple(each for each in reversed(found) if each and each.last.index >= statement.index)


def _construct(file: FortranFile, first: Statement, taken: Arms) -> Construct | None:
    known = _known_in(file)
    if (first, taken) not in known:
        known[first, taken] = _find(file, first, taken)
    return known[first, taken]


@lru_cache(maxsize=64)  # counts files, since one construct keeps its whole file in memory
def _known_in(file: FortranFile) -> dict[tuple[Statement, Arms], Construct | None]:
    return {}


def _find(file: FortranFile, first: Statement, taken: Arms) -> Construct | None:
    directive = lenient_directive(first)
    if not directive or directive.association == "none":
        return None
    for eager in (True, False):
        rest = _following(file, first, taken, eager)
        if last := _last(file, first, directive, rest):
            end = lenient_directive(last)
            return Construct(directive, first, last, end if end and end.is_end else None, file)
    if directive.association == "loop" and (last := _next_code(file.statements[first.index :])):
        return Construct(directive, first, last, None, file)  # its loop is spelled with a macro
    if taken:  # its two ends stand under different tests, which the user keeps in step
        return _construct(file, first, ())
    cause = f"`{directive.name}` is never closed: `!$omp end {directive.name}` is missing"
    raise SourceError(file.source.path, first.start, cause)


def lenient_directive(statement: Statement) -> Directive | None:
    """The directive, without its clauses if those cannot be read (fypp may fill them in)."""
    if statement.kind != "omp":
        return None
    try:
        return parse_directive(statement.text, "fortran")
    except DirectiveSyntaxError:
        words = re.match(r"[A-Za-z][A-Za-z_ ]*", statement.text)
        return parse_directive(words[0], "fortran") if words else None


def _following(
    file: FortranFile, first: Statement, taken: Arms, eager: bool
) -> Iterator[Statement]:
    """What follows in the unit under one setting of the macros."""
    choice = Choice((*taken, *first.branches), eager)
    rest = islice(file.statements, first.index + 1, None)
    live = (each for each in rest if each.kind in ("code", "omp") and choice.takes(each.branches))
    return _in_same_unit(live)


def _in_same_unit(statements: Iterable[Statement], backwards: bool = False) -> Iterator[Statement]:
    depth = 0
    for statement in statements:
        if statement.kind == "code":
            if (interface := _INTERFACE.match(statement.text)) and "=" not in statement.text[:12]:
                depth += 1 if bool(interface[1]) == backwards else -1
            elif depth <= 0 and _UNIT_END.match(statement.text):
                return
        yield statement


def _next_code(statements: Iterable[Statement]) -> Statement | None:
    return next((statement for statement in statements if statement.kind == "code"), None)


def _last(
    file: FortranFile, first: Statement, directive: Directive, rest: Iterator[Statement]
) -> Statement | None:
    if needs_end_directive(file, first, directive):
        return _end_directive(file, directive, rest)
    last = end_of(rest, "do" if directive.association == "loop" else None)
    if last and directive.clause("capture") and not role_in(last):
        last = end_of(rest) or last
    for following in rest if last else ():
        end = lenient_directive(following)
        if end and closes(end, directive):
            return following
        if not (end and end.association == "none" and end.name in ("simd", "tile", "unroll")):
            break
    return last


def closes(end: Directive, directive: Directive) -> bool:
    return end.is_end and end.name == directive.name.removeprefix("begin ")


def _end_directive(
    file: FortranFile, directive: Directive, rest: Iterator[Statement]
) -> Statement | None:
    depth = 0
    for statement in rest:
        other = lenient_directive(statement)
        if other and closes(other, directive):
            if not depth:
                return statement
            depth -= 1
        elif other and other.name == directive.name and other.association == "block":
            needs_end = needs_end_directive(file, statement, other)
            inner = None if needs_end else _construct(file, statement, ())
            depth += not inner or inner.end is not None
    return None


def needs_end_directive(file: FortranFile, first: Statement, directive: Directive) -> bool:
    return directive.association == "block" and not _is_strictly_structured(file, first, directive)


def _is_strictly_structured(file: FortranFile, first: Statement, directive: Directive) -> bool:
    """Whether a BLOCK is the whole body. Older code goes on after one, up to an end directive."""
    following = next(_following(file, first, (), True), None)
    role = following and role_in(following)
    if not role or role.keyword != "block":
        return False
    before = _in_same_unit(file.statements[: first.index][::-1], backwards=True)
    directives = map(lenient_directive, (*before, *_in_same_unit(file.statements[first.index :])))
    ends = [each.is_end for each in directives if each and each.name == directive.name]
    return 2 * sum(ends) < len(ends)
