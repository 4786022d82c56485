"""Run the real C preprocessor so that its output can be traced back to the user's text.

The user's files are not given to it as they are. Each is reduced to its preprocessor lines and
macro calls, with a marker for everything else:

    #ifdef FAST              #ifdef FAST
    y[i] = SQUARE(x);        (line 0 was passed) (tokens 4 to 8) (macro 9 to 12) SQUARE ( x ) ...

So the output says which arms were taken and what each macro call became, and rewritten files
need not be on disk. System headers are read by the preprocessor alone.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from s2s.parsers.c.scanner import TOKEN, HashLine, Scanned, scan
from s2s.parsers.conditionals import Conditionals, conditionals
from s2s.parsers.search_path import SHIM_FOLDER, SearchPath, without_dots
from s2s.parsers.source import PreprocessorLine, SourceError, SourceFile, readable

MARKER = "__s2s_marker_"  # followed by a kind, a file's number and two token numbers

_BUILT_IN = "__LINE__ __FILE__ __COUNTER__ __DATE__ __TIME__ __TIMESTAMP__ __BASE_FILE__"
_SYSTEM_FOLDERS = (Path("/usr/include"), Path("/usr/lib/gcc"))
_COMPILERS = (("C", ("cc", "gcc", "clang"), "CC"), ("C++", ("c++", "g++", "clang++"), "CXX"))
_KEPT_PRAGMAS = ("once", "push_macro", "pop_macro")
# The system's own versions of these hide plain meanings behind compiler built-ins.
_PREFERRED = {
    "assert.h": "#undef assert\n#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_abort())\n"
    "#define static_assert _Static_assert\n",
    "tgmath.h": "#include <math.h>\n#include <complex.h>\n",
}
_FALLBACK = {
    "omp.h": "#pragma once\ntypedef struct omp_lock omp_lock_t, omp_nest_lock_t;\n"
    "typedef unsigned long omp_allocator_handle_t, omp_memspace_handle_t, omp_event_handle_t;\n"
}


@dataclass(frozen=True)
class Settings:
    read: Callable[[Path], SourceFile | None]
    searches: Sequence[SearchPath] = (SearchPath(),)  # one for each build
    defines: Mapping[str, str] = field(default_factory=dict)
    undefines: Sequence[str] = ()
    complete: bool = False  # a macro that is not named is not defined
    forced: Sequence[Path] = ()  # headers that the build may read before the source
    standard: str = "gnu++17"  # of C++


@dataclass(frozen=True, eq=False)
class File:
    """The source, or one of the user's headers."""

    number: int
    source: SourceFile
    scanned: Scanned

    @cached_property
    def conditionals(self) -> Conditionals:
        return conditionals(self.source, "c")

    def tokens_of(self, line: PreprocessorLine) -> HashLine:
        tokens = self.scanned.tokens
        return self.scanned.lines[bisect_left(tokens, line.span.start, key=lambda each: each.start)]


@dataclass(frozen=True)
class Macro:
    takes_arguments: bool
    body: tuple[str, ...]
    parameters: tuple[str, ...] = ()


def definition(line: HashLine, scanned: Scanned) -> Macro:
    """What a `#define` line says."""
    name, following = scanned.tokens[line.first + 2 : line.first + 4]
    if following.text == "(" and following.start == name.end and ")" in line.words:
        end = line.words.index(")")
        return Macro(True, line.words[end + 1 :], line.words[2:end])
    return Macro(False, line.words[1:])


