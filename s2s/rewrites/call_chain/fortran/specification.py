"""Change or copy the specification part of a Fortran procedure."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from s2s.analysis.fortran.symbols import Declared, Scope, Symbol
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import dressed, end_of_specification, span_of
from s2s.emit.layout import FortranStyle, verbatim
from s2s.parsers.brackets import split_top
from s2s.parsers.fortran.syntax import Statement
from s2s.rewrites.call_chain.fortran import spell

_SAVE = re.compile(r",\s*save\b", re.IGNORECASE)
# Statements that only concern local variables or the execution part, and statement functions.
_LOCAL = re.compile(
    r"(?:save|data|equivalence|namelist|format)\b(?!.*::.*=)|\w+\s*\([\w\s,]*\)\s*=(?!>)",
    re.IGNORECASE,
)


def unsaved(editor: Editor, symbols: Collection[Symbol]) -> Iterator[Edit]:
    """Take `save` from arrays that become dummy arguments."""
    for statement, shares in _by_statement(symbols).items():
        first = shares[0]
        head, moved, others = _cut(shares)
        if first.declaration.keyword == "save":
            lines = spell.entities(head, others)
        elif "save" in first.declaration.attributes:
            lines = spell.entities(head, others) + spell.entities(_SAVE.sub("", head), moved)
        else:
            continue
        yield editor.replace(span_of(first.place.file, statement), lines)


def interface_part(scope: Scope, without: Collection[Statement] = ()) -> str:
    """For a template: the specification part without local variables."""
    unit, last = scope.unit, end_of_specification(scope)
    assert unit.header
    assert last
    statements = unit.file.statements[unit.header.statement.index + 1 : last.index + 1]
    own = {place.statement for place in unit.body}
    dropped = _by_statement(_needless(scope), unit_only=True)
    local_names = {each.entity.name for shares in dropped.values() for each in shares}
    pieces = []
    for statement in (each for each in statements if each not in without):
        if statement in dropped:
            head, _, others = _cut(dropped[statement])
            if others and not _LOCAL.match(head):
                pieces.append(dressed(unit.file, statement, spell.entities(head, others)))
        elif statement.kind == "omp" and local_names & set(
            re.findall(r"\w+", statement.text.lower())
        ):
            is_declare_target = statement.text.lower().replace(" ", "").startswith("declaretarget")
            pieces.append(common.directive("fortran", "declare target") * is_declare_target)
        elif statement not in own or not _LOCAL.match(statement.text):
            style = FortranStyle.at(unit.file, statement)
            pieces.append(f"{style.original(statement, statement)}\n")
    return "".join(pieces)


def _needless(scope: Scope) -> list[Symbol]:
    """The local variables that no constant and no dummy argument is declared in terms of."""
    symbols = list(scope.symbols())
    is_local = {s: s.category == "variable" and s.storage in ("local", "saved") for s in symbols}
    kept = (each.entity for s in symbols if not is_local[s] for each in s.declarations)
    texts = (f"{each.initial} {each.shape}" for each in kept)
    mentioned = set(re.findall(r"\w+", " ".join(texts).lower()))
    return [each for each in symbols if is_local[each] and each.name not in mentioned]


def _by_statement(
    symbols: Iterable[Symbol], unit_only: bool = False
) -> dict[Statement, list[Declared]]:
    found: dict[Statement, list[Declared]] = defaultdict(list)
    for symbol in symbols:
        for each in (e for e in symbol.declarations if e.place.statement.kind == "code"):
            if each.place.file is symbol.scope.unit.file:
                found[each.place.statement].append(each)
            elif not unit_only and symbol.storage == "saved":
                span = span_of(each.place.file, each.place.statement)
                raise Refusal(f"`{symbol.name}` is declared in an included file", "move it", span)
    return found


def _cut(shares: list[Declared]) -> tuple[str, list[str], list[str]]:
    """A declaration's text before its list, the entities of `shares`, and the others."""
    place, entities = shares[0].place, shares[0].declaration.entities
    text, names = place.statement.text, {each.entity.name for each in shares}
    if _LOCAL.match(text) and shares[0].declaration.keyword != "save":
        return text, [], []
    start = entities[0].span[0] if entities[0].span else _list_start(text, entities[0].name)
    if start is None or len(split_top(text[start:])) != len(entities):
        cause = "a macro makes this declaration, which has to change"
        raise Refusal(cause, "write it out", span_of(place.file, place.statement))
    items = [
        (re.split(r"\W", item)[0].lower() in names, verbatim(item))
        for item in split_top(text[start:])
    ]
    chosen = [item for is_named, item in items if is_named]
    return text[:start], chosen, [item for is_named, item in items if not is_named]


def _list_start(text: str, first: str) -> int | None:
    """For a declaration with macros in it, whose entities have no places."""
    after = text.find("::") + 1
    names = re.compile(rf"\b{first}\b", re.IGNORECASE).finditer(text, after)
    return next(
        (
            m.start()
            for m in names
            if text.count("(", 0, m.start()) == text.count(")", 0, m.start())
        ),
        None,
    )
