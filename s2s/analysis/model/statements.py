"""The statement tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from s2s.analysis.model.data import Expr, Variable
from s2s.parsers.conditionals import Arms
from s2s.parsers.source import Span
from s2s.parsers.trees import Node

if TYPE_CHECKING:
    from s2s.parsers.directives import Directive


@dataclass(frozen=True, eq=False, repr=False)
class Statement(Node["Statement"]):
    """`span` runs from its first character to its last: `;`, `}` or the end of `end do`."""

    span: Span = field(kw_only=True)
    # It starts or ends inside a macro's expansion or an included file, and `span` covers that
    # whole macro call or include line: no text may be put before, after or in place of it.
    from_macro: bool = field(default=False, kw_only=True)
    # Its condition: the unsettled arms around it. `conditionals.imply` tells whether one statement
    # is compiled whenever another is. The text of a C arm not taken is an `Opaque`.
    arms: Arms = field(default=(), kw_only=True)
    # Under other macro settings its own text, children aside, may do something else.
    uncertain: bool = field(default=False, kw_only=True)
    # What it may then use besides: `u`, where `DUMP(u)` gives no text in this build.
    may_name: tuple[Expr, ...] = field(default=(), kw_only=True)
    # It starts and ends in different arms of `#if`, settled or not, so it cannot be enclosed.
    straddles: bool = field(default=False, kw_only=True)

    @property
    def children(self) -> tuple[Statement, ...]:
        return ()

    @property
    def expressions(self) -> tuple[Expr, ...]:
        """Its own, without those of its children."""
        return ()

    def nodes(self) -> Iterator[Expr]:
        """Every node of its own expressions."""
        return (node for expression in self.expressions for node in expression.walk())

    def all_nodes(self) -> Iterator[Expr]:
        """Those of the statements below it too."""
        return (node for statement in self.walk() for node in statement.nodes())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.span!r})"


@dataclass(frozen=True, eq=False, repr=False)
class Block(Statement):
    """A list of statements; the body of every other statement is one.

    `delimited`: more statements may be put among these. It is false only for a C body without
    braces. `span` includes C's braces, or `block` and `end block` (or `associate`); for other
    Fortran bodies it runs from the end of the opening statement to the start of the closing one.
    The action of Fortran's one-line `if` is not delimited either.
    """

    statements: tuple[Statement, ...]
    delimited: bool = True

    @property
    def children(self) -> tuple[Statement, ...]:
        return self.statements


@dataclass(frozen=True, eq=False, repr=False)
class Evaluate(Statement):
    """An assignment, a call or another expression; with None, `;` or `continue` (Fortran)."""

    expression: Expr | None

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.expression,) if self.expression else ()


@dataclass(frozen=True, eq=False, repr=False)
class Declaration(Statement):
    """Also, with no variables, a typedef, `use`, `implicit`, an interface block and the like."""

    variables: tuple[Variable, ...]

    @property
    def expressions(self) -> tuple[Expr, ...]:
        parts: list[Expr | None] = []
        for variable in self.variables:
            parts += *variable.type.bounds, variable.initialiser
        return tuple(part for part in parts if part)


@dataclass(frozen=True, eq=False, repr=False)
class Branch(Statement):
    """`if`: one body, or two with `else`; an `else if` is a Branch in the second body.

    `switch` is C's, with one body that holds `Label`s. `select` and `where` are Fortran's, with
    a body for each arm.
    """

    kind: Literal["if", "switch", "select", "where"]
    conditions: tuple[Expr, ...]
    bodies: tuple[Block, ...]
    has_default: bool = False  # of a `select`

    @property
    def children(self) -> tuple[Statement, ...]:
        return self.bodies

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return self.conditions


@dataclass(frozen=True)
class Counter:
    """A loop's header in canonical form. The body may still assign to any of its parts."""

    index: Variable
    first: Expr
    limit: Expr
    step: Expr | None = None  # None: 1
    inclusive: bool = True  # whether `limit` itself is reached: false for `<`, `>` and `!=`
    down: bool = False  # C: `step` is subtracted. In Fortran `step` carries its own sign.


