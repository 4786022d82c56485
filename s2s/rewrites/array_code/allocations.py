"""What ALLOCATE statements tell of an array's bounds, so that its subscripts can be plain.

Those right before a region show which arrays have the same bounds, and so can share a loop.
A local array that nothing else can reshape has the lower bounds that all of them give it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from s2s.analysis import model
from s2s.analysis.accesses import Access
from s2s.analysis.expressions import is_intrinsic, links, named
from s2s.analysis.model import Assign, Call, Dimension, Expr, Index, Operation, Variable
from s2s.analysis.program import Program
from s2s.analysis.sizes import constant_of, extent_of, is_descriptor
from s2s.parsers.fortran.outline import squeezed
from s2s.rewrites.array_code.site import Region

_Shape = tuple[Dimension, ...]
_RESHAPING = ("allocate", "deallocate", "move_alloc")


@dataclass(frozen=True)
class Bounds:
    """Of one dimension."""

    lower: int | None = None
    key: str | None = None  # the same for dimensions that have the same bounds
    estimate: int | None = None  # of the extent
    is_long: bool | None = None  # whether they may outgrow the default integer


@dataclass
class Allocations:
    region: Region

    def bounds(self, array: Access, at: int) -> Bounds:
        if "allocatable" not in array.names[-1].attributes or array.section:
            return Bounds()
        if shape := self._fresh.get(array.names):
            key = ":".join(each.text for each in _ends(shape[at]))
            return _agreed([shape[at]], f"allocated {key.replace(' ', '')}")
        shapes = [] if array.names[1:] else [*self._all_shapes(array.names[0])]
        dimensions = [each[at] for each in shapes if each]
        return _agreed(dimensions) if shapes and all(shapes) else Bounds()

    @cached_property
    def _function(self) -> model.Function | None:
        return self.region.links.function(self.region.scope_at(self.region.first))

    @cached_property
    def _fresh(self) -> dict[tuple[Variable | None, ...], _Shape]:
        """The arrays that the statements before have allocated, and the region leaves so."""
        earlier = reversed(self.region.file.statements[: self.region.first.index])
        previous = next((each.text for each in earlier if each.kind == "code"), "")
        if "allocate" not in squeezed(previous).lower() or not self._function:
            return {}  # without the cost of the file's model
        before, inside = self._neighbours()
        if not inside or not all(map(_is_plain, (e for each in inside for e in each.walk()))):
            return {}
        nodes = (node for each in inside for node in each.all_nodes())
        moved = {named(e.target) for e in nodes if isinstance(e, Assign) and _gives_a_shape(e)}
        found = {}
        for statement in reversed(before):
            arrays = _allocated_by(statement)
            if not arrays or not set(statement.arms) <= set(inside[0].arms):
                break
            for array in arrays:
                if named(array.base) not in moved:
                    found[tuple(map(named, links(array.base)))] = _shape(array)
        return found

    def _neighbours(self) -> tuple[Sequence[model.Statement], Sequence[model.Statement]]:
        """The statements of its block before the region, and the region's own."""
        assert self._function
        start = (self.region.file.source.path, self.region.first.start)
        end = self.region.last.end
        for block in self._function.body.walk():
            for at, each in enumerate(block.children if isinstance(block, model.Block) else ()):
                if (each.span.path, each.span.start) == start:
                    inside = [e for e in block.children[at:] if e.span.start < end]
                    return block.children[:at], inside if inside[-1].span.end >= end else []
        return [], []

    @cached_property
    def _is_all_in_sight(self) -> bool:
        assert self._function
        return all(map(_is_certain, self._function.body.walk()))

    def _all_shapes(self, array: Variable) -> Iterator[_Shape | None]:
        """Each that a variable may be given; None for any that is not known."""
        if array.in_host or "result" in array.attributes or not self._function:
            return
        if array not in self._function.variables or not self._is_all_in_sight:
            return
        for statement in self._function.statements_naming(array):
            for node in statement.nodes():
                yield from self._shapes_from(node, array)

    def _shapes_from(self, node: Expr, array: Variable) -> Iterator[_Shape | None]:
        is_given_whole = any(named(each) == array for each in node.children)
        if isinstance(node, Call) and is_intrinsic(node) and node.name == "allocate":
            for each, keyword in zip(node.arguments, _keywords(node), strict=False):
                if not keyword and named(each.base if isinstance(each, Index) else each) == array:
                    yield _shape(each) if isinstance(each, Index) else None
        elif isinstance(node, Assign):
            if named(node.target) == array and _gives_a_shape(node):
                # A whole array hands on its lower bounds, and under gfortran so may a function.
                value = node.value
                is_new = isinstance(value, Index | Operation) and len(value.children) > 1
                yield (Dimension(),) * len(array.type.shape) if is_new else None
        elif is_given_whole and not isinstance(node, Index | Operation) and self._may_move(node):
            yield None

    def _may_move(self, call: Expr) -> bool:
        if not isinstance(call, Call) or is_intrinsic(call):
            return not isinstance(call, Call) or call.name == "move_alloc"
        assert self._function
        callees = self.region.project.analysis(Program).callees(call, self._function)
        return not callees or any(
            each.language != "fortran" or "allocatable" in dummy.attributes
            for each in callees
            for dummy in each.parameters
        )


