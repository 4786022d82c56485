"""Spell a formula as floating-point arithmetic, which cannot wrap round."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from s2s.analysis.cost.formulas import ONE, Formula, Pair, Size, Term, Trips, Value
from s2s.emit.code import (
    Piece,
    Sum,
    Variable,
    Verbatim,
    call,
    cast,
    infix,
    operand,
    product,
    real,
)
from s2s.parsers.source import Language
from s2s.rewrites.offload_guard.sure_element import Address


@dataclass(frozen=True)
class Estimates:
    language: Language
    any_rank: bool  # it calls the shim of Fortran 2018
    names: Mapping[Trips, Variable]  # the other counts are written out where they are used

    def of(self, formula: Formula, *, is_operand: bool = False) -> Piece:
        """A double. `is_operand`: it meets another in an operation, so an integer will do."""
        if not formula.terms:
            return real(formula.offset, self.language, is_operand=is_operand)
        terms = sorted(formula.terms, key=lambda each: each[1] < 0)
        is_alone = is_operand and len(terms) == 1 and not formula.offset
        signed = [
            ("-" if factor < 0 else "+", self._term(term, abs(factor), is_alone or at > 0))
            for at, (term, factor) in enumerate(terms)
        ]
        if offset := formula.offset:
            signed.append(("-" if offset < 0 else "+", self._plain(abs(offset))))
        if len(signed) == 1 and signed[0][0] == "+":
            return signed[0][1]
        return Sum(tuple((sign, product(term)) for sign, term in signed))

    def trips(self, trips: Trips, factor: float = 1) -> Piece:
        if trips.step == ONE:
            each = call("s2s_count", self._number(trips.distance + ONE))
        else:
            each = call("s2s_trips", *map(self.of, (ONE, trips.distance, trips.step)))
        return product(self._scaled(trips.entries, factor), each)

    def asked(self, question: str, data: Size | Address, *more: Piece | int | None) -> Piece:
        """Of Fortran data. The shim of Fortran 2018 has other functions for derived types."""
        kind = "object_" * (self.any_rank and data.derived)
        return call(f"s2s_{kind}{question}", self.described(data), *more)

    def described(self, data: Size | Address) -> Piece:
        text = Verbatim(data.text)
        return text if self.any_rank else call(f"s2s_{data.rank}d", text)

    def _term(self, term: Term, factor: float, is_operand: bool) -> Piece:
        match term:
            case Value() if self.language == "fortran":
                value = operand(term.text, "fortran")
                is_bare = is_operand and factor == 1
                return value if is_bare else product(real(factor, "fortran"), value)
            case Value():
                value = cast("double", operand(term.text, "c"))
            case Size():
                value = self.asked("size", term, term.dimension)
            case Trips() if term in self.names:
                value = self.names[term]
            case Trips():
                return self.trips(term, factor)
            case Pair(operator="*"):
                right = self.of(term.right, is_operand=True)
                return product(self._scaled(term.left, factor, is_operand=False), right)
            case Pair(operator="/"):
                divisor = call("s2s_max", self.of(term.right), self.of(ONE))
                return infix("/", self._scaled(term.left, factor), divisor)
            case _:
                assert isinstance(term, Pair)
                value = call(f"s2s_{term.operator}", self.of(term.left), self.of(term.right))
        return product(self._plain(factor), value)

    def _scaled(self, formula: Formula, factor: float, is_operand: bool = True) -> Piece:
        if len(formula.terms) + bool(formula.offset) > 1:
            return product(self._plain(factor), self.of(formula))
        return self.of(formula * factor, is_operand=is_operand)

    def _number(self, formula: Formula) -> Piece:
        """Of any type. C's may be unsigned, so that even `n - 1` could wrap round."""
        is_near = abs(formula.offset) < 100 * (self.language == "fortran") or not formula.offset
        match formula.terms:
            case ((Value(text=text), 1),) if is_near and formula.offset % 1 == 0:
                value, offset = operand(text, self.language), int(formula.offset)
                return infix("-" if offset < 0 else "+", value, abs(offset)) if offset else value
        return self.of(formula)

    def _plain(self, number: float) -> Piece:
        return real(number, self.language, is_operand=True)
