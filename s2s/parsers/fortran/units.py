"""The scoping units of a file, and the constructs that have names of their own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Literal as OneOf
from typing import NamedTuple, cast

from s2s.parsers.conditionals import Arm, Arms
from s2s.parsers.fortran import nesting
from s2s.parsers.fortran.declarations import Header
from s2s.parsers.fortran.declarations_reader import Role, generic_name, role_of
from s2s.parsers.fortran.headers import read_header
from s2s.parsers.fortran.outline import GROUP, NAME, outline, squeezed
from s2s.parsers.fortran.syntax import FortranFile, Statement

UnitKind = OneOf[
    "program", "module", "submodule", "block data", "subroutine", "function", "module procedure",
    "interface", "type", "enum", "block", "associate", "select type", "select rank", "guard",
    "do concurrent", "forall",
]  # fmt: skip

PROCEDURES = ("subroutine", "function", "module procedure")
MODULES = ("module", "submodule")
SUBPROGRAMS = ("program", "block data", *MODULES, *PROCEDURES)
DEFINITIONS = ("interface", "type", "enum")

_DECLARATIVE = re.compile(r"\s*(threadprivate|groupprivate|declare|requires|assumes)", re.I)
# The patterns below match squeezed outlines.
_END = re.compile(
    r"end(?:$|(subroutine|function|procedure|program|module|submodule|interface|type|enum|block"
    r"|associate|select|do|structure)[^=]*$)"
)
_PROGRAM_UNIT = re.compile(rf"(program|module|blockdata|submodule)({GROUP})?({NAME})?")
_DEFINITION = re.compile(
    rf"(?:abstract)?(interface)(?:{NAME}(?:{GROUP})?)?|(enum),bind{GROUP}.*"
    rf"|(type)(?:,.*::|::)?{NAME}(?:{GROUP})?"
)
_SCOPING = ("block", "associate", "selecttype", "selectrank")
_GUARDS = ("typeis", "classis", "class", "rank")
_STRUCTURAL = re.compile(
    r"end|contains|function|subroutine|entry|pro|module|block|interface|enum|type|class|rank"
    r"|associate|select|do|structure"
)


class ArmAt(NamedTuple):
    """An arm as it is met when includes are followed."""

    order: int  # of the first statement within its conditional
    arm: Arm


@dataclass(eq=False)  # not frozen, for speed
class StatementPlace:
    """A statement as it is met when includes are followed."""

    file: FortranFile
    statement: Statement
    branches: tuple[ArmAt, ...] = ()  # those around its includes too
    order: int = 0

    @cached_property
    def arms(self) -> Arms:
        return tuple(each.arm for each in self.branches)

    @cached_property
    def role(self) -> Role | None:
        """None if it is not code."""
        code = self.statement.kind == "code"
        return role_of(self.statement.text, self.file.form) if code else None

    @property
    def header(self) -> Header | None:
        """The statement read as a procedure's header."""
        return read_header(self.statement.text, self.file.form)

    @property
    def where(self) -> str:
        source = self.file.source
        return f"{source.path.name}:{source.line_of(self.statement.start)}"


@dataclass(eq=False, repr=False)
class ScopingUnit:
    """`body` has the unit's own statements, and of each child only the first header."""

    kind: UnitKind
    name: str  # lower case, and may be empty; a submodule's is `ancestor:name`
    file: FortranFile
    parent: ScopingUnit | None = None
    headers: list[StatementPlace] = field(default_factory=list)  # several under #if, or none
    body: list[StatementPlace] = field(default_factory=list)
    children: list[ScopingUnit] = field(default_factory=list)
    entries: list[StatementPlace] = field(default_factory=list)
    contains: StatementPlace | None = None
    end: StatementPlace | None = None

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    @property
    def header(self) -> StatementPlace | None:
        return self.headers[0] if self.headers else None

    @cached_property
    def last_specification(self) -> StatementPlace | None:
        """New declarations may follow it. It can be in an included file, or under an #if."""
        last = self.headers[-1] if self.headers else None
        children = {child.header: child for child in self.children}
        executing = False
        for place in self._before_contains():
            if child := children.get(place):
                last = child.end if child.kind in DEFINITIONS else last
            elif place.role == "specification":
                anywhere = executing and place.statement.text.lower().startswith("data")
                last = last if anywhere else place
            elif place.statement.kind == "omp" and _DECLARATIVE.match(place.statement.text):
                last = place
            elif place.role:
                executing = True
        return last

    @cached_property
    def first_executable(self) -> StatementPlace | None:
        """A statement or directive. Statement functions look executable, and count as such."""
        after = self.last_specification.order if self.last_specification else -1
        places = (place for place in self._before_contains() if place.order > after)
        return next((each for each in places if each.statement.kind in ("code", "omp")), None)

    def walk(self) -> Iterator[ScopingUnit]:
        pending = [self]
        while pending:
            unit = pending.pop()
            yield unit
            pending += reversed(unit.children)

    def outwards(self) -> Iterator[ScopingUnit]:
        """The unit and those around it."""
        unit: ScopingUnit | None = self
        while unit:
            yield unit
            unit = unit.parent

    def _before_contains(self) -> Iterator[StatementPlace]:
        return takewhile(lambda place: place is not self.contains, self.body)


