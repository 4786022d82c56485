"""The tree that the `#if` lines of a file form, in either language, and fypp's too."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from s2s.parsers import conditions
from s2s.parsers.c import scanner as c_scanner
from s2s.parsers.conditions import Condition, conjunction, implies, negation, satisfying
from s2s.parsers.fortran import forms
from s2s.parsers.fortran import preprocessor as fortran_scanner
from s2s.parsers.source import PreprocessorLine, SourceError, SourceFile, Span, readable

MAX_DEPTH = 200

Syntax = Literal["c", "free", "fixed"]

_OPENING = ("if", "ifdef", "ifndef")
_DIRECTIVE = re.compile(r"(?:\$|pragma\s+)omp\b", re.IGNORECASE)
_GOING_ON = ("elif", "elifdef", "elifndef", "else")


@dataclass(frozen=True, repr=False)
class Arm:
    """Equal only to itself; `imply` compares the conditions of arms."""

    line: PreprocessorLine
    conditional: Conditional = field(compare=False)
    index: int = field(compare=False)

    def __hash__(self) -> int:
        return self.line.span.start

    def __repr__(self) -> str:
        return f"<arm {self.line.span!r}>"

    @property
    def chain(self) -> list[Arm]:
        """The earlier arms, and itself."""
        return self.conditional.arms[: self.index + 1]

    @property
    def opening(self) -> tuple[str, ...]:
        """The lines that open such an arm elsewhere."""
        return tuple(each.line.span.text for each in self.chain)

    @cached_property
    def test(self) -> Condition:
        """That of its own line."""
        keyword, rest = self.line.keyword, self.line.rest
        if keyword == "else":
            return conditions.ALWAYS
        if self.line.is_fypp:
            opposite = re.fullmatch(r"not\s+(\w+(?:\([^()]*\))?)", rest)
            test = conditions.unread(f"fypp {opposite[1] if opposite else rest}")
            return negation(test) if opposite else test
        if not keyword.endswith("def"):
            return conditions.parse_condition(rest)
        test = conditions.defined(re.split(r"\W", rest)[0] or "?")
        return negation(test) if keyword.endswith("ndef") else test

    @cached_property
    def condition(self) -> Condition:
        """Under which it is the arm of its conditional that is taken."""
        return conjunction([*(negation(each.test) for each in self.chain[:-1]), self.test])

    @property
    def span(self) -> Span:
        """The whole lines between its own and the next of its conditional."""
        whole, following = self.line.whole, self.conditional.lines[self.index + 1 :]
        end = following[0].whole.start if following else len(whole.source.text)
        return Span(whole.source, whole.end, end)

    @property
    def rivals(self) -> str:
        """The text that other builds have in its place."""
        return "".join(each.span.text for each in self.conditional.arms if each != self)

    @property
    def description(self) -> str:
        is_else = self.line.keyword == "else"
        line = self.conditional.lines[0] if is_else else self.line
        return f"code {'in the `#else` of' if is_else else 'under'} `{readable(line.text)}`"


Arms = tuple[Arm, ...]  # outermost first


@dataclass(eq=False, repr=False)
class Conditional:
    """From `#if` to `#endif`."""

    file: Conditionals
    around: Arms
    arms: list[Arm] = field(default_factory=list)
    lines: list[PreprocessorLine] = field(default_factory=list)  # of each arm, and `#endif`

    @property
    def is_closed(self) -> bool:
        return self.lines[-1].keyword == "endif"

    @property
    def span(self) -> Span:
        first, last = self.lines[0].whole, self.lines[-1].whole
        return Span(first.source, first.start, last.end)

    @property
    def cases(self) -> list[Condition]:
        """The condition of each arm. The last is that of `#else`, written or not."""
        cases = [each.condition for each in self.arms]
        if self.arms[-1].line.keyword == "else":
            return cases
        return [*cases, conjunction(negation(each.test) for each in self.arms)]


@dataclass(frozen=True)
class Fork:
    """A construct whose directive stands under a conditional that its body is outside of."""

    arm: Arm  # holds the directive
    body: Span  # the whole lines that follow that conditional in every build
    tail: Conditional | None = None  # holds Fortran's end directive
    endings: tuple[Arm | None, ...] = ()  # the arm of `tail` that goes with each of `head.cases`

    @property
    def head(self) -> Conditional:
        return self.arm.conditional

    def holds(self, directive: Span) -> bool:
        """Whether another directive is there exactly when the construct's is."""
        return self.head.file.around(directive) == self.arm


