"""`--offload`: run a host `parallel workshare` on the device when that pays and is safe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from s2s.analysis import model
from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, Atom
from s2s.analysis.arrays.dependence import ANYTHING
from s2s.analysis.fortran.references import UserCall
from s2s.analysis.refusal import Refusal
from s2s.emit.code import (
    Idiom,
    Piece,
    Variable,
    Verbatim,
    call,
    changed,
    infix,
    keyword,
    lines,
    tight,
)
from s2s.emit.device_choice import ANY_RANK_SHIM, DECISION, MOST_RANK, SHIMS, device_pays
from s2s.parsers.fortran.syntax import Operation, Statement
from s2s.remarks import Finding
from s2s.rewrites.array_code import rules
from s2s.rewrites.array_code.body import ArrayWork, WorkUnit, assignments_in
from s2s.rewrites.array_code.declaring import in_block
from s2s.rewrites.array_code.device.in_target import on_device
from s2s.rewrites.array_code.device.kernels import Launcher, device
from s2s.rewrites.array_code.device.mapping import Mapped, mapping, overlapping
from s2s.rewrites.array_code.device.operands import (
    FunctionUse,
    Operand,
    TableUse,
    VariableUse,
    require_few,
    require_one_name_each,
    too_deep_for_lanes,
    uses_in,
)
from s2s.rewrites.array_code.device.stand_ins import StandIn, with_stand_ins
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.on_host import HostLowering
from s2s.rewrites.array_code.planning import Planner
from s2s.rewrites.array_code.schedule import arranged
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import LONG, branch, clause, show, subscripted
from s2s.rewrites.array_code.steps import (
    Allocate,
    Choice,
    Free,
    Nest,
    Reallocate,
    Step,
)
from s2s.rewrites.array_code.variables import Names, NewVariables, variables_in
from s2s.rewrites.array_code.workload import element_counts, is_known_at_entry

_HOST = Variable("host")
# Given the operands and the allocatable targets, it refuses unless they need no guard.
Settle = Callable[[Sequence[Mapped], Sequence[model.Variable]], Sequence[Mapped]]


def offloaded(
    site: Region, host: HostLowering, units: Sequence[WorkUnit], on_host: Piece
) -> tuple[Piece, list[Finding], set[str]]:
    """The text, findings and shims: with kernels beside `on_host`, or with a note on why not."""
    offloading = _Offloading(site, host.original)
    try:
        return offloading.text(units, on_host), offloading.findings, offloading.shims
    except Refusal as obstacle:
        message = f"the construct stays on the host: {obstacle}"
        note = site.finding(rules.STAYS_ON_HOST, site.first, message)
        return on_host, [*host.findings, note], set()


def plain_kernels(
    site: Region,
    original: Callable[[Sequence[Statement]], str],
    units: Sequence[WorkUnit],
    settled: Settle,
) -> Piece:
    """With no guard and no version for the host. Raises Refusal."""
    return _Offloading(site, original).plain(units, settled)


@dataclass
class _Offloading:
    site: Region
    original: Callable[[Sequence[Statement]], str]
    findings: list[Finding] = field(default_factory=list)
    shims: set[str] = field(default_factory=set)
    _imports: list[Piece] = field(default_factory=list)

    def text(self, units: Sequence[WorkUnit], on_host: Piece) -> Piece:
        draft, weights, uses = self._prepared(units)
        named = [each for each in uses if isinstance(each, VariableUse)]
        optional = dict.fromkeys(use.name.lower() for use in named if use.symbol.has("optional"))
        fits: list[Piece] = [call("present", Verbatim(name)) for name in optional]
        fits += (*_have_storage(named), *_without_reallocation(draft))
        operands = self._for_the_shim(mapping(self.site, draft, named))
        mapped = [each for each in operands if not each.is_value]
        variables = draft.variables
        tests = [self._pays(draft, weights, mapped, _apart(draft)), *self._safety(operands)]
        kernels = self._kernels(draft, uses, operands)
        flag = variables.private(DECISION, "logical").text
        setup = [line for each in mapped for line in each.setup]
        decision = device.decide(flag, fits, setup, tests)
        in_team = variables.names.name("in_parallel")
        imports = [*self._imports, device.import_in_team(in_team)]

        # The host's version has its declarations already, so it goes in last.
        choice = branch("if", (flag, kernels), (None, _HOST))
        body = lines(decision, device.alone(flag, in_team), choice)
        block = in_block(self.site, variables.names, body, imports)
        return changed(block, lambda node: on_host if node == _HOST else node)

    def plain(self, units: Sequence[WorkUnit], settled: Settle) -> Piece:
        draft, _, uses = self._prepared(units)
        named = [each for each in uses if isinstance(each, VariableUse)]
        reshaped = [
            each.writes[0].names[-1] for each in draft.steps if isinstance(each, Reallocate)
        ]
        _without_reallocation(draft)
        operands = settled(mapping(self.site, draft, named, whole=True), reshaped)
        kernels = changed(self._kernels(draft, uses, operands), _unmarked)
        return in_block(self.site, draft.variables.names, kernels)

    def _prepared(self, units: Sequence[WorkUnit]) -> tuple[Draft, list[int], list[Operand]]:
        work = self._require_plain(units)
        uses = uses_in(self.site, work)
        require_few(work, named := [each for each in uses if isinstance(each, VariableUse)])
        require_one_name_each(named)
        draft, weights = self._plan(work)
        for function in (each for each in uses if isinstance(each, FunctionUse)):
            _require_on_device(self.site, function)
        tables = [each.expr.text for each in uses if isinstance(each, TableUse)]
        if tables and self.site.project.options.compiler != "gcc":
            raise Refusal(f"flang cannot build a kernel that reads the constant `{tables[0]}`")
        return draft, weights, uses

    def _kernels(self, draft: Draft, uses: Sequence[Operand], operands: Sequence[Mapped]) -> Piece:
        mapped, steps = [each for each in operands if not each.is_value], _apart(draft)
        maps = [
            clause("map", [each.item for each in mapped if each.direction == way], way)
            for way in ("to", "from", "tofrom", "alloc")
        ]
        launcher = Launcher(
            draft.variables,
            lambda access: _is_on_host(draft, access),
            too_deep_for_lanes(self.site, uses),
            tuple(each.item for each in mapped),
        )
        first, *rest = arranged(steps, on_device=True)
        if isinstance(first, Nest) and not (rest or variables_in(first.text, "shared")):
            kernels = launcher.kernel(first, maps)
        else:
            kernels = launcher.in_data_region(maps, steps)
        stand_ins = [
            StandIn(each.name.text, each.symbol, each.direction != "from", "from" in each.direction)
            for each in operands
            if each.needs_stand_in
        ]
        return with_stand_ins(kernels, stand_ins, draft.variables)

    def _require_plain(self, units: Sequence[WorkUnit]) -> list[ArrayWork]:
        if any("teams" in each.directive.words for each in self.site.around):
            raise Refusal("a `teams` region cannot start a kernel")
        for each in self.site.clauses:
            has_call = each.name in ("if", "num_threads") and "(" in (each.argument or "")
            if has_call or each.name in ("reduction", "copyin"):
                raise Refusal(f"`{each.text}` would lose its effect")
        for unit in units:
            if not isinstance(unit, ArrayWork):
                line = self.site.file.source.line_of(unit.statements[0].start)
                raise Refusal(f"line {line} is not plain array syntax")
        return [unit for unit in units if isinstance(unit, ArrayWork)]

    def _plan(self, units: Sequence[ArrayWork]) -> tuple[Draft, list[int]]:
        """The plan, and for each of its workloads the operations on one element."""
        draft, weights = Draft(NewVariables(Names(self.site.file.source), "device")), list[int]()
        planner = Planner(self.site, draft, self.original)
        for unit in units:
            planner.plan(unit)
            nodes = [node for each in assignments_in(unit.item) for node in each.value.walk()]
            operations = max(1, sum(isinstance(node, Operation) for node in nodes))
            weights += [operations] * (len(draft.workloads) - len(weights))
        if any(access is ANYTHING for step in draft.steps for access in step.writes):
            raise Refusal("one of its statements cannot be shared")
        self.findings = [*map(on_device, planner.findings)]
        return draft, weights

    def _pays(
        self, draft: Draft, weights: Sequence[int], mapped: Sequence[Mapped], steps: Sequence[Step]
    ) -> Piece:
        counts = element_counts(draft)
        if not counts:
            raise Refusal("its amount of work is not known before it starts")
        terms = [
            device.operations(n, show(count)) for n, count in zip(weights, counts, strict=True)
        ]
        moves = [device.bytes(each.argument, each.bits, each.direction) for each in mapped]
        launches = sum(not isinstance(s, Allocate | Free) for s in arranged(steps, on_device=True))
        work, moved = (infix("+", *each) for each in (terms, moves))
        return device_pays(self.site.project, work, moved, kernels=launches)

    def _for_the_shim(self, operands: Sequence[Mapped]) -> list[Mapped]:
        any_rank = any((each.symbol.rank or 0) > MOST_RANK for each in operands)
        self.shims = {SHIMS["fortran"], *[ANY_RANK_SHIM, "s2s_overlap.f90"] * any_rank}
        self._imports.append(device.imports(any_rank))
        return [
            replace(e, argument=e.item if any_rank else device.described(e.item, e.symbol.rank))
            for e in operands
        ]

    def _safety(self, mapped: Sequence[Mapped]) -> list[Piece]:
        """Data on the device may be newer or older than the host's, which the statements meant."""
        pairs = overlapping(mapped)
        moved = [(each.argument, each.bits) for each in mapped if not each.is_value]
        if ANY_RANK_SHIM in self.shims:
            mappable = [
                test
                for each in moved
                for test in (device.has_elements(each[0]), device.is_absent(*each))
            ]
        else:
            mappable = [device.are_mappable(moved)] if moved else []
        return [
            *(call("is_contiguous", each.name) for each in mapped if each.may_be_scattered),
            *mappable,
            *(_is_dense(each) for each in mapped if each.may_be_scattered and each.is_view),
            *(
                device.are_apart(one.argument, one.bits, other.argument, other.bits)
                for one, other in pairs
            ),
        ]


