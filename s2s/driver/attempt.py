"""Run one pass on some files, so that whatever goes wrong costs one file, not the run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from s2s.analysis.project import CompileFlags, Project
from s2s.analysis.source_index import Inclusion, SourceIndex, inclusions_in, searched_first
from s2s.driver import rules, triggers
from s2s.driver.revision import Revision
from s2s.emit.edits import Edit
from s2s.parsers.depth import room_to_recurse
from s2s.parsers.source import SourceError, SourceFile, Span
from s2s.remarks import Finding
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.registry import Pass

_END_OF_UNIT = r"(?im)^[ \t\d]*end[ \t]*(program|module|submodule|subroutine|function|\r?$)"


class Failure(NamedTuple):
    path: Path  # the source that has to stay as it is
    finding: Finding  # may lie in a file that the source needs


def attempt(step: Pass, sources: Sequence[SourceFile], project: Project) -> Outcome | Failure:
    """The outcome's edits are sure to apply. A failure blames the likeliest source."""
    from s2s.driver.limits import run_within_limits

    path = sources[0].path
    try:
        with room_to_recurse():
            outcome = run_within_limits(step, sources, project)
            outcome.findings += (
                e for each in sources for e in _unread(step, each, project, outcome)
            )
        _check_edits(outcome, project, project.sources if step.whole_program else [path])
    except SourceError as error:
        if any(error.path == source.path for source in sources):
            return Failure(error.path, rules.BROKEN.at(error.path, error.offset, error.cause))
        message = f"{error.cause}; so {path.name} is left as it is"
        return Failure(path, rules.BROKEN.at(error.path, error.offset, message))
    except RecursionError:
        message = f"nests too deeply for the {step.name} pass"
        return Failure(path, rules.OVER_LIMIT.at(path, 0, message))
    except Exception as error:
        if os.environ.get("S2S_DEBUG"):
            import traceback

            traceback.print_exc()
        message = f"the {step.name} pass failed ({type(error).__name__}: {error})"
        return Failure(path, rules.INTERNAL.at(path, 0, message))
    return outcome


def _unread(step: Pass, source: SourceFile, project: Project, told: Outcome) -> list[Finding]:
    """The candidates that lie in no C++ function of the model, unless the pass has spoken."""
    from s2s.analysis.program import Program
    from s2s.parsers.conditionals import conditionals

    if source.language != "c++" and not project.analysis(SourceIndex).cxx_readers(source):
        return []
    program, found = project.analysis(Program), dict[str, int]()
    shown, unread = [each.span for each in program.functions(source)], program.skipped(source)
    for each in triggers.directives(source.text):
        place = Span(source, each.offset, each.offset)
        if each.role == "written" and each.opens(step.trigger):
            around = [e for e in unread if e.span.contains(place)]
            is_outside = not (around or conditionals(source).at(each.offset))
            if is_outside and not any(span.contains(place) for span in shown):
                found.setdefault("text that is included into a function", each.offset)
            for skipped in (e for e in around if not e.is_unsettled):
                found.setdefault(skipped.reason, each.offset)
    spoken = {source.line_of(each.offset) for each in told.findings if each.path == source.path}
    # A use that needs what a missing header declares is dropped without a trace.
    missing = (e for reader in program.readers(source) for e in program.unit(reader).missing)
    gap = next(missing, None) if found else None
    doubt = gap and f"it was not read, maybe because of {gap.reason}; give the build's -I, or -p"
    return [
        rules.NOT_READ.at(
            source.path, offset, f"left as it is, since {doubt or f'it lies in {reason}'}"
        )
        for reason, offset in found.items()
        if source.line_of(offset) not in spoken
    ]


def edits_by_file(outcome: Outcome) -> dict[Path, list[Edit]]:
    grouped: dict[Path, list[Edit]] = {}
    for edit in outcome.edits:
        grouped.setdefault(edit.path, []).append(edit)
    return grouped


