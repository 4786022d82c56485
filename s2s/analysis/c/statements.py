"""The statements of a C function. One that cannot be read is `Opaque`, and costs no other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TypedDict, cast

from s2s.analysis.c.declarations import declaration
from s2s.analysis.c.expressions import colons, expression, is_too_long, mentions
from s2s.analysis.c.loops import counter
from s2s.analysis.c.pragmas import read_pragma
from s2s.analysis.c.scope import CScope
from s2s.analysis.c.text import Text, seen_from, span_of
from s2s.analysis.model import (
    Block,
    Branch,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Jump,
    Label,
    Loop,
    Opaque,
    Span,
    Statement,
)
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.preprocessor import File
from s2s.parsers.c.scanner import is_name
from s2s.parsers.c.settling import Variation
from s2s.parsers.c.stream import PRAGMA, Hidden
from s2s.parsers.conditionals import Arms
from s2s.parsers.depth import TOO_MANY_TERMS

Read = tuple[Statement, int]  # and the index after it
_LOOP_HINTS = ("unroll", "nounroll", "ivdep", "simd", "vector", "novector", "GCC", "clang", "loop")


class _Placing(TypedDict):
    span: Span
    from_macro: bool
    arms: Arms
    uncertain: bool
    straddles: bool


class StatementReader:
    def __init__(self, text: Text, file: File) -> None:
        """`file` is the one that holds the function, and so all spans of statements."""
        self._text, self._stream, self._file = text, text.stream, file

    def block(self, scope: CScope, opening: int) -> Block:
        closing = self._stream.partner[opening]
        statements: list[Statement] = []
        index = opening + 1
        while index < closing:
            more, index = self._statement(scope, index, closing)
            statements += more
        statements += self._hidden(scope, closing)
        placing = self._place(opening, closing + 1, opening + 1)
        is_written = self._text.inside(opening) is not None and not placing["from_macro"]
        return Block(tuple(statements), is_written, **placing)

    def _expression(self, scope: CScope, start: int, stop: int) -> Expr:
        return expression(scope, start, stop)

    def _place(self, start: int, stop: int, own_stop: int | None = None) -> _Placing:
        """`own_stop` ends the statement's own text, where children follow."""
        first, last = self._stream.origins[start], self._stream.origins[stop - 1]
        return _Placing(
            span=self._text.cover(start, stop, self._file),
            from_macro=not self._text.is_whole(start, stop) or first.file is not self._file,
            arms=first.context.arms,
            uncertain=self._text.is_uncertain(start, own_stop or stop)
            or first.context.arms != last.context.arms,
            straddles=first.context.nesting != last.context.nesting,
        )

    def _hidden(self, scope: CScope, index: int) -> list[Statement]:
        return [
            Opaque(
                each.reason,
                self._may_name(scope, each.origin.words),
                span=span_of(seen_from(self._file, each.origin)),
                from_macro=each.origin.file is not self._file,
                arms=each.origin.context.arms,
            )
            for each in (*self._stream.hidden.get(index, ()), *self._missing_before(index))
        ]

    def _missing_before(self, index: int) -> Iterator[Hidden]:
        """The includes that were not found, between a token and the one before it."""
        for each in self._stream.missing:
            last, next_ = (seen_from(self._file, self._stream.origins[index - n]) for n in (1, 0))
            if each.origin.file is self._file and last.end <= each.origin.start < next_.start:
                yield each

    def _statement(self, scope: CScope, start: int, limit: int) -> tuple[list[Statement], int]:
        """One statement, after the hidden text that stands before it."""
        found = self._hidden(scope, start)
        try:
            statement, stop = self._read(scope, start, limit)
        except (CSyntaxError, RecursionError):
            stop = self._recover(start, limit)
            statement = self._opaque(scope, "a statement that s2s cannot read", start, stop)
        if any(each.leads_on for each in self._stream.hidden.get(start, ())):
            statement = replace(statement, uncertain=True, straddles=True)
        if statement.uncertain:
            # What a construct's body hides is among its children.
            own = () if isinstance(statement, Construct) else range(start + 1, stop)
            origins = [
                *(e for e in self._stream.origins[start:stop] if e.variation == Variation.MEANING),
                *(e.origin for at in own for e in self._stream.hidden.get(at, ())),
            ]
            words = [word for each in dict.fromkeys(origins) for word in each.words]
            if isinstance(statement, Declaration):
                words += (each.name for each in statement.variables)
            statement = replace(statement, may_name=self._may_name(scope, words))
        return [*found, statement], stop

    def _may_name(self, scope: CScope, words: list[str]) -> tuple[Expr, ...]:
        """What text as written may name, under any definition of its macros."""
        return mentions(scope, [*words, *sorted(self._stream.words_behind(words))])

    def _recover(self, start: int, limit: int) -> int:
        if self._stream.texts[start] == PRAGMA:
            return self._stream.after(start)
        while True:
            start = self._stream.after(self._stream.find((";", "{"), start, limit))
            if start >= limit or self._stream.texts[start] != "else":
                return min(start, limit)

    def _opaque(self, scope: CScope, reason: str, start: int, stop: int) -> Opaque:
        named = mentions(scope, self._stream.texts[start:stop])
        return Opaque(reason, named, **self._place(start, stop))

    def _read(self, scope: CScope, start: int, limit: int) -> Read:
        stream = self._stream
        word = stream.texts[start]
        if word == "{":
            return self.block(scope.inner(), start), stream.after(start)
        if word == PRAGMA:
            return self._pragma(scope, start, limit)
        if word in ("if", "switch"):
            return self._branch(scope, start, limit)
        if word in ("for", "while", "do"):
            read = {"for": self._for, "while": self._while, "do": self._do}[word]
            return read(scope.inner(), start, limit)
        if word == "case" or (is_name(word) and stream.at(start + 1) == ":"):
            cuts = colons(scope, start, stream.find((";",), start, limit))
            if not cuts:
                raise CSyntaxError
            name = "case" if word == "default" else word
            return Label(name, **self._place(start, cuts[0] + 1)), cuts[0] + 1
        end = stream.find((";", PRAGMA), start, limit)
        brace = stream.find(("{", "="), start, end)
        if stream.at(brace) == "{" and _opens_code(scope, start, brace):
            scope.obscured.update(stream.texts[start : stream.find(("(",), start, brace)])
            raise CSyntaxError
        if end == limit or stream.texts[end] != ";":
            raise CSyntaxError
        return self._simple(scope, start, end), end + 1

    def _simple(self, scope: CScope, start: int, end: int) -> Statement:
        """The statement whose `;` is at `end`."""
        stream, word = self._stream, self._stream.texts[start]
        if word == "asm":
            return self._opaque(scope, "inline assembly", start, end + 1)
        if word == "goto" and end == start + 2:
            return Jump("goto", stream.texts[start + 1], **self._place(start, end + 1))
        if word in ("return", "break", "continue", "goto"):
            kind = cast(Literal["return", "break", "continue", "goto"], word)
            return Jump(
                kind, None, self._optional(scope, start + 1, end), **self._place(start, end + 1)
            )
        if word == "__attribute__" and stream.after(start + 1) == end:  # fallthrough
            return Evaluate(None, **self._place(start, end + 1))
        if word == "_Static_assert" or scope.starts_type(start, end):
            return self._declaration(scope, start, end)
        if is_too_long(scope, start, end):
            reason = f"a statement that was not understood ({TOO_MANY_TERMS})"
            return self._opaque(scope, reason, start, end + 1)
        return Evaluate(self._optional(scope, start, end), **self._place(start, end + 1))

    def _declaration(self, scope: CScope, start: int, end: int) -> Statement:
        try:
            variables = declaration(scope, start, end)
        except CSyntaxError:
            scope.obscured.update(self._possibly_declared(start, end))
            return self._opaque(scope, "a declaration that s2s cannot read", start, end + 1)
        return Declaration(tuple(variables), **self._place(start, end + 1))

    def _possibly_declared(self, start: int, end: int) -> Iterator[str]:
        for first, last in self._stream.split(",", start, end):
            yield from self._stream.texts[first : self._stream.find(("=", "["), first, last)]

    def _optional(self, scope: CScope, start: int, stop: int) -> Expr | None:
        return self._expression(scope, start, stop) if start < stop else None

    def _body(self, scope: CScope, start: int, limit: int) -> tuple[Block, int]:
        statements: list[Statement] = []
        stop = start
        while not statements or _leads_on(statements[-1]):
            if stop >= limit:
                raise CSyntaxError
            more, stop = self._statement(scope, stop, limit)
            statements += more
        if len(statements) == 1 and isinstance(statements[0], Block):
            return statements[0], stop
        placing = self._place(start, stop, start + 1)
        first = min(each.span.start for each in statements)
        placing["span"] = replace(placing["span"], start=min(first, placing["span"].start))
        return Block(tuple(statements), False, **placing), stop

    def _parenthesised(self, opening: int) -> tuple[int, int]:
        if self._stream.at(opening) != "(":
            raise CSyntaxError
        return opening + 1, self._stream.partner[opening]

    def _branch(self, scope: CScope, start: int, limit: int) -> Read:
        first, last = self._parenthesised(start + 1)
        condition = self._expression(scope, first, last)
        body, stop = self._body(scope, last + 1, limit)
        bodies, is_if, parted = [body], self._stream.texts[start] == "if", False
        if is_if and self._stream.at(stop) == "else":
            parted = stop in self._stream.hidden or self._text.arms(stop) != self._text.arms(start)
            body, stop = self._body(scope, stop + 1, limit)
            bodies.append(body)
        placing = self._place(start, stop, last + 1)
        placing["uncertain"] |= parted
        return Branch("if" if is_if else "switch", (condition,), tuple(bodies), **placing), stop

    def _for(self, scope: CScope, start: int, limit: int) -> Read:
        first, last = self._parenthesised(start + 1)
        one = self._stream.find((";",), first, last)
        two = self._stream.find((";",), one + 1, last)
        if two == last:
            raise CSyntaxError
        setup = self._simple(scope, first, one) if first < one else None
        test, advance = self._optional(scope, one + 1, two), self._optional(scope, two + 1, last)
        body, stop = self._body(scope, last + 1, limit)
        controls = tuple(each for each in (test, advance) if each)
        placing = self._place(start, stop, last + 1)
        opens = any(self._stream.at(each) == "(" for each in (first, one + 1))
        counted = counter(setup, test, advance)
        return Loop(body, counted, setup, controls, parenthesised=opens, **placing), stop

    def _while(self, scope: CScope, start: int, limit: int) -> Read:
        first, last = self._parenthesised(start + 1)
        test = self._expression(scope, first, last)
        body, stop = self._body(scope, last + 1, limit)
        return Loop(body, controls=(test,), **self._place(start, stop, last + 1)), stop

    def _do(self, scope: CScope, start: int, limit: int) -> Read:
        body, middle = self._body(scope, start + 1, limit)
        first, last = self._parenthesised(middle + 1)
        if self._stream.at(middle) != "while" or self._stream.at(last + 1) != ";":
            raise CSyntaxError
        test = self._expression(scope, first, last)
        placing = self._place(start, last + 2, start + 1)
        placing["uncertain"] |= self._text.is_uncertain(middle - 1, last + 2)
        return Loop(body, controls=(test,), **placing), last + 2

    def _pragma(self, scope: CScope, start: int, limit: int) -> Read:
        stream, end = self._stream, self._stream.after(start)
        if stream.texts[start + 1] != "omp":
            return self._other_pragma(scope, start, limit)
        try:
            pragma = read_pragma(scope, start, self._expression)
        except CSyntaxError:
            return self._governed(scope, "a directive that s2s cannot read", start, limit)
        body, stop = self._body(scope.inner(), end, limit) if pragma.has_body else (None, end)
        placing = self._place(start, stop, end)
        placing["from_macro"] |= not pragma.is_written
        line = self._text.cover(start, end, self._file)
        return Construct(pragma.name, pragma.directive, pragma.clauses, line, body, **placing), stop

    def _other_pragma(self, scope: CScope, start: int, limit: int) -> Read:
        stream, end = self._stream, self._stream.after(start)
        if stream.texts[start + 1] == "acc":
            return self._governed(scope, "an OpenACC directive", start, limit)
        if stream.at(end) not in ("for", "while", "do", PRAGMA) or end in stream.hidden:
            return Declaration((), **self._place(start, end)), end
        # A hint is part of its loop: nothing may come between them.
        loop, stop = self._read(scope, end, limit)
        placing = self._place(start, stop, end)
        if isinstance(loop, Construct) and stream.texts[start + 1] not in _LOOP_HINTS:
            return loop, stop
        if placing["straddles"]:
            return replace(loop, straddles=True), stop
        return replace(loop, span=placing["span"], from_macro=placing["from_macro"]), stop

    def _governed(self, scope: CScope, reason: str, start: int, limit: int) -> Read:
        """A directive of unknown meaning, with the statement that it may govern."""
        stop = self._stream.after(start)
        if stop < limit and not scope.starts_type(stop, limit):
            stop = self._statement(scope, stop, limit)[1]
        return self._opaque(scope, reason, start, stop), stop


def _opens_code(scope: CScope, start: int, brace: int) -> bool:
    """Whether statements follow: of a nested function, or of a loop from an unknown macro."""
    stream = scope.stream
    if stream.texts[brace - 1] != ")":
        return stream.texts[start] == "else"
    opening = stream.partner[brace - 1]
    before = stream.at(opening - 1)
    return (
        opening > start and is_name(before) and before not in ("__attribute__", "return", "sizeof")
    )


def _leads_on(statement: Statement) -> bool:
    """Labels and foreign pragmas are not yet the statement that a body needs."""
    return isinstance(statement, Label) or (
        isinstance(statement, Declaration) and not statement.variables
    )
