"""How the program is built in a copy of its tree, and how the user's commands are run."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.program import Program
from s2s.analysis.source_index import SourceIndex
from s2s.driver.compile_commands import (
    commands_of_originals,
    dialect_of,
    enables_openmp,
    forced_headers_of,
    without_openmp,
)
from s2s.driver.inputs import Inputs
from s2s.driver.tree import RUNTIME_FOLDER, is_source, real
from s2s.errors import UsageError
from s2s.parsers.fortran.forms import FREE_LIMIT
from s2s.parsers.source import Language, SourceError, SourceFile, language_of

Words = Sequence[str]

_SHELL_ONLY = {"|", "||", ";", "&", "<", ">", ">>", "2>", "2>&1"}

PROGRAM = "program"

_LINKERS: tuple[Language, ...] = ("fortran", "c++", "c")  # the first that the program has
_LIBRARY_FLAGS = ("-l", "-L", "-Wl,")
_LIBRARY_SUFFIXES = (".a", ".so", ".o")
_DEFINED_MANY_TIMES = {"inline", "template", "overloaded"}  # by key, and still rightly
_UNKNOWN_TO_GFORTRAN = {".f77": "f77", ".f18": "f95"}  # suffixes, with the language for -x


@dataclass(frozen=True)
class Finished:
    output: bytes
    errors: str
    seconds: float
    failure: str | None  # such as "exits with status 1"


def commands_in(text: str) -> list[list[str]]:
    """Quotes work as in a shell, and `&&` parts commands. Raises ValueError for the rest."""
    try:
        words = shlex.split(text)
    except ValueError:
        raise ValueError("a command whose quotes are closed") from None
    commands = [list(run) for parts, run in groupby(words, "&&".__eq__) if not parts]
    if not commands:
        raise ValueError("a command")
    unquoted = set(text.split())
    if any(_needs_shell(command, unquoted) for command in commands):
        raise ValueError("a command that needs no shell (or put it in sh -c '...')")
    return commands


def _needs_shell(command: Words, unquoted: set[str]) -> bool:
    expands = any(re.search(r"[*?$]", word) for word in unquoted.intersection(command))
    is_builtin = re.fullmatch(r"cd|\w+=.*", command[0]) is not None
    return expands or is_builtin or not _SHELL_ONLY.isdisjoint(command)


def execute(
    words: Words,
    folder: Path,
    *,
    time_limit: float | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> Finished:
    started = time.perf_counter()
    try:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env={**os.environ, "PWD": str(folder), **(environment or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,  # so that whatever it starts can be ended with it
        )
    except OSError as error:
        return Finished(b"", "", 0, f"cannot be started: {error.strerror}")
    with process:
        try:
            output, errors = process.communicate(stdin, time_limit)
        except subprocess.TimeoutExpired:
            return Finished(b"", "", 0, f"does not end within {time_limit:g} s (--timeout)")
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    seconds = time.perf_counter() - started
    return Finished(output, errors.decode(errors="replace"), seconds, _failure(process.returncode))


def _failure(status: int) -> str | None:
    if status < 0:
        return f"is killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exits with status {status}" if status else None


@dataclass(frozen=True)
class UserBuild:
    commands: Sequence[Words]
    serial_commands: Sequence[Words] = ()

    def steps(self, tree: Path, openmp: bool) -> Sequence[Words] | None:
        """None if it is not known how to build without OpenMP."""
        if openmp:
            return self.commands
        if self.serial_commands:
            return self.serial_commands
        if any(map(enables_openmp, self.commands)):
            return [_serial(each) for each in self.commands]
        return None


@dataclass(frozen=True)
class FileBuild:
    """Compiles each source, modules first, and links them all."""

    inputs: Inputs
    compilers: Mapping[Language, Words]  # each with its flags and libraries

    @property
    def program(self) -> str:
        return f"s2s-{PROGRAM}" if (self.inputs.root / PROGRAM).is_dir() else PROGRAM

    def steps(self, tree: Path, openmp: bool) -> Sequence[Words]:
        originals = self._compiled()
        languages = {*map(language_of, originals)}
        has_fortran = "fortran" in languages
        shims = self._shims(tree, "*.c") + (self._shims(tree, "*.f90") if has_fortran else [])
        jobs = [(shim, [f"-I{shim.parent}"]) for shim in shims]
        dialects = self._dialects(tree)
        jobs += [
            (self._in(tree, each), [*dialects.get(real(each), ()), *self._flags(each, tree)])
            for each in originals
        ]
        objects = [f"s2s-{number}.o" for number in range(len(jobs))]
        compiles = [
            [*self._compiler(path, openmp), *flags, "-c", str(path), "-o", name]
            for (path, flags), name in zip(jobs, objects, strict=True)
        ]
        # Linked with OpenMP in any case, for programs that call omp_get_wtime and the like.
        linker, libraries = _parted(next(self.compilers[e] for e in _LINKERS if e in languages))
        libraries += ["-lstdc++"] * ({"fortran", "c++"} <= languages)
        return [*compiles, [*linker, *objects, *libraries, "-lm", "-o", self.program]]

    def _runtime_folders(self, tree: Path) -> list[Path]:
        """An earlier rewrite in place may have left one below the top."""
        earlier = (self._in(tree, e) for e in self.inputs.tree.folders if e.name == RUNTIME_FOLDER)
        return [each for each in dict.fromkeys((tree / RUNTIME_FOLDER, *earlier)) if each.is_dir()]

    def _shims(self, tree: Path, pattern: str) -> list[Path]:
        folders = reversed(self._runtime_folders(tree))  # of two namesakes, the top's is the newer
        by_name = {path.name: path for folder in folders for path in folder.glob(pattern)}
        return [by_name[name] for name in sorted(by_name)]

    def _compiled(self) -> list[Path]:
        project = self.inputs.project
        sources = [
            source
            for path in self.inputs.tree.files
            if is_source(path) and language_of(path) and path.parent.name != RUNTIME_FOLDER
            if (source := project.read(path))
            and not project.analysis(SourceIndex).inclusions_of(path)
        ]
        sources = self._without_excluded_rivals(sources)
        for source in sources:
            if source.path.suffix.lower() in (".cu", ".fypp"):
                name = self.inputs.shown(source.path)
                raise UsageError(f"s2s cannot compile {name}; give --build and --run")
        if not sources:
            raise UsageError("there is no C, C++ or Fortran source to build")
        programs = [self.inputs.shown(each.path) for each in sources if self._is_main(each)]
        if len(programs) > 1:
            raise UsageError(
                f"{programs[0]} and {programs[1]} each hold a main program; "
                "name the files of one program, or give --build and --run"
            )
        return self._modules_first([source.path for source in sources])

    def _without_excluded_rivals(self, sources: list[SourceFile]) -> list[SourceFile]:
        """An excluded source is part of the program, unless it cannot be linked with the rest."""
        excluded = [each for each in sources if each.path in self.inputs.project.excluded]
        others = [each for each in sources if each not in excluded] if excluded else []
        taken = {name for each in others for name in self._defined_in(each)}
        rivals = {each for each in excluded if not taken.isdisjoint(self._defined_in(each))}
        return [each for each in sources if each not in rivals]

    def _defined_in(self, source: SourceFile) -> Iterator[str]:
        """What a program can have only once."""
        if self._is_main(source):
            yield "main program"
        project = self.inputs.project
        with suppress(SourceError):
            for each in project.analysis(Program).functions(source):
                if each.public and not (each.arms or each.attributes & _DEFINED_MANY_TIMES):
                    yield each.key
            if source.language == "fortran":
                fortran = project.analysis(FortranProgram)
                units = fortran.units(fortran.file(source))
                yield from (f"module {each.name}" for each in units if each.kind == "module")

    def _is_main(self, source: SourceFile) -> bool:
        with suppress(SourceError):  # the compiler is the judge of that
            functions = self.inputs.project.analysis(Program).functions(source)
            return any("program" in each.attributes and not each.arms for each in functions)
        return False

    def _modules_first(self, paths: Sequence[Path]) -> list[Path]:
        needs = cache(self.inputs.project.analysis(FortranProgram).compiled_before)

        def depth(path: Path) -> int:
            """A file needs all that its modules need, and them too, so this sorts it after them."""
            found = {path}
            pending = [path] if language_of(path) == "fortran" else []
            for each in pending:
                pending += needs(each) - found
                found |= needs(each)
            return len(found)

        return sorted(paths, key=depth)

    def _dialects(self, tree: Path) -> dict[Path, list[str]]:
        """What -p says of each file's language, if the compiler will know those flags."""
        build = self.inputs.options.build_dir
        dialects = {}
        for path, (command, *_) in (commands_of_originals(Path(build)) if build else {}).items():
            name = os.path.basename(self._compiler(path, openmp=True)[0])
            is_same = name in map(os.path.basename, command.words[:2])
            if is_same or re.search(r"gfortran|gcc|g\+\+|clang", name):
                dialects[path] = dialect_of(command)
                for flag, header in forced_headers_of(command):
                    copy = self._in(tree, header)
                    dialects[path] += [flag, str(copy if copy.is_file() else header)]
        return dialects

    def _compiler(self, path: Path, openmp: bool) -> Words:
        words, _ = _parted(self.compilers[language_of(path) or "c"])
        return words if openmp else without_openmp(words)

    def _flags(self, original: Path, tree: Path) -> Iterator[str]:
        flags = self.inputs.project.flags(original)
        has_quoted_path = language_of(original) != "fortran"
        if language_of(original) == "fortran":
            yield from self._layout(original)
        for folder in (original.parent, *flags.include_dirs):
            # Files that were not named have no copy.
            for each in dict.fromkeys((self._in(tree, folder), folder)):
                quoted_only = folder not in flags.include_dirs
                if each.is_dir():
                    yield f"-{'iquote' if quoted_only and has_quoted_path else 'I'}{each}"
        yield from (f"-I{each}" for each in self._runtime_folders(tree))
        yield from (f"-D{name}={body}" for name, body in flags.defines.items())
        yield from (f"-U{name}" for name in flags.undefines)

    def _layout(self, path: Path) -> Iterator[str]:
        """What the user told s2s of the source form holds for the compiler too."""
        options, name = self.inputs.options, os.path.basename(self.compilers["fortran"][0])
        if "gfortran" in name and path.suffix.lower() in _UNKNOWN_TO_GFORTRAN:
            cpp = "-cpp-input" if path.suffix.isupper() else ""
            yield f"-x{_UNKNOWN_TO_GFORTRAN[path.suffix.lower()]}{cpp}"
        if options.form and re.search(r"gfortran|flang", name):
            yield f"-f{options.form}-form"
        if options.line_length and "gfortran" in name:
            yield f"-ffixed-line-length-{options.line_length}"
            if options.line_length > FREE_LIMIT:  # a lower one is only meant for new lines
                yield f"-ffree-line-length-{options.line_length}"

    def _in(self, tree: Path, path: Path) -> Path:
        root = self.inputs.root
        return tree / path.relative_to(root) if path.is_relative_to(root) else path


