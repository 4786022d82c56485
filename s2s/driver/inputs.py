"""From the paths and options that the user gave to the files of a run."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from s2s.analysis.project import SIZE_LIMIT, CompileFlags, Project
from s2s.analysis.source_index import SourceIndex, inclusions_in
from s2s.driver import rules, triggers
from s2s.driver.links import variants
from s2s.driver.tree import RUNTIME_FOLDER, Tree, changed_since, is_source, real, sources_in
from s2s.errors import UsageError, unknown
from s2s.options import FLAGS, Options
from s2s.parsers.source import Language, SourceError, SourceFile
from s2s.remarks import Finding, Rule
from s2s.rewrites.registry import PASSES, Pass, selected
from s2s.rewrites.suppression import may_be_wanted

PathName = str | os.PathLike[str]

# In UTF-8 or Latin-1, and before any comment.
_NO_BREAK_SPACE = r"(?im)^[ \t]*(?:[!c*]\$omp|#[ \t]*pragma)[^\n!/\x80-\xff]*(\xc2?\xa0)"

_SHORTEST_LINE = 40


def absolute(path: PathName) -> Path:
    """Links keep their names, unless `..` follows: then only the real path is right."""
    return real(Path(path)) if ".." in Path(path).parts else Path(os.path.abspath(path))


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(
        os.path.commonpath([each if os.path.isdir(each) else each.parent for each in paths])
    )


def discover(
    paths: Sequence[PathName], options: Options, *, output: PathName | None = None
) -> Inputs:
    """List and read the sources. `output` is left out, should it lie among them."""
    if not paths:
        raise UsageError("no file or folder was named")
    return Inputs(paths, checked_options(options), None if output is None else absolute(output))


def checked_options(options: Options) -> Options:
    """Validated, and with absolute paths."""
    _validate(options)
    paths: dict[str, Any] = {
        name: tuple(map(absolute, value)) if flag.repeats else absolute(value)
        for name, flag in FLAGS.items()
        if flag.is_path and (value := getattr(options, name))
    }
    return replace(options, **paths)


class Inputs:
    def __init__(
        self,
        paths: Sequence[PathName],
        options: Options,
        output: Path | None,
        root: Path | None = None,
    ) -> None:
        self._options = options
        self.named = list(dict.fromkeys(map(absolute, paths)))
        self.root = root or common_folder(self.named)
        self.tree = Tree(self.named, skip=output)
        self.sources: dict[Path, SourceFile] = {}  # those that may be rewritten
        self.findings: list[Finding] = []
        self.output = output
        self._as_typed = None if all(map(os.path.isabs, paths)) else Path.cwd()
        self._directives: dict[SourceFile, list[triggers.Sighting]] = {}
        self._build_flags = self._read_build()
        self._context_tree = Tree(options.context, skip=output)
        self._variants: list[Path] = []
        self._read_sources()
        if options.build_dir is not None:
            self._check_build()
        if self.tree.links:
            self._leave_variants()

    @property
    def options(self) -> Options:
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        """For choices about the output. The files stay those that the first options chose."""
        self._options = options
        vars(self).pop("project", None)

    def shown(self, path: Path) -> str:
        """Relative if the user's own paths were."""
        here = self._as_typed
        if here and (path.is_relative_to(here) or path.is_relative_to(self.root)):
            return os.path.relpath(path, here)
        return str(path)

    @property
    def runtime_folder(self) -> Path:
        """Among the sources it lies at the program's top, whichever of its files were named."""
        around = (each for each in self.options.context if self.root.is_relative_to(each))
        return (self.root if self.output else min(around, default=self.root)) / RUNTIME_FOLDER

    def directives(self, source: SourceFile) -> list[triggers.Sighting]:
        if source not in self._directives:
            self._directives[source] = sorted(
                [*triggers.directives(source.text), *self._macros.uses(source.text)]
            )
        return self._directives[source]

    def holds(self, source: SourceFile, words: Sequence[str]) -> bool:
        """Passes see what macros make in C and C++ sources, and in no other file."""
        roles = ("written",) if source.language in ("fortran", None) else ("written", "expanded")
        return any(each.role in roles and each.holds(words) for each in self.directives(source))

    @property
    def steps(self) -> list[Pass]:
        """The chosen passes, and any that an option or a comment asks for in some place."""
        chosen = selected(self.options.passes)
        return [
            step
            for step in PASSES
            if step in chosen
            or (not step.trigger and any(self.is_candidate(e, step) for e in self.sources.values()))
        ]

    def is_candidate(self, source: SourceFile, step: Pass) -> bool:
        if step.trigger:
            return self.holds(source, step.trigger)
        return source.language in step.languages and may_be_wanted(source, step.name, self.options)

    def candidates(self, words: Sequence[str]) -> list[SourceFile]:
        """The files that the model shows, with one of the words in an OpenMP directive."""
        holding = (each for each in self.sources.values() if self.holds(each, words))
        return [each for each in holding if self.read_as(each) and not self.lacks_libclang(each)]

    def read_as(self, source: SourceFile) -> Language | None:
        """What C++ includes is C++. Other headers are only read once spliced into an includer."""
        return "c++" if self.project.analysis(SourceIndex).cxx_readers(source) else source.language

    def lacks_libclang(self, source: SourceFile) -> str | None:
        """What to tell the user, if so. This loads the library."""
        try:
            if self.read_as(source) == "c++":
                from s2s.analysis.cxx import require_libclang

                require_libclang(source)
        except SourceError as error:
            return error.cause
        return None

    @cached_property
    def project(self) -> Project:
        """The sources as they are on disk."""
        context = [*self._context(), *self._variants]
        flags: dict[Path, CompileFlags] = {}
        if self._build_flags:
            for path in (*self.sources, *context):
                if known := self._build_flags.get(real(path)):
                    flags[path] = known
        return Project(
            list(self.sources),
            self.options,
            context=context,
            excluded=list(filter(self._is_excluded, context)),
            flags=flags,
            loaded=self.sources,
        )

    @cached_property
    def included(self) -> dict[SourceFile, Path]:
        """What the sources include, at any depth, each with a source that does."""
        found: dict[SourceFile, Path] = {}
        asked = set()
        for root, source in self.sources.items():
            pending = [source]
            for includer in pending:
                for line in inclusions_in(includer):
                    flags, folder = self.project.flags(root), includer.path.parent
                    if (question := (line.name, folder, flags.search_paths)) not in asked:
                        asked.add(question)
                        paths = flags.find_include(line.name, (folder,))
                        for file in filter(None, map(self.project.read, paths)):
                            found.setdefault(file, root)
                            pending.append(file)
        return found

    @cached_property
    def _macros(self) -> triggers.Macros:
        defines = (self.project.flags(path).defines for path in self.sources)
        given = {f"#define {name} {body}" for each in defines for name, body in each.items()}
        files = dict.fromkeys((*self.sources.values(), *self.included))
        return triggers.Macros([*sorted(given), *(file.text for file in files)])

    def _context(self) -> list[Path]:
        """Sources of the same program that are only read, each once."""
        folders = [each.parent for each in self.named if not os.path.isdir(each)]
        folders += self.options.include_dirs
        paths = [*self.tree.files, *self._context_tree.files, *self._build_flags]
        for folder in dict.fromkeys(folders):
            paths += sources_in(folder)
        others = [path for path in paths if path not in self.sources and is_source(path)]
        unique = {_identity(path): path for path in reversed(others) if not self._is_output(path)}
        taken = {None, *map(_identity, self.sources)} if unique else set()
        return sorted(path for identity, path in unique.items() if identity not in taken)

    def _is_output(self, path: Path) -> bool:
        output = self.output
        return bool(output and path.is_relative_to(output) and not self.root.is_relative_to(output))

    def _read_build(self) -> dict[Path, CompileFlags]:
        if self.options.build_dir is None:
            return {}
        from s2s.driver.compile_commands import read_flags

        return read_flags(Path(self.options.build_dir), self.options)

    def _check_build(self) -> None:
        """A file that is not built is no cause for a warning, if its neighbours are."""
        compiled = [path for path, source in self.sources.items() if source.language]
        tops = {real(each) for each in (self.root, *self.options.context, *compiled)}
        if compiled and all(tops.isdisjoint((e, *e.parents)) for e in self._build_flags):
            message = "the compile commands name none of the sources; was the project moved?"
            self.findings.append(rules.FOREIGN_COMMANDS.at(compiled[0], 0, message))

    def _read_sources(self) -> None:
        for path, cause in self.tree.unreadable.items():
            self.findings.append(rules.UNREADABLE.at(path, 0, f"cannot be read: {cause}"))
        wanted = self._changed_files()
        named = set(self.named)
        for path in self.tree.files:
            if self._is_excluded(path) or (wanted is not None and real(path) not in wanted):
                continue
            if is_source(path):
                self._read(path)
            elif path in named:
                message = "is left as it is: its suffix is not one of C, C++ or Fortran"
                self.findings.append(rules.NOT_A_SOURCE.at(path, 0, message))

    def _leave_variants(self) -> None:
        """One new text cannot be right for both. Callers have to reckon with either."""
        for link, path, name in list(variants(self.tree.links, self.project)):
            if not self._is_excluded(link):
                self._variants.append(link)
                message = f"left as it is, since `{name}` is another file for {self.shown(link)}"
                self.leave(path, rules.LINKED, message)
        vars(self).pop("project")

    def leave(self, path: Path, rule: Rule, message: str) -> None:
        """Keep a file from all passes, with a remark on each of its candidates."""
        words = [word for step in selected(self.options.passes) for word in step.trigger]
        if source := self.sources.pop(path, None):
            places = (each.offset for each in self.directives(source) if each.opens(words))
            self.findings += [rule.at(path, each, message) for each in places]

    def _changed_files(self) -> Collection[Path] | None:
        if self.options.since is None:
            return None
        return changed_since(self.options.since, self.root)

    def _is_excluded(self, path: Path) -> bool:
        """A pattern may match any run of the path's components."""
        if path.parent.name == RUNTIME_FOLDER:
            return True
        if not self.options.exclude:
            return False
        here = Path.cwd()
        below = os.path.relpath(path, here if self.root.is_relative_to(here) else self.root.parent)
        return any(
            fnmatchcase(f"{path}/", f"{pattern}/*")
            if os.path.isabs(pattern)
            else fnmatchcase(f"/{below}/", f"*/{pattern}/*")
            for pattern in map(_exclusion, self.options.exclude)
        )

    def _read(self, path: Path) -> None:
        try:
            if path.stat().st_size > SIZE_LIMIT:
                message = f"is larger than the limit of {SIZE_LIMIT >> 20} MiB"
                self.findings.append(rules.OVER_LIMIT.at(path, 0, message))
                return
            source = SourceFile.from_bytes(path, path.read_bytes())
        except OSError as error:
            self.findings.append(rules.UNREADABLE.at(path, 0, f"cannot be read: {error.strerror}"))
            return
        if complaint := _not_text(source):
            self.findings.append(complaint)
        else:
            self.sources[path] = source


