"""Let a kernel name a derived type: a procedure's own moves to its module, and is exported."""

from __future__ import annotations

import re
from collections.abc import Iterator

from s2s.analysis.fortran.symbols import Scope, Symbol
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import span_of
from s2s.emit.layout import verbatim
from s2s.parsers.fortran.syntax import Statement
from s2s.parsers.fortran.units import ScopingUnit
from s2s.rewrites.call_chain.fortran import spell
from s2s.rewrites.call_chain.fortran.modules import export, module_of


def local_type(symbol: Symbol) -> ScopingUnit | None:
    """The definition of a variable's type, if the variable's module procedure holds that too."""
    derived = symbol.type.derived if symbol.type else None
    unit, module = symbol.scope.unit, module_of(symbol.scope.unit)
    if not derived or not module or module.kind != "module":
        return None
    return next((e for e in unit.children if e.kind == "type" and e.name == derived.name), None)


def hidden_type(project: Project, symbol: Symbol) -> str | None:
    """A variable's type, if only its module's bare `private` hides it, and it may be shown."""
    derived = symbol.type.derived if symbol.type else None
    module = module_of(symbol.scope.unit)
    if not derived or not derived.name or not module or derived.scope.unit.parent is not module:
        return None
    host, name = derived.scope.host, derived.name
    if not host or not host.is_private(name):
        return None
    listing = re.compile(rf"\bprivate\b.*\b{name}\b", re.IGNORECASE)
    is_listed = any(listing.search(each.text) for each in statements_of(module))
    return None if is_listed or _is_named_elsewhere(project, derived.scope.unit, module) else name


def statements_of(definition: ScopingUnit) -> tuple[Statement, ...]:
    assert definition.header
    assert definition.end
    first, last = definition.header.statement, definition.end.statement
    return definition.file.statements[first.index : last.index + 1]


def lifted(project: Project, definition: ScopingUnit, scope: Scope) -> Iterator[Edit]:
    module, statements = module_of(scope.unit), statements_of(definition)
    assert module
    assert definition.name
    _require_movable(project, definition, scope)
    rows = [verbatim(" ".join((each.text, *each.comments))) for each in statements]
    editor = Editor(project)
    yield editor.replace_all(span_of(definition.file, statements[0], statements[-1]), "")
    yield from editor.need_declaration(module, spell.definition(rows))
    yield from export(project, module, definition.name)


def _require_movable(project: Project, definition: ScopingUnit, scope: Scope) -> None:
    statements, host = statements_of(definition), scope.host
    assert host
    words = {word for each in statements[1:-1] for word in re.findall(r"\w+", each.text.lower())}
    derived = scope.lookup(definition.name or "").derived
    components = {each.name for each in derived.components()} if derived else set()
    if any(each.kind != "code" or each.branches != statements[0].branches for each in statements):
        cause = "depends on the preprocessor"
    elif local := sorted(w for w in words - components if scope.find(w) != host.find(w)):
        cause = f"needs the local `{local[0]}`"
    elif _is_named_elsewhere(project, definition, scope.unit):
        cause = "has a name that is also used elsewhere"
    else:
        return
    span = span_of(definition.file, statements[0])
    raise Refusal(f"the local type `{definition.name}` {cause}", "define it in a module", span)


def _is_named_elsewhere(project: Project, definition: ScopingUnit, home: ScopingUnit) -> bool:
    own, inside = home.file.source, statements_of(home)
    texts = [own.text[: inside[0].start], own.text[inside[-1].end :]]
    files = map(project.read, (*project.sources, *project.context))
    texts += (e.text for e in files if e and e.path != own.path and e.language in ("fortran", None))
    return any(re.search(rf"(?im)^[^!\n]*\b{definition.name}\b", text) for text in texts)
