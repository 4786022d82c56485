"""Rewrite the sources of one CMake target, as s2s/cmake/s2sRewrite.cmake describes it.

The target's folder in the build tree holds manifest.txt, the copies in src/, those of headers in
include/, the shims in s2s_runtime/, and a stamp with its depfile.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

from s2s.analysis.project import CompileFlags, Project
from s2s.analysis.source_index import SourceIndex, inclusions_in
from s2s.driver import rules
from s2s.driver.cmake_copies import Copies, Headers
from s2s.driver.compile_commands import (
    Command,
    enables_openmp,
    flags_of,
    module_folder,
    read_commands,
)
from s2s.driver.depfile import depfile
from s2s.driver.inputs import Inputs, absolute, checked_options
from s2s.driver.output import write_file
from s2s.driver.pipeline import Result, process
from s2s.driver.tree import Tree, is_source, real
from s2s.errors import UsageError
from s2s.options import Options
from s2s.parsers.search_path import without_dots
from s2s.parsers.source import family, language_of
from s2s.rewrites.registry import Pass

_MODULE = re.compile(r"(?im)^[ \t]*module\b")


@dataclass(frozen=True)
class Target:
    folder: Path
    project: Path  # the top source folder
    database: Path  # compile_commands.json
    form: str  # the compilers' family, if they have one
    root: Path  # the folder of which `mirror` is a partial copy
    sources: Mapping[Path, Path]  # each original's copy
    context: Mapping[Path, Path]  # files of other targets, each with the file that is compiled
    rivals: Sequence[Path]  # the other files of the programs that link it
    shared: Sequence[Path]  # sources whose module files another target writes too
    shims: Sequence[Path]  # all that the build expects
    preprocesses: bool  # Ninja has all Fortran preprocessed, by a command that is in no database

    @property
    def mirror(self) -> Path:
        return self.folder / "src"


def read_manifest(path: Path) -> Target:
    rows: defaultdict[str, list[list[str]]] = defaultdict(list)
    for line in os.fsdecode(path.read_bytes()).splitlines():
        key, *values = line.split("\t")
        rows[key].append(values)
    try:
        [[database]], [[form]], [[root]] = rows["database"], rows["form"], rows["root"]
        [[project]], [[generator]] = rows["project"], rows["generator"]
        sources, context = (
            {Path(original): Path(compiled) for original, compiled in rows[key]}
            for key in ("source", "context")
        )
        rivals, shared, shims = (
            [Path(file) for (file,) in rows[key]] for key in ("rival", "shared", "shim")
        )
    except ValueError:
        raise UsageError(f"{path} is not a manifest of s2s_rewrite(); run cmake again") from None
    return Target(
        absolute(path).parent,
        Path(project),
        Path(database),
        form,
        Path(root),
        sources,
        context,
        rivals,
        shared,
        shims,
        "Ninja" in generator,
    )


class TargetInputs(Inputs):
    """Exactly the files that the build compiles, each with the flags that it gets there."""

    def __init__(self, target: Target, options: Options) -> None:
        compiled = {**target.context, **target.sources, **{each: each for each in target.shims}}
        files = {path: real(file) for path, file in compiled.items()}
        database = read_commands(target.database, {*files.values()}) if target.sources else {}
        self.commands: dict[Path, list[Command]] = {
            path: database[file] for path, file in files.items() if file in database
        }
        self.target = target
        options = checked_options(replace(options, build_dir=None))
        built = (path for path in self.commands if path not in target.shims)
        self._flags = {path: self._flags_of(path, options) for path in built}
        # A generator expression may leave a source out.
        paths = [path for path in target.sources if path in self.commands]
        self.headers = Headers(
            {path: self._flags[path] for path in paths},
            Project((), options).read,
            (target.project, target.database.parent),
            {file for path in paths for file in self._flags[path].forced},
        )
        super().__init__(
            [*paths, *filter(is_source, self.headers.paths)], options, None, target.root
        )
        self._leave_pinned_headers()

    @cached_property
    def project(self) -> Project:
        others = [*self._flags, *filter(is_source, Tree(self.options.context).files)]
        context = [path for path in dict.fromkeys(others) if path not in self.sources]
        own = {*self.sources, *self.target.sources, *self.target.context}
        rivals = (path for path in self.target.rivals if path not in own)
        return Project(
            list(self.sources),
            self.options,
            context=context,
            rivals=list(filter(is_source, rivals)),
            listed=self.target.project,
            flags=self._flags,
            loaded=self.sources,
        )

    def has_openmp(self, path: Path) -> bool:
        return any(enables_openmp(each.words) for each in self.commands.get(path, ()))

    def _flags_of(self, path: Path, options: Options) -> CompileFlags:
        """Without the folders that this step fills: what s2s writes cannot also be its input."""

        def kept(folders: tuple[Path, ...]) -> tuple[Path, ...]:
            return tuple(each for each in folders if each.parent.suffix != ".s2s")

        commands = self.commands[path]
        if path in self.target.sources or self.target.context[path] != path:
            commands = [_as_for_the_original(each, path) for each in commands]
        flags = flags_of(commands, options)
        if flags.preprocessed is None and self.target.preprocesses:
            flags = replace(flags, preprocessed=True)
        searches = tuple(each._replace(folders=kept(each.folders)) for each in flags.searches)
        return replace(flags, include_dirs=kept(flags.include_dirs), searches=searches)

    def _leave_pinned_headers(self) -> None:
        message = (
            "left as it is, since the build cannot be led to a copy of this file: it is "
            "precompiled, is not the same file for all includers, looks for a file beside it, "
            "is included from outside the project, or a macro names some include"
        )
        for path in self.headers.pinned - self.target.sources.keys():
            self.leave(path, rules.INCLUDED, message)


def _as_for_the_original(command: Command, original: Path) -> Command:
    """Without the flag by which the copy finds what lies beside the original."""
    words = list(command.words)
    for flag in ("-iquote", "-I"):
        for word in words:
            if (
                word.startswith(flag)
                and absolute(command.folder / word[len(flag) :]) == original.parent
            ):
                words.remove(word)
                return command._replace(words=words)
    return command


def rewrite_target(inputs: TargetInputs) -> Result:
    """Bring the copies and shims up to date. Those that are right are not touched."""
    target = inputs.target
    if inputs.options.compiler == "gcc" and all(e.name != "s2s_transfer.c" for e in target.shims):
        inputs.options = replace(inputs.options, compiler=None)
    if inputs.options.compiler is None:
        inputs.options = _with_best_form(inputs)
    result = _keeping_shared_modules(inputs, inputs.steps)
    _check_shims(result, inputs)
    # Not the build tree's place, so that two builds of one project give the same objects.
    tag = f"{target.folder.name} {sorted(str(each.name) for each in target.sources)}"
    copies = Copies(result, inputs.headers, tag)
    files = {target.folder / "include" / name: data for name, data in copies.headers().items()}
    for original, copy in target.sources.items():
        files[copy] = copies.source(original) if original in inputs.commands else b""
    needed = {path.name: data for path, data in result.shim_files().items()}
    for shim in target.shims:
        commands = inputs.commands.get(shim, ())
        macros = (name for each in commands for name in flags_of([each], Options()).defines)
        files[shim] = (
            copies.shim(shim.name, needed[shim.name], macros) if shim.name in needed else b""
        )
    links = dict(_included_beside(inputs))
    _prune(target, files, links)
    for path, data in files.items():
        write_file(path, data)
    for link, file in links.items():
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    return result


def write_stamp(inputs: TargetInputs, settings: Sequence[Path]) -> None:
    stamp = inputs.target.folder / "stamp"
    always = [*settings, *inputs.headers.paths]  # any header may gain a candidate
    always.append(stamp.with_name("manifest.txt"))  # CMake 3.20 fails if a rule needs nothing
    text = depfile(inputs, inputs.target.mirror, str(stamp), always, for_cmake=True)
    write_file(stamp.with_suffix(".d"), text)
    stamp.touch()


def _with_best_form(inputs: TargetInputs) -> Options:
    """GCC's form leaves copies to a shim, which is only right if both sides have OpenMP."""
    target = inputs.target
    if target.form == "llvm":
        return replace(inputs.options, compiler="llvm")
    offloading = {path for path, each in inputs.sources.items() if inputs.holds(each, ("target",))}
    files = _users_of(offloading, inputs)
    files += [shim for shim in target.shims if files and shim.name == "s2s_transfer.c"]
    if target.form == "gcc" and all(map(inputs.has_openmp, files)):
        return replace(inputs.options, compiler="gcc")
    return inputs.options


