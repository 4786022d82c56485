"""A directive that copies to the device, read into items that can be moved."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from s2s.analysis.aliasing import Place, places
from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.model import (
    Assign,
    Block,
    Clause,
    Construct,
    Expr,
    Function,
    Index,
    Name,
    Operation,
    Statement,
    Variable,
)
from s2s.analysis.openmp.sections import most_bytes, ranges
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.analysis.sizes import constant_of
from s2s.parsers.directives import MAP_TYPES
from s2s.parsers.source import readable
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.seams import Lines, Seams

Kind = Literal["enter", "region", "update"]

KINDS: dict[str, Kind] = {
    "target enter data": "enter",
    "target data": "region",
    "target update": "update",
}
TINY_BYTES = 32 * 1024

ITEM_CLAUSES = ("map", "to", "from")
_DEVICE_ADDRESSES = ("use_device_ptr", "use_device_addr")
_DEMAND = re.compile(
    r"omp\s+requires\b.*?(unified_shared_memory|self_maps|unified_address|reverse_offload)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Item:
    expr: Expr
    text: str  # as written, macros and all
    clause: Clause
    motion: str  # a map type, or `to` or `from` of an update
    always: bool
    data: frozenset[Place]
    reads: frozenset[Place]  # to find its address and size
    idle: str | None  # why it has no copy worth hiding

    @property
    def name(self) -> str:
        return f"`{readable(self.text)}`"

    @property
    def copies_back(self) -> bool:
        return self.motion.endswith("from")

    @property
    def base_pointers(self) -> frozenset[Place]:
        """Where the pointer that a map attaches is stored."""
        holders = (each.holder for each in self.data if each.holder.steps)
        return frozenset(Place(each.root, each.steps[:-1]) for each in holders)


@dataclass(frozen=True, eq=False)
class Site:
    construct: Construct
    function: Function
    block: Block
    lines: Lines
    items: tuple[Item, ...]
    reads: frozenset[Place]  # by `if` and `device`

    @property
    def kind(self) -> Kind:
        return KINDS[self.construct.name]

    @property
    def entry(self) -> Statement:
        """Where to look at the pointers in the clauses: a region's body may swap them later."""
        index = self.block.statements.index(self.construct)
        return self.block.statements[index - 1] if self.construct.body and index else self.construct

    @property
    def is_fortran(self) -> bool:
        return self.function.language == "fortran"

    def written(self, clause_name: str) -> str | None:
        """The expression of the `if` or `device` clause."""
        clause = self.construct.directive.clause(clause_name)
        return clause.items[0] if clause else None

    @property
    def uses_device_addresses(self) -> bool:
        return bool(self.construct.named(*_DEVICE_ADDRESSES))


def is_candidate(construct: Construct) -> bool:
    copies_back_only = construct.named("from") and not construct.named("to")
    return construct.name in KINDS and not copies_back_only


def read_site(construct: Construct, function: Function, seams: Seams, project: Project) -> Site:
    _require_blocking(construct)
    _require_written_out(construct)
    _require_known_clauses(construct)
    _require_host_code(construct, function)
    _require_plain_device(construct, project)
    lines = seams.lines_of(construct.pragma)
    if lines is None:
        raise _fixed(construct, "shares its line with other code; give it a line of its own")
    effects = project.analysis(EffectAnalysis)
    items = tuple(_items(construct, function, effects))
    if all(item.idle for item in items):
        reasons = "; ".join(f"{item.name} {item.idle}" for item in items[:3])
        message = reasons or "the directive maps nothing"
        raise refusal(rules.NOTHING_TO_HIDE, construct.pragma, message)
    selectors = construct.items("if", "device")
    reads = frozenset[Place]().union(
        *(_pure_reads(construct, e, effects.of_expression(e, function)) for e in selectors)
    )
    block = next(function.ancestors(construct))
    assert isinstance(block, Block)
    return Site(construct, function, block, lines, items, reads)


def _fixed(construct: Construct, problem: str) -> Refusal:
    return refusal(rules.FIXED_DIRECTIVE, construct.pragma, f"`{construct.name}` {problem}")


def _require_blocking(construct: Construct) -> None:
    for clause in construct.named("nowait", "depend"):
        message = f"the directive already has `{clause.name}`"
        raise refusal(rules.ASYNCHRONOUS, construct.pragma, message)


def _require_written_out(construct: Construct) -> None:
    written, meant = (
        [(c.name, "".join(c.modifiers).replace(" ", ""), len(c.items)) for c in clauses]
        for clauses in (construct.directive.clauses, construct.clauses)
    )
    if construct.uncertain:
        raise _fixed(construct, "depends on macros that are not settled; give -D, -U or -p")
    if construct.from_macro or written != meant:
        raise _fixed(construct, "is made by a macro, in whole or in part; write it out")


