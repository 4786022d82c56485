"""Names that a new `block` would capture.

gfortran takes an undeclared variable that first appears in a block for the block's own, and a
function that is declared only by its type for a variable.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.parsers.brackets import STRING, closing
from s2s.parsers.fortran.syntax import Statement
from s2s.rewrites.workshare.site import Site

_PROCEDURES = ("program", "subroutine", "function", "module procedure")
# Strings, fypp's substitutions, a construct's name, numbers, operators, components and keywords.
_NO_NAME = re.compile(
    rf"\w?(?:{STRING})|\$\{{.*?\}}\$|^\w+\s*:|\b\d\w*|(?<=\.)[a-z]+(?=\.)|%\s*\w+"
    r"|(?<=[(,])\s*\w+\s*(?==[^=]|::)",
    re.IGNORECASE,
)
_OPERAND = re.compile(r"(?:(?<=[-+*/=<>(\[,:.])\s*|\b(?=\w+\s*=))([a-z]\w*)\s*(\(?)", re.IGNORECASE)


def first_mentioned_in(site: Site) -> list[str]:
    """Such variables, and a call of each such function."""
    first = site.construct.first
    try:
        scope = site.scope_at(first)
    except Unresolved:
        return []
    around = [scope]
    while around[-1].host and around[-1].unit.kind not in _PROCEDURES:
        around.append(around[-1].host)
    earlier = _operands(
        each
        for each in (place.statement for outer in around for place in outer.unit.body)
        if each.index < first.index and not (each.openmp_only or each.branches)
    )
    return [
        text
        for key, text in _operands(site.construct.body).items()
        if key not in earlier and _is_captured(scope, text)
    ]


def _operands(statements: Iterable[Statement]) -> dict[str, str]:
    """The text of each, by its name and the parenthesis that may follow it."""
    found: dict[str, str] = {}
    for text in (each.text for each in statements if each.kind == "code"):
        for match in _OPERAND.finditer(_NO_NAME.sub(lambda other: "?" * len(other[0]), text)):
            end = closing(text, match.end() - 1) + 1 if match[2] else match.end(1)
            if end:
                found.setdefault(match[1].lower() + match[2], text[match.start(1) : end])
    return found


def _is_captured(scope: Scope, text: str) -> bool:
    name, is_called, _ = (part.strip() for part in text.partition("("))
    try:
        symbol = scope.lookup(name.lower())
    except Unresolved:
        return False
    if scope.macros(name) or symbol.category != "variable":
        return False
    if is_called:
        is_substring = ":" in text and bool(symbol.type and symbol.type.base == "character")
        return bool(symbol.declarations) and not (symbol.dimensions or is_substring)
    return (
        symbol.has("implicit") and symbol.storage in ("local", "saved") and not symbol.declarations
    )
