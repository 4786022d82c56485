"""What C++ adds to the reasons why a function or an array has to stay as it is."""

from __future__ import annotations

import re
from dataclasses import replace

from s2s.analysis import sizes
from s2s.analysis.model import Function, Span, Variable
from s2s.analysis.program import Program
from s2s.analysis.refusal import Refusal
from s2s.analysis.visibility import files_of
from s2s.emit.c import joined
from s2s.parsers.c.scanner import code_in
from s2s.rewrites.call_chain.route import Route

_KINDS = {
    "method": "is a member function or a lambda",
    "overloaded": "is overloaded",
    "template": "is a template",
    "constexpr": "is `constexpr`",
}
_NOT_A_TYPE = re.compile(r"\b(?:auto|constexpr|decltype|__attribute__)\b|\[\[|\{")


def is_cxx(function: Function) -> bool:
    return function.language == "c++"


def is_bound_by_reference(variable: Variable, function: Function) -> bool:
    """A reference serves every use that the variable had. Compilers lack one to a VLA."""
    return is_cxx(function) and sizes.size_of(variable) is not None


def require_plain_object(variable: Variable, function: Function) -> None:
    """Its life must need no code, and a cast must be able to name its type."""
    if not is_cxx(function):
        return
    record, name = variable.type.element.record, variable.name
    texts = (each.text for each in (variable.specifiers, variable.declarator) if each)
    is_walked = re.search(rf":\s*{name}\s*\)\s*[^\s;]", function.span.text)
    is_asked_for = re.search(rf"decltype\s*\(\s*(?:{name}|auto)\s*\)", function.span.text)
    if record and (record.has_behaviour or record.is_constructed or variable.initialiser):
        cause = f"the elements of `{name}` are constructed or destroyed"
    elif any(map(_NOT_A_TYPE.search, texts)) or is_asked_for:
        cause = f"the type of `{name}` is deduced, has attributes, or is asked for"
    elif not is_bound_by_reference(variable, function) and is_walked:
        cause = f"a `for` may walk over all of `{name}`, whose length is no constant"
    else:
        return
    raise Refusal(cause, "make it a plain array", variable.name_span or function.header)


def require_replaceable(variable: Variable, function: Function) -> None:
    """Of a private copy, whose type a typedef names."""
    require_plain_object(replace(variable, initialiser=None), function)
    if not is_cxx(function):
        return
    if not is_bound_by_reference(variable, function):
        cause = f"the length of `{variable.name}` is no constant"
    elif re.search(rf"::\s*{variable.name}\b", function.span.text):
        cause = f"`{variable.name}` is used under a qualified name"
    else:
        return
    raise Refusal(cause, "declare it in the kernel", variable.name_span or function.header)


def oddity(route: Route, function: Function) -> str | None:
    """Why it cannot take more parameters, or have a variant beside it."""
    for attribute in sorted(function.attributes & _KINDS.keys()):
        return _KINDS[attribute]
    if not (function.name_span and function.parameter_list):
        return None  # as in C
    prototypes = route.project.analysis(Program).prototypes(function)
    heading = joined(
        code_in(Span(function.span.source, function.span.start, function.name_span.start))
    )
    if heading.endswith("::") or "[[" in heading:
        return "is defined under a qualified name, or has attributes"
    if any(map(_has_own_linkage, (function.span, *(each.span for each in prototypes)))):
        return 'has an `extern "C"` of its own'
    named = re.compile(rf"\b(?:using|friend)\b[^;{{}}]*\b{function.name}\b")
    callers = [site.caller for site in route.sites if function in site.callees]
    if any(named.search(e.text) for f in (function, *callers) for e in files_of(route.project, f)):
        return "is named by `using` or `friend`"
    return _entry_oddity(route, function) if function in route.entries else None


def _entry_oddity(route: Route, function: Function) -> str | None:
    assert function.parameter_list
    if any(token.text == function.name for token in code_in(function.body.span)):
        return "names itself"
    if route.clones:
        return None
    if "&&" in function.parameter_list.text or any(
        not each.name_span or (each.type.record and each.type.record.has_behaviour)
        for each in function.parameters
    ):
        return "has a parameter that cannot be handed on"
    if function.module and any(map(route.entries_sharing, route.carried(function))):
        return "lies in a namespace, and shares a static array with other callers"
    return None


def _has_own_linkage(span: Span) -> bool:
    """A copy of such a declaration might lose it."""
    before = span.source.text[max(0, span.start - 80) : span.start]
    return before.rstrip().endswith('"C"') or '"C"' in span.text.partition("(")[0]
