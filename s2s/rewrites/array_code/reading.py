"""Where an expression stands, and what the parts of `Translator` may ask of each other."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal as OneOf
from typing import Self

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine
from s2s.analysis.fortran.constants import constant
from s2s.analysis.fortran.model.links import Links
from s2s.analysis.fortran.references import (
    Designator,
    Reference,
)
from s2s.analysis.fortran.symbols import Scope, Symbol
from s2s.analysis.fortran.typing import classify, defined_operation, describe
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece
from s2s.parsers.fortran.syntax import (
    Apply,
    Component,
    Expr,
    Name,
    Operation,
)
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.kinds import Kinds
from s2s.rewrites.array_code.operands import Array, Cuts
from s2s.rewrites.array_code.spelling import Code, key_of, spliced

# What may be taken out of an expression, to be computed before the statement:
#   nothing     it is inside FORALL, or inside something that is evaluated as written
#   reductions  it is a scalar statement
#   needed      also scalars that the statement overwrites or that are slow to compute
#   invariants  also scalar calls of the program's elemental functions, which a mask might guard
Hoisting = OneOf["nothing", "reductions", "needed", "invariants"]


@dataclass(frozen=True)
class ExpressionReader(ABC):
    draft: Draft
    scope: Scope
    hoisting: Hoisting = "nothing"
    written: tuple[Access, ...] = ()  # by the statement
    indices: Mapping[str, Affine] = field(default_factory=dict)  # of FORALL and implied DO
    renames: Mapping[Symbol, Piece] = field(default_factory=dict)
    settled: Mapping[str, int] = field(default_factory=dict)  # `dim` variables, in this branch
    in_target: bool = False

    @property
    def inline(self) -> Self:
        is_inline = self.hoisting == "nothing" and not self.in_target
        return self if is_inline else replace(self, hoisting="nothing", in_target=False)

    @property
    def links(self) -> Links:
        return self.scope.project.analysis(Links)

    def meaning(self, expr: Expr) -> Reference | None:
        if isinstance(expr, Operation):
            return defined_operation(expr, self.scope)
        return classify(expr, self.scope) if isinstance(expr, Name | Component | Apply) else None

    def rank(self, expr: Expr) -> int:
        return describe(expr, self.scope).rank

    def base(self, expr: Expr) -> str:
        return describe(expr, self.scope).type.base

    def dimension(self, dim: Expr) -> int | None:
        return self.settled.get(key_of(dim.text)) or constant(dim, self.scope)

    def type_like(self, expr: Expr) -> Piece:
        """For a declaration."""
        home = self.draft.variables.names.scope
        return Kinds(self.scope, lambda node: self.inline.scalar(node).text, home).type_like(expr)

    def kind_like(self, expr: Expr) -> Piece:
        return Kinds(self.scope, lambda node: self.inline.scalar(node).text).kind_like(expr)

    def have_one_kind(self, one: Expr, other: Expr) -> bool:
        names = {Kinds(self.scope, spliced).kind_name(each) for each in (one, other)}
        kinds = {describe(each, self.scope).type.kind for each in (one, other)}
        return any(len(each) == 1 and None not in each for each in (names, kinds))

    def sliceable(self, expr: Expr) -> Array:
        return self.cuttable(expr, self.array(expr))

    def cuttable(self, expr: Expr, array: Array) -> Array:
        """The array, or a copy of it if it cannot be cut in every way."""
        is_fine = array.cuts == Cuts.ANY
        return array if is_fine else self.draft.evaluated(array, self.type_like(expr))

    def designator(self, expr: Expr) -> Designator:
        meaning = self.meaning(expr)
        if not isinstance(meaning, Designator):
            raise Refusal("it assigns through a function's result")
        return meaning

    def refuse_if_absent(self, expr: Expr, attributes: Sequence[str] = ("optional",)) -> None:
        if self.may_be_absent(expr, attributes):
            raise Refusal(f"the argument `{expr.text}` may be absent")

    def may_be_absent(self, expr: Expr, attributes: Sequence[str] = ("optional",)) -> bool:
        meaning = self.meaning(expr)
        is_whole = isinstance(meaning, Designator) and not isinstance(expr, Apply)
        return is_whole and self.designator(expr).parts[-1].symbol.has(*attributes)

    @abstractmethod
    def scalar(self, expr: Expr) -> Code: ...

    @abstractmethod
    def subscript(self, expr: Expr) -> tuple[Code, Affine]: ...

    @abstractmethod
    def integer(self, expr: Expr) -> Affine: ...

    @abstractmethod
    def array(self, expr: Expr) -> Array: ...

    @abstractmethod
    def vector(self, expr: Expr, *, is_repeated: bool) -> Array: ...

    @abstractmethod
    def has_elements(self, expr: Expr) -> bool: ...
