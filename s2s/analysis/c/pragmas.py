"""OpenMP pragmas, with the macros in them expanded and the names in them resolved."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from s2s.analysis.c.expressions import colons, expression, unknown
from s2s.analysis.c.scope import CScope
from s2s.analysis.model import Clause, Expr
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.directives import LIST_FIRST, Directive, DirectiveSyntaxError, parse_directive

_KEYWORD_CLAUSES = (
    *("default", "defaultmap", "proc_bind", "order", "bind", "device_type", "at", "severity"),
    *("atomic_default_mem_order", "fail", "critical"),
)


@dataclass(frozen=True)
class Pragma:
    directive: Directive  # as it was written
    name: str
    clauses: tuple[Clause, ...]
    is_written: bool  # as `#pragma` or a literal `_Pragma`, and not by a macro
    has_body: bool


def read_pragma(scope: CScope, opening: int) -> Pragma:
    """`opening` is the index of the PRAGMA token before `omp`."""
    stream = scope.stream
    start, stop = opening + 2, stream.partner[opening]
    offsets = [0, *accumulate(len(word) + 1 for word in stream.texts[start:stop])]
    try:
        expanded = parse_directive(scope.text.joined(start, stop), "c")
    except DirectiveSyntaxError as error:
        raise CSyntaxError from error
    if not expanded.is_known or "metadirective" in expanded.words:
        raise CSyntaxError
    ranges = [
        (
            each,
            start + bisect_right(offsets, each.start) - 1,
            start + bisect_right(offsets, each.end - 1),
        )
        for each in expanded.clauses
    ]
    clauses = [_clause(scope, each.name, each.modifiers, a, b) for each, a, b in ranges]
    if expanded.argument is not None:
        first = stream.find(("(",), start, stop)
        named = expanded.name == "critical"
        own = _clause(scope, "critical" if named else "", (), first - 1, stream.after(first))
        clauses.insert(0, Clause("", (), own.items, own.words, (), own.text, own.span))
    written = _as_written(scope, opening)
    name = f"end {expanded.name}" if expanded.is_end else expanded.name
    has_body = expanded.association in ("block", "loop", "statement")
    return Pragma(written or expanded, name, tuple(clauses), written is not None, has_body)


def _as_written(scope: CScope, opening: int) -> Directive | None:
    first = scope.stream.origins[opening]
    last = scope.stream.origins[scope.stream.partner[opening]]
    if first.kind == "plain":
        text = first.file.scanned.text(first.last + 1, last.first - 1)
    elif first.words[:2] == ["_Pragma", "("] and len(first.words) == 4:
        text = first.words[2].partition('"')[2][:-1].replace('\\"', '"').replace("\\\\", "\\")
    else:
        return None
    try:
        return parse_directive(text.strip().removeprefix("omp").strip(), "c")
    except DirectiveSyntaxError:
        return None


def _clause(scope: CScope, name: str, modifiers: tuple[str, ...], start: int, stop: int) -> Clause:
    stream, wording = scope.stream, scope.text.wording(start, stop)
    first, last = start + 2, stop - 1
    cuts = colons(scope, first, last)
    after_colon = cuts[-1] + 1 if cuts else first
    items: tuple[Expr, ...] = ()
    extras: tuple[Expr, ...] = ()
    words: tuple[str, ...] = ()
    if name in _KEYWORD_CLAUSES:
        words = tuple(word for word in stream.texts[after_colon:last] if word != ",")
    elif name in ("schedule", "dist_schedule"):
        words = (stream.texts[after_colon],)
        extras = _listed(scope, after_colon + 2, last)
    elif name in LIST_FIRST and cuts:
        items, extras = _listed(scope, first, cuts[0]), _listed(scope, after_colon, last)
        modifiers = ()
    else:
        items = _listed(scope, after_colon, last)
        if cuts and name in ("num_teams", "allocate") and "(" not in stream.texts[first : cuts[-1]]:
            extras = _listed(scope, first, cuts[-1])
        elif "iterator" in stream.texts[first:after_colon]:
            extras = (unknown(scope, first, last),)
    modifiers = tuple(each.replace(" ", "") for each in modifiers)
    return Clause(name, modifiers, items, words, extras, wording["text"], wording["span"])


def _listed(scope: CScope, start: int, stop: int) -> tuple[Expr, ...]:
    return tuple(expression(scope, *each) for each in scope.stream.split(",", start, stop))
