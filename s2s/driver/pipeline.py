"""Run the passes in order, each on the text that the last one left."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from s2s.analysis.project import Project
from s2s.driver import rules
from s2s.driver.attempt import Failure, attempt, attempt_alone, edits_by_file, is_included
from s2s.driver.inputs import Inputs
from s2s.driver.memory_budget import MemoryBudget
from s2s.driver.revision import Revision
from s2s.driver.tree import is_source, real
from s2s.parsers.search_path import SHIM_FOLDER
from s2s.parsers.source import SourceFile, readable
from s2s.remarks import Finding, Remark, Rule
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.registry import Pass

Progress = Callable[[str, int, int], None]  # the pass, files done, files in all

_NO_KERNEL = ("data", "update")  # after `target`

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_WORTH_FORKING = 0.2  # seconds of work still to do

_inherited: Callable[[int], Any]  # set in each worker


class Result(NamedTuple):
    inputs: Inputs
    remarks: tuple[Remark, ...]  # sorted by place
    changes: Mapping[Path, Revision]  # only of the files that changed
    shims: tuple[str, ...]  # the names of the helper files that the new code needs
    new_signatures: Mapping[Path, Sequence[str]]  # the passes that changed one in each file

    @property
    def failed(self) -> bool:
        return any(remark.kind == "error" for remark in self.remarks)

    @property
    def has_candidates(self) -> bool:
        """Whether any pass had something to say, or was kept from a construct."""
        return any(each.pass_name != rules.FILES or each.kind == "missed" for each in self.remarks)

    @property
    def project(self) -> Project:
        """The sources after all passes."""
        return self.inputs.project.revised([each.present for each in self.changes.values()])

    def shim_files(self) -> dict[Path, bytes]:
        """Each shim, at the place that it takes among the sources."""
        folder = self.inputs.runtime_folder
        return {folder / name: (SHIM_FOLDER / name).read_bytes() for name in self.shims}

    def source_of(self, remark: Remark) -> SourceFile | None:
        """The original that the remark points into, unless it is about a file as a whole."""
        may_be_whole = remark.kind == "error" or remark.code == rules.KEPT_ASIDE.code
        if may_be_whole and (remark.line, remark.column) == (1, 1):
            return None
        path = Path(os.path.abspath(remark.path))
        source = self.inputs.sources.get(path) or self.inputs.project.read(path)
        return source if source and "\0" not in source.text else None

    def adding(self, findings: Iterable[Finding]) -> Result:
        more = (remark_of(finding, None, self.inputs) for finding in findings)
        return self._replace(remarks=tuple(sorted({*self.remarks, *more})))


def remark_of(finding: Finding, revision: Revision | None, inputs: Inputs) -> Remark:
    """`revision` is the state of the finding's file when it was made, if that had changed."""
    source: SourceFile | None
    message = finding.message
    if revision:
        message = finding.renumbered(revision.original_line)
        source, offset = revision.original, revision.origin(max(0, finding.offset))
    else:
        source, offset = inputs.sources.get(finding.path), finding.offset
        if source is None and offset:
            source = inputs.project.read(finding.path)
    line, column = source.position(offset) if source else (1, 1)
    rule = finding.rule
    place = inputs.shown(finding.path)
    message = readable(message)
    return Remark(place, line, column, rule.code, rule.kind, rule.pass_name, message, finding.gain)


def process(
    inputs: Inputs, progress: Progress | None = None, steps: Sequence[Pass] | None = None
) -> Result:
    """Rewrite in memory. A file that fails in any pass is changed by none."""
    steps = inputs.steps if steps is None else steps
    errors: dict[Path, Remark] = {}
    while True:
        run = _Run(inputs, steps, errors, progress or (lambda *_: None))
        if all(run.apply(step) for step in steps):
            return run.result().adding([*inputs.findings, *_unreached(inputs, steps)])


