"""Tell what a build has left in a tree from its data, which may be called `.mod` or `.o` too."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from s2s.analysis.source_index import SourceIndex
from s2s.driver.dates import stem_of
from s2s.driver.inputs import Inputs

MODULE_FILES = (".mod", ".smod")
_ELF_OR_ARCHIVE = (b"\x7fELF", b"!<arch>")
_MODULE = (b"\x1f\x8b", b"\xef\xbb\xbf!mod$")  # gfortran's and flang's
_OBJECT = (b"BC\xc0\xde", b"\xcf\xfa\xed\xfe")  # LLVM's bitcode and Mach-O
_STARTS = {".o": _OBJECT, **dict.fromkeys(MODULE_FILES, _MODULE)}


class BuiltFiles:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def is_compiled(self, path: Path) -> bool:
        """A build in the mirror makes its own in place of the copy."""
        if not path.is_file():
            return False
        with path.open("rb") as file:
            starts = (*_ELF_OR_ARCHIVE, *_STARTS.get(path.suffix, ()))
            return file.read(8).startswith(starts) or self._has_source(path)

    def is_outdated(self, path: Path) -> bool:
        """An archive may be a third party's, with which programs have to be linked again."""
        return self.is_compiled(path) and path.suffix != ".a"

    def lacks_source(self, path: Path) -> bool:
        """Such an object or module file may be a third party's."""
        return path.suffix in _STARTS and not self._has_source(path)

    def _has_source(self, path: Path) -> bool:
        if path.suffix in MODULE_FILES:
            name = path.stem.lower().partition("@")[0]
            return bool(self._inputs.project.analysis(SourceIndex).modules(name, path))
        return path.suffix == ".o" and stem_of(path) in self._stems

    @cached_property
    def _stems(self) -> set[str]:
        return set(map(stem_of, self._inputs.sources))
