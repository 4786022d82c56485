"""A C++ source, with its headers, as a unit of the program model.

All of it is read at once, so that libclang's memory can be given back.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from s2s.analysis.c.expressions import colons, mentions, unknown
from s2s.analysis.c.pragmas import Declarative, read_pragma
from s2s.analysis.c.scope import CScope
from s2s.analysis.c.text import Text
from s2s.analysis.c.types import UNKNOWN
from s2s.analysis.c.unit import as_skipped, settings_for
from s2s.analysis.cxx.functions import Functions
from s2s.analysis.cxx.names import Frame, Names
from s2s.analysis.model import Expr, Function, FunctionName, Prototype, Skipped, Unit, Unknown
from s2s.analysis.model.functions import NOT_INSTANTIATED
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.preprocessor import Settings
from s2s.parsers.c.stream import PRAGMA, Stream, preprocess
from s2s.parsers.cxx.transcript import Probe, Transcript
from s2s.parsers.cxx.tree import (
    CLASS_TEMPLATES,
    CLASSES,
    FUNCTIONS,
    Cursor,
    Tree,
    declared_kind,
    is_invalid,
    kind_of,
    template_of,
)
from s2s.parsers.source import SourceFile, readable

_HOLDERS = (
    *CLASSES,
    *CLASS_TEMPLATES,
    "NAMESPACE",
    "LINKAGE_SPEC",
    "UNEXPOSED_DECL",
    "FRIEND_DECL",
    "ENUM_DECL",
)
_NEWER = "gnu++20"
_MAYBE_INSTANTIATED = "a template whose uses may be hidden by a missing header"


def read_unit(source: SourceFile, project: Project) -> Unit:
    settings = settings_for(source, project)
    stream, tree = _parsed(source, settings)
    if tree.errors() and not stream.missing:
        newer = _parsed(source, replace(settings, standard=_NEWER))
        (stream, tree), (_, other) = sorted(
            [(stream, tree), newer], key=lambda e: bool(e[1].errors())
        )
        other.close()
    with closing(tree):
        return _UnitReader(stream, tree, project.analysis(_may_catch)).unit()


def _parsed(source: SourceFile, settings: Settings) -> tuple[Stream, Tree]:
    stream = preprocess(source, settings)
    scope = CScope(Text(stream), lambda *_: UNKNOWN)
    return stream, Tree(source, Transcript(stream, partial(_probe, scope)), settings)


def _probe(scope: CScope, opening: int) -> Probe:
    stream, ranges = scope.stream, list[tuple[int, int]]()

    def note(scope: CScope, start: int, stop: int) -> Expr:
        ranges.append((start, stop))
        return Unknown(text="")

    with suppress(CSyntaxError):
        pragma = read_pragma(scope, opening, note)
        if not pragma.name.startswith(("declare", "begin", "end")):
            brackets = (at for a, b in ranges for at in range(a, b) if stream.texts[at] == "[")
            cuts = (cut for at in brackets for cut in colons(scope, at + 1, stream.after(at) - 1))
            return Probe(sorted(e for e in ranges if e[0] < e[1]), pragma.has_body, frozenset(cuts))
    return Probe()


def _may_catch(project: Project) -> bool:
    """Whether an exception may meet a handler: one in the tree, or in a program that is not."""
    texts = [
        each.text for each in project.analysis(SourceIndex).files if each.language != "fortran"
    ]
    has_main = any(re.search(r"\bmain\s*\(", each) for each in texts)
    return not has_main or any(re.search(r"\bcatch\s*\(", each) for each in texts)


class _UnitReader:
    def __init__(self, stream: Stream, tree: Tree, may_catch: bool) -> None:
        self._stream, self._tree, self._text = stream, tree, Text(stream)
        self._declarative = Declarative(stream)
        self._names = Names(
            tree, self._text, self._declarative, may_catch or "catch" in stream.texts
        )
        self._plain: list[Cursor] = []  # the declarations that are no part of a template
        self._patterns: list[Cursor] = []  # those that are
        self._bodies: dict[int, tuple[int, Cursor, bool]] = {}  # by their ends; is it a template?
        self._instances: list[Cursor] = []
        self._flawed: set[int] = set()
        for each in tree.declarations():
            self._survey(each, False)
        self._ends = sorted(self._bodies)
        self._pragmas = [at for at, word in enumerate(stream.texts) if word == PRAGMA]
        for index in self._pragmas:
            if self._body_at(index) is None:
                self._declarative.note(index)

    def _survey(self, cursor: Cursor, is_template: bool) -> None:
        kind = kind_of(cursor)
        if kind in FUNCTIONS and template_of(cursor) is not None and self._is_instance(cursor):
            return
        is_template |= kind in (*CLASS_TEMPLATES, "FUNCTION_TEMPLATE")
        self._names.types.note(cursor)
        if kind in _HOLDERS:
            for each in cursor.get_children():
                self._survey(each, is_template)
            return
        start, stop = self._tree.range_of(cursor)
        is_function = kind in (*FUNCTIONS, "FUNCTION_TEMPLATE")
        if is_function and self._stream.at(stop - 1) == "}":
            self._bodies[stop] = start, cursor, is_template
        if is_function or kind in ("VAR_DECL", "FIELD_DECL", "ENUM_CONSTANT_DECL"):
            self._names.overloads[cursor.spelling].add(cursor.get_usr())
            if not is_template and not is_invalid(cursor):
                self._names.declared[cursor.spelling].append(cursor)
                self._plain.append(cursor)
            elif is_template:
                self._patterns.append(cursor)

    def _is_instance(self, function: Cursor) -> bool:
        """libclang lists each instantiation too, after the text that it is made from."""
        end = self._end_of_body(function)
        if end in self._bodies:
            self._instances.append(function)
        return any(start < end <= stop for stop, (start, *_) in self._bodies.items())

    def _end_of_body(self, function: Cursor) -> int:
        body = next(iter([*function.get_children()][-1:]), None)
        end = self._tree.range_of(body)[1] if body and kind_of(body) == "COMPOUND_STMT" else -1
        return end if self._stream.at(end - 1) == "}" else -1  # an inherited constructor has none

    def _body_at(self, index: int) -> int | None:
        """The end of the function that holds a token."""
        end = next(iter(self._ends[bisect_right(self._ends, index) :][:1]), None)
        return end if end is not None and self._bodies[end][0] <= index else None

    def _errors(self) -> dict[int, str]:
        """Why a function is not read, by its end; -1 stands for the rest of the file."""
        found: dict[int, str] = {}
        for index, message in self._tree.errors():
            opening = self._pragmas[max(0, bisect_right(self._pragmas, index) - 1) :][:1]
            if opening and opening[0] <= index < self._stream.after(opening[0]):
                self._flawed.update(range(opening[0], self._stream.after(opening[0])))
            elif not message.endswith("file not found"):
                span = self._text.cover(index, index + 1)
                reason = f"a function that libclang cannot read ({span!r}: {readable(message)})"
                if self._stream.missing:
                    reason += f" after {self._stream.missing[0].reason}"
                end = self._body_at(index)
                for each in [*self._ends, -1] if end is None else [end]:
                    found.setdefault(each, reason)
        return found

    def unit(self) -> Unit:
        stream, names, unread = self._stream, self._names, self._errors()
        reader = Functions(names, self._flawed)
        for cursor in (*self._plain, *self._instances):
            if kind_of(cursor) in FUNCTIONS:
                names.function(cursor)
        variables = [names.variable(each) for each in self._plain if kind_of(each) == "VAR_DECL"]
        unseen = [*self._named_outside_bodies(reader)]
        functions, read = list[Function](), set[int]()
        for definition in names.wanted:  # it may grow
            end = self._end_of_body(definition)
            _, written, is_template = self._bodies.get(end, (0, None, False))
            if (
                end >= 0
                and self._body_at(end - 1) not in unread
                and not definition.is_default_method()
            ):
                functions += reader.read(definition, written if is_template else None)
                read.add(end)
        names.frame = Frame()
        skipped = [as_skipped(each) for texts in stream.hidden.values() for each in texts]
        unused = _MAYBE_INSTANTIATED if stream.missing else NOT_INSTANTIATED
        for end in (each for each in self._ends if each not in read):
            start, _, is_template = self._bodies[end]
            usual = unused if is_template else "a function that s2s cannot read"
            skipped.append(Skipped(self._text.cover(start, end), unread.get(end, usual)))
        if -1 in unread:  # libclang may have dropped whole functions
            outside = (at for at in self._pragmas if self._body_at(at) is None)
            for at in (each for each in outside if stream.at(each + 2) == "target"):
                skipped.append(Skipped(self._text.cover(at, stream.after(at)), unread[-1]))
        prototypes = self._prototypes()
        own = tuple(dict.fromkeys(variables))
        directives = tuple(self._declarative.constructs(_Outside(reader), _by_name))
        return Unit(
            source=stream.source,
            functions=tuple(sorted(functions, key=lambda each: (each.span.path, each.span.start))),
            prototypes=lambda key: tuple(prototypes.get(key, ())),
            globals=lambda: own,
            directives=lambda: directives,
            skipped=(*skipped, *reader.skipped),
            includes=tuple(file.source.path for file in stream.headers),
            missing=tuple(map(as_skipped, stream.missing)),
            unseen=(*unseen, *reader.unseen),
        )

    def _named_outside_bodies(self, reader: Functions) -> Iterator[Expr]:
        """By default arguments, by the defaults of members, and by what sets globals."""
        for cursor in self._plain:
            is_function = kind_of(cursor) in FUNCTIONS
            for part in cursor.get_arguments() if is_function else [cursor]:
                found = reader.expressions.mentioned(self._tree.node(part))
                is_shown = kind_of(part) == "VAR_DECL"
                yield from (e for e in found if isinstance(e, FunctionName) or not is_shown)
        for cursor in self._patterns:  # what a name means there is open, so its spelling counts
            is_function = declared_kind(cursor) in FUNCTIONS
            parameters = (each for each in cursor.get_children() if kind_of(each) == "PARM_DECL")
            for part in parameters if is_function else [cursor]:
                for value in self._tree.node(part).operands:
                    words = self._stream.texts[value.start : value.stop]
                    yield from mentions(_Outside(reader), words)

    def _prototypes(self) -> dict[str, list[Prototype]]:
        text, stream, found = self._text, self._stream, defaultdict(list)
        for cursor in (each for each in self._plain if kind_of(each) in FUNCTIONS):
            (start, stop), at = self._tree.range_of(cursor), self._tree.position(cursor)
            if stop not in self._bodies and start >= 0 and at is not None:
                name = self._names.function(cursor)
                is_plain = stream.at(at + 1) == "(" and "by signature" not in name.attributes
                is_plain = is_plain and text.is_unbroken(at + 1, stream.after(at + 1))
                prototype = Prototype(
                    key=name.key,
                    span=text.cover(start, stream.find((";",), stop, len(stream.texts) - 1) + 1),
                    name_span=text.token_span(at),
                    parameter_list=text.inside(at + 1) if is_plain else None,
                )
                found[name.key].append(prototype)
        return found


class _Outside(CScope):
    def __init__(self, reader: Functions) -> None:
        super().__init__(reader.scope.text, lambda *_: UNKNOWN)
        self._expressions = reader.expressions

    def meanings(self, word: str) -> list[Expr]:
        declared = self._expressions.names.declared.get(word, ())
        return [each for cursor in declared for each in self._expressions.meaning(cursor)]


def _by_name(scope: CScope, start: int, stop: int) -> Expr:
    found = mentions(scope, scope.stream.texts[start:stop])
    return found[0] if found and stop == start + 1 else unknown(scope, start, stop)