class _Run:
    """One try at all passes. It is given up if a file fails after it was edited."""

    def __init__(
        self, inputs: Inputs, steps: Sequence[Pass], errors: dict[Path, Remark], progress: Progress
    ) -> None:
        self.inputs, self.errors, self.progress = inputs, errors, progress
        self.revisions: dict[Path, Revision] = {}
        self.remarks: set[Remark] = set()
        self.shims: set[str] = set()
        self.new_signatures: dict[Path, list[str]] = {}
        self._steps = list(steps)
        self._project: Project | None = None
        self._idle: set[SourceFile] = set()  # of no concern to the whole-program passes to come
        self._kept: set[Path] = set()  # held for one of those passes, so not sifted for the next
        self._foreseen: dict[Pass, dict[SourceFile, Outcome | Failure]] = {}
        self._horizon = len(steps)  # the passes from here on will see other texts

    @property
    def project(self) -> Project:
        """Kept, with its analyses, for as long as nothing changes."""
        if self._project is None:
            if self.revisions:
                gc.collect()  # the last state's analyses are large, and full of cycles
            changed = [each.present for each in self.revisions.values()]
            self._project = self.inputs.project.revised(changed, frozen=self.errors)
        return self._project

    def apply(self, step: Pass) -> bool:
        """False if the run has to start again without the files that failed."""
        sources = self._candidates(step, self.inputs.sources)
        if step.whole_program:
            outcome = self._together(step, sources)
        else:
            outcome = self._one_by_one(step, sources)
        if not self.errors.keys().isdisjoint(self.revisions):
            return False
        self._take(outcome)
        for path in sorted({each.path for each in outcome.edits if each.changes_signature}):
            self.new_signatures.setdefault(path, []).append(step.name)
        return True

    def result(self) -> Result:
        changes = {
            path: revision
            for path, revision in sorted(self.revisions.items())
            if revision.present.text != revision.original.text
        }
        remarks = tuple(sorted({*self.remarks, *self.errors.values()}))
        return Result(self.inputs, remarks, changes, tuple(sorted(self.shims)), self.new_signatures)

    def _candidates(self, step: Pass, paths: Iterable[Path]) -> list[SourceFile]:
        languages = step.languages if step.whole_program else (*step.languages, None)
        inputs = self.inputs
        return [
            present
            for path in paths
            for source in [inputs.sources[path]]
            if source.language in (*step.languages, None) and path not in self.errors
            for present in [self.revisions[path].present if path in self.revisions else source]
            if inputs.is_candidate(present, step) and inputs.read_as(source) in languages
            if not inputs.lacks_libclang(source)
        ]

    def _one_by_one(self, step: Pass, sources: Sequence[SourceFile]) -> Outcome:
        total = Outcome()
        if not sources:
            return total
        project = self.project

        def work(source: SourceFile) -> Outcome | Failure:
            budget = project.analysis(MemoryBudget)
            answer = attempt_alone(step, source, project)
            if budget.is_spent():
                budget.release()
            return answer

        answers = self._foreseen.pop(step, {})
        self.progress(step.name, len(answers), len(sources))
        left = [each for each in sources if each not in answers]
        found = _ordered_map(work, left, self.inputs.options.jobs)
        for source, answer in zip(left, found, strict=True):
            answers[source] = answer
            self.progress(step.name, len(answers), len(sources))
        for source in sources:
            if isinstance(answer := answers[source], Failure):
                self._fail(answer)
            else:
                total.extend(answer)
        return total

    def _together(self, step: Pass, sources: Sequence[SourceFile]) -> Outcome:
        """After a failure, find the sources at fault and go on without them."""
        while sources := self._read(step, sources):
            answer = attempt(step, sources, self.project)
            if isinstance(answer, Outcome):
                return answer
            self._one_by_one(step, sources)
            if not any(source.path in self.errors for source in sources):
                self._fail(answer)
            sources = [source for source in sources if source.path not in self.errors]
        return Outcome()

    def _read(self, step: Pass, sources: Sequence[SourceFile]) -> list[SourceFile]:
        """Reading is most of a whole-program pass, and the part whose progress can be told.

        Where the sources do not fit in memory together, those go of which the pass has nothing
        to say. It still finds them as callers and callees. The later passes are asked first, which
        saves reading the sources again for each.
        """
        needed: list[SourceFile] = []
        held: list[SourceFile] = []
        sources = [each for each in sources if each not in self._idle]
        for done, source in enumerate(sources, 1):
            budget = self.project.analysis(MemoryBudget)
            _read_unit(source, self.project)
            held.append(source)
            if done < len(sources) and source.path not in self._kept and budget.is_spent():
                idle = self._idle_among(held, step)
                self._idle.update(idle)
                needed += (each for each in held if each not in self._idle)
                if idle and not budget.is_all_of_a_piece():
                    self._look_ahead(step, held)
                    budget.release()
                else:  # all of it would have to be read again
                    budget.renew()
                held = []
            self.progress(step.name, done, len(sources))
        self._kept.update(each.path for each in (*needed, *held))
        return [*needed, *held]

    def _idle_among(self, sources: list[SourceFile], step: Pass) -> list[SourceFile]:
        """Those of which no whole-program pass from `step` on has anything to say."""
        project = self.project
        for later in self._steps[self._steps.index(step) :]:
            if not (sources and later.whole_program):
                continue
            if (answer := attempt(later, sources, project)) == Outcome():
                continue
            self._expect(later, answer)
            named = {each.path for each in answer.findings} if isinstance(answer, Outcome) else ()
            sources = [each for each in sources if each.path not in named]
            if sources and attempt(later, sources, project) != Outcome():
                sources = [each for each in sources if attempt(later, [each], project) == Outcome()]
        return sources

    def _look_ahead(self, step: Pass, sources: Sequence[SourceFile]) -> None:
        """Before the sources are dropped, ask the later passes that take one at a time."""
        for number in range(self._steps.index(step) + 1, len(self._steps)):
            later = self._steps[number]
            if number < self._horizon and not later.whole_program:
                asked = self._candidates(later, (each.path for each in sources))
                work = partial(attempt_alone, later, project=self.project)
                answers = _ordered_map(work, asked, self.inputs.options.jobs)
                for source, answer in zip(asked, answers, strict=True):
                    self._foreseen.setdefault(later, {})[source] = answer
                    self._expect(later, answer)

    def _expect(self, step: Pass, answer: Outcome | Failure) -> None:
        """A change outdates what the passes after it say now, so they are no longer asked."""
        if isinstance(answer, Failure) or answer.edits:
            self._horizon = min(self._horizon, self._steps.index(step) + 1)

    def _fail(self, failure: Failure) -> None:
        self.errors[failure.path] = self._remark(failure.finding)
        self._outdate()

    def _outdate(self) -> None:
        self._project = None
        self._idle.clear()
        self._foreseen.clear()
        self._horizon = len(self._steps)

    def _take(self, outcome: Outcome) -> None:
        findings = (each for each in outcome.findings if not self._blames_added_code(each))
        remarks = {self._remark(finding): finding.rule for finding in findings}
        told: set[Rule] = set()
        for remark in sorted(remarks):
            if not (remarks[remark].once and remarks[remark] in told):
                told.add(remarks[remark])
                self.remarks.add(remark)
        self.shims |= outcome.shims
        for path, edits in edits_by_file(outcome).items():
            revision = self.revisions.get(path) or Revision.of(self.inputs.sources[path])
            self.revisions[path] = revision.edited(edits)
            self._outdate()

    def _blames_added_code(self, finding: Finding) -> bool:
        revision = self.revisions.get(finding.path)
        is_complaint = finding.rule.kind in ("missed", "note") and not finding.rule.once
        return bool(is_complaint and revision and revision.is_added(max(0, finding.offset)))

    def _remark(self, finding: Finding) -> Remark:
        return remark_of(finding, self.revisions.get(finding.path), self.inputs)


