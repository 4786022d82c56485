"""New names, under which kernels use what gfortran 12 would map wrongly under its own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from s2s.analysis.fortran.symbols import Symbol
from s2s.analysis.refusal import Refusal
from s2s.emit.layout.text import unmarked
from s2s.rewrites.workshare.blocks import renamed
from s2s.rewrites.workshare.device.kernels import device
from s2s.rewrites.workshare.spelling import lines, spell
from s2s.rewrites.workshare.variables import NewVariables


@dataclass(frozen=True)
class StandIn:
    name: str  # of a variable or a component, as the user wrote it
    symbol: Symbol
    copied_in: bool = True
    copied_out: bool = False


def with_stand_ins(kernels: str, stand_ins: Iterable[StandIn], variables: NewVariables) -> str:
    """An array gets an associate name, and a scalar a copy."""
    names, before, after = [], [], []
    for each in stand_ins:
        symbol, old = each.symbol, unmarked(each.name)
        assert symbol.type
        _require_renamable(old, symbol, unmarked(kernels))
        if symbol.rank:
            name = variables.fresh(symbol.name)
            names.append((name, each.name))
        else:
            type_ = spell.typed(symbol.type.base, spell.call("kind", each.name))
            name = variables.private(symbol.name, type_).text
            before += [spell.assign(name, each.name)] * each.copied_in
            after += [spell.assign(each.name, name)] * each.copied_out
        kernels = renamed(kernels, old, name)
    return lines(*before, device.associated(names, kernels), *after)


def _require_renamable(name: str, symbol: Symbol, text: str) -> None:
    if any(each.form == "assumed size" for each in symbol.dimensions):
        raise Refusal(f"`{name}` has an assumed size, and cannot be mapped on its own")
    if re.search(rf"(?i)\b(?:present|allocated|associated)\s*\(\s*{re.escape(name)}\s*[,)]", text):
        raise Refusal(f"it asks whether `{name}` exists")
    if not symbol.rank and re.search(rf"(?i),\s*{re.escape(name)}\s*=[^=()]*[,(]", text):
        raise Refusal(f"`{name}` may also be the index of an implied DO")
