"""The text that a CMake target compiles: copies of its sources and headers, and its own shims."""

from __future__ import annotations

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from s2s.analysis.project import CompileFlags, Project
from s2s.analysis.source_index import Inclusion, inclusions_in, searched_first
from s2s.driver.markers import is_preprocessed, with_line_markers
from s2s.driver.pipeline import Result
from s2s.driver.revision import Revision
from s2s.driver.tree import real
from s2s.emit.edits import Edit
from s2s.parsers.search_path import SearchPath, without_dots
from s2s.parsers.source import SourceFile, language_of

_COMPUTED_INCLUDE = re.compile(r"(?m)^[ \t]*#[ \t]*include(?:_next|[ \t]+\w)")
_QUOTED_TEST = re.compile(r'__has_include\s*\(\s*"')
_NAME_IN_LINE = re.compile(r"""(?i)include[ \t]*(["'<][^"'>\n]+["'>])""")
_SHIM_USE = re.compile(r"(?im)^(?:[ \t]*([!c*]\$))?[ \t]*use[ \t]+(s2s_\w+)")
_SHIM_MODULE = re.compile(r"(?im)^([ \t]*(?:use|module|end module)[ \t]+)(s2s_\w+)")
_SHIM_FUNCTION = re.compile(r"(?m)^(?!static|typedef)\w[\w *]*?\b(s2s_\w+)\([^;{]*\{")


class Headers:
    """The project's own files that some sources include, at any depth.

    A rewritten header takes effect because the include lines that lead to it are changed. Where
    that cannot be done to all of them, it is `pinned`: one source would get both versions.
    """

    def __init__(
        self,
        flags: Mapping[Path, CompileFlags],
        read: Callable[[Path], SourceFile | None],
        folders: Collection[Path],
        forced: Collection[Path],
    ) -> None:
        self._read, self._folders = read, folders
        # By includer and offset, what an include line leads to in any source's build.
        self._leads: defaultdict[Path, dict[int, set[Path | None]]] = defaultdict(dict)
        self._by_cpp: dict[Path, bool] = {}
        self._lines: dict[Path, list[Inclusion]] = {}
        self._has_computed = False
        self._foreign: set[tuple[Path, SearchPath]] = set()
        self._by_foreign: set[Path] = set()
        self.misled: set[Path] = set()  # files whose includes have to be spelled out in full
        self.system: set[Path] = set()  # C headers for which the compiler gives no warnings
        for root, each in flags.items():
            for search in each.search_paths:
                self._follow(root, search)
        self.paths = list(self._by_cpp)
        self.pinned = set(self.paths) if self._has_computed else self._pinned(forced)

    def lines(self, path: Path) -> Iterator[tuple[int, Path]]:
        """The offsets of a file's include lines that surely lead to one file, with that file."""
        for start, (first, *others) in self._leads.get(path, {}).items():
            if first and not others:
                yield start, first

    def reach(self, paths: Iterable[Path]) -> set[Path]:
        """The files themselves, and all that they may include."""
        seen = set(paths)
        pending = list(seen)
        while pending:
            for found in self._leads.get(pending.pop(), {}).values():
                new = set(filter(None, found)) - seen
                seen |= new
                pending += new
        return seen

    def is_preprocessed(self, path: Path) -> bool:
        return self._by_cpp[path]

    def _follow(self, root: Path, search: SearchPath) -> None:
        seen, pending = {root}, [root]
        while pending:
            lines = self._lines_in(pending.pop())
            for line, path in ((e, path) for e in lines for path in _found(e, root, search)):
                if path and not self._is_own(path):
                    pending += self._included_back(path, root, search)
                    path = None
                self._leads[line.includer.path].setdefault(line.start, set()).add(path)
                if path:
                    if line.prefix == "#" and _is_hidden(path, line, root):
                        self.misled.add(line.includer.path)
                    self._by_cpp[path] = self._by_cpp.get(path, True) and line.prefix == "#"
                    if path not in seen:
                        seen.add(path)
                        pending.append(path)
        if language_of(root) != "fortran":
            self.system |= {each for each in seen if any(map(each.is_relative_to, search.system))}

    def _is_own(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._folders))

    def _included_back(self, foreign: Path, root: Path, search: SearchPath) -> Iterator[Path]:
        """The project's files that another's header includes, by lines that cannot be changed."""
        pending = [foreign]
        for path in pending:
            if (path, search) in self._foreign:
                continue
            self._foreign.add((path, search))
            if self._is_own(path):
                self._by_foreign.add(path)
                yield path
            elif source := self._read(path):
                for line in inclusions_in(source):
                    pending += filter(None, _found(line, root, search))

    def _lines_in(self, path: Path) -> list[Inclusion]:
        if path not in self._lines:
            source = self._read(path)
            self._lines[path] = list(inclusions_in(source)) if source else []
            self._has_computed |= bool(source and _COMPUTED_INCLUDE.search(source.text))
        return self._lines[path]

    def _pinned(self, forced: Collection[Path]) -> set[Path]:
        names: defaultdict[Path, set[Path | None]] = defaultdict(set)
        for path in self.paths:
            names[real(path)].add(path)
        choices = [*names.values(), *(c for lines in self._leads.values() for c in lines.values())]
        unsure = (path for choice in choices if len(choice) > 1 for path in choice if path)
        # A copy would not find what lies beside the original.
        sources = filter(None, map(self._read, self.paths))
        asking = (each.path for each in sources if _QUOTED_TEST.search(each.text))
        return self.reach([*unsure, *asking, *self._by_foreign, *forced]) & set(self.paths)


