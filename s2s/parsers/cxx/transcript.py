"""The text that libclang is given: the user's tokens after preprocessing, and system includes.

No macro is left in it, so each node of the syntax tree is a range of the stream's tokens. OpenMP
is off, since libclang hides the bodies of regions. A directive becomes code that holds the
expressions of its clauses:

    #pragma omp target map(u[0:n])       while ((void)(u[(0, 0, n, 0)]), 0)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from s2s.parsers.c.stream import PRAGMA, Stream


class Probe(NamedTuple):
    """What a directive asks libclang about."""

    expressions: Sequence[tuple[int, int]] = ()
    has_body: bool = False
    colons: frozenset[int] = frozenset()  # those of array sections


class Transcript:
    def __init__(self, stream: Stream, probe: Callable[[int], Probe]) -> None:
        self.stream, self._pieces, self._length = stream, list[str](), 0
        self.starts: dict[int, int] = {}  # from offsets to the indices of tokens
        self.stops: dict[int, int] = {}
        self.prelude, lines = self._lines()
        index = 0
        while index < len(stream.texts):
            if index in lines:
                self._write(lines[index])
            if stream.texts[index] == PRAGMA:
                self._pragma(index, probe)
                index = stream.after(index)
            else:
                self._token(index)
                index += 1
        self.text = "".join(self._pieces)

    def _lines(self) -> tuple[str, dict[int, str]]:
        """Those that can come before all of the user's tokens, and the others by their places."""
        stream, lines, prelude = self.stream, defaultdict[int, str](str, {0: ""}), ""
        is_early = True
        for index, line in stream.system_lines:
            is_include, is_shim = line.startswith("#include"), '"s2s_' in line
            is_early &= not is_include or is_shim or ("<" in line and self._is_at_top(index))
            if is_early and not is_shim:
                prelude += f"{line}\n"
            else:
                lines[index] += f"\n{line}\n"
        # No macro may change a token a second time.
        left = sorted(stream.macros.intersection(stream.texts))
        undefining = "".join(f"#undef {each}\n" for each in left)
        return prelude, {index: text + undefining for index, text in lines.items()}

    def _is_at_top(self, index: int) -> bool:
        at = 0
        while at < index:
            at = self.stream.after(at)
        return at == index

    def _write(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)

    def _token(self, index: int) -> None:
        word = self.stream.texts[index]
        word = "__restrict" if word == "restrict" else word
        self.starts[self._length] = index
        self.stops[self._length + len(word)] = index + 1
        self._write(f"{word}\n" if word in ";{}" else f"{word} ")

    def _pragma(self, opening: int, probe: Callable[[int], Probe]) -> None:
        stream = self.stream
        if stream.texts[opening + 1] == "pack":
            self._write(f"\n{' '.join(stream.texts[opening : stream.partner[opening]])}\n")
        if stream.texts[opening + 1] != "omp" or not (asked := probe(opening)).expressions:
            return
        self._write("while (" if asked.has_body else "static_assert(sizeof(")
        for start, stop in asked.expressions:
            self._write("(void)(")
            self._expression(start, stop, asked.colons)
            self._write("), ")
        self._write("0)\n" if asked.has_body else "0));\n")

    def _expression(self, index: int, stop: int, colons: frozenset[int]) -> None:
        stream = self.stream
        while index < stop:
            self._token(index)
            end = stream.after(index) - 1
            cuts = [each for each in sorted(colons) if index < each < end]
            if stream.texts[index] == "[" and cuts:
                self._write("(0, ")
                for first, last in zip([index, *cuts], [*cuts, end], strict=True):
                    self._expression(first + 1, last, colons)
                    self._write(", " * (first + 1 < last))
                self._write("0)")
                index = end - 1
            index += 1
