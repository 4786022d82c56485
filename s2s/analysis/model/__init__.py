"""One picture of a C or Fortran program, for the analyses and passes that serve both.

The front ends build it, and `s2s.analysis.program.Program` hands it out. Fortran names are in
lower case. What a front end cannot read becomes `Opaque` or `Unknown`; it is never left out.
"""

from s2s.analysis.model.data import Dimension, Expr, Record, Type, Variable
from s2s.analysis.model.expressions import (
    Assign,
    Call,
    Constant,
    FunctionName,
    Index,
    Member,
    Name,
    Operation,
    Range,
    SizeOf,
    Unknown,
)
from s2s.analysis.model.functions import Function, Prototype, Skipped, Unit
from s2s.analysis.model.statements import (
    Block,
    Branch,
    Clause,
    Construct,
    Counter,
    Declaration,
    Evaluate,
    Jump,
    Label,
    Loop,
    Opaque,
    Statement,
)
from s2s.parsers.source import Span

__all__ = [
    "Assign", "Block", "Branch", "Call", "Clause", "Constant", "Construct", "Counter",
    "Declaration", "Dimension", "Evaluate", "Expr", "Function", "FunctionName", "Index", "Jump",
    "Label", "Loop", "Member", "Name", "Opaque", "Operation", "Prototype", "Range", "Record",
    "SizeOf", "Skipped", "Span", "Statement", "Type", "Unit", "Unknown", "Variable",
]  # fmt: skip
