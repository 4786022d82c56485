"""What `s2s verify` found: a table, the first differences, and what they mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from s2s.cli.terminal import counted, printable
from s2s.driver.verify.comparison import Difference
from s2s.driver.verify.trials import Trial, Verdict, Verification

_ROW = "{:>7}  {:<20}  {:<20}  {}"
_WIDEST = 200


def show(verification: Verification) -> list[Trial]:
    """Runs the trials, and prints each as it ends."""
    if serial := verification.serial:
        print(f"reference: the original without OpenMP, {serial.seconds:.3f} s")
    else:
        print("reference: the original on as many threads")
    print(_ROW.format("threads", "original", "rewritten", "speed-up"))
    trials = []
    for trial in verification.trials():
        trials.append(trial)
        cells = _cell(trial.original), _cell(trial.rewritten)
        print(_ROW.format(trial.threads, *cells, _speed_up(trial)).rstrip(), flush=True)
    print(*_troubles(trials), "", _conclusion(trials), sep="\n")
    return trials


def document(trials: Sequence[Trial]) -> list[dict[str, object]]:
    def told(verdict: Verdict) -> dict[str, object]:
        return {"seconds": verdict.seconds, "trouble": verdict.trouble and _text(verdict.trouble)}

    return [
        {
            "threads": each.threads,
            "original": told(each.original),
            "rewritten": told(each.rewritten),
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
    if all(each.alike for each in trials) and any(each.rewritten.trouble for each in trials):
        return (
            "The rewrite changes nothing here, but both programs differ from the build without "
            "OpenMP.\nIf the output depends on OpenMP by design, use --ignore or "
            "--reference original."
        )
    if any(each.rewritten.trouble for each in trials):
        return "The rewritten program does NOT agree with the reference."
    if any(each.original.trouble for each in trials):
        return (
            "Your present build is wrong: with OpenMP it does not do what the program does "
            "without.\nThe rewritten program agrees with the reference."
        )
    return "The rewritten program agrees with the reference."
