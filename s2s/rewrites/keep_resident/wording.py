"""What the remarks of keep-resident say."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from s2s.analysis.model import Construct, Span
from s2s.analysis.openmp.maps import Direction, MapItem
from s2s.analysis.openmp.sections import section_base
from s2s.analysis.refusal import Refusal
from s2s.remarks import Finding
from s2s.rewrites.keep_resident import rules
from s2s.rewrites.keep_resident.plan import DataRegion

_SAVED = {"to": "not copied back", "from": "not copied in", "alloc": "not copied either way"}


def kept(region: DataRegion) -> Finding:
    stretch, names = region.stretch, [each.text for each in region.buffers]
    copies = sum(each.group.copies for each in region.kept)
    counted = f"{copies} {'copy' if copies == 1 else 'copies'}"
    message = (
        f"{_listed(names)} {'stays' if len(names) == 1 else 'stay'} on the device, in place of "
    )
    message += f"{counted} on each trip" if stretch.loop else f"{counted} by these kernels"
    spans = {u.first.span.line: u.first.span for each in region.kept for u in each.updates}
    if spans:
        places = " and ".join(stretch.line(spans[each]) for each in sorted(spans))
        message += f"; what the host uses travels at {places}"
    return rules.KEPT.on(stretch.statements[0].span, message)


def narrowed(kernel: Construct, changes: dict[MapItem, Direction]) -> Finding:
    parts = []
    for direction, saved in _SAVED.items():
        names = [section_base(e.expression).text for e, to in changes.items() if to == direction]
        parts += [f"{_listed(names)} {'is' if len(names) == 1 else 'are'} {saved}"] if names else []
    return rules.NARROWED.on(kernel.pragma, "; ".join(parts))


def missed(loop: Span, refused: Sequence[tuple[list[str], Refusal]]) -> Iterator[Finding]:
    """One remark for each cause, with the arrays that it is given for."""
    by_cause: dict[str, tuple[Refusal, list[str]]] = {}
    for arrays, why in refused:
        by_cause.setdefault(str(why), (why, []))[1].extend(arrays)
    for why, names in by_cause.values():
        if why.rule is not rules.TURNED_OFF:
            names = list(dict.fromkeys(names))
            subject = f"{_listed(names)} {'travels' if len(names) == 1 else 'travel'}"
            yield (why.rule or rules.CHANGES).on(loop, f"{subject} inside this loop: {why}")


def _listed(names: Iterable[str]) -> str:
    *most, last = (f"`{each}`" for each in names)
    return f"{', '.join(most)} and {last}" if most else last
