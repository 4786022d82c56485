"""C declarations: the variables, functions and typedefs that they bring into a scope."""

from __future__ import annotations

from dataclasses import dataclass, replace

from s2s.analysis.c import types
from s2s.analysis.c.expressions import expression, initialiser
from s2s.analysis.c.scope import CScope
from s2s.analysis.c.specifiers import Annotations, Specifiers, specifiers
from s2s.analysis.c.types import KEYWORDS, QUALIFIERS
from s2s.analysis.model import Dimension, Expr, FunctionName, Operation, Type, Variable
from s2s.analysis.model.data import Storage
from s2s.parsers.c.grammar import CSyntaxError, declarator_shape, placeholder, position_of
from s2s.parsers.c.scanner import is_name
from s2s.parsers.c.stream import PRAGMA


@dataclass(frozen=True)
class Declarator:
    type: Type
    name: int | None  # the index of its token
    parameter_list: int | None  # of a function: the index of its parenthesis
    annotations: Annotations
    start: int
    stop: int


def declaration(scope: CScope, start: int, stop: int) -> list[Variable]:
    """Declare all that a range without its `;` names, and return the variables."""
    stream, variables = scope.stream, []
    if stream.texts[start] == "_Static_assert":
        return []
    shared = read_specifiers(scope, start, stop)
    for first, last in stream.split(",", shared.stop, stop):
        equals = stream.find(("=",), first, last)
        each = declarator(scope, shared, first, equals)
        if each.name is None:
            raise CSyntaxError
        if "typedef" in each.annotations.words:
            scope.declare(each.name, _typedef(scope, each, stream.texts[each.name], start, stop))
        elif each.type.kind == "function":
            scope.declare(each.name, function_name(scope, each))
        else:
            variable = _variable(scope, shared, each, _storage(scope, each), stop + 1)
            if equals < last or not _adds_nothing(scope, variable):
                scope.declare(each.name, variable)  # its initialiser may name it
            if equals < last:
                variable = _initialised(variable, initialiser(scope, equals + 1, last))
                scope.declare(each.name, variable)
            variables.append(variable)
    return variables


def _adds_nothing(scope: CScope, variable: Variable) -> bool:
    """Whether a global without an initialiser is declared again after its definition."""
    earlier = scope.names.get(variable.name)
    if not isinstance(earlier, Variable) or earlier != variable:
        return False
    return "extern" in variable.attributes - earlier.attributes or earlier.initialiser is not None


def read_specifiers(scope: CScope, start: int, stop: int) -> Specifiers:
    return specifiers(scope, start, stop, members)


def parameter(scope: CScope, start: int, stop: int) -> tuple[Type, Variable]:
    """The type as it is written, and the parameter that it makes."""
    shared = read_specifiers(scope, start, stop)
    each = declarator(scope, shared, shared.stop, stop)
    adjusted = replace(each, type=types.decayed(each.type))
    variable = _variable(scope, shared, adjusted, "parameter", stop)
    if each.name is not None:
        scope.declare(each.name, variable)
    return each.type, variable


def type_name(scope: CScope, start: int, stop: int) -> Type:
    return parameter(scope, start, stop)[0]


def parameters(scope: CScope, opening: int) -> tuple[Variable, ...]:
    ranges = scope.stream.split(",", opening + 1, scope.stream.partner[opening])
    found = (parameter(scope, *each)[1] for each in ranges if scope.stream.at(each[0]) != "...")
    return tuple(each for each in found if each.type.kind != "void")


def members(scope: CScope, start: int, stop: int) -> tuple[Variable, ...] | None:
    stream, found = scope.stream, []
    try:
        for first, last in stream.split(";", start, stop):
            if stream.at(first) == PRAGMA:
                return None  # it may change the layout
            if first == last or stream.at(first) == "_Static_assert":
                continue
            shared = read_specifiers(scope, first, last)
            record = shared.type.record
            anonymous = [(last, last)] if record and not record.name else []
            for left, right in stream.split(",", shared.stop, last) or anonymous:
                colon = stream.find((":",), left, right)
                each = declarator(scope, shared, left, colon)
                end = stream.find(("__attribute__",), colon, right)
                each.annotations.read(scope, end)
                bits = expression(scope, colon + 1, end) if colon < right else None
                found.append(replace(_variable(scope, shared, each, "member", last + 1), bits=bits))
    except CSyntaxError:
        return None
    return tuple(found)


def declarator(scope: CScope, shared: Specifiers, start: int, stop: int) -> Declarator:
    annotations = replace(shared.annotations, words=set(shared.annotations.words))
    words, name = _outline(scope, annotations, start, stop)
    type_, parameter_list, layers = shared.type, None, []
    node = declarator_shape(words) if len(words) > (name is not None) else None
    while node and (kind := type(node).__name__) != "TypeDecl":
        layers.append((kind, node))
        node = node.type
    for kind, node in reversed(layers):
        parameter_list = None
        if kind == "PtrDecl":
            type_ = types.pointer_to(type_, frozenset(QUALIFIERS[each] for each in node.quals))
        elif kind == "ArrayDecl":
            type_ = _array(scope, type_, start + position_of(node.dim.name))
        elif node.args:
            parameter_list = start + position_of(node.args.params[0].name)
            type_ = _function(scope, type_, parameter_list)
        else:
            raise CSyntaxError
    if "retyped" in annotations.words:
        type_ = Type("unknown", type_.spelling)
    if scope.text.variation(start, stop):
        type_ = replace(type_, configurable=True)
    return Declarator(type_, name, parameter_list, annotations, start, stop)


