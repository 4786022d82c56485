"""Keep the memory of a run independent of the number of its files.

Analyses are kept from file to file and from pass to pass, since reading is most of the work.
Once they outgrow the budget they are dropped, and made again where they are needed. To spare that,
the pipeline first asks the later passes about the files that go.
"""

from __future__ import annotations

import gc
import sys

from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex

OBJECTS = 350_000  # about 30 MB
_FEW_UNITS = 8


class MemoryBudget:
    """Made by `project.analysis(MemoryBudget)`, before the work whose memory is to count."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._floor = sys.getallocatedblocks()
        self._first_need: int | None = None
        self._asked = 0

    def is_spent(self) -> bool:
        """Asked after each file. What the first one needs, such as modules, others will too."""
        held = sys.getallocatedblocks() - self._floor
        if self._first_need is None:
            self._first_need = held
        self._asked += 1
        return held > OBJECTS + 2 * self._first_need and not self.is_all_of_a_piece()

    def is_all_of_a_piece(self) -> bool:
        """Whether the files so far have needed most of the others, as each later one may too."""
        from s2s.analysis.program import Program

        program = self._project.analysis(Program)
        return program.units_held - self._asked > max(_FEW_UNITS, len(program.sources) // 2)

    def renew(self) -> None:
        """What is held has to stay, so it no longer counts."""
        self._floor = sys.getallocatedblocks()

    def release(self) -> None:
        self._project.forget_analyses(but=SourceIndex)
        gc.collect()
        self._project.analysis(MemoryBudget)
