"""Whether the iterations of a loop may run side by side, and with which copies of variables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.changes import Changes
from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.expressions import is_address, settled_value
from s2s.analysis.flow import Flow
from s2s.analysis.independence import only_accumulates, require_independent
from s2s.analysis.lane_stack import LaneStack
from s2s.analysis.model import (
    Assign,
    Call,
    Clause,
    Construct,
    Expr,
    Loop,
    Name,
    Opaque,
    Operation,
    Span,
    Variable,
)
from s2s.analysis.openmp.clauses import leaves_taking, only_statement, shared_loops
from s2s.analysis.openmp.sharing import is_shared_by_threads, sharing, team_around
from s2s.analysis.places import NUMBERS
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusing
from s2s.analysis.sizes import is_descriptor, size_of
from s2s.parsers.brackets import repeats_a_call
from s2s.parsers.conditionals import conditionals
from s2s.rewrites.use_lanes import rules

_LIMITS = ("num_teams", "thread_limit", "num_threads")
_SCHEDULES = ("schedule", "dist_schedule")
_UNDERSTOOD = {
    *(*_LIMITS, *_SCHEDULES, "private", "firstprivate", "shared", "default", "reduction", "if"),
    *("collapse", "map", "defaultmap", "device", "is_device_ptr", "has_device_addr", "nowait"),
    *("depend", "proc_bind", "simdlen", "aligned"),
}
# Not `.eqv.` and `.neqv.`, which gfortran 12 miscompiles under `simd`.
_OPERATORS = "+ - * & | ^ && || max min .and. .or. iand ior ieor"
_LEAVES = {"target", "teams", "distribute", "parallel", "do", "for", "simd"}
_MOST_PRIVATE = 1024  # bytes in a lane; a GPU sets them aside for each lane that it can run


@dataclass(frozen=True)
class Lanes:
    """A loop, and the clauses that its directive lacks."""

    loop: Loop
    private: tuple[str, ...]
    reductions: tuple[str, ...]


@dataclass(frozen=True)
class Nest:
    project: Project
    kernel: Kernel
    construct: Construct | None  # None: one thread runs the loop
    loop: Loop

    @property
    def is_fortran(self) -> bool:
        return self.kernel.function.language == "fortran"

    @property
    def may_be_clang(self) -> bool:
        return not self.is_fortran and self.project.options.compiler != "gcc"

    @property
    def span(self) -> Span:
        return (self.construct or self.kernel.construct).pragma

    @cached_property
    def shared(self) -> list[Loop]:
        return shared_loops(self.construct) if self.construct else []

    def lanes(self, loop: Loop) -> Lanes:
        """For the outermost loop or one inside it. Raises Refusal."""
        self._require_known_clauses()
        self._require_listed_operands()
        self._require_plain(loop)
        doubt = self._doubt() if loop in self.shared else "no directive shares it"
        if self.construct and loop in self.shared:
            self._require_free_order(self.construct, doubt)
        written = self._written(loop)
        folds = [e for e in self._named("reduction") if written & {item.root for item in e.items}]
        reduced = {item.variable for each in folds for item in each.items if isinstance(item, Name)}
        copied = [
            each
            for each in sorted(written - reduced, key=lambda each: each.name)
            if self._needs_a_copy(each, loop, is_promised=not doubt)
        ]
        if doubt:
            with refusing(rules.ORDER, lead=f"{doubt}, and "):
                for each in folds:
                    self._require_accumulation(each, loop)
                require_independent(loop, {*copied, *reduced}, self.kernel.function, self.project)
        if loop is not self.loop:
            return Lanes(loop, _as_written(copied, loop), tuple(each.text for each in folds))
        return Lanes(loop, _as_written({*copied} - {*self._listed("private")}, loop), ())

    def require_simd_on_directive(self, name: str) -> None:
        if self.may_be_clang and "distribute" not in name and self._named("reduction"):
            cause = f"clang 22 can lose terms of a reduction in `{name} simd`"
            raise Refusal(cause, "give --compiler gcc if you build with GCC", rule=rules.CLAUSE)
        for clause in filter(_has_chunks, self._named(*_SCHEDULES)):
            cause = f"`{clause.text}` may hand a thread too few iterations for its lanes"
            raise Refusal(cause, "remove it", rule=rules.CLAUSE)
        indices = {each.counter.index for each in self.shared if each.counter}
        for each in filter(None, (loop.counter for loop in self.shared)):
            if indices & (each.first.variables | each.limit.variables):
                raise Refusal("its collapsed loops do not form a rectangle", rule=rules.CLAUSE)

    def require_room_on_lanes(self, loop: Loop) -> None:
        function, stack = self.kernel.function, self.project.analysis(LaneStack)
        if need := stack.may_overflow(loop.body, function):
            name = f"`{need.path[0]}`" if need.size > (stack.limit or 0) else "what it calls"
            cause = f"{name} may need more than the {stack.limit} bytes of a lane's stack"
            cure = "" if need.is_open else f"add `simd` yourself, and build with {need.flag}"
            raise Refusal(cause, cure, rule=rules.MEMORY)
        inside = self.project.analysis(Changes).within(loop, function).locals
        own = {v for v in (*inside, *self._listed("private")) if v.storage != "constant"}
        sizes = {
            each: None if is_descriptor(each) else size_of(each)
            for each in sorted(own, key=lambda each: each.name)
            if each.type.kind not in NUMBERS and "associate" not in each.attributes
        }
        if None in sizes.values() or sum(filter(None, sizes.values())) > _MOST_PRIVATE:
            name = max(sizes, key=lambda each: sizes[each] or float("inf")).name
            cause = f"with a copy of `{name}`, a lane may need over {_MOST_PRIVATE:,} bytes"
            raise Refusal(cause, rule=rules.MEMORY)
        if self.project.options.compiler != "gcc":
            self._require_no_aggregates(loop, [each for each in sizes if each in inside])

    def _require_no_aggregates(self, loop: Loop, declared: list[Variable]) -> None:
        """LLVM keeps one copy of what it cannot hold in registers, and vectorises all the same."""
        function, graph = self.kernel.function, self.project.analysis(CallGraph)
        written = self._written(loop)
        listed = [each for each in self._listed("private") if each in written]
        callees = [f for site in graph.sites_below(loop, function) for f in site.callees]
        below = [f for callee in callees for f in (callee, *graph.reached(callee))]
        own = [*declared, *(v for each in below for v in (*each.parameters, *each.variables))]
        storages = ("automatic", *["parameter"] * (not self.is_fortran))
        variables = (*listed, *(each for each in own if each.storage in storages))
        nodes = [node for top in (loop, *(f.body for f in below)) for node in top.all_nodes()]
        names = [each.name for each in variables if each.type.kind in ("array", "record")]
        inside = self.project.analysis(Changes).within(loop, function).locals
        copies = {*self._listed("private", "reduction"), *written, *inside, *own}
        names += [e.name for e in _held_in_memory(nodes) if e in copies and e.type.kind in NUMBERS]
        literals = (each.text for each in nodes if _is_compound_literal(each))
        for name in (*names, *(() if self.is_fortran else literals)):
            cause = f"under `simd`, LLVM 22 can give all lanes the same `{name}`"
            raise Refusal(cause, "give --compiler gcc if you build with GCC", rule=rules.MEMORY)

    def _named(self, *names: str) -> tuple[Clause, ...]:
        return self.construct.named(*names) if self.construct else ()

    def _listed(self, *names: str) -> list[Variable]:
        return self.construct.listed(*names) if self.construct else []

    def _effects(self, loop: Loop) -> Effects:
        return self.project.analysis(EffectAnalysis).of(loop, self.kernel.function)

    @cached_property
    def _around(self) -> list[Construct]:
        """Innermost first, out to the kernel."""
        around = self.kernel.function.constructs_around(self.loop)
        return around[: around.index(self.kernel.construct) + 1]

    def _require_known_clauses(self) -> None:
        for construct in self._around:
            start, end = construct.pragma, construct.end
            tree = conditionals(start.source)
            is_optional = construct.has_fixed_words and tree.is_optional(start)
            is_alike = all(each.arms == construct.arms for each in self._around)
            shares_its_end = end and tree.to_repeat(start.start, end.start) != ()
            if shares_its_end or (construct.uncertain and not (is_optional and is_alike)):
                raise Refusal("its directive depends on macros", "settle them with -D, -U or -p")
            if not _LEAVES.issuperset(construct.words):
                raise Refusal(f"it lies in `{construct.name}`", rule=rules.CLAUSE)
        for clause in self.construct.clauses if self.construct else ():
            is_odd = clause.name == "collapse" and not all(e.text.isdigit() for e in clause.items)
            if clause.name == "reduction":
                is_odd = " ".join(clause.modifiers).lower() not in _OPERATORS.split() or not all(
                    e.named and e.type.kind in NUMBERS and not is_descriptor(e.named)
                    for e in clause.items
                )
            if is_odd or clause.name not in _UNDERSTOOD:
                raise Refusal(f"s2s cannot carry `{clause.text}` along", rule=rules.CLAUSE)
        for outer, inner in zip(self.shared, self.shared[1:], strict=False):
            if only_statement(outer.body) is not inner:
                raise Refusal("statements stand between its collapsed loops", rule=rules.CLAUSE)

    def _require_listed_operands(self) -> None:
        """gfortran lets a shared loop's bounds escape `default`, but not an inner loop's. The
        operand of `num_threads` escapes it only without `teams`."""
        if not (self.construct and self.construct.defaults & {"none", "private"}):
            return
        counters = [each.counter for each in self.shared if each.counter and self.is_fortran]
        known = {*self._listed("shared", "firstprivate"), *(each.index for each in counters)}
        bounds = [end for e in counters for end in (e.first, e.limit, e.step) if end]
        limits = [item for each in self._named("num_threads") for item in each.items]
        for place, operands in (("a bound", bounds), ("`num_threads`", limits)):
            used = {v for each in operands for v in each.variables if v.storage != "constant"}
            known |= {each for each in used if "associate" in each.attributes}  # shared, unlisted
            if name := min((each.name for each in used - known), default=None):
                cause = f"its `default` clause would apply to `{name}` in {place}"
                raise Refusal(cause, "list it in `shared`", rule=rules.CLAUSE)

    def _require_plain(self, loop: Loop) -> None:
        for each in loop.walk():
            if isinstance(each, Opaque):
                raise Refusal(f"line {each.span.line} holds {each.reason}")
            if each.uncertain or (each is loop and each.from_macro):
                cause = f"line {each.span.line} depends on macros"
                raise Refusal(cause, "settle them with -D, -U or -p")
        events = self._effects(loop).events
        # Fortran forbids a jump into a loop.
        for event in sorted(events.keys() - {"jump", *["label"] * self.is_fortran}):
            raise Refusal(f"it {events[event]}", rule=rules.BODY)
        jumps = self.project.analysis(EffectAnalysis).of(loop.body, self.kernel.function).jumps
        if jumps - {("continue", None), ("continue", loop.name)}:
            raise Refusal("a jump may leave the loop", rule=rules.BODY)
        self._require_canonical_header(loop)

    def _require_canonical_header(self, loop: Loop) -> None:
        """Under a directive, compilers take fewer forms than the language has."""
        counter, is_headless = loop.counter, not (self.is_fortran or loop.setup)
        is_new = loop not in self.shared
        bounds = (counter.first, counter.limit, counter.step) if counter and is_new else ()
        if (
            not counter
            or loop.concurrent
            or is_headless
            or counter.index.type.kind != "integer"
            or (is_new and "enum" in counter.index.type.qualifiers)  # GCC 12 crashes
            or any(each.type.kind == "real" for each in bounds if each)
        ):
            raise Refusal("it does not count from one integer to another", rule=rules.BODY)
        if self.is_fortran and any(repeats_a_call(each.text) for each in bounds if each):
            cause = "under a directive, gfortran 12 crashes on a bound that repeats a call"
            raise Refusal(cause, "assign the bound to a variable", rule=rules.BODY)
        if is_new and _may_wrap_round(loop):
            cause = f"a directive may misread `{counter.limit.text}` as an unsigned index's limit"
            raise Refusal(cause, "give the index a signed type", rule=rules.BODY)
        if is_new and loop.parenthesised:
            cause = "GCC rejects the parentheses in its header under a directive"
            raise Refusal(cause, "remove them", rule=rules.TEXT)
        if is_new and loop.setup and not re.search(r"=\s*[^\s{]", loop.setup.span.text):
            cause = "under a directive, GCC wants its index set with a plain `=`"
            raise Refusal(cause, "write that", rule=rules.TEXT)

    def _require_free_order(self, construct: Construct, doubt: str | None) -> None:
        """The proof is for one loop, and `default` would reach into the doubtful clause."""
        if doubt and (len(self.shared) > 1 or construct.defaults - {"shared"}):
            raise Refusal(doubt, rule=rules.ORDER)
        team = team_around(self.loop, self.kernel.function) or construct
        for each in (each for each in team.walk() if isinstance(each, Construct)):
            is_sibling = each is not construct and "distribute" in each.words
            if is_sibling or (each is not team and each.named("nowait")):
                cause = "with no barrier between them, a loop may count on the schedule of another"
                raise Refusal(cause, rule=rules.ORDER)

    def _doubt(self) -> str | None:
        """Why the iterations may depend on each other, although a directive shares them."""
        if not any({"parallel", "teams"} & {*each.words} for each in self._around):
            return "one thread runs it"
        has_schedule = bool(self._named(*_SCHEDULES))
        for construct in self._around:
            for clause in construct.named("if", *_LIMITS):
                if clause.name == "if":
                    may_be_one = bool({*leaves_taking(construct, clause)} - {"target"})
                else:
                    may_be_one = has_schedule or (settled_value(clause.items[-1]) or 1) == 1
                if may_be_one:
                    return f"`{clause.text}` may fix the order of its iterations"
        for clause in filter(_has_chunks, self._named(*_SCHEDULES)):
            if [each.text for each in clause.extras] != ["1"]:
                return f"`{clause.text}` may fix the order of its iterations"
        return next(self._values_of_a_thread(), None)

    def _values_of_a_thread(self) -> Iterator[str]:
        """What a thread sets before the loop may be its number, or point to its own memory."""
        function, changes = self.kernel.function, self.project.analysis(Changes)
        team = team_around(self.loop, function)
        assert team
        inside, flow = {self.construct, *self.loop.walk()}, self.project.analysis(Flow)
        named = {node.named for node in self.loop.all_nodes()} - {
            *self._listed("private", "reduction")
        }
        for each in sorted(filter(None, named), key=lambda each: each.name):
            is_set_outside = {*changes.within(team, function).of(each)} - inside
            is_own = is_set_outside and not is_shared_by_threads(each, self.loop, function)
            if is_own and flow.may_read_first(each, self.loop, function):
                yield f"each thread brings a `{each.name}` of its own"

    def _written(self, loop: Loop) -> set[Variable]:
        """The variables from outside the loop that it may set, or set through its own pointers."""
        function, effects = self.kernel.function, self._effects(loop)
        places = {*effects.writes, *(each.value for each in effects.stores if each.value)}
        found = {each.root for each in places if each.root and not each.is_indirect}
        found |= {
            e.counter.index
            for e in loop.walk()
            if isinstance(e, Loop) and e.counter and not e.concurrent
        }
        inside = self.project.analysis(Changes).within(loop, function).locals
        return {each for each in found if each not in inside or each.storage == "static"}

    def _needs_a_copy(self, variable: Variable, loop: Loop, is_promised: bool) -> bool:
        """Raises Refusal if lanes can neither share it nor each have their own."""
        function, name = self.kernel.function, variable.name
        is_shared = is_shared_by_threads(variable, loop.body, function)
        if is_shared and variable.type.kind in ("array", "record"):
            return False
        # Any iteration may be a thread's first, and then finds no value in it.
        if is_promised and variable in self._listed("private"):
            return True
        if is_shared and self.construct:
            cause = f"its threads share `{name}`, and write it"
            raise Refusal(cause, "list it in `private` or `reduction`", rule=rules.VARIABLE)
        owners = (e for e in self._around if sharing(variable, e, function) != "shared")
        owner = next(owners, self.kernel.construct)
        is_copy = sharing(variable, owner, function) in ("private", "firstprivate")
        is_index = any(each.counter and each.counter.index == variable for each in self.shared)
        has_simd = bool(self.construct and "simd" in self.construct.words)
        flow = self.project.analysis(Flow)
        is_dead = (is_index and not has_simd) or not flow.is_live_after(
            variable, loop, function, within=owner if is_copy else None
        )
        if not is_dead or flow.may_read_first(variable, loop, function):
            cause = f"`{name}` may carry a value from one iteration to another, or out of the loop"
            raise Refusal(cause, rule=rules.VARIABLE)
        is_taken = loop is self.loop and variable in self._listed("shared", "firstprivate", "map")
        if is_taken or not self._can_be_listed(variable, loop):
            raise Refusal(f"each lane needs a `{name}` of its own", rule=rules.VARIABLE)
        return True

    def _can_be_listed(self, variable: Variable, loop: Loop) -> bool:
        function = self.kernel.function
        scopes = filter(None, (function, function.host))
        is_local = any(variable in (*each.variables, *each.parameters) for each in scopes)
        others = self.project.analysis(Aliasing).other_names(variable, function).keys() - {"host"}
        setters = self.project.analysis(Changes).within(loop, function).of(variable)
        return (
            is_local
            and not others
            and variable not in self._in_statement_functions
            and variable.type.kind in (*NUMBERS, "pointer")
            and variable.attributes.isdisjoint(
                ("allocatable", "namelist", "optional", "threadprivate", "thread_local")
            )
            and any(each.arms == loop.arms for each in setters)
            and bool(_mention(variable, loop))
        )

    @cached_property
    def _in_statement_functions(self) -> set[Variable]:
        """OpenMP forbids them in `private`. The model spells a call as `arguments, definition`."""
        nodes = self.kernel.function.body.all_nodes() if self.is_fortran else ()
        calls = (each for each in nodes if isinstance(each, Operation) and each.operator == ",")
        # Input and output with an implied loop has that form too, but no type.
        return {v for e in calls if e.type.kind != "unknown" for v in e.operands[-1].variables}

    def _require_accumulation(self, clause: Clause, loop: Loop) -> None:
        for variable in filter(None, (each.named for each in clause.items)):
            if not only_accumulates(loop, variable, clause.modifiers[0].lower()):
                raise Refusal(f"it does more than accumulate `{variable.name}`")


def _may_wrap_round(loop: Loop) -> bool:
    """Compilers give the limit the type of the index, and read `k != -1` as `k > -1`."""
    assert loop.counter
    index, limit = loop.counter.index.type, loop.counter.limit
    value = settled_value(limit)
    if "unsigned" not in index.qualifiers or (value is not None and 0 <= value < 2**31):
        return False
    is_wider = max(limit.type.size or 8, 4) > (index.size or 0)  # nothing is narrower than `int`
    is_unequal = any(isinstance(e, Operation) and e.operator == "!=" for e in loop.controls)
    is_signed = "unsigned" not in limit.type.qualifiers
    return (is_wider and is_signed) or (is_unequal and loop.counter.down)


def _held_in_memory(nodes: list[Expr]) -> Iterator[Variable]:
    """Those that a pointer may lead to which is chosen at run time, as in `c ? &a : &b`."""
    pointers = (each for each in nodes if each.type.kind == "pointer")
    chooses = any(
        isinstance(e, Assign | Call) or (isinstance(e, Operation) and e.operator == "?:")
        for e in pointers
    )
    passed = {argument for each in nodes if isinstance(each, Call) for argument in each.arguments}
    for node in nodes:
        is_association = isinstance(node, Assign) and node.operator == "=>"
        is_kept = is_association or (is_address(node) and (chooses or node not in passed))
        if is_kept and isinstance(target := node.children[-1], Name):
            yield target.variable


def _is_compound_literal(node: Expr) -> bool:
    """Or, in C++, the result of a call that a reference is bound to."""
    if is_address(node):
        return isinstance(node.children[0], Call)
    return isinstance(node, Operation) and node.operator == "{}" and not node.text.startswith("{")


def _mention(variable: Variable, loop: Loop) -> re.Match[str] | None:
    is_fortran = loop.span.source.language == "fortran"
    return re.search(rf"\b{re.escape(variable.name)}\b", loop.span.text, re.IGNORECASE * is_fortran)


def _as_written(variables: Iterable[Variable], loop: Loop) -> tuple[str, ...]:
    """In the order in which the loop names them."""
    found = {each.name: _mention(each, loop) for each in variables}
    placed = ((at.start(), at[0]) if at else (0, name) for name, at in found.items())
    return tuple(name for _, name in sorted(placed))


def _has_chunks(clause: Clause) -> bool:
    return bool(clause.extras or clause.items) or not {"static", "auto"} & {*clause.words}
