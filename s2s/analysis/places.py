"""Names for memory, as effects and aliasing use them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from s2s.analysis.model import (
    Assign,
    Call,
    Constant,
    Expr,
    FunctionName,
    Index,
    Member,
    Name,
    Operation,
    Record,
    SizeOf,
    Type,
    Unknown,
    Variable,
)

FOLLOW = "*"
ELEMENT = "[]"
NUMBERS = ("integer", "real", "complex", "logical")  # the kinds of type that point nowhere


class MemberStep(str):
    """A member's name that remembers its record: only members of one record are disjoint."""

    record: Record | None
    member: Variable | None

    def __new__(cls, name: str, record: Record | None, member: Variable | None) -> Self:
        step = super().__new__(cls, name)
        step.record, step.member = record, member
        return step


@dataclass(frozen=True)
class Place:
    """Memory, named by the way to it. Subscripts are dropped: an array is one place.

    A step is a member's name, "*" to follow a pointer, or "[]" for some element of an array of
    records or pointers. In C `p` is Place(p), `p[i]` is Place(p, ("*",)) and `s->v[0:n]` is
    Place(s, ("*", "v", "*")). The data of a Fortran pointer is behind a "*" too. With no `root`,
    it is any memory that a pointer could reach.
    """

    root: Variable | None
    steps: tuple[str, ...] = ()

    def then(self, *steps: str) -> Place:
        if self.root is None:
            return self
        if steps[:1] == self.steps[-1:] == (ELEMENT,):
            steps = steps[1:]
        return Place(self.root, (*self.steps, *steps))

    @cached_property
    def is_indirect(self) -> bool:
        return self.root is None or FOLLOW in self.steps

    @cached_property
    def holder(self) -> Place:
        """The whole variable, or all that the last pointer on the way points into."""
        steps = self.steps
        cut = len(steps) - steps[::-1].index(FOLLOW) if FOLLOW in steps else 0
        return self if cut == len(steps) else Place(self.root, steps[:cut])

    @cached_property
    def members(self) -> tuple[str, ...]:
        """Those that lead to it inside its holder."""
        return tuple(each for each in self.steps[len(self.holder.steps) :] if each != ELEMENT)

    @cached_property
    def types(self) -> tuple[tuple[Type, bool], ...]:
        """The declared type at the root and after each step, and if it is a Fortran pointer."""
        assert self.root
        found = [(self.root.type, "pointer" in self.root.attributes)]
        for step in self.steps:
            type_, is_slot = found[-1]
            if isinstance(step, MemberStep) and step.member:
                found.append((step.member.type, "pointer" in step.member.attributes))
            elif step == ELEMENT or (step == FOLLOW and is_slot):
                found.append((type_, False))
            else:
                pointee = type_.element.target if step == FOLLOW else None
                found.append((pointee or Type("unknown"), False))
        return tuple(found)

    def __repr__(self) -> str:
        return ".".join((self.root.name, *self.steps)) if self.root else "anywhere"


ANYWHERE = Place(None)
_UNKNOWN_ORIGIN = frozenset({ANYWHERE})


def places(designator: Expr) -> frozenset[Place]:
    """The memory that a variable, element, member or clause item stands for.

    For any other expression there is none.
    """
    found = slots(designator)
    return _then(found, FOLLOW) if is_fortran_pointer(designator) else found


def slots(designator: Expr) -> frozenset[Place]:
    """As `places`, but of a Fortran pointer the pointer itself."""
    match designator:
        case Name(variable=variable):
            if "cray pointee" in variable.attributes:
                return _UNKNOWN_ORIGIN
            selector = variable.initialiser if "associate" in variable.attributes else None
            return (selector and referents(selector)) or frozenset({Place(variable)})
        case Member(base=base, name=name, member=member):
            return _then(places(base), MemberStep(name, base.type.element.record, member))
        case Index(base=base, subscripts=subscripts):
            found = pointees(base) if base.type.kind in ("pointer", "unknown") else places(base)
            return _elements(found, designator.type) if subscripts else found
        case Call() | Operation(operator="{}"):
            return frozenset({Place(temporary(designator))})
        case Assign(target=target):
            return _yielded(target)
        case Unknown() if designator.type.kind in ("record", "array"):
            return _UNKNOWN_ORIGIN
        case Operation(operator="?:" | ",", operands=(_, *choices)):
            return frozenset().union(*map(_yielded, choices))
    return frozenset()


def _yielded(operand: Expr) -> frozenset[Place]:
    """In C++ an operator's result may be its operand itself."""
    return _UNKNOWN_ORIGIN if isinstance(operand, Unknown) else places(operand)


def referents(actual: Expr) -> frozenset[Place]:
    """What a Fortran dummy or associate name stands for: a function may return a pointer."""
    found = places(actual)
    return found | _then(found, FOLLOW) if isinstance(actual, Call) else found


def pointees(pointer: Expr) -> frozenset[Place]:
    """The memory that the value of a C expression may point into."""
    match pointer:
        case Constant() | FunctionName() | SizeOf():
            return frozenset()
        case _ if pointer.type.kind in NUMBERS:
            return frozenset()
        case Operation(operator="&", operands=(operand,)):
            return places(operand)
        case Operation(operator="cast", operands=(operand,)):
            return pointees(operand) | (_UNKNOWN_ORIGIN if is_forged(pointer) else frozenset())
        case Operation(operator="?:" | ",", operands=(_, *choices)):
            return frozenset().union(*map(pointees, choices))
        case Operation(operands=operands) if pointer.operator != "{}":
            found = frozenset().union(*map(pointees, operands))
            return _elements(found, pointer.type.target or pointer.type)
        case Name() | Member() | Index() | Call() | Assign() | Operation():
            found = places(pointer)
            if pointer.type.kind == "unknown":  # an array or a pointer
                return found | _then(found, FOLLOW)
            return found if pointer.type.kind == "array" else _then(found, FOLLOW)
    return _UNKNOWN_ORIGIN


def is_forged(cast: Operation) -> bool:
    """Whether a cast makes a pointer from an integer, or steps back from a member to its record."""
    (operand,) = cast.operands
    if cast.type.kind != "pointer" or isinstance(operand, Constant):
        return False
    is_difference = isinstance(operand, Operation) and operand.operator == "-"
    to_record = cast.type.target is not None and cast.type.target.kind == "record"
    return operand.type.kind == "integer" or (is_difference and to_record)


def temporary(value: Expr) -> Variable:
    """The variable that holds the result of a call, or a compound literal."""
    return Variable(name=value.text, key=f"value {id(value)}", storage="automatic", type=value.type)


def allocation(site: Expr, inner: Variable | None = None) -> Variable:
    """All memory that one call allocates, or that it has `inner` allocate."""
    chain = inner.key.split()[1:][-3:] if inner else []  # bounded, so that recursion ends
    key = " ".join(["heap", str(id(site)), *chain])
    return Variable(name=site.text, key=key, storage="heap", type=Type("unknown"))


def share_storage(one: Variable, other: Variable) -> bool:
    """Whether EQUIVALENCE, or two views of a common block, may lay two variables together."""
    if not all(each.attributes & {"common", "equivalence"} for each in (one, other)):
        return False
    if other in one.equivalents():
        return True
    if "equivalence" in one.attributes | other.attributes:  # a set may run on through a block
        return not common_blocks(one).isdisjoint(common_blocks(other))
    # Each scope may divide a block in its own way.
    return one.common == other.common and one != other and other not in one.block_mates()


def common_blocks(variable: Variable) -> set[str]:
    """The name of the block that it lies in, if any: as a member, or by EQUIVALENCE with one."""
    return {each.common for each in (variable, *variable.equivalents()) if each.common is not None}


def is_fortran_pointer(designator: Expr) -> bool:
    match designator:
        case Name(variable=declared) | Member(member=Variable() as declared):
            return "pointer" in declared.attributes and "associate" not in declared.attributes
    return False


def pointer_paths(type_: Type, depth: int = 0) -> Iterator[tuple[str, ...] | None]:
    """The steps to each pointer inside a value of this type; None where that is not known."""
    record, prefix = type_.element.record, (ELEMENT,) if type_.kind == "array" else ()
    if type_.element.kind == "pointer":
        yield prefix
    elif type_.element.kind == "unknown" or (record and (record.members is None or depth > 4)):
        yield None
    elif record:
        for member in record.members or ():
            step = (*prefix, MemberStep(member.name, record, member)) if member.name else prefix
            inner = (
                [()] if "pointer" in member.attributes else pointer_paths(member.type, depth + 1)
            )
            yield from (
                None if path is None or not member.name else (*step, *path) for path in inner
            )


def _elements(found: frozenset[Place], element: Type) -> frozenset[Place]:
    holds_pointers = element.element.kind in ("record", "pointer", "unknown", "void")
    return _then(found, ELEMENT) if holds_pointers else found


def _then(found: frozenset[Place], step: str) -> frozenset[Place]:
    return frozenset(each.then(step) for each in found)
