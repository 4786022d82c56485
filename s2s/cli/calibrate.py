"""`s2s calibrate`: time a few kernels with the user's compiler and write a cost profile."""

from __future__ import annotations

import argparse
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from s2s.analysis.cost_profile import Profile, format_profile
from s2s.driver.output import write_extra
from s2s.emit.templating import Template
from s2s.errors import UsageError

_FORTRAN_COMPILER = re.compile(r"fort|flang|ifx|ftn|f9[05]|xlf")
_MEASUREMENTS = ("on_device", "launch", "fallback", "bytes", "host", "device", "thread")
_SIZES = {
    "full": {"elements": 2**23, "repeats": 7, "enough": 0.05},
    "quick": {"elements": 2**19, "repeats": 2, "enough": 0.005},
}
_TIME_LIMIT = 600  # seconds


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: s2s calibrate -o h100.json -- gcc -O2 -fopenmp -foffload=nvptx-none"
    parser.add_argument(
        "compiler",
        nargs="+",
        metavar="COMPILER",
        help="after `--`, the compiler with the flags that build your program for the device",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("s2s-calibration.json"),
        metavar="FILE",
        help="where to write the profile (default: %(default)s)",
    )
    parser.add_argument(
        "--language",
        choices=("c", "fortran"),
        help="what the compiler takes (default: judged by its name)",
    )
    parser.add_argument("--quick", action="store_true", help="a rough measurement, in a moment")


def run(args: argparse.Namespace) -> int:
    if args.output.is_dir() or not args.output.absolute().parent.is_dir():
        raise UsageError(f"{args.output}: not a file in an existing folder")
    compiler = _words(args.compiler)
    looks_so = _FORTRAN_COMPILER.search(Path(compiler[0]).name)
    is_fortran = args.language == "fortran" if args.language else looks_so
    programs = Template("calibrate/programs")
    spell = programs.fortran if is_fortran else programs.c
    program = spell(**_SIZES["quick" if args.quick else "full"])
    with tempfile.TemporaryDirectory(prefix="s2s-calibrate-") as folder:
        source = Path(folder, "calibrate.f90" if is_fortran else "calibrate.c")
        source.write_text(program)
        executable = str(source.with_suffix(""))
        _call([compiler[0], str(source), *compiler[1:], "-o", executable], "the compiler")
        profile = fit(_call([executable], "the calibration program"))
    text = format_profile(profile, shlex.join(compiler))
    write_extra(args.output, text.encode())
    print(f"{text}wrote {args.output}; use it with --calibration {shlex.quote(str(args.output))}")
    return 0


def fit(printed: str) -> Profile:
    """The profile that explains what the calibration program printed."""
    rows = re.findall(r"^(\w+) +(\d[\d.]*(?:e[-+]\d+)?) +(\S+)$", printed.lower(), re.MULTILINE)
    measured = {name: (float(size), max(float(seconds), 0) * 1e9) for name, size, seconds in rows}
    if missing := [name for name in _MEASUREMENTS if name not in measured]:
        raise UsageError(f"the calibration program did not report {', '.join(missing)}")
    if not measured["on_device"][0]:
        raise UsageError(
            "the target regions ran on the host, so there is no device to measure; "
            "check the compiler's offload flags, and that the device is visible"
        )

    def each(name: str, fixed: float = 0) -> float:
        count, time = measured[name]
        return max(time - fixed, 0) / count

    return Profile(
        launch_ns=each("launch"),
        fallback_ns=each("fallback"),
        byte_ns=each("bytes", fixed=each("launch")),
        host_operation_ns=each("host"),
        device_operation_ns=each("device"),
        device_thread_operation_ns=each("thread"),
    )


def _words(given: Sequence[str]) -> list[str]:
    """The command may also come as one quoted argument."""
    try:
        is_quoted = len(given) == 1 and not Path(given[0]).is_file()
        words = shlex.split(given[0]) if is_quoted else list(given)
    except ValueError as error:
        raise UsageError(f"the compiler command cannot be read: {error}") from None
    if not words or not words[0]:
        raise UsageError("the compiler command is empty")
    return words


def _call(command: Sequence[str], what: str) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIME_LIMIT,
        )
    except OSError as error:
        raise UsageError(f"cannot run {what}, {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise UsageError(f"{what} did not finish in {_TIME_LIMIT} seconds") from None
    if done.returncode:
        raise UsageError(f"{what} exits with status {done.returncode}:\n{done.stderr.strip()}")
    return done.stdout
