"""The plan for a construct: steps that say who does what, and what it reads and writes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, Affine, Atom, reads_of
from s2s.analysis.arrays.dependence import crossings
from s2s.analysis.symbolic import trip_count
from s2s.emit.code import Assign, Joined, Piece, Variable, Verbatim, call, grouped, infix, lines
from s2s.rewrites.array_code.spelling import WIDE, intrinsic, show, statement
from s2s.rewrites.array_code.variables import named_integer

STRIP = 256  # values of a dimension; enough to hide the cost of starting on them
FEW = 16  # trips that cannot keep a team evenly busy


@dataclass(frozen=True)
class Strip:
    """One trip takes `width` values, from its index up to `end`."""

    end: Variable
    width: int


@dataclass(frozen=True)
class IndexLoop:
    variable: Variable
    first: Affine
    last: Affine
    step: Affine = ONE
    strip: Strip | None = None

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def index(self) -> Affine:
        return self._value(self.variable)

    @property
    def position(self) -> Affine:
        """How many values have gone before, if the step is 1."""
        return self.index - self.first

    @property
    def last_position(self) -> Affine:
        return self._value(self.strip.end if self.strip else self.variable) - self.first

    @property
    def trips(self) -> int | None:
        span, step = (self.last - self.first).estimate, self.step.estimate
        return None if span is None or not step else trip_count(0, span, step)

    @property
    def likely_trips(self) -> int:
        """A loop of unknown length is taken to be long enough to share."""
        return FEW if self.trips is None else self.trips

    @property
    def reads(self) -> tuple[Access, ...]:
        return reads_of((self.first, self.last, self.step))

    def around(self, body: Piece, *, simd: bool = False, clauses: Piece = "") -> Piece:
        step = self.step * (self.strip.width if self.strip else 1)
        if self.strip:
            body = lines(Assign(self.strip.end, self._strip_end(self.strip.width - 1)), body)
        kind = None if self.variable.type == "integer" else call("kind", self.variable)
        texts = [
            call("int", show(each), kind)
            if each.is_wide and self.variable.type != WIDE
            else show(each)
            for each in (self.first, self.last, step)[: 2 if step == ONE else 3]
        ]
        return statement.loop(self.variable, texts, body, simd, clauses)

    def _strip_end(self, reach: int) -> Piece:
        if self.variable.type != named_integer(self.last):
            return show(intrinsic("min", self.index + reach, self.last))
        # A flag can make literals longer than the named kind, and `min` takes only one kind.
        atom, last = self.last.terms[0][0], show(self.last)
        kind = Verbatim(atom.kind or "")
        is_variable = self.last == Affine.of(atom) and grouped(last) is last
        end = infix("+", self.variable, Joined((f"{reach}_", kind)))
        return call("min", end, last if is_variable else call("int", last, kind))

    def _value(self, variable: Variable) -> Affine:
        sign = self.step.constant or 0
        ends = (self.first, self.last) if sign > 0 else (self.last, self.first)
        atom = Atom(
            variable.name,
            variable,
            varies=frozenset([self.name]),
            linear=True,
            limits=ends if sign else None,
            wide=variable.type == WIDE,
            default=variable.type == "integer",
        )
        return Affine.of(atom)


@dataclass(frozen=True, kw_only=True)
class Step:
    text: Piece
    reads: tuple[Access, ...] = ()
    writes: tuple[Access, ...] = ()
    comments: Piece = ""  # the user's, from the statement that it came from
    early: bool = False  # preparation, which may move up as far as dependences let it


@dataclass(frozen=True, kw_only=True)
class Once(Step):
    """One thread runs it."""


@dataclass(frozen=True, kw_only=True)
class Allocate(Once):
    name: Piece
    bounds: tuple[tuple[Affine, Affine], ...]


@dataclass(frozen=True, kw_only=True)
class Free(Once):
    names: tuple[Piece, ...]


@dataclass(frozen=True, kw_only=True)
class Reallocate(Once):
    name: Piece
    misfit: Piece  # the condition that the array has another shape


@dataclass(frozen=True, kw_only=True)
class Each(Step):
    """Every thread runs it."""


@dataclass(frozen=True, kw_only=True)
class Kept(Step):
    """Statements that stay in a workshare construct of their own."""


@dataclass(frozen=True, kw_only=True)
class Nest(Step):
    """The threads share the iterations of `loops`, of which the first is the innermost."""

    loops: tuple[IndexLoop, ...]
    simd: bool = False  # the body is plain arithmetic, with no order among iterations
    in_order: bool = False  # each thread has to take one run of iterations, the same every time
    is_coarse: bool = False  # the trips are few and long, and the last may be shorter
    heavy: bool = False  # the body holds loops of its own, or array syntax
    reductions: tuple[tuple[str, Piece], ...] = ()  # operator and variable

    @property
    def indices(self) -> tuple[str, ...]:
        return tuple(loop.name for loop in self.loops)

    @property
    def crossed(self) -> list[tuple[Access, Access]]:
        return crossings(self.writes, (*self.reads, *self.writes), self.indices)

    @property
    def is_independent(self) -> bool:
        return not self.crossed


@dataclass(frozen=True, kw_only=True)
class Choice(Step):
    """Every thread runs `text`, and all then take the same branch."""

    condition: Piece
    then: tuple[Step, ...]
    otherwise: tuple[Step, ...]

    @classmethod
    def of(
        cls,
        text: Piece,
        condition: Piece,
        then: tuple[Step, ...],
        otherwise: tuple[Step, ...],
        tested: tuple[Access, ...] = (),
    ) -> Choice:
        steps = then + otherwise
        return cls(
            text=text,
            condition=condition,
            then=then,
            otherwise=otherwise,
            reads=tested + tuple(access for step in steps for access in step.reads),
            writes=tuple(access for step in steps for access in step.writes),
        )


def reduction_clauses(nest: Nest) -> list[Piece]:
    return [statement.reduction(*each) for each in nest.reductions]


def code_of(steps: Iterable[Step]) -> Piece:
    """All that they hold, to be asked what it names."""
    return lines(
        *(
            lines(
                step.text, code_of(step.then + step.otherwise) if isinstance(step, Choice) else ""
            )
            for step in steps
        )
    )
