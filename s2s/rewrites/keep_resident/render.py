"""The edits for a function's regions, and for a kernel's narrower maps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from s2s.analysis.expressions import between, links, number, operation, rebuilt, settled_value
from s2s.analysis.model import Constant, Construct, Expr, Function
from s2s.analysis.openmp.maps import Direction, MapItem
from s2s.analysis.openmp.sections import ranges, section_base
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.c import may_initialise
from s2s.emit.code import Joined, Verbatim, infix, negated, printed
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit
from s2s.emit.fortran import scope_of, statement_at
from s2s.emit.layout import fresh_name, verbatim
from s2s.emit.surroundings import Surroundings
from s2s.emit.templating import Template
from s2s.emit.undeclared import first_mentioned_in
from s2s.parsers.source import Language
from s2s.rewrites.keep_resident.buffers import Buffer
from s2s.rewrites.keep_resident.plan import FLAG, DataRegion, Kept

_spell = Template("keep_resident/directives")
_TRUTHS = ("<", "<=", ">", ">=", "==", "!=", "&&", "||", "!")
_ON_ENTRY = {"to": "to", "tofrom": "to", "from": "alloc", "alloc": "alloc"}
_ON_EXIT = {"to": "release", "tofrom": "from", "from": "from", "alloc": "release"}


def region_edits(regions: Sequence[DataRegion], function: Function, project: Project) -> list[Edit]:
    """Outer regions come first. Raises Refusal."""
    editor = Editor(project)
    lines, names, flags = Surroundings(editor, function), list[str](), list[str]()
    for region in regions:
        flags += _Renderer(region, lines, names).add()
    declared = editor.need_declaration(function, _spell.flags(flags)) if flags else []
    return [*declared, *lines.edits()]


def narrowing_edit(
    kernel: Construct, changes: dict[MapItem, Direction], project: Project
) -> list[Edit]:
    editor, new = Editor(project), {each.expression: to for each, to in changes.items()}
    texts = {}
    for clause in dict.fromkeys(each.clause for each in changes if each.clause):
        assert clause
        texts[clause] = _spell.maps(
            _by_direction((new.get(e, "tofrom"), e.text) for e in clause.items)
        )
    unnamed = [(to, each.expression.text) for each, to in changes.items() if not each.clause]
    return editor.replace_clauses(kernel, texts, _spell.maps(_by_direction(unnamed)))


def _by_direction(items: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for direction, text in items:
        found.setdefault(direction, []).append(verbatim(text))
    return found


def _all_of(tests: Sequence[Expr], language: Language) -> str:
    operands = [Joined((Verbatim(each.text),), _is_tight(each)) for each in tests]
    return printed(infix("&&", *operands), language) if tests else ""


def _is_tight(test: Expr) -> bool:
    """Whether it can stand beside `&&` as it is."""
    is_truth = getattr(test, "operator", "") in {*_TRUTHS} - {"||"}
    return bool(test.named) or (is_truth and not test.expanded)


def _not_empty(column: Expr) -> Iterator[Expr]:
    """gfortran 12 gives `u(1:-1, j)` a negative size."""
    for each in ranges(column):
        if each.lower and each.upper:
            test = operation(">=", (each.upper, each.lower), "fortran")
            if not settled_value(test):
                yield test


def _as_section(part: Expr) -> Expr:
    """`u(i:i, j)` for `u(i, j)`, of which gfortran 12 would copy 8 bytes, whatever its size."""
    if ranges(part):
        return part
    base, first, *others = part.children
    return rebuilt(part, [base, between(first, first), *others], "fortran")


def _with_base(item: Expr, base: Expr, name: str, language: Language) -> Expr:
    """`base` is one of the item's links."""
    if item is base:
        return Constant(None, text=name, type=base.type)
    inner, *others = item.children
    return rebuilt(item, [_with_base(inner, base, name, language), *others], language)


def _link_to(item: Expr, buffer: Buffer) -> Expr | None:
    return next((each for each in links(item) if each.text == buffer.name.text), None)


