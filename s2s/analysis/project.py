"""The files that a run can see, and the analyses made of them."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from s2s.options import Form, Options
from s2s.parsers.search_path import SearchPath, without_dots
from s2s.parsers.source import SourceFile

T = TypeVar("T")

SIZE_LIMIT = 64 << 20  # bytes in one file


class Limit(NamedTuple):
    """Something in a compile command that limits new code; driver/limits.py says how."""

    topic: str
    version: int
    flag: str  # as the command spells it


@dataclass(frozen=True)
class CompileFlags:
    """How one file is compiled, in all of its builds."""

    include_dirs: tuple[Path, ...] = ()  # of any build
    defines: Mapping[str, str] = field(default_factory=dict)
    undefines: tuple[str, ...] = ()
    complete: bool = False  # from compile_commands.json: a macro that is not named is not defined
    searches: tuple[SearchPath, ...] = ()  # each build's order; without any, `include_dirs`
    form: Form | None = None
    line_lengths: Mapping[Form, int] = field(default_factory=dict)
    preprocessed: bool | None = None  # None: as the suffix says
    limits: frozenset[Limit] = frozenset()
    forced: tuple[Path, ...] = ()  # what -include or -imacros may read first, in any build

    @property
    def search_paths(self) -> tuple[SearchPath, ...]:
        return self.searches or (SearchPath(self.include_dirs),)

    def find_include(self, name: str, beside: tuple[Path, ...]) -> list[Path]:
        """The file that each build finds, each once."""
        found = {}
        for search in self.search_paths:
            for folder in (*search.before_system(beside), *search.after_system):
                if os.path.isfile(path := os.path.join(folder, name)):
                    found[os.path.realpath(path)] = without_dots(path)
                    break
        return list(found.values())


class Project:
    """One unchanging state of the sources. Each pass gets the state that the last one left.

    All paths are absolute. `sources` are the files that may be rewritten, headers included;
    `context` are further sources of the same program, which are only read. The user has
    `excluded` some of those, so they give way to another file that defines the same module.
    `rivals` are the files of programs that link this one as a library. They only count in that
    they may replace its functions. Below the folder `listed`, the build compiles no other file
    for this program, so a module that lies there unnamed is a stub or a variant.
    `spliced` says where the text of an included file stands in place of the lines that include it.
    """

    def __init__(
        self,
        sources: Sequence[Path],
        options: Options,
        *,
        context: Sequence[Path] = (),
        excluded: Collection[Path] = (),
        rivals: Sequence[Path] = (),
        listed: Path | None = None,
        rewritten: Mapping[Path, SourceFile] | None = None,
        flags: Mapping[Path, CompileFlags] | None = None,
        loaded: Mapping[Path, SourceFile] | None = None,
        spliced: Mapping[Path, Sequence[range]] | None = None,
    ) -> None:
        self.sources = tuple(sources)
        self.context = tuple(context)
        self.excluded = frozenset(excluded)
        self.rivals = tuple(rivals)
        self.listed = listed
        self.options = options
        self.rewritten = dict(rewritten or {})  # these differ from what is on disk
        self._flags = flags or {}
        self._spliced = spliced or {}
        self._files: dict[Path, SourceFile | None] = {**(loaded or {}), **self.rewritten}
        self._analyses: dict[object, object] = {}

    def read(self, path: Path) -> SourceFile | None:
        """The file's present text, or None if there is no such readable file."""
        if path not in self._files:
            try:
                fit = path.is_file() and path.stat().st_size <= SIZE_LIMIT
                self._files[path] = SourceFile.from_bytes(path, path.read_bytes()) if fit else None
            except (OSError, ValueError):
                self._files[path] = None
        return self._files[path]

    def revised(
        self,
        changed: Sequence[SourceFile],
        frozen: Collection[Path] = (),
        flags: Mapping[Path, CompileFlags] | None = None,
        spliced: Mapping[Path, Sequence[range]] | None = None,
    ) -> Project:
        """The next state. `frozen` sources become context."""
        return Project(
            [path for path in self.sources if path not in frozen],
            self.options,
            context=(*self.context, *frozen),
            excluded=self.excluded,
            rivals=self.rivals,
            listed=self.listed,
            rewritten=self.rewritten | {source.path: source for source in changed},
            flags={**self._flags, **flags} if flags else self._flags,
            loaded={path: source for path, source in self._files.items() if source},
            spliced=spliced,
        )

    def is_spliced(self, path: Path, offset: int) -> bool:
        """Such text has several includers, so new code there may not need an edit elsewhere."""
        return any(offset in span for span in self._spliced.get(path, ()))

    def flags(self, path: Path) -> CompileFlags:
        options, length = self.options, self.options.line_length
        return self._flags.get(path) or CompileFlags(
            options.include_dirs,
            options.defines,
            options.undefines,
            form=options.form,
            line_lengths={"free": length, "fixed": length} if length else {},
        )

    def analysis(self, make: Callable[[Project], T]) -> T:
        """`make(self)`, made once for this state of the sources."""
        if make not in self._analyses:
            self._analyses[make] = make(self)
        return cast(T, self._analyses[make])

    def forget_analyses(self, but: Callable[[Project], object]) -> None:
        """To free memory, between two runs of a pass."""
        self._analyses = {but: self.analysis(but)}
