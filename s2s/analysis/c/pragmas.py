"""OpenMP pragmas, with the macros in them expanded and the names in them resolved."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise

from s2s.analysis.c.expressions import colons, expression, unknown
from s2s.analysis.c.scope import CScope
from s2s.analysis.model import Clause, Construct, Expr
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.stream import Stream
from s2s.parsers.directives import LIST_FIRST, Directive, DirectiveSyntaxError, parse_directive

ReadExpression = Callable[[CScope, int, int], Expr]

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


class Declarative:
    """The directives outside functions, and what they say of names."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pragmas: list[int] = []
        self._device_ranges: list[tuple[int, bool]] = []
        self._listed: dict[str, set[str]] = defaultdict(set)

    def note(self, index: int) -> None:
        words = self._stream.texts[index + 1 : self._stream.partner[index]]
        if words[:1] != ["omp"]:
            return
        self._pragmas.append(index)
        words = " ".join(words[1:]).replace("declare_target", "declare target").split()
        if words[1:3] == ["declare", "target"] or words == ["declare", "target"]:
            self._device_ranges.append((index, words[0] != "end"))
        elif words[:2] == ["declare", "target"]:
            clause = ""
            for word, following in pairwise(words[2:]):
                clause = word if following == "(" else clause
                if following in ",)" and clause != "device_type":
                    self._listed[word] |= {"declare target", *["link"] * (clause == "link")}
        elif words[:1] in (["threadprivate"], ["groupprivate"]) and ")" in words:
            for word in words[2 : words.index(")")]:
                self._listed[word].add(words[0])

    def attributes(self, name: str, index: int) -> frozenset[str]:
        """Of a name that is declared at `index`."""
        depth = sum(1 if opens else -1 for start, opens in self._device_ranges if start < index)
        return frozenset(self._listed.get(name, set()) | set(["declare target"] * (depth > 0)))

    def constructs(self, scope: CScope, read: ReadExpression = expression) -> Iterator[Construct]:
        for index in self._pragmas:
            if scope.stream.origins[index].kind == "include":
                continue
            with suppress(CSyntaxError):
                pragma = read_pragma(scope, index, read)
                span = scope.text.cover(index, scope.stream.after(index))
                yield Construct(
                    pragma.name,
                    pragma.directive,
                    pragma.clauses,
                    span,
                    span=span,
                    from_macro=not pragma.is_written,
                    arms=scope.text.arms(index),
                )


def read_pragma(scope: CScope, opening: int, read: ReadExpression = expression) -> Pragma:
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
    clauses = [_clause(scope, read, each.name, each.modifiers, a, b) for each, a, b in ranges]
    if expanded.argument is not None:
        first = stream.find(("(",), start, stop)
        named = expanded.name == "critical"
        own = _clause(scope, read, "critical" if named else "", (), first - 1, stream.after(first))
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


def _clause(
    scope: CScope,
    read: ReadExpression,
    name: str,
    modifiers: tuple[str, ...],
    start: int,
    stop: int,
) -> Clause:
    def listed(first: int, last: int) -> tuple[Expr, ...]:
        return tuple(read(scope, *each) for each in stream.split(",", first, last))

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
        extras = listed(after_colon + 2, last)
    elif name in LIST_FIRST and cuts:
        items, extras = listed(first, cuts[0]), listed(after_colon, last)
        modifiers = ()
    else:
        items = listed(after_colon, last)
        if cuts and name in ("num_teams", "allocate") and "(" not in stream.texts[first : cuts[-1]]:
            extras = listed(first, cuts[-1])
        elif "iterator" in stream.texts[first:after_colon]:
            extras = (unknown(scope, first, last),)
    modifiers = tuple(each.replace(" ", "") for each in modifiers)
    return Clause(name, modifiers, items, words, extras, wording["text"], wording["span"])
