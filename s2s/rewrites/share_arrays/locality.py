"""Which variables each iteration of a DO CONCURRENT has to itself.

The standard lets an iteration read only what it has set, or what no other sets. So iterations meet
only where two of them set the same thing, and then each means a copy of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from s2s.analysis.aliasing import Aliasing
from s2s.analysis.changes import Changes
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.expressions import subscripts_of
from s2s.analysis.flow import Flow, Use
from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.independence import have_own_elements
from s2s.analysis.model import (
    Block,
    Branch,
    Constant,
    Counter,
    Expr,
    Function,
    Loop,
    Statement,
    Variable,
)
from s2s.analysis.places import Place
from s2s.analysis.refusal import Refusal
from s2s.analysis.symbolic import Linear
from s2s.rewrites.array_code.new_team import require_none_threadprivate
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import key_of

_HARMLESS = ("allocate", "stop", "jump")


@dataclass
class Locality:
    region: Region
    scope: Scope  # within the loop
    function: Function
    indices: Sequence[str]

    @cached_property
    def body(self) -> Block:
        header, end = self.region.first, self.region.last
        blocks = (each for each in self.function.body.walk() if isinstance(each, Block))
        for each in blocks:
            span = each.span
            if (span.source, span.start, span.end) == (
                self.region.file.source,
                header.end,
                end.start,
            ):
                return each
        raise Refusal("s2s cannot tell where its body lies")

    @cached_property
    def uses(self) -> Sequence[Use]:
        effects = self.region.project.analysis(EffectAnalysis).of(self.body, self.function)
        for event, cause in effects.events.items():
            if event not in _HARMLESS:
                raise Refusal(f"it {cause}")
        # The uses leave out what is only asked for its shape, which is each thread's own too.
        require_none_threadprivate(each.root for each in effects.reads)
        return self._flow.uses(self.body, self.function)

    def private(self, listed: Collection[str]) -> list[str]:
        """Among the variables that no specifier lists. Raises Refusal."""
        writes: dict[Place, list[Use]] = defaultdict(list)
        for use in self.uses:
            if use.access.is_write and not self._is_settled(use, listed):
                writes[use.access.place].append(use)
        found = []
        for place, uses in writes.items():
            if all(self._is_apart(index, uses) for index in self.indices):
                self._require_no_recurrence(place, uses)
            elif not self._is_scattered(place, uses):
                found.append(self._own_copy(place, uses))
        return [*dict.fromkeys(found)]

    def require_steady_mask(self) -> None:
        """It is to be evaluated before any iteration runs. Each may set the element it tests."""
        test = next(iter(self.function.ancestors(self.body)))
        if not isinstance(test, Branch):
            return
        aliasing, function = self.region.project.analysis(Aliasing), self.function
        reads = self._flow.uses_in(test.expressions[0], test, function)
        for read, write in product(reads, (each for each in self.uses if each.access.is_write)):
            texts = {key_of(each.node.text) if each.node else "" for each in (read, write)}
            is_own = len(texts) == 1 and "(" in min(texts)
            if not is_own and aliasing.may_overlap(read.access.place, write.access.place, function):
                root = (write.node or write.access.place).root
                raise Refusal(f"it changes `{root.name if root else 'data'}`, which its mask reads")

    @property
    def _flow(self) -> Flow:
        return self.region.project.analysis(Flow)

    @cached_property
    def loop(self) -> Statement:
        around = self.function.ancestors(self.body)
        return [e for e in around if isinstance(e, Loop) and e.span.end == self.region.last.end][-1]

    def _variable(self, name: str) -> Variable:
        return self.region.links.variables.of(self.scope.lookup(name))

    def _is_settled(self, use: Use, listed: Collection[str]) -> bool:
        root, variables = use.access.place.root, [*map(self._variable, listed)]
        if not root or use.access.place.is_indirect:
            return bool(use.node and use.node.root in variables)
        declared = root.declaration
        is_inside = declared and self.body.span.contains(declared) and root.storage == "automatic"
        return bool(is_inside) or root in variables

    def _is_apart(self, index: str, uses: Sequence[Use]) -> bool:
        """As the outermost loop of a nest. The bounds play no part."""
        nest, span, any_ = self.body, self.body.span, Constant(1, text="1")
        for name in sorted(self.indices, key=index.__eq__):
            loop = Loop(nest, Counter(self._variable(name), any_, any_), span=span)
            nest = Block((loop,), span=span)
        return have_own_elements(loop, uses, self.function, self.region.project)

    def _reads(self, place: Place) -> list[Use]:
        return [e for e in self.uses if e.access.place == place and not e.access.is_write]

    def _is_scattered(self, place: Place, uses: Sequence[Use]) -> bool:
        """As in `a(map(i)) = b(i)`. An element that two iterations set is undefined."""
        indices = {*map(self._variable, self.indices)}
        return not self._reads(place) and all(
            each.node and indices <= self._sources(subscripts_of(each.node)) for each in uses
        )

    def _sources(self, subscripts: Sequence[Expr]) -> set[Variable]:
        """Their variables, with `i` and `j` for `k` after `k = i + n*j`."""
        changes = self.region.project.analysis(Changes).within(self.body, self.function)
        named = {variable for each in subscripts for variable in each.variables}
        return named.union(*(found[1].variables for e in named if (found := changes.definition(e))))

    def _require_no_recurrence(self, place: Place, writes: Sequence[Use]) -> None:
        """`a(i) = a(i-1)` is not conforming, but one thread may get it right."""
        loops = (each for each in self.loop.walk() if isinstance(each, Loop))
        if any(each.concurrent and each.counter and each.counter.step for each in loops):
            return
        sure = {each.node for each in self._flow.uses(self.loop, self.function) if each.sure}
        indices = {*map(self._variable, self.indices)}
        for write, read in product(writes, self._reads(place)):
            if write.node in sure and read.node and _is_shifted(write, read, indices):
                raise Refusal(f"it reads `{read.node.text}`, which another iteration sets")

    def _own_copy(self, place: Place, uses: Sequence[Use]) -> str:
        root, node = place.root, uses[0].node
        named = node.root if node else root  # a callee's access has no node
        if not root or not named or (not node and root not in self.function.variables):
            raise Refusal("it may change data that it does not name")
        name = named.name
        cure = f"if each needs its own, say `local({name})`"
        if place.is_indirect or named != root or self.scope.lookup(name).name != root.name:
            raise Refusal(f"two iterations may set one element of `{name}`")
        if self._flow.may_read_first(root, self.body, self.function):
            raise Refusal(f"iterations may pass values to each other in `{name}`", cure)
        if self._flow.is_needed_after(root, self.loop, self.function):
            raise Refusal(f"several iterations may set `{name}`, which may be used later", cure)
        for use in (each for each in self.uses if each.access.place.root == root):
            counter = use.statement.counter if isinstance(use.statement, Loop) else None
            span = use.node.span if use.node and not use.node.expanded else None
            if not (
                (span and self.body.span.contains(span)) or (counter and counter.index == root)
            ):
                raise Refusal(f"each iteration needs its own `{name}`, which other text names too")
        return name


def _is_shifted(write: Use, read: Use, indices: set[Variable]) -> bool:
    """Whether the subscripts differ by constants, and only where an index moves them."""
    subscripts = subscripts_of(write.node) if write.node else ()
    gaps = [
        ((one - other).constant if isinstance(one, Linear) and isinstance(other, Linear) else None)
        for one, other in zip(write.access.section, read.access.section, strict=False)
    ]
    pairs = zip(gaps, subscripts, strict=False)
    return any(gaps) and all(gap == 0 or (gap and indices & e.variables) for gap, e in pairs)
