"""What the remarks say of a plan, and of directives that the model does not show."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from s2s.analysis.model import Skipped
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding, Rule
from s2s.rewrites.split_transfers import rules
from s2s.rewrites.split_transfers.blockers import ItemGroup
from s2s.rewrites.split_transfers.passages import Passage

_PRAGMA = re.compile(
    r"^[ \t]*(#[ \t]*pragma[ \t]+omp[ \t]+target[ \t]+(?:enter[ \t]+data|data|update)\b"
    r"(?:.*\\\r?\n)*.*)",
    re.MULTILINE,
)
_COPIES_IN = re.compile(r"\bto\b|\btofrom\b|\bmap\s*\((?![\w\s,]*\b(?:alloc|from)\b[\w\s,]*:)")


@dataclass(frozen=True)
class Unsplit:
    """Items that are copied as before."""

    rule: Rule
    group: ItemGroup
    reason: str


def why_left(left: Sequence[Unsplit]) -> list[str]:
    """Items that the same statements hold back are named together."""
    names = defaultdict(list)
    for each in left:
        together = " (which have to move together)" * (len(each.group.copied) > 1)
        names[each.rule.code, each.reason].append(each.group.name + together)
    return [
        f"no host work can overlap {', '.join(items)}: {reason}"
        if code == rules.NO_WORK.code
        else reason
        for (code, reason), items in names.items()
    ]


def overlap(group: ItemGroup, *passages: Passage) -> str:
    ranges = []
    for passed in (each.passed for each in passages if each.passed):
        first, last = passed[0].span.line, passed[-1].span.source.line_of(passed[-1].span.end - 1)
        ranges.append(f"line {first}" if first == last else f"lines {first}-{last}")
    return f"the copy of {group.name} overlaps {' and '.join(ranges)}"


def not_compiled(source: SourceFile, unread: Iterable[Skipped]) -> Iterator[Finding]:
    """For the C directives that would copy to the device."""
    for skipped in unread:
        start = source.line_start(skipped.span.start)
        for found in _PRAGMA.finditer(source.text, start, skipped.span.end):
            if _COPIES_IN.search(found[1]):
                message = f"the directive is in {skipped.with_cure}"
                yield rules.NOT_COMPILED.at(source.path, found.start(1), message)
