"""A quick look at a file's bytes, so that one without candidates is never parsed.

It may see a directive where there is none, but must never overlook one.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from s2s.rewrites.registry import PASSES

_LOOK_BACK = 300
_FIXED_FORM_TEXT = 72 - len("!$omp")

_SENTINEL = r"\$omp([^\n]*)"
_BEFORE_SENTINEL = r"(?:\xef\xbb\xbf)?(?:\s*!|[c*]|\s*[#$@].*!)"
_PRAGMA = r"(?s)omp\b((?:\\\r?\n|/\*.{0,2000}?\*/|[^\n])*)"
_BEFORE_PRAGMA = r'(?:pragma(?:\s|\\|/\*.*?\*/)+|\([\s\\]*"?\s*)\Z'
_DEFINE = r"#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|[^\n])*)"
_NO_USE = r"[ \t]*(?:#[ \t]*(?!pragma|[ \t])|//|!.)"  # a test of the macro, or a comment


class Sighting(NamedTuple):
    offset: int
    text: str  # after `omp`; lower case, continuations joined, without blanks; a line a reading
    role: Literal["written", "defined", "expanded"] = "written"  # the last two: in a macro

    def holds(self, words: Sequence[str]) -> bool:
        return any(word in self.text for word in words)

    def opens(self, words: Sequence[str]) -> bool:
        """Whether it starts such a construct, rather than declares, ends or mentions one."""
        names = [reading.partition("(")[0] for reading in self.text.split("\n")]
        declares = self.text.startswith(("declare", "begin", "end", "requires"))
        return not declares and any(word in name for word in words for name in names)


def directives(text: str) -> list[Sighting]:
    """The OpenMP directives of either language that may interest a pass."""
    lower = text.lower()
    found = list(_fortran_directives(lower)) if _may_hold_fortran_trigger(lower) else []
    if "pragma" in lower or "(omp " in lower or '"omp ' in lower:
        found += _c_directives(lower)
    defines = _defines(lower) if found else []
    return [
        each._replace(role="defined") if _lies_in(each.offset, defines) else each for each in found
    ]


class Macros:
    """The macros that may make a directive or its name, wherever they are defined."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._directives: dict[str, str] = {}  # by name: what follows `omp`
        self._names: dict[str, str] = {}  # those that start with a word of interest
        words = tuple(word for step in PASSES for word in step.trigger)
        bodies = [define.groups() for text in texts for define in _defines(text)]
        for name, body in bodies:
            lower = body.lower()
            if "omp" in lower and (directive := re.search(r"(?s)(?<![\w.])omp\b(.*)", lower)):
                self._add(name, _squeezed(directive[1]))
            elif lower.lstrip().startswith(words):
                self._names[name] = _squeezed(lower)
        if self._directives:
            self._add_users(bodies)

    def uses(self, text: str) -> Iterator[Sighting]:
        if not (self._directives or self._names):
            return
        defines = _defines(text)
        for word in re.finditer(rf"\b(?:{'|'.join({*self._directives, *self._names})})\b", text):
            start, name = word.start(), word[0]
            before = text[text.rfind("\n", 0, start) + 1 : start].lower()
            if _lies_in(start, defines):
                continue
            if name in self._names and re.search(r"\bomp\s+\Z", before):
                yield Sighting(start, self._names[name], "expanded")
            elif name in self._directives and not re.match(_NO_USE, before):
                arguments = _arguments(text[word.end() : word.end() + _LOOK_BACK])
                yield Sighting(start, f"{self._directives[name]}\n{arguments}", "expanded")

    def _add(self, name: str, readings: str) -> None:
        known = self._directives.get(name)
        self._directives[name] = readings if known is None else f"{known}\n{readings}"

    def _add_users(self, bodies: Sequence[tuple[str, ...]]) -> None:
        users = defaultdict(list)
        for name, body in bodies:
            for word in re.finditer(r"\w+", body):
                users[word[0]].append((name, body[word.end() :]))
        pending = list(self._directives)
        for used in pending:
            for name, rest in users[used]:
                if name not in self._directives:
                    pending.append(name)
                lines = {*self._directives[used].split("\n"), _arguments(rest)}
                self._add(name, "\n".join(sorted(lines)))


def _arguments(after_name: str) -> str:
    """They may hold the directive's name, as in OMP(target)."""
    call = re.match(r"\s*\(([^;{)]*)", after_name)
    return _squeezed(call[1].lower()) if call else ""


def _defines(text: str) -> list[re.Match[str]]:
    return list(re.finditer(_DEFINE, text))


def _lies_in(offset: int, spans: Sequence[re.Match[str]]) -> bool:
    after = bisect_right(spans, offset, key=lambda span: span.start())
    return after > 0 and offset < spans[after - 1].end()


def _may_hold_fortran_trigger(lower: str) -> bool:
    """All directive lines at once: most files have only `parallel do` and the like."""
    lines = re.findall(r"\$omp.([^\n!]*)", lower)
    text = _squeezed("".join([*lines, *(line[: _FIXED_FORM_TEXT - 1] for line in lines)]))
    return any(word in text for step in PASSES for word in step.trigger)


def _fortran_directives(lower: str) -> Iterator[Sighting]:
    groups: list[tuple[int, list[str]]] = []
    continued = False
    for match in re.finditer(_SENTINEL, lower):
        before = lower[lower.rfind("\n", 0, match.start()) + 1 : match.start()]
        if not re.fullmatch(_BEFORE_SENTINEL, before):
            continue
        line = match[1]
        marked = line[:1] not in " \t\r0"  # a continuation mark in column 6
        if not (groups and (continued or marked)):
            groups.append((match.start() - 1, []))
        elif marked:
            line = " " + line[1:]
        line = line.partition("!")[0]
        groups[-1][1].append(line)
        continued = line.rstrip().endswith("&")
    for offset, lines in groups:
        # In fixed form a word may be split around a sequence number: read it both ways.
        cut = (line[:_FIXED_FORM_TEXT] for line in lines)
        yield Sighting(offset, f"{_squeezed(''.join(lines))}\n{_squeezed(''.join(cut))}")


def _c_directives(lower: str) -> Iterator[Sighting]:
    pragma = re.compile(_PRAGMA)
    for word in re.finditer(r"omp\b", lower):
        start = word.start()
        before = lower[max(0, start - _LOOK_BACK) : start]
        if re.search(_BEFORE_PRAGMA, before) and (match := pragma.match(lower, start)):
            line = before.rpartition("\n")[2].lstrip()
            if not line.startswith("//"):
                yield Sighting(start - len(line), _squeezed(match[1]))


def _squeezed(text: str) -> str:
    return "".join(text.replace("&", "").replace("\\", "").split())
