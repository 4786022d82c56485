"""Settings from s2s.toml, or from [tool.s2s] in pyproject.toml."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from s2s.errors import UsageError, unknown
from s2s.options import FLAGS, Flag


def find_settings(folder: Path) -> Path | None:
    """The nearest file at or above `folder`, within its repository."""
    for each in (folder, *folder.parents):
        own, shared = each / "s2s.toml", each / "pyproject.toml"
        if os.path.isfile(own):
            return own
        if os.path.isfile(shared) and b"[tool.s2s" in shared.read_bytes():
            return shared
        if os.path.exists(each / ".git"):
            break
    return None


def read_settings(file: Path) -> dict[str, Any]:
    """Values by field of `Options`, as the flags would give them."""
    import tomllib

    names = {name.replace("_", "-"): name for name in FLAGS}
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
        if file.name == "pyproject.toml":
            table = table.get("tool", {}).get("s2s", {})
        for key in table:
            if key not in names:
                raise unknown("key", key, names)
        folder = file.absolute().parent
        return {names[key]: _setting(key, FLAGS[names[key]], table[key], folder) for key in table}
    except (UsageError, ValueError, RecursionError) as error:
        raise UsageError(f"{file}: {error}") from error


def _setting(key: str, flag: Flag, value: object, folder: Path) -> object:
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
    return [
        _converted(key, flag, each, folder) for each in (value if type(value) is list else [value])
    ]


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