def _is_dense(view: Mapped) -> Piece:
    """gfortran 12 takes any associate name for contiguous, and a pointer to `points%x` too."""
    dimensions = range(1, (view.symbol.rank or 0) + 1)
    first, last = (
        subscripted(view.name, [tight(call(end, view.name, each, LONG)) for each in dimensions])
        for end in ("lbound", "ubound")
    )
    return call("s2s_dense", first, last, call("size", view.name, keyword("kind", LONG)), view.bits)


def _have_storage(uses: Sequence[VariableUse]) -> list[Piece]:
    """A loop may name an array that none of its iterations reaches."""
    tests = (
        (test, part.reference.text)
        for use in uses
        if use.is_indexed
        for part in use.variable.parts
        for attribute, test in (("allocatable", "allocated"), ("pointer", "associated"))
        if part.symbol.has(attribute)
    )
    return [call(test, Verbatim(name)) for test, name in dict.fromkeys(tests)]


def _without_reallocation(draft: Draft) -> list[Piece]:
    """Tests that each allocatable target has its shape already; else the host does the work."""
    changes = [step for step in draft.steps if isinstance(step, Reallocate)]
    draft.steps = [step for step in draft.steps if not isinstance(step, Reallocate)]
    for step in changes:
        if not all(_is_on_host(draft, access) for access in step.reads):
            raise Refusal("the shape of an allocatable depends on the construct's own results")
    return [
        test
        for step in changes
        for test in (call("allocated", step.name), device.fits(step.misfit))
    ]


def _is_on_host(draft: Draft, access: Access) -> bool:
    return access.what == "shape" or is_known_at_entry(
        draft.steps, Affine.of(Atom("", "", (access,)))
    )


def _apart(draft: Draft) -> list[Step]:
    """The steps for operands that do not overlap."""
    return [e for step in draft.steps for e in (step.then if isinstance(step, Choice) else [step])]


def _require_on_device(site: Region, call: FunctionUse) -> None:
    function, scope = call.meaning, site.scope_at(site.first)
    if not isinstance(function, UserCall) or (
        site.links.hidden_reads(function, scope)
        or any("declare target" not in e.attributes for e in site.links.callees(function, scope))
    ):
        raise Refusal(
            f"`{call.expr.text}` calls a function that is not `declare target`, or that uses"
            " variables other than its arguments"
        )


def _unmarked(node: Piece) -> Piece:
    """A data region that later passes may treat as the user's."""
    if isinstance(node, Idiom) and node.macro == "data":
        return device.construct("target data", *node.values)
    return node
