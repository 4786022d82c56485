"""The statements that fparser reads: those of which no column is needed.

Each function raises FortranSyntaxError unless the text is such a statement.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from s2s.parsers.fortran.outline import GROUP, SUBSTITUTION, inside, outline
from s2s.parsers.fortran.syntax import FortranSyntaxError


def is_action(text: str) -> bool:
    """Whether it is an executable statement such as CALL, IF or WRITE, and not a macro."""
    try:
        return not SUBSTITUTION.search(text) and bool(_parse("Action_Stmt", text))
    except FortranSyntaxError:
        return False


def use(text: str) -> tuple[str, bool, bool, list[tuple[str, str]]]:
    """The module, whether it is intrinsic, whether ONLY follows, and local and remote names."""
    nature, _, module, separator, listed = _parse("Use_Stmt", text).items
    sides = (str(each).split(" => ") for each in _items(listed))
    names = [(each[0], each[-1]) for each in sides]
    return str(module), str(nature) == "INTRINSIC", "ONLY" in separator, names


def implicit_ranges(text: str) -> Iterator[tuple[str, str, str]]:
    """Each type, with the first and last letter of a range."""
    for spec in _items(_parse("Implicit_Stmt", text).items[0]):
        for first, last in (each.items for each in _items(spec.items[1])):
            yield str(spec.items[0]), first.lower(), (last or first).lower()


def common_members(text: str) -> Iterator[tuple[str, str, str | None]]:
    """The block, name and dimensions of each. The dimensions stay the user's text."""
    shapes = (inside(text, each, 0) for each in re.finditer(GROUP, outline(text)))
    for block, members in _parse("Common_Stmt", re.sub(GROUP, "(1)", outline(text))).items[0]:
        for each in _items(members):
            shape = next(shapes) if each.children else None
            yield str(block or "").lower(), _name(each), shape


def namelist_members(text: str) -> list[str]:
    groups = _parse("Namelist_Stmt", text).items
    return [_name(each) for _, members in groups for each in _items(members)]


def equivalence_sets(text: str) -> list[list[str]]:
    sets = (each.items for each in _items(_parse("Equivalence_Stmt", text).items[1]))
    return [[_name(each) for each in (first, *_items(others))] for first, others in sets]


def data_objects(objects: str) -> Iterator[str]:
    """The variables in a list that a DATA statement gives values."""
    pending = list(_items(_parse("Data_Stmt_Object_List", objects)))
    for each in pending:
        if type(each).__name__ == "Data_Implied_Do":
            pending += _items(each.items[0])
        else:
            yield _name(each)


def _items(node: Any) -> tuple[Any, ...]:
    if type(node).__name__.endswith("_List"):
        return tuple(node.items)
    return (node,) if node else ()


def _name(designator: Any) -> str:
    while designator.children:
        designator = designator.children[0]
    return str(designator).lower()


def _parse(rule: str, text: str) -> Any:
    """What fypp fills in is read as part of a name."""
    from fparser.two.utils import FparserException

    try:
        node = _rule(rule)(SUBSTITUTION.sub("fypp$", text))
    except (FparserException, RecursionError, AssertionError, IndexError, ValueError):
        node = None
    if node is None:
        raise FortranSyntaxError(text)
    return node


@cache
def _rule(name: str) -> Any:
    return next(getattr(each, name) for each in _standards() if hasattr(each, name))


@cache
def _standards() -> tuple[Any, ...]:
    from fparser.two import Fortran2003, Fortran2008
    from fparser.two.parser import ParserFactory

    ParserFactory().create(std="f2008")
    return Fortran2008, Fortran2003
