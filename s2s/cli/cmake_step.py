"""s2s cmake-step: rewrite one CMake target. s2s_rewrite() puts this command into the build."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from s2s.cli.arguments import add_source_arguments, options_from, settings_file
from s2s.cli.formats import text
from s2s.cli.report import add_report_arguments, report
from s2s.cli.terminal import painter
from s2s.driver import cmake
from s2s.driver.inputs import absolute
from s2s.driver.output import write_file
from s2s.driver.pipeline import Result
from s2s.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "s2s_rewrite(TARGET [PASSES PASS...] [OPTIONS OPTION...])"
    parser.add_argument("manifest", type=Path, help="what s2s_rewrite() wrote about the target")
    add_source_arguments(parser, paths_required=False)
    add_report_arguments(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="print all remarks")


def run(args: argparse.Namespace) -> int:
    if args.paths:
        raise UsageError(f"the OPTIONS of s2s_rewrite() take no path, such as {args.paths[0]}")
    target = cmake.read_manifest(args.manifest)
    options = replace(options_from(args), tune=True)  # nobody reads this output
    inputs = cmake.TargetInputs(target, options)
    result = cmake.rewrite_target(inputs)
    verb, remarks = f"rewritten in {target.mirror}", target.folder / "remarks.txt"
    write_file(
        remarks,
        "".join(f"{line}\n" for line in _all_lines(result, verb)).encode(errors="surrogateescape"),
    )
    is_brief = args.format == "text" and not (args.verbose or args.quiet)
    args.quiet |= is_brief
    report(result, args, verb)
    # What s2s cannot parse may well be valid, and its copy is as good as the original.
    for path in sorted({each.path for each in result.remarks if each.kind == "error"}):
        print(f"s2s: {path} is compiled as it is", file=sys.stderr)
    if is_brief:
        kinds = Counter(each.kind for each in result.remarks)
        counts = f"{kinds['applied']} applied, {kinds['missed']} missed"
        print(f"s2s: {target.folder.stem}: {counts}; see {remarks}")
    settings = [absolute(file) for file in (settings_file(args), options.calibration) if file]
    cmake.write_stamp(inputs, settings)
    return 0


def _all_lines(result: Result, verb: str) -> Iterator[str]:
    plain = painter("never", sys.stdout)
    for remark in result.remarks:
        yield from text.remark_lines(remark, result.source_of(remark), plain)
    yield from text.summary_lines(result, verb)
