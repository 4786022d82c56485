"""Date new copies so that Make does in the output what it would have done in the sources.

Each is newer than all that was built before. Among themselves they keep their originals' order,
which tells whether a generated source is up to date.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

LONG_AGO = 1  # the date of a copy that has to be built again
_STEP = 1000  # nanoseconds
_MADE_FROM_SOURCE = (".a", ".bc", ".d", ".done", ".gch", ".i", ".ii", ".la", ".lo", ".s", ".stamp")


def date_of(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def date_in_order(copies: Mapping[Path, Path], changed: Collection[Path]) -> None:
    """`copies` has each original's copy, just written.

    Rewritten files come last, since whatever was made from them is out of date. Their namesakes,
    such as a template, go with them.
    """
    stems = set(map(stem_of, changed))

    def place(original: Path) -> tuple[bool, int]:
        is_last = stem_of(original) in stems and original.suffix not in _MADE_FROM_SOURCE
        return is_last, date_of(original)

    places = {copy: place(original) for original, copy in copies.items()}
    start = min(filter(None, map(date_of, places)), default=0)  # by the file server's clock
    dates = {each: start + rank * _STEP for rank, each in enumerate(sorted({*places.values()}))}
    for copy, each in places.items():
        with suppress(OSError):
            os.utime(copy, ns=(dates[each], dates[each]))


def stem_of(path: Path) -> str:
    return path.name.partition(".")[0]
