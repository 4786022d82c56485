"""Restate an expression in terms of what is valid at an earlier point, such as a kernel's launch.

    void row(int m) { int k = m + 1; ... 2 * k ... }
    #pragma omp target
    row(grid->n);                     before the kernel, `2 * k` is `2 * (grid->n + 1)`

Variables that are set once are replaced by their values, and parameters by their arguments. What
needs no change comes back as the same node. Evaluating the result early may trap: see `is_fragile`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce

from s2s.analysis.callgraph import CallSite
from s2s.analysis.changes import Changes, StatementChanges
from s2s.analysis.conversions import basic_cast, converted, names_a_type
from s2s.analysis.effects import EffectAnalysis, bind
from s2s.analysis.expressions import (
    intrinsic,
    is_address,
    is_configurable,
    is_inquiry,
    is_respellable,
    is_supplied,
    links,
    named,
    number,
    operation,
    rebuilt,
)
from s2s.analysis.model import (
    Call,
    Constant,
    Construct,
    Expr,
    Function,
    Index,
    Loop,
    Member,
    Name,
    Opaque,
    Operation,
    Range,
    SizeOf,
    Statement,
    Variable,
)
from s2s.analysis.openmp.sharing import sharing
from s2s.analysis.places import NUMBERS, places, temporary
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.shapes import element_count, rank_of, ranked_part, vectors_of
from s2s.analysis.sizes import constant_of, extent_of, is_descriptor
from s2s.parsers.arithmetic import ASK_FOR_BITS
from s2s.parsers.conditionals import conditionals, imply

_MOST_STEPS = 400  # definitions and arguments followed for one expression: they can multiply
_OTHER_NAMES = {"pointer", "target", "allocatable", "equivalence", "associate"}


@dataclass(frozen=True)
class Point:
    """Just before `statement`, as seen from within it. A function's body stands for its entry."""

    statement: Statement
    function: Function
    project: Project
    # Writes a constant or a global of some function for use here; None if it cannot be. Without
    # it, a callee's constants become numbers and its globals are refused.
    respell: Callable[[Expr, Function], Expr | None] | None = None
    # A wrong value would only cost time, so changes under other names are not looked for.
    is_estimate: bool = False
    period: str = "while the kernel runs"  # what a refusal calls the time that `statement` takes

    def is_copied(self, designator: Expr) -> bool:
        """Whether it is a scalar of which a kernel here gets its own copy, with this value."""
        construct, variable = self.statement, designator.root
        if not (isinstance(construct, Construct) and construct.is_kernel and variable):
            return False
        is_copied = sharing(variable, construct, self.function) == "firstprivate"
        return is_copied and isinstance(designator, Name)


def value_at(
    expression: Expr,
    statement: Statement | None,
    point: Point,
    calls: Sequence[CallSite] = (),
    indices: Mapping[Variable, Expr] | None = None,
) -> Expr:
    """What has, at `point`, the value that `expression` has in `statement`. Raises Refusal.

    `statement` lies in the point's own, or in the function that `calls` lead to from there, each
    with one callee. None is anywhere in it. `indices` gives the indices of loops around it, or
    around the calls, a value at the point; one that is given its own `Name` stays.
    """
    return _Activation(point, tuple(calls), statement, indices or {}).value(expression)


def address_at(
    designator: Expr,
    statement: Statement | None,
    point: Point,
    indices: Mapping[Variable, Expr] | None = None,
) -> Expr:
    """As `value_at`, but for the same memory, whose contents may change."""
    return _Activation(point, (), statement, indices or {}).address(designator)


def extents_at(
    array: Expr,
    statement: Statement | None,
    point: Point,
    calls: Sequence[CallSite] = (),
    indices: Mapping[Variable, Expr] | None = None,
) -> list[Expr]:
    """As `value_at`, for the extents of a Fortran array or section."""
    frame = _Activation(point, tuple(calls), statement, indices or {})
    return [frame.extent(array, k) for k in range(rank_of(array))]


