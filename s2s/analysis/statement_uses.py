"""The accesses that one statement makes itself, and those that its calls make."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from s2s.analysis.accesses import Access, Interval, Mode, Side, Subscript
from s2s.analysis.actions import actual, bind
from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.evaluation import Operand, declaration_operands, operands
from s2s.analysis.expressions import is_address, is_inquiry, subscripts_of
from s2s.analysis.model import (
    Assign,
    Call,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Function,
    FunctionName,
    Index,
    Loop,
    Name,
    Opaque,
    Range,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.openmp.clauses import USE_DEVICE
from s2s.analysis.openmp.maps import ITEM_CLAUSES, MapItem
from s2s.analysis.places import FOLLOW, NUMBERS, Place, places
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.symbolic import sum_of

# The directive itself does not read the values of their items.
_ONLY_NAMING = {
    *(*ITEM_CLAUSES, *USE_DEVICE, "has_device_addr", "private", "lastprivate", "shared"),
    *("reduction", "depend", "aligned", "nontemporal", "allocate", "affinity"),
}


@dataclass(frozen=True)
class Use:
    """One access, and where it stands within the statement that was asked about.

    Its section is in terms of the values that variables have there. A "must write" sets all of its
    section, for every value that the headers of `loops` give their indices.
    """

    access: Access
    statement: Statement  # the innermost; for a callee's access, the one with the call
    node: Expr | None = None  # the designator or the argument; None if the text names none
    loops: tuple[Loop, ...] = ()  # outermost first
    sure: bool = True  # it is made in every iteration of those that starts
    transfer: MapItem | None = None  # it is one end of the copy that a directive may make of this

    def doubtful(self) -> Use:
        return replace(self.partial(), sure=False)

    def partial(self) -> Use:
        """With no promise that all of its section is set."""
        is_must = self.access.mode == "must write"
        return replace(self, access=replace(self.access, mode="may write")) if is_must else self

    def on(self, side: Side) -> Use:
        return replace(self, access=replace(self.access, side=side))


class StatementAccesses:
    """`in_order` gives the accesses of a callee's body."""

    def __init__(
        self, project: Project, in_order: Callable[[Statement, Function], Sequence[Use]]
    ) -> None:
        self._program = project.analysis(Program)
        self._effects = project.analysis(EffectAnalysis)
        self._in_order = in_order
        self._found: dict[Statement, tuple[Use, ...]] = {}
        self._summaries: dict[Function, list[Use] | None] = {}

    def of(self, statement: Statement, function: Function) -> tuple[Use, ...]:
        """Without those of the statements within it, and without a directive's copies."""
        if statement not in self._found:
            self._found[statement] = tuple(self._find(statement, function))
        return self._found[statement]

    def _find(self, statement: Statement, function: Function) -> Iterator[Use]:
        if isinstance(statement, Opaque) or statement.uncertain:
            yield from _of_effects(self._effects.of(statement, function), statement)
        if isinstance(statement, Declaration):
            for variable in statement.variables:
                yield from self._declare(variable, statement, function)
        elif isinstance(statement, Construct):
            for clause in statement.clauses:
                find = self._locate if clause.name in _ONLY_NAMING else self.evaluate
                yield from (o for each in clause.items for o in find(each, statement, function))
                for each in clause.extras:
                    yield from self.evaluate(each, statement, function)
        elif not isinstance(statement, Opaque):
            for expression in statement.expressions:
                for use in self.evaluate(expression, statement, function):
                    # The step of a C loop, and a test at its end, may never be reached.
                    is_late = isinstance(statement, Loop) and (
                        use.access.is_write or not statement.counter
                    )
                    yield use.doubtful() if is_late or statement.uncertain else use
        if isinstance(statement, Loop) and statement.counter and not statement.concurrent:
            index = Name(statement.counter.index, text=statement.counter.index.name)
            if function.language == "fortran":
                yield from designated(index, "must write", statement)

    def _declare(self, variable: Variable, at: Statement, function: Function) -> Iterator[Use]:
        yield from self._in_turn(declaration_operands(variable), at, function)
        is_own = variable.storage == "automatic" and "associate" not in variable.attributes
        if is_own and variable.initialiser:
            yield Use(Access(Place(variable), mode="must write"), at)

    def evaluate(self, node: Expr, at: Statement, function: Function) -> Iterator[Use]:
        if isinstance(node, Assign) and node.operator == "=>":
            yield from _of_effects(self._effects.of_expression(node, function), at)
        elif isinstance(node, Assign):
            yield from self._prepare(node, at, function)
            yield from designated(node.target, "must write", at)
        elif isinstance(node, Call) and is_inquiry(node):
            yield from self._prepare(node, at, function)
        elif isinstance(node, Call | Unknown):
            yield from self._call(node, at, function)
        else:
            yield from self._prepare(node, at, function)
            if not node.root and places(node):  # as `(p + 1)[i]`
                yield from unless(False, designated(node, "read", at))
            elif node.root and (function.language == "fortran" or node.type.kind != "array"):
                yield from designated(node, "read", at)  # an array of C is only an address

    def _locate(self, node: Expr, at: Statement, function: Function) -> Iterator[Use]:
        """What is read to find where a designator lies."""
        return (self._prepare if node.root else self.evaluate)(node, at, function)

    def _prepare(self, node: Expr, at: Statement, function: Function) -> Iterator[Use]:
        return self._in_turn(operands(node, function.language != "fortran"), at, function)

    def _in_turn(self, parts: list[Operand], at: Statement, function: Function) -> Iterator[Use]:
        for each in parts:
            find = self.evaluate if each.is_read else self._locate
            yield from unless(each.is_sure, find(each.node, at, function))

    def _call(self, call: Call | Unknown, at: Statement, function: Function) -> Iterator[Use]:
        arguments = call.arguments if isinstance(call, Call) else ()
        is_whole = isinstance(at, Evaluate) and at.expression is call
        by_reference = function.language == "fortran"
        if by_reference and not is_whole and _only_reads_arguments(call):
            uses = (use for each in arguments for use in self.evaluate(each, at, function))
            yield from unless(not (isinstance(call, Call) and call.name == "merge"), uses)
            return
        before = list(self._prepare(call, at, function)) if arguments else []
        inside = self._in_callee(call, at, function) if isinstance(call, Call) else None
        analysis = self._effects
        effects = analysis.of(at, function) if is_whole else analysis.of_expression(call, function)
        rest = list(_of_effects(effects, at))
        if inside is not None:
            told = {(each.access.place, each.access.is_write) for each in (*before, *inside)}
            rest = [each for each in rest if (each.access.place, each.access.is_write) not in told]
        yield from (*before, *_in_any_order(rest, inside or ()))

    def _in_callee(self, call: Call, at: Statement, caller: Function) -> list[Use] | None:
        """In the caller's names; None if only its effects are known."""
        callees = self._program.callees(call, caller)
        if len(callees) != 1 or not call.name or _is_foreign(callees[0], caller):
            return None
        given, summary = bind(call, callees[0]), self._summary(callees[0])
        if given is None or summary is None:
            return None
        is_c, found = caller.language != "fortran", list[Use]()
        for dummy, argument in given.items():
            if "value" in dummy.attributes:
                found += designated(argument, "read", at)
        for use in summary:
            access, root = use.access, use.access.place.root
            if not root or root.storage != "parameter":
                is_whole = isinstance(use.node, Name)
                found.append(replace(use if is_whole else use.doubtful(), statement=at, node=None))
            elif root not in given or (
                callees[0].takes_copy(root) and not access.place.is_indirect
            ):
                continue
            elif whole := _all_of(given[root], use, is_c):
                named = unless(use.sure, designated(whole, access.mode, at))
                found += (replace(e.on(access.side), transfer=use.transfer) for e in named)
            else:
                blurred = replace(use.doubtful(), statement=at, node=None)
                for place in sorted(actual(root, given[root], access.place.steps, is_c), key=repr):
                    found.append(replace(blurred, access=replace(blurred.access, place=place)))
        return found

    def _summary(self, callee: Function) -> list[Use] | None:
        """What a caller can see, without sections. Of equal accesses the first and the last stay,
        so that its length does not grow with the depth of the calls."""
        if callee in self._summaries:
            return self._summaries[callee]
        self._summaries[callee] = None  # for a recursive call
        own = self._effects.of(callee.body, callee)
        if callee.host or "unknown" in own.events:
            return None
        # The callee may reach these through pointers of its own, which only effects follow.
        ends = (place for each in own.stores for place in (each.target, each.value) if place)
        hidden = {None, *(each.root for each in ends)}
        effects = _of_effects(self._effects.summary(callee), callee.body)
        shown = [
            replace(each.doubtful() if each.loops or each.access.section else each, loops=())
            for each in self._in_order(callee.body, callee)
            if (root := each.access.place.root) not in hidden
            if root and root.storage in ("parameter", "global", "static")
        ]
        shown = [replace(each, access=replace(each.access, section=())) for each in shown]
        blurred = [each for each in effects if each.access.place.root in hidden]
        self._summaries[callee] = _first_and_last(_in_any_order(blurred, shown))
        return self._summaries[callee]