def _exclusion(glob: str) -> str:
    """The pattern for fnmatch, whose `*` also matches `/`."""
    pattern = os.path.normpath(glob.removeprefix("**/").replace("**/", "*"))
    return os.path.abspath(pattern) if pattern.startswith("../") else pattern


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _not_text(source: SourceFile) -> Finding | None:
    text = source.text
    if text.startswith(("\xff\xfe", "\xfe\xff")):
        return rules.NOT_TEXT.at(source.path, 0, "is UTF-16 or UTF-32; save it as UTF-8")
    if "\0" in text:
        return rules.NOT_TEXT.at(source.path, text.index("\0"), "is not text: it holds a NUL byte")
    if "\r" in text and "\n" not in text.rstrip() and triggers.directives(text.replace("\r", "\n")):
        message = "ends its lines with CR alone; convert them to LF or CRLF"
        return rules.NOT_TEXT.at(source.path, text.index("\r"), message)
    if "\xa0" in text and (space := re.search(_NO_BREAK_SPACE, text)):
        message = "a no-break space (U+00A0) stands in this directive; replace it with a blank"
        return rules.NOT_TEXT.at(source.path, space.start(1), message)
    return None


def _validate(options: Options) -> None:
    options.check_types()
    selected(options.passes)
    if options.line_length is not None and options.line_length < _SHORTEST_LINE:
        raise UsageError(f"--line-length must be at least {_SHORTEST_LINE}")
    for flag, paths in (("--context", options.context), ("--share-path", options.share_paths)):
        for path in paths:
            if not os.path.exists(path):
                raise UsageError(f"{flag}: {path} does not exist")
    if options.device_profile != Options.device_profile:
        from s2s.analysis.devices import PROFILES

        if options.device_profile not in PROFILES:
            raise unknown("device profile", options.device_profile, PROFILES)
    if options.calibration:
        if options.min_compute is not None:
            raise UsageError("give either --min-compute or --calibration, not both")
        _validate_calibration(Path(options.calibration))


def _validate_calibration(path: Path) -> None:
    from s2s.analysis.cost_profile import parse_profile

    try:
        source = SourceFile.from_bytes(path, path.read_bytes())
        parse_profile(source)
    except OSError as error:
        raise UsageError(f"--calibration: cannot read {path}: {error.strerror}") from error
    except SourceError as error:
        line, column = source.position(error.offset)
        raise UsageError(f"{path}:{line}:{column}: {error.cause}") from error
