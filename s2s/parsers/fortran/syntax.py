"""Fortran statements and expressions, with their positions."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal as OneOf

from s2s.options import Form
from s2s.parsers.brackets import splice
from s2s.parsers.conditionals import Arms, Conditionals
from s2s.parsers.source import BLANKS, SourceFile
from s2s.parsers.trees import Node

StatementKind = OneOf["code", "omp", "acc", "cpp", "fypp", "hint"]  # hint: !dir$, !gcc$, !ocl


@dataclass(frozen=True)
class Stretch:
    """The part of a statement between two of its `#if` lines, or behind `!$`."""

    arms: Arms  # beyond those of the statement
    text: str
    pieces: tuple[tuple[int, int], ...]


@dataclass(eq=False, slots=True)  # not frozen, which would halve the scanner's speed
class Statement:
    """One logical statement, directive or preprocessor line."""

    kind: StatementKind
    text: str  # continuations joined; without label, sentinel and comments
    start: int  # of the label, the sentinel or the first character
    end: int  # just past the last character; a trailing comment or `;` is outside
    index: int  # in FortranFile.statements
    label: str | None = None
    openmp_only: bool = False  # behind the `!$` sentinel
    branches: Arms = ()  # those that hold all of it
    interrupted: bool = False  # preprocessor or `!$` lines stand between its continued lines
    comments: tuple[str, ...] = ()  # those on and between its lines, each starting with `!`
    pieces: tuple[tuple[int, int], ...] = ()  # where `text` is from; (): all from start to end
    varies: bool = False  # it is interrupted, and `text` is not what each build sees
    stretches: tuple[Stretch, ...] = ()  # of one that varies, unless some of its text is elsewhere


@dataclass(frozen=True, eq=False)
class FortranFile:
    source: SourceFile
    form: Form
    line_limit: int
    statements: tuple[Statement, ...]  # without line markers, and conditionals within a statement
    conditionals: Conditionals

    def statement_at(self, offset: int) -> Statement:
        """The last one that starts at or before `offset`."""
        return self.statements[bisect_right(self.statements, offset, key=lambda s: s.start) - 1]

    def starting_in(self, start: int, end: int) -> Iterator[Statement]:
        ends = (bisect_left(self.statements, at, key=lambda s: s.start) for at in (start, end))
        return (self.statements[index] for index in range(*ends))

    def locate(self, statement: Statement, start: int, end: int) -> tuple[int, int]:
        """The offsets in the file of `statement.text[start:end]`."""
        if not statement.pieces:
            return statement.start + start, statement.start + end
        offsets = _offsets(self.source, statement)
        first = offsets[start] if start < len(offsets) else statement.end
        return first, offsets[end - 1] + 1 if end > start else first


@lru_cache(maxsize=16)
def _offsets(source: SourceFile, statement: Statement) -> list[int]:
    """Only blanks differ between text and pieces, and a label: so pair them from the end."""
    marks = [
        at for piece in statement.pieces for at in range(*piece) if source.text[at] not in BLANKS
    ]
    offsets = [statement.end]
    for character in reversed(statement.text):
        offsets.append(marks.pop() if marks and character not in BLANKS else offsets[-1])
    return offsets[:0:-1]


class FortranSyntaxError(Exception):
    """A statement is not of the form that was asked for."""


class PastLimit(FortranSyntaxError):
    """It may be right, but s2s does not read it. The message names the limit."""


@dataclass(frozen=True, eq=False)
class Expr(Node["Expr"]):
    """A span of `whole`, the text that was parsed."""

    whole: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    @property
    def children(self) -> tuple[Expr, ...]:
        """In source order."""
        return ()

    @property
    def inner_names(self) -> list[str]:
        """Those that are no nodes, as in `1.0_wp`, `(pi, 0)` and `[real(wp) :: 1]`."""
        nodes = [*self.walk()]
        texts = [e.text for e in nodes if isinstance(e, Literal) and e.text[-1] not in "'\""]
        texts += [
            e.type_spec.partition("(")[2]
            for e in nodes
            if isinstance(e, Constructor) and e.type_spec
        ]
        return re.findall(r"(?i)(?:_|(?<![\w.]))([a-z]\w*+)(?! *=)", " ".join(texts))

    def spliced(self, replacements: Mapping[Expr, str]) -> str:
        """The user's own text, with the given nodes (none inside another) replaced."""
        parts = ((node.start, node.end, text) for node, text in replacements.items())
        return splice(self.whole, self.start, self.end, parts)


@dataclass(frozen=True, eq=False)
class Literal(Expr):
    type: OneOf["integer", "real", "complex", "logical", "character", "boz"]


@dataclass(frozen=True, eq=False)
class Name(Expr):
    name: str  # lower case


@dataclass(frozen=True, eq=False)
class Component(Expr):
    base: Expr
    name: str  # lower case

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.base,)


@dataclass(frozen=True, eq=False)
class Apply(Expr):
    """`base(arguments)`: subscripts, a substring, a call or a structure constructor."""

    base: Expr
    arguments: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.base, *self.arguments)


@dataclass(frozen=True, eq=False)
class Triplet(Expr):
    lower: Expr | None
    upper: Expr | None
    stride: Expr | None

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(part for part in (self.lower, self.upper, self.stride) if part)


@dataclass(frozen=True, eq=False)
class Keyword(Expr):
    """`name=value` among arguments, or `name=lower:upper` in a FORALL header."""

    name: str  # lower case
    value: Expr

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.value,)


@dataclass(frozen=True, eq=False)
class Operation(Expr):
    """One operand or two. `operator` is lower case, and `.eq.` and the like become `==`."""

    operator: str
    operands: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.operands


@dataclass(frozen=True, eq=False)
class Parenthesised(Expr):
    inner: Expr

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.inner,)


@dataclass(frozen=True, eq=False)
class Constructor(Expr):
    type_spec: str | None
    items: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.items


@dataclass(frozen=True, eq=False)
class ImpliedDo(Expr):
    items: tuple[Expr, ...]
    variable: Name
    bounds: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*self.items, self.variable, *self.bounds)


@dataclass(frozen=True)
class Assignment:
    target: Expr
    value: Expr
    pointer: bool = False  # `=>`


@dataclass(frozen=True)
class Where:
    """A WHERE statement, or with no `action` the start of a construct."""

    mask: Expr
    action: Assignment | None


@dataclass(frozen=True)
class Elsewhere:
    mask: Expr | None


@dataclass(frozen=True)
class Forall:
    """A FORALL statement, or with no `action` the start of a construct."""

    type_spec: str | None
    indices: tuple[Keyword, ...]  # each value is a Triplet
    mask: Expr | None
    action: Assignment | None


@dataclass(frozen=True)
class End:
    construct: OneOf["where", "forall"]


ArraySyntax = Assignment | Where | Elsewhere | Forall | End
