"""Measure each kernel, for this pass and for `s2s memory`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.devices import private_limit
from s2s.analysis.frames import Doubt, Frames, Usage
from s2s.analysis.model import Block, Opaque
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.team_memory import TeamMemory, team_memory
from s2s.parsers.depth import room_to_recurse
from s2s.parsers.source import SourceError, SourceFile
from s2s.remarks import Finding
from s2s.rewrites.call_chain.forks import KERNEL
from s2s.rewrites.spill_private import rules


@dataclass(frozen=True)
class KernelMemory:
    kernel: Kernel
    usage: Usage
    limit: int
    team: TeamMemory
    doubts: tuple[Doubt, ...]

    @property
    def is_over(self) -> bool:
        return self.usage.least > self.limit


@dataclass
class Survey:
    kernels: list[KernelMemory] = field(default_factory=list)
    unreadable: list[SourceError] = field(default_factory=list)
    skipped: list[Finding] = field(default_factory=list)


@room_to_recurse()
def survey(sources: Sequence[SourceFile], project: Project) -> Survey:
    found = Survey()
    for source in sources:
        try:
            kernels = project.analysis(CallGraph).kernels(source)
            found.kernels += [_measure(kernel, project) for kernel in kernels]
            found.skipped += [*_skipped_kernels(source, project), *_unread_kernels(kernels)]
        except SourceError as error:
            found.unreadable.append(error)
    return found


def _measure(kernel: Kernel, project: Project) -> KernelMemory:
    frames, team = project.analysis(Frames), team_memory(project, kernel)
    usage = frames.usage(kernel, team.variables)
    limit = private_limit(project.options)
    return KernelMemory(kernel, usage, limit, team, tuple(frames.doubts(usage)))


def _unread_kernels(kernels: Sequence[Kernel]) -> Iterator[Finding]:
    for construct in (each.construct for each in kernels):
        inside = [each for each in construct.walk() if not isinstance(each, Block)][1:]
        if len(inside) == 1 and isinstance(body := inside[0], Opaque) and "#" not in body.reason:
            message = f"this kernel is not measured: its body is {body.reason}"
            yield rules.NOT_MEASURED.on(construct.pragma, message)


def _skipped_kernels(source: SourceFile, project: Project) -> Iterator[Finding]:
    for skipped in project.analysis(Program).skipped(source):
        if found := KERNEL.search(skipped.span.text):
            message = f"kernels in {skipped.reason} are not measured"
            message += "; settle it with -D or -p" if skipped.is_unsettled else ""
            yield rules.NOT_MEASURED.at(
                source.path, source.line_start(skipped.span.start + found.start()), message
            )
