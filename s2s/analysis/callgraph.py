"""What each kernel reaches, across files and languages: `project.analysis(CallGraph)`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from s2s.analysis.model import (
    Call,
    Construct,
    Evaluate,
    Expr,
    Function,
    FunctionName,
    Opaque,
    Statement,
    Type,
    Unit,
    Unknown,
)
from s2s.analysis.procedure_names import ProcedureNames
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.parsers.source import SourceFile

# An untaken C arm that only declares statics calls nothing: their initialisers are constants.
_STATICS_ONLY = re.compile(
    r"(?:\s*+(?:static (?:union \{[^{}]*\})?[^;{}]*;|#\s*pragma omp allocate\b(?:\\\s*|.)*+))++\s*"
)


@dataclass(frozen=True)
class Kernel:
    """A target region."""

    function: Function
    construct: Construct


@dataclass(frozen=True)
class CallSite:
    """A call of anything but a known library routine or an intrinsic."""

    caller: Function
    statement: Statement  # the innermost one that holds the call
    call: Call | None  # None: text that was not understood, and may hold calls
    callees: tuple[Function, ...]  # indirect: each address-taken function of matching signature
    indirect: bool = False
    unknown: bool = False  # it may run code that is not in the tree
    kernel: Kernel | None = None  # the target region that it is written in


HeldCall = tuple[Kernel | Function, CallSite]  # with what it is written in


class CallGraph:
    def __init__(self, project: Project) -> None:
        self._program = project.analysis(Program)
        self._sites: dict[Kernel | Function, tuple[CallSite, ...]] = {}
        self._reached: dict[Kernel | Function, tuple[Function, ...]] = {}
        self._callers: dict[Function, tuple[CallSite, ...]] = {}
        self._taken_in = cache(self._find_taken)
        self._direct_sites = cache(self._find_direct_sites)
        self._calls_below = cache(self._index_calls_below)
        self._calls_in = cache(self._index_calls_in)

    def kernels(self, source: SourceFile) -> tuple[Kernel, ...]:
        """Those written in this file. Raises SourceError if it cannot be read."""
        return tuple(each for f in self._program.functions(source) for each in kernels_in(f))

    def sites(self, within: Kernel | Function) -> tuple[CallSite, ...]:
        """The calls written in it, in source order. A kernel's clauses are outside it."""
        if within not in self._sites:
            if isinstance(within, Kernel):
                function, top = within.function, within.construct.body
            else:
                function, top = within, within.body
            self._sites[within] = tuple(self.sites_below(top, function)) if top else ()
        return self._sites[within]

    def sites_below(self, top: Statement, function: Function) -> Iterator[CallSite]:
        """The calls in one of its statements, at any depth."""
        return (site for each in top.walk() for site in self._in(each, function))

    def reached(self, start: Kernel | Function) -> tuple[Function, ...]:
        """All that it may call at any depth; callers come first, recursion aside."""
        if start not in self._reached:
            finished: list[Function] = []
            seen: set[Function] = set()
            stack: list[tuple[Function | None, Iterator[Function]]] = [(None, self._called(start))]
            while stack:
                function, pending = stack[-1]
                if callee := next((each for each in pending if each not in seen), None):
                    seen.add(callee)
                    stack.append((callee, self._called(callee)))
                else:
                    stack.pop()
                    finished += filter(None, [function])
            self._reached[start] = tuple(reversed(finished))
        return self._reached[start]

    def calls_towards(self, function: Function, start: Kernel) -> list[HeldCall]:
        """Those on any way from the kernel to the function, callers first."""
        calls, found = self._calls_below(start), dict[int, HeldCall]()
        pending, seen = [function], {function}
        while pending:
            for number, (holder, site) in calls.get(pending.pop(), ()):
                found[number] = holder, site
                if isinstance(holder, Function) and holder not in seen:
                    seen.add(holder)
                    pending.append(holder)
        return [found[number] for number in sorted(found)]

    def is_recursive(self, function: Function) -> bool:
        return function in self.reached(function)

    def callers(self, function: Function) -> tuple[CallSite, ...]:
        """Every site in the tree that may call it, on the host or a device, indirect ones too.

        See also `Function.public` and `Program.unseen_mentions`.
        """
        if function not in self._callers:
            units = self._program.units_calling(function)
            if is_taken := self.address_taken(function):
                units = self._program.units_with_pointers(function)
            if self._program.project.analysis(ProcedureNames).may_have_others(function):
                units = [*units, *self._units_on_device]
            indexes = (self._calls_in(unit, is_taken) for unit in dict.fromkeys(units))
            self._callers[function] = tuple(s for each in indexes for s in each.get(function, ()))
        return self._callers[function]

    def kernels_reaching(self, function: Function) -> tuple[Kernel, ...]:
        if function.language == "fortran":
            return tuple(self._on_device.get(function, ()))
        callees, seen = [function], {function}
        kernels: dict[Kernel, None] = {}
        for callee in callees:  # upwards, so that only the files that name them are read
            for site in self.callers(callee):
                if site.kernel:
                    kernels[site.kernel] = None
                if site.caller not in seen:
                    seen.add(site.caller)
                    callees.append(site.caller)
        return tuple(kernels)

    def address_taken(self, function: Function) -> bool:
        return any(
            function in self._taken_in(unit) for unit in self._program.units_seeing(function)
        )

    @cached_property
    def _all_kernels(self) -> tuple[Kernel, ...]:
        functions = (f for unit in self._program.units_that_offload() for f in unit.functions)
        return tuple(each for function in functions for each in kernels_in(function))

    @cached_property
    def _on_device(self) -> dict[Function, list[Kernel]]:
        found = defaultdict(list)
        for kernel in self._all_kernels:
            for function in self.reached(kernel):
                found[function].append(kernel)
        return found

    @cached_property
    def _units_on_device(self) -> dict[Unit, None]:
        functions = (*(each.function for each in self._all_kernels), *self._on_device)
        return dict.fromkeys(map(self._program.unit_of, functions))

    def _index_calls_below(self, start: Kernel) -> dict[Function, list[tuple[int, HeldCall]]]:
        holders: tuple[Kernel | Function, ...] = (start, *self.reached(start))
        found = defaultdict(list)
        for number, call in enumerate((each, s) for each in holders for s in self.sites(each)):
            for callee in call[1].callees:
                found[callee].append((number, call))
        return found

    def _index_calls_in(self, unit: Unit, with_indirect: bool) -> dict[Function, list[CallSite]]:
        sites_in, found = self.sites if with_indirect else self._direct_sites, defaultdict(list)
        for site in (site for each in unit.functions for site in sites_in(each)):
            for callee in dict.fromkeys(site.callees):
                found[callee].append(site)
        return found

    def _called(self, caller: Kernel | Function) -> Iterator[Function]:
        return reversed([callee for site in self.sites(caller) for callee in site.callees])

    def _find_direct_sites(self, caller: Function) -> tuple[CallSite, ...]:
        """To resolve the others, the whole tree has to be read."""
        statements = caller.body.walk()
        return tuple(s for each in statements for s in self._in(each, caller, with_indirect=False))

    def _in(
        self, statement: Statement, caller: Function, with_indirect: bool = True
    ) -> Iterator[CallSite]:
        program = self._program

        def site(call: Call | None, callees: tuple[Function, ...], **flags: bool) -> CallSite:
            around = caller.constructs_around(statement)
            kernel = next((Kernel(caller, each) for each in around if each.is_kernel), None)
            return CallSite(caller, statement, call, callees, kernel=kernel, **flags)

        def named(parts: tuple[Expr, ...]) -> tuple[Function, ...]:
            names = (each for each in parts if isinstance(each, FunctionName))
            return tuple(f for name in names for f in program.definitions(name, caller))

        if isinstance(statement, Opaque) and not _STATICS_ONLY.fullmatch(statement.span.text):
            yield site(None, named(statement.mentions), unknown=True)
        whole = statement.expression if isinstance(statement, Evaluate) else None
        for node in statement.nodes():
            if isinstance(node, Unknown):
                yield site(None, named(node.parts), unknown=True)
            elif not isinstance(node, Call) or program.library_routine(node, caller, node is whole):
                continue
            elif isinstance(node.callee, FunctionName):
                callees = program.callees(node, caller)
                doubted = any(program.doubt(each, caller) for each in callees)
                yield site(node, callees, unknown=doubted or not callees)
            elif with_indirect:
                units = self._program.units_with_pointers(caller)
                taken = dict.fromkeys(each for unit in units for each in self._taken_in(unit))
                callees = tuple(each for each in taken if _fits(node, each))
                yield site(node, callees, indirect=True, unknown=not callees)

    def _find_taken(self, unit: Unit) -> dict[Function, None]:
        """The functions that a unit names other than to call them."""
        statements = (each for function in unit.functions for each in function.body.walk())
        expressions = [
            part
            for each in statements
            if not (isinstance(each, Construct) and each.words[0] == "declare")
            for part in each.expressions
        ]
        expressions += filter(None, (each.initialiser for each in unit.globals()))
        expressions += unit.unseen
        nodes = [node for each in expressions for node in each.walk()]
        called = {node.callee for node in nodes if isinstance(node, Call)}
        names = (node for node in nodes if isinstance(node, FunctionName) and node not in called)
        return dict.fromkeys(f for name in names for f in self._program.definitions(name, unit))


def kernels_in(function: Function) -> Iterator[Kernel]:
    return (Kernel(function, each) for each in function.target_constructs() if each.is_kernel)


def _fits(call: Call, function: Function) -> bool:
    """Whether the pointer of an indirect call may hold this function."""
    pointer = call.callee.type
    signature = pointer.target if pointer.kind == "pointer" and pointer.target else pointer
    if signature.kind == "function" and signature.parameters is not None:
        wanted = (*signature.parameters, signature.target or Type("unknown"))
        offered = (*(each.type for each in function.parameters), function.result)
        return len(wanted) == len(offered) and all(map(_alike, wanted, offered))
    required = sum("optional" not in each.attributes for each in function.parameters)
    most = len(call.arguments) if "variadic" in function.attributes else len(function.parameters)
    return required <= len(call.arguments) <= most


def _alike(one: Type, other: Type) -> bool:
    if "unknown" in (one.kind, other.kind) or one.configurable or other.configurable:
        return True
    if one.kind == other.kind == "pointer" and one.target and other.target:
        return "void" in (one.target.kind, other.target.kind) or _alike(one.target, other.target)
    return one.kind == other.kind and (one.size == other.size or None in (one.size, other.size))