@dataclass(frozen=True, eq=False, repr=False)
class Loop(Statement):
    """Any loop. `do concurrent` and `forall` with several indices are nested loops."""

    body: Block
    counter: Counter | None = None
    setup: Statement | None = None  # the first clause of C's `for`
    controls: tuple[Expr, ...] = ()  # all other expressions of the header, bounds included
    name: str | None = None  # Fortran's construct name
    concurrent: bool = False  # `do concurrent` or `forall`, whose index is its own
    parenthesised: bool = False  # C: its setup or its test starts with `(`, as in `(i) = 0`

    @property
    def children(self) -> tuple[Statement, ...]:
        return (self.setup, self.body) if self.setup else (self.body,)

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return self.controls


@dataclass(frozen=True, eq=False, repr=False)
class Jump(Statement):
    """Fortran's `exit` is "break" and `cycle` is "continue". A computed `goto` has no label."""

    kind: Literal["return", "break", "continue", "goto", "stop"]
    label: str | None = None  # or a construct name
    value: Expr | None = None

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.value,) if self.value else ()


@dataclass(frozen=True, eq=False, repr=False)
class Label(Statement):
    """Control may arrive here from elsewhere. The labelled statement is the next in the block."""

    name: str  # "case" for `case` and `default`


@dataclass(frozen=True)
class Clause:
    """An OpenMP clause with its names resolved. A directive's own list is the clause ""."""

    name: str
    modifiers: tuple[str, ...] = ()  # what stands before the `:`, such as ("always", "to")
    items: tuple[Expr, ...] = ()  # its list, or its expression; sections have `Range` subscripts
    words: tuple[str, ...] = ()  # arguments that are keywords: `static`, `none`, `tofrom`
    extras: tuple[Expr, ...] = ()  # other expressions: a chunk size, a step, an alignment
    text: str = ""  # the whole clause in the user's words, on one line
    span: Span | None = None  # None in `_Pragma`, or where a front end does not know it


@dataclass(frozen=True, eq=False, repr=False)
class Construct(Statement):
    """An OpenMP directive and what it governs; a standalone or declarative one has no `body`."""

    name: str  # lower case with single spaces: "target enter data", "target teams distribute"
    directive: Directive  # as the user wrote it; for one made by a macro, as expanded
    clauses: tuple[Clause, ...]
    pragma: Span  # the directive alone, without its line end; for `_Pragma("...")`, all of that
    body: Block | None = None  # for a loop directive, it holds the loop
    end: Span | None = None  # Fortran's end directive, whose clauses are among `clauses`
    # Fortran: if it is `uncertain`, then only as to whether the directive is compiled.
    has_fixed_words: bool = False

    @property
    def children(self) -> tuple[Statement, ...]:
        return (self.body,) if self.body else ()

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return tuple(item for each in self.clauses for item in (*each.items, *each.extras))

    @property
    def words(self) -> list[str]:
        return self.name.split()

    @property
    def is_kernel(self) -> bool:
        return self.words[0] == "target" and self.body is not None and "data" not in self.words

    @property
    def has_lanes(self) -> bool:
        """GCC lowers `loop` to `simd` as well."""
        return not {"simd", "loop"}.isdisjoint(self.words)

    def named(self, *names: str) -> tuple[Clause, ...]:
        return tuple(each for each in self.clauses if each.name in names)

    def items(self, *clauses: str) -> list[Expr]:
        """Those of all clauses with these names."""
        return [item for each in self.named(*clauses) for item in each.items]

    def listed(self, *clauses: str) -> list[Variable]:
        """The variables that those items start from."""
        return [item.root for item in self.items(*clauses) if item.root]

    @property
    def defaults(self) -> set[str]:
        """What its `default` clauses say."""
        return {word for each in self.named("default") for word in each.words}


@dataclass(frozen=True, eq=False, repr=False)
class Opaque(Statement):
    """Text that was not understood, or not compiled with these macros: it may do anything."""

    reason: str  # a noun phrase: "inline assembly", "code under `#ifdef DEBUG`"
    mentions: tuple[Expr, ...] = ()  # the variables and functions that it names

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return self.mentions
