"""The ways in which two different names can stand for the same memory."""

from __future__ import annotations

from s2s.analysis.arrays.accesses import Access, Generated, Link, Span
from s2s.analysis.arrays.affine import Affine
from s2s.analysis.fortran.references import Designator, Part
from s2s.analysis.fortran.symbols import Symbol, Type
from s2s.analysis.fortran.typing import classify
from s2s.parsers.fortran.syntax import Apply, Component, Name

Path = tuple[Link, ...]


def origin(path: Path) -> Path:
    """The path with associate names replaced by (at least) what they select."""
    selected = selection(path[0].symbol)
    return origin((*map(_selected, selected.parts), *path[1:])) if selected else path


def selection(name: Symbol | Generated) -> Designator | None:
    """The variable that an associate name stands for."""
    if isinstance(name, Generated) or not isinstance(name.selector, Name | Component | Apply):
        return None
    assert name.scope.host
    selected = classify(name.selector, name.scope.host)
    return selected if isinstance(selected, Designator) else None


def _selected(part: Part) -> Link:
    """Only literal subscripts are kept: variables may have changed since the association."""
    subscripts = tuple(
        Affine.of(int(each.text)) if each.text.isdigit() else Span()
        for each in part.subscripts or ()
    )
    return Link(part.symbol, subscripts or None)


def share_storage(one: Access, other: Access) -> bool:
    """Through associate names, EQUIVALENCE, two views of a common block, or a Cray pointer."""
    if not isinstance(one.root, Symbol) or not isinstance(other.root, Symbol):
        return False
    if one.root == other.root:
        return _names_a_parent_type(one.path, other.path)
    mine, theirs = origin(one.path), origin(other.path)
    first, second = mine[0].symbol, theirs[0].symbol
    assert isinstance(first, Symbol) and isinstance(second, Symbol)
    if first == second:
        return _names_a_parent_type(mine, theirs) or not any(map(_differ, mine, theirs))
    if first.has("cray pointee") or second.has("cray pointee"):
        return True
    if first.has("equivalence") and second in first.scope.equivalents(first):
        return True
    if first.has("equivalence") or second.has("equivalence"):  # a set may run on through a block
        return bool(_blocks(first) & _blocks(second))
    same_block = first.common is not None and first.common == second.common
    return same_block and first.scope.unit is not second.scope.unit


def _blocks(symbol: Symbol) -> set[str]:
    mates = symbol.scope.equivalents(symbol) if symbol.has("equivalence") else set()
    return {each.common for each in (symbol, *mates) if each.common is not None}


def _differ(mine: Link, theirs: Link) -> bool:
    pairs = zip(mine.subscripts or (), theirs.subscripts or (), strict=False)
    return mine.symbol != theirs.symbol or any(
        isinstance(one, Affine) and isinstance(other, Affine) and bool((one - other).constant)
        for one, other in pairs
    )


def _names_a_parent_type(mine: Path, theirs: Path) -> bool:
    """`child%base%x` is `child%x`: the paths part at a parent component, yet may meet."""
    for at, links in enumerate(zip(mine, theirs, strict=False)):
        if links[0].symbol != links[1].symbol:
            parents = [_is_parent_component(link) for link in links]
            ends = {mine[-1].symbol, theirs[-1].symbol}
            whole = any(_holds_components(end) for end in ends)
            return at > 0 and any(parents) and (len(ends) == 1 or whole)
    return False


def _is_parent_component(link: Link) -> bool:
    symbol = link.symbol
    return isinstance(symbol, Symbol) and bool(symbol.type and symbol.type.name == symbol.name)


def _holds_components(symbol: Symbol | Generated) -> bool:
    return isinstance(symbol, Symbol) and _is_aggregate(symbol.type)


def _is_aggregate(type_: Type | None) -> bool:
    return type_ is None or type_.base in ("derived", "unknown")


def may_be_pointed_together(one: Access, other: Access) -> bool:
    """Through pointers, or dummy arguments with the TARGET attribute."""
    if _is_same_object(one.path, other.path):
        return False
    mine, theirs = origin(one.path), origin(other.path)
    if not (_is_targetable(mine) and _is_targetable(theirs)):
        return False
    if not (_roams(mine) or _roams(theirs)) or not _types_can_overlap(one.type, other.type):
        return False
    if _is_aggregate(one.type) or _is_aggregate(other.type):
        return True
    # Two components keep their names, wherever the structures that hold them may be.
    return _roams(mine[-1:]) or _roams(theirs[-1:]) or mine[-1].symbol == theirs[-1].symbol


def _is_same_object(mine: Path, theirs: Path) -> bool:
    """Whether both follow the same pointers, so that names and subscripts tell the rest."""
    depth = max(_last_pointer(mine), _last_pointer(theirs))
    if [link.symbol for link in mine[: depth + 1]] != [link.symbol for link in theirs[: depth + 1]]:
        return False
    return mine[:depth] == theirs[:depth] and not any(
        isinstance(each, Span) or each.varies
        for link in mine[:depth]
        for each in link.subscripts or ()
    )


def _last_pointer(path: Path) -> int:
    return max((at for at, link in enumerate(path) if link.has("pointer")), default=0)


def _is_targetable(path: Path) -> bool:
    return any(link.has("pointer", "target") for link in path)


def _roams(path: Path) -> bool:
    root = path[0].symbol
    is_dummy = isinstance(root, Symbol) and root.storage == "dummy"
    return (is_dummy and path[0].has("target")) or any(link.has("pointer") for link in path)


def _types_can_overlap(one: Type | None, other: Type | None) -> bool:
    if not one or not other or _is_aggregate(one) or _is_aggregate(other):
        return True
    # Kinds are not compared: an edit or a compiler flag can make them equal.
    return one.base == other.base or {one.base, other.base} == {"real", "complex"}


def is_exposed(access: Access, *, by_name: bool) -> bool:
    """Whether another procedure can get at it through a pointer, or else `by_name`."""
    path = origin(access.path)
    root = path[0].symbol
    if isinstance(root, Generated):
        return False
    is_host = root.scope.unit.contains is not None
    is_global = is_host or root.storage in ("module", "common") or root.has("equivalence")
    return _is_targetable(path) or root.has("cray pointee") or (by_name and is_global)
