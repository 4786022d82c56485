"""Let each run find its folder as the build left it, without another run's results or restart."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple


class _State(NamedTuple):
    mode: int
    size: int = 0
    date: int = 0


class RunFolder:
    """Is made before the build. `originals` has the file of which each is a plain copy."""

    def __init__(self, top: Path, originals: Mapping[Path, Path]) -> None:
        self.top, self._originals = top, originals
        self._states = dict(_states_in(top))

    def note_built(self) -> None:
        before, self._states = self._states, dict(_states_in(self.top))
        untouched = (path for path, state in self._states.items() if before.get(path) == state)
        self._originals = {e: self._originals[e] for e in untouched if e in self._originals}

    def reset(self) -> None:
        """A file that the build made and a run changed stays as it is."""
        now = dict(_states_in(self.top))
        for path, state in reversed(now.items()):
            old = self._states.get(path)
            if old is None or stat.S_IFMT(old.mode) != stat.S_IFMT(state.mode):
                (Path.rmdir if stat.S_ISDIR(state.mode) else Path.unlink)(path)
        for path, state in self._states.items():
            if stat.S_ISDIR(state.mode):
                path.mkdir(exist_ok=True)
            elif now.get(path) != state and path in self._originals:
                path.unlink(missing_ok=True)
                shutil.copy(self._originals[path], path)
                os.utime(path, ns=(state.date, state.date))


def _states_in(folder: Path) -> Iterator[tuple[Path, _State]]:
    """A folder comes before what it holds. No link is followed."""
    for path in folder.iterdir():
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            yield path, _State(status.st_mode)
            yield from _states_in(path)
        else:
            yield path, _State(status.st_mode, status.st_size, status.st_mtime_ns)
