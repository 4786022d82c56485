"""Read one specification statement.

fparser reads those that `plain_statements` lists. The others are read here: an edit needs the
columns of what they declare, and fparser rejects F2018 forms and a list of bindings.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Literal as OneOf

from s2s.options import Form
from s2s.parsers.fortran import plain_statements
from s2s.parsers.fortran.declarations import (
    Declaration,
    Entity,
    Implicit,
    Record,
    TypeSpec,
    UseStatement,
)
from s2s.parsers.fortran.expressions import RELATIONS
from s2s.parsers.fortran.outline import (
    GROUP,
    LIST,
    NAME,
    SUBSTITUTED,
    inside,
    outline,
    split,
    split_spans,
    squeezed,
)
from s2s.parsers.fortran.syntax import FortranSyntaxError

Role = OneOf["specification", "assignment", "executable", "unknown"]

_ATTRIBUTES = (
    "allocatable|asynchronous|bind|codimension|contiguous|dimension|external|intent|intrinsic|"
    "optional|parameter|pointer|private|protected|public|save|target|value|volatile|automatic|static"
)
_OTHER_ATTRIBUTES = (
    "kind|len|pass|nopass|deferred|non_overridable|device|managed|pinned|constant|shared"
)
_TYPES = r"integer|real|complex|logical|character|double\s*precision|double\s*complex|byte"
_SPECIFICATION = (
    f"{_TYPES}|type|class|{_ATTRIBUTES}|use|import|implicit|common|equivalence|data|namelist|"
    "enumerator|enum|procedure|module|generic|final|sequence|interface|abstract"
)
_EXECUTABLE = (
    "allocate|assign|associate|backspace|block|call|case|change|close|contains|continue|critical|"
    "cycle|deallocate|do|else|end|entry|error|event|exit|fail|flush|forall|form|format|go|if|inquire|"
    "lock|nullify|open|pause|print|rank|read|return|rewind|select|stop|sync|unlock|wait|where|write"
)
_JOINED = "if|do|where|forall|select|case|type|rank|to|at|stop|file|while|block|associate"
_ROLE = re.compile(rf"(?:({_SPECIFICATION})|(?:{_EXECUTABLE})(?:{_JOINED})?)\b|{NAME}\s*:(?!:)")
_GLUED_ROLE = re.compile(rf"({_SPECIFICATION})|{_EXECUTABLE}")
# Fixed form needs no blank after a keyword.
_GLUED_KEYWORD = re.compile(rf"(?:{_ATTRIBUTES}|import|enumerator|procedure)(?=[a-z])")
_ASSIGNMENT = re.compile(rf"{NAME}\s*(?:(?:{GROUP}|{LIST}|%\s*{NAME})\s*)*=")
LENGTH = rf"\*\s*(?P<star>\d+|{GROUP})"
TYPE = re.compile(
    rf"(?P<base>{_TYPES}|(?:type|class)(?=\s*\()|\x01+(?=[\s,:(]))\s*(?:(?P<of>{GROUP})|{LENGTH})?"
)
_ENTITY = re.compile(
    rf"(?P<name>{NAME})\s*(?P<shape>{GROUP})?\s*(?P<coshape>{LIST})?\s*(?:{LENGTH})?"
    rf"\s*(?P<late>{GROUP})?\s*(?:=>?(?P<initial>.+)|(?P<values>/\x00*/))?",
    re.DOTALL,
)
_GENERIC = re.compile(rf"(?:operator|assignment|read|write)\s*{GROUP}")


def role_of(text: str, form: Form) -> Role:
    """Which part of a unit a statement belongs to. "unknown" is most likely a macro."""
    flat = outline(text)
    if _ASSIGNMENT.match(flat):
        return "assignment"
    match = _ROLE.match(flat)
    if not match and form == "fixed" and not re.match(r"(?!double)\w+\s+\w", flat):
        match = _GLUED_ROLE.match(flat)
    if not match:
        return "specification" if "::" in flat else "unknown"
    return "specification" if match[1] else "executable"


@lru_cache(maxsize=16384)
def read_specification(text: str) -> Record:
    """Raises FortranSyntaxError if it is none, or has a macro where a keyword should be."""
    flat = outline(text)
    for pattern, reader in _readers():
        if match := pattern.match(flat):
            return reader(text, match)
    if glued := _GLUED_KEYWORD.match(flat):
        return without_spans(read_specification(f"{glued[0]} {text[glued.end() :]}"))
    raise FortranSyntaxError(text)


def without_spans(record: Record) -> Record:
    """For a record that was read from something else than the statement's own text."""
    if not isinstance(record, Declaration):
        return record
    return replace(record, entities=tuple(replace(each, span=None) for each in record.entities))


