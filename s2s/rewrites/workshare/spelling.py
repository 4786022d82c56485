"""Pieces of Fortran text: the templates' macros, the user's own words, and integer arithmetic."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, Atom, reads_of
from s2s.emit.layout import verbatim
from s2s.emit.layout.text import unmarked
from s2s.emit.templating import Template
from s2s.parsers.brackets import splice
from s2s.parsers.fortran.syntax import Expr


class Fragments(Template):
    """What its macros return has no blank lines, and no final newline."""

    def _call(self, macro: str, values: tuple[Any, ...], named: dict[str, Any]) -> str:
        return lines(*super()._call(macro, values, named).split("\n"))


spell = Fragments("workshare/expressions")
statement = Fragments("workshare/statements")


def lines(*texts: str) -> str:
    return "\n".join(text.rstrip(" ") for text in texts if text.strip(" "))


@dataclass(frozen=True)
class Code:
    """Fortran text, and what evaluating it reads."""

    text: str
    reads: tuple[Access, ...] = ()


def reads_in(codes: Iterable[Code]) -> tuple[Access, ...]:
    return tuple(access for code in codes for access in code.reads)


Splice = tuple[int, int, str]


def spliced(expr: Expr, splices: Iterable[Splice] = ()) -> str:
    """The user's text for `expr`, with spans of it replaced."""
    return splice(expr.whole, expr.start, expr.end, splices, kept=_own)


def _own(text: str) -> str:
    if not re.search("['\"]", text):
        text = re.sub(r"\s+", " ", text)  # continued lines leave runs of blanks
    return verbatim(text) if text else ""


def show(value: Affine) -> str:
    # Terms that add come first, and 64-bit ones before those, so that the sum is done in 64 bits.
    terms = sorted(value.terms, key=lambda term: (term[1] < 0, not term[0].wide))
    signed = [
        (factor, atom.text if abs(factor) == 1 else spell.product([abs(factor), atom.text]))
        for atom, factor in terms
    ]
    if value.offset or not signed:
        leads = bool(signed) and signed[0][0] < 0 < value.offset
        signed.insert(0 if leads else len(signed), (value.offset, str(abs(value.offset))))
    (sign, first), *rest = signed
    head = f"-{first}" if sign < 0 else first
    return head + "".join(f" {'-' if sign < 0 else '+'} {text}" for sign, text in rest)


def show_wide(value: Affine) -> str:
    return show(value) if value.is_wide else str(spell.wide(show(value)))


def show_factor(value: Affine) -> str:
    """In parentheses, unless it is one name or number."""
    is_simple = (value.constant or 0) > 0 or (
        not value.offset and [factor for _, factor in value.terms] == [1]
    )
    return show(value) if is_simple else spell.group(show(value))


def derived(
    text: str, parts: Sequence[Affine], *, linear: bool = False, wide: bool = True
) -> Affine:
    """An integer that `text` computes from `parts`."""
    varies = frozenset(index for part in parts for index in part.varies)
    wide = wide and any(part.is_wide for part in parts)
    return Affine.of(Atom(key_of(text), text, reads_of(parts), varies, linear, wide=wide))


def key_of(text: str, *, keep_case: bool = False) -> str:
    plain = unmarked(text)
    if re.search("['\"]", plain):
        return plain
    return plain.replace(" ", "") if keep_case else plain.replace(" ", "").lower()


def times(one: Affine, other: Affine, *, linear: bool = False) -> Affine:
    if one.constant is not None:
        return other * one.constant
    if other.constant is not None:
        return one * other.constant
    text = spell.product([show_factor(one), show_factor(other)])
    return derived(text, [one, other], linear=linear)


def quotient(above: Affine, below: Affine) -> Affine:
    """Rounded towards 0. gfortran warns of constants whose division leaves a remainder."""
    if _may_be_constant(above) and _may_be_constant(below):
        rest = intrinsic("mod", above, below)
        above = derived(spell.group(show(above - rest)), [above, rest])
    return derived(spell.quotient(show_factor(above), show_factor(below)), [above, below])


def _may_be_constant(value: Affine) -> bool:
    return not value.varies and all(
        read.what == "shape" and all(each.upper for each in read.names[-1].type.shape)
        for read in value.reads
    )


def widened(value: Affine) -> Affine:
    """The same value as a 64-bit integer."""
    if value.is_wide:
        return value
    text = show_wide(value)
    return Affine.of(Atom(key_of(text), text, value.reads, value.varies, wide=True))


def intrinsic(name: str, *arguments: Affine | int) -> Affine:
    """`min`, `max`, `mod` or `modulo`, whose arguments have to be of one kind."""
    wide = [widened(Affine.of(each)) for each in arguments]
    return derived(spell.call(name, *map(show, wide)), wide)
