"""What a build's compile commands say about each file. docs/builds.md lists what is understood."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from s2s.analysis.project import CompileFlags, Limit
from s2s.driver.tree import holds_copies, real
from s2s.errors import UsageError
from s2s.options import Form, Options
from s2s.parsers.c.scanner import preprocessor_lines
from s2s.parsers.fortran.forms import FIXED_LIMIT, FREE_LIMIT
from s2s.parsers.search_path import SearchPath, without_dots
from s2s.parsers.source import SourceFile, language_of

_OPENMP = re.compile(r"-(?:f|q|fi)(no-)?openmp(?:=.*)?|-mp(?:=.*)?|-homp|-qsmp=omp")
_ABOUT_OPENMP = re.compile(rf"{_OPENMP.pattern}|-(?:f|q)openmp-.*|-foffload.*|--offload-arch=.*")

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
_COMPILER = re.compile(
    r"(?:.*-)?(?:g?cc|c[89]9|gfortran|f77|f95|(?:amd|arm)?[cf]lang(?:-new)?|ic[cx]|ifort|ifx|nvc"
    r"|nvfortran|pgcc|pgf\w+|xl[cf]\w*|(?:cray)?ftn|craycc|nagfor|mpi\w+"
    r"|(?:[gc]|(?:amd|arm)?clang|nvc|pgc|mpic)\+\+|icp[cx]|(?:cray)?CC)(?:-mp)?(?:-[\d.]+)?"
)
_LONG_NAMES = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include": "-include",
    "--imacros": "-imacros",
    "--std": "-std=",
}
_FOR_PREPROCESSOR = ("-Xpreprocessor", "-Xclang")
# Each takes a value, joined to it or as the next word. The longer of two alike comes first.
_WITH_VALUE = re.compile(
    r"(-[DUIJLl]|-i(?:system|quote|dirafter|nclude(?!-)|macros)|-M[FTQ]|-module-dir"
    r"|-(?:o|x|module|Xlinker|Xassembler|mllvm|-param|fintrinsic-modules-path)$)(.*)",
    re.DOTALL,
)
# These define no macro, or only names that are reserved to the compiler and so never settled.
_HARMLESS = re.compile(
    r"-(?:c|S|w|v|pipe|pg?|pthread|ansi|(?:no-?)?(?:cpp|fpp|pie)|shared|static.*|rdynamic"
    r"|save-temps.*|-?pedantic.*|-coverage|-param=.*|std.*|[Og][-\w=]*|o.*\.o(?:bj)?"
    r"|W(?![pF0],)[-\w+=,./$@]*|M(?:M?D|P)|Wp,-MM?D,[^,]*"
    r"|M(?:free|fixed|extend|preprocess|save|info|bounds).*"
    r"|f(?!plugin|modules|pp-name|(?:un|no-)signed-char|short-|freestanding).*"
    r"|m(?!(?:x?32|16|abi=.*|altivec|vsx|zvector|long-double.*)$).*"
    r"|a?x[A-Z].*|qopt.*|extend[-_]source|72|80|132|[ir]\d+|traceback|gpu=.*|tp=.*|K(?:ieee|PIC))"
    rf"|{_ABOUT_OPENMP.pattern}"
)
_HEADER_NAME = re.compile(r'["<]([^">\0]+)')

_FORMS: dict[Form, str] = {
    "free": r"-ffree-form|-free|-FR|-Mfree(?:form)?|-qfree.*",
    "fixed": r"-ffixed-form|-fixed|-FI|-Mfixed|-qfixed.*",
}
_FIXED_LENGTH = r"-ffixed-line-length[-=](\w+)|-qfixed=(\d+)|-?(72|80|132)|-Mextend|-extend.source"
_STATIC_LOCALS = r"-fno-automatic|-fautomatic|-fmax-stack-var-size=0|-save|-Msave|-qsave"
_WARNINGS = {  # each with the topic of its limit, if it is an error
    "use-without-only": "only lists",
    "declaration-after-statement": "declarations first",
    "old-style-cast": "new casts",
    r"c\+\+-compat": "typed pointers",
}
_DIALECT = re.compile(
    r"-(?:no)?cpp|-std=.*|-f(?:no-)?(?:(?:free|fixed)-(?:form|line-length-\w+)|default-.*|dec.*"
    r"|(?:real|integer)-\d.*|allow-.*|automatic|backslash|cray-pointer|dollar-ok|range-check"
    r"|(?:second-)?underscor\w+|convert=.*|d-lines-as-\w+|common|(?:un)?signed-char|wrapv)"
)


class Command(NamedTuple):
    folder: Path
    words: list[str]  # a response file that could not be read is still `@name`


def enables_openmp(words: Iterable[str]) -> bool:
    switch = _last(_OPENMP.pattern, words)
    return switch is not None and not switch[1]


def without_openmp(words: Iterable[str]) -> list[str]:
    return [word for word in words if not _ABOUT_OPENMP.fullmatch(word)]


def dialect_of(command: Command) -> list[str]:
    """The flags without which the source would not build, or would mean something else."""
    return list(filter(_DIALECT.fullmatch, command.words))


def forced_headers_of(command: Command) -> Iterator[tuple[str, Path]]:
    """Each with its flag, and a relative path if it is left to the include path to find it."""
    build = _Build(command, Options())
    for flag in ("-imacros", "-include"):
        for name in build.values.get(flag, ()):
            path = _path(command.folder, name)
            if not path.name.startswith("cmake_pch."):  # it names the original headers
                yield flag, path if os.path.isfile(path) else Path(name)


def read_flags(build: Path, options: Options) -> dict[Path, CompileFlags]:
    commands = commands_of_originals(build)
    return {path: flags_of(each, options) for path, each in commands.items()}


def commands_of_originals(build: Path) -> dict[Path, list[Command]]:
    """A build with s2s_rewrite() compiles copies, whose commands stand for their originals."""
    commands: dict[Path, list[Command]] = {}
    originals = cache(_originals)
    for path, each in read_commands(build).items():
        folder = next(filter(holds_copies, path.parents), None)
        if original := originals(folder).get(path) if folder else path:
            commands.setdefault(original, []).extend(each)
    return commands


def _originals(folder: Path) -> dict[Path, Path]:
    lines = os.fsdecode((folder / "manifest.txt").read_bytes()).splitlines()
    rows = (line.split("\t") for line in lines if line.startswith("source\t"))
    return {real(Path(row[-1])): real(Path(row[1])) for row in rows}


def read_commands(build: Path, wanted: Collection[Path] | None = None) -> dict[Path, list[Command]]:
    """By each file's real path."""
    database = build / "compile_commands.json" if build.is_dir() else build
    commands: dict[Path, list[Command]] = {}
    try:
        for entry in json.loads(database.read_bytes()):
            folder = database.absolute().parent / entry["directory"]
            path = real(folder / entry["file"])
            if wanted is None or path in wanted:
                words = entry.get("arguments") or shlex.split(entry["command"])
                commands.setdefault(path, []).append(Command(folder, [*_expanded(words, folder)]))
    except OSError as error:
        raise UsageError(
            f"cannot read {error.filename}: {error.strerror}; "
            "CMake writes compile_commands.json with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        ) from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        cause = f"an entry lacks {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{database} is not a compilation database: {cause}") from error
    return commands


def _expanded(words: Sequence[str], folder: Path, within: tuple[str, ...] = ()) -> Iterator[str]:
    for word in words:
        if not word.startswith("@") or word in within:
            yield word
            continue
        try:
            inner = shlex.split(os.fsdecode((folder / word[1:]).read_bytes()))
        except (OSError, ValueError):  # the build may write it later
            yield word
        else:
            yield from _expanded(inner, folder, (*within, word))


def flags_of(commands: Sequence[Command], options: Options) -> CompileFlags:
    """A file that is built several ways must stay right for each: keep what all agree on.

    The flags in `options` are added to those of the commands.
    """
    builds = [_Build(each, options) for each in commands]
    first = builds[0]
    macros = {
        name: body
        for name, body in first.macros.items()
        if all(name in each.macros and each.macros[name] == body for each in builds)
    }
    defines = {name: body for name, body in macros.items() if body is not None}
    searches = tuple(dict.fromkeys(each.search for each in builds))
    folders = (
        folder
        for each in searches
        for folder in (*each.for_quotes, *each.folders, *each.after_system)
    )
    forms, preprocessing = {each.form for each in builds}, {each.preprocessed for each in builds}
    return CompileFlags(
        tuple(dict.fromkeys(folders)),
        defines,
        tuple(name for name in macros if name not in defines),
        complete=len(searches) == 1
        and all(each.complete and each.defined == defines.keys() for each in builds),
        searches=searches,
        form=options.form or (first.form if len(forms) == 1 else None),
        line_lengths=_line_lengths(builds, options),
        preprocessed=first.preprocessed if len(preprocessing) == 1 else None,
        limits=frozenset(limit for each in builds for limit in _limits(each.words)),
        forced=tuple(sorted({path for each in builds for path in each.forced})),
    )


class _Build:
    """One command, read."""

    def __init__(self, command: Command, options: Options) -> None:
        self.folder = command.folder
        compiler, *words = _without_launchers(command.words) or [""]
        self.words = _plainly_spelled(words)
        self.macros: dict[str, str | None] = {}  # None: undefined
        self.complete = _COMPILER.fullmatch(os.path.basename(compiler)) is not None
        self.values: dict[str, list[str]] = {}
        self._doubted: set[str] = set()
        self._read()

        system = self._folders("-isystem")
        # GCC and clang ignore -I for a folder that is also a system one.
        early = (*self._folders("-I"), *(self._from_environment() if system else ()))
        plain = (each for each in early if each not in system)
        self.search = SearchPath(
            tuple(dict.fromkeys((*plain, *system, *options.include_dirs))),
            self._folders("-iquote"),
            self._folders("-idirafter"),
            system,
        )
        self.forced = self._forced_includes()
        self.module_folders = (self.folder, *self._folders("-J"), *self._folders("-module-dir"))
        self.macros = {
            name: body
            for name, body in self.macros.items()
            if name.partition("(")[0] not in self._doubted
        }
        self.macros |= options.defines | dict.fromkeys(options.undefines)

    @property
    def defined(self) -> set[str]:
        return {name for name, body in self.macros.items() if body is not None}

    @property
    def form(self) -> Form | None:
        flag = _last("|".join(_FORMS.values()), self.words)
        return flag and ("free" if re.fullmatch(_FORMS["free"], flag[0]) else "fixed")

    @property
    def preprocessed(self) -> bool | None:
        flag = _last(r"-(no)?[cf]pp|-Mpreprocess|f\d\d-cpp-input", self.words)
        return flag and not flag[1]

    def _read(self) -> None:
        remaining = iter(self.words)
        for word in remaining:
            if flag := _WITH_VALUE.fullmatch(word):
                self._take(flag[1], flag[2] or next(remaining, ""))
            elif word.startswith("@"):
                self.complete = False
                self.macros.clear()  # it may overrule them
            elif not (_HARMLESS.fullmatch(word) or _is_input(word)):
                self.complete = False
                self._doubted.update(re.findall(r"\w+", word), re.findall(r"[DU](\w+)", word))

    def _take(self, flag: str, value: str) -> None:
        if flag == "-D":
            name, equals, body = value.partition("=")
            self.macros[name] = body if equals else "1"
        elif flag == "-U":
            self.macros[value] = None
        else:
            self.values.setdefault(flag, []).append(value)
            self.complete &= (flag, value) != ("-I", "-")

    def _folders(self, flag: str) -> tuple[Path, ...]:
        return tuple(_path(self.folder, each) for each in self.values.get(flag, ()))

    def _from_environment(self) -> list[Path]:
        """The preprocessor reads CPATH itself, but would do so only after the -isystem folders."""
        names = os.environ.get("CPATH", "").split(os.pathsep)
        return [_path(self.folder, each) for each in names if each]

    def _forced_includes(self) -> set[Path]:
        """With all that they may include. They may define any macro, or overrule a flag."""
        names = (*self.values.get("-include", ()), *self.values.get("-imacros", ()))
        pending = [(self.folder, name) for name in names]
        self.complete &= not pending
        found: set[Path] = set()
        while pending:
            beside, name = pending.pop()
            for folder in (*self.search.before_system((beside,)), *self.search.after_system):
                path = _path(folder, name)
                if path not in found and os.path.isfile(path) and os.access(path, os.R_OK):
                    found.add(path)
                    for line in preprocessor_lines(
                        SourceFile(path, path.read_text("latin-1"), "c")
                    ):
                        if line.macro:
                            self._doubted.add(line.macro)
                        elif line.changes_macros and (header := _HEADER_NAME.match(line.rest)):
                            pending.append((path.parent, header[1]))
        return found


def module_folder(command: Command) -> Path:
    """Where it writes Fortran's module files."""
    return _Build(command, Options()).module_folders[-1]


def _path(folder: Path, name: str) -> Path:
    return without_dots((folder / name).absolute())


def _is_input(word: str) -> bool:
    return not word.startswith("-") and bool(language_of(Path(word)) or word.endswith((".o", ".a")))


def _without_launchers(words: list[str]) -> list[str]:
    return words[1:] if words and os.path.basename(words[0]) in _LAUNCHERS else words


def _plainly_spelled(words: Sequence[str]) -> list[str]:
    """Compilers put what is handed to the preprocessor after all other flags."""
    plain: list[str] = []
    handed_on: list[str] = []
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if word.startswith("-Wp,") and not word.startswith("-Wp,-M"):  # clang drops what follows -M
            handed_on += word.split(",")[1:]
        elif word in _FOR_PREPROCESSOR:
            handed_on.append(next(remaining, ""))
        elif name in _LONG_NAMES:
            plain.append(_LONG_NAMES[name] + (value if equals else next(remaining, "")))
        else:
            plain.append(word)
    return plain + handed_on


def _last(pattern: str, words: Iterable[str]) -> re.Match[str] | None:
    matches = list(filter(None, map(re.compile(pattern).fullmatch, words)))
    return matches[-1] if matches else None


def _line_lengths(builds: Sequence[_Build], options: Options) -> dict[Form, int]:
    """Where fixed form has no one width, it is left to be detected."""
    free = [_free_length(each.words) for each in builds]
    lengths: dict[Form, int] = {
        "free": min(filter(None, (*free, options.line_length or FREE_LIMIT)))
    }
    fixed = {options.line_length or _fixed_length(each) for each in builds}
    if len(fixed) == 1 and (width := fixed.pop()):
        lengths["fixed"] = width
    return lengths


def _free_length(words: Sequence[str]) -> int | None:
    flag = _last(r"-ffree-line-length-(?:(\d+)|none)", words)
    return int(flag[1] or 0) or None if flag else None


def _fixed_length(build: _Build) -> int | None:
    flag = _last(_FIXED_LENGTH, build.words)
    if flag is None:
        return FIXED_LIMIT if build.complete else None
    width = flag[1] or flag[2] or flag[3] or str(FREE_LIMIT)
    return int(width) if width.isdigit() else None


def _limits(words: Sequence[str]) -> Iterator[Limit]:
    if (flag := _last(r"-std=(?:f(\d+)(?:ts)?|.*)", words)) and flag[1]:
        yield Limit("Fortran", _year(flag[1]), flag[0])
    if (flag := _last(_STATIC_LOCALS, words)) and flag[0] != "-fautomatic":
        yield Limit("static locals", 0, flag[0])
    if flag := _last(r"-finteger-4-integer-8", words):
        yield Limit("integer kinds", 0, flag[0])
    if flag := _last(r"-fopenmp-version=(\d+)", words):
        yield Limit("OpenMP", int(flag[1]), flag[0])
    # gfortran then compiles `!$` lines, but does not link the library that they call.
    if "-fopenmp-simd" in words and not enables_openmp(words):
        yield Limit("OpenMP library", 0, "-fopenmp-simd")
    # The library has no names with two underscores.
    flag = _last(r"-f(no-)?second-underscore", words) or _last(r"-f(no-)?f2c", words)
    if flag and not flag[1]:
        yield Limit("OpenMP library", 0, flag[0])
    if length := _free_length(words):
        yield Limit("line length", length, f"-ffree-line-length-{length}")
    for warning, topic in _WARNINGS.items():
        if fatal := _fatal_warning(warning, words):
            yield Limit(topic, 0, fatal)
    if (flag := _last(r"-std=(?:(?:c|gnu)\+\+(\d\d)|.*)", words)) and flag[1]:
        yield Limit("C++", _year(flag[1]), flag[0])
    flag = _last(r"-ansi|-std=(?:(?:c|gnu|iso9899:)(\d\d(?:\d\d)?)\d*|.*)", words)
    if flag and (flag[1] or flag[0] == "-ansi"):
        year = _year(flag[1] or "90")
        yield Limit("GNU C" if "gnu" in flag[0] else "C", year, flag[0])
        if fatal := _fatal_warning("pedantic", words):
            yield Limit("pedantic C", year, f"{flag[0]} {fatal}")


def _year(digits: str) -> int:
    number = int(digits)
    return number if number > 99 else number + (1900 if number > 60 else 2000)


def _fatal_warning(name: str, words: Sequence[str]) -> str | None:
    """The flags that make a warning an error, if there are any."""
    if flag := _last(rf"-Werror={name}|--?{name}-errors", words):
        return flag[0]
    flag = _last(rf"-W{name}|--?{name}", words)
    return f"{flag[0]} -Werror" if flag and "-Werror" in words else None
