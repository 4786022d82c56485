"""Split a combined construct where a team's arrays can be declared.

    target teams distribute parallel for C      target teams C1
                                                distribute parallel for C2

Each clause goes where the standard applies it in the combined construct.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from s2s.analysis.model import Assign, Call, Clause, Construct, Expr, Index, Member, Unknown
from s2s.analysis.openmp.clauses import REFERRED
from s2s.analysis.refusal import Refusal
from s2s.emit.layout import verbatim
from s2s.emit.templating import Template

spell = Template("hoist_shared/kernel")
_OF_TARGET = {
    "map", "device", "is_device_ptr", "has_device_addr", "defaultmap", "nowait", "depend",
    "uses_allocators", "in_reduction",
}  # fmt: skip
_OF_TEAMS = ("num_teams", "thread_limit")
_INNERMOST = {
    "private", "collapse", "proc_bind", "order", "ordered", "safelen", "simdlen", "aligned",
    "nontemporal", "bind",
}  # fmt: skip
_EVALUATED = ("num_threads", "schedule", "dist_schedule")


@dataclass
class Level:
    """One directive of the result."""

    words: list[str]
    clauses: list[str] = field(default_factory=list)


def split(construct: Construct) -> tuple[list[Level], Level]:
    """The directives that go above the declarations, and the one that goes below them."""
    count = sum(word in ("target", "teams") for word in construct.words)
    outer, inner = construct.words[:count], Level(construct.words[count:])
    # On `target teams`, firstprivate would make the variable private to a team, and then
    # `distribute` could not take it.
    is_apart = construct.named("firstprivate") and {"parallel", "loop"} & set(inner.words)
    levels = [Level([word]) for word in outer] if is_apart else [Level(outer)]
    for clause in construct.clauses:
        _distribute(construct, clause, levels, inner)
    return levels, inner


def _distribute(construct: Construct, clause: Clause, levels: list[Level], inner: Level) -> None:
    name, text = clause.name, verbatim(clause.text)
    target, teams = levels[0], levels[-1]
    has_threads = "parallel" in inner.words
    if name in _OF_TARGET:
        target.clauses.append(text)
    elif name == REFERRED:  # it has no text, and `target` goes on implying it
        _require_plain_copies(construct)
    elif name in _OF_TEAMS:
        teams.clauses.append(text)
    elif name in _INNERMOST:
        inner.clauses.append(text)
    elif name in _EVALUATED:
        _require_same_on_the_device(construct, clause)
        inner.clauses.append(text)
    elif name == "shared" or (name == "default" and {"shared", "none"} & set(clause.words)):
        inner.clauses += [text] * has_threads
    elif name == "if":
        _distribute_condition(construct, clause, target, inner)
    elif (
        name == "firstprivate" and "loop" not in inner.words and not construct.named("lastprivate")
    ):
        target.clauses += [text] * ("target" in target.words or not has_threads)
        inner.clauses += [text] * has_threads
    elif (
        name in ("reduction", "lastprivate")
        and "loop" not in inner.words
        and "inscan" not in clause.modifiers
    ):
        _distribute_result(construct, clause, levels, inner)
    else:
        cause = f"`{name}` would not keep its meaning if `{construct.name}` were split"
        raise Refusal(cause, f"split it by hand, after `{teams.words[-1]}`", construct.pragma)


def _distribute_condition(
    construct: Construct, clause: Clause, target: Level, inner: Level
) -> None:
    text, leaves = verbatim(clause.text), set(clause.modifiers or construct.words)
    if "target" in leaves:
        target.clauses.append(text)
    if leaves & {"parallel", "simd"}:
        _require_same_on_the_device(construct, clause)
        inner.clauses.append(text)


def _distribute_result(
    construct: Construct, clause: Clause, levels: list[Level], inner: Level
) -> None:
    """A combined construct also maps what it reduces or copies out."""
    target, teams, text = levels[0], levels[-1], verbatim(clause.text)
    is_on_teams = clause.name == "reduction" and "teams" in teams.words
    teams.clauses += [text] * is_on_teams
    inner.clauses += [text] * (not is_on_teams or inner.words != ["distribute"])
    if "target" in target.words and not (is_on_teams and teams is target):
        mapped = set(construct.listed("map"))
        if items := [verbatim(item.text) for item in clause.items if item.root not in mapped]:
            target.clauses.append(spell.mapped(items))


def _require_plain_copies(construct: Construct) -> None:
    for clause in construct.named("private", "firstprivate", "lastprivate", "reduction"):
        if not all(item.named for item in clause.items):
            cause = f"`{clause.text}` may copy a member, or what a reference stands for"
            raise Refusal(cause, "use a local variable in that clause", construct.pragma)


def _require_same_on_the_device(construct: Construct, clause: Clause) -> None:
    """The host evaluated it; after the split the device does."""
    elsewhere = set(construct.listed("map", "private", "reduction", "lastprivate"))
    for expression in (*clause.items, *clause.extras) if "target" in construct.words else ():
        if any(map(_reads_memory, expression.walk())) or any(
            "declare target" in each.attributes or (each in elsewhere and each.type.kind != "array")
            for each in expression.variables
        ):
            cause = f"the device would have to evaluate `{clause.text}`"
            raise Refusal(cause, "put its value in a local variable first", construct.pragma)


def _reads_memory(node: Expr) -> bool:
    if isinstance(node, Call):
        return not re.fullmatch("min|max|mod|size", node.name or "")
    return isinstance(node, Index | Member | Assign | Unknown)
