"""Declare what generated code adds: once in its procedure, or else in a `block` around it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.code import (
    Call,
    Import,
    Joined,
    Piece,
    Printer,
    Variable,
    Verbatim,
    call,
    changed,
    found,
    lines,
    printed,
    total,
)
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit, joined_at_semicolons
from s2s.emit.fortran import end_of_specification
from s2s.emit.layout import untouched, verbatim
from s2s.parsers.brackets import STRING
from s2s.parsers.conditionals import Arms, common_arms
from s2s.parsers.fortran.constructs import lenient_directive
from s2s.parsers.fortran.units import PROCEDURES
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import LONG, host, subscripted
from s2s.rewrites.array_code.variables import Names, variables_in

_KEPT = ("private", "shared", "array")  # the roles of variables that hold a value between steps
_LONGEST_NAME = 31


class Home(Names):
    """A procedure, with the short names that are free in it and the declarations that it gains."""

    scope: Scope

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.unit.file.source, scope)
        self._variables: dict[Variable, bool] = {}  # whether each is threadprivate
        self._arms: dict[Variable, Arms] = {}  # of `#if`, outside which it would be unused

    @cached_property
    def saves_all(self) -> bool:
        return any(place.statement.text.lower() == "save" for place in self.scope.unit.body)

    @cached_property
    def bars_threadprivate(self) -> bool:
        directives = (lenient_directive(place.statement) for place in self.scope.unit.body)
        is_pure = bool(self.scope.procedure and self.scope.procedure.pure)
        return is_pure or any(each and each.name == "declare target" for each in directives)

    def adopt(self, text: Piece, region: Region, *, threadprivate: bool) -> Piece:
        """Take on the variables of some code, and give the code as it is to stand here."""
        needed = _needed(text)
        self._variables |= {each: threadprivate and each.role in _KEPT for each in needed}
        last = end_of_specification(self.scope)
        arms = last and region.file.conditionals.to_repeat(region.first.start, last.end)
        for each in [*needed, *[LONG] * (LONG in found(Variable, text))]:
            self._arms[each] = common_arms(arms or (), self._arms.get(each, arms or ()))
        return _with_kind(text, self) if LONG in self._arms else text

    def edits(self) -> list[Edit]:
        variables = sorted(self._variables, key=lambda each: (each.role != "index", each.name))
        texts = []
        for arms in sorted(dict.fromkeys(self._arms.values()), key=len):
            group = [each for each in variables if self._arms[each] == arms]
            own = [each for each in group if self._variables[each]]
            saved = () if self.saves_all else own
            text = lines(
                _declarations(group, self, self._arms.get(LONG) == arms, saved), host.own(own)
            )
            if code := finished(text, self.scope):
                texts.append(common.under([e.opening for e in arms], f"{code}\n", untouched))
        uses = _imports(variables)
        editor = Editor(self.scope.project)
        edits = editor.need_declaration(self.scope.unit, "".join(texts).rstrip("\n"), uses)
        return joined_at_semicolons(self.scope.unit.file.source, edits)

    def _fresh(self, stem: str) -> str:
        name = next(each for each in _variants(stem) if not self._is_taken(each))
        is_unsure = self.scope.unseen_text() or self.scope.unseen_module(name)
        return super()._fresh(stem) if is_unsure or len(name) > _LONGEST_NAME else name

    def _is_taken(self, name: str) -> bool:
        if name in self._words or name in self._given.values():
            return True
        # Where the answer is not known, no name at all would be free.
        return not self.scope.unseen_text() and not self.scope.is_intrinsic(name)

    @cached_property
    def _words(self) -> set[str]:
        """Also those of contained procedures, whose undeclared variables would change."""
        unit = self.scope.unit
        places = [place for each in unit.walk() for place in (*each.headers, *each.body)]
        texts = [place.statement.text for place in places]
        texts += [each.text for each in unit.file.statements if each.kind == "cpp"]
        texts += [each.name for each in unit.outwards()]
        return set(re.findall(r"[a-z]\w*", " ".join(texts).lower()))


def _variants(stem: str) -> Iterator[str]:
    yield stem
    if len(stem) == 1:
        yield stem * 2
    yield from (f"{stem}{number}" for number in count(2))


class Homes(dict[object, Home]):
    """Those of one file."""

    def of(self, region: Region) -> Home | None:
        """None if declarations cannot be added to the procedure, or it is in another file."""
        if region.project.is_spliced(region.file.source.path, region.first.start):
            return None
        try:
            units = region.scope_at(region.first).unit.outwards()
            unit = next(each for each in units if each.kind in (*PROCEDURES, "program"))
            scope = region.project.analysis(FortranProgram).scope_of(unit)
            end_of_specification(scope)
        except (Refusal, StopIteration):
            return None
        ends = [each.file for each in (*unit.headers, unit.end) if each]
        if not unit.end or any(each is not region.file for each in ends):
            return None
        if unit not in self:
            self[unit] = Home(scope)
        return self[unit]

    def edits(self) -> list[Edit]:
        return [edit for home in self.values() for edit in home.edits()]


def in_block(region: Region, names: Names, body: Piece, imports: Sequence[Piece] = ()) -> Piece:
    """There the intrinsics that it calls can be declared as such, whatever hides them outside."""
    variables = _needed(body)
    hidden = hidden_intrinsics(region, body)
    for name in hidden:
        if any(mentions(each.text, name) for each in (region.first, *region.body)):
            cause = f"it uses the program's own `{name}`, and needs the intrinsic of that name"
            raise Refusal(cause, "rename the program's")
    if not (variables or hidden or LONG in found(Variable, body)):
        return body
    declarations = _declarations(variables, names, LONG in found(Variable, body), ())
    uses = lines(*imports, *_imports(variables))
    return host.block(uses, hidden, declarations, _with_kind(body, names))


def _needed(text: Piece) -> list[Variable]:
    """Those to declare, each after any that its type names."""
    roles = ("index", "import", *_KEPT)
    both = ((*variables_in(each.type, *roles), each) for each in variables_in(text, *roles))
    return [*dict.fromkeys(each for pair in both for each in pair)]


def _imports(variables: Iterable[Variable]) -> list[Piece]:
    wanted = [each for each in variables if each.role == "import"]
    omp = [each for each in wanted if str(each.type).startswith("omp_")]
    others = (Import("iso_c_binding", each.type, each) for each in wanted if each not in omp)
    names = [each if each.name == each.type else Joined((each, " => ", each.type)) for each in omp]
    return [*others, *([host.import_omp(names)] if omp else [])]


def _declarations(
    variables: Sequence[Variable], names: Names, needs_kind: bool, saved: Sequence[Variable]
) -> Piece:
    groups: dict[tuple[Piece, bool], list[tuple[Variable, Piece]]] = {}
    for each in (each for each in variables if each.role != "import"):
        groups.setdefault((each.type, each in saved), []).append((each, each.shape))
    text = lines(*(host.declare(*key, group) for key, group in groups.items()))
    kind = call("selected_int_kind", 18)
    if needs_kind:
        return _with_kind(lines(host.declare_kind(LONG, kind), text), names)
    return changed(text, lambda node: kind if node == LONG else node)


def _with_kind(text: Piece, names: Names) -> Piece:
    named = replace(LONG, name=names.name("ik"), role="")
    return changed(text, lambda node: named if node == LONG else node)


def hidden_intrinsics(region: Region, text: Piece) -> list[str]:
    """Those that some code or its declarations call, and that the program has taken the name of."""
    printer = Printer()
    variables, names = _needed(text), Names(region.file.source)
    printer.text(lines(text, _declarations(variables, names, LONG in found(Variable, text), ())))
    return sorted(filter(region.hides, printer.called))


def without_size(text: Piece) -> Piece:
    """For the many programs that have a variable of that name."""

    def by_bounds(node: Piece) -> Piece:
        if not (isinstance(node, Call) and node.name == "size"):
            return node
        ends = [(call("ubound", *node.arguments), 1), (call("lbound", *node.arguments), -1)]
        return subscripted("", [total(ends, 1)])

    return changed(text, by_bounds)


def finished(text: Piece, scope: Scope | None) -> str:
    """Printed, with intrinsics in a letter case that no macro has, such as `MIN(a, b)`."""

    def spelled(name: str) -> str:
        if not scope or not (scope.macros(name) or scope.macros(name.upper())):
            return name
        spellings = (name, name.upper(), name.title())
        return verbatim(next((each for each in spellings if not scope.macros(each)), name))

    try:
        return Printer(spelled=spelled).text(text)
    except Unresolved:
        return printed(text)


def renamed(text: Piece, name: str, new: str) -> Piece:
    """With a variable, or a component such as `u%f`, called `new` in the user's expressions."""

    def rename(node: Piece) -> Piece:
        if isinstance(node, Verbatim) and mentions(node.text, name):
            return Verbatim(_renamed(node.text, name, new))
        return node

    return changed(text, rename)


def mentions(text: str, name: str) -> bool:
    return _renamed(text, name, "") != text


def _renamed(text: str, name: str, new: str) -> str:
    """Not in strings, comments, operators and numbers, nor as a component or a keyword."""
    other = rf"{STRING}|!.*|\.[a-z]+\.|\b\d+\.[edq]\d*|%\s*\w+|[(,]\s*\w+\s*=(?!=)"
    own = r"\s*%\s*".join(re.escape(part.strip()) for part in name.split("%"))
    return re.sub(rf"(?i)({other})|\b{own}\b", lambda match: match[1] or new, text)
