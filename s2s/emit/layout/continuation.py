"""Continue a Fortran statement or directive that is too long for one line."""

from __future__ import annotations

import re
from dataclasses import dataclass

from s2s.emit.layout.text import best_break
from s2s.options import Form
from s2s.parsers.brackets import STRING
from s2s.parsers.fortran.forms import before_comment

_UNBREAKABLE = re.compile(rf"(?:{STRING})+|[$@]\{{.*?\}}[$@]")
_PLAIN_STRING = re.compile(rf"(_?)((?:{STRING})+)( *\()?")


@dataclass(frozen=True)
class Margins:
    first: str
    later: str
    within_token: str  # for a line that goes on in the middle of a name or a string


def continued(text: str, margins: Margins, limit: int, form: Form) -> list[str]:
    code, margin = before_comment(text), margins.first
    comment, mark = text[len(code) :], "&" if form == "free" else ""
    if form == "fixed" and len(margin) + len(code) > limit:
        code = _with_short_strings(code, limit - len(margins.later))
    whole = {at: each.start() for each in _UNBREAKABLE.finditer(code) for at in range(*each.span())}
    lines, done = [], 0
    while len(margin) + len(code) - done > limit:
        room = max(1, limit - len(margin) - 2 * len(mark))
        window = code[done : done + room + 1]
        if cut := best_break(window, room, {at for at in range(room) if done + at in whole}):
            lines.append(f"{margin}{window[:cut].rstrip(' ')} {mark}".rstrip(" "))
            margin = margins.later
        else:
            string_start = whole.get(done + room, done) - done
            cut = string_start if string_start > 0 else room
            while mark and cut > 1 and "\x80" <= window[cut] < "\xc0":  # within a UTF-8 character
                cut -= 1
            lines.append(margin + window[:cut] + mark)
            margin = margins.within_token
        done += cut
    return [*lines, margin + code[done:] + comment]


def _with_short_strings(code: str, room: int) -> str:
    """Join long strings from pieces, since compilers' options decide how a split one is padded."""

    def joined(match: re.Match[str]) -> str:
        kind, string, substring = match.groups()
        if kind or substring or len(string) <= room:
            return match[0]
        quote, pieces = string[0], [""]
        for character in re.findall(rf"{quote}{quote}|.[\x80-\xbf]{{0,3}}", string[1:-1]):
            if len(pieces[-1] + character) > room - len("'' // "):
                pieces.append("")
            pieces[-1] += character
        return " // ".join(quote + piece + quote for piece in pieces)

    return _PLAIN_STRING.sub(joined, code)
