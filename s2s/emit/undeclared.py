"""Declare what gfortran 12 would misread inside a new `block` or `associate`.

It takes an implicitly typed variable that first appears there for the construct's own, and a
function that is declared only by its type for a variable.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from s2s.analysis.callgraph import Kernel
from s2s.analysis.model import Declaration, FunctionName, Name
from s2s.analysis.project import Project
from s2s.emit import common
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import resolving, scope_of


def missing_declarations(project: Project, kernels: Sequence[Kernel]) -> list[Edit]:
    """For kernels of one Fortran procedure. Raises Refusal."""
    function = kernels[0].function
    nodes = [node for each in kernels for node in each.construct.all_nodes()]
    used = {each.variable for each in nodes if isinstance(each, Name)}
    hosts = {each.name for each in function.host.variables} if function.host else set()
    names: dict[str, list[str]] = defaultdict(list)  # by what declares them
    for statement in function.body.statements:
        if isinstance(statement, Declaration) and not statement.span.text:
            for variable in statement.variables:
                if variable in used and variable.name not in hosts:
                    names[variable.type.spelling].append(variable.name)
    called = {each.text.lower() for each in nodes if isinstance(each, FunctionName) and each.key}
    with resolving(function.header):
        scope = scope_of(project, function)
        symbols = [each for name in sorted(called) if (each := scope.find(name))]
    for each in symbols:
        if (
            each.category == "variable"
            and each.scope.unit is scope.unit
            and not each.has("external")
        ):
            names["external"].append(each.name)
    lines = "".join(common.declaration(*each) for each in names.items())
    return Editor(project).need_declaration(function, lines) if lines else []
