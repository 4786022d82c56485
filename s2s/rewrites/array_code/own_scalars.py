"""The scalars of which each thread had better have a copy.

gfortran loads a shared scalar again after each store that could be to it.
"""

from __future__ import annotations

from collections.abc import Sequence

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.dependence import may_change
from s2s.analysis.fortran.privatising import Privatising
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.emit.code import Piece
from s2s.rewrites.array_code.looping import has_assumed_lines
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import key_of
from s2s.rewrites.array_code.steps import Choice, Nest, Step

_UNCOPIED = ("threadprivate", "groupprivate", "parameter", "asynchronous", "codimension")


def worth_copying(region: Region, steps: Sequence[Step]) -> list[Piece]:
    """For the `firstprivate` clause of a team that runs these steps."""
    if region.project.options.compiler == "llvm" or region.target:
        return []
    writes = [access for step in steps for access in step.writes]
    reads = {key_of(each.element): each for step in steps for each in _reloaded(step)}
    scope = region.scope_at(region.first)
    return [
        read.element
        for name, read in reads.items()
        if not may_change(writes, [read]) and _can_be_copied(region, name, read, scope)
    ]


def _reloaded(step: Step) -> list[Access]:
    """The real and complex scalars that are read for each element, or each of what may be few."""
    if isinstance(step, Choice):
        return [read for each in step.then + step.otherwise for read in _reloaded(each)]
    if not isinstance(step, Nest) or not (step.simd or has_assumed_lines(step)):
        return []
    return [
        read
        for read in step.reads
        if read.element and not (read.section or read.names[1:]) and read.what == "values"
        if read.names[0].type.kind in ("real", "complex")
    ]


def _can_be_copied(region: Region, name: str, read: Access, scope: Scope) -> bool:
    privatising = region.project.analysis(Privatising)
    try:
        symbol = scope.find(name)
        return bool(
            symbol
            and symbol.name == name  # under two names, it would be listed twice
            and region.links.access((symbol,)).names == read.names
            and symbol.category == "variable"
            and symbol.storage != "result"
            and not symbol.has(*_UNCOPIED)
            and privatising.allows(symbol, scope)
            and not privatising.may_be_in_statement_function(symbol, scope)
        )
    except Unresolved:
        return False
