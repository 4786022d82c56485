"""Keep an output folder a mirror of the rewritten tree, and lose nothing that was in it.

Only what s2s is known to have written is replaced; anything else in the way is renamed. The record
of what it wrote lies in the user's cache, so that the folder holds the mirror alone.
"""

from __future__ import annotations

import errno
import os
import stat
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from s2s.analysis.source_index import inclusions_in
from s2s.cache import cache_folder
from s2s.driver import rules
from s2s.driver.built_files import MODULE_FILES, BuiltFiles
from s2s.driver.dates import LONG_AGO, date_in_order, date_of
from s2s.driver.inputs import Inputs, PathName, absolute, discover
from s2s.driver.output import (
    holds,
    kept_aside,
    name_aside,
    remove_leftovers,
    replacing,
    unwritable,
    write_file,
    write_in_place,
)
from s2s.driver.pipeline import Result
from s2s.driver.revision import Revision
from s2s.driver.tree import DEFAULT_OUTPUT, RUNTIME_FOLDER, is_source, real
from s2s.errors import UsageError
from s2s.options import Options
from s2s.remarks import Finding

_BLOCK = 1 << 20
_LITTER = ("~", "#", ".swp", ".d", ".pyc")  # comes and goes, and an old copy does no harm


def discover_for_writing(
    paths: Sequence[PathName], options: Options, output: PathName | None, in_place: bool
) -> Inputs:
    """Raises UsageError, before any work is done, if `write` could not take their result."""
    if in_place:
        if output is not None:
            raise UsageError("give either an output folder or --in-place, not both")
        if options.line_markers:
            raise UsageError("--line-markers is for copies; it does not go with --in-place")
        return discover(paths, options)
    folder = absolute(DEFAULT_OUTPUT if output is None else output)
    inputs = discover(paths, options, output=folder)
    _check_destination(inputs, folder)
    return inputs


def write(result: Result) -> Result:
    folder = result.inputs.output
    if folder is None:
        return write_in_place(result)
    return write_mirror(result, folder, markers=result.inputs.options.line_markers)


def _check_destination(inputs: Inputs, folder: Path) -> None:
    """Refuse a folder in which a copy would land on an input, or on the project's other files."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"the output folder {inputs.shown(folder)} exists and is not a folder")
    if os.path.exists(folder):
        name = _input_in_the_way(inputs, folder) or _project_in_the_way(inputs, folder)
        if name:
            raise UsageError(
                f"writing to {inputs.shown(folder)} would overwrite {inputs.shown(folder / name)}; "
                "name another folder, or use --in-place"
            )


def write_mirror(result: Result, folder: Path, *, markers: bool, lasting: bool = True) -> Result:
    """Copy the tree with its changes. A copy that is already right is not touched.

    No record is kept of a folder that is not `lasting`, and all its sources have to be built anew.
    """
    mirror = _Mirror(result.inputs, folder)
    written: set[Path] = set()
    try:
        for path, write in _jobs(result, mirror, markers):
            target = folder / path.relative_to(result.inputs.root)
            try:
                write(target)
                written.add(path)
            except OSError as error:
                if error.filename == str(path):
                    message = f"cannot be read: {error.strerror}"
                    mirror.findings.append(rules.UNREADABLE.at(path, 0, message))
                    continue
                mirror.findings.append(unwritable(target, error))
                if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS) or not folder.is_dir():
                    break
        mirror.retire_orphans()
        mirror.date_copies(result.changes if lasting else result.inputs.sources)
    finally:
        if lasting:
            mirror.record.save()
    changes = {path: each for path, each in result.changes.items() if path in written}
    return result._replace(changes=changes).adding(mirror.findings)


def _input_in_the_way(inputs: Inputs, folder: Path) -> Path | None:
    real_folder, tree = cache(real), inputs.tree
    paths = [*tree.files, *tree.links, *tree.folders]
    taken = {real_folder(path.parent) / path.name for path in paths}
    taken |= {real(path) for path in paths if path.is_symlink() and path not in tree.links}
    holders = {above for each in {path.parent for path in taken} for above in (each, *each.parents)}
    folders = set(tree.folders)
    for path in paths:
        name = path.relative_to(inputs.root)
        target = real_folder(folder) / name
        if target in taken or (target in holders and path not in folders):
            return name
    return None


def _project_in_the_way(inputs: Inputs, folder: Path) -> Path | None:
    """A folder that holds what s2s reads is the user's own, unless it shows signs of a mirror."""
    options = inputs.options
    read = (*inputs.named, *options.context, *options.include_dirs)
    if not any(real(path).is_relative_to(real(folder)) for path in read):
        return None
    if _Record(folder, inputs.root).entries:
        return None
    for path, source in inputs.sources.items():
        lines = set(source.text.encode("latin-1").splitlines())
        copy = folder / path.relative_to(inputs.root)
        with suppress(OSError):
            if copy.is_file() and len(lines - {*copy.read_bytes().splitlines()}) < len(lines) / 2:
                return None
    names = (path.relative_to(inputs.root) for path in inputs.tree.files)
    there = (name for name in names if os.path.lexists(folder / name))
    return next((name for name in there if not _is_copy(inputs.root / name, folder / name)), None)


