"""The plan for a construct: steps that say who does what, and what it reads and writes."""

from __future__ import annotations

from dataclasses import dataclass

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, Affine, Atom, reads_of
from s2s.rewrites.workshare.spelling import show, spell, statement


@dataclass(frozen=True)
class IndexLoop:
    name: str
    first: Affine
    last: Affine
    step: Affine = ONE
    wide: bool = True

    @property
    def index(self) -> Affine:
        sign = self.step.constant or 0
        limits = (self.first, self.last)[:: 1 if sign > 0 else -1] if sign else None
        atom = Atom(
            self.name,
            self.name,
            varies=frozenset([self.name]),
            linear=True,
            limits=(limits[0], limits[1]) if limits else None,
            wide=self.wide,
        )
        return Affine.of(atom)

    @property
    def position(self) -> Affine:
        """How many iterations have gone before, if the step is 1."""
        return self.index - self.first

    @property
    def reads(self) -> tuple[Access, ...]:
        return reads_of((self.first, self.last, self.step))

    def around(self, body: str, *, simd: bool = False, clauses: str = "") -> str:
        bounds = (self.first, self.last) + ((self.step,) if self.step != ONE else ())
        texts = [
            spell.narrowed(show(each), self.name) if each.is_wide and not self.wide else show(each)
            for each in bounds
        ]
        return statement.loop(self.name, texts, body, simd, clauses)


@dataclass(frozen=True, kw_only=True)
class Step:
    text: str
    reads: tuple[Access, ...] = ()
    writes: tuple[Access, ...] = ()
    comments: str = ""  # the user's, from the statement that it came from
    early: bool = False  # preparation, which may move up as far as dependences let it


@dataclass(frozen=True, kw_only=True)
class Once(Step):
    """One thread runs it."""


@dataclass(frozen=True, kw_only=True)
class Allocate(Once):
    name: str
    bounds: tuple[tuple[Affine, Affine], ...]


@dataclass(frozen=True, kw_only=True)
class Free(Once):
    names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Reallocate(Once):
    name: str
    misfits: tuple[str, ...]  # conditions, of which none holds if the array has its shape already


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
    heavy: bool = False  # the body holds loops of its own
    reductions: tuple[tuple[str, str], ...] = ()  # on a device: operator and variable
    scratch: tuple[str, ...] = ()  # on a device: variables that each iteration sets for itself

    @property
    def indices(self) -> tuple[str, ...]:
        return tuple(loop.name for loop in self.loops)


@dataclass(frozen=True, kw_only=True)
class Choice(Step):
    """Every thread runs `text`, and all then take the same branch."""

    condition: str
    then: tuple[Step, ...]
    otherwise: tuple[Step, ...]

    @classmethod
    def of(
        cls,
        text: str,
        condition: str,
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
