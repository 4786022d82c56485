"""The shape of a Fortran designator, as far as its own text tells."""

from __future__ import annotations

from s2s.analysis.expressions import intrinsic, links, named, number, operation
from s2s.analysis.model import Expr, Index, Range
from s2s.analysis.refusal import Refusal


def element_count(lower: Expr, upper: Expr, stride: Expr | None = None) -> Expr:
    def of(operator: str, *operands: Expr) -> Expr:
        return operation(operator, operands, "fortran")

    stride = stride or number(1)
    if lower.text != "1" or stride.text != "1":
        upper = of("/", of("+", of("-", upper, lower), stride), stride)
    is_narrow = (upper.type.size or 4) == 4  # the arguments of `max` need one kind
    return intrinsic("max", number(0), upper if is_narrow else intrinsic("int", upper))


def vectors_of(section: Index) -> list[tuple[int, Expr]]:
    subscripts = enumerate(section.subscripts)
    return [(k, e) for k, e in subscripts if isinstance(e, Range) or e.type.kind == "array"]


def ranked_part(array: Expr) -> Expr:
    """The part of a designator that gives it its rank."""
    chain = links(array)
    for link, following in zip(chain, [*chain[1:], None], strict=True):
        variable = None if isinstance(following, Index) else named(link)
        if vectors_of(link) if isinstance(link, Index) else variable and variable.type.shape:
            return link
    raise Refusal(f"it needs the shape of `{array.text}`")


def rank_of(array: Expr) -> int:
    ranked = ranked_part(array)
    return len(vectors_of(ranked) if isinstance(ranked, Index) else ranked.type.shape)
