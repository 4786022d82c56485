"""Parse Fortran expressions, and the statements of array syntax."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s2s.parsers.brackets import closing, find_top
from s2s.parsers.depth import MAX_BRACKETS, MAX_TERMS, TOO_MANY_TERMS
from s2s.parsers.fortran.forms import is_assignment
from s2s.parsers.fortran.outline import SUBSTITUTION
from s2s.parsers.fortran.syntax import (
    Apply,
    ArraySyntax,
    Assignment,
    Component,
    Constructor,
    Elsewhere,
    End,
    Expr,
    Forall,
    FortranSyntaxError,
    ImpliedDo,
    Keyword,
    Literal,
    Name,
    Operation,
    Parenthesised,
    PastLimit,
    Triplet,
    Where,
)
from s2s.parsers.grammars import load_grammar

if TYPE_CHECKING:
    from lark import Lark, Tree

RELATIONS = {".eq.": "==", ".ne.": "/=", ".lt.": "<", ".le.": "<=", ".gt.": ">", ".ge.": ">="}
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_CONSTRUCT_NAME = re.compile(r"\w+\s*:(?!:)\s*")
_MASKED = re.compile(r"(where|forall|else\s*where)\s*(?=\()", re.IGNORECASE)
_BARE = re.compile(r"(?:end\s*(where|forall)|else\s*where)\s*\w*", re.IGNORECASE)


def parse_expression(text: str, start: int = 0, end: int | None = None) -> Expr:
    """Parse `text[start:end]`. Spans are those of the whole text."""
    piece = text[start:end].strip()
    if _NAME.fullmatch(piece):
        start = text.index(piece, start)
        return Name(text, start, start + len(piece), piece.lower())
    return _parse(text, start, end, "expression")[0]


def parse_arguments(text: str, start: int = 0, end: int | None = None) -> tuple[Expr, ...]:
    """A list as it stands between the brackets of a call or an array reference."""
    return _parse(text, start, end, "arguments")


def parse_array_syntax(text: str) -> ArraySyntax | None:
    """None if the statement is of another kind. All spans are spans of `text`."""
    text = text.rstrip()
    masked = SUBSTITUTION.sub(lambda match: "x" * len(match[0]), text)
    start = len(text) - len(text.lstrip())
    if _is_free_form_assignment(masked[start:]):
        return _assignment(text, start)
    if name := _CONSTRUCT_NAME.match(masked, start):
        start = name.end()
    if bare := _BARE.fullmatch(masked, start):
        return (
            End("where" if bare[1].lower() == "where" else "forall") if bare[1] else Elsewhere(None)
        )
    head = _MASKED.match(masked, start)
    if not head:
        return None
    opening, close = head.end(), closing(text, head.end())
    if close < 0:
        raise FortranSyntaxError("a bracket is not closed")
    if head[1].lower().startswith("else"):
        return Elsewhere(parse_expression(text, opening + 1, close))
    action = _assignment(text, close + 1) if text[close + 1 :] else None
    if head[1].lower() == "where":
        return Where(parse_expression(text, opening + 1, close), action)
    return Forall(*parse_concurrent_header(text, opening + 1, close), action)


def parse_concurrent_header(
    text: str, start: int, end: int
) -> tuple[str | None, tuple[Keyword, ...], Expr | None]:
    """Type, indices and mask in `text[start:end]`, from a FORALL or DO CONCURRENT."""
    type_spec = None
    colons = find_top(text[start:end], ":")
    if colons and text.startswith("::", start + colons[0]):
        type_spec, start = text[start : start + colons[0]].strip(), start + colons[0] + 2
    items = list(_parse(text, start, end, "arguments"))
    mask = items.pop() if items and not isinstance(items[-1], Keyword | Triplet) else None
    indices = tuple(item for item in items if isinstance(item, Keyword) and _is_range(item.value))
    if not indices or len(indices) < len(items):
        raise FortranSyntaxError("each index needs the form `name = lower:upper`")
    return type_spec, indices, mask


def _is_range(value: Expr) -> bool:
    return isinstance(value, Triplet) and bool(value.lower and value.upper)


def _is_free_form_assignment(text: str) -> bool:
    return is_assignment(text) and not re.match(r"[\w$]+[ \t]+[\w$]", text)


def _assignment(text: str, start: int) -> Assignment:
    signs = find_top(text[start:], "=")
    if not signs:
        raise FortranSyntaxError("an assignment was expected")
    sign = start + signs[0]
    pointer = text.startswith("=>", sign)
    target = parse_expression(text, start, sign)
    if not isinstance(target, Name | Component | Apply):
        raise FortranSyntaxError(f"`{target.text}` cannot be assigned to")
    return Assignment(target, parse_expression(text, sign + 1 + pointer, len(text)), pointer)


@cache
def _parser() -> Lark:
    return load_grammar(Path(__file__).with_suffix(".lark"), start=["expression", "arguments"])


@lru_cache(maxsize=4096)
def _tree(text: str, rule: str) -> Tree[Any]:
    from lark import UnexpectedInput

    if text.count("(") + text.count("[") > MAX_BRACKETS and _nesting(text) > MAX_BRACKETS:
        raise PastLimit(f"brackets are nested more than {MAX_BRACKETS} deep")
    try:
        return _parser().parse(text, rule)
    except UnexpectedInput as error:
        if substitution := SUBSTITUTION.search(text):
            raise FortranSyntaxError(f"`{substitution[0]}` is a fypp substitution") from None
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = text[error.pos_in_stream or 0 :].strip()
        cause = f"`{text.strip()}` is incomplete" if at_end else f"cannot read `{rest[:30]}`"
        raise FortranSyntaxError(cause if text.strip() else "an expression is missing") from None


def _nesting(text: str) -> int:
    depth = deepest = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        deepest = max(deepest, depth)
    return deepest


def _parse(whole: str, start: int, end: int | None, rule: str) -> tuple[Expr, ...]:
    """Build nodes from the leaves up, without recursion: a long sum is a deep tree."""
    root = _tree(whole[start:end], rule)
    trees = [root]
    for tree in trees:
        trees += [child for child in tree.children if hasattr(child, "data")]
    builder = _Builder(whole, start)
    built: dict[int, Expr] = {}
    terms: dict[int, int] = {}
    for tree in reversed(trees[1:]):
        deepest = max(terms.get(id(child), 1) for child in tree.children)
        terms[id(tree)] = deepest + (tree.data == "operation")
        if terms[id(tree)] > MAX_TERMS:
            raise PastLimit(TOO_MANY_TERMS)
        parts = [built.get(id(child), child) for child in tree.children]
        built[id(tree)] = getattr(builder, tree.data)(*parts)
    return tuple(built[id(child)] for child in root.children)


class _Builder:
    """One method for each rule of the grammar. A part is a node, a token or None."""

    def __init__(self, whole: str, shift: int) -> None:
        self.whole, self.shift = whole, shift

    def span(self, first: Any, last: Any) -> tuple[str, int, int]:
        start = first.start if isinstance(first, Expr) else first.start_pos + self.shift
        end = last.end if isinstance(last, Expr) else last.end_pos + self.shift
        return self.whole, start, end

    def name(self, token: Any) -> Expr:
        return Name(*self.span(token, token), token.lower())

    def literal(self, token: Any) -> Expr:
        return Literal(*self.span(token, token), token.type.lower())

    def component(self, base: Expr, name: Any) -> Expr:
        return Component(*self.span(base, name), base, name.lower())

    def apply(self, base: Expr, *parts: Any) -> Expr:
        return Apply(*self.span(base, parts[-1]), base, parts[1:-1])

    def keyword(self, name: Any, value: Expr) -> Expr:
        return Keyword(*self.span(name, value), name.lower(), value)

    def triplet(self, *parts: Any) -> Expr:
        present = [part for part in parts if part is not None]
        return Triplet(*self.span(present[0], present[-1]), parts[0], parts[2], parts[4])

    def operation(self, *parts: Any) -> Expr:
        operator = parts[-2].lower()
        operands = (*parts[:-2], parts[-1])
        return Operation(
            *self.span(parts[0], parts[-1]), RELATIONS.get(operator, operator), operands
        )

    def parenthesised(self, opening: Any, inner: Expr, close: Any) -> Expr:
        return Parenthesised(*self.span(opening, close), inner)

    def constructor(self, opening: Any, type_spec: Any, *parts: Any) -> Expr:
        type_spec = type_spec and type_spec[:-2].strip()
        return Constructor(*self.span(opening, parts[-1]), type_spec, parts[:-1])

    def group(self, opening: Any, *parts: Any) -> Expr:
        span, items = self.span(opening, parts[-1]), parts[:-1]
        controls = [n for n, item in enumerate(items) if isinstance(item, Keyword)]
        if not controls and len(items) == 2 and all(map(_is_signed_constant, items)):
            return Literal(*span, "complex")
        if len(controls) != 1 or len(items) - controls[0] not in (2, 3):
            raise FortranSyntaxError(f"cannot read `{self.whole[span[1] : span[2]][:30]}`")
        control = items[controls[0]]
        variable = Name(self.whole, control.start, control.start + len(control.name), control.name)
        bounds = (control.value, *items[controls[0] + 1 :])
        return ImpliedDo(*span, items[: controls[0]], variable, bounds)


def _is_signed_constant(part: Expr) -> bool:
    if isinstance(part, Operation) and len(part.operands) == 1:
        part = part.operands[0]
    return isinstance(part, Literal | Name)
