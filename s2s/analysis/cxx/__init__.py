"""Builds the model of C++.

Statements, directives, macros and `#if` are read from tokens, by the code that reads C. libclang
says what each expression and declaration means, and that is put in C's terms.
"""

from __future__ import annotations

from s2s.analysis.model import Unit
from s2s.analysis.project import Project
from s2s.parsers.source import SourceError, SourceFile


class NoLibclang(SourceError):
    """The extra `s2s[cxx]` is not installed."""


def require_libclang(source: SourceFile) -> None:
    try:
        from s2s.parsers.cxx.tree import load_library

        load_library()
    except ImportError:
        cause = "reading C++ needs libclang: install it with `pip install 's2s[cxx]'`"
        raise NoLibclang(source.path, 0, cause) from None


def build_unit(source: SourceFile, project: Project) -> Unit:
    require_libclang(source)
    from s2s.analysis.cxx.unit import read_unit

    return read_unit(source, project)
