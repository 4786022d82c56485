"""Plain kernels for keep-resident, where all that `--offload` tests at run time can be proven.

The guard sends a statement to the host when its data are on the device, so nothing could keep them
there. In a program that maps nothing itself, they can only be there through keep-resident, which
keeps the meaning of a plain kernel.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from s2s.analysis.expressions import subscripts_of
from s2s.analysis.flow import Flow
from s2s.analysis.model import Declaration, Function, Index, Loop, Statement, Variable
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.rewrites.array_code.device.mapping import Mapped
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.registry import selected
from s2s.rewrites.share_arrays.whole_program import WholeProgram


def is_asked_for(project: Project) -> bool:
    """A threshold asks for the guard."""
    options = project.options
    return (
        options.offload
        and not (options.min_compute or options.calibration)
        and any(each.name == "keep-resident" for each in selected(options.passes))
        and project.analysis(WholeProgram).maps_nothing
    )


@dataclass
class Port:
    region: Region

    def settled(self, operands: Sequence[Mapped], reshaped: Sequence[Variable]) -> list[Mapped]:
        """Raises Refusal unless they need no guard. `reshaped` are the allocatable targets."""
        program = self.region.project.analysis(WholeProgram)
        arrays = [each for each in operands if each.symbol.rank]
        for part in (part for each in operands for part in each.path):
            if part.has("optional", "pointer") or part.storage == "associate":
                raise Refusal(f"`{part.name}` may be absent, or another name for other data")
        contexts = program.contexts(self._function, [each.access.names for each in arrays])
        if any(len({*each.arrays}) < len(arrays) for each in contexts):
            raise Refusal("two of its arrays are one in some call")
        if not (self._loops or any(each.is_repeated for each in contexts)):
            raise Refusal("it is in no loop")
        for each in reshaped:
            if each.storage in ("parameter", "member") or not program.keeps_shape(each):
                raise Refusal(
                    f"it may reallocate `{each.name}`", "assign to a section of all of it"
                )
        self._require_no_host_loop({each.access.names[0] for each in arrays})
        return [replace(e, direction="alloc") if self._is_scratch(e) else e for e in operands]

    @cached_property
    def _function(self) -> Function:
        if function := self.region.links.function(self.region.scope_at(self.region.first)):
            return function
        raise Refusal("s2s cannot tell what procedure it lies in")

    @cached_property
    def _inside(self) -> list[Statement]:
        """Each before those that it holds."""
        start, end, source = self.region.first.start, self.region.last.end, self.region.file.source
        spans = ((each, each.span) for each in self._function.body.walk())
        found = [e for e, at in spans if at.source is source and start <= at.start < at.end <= end]
        if not found:
            raise Refusal("s2s cannot tell where it lies in its procedure")
        return found

    @cached_property
    def _loops(self) -> list[Loop]:
        return [e for e in self._function.ancestors(self._inside[0]) if isinstance(e, Loop)]

    def _require_no_host_loop(self, arrays: set[Variable]) -> None:
        """A guess: kernels would not pay if DO loops go through the same arrays on each trip."""
        for statement in (self._loops[-1] if self._loops else self._function.body).walk():
            around = self._function.ancestors(statement)
            loops = (each for each in around if isinstance(each, Loop) and not each.concurrent)
            indices = {each.counter.index for each in loops if each.counter}
            if statement not in self._inside:
                indices -= {each.counter.index for each in self._loops if each.counter}
            for node in (e for e in statement.nodes() if isinstance(e, Index) and e.root in arrays):
                if any(indices & each.variables for each in subscripts_of(node)):
                    raise Refusal(f"a DO loop goes through `{node.text}` on the host")

    def _is_scratch(self, operand: Mapped) -> bool:
        """Whether it is a local array whose values begin and end in these statements."""
        (array, *members), function = operand.access.names, self._function
        naming = (e for e in function.statements_naming(array) if not isinstance(e, Declaration))
        is_own = operand.symbol.rank and not members and all(e in self._inside for e in naming)
        flow = self.region.project.analysis(Flow)
        return bool(is_own) and not flow.is_live_after(array, self._inside[-1], function)