class Conditionals:
    """Made by `conditionals`. A stray `#else` or `#endif` is passed over."""

    def __init__(self, source: SourceFile, lines: Iterable[PreprocessorLine]) -> None:
        self.source, self.lines = source, tuple(lines)
        self.changes = [each for each in self.lines if each.changes_macros]
        self._owners: dict[int, Conditional] = {}
        self._starts: list[int] = []
        self._open: list[Arms] = [()]  # before the first of `_starts`, and after each
        for line in self.lines:
            if line.keyword in (*_OPENING, *_GOING_ON, "endif"):
                self._add(line, self._open[-1])

    def _add(self, line: PreprocessorLine, arms: Arms) -> None:
        if line.keyword in _OPENING:
            conditional = Conditional(self, arms)
        elif arms:
            conditional = arms[-1].conditional
        else:
            return
        conditional.lines.append(line)
        arms = conditional.around
        if len(arms) >= MAX_DEPTH:
            cause = f"conditionals are nested more than {MAX_DEPTH} deep"
            raise SourceError(self.source.path, line.span.start, cause)
        if line.keyword != "endif":
            conditional.arms.append(Arm(line, conditional, len(conditional.arms)))
            arms = (*arms, conditional.arms[-1])
        self._owners[line.span.start] = conditional
        self._starts.append(line.span.start)
        self._open.append(arms)

    def at(self, offset: int) -> Arms:
        """The arms that the lines before `offset` leave open."""
        return self._open[bisect_left(self._starts, offset)]

    def of_line(self, offset: int) -> Conditional | None:
        """The conditional that has one of its own lines there."""
        return self._owners.get(offset)

    def around(self, span: Span) -> Arm | None:
        """The innermost arm that holds all of the span, if its conditional is closed."""
        arms = common_arms(self.at(span.start), self.at(span.end))
        return arms[-1] if arms and arms[-1].conditional.is_closed else None

    def holding_only(self, span: Span) -> Conditional | None:
        """One that would be empty without that text."""
        arm = self.around(span)
        is_all = (
            arm and len(arm.conditional.arms) == 1 and arm.span.text.strip() == span.text.strip()
        )
        return arm.conditional if arm and is_all else None

    def lines_in(self, span: Span) -> Sequence[PreprocessorLine]:
        """All preprocessor lines, also those of no conditional."""
        return _within(self.lines, span.start, span.end)

    def has_any_in(self, span: Span) -> bool:
        return bisect_left(self._starts, span.start) < bisect_left(self._starts, span.end)

    def is_balanced(self, span: Span) -> bool:
        """Whether it starts and ends in the same arm of every conditional."""
        return self.at(span.start) == self.at(span.end)

    def is_steady(self, condition: Condition, one: int, other: int) -> bool:
        """Whether the condition has the same outcome at both offsets."""
        leaves = [each for each in condition.leaves() if each.operator != "number"]
        is_direct = all(each.operator == "defined" for each in leaves)  # no macro leads to another
        return not leaves or all(
            is_direct and line.macro and line.macro not in condition.names
            for line in _within(self.changes, min(one, other), max(one, other))
        )

    def to_repeat(self, home: int, offset: int) -> Arms | None:
        """What lines at `offset` need to be compiled just when those at `home` are, if possible."""
        wanted, present = self.at(home), self.at(offset)
        missing = tuple(each for each in wanted if not imply(present, (each,)))
        can_repeat = not any(
            each.line.is_fypp or not self.is_steady(each.condition, _tested_at(each), offset)
            for each in missing
        )
        return missing if can_repeat and imply(wanted, present) else None

    def is_optional(self, directive: Span) -> bool:
        """Whether it stands under a conditional whose other arms have no directive."""
        arm = self.around(directive)
        return bool(arm and not _DIRECTIVE.search(arm.rivals))

    def alone(self, directive: Span, end: Span | None, construct: Span) -> Fork | None:
        """None unless just one conditional cuts the directive off, and one the end directive."""
        arm = self.around(directive)
        if not arm or arm.line.is_fypp or arm.conditional.span.end > construct.end:
            return None
        source, head = self.source, arm.conditional
        body = Span(source, head.span.end, source.line_end(construct.end - 1))
        if self.is_balanced(body):
            return Fork(arm, body)
        closing = self.around(end) if end else None
        if not closing or closing.conditional.around != head.around:
            return None
        tail, endings = closing.conditional, list[Arm | None]()
        for case in head.cases:
            fitting = [n for n, each in enumerate(tail.cases) if implies(case, each)]
            if not fitting or not self.is_steady(case, head.span.start, tail.span.start):
                return None
            endings.append([*tail.arms, None][fitting[0]])
        if [n for n, each in enumerate(endings) if each == closing] != [arm.index]:
            return None
        return Fork(arm, Span(source, body.start, tail.span.start), tail, tuple(endings))