def _serial(command: Words) -> Words:
    """GCC's OpenMP library stays, for programs that call omp_get_wtime and the like."""
    is_gcc = re.search(r"\b(gfortran|gcc|g\+\+)(-\d+)?$", command[0]) and enables_openmp(command)
    return [*without_openmp(command), *(["-lgomp"] if is_gcc else [])]


def compiler_command(words: Words) -> list[str]:
    """With OpenMP, and with paths that hold in the copies' folders too."""
    anchored = [_anchored(word) for word in words]
    return anchored if enables_openmp(words) else [*anchored, "-fopenmp"]


def _anchored(word: str) -> str:
    if word.startswith(("-I", "-L")) and word[2:]:
        return word[:2] + os.path.abspath(word[2:])
    is_path = os.sep in word or word.endswith(_LIBRARY_SUFFIXES)
    return os.path.abspath(word) if is_path and os.path.exists(word) else word


def _parted(command: Words) -> tuple[list[str], list[str]]:
    """The compiler with its flags, and the libraries, which have to follow the objects."""
    libraries = [
        word
        for word in command
        if word.startswith(_LIBRARY_FLAGS) or word.endswith(_LIBRARY_SUFFIXES)
    ]
    return [word for word in command if word not in libraries], libraries


Recipe = UserBuild | FileBuild
