"""What s2s tells the user: rules, the findings that passes make, and positioned remarks."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Literal, Protocol

Kind = Literal["applied", "missed", "warning", "error", "note"]


class Located(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def start(self) -> int: ...


@dataclass(frozen=True)
class Rule:
    """One kind of remark. `s2s explain` and docs/remarks.md are made from these."""

    code: str
    kind: Kind
    pass_name: str
    title: str
    explanation: str
    example: str = ""
    once: bool = False  # shown only at its first place in a run

    def at(self, path: Path, offset: int, message: str) -> Finding:
        return Finding(self, path, offset, message)

    def on(self, span: Located, message: str) -> Finding:
        return Finding(self, span.path, span.start, message)


def rules_in(module: ModuleType) -> list[Rule]:
    found = {value for value in vars(module).values() if isinstance(value, Rule)}
    return sorted(found, key=lambda rule: rule.code)


@dataclass(frozen=True)
class Finding:
    """A remark as a pass makes it, at an offset into the text that the pass was given."""

    rule: Rule
    path: Path
    offset: int
    message: str  # "line N" and "lines N-M" mean this file, unless "of" follows
    gain: float = 0  # a guess at how much is to be won here, where a pass ranks its candidates

    def renumbered(self, line_of: Callable[[int], int]) -> str:
        """The message, with the lines that it names as another state of the file numbers them."""

        def mention(match: re.Match[str]) -> str:
            return re.sub(r"\d+", lambda number: str(line_of(int(number[0]))), match[0])

        return re.sub(r"\blines? \d++(?:-\d++)?+(?! of )", mention, self.message)


@dataclass(frozen=True, order=True)
class Remark:
    """A remark as the user sees it, at a line and column (from 1) of the original file."""

    path: str
    line: int
    column: int
    code: str
    kind: Kind
    pass_name: str
    message: str
    gain: float = field(default=0, compare=False, repr=False)
