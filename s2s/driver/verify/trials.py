"""Run the original and the rewritten program against a reference, on each thread count."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

from s2s.driver.links import confined
from s2s.driver.mirror import write_mirror
from s2s.driver.pipeline import Result
from s2s.driver.verify.building import Finished, Recipe, UserBuild, Words, execute
from s2s.driver.verify.comparison import Comparison, Difference
from s2s.driver.verify.cpu_device import ON_HOST, install_plugin
from s2s.driver.verify.run_folder import RunFolder
from s2s.driver.verify.traffic import TRACE, Traffic, traffic_in, without_trace
from s2s.errors import UsageError

_LINES_SHOWN = 15
_NO_BACKTRACE = {"GFORTRAN_ERROR_BACKTRACE": "0"}  # it would push the error out of those lines


@dataclass(frozen=True)
class Experiment:
    recipe: Recipe
    run: Sequence[Words]
    comparison: Comparison
    threads: Sequence[int]
    repeats: int
    time_limit: float
    stdin: bytes = b""
    files: Sequence[str] = ()  # that the program writes, to be compared too
    cpu_device: bool = False


@dataclass(frozen=True)
class Run:
    outputs: Mapping[str, bytes] = field(default_factory=dict)  # by a name for people
    seconds: float = 0
    failure: str | None = None
    traffic: Traffic | None = None  # on the CPU device

    def difference(self, other: Run, comparison: Comparison) -> Difference | None:
        found = (
            comparison.first_difference(name, output, other.outputs[name])
            for name, output in self.outputs.items()
        )
        return next(filter(None, found), None)


@dataclass(frozen=True)
class Build:
    folder: RunFolder
    experiment: Experiment
    failure: str | None  # why it could not be built

    def run(self, threads: int, environment: Mapping[str, str]) -> Run:
        if self.failure:
            return Run(failure=self.failure)
        plan, tree = self.experiment, self.folder.top
        self.folder.reset()
        for name in plan.files:
            (tree / name).unlink(missing_ok=True)
        printed, seconds, trace = b"", 0.0, ""
        traffic = None
        for words in plan.run:
            done = execute(
                words,
                tree,
                time_limit=plan.time_limit,
                environment={"OMP_NUM_THREADS": str(threads), **_NO_BACKTRACE, **environment},
                stdin=plan.stdin,
            )
            if plan.cpu_device:
                # A script may send standard error to standard output.
                output = done.output.decode("latin-1")
                trace += done.errors + output
                traffic, output = traffic_in(trace), without_trace(output)
                errors = without_trace(done.errors)
                done = replace(done, output=output.encode("latin-1"), errors=errors)
            if done.failure:
                return Run(failure=_described(words, done), traffic=traffic)
            printed, seconds = printed + done.output, seconds + done.seconds
        outputs = {"standard output": printed}
        for name in plan.files:
            if not (tree / name).is_file():
                return Run(failure=f"the program does not write {name}", traffic=traffic)
            outputs[name] = (tree / name).read_bytes()
        return Run(outputs, seconds, traffic=traffic)


def build(result: Result, tree: Path, experiment: Experiment, *, openmp: bool = True) -> Build:
    """Of the sources with the changes in `result`."""
    inputs = copy(result.inputs)
    inputs.output = tree  # which puts the shims at its top
    inputs.tree = copy(inputs.tree)
    inputs.tree.links = confined(inputs.tree.links, inputs.root)
    # Markers might upset a build that makes more of the sources than to compile them.
    markers = not isinstance(experiment.recipe, UserBuild)
    written = write_mirror(
        result._replace(inputs=inputs, remarks=()), tree, markers=markers, lasting=False
    )
    for remark in written.remarks:
        raise UsageError(f"{remark.path} {remark.message}")
    steps = experiment.recipe.steps(tree, openmp)
    plain = (each for each in inputs.tree.files if each not in inputs.sources)
    folder = RunFolder(tree, {tree / each.relative_to(inputs.root): each for each in plain})
    if steps is None:
        return Build(folder, experiment, "there is no --serial-build command")
    for words in steps:
        done = execute(words, tree)
        if done.failure:
            return Build(folder, experiment, f"it does not build: {_described(words, done)}")
    folder.note_built()
    return Build(folder, experiment, None)


def _described(words: Words, done: Finished) -> str:
    said = done.errors.strip() or done.output.decode(errors="replace").strip()
    return "\n".join([f"`{shlex.join(words)}` {done.failure}", *said.splitlines()[-_LINES_SHOWN:]])


@dataclass(frozen=True)
class Verdict:
    """On all runs of one build with one thread count."""

    seconds: float = 0  # of the fastest
    trouble: Difference | str | None = None  # a string says how a run failed
    traffic: Traffic | None = None  # of the first


@dataclass(frozen=True)
class Trial:
    threads: int
    original: Verdict
    rewritten: Verdict
    alike: bool  # the two gave the same, whatever the reference gave
    wrong_maps: bool = False  # the original is right on the host, and not on the CPU device

    @property
    def launches(self) -> int:
        return sum(e.traffic.launches for e in (self.original, self.rewritten) if e.traffic)

    @property
    def agrees(self) -> bool:
        return not (self.original.trouble or self.rewritten.trouble)


class Verification:
    """Builds when it is made. `tell` hears what is being done.

    Without a serial reference the original serves; with `on_host`, with its kernels on the host.
    """

    def __init__(
        self,
        result: Result,
        experiment: Experiment,
        folder: Path,
        *,
        serial: bool,
        on_host: bool,
        tell: Callable[[str], None],
    ) -> None:
        self.experiment = experiment
        self._environment: Mapping[str, str] = {}
        if experiment.cpu_device:
            self._environment = install_plugin(folder / "device") | TRACE
        untouched = result._replace(changes={}, shims=())
        self.serial: Run | None = None  # the reference, unless that is the original
        no_serial = None
        if serial:
            tell("building the original without OpenMP")
            reference = build(untouched, folder / "serial", experiment, openmp=False)
            first = reference.run(1, {})
            no_serial = first.failure
            if not no_serial:
                self._require_reference((first, reference.run(1, {})), 1)
                self.serial = first
        self.lacks_serial = bool(no_serial)
        tell("building the original")
        self._original = build(untouched, folder / "original", experiment)
        if self._original.failure and not self.serial:
            raise _no_reference(self._original.failure)
        if no_serial:
            tell(f"no reference without OpenMP, so the original serves: {no_serial}")
        self._host_runs: dict[int, Run] = {}
        self.on_host = on_host and not self.serial
        if self.on_host and (failure := self._host_run(experiment.threads[0]).failure):
            tell(f"no reference on the host, so the original on the device serves: {failure}")
            self.on_host = False
        tell("building the rewritten program")
        self._rewritten = build(result, folder / "rewritten", experiment)

    def trials(self) -> Iterator[Trial]:
        for threads in self.experiment.threads:
            # In turns, so that a change in the machine's load hits both.
            turns = range(self.experiment.repeats)
            builds = self._original, self._rewritten
            pairs = [[each.run(threads, self._environment) for each in builds] for _ in turns]
            before, after = zip(*pairs, strict=True)
            reference = self.serial or self._original_reference(before, threads)
            verdicts = self._verdict(reference, before), self._verdict(reference, after)
            alike = not (before[0].failure or self._verdict(before[0], after).trouble)
            wrong_maps = bool(
                verdicts[0].trouble
                and (traffic := before[0].traffic)
                and (traffic.launches or traffic.copies)
                and not self._verdict(reference, (self._host_run(threads),)).trouble
            )
            yield Trial(threads, *verdicts, alike, wrong_maps)

    def _host_run(self, threads: int) -> Run:
        if threads not in self._host_runs:
            self._host_runs[threads] = self._original.run(threads, ON_HOST)
        return self._host_runs[threads]

    def _original_reference(self, runs: tuple[Run, ...], threads: int) -> Run:
        if self.on_host:
            first = self._host_run(threads)
            # Output that varies by itself must not be blamed on the maps.
            is_in_doubt = not first.failure and self._verdict(first, runs).trouble
            runs = (first, self._original.run(threads, ON_HOST)) if is_in_doubt else (first,)
        self._require_reference(runs, threads)
        return runs[0]

    def _verdict(self, reference: Run, runs: tuple[Run, ...]) -> Verdict:
        comparison = self.experiment.comparison
        troubles = (each.failure or reference.difference(each, comparison) for each in runs)
        fastest = min(each.seconds for each in runs)
        return Verdict(fastest, next(filter(None, troubles), None), runs[0].traffic)

    def _require_reference(self, runs: tuple[Run, ...], threads: int) -> None:
        trouble = runs[0].failure or self._verdict(runs[0], runs).trouble
        if isinstance(trouble, str):
            raise _no_reference(trouble)
        if trouble:
            raise UsageError(
                f"two runs of the original with OMP_NUM_THREADS={threads} differ in "
                f"{trouble.place}, so it cannot be a reference; skip such lines with --ignore\n"
                f"  {trouble.expected or ''}\n  {trouble.actual or ''}"
            )


def _no_reference(failure: str) -> UsageError:
    return UsageError(f"the original cannot be a reference: {failure}")