def _read_unit(source: SourceFile, project: Project) -> None:
    """As far as its kernels, since Fortran's procedures are only read when they are needed."""
    from s2s.analysis.callgraph import CallGraph

    with suppress(Exception):  # the pass meets it again, where it becomes a remark
        project.analysis(CallGraph).kernels(source)


def unread_cxx(inputs: Inputs, words: Sequence[str]) -> Iterator[Finding]:
    for source in inputs.sources.values():
        sightings = (e for e in inputs.directives(source) if e.role != "defined" and e.opens(words))
        if (first := next(sightings, None)) and (cause := inputs.lacks_libclang(source)):
            yield rules.NO_LIBCLANG.at(source.path, first.offset, f"left as it is, since {cause}")


def _unreached(inputs: Inputs, steps: Sequence[Pass]) -> Iterator[Finding]:
    """A note on each file with candidates that no pass is given, at the first of them."""
    whole = [step for step in steps if step.whole_program]
    yield from unread_cxx(inputs, [word for step in steps for word in step.trigger])
    for source in inputs.sources.values():
        if kept_out := _kept_out_of(source, inputs, whole):
            names = ", ".join(step.name for step in kept_out)
            message = f"kernels in an included file are beyond {names}; move them to a source file"
            for offset in _openings(inputs, source, whole, but=_NO_KERNEL)[:1]:
                yield rules.NOT_REACHED.at(source.path, offset, message)
        if source.language == "fortran":
            message = "a macro makes this directive; to have it rewritten, write it out"
            for offset in _openings(inputs, source, steps, roles=("expanded",))[:1]:
                yield rules.FROM_MACRO.at(source.path, offset, message)
    first = {each: _openings(inputs, each, steps)[:1] for each in inputs.included}
    beyond = [each for each in first if first[each] and each.path not in inputs.sources]
    # A file in the tree may have any suffix, and is then not among the sources.
    named = {real(path) for path in inputs.tree.files if is_source(path)} if beyond else ()
    for source in beyond:
        if real(source.path) not in named:
            includer = inputs.included[source].name
            message = f"{includer} includes this file; to have it rewritten, name it too"
            yield rules.NOT_REACHED.at(source.path, first[source][0], message)


