"""From Fortran's syntax to the model, for a pass that starts from statements.

Only what is asked for is converted, and it may lie in an included file or under any `#if`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from s2s.analysis import model
from s2s.analysis.accesses import Access
from s2s.analysis.aliasing import Aliasing
from s2s.analysis.fortran.model.clauses import clauses_of
from s2s.analysis.fortran.model.expressions import Expressions, function_name
from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.references import UserCall
from s2s.analysis.fortran.symbols import Scope, Symbol
from s2s.analysis.openmp.sharing import Sharing, sharing
from s2s.analysis.places import ANYWHERE, common_blocks, places
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.summaries import Summaries
from s2s.parsers.fortran.constructs import Construct, lenient_directive
from s2s.parsers.fortran.units import MODULES, PROCEDURES, ScopingUnit
from s2s.parsers.source import Span


class Links:
    """`project.analysis(Links)`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.variables = project.analysis(Variables)
        self.construct = cache(self._construct)
        self.access = cache(self._access)

    def designator(self, path: Sequence[Symbol]) -> model.Expr:
        """A variable with its components, and without subscripts."""
        root, *members = map(self.variables.of, path)
        found: model.Expr = model.Name(root, type=root.type, text=root.name)
        for each in members:
            text = f"{found.text}%{each.name}"
            found = model.Member(found, each.name, each, type=each.type, text=text)
        return found

    def _access(self, path: tuple[Symbol, ...]) -> Access:
        """To all of that. `child%base%x` has the names of `child%x`."""
        names = tuple(self.variables.of(each) for each in path if not each.has("parent"))
        # An associate name for a function's result may stand for what that points to.
        place = max(places(self.designator(path)), key=lambda each: len(each.steps))
        return Access(place, names=names)

    def function(self, scope: Scope) -> model.Function | None:
        """The one that a scope lies in; None if the model leaves that out."""
        unit = _procedure_around(scope.unit)
        *_, outermost = unit.outwards()
        if outermost.file.source.language != "fortran":
            return None
        start = unit.headers[0].statement.start if unit.headers else None
        for function in self._project.analysis(Program).unit(outermost.file.source).functions:
            if function.name == unit.name and start in (None, function.span.start):
                return function
        return None

    def lies_with_others(self, symbol: Symbol, scope: Scope) -> str | None:
        """Why gfortran maps more than this variable when a kernel names it."""
        variable, function = self.variables.of(symbol), self.function(scope)
        if common_blocks(variable):
            return "is in a common block"
        if "equivalence" in variable.attributes:
            return "is in an EQUIVALENCE"
        # In the contained procedure itself, the host's variables are mapped one by one.
        if not variable.in_host or symbol.scope.unit is not _procedure_around(scope.unit):
            return None
        aliasing = self._project.analysis(Aliasing)
        if not function or "host" in aliasing.other_names(variable, function):
            return "is shared with a contained procedure"
        return None

    def sharing(self, symbol: Symbol, construct: Construct, scope: Scope) -> Sharing:
        variable = self.variables.of(symbol)
        _, function = self.surroundings([construct], scope, [variable])
        return sharing(variable, self.construct(construct), function)

    def hidden_reads(self, call: UserCall, scope: Scope) -> tuple[Access, ...]:
        """What a pure function may read besides its arguments."""
        callees = self.callees(call, scope)
        reads = tuple(read for each in callees for read in self._reads_of(each))
        return reads if callees else (Access(ANYWHERE),)

    def has_no_effects(self, call: UserCall, scope: Scope) -> bool:
        """Whether it only computes a value, whatever it is declared as."""
        summaries = [*map(self._project.analysis(Summaries).summary, self.callees(call, scope))]
        return bool(summaries) and not any(e.writes or e.frees or e.events for e in summaries)

    def callees(self, call: UserCall, scope: Scope) -> list[model.Function]:
        """All that it may run; none if one of them is not in sight."""
        program, caller = self._project.analysis(Program), self.function(scope)
        if call.dynamic or not caller:
            return []
        found: list[model.Function] = []
        for candidate in call.candidates:
            callees = program.definitions(function_name(candidate), caller)
            if not callees or any(
                each.language != "fortran" or program.doubt(each, caller) for each in callees
            ):
                return []
            found += callees
        return found

    def _reads_of(self, callee: model.Function) -> Iterator[Access]:
        for place in self._project.analysis(Summaries).summary(callee).reads:
            if not place.root or place.is_indirect:
                yield Access(place)
            elif place.root not in callee.parameters and place.root.storage != "constant":
                yield Access(place, names=(place.root,))

    def _construct(self, construct: Construct) -> model.Construct:
        """With its clauses, and an empty body."""
        file, first = construct.file, construct.first
        scope = self._project.analysis(FortranProgram).scope_at(file, first)
        clauses = clauses_of(construct.directive, Expressions(self.variables, scope))
        pragma = Span(file.source, first.start, first.end)
        whole = Span(file.source, first.start, construct.last.end)
        body = model.Block((), span=whole)
        directive = construct.directive
        return model.Construct(directive.name, directive, clauses, pragma, body, span=whole)

    def surroundings(
        self, nest: Sequence[Construct], scope: Scope, wanted: Iterable[model.Variable]
    ) -> tuple[model.Statement, model.Function]:
        """The body of the last of some nested constructs, in a function that holds only them and
        the declarations of `wanted`: enough to ask how those are shared."""
        own = [*_once_per_call(scope.unit)]
        homes = {each: self.variables.symbol_of(each).scope.unit for each in wanted}
        left = {each for each, home in homes.items() if home in own}
        span = self.construct(nest[-1]).span
        innermost = inner = model.Block((), span=span)
        for construct in reversed(nest):
            inside = {each for each in left if _starts_in(homes[each], construct)}
            left -= inside
            body = model.Block((model.Declaration((*inside,), span=span), inner), span=span)
            inner = model.Block((replace(self.construct(construct), body=body),), span=span)
        whole = model.Block((model.Declaration((*left,), span=span), inner), span=span)
        dummies = tuple(each for each in left if each.storage == "parameter")
        return innermost, model.Function(
            name="",
            key="",
            language="fortran",
            span=span,
            header=span,
            name_span=None,
            parameter_list=None,
            public=False,
            load_signature=lambda: (dummies, model.Type("void")),
            load=lambda: whole,
        )


def _procedure_around(unit: ScopingUnit) -> ScopingUnit:
    return next((each for each in unit.outwards() if each.kind in (*PROCEDURES, "program")), unit)


def _once_per_call(unit: ScopingUnit) -> Iterator[ScopingUnit]:
    """Out to the procedure, and then its host, unless threads of the host's own may call it."""
    for each in unit.outwards():
        if each.kind in (*MODULES, "program"):
            return
        yield each
        if each.kind in PROCEDURES and each.parent and _starts_a_team(each.parent):
            return


def _starts_a_team(host: ScopingUnit) -> bool:
    inside = (place for unit in host.walk() for place in unit.body if host.kind in PROCEDURES)
    directives = (lenient_directive(place.statement) for place in inside)
    return any(each and "parallel" in each.words for each in directives)


def _starts_in(unit: ScopingUnit, construct: Construct) -> bool:
    header = unit.header
    is_here = header is not None and header.file is construct.file
    return bool(header and is_here and header.statement.index > construct.first.index)