def _found(line: Inclusion, root: Path, search: SearchPath) -> list[Path | None]:
    """The file that each compiler finds."""
    found: list[Path | None] = []
    for beside in searched_first(line.text, line.includer.path, root):
        paths = (os.path.join(each, line.name) for each in search.before_system(beside))
        found += [without_dots(each) for each in paths if os.path.isfile(each)][:1]
    return found or [None]


def _is_hidden(found: Path, line: Inclusion, root: Path) -> bool:
    """The copy of `root` is compiled with the original's folder first on its include path."""
    rival = root.parent / line.name
    is_own = found.parent == line.includer.path.parent and "<" not in line.text
    return not is_own and os.path.isfile(rival) and real(rival) != real(found)


def _to_copy(changed: set[Path], reached: Mapping[Path, set[Path]], headers: Headers) -> set[Path]:
    """The changed headers, all that lead to a copy, and the files that a copy's INCLUDE lines name.

    CMake's Fortran scanner would seek the last beside the copy, and miss their edits and modules.
    """
    while True:
        copied = {path for path, below in reached.items() if below & changed}
        named = {found for path in copied for _, found in headers.lines(path)}
        lost = {each for each in named - copied if not headers.is_preprocessed(each)}
        if lost <= headers.pinned:
            return copied
        changed = copied | (lost - headers.pinned)