def _kept_out_of(source: SourceFile, inputs: Inputs, whole: Sequence[Pass]) -> list[Pass]:
    """Of the whole-program passes, those that leave the file since it is an included one."""
    if not _openings(inputs, source, whole) or inputs.read_as(source) == "c++":
        return []
    if source.language is None:
        return list(whole)
    is_part = is_included(source, inputs.project)  # the others read it as a source of its own
    return [step for step in whole if is_part and step.shuns_included]


def _openings(
    inputs: Inputs,
    source: SourceFile,
    steps: Sequence[Pass],
    but: Sequence[str] = (),
    roles: Sequence[str] = ("written", "expanded"),
) -> list[int]:
    words = [word for step in steps for word in step.trigger]
    directives = (each for each in inputs.directives(source) if each.role in roles)
    return [each.offset for each in directives if each.opens(words) and not each.opens(but)]


def _ordered_map(
    work: Callable[[Item], Answer], items: Sequence[Item], jobs: int | None
) -> Iterator[Answer]:
    """Like `map`. Only the answers are pickled.

    The first items are done here, so that forked workers inherit loaded grammars and indexes.
    """
    jobs = jobs or _cores()
    started = time.monotonic()
    for done, item in enumerate(items):
        left = len(items) - done
        slow = done > 0 and (time.monotonic() - started) / done * left > _WORTH_FORKING
        if slow and min(jobs, left) > 1 and hasattr(os, "fork"):
            yield from _forked(lambda index: work(items[index]), range(done, len(items)), jobs)
            return
        yield work(item)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _forked(work: Callable[[int], Answer], indices: range, jobs: int) -> Iterator[Answer]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    jobs = min(jobs, len(indices))
    pool = ProcessPoolExecutor(jobs, get_context("fork"), _start_worker, (work,))
    try:
        yield from pool.map(_run_inherited, indices, chunksize=len(indices) // (32 * jobs) + 1)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[int], Any]) -> None:
    from threading import Thread

    global _inherited
    _inherited = work
    Thread(target=_end_with_parent, daemon=True).start()
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)  # end at once, without a traceback


def _end_with_parent() -> None:
    """Else a worker of a run that was killed waits for ever, and holds its caller's pipes open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_inherited(index: int) -> Any:
    return _inherited(index)
