"""The passes, in the order in which they run.

A pass is a package here with `run(sources, project) -> Outcome`, and a `rules` module that
holds its `Rule`s. It is imported only when some file matches its trigger.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from s2s.errors import unknown
from s2s.remarks import Rule, rules_in

if TYPE_CHECKING:
    from s2s.analysis.project import Project
    from s2s.parsers.source import Language, SourceFile
    from s2s.rewrites.outcome import Outcome


@dataclass(frozen=True)
class Pass:
    name: str
    languages: tuple[Language, ...]
    # A file is a candidate if an OpenMP directive in it holds one. With none, the user says where.
    trigger: tuple[str, ...]
    by_default: bool = True
    whole_program: bool = False  # takes all candidates in one call, and may edit any source
    shuns_included: bool = False  # also leaves a source that another one includes
    looks_for: str = ""  # told to a user in whose tree nothing is found

    @property
    def _package(self) -> str:
        return f"s2s.rewrites.{self.name.replace('-', '_')}"

    def run(self, sources: Sequence[SourceFile], project: Project) -> Outcome:
        outcome: Outcome = import_module(self._package).run(sources, project)
        return outcome

    def rules(self) -> list[Rule]:
        return rules_in(import_module(f"{self._package}.rules"))


_EVERY_LANGUAGE: tuple[Language, ...] = ("fortran", "c", "c++")

PASSES = (
    Pass(
        "share-arrays",
        ("fortran",),
        (),
        by_default=False,
        looks_for="large array statements and `do concurrent` loops that have no directive",
    ),
    Pass(
        "workshare",
        ("fortran",),
        ("workshare", "workdistribute"),
        looks_for="`workshare` and `workdistribute` constructs, in Fortran",
    ),
    Pass(
        "use-lanes",
        _EVERY_LANGUAGE,
        ("target",),
        by_default=False,
        looks_for="`target` kernels without `simd` or `teams`",
    ),
    Pass(
        "hoist-shared",
        _EVERY_LANGUAGE,
        ("target",),
        whole_program=True,
        looks_for="arrays that a team shares, in functions that a `target` kernel calls",
    ),
    Pass(
        "keep-resident",
        _EVERY_LANGUAGE,
        ("target",),
        whole_program=True,
        shuns_included=True,
        looks_for="arrays that `target` kernels copy again and again, or both ways for nothing",
    ),
    # After keep-resident, which cannot see through the calls that take a buffer.
    Pass(
        "spill-private",
        _EVERY_LANGUAGE,
        ("target",),
        whole_program=True,
        looks_for="`target` kernels whose private arrays are over the device's limit",
    ),
    Pass(
        "offload-guard",
        _EVERY_LANGUAGE,
        ("target",),
        by_default=False,
        looks_for="`target` kernels that may be too small for the device",
    ),
    Pass(
        "split-transfers",
        _EVERY_LANGUAGE,
        ("target",),
        looks_for="`target enter data` and `target update` transfers that host work could overlap",
    ),
)


def selected(names: Sequence[str] | None) -> list[Pass]:
    """The named passes in running order; with None, the default ones."""
    known = {"all", *(step.name for step in PASSES)}
    for name in names or ():
        if name not in known:
            raise unknown("pass", name, known)
    return [
        step
        for step in PASSES
        if (step.by_default if names is None else step.name in names or "all" in names)
    ]
