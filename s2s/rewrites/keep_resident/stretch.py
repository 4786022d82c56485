"""The statements that a data region would enclose, and the names of callees as seen from there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from s2s.analysis.actions import bind
from s2s.analysis.aliasing import Aliasing, for_caller
from s2s.analysis.c.types import BASIC_WORDS
from s2s.analysis.callgraph import CallSite
from s2s.analysis.changes import Changes
from s2s.analysis.effects import EffectAnalysis, Effects
from s2s.analysis.expressions import is_address, is_cast, is_fragile, is_reusable, named, rebuilt
from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.model import (
    Assign,
    Block,
    Call,
    Constant,
    Declaration,
    Evaluate,
    Expr,
    Function,
    Index,
    Loop,
    Member,
    Name,
    Operation,
    Span,
    Statement,
    Type,
    Variable,
)
from s2s.analysis.overlap import differ_in_type, types_differ
from s2s.analysis.places import Place, is_fortran_pointer
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.sizes import is_descriptor, size_of
from s2s.analysis.values import Point, extents_at, value_at
from s2s.analysis.visibility import out_of_reach
from s2s.emit.fortran import scope_of
from s2s.parsers.conditionals import conditionals

_NAMING = re.compile(r"\benum\b|^\s*(?:using|namespace)\b", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Stretch:
    """A loop, or a run of statements of one block."""

    statements: tuple[Statement, ...]
    function: Function
    project: Project

    @property
    def loop(self) -> Loop | None:
        first = self.statements[0]
        return first if isinstance(first, Loop) and len(self.statements) == 1 else None

    @property
    def is_fortran(self) -> bool:
        return self.function.language == "fortran"

    @cached_property
    def whole(self) -> Statement:
        first, last = self.statements[0], self.statements[-1]
        span = replace(first.span, end=last.span.end)
        return self.loop or Block(self.statements, span=span, arms=first.arms)

    @cached_property
    def previous(self) -> Statement | None:
        return preceding(self.statements[0], self.function)

    def effects(self, statement: Statement) -> Effects:
        return self.project.analysis(EffectAnalysis).of(statement, self.function)

    def overlap(
        self, ones: Iterable[Place], others: Iterable[Place], is_read: bool = False
    ) -> bool:
        """With `is_read`, memory that nobody writes counts too."""
        aliasing, others = self.project.analysis(Aliasing), tuple(others)
        among = (self.statements[0], self.statements[-1])
        return any(
            aliasing.may_overlap(one, other, self.function, among, only_read=is_read)
            and not (one.root and other.root and one != other and _is_a_pointer(one, other))
            and not (self.is_fortran and differ_in_type(one, other))
            and (one == other or not any(map(aliasing.is_lone_scalar, (one, other))))
            for one in ones
            for other in others
        )

    def line(self, span: Span) -> str:
        is_here = span.path == self.function.span.path
        return f"line {span.line}" + ("" if is_here else f" of {span.path.name}")

    def is_free(self, name: str) -> bool:
        """Whether a Fortran name means nothing here, or an intrinsic."""
        with suppress(Unresolved, Refusal):
            return self._own_blocks_lack(name) and not self._scope.find(name)
        return False

    def hidden_at(self, at: Statement, expressions: Sequence[Expr]) -> str | None:
        """A name in them that a declaration of the stretch hides, by the end of a statement."""
        fold, scopes = str.lower if self.is_fortran else str, {*self.function.ancestors(at)}
        declared: dict[str, Variable | None] = {}
        for each in (e for e in self.whole.walk() if isinstance(e, Declaration)):
            if each.span.start <= at.span.start and next(self.function.ancestors(each)) in scopes:
                own = {fold(variable.name): variable for variable in each.variables}
                declared |= own or dict.fromkeys(_unqualified(fold(each.span.text)))
        for expression in expressions:
            # Members of `this`, functions and enumerators are named without being variables.
            meant = {fold(each.name): each for each in expression.variables}
            for name in sorted({*meant, *_unqualified(fold(expression.text))} & declared.keys()):
                if not declared[name] or declared[name] != meant.get(name):
                    return name
        return None

    def respelled(self, node: Expr, home: Function) -> Expr | None:
        """A constant or a global of some callee, if its text means the same here."""
        if home is self.function:
            return node
        if not self._own_blocks_lack(*re.findall(r"\w+", node.text)):
            return None
        if not self.is_fortran:
            return node if self._sees_in_c(node, home) else None
        names = [each for each in node.walk() if isinstance(each, Name)]
        with suppress(Unresolved, Refusal):
            found = [(each.variable, self._scope.find(each.text.lower())) for each in names]
            variables = self.project.analysis(Variables)
            if names and all(symbol and variables.of(symbol) == v for v, symbol in found):
                words = re.findall(r"\b[a-zA-Z]|\b(?:\d\w*)?_", node.text)  # kinds of literals too
                return node if len(names) == len(words) else None
        return None

    @cached_property
    def _scope(self) -> Scope:
        return scope_of(self.project, self.function)

    def _own_blocks_lack(self, *names: str) -> bool:
        own = (*self.function.variables, *self.function.parameters)
        fold = str.lower if self.is_fortran else str
        hidden = {fold(each.name) for each in own if each not in self._shared}
        return hidden.isdisjoint(map(fold, names))

    @cached_property
    def _shared(self) -> set[Variable]:
        return {each for each in self.function.variables if each.in_host}

    def _sees_in_c(self, node: Expr, home: Function) -> bool:
        here, there = self.function.span, home.span
        if here.path != there.path and home.language != "fortran":
            return self._shares_a_header(node, home)
        is_elsewhere = home.module != self.function.module or "template" in home.attributes
        if here.path != there.path or (is_elsewhere and re.search(r"\b[^\W\d]", node.text)):
            return False
        bodies = (self.project.analysis(Changes).within(e.body, e) for e in (home, self.function))
        if self.function.may_hide(node.text) or any(e.gives_meaning(node.text) for e in bodies):
            return False
        between = replace(here, start=min(here.start, there.start), end=max(here.end, there.end))
        lines = conditionals(here.source).lines_in(between)
        redefined = {each.macro for each in lines if each.changes_macros}  # None: it may be any
        is_earlier = there.start < here.start
        declared = (each.declaration for each in node.variables)
        return (
            redefined.isdisjoint(re.findall(r"\w+", node.text))
            and (is_earlier or not (None in redefined or _NAMING.search(between.text)))
            and all(each.storage in ("global", "constant") for each in node.variables)
            and all(e and (e.path != here.path or e.start < here.start) for e in declared)
            and node.variables.isdisjoint(home.variables)
        )

    def _shares_a_header(self, node: Expr, home: Function) -> bool:
        """Each file has its own of a `static` variable, and may not know an array's length."""
        unit = self.project.analysis(Program).unit_of(self.function)
        sizes = {each: size_of(each.type) for each in unit.globals() if not each.configurable}
        return all(
            each.storage == "constant" or sizes.get(each, -1) == size_of(each.type)
            for each in node.variables
        ) and not (
            node.expanded or out_of_reach(self.project, node.text, home, home.span, self.function)
        )


