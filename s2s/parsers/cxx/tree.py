"""libclang's syntax tree of a transcript, with positions as indices of tokens."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from clang import cindex

from s2s.parsers.c.preprocessor import Settings, compiler
from s2s.parsers.cxx.transcript import Transcript
from s2s.parsers.search_path import SHIM_FOLDER
from s2s.parsers.source import SourceError, SourceFile

Cursor = Any  # of clang.cindex
ClangType = Any

FUNCTIONS = ("FUNCTION_DECL", "CXX_METHOD", "CONSTRUCTOR", "DESTRUCTOR", "CONVERSION_FUNCTION")
CLASSES = ("STRUCT_DECL", "CLASS_DECL", "UNION_DECL")
CLASS_TEMPLATES = ("CLASS_TEMPLATE", "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION")

_NAME = "s2s-input.cpp"
_PRELUDE = "/s2s-prelude.hpp"
_INCOMPLETE, _NO_BODIES, _KEEP_GOING = 0x2, 0x40, 0x200
_FLAGS = (
    *("-nostdinc", "-D_OPENMP=201511", "-Wno-everything", "-ferror-limit=0"),
    *("-fno-spell-checking", "-fsized-deallocation"),
    "-D__malloc__(x)=__malloc__",  # GCC's omp.h
)
_VISITOR = ctypes.CFUNCTYPE(ctypes.c_int, cindex.Cursor, cindex.Cursor, ctypes.c_void_p)
_KINDS, _TYPE_KINDS = (
    {each.value: str(name) for name, each in vars(kinds).items() if isinstance(each, kinds)}
    for kinds in (cindex.CursorKind, cindex.TypeKind)
)
_EXPRESSIONS = range(100, 200)


@cache
def load_library() -> Any:
    """For what the bindings lack, or make slow. Raises ImportError."""
    try:
        library = ctypes.CDLL(cindex.conf.lib._name)
    except cindex.LibclangError as error:
        raise ImportError from error
    for kind in {*range(256)} - _TYPE_KINDS.keys():  # the bindings fail on one that they lack
        cindex.TypeKind(kind)
    cursor, pointer, number = cindex.Cursor, ctypes.c_void_p, ctypes.c_int
    for name, arguments, result in (
        ("visitChildren", (cursor, _VISITOR, pointer), number),
        ("isInvalidDeclaration", (cursor,), number),
        ("Cursor_Evaluate", (cursor,), pointer),
        ("EvalResult_getKind", (pointer,), number),
        ("EvalResult_getAsLongLong", (pointer,), ctypes.c_longlong),
        ("EvalResult_dispose", (pointer,), None),
    ):
        function = getattr(library, f"clang_{name}")
        function.argtypes, function.restype = arguments, result
    return library


class Node:
    """`start` is -1 for what the user did not write."""

    def __init__(self, cursor: Cursor, start: int, stop: int) -> None:
        self.cursor, self.kind, self.start, self.stop = cursor, kind_of(cursor), start, stop
        self.is_expression = cursor._kind_id in _EXPRESSIONS
        self.children: list[Node] = []

    @cached_property
    def referenced(self) -> Cursor | None:
        return self.cursor.referenced

    @cached_property
    def type(self) -> ClangType:
        return self.cursor.type

    @property
    def operands(self) -> list[Node]:
        return [each for each in self.children if each.is_expression]

    @property
    def bare(self) -> Node:
        """Without parentheses, and the conversions that run no code."""
        node = self
        while len(node.children) == 1 and node.kind in ("PAREN_EXPR", "UNEXPOSED_EXPR"):
            inner = node.children[0]
            is_same = (inner.start, inner.stop) == (node.start, node.stop)
            if not inner.is_expression or not (is_same or node.kind == "PAREN_EXPR"):
                break
            node = inner
        return node

    def walk(self, but: str = "") -> Iterator[Node]:
        """In source order. Nothing below a node of the kind `but` is visited."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            if node.kind != but or node is self:
                pending += reversed(node.children)


