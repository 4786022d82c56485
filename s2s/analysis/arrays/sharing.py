"""Whether each thread of a team has its own copy of a variable."""

from __future__ import annotations

from collections.abc import Sequence

from s2s.analysis.arrays.accesses import Link
from s2s.analysis.arrays.overlap import origin
from s2s.analysis.fortran.symbols import Scope, Symbol
from s2s.parsers.fortran.constructs import Construct, lenient_directive

REDUCTION = "the parallel construct makes it a reduction variable"


def why_private(path: Sequence[Symbol], scope: Scope, team: Construct | None) -> str | None:
    """Why `path` is private in `scope`, or None. `team` is the parallel construct around it."""
    links = origin(tuple(map(Link, path)))
    root = links[0].symbol
    if not isinstance(root, Symbol) or any(link.has("pointer", "cray pointee") for link in links):
        return None  # what a private pointer points to is usually shared
    if root.has("threadprivate"):
        return "it is threadprivate"
    is_automatic = root.storage in ("local", "result") or root.has("value")
    if team is None:
        if is_automatic and _is_own(root, scope):
            return "it is local to a procedure that each thread calls"
        return None
    header = root.scope.unit.header
    if header and header.file is team.file and header.statement.index > team.first.index:
        return "it is declared inside the parallel region" if is_automatic else None
    clause = _sharing_clause(root, scope, team)
    return f"the parallel construct makes it {clause}" if clause != "shared" else None


def _sharing_clause(symbol: Symbol, scope: Scope, team: Construct) -> str:
    """What the clauses say: shared, private, firstprivate or "a reduction variable"."""
    for clause in team.directive.clauses:
        if clause.name in ("shared", "private", "firstprivate", "reduction") and any(
            _names(item, symbol, scope) for item in clause.items
        ):
            return "a reduction variable" if clause.name == "reduction" else clause.name
    default = team.directive.clause("default")
    kind = (default.argument or "").strip().lower() if default else ""
    return kind if kind in ("private", "firstprivate") else "shared"


def _names(item: str, symbol: Symbol, scope: Scope) -> bool:
    name = item.partition("(")[0].replace(" ", "").lower()
    if name.startswith("/"):
        return symbol.common == name.strip("/")
    return name == symbol.name or scope.find(name) == symbol


def _is_own(symbol: Symbol, scope: Scope) -> bool:
    """Whether it is local to the procedure, or to a host of it that starts no team itself."""
    here: Scope | None = scope
    while here and here.unit.kind not in ("program", "module", "submodule"):
        if symbol.scope.unit is here.unit:
            return True
        is_procedure = here.unit.kind in ("subroutine", "function", "module procedure")
        here = here.host
        if is_procedure and here and _starts_a_team(here):
            break
    return False


def _starts_a_team(scope: Scope) -> bool:
    places = (place for unit in scope.unit.walk() for place in unit.body)
    directives = (lenient_directive(place.statement) for place in places)
    return any(each and "parallel" in each.words for each in directives)
