"""Give a Fortran procedure its extra dummy arguments, and keep its interface for other callers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from s2s.analysis import sizes
from s2s.analysis.fortran.symbols import Procedure, Scope
from s2s.analysis.frames import function_of
from s2s.analysis.model import Function
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import inner_style, require_always_declared, resolving, scope_of, span_of
from s2s.emit.layout import FortranStyle, untouched, verbatim
from s2s.parsers.fortran.units import ScopingUnit
from s2s.rewrites.call_chain.fortran import spell
from s2s.rewrites.call_chain.fortran.local_types import (
    hidden_type,
    lifted,
    local_type,
    statements_of,
)
from s2s.rewrites.call_chain.fortran.modules import export, lies_in, module_of
from s2s.rewrites.call_chain.fortran.specification import interface_part, unsaved
from s2s.rewrites.call_chain.fortran.spelling import Speller
from s2s.rewrites.call_chain.route import PassedArray, Route, Spelling, has_default_values

_PURITY = re.compile(r"\b(?:pure|impure|elemental)\s+", re.IGNORECASE)
_BINDING = re.compile(r"\s*\bbind\s*\([^)]*\)", re.IGNORECASE)
_NOT_FOR_DUMMIES = ("pointer", "allocatable", "equivalence", "data", "codimension", "cray pointee")


def edits(route: Route, function: Function) -> Iterator[Edit]:
    with resolving(function.header):
        scope = scope_of(route.project, function)
        _require_plain_procedure(route, function, scope)
        types: list[ScopingUnit] = []
        for array in route.owned(function):
            _require_plain_array(array, scope)
            if definition := local_type(scope.lookup(array.variable.name)):
                types.append(definition)
                yield from lifted(route.project, definition, scope)
            yield from _exported_type(route, array, scope)
        yield from _variant(route, function, scope)
        if function in route.entries:
            yield _entry(route, function, scope, types)
        for array in route.owned(function):
            if route.entries_sharing(array) and (module := _home_module(route, array)):
                yield from _home(route, array, module)


def heading(route: Route, function: Function, procedure: Procedure, extra: Sequence[str]) -> str:
    """The opening statement of the variant, made from that of a definition or an interface body."""
    header, text = procedure.header, procedure.place.statement.text
    start, end = header.name_span
    listed = text[slice(*header.dummies_span)].strip() if header.dummies_span else ""
    suffix = text[header.dummies_span[1] + 1 :] if header.dummies_span else text[end:]
    name = route.variant_name(function)
    needs_result = header.keyword == "function" and not re.search(r"(?i)\bresult\b", suffix)
    result = verbatim(text[start:end]) if needs_result and function in route.entries else None
    prefix, suffix = verbatim(_PURITY.sub("", text[:start])), verbatim(_BINDING.sub("", suffix))
    dummies = [*extra, verbatim(listed)] if listed else extra
    return spell.heading(prefix, name, dummies, suffix, result)


def dummies(route: Route, function: Function, at: Function | None) -> list[Spelling]:
    """The declarations of the extra dummy arguments: in the variant, or in an interface body."""
    passed = [each for each in route.carried(function) if each.owner is not at]
    # Automatic arrays may take turns in one place, which a compiler only expects of targets.
    may_overlap = not route.clones and sum(not each.is_static for each in passed) > 1
    arrays = [
        Speller(route.project, each.owner, at).declaration(
            each, each.name, ["target"] * may_overlap, _is_sized(route, each)
        )
        for each in passed
    ]
    return [*arrays, *(Spelling(spell.integer(name)) for name in route.integers[function])]


def interface(route: Route, function: Function, procedure: Procedure) -> str:
    """An interface block for the variant of an external procedure."""
    extra = dummies(route, function, None)
    names = [*(each.name for each in route.carried(function)), *route.integers[function]]
    opening = heading(route, function, procedure, names)
    part, keyword = interface_part(procedure.scope), procedure.header.keyword
    return spell.interface(opening, uses_of(extra), part, extra, keyword)


def uses_of(spellings: Sequence[Spelling]) -> list[str]:
    return list(dict.fromkeys(use for each in spellings for use in each.uses))


def _is_sized(route: Route, array: PassedArray) -> bool:
    return not route.clones and sizes.size_of(array.variable) is not None


def _exported_type(route: Route, array: PassedArray, scope: Scope) -> list[Edit]:
    name = hidden_type(route.project, scope.lookup(array.variable.name))
    module = module_of(scope.unit)
    users = map(function_of, route.carriers(array))
    if name and module and not all(lies_in(scope_of(route.project, f), module) for f in users):
        return export(route.project, module, name)
    return []


def _variant(route: Route, function: Function, scope: Scope) -> Iterator[Edit]:
    unit, procedure = scope.unit, scope.procedure
    assert procedure
    opening = heading(route, function, procedure, route.parameters(function))
    editor = Editor(route.project)
    edit = editor.replace(span_of(unit.file, procedure.place.statement), opening)
    yield replace(edit, changes_signature=True)
    extra = dummies(route, function, function)
    fresh = [a for a in route.owned(function) if not a.is_static and has_default_values(a.variable)]
    added = [*(each.text for each in extra), *(spell.reset(a.variable.name) for a in fresh)]
    yield from editor.need_declaration(unit, "".join(added), uses_of(extra))
    yield from unsaved(editor, [scope.lookup(each.variable.name) for each in route.owned(function)])
    own_name = re.compile(rf"(?<=[\s(,]){function.name}(?=\s*(?:[,)]|$))", re.IGNORECASE)
    directives = (each for each in unit.body if each.statement.kind == "omp")
    for place in (*directives, unit.end) if function in route.entries else ():
        assert place
        is_end = place is unit.end
        if is_end or place.statement.text.lower().startswith("declare"):
            text, count = own_name.subn(route.variant_name(function), place.statement.text)
            if count:
                lines = verbatim(text) if is_end else common.directive("fortran", verbatim(text))
                yield editor.replace(span_of(place.file, place.statement), lines)


def _entry(
    route: Route, function: Function, scope: Scope, lifted_types: Sequence[ScopingUnit]
) -> Edit:
    unit, procedure = scope.unit, scope.procedure
    assert procedure
    assert unit.end
    first, last = procedure.place.statement, unit.end.statement
    style, editor = FortranStyle.at(unit.file, first), Editor(route.project)
    span = span_of(unit.file, first, last)
    if route.clones:
        return editor.after(span, spell.clone(style.original(first, last)))
    rooms = [_room(route, array, function) for array in route.carried(function)]
    arguments = [*(_room_name(route, each) for each in route.carried(function)), *procedure.dummies]
    moved = [each for definition in lifted_types for each in statements_of(definition)]
    body = spell.entry_body(
        uses=uses_of(rooms),
        part=interface_part(scope, moved),
        rooms=rooms,
        interface="" if unit.parent else interface(route, function, procedure),
        result=procedure.result and procedure.result.name,
        variant=route.variant_name(function),
        arguments=arguments,
    )
    lines = untouched(inner_style(route.project, unit).lay_out(body))
    return editor.after(span, spell.entry(style.original(first, first), lines, verbatim(last.text)))


def _room_name(route: Route, array: PassedArray) -> str:
    return route.home_name(array) if route.entries_sharing(array) else array.name


def _room(route: Route, array: PassedArray, entry: Function) -> Spelling:
    """The entry's own array, or its view of the one that several entries share."""
    speller, name = Speller(route.project, array.owner, entry), _room_name(route, array)
    if not route.entries_sharing(array):
        return speller.declaration(array, name, ["save"] * array.is_static)
    if not (module := _home_module(route, array)):
        own = speller.declaration(array, name)
        return Spelling(
            own.text + spell.common(route.names.of(array.span, "common"), name), own.uses
        )
    if module_of(scope_of(route.project, entry).unit) is module:
        return Spelling("")
    return Spelling("", (spell.use(module.name, name, None),))