def read_type(text: str) -> TypeSpec:
    """A type as TYPE IS, an array constructor or FORALL spells it."""
    text = text.strip()
    if match := TYPE.fullmatch(outline(text)):
        return matched_type(text, match)
    return TypeSpec("derived", name=text.partition("(")[0].strip().lower())


def with_length(spec: TypeSpec, length: str | None) -> TypeSpec:
    """The type that `*length` makes of it."""
    if length is None:
        return spec
    if spec.base == "character":
        return replace(spec, length=length)
    halved = spec.base == "complex" and length.isdigit()
    return replace(spec, kind=str(int(length) // 2) if halved else length)


def key_word(name: str) -> str:
    """The word by which a name, `operator(+)` or `/block/` is indexed."""
    return name.strip("/").partition("(")[0]


def generic_name(text: str) -> str:
    """One spelling for each name, operator or common block."""
    name = squeezed(text).lower()
    operator = name.removeprefix("operator(").removesuffix(")")
    return f"operator({RELATIONS[operator]})" if operator in RELATIONS else name


def read_directive_list(text: str) -> Declaration | None:
    """An OpenMP directive that gives its list an attribute."""
    match = re.match(r"\s*(threadprivate|groupprivate|declare\s*target)", text, re.I)
    if not match:
        return None
    keyword = "declare target" if match[1][0] in "dD" else match[1].lower()
    lists = re.findall(r"(\w*)\s*\(([^()]*)\)", text[match.end() :].lower())
    named = [names for clause, names in lists if clause in ("", "to", "enter", "link", "local")]
    entities = tuple(Entity(squeezed(name)) for names in named for name in split(names))
    return Declaration(keyword, entities, attributes=frozenset({keyword}))


@cache
def _readers() -> list[tuple[re.Pattern[str], Callable[[str, re.Match[str]], Record]]]:
    bindings = rf"(?:module\s*)?(procedure|generic|final|enumerator)\b\s*({GROUP})?"
    return [
        (TYPE, _type_declaration),
        (re.compile(r"use\b"), _use),
        (re.compile(r"import\b\s*(?:,\s*(none|only\s*:))?"), _import),
        (re.compile(r"implicit\b\s*"), _implicit),
        (re.compile(r"(parameter|pointer)\s*(?=\()"), _bracketed),
        (re.compile(r"equivalence\b"), _equivalence),
        (re.compile(r"common\b"), _common),
        (re.compile(r"namelist\b"), _namelist),
        (re.compile(r"data\b"), _data),
        (re.compile(bindings), _bindings),
        (re.compile(rf"({_ATTRIBUTES}|sequence)\b\s*({GROUP})?\s*(?:::)?"), _attribute_statement),
        (re.compile(rf"{NAME}\s*(?:{GROUP})?(?=\s*(?:,.*)?::)"), _type_declaration),
    ]


def matched_length(text: str, match: re.Match[str]) -> str | None:
    star = match["star"]
    return inside(text, match, "star") if star and star[0] == "(" else star


def matched_type(text: str, match: re.Match[str]) -> TypeSpec:
    base, selector = squeezed(match["base"]), (inside(text, match, "of") or "").strip()
    if base in ("type", "class"):
        unknown = selector == "*" or SUBSTITUTED in outline(selector)
        spec = TypeSpec("unknown") if unknown else read_type(selector)
        return replace(spec, polymorphic=base == "class")
    if base[0] == SUBSTITUTED:
        return TypeSpec("unknown")
    if double := {"doubleprecision": "real", "doublecomplex": "complex"}.get(base):
        return TypeSpec(double, "8", is_double=True)
    if base == "byte":
        return TypeSpec("integer", "1")
    given = {}
    order = ("len", "kind") if base == "character" else ("kind",)
    for default, item in zip(order, split(selector), strict=False):
        named = re.match(r"(len|kind)\s*=\s*", item, re.I)
        given[named[1].lower() if named else default] = item[named.end() :] if named else item
    return with_length(
        TypeSpec(base, given.get("kind"), given.get("len")), matched_length(text, match)
    )


def _type_declaration(text: str, match: re.Match[str]) -> Declaration:
    spec = matched_type(text, match) if match.re is TYPE else TypeSpec("unknown")
    start = match.end()
    if match[0][-1].isalpha() and re.match(r"[\w$]", text[start:]):
        raise FortranSyntaxError(text)
    declaration, start = _with_attributes(Declaration("type", (), spec), text, start)
    return replace(declaration, entities=_entities(text, start))


def _with_attributes(declaration: Declaration, text: str, start: int) -> tuple[Declaration, int]:
    """Reads `, attribute, ... ::`, and says where the entities start."""
    flat = outline(text)
    end = flat.find("::", start)
    if end < 0:
        return declaration, start + flat.startswith(",", start)
    first, *items = split(text[start:end]) or [""]
    attributes, shape, passed = set(), None, None
    for item in items:
        pattern = rf"({_ATTRIBUTES}|{_OTHER_ATTRIBUTES})\s*({GROUP}|{LIST})?"
        match = re.fullmatch(pattern, outline(item))
        if not match:
            raise FortranSyntaxError(text)
        argument = inside(item, match, 2)
        attributes.add(_attribute(match[1], argument))
        shape = argument if match[1] == "dimension" else shape
        passed = squeezed(argument).lower() if match[1] == "pass" and argument else passed
    if first:
        raise FortranSyntaxError(text)
    attributes.discard("dimension")
    return replace(
        declaration, attributes=frozenset(attributes), shape=shape, passed=passed
    ), end + 2


def _attribute(keyword: str, argument: str | None) -> str:
    if keyword == "intent":
        return f"intent({squeezed(argument or '').lower()})"
    return "save" if keyword == "static" else keyword


def _entities(text: str, start: int) -> tuple[Entity, ...]:
    flat = outline(text)
    if "/" in flat and "=" not in flat:  # the old `a(2) /1, 2/`
        flat = re.sub(r"/([^/]*)/", lambda values: f"/{chr(0) * len(values[1])}/", flat)
    entities = []
    for first, last in split_spans(flat, start):
        match = _ENTITY.fullmatch(flat, first, last)
        if not match:
            raise FortranSyntaxError(text)
        initial = "initial" if match["initial"] else "values" if match["values"] else None
        entity = Entity(
            text[first : match.end("name")].lower(),
            (first, last),
            inside(text, match, "shape" if match["shape"] else "late"),
            matched_length(text, match),
            text[slice(*match.span(initial))].strip() if initial else None,
            bool(match["coshape"]),
        )
        entities.append(entity)
    return tuple(entities)


def _attribute_statement(text: str, match: re.Match[str]) -> Declaration:
    entities: list[Entity] = []
    for first, last in split_spans(text, match.end()) if text[match.end() :].strip() else ():
        item = text[first:last]
        if item.startswith("/") or _GENERIC.fullmatch(outline(item)):
            entities.append(Entity(generic_name(item), (first, last)))
        else:
            entities.append(replace(_entities(item, 0)[0], span=(first, last)))
    attributes = {_attribute(match[1], inside(text, match, 2))} - {"dimension"}
    return Declaration(match[1], tuple(entities), attributes=frozenset(attributes))


def _bracketed(text: str, match: re.Match[str]) -> Declaration:
    """PARAMETER and the Cray POINTER statement."""
    keyword = match[1]
    entities: list[Entity] = []
    for first, last in split_spans(text, match.end()):
        if not re.fullmatch(GROUP, outline(text[first:last])):
            raise FortranSyntaxError(text)
        inner = " " * (first + 1) + text[first + 1 : last - 1]
        members = _entities(inner, first + 1)
        if keyword == "pointer":
            members = tuple(replace(each, group=members[0].name) for each in members)
        entities += members
    if keyword == "pointer":
        return Declaration("cray pointer", tuple(entities))
    return Declaration(keyword, tuple(entities), attributes=frozenset({keyword}))


def _equivalence(text: str, match: re.Match[str]) -> Declaration:
    sets = enumerate(plain_statements.equivalence_sets(text))
    entities = tuple(Entity(name, group=str(number)) for number, names in sets for name in names)
    return Declaration("equivalence", entities, attributes=frozenset({"equivalence"}))


def _common(text: str, match: re.Match[str]) -> Declaration:
    members = plain_statements.common_members(text)
    entities = tuple(Entity(name, shape=shape, group=block) for block, name, shape in members)
    return Declaration("common", entities)


def _namelist(text: str, match: re.Match[str]) -> Declaration:
    entities = tuple(map(Entity, plain_statements.namelist_members(text)))
    return Declaration("namelist", entities, attributes=frozenset({"namelist"}))


def _data(text: str, match: re.Match[str]) -> Declaration:
    """The values are passed over: they may be thousands, or Hollerith constants."""
    lists = (each.removeprefix(",").strip() for each in split(text[match.end() :], "/")[::2])
    names = (name for each in lists if each for name in plain_statements.data_objects(each))
    return Declaration("data", tuple(map(Entity, names)), attributes=frozenset({"data"}))


def _bindings(text: str, match: re.Match[str]) -> Declaration:
    """PROCEDURE in all its uses, GENERIC, FINAL and ENUMERATOR."""
    interface = inside(text, match, 2)
    bare = Declaration(match[1], (), interface=interface and interface.strip().lower())
    declaration, start = _with_attributes(bare, text, match.end())
    if match[1] == "generic":
        name, _, targets = text[start:].rpartition("=>")
        entity = Entity(generic_name(name), targets=tuple(split(squeezed(targets).lower())))
        return replace(declaration, entities=(entity,))
    if interface and TYPE.fullmatch(outline(interface.strip())):
        declaration = replace(declaration, type=read_type(interface), interface=None)
    entities = _entities(text, start)
    if match[1] == "procedure" and interface is None:
        entities = tuple(
            Entity(each.name, each.span, targets=((each.initial or each.name).lower(),))
            for each in entities
        )
    return replace(declaration, entities=entities)


def _use(text: str, match: re.Match[str]) -> UseStatement:
    module, is_intrinsic, only, listed = plain_statements.use(text)
    names = tuple((generic_name(local), generic_name(remote)) for local, remote in listed)
    return UseStatement(module.lower(), only, names, is_intrinsic)


def _import(text: str, match: re.Match[str]) -> UseStatement:
    names = [generic_name(each) for each in split(text[match.end() :].replace("::", ""))]
    return UseStatement("", bool(match[1]), tuple(zip(names, names, strict=True)))


def _implicit(text: str, match: re.Match[str]) -> Implicit | Declaration:
    rest = text[match.end() :]
    if squeezed(rest).lower() == "none(external)":
        return Declaration("implicit", ())
    if re.match(r"none\b", rest, re.I):
        return Implicit()
    letters = []
    for spec, first, last in plain_statements.implicit_ranges(text):
        letters += [(chr(code), read_type(spec)) for code in range(ord(first), ord(last) + 1)]
    return Implicit(tuple(letters))
