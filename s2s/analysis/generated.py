"""Tell what a pass wrote, in this run or an earlier one, from what the user wrote.

A name that s2s makes starts with PREFIX. A construct that is all its own follows a comment that
ends with `(generated)`.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache

from s2s.analysis.model import (
    Construct,
    Expr,
    Function,
    FunctionName,
    Name,
    Statement,
    Unknown,
    Variable,
)
from s2s.parsers.search_path import SHIM_FOLDER
from s2s.parsers.source import SourceFile

PREFIX = "s2s_"

_NAME = re.compile(rf"{PREFIX}\w*", re.ASCII)
_OFFERS = {
    ".f90": r"(?m)^(?:module|  public) .*",
    ".h": r"\w+\(|\} \w+;|struct \w+|(?<=enum \{)[^}]*",
}
_MARK = re.compile(r"s2s: off\b.*\(generated\)(?: \*/)?\s*$", re.IGNORECASE)


def is_generated(node: Variable | Function | Expr | Construct | str, stem: str = "") -> bool:
    """Whether s2s made the name, a name in the expression, or the whole construct.

    With `stem`, only the names that start with it after the prefix count, or the comments that
    hold it.
    """
    if isinstance(node, Construct):
        source = node.pragma.source
        line = source.line_start(node.pragma.start)
        mark = _MARK.search(source.text, source.line_start(max(line - 1, 0)), line)
        return bool(mark and stem in mark[0].lower())
    if isinstance(node, Expr):
        return any(is_generated(each, stem) for each in map(_name_of, node.walk()))
    return (node if isinstance(node, str) else node.name).lower().startswith(PREFIX + stem)


def _name_of(node: Expr) -> str:
    match node:
        case Name():
            return node.variable.name
        case FunctionName():
            return node.name
    return node.text if isinstance(node, Unknown) else ""  # such as a call of a shim's function


def uses_generated(statement: Statement, stem: str = "") -> bool:
    """Whether its own expressions, those of its clauses included, hold such a name."""
    return any(is_generated(each, stem) for each in statement.expressions)


def stem_of(name: str) -> str:
    return name.removeprefix(PREFIX)


@lru_cache(maxsize=4096)
def generated_names(source: SourceFile) -> frozenset[str]:
    """All in the file, in lower case, also those in comments and in arms that are not taken."""
    return frozenset(_NAME.findall(source.text.lower()))


@cache
def shim_names(*stems: str) -> frozenset[str]:
    """What the shims offer whose files start with one of the stems, or what they all offer."""
    files = [each for each in SHIM_FOLDER.iterdir() if each.name.startswith(stems or PREFIX)]
    offered = (
        line
        for each in files
        if each.suffix in _OFFERS
        for line in re.findall(_OFFERS[each.suffix], each.read_text().lower())
    )
    return frozenset(_NAME.findall(" ".join(offered)))
