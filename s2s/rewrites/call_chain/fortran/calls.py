"""Pass the storage at each call in Fortran, and make the variant known to the caller."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from s2s.analysis.callgraph import CallSite
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Procedure
from s2s.analysis.model import Declaration, Function, Loop
from s2s.analysis.refusal import Refusal
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import (
    dressed,
    require_always_declared,
    resolving,
    scope_at,
    scope_of,
    span_of,
    statement_at,
)
from s2s.emit.layout import verbatim
from s2s.parsers.brackets import STRING, splice
from s2s.parsers.fortran.syntax import FortranFile, Statement
from s2s.rewrites.call_chain.fortran import spell
from s2s.rewrites.call_chain.fortran.modules import export, lies_in, module_of
from s2s.rewrites.call_chain.fortran.procedures import interface
from s2s.rewrites.call_chain.fortran.spelling import Speller
from s2s.rewrites.call_chain.route import Argument, Route, actual_arguments


def edits(route: Route, sites: Sequence[CallSite], argument: Argument) -> Iterator[Edit]:
    by_statement: dict[tuple[FortranFile, Statement], list[CallSite]] = defaultdict(list)
    for site in sites:
        _require_plain(site)
        _require_callee_in_every_build(route, site)
        assert site.call
        place = statement_at(route.project, site.call.span or site.statement.span)
        by_statement[place].append(site)
        if site.callees[0] in route.entries:
            with resolving(site.statement.span):
                yield from _made_known(route, site, _described(route, site, *place))
    texts = {
        place: _changed(route, place[1].text, by_statement[place], argument)
        for place in by_statement
    }
    editor = Editor(route.project)
    for file, run in _runs(texts):
        span = span_of(file, run[0], run[-1])
        if len(run) == 1:
            yield editor.replace(span, texts[file, run[0]])
        else:
            yield editor.replace_all(span, "".join(dressed(file, e, texts[file, e]) for e in run))


def _runs(
    places: Iterable[tuple[FortranFile, Statement]],
) -> list[tuple[FortranFile, list[Statement]]]:
    """Neighbours that share a line are replaced together, as each would take the `;` between."""
    runs: list[tuple[FortranFile, list[Statement]]] = []
    for file, statement in sorted(places, key=lambda each: (each[0].source.path, each[1].index)):
        last = runs[-1][1][-1] if runs and runs[-1][0] is file else None
        if last and file.source.text[last.end : statement.start].strip(" \t") == ";":
            runs[-1][1].append(statement)
        else:
            runs.append((file, [statement]))
    return runs


def _changed(route: Route, text: str, sites: Sequence[CallSite], argument: Argument) -> str:
    names = dict.fromkeys(map(_written_name, sites))
    groups = ([each for each in sites if _written_name(each) == name] for name in names)
    changes = [change for group in groups for change in _passing(route, text, group, argument)]
    return verbatim(splice(text, 0, len(text), changes))


def _written_name(site: CallSite) -> str:
    """It may be a generic name, or one given in a `use` statement."""
    assert site.call
    return site.call.callee.text.lower()


def _passing(
    route: Route, text: str, sites: Sequence[CallSite], argument: Argument
) -> Iterator[tuple[int, int, str]]:
    """The start of each of the calls, up to its first argument, and its new text."""
    site, name = sites[0], _written_name(sites[0])
    (callee,) = site.callees
    extra = ", ".join(actual_arguments(route, site, callee, argument))
    pattern = rf"{STRING}|(?<![\w%])(?P<name>{re.escape(name)})\s*(?:$|\(\s*(?P<empty>\))?)"
    calls = [each for each in re.finditer(pattern, text, re.IGNORECASE) if each["name"]]
    if len(calls) != len(sites) or any(each.callees != site.callees for each in sites):
        cause = f"s2s cannot single out the call of `{callee.name}` here"
        raise Refusal(cause, "call it by name, in a statement of its own", site.statement.span)
    for each in calls:
        is_open = "(" in each[0] and not each["empty"]
        yield (*each.span(), f"{route.variant_name(callee)}({extra}{', ' if is_open else ')'}")


def _require_plain(site: CallSite) -> None:
    callee, span = site.callees[0], site.statement.span
    assert site.call
    if site.indirect or not _written_name(site).isidentifier():
        cause = f"`{callee.name}` is called through a pointer, a dummy argument or a binding"
        raise Refusal(cause, "call it by name", span)
    if span.path != site.caller.span.path or site.statement.from_macro:
        raise Refusal(
            f"a macro or an included file calls `{callee.name}`", "write the call out", span
        )
    loops = (
        e for e in (site.statement, *site.caller.ancestors(site.statement)) if isinstance(e, Loop)
    )
    if isinstance(site.statement, Declaration) or any(each.concurrent for each in loops):
        cause = f"`{callee.name}` has to be pure here, and could not write to an array passed in"
        raise Refusal(cause, "call it from an ordinary statement or loop", span)
    if "elemental" in callee.attributes and any(
        a.type.kind == "array" for a in site.call.arguments
    ):
        raise Refusal(f"the elemental `{callee.name}` is applied to arrays", "write the loop", span)


def _require_callee_in_every_build(route: Route, site: CallSite) -> None:
    """Those above name its arrays' types and modules, also in builds that leave the call out."""
    project, span = route.project, site.statement.span
    pragma = site.kernel and site.kernel.construct.pragma
    with resolving(span):
        scope = scope_at(project, pragma) if pragma else scope_of(project, site.caller)
        require_always_declared(scope, _written_name(site), span)


