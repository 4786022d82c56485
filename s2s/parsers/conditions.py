"""The tests of `#if`: parsed, evaluated, and compared over all settings of the macros."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from math import inf
from typing import Any, NamedTuple

from s2s.parsers.arithmetic import BINARY, UNARY

MAX_SETTINGS = 512
MAX_TOKENS = 400  # a longer test is not read, and may come out either way

IDENTIFIER = re.compile(r"(?<!\w)[A-Za-z_]\w*")
_COMPILERS = re.compile(
    r"__\w+__$|_(?:OPEN|CRAY|WIN|AIX|I?LP\d|CUDA|REENTRANT|FORTIFY|LANGUAGE_)|FP_FAST_FMA"
    r"|__(?:INTEL|PGI|NV|ARM_|flang|linux|unix|x86_64|amd64|k8)|(?:linux|unix|i386|vector|pixel)$"
)
_TOKEN = re.compile(r"\w+|'[^'\\]'|<<|>>|&&|\|\||[<>=!]=|\S")
_NUMBER = re.compile(r"(0x[\da-f]+|0b[01]+|[1-9]\d{0,19}|(0[0-7]*))[ul]{0,3}", re.IGNORECASE)
_UNSIGNED = re.compile(r"\b\d\w*u", re.IGNORECASE)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: n for n, level in enumerate(_LEVELS) for sign in level.split()}


class Condition(NamedTuple):
    """An operator of C with its operands, or a leaf. `<` and `==` stand for all comparisons."""

    operator: str  # of a leaf: "number", "name", "defined", or "unread" for any other text
    operands: tuple[Condition, ...] = ()
    word: str = ""

    def leaves(self) -> Iterator[Condition]:
        if self.word:
            yield self
        for each in self.operands:
            yield from each.leaves()

    @property
    def names(self) -> set[str]:
        return {name for leaf in self.leaves() for name in IDENTIFIER.findall(leaf.word)}


ZERO, ALWAYS = Condition("number", word="0"), Condition("number", word="1")
OPENMP = Condition("name", word="_OPENMP")


def is_the_compilers(name: str) -> bool:
    """Whether compilers define it themselves, so that no command line tells."""
    return _COMPILERS.match(name) is not None


def defined(name: str) -> Condition:
    return Condition("defined", word=name)


def unread(text: str) -> Condition:
    return Condition("unread", word=" ".join(_TOKEN.findall(text)) or "?")


def negation(condition: Condition) -> Condition:
    return Condition("!", (condition,))


def conjunction(conditions: Iterable[Condition]) -> Condition:
    operands = tuple(conditions)
    return operands[0] if len(operands) == 1 else Condition("&&", operands)


@lru_cache(maxsize=4096)
def parse_condition(text: str) -> Condition:
    """Never fails: what is not an expression of C is `unread`."""
    parser = _Parser(_TOKEN.findall(text)[::-1])
    may_wrap = _UNSIGNED.search(text) and re.search("[-~]", text)
    if may_wrap or len(parser.rest) > MAX_TOKENS:
        return unread(text)
    try:
        condition = parser.choice()
    except (ValueError, IndexError, RecursionError):
        return unread(text)
    return unread(text) if parser.rest else condition


class _Parser(NamedTuple):
    rest: list[str]  # the next token is the last

    def skip(self, token: str) -> bool:
        return self.rest[-1:] == [token] and bool(self.rest.pop())

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise ValueError(token)

    def choice(self) -> Condition:
        test = self.binary(0)
        if not self.skip("?"):
            return test
        chosen = self.choice()
        self.expect(":")
        return Condition("?", (test, chosen, self.choice()))

    def binary(self, lowest: int) -> Condition:
        left = self.operand()
        while self.rest and (level := _PRECEDENCE.get(self.rest[-1], -1)) >= lowest:
            left = _operation(self.rest.pop(), left, self.binary(level + 1))
        return left

    def operand(self) -> Condition:
        token = self.rest.pop()
        if token in UNARY:
            return Condition(token, (self.operand(),))
        if token == "(":
            inner = self.choice()
            self.expect(")")
            return inner
        if token == "defined":
            is_bracketed, name = self.skip("("), self.rest.pop()
            if is_bracketed:
                self.expect(")")
            return defined(name)
        if number := _NUMBER.fullmatch(token):
            return Condition("number", word=str(int(number[1], 8 if number[2] else 0)))
        if len(token) == 3 and token[0] == "'" and token.isascii():
            return Condition("number", word=str(ord(token[1])))
        if not IDENTIFIER.fullmatch(token):
            raise ValueError(token)
        return self.call(token) if self.skip("(") else Condition("name", word=token)

    def call(self, name: str) -> Condition:
        tokens, depth = [name, "("], 1
        while depth:
            tokens.append(self.rest.pop())
            depth += (tokens[-1] == "(") - (tokens[-1] == ")")
        return unread(" ".join(tokens))


def _operation(sign: str, left: Condition, right: Condition) -> Condition:
    if opposite := {"!=": "==", "<=": ">", ">=": "<"}.get(sign):
        return negation(_operation(opposite, left, right))
    if sign == ">":
        return Condition("<", (right, left))
    if sign in ("&&", "||") and left.operator == sign:
        return Condition(sign, (*left.operands, right))
    return Condition(sign, tuple(sorted((left, right))) if sign == "==" else (left, right))


Known = Callable[[Condition], int | None]  # the value of a leaf


def _nothing(leaf: Condition) -> None:
    return None


class Evaluator(NamedTuple):
    """None stands for an outcome that depends on what is not known."""

    known: Known = _nothing
    decide: Callable[[Condition, bool], bool] | None = None  # given an open test and a preference

    def truth(self, condition: Condition, preferred: bool = True) -> bool | None:
        sign, operands, _ = condition
        if sign == "!":
            inner = self.truth(operands[0], not preferred)
            return None if inner is None else not inner
        if sign in ("&&", "||"):
            decisive, is_open = sign == "||", False
            for each in operands:
                if (outcome := self.truth(each, preferred)) is decisive:
                    return decisive
                is_open |= outcome is None
            return None if is_open else not decisive
        value = self.known(condition) if sign == "defined" else self.value(condition)
        if value is not None or not self.decide:
            return None if value is None else value != 0
        if sign in ("defined", "<", "=="):
            return self.decide(condition, preferred)
        return not self.decide(_operation("==", condition, ZERO), not preferred)

    def value(self, condition: Condition) -> int | None:
        sign, operands, word = condition
        if sign in ("!", "&&", "||", "defined"):
            return self.truth(condition)
        if word:
            return int(word) if sign == "number" else self.known(condition)
        if sign == "?":
            test = self.truth(operands[0])
            return None if test is None else self.value(operands[1 if test else 2])
        values = [value for each in operands if (value := self.value(each)) is not None]
        if len(values) < len(operands):
            return None
        try:
            result = BINARY[sign](*values) if len(values) == 2 else UNARY[sign](*values)
        except ArithmeticError:
            return None
        return result if -(2**63) <= result < 2**63 else None


class Setting:
    """One of the ways to set the macros. An open question is decided when it is first met."""

    def __init__(self, decided: dict[Hashable, bool], untried: list[dict[Hashable, bool]]) -> None:
        self.decided, self.untried = decided, untried
        self.memo: dict[object, Any] = {}

    def decide(self, question: Hashable, preferred: bool = True) -> bool:
        if question not in self.decided:
            ways = ({**self.decided, question: each} for each in (preferred, not preferred))
            first, *others = (each for each in ways if _is_consistent(each, question))
            self.decided = first
            self.untried += others
        return self.decided[question]

    def holds(self, condition: Condition, known: Known = _nothing) -> bool:
        return bool(Evaluator(known, self.decide).truth(condition))


def settings(decided: Mapping[Hashable, bool] | None = None) -> Iterator[Setting]:
    """Goes on until the questions put to each have been answered in every way."""
    untried = [dict(decided or {})]
    while untried:
        yield Setting(untried.pop(), untried)


def satisfying(
    condition: Condition, decided: Mapping[Hashable, bool] | None = None
) -> Setting | None:
    """A setting in which the condition holds, or past the limit, may hold."""
    for setting in islice(settings(decided), MAX_SETTINGS):
        if setting.holds(condition):
            return setting
    return Setting(dict(decided or {}), []) if setting.untried else None


@lru_cache(maxsize=4096)
def implies(premise: Condition, conclusion: Condition) -> bool:
    return satisfying(conjunction((premise, negation(conclusion)))) is None


def _is_consistent(decided: Mapping[Hashable, bool], newest: Hashable) -> bool:
    """Whether a macro that is compared with numbers is left with a value. Undefined, it is 0."""
    if not (subject := _comparison(newest)):
        return True
    low, high, holes = -inf, inf, set()
    for question, outcome in decided.items():
        match _comparison(question), outcome:
            case (name, _, _), _ if name != subject[0]:
                pass
            case ((_, "==", number), True) | ((_, "defined", number), False):
                low, high = max(low, number), min(high, number)
            case (_, "==", number), False:
                holes.add(number)
            case (_, "<", number), True:
                high = min(high, number - 1)
            case (_, "<", number), False:
                low = max(low, number)
            case (_, ">", number), True:
                low = max(low, number + 1)
            case (_, ">", number), False:
                high = min(high, number)
    return high - low + 1 > sum(low <= each <= high for each in holes)


@lru_cache(maxsize=4096)
def _comparison(question: Hashable) -> tuple[str, str, int] | None:
    match question:
        case ("defined", (), str(name)):
            return name, "defined", 0
        case (("<" | "==") as sign, (("name", _, str(name)), ("number", _, str(number))), _):
            return name, sign, int(number)
        case ("<", (("number", _, str(number)), ("name", _, str(name))), _):
            return name, ">", int(number)
    return None
