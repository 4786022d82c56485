"""The templates of the pass, and the clauses that it adds."""

from __future__ import annotations

from s2s.analysis import sizes
from s2s.analysis.model import Construct
from s2s.emit.directives import ClauseChanges
from s2s.emit.templating import Template

spell = Template("spill_private/common")


def spell_in(language: str) -> Template:
    return Template(f"spill_private/{language}")


def clause(name: str, *items: object, modifiers: tuple[str, ...] = ()) -> str:
    return spell.clause(name, items, modifiers)


def limit_lanes(changes: ClauseChanges, simd: Construct, length: int) -> None:
    changes.added.append(clause("safelen", length))
    wishes = (sizes.constant_of(each.items[0]) for each in simd.named("simdlen"))
    if any(each is None or each > length for each in wishes):
        changes.dropped.add("simdlen")
