"""The order in which one compile command looks for included files."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class SearchPath(NamedTuple):
    folders: tuple[Path, ...] = ()  # -I, then -isystem
    for_quotes: tuple[Path, ...] = ()  # -iquote
    after_system: tuple[Path, ...] = ()  # -idirafter
    system: tuple[Path, ...] = ()  # -isystem: no warnings are given for these headers

    def before_system(self, beside: tuple[Path, ...]) -> tuple[Path, ...]:
        """`beside` holds the includer's folder for a quoted name, and nothing for <name>."""
        return (*beside, *self.for_quotes, *self.folders) if beside else self.folders
