"""The names that ASSOCIATE, SELECT TYPE, SELECT RANK and DO CONCURRENT bring in."""

from __future__ import annotations

import re
from dataclasses import replace

from s2s.analysis.fortran.specs import expression_or_none, type_of, value_of
from s2s.analysis.fortran.symbols import Scope, Symbol, Type, Unresolved
from s2s.analysis.fortran.table import Table
from s2s.parsers.conditions import Setting
from s2s.parsers.fortran.declarations import Dimension
from s2s.parsers.fortran.declarations_reader import read_type
from s2s.parsers.fortran.outline import GROUP, inside, outline, split, squeezed
from s2s.parsers.fortran.syntax import Name
from s2s.parsers.fortran.units import ScopingUnit, StatementPlace

_UNKNOWN_BOUNDS = Dimension("deferred", known=False)


def construct_names(unit: ScopingUnit) -> list[str]:
    return [name for header in _headers(unit) for name in _introduced(unit, header)]


def construct_symbol(table: Table, name: str, setting: Setting) -> Symbol | None:
    for header in _headers(table.unit):
        text = _introduced(table.unit, header).get(name)
        if text is not None and table.keeps(header, setting):
            if (name, header) not in table.symbols:
                make = _loop_variable if table.unit.kind == "do concurrent" else _associate_name
                table.symbols[name, header] = make(name, text, table.scope_at(header))
            return table.symbols[name, header]
    return None


def _headers(unit: ScopingUnit) -> list[StatementPlace]:
    if unit.kind == "guard" and unit.parent:
        return unit.parent.headers
    return unit.headers if unit.kind in ("associate", "do concurrent") else []


def _groups(header: StatementPlace) -> list[tuple[str, str]]:
    """Each `word(text)` of a statement."""
    text = header.statement.text
    matches = re.finditer(rf"(\w*)\s*({GROUP})", outline(text))
    return [(match[1], inside(text, match, 2) or "") for match in matches]


def _introduced(unit: ScopingUnit, header: StatementPlace) -> dict[str, str]:
    """Each name with its selector, or in a loop with its type ("" if it has the outer one's)."""
    (_, first), *others = _groups(header)
    if unit.kind != "do concurrent":
        pairs = [split(item, "=>") for item in split(first)]
        return {squeezed(pair[0]).lower(): pair[-1] for pair in pairs if pair}
    spec, indices = first.split("::", 1) if "::" in outline(first) else ("", first)
    matches = (re.match(r"(\w+)\s*=(?!=)", item) for item in split(indices))
    names = {match[1].lower(): spec for match in matches if match}
    local = (text for word, text in others if word in ("local", "local_init"))
    return names | {name.lower(): "" for text in local for name in split(text)}


def _loop_variable(name: str, spec: str, scope: Scope) -> Symbol:
    if spec or not scope.host:
        return Symbol(name, "variable", scope, type_of(read_type(spec), scope))
    outer = scope.host.lookup(name)
    attributes = outer.attributes & {"pointer", "target", "contiguous", "volatile"}
    dimensions = tuple(Dimension(each.form, known=False) for each in outer.dimensions)
    return Symbol(name, "variable", scope, outer.type, dimensions, attributes)


def _associate_name(name: str, text: str, scope: Scope) -> Symbol:
    selector, host = expression_or_none(text), scope.host
    if not selector or not host:
        raise Unresolved(f"the selector of `{name}` is not understood", "simplify it")
    symbol = Symbol(name, "variable", scope, storage="associate", selector=selector)
    guard = scope.unit.headers[0] if scope.unit.kind == "guard" else None
    choice = next((text.strip() for _, text in _groups(guard)), None) if guard else None
    if host.unit.kind == "select rank" and guard and isinstance(selector, Name):
        return _with_rank(symbol, host.lookup(selector.name), choice)
    value = host.describe(selector)
    chosen: Type = value.type
    if guard and choice:
        polymorphic = guard.statement.text.lower().startswith("class")
        chosen = type_of(replace(read_type(choice), polymorphic=polymorphic), host)
    return replace(symbol, type=chosen, dimensions=(_UNKNOWN_BOUNDS,) * value.rank)


def _with_rank(symbol: Symbol, selected: Symbol, choice: str | None) -> Symbol:
    dimensions = selected.dimensions
    if choice == "*":
        dimensions = (Dimension("assumed size"),)
    elif choice and (rank := value_of(choice, selected.scope)) is not None:
        dimensions = (_UNKNOWN_BOUNDS,) * min(rank, 15)
    attributes = selected.attributes & {"allocatable", "pointer", "target"}
    return replace(symbol, type=selected.type, dimensions=dimensions, attributes=attributes)
