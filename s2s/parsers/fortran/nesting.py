"""Which statements begin, divide and end the constructs of Fortran."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from s2s.parsers.brackets import closing
from s2s.parsers.fortran.forms import is_assignment
from s2s.parsers.fortran.outline import squeezed
from s2s.parsers.fortran.syntax import Statement

_NAME = re.compile(r"(\w+)\s*:(?!:)\s*")
_END = re.compile(
    r"end\s*(do|if|select|where|forall|block|associate|critical|team)\b", re.IGNORECASE
)
_ARM = re.compile(
    r"(else\s*where|else\s*if|else|case|type\s*is|class\s*is|rank)\b"
    r"|(case|class|rank)(?=\s*default)",
    re.IGNORECASE,
)
_ARM_OF = {"elsewhere": "where", "elseif": "if", "else": "if"}
_OPENER = re.compile(
    r"(if|where|forall|associate|critical|select\s*(?:case|type|rank)|change\s*team)\s*(?=\()"
    r"|(block|critical)$|(do)(?:\s*(\d+)\s*,?|\s*,|\b|(?=while|concurrent))\s*",
    re.IGNORECASE,
)
_OPENS = {
    "selectcase": "select",
    "selecttype": "select",
    "selectrank": "select",
    "changeteam": "team",
}


@dataclass(frozen=True)
class Role:
    """The part that a statement plays in a construct."""

    part: str  # "open", "arm" or "end"
    construct: str  # the word after `end`
    keyword: str = ""  # lower case, without blanks: "selectcase", "elseif"
    rest: int = 0  # where the text goes on after the keyword, and after a DO's label
    name: str | None = None
    label: str | None = None  # that ends a DO


@lru_cache(maxsize=4096)
def role_of(text: str) -> Role | None:
    """None for a statement that neither begins, divides nor ends a construct."""
    if is_assignment(text) and not re.match(r"(?i)do\s+\w", text):
        return None
    if end := _END.match(text):
        return Role("end", end[1].lower())
    if arm := _ARM.match(text):
        keyword = squeezed(arm[1] or arm[2]).lower()
        return Role("arm", _ARM_OF.get(keyword, "select"), keyword, arm.end())
    name = _NAME.match(text)
    opener = _OPENER.match(text, name.end() if name else 0)
    if not opener:
        return None
    keyword = squeezed(opener[1] or opener[2] or opener[3]).lower()
    if opener[1]:
        action = text[closing(text, opener.end()) + 1 :].strip().lower()
        if action != ("then" if keyword == "if" else ""):
            return None
    label = str(int(opener[4][:9])) if opener[4] else None
    construct = _OPENS.get(keyword, keyword)
    return Role("open", construct, keyword, opener.end(), name[1].lower() if name else None, label)


def role_in(statement: Statement) -> Role | None:
    return role_of(statement.text) if statement.kind == "code" else None


def end_of(rest: Iterator[Statement], construct: str | None = None) -> Statement | None:
    """The last statement of what the next code begins, which has to be `construct` if given.

    Only constructs of that kind are counted: macros may hide the beginning of others.
    """
    labels: list[str | None] = []
    for statement in (each for each in rest if each.kind == "code"):
        role = role_of(statement.text)
        if role and role.part == "open" and role.construct == (construct or role.construct):
            construct = role.construct
            labels.append(role.label)
        elif not labels:
            return None if construct else statement
        elif statement.label and statement.label == labels[-1]:
            while labels and labels[-1] == statement.label:
                labels.pop()
        elif role and (role.part, role.construct) == ("end", construct):
            labels.pop()
        if not labels:
            return statement
    return None
