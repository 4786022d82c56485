"""The clauses of a Fortran OpenMP directive, with their names resolved."""

from __future__ import annotations

from contextlib import suppress

from s2s.analysis import model
from s2s.analysis.fortran.model.expressions import Expressions
from s2s.analysis.fortran.model.naming import span_of
from s2s.analysis.fortran.symbols import Unresolved
from s2s.parsers.brackets import split_top
from s2s.parsers.directives import Clause, Directive
from s2s.parsers.fortran.expressions import parse_expression
from s2s.parsers.fortran.syntax import FortranSyntaxError

_OF_KEYWORDS = {
    *("at", "atomic_default_mem_order", "bind", "default", "defaultmap", "device_type", "fail"),
    *("order", "proc_bind", "severity", "absent", "contains", "match", "initializer"),
}
_LED_BY_KEYWORD = ("schedule", "dist_schedule")
_WITH_EXTRAS = ("linear", "aligned", "num_teams")
_TAKE_LISTS = ("allocate", "declare target", "depobj", "flush", "groupprivate", "threadprivate")


def clauses_of(directive: Directive, expressions: Expressions) -> tuple[model.Clause, ...]:
    clauses = [_clause(each, directive, expressions) for each in directive.clauses]
    if directive.argument is not None:
        texts, text = split_top(directive.argument), f"({directive.argument})"
        if directive.name in _TAKE_LISTS:
            own = model.Clause("", items=_items(texts, directive.text, 0, expressions), text=text)
        else:
            own = model.Clause("", words=tuple(map(str.lower, texts)), text=text)
        clauses.insert(0, own)
    return tuple(clauses)


def _clause(clause: Clause, directive: Directive, expressions: Expressions) -> model.Clause:
    items, words, extras = list(clause.items), [], []
    is_source = clause.name == "depend" and (clause.argument or "").lower() == "source"
    if clause.name in _OF_KEYWORDS or is_source:
        items, words = [], items
    elif clause.name in _LED_BY_KEYWORD:
        items, words, extras = [], items[:1], items[1:]
    elif clause.name in _WITH_EXTRAS:
        extras = [each for each in clause.modifiers if each not in ("val", "ref", "uval")]
        extras = [
            each.removeprefix("step") for each in extras if each.startswith("step(")
        ] or extras
    place, text = expressions.place, directive.text[: clause.end]
    return model.Clause(
        clause.name,
        clause.modifiers,
        _items(items, text, clause.start + len(clause.name), expressions),
        tuple(map(str.lower, words)),
        _items(extras, text, clause.start + len(clause.name), expressions),
        clause.text,
        span_of(place, (clause.start, clause.end)) if place else None,
    )


def _items(
    items: list[str], text: str, after: int, expressions: Expressions
) -> tuple[model.Expr, ...]:
    """Each item is looked for in `text`, from the end, to give it its span."""
    found: list[model.Expr] = []
    end = len(text)
    for item in reversed(items):
        start = text.lower().rfind(item.lower(), after, end)
        end = start + len(item)
        try:
            found.append(expressions.of(parse_expression(text, start, end)))
        except FortranSyntaxError:
            unknown = model.Unknown(expressions.mentions(item), text=item)
            found += _common_block(item, expressions)[::-1] or [unknown]
        end = start
    return tuple(reversed(found))


def _common_block(item: str, expressions: Expressions) -> tuple[model.Expr, ...]:
    name, scope = item.strip("/ ").lower(), expressions.scope
    if item.startswith("/"):
        with suppress(Unresolved):
            members = [each.name for each in scope.symbols() if each.common == name]
            return expressions.mentions(" ".join(members))
    return ()
