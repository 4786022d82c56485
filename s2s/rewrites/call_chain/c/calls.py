"""Pass the storage at each call in C.

An indirect call tests the pointer, so that the pointer's type and its other values can stay:
`act(x)` becomes `(act == f ? s2s_f(s2s_tile, x) : act(x))`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from s2s.analysis.callgraph import CallSite
from s2s.analysis.model import Assign, Call, Function, Prototype, SizeOf, Span, Unknown
from s2s.analysis.program import Program
from s2s.analysis.refusal import Refusal
from s2s.analysis.visibility import definitions, files_of
from s2s.emit.c import joined
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.parsers.c.scanner import code_in, is_name, scan
from s2s.rewrites.call_chain.c import cxx, spell
from s2s.rewrites.call_chain.c.functions import can_follow, entry_prototype, variant_prototype
from s2s.rewrites.call_chain.route import Argument, Route, actual_arguments


def edits(route: Route, sites: Sequence[CallSite], argument: Argument) -> Iterator[Edit]:
    alike = defaultdict(list)
    for site in sites:
        alike[site.statement, site.callees].append(site)
    for site in sites:
        if site.indirect:
            yield from _indirect(route, site, argument)
        else:
            yield from _direct(route, site, alike[site.statement, site.callees], argument)
        for callee in route.targets(site):
            yield from _declarations(route, site, callee)


def _direct(
    route: Route, site: CallSite, expected: Sequence[CallSite], argument: Argument
) -> Iterator[Edit]:
    """`expected` are all calls of that function in the statement."""
    (callee,), span = site.callees, site.statement.span
    extra = ", ".join(actual_arguments(route, site, callee, argument))
    nested = [each.span for each in site.statement.children]
    tokens = [t for t in code_in(span) if not any(e.start <= t.start < e.end for e in nested)]
    # By tokens, as the model has no places for calls among the arguments of a macro.
    calls = [
        (name, following)
        for previous, name, opening, following in zip(
            [tokens[-1], *tokens], tokens, tokens[1:], tokens[2:], strict=False
        )
        if (name.text, opening.text) == (callee.name, "(") and previous.text not in (".", "->")
    ]
    macros = [
        m for m in definitions(route.project, site.caller) if callee.name in (m.name, *m.words)
    ]
    is_hidden = any(s.call and not s.call.argument_list for s in expected)
    if not calls or (macros and is_hidden) or (len(calls) < len(expected) and not is_hidden):
        cause = f"a macro or brackets hide this call of `{callee.name}`"
        raise Refusal(cause, "write it as a plain call", span)
    for name, following in calls:
        yield Edit(span.path, name.start, name.end, route.variant_name(callee))
        text = extra if following.text == ")" else f"{extra}, "
        yield Edit(span.path, following.start, following.start, text)


def _indirect(route: Route, site: CallSite, argument: Argument) -> Iterator[Edit]:
    call = site.call
    assert call
    if not (call.span and call.argument_list and call.callee.span):
        raise Refusal("a macro makes this indirect call", "write it out", site.statement.span)
    _require_repeatable(route, site, call.span)
    pointer = joined(code_in(call.callee.span))
    arguments = [text] if (text := joined(code_in(call.argument_list))) else []
    cases = []
    for callee in route.targets(site):
        _require_comparable(route, site, callee)
        extra = actual_arguments(route, site, callee, argument)
        cases.append((callee.name, spell.call(route.variant_name(callee), extra + arguments)))
    span = call.span
    yield Edit(span.path, span.start, span.start, spell.tests(pointer, is_name(pointer), cases))
    yield Edit(span.path, span.end - 1, span.end, "))")


def _require_repeatable(route: Route, site: CallSite, span: Span) -> None:
    """The pointer is read more than once, and the arguments are written more than once."""
    assert site.call
    inner = {node for each in site.call.arguments for node in each.walk()}
    moved = {array.variable for array in route.owned(site.caller)}
    measured = {each.operand.root for each in inner if isinstance(each, SizeOf) and each.operand}
    if (
        any(isinstance(node, Assign | Call | Unknown) for node in site.call.callee.walk())
        or any(other.call in inner for other in route.sites)
        or any(each.type.kind != "array" for each in moved & site.call.variables)
        or moved & measured
        or "#" in span.text
    ):
        cause = "the parts of this indirect call cannot be repeated"
        raise Refusal(cause, "put the pointer and the arguments in variables first", span)


def _require_comparable(route: Route, site: CallSite, callee: Function) -> None:
    program, span = route.project.analysis(Program), site.statement.span
    is_foreign = program.unit_of(callee) is not program.unit_of(site.caller)
    is_hidden = any(
        v.name == callee.name for v in (*site.caller.variables, *site.caller.parameters)
    )
    if is_hidden or (is_foreign and "static" in callee.attributes):
        cause = f"this indirect call may reach `{callee.name}`, which cannot be named here"
        raise Refusal(cause, "make that function public, under a name of its own", span)
    for source in files_of(route.project, callee):
        for line in scan(source.text).lines.values():
            if line.keyword == "pragma" and {"declare", "indirect"} <= set(line.words):
                cause = f"with `indirect`, a pointer to `{callee.name}` may hold a host address"
                raise Refusal(cause, "take the address on the device, or call directly", span)


def _declarations(route: Route, site: CallSite, callee: Function) -> Iterator[Edit]:
    """The prototypes that the caller lacks."""
    caller = site.caller
    unit = route.project.analysis(Program).unit_of(caller)
    if callee is caller or callee not in route.entries:
        return
    if callee in unit.functions and _is_before(callee.span, caller):
        return
    known = [each for each in unit.prototypes(callee.key) if _is_in_sight(route, each, caller)]
    if not any(can_follow(route, each) for each in known):
        if cxx.is_cxx(caller):  # a new prototype might land in another namespace or linkage
            cause = f"s2s cannot edit the prototype of `{callee.name}`"
            cure = "write it out in a header that is among the files to rewrite"
            raise Refusal(cause, cure, site.statement.span)
        written_out = (each for each in known if each.name_span and each.parameter_list)
        yield Editor(route.project).above(
            caller, variant_prototype(route, callee, next(written_out, callee))
        )
    if not known:
        yield Editor(route.project).above(caller, entry_prototype(callee))


def _is_in_sight(route: Route, prototype: Prototype, caller: Function) -> bool:
    functions = route.project.analysis(Program).unit_of(caller).functions
    if holder := next((f for f in functions if f.span.contains(prototype.span)), None):
        return holder is caller
    return _is_before(prototype.span, caller)


def _is_before(span: Span, caller: Function) -> bool:
    return span.path != caller.span.path or span.start < caller.span.start
