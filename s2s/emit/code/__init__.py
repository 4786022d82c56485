"""A tree for generated code, in Fortran or C.

A pass builds nodes with the functions of `building`, which simplify as they go, and with the
macros of templates (`Idioms`). It can then ask the tree what it names, or change parts of it. Only
the last step makes text, for the Editor.
"""

from s2s.emit.code.building import Idioms, call, grouped, infix, lines, quoted, tight, total
from s2s.emit.code.nodes import (
    Assign,
    Call,
    Idiom,
    Joined,
    Piece,
    Variable,
    Verbatim,
    Written,
    changed,
    found,
)
from s2s.emit.code.printer import Printer, printed

__all__ = [
    "Assign",
    "Call",
    "Idiom",
    "Idioms",
    "Joined",
    "Piece",
    "Printer",
    "Variable",
    "Verbatim",
    "Written",
    "call",
    "changed",
    "found",
    "grouped",
    "infix",
    "lines",
    "printed",
    "quoted",
    "tight",
    "total",
]