def _keeping_shared_modules(inputs: TargetInputs, steps: Sequence[Pass]) -> Result:
    """A module's procedures stay as they are if the compiler may read another file for it."""
    result = process(inputs, steps=steps)
    for path, passes in result.new_signatures.items():
        if not (module := _MODULE.search(inputs.sources[path].text)):
            continue
        if path in inputs.target.shared:
            cause = "another target writes this module's file too"
            cure = "give each target a Fortran_MODULE_DIRECTORY of its own"
        elif leftover := next(_hiding_module_files(inputs), None):
            cause = f"the compiler would read {leftover} in place of the one that it writes"
            cure = "remove that file, and run cmake again"
        else:
            continue
        message = f"{cause}, so {' and '.join(passes)} did not run; {cure}"
        others = [step for step in steps if step.name not in passes]
        warning = rules.SHARED_MODULE.at(path, module.start(), message)
        return _keeping_shared_modules(inputs, others).adding([warning])
    return result


def _hiding_module_files(inputs: TargetInputs) -> Iterator[Path]:
    """Those that a build by hand left beside the sources. Only the current folder comes first."""
    index, own = inputs.project.analysis(SourceIndex), inputs.target.sources.keys()
    for folder, path in {e.parent: e for e in own if language_of(e) == "fortran"}.items():
        for command in inputs.commands.get(path, ()):
            if real(module_folder(command)) not in (real(folder), real(command.folder)):
                files = sorted(folder.glob("*.mod"))
                yield from (each for each in files if own & {*index.modules(each.stem, path)})


