"""s2s explain: what a remark means."""

from __future__ import annotations

import argparse
import textwrap
from collections.abc import Iterator
from itertools import groupby

from s2s.driver.rules import all_rules, rule_for
from s2s.remarks import Rule

_WIDTH = 96


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="without it, list all codes")
    parser.add_argument("--markdown", action="store_true", help="print all as docs/remarks.md")


def run(args: argparse.Namespace) -> int:
    if args.markdown:
        print(*_markdown(), sep="\n\n")
    elif args.code is None:
        for rule in all_rules().values():
            print(f"{rule.code}  {rule.kind:8} {rule.pass_name:16} {rule.title}")
    else:
        rule = rule_for(args.code)
        print(f"{rule.code} ({rule.pass_name}, {rule.kind}): {rule.title}\n\n{_explanation(rule)}")
        if rule.example:
            print(f"\nExample:\n\n{_example(rule)}")
    return 0


def _explanation(rule: Rule) -> str:
    paragraphs = rule.explanation.strip().split("\n\n")
    return "\n\n".join(
        textwrap.fill(" ".join(each.split()), _WIDTH, break_on_hyphens=False) for each in paragraphs
    )


def _example(rule: Rule) -> str:
    return textwrap.indent(textwrap.dedent(rule.example).strip("\n").rstrip(), "    ")


def _markdown() -> Iterator[str]:
    yield "# Remarks"
    yield (
        "`s2s explain CODE` prints any of these. This page is generated from the rules:\n"
        "`s2s explain --markdown > docs/remarks.md`."
    )
    for name, rules in groupby(all_rules().values(), lambda rule: rule.pass_name):
        yield f"## {name}"
        for rule in rules:
            yield f"### {rule.code} ({rule.kind}): {rule.title}"
            yield from filter(None, (_explanation(rule), _example(rule)))
