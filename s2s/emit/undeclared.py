"""Names that gfortran 12 would misread inside a new `block` or `associate`.

It takes an implicitly typed variable that first appears there for the construct's own, and a
function that is declared only by its type for a variable.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from s2s.analysis.callgraph import Kernel
from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.symbols import Scope, Symbol, Unresolved
from s2s.analysis.project import Project
from s2s.emit import common
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import scope_of, statement_at
from s2s.parsers.brackets import STRING, closing
from s2s.parsers.fortran.syntax import Statement

_PROCEDURES = ("program", "subroutine", "function", "module procedure")
# Strings, fypp's substitutions, a construct's name, numbers, operators, components and keywords.
_NO_NAME = re.compile(
    rf"\w?(?:{STRING})|\$\{{.*?\}}\$|^\w+\s*:|\b\d\w*|(?<=\.)[a-z]+(?=\.)|%\s*\w+"
    r"|(?<=[(,])\s*\w+\s*(?==[^=]|::)",
    re.IGNORECASE,
)
_OPERAND = re.compile(r"(?:(?<=[-+*/=<>(\[,:.])\s*|\b(?=\w+\s*=))([a-z]\w*)\s*(\(?)", re.IGNORECASE)


def missing_declarations(project: Project, kernels: Sequence[Kernel]) -> list[Edit]:
    """For kernels of one Fortran procedure. Raises Refusal."""
    function = kernels[0].function
    scope, statements = scope_of(project, function), list[Statement]()
    for span in (each.construct.span for each in kernels):
        file, first = statement_at(project, span)
        _, last = statement_at(project, span, span.end - 1)
        statements += file.statements[first.index : last.index + 1]
    hosts = {each.name for each in function.host.variables} if function.host else set()
    names: dict[str, list[str]] = defaultdict(list)  # by what declares them
    for symbol in _captured(scope, _operands(statements).values()):
        if symbol.scope.unit is not scope.unit or symbol.has("external"):
            continue
        if symbol.declarations:
            names["external"].append(symbol.name)
        elif (variable := project.analysis(Variables).of(symbol)) in function.variables:
            names[variable.type.spelling] += [symbol.name] * (symbol.name not in hosts)
    lines = "".join(common.declaration(*each) for each in names.items() if each[1])
    return Editor(project).need_declaration(function, lines) if lines else []


def first_mentioned_in(statements: Sequence[Statement], scope: Scope) -> list[str]:
    """Such variables, and a call of each such function, that no earlier statement names.

    To name them just before the block does what a declaration would, also in an included file.
    """
    around = [scope]
    while around[-1].host and around[-1].unit.kind not in _PROCEDURES:
        around.append(around[-1].host)
    earlier = _operands(
        each
        for each in (place.statement for outer in around for place in outer.unit.body)
        if each.index < statements[0].index and not (each.openmp_only or each.branches)
    )
    new = (text for key, text in _operands(statements).items() if key not in earlier)
    return [*_captured(scope, new).values()]


def _operands(statements: Iterable[Statement]) -> dict[str, str]:
    """The text of each, by its name and the parenthesis that may follow it."""
    found: dict[str, str] = {}
    for text in (each.text for each in statements if each.kind == "code"):
        for match in _OPERAND.finditer(_NO_NAME.sub(lambda other: "?" * len(other[0]), text)):
            end = closing(text, match.end() - 1) + 1 if match[2] else match.end(1)
            if end:
                found.setdefault(match[1].lower() + match[2], text[match.start(1) : end])
    return found


def _captured(scope: Scope, operands: Iterable[str]) -> dict[Symbol, str]:
    return {symbol: text for text in operands if (symbol := _at_risk(scope, text))}


def _at_risk(scope: Scope, text: str) -> Symbol | None:
    name, is_called, _ = (part.strip() for part in text.partition("("))
    try:
        symbol = scope.lookup(name.lower())
    except Unresolved:
        return None
    if scope.macros(name) or symbol.category != "variable":
        return None
    if is_called:
        is_substring = ":" in text and bool(symbol.type and symbol.type.base == "character")
        return symbol if symbol.declarations and not (symbol.dimensions or is_substring) else None
    is_own = symbol.has("implicit") and symbol.storage in ("local", "saved")
    return symbol if is_own and not symbol.declarations else None