def _jobs(
    result: Result, mirror: _Mirror, markers: bool
) -> Iterator[tuple[Path, Callable[[Path], None]]]:
    inputs, shims = result.inputs, result.shim_files()
    for path in inputs.tree.folders:
        yield path, mirror.make_folder
    for path in inputs.tree.files:
        if path in inputs.sources:
            revision = result.changes.get(path) or Revision.of(inputs.sources[path])
            yield (
                path,
                partial(
                    mirror.write, _final_text(revision, inputs, markers).encode("latin-1"), path
                ),
            )
        elif path not in shims:
            yield path, partial(mirror.copy, path)
    for path, destination in inputs.tree.links.items():
        yield path, partial(mirror.link, destination)
    for path, data in shims.items():
        yield path, partial(mirror.write, data, None)


def _final_text(revision: Revision, inputs: Inputs, markers: bool) -> str:
    if markers:
        from s2s.driver.markers import is_preprocessed, with_line_markers

        return with_line_markers(revision, is_preprocessed(revision.original, inputs.project))
    return revision.present.text


class _Mirror:
    def __init__(self, inputs: Inputs, top: Path) -> None:
        self.record = _Record(top, inputs.root)
        self.findings: list[Finding] = []
        self._inputs, self._top = inputs, top
        self._built = BuiltFiles(inputs)
        self._ready: set[Path] = set()
        self._new: dict[Path, Path] = {}  # each original's copy, if this run wrote it
        self._put_aside: list[Path] = []
        self._relinked: list[Path] = []

    def make_folder(self, folder: Path) -> None:
        """Never a link, through which a copy would land somewhere else."""
        if folder in self._ready:
            return
        if folder != self._top:
            self.make_folder(folder.parent)
            if folder.is_symlink() or not folder.is_dir():
                self._make_room(folder)
                folder.unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        remove_leftovers(folder)
        self._ready.add(folder)

    def write(self, data: bytes, source: Path | None, target: Path) -> None:
        self.make_folder(target.parent)
        if not holds(target, data):
            self._make_room(target, source)
            write_file(target, data, source)
            if source:
                self._new[source] = target
            self.record.add(target)
        elif source:
            _copy_mode(source, target)

    def copy(self, source: Path, target: Path) -> None:
        import shutil

        self.make_folder(target.parent)
        if _is_copy(source, target):
            _copy_mode(source, target)
            return
        is_delivered = self._built.lacks_source(source) and self.record.is_as_written(target)
        is_outdated = self._built.is_outdated(source) and not is_delivered
        if is_outdated and self._is_module_built_here(source, target):
            return
        with replacing(target) as temporary, source.open("rb") as old, temporary.open("xb") as new:
            shutil.copyfileobj(old, new, _BLOCK)
            new.flush()
            shutil.copystat(source, temporary)
            # Make must not take what was built from the originals for up to date.
            os.utime(temporary, (LONG_AGO, LONG_AGO) if is_outdated else None)
            self._make_room(target)
        self.record.add(target)
        if not is_outdated:
            self._new[source] = target

    def _is_module_built_here(self, source: Path, target: Path) -> bool:
        """Make would not make it again, since it goes by the object."""
        if target.suffix not in MODULE_FILES or not target.is_file() or target.is_symlink():
            return False
        is_redated = target.stat().st_mtime > LONG_AGO and self._may_replace(target)
        return is_redated or date_of(target) > date_of(source)

    def date_copies(self, changed: Collection[Path]) -> None:
        """A source that was put aside may have been generated here, from a file that is newer."""
        root = self._inputs.root
        names = (each.relative_to(self._top) for each in self._put_aside)
        code = (name for name in names if is_source(name) or name.name in self._included_names)
        dates = [date_of(root / name) for name in code if root / name in self._new]
        oldest = min(dates, default=0)
        tree = self._inputs.tree
        again = [path for path in tree.files if dates and date_of(path) > oldest]
        for path in (*again, *self._behind_new_links()):
            with suppress(OSError):
                if not self._built.is_outdated(path):
                    copy = self._top / path.relative_to(root)
                    os.utime(copy)
                    self._new[path] = copy
        date_in_order(self._new, changed)

    def _behind_new_links(self) -> Iterator[Path]:
        """Make goes by the date of what a link leads to, or of the files in that folder."""
        tree = self._inputs.tree
        ends = {
            link: Path(os.path.normpath(link.parent / destination))
            for link, destination in tree.links.items()
        }
        reached: set[Path] = set()
        links = {self._inputs.root / each.relative_to(self._top) for each in self._relinked}
        while more := {ends[link] for link in links} - reached:
            reached |= more
            links = {link for link in ends if not more.isdisjoint(link.parents)}
        return (e for e in tree.files if reached and not reached.isdisjoint((e, *e.parents)))

    def link(self, destination: str, target: Path) -> None:
        self.make_folder(target.parent)
        if not target.is_symlink() or os.readlink(target) != destination:
            if os.path.lexists(target):
                self._relinked.append(target)
            self._make_room(target)
            with replacing(target) as temporary:
                temporary.symlink_to(destination)
            self.record.add(target)

    def retire_orphans(self) -> None:
        """A build or a run would go on using the copy of a file that was renamed or deleted."""
        for name in self.record.from_this_root():
            target = self._top / name
            if (
                name.parent.name != RUNTIME_FOLDER
                and not os.path.lexists(self._inputs.root / name)
                and not name.name.endswith(_LITTER)
                and real(target.parent) == real(self._top) / name.parent
                and self._may_replace(target)
            ):
                with suppress(OSError):
                    if not self._built.is_compiled(target):
                        self._keep_aside(target, "is the copy of a file that is gone")

    @cached_property
    def _included_names(self) -> set[str]:
        """Such a file may have any suffix."""
        files = (*self._inputs.sources.values(), *self._inputs.included)
        return {os.path.basename(line.name) for each in files for line in inclusions_in(each)}

    def _keep_aside(self, target: Path, cause: str) -> None:
        aside = target.rename(name_aside(target))
        self._put_aside.append(target)
        self.findings.append(kept_aside(target, aside, cause, self._inputs))

    def _may_replace(self, path: Path) -> bool:
        try:
            if _is_folder(path):
                return all(map(self._may_replace, path.iterdir()))
            is_rebuilt = self.record.names(path) and self._built.is_compiled(path)
            return is_rebuilt or self.record.is_as_written(path)
        except OSError:
            return False

    def _make_room(self, target: Path, source: Path | None = None) -> None:
        """Afterwards there is nothing at `target`, or a file or link that may be replaced."""
        if not os.path.lexists(target) or (source and _is_copy(source, target)):
            return
        if not self._may_replace(target):
            self._keep_aside(target, "was in the way, and is not known to be what s2s wrote")
        elif _is_folder(target):
            import shutil

            shutil.rmtree(target)


