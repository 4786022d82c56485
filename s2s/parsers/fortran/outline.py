"""Take a statement apart at its top level, whatever its brackets and strings hold."""

from __future__ import annotations

import re
from functools import lru_cache

from s2s.parsers.brackets import STRING

# An outline has FILL for each character inside brackets or quotes, and SUBSTITUTED for each of a
# fypp substitution. NAME, GROUP and LIST match a name, `(...)` and `[...]` in it.
FILL, SUBSTITUTED = "\0", "\1"
NAME = r"[a-z_\x01][\w$\x01]*"
GROUP = r"\(\x00*\)"
LIST = r"\[\x00*\]"

SUBSTITUTION = re.compile(r"([$@#])\{.*?\}\1")

_PIECE = re.compile(rf"{STRING}|{SUBSTITUTION.pattern}|[][()]")
_STRINGS = re.compile(STRING)
_WORD = re.compile(r"[a-z_][\w$]*")


@lru_cache(maxsize=4096)
def outline(text: str) -> str:
    """`text` in lower case and of the same length, with all that is nested blanked out."""
    pieces, position, depth = [], 0, 0
    for match in _PIECE.finditer(text):
        start, end = match.span()
        first = text[start]
        if first in "([":
            depth += 1
            if depth == 1:
                pieces.append(text[position:end])
                position = end
        elif first in ")]":
            depth = max(depth - 1, -1)
            if depth == 0:
                pieces.append(FILL * (start - position))
                position = start
        elif depth == 0:
            hidden = (SUBSTITUTED if match[1] else FILL) * (end - start)
            pieces += [text[position:start], hidden]
            position = end
    return ("".join(pieces) + text[position:]).lower()


def squeezed(text: str) -> str:
    return "".join(text.split())


def split_spans(text: str, start: int = 0, separator: str = ",") -> list[tuple[int, int]]:
    """Where the items of the list at `start` are, without the blanks around them."""
    spans = []
    for item in outline(text)[start:].split(separator):
        first = start + len(item) - len(item.lstrip())
        spans.append((first, first + len(item.strip())))
        start += len(item) + len(separator)
    return spans


def split(text: str, separator: str = ",") -> list[str]:
    """The items of a list; none if the text is blank."""
    return [text[a:b] for a, b in split_spans(text, 0, separator)] if text.strip() else []


def inside(text: str, match: re.Match[str], group: str | int) -> str | None:
    """The text within the brackets that a group matched in the outline."""
    return text[match.start(group) + 1 : match.end(group) - 1] if match[group] else None


def without_strings(text: str) -> str:
    return _STRINGS.sub(lambda match: FILL * len(match[0]), text)


def words(text: str) -> set[str]:
    """The names and keywords in a statement, in lower case."""
    return set(_WORD.findall(without_strings(text).lower()))
