"""A change to a file's text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from s2s.parsers.brackets import splice
from s2s.parsers.source import SourceFile, Span


@dataclass(frozen=True)
class Edit:
    """Replace `text[start:end]` of a file. Insertions at one offset keep their order."""

    path: Path
    start: int
    end: int
    text: str  # with the file's own line ends
    is_import: bool = False  # a `use` line, which goes before other insertions at its offset
    changes_signature: bool = False  # of a Fortran procedure, and so perhaps a module's file


def joined_at_semicolons(source: SourceFile, edits: Iterable[Edit]) -> list[Edit]:
    """Those that have each made a line break of the same `;` become one. Other overlaps stay."""
    joined: list[Edit] = []
    for edit in sorted(edits, key=lambda each: (each.start, each.end)):
        if joined and _share_a_semicolon(source, joined[-1], edit):
            last, rest = joined.pop(), re.sub(r"\A\r?\n", "", edit.text)
            edit = replace(last, end=edit.end, text=last.text.rstrip(" \t") + rest)
        joined.append(edit)
    return joined


def _share_a_semicolon(source: SourceFile, first: Edit, second: Edit) -> bool:
    shared = source.text[second.start : first.end]
    is_here = first.path == second.path == source.path
    return is_here and first.end <= second.end and ";" in shared and not shared.strip("; \t")


def spliced(span: Span, edits: Iterable[Edit]) -> str:
    """The span's text with edits that lie within it."""
    replacements = ((each.start, each.end, each.text) for each in edits)
    return splice(span.source.text, span.start, span.end, replacements)
