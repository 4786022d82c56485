"""Give a C function its extra parameters, and keep its old signature for other callers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.frames import function_of
from s2s.analysis.model import Function, Prototype, Span
from s2s.analysis.program import Program
from s2s.analysis.refusal import Refusal
from s2s.emit.c import pragma_before
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit, spliced
from s2s.emit.layout import untouched
from s2s.parsers.c.scanner import code_in
from s2s.parsers.source import split_lines
from s2s.rewrites.call_chain.c import cxx, spell
from s2s.rewrites.call_chain.c.arrays import relocate
from s2s.rewrites.call_chain.c.headers import allocators_for
from s2s.rewrites.call_chain.c.spelling import storage
from s2s.rewrites.call_chain.route import PassedArray, Route

# These count parameters, promise that no memory is written, or tie something to the name.
_BINDING_WORDS = {
    "pure", "format", "alloc_size", "alloc_align", "access", "constructor", "destructor",
    "weak", "alias", "asm",
}  # fmt: skip
_BINDING_FORM = re.compile(r"[(,]const[,)]|nonnull\(")


def edits(route: Route, function: Function) -> Iterator[Edit]:
    _require_plain_signature(route, function)
    yield from _signature(route, function, function)
    for prototype in route.project.analysis(Program).prototypes(function):
        if function not in route.entries:
            _require_editable(route, function, prototype)
            yield from _signature(route, function, prototype)
        elif can_follow(route, prototype):
            text = variant_prototype(route, function, prototype)
            yield Editor(route.project).after(prototype.span, text)
    owned = route.owned(function)
    room = {each.variable: size for each in owned if (size := _room(route, each))}
    addresses = {each.variable: route.local_name(function, each) for each in owned}
    yield from relocate(route.project, function, addresses, room)
    if function in route.entries:
        yield from _entry(route, function)


def can_follow(route: Route, prototype: Prototype) -> bool:
    """Whether the variant's prototype can be put beside it."""
    is_written_out = prototype.name_span and prototype.parameter_list
    return bool(is_written_out) and prototype.span.path in route.project.sources


def variant_prototype(route: Route, function: Function, model: Function | Prototype) -> str:
    return spell.prototype(untouched(_heading(model, list(_signature(route, function, model)))))


def entry_prototype(function: Function) -> str:
    return spell.prototype(untouched(_heading(function, [], ";")))


def _heading(model: Function | Prototype, edits: list[Edit], ending: str = ";") -> str:
    span = model.header if isinstance(model, Function) else model.span
    tokens = [token for token in code_in(span) if token.text != ";"]
    indent = span.source.text[span.source.line_start(span.start) : span.start]
    text = spliced(Span(span.source, span.start, tokens[-1].end), edits)
    return indent * indent.isspace() + text + ending


def _signature(route: Route, function: Function, model: Function | Prototype) -> Iterator[Edit]:
    name, listed = model.name_span, model.parameter_list
    assert name
    assert listed
    yield Edit(name.path, name.start, name.end, route.variant_name(function))
    pointers = [route.local_name(function, each) for each in route.carried(function)]
    extra = spell.parameters(pointers, route.integers[function])
    tokens = code_in(listed)
    if [token.text for token in tokens] in ([], ["void"]):
        if not function.parameters:  # else `f()`, which leaves the parameters open
            yield Edit(listed.path, listed.start, listed.end, extra)
    else:
        yield Edit(listed.path, tokens[0].start, tokens[0].start, f"{extra}, ")


def _room(route: Route, array: PassedArray) -> int | None:
    """The size at which some caller declares it, if that caller cannot see its type."""
    if route.clones:
        return None
    homes = {function_of(each): None for each in route.carriers(array) if _declares(route, each)}
    rooms = (storage(route.project, array, each) for each in homes)
    return next((each.size for each in rooms if not each.parts), None)


def _declares(route: Route, holder: Kernel | Function) -> bool:
    return isinstance(holder, Kernel) or holder in route.entries


def _entry(route: Route, function: Function) -> Iterator[Edit]:
    name = route.variant_name(function)
    if any(token.text == function.name for token in code_in(function.body.span)) or any(
        site.indirect and site.caller is function for site in route.sites
    ):
        yield Editor(route.project).above(function, entry_prototype(function))
    is_idle = _may_be_unused(route, function)
    if route.clones:
        is_static = "static" in function.attributes
        text = spell.clone(untouched(function.span.text), None if is_static else name, is_idle)
    else:
        text = _forwarding(route, function, is_idle)
        if any(_stays_per_team(route, each) for each in route.owned(function)):
            yield from allocators_for(route.project, function)
    yield Editor(route.project).after(function.span, text)


