"""Hold the new text of every pass to what the file's compile command accepts.

The text itself is checked, so no pass has to know the limits. Where it breaks one, the pass runs
again with that construct turned off.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from s2s.analysis.project import Limit, Project
from s2s.analysis.source_index import SourceIndex
from s2s.driver import rules, triggers
from s2s.driver.revision import Revision
from s2s.parsers.brackets import STRING
from s2s.parsers.c.scanner import Token, scan
from s2s.parsers.fortran.forms import before_comment, detect_form
from s2s.parsers.source import SourceFile
from s2s.remarks import Finding
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.registry import Pass
from s2s.rewrites.suppression import turning_off

_Finder = Callable[[SourceFile], Iterator[int]]  # the offsets at which a feature is used


class _Feature(NamedTuple):
    name: str
    since: dict[str, int]  # by a limit's topic, the first version that has it
    find: _Finder


_NOT_FORTRAN = re.compile(rf"{STRING}|!(?!\$).*|(?<=\n)[cC*](?!\$)(?![ \t]*[\w=(%]).*")
_NOT_C = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'|/\*[\s\S]*?\*/|(?<=//).*""")


def _matches(pattern: str, noise: re.Pattern[str]) -> _Finder:
    def find(source: SourceFile) -> Iterator[int]:
        code = noise.sub(lambda match: " " * len(match[0]), source.text)
        return (match.end() - 1 for match in re.finditer(pattern, code))

    return find


def _fortran(pattern: str) -> _Finder:
    return _matches(f"(?im){pattern}", _NOT_FORTRAN)


def _statement(pattern: str) -> _Finder:
    return _fortran(rf"^(?:[c*]\$)?[ \t\d]*(?:!\$ +)?(?:\w+ *: *)?(?:{pattern})")


def _call(names: str) -> _Finder:
    return _fortran(rf"(?<![\w%])(?:{names.replace(' ', '|')}) *\(")


def _c(pattern: str) -> _Finder:
    return _matches(rf"(?<!__extension__ )(?:{pattern})", _NOT_C)


_DECLARATION = re.compile(
    r"(?:static|extern|typedef|const|volatile|register|struct|union|enum|void|char|short|int|long"
    r"|float|double|(?:un)?signed|_Alignas|_Static_assert|__typeof__) "
    r"|(?!(?:return|goto|else|do|case|sizeof) )[^\W\d]\w* (?:[^\W\d]|(?:\* )+\w+ [=;,[\w])"
)


def _late_declarations(source: SourceFile) -> Iterator[int]:
    """Each declaration that follows a statement of its block, and that statement."""
    scanned = scan(source.text)
    tokens: list[Token] = []
    index = 0
    while index < len(scanned.tokens):
        token, line = scanned.tokens[index], scanned.lines.get(index)
        if line and line.words[:1] == ("omp",) and line.words[1] not in ("declare", "allocate"):
            tokens += [token, token._replace(text=";")]
        elif not line and token.text != "__extension__":
            tokens.append(token)
        index = line.last + 1 if line else index + 1

    statements: list[int | None] = []  # for each open block, its latest statement
    is_first, declares, brackets = True, False, 0
    for index, token in enumerate(tokens):
        if is_first and statements and token.text != "}":
            words = "".join(f"{each.text} " for each in tokens[index : index + 6])
            declares = _DECLARATION.match(words) is not None
            if not declares:
                statements[-1] = token.start
            elif statements[-1] is not None:
                yield from (statements[-1], token.start)
        is_first = False
        if token.text == "(" or (token.text == "{" and (declares or brackets)):
            brackets += 1
        elif brackets:
            brackets -= token.text in (")", "}")
        elif token.text in ("{", "}", ";"):
            is_first, declares = True, False
            if token.text == "{":
                statements.append(None)
            elif token.text == "}":
                del statements[-1:]


