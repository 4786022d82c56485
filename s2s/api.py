"""What the command line does, as functions.

Trouble with a file is a remark of kind `error` in the result; bad arguments raise `UsageError`.
Settings files are not read: `options` is all there is.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from s2s.driver.inputs import PathName, absolute, discover
from s2s.driver.mirror import discover_for_writing, write
from s2s.driver.output import write_file
from s2s.driver.pipeline import Progress, Result, process
from s2s.driver.rules import rule_for
from s2s.errors import UsageError
from s2s.options import Options
from s2s.remarks import Remark, Rule

Paths = PathName | Sequence[PathName]


class Texts(NamedTuple):
    """Every file that was given, changed or not, and any shims under `s2s_runtime/`."""

    files: dict[str, str]
    remarks: tuple[Remark, ...]


def check(
    paths: Paths, options: Options | None = None, *, progress: Progress | None = None
) -> Result:
    """Run the passes over files and folders, and write nothing."""
    return process(discover(_listed(paths), options or Options()), progress)


def rewrite(
    paths: Paths,
    options: Options | None = None,
    *,
    output: PathName | None = None,
    in_place: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Write the rewritten tree to `output` (by default s2s-out), or over the sources."""
    inputs = discover_for_writing(_listed(paths), options or Options(), output, in_place)
    return write(process(inputs, progress))


def diff(result: Result) -> bytes:
    """The changes as a patch. It is bytes, since each file keeps its own encoding."""
    from s2s.driver.patch import patch_of, unified

    return unified(patch_of(result).files)


def rewrite_texts(files: Mapping[str, str], options: Options | None = None) -> Texts:
    """Rewrite sources held in strings. Their names tell the language and are used in remarks."""
    from dataclasses import replace
    from tempfile import TemporaryDirectory

    # The C preprocessor needs real files.
    with TemporaryDirectory(prefix="s2s-") as scratch:
        root = Path(scratch).resolve()
        for name, text in files.items():
            if not absolute(root / name).is_relative_to(root):
                raise UsageError(f"the name {name} must be a relative path without '..'")
            write_file(root / name, text.encode(errors="surrogateescape"))
        result = check(root, options)
    contents = result.shim_files()
    contents |= {path: each.present.text.encode("latin-1") for path, each in result.changes.items()}
    changed = {
        os.path.relpath(path, root): data.decode(errors="surrogateescape")
        for path, data in contents.items()
    }
    prefix = f"{root}{os.sep}"
    remarks = tuple(
        replace(each, path=each.path.removeprefix(prefix), message=each.message.replace(prefix, ""))
        for each in result.remarks
    )
    return Texts({**files, **changed}, remarks)


def rewrite_text(
    text: str, name: str = "source.f90", options: Options | None = None
) -> tuple[str, tuple[Remark, ...]]:
    """The new text of one source, and the remarks. `rewrite_texts` also gives the shims."""
    files, remarks = rewrite_texts({name: text}, options)
    return files[name], remarks


def explain(code: str) -> Rule:
    """What a remark's code means."""
    return rule_for(code)


def _listed(paths: Paths) -> Sequence[PathName]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths
