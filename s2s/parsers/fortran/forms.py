"""Tell free form from fixed form, and undo fixed form's freedom with blanks."""

from __future__ import annotations

import re
from functools import lru_cache

from s2s.options import Form
from s2s.parsers.brackets import STRING, closing, find_top
from s2s.parsers.source import BLANKS, SourceFile

FIXED_LIMIT = 72
FREE_LIMIT = 132

_SAMPLE, _DECISIVE = 4096, 15  # so many more signs of free form in so many bytes settle it
_FIXED_SUFFIXES = {".f", ".for", ".ftn", ".fpp", ".f77"}
_INCLUDE_SUFFIXES = {".h", ".inc", ".fh", ".fi", ".cmn", ""}
_FREE_SIGN = re.compile(
    r"^(?:[abe-z]| {1,4}[a-z]|(?:do|contains|character|call)\b *(?:\r?$|\(|\w+ *[=(].*\)\r?$)"
    r"|(?:[ \t][^!\n]{0,69}|!\$omp [^!\n]{0,64})&[ \t]*(?:!.*)?\r?$(?!\n(?: {5}|.\$omp)\S))",
    re.IGNORECASE | re.MULTILINE,
)
_FIXED_SIGN = re.compile(
    r"^(?:\*|c(?![ \t]*[=(%:\w])|c[ \t]+\w| {5}(?:[$&+*.>]|[1-9] *[^\d\s]))",
    re.IGNORECASE | re.MULTILINE,
)
_CONTINUED = re.compile(r"^[^!\n]*&[ \t]*(?:!.*)?\r?$", re.MULTILINE)
_MACRO = re.compile(r"^[ \t]*#(?:.*\\\r?\n)+.*", re.MULTILINE)


@lru_cache(maxsize=8)
def detect_form(source: SourceFile) -> Form:
    """The form that the suffix suggests, unless the text speaks against it."""
    text, suffix = source.text[source.line_starts[0] :], source.path.suffix.lower()
    if suffix not in _FIXED_SUFFIXES | _INCLUDE_SUFFIXES:
        free = _FREE_SIGN.search(text) or _CONTINUED.search(text) or not _FIXED_SIGN.search(text)
        return "free" if free else "fixed"
    for sample in (text[:_SAMPLE], text):
        code = _MACRO.sub("", sample)
        lead = len(_FREE_SIGN.findall(code)) - len(_FIXED_SIGN.findall(code))
        if lead > _DECISIVE:
            break
    return "free" if lead > 0 else "fixed"


_LONG_CARD = re.compile(
    r"^(?:[ \d]{5}|[!c*]\$(?:omp|acc|[ \d]{3})).{68,}|^\d*\t.{67,}", re.IGNORECASE | re.MULTILINE
)
_BEFORE_COMMENT = re.compile(rf"""(?:[^!'"]+|{STRING}|['"].*)*+""")


def detect_fixed_limit(text: str) -> int:
    """72 if what stands beyond that column is sequence numbers, else the widest line of code."""
    cards = [untabbed(line) for line in _LONG_CARD.findall(text)]
    cards = [card[:6] + before_comment(card[6:]) for card in cards]
    cards = [card for card in cards if len(card) > FIXED_LIMIT]
    wide = [len(card) for card in cards if not _ends_in_sequence_field(card)]
    return max(wide) if 2 * len(wide) > len(cards) else FIXED_LIMIT


def untabbed(line: str) -> str:
    """A tab in the label field stands for column 7, or for column 6 before a digit."""
    label, tab, rest = line.partition("\t")
    if not tab or len(label) > 5:
        return line
    return label.ljust(5 if rest[:1].isdigit() and rest[0] != "0" else 6) + rest


def before_comment(text: str) -> str:
    match = _BEFORE_COMMENT.match(text)
    return match[0].rstrip(BLANKS) if match else text


def _ends_in_sequence_field(card: str) -> bool:
    code, field = card[:FIXED_LIMIT], card[FIXED_LIMIT:]
    if field.strip() == "&":  # written to be valid in both forms
        return True
    if len(card) > 80 or not re.fullmatch(r"[\w .-]*", field):
        return False
    is_numbered = len(card) == 80 and field[-3:].isdigit()
    return is_numbered or (code.endswith("  ") and code.rstrip()[-1:] not in "+-*/=,(")


