"""The run-time test of whether the device pays, for every pass that offloads."""

from __future__ import annotations

from collections.abc import Sequence

from s2s.analysis.cost_profile import Profile, profile_of
from s2s.analysis.project import Project
from s2s.emit.code import Piece, call, infix, keyword, real
from s2s.parsers.source import Family, Language

SHIMS: dict[Family, str] = {"c": "s2s_offload.h", "fortran": "s2s_device_guard.f90"}
MOST_RANK = 7  # that the Fortran shim takes
ANY_RANK_SHIM = "s2s_offload.f90"  # Fortran 2018

# The stem of the logical that holds the answer, where the test does not stand in the `if` itself.
DECISION = "use_device"

LARGEST = 1e300  # thresholds are written as doubles


def device_pays(
    project: Project,
    work: Piece,
    moved: Piece,
    *,
    language: Language = "fortran",
    kernels: int = 1,
    width: Piece = "",
    falls_back: bool = False,
    data: Sequence[Piece] = (),
) -> Piece:
    """The condition, given doubles for the counts.

    `work` counts operations, `moved` bytes and `width` the iterations that can run at once
    (Fortran may leave it out: enough). `falls_back`: the host's side is `if(target: false)`,
    which has a cost of its own. `data` are Fortran arguments: what is enough to have on the device.
    """
    if (least := project.options.min_compute) is not None:
        if not data:
            return reaches(work, least, language)
        limit = keyword("least", real(min(least, LARGEST), language))
        return call("s2s_offloads", *data, keyword("work", work), limit)
    costs = _costs(project.analysis(profile_of), kernels, falls_back)
    usual = _costs(Profile())  # the shims know these
    if language == "fortran":
        given = {"work": work, "width": width, "bytes": moved}
        given |= {name: real(ns, language) for name, ns in costs.items() if ns != usual[name]}
        arguments = (keyword(*each) for each in given.items() if each[1])
        return call("s2s_offloads" if data else "s2s_pays", *data, *arguments)
    if costs == usual:
        return call("s2s_device_pays", work, width, moved)
    return call("s2s_pays", work, width, moved, *(real(ns, language) for ns in costs.values()))


def reaches(work: Piece, least: float, language: Language) -> Piece:
    return infix(">=", work, real(min(least, LARGEST), language, is_operand=True))


def _costs(profile: Profile, kernels: int = 1, falls_back: bool = False) -> dict[str, float]:
    return {
        "saved": profile.host_operation_ns - profile.device_operation_ns,
        "alone": profile.device_thread_operation_ns,
        "launch": max(kernels * profile.launch_ns - falls_back * profile.fallback_ns, 0),
        "byte": profile.byte_ns,
    }
