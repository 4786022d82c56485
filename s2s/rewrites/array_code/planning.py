"""Plan the units of a construct, one after the other, and say what became of each.

The cause of a Refusal from below completes "it runs on one thread, as ...".
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from s2s.analysis.arrays.dependence import ANYTHING
from s2s.analysis.fortran.references import IntrinsicCall
from s2s.analysis.fortran.symbols import Scope, Symbol, Unresolved
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece, Written, found, lines
from s2s.emit.layout.breaks import Breaks
from s2s.emit.layout.text import as_comment
from s2s.parsers.fortran.syntax import Assignment, Statement
from s2s.remarks import Finding, Rule
from s2s.rewrites.array_code import dimensions, forall, rules, where
from s2s.rewrites.array_code.assignments import written_by
from s2s.rewrites.array_code.body import (
    ArrayWork,
    Control,
    Indexed,
    Item,
    Masked,
    Nested,
    Unread,
    WorkUnit,
    action_of,
)
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.iterations import Iterations
from s2s.rewrites.array_code.legality import (
    require_conformance,
    require_one_meaning,
)
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.steps import Kept, Once, code_of
from s2s.rewrites.array_code.strings import require_known_lengths
from s2s.rewrites.array_code.translator import Translator

_FORTRAN = {"gcc": "gfortran", "llvm": "flang"}
_ON_ONE_THREAD = "it runs on one thread, as "


@dataclass
class Planner:
    site: Region
    draft: Draft
    original: Callable[[Sequence[Statement]], str]
    renames: Mapping[Symbol, Piece] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    causes: dict[Finding, str] = field(default_factory=dict)  # without the statement's fate

    def plan(self, unit: WorkUnit) -> None:
        draft, before = self.draft, len(self.draft.steps)
        draft.notes, draft.keeps_order = [], self.site.keeps_order
        comments = self.site.comments_before(unit.statements[0])
        if isinstance(unit, Iterations):
            unit.add_steps(draft)
        elif isinstance(unit, ArrayWork):
            comments = lines(comments, self._work(unit))
        elif isinstance(unit, Unread):
            self._unanalysed(unit, unit.cause, unit.cure)
        else:
            self._serial(unit)
        added = range(before, len(draft.steps))
        at = next((at for at in added if not draft.steps[at].early), None)
        if at is not None:
            draft.steps[at] = replace(draft.steps[at], comments=comments)

    def _work(self, unit: ArrayWork) -> Piece:
        """Returns those comments within the unit that have found no place in its new code."""
        before, self.draft.layouts = len(self.draft.steps), self._layouts(unit)
        try:
            with self.draft.attempt():
                self._lower(unit, self.site.scope_at(unit.statements[0]))
        except Unresolved as error:
            self._unanalysed(unit, error.cause, error.cure)
        except RecursionError:
            self._unanalysed(unit, "its expression is too deep", "split it into several statements")
        except Refusal as error:
            self._as_written(unit, Once)
            rule = error.rule or rules.ON_ONE_THREAD
            self._report(unit, rule, error.cause, _ON_ONE_THREAD)
        else:
            return self._comments_within(unit, code_of(self.draft.steps[before:]))
        return ""

    def _lower(self, unit: ArrayWork, scope: Scope) -> None:
        draft, before = self.draft, len(self.draft.steps)
        if any(each.openmp_only for each in unit.statements):
            raise Refusal("it stands behind the `!$` sentinel")
        require_conformance(unit.item, scope)
        require_one_meaning(unit.item, scope)
        require_known_lengths(self.site, unit, scope)
        translator = Translator(draft, scope, renames=self.renames)
        if isinstance(unit.item, Masked):
            where.lower(translator, unit.item)
        elif isinstance(unit.item, Indexed):
            forall.lower(translator, unit.item)
        else:
            dimensions.lower(translator, unit.item)
        draft.free()
        if compilers := self._serial_under(translator, unit.item):
            draft.notes.append(f"as written, it runs on one thread under {compilers}")
        how = "; ".join(["the team shares it", *dict.fromkeys(draft.notes)])
        is_shared = any(not isinstance(step, Once) for step in draft.steps[before:])
        if isinstance(unit.item, Assignment) and is_shared:
            self._add(rules.SHARED, unit.statements[0], how)
        else:
            self._report(unit, rules.SHARED, how)

    def _serial_under(self, translator: Translator, item: Item) -> str:
        """Those of the user's compilers that are known not to share such a statement."""
        compilers = ["gcc", "llvm"] if isinstance(item, Indexed) else []
        if isinstance(item, Assignment):
            call = translator.meaning(item.value)
            is_library = isinstance(call, IntrinsicCall) and call.name in ("cshift", "matmul")
            if is_library or not translator.rank(item.target):
                compilers = ["gcc", "llvm"]
            elif written_by(translator, item).what == "allocation":
                compilers = ["gcc"]
        chosen = self.site.project.options.compiler
        names = (_FORTRAN[each] for each in compilers if chosen in (None, each))
        return "" if self.draft.on_device else " and ".join(names)

    def _serial(self, unit: WorkUnit) -> None:
        self._as_written(unit, Once)
        if isinstance(unit, Nested):
            self._report(unit, rules.ONE_UNIT, f"one thread runs the `{unit.name}` construct")
        elif any(each.text.lower() != "continue" for each in unit.statements):
            assert isinstance(unit, Control)
            message = "a workshare construct may not hold this statement; one thread runs it"
            self._add(rules.CONTROL_FLOW, unit.statements[0], message)
            self._report(unit, rules.ON_ONE_THREAD, "it is under control flow", _ON_ONE_THREAD)

    def _unanalysed(self, unit: WorkUnit, cause: str, cure: str) -> None:
        keeps = self.site.project.options.unanalysed == "workshare"
        self._as_written(unit, Kept if keeps else Once)
        fate = "it keeps a workshare construct" if keeps else "it runs on one thread"
        statements = self.site.array_statements(unit.statements)
        for statement in statements or (unit.statements[:1] if isinstance(unit, Unread) else ()):
            self._add(rules.UNANALYSED, statement, f"{cause}; {cure}", f"{fate}: ")

    def _as_written(self, unit: WorkUnit, kind: type[Once | Kept]) -> None:
        self.draft.add(kind(text=self.original(unit.statements), writes=(ANYTHING,)))

    def _report(self, unit: WorkUnit, rule: Rule, cause: str, fate: str = "") -> None:
        for statement in self.site.array_statements(unit.statements):
            self._add(rule, statement, cause, fate)

    def _add(self, rule: Rule, statement: Statement, cause: str, fate: str = "") -> None:
        self.findings.append(self.site.finding(rule, statement, fate + cause))
        self.causes[self.findings[-1]] = cause

    def _layouts(self, unit: WorkUnit) -> dict[str, tuple[Piece, Breaks]]:
        texts, file = Counter(each.text for each in unit.statements), self.site.file
        return {
            each.text: (self._above(unit, each), Breaks.of(file, each, action.target.start))
            for each in unit.statements
            if texts[each.text] == 1 and (action := action_of(each))
        }

    def _above(self, unit: WorkUnit, statement: Statement) -> Piece:
        return self.site.comments_before(statement) if statement is not unit.statements[0] else ""

    def _comments_within(self, unit: WorkUnit, code: Piece) -> Piece:
        placed = {each.breaks.statement for each in found(Written, code)}
        left = (each for each in unit.statements if each not in placed)
        return lines(*(lines(self._above(unit, s), *map(as_comment, s.comments)) for s in left))
