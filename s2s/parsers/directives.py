"""Parse an OpenMP directive of either language."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s2s.parsers.brackets import find_top, split_top
from s2s.parsers.directive_names import ASSOCIATIONS, COMMON_CLAUSES, Association
from s2s.parsers.grammars import load_grammar
from s2s.parsers.source import Language

if TYPE_CHECKING:
    from lark import Lark

MAP_TYPES = ("to", "from", "tofrom", "alloc")
_BY_LETTERS = {name.replace(" ", ""): name for name in ASSOCIATIONS}
_LONGEST = len("end") + max(map(len, _BY_LETTERS))
LIST_FIRST = ("linear", "aligned")  # their modifiers follow the colon


class DirectiveSyntaxError(Exception):
    """The text is not a name followed by clauses."""


@dataclass(frozen=True)
class Clause:
    """`name(modifiers: items)`. Name and modifiers are lower case in Fortran."""

    name: str
    argument: str | None  # all that stands between the brackets
    modifiers: tuple[str, ...]
    items: tuple[str, ...]
    text: str
    start: int  # in Directive.text
    end: int


@dataclass(frozen=True)
class Directive:
    name: str  # lower-case words with one blank between them, without "end"
    is_end: bool
    argument: str | None  # as in critical(name) and threadprivate(list)
    clauses: tuple[Clause, ...]
    text: str

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.name.split())

    @property
    def is_known(self) -> bool:
        return self.name in ASSOCIATIONS

    @property
    def association(self) -> Association:
        """What the directive applies to."""
        is_doacross = self.name == "ordered" and (self.clause("depend") or self.clause("doacross"))
        return "none" if self.is_end or is_doacross else ASSOCIATIONS.get(self.name, "none")

    def clause(self, name: str) -> Clause | None:
        return next(iter(self.clauses_named(name)), None)

    def clauses_named(self, *names: str) -> tuple[Clause, ...]:
        return tuple(clause for clause in self.clauses if clause.name in names)


@lru_cache(maxsize=4096)
def parse_directive(text: str, language: Language) -> Directive:
    """Parse what follows `!$omp` or `#pragma omp`. Unknown names and clauses are kept."""
    name, is_end, start = _name(text)
    if not text[start:].strip():
        return Directive(name, is_end, None, (), text)
    from lark import UnexpectedInput

    rest = text[start:]
    try:
        group, *clauses = _parser().parse(rest).children
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        cause = f"cannot read `{rest[error.pos_in_stream :].strip()[:30]}`"
        raise DirectiveSyntaxError("a bracket is not closed" if at_end else cause) from None
    parsed = tuple(_clause(rest, start, clause, language) for clause in clauses)
    return Directive(name, is_end, _inside(rest, group), parsed, text)


@cache
def _parser() -> Lark:
    return load_grammar(Path(__file__).with_suffix(".lark"))


def _name(text: str) -> tuple[str, bool, int]:
    """The longest name at the start, however blanks and underscores divide it, and its end."""
    head = re.match(r"\s*([A-Za-z_]\w*)[\w\s]*", text)
    if not head:
        raise DirectiveSyntaxError("the directive has no name")
    places = [at for at, letter in enumerate(head[0]) if letter.isalnum()][:_LONGEST]
    letters = "".join(text[at] for at in places).lower()
    is_end = letters.startswith("end")
    for length in range(len(letters), 0, -1):
        name, end = _BY_LETTERS.get(letters[3 * is_end : length]), places[length - 1] + 1
        if name and _may_follow_a_name(text[end:]):
            return name, is_end, end
    return head[1].lower(), False, head.end(1)


def _may_follow_a_name(rest: str) -> bool:
    return not re.match(r"\w", rest) or rest.lower().startswith(tuple(COMMON_CLAUSES))


def _inside(text: str, group: Any) -> str | None:
    if group is None:
        return None
    return text[group.children[0].end_pos : group.children[-1].start_pos].strip()


def _clause(text: str, shift: int, tree: Any, language: Language) -> Clause:
    word, group = tree.children
    start, end = word.start_pos, (group.children[-1] if group else word).end_pos
    name = word.lower() if language == "fortran" else str(word)
    argument = _inside(text, group)
    before, items = "", argument or ""
    colons = find_top(items.replace("::", "  "), ":")
    if colons and "?" not in items[: colons[0]]:
        before, items = items[: colons[0]], items[colons[0] + 1 :]
        if name in LIST_FIRST:
            before, items = items, before
    modifiers = split_top(before.lower() if language == "fortran" else before)
    if name == "map":  # the commas are optional: map(always to: a)
        modifiers = [word for each in modifiers for word in re.findall(r"\w+(?:\s*\(.*\))?", each)]
    spans = (text[start:end], shift + start, shift + end)
    return Clause(name, argument, tuple(modifiers), tuple(split_top(items)), *spans)
