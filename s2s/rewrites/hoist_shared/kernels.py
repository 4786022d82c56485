"""Declare a kernel's team arrays, between `teams` and `parallel`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis.callgraph import Kernel
from s2s.analysis.model import Construct, Loop
from s2s.analysis.openmp.sharing import needs_shared
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.team_memory import team_construct
from s2s.emit import common
from s2s.emit.directives import require_written_out
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import verbatim
from s2s.parsers.conditionals import is_balanced
from s2s.rewrites.call_chain.c import spelling as c_spelling
from s2s.rewrites.call_chain.c.headers import allocators_for
from s2s.rewrites.call_chain.forks import fork_of
from s2s.rewrites.call_chain.fortran.spelling import Speller
from s2s.rewrites.call_chain.route import PassedArray
from s2s.rewrites.hoist_shared.splitting import Level, spell, split


@dataclass(frozen=True)
class Slot:
    """One variable of a kernel, for one array or for several that take turns."""

    name: str
    arrays: tuple[PassedArray, ...]  # the largest first
    is_fast: bool  # it goes to a GPU's team memory
    is_zeroed: bool

    def argument(self, array: PassedArray) -> str:
        is_union = len(self.arrays) > 1 and array.owner.language != "fortran"
        return array.address(spell.member(self.name, array.name) if is_union else self.name)


def edits(project: Project, kernel: Kernel, slots: Sequence[Slot]) -> Iterator[Edit]:
    construct = team_construct(kernel)
    _require_editable(kernel, construct)
    program = project.analysis(Program)
    if program.twins(kernel.function)[1:] or program.unread_twin(kernel.function):
        cause = "this kernel has several instantiations or includers"
        raise Refusal(cause, "declare the array in it by hand", construct.pragma)
    in_language = _in_fortran if kernel.function.language == "fortran" else _in_c
    yield from in_language(project, kernel, construct, slots)


def _levels(construct: Construct, slots: Sequence[Slot]) -> tuple[list[Level], Level]:
    if construct.name == "target":
        return [Level(["target"], [verbatim(each.text) for each in construct.clauses])], Level([])
    levels, inner = split(construct)
    if needs_shared(construct) and "parallel" in inner.words:
        inner.clauses.append(common.shared([each.name for each in slots]))
    return levels, inner


def _in_c(
    project: Project, kernel: Kernel, construct: Construct, slots: Sequence[Slot]
) -> Iterator[Edit]:
    function, body, editor = kernel.function, construct.body, Editor(project)
    assert body
    rooms = [[c_spelling.storage(project, a, function) for a in each.arrays] for each in slots]
    declarations = spell.c_declarations(list(zip(slots, rooms, strict=True)))
    if any(each.is_fast for each in slots):
        yield from allocators_for(project, function)
    is_combined = construct.words[-1] not in ("target", "teams")
    if body.span.text.startswith("{") and not is_combined:
        yield editor.at_start(body, declarations)
        return
    if is_combined:
        levels, inner = _levels(construct, slots)
        yield editor.replace(construct.pragma, spell.c_split(levels, declarations, inner))
    else:
        yield editor.after(construct.pragma, spell.c_open(declarations))
    yield from editor.indent(body.span, editor.shift(construct.span, 1))
    yield editor.after(construct.span, spell.c_close())


def _in_fortran(
    project: Project, kernel: Kernel, construct: Construct, slots: Sequence[Slot]
) -> Iterator[Edit]:
    """With `teams`, the procedure declares the arrays and `private` gives each team its own;
    without, a BLOCK does. flang compiles neither form in the other's place."""
    function, block, editor = kernel.function, "", Editor(project)
    rooms = [
        Speller(project, each.arrays[0].owner, function).declaration(each.arrays[0], each.name)
        for each in slots
    ]
    private = spell.private([each.name for each in slots])
    for room in rooms:
        lines = room.text if "teams" in construct.words else ""
        yield from editor.need_declaration(function, lines, room.uses)
    if construct.words[-1] in ("teams", "distribute"):
        yield editor.add_clause(construct, private)
        return
    levels, inner = _levels(construct, slots)
    if "teams" in construct.words:
        levels[-1].clauses.append(private)
    else:
        block = "".join(each.text for each in rooms)
    yield editor.replace(construct.pragma, spell.fortran_open(levels, block, inner))
    if construct.end:
        yield editor.replace(construct.end, spell.fortran_close(levels, block, inner))
    else:
        _require_own_end(kernel, construct)
        yield editor.after(construct.span, spell.fortran_close(levels, block, None))


def _require_editable(kernel: Kernel, construct: Construct) -> None:
    require_written_out(construct)
    fork = fork_of(kernel)
    if not (fork and fork.holds(construct.pragma)) and (
        construct.uncertain or not is_balanced(construct.span)
    ):
        cause = f"this `{construct.name}` is not there in the same form in every build"
        raise Refusal(cause, "put it and its block under the same `#if`", construct.pragma)


def _require_own_end(kernel: Kernel, construct: Construct) -> None:
    loops = (each for each in kernel.function.ancestors(construct) if isinstance(each, Loop))
    if any(each.span.end == construct.span.end for each in loops):
        raise Refusal("its loop ends on another loop's label", "use `end do`", construct.pragma)
