"""Arrays that are replaced by a new entity of the same name, rather than declared anew.

These are the copies that a `private` clause in the kernel makes, and in Fortran the arrays of a
`block` in the kernel.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.actions import bind
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.expressions import is_address
from s2s.analysis.frames import Local, statements_of
from s2s.analysis.model import (
    Block,
    Clause,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Function,
    Index,
    Loop,
    Name,
    SizeOf,
    Statement,
    Variable,
)
from s2s.analysis.openmp.clauses import has_settled_depth, shared_loops
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.edits import Edit
from s2s.parsers.conditionals import is_balanced
from s2s.rewrites.call_chain.c import arrays as c_arrays
from s2s.rewrites.call_chain.c import cxx
from s2s.rewrites.call_chain.route import has_default_values


@dataclass(frozen=True)
class CopyScope:
    """The statements that see such an array."""

    body: Block
    start: int  # just past what opens them
    end: int  # Fortran: within the statement that closes them


def is_replaced(local: Local) -> bool:
    in_fortran_block = local.function.language == "fortran" and local.owner is not local.function
    return isinstance(local.statement, Construct) or in_fortran_block


def is_private_copy(local: Local) -> bool:
    """Whether a `private` clause makes it."""
    clauses = local.statement.named("private") if isinstance(local.statement, Construct) else ()
    return _is_listed(local.variable, clauses)


def scope_of_copy(local: Local) -> CopyScope:
    if isinstance(local.statement, Construct):
        loops = shared_loops(local.statement)
        body = loops[-1].body if loops else local.statement.body
        assert body
        last = _last_of(loops[-1]) if loops else None
        return CopyScope(body, body.span.start, last.span.start if last else body.span.end)
    block = next(local.function.ancestors(local.statement))
    assert isinstance(block, Block)
    return CopyScope(block, _declarations(block)[-1].span.end, block.span.end - 1)


def is_seen_whole(variable: Variable, body: Block) -> bool:
    """In C, where a pointer takes its place."""
    return any(_sees_whole(node, variable) for node in body.all_nodes())


def whole_uses(local: Local, project: Project) -> list[Edit]:
    """The edits that let `sizeof` and `&` go on seeing a C array. Raises Refusal."""
    body = scope_of_copy(local).body
    if local.function.language == "fortran" or not is_seen_whole(local.variable, body):
        return []
    return c_arrays.whole_uses(project, local.function, local.variable, body.span)


def is_pointer(variable: Variable) -> bool:
    """Whether a pointer takes a Fortran array's place.

    An associate name starts at 1, and gfortran 12 does not take it for a target.
    """
    starts_elsewhere = any(each.lower and each.lower.text != "1" for each in variable.type.shape)
    return starts_elsewhere or "target" in variable.attributes


def require_replaceable(local: Local, project: Project) -> None:
    """Raises Refusal."""
    body, statement = scope_of_copy(local).body, local.statement
    cxx.require_replaceable(local.variable, local.function)
    if local.function.language == "fortran" and is_pointer(local.variable):
        _require_no_element_for_array(local, body, project)
    cause = _body_cause(local, body) or _type_cause(local.variable, local.function, body)
    if isinstance(statement, Construct):
        cause = cause or _construct_cause(local.variable, statement, body)
    elif isinstance(statement, Declaration):
        cause = cause or _declaration_cause(local, statement, body)
    if cause:
        raise Refusal(cause, "declare it in a function that the kernel calls", local.span)


def _require_no_element_for_array(local: Local, body: Block, project: Project) -> None:
    """An element of a pointer cannot be passed to an array dummy."""
    for site in project.analysis(CallGraph).sites_below(body, local.function):
        if not (call := site.call):
            continue
        bindings = [bind(call, each) for each in site.callees] or [None]
        for argument in call.arguments:
            if argument.root != local.variable or not _is_element(argument):
                continue
            if any(
                not given or any(given[each] is argument and each.type.shape for each in given)
                for given in bindings
            ):
                cause = f"`{argument.text}` is passed for an array"
                raise Refusal(cause, "pass a section instead", site.statement.span)


def _is_element(node: Expr) -> bool:
    return isinstance(node, Index) and not node.type.shape


def _body_cause(local: Local, body: Block) -> str | None:
    inner = (each for each in body.walk() if isinstance(each, Construct))
    if body.from_macro or not is_balanced(body.span):
        return "a macro or #if hides where its scope starts and ends"
    if any(_is_listed(local.variable, each.clauses) for each in inner):
        return "a directive in its scope names it"
    return None


def _type_cause(variable: Variable, function: Function, body: Block) -> str | None:
    if not variable.type.shape:
        return "it is not an array"
    if function.language != "fortran":
        if is_seen_whole(variable, body) and not sizes.size_of(variable):
            return "the body takes its size or address"
        if not sizes.size_of(variable.type.target or variable.type):
            return "its rows have no constant size"
    elif has_default_values(variable) or _has_allocatables(variable):
        return "its type has default values or allocatable components"
    return None


def _construct_cause(variable: Variable, construct: Construct, body: Block) -> str | None:
    holds_teams = any(isinstance(each, Construct) and "teams" in each.words for each in body.walk())
    if holds_teams or {"sections", "workshare"} & set(construct.words):
        return f"no statement may open the body of `{construct.name}`"
    if _is_listed(variable, tuple(each for each in construct.clauses if each.name != "private")):
        return "another clause names it too"
    if not has_settled_depth(construct):
        return "macros decide how many loops `collapse` joins"
    loops = shared_loops(construct)
    if loops and construct.named("default"):
        heading = construct.span.source.text[loops[0].span.start : loops[-1].body.span.start]
        if re.search(rf"\b{variable.name}\b", heading):
            return "the loop's heading names it, so `default` needs it in a clause"
    last = _last_of(loops[-1]) if loops else None
    if last and not (isinstance(last, Evaluate) and last.expression is None):
        return "its loop ends on a labelled statement that does work, or ends another loop"
    return None


def _declaration_cause(local: Local, statement: Declaration, block: Block) -> str | None:
    variable = local.variable
    mentions = re.findall(
        rf"(?i)\b{variable.name}\b", " ".join(each.span.text for each in _declarations(block))
    )
    if len(mentions) > 1:
        return "another declaration names it"
    words = set(re.findall(r"\w+", variable.type.element.spelling.lower()))
    inside = [each for each in statements_of(local.owner) if isinstance(each, Declaration)]
    if variable.type.element.kind == "character" or any(
        not each.variables or words & {other.name for other in each.variables} for each in inside
    ):
        return "its type may not mean the same outside the kernel"
    if statement.arms != block.arms or statement.from_macro:
        return "the preprocessor decides how it is declared"
    pieces = [span for each in statement.variables for span in (each.declarator, each.specifiers)]
    is_plain = all(span and "\n" not in span.text for span in pieces)
    if not is_plain or any(each.initialiser for each in statement.variables):
        return "its declaration cannot be split"
    return None


def _last_of(loop: Loop) -> Statement | None:
    """The labelled statement that ends a Fortran loop without `end do`."""
    last = loop.body.statements[-1:] if loop.span.source.language == "fortran" else ()
    return next((each for each in last if each.span.end == loop.span.end), None)


def _declarations(block: Block) -> list[Declaration]:
    return [each for each in block.statements if isinstance(each, Declaration)]


def _is_listed(variable: Variable, clauses: tuple[Clause, ...]) -> bool:
    return any(variable in item.variables for clause in clauses for item in clause.items)


def _sees_whole(node: Expr, variable: Variable) -> bool:
    operand = node.operand if isinstance(node, SizeOf) else None
    if is_address(node):
        operand = node.children[0]
    return isinstance(operand, Name) and operand.variable == variable


def _has_allocatables(variable: Variable) -> bool:
    record = variable.type.element.record
    return any(
        "allocatable" in each.attributes
        or ("pointer" not in each.attributes and _has_allocatables(each))
        for each in (record and record.members) or ()
    )
