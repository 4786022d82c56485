"""Turn the declaration of a C array into that of a pointer to storage elsewhere.

`double *const tile` replaces it, and a use that decays does not change. Where `sizeof`, `&` or a
macro sees the array whole, the use gets its type from a typedef. A variable that is not declared
with brackets is read as `(*name)` throughout. In C++ a reference replaces it where it can.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from s2s.analysis.model import (
    Branch,
    Construct,
    Declaration,
    Function,
    Jump,
    Label,
    Loop,
    Name,
    Span,
    Variable,
)
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.visibility import MacroLine, definitions
from s2s.emit.c import joined
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import fresh_name
from s2s.parsers.brackets import closing as closing_bracket
from s2s.parsers.c.scanner import Token, code_in
from s2s.rewrites.call_chain.c import cxx, spell
from s2s.rewrites.call_chain.c.spelling import (
    ALIGNAS,
    Parts,
    is_variable_length,
    parts_of,
    pieces_of,
)

_SEES_WHOLE = {
    "&", "sizeof", "_Alignof", "alignof", "__alignof", "__alignof__", "typeof", "__typeof",
    "__typeof__",
}  # fmt: skip
_BEFORE_OTHER_NAMES = (".", "->", "struct", "union", "enum", "goto")
_HARMLESS_CLAUSES = ("", "shared", "aligned", "nontemporal")


@dataclass(frozen=True)
class Pointer:
    name: str
    parts: Parts
    address: str
    is_array: bool
    whole: bool  # it points to the variable, not to a first element
    alias: str | None  # the typedef for the array, if a use needs one
    room: int | None  # the bytes at `address`, if the compiler should check that they suffice
    is_cast: bool  # C++ does not convert `address` by itself

    @property
    def extent(self) -> str:
        return self.parts.after[1 : closing_bracket(self.parts.after, 0)]

    @property
    def inner(self) -> str:
        """What follows the outermost dimension."""
        return self.parts.after[closing_bracket(self.parts.after, 0) + 1 :]

    @property
    def braced(self) -> str:
        """The initialiser, for use after a cast."""
        text = joined(self.parts.initialiser)
        return text if text.startswith("{") else f"({text})"

    @property
    def values(self) -> str:
        """The initialiser, unless it is all zero."""
        text = joined(self.parts.initialiser)
        return "" if is_all_zero(text) else text


class _Body:
    """A function's code, read once for all of its arrays."""

    def __init__(self, project: Project, function: Function) -> None:
        self.tokens = code_in(function.body.span)
        self.macros = _macros_used(list(definitions(project, function)), self.tokens)
        self.uses: dict[str, list[int]] = defaultdict(list)  # by name, indices into `tokens`
        for number, (previous, token) in enumerate(pairwise(self.tokens), 1):
            if previous.text not in _BEFORE_OTHER_NAMES:
                self.uses[token.text].append(number)
        statements = list(function.body.walk())
        self.labels = [each for each in statements if isinstance(each, Label)]
        self.gotos = [e for e in statements if isinstance(e, Jump) and e.kind == "goto"]
        constructs = (each for each in statements if isinstance(each, Construct))
        self.measuring = [each for each in constructs if "sizeof" in each.directive.text]
        self.initialised_statics = [
            each for each in function.variables if each.storage == "static" and each.initialiser
        ]


class _Bodies:
    def __init__(self, project: Project) -> None:
        self.of = cache(partial(_Body, project))


