"""Pieces of Fortran: the user's own words, subscripts, and integer arithmetic."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, Atom, reads_of
from s2s.emit.code import (
    Assign,
    Idioms,
    Joined,
    Piece,
    Variable,
    Verbatim,
    Written,
    call,
    infix,
    printed,
    tight,
    total,
)
from s2s.emit.layout.text import unmarked
from s2s.parsers.fortran.syntax import Expr, Operation

statement = Idioms("array_code/statements")
host = Idioms("array_code/host")

LONG = Variable("long", "integer", role="kind")  # named where it is declared
WIDE = Joined(("integer(", LONG, ")"))


@dataclass(frozen=True)
class Code:
    """Fortran, and what evaluating it reads."""

    text: Piece
    reads: tuple[Access, ...] = ()


def reads_in(codes: Iterable[Code]) -> tuple[Access, ...]:
    return tuple(access for code in codes for access in code.reads)


Splice = tuple[int, int, Piece]


def spliced(expr: Expr, splices: Iterable[Splice] = ()) -> Piece:
    """The user's text for `expr`, with spans of it replaced."""
    parts, done = list[Piece](), expr.start
    for start, end, new in [*sorted(splices, key=lambda each: each[:2]), (expr.end, expr.end, "")]:
        if start > done:
            parts.append(Verbatim(expr.whole[done:start], expr.whole, done))
        parts += new.parts if isinstance(new, Joined) else [new] * bool(new)
        done = end
    operator = expr.operator if isinstance(expr, Operation) else None
    is_arithmetic = operator in ("+", "-", "*", "/", "**")
    return Joined(tuple(parts), not operator, "+" * is_arithmetic)


def listed(items: Iterable[Piece | int], separator: str = ", ") -> Joined:
    pieces = (str(each) if isinstance(each, int) else each for each in items)
    return Joined(tuple(part for each in pieces for part in (separator, each))[1:])


def subscripted(base: Piece, items: Iterable[Piece | int]) -> Piece:
    return Joined((base, "(", tight(listed(items, ",")), ")"))


def triplet(*ends: Piece | int) -> Piece:
    return listed(ends, ":")


def bounds_of(low: Affine, high: Affine) -> Piece:
    return show(high) if low.constant == 1 else triplet(show(low), show(high))


def typed(base: str, kind: Piece | None = None) -> Piece:
    return Joined((base, "(", kind, ")")) if kind else base


def keyword(name: str, value: Piece) -> Piece:
    return Joined((name, "=", value))


def clause(name: str, items: Iterable[Piece | int], modifier: str = "") -> Piece:
    """None at all without items."""
    inner = listed(items)
    return Joined((f"{name}(", modifier and f"{modifier}: ", inner, ")")) if inner.parts else ""


def branch(word: str, *arms: tuple[Piece | None, Piece]) -> Piece:
    """IF or WHERE. The last arm may have no condition."""
    if len(arms) == 1 and isinstance(arms[0][1], Assign | Written):
        return statement.guarded(word, *arms[0])
    return statement.branch(word, arms)


def show(value: Affine) -> Piece:
    # 64-bit terms come first, so that the sum is done in 64 bits.
    terms = sorted(value.terms, key=lambda term: not term[0].wide)
    return total(((atom.text, factor) for atom, factor in terms), value.offset)


def derived(text: Piece, parts: Sequence[Affine], *, linear: bool = False) -> Affine:
    """An integer that `text` computes from `parts`, and that has their kind."""
    varies = frozenset(index for part in parts for index in part.varies)
    wide, default = any(each.is_wide for each in parts), all(each.is_default for each in parts)
    atom = Atom(key_of(text), text, reads_of(parts), varies, linear, wide=wide, default=default)
    return Affine.of(atom)


def key_of(text: Piece, *, keep_case: bool = False) -> str:
    """The same for two expressions that differ only in how they are set."""
    plain = unmarked(printed(text))
    if re.search("['\"]", plain):
        return plain
    return plain.replace(" ", "") if keep_case else plain.replace(" ", "").lower()


def times(one: Affine, other: Affine, *, linear: bool = False) -> Affine:
    if one.constant is not None:
        return other * one.constant
    if other.constant is not None:
        return one * other.constant
    return derived(infix("*", show(one), show(other)), [one, other], linear=linear)


def quotient(above: Affine, below: Affine) -> Affine:
    """Rounded towards 0. gfortran warns of constants whose division leaves a remainder."""
    if above.constant is not None and below.constant:
        return Affine.of(int(above.constant / below.constant))
    if _may_be_constant(above) and _may_be_constant(below):
        above -= intrinsic("mod", above, below)
    return derived(infix("/", show(above), show(below)), [above, below])


def _may_be_constant(value: Affine) -> bool:
    return not value.varies and all(
        read.what == "shape" and all(each.upper for each in read.names[-1].type.shape)
        for read in value.reads
    )


def widened(value: Affine) -> Affine:
    """The same value as a 64-bit integer."""
    if value.is_wide:
        return value
    is_number = (value.constant or 0) > 0 or value.constant == 0
    text = Joined((f"{value.constant}_", LONG)) if is_number else call("int", show(value), LONG)
    return Affine.of(Atom(key_of(text), text, value.reads, value.varies, wide=True))


def of_one_kind(*values: Affine) -> list[Affine]:
    return [*values] if all(each.is_default for each in values) else [*map(widened, values)]


def intrinsic(name: str, *arguments: Affine | int) -> Affine:
    """`min`, `max`, `mod` or `modulo`, whose arguments have to be of one kind."""
    values = of_one_kind(*map(Affine.of, arguments))
    return derived(call(name, *map(show, values)), values)
