"""What can be named, and trusted, on the host just before a launch."""

from __future__ import annotations

from dataclasses import dataclass, field

from s2s.analysis.callgraph import Kernel
from s2s.analysis.model import Declaration, Expr, Function, Name, Variable
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.rewrites.storage import spell_constant


class NotKnown(Exception):
    """Says why a value cannot be had before the launch."""


@dataclass
class LaunchScope:
    """Spells names for use there, and keeps what those spellings rely on."""

    project: Project
    kernel: Kernel
    uses: list[str] = field(default_factory=list)  # Fortran `use` statements
    on_device: set[Variable] = field(default_factory=set)  # the host's copy may be out of date
    frozen: bool = False  # a number stands for what macros may change

    def spelled(self, text: str, function: Function) -> str | None:
        """None if the text cannot have the meaning here that it has in `function`."""
        if text.isdigit():
            return text
        offset = self.kernel.construct.span.start
        try:
            spelling = spell_constant(self.project, text, function, self.kernel.function, offset)
        except Refusal:
            return None
        self.uses += spelling.uses
        return spelling.text

    def intrinsic(self, name: str) -> str:
        function: Function | None = self.kernel.function
        while function:
            if any(each.name == name for each in (*function.variables, *function.parameters)):
                raise NotKnown(f"the variable `{name}` hides the intrinsic function")
            function = function.host
        return name

    def is_made_in_kernel(self, variable: Variable) -> bool:
        construct = self.kernel.construct
        if variable in construct.listed("private"):
            return not variable.type.shape
        declarations = (each for each in construct.walk() if isinstance(each, Declaration))
        return any(variable in each.variables for each in declarations)

    def is_copied_at_launch(self, designator: Expr) -> bool:
        """Whether the kernel gets the host's value, rather than one that was mapped earlier."""
        construct, variable = self.kernel.construct, designator.root
        clauses = {c.name for c in construct.clauses for item in c.items if item.root == variable}
        if not variable or not isinstance(designator, Name) or "map" in clauses:
            return False
        if "firstprivate" in clauses:
            return True
        mapped = ("declare target", "link", "pointer", "allocatable", "target", "associate")
        return variable.attributes.isdisjoint(mapped) and not construct.named("defaultmap")