_PREFIXES = "recursive|pure|impure|elemental|end|else|implicit"
_TYPES = "integer|real|complex|logical|character|doubleprecision|doublecomplex"
_LEADERS = (
    "subroutine|function|program|module|blockdata|call|goto|common|dimension|equivalence|external"
    "|intrinsic|save|data|entry|use|allocatable|pointer|target|optional|volatile|print|read|stop"
    "|return|cycle|exit|rewind|backspace|pause"
)
_OTHERS = (
    "do|if|go|to|double|precision|block|type|class|select|case|rank|is|default|where|forall|none"
    "|interface|abstract|procedure|associate|critical|enum|enumerator|error|public|private|import"
    "|protected|value|contiguous|asynchronous|final|generic|assign|then|in|sync|change|team|byte"
    "|submodule|non_recursive|simple|event|form|fail|flush|file|always|close|present|while"
    "|concurrent|parameter|namelist|include|automatic|static"
)
_KEYWORD = re.compile(
    rf"(?:end|else|select)?(?:{_PREFIXES}|{_TYPES}|{_LEADERS}|{_OTHERS})|do\d+", re.IGNORECASE
)
_GLUED = re.compile(
    rf"(?:{_TYPES}) *\* *\d++(?=[a-z])|do *\d++(?=[a-z])|do(?=\d|\w+ *=|while *\()"
    rf"|(?:{_PREFIXES}|{_TYPES}|{_LEADERS})(?=[a-z\d])",
    re.IGNORECASE,
)
_GAP = re.compile(rf"{STRING}|(?<![\w$])([\w$]++)[ \t]+(?=[\w$])")
_WORD = re.compile(r"([\w$]*)([ \t]+[\w$])?")
_HEAD = re.compile(r"(?:if *(?=\()|\w+ *:(?!:) *)", re.IGNORECASE)
_NUMBERED = re.compile(rf"do *\d+|(?:{_TYPES}) *\* *\d+", re.IGNORECASE)
_DESIGNATOR = re.compile(r"[\w$ \t]++(?=[(%=\[])")


def respaced(text: str) -> str:
    """A fixed-form statement with blanks where free form needs them, and none within names."""
    if is_assignment(text):
        return _GAP.sub(lambda gap: gap[1] or gap[0], text)
    lead = ""
    while head := _HEAD.match(text):
        cut = closing(text, head.end()) + 1 if ":" not in head[0] else head.end()
        if not cut:
            break
        cut = len(text) - len(text[cut:].lstrip(BLANKS))
        lead, text = lead + closed_up(text[:cut]), text[cut:]
        if is_assignment(text):
            return lead + respaced(text)
    return lead + _with_keywords_apart(text)


def closed_up(text: str) -> str:
    """Without the blanks between two words, except after a keyword."""
    return _GAP.sub(
        lambda gap: gap[0] if not gap[1] or _KEYWORD.fullmatch(gap[1]) else gap[1], text
    )


def _with_keywords_apart(text: str) -> str:
    word = _WORD.match(text)
    assert word
    if word[2] and not _KEYWORD.fullmatch(word[1]) and _GLUED.match(word[1]):
        return text  # more likely a macro, such as REALTYPE, than a name with a blank in it
    if numbered := _NUMBERED.match(text):
        lead = re.sub(r"(?i)^(do)(?=\d)", r"\1 ", numbered[0])
        return f"{lead} {closed_up(text[numbered.end() :].lstrip(BLANKS))}".rstrip(BLANKS)
    lead, text = "", closed_up(text)
    while (glued := _GLUED.match(text)) and not _starts_with_keyword(text):
        lead, text = f"{lead}{glued[0]} ", text[glued.end() :]
        if not re.fullmatch(_PREFIXES, glued[0], re.IGNORECASE):
            break
    return lead + text


def _starts_with_keyword(text: str) -> bool:
    word = _WORD.match(text)
    return bool(word and _KEYWORD.fullmatch(word[1]))


def is_assignment(text: str) -> bool:
    """Whether the statement is `designator = ...` or `designator => ...`, whatever its blanks."""
    at = 0
    while "=" in text and (name := _DESIGNATOR.match(text, at)):
        at = name.end()
        while text[at : at + 1] in ("(", "[", " ", "\t"):
            at = closing(text, at) + 1 if text[at] in "([" else at + 1
            if not at:
                return False
        if text[at : at + 1] != "%":
            return text[at : at + 1] == "=" and not ("," in text and find_top(text, ","))
        at += 1
    return False