@dataclass(frozen=True)
class _Open:
    """An open unit, or a DO or SELECT CASE within `unit`."""

    unit: ScopingUnit
    closer: str
    label: str = ""
    own: bool = True


class UnitScanner:
    """Never fails: a unit that is not closed has no `end`."""

    def __init__(self, places: Iterable[StatementPlace]) -> None:
        self.units: list[ScopingUnit] = []
        self.owners: dict[StatementPlace, ScopingUnit] = {}  # the innermost around each
        self._stack: list[_Open] = []
        self._branches: tuple[ArmAt, ...] = ()
        self._at_if: dict[int, list[_Open]] = {}
        self._between: list[StatementPlace] = []  # since the last unit
        self._left_open: list[ScopingUnit] = []  # by the earlier arms of a conditional
        for place in places:
            if place.branches != self._branches:
                self._follow_conditionals(place.branches)
            if place.statement.kind != "code" or not self._structure(place):
                self._add(place)
            if place.statement.label:
                self._close_labelled_loops(place)

    @property
    def _unit(self) -> ScopingUnit | None:
        return self._stack[-1].unit if self._stack else None

    def _follow_conditionals(self, branches: tuple[ArmAt, ...]) -> None:
        """Each arm starts from the units that were open at the #if."""
        for arm in branches:
            if arm.order not in self._at_if:
                self._at_if[arm.order] = list(self._stack)
            elif arm not in self._branches:
                before = self._at_if[arm.order]
                self._left_open = [e.unit for e in self._stack if e.own and e not in before]
                bare_main = [each for each in self._stack[:1] if not each.unit.headers]
                self._stack = list(before) or bare_main
        if len(branches) < len(self._branches):
            self._left_open = []
        self._branches = branches

    def _add(self, place: StatementPlace) -> None:
        if not self._stack and place.statement.kind == "code":
            self._open_bare_main(place)
        if unit := self._unit:
            unit.body.append(place)
            self.owners[place] = unit
        else:
            self._between.append(place)

    def _open_bare_main(self, first: StatementPlace) -> None:
        """The includes and directives before its first statement are its own."""
        unit = ScopingUnit("program", "", (*self._between, first)[0].file, body=self._between)
        self.owners |= dict.fromkeys(self._between, unit)
        self._between = []
        self.units.append(unit)
        self._stack.append(_Open(unit, "program"))

    def _structure(self, place: StatementPlace) -> bool:
        """Deals with a statement that opens or closes something, and says if that is all."""
        if not _STRUCTURAL.search(squeezed(place.statement.text).lower()):
            return False
        flat, unit = squeezed(outline(place.statement.text)), self._unit
        if flat == "contains":
            self._add(place)
            self.owners[place].contains = place
            return True
        if match := _END.match(flat):
            return self._close(place, "type" if match[1] == "structure" else match[1])
        role = nesting.role_of(place.statement.text)
        is_selecting = unit and unit.kind in ("select type", "select rank", "guard")
        if role and role.keyword in _GUARDS and is_selecting:
            return self._open_guard(place)
        if role and role.keyword in (*_SCOPING, "selectcase", "do"):
            return self._open_construct(place, role)
        if re.fullmatch(rf"structure(?:/{NAME}/)?[\w,]*", flat):  # DEC's: its fields are no locals
            return self._open(place, "type", flat)
        if "=" in flat:
            return False
        if match := _DEFINITION.fullmatch(flat):
            return self._open_definition(place, match)
        return self._open_program_unit(place, flat) or self._open_procedure(place)

    def _open(self, place: StatementPlace, kind: str, name: str = "", label: str = "") -> bool:
        subprogram = kind in SUBPROGRAMS
        if not subprogram and not self._stack:
            self._open_bare_main(place)
        self._between = []
        parent = self._unit
        unit = next((u for u in self._left_open if (u.kind, u.parent) == (kind, parent)), None)
        if not unit:
            unit = ScopingUnit(cast(UnitKind, kind), name, place.file, parent)
            (parent.children if parent else self.units).append(unit)
            if parent:
                parent.body.append(place)
        unit.headers.append(place)
        self.owners[place] = unit if subprogram or kind == "do concurrent" else parent or unit
        closer = "procedure" if kind == "module procedure" else kind.split()[0]
        self._stack.append(_Open(unit, closer, label))
        return True

    def _open_guard(self, place: StatementPlace) -> bool:
        if self._stack[-1].closer == "guard":
            self._stack.pop()
        return self._open(place, "guard")

    def _open_construct(self, place: StatementPlace, role: nesting.Role) -> bool:
        if role.keyword in _SCOPING:
            return self._open(place, role.keyword.replace("select", "select "))
        if re.match(r"(?i)concurrent\s*\(", place.statement.text[role.rest :]):
            return self._open(place, "do concurrent", label=role.label or "")
        self._add(place)
        self._stack.append(_Open(self.owners[place], role.construct, role.label or "", own=False))
        return True

    def _open_definition(self, place: StatementPlace, match: re.Match[str]) -> bool:
        kind, text = match[1] or match[2] or match[3], squeezed(place.statement.text).lower()
        if kind == "type":
            name = text.rpartition("::")[2] if "::" in text else text.removeprefix("type")
            return self._repeat(place, kind) or self._open(place, kind, name.partition("(")[0])
        name = generic_name(text.partition("interface")[2])
        return self._open(place, kind, name)

    def _open_program_unit(self, place: StatementPlace, flat: str) -> bool:
        match = _PROGRAM_UNIT.fullmatch(flat)
        if not match or bool(match[2]) != (match[1] == "submodule"):
            return False
        kind = match[1].replace("blockdata", "block data")
        if self._repeat(place, kind):
            return True
        if self._unit and (self._unit.headers or self._unit.contains):
            return False
        self._stack.clear()  # a bare main program here is only a macro that was not understood
        name = squeezed(place.statement.text).lower().removeprefix(match[1])
        return self._open(place, kind, re.sub(r"^\(([^:)]*).*\)", r"\1:", name))

    def _open_procedure(self, place: StatementPlace) -> bool:
        unit = self._unit
        expected = not unit or unit.kind == "interface" or bool(unit.contains)
        header = place.header if expected else read_header(place.statement.text)
        if unit and (entry := place.header) and entry.keyword == "entry":
            unit.entries.append(place)
            return False
        if not header or header.keyword == "entry":
            return False
        if header.keyword == "module procedure" and not (unit and unit.contains):
            return False
        if not expected:
            if self._repeat(place, header.keyword):
                return True
            self._abandon()
        return self._open(place, header.keyword, header.name)

    def _repeat(self, place: StatementPlace, kind: str) -> bool:
        """A second header under another #if, with no #else between the two."""
        unit = self._unit
        if not unit or unit.kind != kind or unit.contains or not unit.headers:
            return False
        if not (place.branches and unit.headers[-1].branches not in ((), place.branches)):
            return False
        unit.headers.append(place)
        self.owners[place] = unit
        return True

    def _abandon(self) -> None:
        """A procedure starts where none may: an END or a CONTAINS was not seen."""
        while (unit := self._unit) and not unit.contains and unit.kind not in MODULES:
            self._stack.pop()

    def _close(self, place: StatementPlace, closer: str | None) -> bool:
        for depth in reversed(range(len(self._stack))):
            opened = self._stack[depth]
            subprogram = opened.own and opened.unit.kind in SUBPROGRAMS
            if opened.closer == closer or (subprogram and not closer):
                if opened.own:
                    opened.unit.end = place
                    self.owners[place] = opened.unit
                del self._stack[depth:]
                return opened.own
            if subprogram:
                break
        return False

    def _close_labelled_loops(self, place: StatementPlace) -> None:
        label = (place.statement.label or "").lstrip("0")
        while self._stack and label and self._stack[-1].label == label:
            closed = self._stack.pop()
            if closed.own:
                closed.unit.end = place
