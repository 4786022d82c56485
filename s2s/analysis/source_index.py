"""What the text of a tree shows without parsing: who may define, include or offload something.

The answers may hold too much, as a match in a string counts; callers scan what they are given.
Most patterns start with a literal, which lets the search skip through the text.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from s2s.analysis.project import Project
from s2s.parsers.search_path import SearchPath
from s2s.parsers.source import SourceFile, language_of

_GAP = r"(?:[ \t]|&[ \t]*(?:!.*)?\r?\n\s*&?|\r?\n {5}\S)*"  # blanks and continuations
_MODULE = re.compile(rf"module{_GAP}(?:\(\s*(\w+)[^)]*\){_GAP})?(\w+)")
_USE = re.compile(rf"use\b{_GAP}(?:,\s*\w+\s*)?(?:::)?{_GAP}(\w+)")
_PARENT = re.compile(r"submodule\s*\(\s*(\w+)\s*(?::\s*(\w+))?")
_PROCEDURES = [
    *(rf"{word}{_GAP}(\w+)" for word in ("subroutine", "function", "entry", "procedure")),
    r"""name\s*=\s*["'](\w+)""",
]
_C_GAP = r"(?:\s|/\*(?:[^*]|\*(?!/))*+\*/|//.*)*+"
_C_FUNCTION = rf"\b(\w+){_C_GAP}\((?=(?:[^(){{}};]|\([^(){{}};]*+\))*+\){_C_GAP}[{{#])"
_CXX_FUNCTION = _C_FUNCTION.replace("[{#]", r"(?:[{#:]|const\b|noexcept\b|->)")
_OPERATOR = re.compile(r"operator\s*(\(\)|[^\s\w(]+)\s*\([^;{}]*\{")
_INCLUDE = re.compile(r"""include[ \t]*["'<]([^"'>\n\0]+)["'>]""")
_BEFORE_INCLUDE = re.compile(r"[ \t]*(#:?|[!c*]\$)?[ \t]*")
_OFFLOADS = re.compile(r"omp[\s\\&]+(?:begin\s+)?(?:declare[\s_]*)?target|_Pragma", re.IGNORECASE)
_C_MAIN = re.compile(r"^(?:int\s+)?main\s*\([^()]*\)\s*\{", re.MULTILINE)
_WORD = re.compile(r"\w+")
_SEARCHES_WORTH_A_TABLE = 50  # a table of all words costs about as much as so many searches


class Inclusion(NamedTuple):
    """An include line."""

    includer: SourceFile
    start: int
    end: int  # past its line end
    name: str
    prefix: str  # `#` for cpp, `#:` for fypp, a conditional sentinel, or nothing
    is_plain: bool  # nothing else comes first on its line, so it is no comment or string

    @property
    def text(self) -> str:
        return self.includer.text[self.start : self.end]


def inclusions_in(source: SourceFile) -> Iterator[Inclusion]:
    return (each for each in _possible_inclusions(source) if each.is_plain)


def is_surely_main(file: SourceFile) -> bool:
    """Whether C text defines `main` whatever the macros are."""
    from s2s.parsers.c.scanner import scan
    from s2s.parsers.conditionals import conditionals

    if file.language not in ("c", "c++") or not (main := _C_MAIN.search(file.text)):
        return False
    tree, tokens = conditionals(file), scan(file.text).tokens
    at = bisect_left(tokens, main.start(), key=lambda token: token.start)
    is_code = at < len(tokens) and tokens[at].start == main.start()
    return is_code and not tree.at(main.start()) and all(e.macro != "main" for e in tree.lines)


def searched_first(line: str, includer: Path, root: Path) -> list[tuple[Path, ...]]:
    """For each compiler, where it looks for the file of an include line before the -I folders."""
    if line.lstrip().startswith("#"):
        return [() if re.match(r"""[^"']*<""", line) else (includer.parent,)]
    return [(includer.parent,), (root.parent,)]  # flang, gfortran