class Tree:
    def __init__(self, source: SourceFile, transcript: Transcript, settings: Settings) -> None:
        self._transcript, self._offsets = transcript, list(transcript.starts)
        search = settings.searches[0]
        flags = [
            *(*_FLAGS, f"-std={settings.standard}"),
            *(f"-iquote{each}" for each in (source.path.parent, *search.for_quotes)),
            *(f"-I{each}" for each in search.folders),
            *(f"-isystem{each}" for each in _system_folders(tuple(compiler(source)))),
            *(f"-idirafter{each}" for each in (*search.after_system, SHIM_FOLDER)),
            *(f"-D{name}={value}" for name, value in settings.defines.items()),
            *(f"-U{name}" for name in settings.undefines),
        ]
        try:
            self._unit = _parse(transcript, tuple(map(os.fsencode, flags)))
        except cindex.TranslationUnitLoadError:
            raise SourceError(source.path, 0, "libclang failed on it") from None
        # A position in one file is a number that counts its bytes.
        self._first = self._unit.get_location(_NAME, 0).int_data
        self._length = len(transcript.text)

    def close(self) -> None:
        """Its memory is large, and must not wait for the garbage collector."""
        cindex.conf.lib.clang_disposeTranslationUnit(self._unit)
        self._unit.obj = self._unit._as_parameter_ = None

    def errors(self) -> list[tuple[int, str]]:
        """Those in the user's text, each with its token."""
        found = (each for each in self._unit.diagnostics if each.severity >= each.Error)
        placed = ((self._near(each.location), each) for each in found)
        return [(at, each.spelling) for at, each in placed if at is not None]

    def declarations(self) -> list[Cursor]:
        return [e for e in self._unit.cursor.get_children() if self.position(e) is not None]

    def position(self, declaration: Cursor) -> int | None:
        """The token of its name. None in a system header."""
        return self._near(declaration.location)

    def _near(self, location: Any) -> int | None:
        offset = location.int_data - self._first
        if not 0 <= offset <= self._length or not self._offsets:
            return None
        at = min(bisect_left(self._offsets, offset), len(self._offsets) - 1)
        return self._transcript.starts[self._offsets[at]]

    def range_of(self, cursor: Cursor) -> tuple[int, int]:
        extent, transcript = cindex.conf.lib.clang_getCursorExtent(cursor), self._transcript
        start = transcript.starts.get(extent.begin_int_data - self._first)
        stop = transcript.stops.get(extent.end_int_data - self._first)
        if start is not None and stop is None:  # it may end in one half of `>>`
            stop = transcript.stops.get(extent.end.offset)
        if start is None or stop is None:
            return -1, -1
        is_cut = transcript.stream.texts[stop - 1] == "new"  # as it is in an instantiation
        return start, self._end_of_new(stop) if is_cut else stop

    def _end_of_new(self, index: int) -> int:
        stream, depth = self._transcript.stream, 0
        while (word := stream.at(index)) and (depth or word not in ("[", ";", ",", ")", ":", "}")):
            depth += {"<": 1, ">": -1, ">>": -2}.get(word, 0)
            index = stream.after(index)
        while stream.at(index) == "[":
            index = stream.after(index)
        return index

    def _is_table(self, node: Node) -> bool:
        """Whether a list is long and all literals. Its items are then left out."""
        words = self._transcript.stream.texts[node.start : node.stop]
        return len(words) > 200 and all(each[0] in "0123456789.,{}+-" for each in words)

    def node(self, cursor: Cursor) -> Node:
        top = Node(cursor, *self.range_of(cursor))
        pending, siblings = [top], top.children

        def visit(child: Cursor, *_: object) -> int:
            child._tu = self._unit
            siblings.append(Node(child, *self.range_of(child)))
            return 1  # go on to the next

        visitor, visit_children = _VISITOR(visit), load_library().clang_visitChildren
        while pending:
            siblings = (node := pending.pop()).children
            if not (node.kind == "INIT_LIST_EXPR" and self._is_table(node)):
                visit_children(node.cursor, visitor, None)
            if node.kind == "VARIABLE_REF" and self.position(node.referenced) == node.start:
                visit(node.referenced)  # libclang hides what a capture is set to
            pending += siblings
        return top


def _parse(transcript: Transcript, flags: tuple[bytes, ...]) -> Any:
    prelude = transcript.prelude.encode("latin-1")
    files = [(_NAME, transcript.text.encode("latin-1")), (_PRELUDE, prelude)]
    with tempfile.TemporaryDirectory(prefix="s2s-") as folder:
        start = ["-include", _PRELUDE]
        if compiled := _compiled(prelude, flags):
            (path := Path(folder, "prelude.pch")).write_bytes(compiled)
            start = ["-include-pch", str(path)]
        index = cindex.Index.create(excludeDecls=True)
        return index.parse(_NAME, [*flags, *start], files, _KEEP_GOING)


@lru_cache(maxsize=2)
def _compiled(prelude: bytes, flags: tuple[bytes, ...]) -> bytes | None:
    """System headers take nearly all of the time, and no pass changes them."""
    options = _INCOMPLETE | _NO_BODIES | _KEEP_GOING
    unit = cindex.Index.create().parse(_PRELUDE, list(flags), [(_PRELUDE, prelude)], options)
    with tempfile.TemporaryDirectory(prefix="s2s-") as folder:
        try:
            unit.save(path := Path(folder, "prelude.pch"))
        except cindex.TranslationUnitSaveError:
            return None
        return path.read_bytes()


def kind_of(cursor: Cursor) -> str:
    return _KINDS.get(cursor._kind_id, "")


def declared_kind(cursor: Cursor) -> str:
    """Of a function template, the kind of what is made from it."""
    if kind_of(cursor) != "FUNCTION_TEMPLATE":
        return kind_of(cursor)
    return _KINDS.get(cindex.conf.lib.clang_getTemplateCursorKind(cursor), "")


def type_kind(type_: ClangType) -> str:
    return _TYPE_KINDS.get(type_._kind_id, "UNEXPOSED")


def identity(cursor: Cursor) -> int:
    """The address of an expression or a declaration."""
    return int(cursor.data[int(cursor._kind_id in _EXPRESSIONS)] or 0)


def template_of(declaration: Cursor) -> Cursor | None:
    return cindex.conf.lib.clang_getSpecializedCursorTemplate(declaration)


def is_invalid(declaration: Cursor) -> bool:
    return bool(load_library().clang_isInvalidDeclaration(declaration))


def integer_of(cursor: Cursor) -> int | None:
    library = load_library()
    if not (result := library.clang_Cursor_Evaluate(cursor)):
        return None
    is_integer = library.clang_EvalResult_getKind(result) == 1
    value = library.clang_EvalResult_getAsLongLong(result) if is_integer else None
    library.clang_EvalResult_dispose(result)
    return value


@cache
def _system_folders(command: tuple[str, ...]) -> list[str]:
    """libclang's wheel brings no headers."""
    done = subprocess.run(
        [*command, "-x", "c++", "-E", "-v", "-"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"},
    )
    listing = os.fsdecode(done.stderr).partition("#include <...>")[2].partition("End of")[0]
    return [os.path.normpath(each) for each in re.findall(r"(?m)^ (\S.*)$", listing)]
