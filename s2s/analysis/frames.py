"""The private memory of a kernel's threads: `project.analysis(Frames)`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallGraph, CallSite, Kernel
from s2s.analysis.devices import PROFILES
from s2s.analysis.model import (
    Call,
    Construct,
    Declaration,
    Dimension,
    Function,
    Jump,
    Name,
    Span,
    Statement,
    Variable,
)
from s2s.analysis.openmp.clauses import COPYING
from s2s.analysis.project import Project
from s2s.analysis.symbolic import Linear
from s2s.parsers.brackets import parenthesised

Owner = Kernel | Function

_MOST_PATHS = 4  # kept for each function, where run-time sizes leave the deepest open
_IN_REGISTERS = 16  # bytes of a returned structure
_RESULT = frozenset({"result"})


class ByteCount(Linear[str, int]):
    """Bytes: an offset, plus multiples of formulas whose values are known only at run time."""

    def __str__(self) -> str:
        parts = [text if n == 1 else f"{n}*{text}" for text, n in self.terms]
        return " + ".join([str(self.offset)] * bool(self.offset or not parts) + parts)

    def covers(self, other: ByteCount) -> bool:
        """Whether it is no smaller, whatever the run-time values."""
        mine = dict(self.terms)
        return self.offset >= other.offset and all(mine.get(t, 0) >= n for t, n in other.terms)


@dataclass(frozen=True, eq=False)
class Local:
    """A variable in a frame. Its statement declares it, or is a construct that copies it."""

    owner: Owner
    variable: Variable
    statement: Statement
    size: ByteCount
    alignment: int | None  # None: its type is not in sight
    in_simd: bool

    @property
    def function(self) -> Function:
        return function_of(self.owner)

    @property
    def span(self) -> Span:
        declared = None if isinstance(self.statement, Construct) else self.variable.name_span
        return declared or self.statement.span

    @property
    def is_aggregate(self) -> bool:
        """An array or a structure; the rest can live in registers."""
        type_ = self.variable.type
        return bool(type_.shape or type_.record) and not sizes.is_descriptor(self.variable)

    @property
    def is_automatic_array(self) -> bool:
        """Whether its extents are known only at run time."""
        shape = () if sizes.is_descriptor(self.variable) else self.variable.type.shape
        return not all(map(sizes.is_fixed, shape))


@dataclass(frozen=True)
class Frame:
    """Variables by falling alignment, so none needs padding; those of run-time size come last."""

    owner: Owner
    offsets: dict[Local, int | None]
    size: ByteCount
    alignment: int

    @classmethod
    def of(cls, owner: Owner, variables: Iterable[Local]) -> Frame:
        offsets: dict[Local, int | None] = {}
        end, alignment, open_ended = 0, 1, ByteCount()
        for each in sorted(variables, key=lambda v: (bool(v.size.terms), -(v.alignment or 1))):
            alignment = max(alignment, each.alignment or 1)
            if each.size.terms:
                offsets[each] = None
                open_ended += each.size
            else:
                offsets[each] = start = sizes.round_up(end, each.alignment or 1)
                end = start + each.size.offset
        return cls(owner, offsets, open_ended + sizes.round_up(end, alignment), alignment)


@dataclass(frozen=True)
class CallPath:
    size: ByteCount
    owners: tuple[Owner, ...]
    copies: tuple[int, ...]  # of each frame: more than one below a `simd` loop


@dataclass(frozen=True)
class Doubt:
    """A reason why a kernel may need more than was counted."""

    kind: Literal["recursion", "indirect call", "unknown callee", "unknown type", "macro setting"]
    span: Span
    message: str


@dataclass(frozen=True)
class Usage:
    kernel: Kernel
    frames: tuple[Frame, ...]
    paths: tuple[CallPath, ...]  # those that may be the deepest, by falling constant size

    @property
    def least(self) -> int:
        """The bytes that a thread needs before any run-time size is added."""
        return self.paths[0].size.offset

    @property
    def variables(self) -> list[Local]:
        return [each for frame in self.frames for each in frame.offsets]


def function_of(owner: Owner) -> Function:
    return owner.function if isinstance(owner, Kernel) else owner


def constructs_around(statement: Statement, owner: Owner) -> list[Construct]:
    """Outermost first, from the kernel's own directive on; a construct is around itself."""
    found = []
    for each in (statement, *function_of(owner).ancestors(statement)):
        if isinstance(each, Construct):
            found.append(each)
            if isinstance(owner, Kernel) and each is owner.construct:
                break
    return found[::-1]


