"""Types, variables, and what all expressions share: each of the three is made of the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from s2s.parsers.source import Span
from s2s.parsers.trees import Node

TypeKind = Literal[
    "integer", "real", "complex", "logical", "character",
    "pointer", "array", "record", "function", "void", "unknown",
]  # fmt: skip

# "static": a static or saved local. "global": at file scope, or in a module or common block.
# "constant": an enumerator or a Fortran `parameter`, whose value is its initialiser.
# "heap" is only for the memory that the alias analysis makes up for each allocation.
Storage = Literal["automatic", "static", "global", "parameter", "member", "constant", "heap"]


@dataclass(frozen=True)
class Dimension:
    """C gives `extent`; Fortran gives `upper` and perhaps `lower`. None of them: not declared."""

    lower: Expr | None = None
    upper: Expr | None = None
    extent: Expr | None = None

    @property
    def parts(self) -> tuple[Expr, ...]:
        return tuple(filter(None, (self.lower, self.upper, self.extent)))


@dataclass(frozen=True, eq=False)
class Record:
    """A struct, union or derived type. A parent type is the first member."""

    name: str
    load: Callable[[], tuple[Variable, ...] | None]
    union: bool = False
    packed: bool = False  # by the attribute
    packing: int | None = None  # by `#pragma pack`: the greatest alignment of a member
    alignment: Expr | None = None
    span: Span | None = None
    has_behaviour: bool = False  # code runs when one is copied or ends
    is_constructed: bool = False  # a new one may be more than bytes without a value

    @cached_property
    def members(self) -> tuple[Variable, ...] | None:
        """None if the definition is not in sight. An anonymous member has the name ""."""
        return self.load()

    @cached_property
    def member_names(self) -> str:
        """Each between blanks, so that they are quickly compared and searched."""
        return f" {' '.join(each.name for each in self.members or ())} "

    def member(self, name: str) -> Variable | None:
        for each in self.members or ():
            inner = each.type.record if not each.name else None
            if found := each if each.name == name else inner and inner.member(name):
                return found
        return None


@dataclass(frozen=True, slots=True)
class Type:
    """Typedefs and kinds are resolved. Sizes are those of 64-bit Linux.

    A C array has one dimension and may hold arrays; a Fortran array has all its dimensions.
    Fortran's `pointer` and `allocatable` are attributes of a variable, not types.
    """

    kind: TypeKind
    spelling: str = ""  # as declared: "unsigned long", "real_t", "struct cell", "real(wp)"
    size: int | None = None  # bytes of a scalar, of one character, or of a C++ record
    target: Type | None = None  # the pointee, the element or the result
    dimensions: tuple[Dimension, ...] = ()
    length: Expr | None = None  # of a Fortran string
    record: Record | None = None
    parameters: tuple[Type, ...] | None = None  # of a function; None: not declared
    # const volatile restrict atomic unsigned enum class; generic: it depends on a template
    qualifiers: frozenset[str] = frozenset()
    alignment: Expr | None = None  # asked for by a typedef
    declared: Span | None = None  # the typedef, struct, enum or type that `spelling` names
    configurable: bool = False  # it may be another type under other macro settings

    @property
    def element(self) -> Type:
        """What is left when all array dimensions are taken off."""
        return self.target.element if self.kind == "array" and self.target else self

    @property
    def shape(self) -> tuple[Dimension, ...]:
        """All dimensions, in the order in which they are written."""
        return (*self.dimensions, *self.target.shape) if self.dimensions and self.target else ()

    @property
    def bounds(self) -> tuple[Expr, ...]:
        """What is evaluated where the type is written: extents, also behind pointers; a length."""
        own = (*(part for each in self.dimensions for part in each.parts), self.length)
        inner = self.target.bounds if self.target and self.kind != "function" else ()
        return *filter(None, own), *inner


@dataclass(frozen=True, eq=False, kw_only=True)
class Variable:
    """Equal when `key` is: a global is the same variable in every file.

    `attributes` may hold, from C: static extern register thread_local packed;
    from C++ also `private`, and `reference` for one that is shown as a pointer, whose text is `&r`;
    from Fortran: pointer allocatable target value optional contiguous volatile save equivalence
    common namelist result intent(in) intent(out) intent(inout), `assumed size`, `assumed rank`,
    and `associate` for a name whose initialiser is its selector; from OpenMP: threadprivate
    groupprivate link, and `declare target`. Directives inside a function are also
    `Construct`s in its body.
    """

    name: str
    key: str
    storage: Storage
    type: Type
    attributes: frozenset[str] = frozenset()
    initialiser: Expr | None = None
    alignment: Expr | None = None  # _Alignas or the aligned attribute
    bits: Expr | None = None  # the width of a bit-field
    # The spans are None if it is implicit, in a system header, or made by a macro.
    declaration: Span | None = None  # the whole statement, with any `;`
    specifiers: Span | None = None  # `static const double`, `real(8), save`
    declarator: Span | None = None  # `*tile[N]`, `tile(0:n)`, without the initialiser
    name_span: Span | None = None
    configurable: bool = False  # its type or size may differ under other macro settings
    in_host: bool = False  # Fortran: its procedure has a `contains`
    common: str | None = None  # the name of its common block; "" for blank common
    # The others of its common block, as its own scope declares it.
    block_mates: Callable[[], frozenset[Variable]] = frozenset
    equivalents: Callable[[], frozenset[Variable]] = frozenset  # by EQUIVALENCE, directly or not

    @property
    def is_threadprivate(self) -> bool:
        return not self.attributes.isdisjoint(("threadprivate", "thread_local"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False, repr=False)
class Expr(Node["Expr"]):
    """`text` is the user's own, on one line, so `N` stays `N`. Parenthesise it to reuse it.

    `span` is None for a part of a macro's expansion, whose `text` is then the expanded one
    (see `expanded`), and where a front end made the node up or does not know its place.
    """

    text: str = field(kw_only=True)
    type: Type = field(default=Type("unknown"), kw_only=True)
    span: Span | None = field(default=None, kw_only=True)
    expanded: bool = field(default=False, kw_only=True)  # `text` holds only for these macro values
    configurable: bool = field(default=False, kw_only=True)  # it uses a macro set under `#if`
    folded: int | None = field(default=None, kw_only=True)  # the front end knows it to be that

    @property
    def children(self) -> tuple[Expr, ...]:
        """The parts that are evaluated, in source order."""
        return ()

    @property
    def named(self) -> Variable | None:
        """The variable, if it is a plain name."""
        return None

    @property
    def variables(self) -> frozenset[Variable]:
        return frozenset(filter(None, (node.named for node in self.walk())))

    @property
    def root(self) -> Variable | None:
        """The variable that a chain of members and subscripts starts from."""
        return self.named

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text})"
