"""A preprocessed source: its tokens, and where each came from."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from s2s.parsers.c.preprocessor import MARKER, File, Preprocessor, Settings
from s2s.parsers.c.scanner import CXX_TOKEN, TOKEN, HashLine
from s2s.parsers.c.settling import Settling, Variation
from s2s.parsers.conditionals import Arm, Arms, Conditional
from s2s.parsers.source import SourceError, SourceFile, readable

PRAGMA, END_PRAGMA = "#pragma", "#end"  # stand around a pragma's tokens, like brackets

_DEEPEST = 256  # brackets within brackets, as in clang
_CLOSERS = {"(": ")", "[": "]", "{": "}", PRAGMA: END_PRAGMA}
_STANDARD = {
    f"__{word}{tail}": word
    for word in ("restrict", "inline", "const", "volatile", "signed", "asm", "typeof")
    for tail in ("", "__")
} | {
    **dict.fromkeys(("__alignof", "__alignof__"), "_Alignof"),
    **dict.fromkeys(("__complex", "__complex__"), "_Complex"),
    "__attribute": "__attribute__",
    "__thread": "_Thread_local",
}


@dataclass(frozen=True)
class Context:
    arms: Arms = ()  # of unsettled conditionals
    nesting: Arms = ()  # of all conditionals
    include: Origin | None = None  # the line that brought this file in


@dataclass(eq=False, slots=True)
class Origin:
    """Tokens `first` to `last` of a file. All tokens of one expansion share one Origin."""

    kind: Literal["plain", "macro", "include"]  # include: from a system header
    file: File
    first: int
    last: int
    context: Context
    variation: Variation = Variation.NONE

    @property
    def start(self) -> int:
        return self.file.scanned.tokens[self.first].start

    @property
    def end(self) -> int:
        return self.file.scanned.tokens[self.last].end

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.file.scanned.tokens[self.first : self.last + 1]]


@dataclass(frozen=True)
class Hidden:
    """Text that gave no tokens here, but may in another build."""

    origin: Origin
    reason: str
    leads_on: bool = False  # it may govern the statement after it, as a pragma or an `if` does


@dataclass(eq=False)
class Stream:
    source: SourceFile
    texts: list[str] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    partner: dict[int, int] = field(default_factory=dict)  # the other bracket of each pair
    hidden: dict[int, list[Hidden]] = field(default_factory=dict)  # by the token that follows
    missing: list[Hidden] = field(default_factory=list)  # headers not found, and `#error` lines
    headers: dict[File, None] = field(default_factory=dict)
    macros: frozenset[str] = frozenset()
    words_behind: Callable[[Iterable[str]], set[str]] = field(kw_only=True)  # see Settling
    # C++ has no tokens from system headers. These lines read them as the compiler did: includes,
    # `#define` and `#undef`, each with the index of the token that follows.
    system_lines: list[tuple[int, str]] = field(default_factory=list)

    def after(self, index: int) -> int:
        """The index after a token, or after the whole group that it opens."""
        return max(index, self.partner.get(index, index)) + 1

    def find(self, wanted: tuple[str, ...], start: int, stop: int) -> int:
        """The first of `wanted` outside brackets, or else `stop`."""
        while start < stop and self.texts[start] not in wanted:
            start = self.after(start)
        return min(start, stop)

    def split(self, separator: str, start: int, stop: int) -> list[tuple[int, int]]:
        """The ranges between separators outside brackets. An empty last one is dropped."""
        ranges = []
        while start < stop:
            ranges.append((start, self.find((separator,), start, stop)))
            start = ranges[-1][1] + 1
        return ranges

    def at(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    def only(self, kept: Sequence[int]) -> Stream:
        """With just these tokens, which must part no pair of brackets."""
        places = {index: place for place, index in enumerate(kept)}
        texts = [self.texts[index] for index in kept]
        hidden: dict[int, list[Hidden]] = {}
        for index, before in self.hidden.items():
            hidden.setdefault(bisect_left(kept, index), []).extend(before)
        return replace(
            self,
            texts=texts,
            origins=[self.origins[index] for index in kept],
            partner={places[a]: places[b] for a, b in self.partner.items() if a in places},
            hidden=hidden,
            macros=self.macros.intersection(texts),
        )


def preprocess(source: SourceFile, settings: Settings) -> Stream:
    preprocessor = Preprocessor(source, settings)
    output = preprocessor.run()
    reader = _Reader(preprocessor, source)
    for line in output.split("\n"):
        if preprocessor.is_cxx and reader.is_in_system_header and MARKER not in line:
            continue
        words = (CXX_TOKEN if preprocessor.is_cxx else TOKEN).findall(line)
        if words[:2] == ["#", "pragma"]:
            words = [PRAGMA, *words[2:], END_PRAGMA]
        elif words[:1] == ["#"]:
            continue
        if MARKER in line or not reader.take_from_system(words):
            for word in words:
                reader.take(word)
    _pair_brackets(reader.stream)
    return reader.stream


class _Reader:
    """Turns the preprocessor's output, markers and all, into a stream."""

    def __init__(self, preprocessor: Preprocessor, source: SourceFile) -> None:
        self._preprocessor, self._files = preprocessor, preprocessor.files
        self._settling = Settling(preprocessor)
        macros = frozenset(preprocessor.macros)
        self.stream = Stream(source, macros=macros, words_behind=self._settling.words_behind)
        self._contexts = [Context()]
        self._taken: list[tuple[Conditional, list[Hidden]]] = []  # with the arms that follow
        self._current: Origin | None = None  # of tokens that are not markers
        self._expansion_start = 0
        self._vanished: Origin | None = None  # macro calls just before, which gave no tokens

    @property
    def is_in_system_header(self) -> bool:
        return self._current is not None and self._current.kind == "include"

    def take_from_system(self, words: list[str]) -> bool:
        """A whole line at once, if it is a system header's, as nearly all are."""
        if not self._current or self._current.kind != "include":
            return False
        texts = [sys.intern(_STANDARD.get(each, each)) for each in words if each != "__extension__"]
        self.stream.texts += texts
        self.stream.origins += [self._current] * len(texts)
        return True

    def take(self, word: str) -> None:
        if not word.startswith(MARKER):
            if self._current and word != "__extension__":
                self._add(word, self._current)
            return
        kind, *numbers = word.removeprefix(MARKER).split("_")
        number, first, last = map(int, numbers)
        file, context = self._files[number], self._contexts[-1]
        if kind == "plain":
            self._add_plain(file, first, last)
        elif kind in ("pragma", "eol"):
            self._flush_vanished()
            origin = Origin("plain", file, first, last, context)
            self._add(PRAGMA if kind == "pragma" else END_PRAGMA, origin)
        elif kind == "macro":
            self._current = Origin("macro", file, first, last, context)
            self._current.variation = self._settling.variation(self._current.words, context.arms)
            self._expansion_start = len(self.stream.texts)
        elif kind == "end":
            self._end_expansion()
        elif kind == "include":
            self._flush_vanished()
            self._current = Origin("include", file, first, last, context)
            self._contexts.append(replace(context, include=self._current))
        elif kind == "missing":
            self._note_missing(Origin("include", file, first, last, context))
        else:
            self._pass_line(file, file.scanned.lines[first])
        if number:
            self.stream.headers[file] = None

    def _add(self, word: str, origin: Origin) -> None:
        if word in ("}", ")"):
            self._flush_vanished()
        elif vanished := self._vanished:  # `TRACE(x);` starts at `TRACE`, even if only `;` is left
            origin.first = vanished.first
            origin.variation = max(origin.variation, vanished.variation)
            self._vanished = None
        self.stream.texts.append(sys.intern(_STANDARD.get(word, word)))
        self.stream.origins.append(origin)

    def _add_plain(self, file: File, first: int, last: int) -> None:
        for index in range(first, last + 1):
            word = file.scanned.tokens[index].text
            origin = Origin("plain", file, index, index, self._contexts[-1])
            if word == "__extension__":
                self._vanished = self._vanished or origin
            else:
                self._add(word, origin)

    def _end_expansion(self) -> None:
        call, self._current = self._current, None
        made = self.stream.texts[self._expansion_start :]
        if not call:
            return
        if not made:
            if earlier := self._vanished:
                call.first, call.variation = earlier.first, max(call.variation, earlier.variation)
            self._vanished = call
        elif made == call.words:  # such as `stderr`, or a name that is a macro only elsewhere
            self.stream.origins[self._expansion_start :] = [
                Origin("plain", call.file, index, index, call.context, call.variation)
                for index in range(call.first, call.last + 1)
            ]

    def _flush_vanished(self) -> None:
        call, self._vanished = self._vanished, None
        if call and call.variation == Variation.MEANING:
            reason = f"the macro `{call.words[0]}`, whose definition depends on `#if`"
            self._hide([Hidden(call, reason, leads_on=True)])

    def _hide(self, texts: list[Hidden]) -> None:
        if texts:
            self.stream.hidden.setdefault(len(self.stream.texts), []).extend(texts)

    def _note_missing(self, origin: Origin) -> None:
        line = origin.file.scanned.lines[origin.first]
        text = readable(origin.file.scanned.text(line.first, line.last - 1))
        outcome = (
            "is reached" if line.keyword == "error" else "finds no file, or one for each build"
        )
        self.stream.missing.append(Hidden(origin, f"`{text}`, which {outcome}"))
        self._settling.complete = False

    def _pass_line(self, file: File, line: HashLine) -> None:
        self._flush_vanished()
        start = file.scanned.tokens[line.first].start
        conditional = file.conditionals.of_line(start)
        is_kept = self._preprocessor.is_cxx and line.keyword in ("define", "undef", "include")
        if is_kept and not self._preprocessor.is_the_users(file, line):
            text = f"#{file.scanned.text(line.first + 1, line.last - 1)}"
            self.stream.system_lines.append((len(self.stream.texts), text))
        if line.keyword in ("include", "include_next"):
            self._contexts.pop()
            self._current = None
        elif not conditional:
            self._settling.record(line, self._contexts[-1].arms)
        elif line.keyword != "endif":
            self._enter(file, file.conditionals.at(start + 1)[-1])
        elif self._taken and self._taken[-1][0] is conditional:
            self._contexts.pop()
            self._hide(self._taken.pop()[1])
        elif passed_over := self._possible_arms(file, conditional, None):
            first = file.tokens_of(conditional.lines[0]).first
            whole = Origin("plain", file, first, line.last, self._contexts[-1])
            leads_on = any(each.leads_on for each in passed_over)
            self._hide([Hidden(whole, passed_over[0].reason, leads_on)])

    def _enter(self, file: File, arm: Arm) -> None:
        outer, start = self._contexts[-1], arm.line.span.start
        arms = outer.arms
        if not all(self._settling.is_settled(each, file, arms) for each in arm.chain):
            arms = (*arms, arm)
        others = self._possible_arms(file, arm.conditional, arm)
        self._hide([each for each in others if each.origin.start < start])
        self._taken.append((arm.conditional, [e for e in others if e.origin.start > start]))
        self._contexts.append(Context(arms, (*outer.nesting, arm), outer.include))

    def _possible_arms(
        self, file: File, conditional: Conditional, taken: Arm | None
    ) -> list[Hidden]:
        """The arms with code that another build may take. Their macros are recorded."""
        outer, found, passed_taken = self._contexts[-1], [], False
        settled = [self._settling.is_settled(arm, file, outer.arms) for arm in conditional.arms]
        for arm, is_settled, following in zip(
            conditional.arms, settled, conditional.lines[1:], strict=False
        ):
            if arm == taken and is_settled:
                break
            passed_taken |= arm == taken
            if arm == taken or (is_settled and not passed_taken):
                continue
            context = replace(outer, arms=(*outer.arms, arm))
            first, stop = file.tokens_of(arm.line).last + 1, file.tokens_of(following).first
            if ending := self._pass_over(file, first, stop, context.arms):
                origin = Origin("plain", file, first, stop - 1, context)
                found.append(Hidden(origin, arm.description, leads_on=ending not in (";", "}")))
        return found

    def _pass_over(self, file: File, index: int, stop: int, arms: Arms) -> str:
        """Record the macros of an arm that was not taken. Returns its last token of code."""
        ending = ""
        while index < stop:
            if line := file.scanned.lines.get(index):
                self._settling.record(line, arms)
                ending = {"pragma": PRAGMA, "include": ";"}.get(line.keyword, ending)
                index = line.last
            else:
                ending = file.scanned.tokens[index].text
            index += 1
        return ending


def _pair_brackets(stream: Stream) -> None:
    def error(index: int, cause: str) -> SourceError:
        origin = stream.origins[index]
        return SourceError(origin.file.source.path, origin.start, cause)

    opened: list[int] = []
    for index, text in enumerate(stream.texts):
        if text in _CLOSERS:
            opened.append(index)
            if len(opened) > _DEEPEST:
                raise error(index, f"brackets nest more than {_DEEPEST} deep")
        elif text == END_PRAGMA and PRAGMA in (stream.texts[each] for each in opened):
            while stream.texts[first := opened.pop()] != PRAGMA:
                pass  # a malformed pragma spoils only itself
            stream.partner[first], stream.partner[index] = index, first
        elif text in (")", "]", "}"):
            if opened and _CLOSERS[stream.texts[opened[-1]]] == text:
                first = opened.pop()
                stream.partner[first], stream.partner[index] = index, first
            elif not any(stream.texts[each] == PRAGMA for each in opened):
                raise error(index, f"this `{text}` has no partner")
    if opened:
        raise error(opened[-1], f"this `{stream.texts[opened[-1]]}` is never closed")