class _Renderer:
    def __init__(self, region: DataRegion, lines: Surroundings, names: list[str]) -> None:
        self._region, self._lines, self._names = region, lines, names
        self._stretch = region.stretch
        self._is_fortran = region.stretch.is_fortran
        self._language = region.stretch.function.language
        self._test = _all_of(region.tests, self._language)
        self._stand_ins = {
            each: self._fresh(each.text.replace("->", "_").removesuffix("()").lstrip("*(:"))
            for each in region.buffers
            if each.needs_stand_in
        }

    def add(self) -> list[str]:
        """Returns the flags to declare."""
        region, lines = self._region, self._lines
        first, last = self._stretch.statements[0], self._stretch.statements[-1]
        opening = "" if self._is_fortran else "".join(map(self._pointer, self._stand_ins))
        if region.saves_test and not all(each.entered_at for each in region.kept):
            assert self._test
            saved, only = self._fresh("runs"), region.tests[0]
            if len(region.tests) == 1 and getattr(only, "operator", "") not in _TRUTHS:
                self._test = operation("!=", (only, number(0)), "c").text
            opening = (
                _spell.save(may_initialise(self._stretch.function), saved, self._test) + opening
            )
            self._test = saved
        flags = [self._fresh(FLAG)] if region.is_structured and region.exits else []
        early = [each for each in region.kept if not each.entered_at]
        starting, ending = self._add_late_entries()
        opening += starting
        if not early:
            closing = ""
        elif region.is_structured:
            passes = {*(self._stretch.project.options.passes or ())}
            if self._stretch.loop and passes & {"offload-guard", "all"}:
                opening += _spell.generated(self._is_fortran)
            opening += self._directive("data", early, {})
            closing = _spell.end_data() if self._is_fortran else ""
        else:
            opening += self._directive("enter data", early, _ON_ENTRY)
            closing = self._directive("exit data", early, _ON_EXIT)
        closing += ending
        for kept in region.kept:
            self._add_updates(kept)
        for jump in region.exits:
            if flags:
                assert self._stretch.loop
                lines.replace(jump, _spell.leave(flags[0], self._stretch.loop.name))
            else:
                lines.add(jump, jump, closing, "")
        if self._is_fortran and self._stand_ins:
            self._require_declared_names()
            names = {name: verbatim(each.name.text) for each, name in self._stand_ins.items()}
            opening, closing = _spell.associate(names) + opening, closing + _spell.end_associate()
        if flags:
            opening = _spell.clear(flags[0]) + opening
            closing += _spell.resume(flags[0], region.exits[0].kind, region.exits[0].label)
        nests = bool(region.enclosing_test) and not (
            region.exits or any(e.updates for e in region.kept)
        )
        if test := region.enclosing_test:
            opening = _spell.open_if(self._is_fortran, verbatim(test.text), opening, 2 * nests)
            closing = _spell.close_if(self._is_fortran, closing, 2 * nests)
        is_prefix = not (closing or self._stand_ins or region.saves_test)
        lines.add(first, last, opening, closing, is_prefix=is_prefix, nests=nests)
        return flags

    def _add_late_entries(self) -> tuple[str, str]:
        """Returns the lines for the start and for the end."""
        starting = ending = ""
        for kernel in dict.fromkeys(filter(None, (each.entered_at for each in self._region.kept))):
            kept, flag = (
                [e for e in self._region.kept if e.entered_at is kernel],
                self._fresh("kept"),
            )
            entering = self._directive("enter data", kept, _ON_ENTRY, printed(negated(flag), "c"))
            self._lines.add(kernel, kernel, entering + _spell.set_flag(flag, 1), "")
            starting += _spell.new_flag(may_initialise(self._stretch.function), flag)
            ending += self._directive("exit data", kept, _ON_EXIT, flag)
        return starting, ending

    def _add_updates(self, kept: Kept) -> None:
        for each in kept.updates:
            if kept.by_count:
                before = self._directive("exit data", [kept], _ON_EXIT)
                after = self._directive("enter data", [kept], _ON_ENTRY)
            else:
                before = self._update("from", each.fetched, each.is_whole)
                after = self._update("to", each.sent, each.is_whole)
            self._lines.add(each.first, each.last, before, after)

    def _directive(
        self, name: str, kept: Iterable[Kept], directions: dict[str, str], test: str = ""
    ) -> str:
        items = [
            (directions.get(direction, direction), self._item(buffer))
            for each in kept
            for buffer, direction in each.directions.items()
        ]
        # Of two names for one array, clang copies back only by the one that is listed first.
        if any(len({*each.directions.values()}) > 1 for each in self._region.kept):
            items.sort(key=lambda each: "from" not in each[0])
        maps = _spell.maps(_by_direction(items))
        return _spell.directive(self._is_fortran, name, maps, test or self._test, self._device)

    def _update(self, direction: str, items: Sequence[Expr], is_whole: bool) -> str:
        """It does nothing where the region's test has kept the data off the device."""
        is_one_array = len({each.root for each in items}) < len(items)  # clang takes it only once
        lines = ""
        for listed in [[each] for each in items] if is_one_array else [items] * bool(items):
            named = map(_as_section, listed) if self._is_fortran and not is_whole else listed
            clause = _spell.motion(direction, [verbatim(self._renamed(each)) for each in named])
            test = "" if is_whole else _all_of([*_not_empty(listed[0])], self._language)
            lines += _spell.directive(self._is_fortran, "update", clause, test, self._device)
        return lines

    @property
    def _device(self) -> str | None:
        device = self._region.kept[0].device
        return verbatim(device.text) if device else None

    def _item(self, buffer: Buffer) -> str:
        stand_in, section = self._stand_ins.get(buffer), buffer.section
        if not stand_in:
            return section.text
        base = _link_to(section, buffer) or section_base(section)
        return _with_base(section, base, stand_in, self._language).text

    def _renamed(self, item: Expr) -> str:
        """GCC 12 cannot update a Fortran component, nor what a cast or a call points to."""
        for buffer, stand_in in self._stand_ins.items():
            is_needed = not buffer.mates if self._is_fortran else buffer.is_computed
            if is_needed and (base := _link_to(item, buffer)):
                return _with_base(item, base, stand_in, self._language).text
        return item.text

    def _require_declared_names(self) -> None:
        project, span = self._stretch.project, self._stretch.whole.span
        file, first = statement_at(project, span)
        inside = file.statements[
            first.index : statement_at(project, span, span.end - 1)[1].index + 1
        ]
        if names := first_mentioned_in(inside, scope_of(project, self._stretch.function)):
            raise Refusal(f"gfortran 12 would misread `{names[0]}` in an `associate`", "declare it")

    def _pointer(self, buffer: Buffer) -> str:
        target = buffer.name.type.target
        if not target or not target.spelling:
            raise Refusal(f"the type of `{buffer.text}` cannot be spelled")
        words = target.spelling.split()
        is_const = "const" in target.qualifiers and "const" not in words
        function, name = self._stretch.function, self._stand_ins[buffer]
        form = function.language, may_initialise(function)
        return _spell.stand_in(*form, is_const, target.spelling, name, buffer.name.text)

    def _fresh(self, stem: str) -> str:
        self._names.append(fresh_name(self._stretch.function.span.source, stem, self._names))
        return self._names[-1]