def statements_of(owner: Owner) -> Iterator[Statement]:
    return (owner.construct if isinstance(owner, Kernel) else owner.body).walk()


class Frames:
    def __init__(self, project: Project) -> None:
        self._graph = project.analysis(CallGraph)
        self._profile = PROFILES[project.options.device_profile]
        self._llvm = self._profile.lanes_are_threads or project.options.compiler == "llvm"
        self._locals: dict[Owner, tuple[Local, ...]] = {}

    def usage(
        self, kernel: Kernel, team: Collection[Variable] = (), moved: Collection[Local] = ()
    ) -> Usage:
        """Without the variables that a team shares, and those that are to be moved."""
        owners: list[Owner] = [kernel, *self._graph.reached(kernel)]
        frames = {}
        for owner in owners:
            kept = (each for each in self.locals(owner) if each not in moved)
            frames[owner] = Frame.of(owner, (each for each in kept if each.variable not in team))
        return Usage(kernel, tuple(frames.values()), self._paths(kernel, False, frames, {}))

    def locals(self, owner: Owner) -> tuple[Local, ...]:
        if owner not in self._locals:
            found = dict.fromkeys(_private_variables(owner))
            self._locals[owner] = tuple(self._local(owner, *each) for each in found)
        return self._locals[owner]

    def doubts(self, usage: Usage) -> list[Doubt]:
        found: list[Doubt] = []
        for frame in usage.frames:
            owner = frame.owner
            if isinstance(owner, Function) and self._graph.is_recursive(owner):
                message = f"`{owner.name}` is recursive; one activation is counted"
                found.append(Doubt("recursion", owner.header, message))
            for site in self._graph.sites(owner):
                found += _call_doubts(site)
            for local in frame.offsets:
                found += _size_doubts(local)
        return list({(each.kind, each.message): each for each in found}.values())

    def _local(self, owner: Owner, variable: Variable, statement: Statement) -> Local:
        in_simd = _is_in_simd(statement, owner) and not _is_for_whole_thread(variable, statement)
        if layout := sizes.layout_of(variable, self._llvm):
            return Local(
                owner, variable, statement, ByteCount.of(layout.size), layout.alignment, in_simd
            )
        element = sizes.element_layout(variable, self._llvm)
        language = function_of(owner).language
        constant, factors = element.size if element else 1, []
        for dimension in variable.type.shape:
            extent = sizes.extent_of(dimension)
            constant *= 1 if extent is None else extent
            factors += [_extent_formula(dimension, variable, language)] if extent is None else []
        if not element:
            factors.append(f"sizeof({variable.type.element.spelling or variable.name})")
        size = ByteCount.of("*".join(factors)) * constant
        alignment = element.alignment if element else None
        return Local(owner, variable, statement, size, alignment, in_simd)

    def _paths(
        self,
        owner: Owner,
        in_simd: bool,
        frames: dict[Owner, Frame],
        known: dict[tuple[Owner, bool], tuple[CallPath, ...]],
    ) -> tuple[CallPath, ...]:
        if (owner, in_simd) in known:
            return known[owner, in_simd]
        known[owner, in_simd] = ()  # a recursive call adds nothing
        below = [CallPath(ByteCount(), (), ())]
        for site in self._graph.sites(owner):
            lanes = in_simd or _is_in_simd(site.statement, owner)
            for callee in site.callees:
                below += self._paths(callee, lanes, frames, known)
        frame, copies = frames[owner], self._profile.simd_copies
        if in_simd:
            own = frame.size * copies
        else:
            own = sum((v.size * (copies - 1) for v in frame.offsets if v.in_simd), frame.size)
        known[owner, in_simd] = tuple(
            CallPath(own + path.size, (owner, *path.owners), (copies**in_simd, *path.copies))
            for path in _deepest(below)
        )
        return known[owner, in_simd]


