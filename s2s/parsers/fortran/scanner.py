"""Split Fortran source of either form into statements that know their positions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from s2s.options import Form
from s2s.parsers.conditionals import OPENMP_ONLY, Arms, Conditional, common_arms, conditionals
from s2s.parsers.fortran import forms, preprocessor
from s2s.parsers.fortran.syntax import FortranFile, Statement, StatementKind, Stretch
from s2s.parsers.source import BLANKS, PreprocessorLine, SourceError, SourceFile, Span

_SPECIAL = re.compile(r"""[!;'"]""")
_SPECIAL_OR_HOLLERITH = re.compile(r"""[!;'"]|(?<=[(,/=]) *(\d{1,3})[hH]""")
_NOT_PLAIN = re.compile("[!;&]")
_WORD = re.compile(r"[^ \t]+")
_LABEL = re.compile(r"(\d{1,5})[ \t]+")
_HINT = r"(?:dir|dec|gcc|pgi|nec)\$|ocl\b|cdir\b|ibm\*|\$(?:ompx|omx|cuf)\b"
_FREE_SENTINEL = re.compile(rf"!(?:\$(omp|acc)(?![^\s&])|(\$)(?![^\s&])|{_HINT})", re.IGNORECASE)
_DEBUG_LINE = re.compile(r"[dD][ \d]{4} +[^ !]|[dD]\d*\t[^\d]")
_FIXED_SENTINEL = re.compile(
    rf"[!c*](?:\$(omp|acc)|(\$)(?=   |[ \d]{{3}}[ 0]|[ \d]*\t)|{_HINT})", re.IGNORECASE
)
_LABEL_FIELD = re.compile(r"([ \d]{0,4})\t([1-9]?)|([ \d]{5})(.?)")
_DIRECTIVES: dict[str, StatementKind] = {"omp": "omp", "acc": "acc"}


def scan(
    source: SourceFile, form: Form | None = None, line_length: int | None = None
) -> FortranFile:
    """The file's statements in the order of their first characters."""
    return _scan(source, form, line_length)


@lru_cache(maxsize=64)
def _scan(source: SourceFile, form: Form | None, line_length: int | None) -> FortranFile:
    if (nul := source.text.find("\0")) >= 0:
        raise SourceError(source.path, nul, "this is not a text file: it holds a NUL byte")
    form = form or forms.detect_form(source)
    scanner: _Scanner
    if form == "free":
        scanner = _FreeScanner(source, line_length or forms.FREE_LIMIT)
    else:
        scanner = _FixedScanner(source, line_length or forms.detect_fixed_limit(source.text))
    return FortranFile(source, form, scanner.limit, scanner.run(), scanner.conditionals)


def reading(statement: Statement, kept: Sequence[Stretch], form: Form) -> Statement:
    """A statement that varies, as the builds see it that keep those of its stretches."""
    text = _tidied(" ".join(each.text for each in kept), statement.kind, form == "fixed")[0]
    pieces = tuple(piece for each in kept for piece in each.pieces)
    return replace(statement, text=text, pieces=pieces, varies=False, stretches=())


def _tidied(text: str, kind: StatementKind, fixed: bool) -> tuple[str, str | None]:
    """The text, and a label that stood in it."""
    text = text.strip(BLANKS)
    if kind != "code":
        return re.sub(r"\([^()]*", lambda m: forms.closed_up(m[0]), text) if fixed else text, None
    if not text[:1].isdigit():
        return forms.respaced(text) if fixed else text, None
    label = _LABEL.match(text)
    return (text[label.end() :], label[1]) if label else (text, None)


@dataclass(slots=True)
class _Draft:
    """A statement that later lines may still continue."""

    kind: StatementKind
    start: int
    index: int
    openmp_only: bool
    branches: Arms
    is_fragment: bool  # some of its text is elsewhere
    interrupted: bool = False
    is_complete: bool = False  # in the arm of its last line; the next arm may end it another way
    label: str | None = None
    text: str = ""
    end: int = 0
    quote: str = ""  # of a string that is still open
    pieces: list[tuple[int, int]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    comments_below: list[str] = field(default_factory=list)  # its own only if it goes on
    cuts: list[tuple[Arms, int, int]] = field(default_factory=list)  # in `text` and in `pieces`

    def stretches(self, shared: int) -> tuple[Stretch, ...]:
        cuts = [(self.branches, 0, 0), *self.cuts, ((), len(self.text), len(self.pieces))]
        return tuple(
            Stretch(arms[shared:], self.text[start:end].strip(BLANKS), tuple(self.pieces[a:b]))
            for (arms, start, a), (_, end, b) in pairwise(cuts)
        )


class _Scanner:
    """What the two forms share. Code and each kind of directive are continued separately."""

    fixed = False

    def __init__(self, source: SourceFile, limit: int) -> None:
        self.source, self.limit = source, limit
        self.text = preprocessor.without_c_comments(source.text, self.fixed)
        self.statements: list[Statement | None] = []
        self.drafts: dict[StatementKind, _Draft] = {}
        self.conditionals = conditionals(source, "fixed" if self.fixed else "free")
        self.branches: Arms = ()
        self.torn: set[Conditional] = set()  # those whose arms start within a statement
        self.in_torn_arm = False
        self.absorbed: set[int] = set()  # where the lines of conditionals within a statement start

    def run(self) -> tuple[Statement, ...]:
        offset, resume = self.source.line_starts[0], 0
        special = {self.source.line_start(e.span.start): e for e in self.conditionals.lines}
        for line in self.text[offset:].split("\n"):
            if offset in special:
                self.preprocessor_line(special[offset])
                resume = special[offset].span.end
            elif offset >= resume and (content := line.rstrip(BLANKS)):
                self.read(content, offset)
            offset += len(line) + 1
        for draft in list(self.drafts.values()):
            self.finish(draft)
        statements = tuple(e for e in self.statements if e and e.start not in self.absorbed)
        for index, statement in enumerate(statements if self.absorbed else ()):
            statement.index = index
        return statements

    def read(self, line: str, offset: int) -> None:
        raise NotImplementedError

    def emit(self, kind: StatementKind, text: str, start: int, end: int) -> None:
        index = len(self.statements)
        self.statements.append(Statement(kind, text, start, end, index, None, False, self.branches))

    def comment(self, text: str) -> None:
        for draft in self.drafts.values():
            draft.comments_below.append(text)

    def preprocessor_line(self, line: PreprocessorLine) -> None:
        if line.keyword in ("line", "#!"):  # these mean no more than a comment
            return
        start, end = line.span.start, line.span.end
        if conditional := self.conditionals.of_line(start):
            self.in_torn_arm = line.keyword != "endif" and conditional in self.torn
            self.branches = conditional.around  # its own lines are outside its arms
        self.emit("fypp" if line.is_fypp else "cpp", line.text, start, end)
        self.branches = self.conditionals.at(end)
        if conditional and conditional in self.torn and line.keyword == "endif":
            for draft in self.drafts.values():  # one that ends in an arm takes in the `#endif`
                ends_inside = draft.start < conditional.span.start < draft.end
                if ends_inside and self.only_conditionals_follow(draft):
                    draft.end = end

    def only_conditionals_follow(self, draft: _Draft) -> bool:
        following = self.statements[draft.index + 1 :]
        return all(each and self.conditionals.of_line(each.start) for each in following)

    def begin(self, kind: StatementKind, start: int, openmp_only: bool) -> _Draft:
        if kind in self.drafts:
            self.finish(self.drafts[kind])
        index = len(self.statements)
        draft = _Draft(kind, start, index, openmp_only, self.branches, self.in_torn_arm, end=start)
        self.drafts[kind], self.in_torn_arm = draft, False
        self.statements.append(None)
        return draft

    def go_on(self, draft: _Draft, openmp_only: bool) -> None:
        if len(self.statements) > draft.index + 1 or openmp_only != draft.openmp_only:
            draft.interrupted, draft.is_complete, self.in_torn_arm = True, False, False
            self.torn |= {arm.conditional for arm in self.branches if arm not in draft.branches}
            arms = self.branches + (OPENMP_ONLY,) * (openmp_only > draft.openmp_only)
            draft.cuts.append((arms, len(draft.text.rstrip(BLANKS)), len(draft.pieces)))
            self.spoil_other_beginnings(draft)
        elif draft.cuts:
            draft.cuts.append((self.branches, len(draft.text.rstrip(BLANKS)), len(draft.pieces)))
        draft.comments += draft.comments_below
        draft.comments_below.clear()

    def spoil_other_beginnings(self, draft: _Draft) -> None:
        """What goes on after `#endif` also continues the last statement of each earlier arm."""
        left = [arm for arm in draft.branches if arm not in self.branches]
        for arm in (earlier for each in left for earlier in each.chain[:-1]):
            draft.is_fragment = True
            before = (e for e in self.statements[: draft.index][::-1] if e and e.kind == draft.kind)
            if last := next((each for each in before if each.start < arm.span.end), None):
                last.interrupted, last.varies, last.stretches = True, True, ()

    def finish(self, draft: _Draft) -> None:
        del self.drafts[draft.kind]
        text, label = _tidied(draft.text, draft.kind, self.fixed)
        if not text and draft.index == len(self.statements) - 1:
            self.statements.pop()
            return
        label = label or draft.label
        statement = self.statements[draft.index] = Statement(
            *(draft.kind, text, draft.start, draft.end, draft.index, label and str(int(label))),
            *(draft.openmp_only, draft.branches, False, tuple(draft.comments), tuple(draft.pieces)),
        )
        if draft.interrupted or draft.is_fragment:
            self.note_interruptions(statement, draft)

    def note_interruptions(self, statement: Statement, draft: _Draft) -> None:
        span = Span(self.source, draft.start, draft.end)
        lines = self.conditionals.lines_in(span)
        statement.interrupted = statement.varies = True
        for arms, _, _ in draft.cuts:
            statement.branches = common_arms(statement.branches, arms)
        if not draft.is_fragment and not {e.keyword for e in lines} & {"include", "$:", "@:"}:
            statement.stretches = draft.stretches(len(statement.branches))
        if self.conditionals.is_balanced(span):
            starts = (each.span.start for each in lines)
            self.absorbed.update(filter(self.conditionals.of_line, starts))

    def extend(self, draft: _Draft, text: str, offset: int, openmp_only: bool) -> _Draft:
        """Add a line's text. Returns the draft that is open at its end, a later one after `;`."""
        special = _SPECIAL_OR_HOLLERITH if self.fixed and draft.kind == "code" else _SPECIAL
        done = at = 0
        while True:
            if draft.quote:
                at = text.find(draft.quote, at) + 1
                if not at:
                    break
                draft.quote = ""
            match = special.search(text, at)
            if not match:
                break
            mark, at = match[0], match.end()
            if mark == "!":
                draft.comments.append(text[at - 1 :])
                text = text[: at - 1].rstrip(BLANKS)
                break
            if mark == ";" and draft.kind == "code":
                self.append(draft, text[done : at - 1].rstrip(BLANKS), offset + done)
                done = at = len(text) - len(text[at:].lstrip(" \t;"))
                if text[at : at + 1] not in ("", "!"):
                    draft = self.begin("code", offset + at, openmp_only)
            elif mark in "'\"":
                draft.quote = mark
            elif mark != ";":
                at += int(match[1])
        self.append(draft, text[done:], offset + done)
        return draft

    def append(self, draft: _Draft, text: str, offset: int) -> None:
        if text:
            draft.text += text
            draft.end = offset + len(text)
            if self.source.text.startswith(text, offset):
                draft.pieces.append((offset, draft.end))
            else:  # a C comment was blanked
                draft.pieces += [
                    word.span() for word in _WORD.finditer(self.text, offset, draft.end)
                ]

    def drop_ampersand(self, draft: _Draft) -> None:
        start, end = draft.pieces.pop()
        draft.pieces.append((start, end - 1))
        draft.text = draft.text[:-1]


class _FreeScanner(_Scanner):
    def read(self, line: str, offset: int) -> None:
        text = line.lstrip(BLANKS)
        start, first = offset + len(line) - len(text), text[0]
        if first == "!":
            self.read_comment(text, start)
        elif self.drafts or self.in_torn_arm or first.isdigit() or _NOT_PLAIN.search(text):
            self.read_text("code", text, start, 0, False)
        else:
            self.emit("code", text, start, start + len(text))

    def may_end_again(self, draft: _Draft) -> bool:
        """Whether this is another arm of a conditional that began within the statement."""
        return self.only_conditionals_follow(draft) and any(
            old != new and old.conditional is new.conditional and old not in draft.branches
            for old, new in zip(draft.cuts[-1][0], self.branches, strict=False)
        )

    def read_comment(self, text: str, start: int) -> None:
        sentinel = _FREE_SENTINEL.match(text)
        code = self.drafts.get("code")
        if (
            not sentinel
            and code
            and code.openmp_only
            and not code.is_complete
            and text.startswith("!$")
        ):
            self.read_text("code", text, start, len("!$"), True)  # only a first line needs a blank
        elif not sentinel:
            self.comment(text)
        elif sentinel[1]:
            self.read_text(_DIRECTIVES[sentinel[1].lower()], text, start, sentinel.end(), False)
        elif sentinel[2]:
            self.read_text("code", text, start, sentinel.end(), True)
        else:
            self.emit("hint", text[sentinel.end() :].strip(), start, start + len(text))

    def read_text(
        self, kind: StatementKind, line: str, start: int, skip: int, openmp_only: bool
    ) -> None:
        text = line[skip:].lstrip(BLANKS)
        if not text or text[0] == "!":
            return self.comment(line)
        for complete in [each for each in self.drafts.values() if each.is_complete]:
            if not self.may_end_again(complete):
                self.finish(complete)
        if kind == "code":
            for unfinished in [each for each in self.drafts.values() if each.kind != "code"]:
                unfinished.is_fragment = not unfinished.is_complete
                self.finish(unfinished)
        if draft := self.drafts.get(kind):
            self.go_on(draft, openmp_only)
            if text[0] != "&" and not draft.quote and not draft.text.endswith(" "):
                draft.text += " "
        else:
            draft = self.begin(kind, start, openmp_only)
        text = text.removeprefix("&")
        if not draft.quote and text.startswith((" ", "\t")):
            text = text.lstrip(BLANKS)
            draft.text = draft.text.rstrip(BLANKS) + " "
        draft = self.extend(draft, text, start + len(line) - len(text), openmp_only)
        if not draft.text.endswith("&"):
            draft.is_complete = bool(draft.cuts) and self.branches != draft.branches
            return None if draft.is_complete else self.finish(draft)
        self.drop_ampersand(draft)
        if not draft.quote and draft.text.endswith((" ", "\t")):
            draft.text = draft.text.rstrip(BLANKS) + " "
        return None


class _FixedScanner(_Scanner):
    fixed = True
    padding = 0  # the blanks that the last line lacked: part of a string that goes on

    def read(self, line: str, offset: int) -> None:
        text = line.lstrip(BLANKS)
        indent = len(line) - len(text)
        in_column_6 = indent == 5 and "\t" not in line[:5]
        if _DEBUG_LINE.match(line):  # a flag makes it code or a comment, so its effect is unknown
            self.emit("fypp", line, offset, offset + len(line))
        elif line[0] in "!cC*dD":
            self.read_comment(line, offset)
        elif text[0] == "!" and not in_column_6:
            self.comment(text)
        else:
            self.read_card("code", line, offset, False)

    def read_comment(self, line: str, offset: int) -> None:
        sentinel = _FIXED_SENTINEL.match(line)
        if not sentinel:
            self.comment("!" + line[1:])
        elif sentinel[1]:
            self.read_card(_DIRECTIVES[sentinel[1].lower()], "     " + line[5:], offset, False)
        elif sentinel[2]:
            self.read_card("code", "  " + line[2:], offset, True)
        else:
            self.emit("hint", line[sentinel.end() :].strip(), offset, offset + len(line))

    def read_card(self, kind: StatementKind, line: str, offset: int, openmp_only: bool) -> None:
        fields = _LABEL_FIELD.match(line)
        label, mark, skip = "", "", 0  # without the fields, as with a macro in column 1
        if fields:
            label, mark, skip = fields[1] or fields[3] or "", fields[2] or fields[4], fields.end()
        width = self.limit - 6 if fields else self.limit
        card = line[skip : skip + width].rstrip(BLANKS)
        text = card.lstrip(BLANKS)
        draft = self.drafts.get(kind)
        if mark and mark not in " \t0" and draft:
            self.go_on(draft, openmp_only)
            if draft.quote:
                draft.text, text = draft.text + " " * self.padding, card
                # Past column 72, compilers' options decide how many blanks the string holds.
                draft.is_fragment |= self.limit != forms.FIXED_LIMIT
            elif text != card or (
                kind != "code" and draft.text.count("(") == draft.text.count(")")
            ):
                draft.text += " "
        elif not text or text[0] == "!":
            return self.comment(text) if text else None
        else:
            indent = line.index(label.strip()) if label.strip() else skip + len(card) - len(text)
            has_sentinel = openmp_only or kind != "code"
            draft = self.begin(kind, offset if has_sentinel else offset + indent, openmp_only)
            draft.label = label.replace(" ", "") or None
        comments = len(draft.comments)
        draft = self.extend(draft, text, offset + skip + len(card) - len(text), openmp_only)
        if len(draft.comments) > comments:  # a comment does not stop at the last column
            draft.comments[-1] += line[skip + len(card) :]
        if not draft.quote and draft.text.endswith("&"):
            self.drop_ampersand(draft)
        self.padding = width - len(card)
        return None