def constant_at(
    expression: Expr, statement: Statement | None, function: Function, project: Project
) -> int | None:
    """Of a constant, also through locals such as `int n = 8;` that nothing else sets."""
    if (value := constant_of(expression)) is not None:
        return value
    try:
        return constant_of(value_at(expression, statement, Point(function.body, function, project)))
    except Refusal:
        return None


@dataclass(frozen=True)
class _Activation:
    """One statement of the point's own, or of the last callee."""

    point: Point
    calls: tuple[CallSite, ...]
    statement: Statement | None
    indices: Mapping[Variable, Expr]
    steps: list[Variable] = field(default_factory=list)  # followed so far, by all frames

    @property
    def function(self) -> Function:
        return self.calls[-1].callees[0] if self.calls else self.point.function

    @property
    def changes(self) -> StatementChanges:
        top = self.function.body if self.calls else self.point.statement
        return self.point.project.analysis(Changes).within(top, self.function)

    @property
    def caller(self) -> _Activation:
        return replace(self, calls=self.calls[:-1], statement=self.calls[-1].statement)

    def value(self, node: Expr) -> Expr:
        if (known := constant_of(node)) is not None:
            return self._constant(node, known)
        match node:
            case Name():
                return self._variable(node)
            case Member() | Index():
                return self._content(self.address(node))
            case Operation() if is_address(node):
                return self._rebuilt(node, self.address(node.operands[0]))
            case Call() if is_inquiry(node):
                return self._inquiry(node)
            case Call() if self._needs_only_arguments(node):
                found = self._rebuilt(node, node.callee, *map(self.value, node.arguments))
                if is_respellable(node) or (found is node and not self.calls):
                    return found
                raise Refusal(f"it needs the call `{node.text}`")
            case Call():
                raise Refusal(f"it needs the call `{node.text}`")
            case Range() | Operation() if getattr(node, "operator", "") not in (",", "{}"):
                return self._of_operands(node)
            case Constant() | SizeOf() if spelled := self._spelled(node):
                return spelled
        raise Refusal(f"`{node.text}` is not plain arithmetic")

    def address(self, node: Expr) -> Expr:
        match node:
            case Name():
                return self._whole(node)
            case Member() if self._knows_types() and not self._is_private(node):
                self._require_in_every_build(node)
                return self._rebuilt(node, self.address(node.base))
            case Index(base=base):
                found = self.value(base) if base.type.kind == "pointer" else self.address(base)
                if isinstance(base, Name) and not _indexes_alike(base, found):
                    raise Refusal(f"`{node.text}` is an element of an argument")
                try:
                    return self._rebuilt(node, found, *map(self.value, node.subscripts))
                except Refusal as why:
                    raise Refusal(f"in `{node.text}`, {why.cause}") from None
        raise Refusal(f"`{node.text}` cannot be named before the kernel")

    def _require_in_every_build(self, node: Member) -> None:
        """A member that is declared under `#if`, if only its use is under one too."""
        record, declared = node.base.type.element.record, node.member and node.member.declaration
        arm = conditionals(declared.source).around(declared) if declared else None
        if arm and record and record.span and record.span.contains(arm.span):
            uses = (self.statement, *(each.statement for each in self.calls))
            if not all(imply(self.point.statement.arms, each.arms) for each in uses if each):
                raise Refusal(f"only some builds declare `{node.text}`")

    def extent(self, array: Expr, k: int) -> Expr:
        ranked = ranked_part(array)
        if isinstance(ranked, Index):
            position, subscript = vectors_of(ranked)[k]
            if not isinstance(subscript, Range):
                return self.extent(subscript, 0)
            if not subscript.children:
                return self.extent(ranked.base, position)
            ends = (("lbound", subscript.lower), ("ubound", subscript.upper))
            lower, upper = (
                self.value(end) if end else self._bound(name, ranked.base, position)
                for name, end in ends
            )
            return element_count(lower, upper, self.value(subscript.stride or number(1)))
        frame = self._home(ranked)
        if not frame._declares_shape(ranked):
            return intrinsic("size", frame._shaped(ranked), number(k + 1))
        dimension = ranked.type.shape[k]
        if dimension.upper:
            return element_count(*map(frame.value, (dimension.lower or number(1), dimension.upper)))
        return frame.caller.extent(frame._argument(ranked), k)

    def _rebuilt(self, node: Expr, *children: Expr) -> Expr:
        return rebuilt(node, children, self.point.function.language)

    def _of_operands(self, node: Expr) -> Expr:
        operands = [*map(self.value, node.children)]
        if self.function.language != "fortran" and names_a_type(node) and not self._has_type(node):
            node = basic_cast(node, self.point.is_estimate)
        return self._rebuilt(node, *operands)

    def _has_type(self, cast: Expr) -> bool:
        """Whether the name of its type means the same at the point."""
        name, declared = Constant(None, text=cast.type.spelling), cast.type.declared
        here = self.point.statement.span
        is_later = declared and declared.path == here.path and declared.start > here.start
        is_own = not self.calls and self.point.statement is self.function.body
        return is_own or (not is_later and self._spelled(name) is not None)

    def _spelled(self, node: Expr) -> Expr | None:
        """A constant or a global, by its names."""
        parts = (each.operand for each in node.walk() if isinstance(each, SizeOf) and each.operand)
        if any(each.variables & self.changes.locals for each in (node, *parts)):
            return None
        if not any(letter.isalpha() for letter in node.text):
            return node
        if self.changes.introduces(node):
            return None
        if self.point.respell:
            return None if node.expanded else self.point.respell(node, self.function)
        return None if self.calls else node

    def _constant(self, node: Expr, value: int) -> Expr:
        """By its names where possible, so that it follows when they are redefined."""
        if spelled := self._spelled(node):
            return spelled
        if isinstance(node, Call) and node.name in ASK_FOR_BITS and not self.point.is_estimate:
            raise Refusal(f"a compiler's flag may change `{node.text}`, which has no name here")
        with suppress(Refusal):
            if isinstance(node, Operation) and not node.expanded:
                return self._of_operands(node)
            root = node.root if node.root in self.function.variables else None
            if root and root.initialiser and not root.configurable:
                return self.value(root.initialiser)
        if "scoped" in node.type.qualifiers:  # no number can stand for one of an `enum class`
            raise Refusal(f"`{node.text}` has no name here")
        return replace(number(value), expanded=True, configurable=is_configurable(node))

    def _variable(self, node: Name) -> Expr:
        variable, home = node.variable, self._home(node)
        if home is not self:
            return home._variable(node)
        if variable.storage == "constant" and variable.initialiser:  # one that cannot be folded
            return self._spelled(node) or self.value(variable.initialiser)
        if variable in self.indices and self._is_in_loop_over(variable):
            given = self.indices[variable]
            return node if named(given) == variable else self._converted(given, node)
        if variable.type.shape and self.function.language != "fortran":
            return self.address(node)
        if self._is_parameter(variable):
            return self._converted(self.caller.value(self._argument(node)), node)
        if self._is_own(variable) or (self.changes.of(variable) and _has_one_name(variable)):
            return self._converted(self._defined(node), node)
        return self._content(self.address(node), is_copy=not self.calls)

    def _defined(self, node: Name) -> Expr:
        variable, changes = node.variable, self.changes
        definition = changes.definition(variable)
        if not definition or variable.storage == "static" or _is_volatile(variable):
            raise self._changing(node)
        self._step(variable)
        statement, value = definition
        if self.statement and changes.surely_precedes(statement, self.statement):
            return replace(self, statement=statement).value(value)
        if not self._is_own(variable):
            raise self._changing(node)
        return replace(self, statement=statement, indices={}).value(value)  # else it is undefined

    def _converted(self, value: Expr, node: Name) -> Expr:
        return converted(value, node, self.point.function.language)

    def _content(self, designator: Expr, is_copy: bool = False) -> Expr:
        """The designator, which is valid at the point, if what it holds stays the same."""
        point, variable = self.point, named(designator)
        top = replace(self, calls=())
        if variable and _is_volatile(variable):
            raise Refusal(f"`{designator.text}` is volatile")
        if variable and variable.is_threadprivate:
            raise Refusal(f"each thread has its own `{designator.text}`")
        is_alone = is_copy and variable and _has_one_name(variable) and point.is_copied(designator)
        if isinstance(designator, Name) and top.changes.of(designator.variable):
            raise top._changing(designator)
        may_write = top.changes.writes_by_name if point.is_estimate else top.changes.may_write
        if not is_alone and may_write(designator):
            raise top._changing(designator)
        return designator

    def _changing(self, node: Expr) -> Refusal:
        changes = self.changes.of(node.root) if node.root else []
        if hidden := next((each for each in changes if isinstance(each, Opaque)), None):
            return Refusal(f"{hidden.reason} may change `{node.text}`")
        if node.named and node.named.type.kind == "unknown" and not node.named.declaration:
            return Refusal(f"no declaration of `{node.text}` is in sight")
        if isinstance(node, Name) and self._is_own(node.variable):
            return Refusal(f"`{node.text}` is not set in exactly one place")
        return Refusal(f"`{node.text}` may change {self.point.period}")

    def _whole(self, node: Name) -> Expr:
        variable, home = node.variable, self._home(node)
        if home is not self:
            return home._whole(node)
        if self._is_parameter(variable):
            return self.caller.address(self._argument(node))
        if self._is_own(variable) or variable in self.changes.locals:
            raise Refusal(f"`{node.text}` gets its value in the kernel")
        if not (self.calls or self.changes.introduces(node)):
            return node
        if spelled := self._spelled(node):
            return spelled
        raise Refusal(f"`{node.text}` cannot be named at the kernel")

    def _argument(self, node: Expr) -> Expr:
        variable, call = node.root, self.calls[-1].call
        assert variable
        given = (bind(call, self.function) if call else None) or {}
        if variable not in given:
            raise Refusal(f"the argument `{node.text}` is left out")
        is_copy = self.function.takes_copy(variable)
        if (is_copy or variable.type.kind in NUMBERS) and self.changes.of(variable):
            raise self._changing(node)
        self._step(variable)
        return given[variable]

    def _step(self, variable: Variable) -> None:
        self.steps.append(variable)
        if len(self.steps) > _MOST_STEPS or self.steps.count(variable) > _MOST_STEPS // 10:
            raise Refusal(f"`{variable.name}` takes more than {_MOST_STEPS} steps to work out")

    def _inquiry(self, call: Call) -> Expr:
        keywords = call.keywords or (None,) * len(call.arguments)
        arguments = zip(keywords, ("array", "dim", "kind"), call.arguments, strict=False)
        given = {keyword or place: value for keyword, place, value in arguments}
        array, dim = given.get("array"), given.get("dim")
        if not any(call.keywords[:1]):
            with suppress(Refusal):
                first, *rest = call.arguments
                if not self._home(first)._declares_shape(first):
                    whole = self._shaped(first)
                    if not isinstance(first, Index) or whole is first:
                        return self._rebuilt(call, call.callee, whole, *map(self.value, rest))
        if array and call.name == "size" and not dim:
            extents = [self.extent(array, k) for k in range(rank_of(array))]
            return reduce(lambda a, b: operation("*", (a, b), "fortran"), extents)
        k = (dim and constant_of(dim)) or 0
        if array and call.name in ("size", "lbound", "ubound") and 0 < k <= rank_of(array):
            is_size = call.name == "size"
            return self.extent(array, k - 1) if is_size else self._bound(call.name, array, k - 1)
        raise Refusal(f"it needs `{call.text}`")

    def _bound(self, name: str | None, array: Expr, k: int) -> Expr:
        """`lbound` or `ubound`. An empty dimension has 1 and 0, whatever was declared."""
        lower, frame = number(1), self._home(array)
        if array is ranked_part(array) and not isinstance(array, Index):
            if not frame._declares_shape(array):
                return intrinsic(name or "", frame._shaped(array), number(k + 1))
            lower = frame.value(array.type.shape[k].lower or lower)
        if lower.text == "1":
            return lower if name == "lbound" else self.extent(array, k)
        extent = self.extent(array, k)
        if not (self.point.is_estimate or extent_of(array.type.shape[k])):
            has_elements = operation(">", (extent, number(0)), "fortran")
            lower = intrinsic("merge", lower, number(1), has_elements)
        beyond = operation("+", (extent, lower), "fortran")
        return lower if name == "lbound" else operation("-", (beyond, number(1)), "fortran")

    def _declares_shape(self, array: Expr) -> bool:
        """Whether the array's shape comes into being with this call, or within the kernel."""
        variable = array.variable if isinstance(array, Name) else None
        if not variable or is_descriptor(variable) or "associate" in variable.attributes:
            return False
        is_declared = all(each.upper for each in variable.type.shape)
        return self._is_parameter(variable) or (is_declared and variable in self.changes.locals)

    def _shaped(self, array: Expr) -> Expr:
        """Its address, if its bounds stay the same."""
        found = self.address(array)
        descriptors = {v for each in links(found) if (v := named(each)) and is_descriptor(v)}
        if descriptors and not self.point.is_estimate:
            reshaped = replace(self, calls=()).changes.reshaped
            if descriptors & reshaped or any(each.storage == "parameter" for each in reshaped):
                raise Refusal(f"the shape of `{array.text}` may change in the kernel")
        return found

    def _needs_only_arguments(self, call: Call) -> bool:
        """A callee's own functions may be out of sight at the point."""
        if not call.name or (self.calls and not is_supplied(call)):
            return False
        analysis, function = self.point.project.analysis(EffectAnalysis), self.function
        effects = analysis.of_expression(call, function)
        own = {place.holder for each in call.walk() if each.root for place in places(each)}
        if function.language != "fortran":  # an address says nothing of what is there
            given = {p for e in call.arguments for p in analysis.of_expression(e, function).reads}
            further, top = effects.reads - given, self.point.statement
            is_on_host = not self.calls and not isinstance(top, Construct)
            is_steady = is_on_host and not analysis.may_change(top, further, function, top)
            is_steady = is_steady and all(e.root in call.variables for e in further)
            own = {each.holder for each in effects.reads} if is_steady or not further else set()
        results = {temporary(each) for each in call.walk() if isinstance(each, Call)}
        reads = {each.holder for each in effects.reads if each.root not in results}
        return not (effects.writes or effects.events) and reads <= own

    def _knows_types(self) -> bool:
        """In another file or module, members may be private, or their type incomplete."""
        here, there = self.function, self.point.function
        is_near = here.span.path == there.span.path and here.module == there.module
        return is_near or self.point.respell is not None

    def _is_private(self, node: Member) -> bool:
        is_foreign = self.function.module != self.point.function.module
        return is_foreign and node.member is not None and "private" in node.member.attributes

    def _home(self, node: Expr) -> _Activation:
        """The host's frame, for a variable that an internal procedure has from its host."""
        host = self.function.host if self.calls and isinstance(node, Name) else None
        if not host or node.root not in (*host.variables, *host.parameters):
            return self
        return self.caller._home(node)

    def _is_parameter(self, variable: Variable) -> bool:
        return bool(self.calls) and variable in self.function.parameters

    def _is_own(self, variable: Variable) -> bool:
        """Whether it has no value before this call, or before the point."""
        top = None if self.calls else self.point.statement
        is_private = isinstance(top, Construct) and variable in top.listed("private")
        is_local = variable.storage == "automatic" and variable in self.changes.locals
        return is_local or (is_private and not variable.type.shape)

    def _is_in_loop_over(self, index: Variable) -> bool:
        around = self.function.ancestors(self.statement) if self.statement else ()
        return any(isinstance(e, Loop) and e.counter and e.counter.index == index for e in around)


def _has_one_name(variable: Variable) -> bool:
    return variable.storage != "global" and variable.attributes.isdisjoint(_OTHER_NAMES)


def _is_volatile(variable: Variable) -> bool:
    return "volatile" in variable.attributes | variable.type.qualifiers


def _indexes_alike(dummy: Name, actual: Expr) -> bool:
    """Fortran may rebase or reshape an argument; a C pointer is passed as it is."""
    given = named(actual)
    if dummy.type.kind == "pointer" or dummy.variable == given or is_descriptor(dummy.variable):
        return True
    if not given or is_descriptor(given):
        return False
    shapes = (dummy.type.shape, given.type.shape)
    return all(len(each) == 1 and not each[0].lower for each in shapes)
