"""What a pass returns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from s2s.emit.edits import Edit
from s2s.remarks import Finding


@dataclass
class Outcome:
    edits: list[Edit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    shims: set[str] = field(default_factory=set)  # names of files in runtime_shims/

    @classmethod
    def of(cls, parts: Iterable[Outcome]) -> Outcome:
        whole = cls()
        for each in parts:
            whole.extend(each)
        return whole

    def extend(self, other: Outcome) -> None:
        self.edits += other.edits
        self.findings += other.findings
        self.shims |= other.shims