class Copies:
    """`tag` tells the target from any other that may be linked with it."""

    def __init__(self, result: Result, headers: Headers, tag: str) -> None:
        self._result, self._headers, self._tag = result, headers, tag
        self._project: Project = result.inputs.project
        changed = {*headers.paths} & {*result.changes, *headers.misled} - headers.pinned
        reached = {path: headers.reach([path]) for path in headers.paths} if changed else {}
        copied = _to_copy(changed, reached, headers)
        # A name holds a digest of the text. So the copy of each source that includes the header
        # changes with it, and the build need not know in advance which headers are written.
        self._names = {
            path: f"s2s_{self._digest([path, *sorted(reached[path] & copied)])}{path.suffix}"
            for path in copied
        }

    def source(self, path: Path) -> bytes:
        source = self._project.read(path)
        if source is None:
            return path.read_bytes()
        return self._text(source, is_preprocessed(source, self._project), is_header=False)

    def headers(self) -> dict[str, bytes]:
        return {
            name: (b"#pragma GCC system_header\n" if path in self._headers.system else b"")
            + self._text(source, self._headers.is_preprocessed(path), is_header=True)
            for path, name in self._names.items()
            if (source := self._project.read(path))
        }

    def shim(self, name: str, data: bytes, macros: Iterable[str]) -> bytes:
        """Such that any number of targets with shims can be linked together.

        `macros` are those of the target's command, which are not meant for this code.
        """
        text = data.decode()
        if name.endswith(".f90"):
            text = _SHIM_MODULE.sub(lambda line: line[1] + self._module(line[2]), text)
        elif name.endswith(".c"):
            own = {each.partition("(")[0] for each in macros if not each.startswith(("_", "S2S_"))}
            lines = [f"#undef {each}\n" for each in sorted(own)]
            lines += [f"#pragma weak {each}\n" for each in sorted({*_SHIM_FUNCTION.findall(text)})]
            text = "".join([*lines, text])
        return text.encode()

    def _revision(self, source: SourceFile) -> Revision:
        return self._result.changes.get(source.path) or Revision.of(source)

    def _digest(self, paths: Iterable[Path]) -> str:
        sources = filter(None, map(self._project.read, paths))
        texts = [(each.path, each.text, self._revision(each).present.text) for each in sources]
        return hashlib.sha256(ascii(texts).encode()).hexdigest()[:12]

    def _module(self, name: str) -> str:
        """As long as the name that it replaces, so that each line still fits."""
        digest = hashlib.sha256(os.fsencode(self._tag + name.lower())).hexdigest()
        return f"s2s_{digest}"[: len(name)]

    def _text(self, source: SourceFile, preprocessed: bool, is_header: bool) -> bytes:
        revision = self._revision(source)
        edits = [*self._includes(revision, is_header), *self._uses(revision)]
        text = with_line_markers(revision.edited(edits), preprocessed, renamed=is_header)
        return text.encode("latin-1")

    def _includes(self, revision: Revision, is_header: bool) -> Iterator[Edit]:
        path, text = revision.present.path, revision.present.text
        is_misled = path in self._headers.misled
        if not (self._names or is_misled):
            return
        # A pass may have moved a line or repeated it, but the same words lead to the same file.
        old = revision.original.text
        leads = {
            name[1]: found
            for start, found in self._headers.lines(path)
            if (name := _NAME_IN_LINE.search(old, start))
        }
        for line in inclusions_in(revision.present):
            name = _NAME_IN_LINE.search(text, line.start)
            if name is None:
                continue
            # A header's copy does not lie beside the files that it includes. Other names stay,
            # since a system header is only one if the compiler finds it in its folder.
            beside = path.parent / line.name
            is_lost = is_header and name[1].startswith('"') and os.path.isfile(beside)
            found = leads.get(name[1], beside if is_lost else None)
            if found is None:
                continue
            if line.prefix == "#" and (found in self._names or is_misled or is_lost):
                new = self._names.get(found) or os.fsencode(found).decode("latin-1")
                yield Edit(path, *name.span(1), f'"{new}"')
            elif found in self._names:
                end = line.start + len(text[line.start : line.end].rstrip("\r\n"))
                new = f"{line.prefix:6}include '{self._names[found]}'"
                yield Edit(path, line.start, end, new)

    def _uses(self, revision: Revision) -> Iterator[Edit]:
        present = revision.present
        for line in _SHIM_USE.finditer(present.text):
            if revision.is_generated(line.start(2)):
                module = self._module(line[2])
                if line[1]:  # CMake orders files by the modules that they use, and skips `!$ use`
                    seen = f"      use {module}, only:{present.newline}"
                    yield Edit(present.path, line.start(), line.start(), seen)
                yield Edit(present.path, *line.span(2), module)
