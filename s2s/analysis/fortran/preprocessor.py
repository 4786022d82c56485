"""Answers that hold for every setting of the macros.

`explore` asks a question in each `Setting` that matters to it.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from s2s.analysis.fortran.symbols import Unresolved
from s2s.analysis.project import CompileFlags
from s2s.parsers.conditions import (
    IDENTIFIER,
    MAX_SETTINGS,
    Condition,
    Setting,
    defined,
    is_the_compilers,
    negation,
    parse_condition,
    settings,
)
from s2s.parsers.fortran.outline import outline, split, without_strings
from s2s.parsers.fortran.preprocessor import Definition
from s2s.parsers.fortran.scanner import reading
from s2s.parsers.fortran.syntax import Statement, Stretch
from s2s.parsers.fortran.units import ArmAt, StatementPlace
from s2s.parsers.source import Span

T = TypeVar("T")

MAX_EXPANSION = 100_000  # characters
SETTLE = "settle the macros with -D and -U or with -p BUILD_DIR, or run s2s on preprocessed source"

_DEEPEST = 4  # macros within macros that count towards the length of a line
_DIRECTIVE = re.compile(r"#(define|undef) (\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_DEFINED = re.compile(r"\bdefined\b[\s(]*\w+")


class Impossible(Unresolved):
    """No compiler accepts the program with this setting, so the setting does not count."""


def explore(question: Callable[[Setting], T], possible: Callable[[Setting], bool]) -> list[T]:
    """The answer in each setting that is possible. Unresolved in one is Unresolved in all."""
    answers, impossible = [], Unresolved("the preprocessor never keeps this code", SETTLE)
    for setting in islice(settings(), MAX_SETTINGS):
        try:
            answer = question(setting)
        except Impossible as error:
            impossible = Unresolved(error.cause, error.cure)
        except Unresolved:
            if not setting.decided or possible(setting):
                raise
        else:
            if not setting.decided or possible(setting):
                answers.append(answer)
        if not setting.untried:
            if not answers:
                raise impossible
            return answers
    raise Unresolved(f"more than {MAX_SETTINGS} settings of the macros matter here", SETTLE)


def agreed_answer(question: Callable[[Setting], T]) -> T | None:
    """The answer, if it is the same in all settings."""
    answers = set[T]()
    for setting in islice(settings(), MAX_SETTINGS):
        try:
            answers.add(question(setting))
        except Unresolved:
            break
        if len(answers) > 1:
            break
        if not setting.untried:
            return answers.pop()
    return None


class Macros:
    """The macros and conditionals of one file with its includes."""

    def __init__(self, path: Path, flags: CompileFlags) -> None:
        self._path, self._flags = path, flags
        self._changes: dict[str, list[tuple[StatementPlace, Definition | None]]] = defaultdict(list)
        self._orders: list[int] = []
        self._guards: set[str] = set()
        self.names = set(flags.defines)
        self.unseen: list[
            StatementPlace
        ] = []  # includes that were not found, and may define anything

    def record(self, place: StatementPlace) -> None:
        """To be given each cpp line, in order."""
        if not (match := _DIRECTIVE.match(place.statement.text)):
            return
        name, parameters = match[2], None if match[3] is None else tuple(split(match[3]))
        macro = Definition(match[4].strip(), parameters) if match[1] == "define" else None
        self._changes[name].append((place, macro))
        self._orders.append(place.order)
        self.names.add(name)
        is_guarded = place.arms and place.arms[-1].test == negation(defined(name))
        if is_guarded and place.file.source.path != self._path and place.statement.index <= 1:
            self._guards.add(name)

    def epoch(self, order: int) -> int:
        """The earliest position at which the macros are as they are at `order`."""
        index = bisect_left(self._orders, order)
        return self._orders[index - 1] + 1 if index else 0

    def bodies(self, name: str) -> list[str]:
        """All that the macro is ever defined as."""
        bodies = [macro.body or "" for _, macro in self._changes.get(name, ()) if macro]
        return bodies + ([self._flags.defines[name]] if name in self._flags.defines else [])

    def growth(self, text: str, within: frozenset[str] = frozenset()) -> int:
        """About how many columns longer the text gets, at most, as its macros expand."""
        return sum(
            max(0, *(len(e) + self.growth(e, within | {name}) - len(name) for e in bodies))
            for name in re.findall(r"\w+", text)
            if name not in within and len(within) < _DEEPEST and (bodies := self.bodies(name))
        )

    def macro(self, name: str, order: int, setting: Setting) -> Definition | None:
        for place, macro in reversed(self._changes.get(name, ())):
            if place.order < order and self.holds(place.branches, setting):
                return macro
        flags = self._flags
        if name in flags.undefines or name in self._guards:
            return None
        if name in flags.defines:
            return Definition(flags.defines[name])
        is_open = (
            not flags.complete
            or is_the_compilers(name)
            or any(
                each.order < order and self.holds(each.branches, setting) for each in self.unseen
            )
        )
        return Definition(None) if is_open else None

    def holds(self, branches: tuple[ArmAt, ...], setting: Setting) -> bool:
        for branch in branches:
            if (self, branch) not in setting.memo:
                passing = (
                    e for e in branch.arm.chain if self._passes(ArmAt(branch.order, e), setting)
                )
                setting.memo[self, branch] = next(passing, None) == branch.arm
            if not setting.memo[self, branch]:
                return False
        return True

    def keeps(self, place: StatementPlace, stretch: Stretch, setting: Setting) -> bool:
        return self.holds(tuple(ArmAt(place.order, each) for each in stretch.arms), setting)

    def reading(self, place: StatementPlace, setting: Setting) -> Statement:
        """Of a statement that has stretches."""
        kept = [each for each in place.statement.stretches if self.keeps(place, each, setting)]
        return reading(place.statement, kept, place.file.form)

    def settled(self, place: StatementPlace) -> Statement:
        """The one reading that all settings give the statement, or else the statement."""
        statement = place.statement
        kept = agreed_answer(
            lambda setting: tuple(e for e in statement.stretches if self.keeps(place, e, setting))
        )
        span = Span(place.file.source, statement.start, statement.end)
        has_fypp = any(each.is_fypp for each in place.file.conditionals.lines_in(span))
        return reading(statement, kept, place.file.form) if kept and not has_fypp else statement

    def _passes(self, branch: ArmAt, setting: Setting) -> bool:
        def known(leaf: Condition) -> int | None:
            if leaf.operator == "unread":
                return None
            macro = self.macro(leaf.word, order, setting)
            if macro and macro.body is None:
                return None
            return int(bool(macro) and leaf.operator == "defined")  # a name that is left counts 0

        order, line, test = branch.order, branch.arm.line, branch.arm.test
        if line.is_fypp:  # its variables belong to the file
            return setting.holds(test, lambda leaf: setting.decide((self._path, leaf)))
        if line.keyword in ("if", "elif") and not self.names.isdisjoint(test.names):
            test = parse_condition(self.expand(line.rest, order, setting))
        return setting.holds(test, known)

    def expand(
        self, text: str, order: int, setting: Setting, kept: frozenset[str] = frozenset()
    ) -> str:
        """The text with macros replaced, but for those in `kept`."""
        pieces, position = [], 0
        hidden = _DEFINED.sub(lambda match: " " * len(match[0]), without_strings(text))
        for match in IDENTIFIER.finditer(hidden):
            name, end = match[0], match.end()
            if match.start() < position or name not in self.names or name in kept:
                continue
            macro = self.macro(name, order, setting)
            if not macro or macro.body is None:
                continue
            body = macro.body
            if macro.parameters is not None:
                call = re.match(r"\s*\((\x00*)\)", outline(text[end:]))
                if not call:
                    continue
                body = _substitute(macro, split(text[end:][call.start(1) : call.end(1)]))
                end += call.end()
            setting.memo["expanded"] = setting.memo.get("expanded", 0) + len(body) + 1
            if setting.memo["expanded"] > MAX_EXPANSION:
                raise Unresolved(f"macro `{name}` expands to too much text", SETTLE)
            pieces += [text[position : match.start()]]
            pieces += [self.expand(body, order, setting, kept | {name})]
            position = end
        return "".join(pieces) + text[position:]


def _substitute(macro: Definition, arguments: list[str]) -> str:
    values = dict(zip(macro.parameters or (), arguments, strict=False))
    body = IDENTIFIER.sub(lambda match: values.get(match[0], match[0]), macro.body or "")
    return re.sub(r"\s*##\s*", "", body)
