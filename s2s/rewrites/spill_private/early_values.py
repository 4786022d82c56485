"""Write a value of a device function as text that is safe to evaluate just before the launch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from s2s.analysis.callgraph import CallGraph, CallSite, Kernel
from s2s.analysis.changes import Changes
from s2s.analysis.expressions import (
    intrinsic,
    is_inquiry,
    is_intrinsic,
    is_reusable,
    links,
    number,
    operation,
    rebuilt,
    settled_value,
    subscripts_of,
    widened,
)
from s2s.analysis.frames import Owner, function_of
from s2s.analysis.model import (
    Call,
    Dimension,
    Expr,
    Function,
    Name,
    Operation,
    Statement,
    Variable,
)
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import constant_of
from s2s.analysis.values import Point, value_at
from s2s.emit.fortran import name_at, require_always_declared, resolving, scope_at
from s2s.parsers.source import Language
from s2s.rewrites.call_chain.passing import spell_constant

Chain = tuple[CallSite, ...]  # from the kernel down

_MOST_CHAINS = 512
_TOTAL = ("+", "-", "*", "<", "<=", ">", ">=", "==", "!=", "?:", "|", "^", "~", "!")
_POWERS = ("<<", ">>", "**")
INTRINSICS = ("max", "min", "abs", "int", "merge", "mod", "modulo", "size", "lbound", "ubound")
_CALLED_BY_TEMPLATE = ("int", "max", "storage_size")


def chains(project: Project, kernel: Kernel, owner: Owner, any_one: bool = False) -> list[Chain]:
    """Every way from the kernel to `owner` that may differ in its arguments."""
    graph, towards = project.analysis(CallGraph), defaultdict(list)
    for holder, call in graph.calls_towards(owner, kernel) if isinstance(owner, Function) else ():
        towards[holder].append(call)

    def descend(caller: Owner, chain: Chain) -> Iterator[Chain]:
        if caller == owner:
            yield chain
            return
        if isinstance(caller, Function) and graph.is_recursive(caller) and not any_one:
            raise Refusal(f"it is passed through the recursion of `{caller.name}`")
        for site in _distinct_calls(towards[caller], caller, project):
            callee = site.callees[0]
            is_new = all(callee is not each.callees[0] for each in chain)
            if is_new and (callee is owner or towards.get(callee)):
                yield from descend(callee, (*chain, site))

    found = list(islice(descend(kernel, ()), 1 if any_one else _MOST_CHAINS))
    if len(found) == _MOST_CHAINS:
        raise Refusal(f"it arrives by more than {_MOST_CHAINS - 1} different chains of calls")
    return found


def _distinct_calls(sites: Sequence[CallSite], caller: Owner, project: Project) -> list[CallSite]:
    """Calls that read alike count once, unless an assignment may come between them."""
    top = caller.construct if isinstance(caller, Kernel) else caller.body
    changes, distinct = project.analysis(Changes).within(top, function_of(caller)), {}
    for site in sites:
        variables = site.call.variables if site.call else frozenset()
        varies = any(changes.definition(each) for each in variables - changes.locals)
        for callee in site.callees if site.call else ():
            key = (callee, site.call and site.call.text, variables, varies and site.statement)
            distinct[key] = replace(site, callees=(callee,))
    return list(distinct.values())


@dataclass
class EarlyValues:
    """Its methods raise Refusal. It keeps what the texts that they return rely on."""

    project: Project
    kernel: Kernel
    uses: list[str] = field(default_factory=list)  # Fortran `use` statements
    on_device: set[Variable] = field(default_factory=set)  # the host's copy may be out of date
    variables: set[Variable] = field(default_factory=set)
    intrinsics: set[str] = field(default_factory=set)
    frozen: bool = False  # a number stands for what macros may change
    varies: bool = False  # and an unsettled `#if` does change it
    _of_callees: set[Expr] = field(default_factory=set)  # globals, which no clause copies for them

    def of(self, expression: Expr, statement: Statement, chain: Chain = ()) -> str:
        return self.value(expression, statement, chain).text

    def extent(self, dimension: Dimension, statement: Statement, chain: Chain) -> str:
        if not (end := dimension.extent or dimension.upper):
            raise Refusal("an extent is not declared")
        upper = self.value(end, statement, chain)
        lower = self.value(dimension.lower, statement, chain) if dimension.lower else None
        return self.distance(lower, upper, inclusive=True) if lower else upper.text

    def distance(self, first: Expr, last: Expr, inclusive: bool) -> str:
        """How many numbers lie from one to the other."""
        if not first.text.isdecimal() or first.text != str(int(first.text)):
            return self._made("+", self._made("-", last, first), number(int(inclusive))).text
        offset = inclusive - int(first.text)
        return self._made("-" if offset < 0 else "+", last, number(abs(offset))).text

    def spelled(self, text: str, function: Function) -> str | None:
        """None if the text cannot have the meaning here that it has in `function`."""
        offset = self.kernel.construct.span.start
        try:
            spelling = spell_constant(self.project, text, function, self.kernel.function, offset)
        except Refusal:
            return None
        self.uses += spelling.uses
        return spelling.text

    def inquiry(self, name: str, array: Variable, dimension: int) -> str:
        """`size`, or `lbound`, of a Fortran array from outside the kernel."""
        self.intrinsics.add(name)
        self.variables.add(array)
        return intrinsic(
            name, Name(array, type=array.type, text=self.name_of(array)), number(dimension)
        ).text

    def name_of(self, variable: Variable) -> str:
        """Of one from outside the kernel."""
        return name_at(self.project, self.kernel.function, self.kernel.construct.pragma, variable)

    @property
    def _language(self) -> Language:
        return self.kernel.function.language

    @property
    def _point(self) -> Point:
        return Point(self.kernel.construct, self.kernel.function, self.project, self._respelled)

    def _respelled(self, node: Expr, function: Function) -> Expr | None:
        if not (text := self.spelled(node.text, function)):
            return None
        self._of_callees.add(node := replace(node, text=text))
        return node

    def _made(self, operator: str, *operands: Expr) -> Expr:
        return operation(operator, operands, self._language)

    def value(self, expression: Expr, statement: Statement, chain: Chain = ()) -> Expr:
        value = self._safe(value_at(expression, statement, self._point, chain))
        if self._language == "fortran":  # the launch is outside the `#if` that a call may be under
            scope = scope_at(self.project, self.kernel.construct.pragma)
            for name in (each.text for each in value.walk() if isinstance(each, Name)):
                require_always_declared(scope, name)
        self.frozen |= value.expanded
        self.varies |= not all(map(is_reusable, value.walk()))
        self.variables |= value.variables
        self.intrinsics |= {e.name or "" for e in value.walk() if isinstance(e, Call)}
        return value

    def _safe(self, node: Expr) -> Expr:
        """The host must not trap where the kernel would not have made the call."""
        if constant_of(node) is not None and (node in self._of_callees or not node.children):
            return node
        if node.type.kind not in ("integer", "logical", "unknown"):
            raise Refusal(f"`{node.text}` is not plain integer arithmetic")
        if isinstance(node, Operation):
            return self._operation(node)
        if isinstance(node, Call):
            return self._call(node)
        root = self._require_plain(node)
        is_copied = links(node)[0] not in self._of_callees and self._point.is_copied(node)
        if root.storage != "constant" and not is_copied:
            self.on_device.add(root)
        return widened(node, self._language) if "unsigned" in node.type.qualifiers else node

    def _operation(self, node: Operation) -> Expr:
        operator, operands = node.operator, [self._safe(each) for each in node.operands]
        if operator == "cast" and (node.type.size or 0) >= 4:  # its type may be out of sight
            return widened(operands[0], "fortran") if self._language == "fortran" else operands[0]
        if operator in ("/", "%"):
            operands[1] = self._nonzero(operands[1])
            if operator == "%" and _may_wrap(node):
                return widened(rebuilt(node, [_wrapped(operands[0], node), operands[1]], "c"), "c")
        elif operator not in (*_TOTAL, "&") and not (
            operator in _POWERS and any(map(_is_positive, operands))
        ):
            raise Refusal(f"`{node.text}` cannot safely be evaluated early")
        return rebuilt(node, operands, self._language)

    def _call(self, call: Call) -> Expr:
        if not is_intrinsic(call) or call.name not in INTRINSICS:
            raise Refusal(f"it needs the call `{call.text}`")
        first, *rest = call.arguments
        if is_inquiry(call):
            self._require_plain(first)
        arguments = [first if is_inquiry(call) else self._safe(first), *map(self._safe, rest)]
        if call.name in ("mod", "modulo"):
            at = call.keywords.index("p") if "p" in call.keywords else 1
            arguments[at] = self._nonzero(arguments[at])
        return rebuilt(call, (call.callee, *arguments), "fortran")

    def _nonzero(self, divisor: Expr) -> Expr:
        """1 in the place of 0, by which the kernel itself cannot have divided."""
        if settled_value(divisor):
            return divisor
        if self._language != "fortran":
            return self._made("+", divisor, self._made("!", divisor))
        one = intrinsic("merge", number(1), number(0), self._made("==", divisor, number(0)))
        return self._made("+", divisor, one)

    @staticmethod
    def _require_plain(designator: Expr) -> Variable:
        if not designator.root or "optional" in designator.root.attributes:
            raise Refusal(f"`{designator.text}` cannot safely be read early")
        if any(constant_of(each) is None for each in subscripts_of(designator)):
            raise Refusal(f"`{designator.text}` may lie outside its array before the launch")
        return designator.root


def _may_wrap(remainder: Operation) -> bool:
    """As in `(head - tail) % capacity`, where signed arithmetic would give another result."""
    parts = (each for each in remainder.operands[0].walk() if isinstance(each, Operation))
    is_unsigned = "unsigned" in remainder.type.qualifiers
    return is_unsigned and any(each.operator in ("-", "~") for each in parts)


def _wrapped(value: Expr, like: Expr) -> Expr:
    type_ = replace(like.type, spelling="unsigned" if like.type.size == 4 else "unsigned long")
    return rebuilt(Operation("cast", (), text="", type=type_), (value,), "c")


def _is_positive(node: Expr) -> bool:
    return (settled_value(node) or 0) > 0


def hidden_intrinsics(early: Sequence[EarlyValues]) -> list[str]:
    """Those that the Fortran before a launch calls, and whose names mean something else there."""
    project, pragma = early[0].project, early[0].kernel.construct.pragma
    called = sorted({*_CALLED_BY_TEMPLATE, *(name for each in early for name in each.intrinsics)})
    needed = {variable.name for each in early for variable in each.variables}
    with resolving(pragma):
        scope = scope_at(project, pragma)
        hidden = [name for name in called if not scope.is_intrinsic(name)]
    for name in hidden:
        if name in needed or name == "lbound":  # that one is also called inside the kernel
            cause = f"the launch needs the intrinsic `{name}`, which a variable hides"
            raise Refusal(cause, "rename the variable", pragma)
    return hidden