_F2003, _F2008, _F2018 = ({"Fortran": year} for year in (2003, 2008, 2018))
_C99 = {"pedantic C": 1999}
_ARGUMENTS = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*?"
_FORTRAN_FEATURES = (
    _Feature("`block`", _F2008 | {"static locals": 1}, _statement(r"block(?= *\r?$)")),
    _Feature("a new team", {"static locals": 1}, _statement(r"s2s_share\d* *=")),
    _Feature("`do concurrent`", _F2008, _statement(r"do +concurrent")),
    _Feature("`error stop`", _F2008, _statement(r"error +stop")),
    _Feature("`contiguous`", _F2008, _fortran(r", *contiguous(?=.*::)")),
    _Feature("`mold=`", _F2008, _fortran(rf"\ballocate *\({_ARGUMENTS}mold *=")),
    _Feature("`source=` without bounds", _F2008, _fortran(r"\ballocate *\(\w+, *source *=")),
    _Feature("a helper module", _F2008 | {"integer kinds": 1}, _statement(r"use +s2s_")),
    _Feature("a `use` without `only`", {"only lists": 1}, _statement(r"use +s2s_\w+(?= *\r?$)")),
    _Feature("the OpenMP library", {"OpenMP library": 1}, _statement(r"use +(?:s2s_|omp_lib)")),
    _Feature(
        "an intrinsic of Fortran 2008",
        _F2008,
        _call("storage_size is_contiguous findloc norm2 parity iall iany iparity shiftl shiftr"),
    ),
    _Feature("`compiler_version`", _F2008, _fortran(r"\bcompiler_version")),
    _Feature("`associate`", _F2003, _statement(r"associate *\(")),
    _Feature("`use, intrinsic`", _F2003, _statement(r"use *[,:]|use +iso_")),
    _Feature("`import`", _F2003, _statement(r"import\b(?! *[=(%])")),
    _Feature("an array in `[ ]`", _F2003, _fortran(r"\[")),
    _Feature("`source=`", _F2003, _fortran(rf"\ballocate *\({_ARGUMENTS}(?:source *=|::)")),
    _Feature("a pointer with new bounds", _F2003, _fortran(r":[^()\n]*\) *=>")),
    _Feature("`move_alloc`", _F2003, _call("move_alloc")),
    _Feature("a name of over 31 characters", _F2003, _fortran(r"\w{32,}")),
    _Feature(
        "an inquiry with `kind=`",
        _F2003,
        _fortran(
            rf"\b(?:size|[lu]bound|shape|count|len|m(?:ax|in)loc) *\({_ARGUMENTS}kind *="
            r"|\b(?:size|[lu]bound) *\([^(),]+,[^(),]+,"
        ),
    ),
    _Feature("a buffer of derived type", _F2018, _statement(r"type\(\w+\), pointer, contig")),
    _Feature("an assumed rank or type", _F2018, _fortran(r"\(\.\.\)|\btype *\(\*\)")),
    _Feature("a helper module of Fortran 2018", _F2018, _statement(r"use +s2s_offload\b")),
)
_C_FEATURES = (
    _Feature(
        "a declaration in `for`",
        _C99 | {"C": 1999, "GNU C": 1999},
        _c(r"\bfor *\( *\w+[ *]+\w+[\w *]*="),
    ),
    _Feature("a `//` comment", _C99 | {"C": 1999}, _c("//")),
    _Feature("`inline` or `restrict`", {"C": 1999}, _c(r"\b(?:inline|restrict)\b")),
    _Feature(
        "a declaration after a statement", _C99 | {"declarations first": 1}, _late_declarations
    ),
    _Feature("`long long` or `_Bool`", _C99, _c(r"\b(?:long long|_Bool)\b")),
    _Feature("a compound literal", _C99, _c(r"= *\((?:[^()\n]|\([^()\n]*\))*\) *\{")),
    _Feature("a keyword of C11", {"pedantic C": 2011}, _c(r"\b_(?:Static_assert|Align(?:as|of))")),
    _Feature("`auto` or `static_assert`", {"C++": 2011}, _c(r"\b(?:auto|static_assert)\b")),
    _Feature(
        "a cast in C's form",
        {"new casts": 1},
        _c(r"\((?:const )?(?:double|int|long|size_t|\w+ \*)\)|\bs2s_(?:count|spill_|.*device)"),
    ),
    _Feature(
        "a conversion from `void *`",
        {"typed pointers": 1},
        _c(r"(?<!mem(?:set|cpy)\()\(void \*\)"),
    ),
    _Feature("`if(parallel:)`", {"OpenMP": 45}, _c(r"\bif *\((?:parallel|target):")),
    _Feature("a private index under `simd`", {"OpenMP": 50}, _c(r"\bsimd\b.*private\(")),
    _Feature("`taskwait depend`", {"OpenMP": 50}, _c(r"\bomp taskwait depend")),
    _Feature("the `allocate` directive", {"OpenMP": 50}, _c(r"\bomp allocate")),
)


class _Breach(NamedTuple):
    path: Path
    start: int  # of the text that is replaced
    end: int
    message: str


