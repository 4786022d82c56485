"""The part of a C declaration before its declarators: storage, qualifiers and the type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from s2s.analysis.c import types
from s2s.analysis.c.expressions import expression
from s2s.analysis.c.scope import CScope
from s2s.analysis.c.types import ANNOTATIONS, QUALIFIERS, STORAGE, TAGGED
from s2s.analysis.constants import integer_value
from s2s.analysis.model import (
    Constant,
    Expr,
    Name,
    Operation,
    Record,
    SizeOf,
    Type,
    Unknown,
    Variable,
)
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.scanner import is_name

MemberReader = Callable[[CScope, int, int], tuple[Variable, ...] | None]

_KEPT_ATTRIBUTES = ("packed", "noreturn", "weak", "cleanup", "alias", "constructor", "destructor")
_RETYPING_ATTRIBUTES = ("vector_size", "ext_vector_type", "mode")
_BIGGEST_ALIGNMENT = Constant(16, text="16", type=types.INT)


@dataclass
class Annotations:
    words: set[str] = field(default_factory=set)  # storage classes and attributes
    alignment: Expr | None = None

    def read(self, scope: CScope, index: int) -> int:
        """Take in the attributes and `_Alignas` that start at `index`, and step over them."""
        stream = scope.stream
        while True:
            word, opening = stream.at(index), index + 1
            if word == stream.at(opening) == "[":
                index = stream.after(index)
                continue
            if word not in (*ANNOTATIONS, "asm") or stream.at(opening) != "(":
                return index
            index = stream.after(opening)
            if word == "_Alignas":
                self._align(scope, opening)
            elif word == "__attribute__":
                for start, stop in stream.split(",", opening + 2, index - 2):
                    self._attribute(scope, start, stop)

    def _attribute(self, scope: CScope, start: int, stop: int) -> None:
        name = scope.stream.at(start).strip("_")
        if name == "aligned":
            self._align(scope, start + 1 if stop > start + 3 else None)
        elif name in _KEPT_ATTRIBUTES:
            self.words.add(name)
        elif name in _RETYPING_ATTRIBUTES:
            self.words.add("retyped")

    def _align(self, scope: CScope, opening: int | None) -> None:
        wanted: Expr = _BIGGEST_ALIGNMENT
        if opening is not None:
            start, stop = opening + 1, scope.stream.after(opening) - 1
            if scope.starts_type(start, stop):
                measured = scope.type_name(start, stop)
                text = f"_Alignof({scope.text.wording(start, stop)['text']})"
                wanted = SizeOf(measured, alignment=True, text=text, type=types.SIZE)
            else:
                wanted = expression(scope, start, stop)
        if earlier := self.alignment:
            text = f"({earlier.text}) > ({wanted.text})"
            test = Operation(">", (earlier, wanted), text=text)
            text += f" ? ({earlier.text}) : ({wanted.text})"
            wanted = Operation("?:", (test, earlier, wanted), text=text)
        self.alignment = wanted


@dataclass(frozen=True)
class Specifiers:
    type: Type
    annotations: Annotations
    start: int
    stop: int


def specifiers(scope: CScope, start: int, stop: int, members: MemberReader) -> Specifiers:
    stream, index, annotations = scope.stream, start, Annotations()
    basic: list[str] = []
    qualifiers: set[str] = set()
    named: Type | None = None
    while (index := annotations.read(scope, index)) < stop:
        word, following = stream.texts[index], index + 1
        if word in ("typeof", "_Atomic") and stream.at(following) == "(":
            following = stream.after(following)
            named = _type_of(scope, index + 2, following - 1)
            qualifiers.update(["atomic"] * (word == "_Atomic"))
        elif word in QUALIFIERS:
            qualifiers.add(QUALIFIERS[word])
        elif word in STORAGE:
            annotations.words.add(STORAGE[word])
        elif word in TAGGED:
            named, following = tagged(scope, index, members)
        elif word in types.BASIC_WORDS or (word in types.EXTENDED_WORDS and not scope.lookup(word)):
            basic.append(word)
        elif basic or named or not (named := _named_type(scope, index)):
            break
        index = following
    if index == start:
        raise CSyntaxError
    type_ = named or types.basic(basic)
    configurable = type_.configurable or bool(scope.text.variation(start, index))
    type_ = replace(type_, qualifiers=type_.qualifiers | qualifiers, configurable=configurable)
    return Specifiers(type_, annotations, start, index)


def _type_of(scope: CScope, start: int, stop: int) -> Type:
    if scope.starts_type(start, stop):
        return scope.type_name(start, stop)
    return expression(scope, start, stop).type


def _named_type(scope: CScope, index: int) -> Type | None:
    """A typedef, or an undeclared name where a type must be: its header may be missing."""
    word = scope.stream.texts[index]
    found = scope.lookup(word) if is_name(word) else False
    if isinstance(found, Type):
        return replace(found, configurable=True) if scope.has_rival(index) else found
    return Type("unknown", word) if found is None else None


def tagged(scope: CScope, start: int, members: MemberReader) -> tuple[Type, int]:
    """The struct, union or enum whose keyword is at `start`, and the index after it."""
    stream, annotations = scope.stream, Annotations()
    index = annotations.read(scope, start + 1)
    keyword, tag = stream.texts[start], stream.at(index) if is_name(stream.at(index)) else ""
    index += bool(tag)
    spelling = f"{keyword} {tag}".strip()
    if stream.at(index) != "{":
        return scope.tag(tag) or _incomplete(scope, tag, spelling), index
    stop = annotations.read(scope, stream.after(index))
    identity = f"#{start}"
    if identity not in scope.tags:
        body, span = (index + 1, stream.partner[index]), scope.text.span(start, stop)
        if keyword == "enum":
            scope.tags[identity] = types.UNKNOWN  # while its values are being read
            made = _enumeration(scope, *body, "packed" in annotations.words)
        else:
            record = Record(
                tag,
                cache(lambda: members(scope, *body)),
                union=keyword == "union",
                packed="packed" in annotations.words,
                packing=scope.packing(start),
                alignment=annotations.alignment,
                span=span,
            )
            made = Type("record", record=record)
        varies = bool(scope.text.variation(start, stop)) or scope.text.has_rival(
            tag, scope.text.arms(start), 0
        )
        made = replace(made, spelling=spelling, declared=span, configurable=varies)
        scope.tags[identity] = scope.tags[tag or identity] = made
        if scope.parent and made.record:
            made.record.load()  # now, while the names in it mean what they do here
    return scope.tags[identity], stop


def _incomplete(scope: CScope, tag: str, spelling: str) -> Type:
    if spelling.startswith("enum"):
        return Type("unknown", spelling)
    return Type("record", spelling, record=Record(tag, lambda: None, spelling.startswith("union")))


def _enumeration(scope: CScope, start: int, stop: int, packed: bool) -> Type:
    stream, values = scope.stream, []
    value: Expr = Constant(0, text="0", type=types.INT)
    for first, last in stream.split(",", start, stop):
        equals = stream.find(("=",), first, last)
        value = expression(scope, equals + 1, last) if equals < last else value
        name = stream.texts[first]
        values.append(number := integer_value(value))
        variable = Variable(
            name=name,
            key=f"{stream.source.path}:{first}",
            storage="constant",
            type=types.INT if number is None or abs(number) < 2**31 else types.basic(["long"]),
            initialiser=value,
            declaration=scope.text.span(first, last),
            name_span=scope.text.token_span(first),
            configurable=bool(scope.text.variation(start, last))
            or scope.text.has_rival(name, scope.text.arms(first), 0),
        )
        scope.declare(first, variable)
        value = _successor(variable, number)
    return _holder(values, packed)


def _successor(variable: Variable, number: int | None) -> Expr:
    text = f"{variable.name} + 1"
    if number is not None:
        return Constant(number + 1, text=text, type=types.INT)
    if isinstance(variable.initialiser, Unknown):
        return variable.initialiser
    operands = (Name(variable, text=variable.name), Constant(1, text="1"))
    return Operation("+", operands, text=text, type=types.INT)


def _holder(values: list[int | None], packed: bool) -> Type:
    """The integer type of an enumeration."""
    known = [value for value in values if value is not None]
    if packed and len(known) < len(values):
        return types.UNKNOWN
    signed = min(known, default=0) < 0
    bits = max(((~each if each < 0 else each).bit_length() for each in known), default=0) + signed
    size = next((each for each in (1, 2, 4)[0 if packed else 2 :] if bits <= 8 * each), 8)
    return Type("integer", size=size, qualifiers=frozenset(["enum", *["unsigned"] * (not signed)]))