def _require_known_clauses(construct: Construct) -> None:
    for clause in construct.clauses:
        known = {
            "map": ("always", *MAP_TYPES),
            "if": (construct.name.replace(" ", ""),),
            "device": ("device_num",),
            **dict.fromkeys(("to", "from", *_DEVICE_ADDRESSES), ()),
        }.get(clause.name)
        if known is None or any(m.replace(" ", "") not in known for m in clause.modifiers):
            raise _fixed(construct, f"has `{readable(clause.text)}`, which s2s does not move")


def _require_host_code(construct: Construct, function: Function) -> None:
    if any(each.is_kernel for each in function.constructs_around(construct)):
        raise _fixed(construct, "stands inside a kernel")


def _require_plain_device(construct: Construct, project: Project) -> None:
    """Each file with a device construct has to make the same demands, and the shim makes none."""
    source = construct.pragma.source
    others = map(project.read, project.analysis(Program).dependencies(source))
    for found in filter(None, (_DEMAND.search(f.text) for f in (source, *others) if f)):
        if found[1].lower() in ("unified_shared_memory", "self_maps"):
            message = f"with `requires {found[1]}` the device uses the host's memory"
            raise refusal(rules.NOTHING_TO_HIDE, construct.pragma, message)
        if project.options.compiler == "gcc":
            message = f"the shim is built without `requires {found[1]}`; use portable output"
            raise refusal(rules.OTHER_FORM, construct.pragma, message)


def _pure_reads(construct: Construct, expr: Expr, effects: Effects) -> frozenset[Place]:
    """Evaluating it once more, or earlier, is the same as long as these do not change."""
    if effects.writes or effects.frees or effects.events.keys() - {"query"}:
        problem = f"evaluates `{readable(expr.text)}`, which may have side effects"
        cause = next((f" (it {cause})" for cause in effects.events.values()), "")
        raise _fixed(construct, f"{problem}{cause}; compute it in a variable first")
    return frozenset(filter(_may_change, effects.reads))


def _may_change(place: Place) -> bool:
    """Not even unknown code may change a dummy argument with `intent(in)`."""
    attributes = place.root.attributes if place.root else frozenset()
    return place.is_indirect or "target" in attributes or "intent(in)" not in attributes


def _value(function: Function, expr: Expr) -> int | None:
    """Of a constant, or of a local such as `int n = 8;` that nothing changes."""
    if not isinstance(expr, Name) or expr.variable.storage != "automatic":
        return constant_of(expr)
    variable = expr.variable
    nodes = function.body.all_nodes()
    if not variable.initialiser or any(_may_set(node, variable) for node in nodes):
        return None
    return constant_of(variable.initialiser)


def _may_set(node: Expr, variable: Variable) -> bool:
    match node:
        case Assign(target=target) | Operation(operator="&", operands=(target,)):
            return target.root == variable
    return False


def _items(construct: Construct, function: Function, effects: EffectAnalysis) -> Iterator[Item]:
    value_of = partial(_value, function)
    for clause, written in zip(construct.clauses, construct.directive.clauses, strict=True):
        if clause.name not in ITEM_CLAUSES:
            continue
        default = "tofrom" if construct.body else "to" if clause.name == "map" else clause.name
        motion = next((each for each in clause.modifiers if each in MAP_TYPES), default)
        always = "always" in clause.modifiers
        for expr, text in zip(clause.items, written.items, strict=True):
            reads = _pure_reads(construct, expr, effects.of_address(expr, function))
            may_be_skipped = clause.name == "map" and not always
            if not motion.startswith("to"):
                idle: str | None = "is not copied to the device"
            elif (size := most_bytes(expr, value_of)) is not None and size < TINY_BYTES:
                idle = f"has only {size} bytes"
            elif expr.type.kind not in ("array", "record", "unknown") and not ranges(expr):
                idle = "is a scalar"
            elif may_be_skipped and _is_present(expr, construct, function):
                idle = "is on the device already"
            else:
                idle = None
            yield Item(expr, text, clause, motion, always, places(expr), reads, idle)


def _is_present(expr: Expr, construct: Construct, function: Function) -> bool:
    """Only a guess at what is worth doing: the runtime still decides what is copied."""
    whole = expr.base if isinstance(expr, Index) else expr
    if (root := expr.root) and whole.text == root.name and root.type.kind == "array":
        indirect = root.attributes & {"link", "allocatable", "pointer"}
        if "declare target" in root.attributes and not indirect:
            return True
    around = function.constructs_around(construct)
    return any(
        item.text == expr.text
        for region in around
        if not region.named("if", "device") and not construct.named("device")
        for item in region.items("map")
    )