def _deepest(paths: list[CallPath]) -> list[CallPath]:
    kept: list[CallPath] = []
    for path in sorted(paths, key=lambda p: (-p.size.offset, -len(p.size.terms), -len(p.owners))):
        if not any(each.size.covers(path.size) for each in kept):
            kept.append(path)
    return kept[:_MOST_PATHS]


def _is_in_simd(statement: Statement, owner: Owner) -> bool:
    return any(each.has_lanes for each in constructs_around(statement, owner))


def _is_for_whole_thread(variable: Variable, statement: Statement) -> bool:
    return isinstance(statement, Construct) and variable in statement.listed("firstprivate")


def _private_variables(owner: Owner) -> Iterator[tuple[Variable, Statement]]:
    if isinstance(owner, Function):
        for each in owner.parameters:  # scalars travel in registers
            if owner.takes_copy(each) and each.type.record:
                yield each, owner.body
    declared: set[Variable] = set()
    results: dict[Variable, Statement] = {}
    for statement in statements_of(owner):
        if function_of(owner).language != "fortran":  # in Fortran the callee declares its result
            results |= dict.fromkeys(_call_results(statement), statement)
        if isinstance(statement, Declaration):
            for each in statement.variables:
                if _takes_stack(each) and each not in declared:
                    declared.add(each)
                    yield each, statement
        elif isinstance(statement, Construct):
            yield from ((each, statement) for each in _copied_variables(statement))
    yield from results.items()


def _call_results(statement: Statement) -> Iterator[Variable]:
    """The temporaries for structures that calls return. One for each function is enough."""
    variables = statement.variables if isinstance(statement, Declaration) else ()
    in_place = [each.initialiser for each in variables]
    in_place += [statement.value] if isinstance(statement, Jump) else []
    for call in (each for each in statement.nodes() if isinstance(each, Call)):
        is_large = call.type.record and (sizes.size_of(call.type) or 0) > _IN_REGISTERS
        if is_large and call not in in_place:
            name = f"{call.callee.text}()"
            yield Variable(
                name=name, key=name, storage="automatic", type=call.type, attributes=_RESULT
            )


def _takes_stack(variable: Variable) -> bool:
    is_data = variable.type.kind != "function" and "associate" not in variable.attributes
    return is_data and variable.storage == "automatic"


def _copied_variables(construct: Construct) -> Iterator[Variable]:
    for clause in construct.named(*COPYING):
        if (construct.name, clause.name) != ("target", "firstprivate"):  # the runtime's copy
            yield from (item.variable for item in clause.items if isinstance(item, Name))


def _extent_formula(dimension: Dimension, variable: Variable, language: str) -> str:
    lower, upper = dimension.lower, dimension.extent or dimension.upper
    if not upper:
        return f"size({variable.name}, {variable.type.shape.index(dimension) + 1})"
    first = sizes.constant_of(lower) if lower else 1
    if first == 1:
        return parenthesised(upper.text, language)
    if first is not None:
        return f"({upper.text} {'+' if first < 1 else '-'} {abs(1 - first)})"
    return f"({upper.text} - {parenthesised(lower.text if lower else '1', language)} + 1)"


def _call_doubts(site: CallSite) -> Iterator[Doubt]:
    span = site.statement.span
    if site.call is None:
        yield Doubt("unknown callee", span, f"line {span.line} was not read, and may hold calls")
    elif site.indirect:
        targets = ", ".join(f"`{each.name}`" for each in site.callees) or "no function in sight"
        yield Doubt("indirect call", span, f"`{site.call.callee.text}` may call {targets}")
    elif site.unknown:
        message = f"the source of `{site.call.callee.text}` is not in sight; it is not counted"
        yield Doubt("unknown callee", span, message)


def _size_doubts(local: Local) -> Iterator[Doubt]:
    name = local.variable.name
    if local.alignment is None:
        yield Doubt("unknown type", local.span, f"the size of the type of `{name}` is not known")
    elif local.variable.configurable and local.variable.type.shape:
        yield Doubt("macro setting", local.span, f"other macro settings may resize `{name}`")