def _check_edits(outcome: Outcome, project: Project, editable: Sequence[Path]) -> None:
    for path, edits in edits_by_file(outcome).items():
        source = project.read(path)
        if source is None or path not in editable:
            raise ValueError(f"it edits {path}, which it may only read")
        Revision.of(source).edited(edits)


class _DisagreementError(Exception):
    """Says why the file stays as it is."""


class _Splice(NamedTuple):
    """An includer with the included text in place of each of its lines."""

    revision: Revision
    spans: list[range]  # where the copies lie
    skipped: int  # a byte-order mark is left out


def attempt_alone(step: Pass, source: SourceFile, project: Project) -> Outcome | Failure:
    is_spliced = not (step.whole_program or project.analysis(SourceIndex).cxx_readers(source))
    if is_spliced and is_included(source, project):
        return _attempt_included(step, source, project)
    return attempt(step, [source], project)


def is_included(source: SourceFile, project: Project) -> bool:
    return source.language is None or bool(project.analysis(SourceIndex).inclusions_of(source.path))


def _attempt_included(step: Pass, file: SourceFile, project: Project) -> Outcome | Failure:
    """Rewrite an included file, where every includer agrees.

    Its names mean what the includer makes them mean. So its text is spliced into each includer, and
    the pass runs there. The edits are kept if they are the same at every place and the includers
    need none of their own for them.
    """
    sightings = triggers.directives(file.text)
    if step.trigger and not any(each.opens(step.trigger) for each in sightings):
        return Outcome()  # a header that only has `declare target` may have many includers
    try:
        return _agreed(step, file, project)
    except _DisagreementError as cause:
        message = f"left as it is, since {cause}"
        written = (each for each in sightings if each.role == "written")
        places = [each.offset for each in written if each.opens(step.trigger)]
        return Outcome(findings=[rules.INCLUDED.at(file.path, at, message) for at in places])


def _agreed(step: Pass, file: SourceFile, project: Project) -> Outcome | Failure:
    lines = project.analysis(SourceIndex).inclusions_of(file.path)
    _check_includers(file, lines, project)
    splices = [
        _splice(file, [line for line in lines if line.includer is includer])
        for includer in dict.fromkeys(line.includer for line in lines)
    ]
    flags = {line.includer.path: _flags_with(file, line.includer, project) for line in lines}
    spans = {each.revision.present.path: each.spans for each in splices}
    spliced = project.revised([e.revision.present for e in splices], flags=flags, spliced=spans)
    opinions: list[tuple[str, Outcome | Failure]] = [
        (each.revision.original.path.name, opinion)
        for each in splices
        if each.revision.original.language in step.languages
        for opinion in _opinions(step, file, each, spliced, project)
    ]
    if _may_stand_alone(file):
        # As if spliced, or it would get the declarations that only its includers do without.
        alone = project.revised([], spliced={file.path: [range(len(file.text))]})
        opinions.append(("the file on its own", attempt(step, [file], alone)))
    outcomes: list[Outcome] = []
    for name, opinion in opinions:
        if isinstance(opinion, Failure):
            return opinion
        outcomes.append(opinion)
        if opinion.edits != outcomes[0].edits:
            raise _DisagreementError(f"{opinions[0][0]} and {name} need different code here")
    agreed = outcomes[0] if outcomes else Outcome()
    if any(not line.prefix for line in lines) and any(map(_adds_cpp_line, agreed.edits)):
        raise _DisagreementError("it would need the preprocessor; include it with #include")
    return agreed


def _check_includers(file: SourceFile, lines: Sequence[Inclusion], project: Project) -> None:
    if not lines:
        raise _DisagreementError("no source was found that includes this file; add one to the run")
    for line in lines:
        includer, name = line.includer, line.includer.path.name
        if includer.language == "c++":
            raise _DisagreementError(f"{name}, which includes this file, is C++")
        if is_included(includer, project):
            raise _DisagreementError(f"this file is included through another included one, {name}")
        if line.prefix.endswith("$"):
            raise _DisagreementError(f"{name} includes this file only with OpenMP")


