"""A tree for generated code, in Fortran or C.

A pass builds nodes with the functions of `building`, which simplify as they go, and with the
macros of templates (`Idioms`). It can then ask the tree what it names, or change parts of it. Only
the last step makes text, for the Editor.
"""

from s2s.emit.code.building import (
    Idioms,
    call,
    cast,
    grouped,
    infix,
    keyword,
    lines,
    negated,
    operand,
    product,
    quoted,
    real,
    spaced,
    tight,
    total,
    unparsed,
)
from s2s.emit.code.nodes import (
    Assign,
    Call,
    Idiom,
    Import,
    Joined,
    Operation,
    Piece,
    Sum,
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
    "Import",
    "Joined",
    "Operation",
    "Piece",
    "Printer",
    "Sum",
    "Variable",
    "Verbatim",
    "Written",
    "call",
    "cast",
    "changed",
    "found",
    "grouped",
    "infix",
    "keyword",
    "lines",
    "negated",
    "operand",
    "printed",
    "product",
    "quoted",
    "real",
    "spaced",
    "tight",
    "total",
    "unparsed",
]
