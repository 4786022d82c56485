"""Mark the user's own text within template output, and read that output line by line."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise

from s2s.analysis.generated import PREFIX, generated_names, shim_names, stem_of
from s2s.parsers.source import SourceFile

# Source text is Latin-1, so it cannot hold these private-use characters.
OPEN, CLOSE, _UNTOUCHED, _NEWLINE, _MOVABLE = "\ue000", "\ue001", "\ue002", "\ue003", "\ue004"
_UNMARK = str.maketrans("", "", OPEN + CLOSE)
_BLANKS = re.compile(r"[ \t]+")
_MOVING = re.compile(r"(?!!)[ \t]*(?=[^\s#])")  # not a line that stands in column 1 on purpose
_MAX_NAME = 63  # Fortran's


def verbatim(text: str) -> str:
    """The user's text, which keeps its letter case."""
    return "\n".join(f"{OPEN}{line}{CLOSE}" for line in text.split("\n"))


def as_comment(text: str) -> str:
    """On a line of its own, `!$omp` or `!dir$` would stop being a comment."""
    return verbatim(re.sub(r"^!(?=\w*\$)", "! ", text))


def untouched(lines: str) -> str:
    """Whole lines of the original, to be copied byte for byte. Give it a template line."""
    return _UNTOUCHED + lines.replace("\n", _NEWLINE) + _UNTOUCHED


def movable(copied: str) -> str:
    """Untouched lines of free-form Fortran, to be indented like the template line they are on."""
    text = copied.strip(_UNTOUCHED).replace(_NEWLINE, "\n")
    if re.search(r"""(?:['"].*&|\\)\s*$""", text, re.MULTILINE):
        return copied  # a string or a macro may be continued
    lines = text.removesuffix("\n").split("\n")
    leads = {line: lead[0] for line in lines if (lead := _MOVING.match(line))}
    margin = min(map(len, leads.values()), default=0)
    return "\n".join(
        untouched(_MOVABLE + line[margin:].rstrip("\r") if line in leads else line + "\n")
        for line in lines
    )


def labelled(label: str | None, lines: str) -> str:
    """The lines with a Fortran statement label on the first."""
    text = lines.lstrip(" ")
    return f"{lines.removesuffix(text)}{label} {text}" if label else lines


def unmarked(text: str) -> str:
    return text.translate(_UNMARK)


def fresh_name(source: SourceFile, stem: str, taken: Collection[str] = ()) -> str:
    """`s2s_<stem>`, numbered if the file, a shim or `taken` has that name in any letter case."""
    name = PREFIX + re.sub(r"\W+", "_", stem_of(unmarked(stem)), flags=re.ASCII)
    used = generated_names(source) | shim_names() | {each.lower() for each in taken}
    name = name[: _MAX_NAME - 4]
    candidates = (name if n == 1 else f"{name}_{n}" for n in count(1))
    return next(each for each in candidates if each.lower() not in used)


@dataclass(frozen=True)
class Line:
    level: int
    text: str
    is_copy: bool = False


def template_lines(text: str, newline: str) -> Iterator[Line | str]:
    """Each line to lay out; a `str` is finished text. Blank lines stay."""
    for line in text.removesuffix("\n").split("\n") if text else ():
        content = line.strip(" \t\r")
        level = (len(line) - len(line.lstrip(" "))) // 2
        if _MOVABLE in content:
            yield Line(level, unmarked(content).strip(_UNTOUCHED + _MOVABLE), is_copy=True)
        elif _UNTOUCHED in content:
            original = unmarked(content).replace(_UNTOUCHED, "").replace(_NEWLINE, "\n")
            yield original if original.endswith("\n") or not original else original + newline
        elif unmarked(content):
            yield Line(level, content)
        else:
            yield newline


def indentation(source: SourceFile, offset: int) -> str:
    start = source.line_start(offset)
    blanks = _BLANKS.match(source.text, start)
    return blanks[0] if blanks else ""


def usual_step(indents: Iterable[str], default: str) -> str:
    """The commonest increase from one line's indentation to the next."""
    steps = Counter(
        inner[len(outer) :]
        for outer, inner in pairwise(indents)
        if inner.startswith(outer) and 0 < len(inner) - len(outer) <= 8
    )
    return steps.most_common(1)[0][0] if steps else default


def best_break(text: str, room: int, quoted: Collection[int]) -> int:
    """Where to end a line of at most `room` characters, outside strings; 0 if nowhere.

    A blank or comma in few brackets beats a fuller line, and an array section is kept whole.
    """
    best, best_score, depth = 0, float("-inf"), 0
    for at in range(1, min(room, len(text) - 1) + 1):
        before, after = text[at - 1], text[at]
        if at - 1 in quoted:
            continue
        depth += (before in "([") - (before in ")]")
        in_section = depth > 0 and ":," in text[: at + 2].rpartition(" ")[2]
        if before == " " and after != " ":
            penalty = 6 if after in "+-*/=<>.&|" else 0
        elif after not in "/) " and (before == "%" or (before in ",(" and in_section)):
            penalty = max(30, room * 2 // 3)
        elif before == "," and after != " ":
            penalty = 4 if depth < 2 else 24
        elif before in "*/" and text[at - 2] == ")" and (after.isalnum() or after == "("):
            penalty = 6
        elif before in "+-" and text[at - 2] == ")" and after.isalpha() and depth <= 0:
            penalty = 0
        elif before == "(" and after not in "/) ":
            penalty = 30
        else:
            continue
        score = at - penalty - min(room // 8, 10) * depth
        if score > best_score:
            best, best_score = at, score
    return best