def _flags_with(file: SourceFile, includer: SourceFile, project: Project) -> CompileFlags:
    """Under which the includes of both find the same files from the includer's folder."""
    old, folder = project.flags(includer.path), file.path.parent
    if folder == includer.path.parent or not any(inclusions_in(file)):
        return old
    searches = (each._replace(for_quotes=(folder, *each.for_quotes)) for each in old.search_paths)
    new = replace(old, searches=tuple(searches))
    for line in (*inclusions_in(file), *inclusions_in(includer)):
        starts = searched_first(line.text, line.includer.path, includer.path)
        found = old.find_include(line.name, sum(starts, ()))
        starts = searched_first(line.text, includer.path, includer.path)
        if found != new.find_include(line.name, starts[0]):
            raise _DisagreementError(f"`{line.name}` is another file for {includer.path.name}")
    return new


def _may_stand_alone(file: SourceFile) -> bool:
    """Then the build may compile it as well as include it."""
    if file.language == "fortran":
        return re.search(_END_OF_UNIT, file.text) is not None
    return file.language is not None


def _adds_cpp_line(edit: Edit) -> bool:
    return re.search(r"(?m)^#", edit.text) is not None


def _splice(file: SourceFile, lines: Sequence[Inclusion]) -> _Splice:
    includer, skipped = lines[0].includer, file.line_starts[0]
    text = file.text[skipped:] + ("" if file.text.endswith("\n") else file.newline)
    spans, growth = [], 0
    for line in lines:
        spans.append(range(line.start + growth, line.start + growth + len(text)))
        growth += len(text) - (line.end - line.start)
    edits = [Edit(includer.path, line.start, line.end, text) for line in lines]
    return _Splice(Revision.of(includer).edited(edits), spans, skipped)


def _opinions(
    step: Pass, file: SourceFile, splice: _Splice, spliced: Project, project: Project
) -> Iterator[Outcome | Failure]:
    """What the pass does to `file` at each place in one includer."""
    includer = splice.revision.original
    answer = attempt(step, [splice.revision.present], spliced)
    if isinstance(answer, Failure):
        for span in splice.spans:
            for finding in _findings_in(span, [answer.finding], file, splice):
                yield Failure(file.path, finding)
        raise _DisagreementError(f"{includer.path.name}, its includer, cannot be processed")

    origin = splice.revision.origin
    outside = [
        replace(edit, start=origin(edit.start), end=origin(edit.end))
        for edit in answer.edits
        if not any(_lies_in(span, edit) for span in splice.spans)
    ]
    alone = attempt(step, [includer], project)
    if isinstance(alone, Failure) or alone.edits != outside:
        raise _DisagreementError(f"{includer.path.name} would have to change with it")
    for span in splice.spans:
        edits = [_moved(edit, span, file, splice) for edit in answer.edits if _lies_in(span, edit)]
        findings = _findings_in(span, answer.findings, file, splice)
        yield Outcome(edits, findings, answer.shims if edits else set())


def _lies_in(span: range, edit: Edit) -> bool:
    return span.start <= edit.start <= edit.end <= span.stop


def _moved(edit: Edit, span: range, file: SourceFile, splice: _Splice) -> Edit:
    shift, length = splice.skipped - span.start, len(file.text)
    text = re.sub(r"\r?\n", file.newline, edit.text)
    if edit.end + shift > length:  # it takes in the line end that the splice added
        text = (file.newline if edit.start + shift > length else "") + text.rstrip("\r\n")
    return Edit(file.path, min(edit.start + shift, length), min(edit.end + shift, length), text)


def _findings_in(
    span: range, findings: Sequence[Finding], file: SourceFile, splice: _Splice
) -> list[Finding]:
    spliced = splice.revision.present
    first = spliced.line_of(span.start)
    return [
        Finding(
            each.rule,
            file.path,
            each.offset - span.start + splice.skipped,
            each.renumbered(lambda line: line - first + 1),
        )
        for each in findings
        if each.path == spliced.path and each.offset in span
    ]
