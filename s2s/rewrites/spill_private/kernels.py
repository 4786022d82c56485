"""The edits in and around one kernel, but for its calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.frames import constructs_around
from s2s.analysis.model import Construct, Declaration, Member, Range, Variable
from s2s.emit import common
from s2s.emit.code import Idioms, Piece, lines, printed
from s2s.emit.directives import ClauseChanges
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.layout import verbatim
from s2s.parsers.source import Language, Span
from s2s.rewrites.call_chain.c.arrays import copy_type_name
from s2s.rewrites.spill_private import buffer_code
from s2s.rewrites.spill_private.arrays import Spill
from s2s.rewrites.spill_private.early_values import hidden_intrinsics
from s2s.rewrites.spill_private.parts import (
    BufferPart,
    LaunchNames,
    clause,
    limit_lanes,
    safe_lengths,
    spell_in,
)
from s2s.rewrites.spill_private.plan import SpillPlan
from s2s.rewrites.spill_private.private_copies import (
    CopyScope,
    is_replaced,
    scope_of_copy,
    whole_uses,
)
from s2s.rewrites.spill_private.threads import words_of


@dataclass(frozen=True)
class KernelRewrite:
    plan: SpillPlan
    parts: dict[Spill, BufferPart]  # of this kernel
    names: LaunchNames
    editor: Editor

    @property
    def _spell(self) -> Idioms:
        return spell_in(self._language)

    @property
    def _language(self) -> Language:
        return self.kernel.function.language

    @property
    def kernel(self) -> Kernel:
        return self.plan.launch.kernel

    def edits(self) -> Iterator[Edit]:
        launch, editor, span = self.plan.launch, self.editor, self.kernel.construct.span
        early = [launch.early, *(each.early for each in self.parts)]
        given = (launch, [*self.parts.values()], self.names, self._reading_clauses())
        if self._language != "fortran":
            before, after = buffer_code.around_c(*given)
        else:
            uses = list(dict.fromkeys(use for each in early for use in each.uses))
            before, after = buffer_code.around_fortran(*given, uses, hidden_intrinsics(early))
            before = lines(editor.before_block(span), before)
        yield editor.above(span, self._text(before))
        for construct, change in self._changes().items():
            yield from editor.change_directive(construct, change)
        yield from self._undeclared()
        yield from self._private_copies()
        yield editor.after(span, self._text(after))

    def relocations(self) -> dict[Variable, str]:
        """The new addresses of the C arrays that the kernel itself declares."""
        return {
            spill.local.variable: self._text(self._spell.untyped(self._address(spill)))
            for spill in self.parts
            if spill.local.owner == self.kernel and not is_replaced(spill.local)
        }

    def _text(self, code: Piece) -> str:
        return printed(code, self._language)

    def _address(self, spill: Spill) -> Piece:
        part, (position,) = self.parts[spill], spill.positions.values()
        number = buffer_code.slot(position, part, self.names)
        return buffer_code.in_kernel(part, number, self._language)

    def _scalars(self) -> list[str]:
        return buffer_code.scalars(self.plan.launch, [*self.parts.values()], self.names)

    def _changes(self) -> dict[Construct, ClauseChanges]:
        launch, target, names = self.plan.launch, self.kernel.construct, self.names
        changes: dict[Construct, ClauseChanges] = defaultdict(ClauseChanges)
        if launch.teams_construct and not launch.teams:
            changes[launch.teams_construct].added.append(clause("num_teams", names.teams))
        for construct, name in launch.limits:
            changes[construct].added.append(clause(name, names.threads))
        parts = list(self.parts.values())
        changes[target].added.append(self._text(buffer_code.kernel_clauses(launch, parts, names)))
        if launch.is_deferred and self.kernel.function.language == "fortran":
            changes[target].dropped.add("nowait")
        if target.named("defaultmap") and self._scalars():
            changes[target].added.append(clause("map", *self._scalars(), modifiers=("to",)))
        for spill in self.parts:
            if isinstance(spill.local.statement, Construct):
                changes[spill.local.statement].unprivatised.add(spill.name)
        self._change_enclosing(changes)
        return changes

    def _change_enclosing(self, changes: dict[Construct, ClauseChanges]) -> None:
        """The constructs around the statements that name a slot."""
        kernel, graph = self.kernel, self.editor.project.analysis(CallGraph)
        found = [
            (statement, position)
            for spill in self.parts
            for (owner, statement), position in spill.positions.items()
            if owner == kernel
        ]
        for simd, length in safe_lengths(position for _, position in found).items():
            limit_lanes(changes[simd], simd, length)
        for construct in {c: None for each, _ in found for c in constructs_around(each, kernel)}:
            if (words := words_of(construct, graph, kernel)) != construct.words:
                changes[construct].name = " ".join(words)
            if construct.named("order"):  # under which a thread may not ask for its number
                changes[construct].dropped.add("order")
            if construct.named("default"):
                names = [*(each.name for each in self.parts.values()), *self._scalars()]
                changes[construct].added.append(clause("shared", *names))

    def _undeclared(self) -> Iterator[Edit]:
        gone = {each.local.variable: each.local for each in self.parts if is_replaced(each.local)}
        for statement in {each.statement: None for each in gone.values()}:
            if isinstance(statement, Declaration):
                kept = [each for each in statement.variables if each not in gone]
                specifiers = statement.variables[0].specifiers
                assert specifiers
                entities = [verbatim(each.declarator.text) for each in kept if each.declarator]
                text = common.declaration(verbatim(specifiers.text), entities)
                yield self.editor.replace(statement.span, text if kept else "")

    def _private_copies(self) -> list[Edit]:
        copies: dict[CopyScope, list[tuple[BufferPart, Piece, str | None]]] = defaultdict(list)
        editor, opening, uses, closing = self.editor, list[Edit](), list[Edit](), list[Edit]()
        for spill, part in self.parts.items():
            if is_replaced(local := spill.local):
                uses += (own := whole_uses(local, editor.project))
                alias = copy_type_name(local.function, local.variable, bool(own))
                copies[scope_of_copy(local)].append((part, self._address(spill), alias))
        for scope in sorted(copies, key=lambda each: each.start):
            body, text = (
                scope.body,
                self._text(self._spell.open_copies(copies[scope], self._language)),
            )
            like = (body.statements[0] if body.statements else body).span
            if self.kernel.function.language == "fortran":
                start, end = (Span(like.source, at, at) for at in (scope.start, scope.end))
                opening.append(editor.after(start, text, like))
                ending = self._text(self._spell.close_copies(copies[scope]))
                closing.insert(0, editor.before(end, ending, like))
            elif body.delimited:
                opening.append(editor.at_start(body, text))
            else:
                opening.append(editor.before(like, self._text(lines("{", text))))
                closing.insert(0, editor.after(body.span, "}", like))
        return opening + uses + closing

    def _reading_clauses(self) -> str:
        """For a region that sees what the kernel will, of the variables that sizes depend on."""
        construct = self.kernel.construct
        read = {variable for spill in self.parts for variable in spill.early.on_device}
        found = [
            verbatim(each.text)
            for each in construct.named("device", "if")
            if each.name == "device" or each.modifiers in ((), ("target",))
        ]
        for each in construct.named("map", "is_device_ptr", "has_device_addr", "firstprivate"):
            modifiers = ("always", "to") if "always" in each.modifiers else ("to",)
            for item in each.items:
                is_bulk_data = {Member, Range} <= {type(node) for node in item.walk()}
                if item.root in read and not is_bulk_data:
                    how = modifiers if each.name == "map" else ()
                    found.append(clause(each.name, verbatim(item.text), modifiers=how))
        return " ".join(found)