def _home_module(route: Route, array: PassedArray) -> ScopingUnit | None:
    """None if an external procedure is involved: a `use` there could upset the build's order."""
    chain = (each for each in route.carriers(array) if isinstance(each, Function))
    modules = [module_of(scope_of(route.project, each).unit) for each in (array.owner, *chain)]
    if all(each and each.kind == "module" for each in modules):
        return modules[0]
    record = array.variable.type.element.record
    if record:
        cause = f"external procedures would have to share `{array.variable.name}`, of derived type"
        raise Refusal(cause, "put them in modules", array.span)
    return None


def _home(route: Route, array: PassedArray, module: ScopingUnit) -> Iterator[Edit]:
    scope, name = scope_of(route.project, array.owner).host, route.home_name(array)
    own = Speller(route.project, array.owner, scope).declaration(array, name, ["save"])
    lines = own.text + spell.on_device(name)
    yield from Editor(route.project).need_declaration(module, lines, own.uses)
    yield from export(route.project, module, name)


def _require_plain_procedure(route: Route, function: Function, scope: Scope) -> None:
    if cause := _oddity(route, function, scope):
        raise Refusal(f"`{function.name}` {cause}", "pass the array by hand", function.header)


def _oddity(route: Route, function: Function, scope: Scope) -> str | None:
    unit, procedure = scope.unit, scope.procedure
    if not procedure or unit.kind == "module procedure" or "module" in procedure.header.prefixes:
        return "is a separate module procedure"
    if unit.entries:
        return "has an ENTRY statement"
    if len(unit.headers) > 1 or not unit.end or unit.end.file is not unit.file:
        return "has a heading or an end that depends on the preprocessor"
    if route.clones or function not in route.entries:
        return None
    if procedure.pure or procedure.elemental:
        return "is pure, and could not write to an array that is passed in"
    if "*" in procedure.dummies or (procedure.result and procedure.result.has("pointer")):
        return "has alternate returns or a pointer result"
    return None


def _require_plain_array(array: PassedArray, scope: Scope) -> None:
    require_always_declared(scope, array.variable.name, array.span)
    symbol = scope.find(array.variable.name)
    derived = symbol.type.derived if symbol and symbol.type else None
    if not symbol or next(array.owner.ancestors(array.statement)) is not array.owner.body:
        cause, cure = "is declared in a block", "declare it in the procedure"
    elif found := [each for each in _NOT_FOR_DUMMIES if symbol.has(each)]:
        cause, cure = (
            f"has the property `{found[0]}`, which a dummy argument would not keep",
            "use a plain array",
        )
    elif symbol.initial:
        cause, cure = "has an initial value", "assign to it instead"
    elif derived and not derived.is_plain:
        cause, cure = "has allocatable components or a finaliser", "use a type without"
    else:
        return
    raise Refusal(f"`{array.variable.name}` {cause}", cure, array.span)
