"""Find the calls that lead from kernels to arrays, and check that all of them can change."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from s2s.analysis.aliasing import Place
from s2s.analysis.callgraph import CallGraph, CallSite, Kernel
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.model import Construct, Function, Span, Unit, Variable
from s2s.analysis.openmp.clauses import COPYING
from s2s.analysis.openmp.sharing import has_copies, is_declared_in
from s2s.analysis.procedure_names import ProcedureNames
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.parsers.conditionals import conditionals, imply, is_balanced
from s2s.parsers.source import SourceError
from s2s.rewrites.call_chain.route import Names, PassedArray, Route


def find_route(
    project: Project,
    arrays: Sequence[PassedArray],
    kernels: Iterable[Kernel],
    names: Names,
    integers: Mapping[Function, Collection[str]] | None = None,
    clones: bool = False,
) -> Route:
    """Each of `kernels` supplies all of `arrays` that it reaches, and the `integers` that
    each function asks for."""
    graph = project.analysis(CallGraph)
    loads = _loads(graph, arrays, kernels)
    sites = tuple(
        site
        for holder in loads
        for site in graph.sites(holder)
        if (site.kernel or site.caller) == holder and any(f in loads for f in site.callees)
    )
    functions = [each for each in loads if isinstance(each, Function)]
    entries = _entries(project, functions, set(sites), clones)
    asked = integers or {}
    passed = {
        each: tuple(
            sorted({name for f in (each, *graph.reached(each)) for name in asked.get(f, ())})
        )
        for each in functions
    }
    route = Route(project, names, tuple(arrays), loads, sites, entries, passed, clones)
    for array in arrays:
        _require_one_activation(graph, array)
        _require_uncopied(array)
    for holder, carried in loads.items():
        span = holder.construct.pragma if isinstance(holder, Kernel) else holder.header
        _require_editable(project, span)
        _require_one_language(holder, span, carried)
        _require_distinct(route, holder)
    for function in functions:
        _require_own_file(project, function)
        _require_all_callers_seen(project, function, loads[function])
        if clones and function in entries:
            _require_no_statics(project, function)
    for site in sites:
        _require_plain_call(site)
    return route


def holders_of(graph: CallGraph, starts: Iterable[Kernel | Function]) -> list[Kernel | Function]:
    """Those, and all that they reach."""
    found: list[Kernel | Function] = []
    for start in starts:
        found += [start, *graph.reached(start)]
    return list(dict.fromkeys(found))


def _loads(
    graph: CallGraph, arrays: Sequence[PassedArray], kernels: Iterable[Kernel]
) -> dict[Kernel | Function, tuple[PassedArray, ...]]:
    loads, owned = {}, defaultdict(list)
    for number, array in enumerate(arrays):
        owned[array.owner].append(number)
    for holder in holders_of(graph, [*kernels, *owned]):
        below = {holder, *graph.reached(holder)}
        if numbers := [n for f in below if isinstance(f, Function) for n in owned.get(f, ())]:
            loads[holder] = tuple(arrays[number] for number in sorted(numbers))
    return loads


def _entries(
    project: Project, functions: Sequence[Function], sites: Collection[CallSite], clones: bool
) -> frozenset[Function]:
    graph = project.analysis(CallGraph)
    entries = {each for each in functions if _has_other_users(project, each, sites)}
    if clones:  # a copy still makes the original's calls
        entries |= {each for entry in entries for each in graph.reached(entry)} & set(functions)
    return frozenset(entries)


def _has_other_users(project: Project, function: Function, sites: Collection[CallSite]) -> bool:
    graph = project.analysis(CallGraph)
    is_included = project.analysis(Program).is_included(function)
    if function.public or is_included or graph.address_taken(function):
        return True
    if project.analysis(ProcedureNames).is_listed(function):
        return True
    return _is_named_in_other_builds(project, function) or any(
        site not in sites or (site.kernel and not is_balanced(site.kernel.construct.span))
        for site in graph.callers(function)
    )


def _is_named_in_other_builds(project: Project, function: Function) -> bool:
    """Whether a body with `#if` in it has the name more often than it has calls in sight."""
    unit = project.analysis(Program).unit_of(function)
    calls = Counter(site.caller for site in project.analysis(CallGraph).callers(function))
    counts = project.analysis(_Words).under_conditionals(unit)[function.name.lower()]
    return any(count > calls[body] for body, count in counts.items())


class _Words:
    """Where a function may be named other than by a call in the model."""

    def __init__(self, project: Project) -> None:
        self.under_conditionals = cache(self._under_conditionals)

    @staticmethod
    def _under_conditionals(unit: Unit) -> dict[str, Counter[Function]]:
        found: dict[str, Counter[Function]] = defaultdict(Counter)
        for function in unit.functions:
            if conditionals(function.span.source).has_any_in(function.span):
                for word in re.findall(r"\w+", function.body.span.text.lower()):
                    found[word][function] += 1
        return found


def _require_one_activation(graph: CallGraph, array: PassedArray) -> None:
    if not array.is_static and graph.is_recursive(array.owner):
        cause = f"`{array.owner.name}` is recursive, and each call needs a copy of its own"
        raise Refusal(cause, "move the array to a function that does not recurse", array.span)


def _require_uncopied(array: PassedArray) -> None:
    """A task would copy the pointer or the dummy where it used to copy or share the array."""
    variable = moved = array.variable
    if array.owner.language == "fortran" and array.is_static:
        moved = replace(variable, storage="parameter")
    for statement in array.owner.statements_naming(variable):
        for construct in array.owner.constructs_around(statement):
            is_listed = variable in construct.listed("shared", *COPYING)
            if is_listed or is_declared_in(variable, construct):
                break
            if "target" in construct.words or has_copies(moved, construct, array.owner):
                cause = f"the sharing of `{variable.name}` in this `{construct.name}` is implicit"
                raise Refusal(cause, "list it in `shared` if it is shared", construct.pragma)


def _require_editable(project: Project, span: Span) -> None:
    if span.path not in project.sources:
        cause = f"{span.path.name} has to change too, but is not among the files to rewrite"
        raise Refusal(cause, "name it among the paths, or add it to the CMake target", span)


def _require_own_file(project: Project, function: Function) -> None:
    """The new procedure has to be declared by the module or host, in another file."""
    is_included = project.analysis(Program).is_included(function)
    if function.language == "fortran" and is_included and (function.module or function.host):
        cause = f"`{function.name}` comes from an included file"
        raise Refusal(cause, "move it to the file that includes it", function.header)


def _require_one_language(
    holder: Kernel | Function, span: Span, arrays: Sequence[PassedArray]
) -> None:
    function = holder.function if isinstance(holder, Kernel) else holder
    for language in {array.owner.language for array in arrays} - {function.language}:
        names = sorted(each.capitalize() for each in (language, function.language))
        raise Refusal(
            f"the calls cross between {' and '.join(names)}", "pass the array by hand", span
        )


def _require_distinct(route: Route, holder: Kernel | Function) -> None:
    arrays = route.carried(holder)
    names = [
        route.local_name(holder, e) if isinstance(holder, Function) else e.name for e in arrays
    ]
    counts = Counter(names)
    for array, name in zip(arrays, names, strict=True):
        if counts[name] > 1:
            cause = f"one kernel reaches the copies of `{array.owner.name}` in several files"
            raise Refusal(cause, "define it once, in a source file", array.span)


def _require_all_callers_seen(
    project: Project, function: Function, arrays: Sequence[PassedArray]
) -> None:
    """A call out of sight goes to the entry. That is right, unless it should share an array."""
    program = project.analysis(Program)
    for span in program.unseen_mentions(function):
        if any(each.is_static for each in arrays) or not _is_in_a_body(program, span):
            cause = f"`{function.name}` is named in text that s2s cannot follow"
            raise Refusal(cause, "if that is an `#if`, settle it with -D, -U or -p", span)


def _is_in_a_body(program: Program, span: Span) -> bool:
    with suppress(SourceError):
        functions = program.functions(span.source) if span.source.language else ()
        return any(each.span.contains(span) and each.body.span.contains(span) for each in functions)
    return False


def _require_no_statics(project: Project, function: Function) -> None:
    for variable in function.variables:
        if variable.storage == "static" and not _is_table(project, function, variable):
            cause = f"`{function.name}` would be cloned, and with it the static `{variable.name}`"
            span = variable.name_span or function.header
            raise Refusal(cause, "make that a constant, or move it out of the function", span)


def _is_table(project: Project, function: Function, variable: Variable) -> bool:
    """It keeps its first value. In C, a pointer to it could leave the function."""
    if function.language != "fortran" or "target" in variable.attributes:
        return "const" in variable.type.element.qualifiers
    effects, body = project.analysis(EffectAnalysis), function.body
    return not effects.may_change(body, [Place(variable)], function, body)


def _require_plain_call(site: CallSite) -> None:
    span, name = site.statement.span, site.callees[0].name
    if site.call is None or isinstance(site.statement, Construct):
        raise Refusal(f"s2s cannot edit this use of `{name}`", "make it a plain call", span)
    # What the callee's arrays need is written further up, and may be under the call's `#if` too.
    # Only of a Fortran module's procedure is it known whether every build has it.
    above = site.kernel.construct.arms if site.kernel else site.caller.arms
    is_optional = not imply(above, site.statement.arms)
    in_module = site.caller.language == "fortran" and site.callees[0].module
    if site.statement.uncertain or (is_optional and not in_module):
        cause = f"this call of `{name}` depends on the preprocessor"
        raise Refusal(cause, "settle its macros with -D, -U or -p", span)
    if not site.indirect and len(site.callees) > 1:
        cause = f"`{name}` has several definitions"
        raise Refusal(cause, "rewrite one program at a time", span)
