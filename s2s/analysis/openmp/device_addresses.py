"""Which names may stand for an address on the device: `project.analysis(DeviceAddresses)`.

Each address is followed forwards from where the tree makes it, in any order of statements.
Code that is not in sight is taken to return a device address only if it was given one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from s2s.analysis.actions import bind
from s2s.analysis.model import (
    Assign,
    Call,
    Construct,
    Declaration,
    Expr,
    Function,
    FunctionName,
    Index,
    Jump,
    Member,
    Name,
    Opaque,
    Operation,
    Statement,
    Type,
    Unknown,
    Variable,
)
from s2s.analysis.openmp.clauses import DEVICE_ADDRESSES, USE_DEVICE
from s2s.analysis.places import Place, common_blocks, is_fortran_pointer
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.parsers.source import SourceError

_MAKERS = (
    *("omp_target_alloc", "omp_target_alloc_device", "omp_get_mapped_ptr", *USE_DEVICE),
    *("acc_malloc", "acc_deviceptr", "cumemalloc", "cudagetsymboladdress"),
    *(f"{api}malloc{how}" for api in ("cuda", "hip") for how in ("", "async", "pitch", "3d")),
)
_MOST_SEARCHES = 200  # each is one of the whole tree's text
_WORD = re.compile(r"\w+")
_MEMBER = re.compile(r"(?:\.|->|%)\s*([A-Za-z_]\w*)")


class _Cell(NamedTuple):
    """What holds an address, or leads to one at any depth. Members of one name are one cell."""

    kind: Literal["variable", "member", "common", "result"]
    key: str


class _Lost(Exception):
    """An address goes where it cannot be followed. The argument is its maker."""


class DeviceAddresses:
    def __init__(self, project: Project) -> None:
        self._project = project

    @property
    def is_lost(self) -> bool:
        """Whether an address could not be followed, so that any pointer is taken to hold it."""
        return bool(self._trace.lost)

    def maker(self, place: Place, statement: Statement, function: Function) -> str | None:
        """The routine or clause through which the place may lie on the device at a statement."""
        if place.root and (clause := _clause_around(place.root, statement, function)):
            return clause
        trace = self._trace
        if not place.root or "cray pointee" in place.root.attributes:
            return trace.lost or next(iter(trace.held.values()), None)
        if trace.lost:
            is_given = function.language == "fortran" and place.root.storage == "parameter"
            return trace.lost if place.is_indirect or is_given else None
        trace.follow([function] if trace.held else [])
        cells = (*_cells_of(place.root), *(_Cell("member", each) for each in place.steps))
        is_address = place.is_indirect or function.language == "fortran"
        return trace.lost or (trace.maker_of(cells) if is_address else None)

    def are_used(self, construct: Construct, places: Iterable[Place], function: Function) -> bool:
        """Whether a construct that touches these places may reach device memory past the maps."""
        makers = (self.maker(each, construct, function) for each in places)
        return bool(construct.named(*DEVICE_ADDRESSES)) or any(makers)

    @cached_property
    def _trace(self) -> _Trace:
        trace = _Trace(self._project)
        trace.follow([], _MAKERS)
        return trace


class _Trace:
    def __init__(self, project: Project) -> None:
        self.program, self._index = project.analysis(Program), project.analysis(SourceIndex)
        self.held: dict[_Cell, str] = {}  # with the maker of the address
        self.lost: str | None = None
        self._pending: dict[Function, None] = {}
        self._readers: dict[_Cell, set[Function]] = {}
        self._seen: set[Function] = set()
        self._searched: set[str] = set()

    def follow(self, functions: Iterable[Function], makers: Iterable[str] = ()) -> None:
        self.read(functions)
        try:
            if makers:
                self.search(makers, "")
            while self._pending:
                _Reader(self, self._pending.popitem()[0]).read()
        except _Lost as lost:
            self.lost = lost.args[0]

    def read(self, functions: Iterable[Function]) -> None:
        for function in (each for each in functions if each not in self._seen):
            host = function.host or function  # with its internal procedures, which share its names
            family = [f for f in self.program.unit_of(host).functions if host in (f, f.host)]
            self._pending |= dict.fromkeys(family)
            self._seen.update(family)

    def maker_of(self, cells: Iterable[_Cell], reader: Function | None = None) -> str | None:
        """The reader is read again if the answer changes."""
        for cell in cells:
            if cell in self.held:
                return self.held[cell]
            if reader:
                self._readers.setdefault(cell, set()).add(reader)
        return None

    def hold(self, cells: Iterable[_Cell], maker: str) -> None:
        for cell in cells:
            self.held.setdefault(cell, maker)
            self._pending |= dict.fromkeys(self._readers.pop(cell, ()))

    def search(self, names: Iterable[str], maker: str) -> None:
        """Read the functions of every file that has one of the names."""
        if not (new := {each.lower() for each in names} - self._searched):
            return
        self._searched |= new
        if len(self._searched) > _MOST_SEARCHES:
            raise _Lost(maker)
        for source in self._index.naming(new):
            if not source.language:
                continue
            try:
                unit = self.program.unit(source)
            except SourceError:
                unread = [source.text]
            else:
                self.read(unit.functions)
                spans = (each.span for each in unit.skipped)
                unread = [
                    s.text for s in spans if not any(f.span.contains(s) for f in unit.functions)
                ]
            for word in (word for text in unread for word in _WORD.findall(text)):
                if word.lower() in new:
                    raise _Lost(maker or word)


class _Reader:
    """Passes addresses on through the statements of one function."""

    statement: Statement

    def __init__(self, trace: _Trace, function: Function) -> None:
        self.trace, self.function = trace, function
        self.is_c = function.language != "fortran"

    def read(self) -> None:
        pending: list[Statement] = [self.function.body]
        while pending:
            self.statement = statement = pending.pop()
            if not (isinstance(statement, Construct) and statement.is_kernel):
                pending += statement.children
            self._read_statement(statement)

    def _read_statement(self, statement: Statement) -> None:
        if isinstance(statement, Opaque) or (statement.uncertain and not statement.children):
            self._unread(statement.span.text, [*statement.nodes(), *statement.may_name])
        if isinstance(statement, Declaration):
            for variable in statement.variables:
                name = Name(variable, text=variable.name, type=variable.type)
                if variable.initialiser:
                    self._flow(name, variable.initialiser, "associate" in variable.attributes)
                if "result" in variable.attributes and (maker := self._located(name)):
                    self._return(maker)
        if isinstance(statement, Jump) and statement.value:
            self._return(self._value(statement.value))
        for node in statement.nodes():
            match node:
                case Assign(target=target, value=value):
                    self._flow(target, value, node.operator == "=>")
                case (Call() as call) | Unknown(acts_as=Call() as call):
                    self._call(call)
                case Unknown():
                    self._unread(node.text, node.parts)

    def _flow(self, target: Expr, value: Expr, by_reference: bool) -> None:
        if by_reference or self._may_hold_address(target.type):
            self._store(target, self._located(value) if by_reference else self._value(value))
        if self._leads_to_pointer(value) and (by_reference or self.is_c):
            self._store(value, self._located(target))

    def _call(self, call: Call) -> None:
        program, arguments = self.trace.program, call.arguments
        given = [(self._value if self.is_c else self._located)(each) for each in arguments]
        maker = _maker_called(call) or next(filter(None, given), None)
        if (known := program.library_routine(call, self.function)) and known.uses == "x":
            self._flow(arguments[0], arguments[1], False)
            self._flow(arguments[1], arguments[0], False)
        callees = program.callees(call, self.function)
        passes_functions = any(isinstance(each, FunctionName) for each in arguments)
        if maker and (not call.name or (passes_functions and not callees)):
            raise _Lost(maker)
        for callee in callees:
            self._pass(call, callee, maker)
        if not callees and (self.is_c or _maker_called(call) or call.name == "c_f_pointer"):
            for argument in filter(self._leads_to_pointer, arguments):
                self._store(argument, maker)

    def _pass(self, call: Call, callee: Function, maker: str | None) -> None:
        given = bind(call, callee)
        if given is None and maker:
            raise _Lost(maker)
        for parameter, argument in (given or {}).items():
            cells = [*_cells_of(parameter)]
            if found := (self._value if self.is_c else self._located)(argument):
                self.trace.hold(cells, found)
                self.trace.read([callee])
            if self._leads_to_pointer(argument):
                set_there = [_Cell("result", parameter.key)]
                self._store(argument, self.trace.maker_of(set_there, self.function))

    def _unread(self, text: str, parts: Iterable[Expr]) -> None:
        """It may pass an address from any name in it to any other."""
        names = [each for each in parts if isinstance(each, Name | FunctionName)]
        members = [
            _Cell("member", each if self.is_c else each.lower()) for each in _MEMBER.findall(text)
        ]
        makers = (
            *(word for word in _WORD.findall(text) if word.lower() in _MAKERS),
            *map(self._located, names),
            self.trace.maker_of(members, self.function),
        )
        if not (maker := next(filter(None, makers), None)):
            return
        self.trace.hold(members, maker)
        self.trace.search((each.key for each in members), maker)
        if re.search(r"\breturn\b", text) and self.is_c:
            self._return(maker)
        if re.match(r"(?i)(?:call\s+)?\w+\s*%", text) and not self.is_c:
            raise _Lost(maker)  # any procedure may be bound there
        for name in names:
            if isinstance(name, FunctionName):
                for callee in self.trace.program.definitions(name, self.function):
                    self.trace.hold((c for p in callee.parameters for c in _cells_of(p)), maker)
                    self.trace.read([callee])
            elif self._leads_to_pointer(name) or name.type.kind == "pointer":
                self._store(name, maker)

    def _value(self, value: Expr) -> str | None:
        """The maker of the device address that a value may be."""
        return self._located(value) if self._may_hold_address(value.type) else None

    def _located(self, node: Expr) -> str | None:
        """The same, or of the one that a designator is reached through."""
        trace, function = self.trace, self.function
        match node:
            case Name(variable=variable):
                clause = _clause_around(variable, self.statement, function)
                return clause or trace.maker_of(_cells_of(variable), function)
            case Member(base=base, name=name):
                return trace.maker_of([_Cell("member", name)], function) or self._located(base)
            case (
                Index(base=inner) | Operation(operator="&", operands=(inner,)) | Assign(value=inner)
            ):
                return self._located(inner)
            case FunctionName(key=key):
                return trace.maker_of([_Cell("result", key)], function)
            case Call():
                return _maker_called(node) or self._returned(node)
        return next(filter(None, map(self._value, node.children)), None)

    def _returned(self, call: Call) -> str | None:
        program = self.trace.program
        known = program.library_routine(call, self.function)
        if known and known.result in ("value", "new") and call.name != "transfer":
            return None
        parts = [call.callee] if program.callees(call, self.function) else call.children
        return next(filter(None, map(self._located, parts)), None)

    def _store(self, target: Expr, maker: str | None) -> None:
        if not maker:
            return
        match target:
            case Name(variable=variable):
                self.trace.hold(_cells_of(variable), maker)
                if variable.storage == "global":
                    blocks = ["common"] * bool(common_blocks(variable))
                    self.trace.search([variable.name, *blocks], maker)
                if variable.storage == "parameter" and self._leads_to_pointer(target, opaque=True):
                    self.trace.hold([_Cell("result", variable.key)], maker)
                    self._tell_callers(maker)
            case Member(base=base, name=name):
                record = base.type.element.record
                mates = (
                    [m.name for m in record.members or ()] if record and record.union else [name]
                )
                self.trace.hold((_Cell("member", each) for each in mates), maker)
                self.trace.search(mates, maker)
            case Index(base=base):
                self._store(base, maker)
            case Operation(operands=operands):
                for operand in operands:
                    if target.operator == "&" or operand.type.kind != "integer":
                        self._store(operand, maker)

    def _return(self, maker: str | None) -> None:
        if maker:
            self.trace.hold([_Cell("result", self.function.key)], maker)
            self._tell_callers(maker)

    def _tell_callers(self, maker: str) -> None:
        """A generic name or a binding hides the procedure's own, but not its module's."""
        function = self.function.host or self.function
        self.trace.search(filter(None, (function.name, function.module)), maker)

    def _may_hold_address(self, type_: Type) -> bool:
        decays = self.is_c and type_.kind == "array"
        return decays or _is_address_type(type_.element) or type_.element.kind == "record"

    def _leads_to_pointer(self, node: Expr, opaque: bool = False) -> bool:
        """Whether someone who is given it can set a pointer. `opaque`: also through `void *`."""
        while isinstance(node, Operation) and node.operator == "cast":
            node = node.operands[0]
        if not self.is_c:
            return is_fortran_pointer(node) or _is_address_type(node.type.element)
        if isinstance(node, Operation) and node.operator == "&":
            return _is_address_type(node.operands[0].type.element)
        target = node.type.target.element if node.type.target else Type("real")
        return _is_address_type(target) or (opaque and target.kind in ("void", "record"))


def _clause_around(variable: Variable, statement: Statement, function: Function) -> str | None:
    clauses = (each for c in function.constructs_around(statement) for each in c.named(*USE_DEVICE))
    return next((c.name for c in clauses if any(each.root == variable for each in c.items)), None)


def _maker_called(call: Call) -> str | None:
    names = (call.callee.name, call.callee.key) if isinstance(call.callee, FunctionName) else ()
    return next((each for each in names if each.lower() in _MAKERS), None)


def _cells_of(variable: Variable) -> list[_Cell]:
    own = (_Cell("variable", each.key) for each in (variable, *variable.equivalents()))
    return [*own, *(_Cell("common", each) for each in common_blocks(variable))]


def _is_address_type(type_: Type) -> bool:
    is_wide = type_.kind == "integer" and type_.size in (8, None)
    return is_wide or type_.kind in ("pointer", "unknown") or "c_ptr" in type_.spelling.lower()
