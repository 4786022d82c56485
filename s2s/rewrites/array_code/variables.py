"""The variables that lowered statements add. The finished tree says which have to be declared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from s2s.analysis import model
from s2s.analysis.accesses import Access, Subscript
from s2s.analysis.arrays.affine import Affine, Atom
from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.places import Place
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Idiom, Joined, Piece, Variable, Verbatim, changed, found
from s2s.emit.layout import fresh_name
from s2s.parsers.source import SourceFile
from s2s.rewrites.array_code.spelling import WIDE, Code, statement, subscripted, typed

# How the threads come to see one variable:
#   team     the statements start the team, which shares what is declared outside
#   threads  each has a threadprivate copy, whatever the flags and clauses, and gets it broadcast
#   device   it is mapped
#   nobody   there is no way, so only loop indices can be added
Sharer = Literal["team", "threads", "device", "nobody"]


@dataclass(frozen=True)
class NewVariable:
    text: Variable

    def access(self, subscripts: Sequence[Subscript] = ()) -> Access:
        return Access(Place(self._variable), tuple(subscripts), names=(self._variable,))

    @cached_property
    def _variable(self) -> model.Variable:
        return model.Variable(
            name=self.text.name,
            key=self.text.name,
            storage="automatic",
            type=model.Type("void"),
            attributes=frozenset(["temporary", self.text.role]),
        )

    @property
    def code(self) -> Code:
        return Code(self.text, (self.access(),))

    @property
    def value(self) -> Affine:
        """Of an integer scalar."""
        wide, default = self.text.type == WIDE, self.text.type == "integer"
        return Affine.of(
            Atom(self.text.name, self.text, (self.access(),), wide=wide, default=default)
        )


def is_temporary(access: Access) -> bool:
    return bool(access.root and "temporary" in access.root.attributes)


def is_private(access: Access) -> bool:
    return bool(access.root and {"temporary", "private"} <= access.root.attributes)


def variables_in(text: Piece, *roles: str) -> list[Variable]:
    return [*dict.fromkeys(each for each in found(Variable, text) if each.role in roles)]


def integer_for(*values: Affine) -> Piece:
    """The type that holds them all."""
    return "integer" if all(each.is_default for each in values) else WIDE


def named_integer(*values: Affine) -> Piece | None:
    """The user's own type, if all their variables have it."""
    kinds = {atom.kind for each in values for atom, _ in each.terms}
    fits = len(kinds) == 1 and all(abs(each.offset) < 2**30 for each in values)
    return typed("integer", Verbatim(kind)) if fits and (kind := kinds.pop()) else None


class Names:
    """Those of a new block. Asked twice for one purpose, it gives one name."""

    def __init__(self, source: SourceFile, scope: Scope | None = None) -> None:
        self.source, self.scope = source, scope  # in which the declarations are read
        self._given: dict[object, str] = {}

    def name(self, stem: str, purpose: object = None) -> str:
        if (stem, purpose) not in self._given:
            self._given[stem, purpose] = self._fresh(stem)
        return self._given[stem, purpose]

    def _fresh(self, stem: str) -> str:
        return fresh_name(self.source, stem, self._given.values())


@dataclass
class NewVariables:
    """Those of one construct. Others in its procedure use the same again."""

    names: Names
    sharer: Sharer = "team"
    _made: Counter[object] = field(default_factory=Counter)

    @property
    def on_device(self) -> bool:
        return self.sharer == "device"

    def index(self, stem: str, type_: Piece = WIDE) -> Variable:
        """A private scalar that keeps no value between steps, so one serves them all."""
        return Variable(self.names.name(stem, type_), type_, role="index")

    def private(self, stem: str, type_: Piece, shape: Piece = "") -> NewVariable:
        return self._new(stem, type_, shape, "private")

    def shared(self, stem: str, type_: Piece, shape: Piece = "") -> NewVariable:
        """A small value that one thread sets and all may use."""
        return self._new(stem, type_, shape, "shared")

    def temporary(self, stem: str, type_: Piece, rank: int, role: str = "array") -> NewVariable:
        """`copyprivate` would give each thread an allocatable of its own."""
        is_broadcast = self.sharer == "threads" and role == "array"
        type_ = Joined((type_, ", pointer" if is_broadcast else ", allocatable"))
        return self._new(stem, type_, subscripted("", [":"] * rank), role)

    def from_c(self, entity: str) -> Variable:
        """A name of iso_c_binding, imported under one that the user has not taken."""
        return Variable(self.names.name(f"{entity}_"), entity, role="import")

    def _new(self, stem: str, type_: Piece, shape: Piece, role: str) -> NewVariable:
        if self.sharer == "nobody":
            raise Refusal("it needs a variable that the threads share, and none can be added here")
        purpose = (stem, type_, shape, role, self.sharer)
        self._made[purpose] += 1
        name = self.names.name(stem, (purpose, self._made[purpose]))
        return NewVariable(Variable(name, type_, shape, role))


def with_private_indices(text: Piece, variables: NewVariables) -> Piece:
    """For loops that every thread runs outside any construct, where an index may be static."""
    own = {e: variables.private(e.name, e.type).text for e in variables_in(text, "index")}

    def change(node: Piece) -> Piece:
        # flang takes no threadprivate variable for the index of a DO loop.
        if isinstance(node, Idiom) and node.macro == "loop" and variables.sharer == "threads":
            return statement.counting(*node.values[:3])
        return own.get(node, node) if isinstance(node, Variable) else node

    return changed(text, change)