def _outline(
    scope: CScope, annotations: Annotations, start: int, stop: int
) -> tuple[list[str], int | None]:
    """A declarator with placeholders for its name, dimensions and parameter lists."""
    stream, index, name = scope.stream, start, None
    words: list[str] = []
    while (index := annotations.read(scope, index)) < stop:
        word, here = stream.texts[index], placeholder(index - start)
        follows_name = bool(words) and words[-1] not in ("*", "(", *QUALIFIERS)
        if word == "[":
            words += ["[", here, "]"]
        elif word == "(" and (
            follows_name or stream.at(index + 1) == ")" or _starts_parameter(scope, index + 1)
        ):
            words += ["(", "int", here, ")"]
        elif word in ("(", ")", "*", *QUALIFIERS):
            words.append(word)
            index += 1
            continue
        elif is_name(word) and name is None and word not in KEYWORDS:
            words.append("name")
            name = index
        else:
            raise CSyntaxError
        index = stream.after(index)
    return words, name


def _starts_parameter(scope: CScope, index: int) -> bool:
    word = scope.stream.at(index)
    return word != "__attribute__" and (word in KEYWORDS or isinstance(scope.lookup(word), Type))


def _array(scope: CScope, element: Type, opening: int) -> Type:
    stream, start, qualifiers = scope.stream, opening + 1, set()
    while (word := stream.at(start)) in (*QUALIFIERS, "static"):
        qualifiers.update([QUALIFIERS[word]] if word != "static" else [])
        start += 1
    stop = stream.after(opening) - 1
    extent = expression(scope, start, stop) if stream.texts[start:stop] not in ([], ["*"]) else None
    return Type(
        "array",
        target=element,
        dimensions=(Dimension(extent=extent),),
        qualifiers=frozenset(qualifiers),
        configurable=element.configurable,
    )


def _function(scope: CScope, result: Type, opening: int) -> Type:
    closing = scope.stream.after(opening) - 1
    declared = tuple(each.type for each in parameters(scope.inner(), opening))
    return Type(
        "function",
        target=result,
        parameters=declared if closing > opening + 1 else None,
        qualifiers=frozenset(["variadic"] * (scope.stream.at(closing - 1) == "...")),
    )


def _typedef(scope: CScope, each: Declarator, name: str, start: int, stop: int) -> Type:
    alignment = each.annotations.alignment or each.type.alignment
    span = scope.text.span(start, stop + 1)
    return replace(each.type, spelling=name, alignment=alignment, declared=span)


def function_name(scope: CScope, each: Declarator) -> FunctionName:
    assert each.name is not None
    name = scope.stream.texts[each.name]
    earlier = scope.lookup(name)
    words = each.annotations.words | (
        earlier.attributes if isinstance(earlier, FunctionName) else set()
    )
    words |= scope.openmp_attributes(name, each.name)
    if scope.stream.origins[each.name].kind == "include":
        words.add("system")
    key = f"{scope.stream.source.path}::{name}" if "static" in words else name
    return FunctionName(name, key, frozenset(words), text=name, type=each.type)


def _storage(scope: CScope, each: Declarator) -> Storage:
    if not scope.parent or "extern" in each.annotations.words:
        return "global"
    return "static" if "static" in each.annotations.words else "automatic"


def _variable(
    scope: CScope, shared: Specifiers, each: Declarator, storage: Storage, stop: int
) -> Variable:
    text, path = scope.text, scope.stream.source.path
    name = "" if each.name is None else scope.stream.texts[each.name]
    attributes, key = frozenset(each.annotations.words), f"{path}:{each.start}"
    if storage == "global":
        attributes |= scope.openmp_attributes(name, each.start)
        key = f"{path}::{name}" if "static" in attributes else name
        earlier = scope.lookup(name)
        if isinstance(earlier, Variable) and earlier.storage == "global":
            key, attributes = earlier.key, attributes | (earlier.attributes - {"extern"})
    return Variable(
        name=name,
        key=key,
        storage=storage,
        type=each.type,
        attributes=attributes,
        alignment=each.annotations.alignment,
        declaration=text.span(shared.start, stop),
        specifiers=text.span(shared.start, shared.stop),
        declarator=text.span(each.start, each.stop),
        name_span=None if each.name is None else text.token_span(each.name),
        configurable=each.type.configurable or text.has_rival(name, text.arms(shared.start), 0),
    )


def _initialised(variable: Variable, value: Expr) -> Variable:
    """With its initialiser, which gives the extent of `int a[] = {1, 2}` where that is plain."""
    type_ = variable.type
    is_open = type_.kind == "array" and not type_.dimensions[0].extent
    if is_open and type_.target and value.type.kind == "array":
        items = value.operands if isinstance(value, Operation) else ()
        if all(_fills_one(each, type_.target) for each in items):
            type_ = replace(type_, dimensions=value.type.dimensions)
    return replace(variable, type=type_, initialiser=value)


def _fills_one(item: Expr, element: Type) -> bool:
    """Whether an item of an initialiser list is one element: braces may have been left out."""
    if isinstance(item, Operation) and item.operator == "{}":
        return True
    if element.kind in ("array", "record", "unknown"):
        return False
    return element.kind == "pointer" or item.type.kind != "array"
