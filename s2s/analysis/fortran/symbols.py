"""What a Fortran name stands for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from typing import Literal as OneOf

from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.syntax import Expr

if TYPE_CHECKING:
    from s2s.analysis.fortran.derived import DerivedType
    from s2s.analysis.fortran.procedures import Procedure
    from s2s.analysis.fortran.scope import Scope
    from s2s.parsers.fortran.declarations import Declaration, Dimension, Entity
    from s2s.parsers.fortran.units import Place

Base = OneOf["integer", "real", "complex", "logical", "character", "derived", "boz", "unknown"]
Category = OneOf["variable", "constant", "procedure", "generic", "type", "statement function"]
Storage = OneOf["local", "saved", "module", "common", "dummy", "result", "component", "associate"]

NUMERIC = ("integer", "real", "complex")

FIND_MODULE = "give s2s the module's source too, or its folder with -I"
RUN_FYPP = "run s2s on fypp's output"


class Unresolved(Refusal):
    """The meaning of something is not known."""


@dataclass(frozen=True)
class Type:
    """`base` is "unknown" for `class(*)`, `type(*)` and a type that fypp fills in.

    The two texts are as declared, and so have their meaning in the declaring scope only.
    """

    base: Base
    kind: int | None = None  # as gfortran and flang number kinds; None if it is not known
    length: int | None = None  # of a character type, if it is a known constant
    kind_text: str | None = None  # None: the default kind, or the type of an expression
    length_text: str | None = None  # may be "*" or ":"
    name: str | None = None  # of a derived type, as the declaration spells it
    derived: DerivedType | None = None  # None if its definition was not found
    polymorphic: bool = False


@dataclass(frozen=True)
class Declared:
    """One statement's share in declaring a symbol."""

    place: Place
    declaration: Declaration
    entity: Entity


@dataclass(frozen=True, eq=False)
class Symbol:
    """One entity, whatever name it is reached by. Compare symbols with `==`.

    `attributes` holds, in lower case, those of: allocatable, pointer, target, contiguous,
    optional, value, volatile, asynchronous, protected, save, parameter, external, intrinsic,
    bind, codimension, "intent(in)", "intent(out)", "intent(inout)", equivalence, namelist, data,
    "cray pointer", "cray pointee", threadprivate, groupprivate, "declare target", implicit (it
    has no type declaration), macro (a cpp macro for a scalar constant) and library (it comes
    from a module such as omp_lib, and has no declarations). Where macros decide, an allocatable
    is also "perhaps static", and a variable has parameter: no clause may then name it.
    """

    name: str  # as declared, in lower case
    category: Category
    scope: Scope  # where it is declared; its bounds, kind and initial value are read there
    type: Type | None = None  # None for subroutines, generic names and types
    dimensions: tuple[Dimension, ...] = ()
    attributes: frozenset[str] = frozenset()
    storage: Storage = "local"  # "saved" also by an initial value, DATA or a bare SAVE
    declarations: tuple[Declared, ...] = ()
    initial: Expr | None = None
    common: str | None = None  # the block's name; "" for blank common
    selector: Expr | None = None  # of an associate name; it is read in `scope.host`
    procedures: tuple[Procedure, ...] = ()  # all that a procedure name may call; () if unknown
    derived: DerivedType | None = None  # what a type's name (or a generic of that name) defines

    @property
    def rank(self) -> int | None:
        """None for assumed rank."""
        if self.dimensions and self.dimensions[0].form == "assumed rank":
            return None
        return len(self.dimensions)

    def has(self, *attributes: str) -> bool:
        """Whether it has any of them."""
        return not self.attributes.isdisjoint(attributes)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Symbol)
            and self.name == other.name
            and self.scope.unit is other.scope.unit
        )

    def __hash__(self) -> int:
        return hash((self.name, self.scope.unit))

    def __repr__(self) -> str:
        return f"<{self.category} {self.name}>"
