"""Buffers that change places: `tmp = a; a = b; b = tmp`, with `=>` or `move_alloc` too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from s2s.analysis.expressions import links, subscripts_of
from s2s.analysis.model import Assign, Call, Declaration, Evaluate, Expr, Name, Statement
from s2s.analysis.places import is_fortran_pointer


class Move(NamedTuple):
    target: Expr
    source: Expr
    empties_source: bool = False


def move_in(statement: Statement) -> Move | None:
    """If it does nothing but hand a buffer from one name to another."""
    found = None
    match statement:
        case Declaration(variables=(pointer,)) if pointer.type.kind == "pointer":
            if pointer.initialiser and pointer.storage == "automatic":
                name = Name(pointer, text=pointer.name, type=pointer.type)
                found = Move(name, pointer.initialiser)
        case Evaluate(Assign(target, source, "=")) if target.type.kind == "pointer":
            found = Move(target, source)
        case Evaluate(Assign(target, source, "=>")) if is_fortran_pointer(target):
            found = Move(target, source)
        case Evaluate(Call(arguments=(source, target)) as call) if call.name == "move_alloc":
            found = None if any(call.keywords) else Move(target, source, True)
    is_plain = found and all(e.root and not subscripts_of(e) for e in (found.target, found.source))
    return found if is_plain and not statement.uncertain else None


def exchanged(moves: Sequence[Move]) -> list[Expr]:
    """The names that hold, after the moves, the same buffers in another order."""
    holds: dict[str, str | None] = {}
    names = {each.text: each for move in moves for each in (move.target, move.source)}
    for target, source, empties_source in moves:
        holds[target.text] = holds.get(source.text, source.text)
        if empties_source:
            holds[source.text] = None
    is_respelled = len({"".join(each.lower().split()) for each in names}) < len(names)
    if is_respelled or any(e.text in holds for name in names.values() for e in links(name)[:-1]):
        return []
    moved = {name: held for name, held in holds.items() if held and held != name}
    while (
        closed := {n: h for n, h in moved.items() if n in moved.values() and h in moved}
    ) != moved:
        moved = closed
    return [names[each] for each in moved]
