"""Turn a route into edits, in either language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from s2s.analysis.callgraph import Kernel
from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.model import Construct, Function, Span, Statement
from s2s.analysis.openmp.sharing import needs_shared
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.analysis.visibility import out_of_reach
from s2s.emit import common
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import scope_at
from s2s.parsers.source import family
from s2s.rewrites.call_chain.c import calls as c_calls
from s2s.rewrites.call_chain.c import functions as c_functions
from s2s.rewrites.call_chain.fortran import calls as fortran_calls
from s2s.rewrites.call_chain.fortran import procedures as fortran_procedures
from s2s.rewrites.call_chain.fortran import spelling as fortran_spelling
from s2s.rewrites.call_chain.route import Argument, PassedArray, Route, Spelling


def pass_down(
    route: Route, argument: Argument, shared: Mapping[Kernel, Sequence[str]] | None = None
) -> list[Edit]:
    """All edits but those of `target` and `teams` directives.

    `argument` spells each extra argument of each call. `shared` names the variables that those
    of a kernel mention, so that the constructs around its calls go on sharing them.
    """
    edits = list(_sharing(route, shared or {}))
    for language, functions, calls in (
        ("c", c_functions, c_calls),
        ("fortran", fortran_procedures, fortran_calls),
    ):
        edits += calls.edits(
            route, [s for s in route.sites if family(s.caller.language) == language], argument
        )
        own = {
            f: list(functions.edits(route, f))
            for f in route.functions
            if family(f.language) == language
        }
        _require_includers_agree(own)
        edits += (edit for each in own.values() for edit in each)
    return Editor(route.project).merged(edits)


def spell_type(
    project: Project, array: PassedArray, at: Function, offset: int | None = None
) -> Spelling:
    """The type of the array's elements, as `at` has to write it."""
    if at.language == "fortran":
        return fortran_spelling.Speller(
            project, array.owner, _place(project, at, offset)
        ).element_type(array)
    return spell_constant(project, array.variable.type.element.spelling, array.owner, at, offset)


def spell_constant(
    project: Project, text: str, function: Function, at: Function, offset: int | None = None
) -> Spelling:
    """An expression of `function` over constants and globals, as `at` has to write it."""
    if at.language == "fortran":
        return fortran_spelling.Speller(project, function, _place(project, at, offset)).expression(
            text
        )
    end = Span(function.span.source, function.span.end, function.span.end)
    if name := out_of_reach(project, text, function, end, at, offset):
        cause = f"`{name}` does not mean the same in `{at.name}` as in `{function.name}`"
        raise Refusal(cause, "define it in a header that both include", function.header)
    return Spelling(text)


def _place(project: Project, function: Function, offset: int | None) -> Function | Scope:
    return function if offset is None else scope_at(project, function.span, offset)


def _sharing(route: Route, shared: Mapping[Kernel, Sequence[str]]) -> Iterator[Edit]:
    wanted: dict[Construct, dict[str, None]] = defaultdict(dict)
    for function, statement, names in _mentions(route, shared):
        for construct in function.constructs_around(statement):
            if construct.words[0] in ("target", "teams"):
                break
            if needs_shared(construct):
                listed = {item.text for item in construct.items("shared")}
                wanted[construct] |= dict.fromkeys(each for each in names if each not in listed)
    for construct, missing in wanted.items():
        if missing:
            yield Editor(route.project).add_clause(construct, common.shared(missing))


def _mentions(
    route: Route, shared: Mapping[Kernel, Sequence[str]]
) -> Iterator[tuple[Function, Statement, Sequence[str]]]:
    """The statements that will name something new."""
    for site in route.sites:
        names = shared.get(site.kernel, ()) if site.kernel else route.parameters(site.caller)
        yield site.caller, site.statement, names
    for array in route.arrays:
        yield array.owner, array.statement, [route.local_name(array.owner, array)]


def _require_includers_agree(edits: Mapping[Function, Sequence[Edit]]) -> None:
    """A function in a header is there once for each file that includes it."""
    seen: dict[Span, set[Edit]] = {}
    for function, found in edits.items():
        span = function.span
        own = {each for each in found if each.path == span.path and each.start > span.start}
        if seen.setdefault(span, own) != own:
            cause = f"the files that include `{function.name}` need it changed in different ways"
            raise Refusal(cause, "define it once, in a source file", function.header)