def run_within_limits(step: Pass, sources: Sequence[SourceFile], project: Project) -> Outcome:
    declined: dict[tuple[Path, int], Finding] = {}  # by file and line
    warnings: list[Finding] = []
    while True:
        with turning_off(declined):
            outcome = step.run(sources, project)
        breaches = list(_breaches(outcome, sources, project))
        blamed = dict(_blamed(breaches, outcome, step, project))
        if blamed.keys() <= declined.keys():
            break
        if not (declined or step.whole_program):  # these passes warn of the code as it was written
            warnings = [each for each in outcome.findings if each.rule.kind == "warning"]
        declined |= blamed
    if breaches:  # turning constructs off did not help, so nothing is changed
        findings = [
            rules.BEYOND_FLAGS.at(each.path, each.offset, breaches[0].message)
            if each.rule.kind == "applied"
            else each
            for each in outcome.findings
        ]
        outcome = Outcome(findings=findings)
    if declined:  # the pass has put it down to a comment
        kept = (each for each in outcome.findings if _line_of(each, project) not in declined)
        outcome.findings = [*kept, *warnings, *declined.values()]
    return outcome


def _line_of(finding: Finding, project: Project) -> tuple[Path, int]:
    source = project.read(finding.path)
    return finding.path, source.line_of(finding.offset) if source else 0


def _breaches(
    outcome: Outcome, sources: Sequence[SourceFile], project: Project
) -> Iterator[_Breach]:
    for path in dict.fromkeys(edit.path for edit in outcome.edits):
        if (source := project.read(path)) is None:
            continue
        # A header has no command, and may be compiled with any source.
        users = project.analysis(SourceIndex).cxx_readers(source)
        users = users or ((source,) if source.language else (*sources,))
        for language, limits in {
            (each.language, project.flags(each.path).limits) for each in users
        }:
            if limits:
                edits = [edit for edit in outcome.edits if edit.path == path]
                revision = Revision.of(source).edited(edits)
                ends = {edit.start: edit.end for edit in sorted(edits, key=lambda edit: edit.end)}
                for offset, message in _barred(revision.present, language, sorted(limits)):
                    if revision.is_generated(offset):
                        start = revision.origin(offset)
                        yield _Breach(path, start, ends[start], message)


def _barred(
    source: SourceFile, language: str | None, limits: Sequence[Limit]
) -> Iterator[tuple[int, str]]:
    for limit in limits:
        cure = f"which `{limit.flag}` rules out; compile this file without that"
        for feature in _FORTRAN_FEATURES if language == "fortran" else _C_FEATURES:
            if limit.version < feature.since.get(limit.topic, 0):
                message = f"left as it is: the new code needs {feature.name}, {cure}"
                yield from ((offset, message) for offset in feature.find(source))
        if limit.topic == "line length" and language == "fortran" and detect_form(source) == "free":
            message = f"left as it is: the new code needs a longer line, {cure}"
            for line in re.finditer(r"(?m)^(?!#)([ \t]*!\$)?(.*)", source.text):
                if len(line[1] or "") + len(before_comment(line[2])) > limit.version:
                    yield from ((line.start(), message), (line.end() - 1, message))


def _blamed(
    breaches: Sequence[_Breach], outcome: Outcome, step: Pass, project: Project
) -> Iterator[tuple[tuple[Path, int], Finding]]:
    """The constructs nearest to the breaches. One that lies at none waits for the next round."""
    applied = [each for each in outcome.findings if each.rule.kind == "applied"]
    distances: dict[Finding, tuple[int, str]] = {}
    for breach in dict.fromkeys(breaches):
        here = [each for each in applied if each.path == breach.path]
        apart = {
            each: max(0, breach.start - each.offset, each.offset - breach.end) if here else 1
            for each in here or applied
        }
        least = min(apart.values(), default=0)
        for each in (each for each in apart if apart[each] == least):
            if each not in distances or least < distances[each][0]:
                distances[each] = least, breach.message
    sure = {each: value for each, value in distances.items() if not value[0]}
    for finding, (_, message) in (sure or distances).items():
        offset = finding.offset if step.whole_program else _directive_of(finding, step, project)
        refusal = rules.BEYOND_FLAGS.at(finding.path, offset, message)
        yield _line_of(refusal, project), refusal


def _directive_of(finding: Finding, step: Pass, project: Project) -> int:
    """A remark may stand at a statement within its construct."""
    source = project.read(finding.path)
    if source is None:
        return finding.offset
    end = source.line_end(finding.offset)
    found = triggers.directives(source.text[:end])
    return max((each.offset for each in found if each.opens(step.trigger)), default=finding.offset)
