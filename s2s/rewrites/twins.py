"""One text may be several functions: a template's instantiations, or a header's for each includer.

It changes only if all of these twins ask for the same edits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from s2s.analysis.model import Function
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.remarks import Finding, Rule
from s2s.rewrites.outcome import Outcome

Rewrite = Callable[[Sequence[Function]], Outcome]

_DIFFER = "left as it is, since its instantiations, or the files that include it, need other code"


def once_for_each_text(
    functions: Iterable[Function], rewrite: Rewrite, project: Project, rule: Rule
) -> Outcome:
    """`rewrite`, given one of each set of twins that agree. `rule` is for the others."""
    program, seen = project.analysis(Program), set[Function]()
    chosen, findings = list[Function](), list[Finding]()
    for function in (each for each in functions if each not in seen):
        twins, unread = program.twins(function), program.unread_twin(function)
        seen.update(twins)
        tries = [rewrite([each]) for each in twins] if unread or twins[1:] else []
        if all(each.edits == ([] if unread else tries[0].edits) for each in tries):
            chosen.append(function)
            continue
        message = f"left as it is, since it is also compiled as {unread}" if unread else _DIFFER
        findings += (
            rule.at(each.path, each.offset, message) if each.rule.kind == "applied" else each
            for outcome in tries
            for each in outcome.findings
        )
    outcome = rewrite(chosen)
    outcome.findings += findings
    return outcome
