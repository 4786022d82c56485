"""The accesses of a statement in their order, and liveness: `project.analysis(Flow)`.

Effects say all that may happen. Flow adds when, where in an array, on which side, and how surely.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from s2s.analysis.accesses import Access, Interval, Mode, Subscript
from s2s.analysis.actions import Effects, bind
from s2s.analysis.aliasing import Aliasing
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import is_address, is_inquiry, links, subscripts_of
from s2s.analysis.model import (
    Assign,
    Block,
    Branch,
    Call,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Function,
    FunctionName,
    Jump,
    Label,
    Loop,
    Name,
    Opaque,
    Operation,
    Range,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.openmp.clauses import COPIED_OUT
from s2s.analysis.openmp.sharing import sharing
from s2s.analysis.places import Place, places
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.symbolic import Linear

# What first happens to a variable's value: some path reads it, every path sets it, or neither.
Fate = Literal["read", "set", "kept"]

_SOME_THREADS = frozenset({"master", "masked"})
_WITHOUT_ITS_VALUE = ("private", "lastprivate")


@dataclass(frozen=True)
class Use:
    """One access, and where it stands within the statement that was asked about.

    Its section is in terms of the values that variables have there. A write is a "must write"
    only if it is `sure` and sets all of its section.
    """

    access: Access
    statement: Statement  # the innermost
    node: Expr | None = None  # the designator or the argument; None if the text names none
    loops: tuple[Loop, ...] = ()  # outermost first
    sure: bool = True  # it is made in every iteration of those

    def doubtful(self) -> Use:
        mode = "may write" if self.access.is_write else self.access.mode
        return replace(self, access=replace(self.access, mode=mode), sure=False)


class Flow:
    def __init__(self, project: Project) -> None:
        self._program = project.analysis(Program)
        self._effects = project.analysis(EffectAnalysis)
        self._aliasing = project.analysis(Aliasing)
        self._uses: dict[Statement, tuple[Use, ...]] = {}
        self._own_uses: dict[Statement, tuple[Use, ...]] = {}
        self._fates: dict[tuple[Variable, Statement], Fate] = {}
        self._entered: set[Function] = set()  # the callees being looked into

    def uses(self, statement: Statement, function: Function) -> tuple[Use, ...]:
        """In the order of one run through it, those of callees and of private copies included.

        The clauses of a directive are left out: `analysis.openmp` tells what they do.
        """
        if statement not in self._uses:
            self._uses[statement] = tuple(self._walk(statement, function))
        return self._uses[statement]

    def first_use(self, variable: Variable, statement: Statement, function: Function) -> Use | None:
        uses = self.uses(statement, function)
        return next((each for each in uses if each.access.place.root == variable), None)

    def is_live_after(self, variable: Variable, statement: Statement, function: Function) -> bool:
        """Whether the value that the variable has when the statement ends may be read."""
        if not self._is_out_of_reach(variable, function):
            return True
        statements = list(function.body.walk())
        has_goto = any(isinstance(each, Jump) and each.kind == "goto" for each in statements)
        landings = (each for each in statements if has_goto and isinstance(each, Label))
        return any(self._is_read_after(variable, each, function) for each in (statement, *landings))

    def may_leave(self, statement: Statement, function: Function) -> bool:
        """Whether what follows it may be skipped, while the program goes on."""
        return "jump" in self._effects.of(statement, function).events

    def _walk(self, statement: Statement, function: Function) -> Iterator[Use]:
        if isinstance(statement, Loop) and statement.setup:
            yield from self.uses(statement.setup, function)
        yield from self._own(statement, function)
        if isinstance(statement, Block):
            sure = True
            for each in statement.statements:
                is_optional = each.arms != statement.arms
                yield from _unless(sure and not is_optional, self.uses(each, function))
                sure = sure and not self.may_leave(each, function)
        elif isinstance(statement, Loop):
            inside = self.uses(statement.body, function)
            yield from (replace(each, loops=(statement, *each.loops)) for each in inside)
        elif isinstance(statement, Branch):
            yield from _of_arms(statement, [self.uses(e, function) for e in statement.bodies])
        elif isinstance(statement, Construct) and statement.body:
            sure = _SOME_THREADS.isdisjoint(statement.words)
            for use in _unless(sure, self.uses(statement.body, function)):
                side = "device" if statement.is_kernel else use.access.side
                yield replace(use, access=replace(use.access, side=side))

    def _own(self, statement: Statement, function: Function) -> tuple[Use, ...]:
        """Without those of the statements within it."""
        if statement not in self._own_uses:
            self._own_uses[statement] = tuple(self._find_own(statement, function))
        return self._own_uses[statement]

    def _find_own(self, statement: Statement, function: Function) -> Iterator[Use]:
        if isinstance(statement, Opaque) or statement.uncertain:
            yield from _of_effects(self._effects.of(statement, function), statement)
        if isinstance(statement, Declaration):
            for variable in statement.variables:
                yield from self._declare(variable, statement, function)
        elif not isinstance(statement, Construct | Opaque):
            for expression in statement.expressions:
                for use in self._evaluate(expression, statement, function):
                    # The step of a C loop, and a test at its end, may never be reached.
                    is_late = isinstance(statement, Loop) and (
                        use.access.is_write or not statement.counter
                    )
                    yield use.doubtful() if is_late or statement.uncertain else use
        if isinstance(statement, Loop) and statement.counter and not statement.concurrent:
            index = Name(statement.counter.index, text=statement.counter.index.name)
            if function.language == "fortran":
                yield from _designated(index, "must write", statement)

    def _declare(self, variable: Variable, at: Statement, function: Function) -> Iterator[Use]:
        for each in variable.type.shape:
            for bound in filter(None, (each.lower, each.upper, each.extent)):
                yield from self._evaluate(bound, at, function)
        if (value := variable.initialiser) and "associate" in variable.attributes:
            yield from (self._locate if value.root else self._evaluate)(value, at, function)
        elif value and variable.storage == "automatic":
            yield from self._evaluate(value, at, function)
            yield Use(Access(Place(variable), mode="must write"), at)

    def _evaluate(self, node: Expr, at: Statement, function: Function) -> Iterator[Use]:
        is_c = function.language != "fortran"
        if node.root:
            yield from self._locate(node, at, function)
            if not (is_c and node.type.kind == "array"):  # there it is only an address
                yield from _designated(node, "read", at)
        elif isinstance(node, Assign):
            yield from self._assign(node, at, function)
        elif isinstance(node, Call) and is_inquiry(node):
            yield from self._locate(node.arguments[0], at, function)
            for each in node.arguments[1:]:
                yield from self._evaluate(each, at, function)
        elif isinstance(node, Call | Unknown):
            yield from self._call(node, at, function)
        elif is_address(node):
            yield from self._locate(node.children[0], at, function)
        else:
            chooses = isinstance(node, Operation) and node.operator in ("?:", "&&", "||")
            for position, child in enumerate(node.children):
                yield from _unless(not (chooses and position), self._evaluate(child, at, function))
            if places(node):  # as `(p + 1)[i]`
                yield from _unless(False, _designated(node, "read", at))

    def _locate(self, node: Expr, at: Statement, function: Function) -> Iterator[Use]:
        """What is read to find where a designator lies."""
        if not node.root:
            yield from self._evaluate(node, at, function)
            return
        for pointer in (each for each in links(node)[:-1] if each.type.kind == "pointer"):
            yield from _designated(pointer, "read", at)
        for subscript in subscripts_of(node):
            yield from self._evaluate(subscript, at, function)

    def _assign(self, node: Assign, at: Statement, function: Function) -> Iterator[Use]:
        if node.operator == "=>":
            yield from _of_effects(self._effects.of_expression(node, function), at)
            return
        yield from self._evaluate(node.value, at, function)
        find = self._locate if node.operator == "=" else self._evaluate
        yield from find(node.target, at, function)
        yield from _designated(node.target, "must write", at)

    def _call(self, call: Call | Unknown, at: Statement, function: Function) -> Iterator[Use]:
        arguments = call.arguments if isinstance(call, Call) else ()
        is_whole = isinstance(at, Evaluate) and at.expression is call
        by_reference = function.language == "fortran"
        if by_reference and not is_whole and _reads_all_arguments(call):
            yield from (use for each in arguments for use in self._evaluate(each, at, function))
            return
        for each in arguments:
            yield from (self._locate if by_reference else self._evaluate)(each, at, function)
        analysis = self._effects
        effects = analysis.of(at, function) if is_whole else analysis.of_expression(call, function)
        known = self._scalars_in_callee(call, function) if isinstance(call, Call) else {}
        named = {place: each for each in arguments if by_reference for place in places(each)}
        for use in _of_effects(effects, at):
            node = named.get(use.access.place)
            if node not in known:
                yield replace(use, node=node)
        for argument, uses in known.items():
            for use in uses:
                found = _designated(argument, use.access.mode, at)
                yield from _unless(use.sure and not use.loops, found)

    def _scalars_in_callee(self, call: Call, caller: Function) -> dict[Expr, list[Use]]:
        """For the Fortran scalars that a callee reaches only through its dummies, its uses."""
        callees = self._program.callees(call, caller)
        if caller.language != "fortran" or len(callees) != 1 or callees[0] in self._entered:
            return {}
        (callee,) = callees
        events = self._effects.of_expression(call, caller).events
        if callee.language != "fortran" or callee.host or {"unknown", "device"} & events.keys():
            return {}
        self._entered.add(callee)
        try:
            uses = self.uses(callee.body, callee)
        finally:
            self._entered.remove(callee)
        return {
            argument: [each for each in uses if each.access.place == Place(dummy)]
            for dummy, argument in (bind(call, callee) or {}).items()
            if argument.root and argument.root.storage != "global"
            if _is_plain_scalar(dummy) and argument.type.kind != "array"
            if not any(dummy in e.variables for c in callee.constructs() for e in c.expressions)
        }

    def _is_out_of_reach(self, variable: Variable, function: Function) -> bool:
        """Whether only the function's own text can read it."""
        is_local = variable.storage == "automatic" and variable in function.variables
        return (
            is_local
            and variable.attributes.isdisjoint(("result", "namelist", "volatile"))
            and not self._aliasing.address_taken(variable, function)
            and not self._aliasing.other_names(variable, function)
        )

    def _is_read_after(self, variable: Variable, inner: Statement, function: Function) -> bool:
        for outer in function.ancestors(inner):
            fate: Fate = "kept"
            if isinstance(outer, Block):
                rest = outer.statements[outer.statements.index(inner) + 1 :]
                fate = self._fate_in(variable, rest, function)
            elif isinstance(outer, Loop):  # the next iteration, if there is one
                is_tested = any(variable in each.variables for each in outer.controls)
                is_read = is_tested or self._fate(variable, outer.body, function) == "read"
                fate = "read" if is_read else "kept"
            elif isinstance(outer, Construct) and variable in outer.listed(*COPIED_OUT, "map"):
                fate = "read"
            if fate != "kept":
                return fate == "read"
            inner = outer
        return False

    def _fate(self, variable: Variable, statement: Statement, function: Function) -> Fate:
        if (variable, statement) not in self._fates:
            self._fates[variable, statement] = self._find_fate(variable, statement, function)
        return self._fates[variable, statement]

    def _find_fate(self, variable: Variable, statement: Statement, function: Function) -> Fate:
        if isinstance(statement, Block):
            return self._fate_in(variable, statement.statements, function)
        if isinstance(statement, Construct):
            return self._fate_in_construct(variable, statement, function)
        setup = statement.setup if isinstance(statement, Loop) else None
        if setup and (fate := self._fate(variable, setup, function)) != "kept":
            return fate
        for use in self._own(statement, function):
            if use.access.place.root == variable and not use.access.is_write:
                return "read"
            if use.access == Access(Place(variable), mode="must write") and _is_name(use.node):
                return "set"
        fates = {self._fate(variable, each, function) for each in statement.children}
        if "read" in fates:
            return "read"
        return "set" if _is_either_or(statement) and fates == {"set"} else "kept"

    def _fate_in(self, variable: Variable, run: Sequence[Statement], function: Function) -> Fate:
        is_set = is_bypassed = False
        for each in run:
            is_set = is_set and not isinstance(each, Label)
            if is_set:
                continue
            fate = self._fate(variable, each, function)
            if fate == "read":
                return fate
            is_set = fate == "set" and each.arms == function.arms
            is_bypassed = is_bypassed or self.may_leave(each, function)
        return "set" if is_set and not is_bypassed else "kept"

    def _fate_in_construct(
        self, variable: Variable, construct: Construct, function: Function
    ) -> Fate:
        """What its body sets may be a copy, or be set by one thread only."""
        is_named = any(
            variable in each.variables
            for clause in construct.clauses
            for each in (*clause.extras, *clause.items)
            if clause.name not in (*_WITHOUT_ITS_VALUE, "shared")
        )
        if is_named or construct.uncertain:
            return "read"
        if not construct.body or sharing(variable, construct, function) in _WITHOUT_ITS_VALUE:
            return "kept"
        return "read" if self._fate(variable, construct.body, function) == "read" else "kept"


