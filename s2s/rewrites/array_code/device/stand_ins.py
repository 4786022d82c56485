"""New names, under which kernels use what gfortran 12 would map wrongly under its own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from s2s.analysis.fortran.symbols import Symbol
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Assign, Piece, Variable, Verbatim, call, found, lines
from s2s.rewrites.array_code.declaring import renamed
from s2s.rewrites.array_code.device.kernels import device
from s2s.rewrites.array_code.spelling import typed
from s2s.rewrites.array_code.variables import NewVariables


@dataclass(frozen=True)
class StandIn:
    name: str  # of a variable or a component, as the user wrote it
    symbol: Symbol
    copied_in: bool = True
    copied_out: bool = False


def with_stand_ins(kernels: Piece, stand_ins: Iterable[StandIn], variables: NewVariables) -> Piece:
    """An array gets an associate name, and a scalar a copy."""
    names, before, after = [], [], []
    for each in stand_ins:
        symbol, old = each.symbol, Verbatim(each.name)
        assert symbol.type
        _require_renamable(
            each.name, symbol, "".join(node.text for node in found(Verbatim, kernels))
        )
        if symbol.rank:
            new = Variable(variables.names.name(symbol.name, each.name))
            names.append((new, old))
        else:
            new = variables.private(symbol.name, typed(symbol.type.base, call("kind", old))).text
            before += [Assign(new, old)] * each.copied_in
            after += [Assign(old, new)] * each.copied_out
        kernels = renamed(kernels, each.name, new.name)
    return lines(*before, device.associated(names, kernels), *after)


def _require_renamable(name: str, symbol: Symbol, text: str) -> None:
    if symbol.is_assumed_size:
        raise Refusal(f"`{name}` has an assumed size, and cannot be mapped on its own")
    if re.search(rf"(?i)\b(?:present|allocated|associated)\s*\(\s*{re.escape(name)}\s*[,)]", text):
        raise Refusal(f"it asks whether `{name}` exists")
    if not symbol.rank and re.search(rf"(?i),\s*{re.escape(name)}\s*=[^=()]*[,(]", text):
        raise Refusal(f"`{name}` may also be the index of an implied DO")
