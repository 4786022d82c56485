"""A C source, with its headers, as a unit of the program model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from s2s.analysis.c import declarations, types
from s2s.analysis.c.file_scope import External, FileScope
from s2s.analysis.c.scope import CScope
from s2s.analysis.c.statements import StatementReader
from s2s.analysis.c.text import Text, span_of
from s2s.analysis.model import (
    Function,
    FunctionName,
    Prototype,
    Skipped,
    Span,
    Unit,
    Variable,
)
from s2s.analysis.project import Project
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.preprocessor import Settings
from s2s.parsers.c.stream import Hidden, preprocess
from s2s.parsers.source import SourceFile


def build_unit(source: SourceFile, project: Project) -> Unit:
    stream = preprocess(source, settings_for(source, project))
    # A unit lives long, and nearly all of its tokens would be those of system headers.
    stream = stream.only(FileScope(Text(stream)).needed_tokens())
    scope = FileScope(Text(stream))
    functions = []
    skipped = [as_skipped(each) for texts in stream.hidden.values() for each in texts]
    for external in _users(scope):
        if external.has_body:
            try:
                functions.append(_function(scope, external))
            except (CSyntaxError, RecursionError):
                span = scope.text.cover(external.start, stream.after(external.stop))
                skipped.append(Skipped(span, "a function whose header s2s cannot read"))
    return Unit(
        source=source,
        functions=tuple(functions),
        prototypes=lambda key: tuple(_prototypes(scope, key)),
        globals=cache(lambda: tuple(_globals(scope))),
        directives=cache(lambda: tuple(scope.declarative.constructs(scope))),
        skipped=tuple(skipped),
        includes=tuple(file.source.path for file in stream.headers),
        missing=tuple(map(as_skipped, stream.missing)),
    )


def settings_for(source: SourceFile, project: Project) -> Settings:
    flags, read = project.flags(source.path), partial(_read_header, project)
    return Settings(
        read, flags.search_paths, flags.defines, flags.undefines, flags.complete, flags.forced
    )


def _read_header(project: Project, path: Path) -> SourceFile | None:
    with suppress(OSError):
        if path in project.rewritten or path.is_file():
            return project.read(path)
    return None


def as_skipped(hidden: Hidden) -> Skipped:
    return Skipped(span_of(hidden.origin), hidden.reason)


def _users(scope: FileScope) -> list[External]:
    return [each for each in scope.externals if scope.stream.origins[each.stop].kind != "include"]


def _function(file_scope: FileScope, external: External) -> Function:
    text, stream = file_scope.text, file_scope.stream
    start, brace = external.start, external.stop
    shared = declarations.read_specifiers(file_scope, start, brace)
    header = declarations.declarator(file_scope, shared, shared.stop, brace)
    if header.name is None or header.parameter_list is None:
        raise CSyntaxError
    name = declarations.function_name(file_scope, header)
    scope = file_scope.inner()
    parameters = declarations.parameters(scope, header.parameter_list)
    file = stream.origins[brace].file
    attributes = name.attributes | (header.type.qualifiers & {"variadic"})
    return Function(
        name=name.name,
        key=name.key,
        language="c",
        span=text.cover(start, stream.after(brace), file),
        header=text.cover(start, brace, file),
        name_span=text.token_span(header.name),
        parameter_list=_parameter_list(scope, header.parameter_list),
        load_signature=lambda: (parameters, header.type.target or types.UNKNOWN),
        public="static" not in attributes,
        load=lambda: StatementReader(text, file).block(scope, brace),
        attributes=attributes | set(["program"] * (name.name == "main")),
        arms=text.arms(start) or text.arms(brace),
        may_offload="target" in stream.texts[brace : stream.after(brace)],
    )


def _parameter_list(scope: CScope, opening: int) -> Span | None:
    """None also where `#if` lines cut it: an edit would suit only some builds."""
    is_plain = scope.text.is_unbroken(opening, scope.stream.after(opening))
    return scope.text.inside(opening) if is_plain else None


def _prototypes(scope: FileScope, key: str) -> Iterator[Prototype]:
    text, stream, name = scope.text, scope.stream, key.rpartition("::")[2]
    found = scope.lookup(name)
    if not isinstance(found, FunctionName) or found.key != key:
        return
    for external in scope.declaring.get(name, ()):
        if external.has_body or stream.origins[external.stop].kind == "include":
            continue
        index = stream.texts.index(name, external.start)
        has_list = stream.at(index + 1) == "("
        yield Prototype(
            key=key,
            span=text.cover(external.start, external.stop + 1),
            name_span=text.token_span(index),
            parameter_list=_parameter_list(scope, index + 1) if has_list else None,
        )


def _globals(scope: FileScope) -> Iterator[Variable]:
    users = set(_users(scope))
    for name, externals in scope.declaring.items():
        if users.isdisjoint(externals) or _is_a_function(scope, name, externals[0]):
            continue
        if isinstance(found := scope.lookup(name), Variable):
            yield found


def _is_a_function(scope: FileScope, name: str, external: External) -> bool:
    """By its tokens alone, which spares each unit the reading of all prototypes in its headers."""
    texts = scope.stream.texts[external.start : external.stop + 1]
    return {after for own, after in pairwise(texts) if own == name} == {"("}