def relocate(
    project: Project,
    function: Function,
    addresses: Mapping[Variable, str],
    room: Mapping[Variable, int] | None = None,
) -> list[Edit]:
    """Let each variable live at its address, a C expression."""
    edits, pointers, body = [], {}, project.analysis(_Bodies).of(function)
    for variable, address in addresses.items():
        parts, scope = parts_of(variable, function), _scope(function, variable)
        whole, is_array = not parts.after.startswith("["), variable.type.kind == "array"
        cxx.require_plain_object(variable, function)
        _require_entered_at_the_top(body, function, variable)
        _require_plain_uses(body, function, variable, whole)
        uses = whole_uses(project, function, variable, scope, whole)
        alias = type_name(function, variable) if uses and not whole else None
        checked = None if is_variable_length(variable, function) else (room or {}).get(variable)
        if "{" not in parts.before:  # the alignment was the array's, and may be too low now
            parts = replace(parts, before=ALIGNAS.sub("", parts.before))
        if variable.storage == "static":  # whoever holds it now sets it up, once
            parts = replace(parts, initialiser=())
        pointers[variable] = Pointer(
            variable.name, parts, address, is_array, whole, alias, checked, cxx.is_cxx(function)
        )
        edits += uses
    statements = {function.declaration_of(variable): None for variable in addresses}
    later = [e for e in edits if not any(s.span.start <= e.start < s.span.end for s in statements)]
    changed, editor = {each.start: each.text for each in edits}, Editor(project)
    lines = {each: "".join(_lines(function, each, pointers, changed)) for each in statements}
    return [*(editor.replace(each.span, text) for each, text in lines.items()), *later]


def whole_uses(
    project: Project, function: Function, variable: Variable, scope: Span, always: bool = False
) -> list[Edit]:
    """Change the uses for which a pointer will not do, or else all."""
    if cxx.is_bound_by_reference(variable, function):
        return []
    body = project.analysis(_Bodies).of(function)
    tokens, macros = body.tokens, body.macros
    if any(variable.name in each.words for each in macros):
        _require_no_macro_use(variable, always, _macros_used(macros, code_in(scope)))
    inside = (
        n for n in body.uses.get(variable.name, ()) if scope.start <= tokens[n].start < scope.end
    )
    uses = [n for n in inside if always or _sees_whole(tokens, n, macros)]
    if uses:
        _require_unshadowed(function, variable, scope)
    alias = None if always else type_name(function, variable)
    texts = (spell.whole(variable.name, alias, _size_form(tokens, n)) for n in uses)
    return [
        Edit(scope.path, tokens[n].start, tokens[n].end, text)
        for n, text in zip(uses, texts, strict=True)
    ]


def copy_type_name(function: Function, variable: Variable, is_seen_whole: bool) -> str | None:
    """The typedef that comes with what replaces a private copy, if it needs one."""
    is_needed = is_seen_whole or cxx.is_bound_by_reference(variable, function)
    return type_name(function, variable) if is_needed else None


def type_name(function: Function, variable: Variable) -> str:
    return fresh_name(function.span.source, f"{variable.name}_type")


def is_all_zero(initialiser: str) -> bool:
    return bool(re.fullmatch(r"(?:[{},\s]|0(?:\.0?f?)?)+", initialiser))


def _scope(function: Function, variable: Variable) -> Span:
    statement = function.declaration_of(variable)
    block = next(function.ancestors(statement)).span
    return Span(block.source, (variable.name_span or statement.span).end, block.end)


def _size_form(tokens: Sequence[Token], index: int) -> str | None:
    """Whether the name is all that `sizeof` measures: "bare" or "bracketed"."""
    before = [token.text for token in tokens[max(0, index - 2) : index]]
    after = [token.text for token in tokens[index + 1 : index + 3]]
    if before[-1:] == ["sizeof"] and after[0] != "->":
        return "bare"
    is_bracketed = before == ["sizeof", "("] and after[0] == ")" and not {"[", "->"} & set(after)
    return "bracketed" if is_bracketed else None


def _macros_used(known: Sequence[MacroLine], tokens: Sequence[Token]) -> list[MacroLine]:
    words = {token.text for token in tokens}
    while more := {word for each in known if each.name in words for word in each.words} - words:
        words |= more
    return [each for each in known if each.name in words]


def _sees_whole(tokens: Sequence[Token], index: int, macros: Sequence[MacroLine]) -> bool:
    if tokens[index + 1].text == "[":
        return False
    before = range(index - 1, -1, -1)
    if next((tokens[n].text for n in before if tokens[n].text != "("), "") in _SEES_WHOLE:
        return True
    depth = 0
    for text, previous in pairwise(tokens[n].text for n in before):  # is it a macro's argument?
        depth += (text == ")") - (text == "(")
        if depth < 0 and (previous in _SEES_WHOLE or any(m.name == previous for m in macros)):
            return True
        if text in ";{}":
            break
        depth = max(depth, 0)
    return False


