"""s2s check: print remarks only."""

from __future__ import annotations

import argparse
import sys

from s2s import api
from s2s.cli.arguments import add_source_arguments, options_from
from s2s.cli.formats.text import passes_off_lines, search_lines
from s2s.cli.report import add_report_arguments, report
from s2s.cli.terminal import progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add_report_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with progress_bar(not args.quiet) as progress:
        result = api.check(args.paths, options_from(args), progress=progress)
        advice = []
        if args.format == "text" and not (args.quiet or result.failed or result.has_candidates):
            advice = [*search_lines(result), *passes_off_lines(result, progress)]
    ranked = sorted(result.remarks, key=lambda each: -each.gain)
    report(result._replace(remarks=tuple(ranked)), args, "would be rewritten")
    sys.stderr.writelines(f"{line}\n" for line in advice)
    if result.failed:
        return 2
    return 1 if any(remark.kind == "warning" for remark in result.remarks) else 0
