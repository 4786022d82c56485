"""What a construct does with a variable: shares it, copies it, or maps it.

All of this is about the variable's own storage. What a pointer points at is another matter.
"""

from __future__ import annotations

from typing import Literal

from s2s.analysis.model import (
    Clause,
    Construct,
    Declaration,
    Expr,
    Function,
    Loop,
    Name,
    Statement,
    Variable,
)
from s2s.analysis.openmp.clauses import COPIED_OUT, COPYING, DEVICE_ADDRESSES, shared_loops
from s2s.analysis.sizes import is_descriptor
from s2s.parsers.trees import kept_on_node

# "shared": the body uses the same variable as the code around it.
# "differs": compilers disagree on whether a kernel has a copy of its own, or maps the variable.
Sharing = Literal[
    "shared", "private", "firstprivate", "lastprivate", "reduction", "linear",
    "threadprivate", "mapped", "device address", "differs",
]  # fmt: skip

_BY_PRECEDENCE: tuple[Sharing, ...] = (
    "reduction", "linear", "lastprivate", "firstprivate", "private", "shared",
)  # fmt: skip
_TEAMS = frozenset({"parallel", "teams"})
_TASKS = frozenset({"task", "taskloop"})
# gfortran maps such a scalar, or all the storage that it is part of.
_NOT_BY_VALUE = ("target", "common", "equivalence", "associate", "optional")


def sharing(variable: Variable, construct: Construct, function: Function) -> Sharing:
    """How the construct as a whole treats the original.

    For a kernel that is how the variable gets to the device: a scalar that is "firstprivate"
    there may still be shared by the kernel's threads, which `has_copies` tells.
    """
    if construct.is_kernel and not is_declared_in(variable, construct):
        return _in_kernel(variable, construct)
    if _clauses_naming(variable, construct).keys() & {*DEVICE_ADDRESSES}:
        return "device address"
    return _in_body(variable, construct, function)


def has_copies(variable: Variable, construct: Construct, function: Function) -> bool:
    """Whether its teams, threads, tasks or lanes each have their own."""
    if construct.name == "target":
        return sharing(variable, construct, function) in COPYING
    return _in_body(variable, construct, function) in COPYING


def team_around(statement: Statement, function: Function) -> Construct | None:
    """The construct that starts the threads that run it; None if it is orphaned."""
    around = function.constructs_around(statement)
    return next((each for each in around if each.is_kernel or _TEAMS & {*each.words}), None)


def copied_by(variable: Variable, statement: Statement, function: Function) -> Construct | None:
    """The innermost construct, out to `team_around`, whose copy the statement uses."""
    team = team_around(statement, function)
    for construct in function.constructs_around(statement):
        if is_declared_in(variable, construct) and construct is not team:
            continue
        if has_copies(variable, construct, function):
            return construct
        if construct is team:
            break
    return None


def is_shared_by_threads(variable: Variable, statement: Statement, function: Function) -> bool:
    """Whether the threads of the team that runs the statement may all see the same one."""
    if variable.is_threadprivate or copied_by(variable, statement, function):
        return False
    return bool(team_around(statement, function)) or not _is_per_call(variable, function)


def needs_shared(construct: Construct) -> bool:
    """Whether a variable that its clauses do not list may be copied or rejected."""
    return bool(construct.defaults - {"shared"} or _TASKS & {*construct.words})


def is_declared_in(variable: Variable, construct: Construct) -> bool:
    return variable in _declared(construct)


def goes_by_value(variable: Variable) -> bool:
    """Whether every compiler gives a kernel without clauses a copy of this scalar."""
    is_number = _category(variable) == "scalar" and variable.type.kind != "character"
    return is_number and variable.attributes.isdisjoint((*_NOT_BY_VALUE, "declare target", "link"))


def default_map(variable: Variable, kernel: Construct) -> str | None:
    """What `defaultmap` says for it: a map type, "firstprivate" or "present"."""
    for clause in (each for each in _defaults(kernel) if each.name == "defaultmap"):
        behaviour, *only = (*clause.modifiers, *clause.words)
        if behaviour not in ("default", "none") and only in ([], [_category(variable)], ["all"]):
            return behaviour
    return None


