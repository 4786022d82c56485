"""Whether the iterations of one of the user's loops can run in any order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.changes import Changes
from s2s.analysis.expressions import is_inquiry, subscripts_of
from s2s.analysis.flow import Flow, Use
from s2s.analysis.model import (
    Assign,
    Call,
    Evaluate,
    Expr,
    Function,
    Index,
    Loop,
    Name,
    Operation,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.places import FOLLOW, Place
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of

_SPELLINGS = {".and.": "&&", ".or.": "||", "-": "+", "fmax": "max", "fmin": "min"}


def require_independent(
    loop: Loop, copied: Collection[Variable], function: Function, project: Project
) -> None:
    """Raises Refusal unless each iteration keeps to elements of its own in all that is written.

    Each iteration has its own copy of the variables in `copied`.
    """
    assert loop.counter
    proof, aliasing = _Proof(loop, function, project), project.analysis(Aliasing)
    header = (loop.counter.first, loop.counter.limit, loop.counter.step)
    if proof.body.of(loop.counter.index) or not all(map(proof.is_fixed, filter(None, header))):
        raise Refusal("its bounds may change while it runs")
    own = {*copied, *(each for each in proof.whole.locals if each.storage == "automatic")}
    by_place: dict[Place, list[Use]] = defaultdict(list)
    for use in project.analysis(Flow).uses(loop, function):
        if use.access.place.is_indirect or use.access.place.root not in own:
            by_place[use.access.place].append(use)
    for place, uses in by_place.items():
        if any(each.access.is_write for each in uses):
            name = f"`{place.root.name}`" if place.root else "memory"
            if place.root in own or not proof.keeps_apart(place, uses):
                raise Refusal(f"two iterations may use one element of {name}")
            for other in by_place.keys() - {place}:
                if aliasing.may_overlap(place, other, function, [loop]):
                    raise Refusal(f"it may use {name} under another name too")


def have_own_elements(
    loop: Loop, uses: Sequence[Use], function: Function, project: Project
) -> bool:
    """Whether these uses of one place agree on a subscript that no two iterations share."""
    proof = _Proof(loop, function, project)
    lists = [subscripts_of(e.node) if e.node and e.access.section else () for e in uses]
    return any(
        len({"".join(each.text.lower().split()) for each in column}) == 1
        and all(proof.slope(each, use.statement) for each, use in zip(column, uses, strict=True))
        for column in zip(*lists, strict=False)
    )


class _Proof:
    def __init__(self, loop: Loop, function: Function, project: Project) -> None:
        assert loop.counter
        self._index, changes = loop.counter.index, project.analysis(Changes)
        self.whole, self.body = changes.within(loop, function), changes.within(loop.body, function)

    def keeps_apart(self, place: Place, uses: list[Use]) -> bool:
        """Whether all uses are spelled alike, with a subscript that no two iterations share."""
        texts = {e.access.section and e.node and "".join(e.node.text.split()) for e in uses}
        if not all(texts):
            return False
        node = uses[0].node
        if len(texts) > 1 or not node or not node.root or node.root in self.whole.locals:
            return False
        if any(each.node and each.node.variables != node.variables for each in uses):
            return False  # an inner block declares one of the names again
        subscripts = subscripts_of(node)
        if FOLLOW in place.steps[1:]:  # two rows of a table of pointers may overlap
            is_one_row = isinstance(node, Index) and all(
                map(self.is_fixed, subscripts_of(node.base))
            )
            subscripts = [*node.children[1:]] * is_one_row
        return any(all(self.slope(each, use.statement) for use in uses) for each in subscripts)

    def is_fixed(self, node: Expr) -> bool:
        inquiries = (each for each in node.walk() if isinstance(each, Call) and is_inquiry(each))
        asked = {each.arguments[0] for each in inquiries if not any(each.keywords[:1])}
        return not any(
            isinstance(each, Assign | Unknown)
            or (
                isinstance(each, Call)
                and getattr(each.callee, "key", True)
                and not is_inquiry(each)
            )
            or (each.named and (each.named in self.whole.locals or self.whole.of(each.named)))
            for each in node.walk()
            if not (each in asked and self._keeps_its_shape(each))
        )

    def _keeps_its_shape(self, node: Expr) -> bool:
        """Whether it names an array of which the loop sets only elements and sections."""
        if not isinstance(node, Name) or node.variable in self.whole.locals:
            return False
        changes = (
            e.expression if isinstance(e, Evaluate) else e for e in self.whole.of(node.variable)
        )
        return all(
            isinstance(each, Assign)
            and each.operator == "="
            and isinstance(each.target, Index)
            and each.target.base.named == node.variable
            for each in changes
        )

    def slope(self, node: Expr, at: Statement) -> int | None:
        """By how much it grows with the index; None if that is not a constant."""
        if node.type.kind != "integer":
            return None
        if self.is_fixed(node):
            return 0
        match node:
            case Name(variable=variable) if variable == self._index:
                return 1
            case Name(variable=variable) if found := self.body.definition(variable):
                is_wide = (variable.type.size or 0) >= 4 and found[0] is not at
                if is_wide and self.body.surely_precedes(found[0], at):
                    return self.slope(found[1], found[0])
            case Operation(operator="+" | "-" as sign, operands=(left, right)):
                one, other = self.slope(left, at), self.slope(right, at)
                if one is not None and other is not None:
                    return one + other if sign == "+" else one - other
            case Operation(operator="*", operands=(left, right)):
                for factor, rest in ((left, right), (right, left)):
                    times = constant_of(factor) if factor.text.isdigit() else None
                    if times is not None and (slope := self.slope(rest, at)):
                        return slope * times
        return None


def walks_along_memory(loop: Loop, function: Function) -> bool:
    """Whether most of the elements that its index selects lie side by side. A guess at speed."""
    if not loop.counter or abs(constant_of(loop.counter.step) or 2 if loop.counter.step else 1) > 1:
        return False
    index, votes = loop.counter.index, 0
    for node in (each for each in loop.body.all_nodes() if isinstance(each, Index)):
        if any(index in each.variables for each in node.subscripts):
            fastest = node.subscripts[0 if function.language == "fortran" else -1]
            is_row = function.language != "fortran" and node.type.kind in ("array", "pointer")
            is_along = not is_row and any(each.named == index for each in _terms(fastest, "+"))
            votes += 1 if is_along else -1
    return votes > 0


def only_accumulates(loop: Loop, variable: Variable, operator: str) -> bool:
    """Whether the loop names it only as in `s = s + x` and `s = max(s, x)`."""
    operator = _SPELLINGS.get(operator, operator)
    for statement in loop.walk():
        count = sum(each.named == variable for each in statement.nodes())
        update = statement.expression if isinstance(statement, Evaluate) else None
        if count and not (isinstance(update, Assign) and update.target.named == variable):
            return False
        if count and isinstance(update, Assign):
            is_short = _SPELLINGS.get(update.operator[:-1], update.operator[:-1]) == operator
            is_long = update.operator == "=" and any(
                each.named == variable for each in _terms(update.value, operator)
            )
            is_exact = update.value.type.kind == variable.type.kind or variable.type.kind == "real"
            if not is_exact or not ((count == 1 and is_short) or (count == 2 and is_long)):
                return False
    return True


def _terms(node: Expr, operator: str) -> Iterator[Expr]:
    """For "+": `a` and `b` in `a + b - c`."""
    parts: tuple[Expr, ...] = ()
    if isinstance(node, Operation) and len(node.operands) == 2:
        is_minus = (node.operator, operator) == ("-", "+")
        parts = node.operands[: 2 * (node.operator == operator) + is_minus]
    elif isinstance(node, Call) and _SPELLINGS.get(node.name or "", node.name) == operator:
        parts = node.arguments
    yield from (term for each in parts for term in _terms(each, operator)) if parts else [node]
