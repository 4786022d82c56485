"""What a Fortran name stands for, and what its scope can be asked."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from typing import Literal as OneOf

from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.declarations import Declaration, Dimension, Entity, Header
from s2s.parsers.fortran.outline import split, squeezed
from s2s.parsers.fortran.preprocessor import Definition
from s2s.parsers.fortran.syntax import Expr, Keyword
from s2s.parsers.fortran.units import ScopingUnit, StatementPlace

T = TypeVar("T")

Base = OneOf["integer", "real", "complex", "logical", "character", "derived", "boz", "unknown"]
Category = OneOf["variable", "constant", "procedure", "generic", "type", "statement function"]
Storage = OneOf["local", "saved", "module", "common", "dummy", "result", "component", "associate"]

NUMERIC = ("integer", "real", "complex")

FIND_MODULE = "give s2s the module's source too, or its folder with -I"
DOUBLES = {"real": "double precision", "complex": "double complex"}
RUN_FYPP = "run s2s on fypp's output"


class Unresolved(Refusal):
    """The meaning of something is not known."""


_IN_PROGRESS = Unresolved("a declaration depends on itself", "break the cycle")


@dataclass(frozen=True, slots=True)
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
    varies: bool = False  # arms of #if spell it differently, so the two texts do not tell
    # Declared with `double`, whose kind, unlike that of `real(8)`, a flag may change.
    is_double: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Value:
    type: Type
    rank: int


@dataclass(frozen=True)
class Declared:
    """One statement's share in declaring a symbol."""

    place: StatementPlace
    declaration: Declaration
    entity: Entity


@dataclass(frozen=True, eq=False)
class Symbol:
    """One entity, whatever name it is reached by. Compare symbols with `==`.

    `attributes` holds, in lower case, those of: allocatable, pointer, target, contiguous,
    optional, value, volatile, asynchronous, protected, save, parameter, external, intrinsic,
    bind, codimension, "intent(in)", "intent(out)", "intent(inout)", equivalence, namelist, data,
    "cray pointer", "cray pointee", threadprivate, groupprivate, "declare target", implicit (it
    has no type declaration), macro (a cpp macro for a scalar constant), library (it comes
    from a module such as omp_lib, and has no declarations) and parent (the parent component).
    Where macros decide, an allocatable is also "perhaps static", and a variable has parameter:
    no clause may then name it.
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

    @property
    def is_assumed_size(self) -> bool:
        return any(each.form == "assumed size" for each in self.dimensions)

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


class Scope(ABC):
    """A unit, seen from under some arms of #if. Compare `a.unit is b.unit`, not scopes.

    Each answer holds for every setting of the macros that keeps those arms, or else the
    question raises Unresolved. Names are given in lower case.
    """

    def __init__(self, unit: ScopingUnit, project: Project, is_library: bool) -> None:
        self.unit, self.project = unit, project
        self.is_library = is_library  # one of the built-in modules
        self._answers: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"<scope of {self.unit.kind} {self.unit.name}>"

    @property
    @abstractmethod
    def host(self) -> Scope | None:
        """The scope around this one; for a submodule, its parent's."""

    @property
    @abstractmethod
    def procedure(self) -> Procedure | None:
        """The innermost procedure around the scope."""

    @abstractmethod
    def procedures_named(self, name: str) -> list[Procedure]:
        """The procedures and interface bodies that the unit itself holds."""

    @abstractmethod
    def lookup(self, name: str) -> Symbol:
        """What the name stands for, by declaration or by implicit typing."""

    @abstractmethod
    def find(self, name: str) -> Symbol | None:
        """None if nothing that s2s can see declares the name."""

    @abstractmethod
    def member(self, name: str) -> Symbol | None:
        """What this very unit declares; in a derived type, a component or a binding."""

    @abstractmethod
    def is_conditional(self, name: str) -> bool:
        """Whether some settings of the macros declare the name, and others do not."""

    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """Those of `symbols`."""

    @abstractmethod
    def hides(self, name: str) -> bool:
        """Whether the program may have given an intrinsic's name to something of its own."""

    @abstractmethod
    def is_intrinsic(self, name: str) -> bool:
        """Whether `name(...)` written here would call the intrinsic of that name."""

    @abstractmethod
    def is_private(self, name: str) -> bool:
        """Whether this module surely hides the name from those that use it."""

    @abstractmethod
    def macros(self, spelling: str) -> list[Definition | None]:
        """What cpp may have a name, in its exact case, defined as here. None: as nothing."""

    @abstractmethod
    def expansions(self, place: StatementPlace) -> set[str]:
        """What macros may make of a statement. Those that stand for a number are left."""

    @abstractmethod
    def equivalents(self, symbol: Symbol) -> set[Symbol]:
        """The other variables that EQUIVALENCE ties to this one, directly or not."""

    @abstractmethod
    def namelists(self, names: Collection[str]) -> list[tuple[Scope, str]]:
        """What groups of these names may hold, each with the scope that lists it.

        Those of modules are left out: any input or output may reach a module's variables.
        """

    @abstractmethod
    def with_indices(self, names: Iterable[str], index_type: Type | None = None) -> Scope:
        """The scope within a FORALL or an implied DO."""

    @abstractmethod
    def unseen_text(self) -> Unresolved | None:
        """An include, macro or fypp call in the unit's declarations that could not be read."""

    @abstractmethod
    def unseen_module(self, name: str) -> Unresolved | None:
        """A module that was not found, or the like, from which the name may come."""

    @abstractmethod
    def describe(self, expr: Expr) -> Value: ...

    @abstractmethod
    def constant(self, expr: Expr) -> int | None:
        """The value of a scalar integer expression; None unless it is surely always the same."""

    @abstractmethod
    def size(self, expr: Expr) -> int | None:
        """The number of elements, if it is a constant."""

    def symbols(self) -> tuple[Symbol, ...]:
        """All that the unit declares but its procedures and types, in order of declaration."""
        return tuple(filter(None, map(self.member, self.names())))

    def remembers(self, key: object) -> bool:
        return key in self._answers

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        """`compute()`, or the Unresolved that it raises, worked out once."""
        if key not in self._answers:
            self._answers[key] = _IN_PROGRESS
            try:
                self._answers[key] = compute()
            except Unresolved as error:  # a copy, since its traceback holds every caller's frame
                self._answers[key] = Unresolved(error.cause, error.cure)
            except RecursionError:
                self._answers[key] = Unresolved(
                    "expressions, declarations or modules are nested too deeply", "flatten them"
                )
        answer: T = self._answers[key]
        if isinstance(answer, Unresolved):
            raise Unresolved(answer.cause, answer.cure)
        return answer