def _in_kernel(variable: Variable, kernel: Construct) -> Sharing:
    listed = _by_clause(variable, kernel)
    if listed and listed in COPIED_OUT:
        return listed
    if _clauses_naming(variable, kernel).keys() & {*DEVICE_ADDRESSES}:
        return "device address"
    # Of a C pointer, `map(p[:n])` names only what it points at.
    mapped = _clauses_naming(variable, kernel).get("map", [])
    if any(variable.type.kind != "pointer" or isinstance(each, Name) for each in mapped):
        return "mapped"
    if listed and listed != "shared":
        return listed
    if not listed and (index := _indices(kernel).get(variable)):
        return "private" if index == "private" else "differs"
    if not variable.attributes.isdisjoint(("declare target", "link")):
        return "mapped"
    if not mapped and (default := default_map(variable, kernel)):
        return "firstprivate" if default == "firstprivate" else "mapped"
    if _category(variable) != "scalar":
        return "firstprivate" if variable.type.kind == "pointer" else "mapped"
    return "firstprivate" if goes_by_value(variable) else "differs"


def _in_body(variable: Variable, construct: Construct, function: Function) -> Sharing:
    """By all leaves but `target`."""
    if variable.is_threadprivate:
        return "threadprivate"
    if is_declared_in(variable, construct):
        return "private" if variable.storage == "automatic" else "shared"
    if found := _by_clause(variable, construct) or _indices(construct).get(variable):
        return found
    if variable.storage == "constant" or "associate" in variable.attributes:
        return "shared"
    for kind in _BY_PRECEDENCE:
        if any(kind in e.words for e in _defaults(construct) if e.name == "default"):
            return kind
    if _TASKS & {*construct.words}:
        return "shared" if _is_shared_by_tasks(variable, construct, function) else "firstprivate"
    return "shared"


def _is_shared_by_tasks(variable: Variable, task: Construct, function: Function) -> bool:
    if "parallel" in task.words:
        return True
    is_dummy = variable.storage == "parameter" and not team_around(task, function)
    return not is_dummy and is_shared_by_threads(variable, task, function)


def _by_clause(variable: Variable, construct: Construct) -> Sharing | None:
    clauses = _clauses_naming(variable, construct)
    if "in_reduction" in clauses:
        return "reduction"
    return next((kind for kind in _BY_PRECEDENCE if kind in clauses), None)


def _clauses_naming(variable: Variable, construct: Construct) -> dict[str, list[Expr]]:
    """The items that start from the variable, by the names of their clauses."""
    return _items(construct).get(variable, {})


@kept_on_node
def _items(construct: Construct) -> dict[Variable | None, dict[str, list[Expr]]]:
    found: dict[Variable | None, dict[str, list[Expr]]] = {}
    for clause in construct.clauses:
        for item in clause.items:
            found.setdefault(item.root, {}).setdefault(clause.name, []).append(item)
    return found


@kept_on_node
def _defaults(construct: Construct) -> tuple[Clause, ...]:
    return construct.named("default", "defaultmap")


@kept_on_node
def _indices(construct: Construct) -> dict[Variable, Sharing]:
    """Those of its own loops, and in Fortran of the sequential loops of its teams or tasks."""
    found: dict[Variable, Sharing] = {}
    starts = _TEAMS | _TASKS
    if construct.pragma.source.language == "fortran" and starts & {*construct.words}:
        pending = list(construct.children)
        while pending:
            inner = pending.pop()
            if isinstance(inner, Loop) and inner.counter:
                found[inner.counter.index] = "private"
            if not (isinstance(inner, Construct) and starts & {*inner.words}):
                pending += inner.children
    loops = shared_loops(construct)
    kind: Sharing = "lastprivate" if construct.has_lanes else "private"
    return found | {loop.counter.index: kind for loop in loops if loop.counter}


@kept_on_node
def _declared(construct: Construct) -> frozenset[Variable]:
    declarations = (each for each in construct.walk() if isinstance(each, Declaration))
    return frozenset(variable for each in declarations for variable in each.variables)


def _is_per_call(variable: Variable, function: Function) -> bool:
    if variable.storage == "parameter":
        return function.takes_copy(variable) and variable in function.parameters
    is_own = variable.storage == "automatic" and "associate" not in variable.attributes
    return is_own and variable in function.variables


def _category(variable: Variable) -> str:
    if is_descriptor(variable):
        return "pointer" if "pointer" in variable.attributes else "allocatable"
    kinds = {"pointer": "pointer", "array": "aggregate", "record": "aggregate"}
    return kinds.get(variable.type.kind, "scalar")
