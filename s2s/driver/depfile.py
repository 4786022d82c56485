"""What each output depends on, in the form that Make and Ninja read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.driver.attempt import is_included
from s2s.driver.inputs import Inputs
from s2s.driver.tree import is_source
from s2s.parsers.source import SourceError, SourceFile

_INTERFACE = re.compile(r"(?im)^[ \t]*interface\b")


def depfile(
    inputs: Inputs,
    folder: Path,
    target: str | None,
    settings: Sequence[Path],
    *,
    for_cmake: bool = False,
) -> bytes:
    """A rule for each source's copy in `folder`, or one for `target`. All depend on `settings`."""
    needs: dict[str, set[Path]] = {target: set(settings)} if target else {}
    for path, source in inputs.sources.items():
        name = target or str(folder / path.relative_to(inputs.root))
        consulted = _consulted(source, inputs, is_one_run=bool(target))
        needs.setdefault(name, set(settings)).update([path, *consulted])
    if target:
        needs[target] |= _copied_code(inputs)
    spelled: Callable[[Path], str] = str if for_cmake else _for_make
    rules = [f"{_escaped(name)}:{_listed(map(spelled, paths))}\n" for name, paths in needs.items()]
    # An empty rule lets Make go on when a file has been deleted. CMake 3.22 would ignore the file.
    needed = () if for_cmake else sorted(map(spelled, set().union(*needs.values())))
    return os.fsencode("".join([*rules, *(f"{_escaped(name)}:\n" for name in needed)]))


def _for_make(path: Path) -> str:
    """Make takes a rule that starts with a name such as /runs/Re=100/a.c for an assignment."""
    return os.path.relpath(path) if "=" in str(path) else str(path)


def _copied_code(inputs: Inputs) -> set[Path]:
    """Excluded sources too, and included files of any suffix, such as SIZE or table.def."""
    code = set(filter(is_source, inputs.tree.files))
    others = {*inputs.tree.files} - code
    included = inputs.project.analysis(SourceIndex).dependencies(*code) if others else set()
    return code | (others & included)


def _consulted(source: SourceFile, inputs: Inputs, is_one_run: bool) -> Iterator[Path]:
    """The other files that may decide what becomes of a source."""
    steps = [step for step in inputs.steps if inputs.is_candidate(source, step)]
    if not steps:
        return
    project = inputs.project
    near = [*project.flags(source.path).forced]
    with suppress(SourceError):
        near += _included_or_used(source, project)
    yield from near
    # A kernel may call, a file may be included, and an interface may get its body, anywhere.
    offloads = inputs.options.offload or any("target" in e.trigger or not e.trigger for e in steps)
    texts = (each.text for each in (source, *map(project.read, near)) if each)
    if is_one_run or offloads or is_included(source, project) or any(map(_INTERFACE.search, texts)):
        yield from project.analysis(_whole_program)


def _whole_program(project: Project) -> list[Path]:
    """Without what the rivals include: making that may need this library."""
    files = (*project.sources, *project.context)
    reached = project.analysis(SourceIndex).dependencies(*files)
    forced = (each for path in files for each in project.flags(path).forced)
    return list(filter(os.path.isfile, (*files, *reached, *forced, *project.rivals)))


def _included_or_used(source: SourceFile, project: Project) -> Iterable[Path]:
    if source.language == "fortran":
        from s2s.analysis.fortran.program import FortranProgram

        return project.analysis(FortranProgram).dependencies(source)
    if source.language == "c++":  # a superset, which needs no parsing
        return project.analysis(SourceIndex).dependencies(source.path)
    if source.language:
        from s2s.analysis.program import Program

        return project.analysis(Program).dependencies(source)
    return ()


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names, key=lambda name: ("=" in name, name))
    return "".join(f" \\\n  {_escaped(name)}" for name in ordered)


def _escaped(name: str) -> str:
    return re.sub(r"[ \t#:]", r"\\\g<0>", name).replace("$", "$$")
