"""Clocks, strings, streams, random numbers: their functions touch only their own arguments."""

from __future__ import annotations

from dataclasses import replace

from s2s.analysis.c import types
from s2s.analysis.cxx.classes import REFERENCES, qualified, referred
from s2s.analysis.cxx.expressions import Expressions, NotUnderstood
from s2s.analysis.cxx.lowering import address, followed, in_turn, library_call, temporary
from s2s.analysis.cxx.sites import Site
from s2s.analysis.cxx.types import is_builtin_number
from s2s.analysis.expressions import is_cast
from s2s.analysis.model import Expr, FunctionName
from s2s.analysis.model.routines import Event, Routine
from s2s.analysis.places import NUMBERS, pointer_paths
from s2s.parsers.cxx.tree import ClangType, type_kind

# With these a stream may run the user's code, write their memory, or throw.
_OWN_STREAMS = {"streambuf", "basic_streambuf", "stringbuf", "filebuf", "exceptions", "pubsetbuf"}
_MAY_FAIL = ("sto", "at", "substr")
_POINTING = ("pointer", "array")


class Sealed:
    def __init__(self, expressions: Expressions, allocating: tuple[Event, ...]) -> None:
        self._expressions, self._types = expressions, expressions.types
        self._family, self._allocating = expressions.types.classes.family, allocating
        self._has_own_streams = not _OWN_STREAMS.isdisjoint(expressions.names.stream.texts)

    def call(self, site: Site) -> Expr:
        involved = (site.callee.semantic_parent.type, site.result, *site.parameters)
        families = set(map(self._family, involved))
        if not families & {"sealed", "stream"} or ("stream" in families and self._has_own_streams):
            raise NotUnderstood
        values = [site.holder] if site.holder else []
        uses = ["r" if site.callee.is_const_method() else "w"] * len(values)
        for node, wanted in zip(site.written, site.parameters, strict=False):
            values.append(self._expressions.convert(node))
            uses.append(self._use(values[-1], wanted))
        letters, arguments = "", []
        for use, value in zip(uses, values, strict=True):
            if use and not (_is_stream(value) and value.named):
                is_given = value.type.record or (use == "w" and value.type.kind not in _POINTING)
                arguments.append(address(value) if is_given else value)
                letters += "-" if _is_stream(value) else use  # the event "io" stands for its state
        works = site.name in ("read", "write", "sleep_for")
        routine = Routine(letters or "-", self._events(site, "stream" in families), works=works)
        return self._result(site, routine, arguments, values[0] if values else None)

    def _use(self, value: Expr, wanted: ClangType) -> str:
        """Its letter; none for a manipulator such as `std::endl`."""
        type_ = self._types.of(referred(wanted))
        may_change = type_kind(wanted) in REFERENCES and "const" not in type_.element.qualifiers
        if isinstance(value, FunctionName) and "system" in value.attributes:
            return ""
        if is_builtin_number(type_) or (self._family(wanted) and _is_sealed(value)):
            return "w" if may_change else "r"
        is_data = type_.target and type_.target.kind in (*NUMBERS, "void") and not may_change
        if is_data and type_.target and value.type.kind in _POINTING:
            if "const" in type_.target.qualifiers:
                return "r"
            held = (value.children[0] if is_cast(value) else value).type
            if next(pointer_paths(held.target or held), False) is False:
                return "w"
        raise NotUnderstood

    def _events(self, site: Site, has_stream: bool) -> tuple[Event, ...]:
        spelled = f"{qualified(site.callee)} {site.callee.type.get_canonical().spelling}"
        if has_stream or "random_device" in spelled or site.name.startswith("sleep"):
            return ("io",)
        if "basic_string" in spelled:
            may_fail = site.name.startswith(_MAY_FAIL)
            return (*self._allocating, "stop") if may_fail else self._allocating
        return ("timer",) if site.name == "now" else ()

    def _result(self, site: Site, routine: Routine, given: list[Expr], first: Expr | None) -> Expr:
        type_, family = self._types.of(site.node.type), self._family(site.result)
        if site.constructs and first:
            made = temporary(type_) if site.has_target else first
            return in_turn(library_call(site.name, routine, given), made, **site.wording)
        is_value = type_kind(site.result) not in REFERENCES and (
            type_.kind in (*NUMBERS, "void") or family == "sealed"
        )
        if is_value or (family == "stream" and first and _is_stream(first)):
            return library_call(site.name, routine, given, type_, **site.wording)
        # What is left is the first argument, or one of its characters.
        is_own = first and _is_sealed(first) and not _is_stream(first) and site.holder
        if not is_own or not (family == "sealed" or (type_.target or type_).kind in NUMBERS):
            raise NotUnderstood
        routine = replace(routine, result="first")
        if type_kind(site.result) == "POINTER":
            return library_call(site.name, routine, given, type_, **site.wording)
        pointer = library_call(site.name, routine, given, types.pointer_to(type_))
        return followed(pointer, **site.wording)


def _is_sealed(value: Expr) -> bool:
    return value.type.record is not None and value.type.record.members == ()


def _is_stream(value: Expr) -> bool:
    name = value.type.record.name if value.type.record else ""
    return _is_sealed(value) and ("stream" in name or "ios" in name)
