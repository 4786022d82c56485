"""Which leaf of a combined construct takes which clause, and what a construct governs."""

from __future__ import annotations

from s2s.analysis.expressions import settled_value
from s2s.analysis.model import Block, Clause, Construct, Loop, Statement
from s2s.analysis.sizes import constant_of

COPIED_OUT = ("reduction", "lastprivate", "linear")  # the original gets a value at the end
COPYING = ("private", "firstprivate", *COPIED_OUT)
REFERRED = "reference"  # a clause that a front end makes up, for what C++ maps without a word
USE_DEVICE = ("use_device_ptr", "use_device_addr")
DEVICE_ADDRESSES = ("is_device_ptr", "has_device_addr", *USE_DEVICE)
LOOP_LEAVES = frozenset({"distribute", "do", "for", "loop", "simd", "taskloop"})

_OWN_DATA = "allocate private firstprivate"
_OF_TASKS = f"{_OWN_DATA} default shared if final mergeable priority untied in_reduction"
_OF_LOOPS = "private lastprivate collapse order"
_OF_DO = f"{_OWN_DATA} {_OF_LOOPS} linear reduction schedule ordered nowait"
_TAKEN = {
    leaf: frozenset(names.split())
    for leaf, names in {
        "target": f"{_OWN_DATA} if device map defaultmap is_device_ptr has_device_addr nowait "
        "depend in_reduction thread_limit uses_allocators",
        "teams": f"{_OWN_DATA} default shared reduction if num_teams thread_limit",
        "distribute": f"{_OWN_DATA} {_OF_LOOPS} dist_schedule",
        "parallel": f"{_OWN_DATA} default shared reduction if num_threads proc_bind copyin",
        "do": _OF_DO,
        "for": _OF_DO,
        "simd": f"{_OF_LOOPS} linear reduction if safelen simdlen aligned nontemporal",
        "loop": f"{_OF_LOOPS} reduction bind",
        "sections": f"{_OWN_DATA} lastprivate reduction nowait",
        "single": f"{_OWN_DATA} copyprivate nowait",
        "scope": f"{_OWN_DATA} reduction nowait",
        "workshare": "nowait",
        "masked": "filter",
        "task": f"{_OF_TASKS} depend affinity detach",
        "taskloop": f"{_OF_TASKS} lastprivate reduction collapse grainsize num_tasks nogroup",
    }.items()
}


def leaves_taking(construct: Construct, clause: Clause) -> list[str]:
    """The words of its name that the clause applies to, outermost first.

    Empty for a clause that is not known there. Not for directives that only move data.
    """
    leaves = [word for word in construct.words if clause.name in _TAKEN.get(word, ())]
    if clause.name == "if" and clause.modifiers:
        return [each for each in leaves if each in clause.modifiers]
    if clause.name == "nowait":
        return leaves[:1]
    return leaves[-1:] if clause.name in ("private", "linear") else leaves


def only_statement(statement: Statement) -> Statement | None:
    """What its body holds, if that is one statement within any number of blocks."""
    inner = statement.children
    while len(inner) == 1 and isinstance(inner[0], Block):
        inner = inner[0].children
    return inner[0] if len(inner) == 1 else None


def cyclic_schedule(construct: Construct) -> Clause | None:
    """Its `schedule(static, 1)`, under any setting of the macros. In `distribute parallel for`,
    clang 22 then runs only the first iteration of a team that has one thread on a CPU."""
    for clause in construct.named("schedule"):
        chunks = (each for each in clause.extras if constant_of(each) is not None)
        if "static" in clause.words and any(settled_value(each) in (1, None) for each in chunks):
            return clause
    return None


def has_settled_depth(construct: Construct) -> bool:
    """Whether `shared_loops` holds for every setting of the macros."""
    return all(map(settled_value, construct.items("collapse")))


def shared_loops(construct: Construct) -> list[Loop]:
    """The loops whose iterations a loop directive hands out, outermost first."""
    if LOOP_LEAVES.isdisjoint(construct.words):
        return []
    depth = max((constant_of(each) or 1 for each in construct.items("collapse")), default=1)
    loops: list[Loop] = []
    within = construct.body
    while within and len(loops) < depth:
        loop = next((each for each in within.walk() if isinstance(each, Loop)), None)
        loops += [loop] if loop else []
        within = loop.body if loop else None
    return loops
