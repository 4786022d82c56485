"""Write a result to disk. No file is ever half written, and no source is lost."""

from __future__ import annotations

import errno
import os
import signal
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from s2s.driver import rules
from s2s.driver.inputs import Inputs
from s2s.driver.pipeline import Result
from s2s.driver.revision import Revision
from s2s.driver.tree import is_source, real
from s2s.errors import UsageError
from s2s.remarks import Finding

_BLOCK = 1 << 20


def check_destination(inputs: Inputs, folder: Path) -> None:
    """Refuse an output folder in which a copy would land on one of the inputs."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"the output folder {inputs.shown(folder)} exists and is not a folder")
    real_folder = cache(real)

    def entry(path: Path) -> Path:
        return real_folder(path.parent) / path.name

    paths = [*inputs.tree.files, *inputs.tree.links]
    taken = {*map(entry, paths), *(real(path) for path in paths if path.is_symlink())}
    for path in paths:
        target = folder / path.relative_to(inputs.root)
        if entry(target) in taken:
            raise UsageError(
                f"writing to {inputs.shown(folder)} would overwrite {inputs.shown(target)}; "
                "name another folder, or use --in-place"
            )


def write_mirror(result: Result, folder: Path) -> Result:
    """Copy the tree with its changes. A copy that is already right is not touched."""
    findings: list[Finding] = []
    written: set[Path] = set()
    for path, write in _mirror_jobs(result):
        target = folder / path.relative_to(result.inputs.root)
        try:
            write(target)
            written.add(path)
        except OSError as error:
            if error.filename == str(path):
                message = f"cannot be read: {error.strerror}"
                findings.append(rules.UNREADABLE.at(path, 0, message))
                continue
            findings.append(_unwritable(target, error))
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS) or not folder.is_dir():
                break
    changes = {path: each for path, each in result.changes.items() if path in written}
    return result._replace(changes=changes).adding(findings)


def write_in_place(result: Result) -> Result:
    """All files or none, since one change may span several."""
    contents = {
        path: data for path, data in result.shim_files().items() if not _holds(path, data)
    } | {path: each.present.text.encode("latin-1") for path, each in result.changes.items()}
    staged: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            if path in result.changes:
                _check_replaceable(path, result.changes[path])
            staged[path] = _temporary(real(path))
            _stage(staged[path], data, like=path, durable=True)
        with _uninterrupted():
            for path, temporary in staged.items():
                os.replace(temporary, real(path))
    except OSError as error:
        return result._replace(changes={}, shims=()).adding([_unwritable(path, error)])
    finally:
        for temporary in staged.values():
            _discard(temporary)
    return result


def write_file(target: Path, data: bytes, like: Path | None = None) -> None:
    """Write atomically, with the mode of `like`, unless the file already holds `data`."""
    if not _holds(target, data):
        with _replacing(target) as temporary:
            _stage(temporary, data, like)


def write_extra(target: Path, data: bytes) -> None:
    """Write a file that the user named, such as a report."""
    if is_source(target) and os.path.exists(target):
        raise UsageError(f"{target} is a source file, and is not overwritten")
    try:
        if os.path.exists(target) and not target.is_file():
            target.write_bytes(data)  # a pipe or a device cannot be replaced
        else:
            write_file(real(target), data)
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {error.strerror}") from error


def _mirror_jobs(result: Result) -> Iterator[tuple[Path, Callable[[Path], None]]]:
    inputs, shims = result.inputs, result.shim_files()
    for path in inputs.tree.folders:
        yield path, partial(Path.mkdir, parents=True, exist_ok=True)
    for path in inputs.tree.files:
        if path in inputs.sources:
            revision = result.changes.get(path) or Revision.of(inputs.sources[path])
            data = _final_text(revision, inputs).encode("latin-1")
            yield path, partial(write_file, data=data, like=path)
        elif path not in shims:
            yield path, partial(_copy, path)
    for path, destination in inputs.tree.links.items():
        yield path, partial(_link, destination)
    for path, data in shims.items():
        yield path, partial(write_file, data=data)


def _final_text(revision: Revision, inputs: Inputs) -> str:
    if inputs.options.line_markers:
        from s2s.driver.markers import with_line_markers

        return with_line_markers(revision)
    return revision.present.text


def _copy(source: Path, target: Path) -> None:
    import filecmp
    import shutil

    if target.is_symlink() or not target.is_file() or not filecmp.cmp(source, target, False):
        with _replacing(target) as temporary, source.open("rb") as old, temporary.open("xb") as new:
            shutil.copyfileobj(old, new, _BLOCK)
            new.flush()
            shutil.copystat(source, temporary)


def _link(destination: str, target: Path) -> None:
    if not target.is_symlink() or os.readlink(target) != destination:
        with _replacing(target) as temporary:
            temporary.symlink_to(destination)


def _holds(path: Path, data: bytes) -> bool:
    try:
        status = path.lstat()
        same_size = stat.S_ISREG(status.st_mode) and status.st_size == len(data)
        return same_size and path.read_bytes() == data
    except OSError:
        return False


def _check_replaceable(path: Path, revision: Revision) -> None:
    if path.read_bytes().decode("latin-1") != revision.original.text:
        raise OSError(errno.EBUSY, "it changed while s2s was running")


def _temporary(target: Path) -> Path:
    return target.with_name(f".s2s-{os.urandom(6).hex()}.tmp")


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary(target)
    try:
        yield temporary
        os.replace(temporary, target)
    except BaseException:
        _discard(temporary)
        raise


def _stage(temporary: Path, data: bytes, like: Path | None, durable: bool = False) -> None:
    if durable:
        temporary.parent.mkdir(exist_ok=True)
    with temporary.open("xb") as file:
        if like and like.exists():
            status = like.stat()
            if durable:
                with suppress(PermissionError):  # only root may give a file away
                    os.fchown(file.fileno(), status.st_uid, status.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and kill wait until the block is done."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _unwritable(path: Path, error: OSError) -> Finding:
    return rules.UNWRITABLE.at(path, 0, f"cannot be written: {error.strerror}")