def _require_entered_at_the_top(body: _Body, function: Function, variable: Variable) -> None:
    statement, scope = function.declaration_of(variable), _scope(function, variable)
    holder, *outer = function.ancestors(statement)
    if isinstance(holder, Loop):
        cause = f"`{variable.name}` is declared in the header of a loop"
        raise Refusal(cause, "declare it before the loop", statement.span)
    labels = {each.name for each in body.labels if scope.contains(each.span)}
    in_switch = outer and isinstance(outer[0], Branch) and outer[0].kind == "switch"
    if (in_switch and "case" in labels) or any(
        each.label in labels and not scope.contains(each.span) for each in body.gotos
    ):
        cause = f"a jump passes the declaration of `{variable.name}`"
        raise Refusal(cause, "declare it at the top of the function", statement.span)


def _require_no_macro_use(variable: Variable, whole: bool, macros: Sequence[MacroLine]) -> None:
    """But for a subscript, which a pointer to the first element serves."""
    name = variable.name
    for macro in macros:
        following = [b for a, b in pairwise((*macro.words, "")) if a == name]
        is_parameter = macro.words[:1] == ("(",) and {",", ")"} & set(following[:1])
        if following and not is_parameter and (whole or set(following) != {"["}):
            cause = f"the macro `{macro.name}` names the whole of `{name}`"
            span = Span(macro.source, macro.offset, macro.offset)
            raise Refusal(cause, "pass the array to the macro as an argument", span)


def _require_plain_uses(body: _Body, function: Function, variable: Variable, whole: bool) -> None:
    name, statement = variable.name, function.declaration_of(variable)
    if statement.arms != next(function.ancestors(statement)).arms:
        cause = f"`{name}` is declared under `#if`"
        raise Refusal(cause, "settle that with -D, -U or -p", statement.span)
    naming = function.statements_naming(variable)
    for construct in (*(each for each in naming if isinstance(each, Construct)), *body.measuring):
        for clause in construct.clauses:
            named = [item for item in clause.items if variable in item.variables]
            as_pointer = any(whole or isinstance(item, Name) for item in named)
            is_measured = re.search(rf"\bsizeof[\s(]*{name}\b(?!\s*\[)", clause.text)
            if is_measured or (as_pointer and clause.name not in _HARMLESS_CLAUSES):
                cause = f"`{clause.name}` would apply to a pointer instead of to `{name}`"
                raise Refusal(cause, "use another array in that clause", construct.pragma)
    for other in body.initialised_statics:
        if other.initialiser and variable in other.initialiser.variables:
            cause = f"the static `{other.name}` holds the address of `{name}`"
            raise Refusal(cause, f"make `{other.name}` automatic", statement.span)


def _require_unshadowed(function: Function, variable: Variable, scope: Span) -> None:
    for other in function.variables:
        if other.name == variable.name and other.name_span and scope.contains(other.name_span):
            raise Refusal(f"another `{other.name}` hides the array", "rename it", other.name_span)
    words = [token.text for token in code_in(scope) if token.text not in "()"]
    if variable.alignment and any("lignof" in a and b == variable.name for a, b in pairwise(words)):
        cause = f"a pointer cannot tell the declared alignment of `{variable.name}`"
        raise Refusal(cause, "put the alignment on its type", scope)


def _lines(
    function: Function,
    statement: Declaration,
    pointers: Mapping[Variable, Pointer],
    changed: Mapping[int, str],
) -> Iterator[str]:
    specifiers, pieces = pieces_of(statement.variables[0], function)
    if len(pieces) > 1 and ("{" in joined(specifiers) or len(pieces) != len(statement.variables)):
        raise Refusal("this declares several things at once", "split it", statement.span)
    for variable, piece in zip(statement.variables, pieces, strict=True):
        if variable not in pointers:
            tokens = [each._replace(text=changed.get(each.start, each.text)) for each in piece]
            yield spell.declaration(joined(specifiers), joined(tokens))
        elif any(each.start in changed for each in piece):
            cause = f"the declaration of `{variable.name}` needs an array that moves too"
            raise Refusal(cause, "write out the size or value", statement.span)
        elif cxx.is_bound_by_reference(variable, function):
            yield spell.reference(pointers[variable])
        else:
            yield spell.pointer(pointers[variable])
