"""Buffers that change places: `tmp = a; a = b; b = tmp`, or by `=>`, `move_alloc` or `swap`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from s2s.analysis.cxx.lowering import owned_pointer
from s2s.analysis.expressions import links, subscripts_of
from s2s.analysis.model import (
    Assign,
    Call,
    Declaration,
    Evaluate,
    Expr,
    FunctionName,
    Name,
    Statement,
)
from s2s.analysis.model.routines import Routine
from s2s.analysis.places import is_fortran_pointer


class Move(NamedTuple):
    target: Expr
    source: Expr
    empties_source: bool = False


def moves_in(statement: Statement) -> list[Move]:
    """If it does nothing but hand buffers from one name to another."""
    match statement:
        case Evaluate(Call(FunctionName(routine=Routine(uses="x")), (one, other))):
            one, other = (owned_pointer(each) or each for each in (one, other))
            spare = replace(one, text="") if one.type.kind == "pointer" else None
            moves = [Move(spare, one), Move(one, other), Move(other, spare)] if spare else []
        case _:
            moves = [move] if (move := _move_in(statement)) else []
    names = (name for each in moves for name in each[:2])
    is_plain = all(each.root and not subscripts_of(each) for each in names)
    return moves if is_plain and not statement.uncertain else []


def _move_in(statement: Statement) -> Move | None:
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
    return found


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
    moved = {name: held for name, held in holds.items() if name and held and held != name}
    while (
        closed := {n: h for n, h in moved.items() if n in moved.values() and h in moved}
    ) != moved:
        moved = closed
    return [names[each] for each in moved]
