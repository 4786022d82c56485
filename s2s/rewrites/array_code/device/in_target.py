"""Split a target region of the user's into kernels, keeping the meaning of each clause."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from s2s.analysis.accesses import Access
from s2s.analysis.fortran.symbols import Symbol
from s2s.analysis.openmp.clauses import COPIED_OUT
from s2s.analysis.openmp.maps import map_items
from s2s.analysis.openmp.sharing import Sharing, goes_by_value
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Assign, Piece, Verbatim, call, lines
from s2s.parsers.directives import Clause, Directive
from s2s.parsers.fortran.constructs import lenient_directive
from s2s.parsers.fortran.syntax import Statement
from s2s.remarks import Finding
from s2s.rewrites.array_code import rules
from s2s.rewrites.array_code.declaring import in_block
from s2s.rewrites.array_code.device.kernels import Launcher, Placement, device
from s2s.rewrites.array_code.device.operands import (
    VariableUse,
    require_few,
    require_one_name_each,
    too_deep_for_lanes,
    uses_in,
)
from s2s.rewrites.array_code.device.region import ArrayTarget, root_name
from s2s.rewrites.array_code.device.stand_ins import StandIn, with_stand_ins
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.legality import only_accumulates
from s2s.rewrites.array_code.looping import awkward_bounds
from s2s.rewrites.array_code.planning import Planner
from s2s.rewrites.array_code.schedule import arranged
from s2s.rewrites.array_code.spelling import clause as made
from s2s.rewrites.array_code.spelling import typed
from s2s.rewrites.array_code.steps import Nest, Reallocate, Step
from s2s.rewrites.array_code.variables import Names, NewVariables, variables_in

_DEVICE_DATA = ("is_device_ptr", "has_device_addr")
_SIZES = ("num_teams", "thread_limit", "num_threads", "proc_bind")
_UNDERSTOOD = {"map", "defaultmap", "if", "device", "nowait", "depend", *_DEVICE_DATA, *_SIZES}
_UNDERSTOOD |= {"default", "shared", "private", "firstprivate", "reduction"}


@dataclass
class TargetLowering:
    region: ArrayTarget
    original: Callable[[Sequence[Statement]], str]
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._uses = [
            use
            for use in uses_in(self.region.site, self.region.units)
            if isinstance(use, VariableUse)
        ]
        self._variables = NewVariables(Names(self.region.site.file.source), "device")
        self._copies: dict[Symbol, Piece] = {}
        self._sharing = {use.symbol: self._sharing_of(use) for use in self._uses}

    def text(self) -> Piece:
        require_few(self.region.units, self._uses)
        self._require_known_clauses()
        self._require_accumulation()
        self._copy_assigned_scalars()
        steps = self._plan()
        first, *rest = arranged(steps, on_device=True)
        if isinstance(first, Nest) and not (
            rest or variables_in(first.text, "shared") or self._copies or awkward_bounds(first)
        ):
            body = lines(first.comments, self._one_kernel(first))
        else:
            body = self._several_kernels(steps)
        site = self.region.site
        trailing = site.comments_before(site.construct.last)
        return lines(in_block(site, self._variables.names, body), trailing)

    def _require_known_clauses(self) -> None:
        for directive in self.region.directives:
            for clause in directive.clauses:
                is_scalars = (clause.argument or "").replace(" ", "").lower() == "tofrom:scalar"
                if clause.name not in _UNDERSTOOD or (
                    (clause.name == "defaultmap" and not is_scalars)
                    or (clause.name == "default" and "private" in (clause.argument or "").lower())
                    or (clause.name == "device" and "ancestor" in clause.modifiers)
                ):
                    raise Refusal(f"`{clause.text}` cannot be divided among kernels")

    def _require_accumulation(self) -> None:
        """Kernels update a reduction variable itself, which is the same only for `s = s + ...`."""
        statements = [each for unit in self.region.units for each in unit.statements]
        for name in sorted(self.region.named_in("reduction")):
            uses = [use.is_written for use in self._uses if use.name.lower() == name]
            if 2 * sum(uses) != len(uses) or not only_accumulates(name, statements):
                raise Refusal(f"it does not just add to the reduction variable `{name}`")

    def _sharing_of(self, use: VariableUse) -> Sharing:
        site = self.region.site
        if use.name.lower() in self.region.private_names:
            return "firstprivate"
        kind = site.links.sharing(use.symbol, site.construct, use.scope)
        return "mapped" if kind == "differs" and not _is_scalar(use.symbol) else kind

    def _is_firstprivate(self, symbol: Symbol) -> bool:
        """Whether the region has its own copy, which the host never sees again."""
        return self._sharing[symbol] in ("private", "firstprivate")

    def _goes_by_value(self, symbol: Symbol) -> bool:
        """Unless a clause names it."""
        variable = self.region.site.links.variables.of(symbol)
        return goes_by_value(variable) and not self.region.clauses("defaultmap")

    def _stand_ins(self) -> list[StandIn]:
        """A data region has to map just what the user's one kernel did."""
        found = {}
        for use in self._uses:
            symbol, kind = use.symbol, self._sharing[use.symbol]
            if use.is_written and kind == "differs":
                raise Refusal(
                    f"compilers disagree on whether the host sees what it assigns to `{use.name}`",
                    "name it in a `map` or `firstprivate` clause",
                )
            reason = self.region.site.links.lies_with_others(symbol, use.scope)
            if not reason or symbol in self._copies:
                continue
            is_value = _is_scalar(symbol) and kind in ("firstprivate", "differs")
            is_array = symbol.rank and kind == "mapped" and not symbol.has("declare target")
            is_plain = symbol.type and symbol.type.base in ARITHMETIC
            if not (is_plain and (is_value or is_array)) or symbol.has("equivalence", "optional"):
                raise Refusal(f"`{use.name}` {reason}, so gfortran cannot map it on its own")
            found[symbol] = StandIn(use.name, symbol)
        return [*found.values()]

    def _copy_assigned_scalars(self) -> None:
        """Such a copy would not outlive one kernel, so a variable of the block stands in."""
        for use in self._uses:
            symbol = use.symbol
            if use.is_written and symbol not in self._copies and self._is_firstprivate(symbol):
                if (
                    not _is_scalar(symbol)
                    or symbol.has("pointer", "allocatable")
                    or not symbol.type
                ):
                    raise Refusal(f"it assigns to its private copy of `{symbol.name}`")
                kind = call("kind", Verbatim(use.name))
                type_ = typed(symbol.type.base, kind)
                self._copies[symbol] = self._variables.private(symbol.name, type_).text

    def _plan(self) -> list[Step]:
        planner = Planner(self.region.site, Draft(self._variables), self.original, self._copies)
        for unit in self.region.units:
            planner.plan(unit)
        for finding in planner.findings:
            is_copied = finding.rule in (rules.ON_ONE_THREAD, rules.ONE_UNIT)
            if finding.rule is rules.UNANALYSED:
                raise Refusal(planner.causes[finding])
            if is_copied and self._copies:
                raise Refusal(finding.message)
        self.findings = [*map(on_device, planner.findings)]
        # A target region may not change the allocation of what is mapped.
        steps = [step for step in planner.draft.steps if not isinstance(step, Reallocate)]
        if not steps:
            raise Refusal("it is empty")
        return steps

    def _one_kernel(self, nest: Nest) -> Piece:
        kept = self.region.target.clauses_named("map", "defaultmap", "device", "nowait", "depend")
        placement = Placement(*self._conditions("target")[:1])
        return self._launcher((), placement).kernel(nest, _texts(kept))

    def _several_kernels(self, steps: Sequence[Step]) -> Piece:
        require_one_name_each(self._uses)
        stand_ins = self._stand_ins()
        target, before, saved = self.region.target, [], {}
        if depends := target.clauses_named("depend"):
            before.append(device.wait_for(_texts(depends)))
        numbers = [Verbatim(clause.items[0]) for clause in target.clauses_named("device")]
        for name, type_, values in (
            ("if", "logical", self._conditions("target")),
            ("device", "integer", numbers),
        ):
            if values:  # once, as the region may change what they depend on
                variable = self._variables.private(name, type_)
                before.append(device.with_openmp(Assign(variable.text, values[0])))
                saved[name] = variable.text
        names = {use.symbol: Verbatim(use.name) for use in self._uses}
        before += [Assign(copy, names[symbol]) for symbol, copy in self._copies.items()]
        after = [Assign(names[symbol], copy) for symbol, copy in self._copies.items()]

        explicit = [Verbatim(item) for each in target.clauses_named("map") for item in each.items]
        implicit, copies = self._implicitly_mapped(), [*self._copies.values()]
        maps = [
            *_texts(target.clauses_named("map")),
            made("map", implicit, "tofrom"),
            made("map", copies, "to"),
        ]
        placement = Placement(saved.get("if"), saved.get("device"))
        launcher = self._launcher((*explicit, *implicit, *copies), placement)
        body = with_stand_ins(launcher.in_data_region(maps, steps), stand_ins, self._variables)
        return lines(*before, body, device.without_openmp(lines(*after)) if after else "")

    def _implicitly_mapped(self) -> list[Piece]:
        """Not arrays that an outer region maps, nor those that may be mapped in part only."""
        site = self.region.site
        items = map_items(site.links.construct(site.construct))
        own = {each.expression.root for each in items if not each.implicit}
        around = [each.directive for each in self.region.site.around]
        directives = filter(None, map(lenient_directive, self.region.site.file.statements))
        listed = [
            (each, item)
            for each in directives
            for clause in each.clauses_named("map")
            for item in clause.items
        ]
        parts = {root_name(e) for d, e in listed if "data" in d.words and root_name(e) != e.lower()}
        outer = parts | {root_name(item) for each, item in listed if each in around}
        if parts:  # these may be other names for such an array
            outer |= {use.name.lower() for use in self._uses if _is_a_view(use.symbol)}
        wanted = {
            use.symbol: Verbatim(use.name)
            for use in self._uses
            if self._sharing[use.symbol] in ("mapped", *COPIED_OUT)
            and not use.symbol.has("declare target")
            and site.links.variables.of(use.symbol) not in own
            and (_is_scalar(use.symbol) or use.name.lower() not in outer)
            and _can_be_named_whole(use.symbol)
        }
        # libgomp maps in order, and stops at a whole of which it has a part.
        order = sorted(wanted, key=lambda each: (_is_a_view(each), each.has("pointer")))
        return [wanted[each] for each in order]

    def _launcher(self, mapped: tuple[Piece, ...], placement: Placement) -> Launcher:
        region = self.region
        # A scalar is firstprivate as it is, and flang 22 does not implement the clause.
        is_used = {
            use.name.lower()
            for use in self._uses
            if use.symbol not in self._copies and not self._goes_by_value(use.symbol)
        }
        copied = [
            Verbatim(item)
            for clause in region.target.clauses_named("firstprivate")
            for item in clause.items
            if root_name(item) in is_used - region.named_in("map")
        ]
        data = [*_texts(region.clauses(*_DEVICE_DATA)), made("firstprivate", copied)]
        sizes = {clause.name: Verbatim(clause.text) for clause in region.clauses(*_SIZES)}
        teams = [*sizes.values(), made("if", self._conditions("parallel")[:1], "parallel")]
        is_too_deep = too_deep_for_lanes(region.site, uses_in(region.site, region.units))
        return Launcher(
            self._variables, self._is_on_host, is_too_deep, mapped, placement, (*data,), (*teams,)
        )

    def _conditions(self, construct: str) -> list[Piece]:
        return [
            Verbatim(", ".join(clause.items))
            for directive in self.region.directives
            for clause in directive.clauses_named("if")
            if _applies(clause, directive, construct)
        ]

    def _is_on_host(self, access: Access) -> bool:
        if access.what == "shape":
            return True
        variables = self.region.site.links.variables
        return any(
            variables.of(symbol) == access.root and symbol not in self._copies
            for symbol in filter(self._is_firstprivate, self._sharing)
        )


def on_device(finding: Finding) -> Finding:
    if finding.rule is not rules.SHARED:
        return finding
    return replace(
        finding, rule=rules.OFFLOADED, message=finding.message.replace("the team", "the device")
    )


def _applies(clause: Clause, directive: Directive, construct: str) -> bool:
    return construct in (clause.modifiers or directive.words)


def _can_be_named_whole(symbol: Symbol) -> bool:
    """gfortran 12 maps a structure with allocatable components only where no clause names it."""
    derived = symbol.type.derived if symbol.type else None
    return not symbol.is_assumed_size and (derived is None or derived.is_plain)


def _is_a_view(symbol: Symbol) -> bool:
    return symbol.storage in ("dummy", "associate") or symbol.has("pointer")


def _is_scalar(symbol: Symbol) -> bool:
    return not symbol.rank and bool(symbol.type and symbol.type.base in ARITHMETIC)


def _texts(clauses: Sequence[Clause]) -> list[Piece]:
    return [Verbatim(clause.text) for clause in clauses]
