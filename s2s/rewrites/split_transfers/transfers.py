"""A directive that copies to the device, read into items that can be moved."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.model import Block, Branch, Clause, Construct, Expr, Function, Statement
from s2s.analysis.openmp.clauses import USE_DEVICE
from s2s.analysis.openmp.holders import Holders
from s2s.analysis.openmp.maps import ITEM_CLAUSES, MapItem, map_items
from s2s.analysis.openmp.requirements import SHARED_MEMORY, may_have_default_mapper, requirements
from s2s.analysis.openmp.sections import most_bytes, ranges
from s2s.analysis.places import Place
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal, refusal
from s2s.analysis.sizes import constant_of
from s2s.analysis.values import constant_at
from s2s.parsers.directives import MAP_TYPES
from s2s.parsers.source import readable
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.seams import DirectiveLines, Seams

Kind = Literal["enter", "region", "update"]

KINDS: dict[str, Kind] = {
    "target enter data": "enter",
    "target data": "region",
    "target update": "update",
}
TINY_BYTES = 32 * 1024


@dataclass(frozen=True, eq=False)
class TransferItem(MapItem):
    clause: Clause
    text: str  # as written, macros and all
    reads: frozenset[Place]  # to find its address and size
    idle: str | None  # why it has no copy worth hiding

    @property
    def name(self) -> str:
        return f"`{readable(self.text)}`"


@dataclass(frozen=True, eq=False)
class Transfer:
    construct: Construct
    function: Function
    statement: Statement  # the construct, or an `if` that holds nothing else
    lines: DirectiveLines  # of the directive, or of all that `if`
    items: tuple[TransferItem, ...]
    condition: str | None  # of that `if`, or of the `if` clause
    reads: frozenset[Place]  # by the condition and `device`

    @property
    def kind(self) -> Kind:
        return KINDS[self.construct.name]

    @cached_property
    def block(self) -> Block:
        block = next(self.function.ancestors(self.statement))
        assert isinstance(block, Block)
        return block

    @cached_property
    def position(self) -> int:
        return self.block.statements.index(self.statement)

    @cached_property
    def entry(self) -> Statement:
        """Where to look at the pointers in the clauses: a region's body may swap them later."""
        if self.construct.body and self.position:
            return self.block.statements[self.position - 1]
        return self.statement

    @property
    def is_fortran(self) -> bool:
        return self.function.language == "fortran"

    @property
    def device(self) -> str | None:
        return _written(self.construct, "device")

    @property
    def uses_device_addresses(self) -> bool:
        return bool(self.construct.named(*USE_DEVICE))


def is_candidate(construct: Construct) -> bool:
    copies_back_only = construct.named("from") and not construct.named("to")
    return construct.name in KINDS and not copies_back_only


def read_transfer(
    construct: Construct, function: Function, seams: Seams, project: Project
) -> Transfer:
    _require_copy(construct)
    _require_blocking(construct)
    _require_written_out(construct)
    _require_known_clauses(construct)
    _require_host_code(construct, function)
    _require_plain_device(construct, function, project)
    _require_no_mapper(construct, function, project)
    lines = seams.lines_of(construct.pragma)
    if lines is None:
        raise _fixed(construct, "shares its line with other code; give it a line of its own")
    items = tuple(_items(construct, function, project))
    if all(item.idle for item in items):
        message = "; ".join(f"{item.name} {item.idle}" for item in items[:3])
        raise refusal(rules.NOTHING_TO_HIDE, construct.pragma, message)
    effects = project.analysis(EffectAnalysis)
    statement: Statement = construct
    condition, selectors = _written(construct, "if"), construct.items("if", "device")
    branch = _own_branch(construct, function, effects)
    if branch and (found := seams.lines_of_if(branch, construct.pragma)):
        statement, (lines, condition) = branch, found
        selectors += branch.conditions
    reads = frozenset[Place]().union(
        *(_pure_reads(construct, e, effects.of_expression(e, function)) for e in selectors)
    )
    return Transfer(construct, function, statement, lines, items, condition, reads)


def _own_branch(construct: Construct, function: Function, effects: EffectAnalysis) -> Branch | None:
    """An `if` without `else` that does what an `if` clause on the directive would."""
    match [*function.ancestors(construct)]:
        case [
            Block(statements=[_]),
            Branch(kind="if", conditions=[test], bodies=[_]) as branch,
            Block(delimited=True),
            *_,
        ] if not (construct.body or construct.named("if") or branch.uncertain or branch.from_macro):
            return branch if effects.of_expression(test, function).is_repeatable else None
    return None