def _gives_a_shape(assignment: Assign) -> bool:
    return assignment.value.type.kind in ("array", "unknown")


def _keywords(call: Call) -> Sequence[str | None]:
    return call.keywords or [None] * len(call.arguments)


def _is_certain(statement: model.Statement) -> bool:
    return not (isinstance(statement, model.Opaque) or statement.uncertain)


def _is_plain(statement: model.Statement) -> bool:
    """Whether it can reshape an array only by assigning to it."""

    def may_reshape(node: Expr) -> bool:
        if isinstance(node, Call):
            return not is_intrinsic(node) or node.name in _RESHAPING
        if isinstance(node, Assign):
            return node.target.type.element.kind in ("record", "unknown")
        return isinstance(node, model.Unknown)

    return _is_certain(statement) and not any(map(may_reshape, statement.nodes()))


def _allocated_by(statement: model.Statement) -> list[Index]:
    """None unless it cannot fail quietly, and leaves the values of all such bounds as they were."""
    call = statement.expression if isinstance(statement, model.Evaluate) else None
    if not (isinstance(call, Call) and is_intrinsic(call) and call.name == "allocate"):
        return []
    arrays = [each for each in call.arguments if isinstance(each, Index)]
    parts = (node for each in arrays for bound in each.subscripts for node in bound.walk())
    is_steady = not any(
        isinstance(node, Call | model.Unknown) or ((v := named(node)) and is_descriptor(v))
        for node in parts
    )
    is_sure = _is_certain(statement) and not any(call.keywords)
    return arrays if is_sure and is_steady and len(arrays) == len(call.arguments) else []


def _shape(array: Index) -> _Shape:
    return tuple(
        Dimension(each.lower, each.upper)
        if isinstance(each, model.Range)
        else Dimension(None, each)
        for each in array.subscripts
    )


def _ends(dimension: Dimension) -> list[Expr]:
    return [each for each in (dimension.lower, dimension.upper) if each]


def _agreed(dimensions: Sequence[Dimension], key: str | None = None) -> Bounds:
    lowers, extents = {*map(_literal_lower, dimensions)}, {*map(extent_of, dimensions)}
    ends = [each for dimension in dimensions for each in _ends(dimension)]
    is_long = any(e.type.size not in (1, 2, 4) or abs(constant_of(e) or 0) >= 2**30 for e in ends)
    return Bounds(
        lowers.pop() if len(lowers) == 1 else None,
        key,
        extents.pop() if len(extents) == 1 else None,
        is_long if is_long or all(each.upper for each in dimensions) else None,
    )


def _literal_lower(dimension: Dimension) -> int | None:
    lower = dimension.lower
    if not lower:
        return 1
    is_literal = lower.text.removeprefix("-").isdigit() and not lower.expanded
    return int(lower.text) if is_literal else None
