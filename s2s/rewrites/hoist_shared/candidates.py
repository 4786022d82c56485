"""Recognise the arrays of a device function that a team shares.

A scalar or a structure that asks for team memory is treated as an array too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.generated import is_generated
from s2s.analysis.model import Assign, Construct, Function, Opaque, Statement, Variable
from s2s.rewrites.call_chain.forks import KERNEL
from s2s.rewrites.call_chain.route import declaration_of

_TEAM_WORDS = ("omp_pteam_mem_alloc", "omp_cgroup_mem_alloc", "groupprivate")
_PRIVATISING = ("private", "firstprivate", "lastprivate", "reduction", "linear")


@dataclass(frozen=True)
class Candidate:
    owner: Function
    variable: Variable
    requests: tuple[Construct, ...]  # the directives that ask for team memory, if any do

    @property
    def statement(self) -> Statement:
        return declaration_of(self.owner, self.variable)

    @property
    def is_static(self) -> bool:
        return self.variable.storage == "static"

    @property
    def alignment(self) -> int:
        """What an `align` clause asks for; 0 without one."""
        items = (item for each in self.requests for item in each.items("align"))
        return max((sizes.constant_of(item) or 0 for item in items), default=0)


def candidates(function: Function) -> Iterator[Candidate]:
    constructs = list(function.constructs())
    for variable in function.variables if constructs else ():
        if is_generated(variable):
            continue
        requests = tuple(each for each in constructs if _asks_for(each, variable))
        if requests or (
            _is_plain_array(variable, constructs)
            and any(is_shared(function, each) for each in _names_for(function, variable))
        ):
            yield Candidate(function, variable, requests)


def _is_plain_array(variable: Variable, constructs: Sequence[Construct]) -> bool:
    """It is automatic, is no table of constants, and has no allocator of its own."""
    return (
        variable.type.kind == "array"
        and variable.storage == "automatic"
        and "const" not in variable.type.element.qualifiers
        and not sizes.is_descriptor(variable)
        and not any(each.name == "allocate" and variable in each.listed("") for each in constructs)
    )


def _names_for(function: Function, array: Variable) -> Iterator[Variable]:
    """Itself, and the local pointers that are set from it."""
    yield array
    nodes = function.body.all_nodes()
    values = [(each.target.root, each.value) for each in nodes if isinstance(each, Assign)]
    for variable, value in (*values, *((each, each.initialiser) for each in function.variables)):
        if variable and value and variable.type.kind == "pointer" and array in value.variables:
            yield variable


def hidden_requests(function: Function) -> Iterator[Opaque]:
    """Text that is not compiled with these macros, and asks for team memory."""
    for statement in function.body.walk():
        if isinstance(statement, Opaque) and is_request(statement.span.text):
            yield statement


def has_team_words(text: str) -> bool:
    lower = text.lower()  # on whole files, many times faster than a pattern that ignores case
    return any(word in lower for word in _TEAM_WORDS)


def is_request(text: str) -> bool:
    """Whether the user asks for team memory in it."""
    return has_team_words(text) and not any(map(is_generated, re.findall(r"\w+", text)))


def hidden_kernels(function: Function) -> Iterator[Opaque]:
    for statement in function.body.walk():
        if isinstance(statement, Opaque) and KERNEL.search(statement.span.text):
            yield statement


def is_shared(function: Function, variable: Variable, within: Statement | None = None) -> bool:
    """Whether the threads of some `parallel` region use the very array, not copies."""
    for statement in (within or function.body).walk():
        if isinstance(statement, Construct) or not any(
            variable in each.variables for each in statement.expressions
        ):
            continue
        for construct in function.constructs_around(statement):
            declared = variable.declaration
            if (declared and construct.span.contains(declared)) or copies(construct, variable):
                break
            if "parallel" in construct.words:
                return True
    return False


def copies(construct: Construct, variable: Variable) -> bool:
    if variable in construct.listed(*_PRIVATISING):
        return True
    by_default = not construct.defaults.isdisjoint(_PRIVATISING)
    return by_default and variable not in construct.listed("shared")


def _asks_for(construct: Construct, variable: Variable) -> bool:
    return (
        construct.name in ("allocate", "groupprivate")
        and variable in construct.listed("")
        and has_team_words(construct.directive.text)
    )
