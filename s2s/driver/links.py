"""Symbolic links that need care: they make a source into other code, or lead out of a copy."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex, inclusions_in
from s2s.driver.tree import real
from s2s.parsers.source import language_of


def confined(links: Mapping[Path, str], root: Path) -> dict[Path, str]:
    """Those that a copy of `root` can have, without a way to write to the real files."""
    kept = {}
    for link, destination in links.items():
        end = Path(os.path.normpath(link.parent / destination))
        if end == link:  # a virtual environment
            kept[link] = destination
            continue
        if not end.is_relative_to(root) and real(link).is_relative_to(real(root)):
            end = root / real(link).relative_to(real(root))
        if end.is_relative_to(root):
            kept[link] = os.path.relpath(end, link.parent)
    return kept


def variants(links: Mapping[Path, str], project: Project) -> Iterator[tuple[Path, Path, str]]:
    """Each link beside which an include is another file, with its source and that include."""
    for link, destination in links.items():
        source = Path(os.path.normpath(link.parent / destination))
        if language_of(link) and (name := _differing_include(link, source, project)):
            yield link, source, name


def _differing_include(link: Path, source: Path, project: Project) -> str | None:
    index = project.analysis(SourceIndex)
    pairs = [(link, source)]
    for by_link, by_source in pairs:
        file = project.read(by_source)
        for line in inclusions_in(file) if file else ():
            one = index.included(line.name, line.text, by_link, link)
            other = index.included(line.name, line.text, by_source, source)
            if one and other and (one, other) not in pairs:
                if real(one) != real(other):
                    return line.name
                pairs.append((one, other))
    return None
