"""Rewrite the sources of one CMake target, as s2s/cmake/s2sRewrite.cmake describes it.

The target's folder in the build tree holds manifest.txt, the copies in src/, the shims in
s2s_runtime/, and a stamp with its depfile.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from s2s.analysis.project import CompileFlags, Project
from s2s.analysis.source_index import inclusions_in
from s2s.driver.compile_commands import Command, enables_openmp, flags_of, read_commands
from s2s.driver.depfile import depfile
from s2s.driver.inputs import Inputs, absolute, checked_options
from s2s.driver.markers import is_preprocessed, with_line_markers
from s2s.driver.output import write_file
from s2s.driver.pipeline import Result, process
from s2s.driver.revision import Revision
from s2s.driver.tree import RUNTIME_FOLDER, Tree, is_source, real
from s2s.errors import UsageError
from s2s.options import Options
from s2s.parsers.source import language_of


@dataclass(frozen=True)
class Target:
    folder: Path
    database: Path  # compile_commands.json
    form: str  # the compilers' family, if they have one
    root: Path  # the folder of which `mirror` is a partial copy
    sources: Mapping[Path, Path]  # each original's copy
    context: Mapping[Path, Path]  # files of other targets, each with the file that is compiled
    shims: Sequence[Path]  # all that the build expects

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
        sources, context = (
            {Path(original): Path(compiled) for original, compiled in rows[key]}
            for key in ("source", "context")
        )
        shims = [Path(shim) for (shim,) in rows["shim"]]
    except ValueError:
        raise UsageError(f"{path} is not a manifest of s2s_rewrite(); run cmake again") from None
    return Target(absolute(path).parent, Path(database), form, Path(root), sources, context, shims)


class TargetInputs(Inputs):
    """Exactly the files that the build compiles, each with the flags that it gets there."""

    def __init__(self, target: Target, options: Options) -> None:
        database = read_commands(target.database) if target.sources else {}
        compiled = {**target.context, **target.sources, **{each: each for each in target.shims}}
        self.commands: dict[Path, list[Command]] = {
            path: database[real(file)] for path, file in compiled.items() if real(file) in database
        }
        self.target = target
        # A generator expression may leave a source out.
        paths = [path for path in target.sources if path in self.commands]
        options = checked_options(replace(options, build_dir=None))
        super().__init__(paths, options, None, target.root)

    @cached_property
    def project(self) -> Project:
        built = [path for path in self.commands if path not in self.target.shims]
        others = [*built, *filter(is_source, Tree(self.options.context).files)]
        context = [path for path in dict.fromkeys(others) if path not in self.sources]
        flags = {path: self._flags(path) for path in built}
        return Project(
            list(self.sources), self.options, context=context, flags=flags, loaded=self.sources
        )

    def has_openmp(self, path: Path) -> bool:
        return any(enables_openmp(each.words) for each in self.commands.get(path, ()))

    def _flags(self, path: Path) -> CompileFlags:
        """Without the shims' folder: what s2s writes cannot also be its input."""
        flags = flags_of(self.commands[path], self.options)
        folders = tuple(each for each in flags.include_dirs if each.name != RUNTIME_FOLDER)
        return replace(flags, include_dirs=folders)


def rewrite_target(target: Target, options: Options) -> Result:
    """Bring the copies and shims up to date. Those that are right are not touched."""
    inputs = TargetInputs(target, options)
    if options.compiler is None:
        inputs.options = _with_best_form(inputs)
    result = process(inputs)
    _check_shims(result, inputs)
    links = dict(_included_beside(inputs))
    _prune(target, links)
    for original, copy in target.sources.items():
        write_file(copy, _copy_of(original, result) if original in inputs.commands else b"")
    for link, file in links.items():
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    needed = {path.name: data for path, data in result.shim_files().items()}
    for shim in target.shims:
        write_file(shim, needed.get(shim.name, b""))
    return result


def write_stamp(target: Target, inputs: Inputs, settings: Sequence[Path]) -> None:
    stamp = target.folder / "stamp"
    # CMake 3.22 ignores a whole depfile that has an empty rule.
    rules = depfile(inputs, target.mirror, str(stamp), settings, empty_rules=False)
    write_file(stamp.with_suffix(".d"), rules)
    stamp.touch()


def _copy_of(original: Path, result: Result) -> bytes:
    """Excluded files get line markers too."""
    source = result.inputs.project.read(original)
    if source is None:
        return original.read_bytes()
    revision = result.changes.get(original) or Revision.of(source)
    return with_line_markers(revision, is_preprocessed(source, result.inputs.project)).encode(
        "latin-1"
    )


def _with_best_form(inputs: TargetInputs) -> Options:
    """GCC's form leaves copies to a shim, which is only right if both sides have OpenMP."""
    target = inputs.target
    if target.form == "llvm":
        return replace(inputs.options, compiler="llvm")
    files = [each.path for each in inputs.candidates(("target",))]
    files += [shim for shim in target.shims if files and shim.name == "s2s_transfer.c"]
    if target.form == "gcc" and all(map(inputs.has_openmp, files)):
        return replace(inputs.options, compiler="gcc")
    return inputs.options


def _check_shims(result: Result, inputs: TargetInputs) -> None:
    """A shim that is compiled without its caller's OpenMP would silently do the wrong thing."""
    built = {shim.name: shim for shim in inputs.target.shims}
    changes = result.changes.items()
    callers = [path for path, each in changes if inputs.holds(each.present, ("target",))]
    for name in result.shims:
        if name not in built:
            raise UsageError(f"the new code needs {name}; add C to the project's languages")
        for caller in _callers_of(built[name], callers):
            if inputs.has_openmp(caller) != inputs.has_openmp(built[name]):
                raise UsageError(
                    f"of {caller} and {name}, which it may call, only one is compiled with OpenMP; "
                    "give the OpenMP flags to the whole target, or exclude the file"
                )


def _callers_of(shim: Path, files: Iterable[Path]) -> list[Path]:
    both = shim.name == "s2s_transfer.c"
    return [each for each in files if both or language_of(each) == language_of(shim)]


def _included_beside(inputs: TargetInputs) -> Iterator[tuple[Path, Path]]:
    """Links that show CMake's Fortran scanner, which knows no file's own -I, what is included."""
    target = inputs.target
    pending = [each for each in inputs.sources.values() if each.language == "fortran"]
    seen = set(target.sources)
    while pending:
        source = pending.pop()
        for line in inclusions_in(source):
            file = Path(os.path.normpath(source.path.parent / line.name))
            is_new = file not in seen and file.is_relative_to(target.root)
            if is_new and (included := inputs.project.read(file)):
                seen.add(file)
                pending.append(included)
                yield target.mirror / file.relative_to(target.root), file


def _prune(target: Target, links: Mapping[Path, Path]) -> None:
    """A leftover would hide the file of its name from an include."""
    copies = set(target.sources.values())
    for folder, _, names in os.walk(target.mirror):
        for path in (Path(folder, name) for name in names):
            if path not in (links if path.is_symlink() else copies):
                path.unlink()
