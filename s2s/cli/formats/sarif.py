"""Remarks as a SARIF 2.1.0 log, for code-scanning services and editors."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from s2s import __version__
from s2s.driver.pipeline import Result
from s2s.driver.rules import rules_by_pass
from s2s.driver.tree import real, repository_top
from s2s.remarks import Remark, Rule

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_BASE = "%SRCROOT%"


def document(result: Result, remarks: Sequence[Remark]) -> str:
    codes = {remark.code for remark in remarks}
    passes = sorted({remark.pass_name for remark in remarks})
    rules = [rule for name in passes for rule in rules_by_pass(name) if rule.code in codes]
    top = _top(result)
    driver = {"name": "s2s", "version": __version__, "rules": [_rule(rule) for rule in rules]}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not result.failed}],
        "originalUriBaseIds": {_BASE: {"uri": top.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(remark, top) for remark in remarks],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _top(result: Result) -> Path:
    """Services look for files from the top of the repository, wherever s2s ran."""
    root = real(result.inputs.root)
    here = repository_top(Path.cwd())
    return here if here and root.is_relative_to(here) else repository_top(root) or Path.cwd()


def _level(kind: str) -> str:
    return kind if kind in ("warning", "error") else "note"


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.code,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": f"{rule.explanation}\n\n{rule.example}".strip()},
        "defaultConfiguration": {"level": _level(rule.kind)},
        "properties": {"tags": [rule.pass_name, rule.kind]},
    }


def _result(remark: Remark, top: Path) -> dict[str, object]:
    named = Path(remark.path)
    path = real(named.parent) / named.name
    if not path.is_relative_to(top):  # a link leads out of the repository
        path = Path(os.path.abspath(named))
    artifact = (
        {"uri": quote(os.fsencode(path.relative_to(top))), "uriBaseId": _BASE}
        if path.is_relative_to(top)
        else {"uri": path.as_uri()}
    )
    region = {"startLine": remark.line, "startColumn": remark.column}
    return {
        "ruleId": remark.code,
        "level": _level(remark.kind),
        "message": {"text": remark.message},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
    }
