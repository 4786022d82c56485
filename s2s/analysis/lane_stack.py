"""The stack of what a `simd` loop calls, under GCC on NVIDIA: `project.analysis(LaneStack)`.

GCC sizes a lane's stack for the loop's own variables, and adds a fixed reserve for all frames
below. Nothing checks that they fit. A call that is inlined needs none of it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from s2s.analysis import sizes
from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.devices import PROFILES
from s2s.analysis.expressions import is_supplied, settled_value
from s2s.analysis.frames import Frame, Frames, Local, Owner, function_of, statements_of
from s2s.analysis.model import Assign, Call, Construct, Expr, Function, Operation, Statement
from s2s.analysis.project import Project

# With large arguments these reach newlib's __kernel_rem_pio2. The bytes are for double precision.
_REDUCING = ("sin", "cos", "tan", "sincos", "j0", "j1", "jn", "y0", "y1", "yn")
_COMPLEX = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "pow")
_LIBRARY = {
    **{name + suffix: 608 for name in _REDUCING for suffix in ("", "f", "l")},
    **{f"c{name}{suffix}": 624 for name in _COMPLEX for suffix in ("", "f", "l")},
    **{prefix + name: 608 for name in _REDUCING for prefix in ("d", "bessel_")},
}


def library_stack(name: str, is_complex: bool = False) -> int:
    """The bytes below a call of a C library function or a Fortran intrinsic."""
    return _LIBRARY.get(f"c{name}" if is_complex and name in _COMPLEX else name, 0)


@dataclass(frozen=True)
class LaneNeed:
    size: int = 0  # bytes on the deepest path
    path: tuple[str, ...] = ()  # the functions on it
    is_open: bool = False  # recursion, a run-time size or unseen code may need more

    @property
    def flag(self) -> str:
        """The option of GCC that makes room, with a margin for what no source shows."""
        reserve = 1 << (self.size + 127).bit_length()
        return f"-foffload-options=nvptx-none=-msoft-stack-reserve-local={reserve}"


class LaneStack:
    def __init__(self, project: Project) -> None:
        options = project.options
        reserve = PROFILES[options.device_profile].lane_stack
        self.limit = None if options.compiler == "llvm" else reserve  # None: lanes have no limit
        self._graph, self._frames = project.analysis(CallGraph), project.analysis(Frames)
        self._as_written = _Needs(self._graph, self._frames, (), with_library=True)

    def may_overflow(self, statement: Statement, function: Function) -> LaneNeed | None:
        """What stands in the way of a `simd` around the statement; None if that surely fits."""
        if self.limit is None:
            return None
        need = self._as_written.below(statement, function)
        return need if need.is_open or need.size > self.limit else None

    def fits(self, callee: Function) -> bool:
        """Whether a lane can surely call it."""
        need = self._as_written.of(callee)
        return self.limit is None or not (need.is_open or need.size > self.limit)

    def overflows(
        self, kernel: Kernel, moved: Collection[Local] = (), with_library: bool = True
    ) -> Iterator[tuple[Construct, LaneNeed]]:
        """Its `simd` loops whose calls are known not to fit, once those arrays are gone."""
        needs = _Needs(self._graph, self._frames, moved, with_library)
        owners: tuple[Owner, ...] = (kernel, *self._graph.reached(kernel))
        for owner in owners:
            for loop in (each for each in statements_of(owner) if isinstance(each, Construct)):
                if self.limit and loop.body and _uses_its_lanes(loop):
                    need = needs.below(loop.body, function_of(owner))
                    yield from [(loop, need)] * (need.size > self.limit)


class _Needs:
    def __init__(
        self, graph: CallGraph, frames: Frames, moved: Collection[Local], with_library: bool
    ) -> None:
        self._graph, self._frames, self._moved = graph, frames, moved
        self._with_library = with_library
        self._known: dict[Function, LaneNeed] = {}

    def below(self, top: Statement, function: Function) -> LaneNeed:
        needs = []
        for site in self._graph.sites_below(top, function):
            needs += [LaneNeed(is_open=site.unknown), *map(self.of, site.callees)]
        if self._with_library:
            needs += _library_needs(top.all_nodes())
        deepest = max(needs, key=lambda each: each.size, default=LaneNeed())
        return LaneNeed(deepest.size, deepest.path, any(each.is_open for each in needs))

    def of(self, function: Function) -> LaneNeed:
        if function not in self._known:
            self._known[function] = LaneNeed(is_open=True)  # for a recursive call
            kept = (each for each in self._frames.locals(function) if each not in self._moved)
            own = Frame.of(function, (each for each in kept if each.is_aggregate)).size
            below = self.below(function.body, function)
            is_open = below.is_open or bool(own.terms)
            path = (function.name, *below.path * bool(below.size))
            self._known[function] = LaneNeed(own.offset + below.size, path, is_open)
        return self._known[function]


def _library_needs(nodes: Iterable[Expr]) -> Iterator[LaneNeed]:
    for node in nodes:
        is_complex = any(each.type.element.kind == "complex" for each in node.children)
        if isinstance(node, Call) and node.name:
            if is_supplied(node):
                yield LaneNeed(library_stack(node.name, is_complex), (node.name,))
        elif isinstance(node, Operation) and node.operator == "**":
            is_whole = node.operands[1].type.element.kind == "integer"
            yield LaneNeed(library_stack("pow", is_complex and not is_whole), ("**",))
        yield from [LaneNeed(is_open=True)] * _may_need_a_temporary(node)


def _may_need_a_temporary(node: Expr) -> bool:
    """A Fortran array of run-time size, which `-Ofast` puts on the stack."""
    if isinstance(node, Assign):
        has_parts = node.target.type.kind == node.value.type.kind == "array"
        return has_parts and node.target.root in node.value.variables and _is_unsized(node)
    is_array_call = isinstance(node, Call) and node.type.kind == "array"
    return is_array_call and _is_unsized(node)


def _is_unsized(node: Expr) -> bool:
    shapes = (each.type.shape for each in node.variables)
    return not all(sizes.is_fixed(each) for shape in shapes for each in shape)


def _uses_its_lanes(construct: Construct) -> bool:
    is_serial = any(settled_value(each) == 1 for each in construct.items("safelen"))
    return construct.has_lanes and not is_serial