class SourceIndex:
    """Made by `project.analysis(SourceIndex)`. Each table is made when it is first needed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._tree = tuple(dict.fromkeys((*project.sources, *project.context)))
        self._folders: dict[Path, dict[str, list[Path]]] = {}
        self._searches = 0
        self.cxx_readers = cache(self._find_cxx_readers)

    @cached_property
    def files(self) -> tuple[SourceFile, ...]:
        return tuple(self._read(self._tree))

    def defining(self, names: Iterable[str]) -> list[SourceFile]:
        """The files that may define a function of one of the names, in either language."""
        tables = (self._c_functions, self._cxx_functions, self._procedures)
        found = (path for name in names for table in tables for path in table.get(name.lower(), ()))
        return self._read(dict.fromkeys(found))

    def modules(self, name: str, near: Path) -> list[Path]:
        """The nearest files that may define a module, or the submodule `ancestor:name`."""
        if name in self._modules:
            found = _nearest(self._modules[name], near)
            return [each for each in found if each not in self._project.excluded] or found
        searches = self._project.flags(near).search_paths
        found = [path for each in searches for path in self._first_module(name, each.folders)]
        return list(dict.fromkeys(found))

    def _first_module(self, name: str, folders: Iterable[Path]) -> list[Path]:
        listed = self._project.listed
        for folder in folders:
            if listed and folder.is_relative_to(listed):
                continue
            if folder not in self._folders:
                self._folders[folder] = self._by_name(_fortran_files(folder), _modules_in)
            if name in self._folders[folder]:
                return self._folders[folder][name]
        return []

    def naming(self, names: Iterable[str]) -> list[SourceFile]:
        """The files that hold one of the words, and those that include such a file.

        The word of `operator+=` is `operator`, and that of a destructor is its class.
        """
        wanted = {re.sub(r"^(operator)\W.*|^~", r"\1", each.lower()) for each in names}
        word = re.compile(rf"\b(?:{'|'.join(map(re.escape, wanted))})\b")

        def holds(file: SourceFile) -> bool:
            text = self._lowered[file]
            return any(each in text for each in wanted) and word.search(text) is not None

        return self._with_includers(filter(holds, self._may_hold(wanted)))

    def _may_hold(self, names: Iterable[str]) -> Iterable[SourceFile]:
        """To search every file for every function would take quadratic time."""
        self._searches += 1
        words = [_WORD.search(each) for each in names]
        if self._searches <= _SEARCHES_WORTH_A_TABLE or not all(words):
            return self.files
        paths = {path for word in words if word for path in self._words.get(word[0], ())}
        return self._read(paths)

    @cached_property
    def offloading(self) -> list[SourceFile]:
        return self._with_includers(each for each in self.files if _OFFLOADS.search(each.text))

    def _find_cxx_readers(self, file: SourceFile) -> tuple[SourceFile, ...]:
        """The sources that include it at any depth, and itself if it is one; but none unless
        some includer is C++, and none is Fortran."""
        if file.language == "fortran" or not self._has_cxx:
            return ()
        found = {file.path: file}
        pending = [file]
        for each in pending:
            new = {e.includer.path: e.includer for e in self.inclusions_of(each.path)}
            pending += (source for path, source in new.items() if path not in found)
            found |= new
        languages = {each.language for each in pending[1:]}
        is_cxx = "c++" in languages and "fortran" not in languages
        return tuple(each for each in pending if each.language and is_cxx)

    @cached_property
    def _has_cxx(self) -> bool:
        return any(self._in("c++"))

    def includers(self, path: Path) -> list[Path]:
        """The files that may include one of this name."""
        lines = self._inclusions.get(path.name.lower(), ())
        return list(dict.fromkeys(line.includer.path for line in lines))

    def inclusions_of(self, path: Path) -> list[Inclusion]:
        """A line that leads nowhere counts if its name fits: a folder may be missing from -I."""

        def leads_here(line: Inclusion) -> bool:
            includer = line.includer.path
            found = self._project.flags(includer).find_include(line.name, (includer.parent,))
            if not found:
                return os.path.basename(line.name) == path.name
            return os.path.realpath(path) in map(os.path.realpath, found)

        lines = self._inclusions.get(path.name.lower(), ())
        return [line for line in lines if line.is_plain and leads_here(line)]

    def included(self, name: str, line: str, includer: Path, root: Path) -> Path | None:
        """Looks where compilers do, then for the one nearest file of that name in the tree.

        None also where compilers, or the builds of `root`, find different files.
        """
        flags, starts = self._project.flags(root), searched_first(line, includer, root)
        each_found = (path for beside in starts for path in flags.find_include(name, beside))
        if found := [*{os.path.realpath(path): path for path in each_found}.values()]:
            return None if found[1:] else found[0]
        alike = self._namesakes.get(Path(name).name, ())
        found = _nearest([path for path in alike if str(path).endswith(f"/{name}")], root)
        return found[0] if len({source.text for source in self._read(found)}) == 1 else None

    def dependencies(self, *roots: Path) -> set[Path]:
        """The other files that sources use or include, at any depth."""
        seen: set[tuple[Path, Path, tuple[SearchPath, ...]]] = set()
        pending = [(root, root) for root in roots]
        while pending:
            path, translated = pending.pop()
            # What an included file leads to depends on where its source searches.
            visit = path, translated.parent, self._project.flags(translated).search_paths
            if visit in seen:
                continue
            seen.add(visit)
            if not (source := self._project.read(path)):
                continue
            lowered = source.text.lower()
            names = set(_USE.findall(lowered))
            names |= {":".join(filter(None, parent)) for parent in _PARENT.findall(lowered)}
            pending += [(each, each) for name in names for each in self.modules(name, translated)]
            for line in _possible_inclusions(source):
                if included := self.included(line.name, line.text, path, translated):
                    pending.append((included, translated))
        return {path for path, *_ in seen} - {*roots}

    def _read(self, paths: Iterable[Path]) -> list[SourceFile]:
        return list(filter(None, map(self._project.read, paths)))

    def _with_includers(self, files: Iterable[SourceFile]) -> list[SourceFile]:
        found = [file.path for file in files]
        seen = set(found)
        for path in found:
            new = [each for each in self.includers(path) if each not in seen]
            seen.update(new)
            found += new
        return self._read(sorted(seen, key=self._positions.__getitem__))

    @cached_property
    def _positions(self) -> dict[Path, int]:
        return {file.path: position for position, file in enumerate(self.files)}

    @cached_property
    def _words(self) -> dict[str, list[Path]]:
        return self._by_name(self._tree, _WORD.findall)

    @cached_property
    def _lowered(self) -> dict[SourceFile, str]:
        return {file: file.text.lower() for file in self.files}

    @cached_property
    def _inclusions(self) -> dict[str, list[Inclusion]]:
        lines = defaultdict(list)
        for file in self.files:
            for line in _possible_inclusions(file):
                lines[os.path.basename(line.name).lower()].append(line)
        return lines

    @cached_property
    def _namesakes(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for path in self._tree:
            paths[path.name].append(path)
        return paths

    @cached_property
    def _modules(self) -> dict[str, list[Path]]:
        return self._by_name(self._in("fortran", None), _modules_in)

    @cached_property
    def _procedures(self) -> dict[str, list[Path]]:
        return self._by_name(
            self._in("fortran", None),
            lambda text: (name for pattern in _PROCEDURES for name in re.findall(pattern, text)),
        )

    @cached_property
    def _c_functions(self) -> dict[str, list[Path]]:
        return self._by_name(self._in("c"), lambda text: re.findall(_C_FUNCTION, text))

    @cached_property
    def _cxx_functions(self) -> dict[str, list[Path]]:
        return self._by_name(self._in("c++"), _cxx_functions_in)

    def _in(self, *languages: str | None) -> Iterator[Path]:
        return (path for path in self._tree if language_of(path) in languages)

    def _by_name(
        self, paths: Iterable[Path], names_in: Callable[[str], Iterable[str]]
    ) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for source in self._read(paths):
            for name in set(names_in(source.text.lower())):
                found[name].append(source.path)
        return found


def _possible_inclusions(source: SourceFile) -> Iterator[Inclusion]:
    text, lowered = source.text, source.text.lower()
    first = source.line_starts[0] if text.startswith("\xef") else 0
    for match in _INCLUDE.finditer(lowered):
        start = text.rfind("\n", 0, match.start()) + 1 or first
        before = _BEFORE_INCLUDE.fullmatch(lowered, start, match.start())
        name = os.fsdecode(text[slice(*match.span(1))].encode("latin-1"))
        prefix = (before and before[1]) or ""
        yield Inclusion(source, start, source.line_end(start), name, prefix, before is not None)


def _nearest(paths: list[Path], near: Path) -> list[Path]:
    """Those that share the longest run of folders with `near`."""
    if len(paths) < 2:
        return paths
    shared = {path: len(set(path.parents) & set(near.parents)) for path in paths}
    most = max(shared.values())
    return sorted(path for path in paths if shared[path] == most)


def _cxx_functions_in(text: str) -> Iterator[str]:
    yield from re.findall(_CXX_FUNCTION, text)
    yield from (f"operator{symbol}" for symbol in _OPERATOR.findall(text))


def _modules_in(text: str) -> Iterator[str]:
    for match in _MODULE.finditer(text):
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        if before.rpartition(";")[2].strip(" \t\xef\xbb\xbf") == ("sub" if match[1] else ""):
            yield f"{match[1]}:{match[2]}" if match[1] else match[2]


def _fortran_files(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return []
    return [path for path in paths if language_of(path) == "fortran" and os.path.isfile(path)]
