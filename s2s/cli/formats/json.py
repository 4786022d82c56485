"""A result as one JSON object."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from s2s import __version__
from s2s.driver.pipeline import Result
from s2s.remarks import Remark


def remark_object(remark: Remark) -> dict[str, object]:
    return {
        "code": remark.code,
        "kind": remark.kind,
        "pass": remark.pass_name,
        "path": remark.path,
        "line": remark.line,
        "column": remark.column,
        "message": remark.message,
    }


def document(result: Result, remarks: Sequence[Remark], more: Mapping[str, object]) -> str:
    content = {
        "version": __version__,
        "remarks": [remark_object(remark) for remark in remarks],
        "changed": [result.inputs.shown(path) for path in result.changes],
        "shims": result.shims,
    }
    return json.dumps({**content, **more}, indent=2)
