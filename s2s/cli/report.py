"""Show a result in the format that the user chose."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence
from typing import TextIO

from s2s.cli.formats import text
from s2s.cli.terminal import painter
from s2s.driver.pipeline import Result
from s2s.remarks import Remark


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to report")
    group.add_argument("--format", choices=("text", "json", "sarif", "github"), default="text")
    group.add_argument("--color", choices=("auto", "always", "never"), default="auto")
    group.add_argument("-q", "--quiet", action="store_true", help="only warnings and errors")


def report(
    result: Result,
    args: argparse.Namespace,
    verb: str,
    *,
    stream: TextIO | None = None,
    more: Mapping[str, object] | None = None,
) -> None:
    """Text remarks go to `stream`, but errors and the summary always to standard error."""
    remarks = [
        remark for remark in result.remarks if not args.quiet or remark.kind in ("warning", "error")
    ]
    if args.format == "json":
        from s2s.cli.formats import json

        print(json.document(result, remarks, more or {}))
    elif args.format == "sarif":
        from s2s.cli.formats import sarif

        print(sarif.document(result, remarks))
    elif args.format == "github":
        from s2s.cli.formats.github import annotation

        sys.stdout.writelines(f"{annotation(remark)}\n" for remark in remarks)
    else:
        print_remarks(result, remarks, args.color, stream or sys.stdout)
        if not args.quiet:
            print(*text.summary_lines(result, verb), sep="\n", file=sys.stderr)


def print_remarks(result: Result, remarks: Sequence[Remark], colour: str, stream: TextIO) -> None:
    for remark in remarks:
        to = sys.stderr if remark.kind == "error" else stream
        lines = text.remark_lines(remark, result.source_of(remark), painter(colour, to))
        print(*lines, sep="\n", file=to, flush=True)


def advise_on_shims(result: Result, folder: str) -> None:
    if not result.shims:
        return
    advice = f"s2s: the new code needs {folder}: add it to the include path"
    if compiled := [name for name in result.shims if not name.endswith(".h")]:
        advice += f", and compile and link {', '.join(compiled)} from it, before the other files"
    print(advice, file=sys.stderr)