def _may_be_unused(route: Route, function: Function) -> bool:
    """Whether only other builds call a static function by its old name."""
    graph = route.project.analysis(CallGraph)
    seen = [site for site in graph.callers(function) if site.call]
    is_in_a_table = graph.address_taken(function) and len(seen) == len(graph.callers(function))
    if function.public or "inline" in function.attributes or is_in_a_table:
        return False
    return all(
        (site.kernel or site.caller) in route.loads
        and (site.kernel or not (route.clones and site.caller in route.entries))
        for site in seen
    )


def _forwarding(route: Route, function: Function, is_idle: bool) -> str:
    homes, locals_, arguments = [], [], []
    for array in route.carried(function):
        if route.entries_sharing(array):
            homes.append(_home(route, array, function))
            arguments.append(spell.call(route.home_name(array), []))
        else:
            locals_.append(_local(route, array, function))
            arguments.append(array.address(array.name))
    arguments += [each.name for each in function.parameters]
    heading = untouched(_heading(function, [], " {"))
    call = spell.call(route.variant_name(function), arguments)
    return spell.entry(homes, heading, locals_, call, function.result.kind != "void", is_idle)


def _local(route: Route, array: PassedArray, at: Function) -> str:
    room = storage(route.project, array, at)
    if not array.is_static:
        return spell.automatic(room)
    on_amd = "loader_uninitialized" in array.statement.span.text  # without it, it did not link
    return spell.static(room, _stays_per_team(route, array), on_amd)


def _stays_per_team(route: Route, array: PassedArray) -> bool:
    """A kernel outside the tree keeps the team memory that clang gave it."""
    in_header = array.owner.span.source.language is None
    users = (f for f in route.carriers(array) if isinstance(f, Function) and f in route.entries)
    return array.is_static and (in_header or any(each.public for each in users))


def _home(route: Route, array: PassedArray, user: Function) -> str:
    """A function that returns the one copy of a static array, or the prototype of that."""
    program, owner = route.project.analysis(Program), array.owner
    unit = program.unit_of(owner)
    is_static = all(program.unit_of(each) is unit for each in route.entries_sharing(array))
    if owner.span.path != unit.source.path and not is_static:
        cause = f"callers in other files share the `{array.variable.name}` of a header's function"
        raise Refusal(cause, f"define `{owner.name}` in a source file", array.span)
    body = _local(route, array, owner) if user is owner else None
    return spell.home(route.home_name(array), is_static, array.address(array.name), body)


def _require_editable(route: Route, function: Function, prototype: Prototype) -> None:
    if not can_follow(route, prototype):
        cause = f"s2s cannot edit this prototype of `{function.name}`"
        raise Refusal(cause, "write it out in a file that is being rewritten", prototype.span)


def _require_plain_signature(route: Route, function: Function) -> None:
    if cause := _oddity(route, function):
        raise Refusal(f"`{function.name}` {cause}", "pass the array by hand", function.header)


def _oddity(route: Route, function: Function) -> str | None:
    if cxx.is_cxx(function) and (cause := cxx.oddity(route, function)):
        return cause
    if not function.name_span or not function.parameter_list:
        return "is defined by a macro"
    header = code_in(function.header)
    if any(token.text == ";" for token in header):
        return "has an old-style definition"
    if any(line.lstrip().startswith("#") for line in split_lines(function.header.text)):
        return "has preprocessor lines in its heading"
    prototypes = route.project.analysis(Program).prototypes(function)
    for span in (function.header, *(each.span for each in prototypes)):
        words = [token.text.strip("_") for token in code_in(span)]
        has_binding = _BINDING_WORDS & set(words) or _BINDING_FORM.search("".join(words))
        if "attribute" in words and has_binding:
            return "has an attribute that would not hold with further parameters"
        if {"simd", "variant"} & set(pragma_before(span)):
            return "has a `declare simd` or `declare variant`"
    return _entry_oddity(route, function) if function in route.entries else None


def _entry_oddity(route: Route, function: Function) -> str | None:
    if "variadic" in function.attributes and not route.clones:
        return "is variadic, and has callers that cannot pass the array"
    if function.attributes & {"inline", "static"} == {"inline"} and not cxx.is_cxx(function):
        return "is `inline` but not `static`"
    if any(token.text in ("__func__", "__FUNCTION__") for token in code_in(function.body.span)):
        return "uses its own name, which would change"
    return None
