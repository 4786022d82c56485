"""s2s diff: print the changes as a patch, a table of counts or a web page."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from s2s import api
from s2s.cli.arguments import add_source_arguments, options_from
from s2s.cli.report import add_report_arguments, advise_on_shims, report
from s2s.cli.terminal import Paint, counted, painter, printable, progress_bar
from s2s.driver.patch import FilePatch, patch_of, unified
from s2s.parsers.source import readable

_COLOURS = {"@": "cyan", "-": "red", "+": "green"}
_BAR_WIDTH = 40


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what to print")
    group.add_argument("--stat", action="store_true", help="count the changed lines instead")
    group.add_argument(
        "--html", type=Path, metavar="FILE", help="write a side-by-side page instead"
    )
    group.add_argument("--exit-code", action="store_true", help="exit with 1 if anything changes")
    add_source_arguments(parser)
    add_report_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with progress_bar(not args.quiet) as progress:
        result = api.check(args.paths, options_from(args), progress=progress)
    folder, patches = patch_of(result)
    if args.html:
        from s2s.cli.formats.html import write_page

        write_page(args.html, result, patches)
    if args.format == "text":
        paint = painter(args.color, sys.stdout)
        if args.stat:
            sys.stdout.writelines(f"{line}\n" for line in _stat_lines(patches, paint))
        elif not args.html:
            _print_patch(patches, paint)
        sys.stdout.flush()
    more = {"patch": readable(unified(patches).decode("latin-1"))} if args.format == "json" else {}
    report(result, args, "would be rewritten", stream=sys.stderr, more=more)
    advise_on_shims(result, result.inputs.shown(result.inputs.runtime_folder))
    if patches and not args.html and folder != Path.cwd():
        print(f"s2s: the patch applies in {folder}", file=sys.stderr)
    if result.failed:
        return 2
    return 1 if args.exit_code and patches else 0


def _print_patch(patches: Sequence[FilePatch], paint: Paint) -> None:
    for patch in patches:
        for number, line in enumerate(patch.lines()):
            style = "bold" if number < 2 else _COLOURS.get(line[0])
            shown = f"{paint(style, line[:-1])}\n" if style else line
            sys.stdout.buffer.write(shown.encode("latin-1"))


def _stat_lines(patches: Sequence[FilePatch], paint: Paint) -> Iterator[str]:
    if not patches:
        return
    width = max(len(patch.name) for patch in patches)
    most = max(_BAR_WIDTH, *(patch.added + patch.removed for patch in patches))
    for patch in patches:
        plus, minus = (-(-count * _BAR_WIDTH // most) for count in (patch.added, patch.removed))
        bar = paint("green", "+" * plus) + paint("red", "-" * minus)
        yield f" {printable(patch.name):{width}} | {patch.added + patch.removed:4} {bar}"
    added = counted(sum(patch.added for patch in patches), "insertion")
    removed = counted(sum(patch.removed for patch in patches), "deletion")
    yield f" {counted(len(patches), 'file')} changed, {added}(+), {removed}(-)"
