"""Put generated code in a `block`, in which the intrinsics that it calls are the intrinsics."""

from __future__ import annotations

import re
from collections.abc import Sequence

from s2s.analysis.fortran.intrinsics import FUNCTIONS
from s2s.analysis.fortran.symbols import Unresolved
from s2s.analysis.generated import PREFIX
from s2s.analysis.refusal import Refusal
from s2s.emit.layout.text import CLOSE, OPEN, untouched, verbatim
from s2s.parsers.brackets import STRING
from s2s.rewrites.workshare import rules
from s2s.rewrites.workshare.site import Site
from s2s.rewrites.workshare.variables import NewVariables, host

_COPY = untouched("")[0]
_USERS = re.compile(f"({OPEN}[^{OPEN}{CLOSE}]*{CLOSE}|{_COPY}.*{_COPY})")
_NOT_CALLS = re.compile(r"^ *(?:!.*|\w+(?=\(.*::))", re.MULTILINE)  # directives and type names
_CALL = re.compile(r"(?<![\w%])([a-z_]+)\(")
_REDUCTION = re.compile(r"reduction\((\w+):")


def hidden_intrinsics(site: Site, text: str) -> list[str]:
    """Those that generated text calls, and whose names the user has given to something else."""
    own = _USERS.sub("?", text)
    called = {*_CALL.findall(_NOT_CALLS.sub("", own)), *_REDUCTION.findall(own)}
    try:
        scope = site.scope_at(site.construct.first)
        return sorted(name for name in called & FUNCTIONS.keys() if scope.hides(name))
    except Unresolved:
        return []


def past_macros(site: Site, text: str) -> str:
    """The text with its intrinsics in a letter case that no macro has, such as `MIN(a, b)`."""
    try:
        scope = site.scope_at(site.construct.first)
    except Unresolved:
        return text

    def respelled(match: re.Match[str]) -> str:
        name = match[2]
        if not name or not (scope.macros(name) or scope.macros(name.upper())):
            return match[0]
        spellings = (name, name.upper(), name.title())
        return verbatim(next((each for each in spellings if not scope.macros(each)), name)) + "("

    return re.sub(f"{_USERS.pattern}|{_CALL.pattern}", respelled, text)


def loop_indices(text: str) -> list[str]:
    return [*dict.fromkeys(re.findall(rf"^ *do ({PREFIX}\w+) =", text, re.MULTILINE))]


def _associations(variables: NewVariables, body: str) -> list[tuple[str, str]]:
    entities = [each for group in variables.declared.values() for each in group]
    names = [each.partition("(")[0] for each in entities] if variables.rebinds else []
    holder = [(variables.team, variables.holder)] if variables.held else []
    return holder + [(name, name) for name in names if name not in loop_indices(body)]


def in_block(site: Site, variables: NewVariables, body: str) -> str:
    if not (variables.declared or variables.held or hidden_intrinsics(site, body)):
        return body
    associations = _associations(variables, body)
    text = host.block(variables, associations, [], [], body)
    hidden = hidden_intrinsics(site, text)
    used = [
        name
        for name in hidden
        if any(_renamed(piece, name, "") != piece for piece in _USERS.findall(text))
    ]
    if variables.on_device:
        _require_unused(site, hidden)
    renames = [(variables.fresh(name), name) for name in used]
    text = host.block(variables, associations, hidden, renames, body) if hidden else text
    for new, name in renames:
        _require_renamable(site, name, text)
        text = renamed(text, name, new)
    return text


def renamed(text: str, name: str, new: str) -> str:
    """With a variable, or a component such as `u%f`, called `new` in the user's expressions."""
    return "".join(
        _renamed(piece, name, new) if piece.startswith(OPEN) else piece
        for piece in _USERS.split(text)
    )


def _renamed(piece: str, name: str, new: str) -> str:
    """Not in strings, comments, operators and numbers, nor as a component or a keyword."""
    other = rf"{STRING}|!.*|\.[a-z]+\.|\b\d+\.[edq]\d*|%\s*\w+|[(,]\s*\w+\s*=(?!=)"
    own = r"\s*%\s*".join(re.escape(part.strip()) for part in name.split("%"))
    pattern = re.compile(rf"({other})|\b{own}\b", re.IGNORECASE)
    return pattern.sub(lambda match: match[1] or new, piece)


def _require_unused(site: Site, hidden: Sequence[str]) -> None:
    """An associate name cannot take a variable's place in the clauses of a device construct."""
    for name in hidden:
        for each in (site.construct.first, *site.construct.body):
            if _renamed(each.text, name, "") != each.text:
                cause = f"it uses the program's own `{name}`, and needs the intrinsic of that name"
                raise Refusal(cause, "rename the program's")


def _require_renamable(site: Site, name: str, text: str) -> None:
    """An associate name stands in for a plain variable, or for a constant used as a value."""
    symbol = site.scope_at(site.construct.first).lookup(name)
    is_data = symbol.category == "variable" or (symbol.category == "constant" and name != "kind")
    is_copied = any(
        piece[0] != OPEN and _renamed(piece, name, "") != piece for piece in _USERS.findall(text)
    )
    if not is_data or is_copied or symbol.has("allocatable", "pointer", "optional", "macro"):
        message = (
            f"the construct stays as it is: it uses the program's own `{name}`, and its loops need"
            " the intrinsic of that name; rename the program's"
        )
        raise site.refusal(rules.UNCLEAR_STRUCTURE, site.construct.first, message)
