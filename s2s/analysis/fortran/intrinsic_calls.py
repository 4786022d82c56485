"""Bind the arguments of an intrinsic function, and work out its result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

from s2s.analysis.fortran.intrinsics import IntrinsicFunction
from s2s.analysis.fortran.references import IntrinsicCall
from s2s.analysis.fortran.specs import DEFAULT_KINDS
from s2s.analysis.fortran.symbols import NUMERIC, Base, Scope, Type, Unresolved, Value, bind
from s2s.parsers.fortran.syntax import Expr, Keyword

_REDUCTIONS = {"sum", "product", "maxval", "minval", "iall", "iany", "iparity", "reduce"}
_REDUCTIONS |= {"norm2", "all", "any", "parity", "count"}
LOCATIONS = ("maxloc", "minloc", "findloc")
_VECTORS = {"shape", "coshape", "pack", "failed_images", "stopped_images"}
# How many of the leading arguments have to be there, where that is more than one.
_REQUIRED = {"cshift": 2, "eoshift": 2, "dot_product": 2, "findloc": 2, "spread": 3, "merge": 3}


def combined(types: Sequence[Type]) -> Type:
    """The type in which numeric or logical operands meet."""
    types = [each for each in types if each.base != "boz"] or [Type("integer", 4)]
    if any(each.base == "unknown" for each in types):
        return Type("unknown")
    base = types[0].base
    if all(each.base in NUMERIC for each in types):
        base = max((each.base for each in types), key=NUMERIC.index)
    kinds = [each.kind for each in types if each.base != "integer" or base == "integer"]
    return Type(base, max(filter(None, kinds)) if all(kinds) else None)


def intrinsic_call(
    function: IntrinsicFunction, arguments: Sequence[Expr], scope: Scope
) -> IntrinsicCall:
    bound = bind(_dummies(function, arguments, scope), arguments)
    try:
        if bound is None or not _is_well_formed(function, bound, scope):
            raise KeyError(function.name)
        if function.name in ("bessel_jn", "bessel_yn") and len(bound) == 3:
            value = Value(scope.describe(bound["x"]).type, 1)
            return IntrinsicCall(value, function.name, "transformational", bound)
        value = Value(_type(function, bound, scope), _rank(function, bound, scope))
    except (KeyError, StopIteration, ValueError):
        raise Unresolved(
            f"the arguments do not fit the intrinsic `{function.name}`",
            "if it is a function of your own, declare it",
        ) from None
    return IntrinsicCall(value, function.name, function.category, bound)


def _is_well_formed(function: IntrinsicFunction, bound: Mapping[str, Expr], scope: Scope) -> bool:
    """Whether it has the arguments that say what is done with each element, in fitting ranks."""
    name = function.name
    if not all(each in bound for each in function.dummies[: _REQUIRED.get(name, 0)]):
        return False
    if name not in {*_REDUCTIONS, *LOCATIONS, "dot_product", "matmul", "transpose"}:
        return True
    arrays = dict.fromkeys([function.dummies[0], "mask", "vector_b", "matrix_b"])
    first, *others = (scope.describe(bound[each]).rank for each in arrays if each in bound)
    if name == "matmul":
        return sorted([first, *others]) in ([1, 2], [2, 2])
    wanted = {"dot_product": 1, "transpose": 2}.get(name, first or 1)
    return first == wanted and set(others) <= {0, first}


def _dummies(function: IntrinsicFunction, arguments: Sequence[Expr], scope: Scope) -> Sequence[str]:
    """Those of the form that is meant, where the standard has several."""
    name, dummies = function.name, function.dummies
    if name in ("max", "min"):
        named = [each.name for each in arguments if isinstance(each, Keyword)]
        return [*(f"a{number + 1}" for number in range(len(arguments))), *named]
    if name in ("atan", "atand", "atanpi") and len(arguments) == 1:
        return ("x",)
    if name in ("bessel_jn", "bessel_yn") and len(arguments) == 3:
        return ("n1", "n2", "x")
    if "dim" in dummies and "mask" in dummies[1:]:
        for argument in arguments[dummies.index("dim") :][:1]:
            base = None if isinstance(argument, Keyword) else scope.describe(argument).type.base
            if base == "unknown":
                raise Unresolved(f"`{argument.text}` may be a dimension or a mask", "name it")
            if base == "logical":
                return [each for each in dummies if each != "dim"]
    return dummies


def _type(function: IntrinsicFunction, bound: Mapping[str, Expr], scope: Scope) -> Type:
    def type_of(dummy: str) -> Type:
        return scope.describe(bound[dummy]).type

    name, rule = function.name, function.result
    if name in ("transfer", "null"):
        return type_of("mold") if name == "transfer" or bound else Type("unknown")
    if rule == "+":
        return combined([type_of(each) for each in bound if each != "shift"])
    if name == "complex":
        return combined([type_of("x"), type_of("y"), Type("complex", 4)])
    if rule in ("=", "~", "special"):
        dummy = (
            "x" if name.startswith("bessel") else next(d for d in function.dummies if d in bound)
        )
        result = type_of(dummy)
        if name == "real":
            result = Type("real", result.kind if result.base in ("complex", "unknown") else 4)
        elif rule == "~" and result.base == "complex":
            result = Type("real", result.kind)
        elif name in ("trim", "repeat"):
            result = Type("character", result.kind)
    else:
        base = rule.rstrip("0123456789")
        kind = int(rule[len(base) :] or DEFAULT_KINDS.get(base, 0)) or None
        result = Type(cast(Base, base), kind, 1 if base == "character" else None)
    if "kind" in bound:
        return Type(result.base, scope.constant(bound["kind"]), result.length)
    return result


def _rank(function: IntrinsicFunction, bound: Mapping[str, Expr], scope: Scope) -> int:
    def rank_of(dummy: str) -> int:
        return scope.describe(bound[dummy]).rank

    name = function.name
    if function.category == "elemental":
        return max(map(rank_of, bound or function.dummies))
    if name in _REDUCTIONS or name in LOCATIONS:
        rank = rank_of(function.dummies[0])
        return max(rank - 1, 0) if "dim" in bound else int(name in LOCATIONS)
    if name in ("lbound", "ubound", "lcobound", "ucobound", "this_image"):
        return int(function.dummies[0] in bound and "dim" not in bound)
    if name == "matmul":
        return max(rank_of("matrix_a") + rank_of("matrix_b") - 2, 0)
    if name == "transfer":
        return int("size" in bound or rank_of("mold") > 0)
    if name == "reshape":
        if (size := scope.size(bound["shape"])) is None:
            cause = f"the length of `{bound['shape'].text}` is not known"
            raise Unresolved(cause, "spell the shape as a constructor of scalars")
        return size
    if name == "spread":
        return rank_of("source") + 1
    like = {"cshift": "array", "eoshift": "array", "transpose": "matrix", "unpack": "mask"}
    if name in like or (name == "null" and bound):
        return rank_of(like.get(name, "mold"))
    return int(name in _VECTORS)
