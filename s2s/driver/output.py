"""Write files, and a result over its sources. No file is ever half written."""

from __future__ import annotations

import errno
import os
import re
import signal
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from s2s.driver import rules
from s2s.driver.inputs import Inputs
from s2s.driver.pipeline import Result
from s2s.driver.revision import Revision
from s2s.driver.tree import TEMPORARY, is_source, real
from s2s.errors import UsageError
from s2s.remarks import Finding

_LONGEST_RUN = 24 * 60 * 60  # seconds


def write_in_place(result: Result) -> Result:
    """All files or none, since one change may span several."""
    shims = {p: data for p, data in result.shim_files().items() if not holds(real(p), data)}
    kept = {path: name_aside(path) for path in shims if path.is_file()}  # it may have been edited
    contents = shims | {
        path: each.present.text.encode("latin-1") for path, each in result.changes.items()
    }
    inputs = result.inputs
    homes = (real(path).parent for path in inputs.sources)
    for folder in {*inputs.tree.folders, *homes, inputs.runtime_folder}:
        remove_leftovers(folder)
    staged: dict[Path, Path] = {}
    try:
        for path, aside in kept.items():
            staged[aside] = _temporary(real(aside))
            _stage(staged[aside], path.read_bytes(), like=path, durable=True)
        for path, data in contents.items():
            if path in result.changes:
                _check_replaceable(path, result.changes[path])
            staged[path] = _temporary(real(path))
            _stage(staged[path], data, like=path, durable=True)
        with _uninterrupted():
            for path, temporary in staged.items():
                os.replace(temporary, real(path))
    except OSError as error:
        return result._replace(changes={}, shims=()).adding([unwritable(path, error)])
    finally:
        with _uninterrupted():
            for temporary in staged.values():
                _discard(temporary)
    cause = "is not the shim that the new code needs"
    return result.adding(kept_aside(path, aside, cause, inputs) for path, aside in kept.items())


def name_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.~{number}~") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def kept_aside(path: Path, aside: Path, cause: str, inputs: Inputs) -> Finding:
    return rules.KEPT_ASIDE.at(path, 0, f"{cause}; it is kept as {inputs.shown(aside)}")


def write_file(target: Path, data: bytes, like: Path | None = None) -> None:
    """Write atomically, with the mode of `like`, unless the file already holds `data`."""
    if not holds(target, data):
        with replacing(target) as temporary:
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


def remove_leftovers(folder: Path) -> None:
    """The temporaries of runs that were killed. Those of a run that goes on must stay."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if (mark := TEMPORARY.fullmatch(name)) and not _is_in_use(folder / name, mark):
                _discard(folder / name)


def _is_in_use(temporary: Path, mark: re.Match[str]) -> bool:
    try:
        if not mark["host"] or time.time() - temporary.lstat().st_ctime > _LONGEST_RUN:
            return False
        if mark["host"] == _host():
            os.kill(int(mark["process"]), 0)  # only asks whether it exists
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"


def holds(path: Path, data: bytes) -> bool:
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
    return target.with_name(f".s2s-{_host()}-{os.getpid()}-{os.urandom(6).hex()}.tmp")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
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
    """Ctrl-C, a hang-up and kill wait until the block is done."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def unwritable(path: Path, error: OSError) -> Finding:
    return rules.UNWRITABLE.at(path, 0, f"cannot be written: {error.strerror}")
