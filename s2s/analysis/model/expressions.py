"""Expressions. Parentheses are not nodes, and C's macros are expanded."""

from __future__ import annotations

from dataclasses import dataclass

from s2s.analysis.model.data import Expr, Type, Variable
from s2s.analysis.model.routines import Routine
from s2s.parsers.source import Span


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Expr):
    value: int | float | None  # None: a string, or another value that is not a plain number


@dataclass(frozen=True, eq=False, repr=False)
class Name(Expr):
    variable: Variable

    @property
    def named(self) -> Variable:
        return self.variable


@dataclass(frozen=True, eq=False, repr=False)
class FunctionName(Expr):
    """A function that is called, or anywhere else one whose address is taken."""

    name: str  # as its definition spells it
    key: str  # see Function.key; "" for a Fortran intrinsic
    # As Function's. `system`: from a system header. `by signature`: a call of it that is given
    # other arguments may mean something else, or cannot be spelled.
    attributes: frozenset[str] = frozenset()
    routine: Routine | None = None  # what it does, where its name does not tell
    dummies: tuple[str, ...] = ()  # as the caller's interface names them; the body may differ


@dataclass(frozen=True, eq=False, repr=False)
class Member(Expr):
    """`base.name` or `base%name`. `p->name` is a member of `Index(p, ())`."""

    base: Expr
    name: str
    member: Variable | None

    @property
    def root(self) -> Variable | None:
        return self.base.root

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.base,)


@dataclass(frozen=True, eq=False, repr=False)
class Index(Expr):
    """`base[i]` or `base(i, j)`; with no subscripts, `*base`."""

    base: Expr
    subscripts: tuple[Expr, ...]
    lacks_leading_name: bool = False  # C: `(a)[i]` or `2[a]`, which a macro may hide

    @property
    def root(self) -> Variable | None:
        return self.base.root

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.base, *self.subscripts)


@dataclass(frozen=True, eq=False, repr=False)
class Range(Expr):
    """A subscript: `lower:upper:stride` in Fortran, `lower:length:stride` in a C clause."""

    lower: Expr | None = None
    upper: Expr | None = None
    length: Expr | None = None
    stride: Expr | None = None

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(part for part in (self.lower, self.upper, self.length, self.stride) if part)


@dataclass(frozen=True, eq=False, repr=False)
class Operation(Expr):
    """Operators are spelled as in C (`&&`, `!`, `!=`), with Fortran's `**` and `//`.

    Also: `&` with one operand (address of), `?:`, `,`, `cast` (to `type`), and `{}` for an
    initialiser list or a constructor. An operator that the user defined is an `Unknown`.
    """

    operator: str
    operands: tuple[Expr, ...]
    designators: tuple[str, ...] = ()  # `{}`: a member for each operand, "" for none, "?" if deeper

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.operands


@dataclass(frozen=True, eq=False, repr=False)
class SizeOf(Expr):
    """`sizeof` or `_Alignof`. `operand` is not evaluated, so it is not among the children."""

    measured: Type
    operand: Expr | None = None
    alignment: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Assign(Expr):
    """`operator` is `=`, `+=` and the like, or `=>`; or `++` or `--`, whose value is 1."""

    target: Expr
    value: Expr
    operator: str = "="

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.target, self.value)


@dataclass(frozen=True, eq=False, repr=False)
class Call(Expr):
    """A call; indirect unless `callee` is a `FunctionName`.

    These Fortran statements are calls of intrinsics: allocate, deallocate, nullify, and
    read, write (print too) and the other input and output statements.
    """

    callee: Expr
    arguments: tuple[Expr, ...]
    keywords: tuple[str | None, ...] = ()  # Fortran: one for each argument, or none at all
    argument_list: Span | None = None  # between the parentheses; None without, or in a macro

    @property
    def name(self) -> str | None:
        return self.callee.name if isinstance(self.callee, FunctionName) else None

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.callee, *self.arguments)


@dataclass(frozen=True, eq=False, repr=False)
class Unknown(Expr):
    """Not understood: it may do anything. `parts` are the names seen in it."""

    parts: tuple[Expr, ...] = ()
    acts_as: Call | None = None  # for `call x%f(...)`: same effects, but not text to edit

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.parts
