"""The statements of a specification part, as plain records. All names are in lower case."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal as OneOf

from s2s.parsers.fortran.syntax import Expr

Columns = tuple[int, int]  # in Statement.text
DimensionForm = OneOf["explicit", "assumed shape", "deferred", "assumed size", "assumed rank"]


@dataclass(frozen=True)
class Dimension:
    """A bound is None where none is written (a lower bound is then 1), unless `known` is false."""

    form: DimensionForm
    lower: Expr | None = None
    upper: Expr | None = None
    known: bool = True  # false if the bounds depend on the preprocessor or on a selector


@dataclass(frozen=True)
class TypeSpec:
    base: str  # integer, real, complex, logical, character, derived or unknown
    kind: str | None = None  # `real*8` and `double precision` give "8"
    length: str | None = None
    name: str | None = None  # of a derived type
    polymorphic: bool = False
    is_double: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Entity:
    """One item in the list of a declaration, such as `a(n) = 0`."""

    name: str  # or a generic such as `operator(+)`, or a common block as `/name/`
    span: Columns | None = None  # None if macros were expanded to read the statement
    shape: str | None = None  # the text between its parentheses
    length: str | None = None
    initial: str | None = None
    coarray: bool = False
    group: str | None = None  # its common block, equivalence set or Cray pointer
    targets: tuple[str, ...] = ()  # what a binding's `=>` names


@dataclass(frozen=True)
class Declaration:
    """A type declaration or an attribute statement: `dimension a(n)` has only an entity."""

    keyword: str  # "type" for every type declaration; else common, save, procedure, ...
    entities: tuple[Entity, ...]
    type: TypeSpec | None = None
    attributes: frozenset[str] = frozenset()
    shape: str | None = None  # of the DIMENSION attribute
    interface: str | None = None  # in `procedure(interface)`
    passed: str | None = None  # in `pass(name)`


@dataclass(frozen=True)
class UseStatement:
    module: str
    only: bool
    names: tuple[tuple[str, str], ...]  # the local name, and the module's
    intrinsic: bool = False


@dataclass(frozen=True)
class Implicit:
    """With no `letters`, IMPLICIT NONE."""

    letters: tuple[tuple[str, TypeSpec], ...] = ()


@dataclass(frozen=True)
class Header:
    """A SUBROUTINE, FUNCTION, ENTRY or MODULE PROCEDURE statement."""

    keyword: str
    name: str
    dummies: tuple[str, ...] = ()
    prefixes: frozenset[str] = frozenset()  # pure, impure, elemental, recursive, module, bind
    type: TypeSpec | None = None
    result: str | None = None  # the name of a function's result variable
    name_span: Columns = (0, 0)
    dummies_span: Columns | None = None  # between the parentheses
    binding: str | None = None  # the name that `bind(c)` gives it


Record = Declaration | UseStatement | Implicit
