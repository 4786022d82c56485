"""The run-time test of whether the device pays, for every pass that offloads."""

from __future__ import annotations

from s2s.analysis.cost_profile import profile_of
from s2s.analysis.project import Project
from s2s.emit.code import Idioms, Piece
from s2s.parsers.source import Language

SHIMS: dict[Language, str] = {"c": "s2s_offload.h", "fortran": "s2s_device_guard.f90"}
MOST_RANK = 7  # that the Fortran shim takes
ANY_RANK_SHIM = "s2s_offload.f90"  # Fortran 2018

# A kernel under a logical with this stem, as in `if (s2s_use_device) then`, has its guard.
DECISION = "use_device"

LARGEST = 1e300  # thresholds are written as doubles


def device_pays(
    project: Project,
    work: Piece,
    moved: Piece,
    *,
    language: Language = "fortran",
    kernels: int = 1,
    width: str | None = None,
    falls_back: bool = False,
) -> Piece:
    """The condition, given names or parenthesised text of type double for the counts.

    `work` counts operations, `moved` bytes and `width` the iterations that can run at once
    (None: enough). `falls_back`: the host's side is `if(target: false)`, which has
    a cost of its own.
    """
    template = Idioms(f"offload_guard/{language}")
    if project.options.min_compute is not None:
        return template.reaches(work, min(project.options.min_compute, LARGEST))
    profile = project.analysis(profile_of)
    launch = kernels * profile.launch_ns - (profile.fallback_ns if falls_back else 0)
    return template.pays(work, moved, width, profile, max(launch, 0))
