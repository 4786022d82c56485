"""What may change in an OpenMP directive, and whether it can."""

from __future__ import annotations

from dataclasses import dataclass, field

from s2s.analysis.model import Construct
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.layout import verbatim


@dataclass
class ClauseChanges:
    """All changes to one directive, gathered so that it is set anew only once."""

    added: list[str] = field(default_factory=list)
    name: str | None = None  # the directive's new one
    unprivatised: set[str] = field(default_factory=set)  # variables that leave `private`
    dropped: set[str] = field(default_factory=set)  # the names of clauses

    @property
    def only_adds(self) -> bool:
        return not (self.name or self.unprivatised or self.dropped)

    def applied_to(self, construct: Construct) -> list[str]:
        fold = str.lower if construct.pragma.source.language == "fortran" else str
        clauses = []
        for each in construct.directive.clauses:
            kept = [item for item in each.items if fold(item) not in self.unprivatised]
            if each.name == "private" and len(kept) < len(each.items):
                clauses += [common.private(map(verbatim, kept))] if kept else []
            elif each.name not in self.dropped:
                clauses.append(verbatim(each.text))
        return [*clauses, *self.added]

    def reach_the_end_of(self, construct: Construct) -> bool:
        return bool(self.name or (_ends_with_nowait(construct) and "nowait" in self.dropped))

    def at_end(self, construct: Construct) -> str:
        return "nowait" if _ends_with_nowait(construct) and "nowait" not in self.dropped else ""


def _ends_with_nowait(construct: Construct) -> bool:
    return bool(construct.end and "nowait" in construct.end.text.lower())


def is_written_out(construct: Construct) -> bool:
    pragma = construct.pragma
    # The Fortran model also marks a construct that `#if` cuts in two as made by a macro.
    is_cut = pragma.source.language == "fortran" and construct.straddles
    is_plain = not construct.from_macro or (is_cut and construct.span.contains(pragma))
    return is_plain and "_Pragma" not in pragma.text


def require_written_out(construct: Construct) -> None:
    if not is_written_out(construct):
        cause = f"this `{construct.name}` comes from a macro, `_Pragma` or an included file"
        raise Refusal(cause, "write it out as a directive line", construct.pragma)