def _written(construct: Construct, clause_name: str) -> str | None:
    clause = construct.directive.clause(clause_name)
    return clause.items[0] if clause else None


def _fixed(construct: Construct, problem: str) -> Refusal:
    return refusal(rules.FIXED_DIRECTIVE, construct.pragma, f"`{construct.name}` {problem}")


def _require_copy(construct: Construct) -> None:
    """First, since nothing else that stands in the way is then a miss."""
    if not construct.uncertain and not any(item.copied_in for item in map_items(construct)):
        message = "the directive copies nothing to the device"
        raise refusal(rules.NOTHING_TO_HIDE, construct.pragma, message)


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
            **dict.fromkeys(("to", "from", *USE_DEVICE), ()),
        }.get(clause.name)
        if known is None or any(m.replace(" ", "") not in known for m in clause.modifiers):
            raise _fixed(construct, f"has `{readable(clause.text)}`, which s2s does not move")


def _require_host_code(construct: Construct, function: Function) -> None:
    if function.is_in_kernel(construct):
        raise _fixed(construct, "stands inside a kernel")


def _require_plain_device(construct: Construct, function: Function, project: Project) -> None:
    """Each file with a device construct has to make the same demands, and the shim makes none."""
    for demand in requirements(function, project):
        if demand in SHARED_MEMORY:
            message = f"with `requires {demand}` the device uses the host's memory"
            raise refusal(rules.NOTHING_TO_HIDE, construct.pragma, message)
        if project.options.compiler == "gcc":
            message = f"the shim is built without `requires {demand}`; use portable output"
            raise refusal(rules.OTHER_FORM, construct.pragma, message)


def _require_no_mapper(construct: Construct, function: Function, project: Project) -> None:
    for item in construct.items(*ITEM_CLAUSES):
        if may_have_default_mapper(item.type, function, project):
            problem = f"may move `{readable(item.text)}` through a default mapper"
            raise _fixed(construct, f"{problem}; give the other items a directive of their own")


def _pure_reads(construct: Construct, expr: Expr, effects: Effects) -> frozenset[Place]:
    """Evaluating it once more, or earlier, is the same as long as these do not change."""
    if not effects.is_repeatable:
        problem = f"evaluates `{readable(expr.text)}`, which may have side effects"
        cause = next((f" (it {cause})" for cause in effects.events.values()), "")
        raise _fixed(construct, f"{problem}{cause}; compute it in a variable first")
    return frozenset(filter(_may_change, effects.reads))


def _may_change(place: Place) -> bool:
    """Not even unknown code may change a dummy argument with `intent(in)`."""
    attributes = place.root.attributes if place.root else frozenset()
    return place.is_indirect or "target" in attributes or "intent(in)" not in attributes


def _items(construct: Construct, function: Function, project: Project) -> Iterator[TransferItem]:
    effects = project.analysis(EffectAnalysis)
    written = (each for each in construct.directive.clauses if each.name in ITEM_CLAUSES)
    texts = (text for clause in written for text in clause.items)
    for item, text in zip(map_items(construct), texts, strict=True):
        assert item.clause
        expr, idle = item.expression, _why_idle(item, construct, function, project)
        reads = _pure_reads(construct, expr, effects.of_address(expr, function))
        yield TransferItem(expr, item.direction, item.clause, text, reads, idle)


def _why_idle(
    item: MapItem, construct: Construct, function: Function, project: Project
) -> str | None:
    expr = item.expression
    if not item.copied_in:
        return "is not copied to the device"

    def value_of(bound: Expr) -> int | None:
        may_be_known = all(each.storage in ("automatic", "constant") for each in bound.variables)
        return (
            constant_at(bound, construct, function, project) if may_be_known else constant_of(bound)
        )

    size = most_bytes(expr, value_of)
    if size is not None and size < TINY_BYTES:
        return f"has only {size} bytes"
    if expr.type.kind not in ("array", "record", "unknown") and not ranges(expr):
        return "is a scalar"
    may_be_skipped = item.is_counted and not item.always
    if may_be_skipped and project.analysis(Holders).is_held(item.places, construct, function):
        return "is on the device already"
    return None
