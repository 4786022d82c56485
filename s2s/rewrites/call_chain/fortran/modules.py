"""The module that a procedure lies in, and what that makes public."""

from __future__ import annotations

from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.project import Project
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.parsers.fortran.units import ScopingUnit
from s2s.rewrites.call_chain.fortran import spell


def module_of(unit: ScopingUnit) -> ScopingUnit | None:
    """The module or submodule that a procedure or an interface body is an entity of."""
    parent = unit.parent
    while parent and parent.kind == "interface":
        parent = parent.parent
    return parent if parent and parent.kind in ("module", "submodule") else None


def lies_in(scope: Scope, module: ScopingUnit) -> bool:
    return scope.unit is module or bool(scope.host and lies_in(scope.host, module))


def export(project: Project, module: ScopingUnit, name: str) -> list[Edit]:
    """A module that lists what is public may be private by a flag, such as -fmodule-private."""
    texts = (place.statement.text.lower() for place in module.body)
    is_private = any(each == "private" or each.startswith("public") for each in texts)
    return Editor(project).need_declaration(module, spell.public(name)) if is_private else []