def conditionals(source: SourceFile, syntax: Syntax | None = None) -> Conditionals:
    """`syntax` is for a caller that knows better than the file's name and text."""
    return _read(source, syntax or _syntax_of(source))


@lru_cache(maxsize=64)
def _syntax_of(source: SourceFile) -> Syntax:
    is_included_fortran = not source.language and re.search(r"(?im)^[ \t]*[!c*]\$omp", source.text)
    return forms.detect_form(source) if source.language == "fortran" or is_included_fortran else "c"


@lru_cache(maxsize=64)
def _read(source: SourceFile, syntax: Syntax) -> Conditionals:
    if syntax == "c":
        return Conditionals(source, c_scanner.preprocessor_lines(source))
    return Conditionals(source, fortran_scanner.preprocessor_lines(source, syntax == "fixed"))


def is_balanced(span: Span) -> bool:
    return conditionals(span.source).is_balanced(span)


def changes_macros(span: Span) -> PreprocessorLine | None:
    """The first line in it that may."""
    return next(iter(_within(conditionals(span.source).changes, span.start, span.end)), None)


def common_arms(some: Arms, others: Arms) -> Arms:
    return tuple(one for one, other in zip(some, others, strict=False) if one == other)


def imply(premises: Arms, conclusions: Arms) -> bool:
    """Whether each build that takes the first arms takes the others, however they are spelled."""
    return all(
        each in premises or implies(_known_at(each, premises), each.condition)
        for each in conclusions
    )


def exclude(some: Arms, others: Arms) -> bool:
    """Whether no build takes both."""
    return any(
        each not in some and implies(_known_at(each, some), negation(each.condition))
        for each in others
    )


def _known_at(arm: Arm, taken: Arms) -> Condition:
    file, at = arm.conditional.file, _tested_at(arm)
    return conjunction(
        each.condition
        for each in taken
        if each.conditional.file.source is file.source
        and file.is_steady(each.condition, _tested_at(each), at)
    )


def _tested_at(arm: Arm) -> int:
    return arm.conditional.lines[0].span.start


def _within(lines: Sequence[PreprocessorLine], start: int, end: int) -> Sequence[PreprocessorLine]:
    first, last = (bisect_left(lines, at, key=lambda line: line.span.start) for at in (start, end))
    return lines[first:last]


class Choice:
    """One consistent choice of arms, made as they are met: of each if `eager`, else of none."""

    def __init__(self, taken: Arms = (), eager: bool = True) -> None:
        self._decided: dict[Hashable, bool] = {}
        self._outcomes = {each: each == arm for arm in taken for each in arm.conditional.arms}
        self._eager = eager
        for arm in taken:
            self._assume(arm.condition)

    def takes(self, arms: Iterable[Arm]) -> bool:
        return all(self._outcomes[each] for each in self._chosen(arms))

    def _chosen(self, arms: Iterable[Arm]) -> Iterator[Arm]:
        for arm in arms:
            if arm not in self._outcomes:
                wanted = arm.condition if self._eager else negation(arm.condition)
                self._outcomes[arm] = self._assume(wanted) == self._eager
            yield arm

    def _assume(self, condition: Condition) -> bool:
        if setting := satisfying(condition, self._decided):
            self._decided = setting.decided
        return setting is not None


# What Fortran's `!$` sentinel amounts to.
(OPENMP_ONLY,) = conditionals(SourceFile(Path(), "#ifdef _OPENMP\n", "fortran"), "free").at(1)
