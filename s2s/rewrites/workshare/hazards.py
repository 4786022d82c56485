"""Statements that gfortran miscompiles inside `workshare`.

Where it sees no need for a temporary, every thread evaluates the scalars and library calls of a
statement, and the team then shares its outermost loop, with no barrier in between.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, Affine
from s2s.analysis.arrays.dependence import Meeting, are_associated, crossings, meeting
from s2s.analysis.fortran.references import Designator, IntrinsicCall, UserCall
from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.syntax import Apply, Assignment, Expr, Keyword, Name, Statement
from s2s.remarks import Finding
from s2s.rewrites.array_code.body import ArrayWork, Indexed, Masked, action_of, units_of
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.operands import Cuts
from s2s.rewrites.array_code.site import Site
from s2s.rewrites.array_code.steps import IndexLoop
from s2s.rewrites.array_code.translator import Translator
from s2s.rewrites.array_code.variables import Names, NewVariables
from s2s.rewrites.workshare import rules

_IN_LIBRARY = ("cshift", "eoshift", "matmul", "spread", "reshape", "pack", "unpack")


def miscompiled(site: Site) -> Iterator[Finding]:
    try:
        units = units_of(site.file, site.construct.body)
    except Refusal:
        return
    for unit in units:
        if isinstance(unit, ArrayWork) and not isinstance(unit.item, Indexed):
            for statement in unit.statements:
                if hazard := _hazard_of(site, statement, isinstance(unit.item, Masked)):
                    message = f"gfortran miscompiles this statement as written: {hazard}"
                    yield site.finding(rules.MISCOMPILED, statement, message)


def _hazard_of(site: Site, statement: Statement, is_masked: bool) -> str | None:
    action = action_of(statement)
    if not action or action.pointer or not any(isinstance(n, Name) for n in action.value.walk()):
        return None
    try:
        translator = Translator(
            Draft(NewVariables(Names(site.file.source))), site.scope_at(statement)
        )
        return _hazard(translator, action, is_masked) if translator.rank(action.target) else None
    except (Refusal, RecursionError):
        return None


def _hazard(translator: Translator, action: Assignment, is_masked: bool) -> str | None:
    _, written = translator.whole(action.target)
    operands = [
        each for each in _operands(translator, action.value) if _reads(translator, each, written)
    ]
    if not operands:
        return None
    sections = [each for each in operands if _is_section(translator, each)]
    directions = _directions(translator, action.target, sections)
    early = [each for each in operands if _is_evaluated_first(translator, each)]
    if "equivalence" in written.names[0].attributes and directions is None:
        reads = (translator.whole(each)[1] for each in sections)
        if any(are_associated(written, read) for read in reads):
            return "it does not see that EQUIVALENCE makes the sides overlap"
    needs_copy = directions is None or (is_masked and -1 in directions)
    if needs_copy or len(sections) + len(early) < len(operands):
        return None  # one thread does it all, through a temporary
    if directions and directions[-1]:
        return "it shares the loop although one side is the other, shifted"
    if early:
        return f"one thread may change what `{early[0].text}` reads before another evaluates it"
    return None


def _operands(translator: Translator, expr: Expr) -> Iterator[Expr]:
    """What the elemental operations of an expression are applied to."""
    meaning = translator.meaning(expr)
    is_elemental = (isinstance(meaning, UserCall) and meaning.elemental) or (
        isinstance(meaning, IntrinsicCall) and meaning.category == "elemental"
    )
    if not translator.rank(expr) or (meaning and not is_elemental):
        yield expr
        return
    for child in expr.arguments if isinstance(expr, Apply) else expr.children:
        yield from _operands(translator, child.value if isinstance(child, Keyword) else child)


def _reads(translator: Translator, expr: Expr, written: Access) -> bool:
    return any(
        read.what == "values" and meeting(written, read) == Meeting.ANYWHERE
        for read in translator.scalar(expr).reads
    )


def _is_section(translator: Translator, expr: Expr) -> bool:
    return bool(translator.rank(expr)) and isinstance(translator.meaning(expr), Designator)


def _is_evaluated_first(translator: Translator, expr: Expr) -> bool:
    call = translator.meaning(expr)
    return not translator.rank(expr) or (
        isinstance(call, IntrinsicCall) and call.name in _IN_LIBRARY
    )


def _directions(translator: Translator, expr: Expr, sections: Sequence[Expr]) -> list[int] | None:
    """For each loop, the way that it has to run (0: either); None if no way would do."""
    target = translator.target(expr)
    loops = translator.draft.sweep(target.axes, Cuts.ELEMENTS).loops
    positions = [loop.position for loop in loops]
    _, write = target.at(positions)
    reads = [translator.target(each).at(positions)[1] for each in sections]
    crossed = [read for _, read in crossings([write], reads, [loop.name for loop in loops])]
    ways = [{_direction(write, read, loop) for read in crossed} - {0} for loop in loops]
    if any(None in each or len(each) > 1 for each in ways):
        return None
    return [next(filter(None, each), 0) for each in ways]


def _direction(write: Access, read: Access, loop: IndexLoop) -> int | None:
    if write.names != read.names:
        return None
    for mine, theirs in zip(write.section, read.section, strict=False):
        if isinstance(mine, Affine) and isinstance(theirs, Affine) and loop.name in mine.varies:
            stride, other = (_stride(each, loop) for each in (mine, theirs))
            if (shift := (theirs - mine).constant) is not None and stride:
                return (shift * stride > 0) - (shift * stride < 0)
            starts_array = mine == loop.index and loop.first == ONE
            return 1 if starts_array and other >= 1 else None
    return None


def _stride(subscript: Affine, loop: IndexLoop) -> int:
    return sum(factor for atom, factor in subscript.terms if atom.key == loop.name)