def _unless(sure: bool, uses: Iterable[Use]) -> Iterable[Use]:
    return uses if sure else map(Use.doubtful, uses)


def _designated(node: Expr, mode: Mode, at: Statement) -> Iterator[Use]:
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


def _of_arms(branch: Branch, arms: Sequence[Sequence[Use]]) -> Iterator[Use]:
    """A use in both arms of `if` and `else` is sure, as `y[i]` in `y[i] = 1; else y[i] = 0;`."""

    def key(use: Use) -> object:
        if use.node and use.sure and not use.loops:
            return use.node.text, use.node.variables, use.access.mode
        return None

    common = set.intersection(*({*map(key, arm)} for arm in arms)) if _is_either_or(branch) else ()
    for use in (use for arm in arms for use in arm):
        yield use if key(use) and key(use) in common else use.doubtful()


def _subscript(node: Expr) -> Subscript:
    if not isinstance(node, Range):
        return Interval() if node.type.kind == "array" else _linear(node)
    if node.stride:
        return Interval()
    low, high = (_linear(each) if each else None for each in (node.lower, node.upper))
    return Interval(low, high)


def _linear(node: Expr) -> Linear[Variable | Expr, int]:
    """A part that is no sum is a term of its own, equal to no other."""
    match node:
        case Name(variable=variable):
            return Linear.of(variable)
        case Operation(operator="+", operands=(left, right)):
            return _linear(left) + _linear(right)
        case Operation(operator="-", operands=(left, right)):
            return _linear(left) - _linear(right)
        case Operation(operator="*", operands=(left, right)) if left.text.isdigit():
            return _linear(right) * int(left.text)
    return Linear.of(int(node.text) if node.text.isdigit() else node)


def _is_either_or(statement: Statement) -> bool:
    return isinstance(statement, Branch) and statement.kind == "if" and len(statement.bodies) == 2


def _is_name(node: Expr | None) -> bool:
    return node is None or isinstance(node, Name)


def _is_plain_scalar(dummy: Variable) -> bool:
    is_number = dummy.type.kind in ("integer", "real", "complex", "logical")
    return is_number and dummy.attributes <= {"intent(in)", "intent(out)", "intent(inout)"}


def _reads_all_arguments(call: Expr) -> bool:
    """As an intrinsic function of Fortran does, but for these."""
    match call:
        case Call(callee=FunctionName(key="", name=name)):
            return name not in ("merge", "loc", "c_loc")
    return False
