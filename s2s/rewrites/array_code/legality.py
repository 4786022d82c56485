"""What makes a construct, or one of its units, stay as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from s2s.analysis.fortran.symbols import Scope, Symbol, Unresolved
from s2s.analysis.fortran.typing import depends_on_rank, describe
from s2s.analysis.openmp.sharing import (
    Sharing,
    copied_by,
    is_declared_in,
    is_shared_by_threads,
    sharing,
)
from s2s.analysis.places import places, slots
from s2s.analysis.refusal import Refusal, refusal
from s2s.emit.fortran import span_of
from s2s.parsers.fortran.syntax import (
    Apply,
    Assignment,
    Component,
    Expr,
    FortranFile,
    ImpliedDo,
    Name,
    Statement,
)
from s2s.rewrites.array_code import rules
from s2s.rewrites.array_code.body import (
    Indexed,
    Item,
    Masked,
    Nested,
    WorkUnit,
    action_of,
    syntax_of,
)
from s2s.rewrites.array_code.site import Site
from s2s.rewrites.array_code.spelling import key_of


def require_shared_targets(site: Site, units: Sequence[WorkUnit]) -> None:
    """Which thread assigns a private variable is the compiler's choice, and would change."""
    statements = [
        each
        for unit in units
        if not (isinstance(unit, Nested) and unit.name.startswith("parallel"))
        for each in unit.statements
    ]
    for statement in statements:
        action = action_of(statement)
        if action and (copies := _why_private(site, statement, action)):
            name, (kind, reason) = _root(action.target), copies
            if kind == "reduction" and only_accumulates(name, statements):
                continue
            message = (
                f"`{name}` is assigned in a workshare construct, but {reason}; that is not"
                " conforming, so the construct stays as it is"
            )
            raise site.refusal(rules.PRIVATE_TARGET, statement, message)


def require_whole_directives(site: Site) -> None:
    for each in (site.construct.first, site.construct.last):
        if each.kind == "omp" and (each.interrupted or "${" in each.text):
            raise unsettled_directive(site.file, each)


def unsettled_directive(file: FortranFile, statement: Statement) -> Refusal:
    cause = f"the preprocessor decides what its directive says; {rules.PREPROCESS}"
    message = f"{rules.STAYS}{cause}"
    return refusal(rules.UNCLEAR_STRUCTURE, span_of(file, statement), message)


def require_conformance(item: Item, scope: Scope, rank: int | None = None) -> None:
    """`rank` is that of the masks around the item."""
    if isinstance(item, Indexed):
        inner = scope.with_indices([index.name for index in item.header.indices])
        for each in item.items:
            require_conformance(each, inner)
    elif isinstance(item, Masked):
        for mask, items in item.arms:
            rank = _require_rank(mask, scope, rank) if mask else rank
            for each in items:
                require_conformance(each, scope, rank)
    elif rank:
        _require_rank(item.target, scope, rank)


def _require_rank(expr: Expr, scope: Scope, rank: int | None) -> int:
    own = describe(expr, scope).rank
    if not own or own != (rank or own):
        cause = f"`{expr.text}` has rank {own}, which does not fit its WHERE"
        raise Unresolved(cause, "correct the statement")
    return own


def require_one_meaning(item: Item, scope: Scope) -> None:
    """A generic is resolved by rank, which a loop lowers. FORALL keeps its statements whole."""
    if isinstance(item, Masked):
        for mask, items in item.arms:
            if mask:
                _require_one_procedure(mask, scope)
            for each in items:
                require_one_meaning(each, scope)
    elif isinstance(item, Assignment):
        _require_one_procedure(item.target, scope)
        _require_one_procedure(item.value, scope)


def _require_one_procedure(expr: Expr, scope: Scope) -> None:
    pending = [expr]
    for node in pending:
        if depends_on_rank(node, scope):
            cause = f"on a slice, `{node.text[:60]}` would call another procedure"
            raise Unresolved(cause, "call the specific one")
        pending += () if isinstance(node, ImpliedDo) else node.children


def _why_private(site: Site, at: Statement, action: Assignment) -> tuple[Sharing, str] | None:
    try:
        scope = site.scope_at(at)
        path = (*_path(action.target, scope),)
        if not path or path[0].category != "variable":
            return None
        target = site.links.designator(path)
        # What a private pointer points to is usually shared.
        (place, *others) = slots(target) if action.pointer else places(target)
        if others or place.is_indirect or not (variable := place.root):
            return None
        nest = (*site.around, site.construct)
        statement, function = site.links.surroundings(nest, scope, [variable])
    except Unresolved:
        return None  # such a statement keeps a workshare construct of its own
    if is_shared_by_threads(variable, statement, function):
        return None
    if "threadprivate" in variable.attributes:
        return "threadprivate", "it is threadprivate"
    construct = copied_by(variable, statement, function)
    if not construct:
        return "private", "it is local to a procedure that each thread calls"
    if is_declared_in(variable, construct):
        return "private", "it is declared inside the parallel region"
    kind = sharing(variable, construct, function)
    said = "a reduction variable" if kind == "reduction" else kind
    return kind, f"the parallel construct makes it {said}"


def _path(target: Expr, scope: Scope) -> Iterator[Symbol]:
    """The variable and its components, whether or not the subscripts can be resolved."""
    if isinstance(target, Name):
        yield scope.lookup(target.name)
    elif isinstance(target, Apply):
        yield from _path(target.base, scope)
    elif isinstance(target, Component):
        path = [*_path(target.base, scope)]
        yield from path
        if (type_ := path[-1].type) and type_.base == "derived":
            if not type_.derived:
                raise Unresolved(f"the type of `{target.base.text}` is not in sight", "")
            yield type_.derived.member(target.name)


def _root(target: Expr) -> str:
    return next((node.name for node in target.walk() if isinstance(node, Name)), "")


def only_accumulates(name: str, statements: Sequence[Statement]) -> bool:
    """As in `s = s + sum(a)`: then it does not matter whose copy gets each contribution."""
    for statement in statements:
        syntax = syntax_of(statement)
        if isinstance(syntax, Assignment):
            uses = [
                node for node in syntax.value.walk() if isinstance(node, Name) and node.name == name
            ]
            own = [n for n in syntax.value.walk() if key_of(n.text) == key_of(syntax.target.text)]
            mentions = len(uses) - (len(own) if _root(syntax.target) == name else 0)
        else:
            mentions = name in re.findall(r"\w+", statement.text.lower())
        if mentions:
            return False
    return True
