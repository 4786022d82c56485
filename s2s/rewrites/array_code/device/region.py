"""A target region that holds nothing but array syntax, and what its clauses ask for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis.refusal import Refusal
from s2s.parsers.directives import Clause, Directive
from s2s.parsers.fortran.constructs import construct_at
from s2s.parsers.fortran.syntax import Statement
from s2s.rewrites.array_code import rules
from s2s.rewrites.array_code.body import ArrayWork, WorkUnit, syntax_of, units_of
from s2s.rewrites.array_code.legality import require_shared_targets, require_whole_directives
from s2s.rewrites.array_code.site import Site

_LAYERS = ("target", "teams", "parallel", "workshare", "workdistribute")


@dataclass(frozen=True)
class ArrayTarget:
    site: Site  # of the target construct
    directives: tuple[Directive, ...]  # that one's, then those of the constructs inside it
    units: tuple[ArrayWork, ...]

    @property
    def target(self) -> Directive:
        return self.directives[0]

    def clauses(self, *names: str) -> list[Clause]:
        return [clause for each in self.directives for clause in each.clauses_named(*names)]

    def named_in(self, *names: str) -> set[str]:
        return {root_name(item) for clause in self.clauses(*names) for item in clause.items}

    @property
    def private_names(self) -> set[str]:
        """Not those of an inner `parallel`, which can only read its copies."""
        return {
            root_name(item)
            for each in self.directives
            if each.words[0] != "parallel"
            for clause in each.clauses_named("private", "firstprivate")
            for item in clause.items
        }


def root_name(item: str) -> str:
    return re.split(r"[(%]", item)[0].strip().lower()


def region_of(site: Site) -> ArrayTarget:
    directives: list[Directive] = []
    try:
        units = tuple(_units(site, (), directives))
    except Refusal as refusal:
        if not refusal.rule:
            raise
        line = site.file.source.line_of(refusal.finding.offset)
        raise Refusal(f"the construct around line {line} has to stay as it is") from None
    for unit in units:
        if not isinstance(unit, ArrayWork):
            raise _not_plain(site, unit.statements[0])
    work = tuple(unit for unit in units if isinstance(unit, ArrayWork))
    return ArrayTarget(site, tuple(directives), work)


def _not_plain(site: Site, statement: Statement) -> Refusal:
    cure = f"; {rules.PREPROCESS}" if statement.kind in ("cpp", "fypp") else ""
    line = site.file.source.line_of(statement.start)
    return Refusal(f"line {line} is not plain array syntax{cure}")


def _units(site: Site, outer: Sequence[str], seen: list[Directive]) -> Iterator[WorkUnit]:
    construct = site.construct
    require_whole_directives(site)
    words = (*outer, *construct.directive.words)
    if not set(words) <= set(_LAYERS):
        raise Refusal(f"the region also has `{construct.directive.name}`")
    if {"teams", "parallel"} <= set(words):
        raise Refusal("each team repeats its `parallel` construct")
    if construct.first.branches != construct.last.branches:
        raise Refusal("its directives stand under different conditions")
    seen.append(construct.directive)
    if words[-1].startswith("work"):
        units = units_of(construct.file, construct.body)
        if words[-1] == "workshare":
            require_shared_targets(site, units)
        yield from units
        return
    run: list[Statement] = []
    end = construct.first.index
    for statement in (*construct.body, None):
        if statement and statement.index <= end:
            continue
        if statement and statement.kind != "omp":
            run.append(statement)
            continue
        if run and words != ("target",):
            raise Refusal(f"every thread runs `{run[0].text[:40]}`")
        if other := next((s for s in run if s.kind == "code" and not syntax_of(s)), None):
            raise _not_plain(site, other)
        yield from units_of(construct.file, run)
        run = []
        if statement:
            inner = construct_at(construct.file, statement)
            if not inner:
                raise Refusal(f"the region also has `{statement.text[:40]}`")
            yield from _units(Site(site.project, inner), words, seen)
            end = inner.last.index
