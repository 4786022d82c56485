"""A result as a unified diff that `git apply` and `patch -p1` take.

There is no `diff --git` line: with it, git would look for the paths at the top of the
repository instead of in the current folder.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from s2s.driver.pipeline import Result
from s2s.driver.revision import Alignment, LineBlock, Revision
from s2s.driver.tree import real, repository_top
from s2s.emit.edits import Edit
from s2s.parsers.source import SourceFile


class FilePatch(NamedTuple):
    path: Path
    name: str  # relative to where the patch applies
    is_new: bool
    alignment: Alignment
    sides: tuple[str, str] = ("a/", "b/")

    @property
    def added(self) -> int:
        return sum(len(block.new) for block in self.alignment.blocks if not block.same)

    @property
    def removed(self) -> int:
        return sum(len(block.old) for block in self.alignment.blocks if not block.same)

    def lines(self) -> Iterator[str]:
        """As Latin-1, like `SourceFile.text`."""
        yield f"--- {'/dev/null' if self.is_new else _quoted(self.sides[0] + self.name)}\n"
        yield f"+++ {_quoted(self.sides[1] + self.name)}\n"
        for hunk in self.alignment.hunks():
            old = _span(hunk[0].old.start, hunk[-1].old.stop)
            new = _span(hunk[0].new.start, hunk[-1].new.stop)
            yield f"@@ -{old} +{new} @@\n"
            for block in hunk:
                for line in self._marked(block):
                    yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    def _marked(self, block: LineBlock) -> Iterator[str]:
        yield from ((" " if block.same else "-") + self.alignment.old[i] for i in block.old)
        if not block.same:
            yield from ("+" + self.alignment.new[i] for i in block.new)


class Patch(NamedTuple):
    folder: Path  # where it applies
    files: list[FilePatch]


def patch_of(result: Result) -> Patch:
    """It applies here or, for sources outside this folder, in their common parent."""
    top = real(result.inputs.runtime_folder.parent if result.shims else result.inputs.root)
    folder = Path.cwd() if top.is_relative_to(Path.cwd()) else top
    files = _file_patches(result, folder)
    repository = repository_top(folder) or folder
    below = f"{folder.relative_to(repository)}/"
    # git takes a name that starts with the folder in which it runs for a name from the top.
    if not any((side + each.name).startswith(below) for each in files for side in ("", "a/", "b/")):
        return Patch(folder, files)
    if below.count("/") == 1:  # in place of a/ and b/, it is all that git strips
        return Patch(folder, [each._replace(sides=(below, below)) for each in files])
    return Patch(repository, [each._replace(name=below + each.name) for each in files])


def _file_patches(result: Result, base: Path) -> list[FilePatch]:
    root = real(result.inputs.root)

    def name(path: Path) -> str:  # neither tool patches through a link
        if real(path).is_relative_to(base):
            return os.path.relpath(real(path), base)
        return os.path.relpath(root / path.relative_to(result.inputs.root), base)

    patches = [
        FilePatch(path, name(path), False, Alignment(revision))
        for path, revision in result.changes.items()
    ]
    for path, data in result.shim_files().items():
        old = SourceFile.from_bytes(path, path.read_bytes() if path.is_file() else b"")
        edit = Edit(path, 0, len(old.text), data.decode("latin-1"))
        if edit.text != old.text:
            alignment = Alignment(Revision.of(old).edited([edit]))
            patches.append(FilePatch(path, name(path), not path.is_file(), alignment))
    return patches


def unified(patches: list[FilePatch]) -> bytes:
    return "".join(line for patch in patches for line in patch.lines()).encode("latin-1")


def _span(start: int, stop: int) -> str:
    return f"{start + 1},{stop - start}" if stop > start else f"{start},0"


def _quoted(name: str) -> str:
    raw = os.fsencode(name).decode("latin-1")
    escaped = re.sub(r'[\0-\x1f"\\\x7f]', lambda match: f"\\{ord(match[0]):03o}", raw)
    if escaped != raw or raw.endswith(" "):
        return f'"{escaped}"'
    return f"{raw}\t" if " " in raw else raw