def _is_a_pointer(*memory: Place) -> bool:
    """Whether one is a pointer variable of C and the other holds numbers, wherever that lies."""
    has_pointer = any(e.root and not e.steps and e.root.type.kind == "pointer" for e in memory)
    return has_pointer and types_differ(*memory)


def preceding(statement: Statement, function: Function) -> Statement | None:
    siblings = next(function.ancestors(statement)).children
    return next(iter(siblings[: siblings.index(statement)][-1:]), None)


@dataclass(frozen=True)
class Frame:
    """The stretch's own function, or one that `calls` lead to from it."""

    stretch: Stretch
    calls: tuple[CallSite, ...] = ()

    @property
    def function(self) -> Function:
        return self.calls[-1].callees[0] if self.calls else self.stretch.function

    def in_stretch(self, statement: Statement) -> Statement:
        return self.calls[0].statement if self.calls else statement

    def outside(self, memory: Iterable[Place], at: Statement) -> frozenset[Place]:
        """In the names of the stretch's function, and without what dies with a call."""
        if not self.calls:
            return frozenset(memory)
        function, aliasing = self.function, self.stretch.project.analysis(Aliasing)
        found = (each for place in memory for each in aliasing.locations(place, function, at))
        lasting = [each for each in found if not aliasing.is_new(each, function)]
        return self._caller.outside(for_caller(lasting, self.calls[-1]), self.calls[-1].statement)

    def value(self, expression: Expr, at: Statement) -> Expr:
        """What has that value all through the stretch, and before it. Raises Refusal."""
        return _reusable(value_at(expression, at, self._point, self.calls))

    def extents(self, array: Expr, at: Statement) -> list[Expr]:
        return [*map(_reusable, extents_at(array, at, self._point, self.calls))]

    def condition(self, expression: Expr, at: Statement) -> Expr | None:
        """As `value`, if that can be evaluated without harm."""
        with suppress(Refusal):
            return None if is_fragile(value := self.value(expression, at)) else value
        return None

    def name(self, node: Expr, at: Statement) -> Expr:
        """The array or pointer as the stretch names it. It may still be swapped, or changed."""
        language = self.function.language
        match node:
            case Name():
                return self._variable(node, at)
            case Member():
                return self._member(node, self.name(node.base, at))
            case Index(subscripts=()):
                return rebuilt(node, [self.name(node.base, at)], language)
            case Operation("&", (Index(base, (Constant(0),)),)) if base.type.kind == "pointer":
                return self.name(base, at)
            case _ if is_address(node):
                return rebuilt(node, [self.name(node.children[0], at)], language)
            case _ if is_cast(node) and not self.calls and self._is_steady_cast(node, at):
                return node
            case Call(type=Type("pointer")) if not self.calls and self.value(node, at) is node:
                return node
        raise Refusal(f"`{node.text}` is not a whole array")

    def _is_steady_cast(self, cast: Expr, at: Statement) -> bool:
        """Of a pointer variable, to a type that means the same before the stretch."""
        (pointer,), target = cast.children, cast.type.target
        if not (pointer.named and pointer.type.kind == "pointer" and target and size_of(target)):
            return False
        inside = (each for each in self.stretch.whole.walk() if isinstance(each, Declaration))
        words = {*re.findall(r"\w+", cast.text)} - {"const", *BASIC_WORDS}
        declared = (
            word
            for each in inside
            if not self.stretch.function.is_in_kernel(each)
            for word in ([v.name for v in each.variables] or re.findall(r"\w+", each.span.text))
        )
        is_own = bool(cast.span) and words.isdisjoint(declared)
        return is_own and self.name(pointer, at) is pointer

    @property
    def _point(self) -> Point:
        stretch = self.stretch
        where = (stretch.whole, stretch.function, stretch.project)
        return Point(*where, stretch.respelled, period="between launches")

    @property
    def _caller(self) -> Frame:
        return replace(self, calls=self.calls[:-1])

    def _variable(self, node: Name, at: Statement) -> Expr:
        variable, function = node.variable, self.function
        if variable.storage == "constant":
            raise Refusal(f"`{node.text}` is a named constant, which no clause may map")
        body = function.body if self.calls else self.stretch.whole
        changes = self.stretch.project.analysis(Changes).within(body, function)
        if "associate" in variable.attributes and variable.initialiser:
            return self.name(variable.initialiser, at)
        if self.calls and variable in function.parameters:
            if variable.type.kind == "pointer" and changes.of(variable):
                raise Refusal(f"`{function.name}` changes `{node.text}`")
            return self._argument(node)
        if variable.type.kind == "pointer" or is_fortran_pointer(node):
            is_own = variable in changes.locals or (not self.calls and variable.storage != "global")
            settings = _settings(variable, changes.of(variable)) if is_own else []
            if len(settings) == 1 and changes.surely_precedes(settings[0][0], at):
                statement, value = settings[0]
                if value and variable not in value.variables and variable.storage == "automatic":
                    return _alike(node, self.name(value, statement))
        if variable in changes.locals or changes.introduces(node):
            owner = f"`{function.name}`" if self.calls else "the loop"
            raise Refusal(f"`{node.text}` is local to {owner}")
        host = function.host if self.calls else None
        if host and variable in (*host.variables, *host.parameters):
            return self._caller.name(node, self.calls[-1].statement)
        if spelled := self.stretch.respelled(node, function):
            return spelled
        raise Refusal(f"`{node.text}` of `{function.name}` has no name here")

    def _argument(self, node: Name) -> Expr:
        site, dummy = self.calls[-1], node.variable
        given = (site.call and bind(site.call, self.function)) or {}
        if dummy not in given or dummy.attributes & {"optional", "value"}:
            raise Refusal(f"`{node.text}` is an optional argument, or a copy")
        passed = named(given[dummy])
        if self.stretch.is_fortran and passed and _needs_one_piece(dummy):
            is_whole = passed.attributes & {"allocatable", "contiguous"}
            if not is_whole and not _needs_one_piece(passed):
                raise Refusal(f"`{self.function.name}` may get a copy of `{given[dummy].text}`")
        return _alike(node, self._caller.name(given[dummy], site.statement))

    def _member(self, node: Member, base: Expr) -> Expr:
        record = base.type.record
        is_near = self.function.module == self.stretch.function.module
        is_hidden = not record or not record.span or "private" in record.span.text.lower()
        if not record or not record.member(node.name) or record.union:
            raise Refusal(f"`{node.text}` has no name here")
        if self.stretch.is_fortran and is_hidden and not is_near:
            raise Refusal(f"`{node.text}` may be private to its module")
        if node.member and "private" in node.member.attributes and not is_near:
            raise Refusal(f"`{node.text}` is private to its class")
        return rebuilt(node, [base], self.function.language)