def _is_foreign(callee: Function, caller: Function) -> bool:
    return (callee.language == "fortran") != (caller.language == "fortran")


def _in_any_order(loose: Sequence[Use], ordered: Sequence[Use]) -> list[Use]:
    return [*loose, *ordered, *(loose if ordered else ())]


def _first_and_last(uses: Sequence[Use]) -> list[Use]:
    keys = [(each.access, each.sure, bool(each.transfer)) for each in uses]
    last = {key: position for position, key in enumerate(keys)}
    first = {key: position for position, key in reversed(list(enumerate(keys)))}
    return [uses[position] for position in sorted({*first.values(), *last.values()})]


def _all_of(argument: Expr, use: Use, is_c: bool) -> Expr | None:
    """The caller's designator, if a callee's access is to exactly what that stands for."""
    node, place = use.node, use.access.place
    if not node or node.type.element.kind not in NUMBERS:
        return None
    if is_c:
        is_target = isinstance(node, Index) and not node.subscripts and isinstance(node.base, Name)
        is_passed = is_target and place.steps == (FOLLOW,) and is_address(argument)
        return argument.children[0] if is_passed else None
    if not isinstance(node, Name) or place != Place(node.variable) or not argument.root:
        return None
    return None if any(each.upper for each in node.type.shape) else argument


