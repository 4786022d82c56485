"""The conversions that a value goes through, for use at another point."""

from __future__ import annotations

from dataclasses import replace

from s2s.analysis.c.types import BASIC_WORDS
from s2s.analysis.expressions import is_cast, widened
from s2s.analysis.model import Expr, Name, Operation, Type
from s2s.analysis.places import NUMBERS
from s2s.analysis.refusal import Refusal
from s2s.parsers.source import Language

_ALWAYS_KNOWN = {*BASIC_WORDS, "*", "const", "size_t", "std", "::", "bool"}


def converted(value: Expr, node: Name, language: Language) -> Expr:
    """`value` in the place of the variable that it was given to."""
    wanted, given = node.type, value.type
    if wanted.kind == "integer" and given.kind in ("integer", "unknown"):
        size, had = wanted.size or 4, given.size or 4
        if size > had:
            return widened(value, language, "unsigned" in wanted.qualifiers)
        if size >= min(had, 4):
            return value
    elif wanted.kind == "pointer" and wanted.target and given.target:
        is_same_class = wanted.target.record and wanted.target.record is given.target.record
        is_alike = is_same_class or wanted.target.spelling == given.target.spelling
        if is_alike or _is_deduced(wanted, given):
            return value
    elif wanted.kind == "unknown" or (wanted.kind, wanted.size) == (given.kind, given.size):
        return value
    raise Refusal(f"`{node.text}` is converted from `{value.text}`")


def names_a_type(node: Expr) -> bool:
    """Whether it is a cast to a type that may be out of sight elsewhere."""
    return is_cast(node) and not _ALWAYS_KNOWN.issuperset(node.type.spelling.split())


def basic_cast(cast: Expr, is_estimate: bool) -> Expr:
    """One to the same integer type in basic words, yet without its operand."""
    type_ = cast.type
    basic = {4: "int", 8: "long"}.get(type_.size or 0) if type_.kind == "integer" else None
    if not basic or (type_.configurable and not is_estimate):
        raise Refusal(f"the type in `{cast.text}` has no name here")
    spelling = "unsigned " * ("unsigned" in type_.qualifiers) + basic
    return Operation("cast", (), text="", type=replace(type_, spelling=spelling))


def _is_deduced(wanted: Type, given: Type) -> bool:
    """Whether a pointer to a template's parameter is given a pointer to that very number."""
    one, other = wanted.target or wanted, given.target or given
    is_number = one.kind in NUMBERS and (one.kind, one.size) == (other.kind, other.size)
    return is_number and "generic" in one.qualifiers
