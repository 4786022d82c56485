"""What `s2s verify` found: a table, the first differences, and what they mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from s2s.cli.terminal import counted, printable
from s2s.driver.verify.comparison import Difference
from s2s.driver.verify.traffic import Traffic
from s2s.driver.verify.trials import Trial, Verdict, Verification

_ROW = "{:>7}  {:<20}  {:<20}  {}"
_TRAFFIC_ROW = "{:>7}  {:<9}  {:>9}  {:>9}  {:>16}  {:>17}"
_WIDEST = 200

_NO_KERNEL = (
    "No kernel reached the CPU device, so no map was checked. If this run should have some:\n"
    "GCC needs a shared libgomp with NVIDIA offloading configured, clang needs\n"
    "-fopenmp-targets=TRIPLE of this CPU, and flang has no CPU device. A script must pass on\n"
    "standard error and LD_LIBRARY_PATH."
)
_NO_SERIAL = (
    "But that is the original with OpenMP, and compilers get some `workshare` constructs wrong.\n"
    "If WS301 was reported, the original may be the wrong one. To find out, give --build and\n"
    "--serial-build, a build without OpenMP."
)
_WRONG_MAPS = (
    "Your own maps are wrong: the original agrees with the reference on the host, and not on a\n"
    "device with its own memory. If it differs there by design, use --ignore or "
    "--reference original."
)


def show(verification: Verification) -> list[Trial]:
    """Runs the trials, and prints each as it ends."""
    if serial := verification.serial:
        print(f"reference: the original without OpenMP, {serial.seconds:.3f} s")
    else:
        where = ", with its kernels on the host" * verification.on_host
        print(f"reference: the original on as many threads{where}")
    print(_ROW.format("threads", "original", "rewritten", "speed-up"))
    trials = []
    for trial in verification.trials():
        trials.append(trial)
        cells = _cell(trial.original), _cell(trial.rewritten)
        print(_ROW.format(trial.threads, *cells, _speed_up(trial)).rstrip(), flush=True)
    if verification.experiment.cpu_device:
        print("", *_traffic_table(trials), sep="\n")
    print(*_troubles(trials), "", _conclusion(trials), sep="\n")
    if verification.lacks_serial and any(map(_only_the_rewrite_differs, trials)):
        print(_NO_SERIAL)
    if missed_the_device(trials):
        print(_NO_KERNEL)
    return trials


def _only_the_rewrite_differs(trial: Trial) -> bool:
    return isinstance(trial.rewritten.trouble, Difference) and not trial.original.trouble


def missed_the_device(trials: Sequence[Trial]) -> bool:
    """Whether a program ran to its end on the CPU device, and neither launched a kernel."""
    verdicts = (verdict for each in trials for verdict in (each.original, each.rewritten))
    has_run = any(each.traffic and not isinstance(each.trouble, str) for each in verdicts)
    return has_run and not any(each.launches for each in trials)


def document(trials: Sequence[Trial]) -> list[dict[str, object]]:
    def told(verdict: Verdict) -> dict[str, object]:
        trouble, traffic = verdict.trouble and _text(verdict.trouble), verdict.traffic
        device = {"device": {**traffic._asdict(), "bytes": traffic.bytes}} if traffic else {}
        return {"seconds": verdict.seconds, "trouble": trouble, **device}

    return [
        {
            "threads": each.threads,
            "original": told(each.original),
            "rewritten": told(each.rewritten),
            **({"wrong_maps": each.wrong_maps} if each.original.traffic else {}),
        }
        for each in trials
    ]


def indented(text: str) -> str:
    return "\n    ".join(printable(line) for line in text.splitlines())


def _cell(verdict: Verdict) -> str:
    if isinstance(verdict.trouble, str):
        return "FAILS"
    return f"{'DIFFERS' if verdict.trouble else 'same':<7} {verdict.seconds:8.3f} s"


def _speed_up(trial: Trial) -> str:
    before, after = trial.original.seconds, trial.rewritten.seconds
    return f"{before / after:.2f}x" if before and after else ""


def _traffic_table(trials: Sequence[Trial]) -> Iterator[str]:
    """A thread count has rows only if they differ from those of the one before."""
    titles = "threads", "", "launches", "copies", "bytes to device", "bytes from device"
    yield _TRAFFIC_ROW.format(*titles)
    shown: dict[str, Traffic | None] = {}
    for trial in trials:
        rows = {"original": trial.original.traffic, "rewritten": trial.rewritten.traffic}
        for name, traffic in rows.items():
            if traffic and rows != shown:
                yield _TRAFFIC_ROW.format(trial.threads, name, *(f"{n:,}" for n in traffic))
        shown = rows


def _troubles(trials: Sequence[Trial]) -> Iterator[str]:
    for name, troubles in {
        "original": [(each.threads, each.original.trouble) for each in trials],
        "rewritten": [(each.threads, each.rewritten.trouble) for each in trials],
    }.items():
        for threads, trouble in troubles:
            if trouble:
                yield f"\n{name}, on {counted(threads, 'thread')}: {indented(_text(trouble))}"
                break


def _text(trouble: Difference | str) -> str:
    return trouble if isinstance(trouble, str) else _difference(trouble)


def _difference(difference: Difference) -> str:
    error = f", by a relative {difference.error:.1e}" if difference.error else ""
    lines = [f"differs in {difference.place}{error}"]
    if difference.expected or difference.actual:
        for label, line in (("expected", difference.expected), ("got", difference.actual)):
            lines.append(f"{label:<8} {(line or '(no more lines)')[:_WIDEST]}")
    return "\n".join(lines)


def _conclusion(trials: Sequence[Trial]) -> str:
    if any(each.wrong_maps for each in trials):
        if all(each.alike for each in trials):
            return f"{_WRONG_MAPS}\nOn the device, the rewritten program does as the original does."
        return f"{_WRONG_MAPS}\n{_on_the_rewrite(trials)}"
    if all(each.alike for each in trials) and any(each.rewritten.trouble for each in trials):
        return (
            "The rewrite changes nothing here, but both programs differ from the build without "
            "OpenMP.\nIf the output depends on OpenMP by design, use --ignore or "
            "--reference original."
        )
    if any(e.original.trouble for e in trials) and not any(e.rewritten.trouble for e in trials):
        return (
            "Your present build is wrong: with OpenMP it does not do what the program does "
            "without.\nThe rewritten program agrees with the reference."
        )
    return _on_the_rewrite(trials)


def _on_the_rewrite(trials: Sequence[Trial]) -> str:
    if any(each.rewritten.trouble for each in trials):
        return "The rewritten program does NOT agree with the reference."
    return "The rewritten program agrees with the reference."
