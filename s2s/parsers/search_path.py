"""The order in which one compile command looks for included files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

SHIM_FOLDER = Path(__file__).parents[1] / "runtime_shims"


def without_dots(path: str | Path) -> Path:
    """The same file. `..` after a link to a folder leads to the parent of that folder."""
    plain, folder = Path(os.path.normpath(path)), Path(path).parent
    if ".." in Path(path).parts and os.path.realpath(path) != os.path.realpath(plain):
        return Path(os.path.normpath(Path(os.path.realpath(folder), Path(path).name)))
    return plain


class SearchPath(NamedTuple):
    folders: tuple[Path, ...] = ()  # -I, then -isystem
    for_quotes: tuple[Path, ...] = ()  # -iquote
    after_system: tuple[Path, ...] = ()  # -idirafter
    system: tuple[Path, ...] = ()  # -isystem: no warnings are given for these headers

    def before_system(self, beside: tuple[Path, ...]) -> tuple[Path, ...]:
        """`beside` holds the includer's folder for a quoted name, and nothing for <name>."""
        return (*beside, *self.for_quotes, *self.folders) if beside else self.folders
