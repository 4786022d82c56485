"""s2s rewrite: write the rewritten tree."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path

from s2s import api
from s2s.cli.arguments import add_source_arguments, options_from, settings_file
from s2s.cli.report import add_report_arguments, advise_on_shims, report
from s2s.cli.terminal import progress_bar
from s2s.driver.inputs import Inputs, absolute
from s2s.driver.output import write_extra
from s2s.driver.pipeline import Result
from s2s.driver.tree import DEFAULT_OUTPUT, RUNTIME_FOLDER


def configure(parser: argparse.ArgumentParser) -> None:
    add_writing_arguments(parser, "where to write", DEFAULT_OUTPUT)
    add_source_arguments(parser)
    add_report_arguments(parser)


def add_writing_arguments(parser: argparse.ArgumentParser, title: str, default: str) -> None:
    group = parser.add_argument_group(title)
    group.add_argument("-o", "--output", metavar="DIR", help=f"default: {default}")
    group.add_argument("--in-place", action="store_true", help="overwrite the sources")
    group.add_argument(
        "--depfile", type=Path, metavar="FILE", help="list what each output depends on, for Make"
    )
    group.add_argument(
        "--depfile-target", metavar="NAME", help="make that one rule, for NAME (a stamp file, say)"
    )


def run(args: argparse.Namespace) -> int:
    options = options_from(args)
    with progress_bar(not args.quiet) as progress:
        result = api.rewrite(
            args.paths, options, output=args.output, in_place=args.in_place, progress=progress
        )
    report_written(result, args)
    return 2 if result.failed else 0


def report_written(
    result: Result, args: argparse.Namespace, more: Mapping[str, object] | None = None
) -> None:
    folder = result.inputs.shown(result.inputs.root) if args.in_place else args.output
    folder = Path(DEFAULT_OUTPUT if folder is None else folder)
    if args.depfile:
        _write_depfile(args, result.inputs, folder)
    report(
        result, args, "rewritten in place" if args.in_place else f"rewritten in {folder}", more=more
    )
    among_sources = result.inputs.shown(result.inputs.runtime_folder)
    advise_on_shims(result, among_sources if args.in_place else str(folder / RUNTIME_FOLDER))


def _write_depfile(args: argparse.Namespace, inputs: Inputs, folder: Path) -> None:
    from s2s.driver.depfile import depfile

    files = (settings_file(args), inputs.options.calibration)
    settings = [absolute(file) for file in files if file]
    write_extra(args.depfile, depfile(inputs, folder, args.depfile_target, settings))
