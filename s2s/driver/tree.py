"""List what lies in the paths that the user named, and what git says of them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from s2s.errors import UsageError
from s2s.parsers.source import language_of

DEFAULT_OUTPUT = "s2s-out"
RUNTIME_FOLDER = "s2s_runtime"
TEMPORARY = re.compile(r"\.s2s-(?:(?P<host>[0-9a-f]{8})-(?P<process>\d{1,8})-)?[0-9a-f]{12}\.tmp")

_HEADER_SUFFIXES = {".h", ".inc", ".fh", ".fi", ".h90", ".i90"}
_HEADER_SUFFIXES |= {".hpp", ".hh", ".hxx", ".h++", ".cuh", ".inl", ".ipp", ".tcc", ".tpp", ".txx"}
_CMAKE_STATE = ("CMakeFiles", "CMakeCache.txt")  # in a copy, it would still name the original tree
_CMAKE_SCRIPTS = re.compile(r"Makefile|build(-\w+)?\.ninja|(cmake_install|CTestTestfile)\.cmake")
_CMAKE_HEADINGS = (b"# CMAKE generated file", b"# Install script for", b"# CMake generated Test")
_SKIPPED = {".git", ".hg", ".svn", ".ipynb_checkpoints", *_CMAKE_STATE, DEFAULT_OUTPUT}


def is_source(path: Path) -> bool:
    if path.name.startswith("._"):  # the attributes of a file that came from macOS
        return False
    return language_of(path) is not None or path.suffix.lower() in _HEADER_SUFFIXES


def real(path: Path) -> Path:
    """Like `Path.resolve`, which raises on a loop of links."""
    return Path(os.path.realpath(path))


def repository_top(folder: Path) -> Path | None:
    around = (folder, *folder.parents)
    return next((each for each in around if os.path.exists(each / ".git")), None)


def sources_in(folder: Path) -> list[Path]:
    """Those directly in `folder`; none if it cannot be listed."""
    try:
        return [path for name in sorted(os.listdir(folder)) if is_source(path := folder / name)]
    except OSError:
        return []


def holds_copies(folder: Path) -> bool:
    """Whether s2s_rewrite() made the folder, in a CMake build."""
    return folder.suffix == ".s2s" and os.path.isfile(folder / "manifest.txt")


def _is_cmake_script(entry: os.DirEntry[str]) -> bool:
    """One that CMake wrote, which would build or install the originals."""
    if _CMAKE_SCRIPTS.fullmatch(entry.name) and entry.is_file():
        with suppress(OSError), open(entry, "rb") as file:
            return file.read(32).startswith(_CMAKE_HEADINGS)
    return False


class Tree:
    """Each file once, in a fixed order. Paths are absolute.

    A link to something else in the tree stays a link, so that nothing is rewritten twice and
    loops end. A link that leaves the tree is followed.
    """

    def __init__(self, named: Sequence[Path], *, skip: Path | None = None) -> None:
        self.files: list[Path] = []
        self.folders: list[Path] = []
        self.links: dict[Path, str] = {}  # to what each should point in a mirror
        self.unreadable: dict[Path, str] = {}  # with the cause
        self._skip = skip and real(skip)
        self._entered = {real(path): path for path in named if os.path.isdir(path)}
        self._seen: set[Path] = set()
        for path in named:
            if os.path.isdir(path):
                self._walk(path)
        for path in named:
            if path not in self._seen:
                self._seen.add(path)
                self._add_file(path)

    def _walk(self, top: Path) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            if folder in self._seen:
                continue
            self._seen.add(folder)
            self.folders.append(folder)
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self.unreadable[folder] = error.strerror or str(error)
                continue
            inner = [folder / each.name for each in entries if self._visit(folder, each)]
            pending += reversed(inner)

    def _visit(self, folder: Path, entry: os.DirEntry[str]) -> bool:
        """Record the entry; true if it is a folder to enter."""
        path = folder / entry.name
        if entry.name in _SKIPPED or TEMPORARY.fullmatch(entry.name) or _is_cmake_script(entry):
            return False
        if entry.is_symlink() and self._stays_a_link(path):
            self._seen.add(path)
            return False
        if entry.is_dir():
            if os.path.isfile(path / "pyvenv.cfg"):  # a build may use it, but it cannot be moved
                self.links[path] = str(path)
                return False
            return not holds_copies(path) and (self._skip is None or real(path) != self._skip)
        self._seen.add(path)
        if entry.is_file():
            self.files.append(path)
        elif is_source(path):
            self._add_file(path)
        return False

    def _stays_a_link(self, path: Path) -> bool:
        target = real(path)
        if not os.path.exists(path):
            self.links[path] = os.readlink(path)
            if is_source(path) and not path.name.startswith("."):  # editors' lock files dangle
                self.unreadable[path] = "it is a symbolic link that leads nowhere"
            return True
        is_folder = target.is_dir()
        if not is_folder and language_of(target) != language_of(path):
            return False
        for real_top, top in self._entered.items():
            if target.is_relative_to(real_top):
                self.links[path] = os.path.relpath(top / target.relative_to(real_top), path.parent)
                return True
        if is_folder and any(top.is_relative_to(target) for top in self._entered):
            self.links[path] = str(target)  # it leads back above the tree
            return True
        self._entered[target] = path
        return False

    def _add_file(self, path: Path) -> None:
        try:
            path.stat()
        except OSError as error:
            self.unreadable[path] = error.strerror or str(error)
            return
        if path.is_file():
            self.files.append(path)
        else:
            self.unreadable[path] = "it is not a regular file"


def changed_since(revision: str, folder: Path) -> set[Path]:
    """The real paths of the files that differ from `revision`, untracked ones included."""
    top = real(Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")))
    names = _git(top, "diff", "--name-only", "-z", "--end-of-options", revision, "--")
    names += _git(top, "ls-files", "--others", "--exclude-standard", "-z")
    return {top / name for name in names.split("\0") if name}


def _git(folder: Path, *words: str) -> str:
    import subprocess

    try:
        done = subprocess.run(["git", "-C", folder, *words], capture_output=True)
    except OSError as error:
        raise UsageError(f"--since needs git: {error.strerror}") from error
    if done.returncode:
        raise UsageError(f"--since: git says: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
