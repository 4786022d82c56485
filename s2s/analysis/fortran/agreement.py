"""One symbol out of those that a name stands for in different settings of the macros."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from s2s.analysis.fortran.intrinsics import FUNCTIONS
from s2s.analysis.fortran.preprocessor import SETTLE
from s2s.analysis.fortran.symbols import Symbol, Type, Unresolved
from s2s.parsers.fortran.declarations import Dimension
from s2s.parsers.fortran.outline import squeezed
from s2s.parsers.fortran.syntax import Expr

T = TypeVar("T")

# It is safe to forget a promise, and to assume a hazard; other attributes have to agree.
_PROMISES = {"contiguous", "intent(in)", "intent(out)", "intent(inout)", "protected", "implicit"}
_PROMISES |= {"bind", "public", "private", "declare target", "external", "save", "library"}
_PROMISES |= {"device", "managed", "pinned", "non_overridable"}
_HAZARDS = {"target", "volatile", "asynchronous", "threadprivate", "namelist", "data", "optional"}
_HAZARDS |= {"equivalence", "incomplete", "parameter", "allocatable"}
# Code that suits an array of the first form of a pair suits one of the second too.
_WIDER_FORMS = {("assumed shape", "explicit"), ("deferred", "explicit")}


def agreed(name: str, answers: Sequence[Symbol | None], hides: bool = True) -> Symbol | None:
    """A setting that leaves the name undeclared does not compile, unless it is an intrinsic's."""
    symbols = list({id(each): each for each in answers if each}.values())
    if not symbols:
        return None
    symbols.sort(key=lambda each: (each.category == "constant", _forms(each)[:1] == ["explicit"]))
    first = symbols[0]
    if hides and not all(answers) and name in FUNCTIONS and not first.has("intrinsic"):
        raise Unresolved(f"whether `{name}` is the intrinsic depends on the preprocessor", SETTLE)
    if len(symbols) == 1:
        return first
    for other in symbols[1:]:
        if difference := _difference(first, other):
            raise _disagreement(name, difference, first, other)
    attributes = frozenset.intersection(*(each.attributes for each in symbols))
    if first.has("allocatable") and "allocatable" not in attributes:
        attributes |= {"perhaps static"}
    types = [each.type for each in symbols if each.type]
    return replace(
        first,
        type=common_type(types) if types else None,
        dimensions=tuple(map(_common_dimension, *(each.dimensions for each in symbols))),
        attributes=attributes.union(*(each.attributes & _HAZARDS for each in symbols)),
        declarations=tuple(dict.fromkeys(d for each in symbols for d in each.declarations)),
        initial=first.initial if _same(_text(each.initial) for each in symbols) else None,
        procedures=tuple(dict.fromkeys(p for each in symbols for p in each.procedures))
        if all(each.procedures for each in symbols)
        else (),
    )


def common_type(types: Sequence[Type]) -> Type:
    """Of types with one base: what they all have."""
    return Type(
        types[0].base,
        _shared([each.kind for each in types]),
        _shared([each.length for each in types]),
        _shared([each.kind_text for each in types]),
        _shared([each.length_text for each in types]),
        types[0].name,
        _shared([each.derived for each in types]),
        any(each.polymorphic for each in types),
        any(each.varies for each in types)
        or not _same((each.kind_text, each.length_text) for each in types),
        all(each.is_double for each in types),
    )


def _difference(a: Symbol, b: Symbol) -> str | None:
    alike = ({"procedure", "generic"}, {"variable", "constant"})
    if a.category != b.category and {a.category, b.category} not in alike:
        return "meaning"
    if a.rank != b.rank:
        return "rank"
    if a.category == "type" and a.derived is not b.derived:
        return "definition"
    if _type_name(a) != _type_name(b):
        return "type"
    differing = a.attributes ^ b.attributes
    if differing - _PROMISES - _HAZARDS or ("allocatable" in differing and _forms(a) == _forms(b)):
        return "attributes"
    if any(
        x != y and (x, y) not in _WIDER_FORMS for x, y in zip(_forms(a), _forms(b), strict=True)
    ):
        return "kind of array"
    if _text(a.selector) != _text(b.selector):
        return "selector"
    if a.category != "variable":
        return None
    if b.category == "constant":
        return None if a == b else "meaning"
    homes = {(each.name, each.scope.unit.name, each.storage, each.common) for each in (a, b)}
    return "storage" if len(homes) > 1 or (a != b and a.storage != "module") else None


def _disagreement(name: str, difference: str, a: Symbol, b: Symbol) -> Unresolved:
    places = sorted({each.declarations[0].place.where for each in (a, b) if each.declarations})
    seen = f" (see {' and '.join(places)})" if places else ""
    homes = [[*each.scope.unit.outwards()][-1] for each in (a, b)]
    if homes[0].name == homes[1].name and homes[0].file is not homes[1].file:
        return Unresolved(
            f"module `{homes[0].name}` is defined in both {homes[0].file.source.path} and "
            f"{homes[1].file.source.path}, which disagree on the {difference} of `{name}`",
            "exclude one of the two",
        )
    return Unresolved(f"the preprocessor decides the {difference} of `{name}`{seen}", SETTLE)


def _forms(symbol: Symbol) -> list[str]:
    return [each.form for each in symbol.dimensions]


def _type_name(symbol: Symbol) -> tuple[str, str | None] | None:
    return (symbol.type.base, symbol.type.name) if symbol.type else None


def _common_dimension(*dimensions: Dimension) -> Dimension:
    if _same((each.form, _text(each.lower), _text(each.upper), each.known) for each in dimensions):
        return dimensions[0]
    return Dimension(dimensions[0].form, known=False)


def _text(expr: Expr | None) -> str | None:
    return squeezed(expr.text) if expr else None


def _same(values: Iterable[object]) -> bool:
    return len(set(values)) == 1


def _shared(values: list[T]) -> T | None:
    return values[0] if _same(values) else None