class Procedure:
    """There is one object for each header, so procedures compare by identity."""

    def __init__(self, scope: Scope, place: StatementPlace, header: Header) -> None:
        self.scope, self.place, self.header, self.name = scope, place, header, header.name

    def __repr__(self) -> str:
        return f"<{self.header.keyword} {self.name}>"

    @property
    def has_body(self) -> bool:
        parent = self.scope.unit.parent
        return not parent or parent.kind != "interface"

    @cached_property
    def interface(self) -> Procedure:
        """Itself, but for MODULE PROCEDURE, which leaves its dummies to an interface body."""
        if self.header.keyword != "module procedure":
            return self
        scope = self.scope.host
        while scope:
            for procedure in scope.procedures_named(self.name):
                if not procedure.has_body:
                    return procedure
            scope = scope.host
        raise Unresolved(f"the interface of `{self.name}` was not found", "give s2s its module")

    @property
    def dummies(self) -> tuple[str, ...]:
        return self.interface.header.dummies

    @property
    def result_name(self) -> str | None:
        interface = self.interface
        return interface.header.result if interface.scope.unit.kind == "function" else None

    @property
    def result(self) -> Symbol | None:
        """None for a subroutine."""
        return self.scope.lookup(self.result_name) if self.result_name else None

    @property
    def elemental(self) -> bool:
        return "elemental" in self._prefixes

    @property
    def pure(self) -> bool:
        prefixes = self._prefixes
        return "impure" not in prefixes and not prefixes.isdisjoint(("pure", "elemental", "simple"))

    @property
    def _prefixes(self) -> frozenset[str]:
        around = self.scope.procedure if self.header.keyword == "entry" else None
        return (around or self.interface).header.prefixes

    def bind(self, arguments: Sequence[Expr], skipped: str | None = None) -> dict[str, Expr] | None:
        """The arguments by dummy name, or None if they do not fit. `skipped` is a passed object."""
        return bind([each for each in self.dummies if each != skipped], arguments)


def bind(dummies: Sequence[str], arguments: Sequence[Expr]) -> dict[str, Expr] | None:
    if len(arguments) > len(dummies):
        return None
    bound = {}
    for dummy, argument in zip(dummies, arguments, strict=False):
        if isinstance(argument, Keyword):
            dummy, argument = argument.name, argument.value
        if dummy in bound or dummy not in dummies:
            return None
        bound[dummy] = argument
    return bound


