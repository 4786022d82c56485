"""Choose among the specific procedures that a generic name, a binding or an operator has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from s2s.analysis.fortran.agreement import common_type
from s2s.analysis.fortran.symbols import Procedure, Symbol, Type, Unresolved, Value
from s2s.parsers.fortran.syntax import Expr

Describe = Callable[[Expr], Value]


@dataclass(frozen=True)
class Match:
    procedure: Procedure
    arguments: dict[str, Expr]  # by dummy name, a passed object among them
    certain: bool  # false if some type, kind or rank could not be compared
    elementally: bool  # an array is passed for a scalar dummy


def passed_dummy(binding: Symbol, procedure: Procedure) -> str | None:
    if binding.has("nopass") or not procedure.dummies:
        return None
    named = (each.declaration.passed for each in binding.declarations)
    return next(filter(None, named), procedure.dummies[0])


def match(
    procedure: Procedure, arguments: dict[str, Expr] | None, describe: Describe
) -> Match | None:
    """None if the procedure surely does not take these arguments."""
    if arguments is None:
        return None
    certain, elementally = True, False
    for name in procedure.dummies:
        try:
            dummy = procedure.scope.lookup(name)
            if name not in arguments:
                if dummy.has("optional"):
                    continue
                return None
            actual = describe(arguments[name])
        except Unresolved:
            certain = False
            continue
        fits = _accepts(dummy.type, actual.type) if dummy.category == "variable" else None
        if dummy.rank not in (None, actual.rank):
            elementally = True
        if fits is False or (elementally and not procedure.elemental):
            return None
        certain = certain and bool(fits)
    return Match(procedure, arguments, certain, elementally)


def best(matches: Sequence[Match | None]) -> list[Match]:
    """A procedure that takes the arrays as they are goes before an elemental one."""
    found = [each for each in matches if each]
    if any(each.certain and not each.procedure.elemental for each in found):
        return [each for each in found if not each.elementally]
    return found


def result_of(name: str, matches: Sequence[Match], describe: Describe) -> Value:
    """The type and rank that all of them give."""
    types, ranks = [], set()
    for each in matches:
        result = each.procedure.result
        if not result or not result.type or result.rank is None:
            raise Unresolved(f"`{name}` does not return a value", "check which procedure is meant")
        types.append(result.type)
        elemental = each.procedure.elemental
        actual = [describe(argument).rank for argument in each.arguments.values() if elemental]
        ranks.add(max([result.rank, *actual]))
    if len(ranks) > 1:
        raise Unresolved(
            f"the specific procedures that `{name}` may mean here differ in rank",
            "call the specific one",
        )
    alike = len({(each.base, each.name) for each in types}) == 1
    return Value(common_type(types) if alike else Type("unknown"), ranks.pop())


def _accepts(dummy: Type | None, actual: Type) -> bool | None:
    if not dummy or "unknown" in (dummy.base, actual.base) or actual.base == "boz":
        return True if dummy and dummy.base == "unknown" and dummy.polymorphic else None
    if dummy.base != actual.base:
        return False
    if dummy.base != "derived":
        return dummy.kind == actual.kind if dummy.kind and actual.kind else None
    if not dummy.derived or not actual.derived:
        return None
    if dummy.derived is actual.derived:
        return True
    if dummy.derived.name == actual.derived.name:  # SEQUENCE types are equal by their contents
        return None
    try:
        return dummy.polymorphic and dummy.derived in actual.derived.lineage()
    except Unresolved:
        return None
