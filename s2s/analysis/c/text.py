"""From ranges of preprocessed tokens back to the user's text. Ranges exclude their `stop`."""

from __future__ import annotations

from functools import cached_property
from typing import TypedDict

from s2s.analysis.model import Span
from s2s.parsers.c.preprocessor import File
from s2s.parsers.c.scanner import is_name
from s2s.parsers.c.settling import Variation
from s2s.parsers.c.stream import Origin, Stream
from s2s.parsers.conditionals import Arms, imply


class Wording(TypedDict):
    text: str
    span: Span | None
    expanded: bool
    configurable: bool


def span_of(first: Origin, last: Origin | None = None) -> Span:
    return Span(first.file.source, first.start, (last or first).end)


def seen_from(file: File, origin: Origin) -> Origin:
    """The origin itself, or the include line of `file` that brings it in."""
    while origin.file is not file and origin.context.include:
        origin = origin.context.include
    return origin


class Text:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.doubts: set[int] = set()  # names that another build may declare otherwise

    def is_whole(self, start: int, stop: int) -> bool:
        """Whether the range is all that some stretch of one user's file gives."""
        origins = self.stream.origins
        if start >= stop:
            return False
        first, last = origins[start], origins[stop - 1]
        return (
            "include" not in (first.kind, last.kind)
            and first.context.include is last.context.include
            and (start == 0 or origins[start - 1] is not first)
            and (stop == len(origins) or origins[stop] is not last)
        )

    def span(self, start: int, stop: int) -> Span | None:
        origins = self.stream.origins
        return span_of(origins[start], origins[stop - 1]) if self.is_whole(start, stop) else None

    def cover(self, start: int, stop: int, file: File | None = None) -> Span:
        """The least text that gives the range, with whole macro calls and include lines."""
        first, last = self.stream.origins[start], self.stream.origins[stop - 1]
        file = file or first.file
        first, last = seen_from(file, first), seen_from(file, last)
        return span_of(first, last if last.file is first.file and last.end >= first.end else first)

    def token_span(self, index: int) -> Span | None:
        """Of a token that the user wrote as it is."""
        origin = self.stream.origins[index]
        if origin.kind != "plain":
            return None
        token = origin.file.scanned.tokens[origin.last]
        return Span(origin.file.source, token.start, token.end)

    def inside(self, opening: int) -> Span | None:
        """Between two brackets that the user wrote."""
        first, last = self.token_span(opening), self.token_span(self.stream.partner[opening])
        if first and last and first.source is last.source:
            return Span(first.source, first.end, last.start)
        return None

    def wording(self, start: int, stop: int) -> Wording:
        span, origins = self.span(start, stop), self.stream.origins
        written = span is not None and self.is_unbroken(start, stop)
        first, last = origins[start], origins[stop - 1]
        return Wording(
            text=first.file.scanned.text(first.first, last.last)
            if written
            else self.joined(start, stop),
            span=span,
            expanded=not written,
            configurable=self.variation(start, stop) > Variation.NONE,
        )

    def joined(self, start: int, stop: int) -> str:
        return " ".join(self.stream.texts[start:stop])

    def is_unbroken(self, start: int, stop: int) -> bool:
        """Whether no preprocessor line stands inside the range."""
        first, last = self.stream.origins[start], self.stream.origins[stop - 1]
        between = first.file.scanned.tokens[first.last + 1 : last.first]
        return all(token.kind != "hash" for token in between)

    def arms(self, index: int) -> Arms:
        return self.stream.origins[index].context.arms

    def variation(self, start: int, stop: int) -> Variation:
        origins = self.stream.origins[start:stop]
        if any(each.context.arms != origins[0].context.arms for each in origins) or any(
            index in self.stream.hidden for index in range(start + 1, stop)
        ):
            return Variation.MEANING
        return max((each.variation for each in origins), default=Variation.NONE)

    def is_uncertain(self, start: int, stop: int) -> bool:
        return self.variation(start, stop) == Variation.MEANING or not self.doubts.isdisjoint(
            range(start, stop)
        )

    @cached_property
    def hidden_names(self) -> frozenset[str]:
        hidden = (each for texts in self.stream.hidden.values() for each in texts)
        return frozenset(word for each in hidden for word in each.origin.words if is_name(word))

    def is_rivalled(self, name: str, declared_at: int) -> bool:
        return bool(self.arms(declared_at)) and name in self.hidden_names

    def has_rival(self, name: str, declared_under: Arms, use: int) -> bool:
        elsewhere = not imply(self.arms(use), declared_under)
        return elsewhere and name in self.hidden_names