def _settings(
    pointer: Variable, changes: Sequence[Statement]
) -> list[tuple[Statement, Expr | None]]:
    found: list[tuple[Statement, Expr | None]] = []
    for each in changes:
        match each:
            case Evaluate(Assign(Name(target), value, "=" | "=>")) if target == pointer:
                found.append((each, value))
            case _:
                found.append((each, pointer.initialiser if isinstance(each, Declaration) else None))
    return found


def is_assumed_size(array: Variable) -> bool:
    """The model does not tell it from assumed shape, so its declaration is asked."""
    if array.storage != "parameter" or not array.type.shape or array.type.shape[-1].upper:
        return False
    own = array.declarator if array.declarator and "(" in array.declarator.text else None
    text = own or array.specifiers
    return not text or not re.search(r":\s*\)", text.text)


def _needs_one_piece(array: Variable) -> bool:
    is_declared = any(each.upper for each in array.type.shape) or is_assumed_size(array)
    return not is_descriptor(array) and (is_declared or "contiguous" in array.attributes)


def _alike(name: Name, other: Expr) -> Expr:
    """`other`, if its elements are those of `name`."""
    one, two = name.type, other.type
    if one.kind == "pointer" or one.shape:
        sizes = [
            (each.target.element.kind, size_of(each.target.element), len(each.target.shape))
            for each in (one, two)
            if each.target
        ]
        if len(sizes) < 2 or sizes[0] != sizes[1]:
            raise Refusal(f"`{name.text}` and `{other.text}` differ in type")
    return other


def _reusable(expression: Expr) -> Expr:
    if not is_reusable(expression):
        origin = "an unsettled macro, a template argument or a conversion"
        raise Refusal(f"`{expression.text}` rests on {origin}, and cannot be written here")
    return expression


def _unqualified(text: str) -> list[str]:
    return re.findall(r"(?<![.%])(?<!->)(?<!::)\b[^\W\d]\w*+(?!::)", text)
