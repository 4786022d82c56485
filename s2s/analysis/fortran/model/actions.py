"""Fortran's action statements, those that hold no others, in the model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from s2s.analysis import model
from s2s.analysis.fortran.model.expressions import Expressions
from s2s.parsers.brackets import closing, find_top
from s2s.parsers.fortran import syntax
from s2s.parsers.fortran.expressions import parse_arguments, parse_array_syntax, parse_expression
from s2s.parsers.fortran.syntax import FortranSyntaxError

Common = dict[str, Any]  # the keyword fields of model.Statement

_KEYWORD = re.compile(r"(go\s*to|error\s*stop|end\s*file|[a-z]+\b)\s*", re.IGNORECASE)
_STAR = re.compile(r"(?<=[(,=\s])\*(?=\s*(?:[,)]|$))|(?<=print)\*", re.IGNORECASE)
_JUMPS_ON_ERROR = ("err", "end", "eor")


def action(text: str, start: int, expressions: Expressions, common: Common) -> model.Statement:
    """The statement in `text[start:]`. Raises FortranSyntaxError for one that is not known."""
    assignment = parse_array_syntax(" " * start + text[start:])
    if isinstance(assignment, syntax.Assignment):
        return model.Evaluate(expressions.assignment(assignment), **common)
    keyword = _KEYWORD.match(text, start)
    word = "".join(keyword[1].lower().split()) if keyword else ""
    if not keyword or word not in _READERS:
        raise FortranSyntaxError("it is not a statement that s2s knows")
    return _READERS[word](_Action(word, text, start, keyword.end(), expressions, common))


class _Action:
    def __init__(
        self, word: str, text: str, start: int, rest: int, expressions: Expressions, common: Common
    ) -> None:
        self.word, self.text, self.rest = word, text, rest
        self.whole = syntax.Expr(text, start, len(text))
        self.expressions, self.common = expressions, common

    def nothing(self) -> model.Statement:
        return model.Evaluate(None, **self.common)

    def call(self) -> model.Statement:
        call = self.expressions.call_statement(parse_expression(self.text, self.rest))
        return model.Evaluate(call, **self.common)

    def leave_loop(self) -> model.Statement:
        name = self.text[self.rest :].lower() or None
        return model.Jump("break" if self.word == "exit" else "continue", name, **self.common)

    def leave(self) -> model.Statement:
        codes = self.expressions.all(parse_arguments(self.text, self.rest))
        value = model.Operation(",", codes, text=self.text[self.rest :]) if codes else None
        return model.Jump("return" if self.word == "return" else "stop", None, value, **self.common)

    def go_to(self) -> model.Statement:
        target = self.text[self.rest :]
        if re.fullmatch("[0-9]{1,5}", target):
            return model.Jump("goto", str(int(target)), **self.common)
        selector = self.text[self.brackets() + 1 :].lstrip(" ,")
        value = self.expressions.of(parse_expression(self.text, len(self.text) - len(selector)))
        return model.Jump("goto", None, value, **self.common)

    def allocation(self) -> model.Statement:
        start, end = self.rest + 1, self.brackets()
        colons = find_top(self.text[start:end], ":")
        items = parse_arguments(self.text, start + colons[-1] + 1 if colons else start, end)
        if colons:  # a type, whose length or kind may read variables
            length = re.search(
                r"\((?:\s*len\s*=)?(.*)\)", self.text[start : start + colons[0]], re.I
            )
            if length:
                value = parse_expression(self.text, start + length.start(1), start + length.end(1))
                items += (syntax.Keyword(self.text, value.start, value.end, "mold", value),)
        freed = [each for each in items if not isinstance(each, syntax.Keyword)]
        if self.word == "deallocate" and any(map(self.expressions.is_finalised, freed)):
            raise FortranSyntaxError("it may call a finaliser")
        return model.Evaluate(
            self.expressions.intrinsic(self.word, self.whole, items), **self.common
        )

    def input_output(self) -> model.Statement:
        text = _STAR.sub("0", self.text)  # a `*` is not an expression
        if text.startswith("(", self.rest) and self.word != "print":
            close = self.brackets()
            control = parse_arguments(text, self.rest + 1, close)
            items = parse_arguments(text, len(text) - len(text[close + 1 :].lstrip(" ,")))
        else:
            items = parse_arguments(text, self.rest)
            control, items = items[:1], items[1:]
            if self.word in ("print", "read"):
                control = tuple(_named("fmt", each) for each in control)
        names = zip(("unit", "fmt"), control, strict=False)
        control = (*(_named(name, each) for name, each in names), *control[2:])
        if any(
            isinstance(each, syntax.Keyword) and each.name in _JUMPS_ON_ERROR for each in control
        ):
            raise FortranSyntaxError("it may jump to a label")
        indices: list[syntax.Expr] = []
        listed = [*_flattened(items, indices)]
        name = "write" if self.word == "print" else self.word
        if any(self.expressions.has_defined_transfer(each, name) for each in listed):
            raise FortranSyntaxError(f"it may call a `{name}` procedure of a derived type")
        call = self.expressions.intrinsic(name, self.whole, [*control, *listed])
        if not listed and (members := self.expressions.namelist_members(self.text)):
            both = model.Unknown((call, *members), text=call.text, span=call.span)
            return model.Evaluate(both, **self.common)
        if not indices:
            return model.Evaluate(call, **self.common)
        return model.Evaluate(self.with_implied_loops(call, indices), **self.common)

    def with_implied_loops(self, call: model.Call, loops: list[syntax.Expr]) -> model.Expr:
        """In input and output, the index of an implied DO is an ordinary variable."""
        steps = [
            self.expressions.assignment(syntax.Assignment(loop.variable, bound))
            for loop in loops
            if isinstance(loop, syntax.ImpliedDo)
            for bound in loop.bounds
        ]
        return model.Operation(",", (*steps, call), text=call.text, span=call.span)

    def brackets(self) -> int:
        """Where the bracket after the keyword is closed."""
        close = closing(self.text, self.rest) if self.text.startswith("(", self.rest) else -1
        if close < 0:
            raise FortranSyntaxError("a bracket is missing")
        return close


def _named(name: str, item: syntax.Expr) -> syntax.Expr:
    is_named = isinstance(item, syntax.Keyword)
    return item if is_named else syntax.Keyword(item.whole, item.start, item.end, name, item)


def _flattened(items: tuple[syntax.Expr, ...], loops: list[syntax.Expr]) -> Iterator[syntax.Expr]:
    for item in items:
        if isinstance(item, syntax.ImpliedDo):
            loops.append(item)
            yield from _flattened(item.items, loops)
        else:
            yield item


_READERS: dict[str, Callable[[_Action], model.Statement]] = {
    word: reader
    for words, reader in {
        "continue": _Action.nothing,
        "call": _Action.call,
        "exit cycle": _Action.leave_loop,
        "return stop errorstop": _Action.leave,
        "goto": _Action.go_to,
        "allocate deallocate nullify": _Action.allocation,
        "read write print open close inquire rewind backspace endfile flush": _Action.input_output,
    }.items()
    for word in words.split()
}