def unless(sure: bool, uses: Iterable[Use]) -> Iterable[Use]:
    return uses if sure else map(Use.doubtful, uses)


def designated(node: Expr, mode: Mode, at: Statement) -> Iterator[Use]:
    found, section = places(node), tuple(map(_subscript, subscripts_of(node)))
    has_gaps = any(
        each.stride if isinstance(each, Range) else each.type.kind == "array"
        for each in subscripts_of(node)
    )
    if mode == "must write" and (has_gaps or len(found) > 1):
        mode = "may write"
    return (Use(Access(place, section, mode), at, node) for place in sorted(found, key=repr))


def _of_effects(effects: Effects, at: Statement) -> Iterator[Use]:
    """Effects do not tell the host's accesses from a kernel's, so what is mapped has both."""
    kinds: tuple[tuple[Mode, frozenset[Place]], ...] = (
        ("read", effects.reads),
        ("may write", effects.writes | effects.frees),
    )
    for mode, memory in kinds:
        for place in sorted(memory, key=repr):
            yield Use(Access(place, mode=mode), at, sure=False)
            if place in effects.mapped:
                yield Use(Access(place, mode=mode, side="device"), at, sure=False)


def _subscript(node: Expr) -> Subscript:
    if not isinstance(node, Range):
        return Interval() if node.type.kind == "array" else sum_of(node)
    if node.stride:
        return Interval()
    low, high = (sum_of(each) if each else None for each in (node.lower, node.upper))
    return Interval(low, high)


def _only_reads_arguments(call: Expr) -> bool:
    """As an intrinsic function of Fortran does, but for these."""
    match call:
        case Call(callee=FunctionName(key="", name=name)):
            return name not in ("loc", "c_loc")
    return False