class _Record:
    """A fingerprint of each file and link that s2s wrote in a folder, and of the tree it came from.

    Runs only append to it, so that several may write to one folder at once.
    """

    def __init__(self, top: Path, root: Path) -> None:
        self._top = top
        self._origin = b"@%08x" % zlib.crc32(os.fsencode(real(root)))
        self._new: list[bytes] = []

    @cached_property
    def entries(self) -> dict[bytes, bytes]:
        try:
            rows = (row.partition(b" ") for row in self._file().read_bytes().split(b"\0"))
        except OSError:
            return {}
        return {name: fingerprint for fingerprint, _, name in rows}

    def names(self, path: Path) -> bool:
        return self._name(path) in self.entries

    def is_as_written(self, path: Path) -> bool:
        known = self.entries.get(self._name(path))
        try:
            return known is not None and known.partition(b"@")[0] == _fingerprint(path)
        except OSError:
            return False

    def from_this_root(self) -> list[Path]:
        names = (name for name, known in self.entries.items() if known.endswith(self._origin))
        return [Path(os.fsdecode(name)) for name in names]

    def add(self, path: Path) -> None:
        with suppress(OSError):
            self._new.append(b"%s%s %s\0" % (_fingerprint(path), self._origin, self._name(path)))

    def save(self) -> None:
        """Without a record, the next run only keeps more aside than it needs to."""
        if self._new:
            with suppress(OSError), self._file().open("ab", buffering=0) as file:
                file.write(b"".join(self._new))

    def _name(self, path: Path) -> bytes:
        return os.fsencode(path.relative_to(self._top))

    def _file(self) -> Path:
        folder = cache_folder() / "written"
        folder.mkdir(exist_ok=True)
        return folder / f"{zlib.crc32(os.fsencode(real(self._top))):08x}"


def _fingerprint(path: Path) -> bytes:
    status = path.lstat()
    checksum = zlib.crc32(os.fsencode(os.readlink(path))) if stat.S_ISLNK(status.st_mode) else 0
    if stat.S_ISREG(status.st_mode):
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                checksum = zlib.crc32(block, checksum)
    return b"%x-%x-%x" % (stat.S_IFMT(status.st_mode), status.st_size, checksum)


def _is_folder(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def _is_copy(source: Path, target: Path) -> bool:
    import filecmp

    try:
        return not target.is_symlink() and filecmp.cmp(source, target, shallow=False)
    except OSError:
        return False


def _copy_mode(source: Path, target: Path) -> None:
    mode = source.stat().st_mode
    if target.stat().st_mode != mode:
        with suppress(PermissionError):  # someone else's copy, or a disk that has no modes
            target.chmod(stat.S_IMODE(mode))
