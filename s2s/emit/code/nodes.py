"""The nodes of generated code, and the two ways to go through a tree of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from s2s.emit.layout.breaks import Breaks


@dataclass(frozen=True)
class Node:
    pass


# A string is finished text: a keyword, a number, or lines that the layout has marked.
Piece = Node | str
N = TypeVar("N", bound=Node)


class Real(str):
    """The text of a double, which keeps its value for comparisons."""

    value: float


@dataclass(frozen=True)
class Truth(Node):
    value: bool


@dataclass(frozen=True)
class Verbatim(Node):
    """The user's text. It may be a span of the statement `whole`."""

    text: str
    whole: str = field(default="", compare=False)
    start: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Joined(Node):
    """Pieces side by side, such as the user's expression with parts of it replaced."""

    parts: tuple[Piece, ...]
    is_primary: bool = True  # it needs no parentheses as an operand
    like: str = ""  # else an operator that binds no more tightly than it does, if one is known


@dataclass(frozen=True)
class Variable(Node):
    """A new name, with what it takes to declare it."""

    name: str
    type: Piece = ""
    shape: Piece = ""
    role: str = ""  # the pass's own word for how it is used


@dataclass(frozen=True)
class Call(Node):
    """Of an intrinsic, whose name the program may have taken."""

    name: str
    arguments: tuple[Piece, ...]


@dataclass(frozen=True)
class Operation(Node):
    """Operators are spelled as in C; `eqv`, `neqv` and `**` are Fortran's alone."""

    operator: str
    operands: tuple[Piece, ...]
    is_spaced: bool = False  # even if it is a product


@dataclass(frozen=True)
class Sum(Node):
    terms: tuple[tuple[str, Piece], ...]  # each with its sign


@dataclass(frozen=True)
class Tight(Node):
    """Set without blanks, as subscripts are."""

    inner: Piece


@dataclass(frozen=True)
class Assign(Node):
    target: Piece
    value: Piece
    sign: Piece = " = "


@dataclass(frozen=True)
class Written(Node):
    """A Fortran statement that keeps the line breaks and comments of the one it stands for."""

    inner: Assign
    breaks: Breaks


@dataclass(frozen=True)
class Import(Node):
    """Of one entity of an intrinsic Fortran module, under a new name."""

    module: str
    entity: Piece
    name: Piece
    openmp_only: bool = False
    keeps_name: bool = False  # it is imported under its own name too


@dataclass(frozen=True)
class Lines(Node):
    items: tuple[Piece, ...]


@dataclass(frozen=True)
class Idiom(Node):
    """A template's macro, with nodes in its holes."""

    template: str
    macro: str
    values: tuple[Any, ...]


_BRANCHING, _LEAVES = (Node, tuple), (Variable, Verbatim)


def found(kind: type[N], *trees: Any) -> list[N]:
    """The nodes of a kind, each after those that it holds, and in the order of the text."""
    nodes: list[N] = []
    seen = set[int]()
    entered: list[tuple[object, Iterator[Any]]] = [(None, iter(trees))]
    while entered:
        for tree in entered[-1][1]:
            if isinstance(tree, _BRANCHING) and id(tree) not in seen:
                seen.add(id(tree))
                inner = tree if isinstance(tree, tuple) else _holes(tree).values()
                entered.append((tree, iter(inner)))
                break
        else:
            if isinstance(left := entered.pop()[0], kind):
                nodes.append(left)
    return nodes


def changed(tree: Piece, change: Callable[[Node], Piece]) -> Piece:
    """The tree with each node put through `change`, from the leaves up."""

    def within(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(within, value))
        return changed(value, change) if isinstance(value, Node) else value

    if isinstance(tree, str):
        return tree
    holes = {key: within(each) for key, each in _holes(tree).items()}
    return change(replace(tree, **holes) if holes else tree)


def _holes(node: Node) -> dict[str, Any]:
    return {} if isinstance(node, _LEAVES) else vars(node)
