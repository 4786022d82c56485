"""What a name, a component or `name(...)` in an expression turns out to be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal as OneOf

from s2s.analysis.fortran.symbols import Procedure, Symbol, Value
from s2s.parsers.fortran.syntax import Expr, Triplet

IntrinsicClass = OneOf["elemental", "inquiry", "transformational", "impure"]


@dataclass(frozen=True, slots=True)
class Part:
    """`name` or `name(subscripts)`, between the `%` signs of a designator."""

    symbol: Symbol  # the variable or constant in the first part, a component in the others
    reference: Expr  # the Name or Component: the designator up to here, without these subscripts
    node: Expr  # the same with them
    subscripts: tuple[Expr, ...] | None  # None: there are no parentheses
    rank: int  # of this part alone: its triplets and vector subscripts, or the whole array's


@dataclass(frozen=True, slots=True)
class Designator:
    """A variable or named constant, or a piece of one."""

    value: Value
    parts: tuple[Part, ...]
    substring: Triplet | None = None
    suffix: OneOf["re", "im", "kind", "len"] | None = None  # the last two are scalar inquiries

    @property
    def symbol(self) -> Symbol:
        return self.parts[0].symbol

    @property
    def array_part(self) -> Part | None:
        """The one part whose rank is not zero."""
        return next((part for part in self.parts if part.rank), None)


@dataclass(frozen=True)
class IntrinsicCall:
    value: Value
    name: str  # the generic name: "sqrt" for dsqrt
    category: IntrinsicClass  # "impure": rand, etime and other GNU functions with a state
    arguments: Mapping[str, Expr]  # by the standard's dummy names, without the Keyword nodes


@dataclass(frozen=True)
class UserCall:
    """A function reference or a defined operation. The flags hold for every candidate."""

    value: Value
    symbol: Symbol | None  # None for an operator
    candidates: tuple[Procedure, ...]  # (): an external or library function
    arguments: tuple[Expr, ...]  # as written, with Keyword nodes and without `passed`
    elemental: bool
    pure: bool
    passed: Expr | None = None  # `x` in `x%f(...)`
    dynamic: bool = False  # a pointer, a dummy or an overridable binding: other bodies may run


@dataclass(frozen=True)
class StatementFunctionCall:
    value: Value
    symbol: Symbol
    dummies: tuple[str, ...]
    body: Expr  # read in `symbol.scope`, where the dummies have their types
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class StructureConstructor:
    value: Value
    arguments: tuple[Expr, ...]


Reference = Designator | IntrinsicCall | UserCall | StatementFunctionCall | StructureConstructor
