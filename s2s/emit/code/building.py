"""Make nodes in their simplest form. Sums come folded and cancelled from analysis/symbolic.py."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from s2s.analysis.expressions import enclosed
from s2s.analysis.model import Expr
from s2s.emit.code.nodes import (
    Call,
    Idiom,
    Joined,
    Lines,
    Operation,
    Piece,
    Real,
    Sum,
    Tight,
    Truth,
    Verbatim,
)
from s2s.parsers.brackets import closing, find_top, parenthesised
from s2s.parsers.source import Language

PRIMARY = 9
_BINDING = {"eqv": 1, "neqv": 1, "||": 2, "&&": 3, "!": 4, "+": 6, "-": 6, "*": 7, "/": 7, "**": 8}
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}
_BINDING |= dict.fromkeys(_COMPARISONS, 5)


def binding(piece: Piece) -> int:
    """How tightly it holds together."""
    match piece:
        case Operation():
            return _BINDING[piece.operator]
        case Sum():
            return _BINDING["+"]
        case Joined():
            return PRIMARY if piece.is_primary else _BINDING.get(piece.like, 0)
        case Tight():
            return binding(piece.inner)
    return PRIMARY


def grouped(piece: Piece, least: int = PRIMARY) -> Piece:
    """In parentheses, if it binds less tightly than `least`."""
    return piece if binding(piece) >= least else Joined(("(", piece, ")"))


def infix(operator: str, *operands: Piece | int) -> Piece:
    """Tests of constants are folded, so the operands must have no side effects."""
    first, *rest = _unsettled(operator, [*map(_piece, operands)])
    if operator in _COMPARISONS and isinstance(first, Real) and isinstance(rest[0], Real):
        return Truth(_COMPARISONS[operator](first.value, rest[0].value))
    own = _BINDING[operator]
    chains = operator in ("||", "&&", "+", "-", "*", "/")
    parts = (grouped(first, own + (not chains)), *(grouped(each, own + 1) for each in rest))
    return Operation(operator, parts) if rest else first


def _unsettled(operator: str, operands: list[Piece]) -> list[Piece]:
    """Those that decide the result."""
    if operator not in ("&&", "||"):
        return operands
    if (decisive := Truth(operator == "||")) in operands:
        return [decisive]
    return [each for each in operands if not isinstance(each, Truth)] or operands[:1]


def negated(test: Piece) -> Piece:
    return Operation("!", (grouped(test),))


def spaced(piece: Piece) -> Piece:
    """A product or a quotient with blanks, for factors that have blanks of their own."""
    return replace(piece, is_spaced=True) if isinstance(piece, Operation) else piece


def cast(type_: str, value: Piece) -> Piece:
    """C's."""
    return Joined((f"({type_})", grouped(value)))


def total(terms: Iterable[tuple[Piece, int]], offset: int = 0) -> Piece:
    """Of integer terms with their factors. It starts with one that adds, if there is one."""
    signed = [
        ("-" if factor < 0 else "+", term if abs(factor) == 1 else infix("*", abs(factor), term))
        for term, factor in sorted(terms, key=lambda each: each[1] < 0)
    ]
    if offset or not signed:
        leads = bool(signed) and signed[0][0] == "-" and offset > 0
        signed.insert(0 if leads else len(signed), ("-" if offset < 0 else "+", str(abs(offset))))
    if len(signed) == 1 and signed[0][0] == "+":
        return signed[0][1]
    return Sum(tuple((sign, grouped(term, _BINDING["*"])) for sign, term in signed))


def real(value: float, language: Language, *, is_operand: bool = False) -> Piece:
    """A double. `is_operand`: it meets another in an operation, so an integer will do."""
    digits = f"{abs(value):.12g}"
    if digits.isdigit() and abs(value) < 2**31 and (is_operand or language != "fortran"):
        text = digits
    elif language == "fortran":
        text = digits.replace("e", "d") if "e" in digits else f"{digits}d0"
    else:
        text = f"{digits}.0" if digits.isdigit() else digits
    literal = Real(text)
    literal.value = float(digits)
    return Sum((("-", literal),)) if value < 0 else literal


def product(*factors: Piece) -> Piece:
    """Of factors that may be taken in any order."""
    kept = tuple(grouped(each, _BINDING["*"]) for each in factors if each != "1")
    return Operation("*", kept) if kept[1:] else kept[0] if kept else "1"


def keyword(name: str, value: Piece) -> Piece:
    return Joined((name, "=", value))


def call(name: str, *arguments: Piece | int | None) -> Call:
    """Arguments that are None are left out."""
    return Call(name, tuple(_piece(each) for each in arguments if each is not None))


def tight(piece: Piece) -> Piece:
    return piece if isinstance(piece, str | Verbatim | Tight) else Tight(piece)


def quoted(expression: Expr, language: Language) -> Piece:
    """An expression of the model, as the user wrote it."""
    is_primary = enclosed(expression, language) == expression.text
    return Joined((Verbatim(expression.text),), is_primary)


def unparsed(text: str) -> Piece:
    """The user's expression, which gets parentheses as any operand."""
    return Joined((Verbatim(text),), is_primary=False)


def operand(text: str, language: Language, *, is_integer: bool = False) -> Piece:
    """The user's expression, in parentheses only where its place needs them."""
    if text.startswith("(") and closing(text, 0) == len(text) - 1 and not find_top(text[1:-1], ","):
        is_arithmetic = is_integer and language == "fortran" and "." not in text
        return Joined((Verbatim(text[1:-1]),), False, "+" * is_arithmetic)
    return Joined((Verbatim(text),), parenthesised(text, language) == text)


def lines(*pieces: Piece) -> Piece:
    """One below the other. No lines at all are the empty string."""
    items = [each for piece in pieces for each in _items(piece)]
    return Lines(tuple(items)) if items[1:] else items[0] if items else ""


def _items(piece: Piece) -> tuple[Piece, ...]:
    return piece.items if isinstance(piece, Lines) else (piece,) if piece else ()


def _piece(value: Piece | int) -> Piece:
    return total((), value) if isinstance(value, int) else value


class Idioms:
    """The macros of one file in templates/, as methods that take nodes and return one.

    A macro whose last parameter is `fn` gets the names of intrinsics from it: `{{ fn.huge }}`.
    """

    def __init__(self, template: str) -> None:
        self._template = template

    def __getattr__(self, macro: str) -> Callable[..., Piece]:
        return lambda *values: Idiom(self._template, macro, _frozen(values))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, tuple | list | Iterator) else value
