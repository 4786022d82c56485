"""What the expressions of one statement do, calls included."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from s2s.analysis.effect_sets import Effects, EffectSets
from s2s.analysis.evaluation import operands
from s2s.analysis.generated import is_generated
from s2s.analysis.library_calls import add_library_call
from s2s.analysis.model import (
    Assign,
    Call,
    Constant,
    Expr,
    Function,
    FunctionName,
    Index,
    Member,
    Name,
    Operation,
    Type,
    Unknown,
    Variable,
)
from s2s.analysis.places import (
    ANYWHERE,
    ELEMENT,
    FOLLOW,
    NUMBERS,
    MemberStep,
    Place,
    allocation,
    is_forged,
    is_fortran_pointer,
    places,
    pointees,
    pointer_paths,
    referents,
    slots,
    temporary,
)
from s2s.analysis.program import Program

RESULT = Variable(name="result", key="value returned", storage="automatic", type=Type("unknown"))


class Actions(EffectSets):
    """Gathers effects. In a summary, what a function returns is stored in RESULT."""

    def __init__(
        self, program: Program, function: Function, summary: Callable[[Function], Effects]
    ) -> None:
        self._program, self._function, self._summary = program, function, summary
        super().__init__(is_c=function.language != "fortran")

    def evaluate(self, node: Expr, is_statement: bool = False) -> None:
        match node:
            case Name() | Member() | Index():
                self.locate(node)
                if not (self.is_c and node.type.kind == "array"):  # there it is only an address
                    self.reads |= places(node)
            case Assign():
                self._assignment(node, is_statement)
            case Call():
                self._call(node, is_statement)
            case Unknown(acts_as=Call() as call):
                self._call(call, is_statement)
            case Unknown():
                self.anything(f"holds `{node.text[:40]}`, which s2s cannot follow", node.parts)
                self.prepare(node)  # an operand may be an expression, or have subscripts
            case FunctionName() if not self.is_c:
                self._hand_over(node)
            case _:
                self.prepare(node)
                if isinstance(node, Operation):
                    self._track(node)

    def prepare(self, node: Expr) -> None:
        for each in operands(node, self.is_c):
            (self.evaluate if each.is_read else self.locate)(each.node)

    def locate(self, node: Expr) -> None:
        """Find where a designator lies, without touching what is there."""
        declared = node.variable if isinstance(node, Name) else None
        if isinstance(node, Index | Member):
            self.prepare(node)
        elif not declared:
            self.evaluate(node)
        if is_fortran_pointer(node):
            self.reads |= slots(node)
        marks = node.type.qualifiers | (declared.attributes if declared else set())
        if marks & {"volatile", "atomic", "asynchronous"}:
            self.note(f"uses `{node.text}`, which others may change at any time", "synchronise")

    def _hand_over(self, procedure: FunctionName) -> None:
        """Whoever is given an internal procedure can use the variables of its host."""
        unit = self._program.unit_of(self._function)
        for inner in (each for each in unit.defining(procedure.key) if each.host):
            summary = self._summary(inner)
            self.reads |= {each for each in summary.reads if each.root not in inner.parameters}
            self.writes |= {each for each in summary.writes if each.root not in inner.parameters}

    def _track(self, node: Operation) -> None:
        if node.operator == "{}":
            self.assign({Place(temporary(node))}, node.type, node)
        elif node.operator == "cast" and self.is_c:
            operand = node.operands[0]
            if node.type.kind == "integer" or is_forged(node):
                self.leak(pointees(operand))

    def _assignment(self, node: Assign, sure: bool) -> None:
        self.prepare(node)
        target = node.target
        if node.operator == "=>":
            while isinstance(target, Index):  # new bounds
                target = target.base
            self.writes |= slots(target)
            self.store(slots(target), self._targets(node.value), sure)
            return
        written = places(target)
        self.writes |= written or {ANYWHERE}
        self.works |= target.type.kind == "array"
        if node.operator == "=":
            self.assign(written or {ANYWHERE}, target.type, node.value, sure)
        elif target.type.kind in ("pointer", "unknown") and self.is_c:
            self.store(written, {each.then(ELEMENT) for each in pointees(target)})

    def _targets(self, value: Expr) -> frozenset[Place]:
        """What the right side of `=>` designates."""
        if isinstance(value, Call):
            return frozenset(each.then(FOLLOW) for each in places(value) if value.name != "null")
        return places(value) or frozenset({ANYWHERE})

    def assign(
        self, targets: Iterable[Place], type_: Type, value: Expr, sure: bool = False
    ) -> None:
        """Follow the pointers inside a value into `targets`."""
        if isinstance(value, Operation) and value.operator == "{}":
            if next(pointer_paths(type_), False) is not False:
                for steps, part_type, part in _initialised(type_, value):
                    self._assign_part([each.then(*steps) for each in targets], part_type, part)
        elif type_.kind == "pointer":
            self.store(targets, pointees(value), sure)
        elif type_.kind in NUMBERS and value.type.kind in ("pointer", "array") and self.is_c:
            self.leak(pointees(value))
        elif not isinstance(value, Constant):
            for path in pointer_paths(type_):
                if path is None or not places(value):
                    self.store(targets, {ANYWHERE})
                    self.leak(pointees(value) if self.is_c else ())
                    self.leak(each.then(FOLLOW) for each in places(value))
                else:
                    sources = {each.then(*path, FOLLOW) for each in places(value)}
                    self.store([each.then(*path) for each in targets], sources)

    def _assign_part(self, targets: list[Place], type_: Type, part: Expr) -> None:
        is_list = isinstance(part, Operation) and part.operator == "{}"
        fits = self.is_c and (
            is_list or type_.kind not in ("record", "array") or part.type.kind == "record"
        )
        self.assign(targets, type_ if fits else Type("unknown"), part)

    def _call(self, call: Call, is_statement: bool) -> None:
        known = self._program.library_routine(call, self._function, is_statement)
        self.prepare(call)
        if known and known.compares and not self._only_compares(call.arguments[-1:]):
            self._unknown_call(call, f"calls `{call.name}`, whose comparison may have side effects")
            return
        if known:
            add_library_call(self, call, known, is_statement)
            return
        callees = self._program.callees(call, self._function)
        doubts = (self._program.doubt(each, self._function) for each in callees)
        if not isinstance(call.callee, FunctionName):
            self.evaluate(call.callee)
            self._unknown_call(call, f"calls `{call.callee.text}`, which may be any function")
        elif not callees and is_generated(call.callee):
            self._unknown_call(call, f"calls `{call.name}`, which a pass of s2s has added")
        elif not callees:
            self._unknown_call(call, f"calls `{call.name}`, whose source is not in sight")
        elif doubt := next(filter(None, doubts), None):
            self._unknown_call(call, f"calls `{call.name}`, {doubt}")
        elif any((each.language != "fortran") != self.is_c for each in callees):
            self._unknown_call(call, f"calls `{call.name}`, which is in another language")
        else:
            for callee in callees:
                self._inline(call, callee, is_statement and len(callees) == 1)

    def _only_compares(self, arguments: Sequence[Expr]) -> bool:
        """Whether they are functions that only read; takes in what they read."""
        names = (each for each in arguments if isinstance(each, FunctionName))
        callees = [f for name in names for f in self._program.definitions(name, self._function)]
        for callee in callees:
            summary = self._summary(callee)
            if summary.writes or summary.events or self._program.doubt(callee, self._function):
                return False
            if any(
                each.root in callee.parameters and len(each.steps) > 1 for each in summary.reads
            ):
                self.reads.add(ANYWHERE)
            self.reads |= {each for each in summary.reads if each.root not in callee.parameters}
        return bool(callees)

    def _unknown_call(self, call: Call, cause: str) -> None:
        self.anything(cause, () if self.is_c else call.arguments)
        for argument in call.arguments:
            self.leak(self.passed(argument))
            if argument.type.kind in ("record", "unknown"):
                self.leak(each.then(FOLLOW) for each in places(argument))
        self.store(places(call), {ANYWHERE})

    def _inline(self, call: Call, callee: Function, sure: bool) -> None:
        named = len(callee.parameters) if "variadic" in callee.attributes else None
        summary = self._summary(callee)
        given = bind(replace(call, arguments=call.arguments[:named]), callee)
        further = call.arguments[len(given or ()) :]
        if given is None:
            self._unknown_call(call, f"calls `{call.name}` with arguments that s2s cannot match")
            return
        if further and (cause := summary.events.get("unknown")):
            self._unknown_call(call, _through(call, cause))
            return

        def here(place: Place) -> set[Place]:
            root = place.root
            if root == RESULT:
                return {each.then(*place.steps) for each in places(call)}
            if root and root.storage == "heap":
                return {Place(allocation(call, root), place.steps)}
            if root is None or root not in callee.parameters:
                return {place}
            return actual(root, given[root], place.steps, self.is_c) if root in given else set()

        self.reads.update(*map(here, summary.reads))
        self.writes.update(*map(here, summary.writes))
        self.frees.update(*map(here, summary.frees))
        self.mapped.update(*map(here, summary.mapped))
        self.works |= summary.works
        self.reads.update(*map(self.passed, further))  # without `va_arg` they are only printed
        for store in summary.stores:
            self.store(
                here(store.target), here(store.value) if store.value else (), sure and store.sure
            )
        for event, cause in summary.events.items():
            self.note(_through(call, cause), event)
        for parameter, argument in given.items():
            if "value" in parameter.attributes:
                self.reads |= places(argument)
            elif "intent(out)" in parameter.attributes:  # undefined, or deallocated, on entry
                self.writes |= (
                    slots(argument) if "pointer" in parameter.attributes else places(argument)
                )


def _through(call: Call, cause: str) -> str:
    innermost = cause.rpartition(", which in turn ")[2]
    return f"calls `{call.name}`, which in turn {innermost}"


def actual(parameter: Variable, argument: Expr, steps: Sequence[str], is_c: bool) -> set[Place]:
    """Where a place that starts from a parameter lies for the caller."""
    if "pointer" in parameter.attributes and is_fortran_pointer(argument):
        found = slots(argument)
    elif parameter.type.kind == "pointer" or "pointer" in parameter.attributes:
        found = (pointees(argument) if is_c else places(argument)) if steps else frozenset()
        steps = steps[1:]
    elif is_c and parameter.type.kind != "record":
        return {ANYWHERE, *pointees(argument)}
    else:
        found = (places if is_c else referents)(argument) or frozenset(
            [ANYWHERE] * (FOLLOW in steps)
        )
    return {each.then(*steps) for each in found}


def bind(call: Call, callee: Function) -> dict[Variable, Expr] | None:
    """The argument of each parameter that has one; None if they do not fit."""
    names = call.callee.dummies if isinstance(call.callee, FunctionName) else ()
    if len(names) != len(callee.parameters):
        names = tuple(each.name for each in callee.parameters)
    named = dict(zip(names, callee.parameters, strict=True))
    given = {}
    for position, argument in enumerate(call.arguments):
        keyword = call.keywords[position] if call.keywords else None
        parameter = (
            named.get(keyword) if keyword else next(iter(callee.parameters[position:]), None)
        )
        if parameter is None:
            return None
        given[parameter] = argument
    return given


def _initialised(type_: Type, values: Operation) -> Iterator[tuple[tuple[str, ...], Type, Expr]]:
    """For each item of an initialiser list: the steps to what it sets, its type, and the item."""
    record, position = type_.record, 0
    members = list(record.members or ()) if record else []
    designators = values.designators or ("?",) * len(values.operands)
    for item, designator in zip(values.operands, designators, strict=True):
        names = [each.name for each in members]
        if designator:
            position = names.index(designator) if designator in names else len(names)
        if type_.kind == "array" and type_.target and not designator:
            yield (ELEMENT,), type_.target, item
        elif position < len(members) and _is_whole(item, member := members[position]):
            yield (MemberStep(member.name, record, member),), member.type, item
            position += 1
        else:
            position = len(members)
            yield (), Type("unknown"), item


def _is_whole(item: Expr, member: Variable) -> bool:
    """Whether an item sets all of a member: braces may have been left out."""
    is_list = isinstance(item, Operation) and item.operator == "{}"
    return bool(member.name) and (is_list or member.type.kind not in ("array", "record", "unknown"))
