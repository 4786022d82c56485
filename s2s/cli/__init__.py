"""The `s2s` program.

A command is the module of its name in this package, imported only when it is run. It has
`configure(parser)`, which adds its arguments, and `run(args)`, which returns the exit status.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module

from s2s import __version__
from s2s.errors import UsageError, unknown

COMMANDS = {
    "rewrite": "write the rewritten tree",
    "diff": "print a patch that git apply takes; write nothing",
    "check": "print remarks only; write nothing",
    "memory": "show each kernel's private and team memory",
    "explain": "say what a remark means, with an example",
    "verify": "build and run before and after, and compare",
    "calibrate": "measure a machine for the offload cost model",
    "cmake-dir": "print where s2sConfig.cmake is",
}
_INTERNAL = {"cmake-step": "rewrite one CMake target; s2s_rewrite() runs this"}

_PURPOSE = "Source-to-source optimisations for OpenMP in Fortran, C and C++."
_HELP_WIDTH = 100

_TROUBLE = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    _prepare_process()
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        with suppress(OSError):  # after a hang-up there is no terminal
            print("s2s: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return _BROKEN_PIPE
    except Exception as error:
        if os.environ.get("S2S_DEBUG") and not isinstance(error, UsageError):
            raise
        print(f"s2s: error: {_described(error)}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return _TROUBLE


def _prepare_process() -> None:
    # A stream that the caller has closed is None.
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())
    sys.stderr = sys.stderr or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)  # clean up as for Ctrl-C
    # Syntax trees live long, so frequent collections, and the one at exit, only cost time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _dispatch(words: list[str]) -> int:
    if not words:
        _overview().print_help(sys.stderr)
        return _TROUBLE
    if words[0] == "help":
        words = [*words[1:2], "--help"]
    name, *rest = words
    if name.startswith("-"):
        overview = _overview()
        overview.parse_known_args([name])  # ends the run on --help and --version
        overview.error(f"the command comes first, before {name}")
    summary = (COMMANDS | _INTERNAL).get(name)
    if summary is None:
        raise unknown("command", name, COMMANDS)
    command = import_module(f"{__name__}.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(
        f"s2s {name}",
        description=summary,
        allow_abbrev=False,
        formatter_class=partial(argparse.HelpFormatter, width=_HELP_WIDTH, max_help_position=32),
    )
    command.configure(parser)
    # Intermixed parsing lets flags stand between paths, but does not know `--`.
    parse = parser.parse_args if "--" in rest else parser.parse_intermixed_args
    status: int = command.run(parse(rest))
    return status


def _overview() -> argparse.ArgumentParser:
    commands = "".join(f"\n  {name:12}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "s2s",
        usage="%(prog)s COMMAND [OPTION...] [PATH...]",
        description=f"{_PURPOSE}\n\ncommands:{commands}",
        epilog="`s2s COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"s2s {__version__}")
    return parser


def _described(error: Exception) -> str:
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
    return f"{type(error).__name__}: {error} (a fault in s2s; S2S_DEBUG=1 prints a traceback)"


def _drop_output() -> None:
    """Python flushes standard output at exit, which would fail once more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
