"""Turn a construct's new text into edits, so that other builds of the file stay as they were."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from s2s.analysis.fortran.symbols import Unresolved
from s2s.emit import common
from s2s.emit.code import Idiom, Piece, Verbatim, found, lines, printed
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit, spliced
from s2s.emit.fortran import span_of
from s2s.emit.layout import fresh_name, untouched
from s2s.emit.layout.text import as_comment
from s2s.emit.undeclared import first_mentioned_in
from s2s.parsers.conditionals import exclude
from s2s.parsers.fortran.syntax import Statement
from s2s.parsers.source import Span
from s2s.rewrites.array_code import openacc, rules
from s2s.rewrites.array_code.declaring import finished
from s2s.rewrites.array_code.site import Region, Site
from s2s.rewrites.array_code.spelling import host


def edits_for(site: Site, text: Piece) -> list[Edit]:
    first, last = site.construct.first, site.construct.last
    text = lines(*map(as_comment, first.comments), text, *map(as_comment, last.comments))
    if _has_conditional_directives(site):
        return _beside_the_original(site, _introduced(site, text))
    return [replacement(site, text)]


def replacement(site: Region, text: Piece) -> Edit:
    editor, span = Editor(site.project), span_of(site.file, site.first, site.last)
    if openacc.is_in_play(site):
        text = openacc.for_both_builds(site, text, partial(_introduced, site))
        return editor.replace_all(span, _finished(site, text))
    return editor.replace_all(span, _finished(site, _introduced(site, text)))


def _finished(region: Region, text: Piece) -> str:
    try:
        return finished(text, region.scope_at(region.first))
    except Unresolved:
        return printed(text)


def _introduced(site: Region, text: Piece) -> Piece:
    """The text after whatever has to come before a block."""
    if not any(each.macro == "block" for each in found(Idiom, text)):
        return text
    with suppress(Unresolved):
        if mentioned := first_mentioned_in((site.first, *site.body), site.scope_at(site.first)):
            return lines(host.mention(map(Verbatim, mentioned)), text)
    return lines(_separator(site), text)


def original(site: Region, statements: Sequence[Statement], edits: Sequence[Edit]) -> str:
    """The statements as they stand, but for constructs among them that are already rewritten."""
    first, last, source = statements[0], statements[-1], site.file.source
    start, end = source.line_start(first.start), source.line_end(last.end - 1)
    inner = [edit for edit in edits if start <= edit.start < end]
    if not inner:
        return site.style.nested(site.style.original(first, last))
    return site.style.nested(untouched(spliced(Span(source, start, end), inner)))


def _separator(site: Region) -> str:
    if any("workshare" in each.directive.words for each in site.around):
        return common.separator()  # `single` is about to take the place of the statement before
    return Editor(site.project).before_block(span_of(site.file, site.first))


def _has_conditional_directives(site: Site) -> bool:
    """Whether the directives stand under an #if that the statements are outside of."""
    first, last = site.construct.first, site.construct.last
    depth = len(first.branches)
    return first.branches != last.branches or any(
        each.branches[:depth] != first.branches
        for each in site.construct.body
        if each.kind == "code"
    )


def _beside_the_original(site: Site, text: Piece) -> list[Edit]:
    construct, editor = site.construct, Editor(site.project)
    flag = fresh_name(site.file.source, "lowered").upper()
    own = own_statements(site)
    first, last = (span_of(site.file, each) for each in (construct.first, construct.last))
    body = span_of(site.file, own[0], own[-1])
    return [
        editor.replace_all(first, _finished(site, lines(text, host.define(flag)))),
        editor.before(body, printed(host.unless(flag)), like=first),
        editor.after(body, printed(host.end_unless()), like=first),
        editor.replace_all(last, printed(host.undefine(flag)), like=first),
    ]


def own_statements(site: Site) -> Sequence[Statement]:
    """The body, without the #if lines and other directives that belong to its two ends."""
    construct = site.construct
    if not _has_conditional_directives(site):
        return construct.body
    file, first, last = site.file, construct.first, construct.last
    ends = span_of(file, first), span_of(file, last)
    fork = file.conditionals.alone(*ends, span_of(file, first, last))
    if fork and fork.tail:
        inside = [each for each in construct.body if fork.body.start <= each.start < fork.body.end]
        margins = [e for e in construct.body if e not in inside and e.kind in ("code", "omp")]
        is_alone = all(exclude(first.branches, each.branches) for each in margins)
        if is_alone and any(each.kind == "code" for each in inside):
            return inside
    message = f"{rules.STAYS}its directives stand under different conditions"
    raise site.refusal(rules.UNCLEAR_STRUCTURE, first, message)