def _check_shims(result: Result, inputs: TargetInputs) -> None:
    """A shim that is compiled without its caller's OpenMP would silently do the wrong thing."""
    built = {shim.name: shim for shim in inputs.target.shims}
    changes = result.changes.items()
    offloading = {path for path, each in changes if inputs.holds(each.present, ("target",))}
    callers = _users_of(offloading, inputs)
    for name in result.shims:
        if name not in built:
            raise UsageError(f"the new code needs {name}; add C or CXX to the project's languages")
        for caller in _callers_of(built[name], callers):
            if inputs.has_openmp(caller) != inputs.has_openmp(built[name]):
                raise UsageError(
                    f"of {caller} and {name}, which it may call, only one is compiled with OpenMP; "
                    "give the OpenMP flags to the whole target, or exclude the file"
                )


def _users_of(files: set[Path], inputs: TargetInputs) -> list[Path]:
    """The compiled sources that are one of the files, or include one."""
    compiled = (path for path in inputs.target.sources if files and path in inputs.commands)
    return [path for path in compiled if inputs.headers.reach([path]) & files]


def _callers_of(shim: Path, files: Iterable[Path]) -> list[Path]:
    both = shim.name == "s2s_transfer.c"
    wanted = language_of(shim)  # None for a header, which has no command of its own
    return [each for each in files if both or family(language_of(each) or "c") == wanted]


def _included_beside(inputs: TargetInputs) -> Iterator[tuple[Path, Path]]:
    """Links that show CMake's Fortran scanner, which knows no file's own -I, what is included."""
    target = inputs.target
    compiled = filter(None, map(inputs.sources.get, target.sources))
    pending = [(each, each.path.parent) for each in compiled if each.language == "fortran"]
    seen: set[tuple[Path, Path]] = set()
    while pending:
        source, top = pending.pop()
        for line, folder in product(inclusions_in(source), {source.path.parent, top}):
            file = without_dots(folder / line.name)
            is_new = (file, top) not in seen and file not in target.sources
            if is_new and file.is_relative_to(target.root):
                seen.add((file, top))
                if included := inputs.project.read(file):
                    pending.append((included, top))
                    yield target.mirror / file.relative_to(target.root), file


def _prune(target: Target, files: Collection[Path], links: Collection[Path]) -> None:
    """A leftover would hide the file of its name from an include."""
    for folder, _, names in (*os.walk(target.mirror), *os.walk(target.folder / "include")):
        for path in (Path(folder, name) for name in names):
            if path not in (links if path.is_symlink() else files):
                path.unlink()