def _described(
    route: Route, site: CallSite, file: FortranFile, statement: Statement
) -> Procedure | None:
    """The definition or interface body that the caller sees; None for an implicit interface."""
    scope = route.project.analysis(FortranProgram).scope_at(file, statement)
    symbol = scope.find(_written_name(site))
    known = symbol.procedures if symbol else ()
    return next((each for each in known if each.name == site.callees[0].name), None)


def _made_known(route: Route, site: CallSite, described: Procedure | None) -> Iterator[Edit]:
    project, caller, (callee,) = route.project, site.caller, site.callees
    name = route.variant_name(callee)
    own = scope_of(project, callee).unit
    if not own.parent and (not described or described.has_body):
        if callee.result.kind != "void" and callee is not caller:
            result = Speller(project, callee, caller).result_type()
            lines = spell.external(result.text, name)
            yield from Editor(project).need_declaration(caller, lines, result.uses)
        return
    if not described:
        cause = f"s2s cannot tell how `{callee.name}` is known here"
        raise Refusal(cause, "call it by its own name", site.statement.span)
    if not described.has_body:
        yield _interface(route, callee, described)
    module = module_of(described.scope.unit)
    if module and not lies_in(scope_of(project, caller), module):
        own_lines = (each.statement for each in scope_of(project, caller).unit.body)
        sure = (each.text.lower() for each in own_lines if not (each.branches or each.openmp_only))
        if f"use {module.name}" not in sure:
            require_always_declared(
                scope_of(project, caller), _written_name(site), site.statement.span
            )
            yield from Editor(project).need_import(caller, [spell.use(module.name, name, None)])
        yield from export(project, module, name)


def _interface(route: Route, callee: Function, described: Procedure) -> Edit:
    """A block for the variant, after the one that describes the original."""
    block = described.scope.unit.parent
    assert block
    assert block.header
    assert block.end
    if (
        block.file.source.path not in route.project.sources
        or block.file.source.language != "fortran"
    ):
        cause = f"the interface of `{callee.name}` is in a file that s2s does not rewrite"
        raise Refusal(cause, "put it in a module of the tree", callee.header)
    span = span_of(block.file, block.header.statement, block.end.statement)
    edit = Editor(route.project).after(span, interface(route, callee, described))
    return replace(edit, changes_signature=True)
