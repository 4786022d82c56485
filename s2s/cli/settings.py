"""Settings from s2s.toml, or from [tool.s2s] in pyproject.toml."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from s2s.driver.tree import repository_top
from s2s.errors import UsageError, unknown
from s2s.options import FLAGS, Flag
from s2s.rewrites.registry import selected


def find_settings(folder: Path) -> Path | None:
    """The nearest file at or above `folder`, within its repository."""
    top = repository_top(folder)
    for each in (folder, *folder.parents):
        for file in (each / "s2s.toml", each / "pyproject.toml"):
            if os.path.isfile(file) and _table(file) is not None:
                return file
        if each == top:
            break
    return None


def read_settings(file: Path) -> dict[str, Any]:
    """Values by field of `Options`, as the flags would give them."""
    names = {name.replace("_", "-"): name for name in FLAGS}
    table, folder = _table(file) or {}, file.absolute().parent
    try:
        for key in table:
            if key not in names:
                raise unknown("key", key, names)
        values = {names[key]: _setting(key, FLAGS[names[key]], table[key], folder) for key in table}
        selected(pass_names(values.get("passes", ())))
        return values
    except (UsageError, ValueError) as error:
        raise UsageError(f"{file}: {error}") from error


def pass_names(lists: Iterable[str]) -> list[str]:
    return [name.strip() for each in lists for name in each.split(",")]


def _table(file: Path) -> dict[str, Any] | None:
    """None for a pyproject.toml that says nothing of s2s."""
    import tomllib

    try:
        whole = tomllib.loads(file.read_text("utf-8-sig", errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: {error}") from error
    if file.name != "pyproject.toml":
        return whole
    tools = whole.get("tool")
    table = tools.get("s2s") if isinstance(tools, dict) else None
    if table is None or isinstance(table, dict):
        return table
    raise UsageError(f"{file}: tool.s2s must be a table; start it with [tool.s2s]")


def _setting(key: str, flag: Flag, value: object, folder: Path) -> Any:
    if not flag.metavar:
        if not isinstance(value, bool):
            raise ValueError(f"{key} must be true or false, not {value!r}")
        return value
    if not flag.repeats:
        return _converted(key, flag, value, folder)
    if key == "defines" and isinstance(value, dict):
        value = [
            f"{name}={int(body) if isinstance(body, bool) else body}"
            for name, body in value.items()
        ]
    items = value if type(value) is list else [value]
    values = [_converted(key, flag, each, folder) for each in items]
    if key == "exclude" and Path.cwd().is_relative_to(folder):
        # Names are only matched from the current folder down.
        between = Path.cwd().relative_to(folder).parts
        if any(fnmatchcase(part, str(each).strip("/")) for each in values for part in between):
            values.append(glob.escape(os.getcwd()))
    return values


def _converted(key: str, flag: Flag, value: object, folder: Path) -> object:
    """Paths are relative to the settings file."""
    if type(value) not in (str, int):
        raise ValueError(f"{key} must be {flag.metavar}, not {value!r}")
    try:
        converted = flag.parsed(str(value))
    except ValueError as expected:
        raise ValueError(f"{key} must be {expected}, not {value!r}") from None
    if key == "exclude" and "/" in str(value).rstrip("/") and str(value)[0] != "*":
        return os.path.normpath(folder / str(value))
    return folder / converted if isinstance(converted, Path) else converted
