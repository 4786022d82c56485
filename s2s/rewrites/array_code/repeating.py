"""Operands of which each element is asked for many times, as that of `spread` is."""

from __future__ import annotations

from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.syntax import Apply, Constructor, Expr, Operation, Triplet
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.operands import Array
from s2s.rewrites.array_code.reading import ExpressionReader

_CHEAP = (
    "cshift", "eoshift", "reshape", "spread", "transpose",
    "abs", "aimag", "cmplx", "conjg", "dble", "max", "merge", "min", "real",
)  # fmt: skip


def repeated(translator: ExpressionReader, expr: Expr) -> Array:
    """The operand, or a copy of it if its elements are slow to compute."""
    operand = translator.array(expr)
    if not _is_costly(translator, expr):
        return operand
    if translator.base(expr) not in ARITHMETIC:
        raise Refusal(f"a loop would compute each element of `{expr.text}` many times")
    return translator.draft.evaluated(operand, translator.type_like(expr))


def _is_costly(translator: ExpressionReader, expr: Expr) -> bool:
    """Whether an element takes a reduction, a slow operation or a call of its own."""
    if not (translator.rank(expr) and translator.has_elements(expr)):
        return False  # it is computed once already
    meaning, operands = translator.meaning(expr), expr.children
    if isinstance(expr, Constructor):
        return any(isinstance(each, Apply) for each in expr.walk())
    if isinstance(meaning, Designator):
        subscripts = (each for part in meaning.parts for each in part.subscripts or ())
        operands = tuple(each for each in subscripts if not isinstance(each, Triplet))
    elif isinstance(meaning, IntrinsicCall):
        operands = tuple(meaning.arguments.values())
        if meaning.name == "matmul":
            return translator.draft.on_device
        is_modulus = meaning.name == "abs" and translator.base(operands[0]) == "complex"
        if is_modulus or meaning.name not in _CHEAP:
            return True
    elif meaning or _is_slow(translator, expr):
        return True
    return any(_is_costly(translator, each) for each in operands)


def _is_slow(translator: ExpressionReader, expr: Expr) -> bool:
    """A power or an integer division, unless a literal lets the compiler multiply instead."""
    if not isinstance(expr, Operation) or expr.operands[-1].text.isdigit():
        return False
    return expr.operator == "**" or (expr.operator == "/" and translator.base(expr) == "integer")