class Preprocessor:
    def __init__(self, source: SourceFile, settings: Settings) -> None:
        self.settings, self.is_cxx = settings, source.language == "c++"
        self.files: list[File] = []
        self.macros: dict[str, list[Macro]] = {}  # every definition, under any setting
        self._headers: dict[tuple[File, HashLine], File] = {}
        self._unknown: set[tuple[File, HashLine]] = set()  # includes that lead to no one file
        self._offsets: dict[int, list[int]] = {}  # for each file, of each line given
        self.forced: set[str] = set()  # macros that `settings.forced` may define
        self._collect(source)
        self._collect_forced()

    def run(self) -> str:
        with tempfile.TemporaryDirectory(prefix="s2s-") as name:
            folder = Path(name)
            for subfolder, headers in (("preferred", _PREFERRED), ("fallback", _FALLBACK)):
                (folder / subfolder).mkdir()
                for header, text in headers.items():
                    (folder / subfolder / header).write_text(text)
            self._learn(self._call(folder, "-dM"))
            return self._call(folder, "-P")

    def is_the_users(self, file: File, include: HashLine) -> bool:
        """Whether an include line leads to one of `files`, or to no one file."""
        return (file, include) in self._headers or (file, include) in self._unknown

    def _collect(self, source: SourceFile) -> None:
        self.files.append(File(0, source, scan(source.text, self.is_cxx)))
        known = {source.path: self.files[0]}
        for file in self.files:
            for line in file.scanned.lines.values():
                if line.keyword == "define" and line.words:
                    macro = definition(line, file.scanned)
                    self.macros.setdefault(line.words[0], []).append(macro)
                elif line.keyword == "include_next":  # the reduced file lies in no include folder
                    self._unknown.add((file, line))
                elif line.keyword == "include":
                    found = [self._find(file, line, each) for each in self.settings.searches]
                    if len({each and os.path.realpath(each.path) for each in found}) > 1:
                        self._unknown.add((file, line))
                    elif (header := found[0]) and not _is_system(header.path):
                        if header.path not in known:
                            scanned = scan(header.text, self.is_cxx)
                            known[header.path] = File(len(self.files), header, scanned)
                            self.files.append(known[header.path])
                        self._headers[file, line] = known[header.path]

    def _collect_forced(self) -> None:
        """These headers are not expanded, so their macros count as those of an unsettled arm."""
        included = {os.path.realpath(each.source.path) for each in self.files}
        for path in self.settings.forced:
            is_new = os.path.realpath(path) not in included and not _is_system(path)
            if is_new and (header := self.settings.read(path)):
                scanned = scan(header.text, self.is_cxx)
                for line in scanned.lines.values():
                    if line.keyword == "define" and line.words:
                        self.macros.setdefault(line.words[0], []).append(definition(line, scanned))
                        self.forced.add(line.words[0])

    def _find(self, file: File, line: HashLine, search: SearchPath) -> SourceFile | None:
        """None where the compiler goes on to its own folders."""
        name = "".join(line.words)
        if not line.words or "\0" in name:
            return None
        if len(name) < 3 or name[0] + name[-1] not in ('""', "<>"):  # a macro gives the name
            if len(self.settings.searches) > 1:
                self._unknown.add((file, line))
            return None
        for folder in search.before_system((file.source.path.parent,) if name[0] == '"' else ()):
            path = without_dots(folder / os.fsdecode(name[1:-1].encode("latin-1")))
            # Compilers ignore -I for their own folders.
            if folder not in _SYSTEM_FOLDERS and (header := self.settings.read(path)):
                return header
        return None

    def _learn(self, listing: str) -> None:
        for name, arguments, body in re.findall(
            r"(?m)^#define (\S+?)(\(.*?\))?(?: (.*))?$", listing
        ):
            if name not in self.macros:
                self.macros[name] = [Macro(bool(arguments), tuple(TOKEN.findall(body)))]
        for name in _BUILT_IN.split():
            self.macros[name] = [Macro(False, ("0",))]
        self.macros["_Pragma"] = [Macro(True, ())]

    def _call(self, folder: Path, mode: str) -> str:
        for file in self.files:
            pieces = list(self._reduced(file, with_code=mode == "-P"))
            text = "".join(f"{piece}\n" for _, piece in pieces)
            self._offsets[file.number] = [file.scanned.tokens[at].start for at, _ in pieces]
            (folder / f"s2s-{file.number}.h").write_bytes(text.encode("latin-1"))
        settings, source = self.settings, self.files[0].source
        search = settings.searches[0]
        command = [
            *(*compiler(source), "-E", mode, "-w", "-Xpreprocessor", "-fopenmp"),
            *(("-x", "c++", f"-std={settings.standard}") if self.is_cxx else ("-x", "c")),
            *("-iquote", str(source.path.parent), f"-I{folder / 'preferred'}"),
            *(f"-iquote{each}" for each in search.for_quotes),
            *(f"-I{each}" for each in search.folders),
            *(f"-idirafter{each}" for each in search.after_system),
            *("-idirafter", str(folder / "fallback"), "-idirafter", str(SHIM_FOLDER)),
            *(f"-D{name}={value}" for name, value in settings.defines.items()),
            *(f"-U{name}" for name in settings.undefines),
            str(folder / "s2s-0.h"),
        ]
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | {"LC_ALL": "C"},
                timeout=120,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            cause = "it took too long" if isinstance(error, subprocess.TimeoutExpired) else error
            raise SourceError(source.path, 0, f"the C preprocessor failed: {cause}") from None
        if done.returncode:
            raise self._error(done.stderr.decode("latin-1"))
        return done.stdout.decode("latin-1")

    def _error(self, report: str) -> SourceError:
        said = re.search(r"error: (.*)", report)
        before = report[: said.end()] if said else report
        source, offset = self.files[0].source, 0
        if places := re.findall(r"s2s-(\d+)\.h:(\d+)", before):
            number, line = map(int, places[-1])
            source = self.files[number].source
            offset = [0, *self._offsets[number][:line]][-1]
        cause = readable(said[1] if said else report.strip())
        return SourceError(source.path, offset, f"the C preprocessor says: {cause}")

    def _reduced(self, file: File, with_code: bool) -> Iterator[tuple[int, str]]:
        """The lines to give to the preprocessor, each with the token that it stands for."""
        scanned, position = file.scanned, 0
        for line in scanned.lines.values():
            if with_code:
                yield from self._code(file, position, line.first)
            position = line.last + 1
            if line.keyword != "pragma" or (line.words and line.words[0] in _KEPT_PRAGMAS):
                yield from ((line.first, each) for each in self._directive(file, line))
            elif with_code:
                yield line.first, _marker("pragma", file, line.first, line.first + 1)
                yield from self._code(file, line.first + 2, line.last)
                yield line.first, _marker("eol", file, line.last, line.last)
        if with_code:
            yield from self._code(file, position, len(scanned.tokens))

    def _directive(self, file: File, line: HashLine) -> Iterator[str]:
        text = file.scanned.text(line.first, line.last - 1)
        if line.keyword in ("include", "include_next"):
            yield _marker("include", file, line.first, line.last)
            if (file, line) in self._unknown:
                yield _marker("missing", file, line.first, line.last)
            elif header := self._headers.get((file, line)):
                yield f'#include "s2s-{header.number}.h"'
            else:
                name = file.scanned.text(line.first + 2, line.last - 1) if line.words else ""
                yield from (f"#if __has_include({name})", text, "#else")
                yield from (_marker("missing", file, line.first, line.last), "#endif")
        elif line.keyword == "error":
            yield _marker("missing", file, line.first, line.last)
        elif line.keyword not in ("line", "warning", "ident") and not line.keyword.isdigit():
            yield text
        yield _marker("line", file, line.first, line.last)

    def _code(self, file: File, start: int, stop: int) -> Iterator[tuple[int, str]]:
        tokens, plain, index = file.scanned.tokens, start, start
        while index < stop:
            if tokens[index].text not in self.macros:
                index += 1
                continue
            if plain < index:
                yield plain, _marker("plain", file, plain, index - 1)
            last = self._call_end(file, index, stop)
            call = file.scanned.text(index, last)
            yield (
                index,
                f"{_marker('macro', file, index, last)} {call} {_marker('end', file, 0, 0)}",
            )
            plain = index = last + 1
        if plain < stop:
            yield plain, _marker("plain", file, plain, stop - 1)

    def _call_end(self, file: File, first: int, stop: int) -> int:
        """The last token of a macro call. One that a preprocessor line cuts is not expanded."""
        tokens, depth = file.scanned.tokens, 0
        if self._takes_arguments(tokens[first].text, frozenset()):
            for index in range(first + 1, stop):
                depth += {"(": 1, ")": -1}.get(tokens[index].text, 0)
                if depth <= 0:
                    return index if index > first + 1 else first
        return first

    def _takes_arguments(self, name: str, seen: frozenset[str]) -> bool:
        return name not in seen and any(
            each.takes_arguments
            or (each.body and self._takes_arguments(each.body[-1], seen | {name}))
            for each in self.macros.get(name, ())
        )


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(each) for each in _SYSTEM_FOLDERS)


def _marker(kind: str, file: File, first: int, last: int) -> str:
    return f"{MARKER}{kind}_{file.number}_{first}_{last}"


def compiler(source: SourceFile) -> list[str]:
    title, names, variable = _COMPILERS[source.language == "c++"]
    for name in names:
        if found := shutil.which(name):
            return [found]
    if (words := shlex.split(os.environ.get(variable, ""))) and shutil.which(words[0]):
        return words
    cure = f"put {names[0]}, {names[1]} or {names[2]} on PATH, or name one in {variable}"
    cause = f"reading {title} needs a {title} preprocessor: {cure}"
    raise SourceError(source.path, 0, cause)
