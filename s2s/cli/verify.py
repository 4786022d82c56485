"""s2s verify: build and run the program before and after the rewrite, and compare."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from s2s.cli.arguments import add_source_arguments, checked, options_from
from s2s.cli.formats import verification
from s2s.cli.report import add_report_arguments, print_remarks, report
from s2s.cli.rewrite import add_writing_arguments, report_written
from s2s.cli.terminal import counted, progress_bar
from s2s.driver.inputs import Inputs, absolute, discover
from s2s.driver.links import confined
from s2s.driver.mirror import discover_for_writing, write
from s2s.driver.pipeline import Result, process
from s2s.driver.tree import RUNTIME_FOLDER
from s2s.driver.verify.building import (
    PROGRAM,
    FileBuild,
    Recipe,
    UserBuild,
    Words,
    commands_in,
    compiler_command,
)
from s2s.driver.verify.comparison import Comparison
from s2s.driver.verify.cpu_device import for_cpu_device
from s2s.driver.verify.trials import Experiment, Trial, Verification
from s2s.errors import UsageError
from s2s.parsers.source import Language, language_of
from s2s.rewrites.registry import selected

_HOST_ONLY = "-O2 -fopenmp -foffload=disable"
_BEYOND_THE_DEVICE = re.compile(r"\bomp\b.*\b(declare\s*target|unified_shared_memory)", re.I)


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,5}", text):
        raise ValueError("a whole number, 1 or more")
    return int(text)


def _counts(text: str) -> list[int]:
    return [_count(each.strip()) for each in text.split(",")]


def _tolerance(text: str) -> float:
    if not re.fullmatch(r"(?i)(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", text):
        raise ValueError("a number such as 0.001 or 1e-9")
    return float(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from None


def _inner_path(text: str) -> str:
    if os.path.isabs(text) or ".." in Path(text).parts:
        raise ValueError("a path below the folder in which the program runs")
    return text


def _reference(text: str) -> str:
    if text not in ("serial", "original"):
        raise ValueError("serial or original")
    return text


# fmt: off
_FLAGS: dict[str, list[tuple[str, str, Callable[[str], object], object, str]]] = {
    "how to build": [
        ("--fc", "COMMAND", commands_in, None,
         f"the Fortran compiler and its flags (default: $FC -O2, or gfortran {_HOST_ONLY})"),
        ("--cc", "COMMAND", commands_in, None, "the same for C, with $CC and gcc"),
        ("--cxx", "COMMAND", commands_in, None, "the same for C++, with $CXX and g++"),
        ("--build", "COMMAND", commands_in, None,
         "your own build instead; it runs in a copy of the folder"),
        ("--serial-build", "COMMAND", commands_in, None, "your build without OpenMP"),
        ("--keep", "DIR", Path, None, "build there, and leave the result"),
    ],
    "how to run": [
        ("--run", "COMMAND", commands_in, None,
         f"it runs in the same copy (default without --build: ./{PROGRAM})"),
        ("--stdin", "FILE", Path, None, "the program's standard input"),
        ("--threads", "A,B", _counts, None, "thread counts (default: 1, 3 and one for each core)"),
        ("--repeat", "N", _count, 2, "runs on each thread count"),
        ("--timeout", "SECONDS", _count, 600, "for each run"),
    ],
    "how to compare": [
        ("--rtol", "X", _tolerance, 1e-6, "relative tolerance for reals"),
        ("--atol", "X", _tolerance, 0.0, "absolute tolerance for reals"),
        ("--ignore", "REGEX", _pattern, [], "skip the lines that match"),
        ("--compare", "FILE", _inner_path, [], "a file that the program writes, to compare too"),
        ("--reference", "serial|original", _reference, None,
         "what counts as right (default: serial if there is a workshare)"),
    ],
}
# fmt: on


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [OPTION...] PATH...\n"
        "       %(prog)s [OPTION...] [FOLDER] --build COMMAND --run COMMAND"
    )
    for title, flags in _FLAGS.items():
        group = parser.add_argument_group(title)
        for name, metavar, convert, default, text in flags:
            action = "extend" if convert is commands_in else "append" if default == [] else "store"
            group.add_argument(
                name,
                metavar=metavar,
                type=checked(convert),
                action=action,
                default=default,
                help=f"{text} (default: {default})" if default else text,
            )
    add_writing_arguments(parser, "where to write the rewrite, if it agrees", "nowhere")
    add_source_arguments(parser, paths_required=False)
    add_report_arguments(parser)


def run(args: argparse.Namespace) -> int:
    _check_arguments(args)
    paths, options = args.paths or [os.curdir], options_from(args)
    writes = args.output is not None or args.in_place or args.depfile
    if writes:
        inputs = discover_for_writing(paths, options, args.output, args.in_place)
    else:
        inputs = discover(paths, options, output=args.keep)
    experiment = _experiment(args, inputs)
    with progress_bar(not args.quiet) as progress:
        result = process(inputs, progress)
    if args.format == "text":
        loud = [each for each in result.remarks if each.kind in ("warning", "error")]
        print_remarks(result, loud, args.color, sys.stderr)
    trials = _tried(result, experiment, args)
    more = {"verification": verification.document(trials)}
    told = set(result.remarks) if args.format == "text" else set()
    is_untried = verification.missed_the_device(trials)
    if writes and not is_untried and not any(each.rewritten.trouble for each in trials):
        written = write(result)
        untold = tuple(each for each in written.remarks if each not in told)
        report_written(written._replace(remarks=untold), args, more)
        result = written
    elif args.format != "text":
        report(result, args, "would be rewritten", more=more)
    elif writes:
        _tell("nothing is written")
    if not (result.failed or all(each.agrees for each in trials)):
        return 1
    return 2 if result.failed or is_untried else 0


def _tried(result: Result, experiment: Experiment, args: argparse.Namespace) -> list[Trial]:
    tell = (lambda _: None) if args.quiet else _tell
    tell(f"the rewrite changes {counted(len(result.changes), 'file')}")
    if result.shims and args.build:
        _tell(f"your build has to include and compile {RUNTIME_FOLDER}/ of the rewritten copy")
    links, root = result.inputs.tree.links, result.inputs.root
    for link in sorted(links.keys() - confined(links, root).keys()):
        _tell(f"the copies lack the link {result.inputs.shown(link)}, which leads out of the tree")
    serial = args.reference == "serial" if args.reference else _has_workshare(result.inputs)
    on_host = experiment.cpu_device and not args.reference
    with _workplace(args.keep) as folder:
        built = Verification(result, experiment, folder, serial=serial, on_host=on_host, tell=tell)
        if args.reference == "serial" and not built.serial:
            raise UsageError("there is no reference without OpenMP")
        with redirect_stdout(sys.stdout if args.format == "text" else sys.stderr):
            trials = verification.show(built)
    if any(each.launches and not each.agrees for each in trials):
        _warn_of_limits(result.inputs)
    return trials


def _warn_of_limits(inputs: Inputs) -> None:
    for source in inputs.sources.values():
        if found := _BEYOND_THE_DEVICE.search(source.text):
            _tell(
                f"{inputs.shown(source.path)}:{source.line_of(found.start())} has `{found[1]}`. "
                "GCC's CPU device keeps no copy of a `declare target` variable, and shares no "
                "memory; either can make a right program differ"
            )
            return


def _check_arguments(args: argparse.Namespace) -> None:
    if not (args.paths or args.build):
        raise UsageError("name the program's files, or give --build and --run")
    if args.build and not args.run:
        raise UsageError("--build needs --run, the command that runs the program")
    if args.build and (args.fc or args.cc or args.cxx):
        raise UsageError("--fc, --cc and --cxx do not go with --build, which chooses the compilers")
    if args.serial_build and not args.build:
        raise UsageError("--serial-build only goes with --build")
    if args.keep and os.path.lexists(args.keep) and any(args.keep.iterdir()):
        raise UsageError(f"--keep: {args.keep} is not empty")


@contextmanager
def _workplace(kept: Path | None) -> Iterator[Path]:
    if kept:
        yield absolute(kept)
    else:
        with TemporaryDirectory(prefix="s2s-verify-") as folder:
            yield Path(folder)


def _experiment(args: argparse.Namespace, inputs: Inputs) -> Experiment:
    recipe: Recipe
    cpu_device = inputs.options.device == "cpu"
    if args.build:
        recipe = UserBuild(args.build, args.serial_build or ())
    else:
        recipe = FileBuild(inputs, _compilers(args, inputs))
    runs = args.run or [[f"./{recipe.program if isinstance(recipe, FileBuild) else PROGRAM}"]]
    builds = [*(args.build or ()), *(args.serial_build or ())]
    _require_relative([*(word for each in builds for word in each), runs[0][0]], inputs.root)
    return Experiment(
        recipe,
        runs,
        Comparison(args.rtol, args.atol, args.ignore),
        args.threads or sorted({1, 3, os.cpu_count() or 1}),
        args.repeat,
        args.timeout,
        args.stdin.read_bytes() if args.stdin else b"",
        args.compare,
        cpu_device,
    )


def _compilers(args: argparse.Namespace, inputs: Inputs) -> dict[Language, Words]:
    """For the program's languages, and for the shims in C."""
    languages = {language_of(e) for e in inputs.tree.files if e.parent.name != RUNTIME_FOLDER}
    found: dict[Language, Words] = {
        "c": _compiler(args.cc, "CC", "gcc"),
        "c++": _compiler(args.cxx, "CXX", "g++"),
        "fortran": _compiler(args.fc, "FC", "gfortran"),
    }
    if languages - {None} == {"c++"} and not args.cc:  # the shims need the same OpenMP library
        found["c"] = [*found["c++"], "-xc++"]
    if inputs.options.device == "cpu":
        languages.add("c")
        found |= {each: for_cpu_device(found[each]) for each in found if each in languages}
    return found


def _compiler(given: Sequence[Words] | None, variable: str, default: str) -> Words:
    if not given:
        named = os.environ.get(variable)
        given = commands_in(f"{named} -O2" if named else f"{default} {_HOST_ONLY}")
    return compiler_command(given[-1])


def _require_relative(words: Sequence[str], root: Path) -> None:
    """Else the original would be compared with itself."""
    for word in words:
        if re.search(rf"(?:^|=|^-\w){re.escape(str(root))}(?:/|$)", word):
            raise UsageError(f"commands run in copies of {root}; make {word} relative to it")


def _has_workshare(inputs: Inputs) -> bool:
    """Compilers get it wrong, so the original cannot be trusted."""
    steps = [step for step in selected(inputs.options.passes) if step.name == "workshare"]
    sources = inputs.sources.values()
    return any(inputs.holds(source, step.trigger) for step in steps for source in sources)


def _tell(message: str) -> None:
    print(f"s2s: {verification.indented(message)}", file=sys.stderr, flush=True)
