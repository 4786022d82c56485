"""The arguments that all commands over sources share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from s2s.cli.settings import find_settings, pass_names, read_settings
from s2s.driver.inputs import absolute, common_folder
from s2s.options import FLAGS, GROUPS, Options
from s2s.rewrites.registry import PASSES


def add_source_arguments(parser: argparse.ArgumentParser, *, paths_required: bool = True) -> None:
    """PATH..., and a flag for each field of `Options`."""
    nargs = "+" if paths_required else "*"
    parser.usage = parser.usage or "%(prog)s [OPTION...] PATH..."
    parser.add_argument("paths", nargs=nargs, metavar="PATH", help="files and folders")
    groups = {title: parser.add_argument_group(title) for title in GROUPS}
    passes = {
        "passes": ", ".join(step.name for step in PASSES),
        "off": ", ".join(step.name for step in PASSES if not step.by_default),
    }
    for name, flag in FLAGS.items():
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if flag.metavar:
            action = "append" if flag.repeats else "store"
            how = {"action": action, "metavar": flag.metavar, "type": checked(flag.parsed)}
        text = flag.help.format(default=getattr(Options, name, None), **passes)
        groups[flag.group].add_argument(*flag.spellings.split(), dest=name, help=text, **how)
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="default: the nearest s2s.toml or pyproject.toml",
    )
    group.add_argument("--no-config", action="store_true", help="read no settings file")


def settings_file(args: argparse.Namespace) -> Path | None:
    if args.no_config:
        return None
    if args.config:
        return Path(args.config)
    near_sources = args.paths and find_settings(common_folder(list(map(absolute, args.paths))))
    return near_sources or find_settings(Path(os.getcwd()))


def options_from(args: argparse.Namespace) -> Options:
    """Flags override settings; lists other than `passes` add to them."""
    file = settings_file(args)
    values = read_settings(file) if file else {}
    for name, flag in FLAGS.items():
        given = getattr(args, name)
        if given is not None:
            adds = flag.repeats and name != "passes"
            values[name] = values.get(name, []) + given if adds else given
    if "passes" in values:
        values["passes"] = pass_names(values["passes"])
    if "defines" in values:
        macros = (each.partition("=") for each in values["defines"])
        values["defines"] = {name: body if equals else "1" for name, equals, body in macros}
    _settle_macros(values, args)
    return Options(**{name: _frozen(value) for name, value in values.items()})


def checked(convert: Callable[[str], object]) -> Callable[[str], object]:
    """`convert` as an argparse type that says what was expected."""

    def parse(text: str) -> object:
        try:
            return convert(text)
        except ValueError as expected:
            raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}") from None

    return parse


def _settle_macros(values: dict[str, Any], args: argparse.Namespace) -> None:
    """-U wins over -D, and either over the settings."""
    flagged = {each.partition("=")[0] for each in args.defines or ()} - set(args.undefines or ())
    values["undefines"] = [name for name in values.get("undefines", ()) if name not in flagged]
    for name in values["undefines"]:
        values.get("defines", {}).pop(name, None)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
