"""Line markers, so that compilers and debuggers point at the original file and line."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches

from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.driver.revision import Alignment, LineBlock, Revision
from s2s.parsers.fortran.forms import detect_form
from s2s.parsers.source import BYTE_ORDER_MARK, SourceFile

_MARKER = re.compile(r'[ \t]*#[ \t]*(?:line[ \t]+)?(\d+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?')
_NEXT_ARM = re.compile(r"[ \t]*#[ \t]*(?:el|endif)")
_GOES_ON = re.compile(r"(?:\\|&[ \t]*(?:![^'\"]*)?)[ \t]*\r?\n\Z")
_FIXED_CONTINUATION = re.compile(r"(?i)(?: {5}|[!c*]\$(?:omp|acc| {3}))[^\s0!]|\t[1-9]")
_WORTH_MATCHING = 20_000  # pairs of lines

Origin = tuple[str, int]  # a file name as a marker spells it, and a line


def is_preprocessed(source: SourceFile, project: Project) -> bool:
    if source.language not in ("fortran", None):
        return True
    if (stated := project.flags(source.path).preprocessed) is not None:
        return stated
    if source.language is None:
        lines = project.analysis(SourceIndex).inclusions_of(source.path)
        return all(each.prefix == "#" for each in lines)
    return source.path.suffix.startswith(".F") or source.path.suffix == ".fpp"


def with_line_markers(revision: Revision, preprocessed: bool, *, renamed: bool = False) -> str:
    """The present text. A generated line stands for the original line that it most resembles."""
    source = revision.original
    unchanged_header = source.language is None and revision.present.text == source.text
    if (unchanged_header and not renamed) or source.path.suffix.lower() == ".fypp":
        return revision.present.text
    alignment = Alignment(revision)
    places = list(_places(source, alignment.old))
    origins = (old for block in alignment.blocks for old in _origins(block, alignment))
    fixed = source.language in ("fortran", None) and detect_form(source) == "fixed"
    # gfortran takes only the short form without its preprocessor, and only #line with -pedantic.
    keyword = "#line" if preprocessed else "#"
    lines: list[str] = []
    assumed: Origin | None = None  # where the compiler takes the next line to be
    for line, origin in zip(alignment.new, origins, strict=True):
        place = places[origin]
        if assumed != place and (not lines or _may_part(lines[-1], line, fixed)):
            lines.append(f'{keyword} {place[1]} "{place[0]}"{source.newline}')
            assumed = place
        # gfortran only knows a byte-order mark at the very start.
        lines.append(line if len(lines) > 1 else line.removeprefix(BYTE_ORDER_MARK))
        # Markers in an arm of #if that is not taken are not seen.
        assumed = _after(line, assumed) if assumed and not _NEXT_ARM.match(line) else None
    return "".join(lines)


def _places(source: SourceFile, lines: list[str]) -> Iterator[Origin]:
    """Each line's place, which markers already in the source may have set."""
    name = re.sub(r"[\0-\x1f]", "?", os.fsencode(source.path).decode("latin-1"))
    if source.language in ("fortran", None):
        name = re.sub(r'["\\]', "?", name)  # flang knows no escapes here
    else:
        name = re.sub(r'["\\]', r"\\\g<0>", name)
    place = (name, 1)
    for line in lines:
        yield place
        place = _after(line, place)
    yield place


def _after(line: str, place: Origin) -> Origin:
    marker = _MARKER.match(line)
    return (marker[2] or place[0], int(marker[1])) if marker else (place[0], place[1] + 1)


def _origins(block: LineBlock, alignment: Alignment) -> Iterator[int]:
    if block.same:
        yield from block.old
        return
    small = len(block.old) * len(block.new) <= _WORTH_MATCHING
    olds = {alignment.old[index].strip(): index for index in block.old} if small else {}
    origin = block.old.start
    for index in block.new:
        for match in get_close_matches(alignment.new[index].strip(), olds, n=1, cutoff=0.45):
            origin = olds[match]
        yield origin


def _may_part(before: str, line: str, fixed: bool) -> bool:
    """Whether a marker may stand between two lines: not within a continued statement."""
    return not (_GOES_ON.search(before[-300:]) or (fixed and _FIXED_CONTINUATION.match(line)))