class DerivedType:
    """There is one object for each definition, so types compare by identity."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.name = scope, scope.unit.name

    def __repr__(self) -> str:
        return f"<type {self.name}>"

    @cached_property
    def _listed(self) -> set[str]:
        """The attributes in the TYPE statement, such as `extends(base)`."""
        texts = (squeezed(each.statement.text).lower() for each in self.scope.unit.headers)
        return {item for text in texts for item in split(text.rpartition("::")[0])[1:]}

    @cached_property
    def attributes(self) -> frozenset[str]:
        """Those of abstract, bind, extends, private, public and sequence."""
        found = {each.partition("(")[0] for each in self._listed}
        texts = {squeezed(place.statement.text).lower() for place in self.scope.unit.body}
        return frozenset(found | (texts & {"sequence"}))

    @cached_property
    def parent(self) -> DerivedType | None:
        names = [m[1] for each in self._listed if (m := re.fullmatch(r"extends\((.*)\)", each))]
        if not names:
            return None
        if len(names) > 1:
            raise Unresolved(
                f"the parent of `{self.name}` depends on macros", "settle them with -D"
            )
        parent = self.scope.lookup(names[0]).derived
        if not parent:
            raise Unresolved(f"`{self.name}` extends `{names[0]}`, which is no type", "mend that")
        return parent

    def lineage(self) -> Iterator[DerivedType]:
        """The type, its parent, and so on."""
        seen: set[DerivedType] = set()
        derived: DerivedType | None = self
        while derived and derived not in seen:
            seen.add(derived)
            yield derived
            derived = derived.parent

    def member(self, name: str) -> Symbol:
        """A component, the parent component, a type parameter or a binding."""
        for derived in self.lineage():
            if symbol := derived.scope.member(name):
                return symbol
            if f"extends({name})" in derived._listed:
                parent = Type("derived", name=name, derived=derived.parent)
                marks = frozenset(["parent"])
                return Symbol(name, "variable", derived.scope, parent, (), marks, "component")
        raise Unresolved(
            f"type `{self.name}` has no component `{name}` that s2s can see",
            "if an include or a macro adds it, pass -I or -D",
        )

    def bindings(self, name: str) -> list[Symbol]:
        """The specific bindings behind a generic one such as `operator(+)`; maybe none."""
        generics = filter(None, (derived.scope.member(name) for derived in self.lineage()))
        names = [n for each in generics for said in each.declarations for n in said.entity.targets]
        return [self.member(each) for each in dict.fromkeys(names)]

    def components(self) -> tuple[Symbol, ...]:
        """In storage order, the parent's first. Procedure pointers are among them."""
        members = (each for derived in [*self.lineage()][::-1] for each in derived.scope.symbols())
        return tuple(each for each in members if not each.has("binding", "kind", "len"))

    @cached_property
    def finalisers(self) -> tuple[Symbol, ...]:
        """Its own and its ancestors'."""
        members = (each for derived in self.lineage() for each in derived.scope.symbols())
        return tuple(each for each in members if each.has("final"))

    @cached_property
    def is_plain(self) -> bool:
        """Whether assignment only copies bytes: it allocates nothing and calls nothing."""
        return not any(
            derived.finalisers
            or derived.bindings("assignment(=)")
            or any(each.has("allocatable", "codimension") for each in derived.components())
            or any(each.has("len") for each in derived.scope.symbols())
            for derived in self.nested()
        )

    @cached_property
    def has_finaliser(self) -> bool:
        """At any depth. True if that cannot be told."""
        try:
            return any(derived.finalisers for derived in self.nested())
        except Unresolved:
            return True

    def nested(self) -> Iterator[DerivedType]:
        """The type, and those of its components at any depth, but not through pointers."""
        found = [self]
        for derived in found:
            yield derived
            for component in derived.components():
                kind = component.type
                if not kind or component.has("pointer") or kind.base not in ("derived", "unknown"):
                    continue
                if not (kind.base == "unknown" and kind.polymorphic):
                    inner = definition_of(component)
                    found += [inner] * (inner not in found)


def definition_of(symbol: Symbol) -> DerivedType:
    """The derived type of a symbol, or the reason why it is not known."""
    if symbol.type and symbol.type.derived:
        return symbol.type.derived
    if symbol.type and symbol.type.name:
        symbol.scope.lookup(symbol.type.name)  # says why, if it can
    raise Unresolved(
        f"the type of `{symbol.name}` is not a derived type that s2s can see",
        "if a macro or fypp gives the type, run s2s on preprocessed source",
    )
