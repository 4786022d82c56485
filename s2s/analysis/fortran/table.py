"""What one unit says about each name. Statements are read only when a name in them is wanted."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

from s2s.analysis.fortran import library
from s2s.analysis.fortran.preprocessor import SETTLE
from s2s.analysis.fortran.symbols import (
    RUN_FYPP,
    Declared,
    DerivedType,
    Procedure,
    Scope,
    Symbol,
    Unresolved,
)
from s2s.analysis.fortran.translation import Translation
from s2s.parsers.conditions import IDENTIFIER, Setting, settings
from s2s.parsers.fortran.declarations import Declaration, Implicit, Record, UseStatement
from s2s.parsers.fortran.declarations_reader import (
    key_word,
    read_directive_list,
    read_specification,
    role_of,
    without_spans,
)
from s2s.parsers.fortran.outline import NAME, outline, split, squeezed, without_strings, words
from s2s.parsers.fortran.syntax import FortranSyntaxError
from s2s.parsers.fortran.units import PROCEDURES, ArmAt, ScopingUnit, StatementPlace

_STATEMENT_FUNCTION = re.compile(rf"({NAME})\((?:{NAME}(?:,{NAME})*)?\)=[^>]")
_FYPP_CALL = re.compile(r"\s*(?:[$@]:|#:\s*(?:call|block)\b)")
_LISTS_IN_BRACKETS = re.compile(r"equivalence|data|(?:parameter|pointer)\s*\(", re.IGNORECASE)
_GENERAL = ("use", "import", "implicit", "private", "save", "namelist")


class Table:
    def __init__(
        self,
        translation: Translation,
        unit: ScopingUnit,
        new_scope: Callable[[Table, tuple[ArmAt, ...], int], Scope],
    ) -> None:
        self.translation, self.unit, self._new_scope = translation, unit, new_scope
        self.is_library = translation.path.parent == library.FOLDER
        self.symbols: dict[object, Symbol] = {}  # by what they were made of
        self.gaps: list[
            tuple[StatementPlace, Unresolved]
        ] = []  # unseen text that may declare anything
        self.statement_functions: dict[str, list[StatementPlace]] = defaultdict(
            list
        )  # or assignments
        self._specification: list[StatementPlace] = []
        self._scopes: dict[tuple[tuple[ArmAt, ...], int], Scope] = {}
        self._sort_statements()

    def _sort_statements(self) -> None:
        headers = {child.header for child in self.unit.children}
        declaring = True
        for place in self.unit.body:
            kind, text = place.statement.kind, place.statement.text
            if place is self.unit.contains and self.unit.kind != "type":
                break
            if place in headers:
                continue
            if place.role == "specification" or (kind == "omp" and read_directive_list(text)):
                self._specification.append(place)
            elif declaring:
                declaring = self._sort_doubtful(place)
        for child in self.unit.children:
            if child.kind == "enum":
                self._specification += [each for each in child.body if each.role]

    def _sort_doubtful(self, place: StatementPlace) -> bool:
        """Says whether declarations may still follow."""
        text = place.statement.text
        if place in self.translation.missing:
            self.gaps.append((place, self.translation.missing[place]))
        elif place.statement.kind == "fypp" and _FYPP_CALL.match(text):
            self.gaps.append((place, Unresolved(f"fypp adds text at {place.where}", RUN_FYPP)))
        elif place.role == "unknown" or place in self.translation.libraries:
            self._specification.append(place)
        elif place.role == "assignment" and (
            match := _STATEMENT_FUNCTION.match(squeezed(text).lower())
        ):
            self.statement_functions[match[1]].append(place)
        elif place.role and not re.match(r"entry|format", text, re.IGNORECASE):
            return len(place.branches) > len(self.branches)
        return True

    @cached_property
    def branches(self) -> tuple[ArmAt, ...]:
        """The conditionals around the whole unit."""
        edges = [place.branches for place in (*self.unit.headers, self.unit.end) if place]
        return tuple(arm for arm in edges[0] if all(arm in each for each in edges)) if edges else ()

    @cached_property
    def scope(self) -> Scope:
        last = self.unit.last_specification
        return self.scope_under(self.branches, last.order if last else 0)

    def scope_at(self, place: StatementPlace) -> Scope:
        return self.scope_under(place.branches, place.order)

    def scope_under(self, branches: tuple[ArmAt, ...], order: int) -> Scope:
        key = branches, self.translation.preprocessor.epoch(order)
        if key not in self._scopes:
            self._scopes[key] = self._new_scope(self, *key)
        return self._scopes[key]

    def keeps(self, place: StatementPlace, setting: Setting) -> bool:
        return not place.branches or self.translation.preprocessor.holds(place.branches, setting)

    @cached_property
    def procedures(self) -> list[Procedure]:
        """One for each of the unit's own headers and entries."""
        places = (*self.unit.headers, *self.unit.entries) if self.unit.kind in PROCEDURES else ()
        return [
            Procedure(
                self.scope if each.branches == self.branches else self.scope_at(each), each, header
            )
            for each in places
            if (header := each.header)
        ]

    @cached_property
    def derived(self) -> DerivedType:
        return DerivedType(self.scope)

    @cached_property
    def children(self) -> dict[str, list[ScopingUnit]]:
        """The procedures, interface bodies, generic interfaces and types, by name."""
        units = list(self.unit.children)
        units += [body for each in units if each.kind == "interface" for body in each.children]
        children = defaultdict(list)
        for unit in units:
            names = {unit.name}
            if unit.kind in PROCEDURES:
                names |= {h.name for each in unit.headers[1:] + unit.entries if (h := each.header)}
            for name in names:
                children[name].append(unit)
        return children

    def declarations(self, name: str, setting: Setting) -> list[Declared]:
        """The statements of this setting that list the name."""
        found: list[Declared] = []
        unread = []
        for place in self._mentions.get(key_word(name), ()):
            try:
                shares = [
                    Declared(place, record, entity)
                    for record in self._read(place, setting)
                    if isinstance(record, Declaration)
                    for entity in record.entities
                    if entity.name == name
                ]
            except FortranSyntaxError:
                unread += [place] * self.keeps(place, setting)
            else:
                if shares and self.keeps(place, setting) and self._is_listed(place, name, setting):
                    found += shares
        typed = any(each.declaration.type for each in found)
        for place in unread:
            text = place.statement.text
            if not typed or _LISTS_IN_BRACKETS.match(text) or name in words(outline(text)):
                raise _not_understood(place)
        return found

    def general(self, keyword: str, setting: Setting) -> Iterator[tuple[StatementPlace, Record]]:
        """USE, IMPORT, IMPLICIT, PRIVATE or SAVE statements, whether or not they are kept."""
        for place in self._by_keyword.get(keyword, ()):
            try:
                yield from ((place, record) for record in self._read(place, setting))
            except FortranSyntaxError:
                if place.role == "specification" and self.keeps(place, setting):
                    raise _not_understood(place) from None

    def uses(self, setting: Setting) -> list[tuple[StatementPlace, UseStatement]]:
        if (self, "uses") not in setting.memo:
            records = self.general("use", setting)
            uses = [(p, use) for p, use in records if isinstance(use, UseStatement) and use.module]
            setting.memo[self, "uses"] = uses
        found: list[tuple[StatementPlace, UseStatement]] = setting.memo[self, "uses"]
        return found

    @cached_property
    def all_uses(self) -> list[UseStatement] | None:
        """Those of any setting. None if macros or unread text may add to them."""
        places = [*self._by_keyword.get("use", ()), *(place for place, _ in self.gaps)]
        places += [
            e for e in self._specification if e.role == "unknown" or "${" in e.statement.text
        ]
        for place in places:
            is_plain = place.role == "specification" and not place.statement.varies
            text = place.statement.text
            if (not is_plain or "${" in text or self._macros_in(text)) and (
                place not in self.translation.libraries
            ):
                return None
        try:
            return [use for _, use in self.uses(next(settings()))]
        except Unresolved:
            return None

    @property
    def listed_names(self) -> set[str]:
        """The key words of all that its own statements may declare or import."""
        imported = (near for use in self.all_uses or () for near, _ in use.names)
        return set(map(key_word, (*self._mentions, *self.children, *imported)))

    def implicit(self, setting: Setting) -> list[tuple[StatementPlace, Implicit]]:
        return [
            (place, record)
            for place, record in self.general("implicit", setting)
            if isinstance(record, Implicit) and self.keeps(place, setting)
        ]

    def says(self, keyword: str, setting: Setting) -> bool:
        """Whether there is a PRIVATE or SAVE statement without a list."""
        return any(
            isinstance(record, Declaration)
            and (record.keyword, record.entities) == (keyword, ())
            and self.keeps(place, setting)
            for place, record in self.general(keyword, setting)
        )

    def all_declarations(self, setting: Setting) -> Iterator[tuple[StatementPlace, Declaration]]:
        """Those that can be read, whether or not they are kept."""
        for place in self._specification:
            try:
                records = self._read(place, setting)
            except FortranSyntaxError:
                continue
            yield from ((place, each) for each in records if isinstance(each, Declaration))

    def unread(self, setting: Setting) -> Unresolved | None:
        """Why the unit may declare names that cannot be seen."""
        for place, reason in self.gaps:
            if self.keeps(place, setting):
                return reason
        for place in self._specification:
            if place.role == "unknown" and self.keeps(place, setting):
                try:
                    self._read(place, setting)
                except FortranSyntaxError:
                    return _not_understood(place)
            elif "${" in place.statement.text and self.keeps(place, setting):
                return Unresolved(f"fypp fills in the declaration at {place.where}", RUN_FYPP)
        return None

    @cached_property
    def namelists(self) -> dict[str, set[str]]:
        """For each word that may name a group, all words of its statements, in any setting."""
        groups: dict[str, set[str]] = defaultdict(set)
        for place in self._by_keyword.get("namelist", ()):
            text, macros = place.statement.text, self._macro_text(place.statement.text)
            listed = words(text) | words(macros)
            for name in listed:
                if macros or f"/{name}/" in squeezed(text).lower():
                    groups[name] |= listed
        return groups

    @cached_property
    def executable_text(self) -> str:
        """The code of the unit and its constructs, in lower case and without strings."""
        units = [self.unit]
        for unit in units:
            units += [each for each in unit.children if not each.name and each.kind != "interface"]
        places = (place for unit in units for place in unit.body if place.role)
        inner = {child.header for child in self.unit.children if child.name}
        return "\n".join(
            without_strings(p.statement.text) for p in places if p not in inner
        ).lower()

    @cached_property
    def _mentions(self) -> dict[str, list[StatementPlace]]:
        mentions = defaultdict(list)
        for place in self._specification:
            text = place.statement.text
            if place.role == "specification" and re.match(r"use\b|implicit", text, re.IGNORECASE):
                continue
            found = words(text) | words(self._macro_text(text))
            if place.file.form == "fixed":
                found |= _glued_names(text)
            for word in found:
                mentions[word].append(place)
        return mentions

    @cached_property
    def _by_keyword(self) -> dict[str, list[StatementPlace]]:
        places = defaultdict(list)
        for place in self._specification:
            text = place.statement.text
            if place in self.translation.libraries:
                text = "use"
            elif place.role == "unknown":
                text = self._macro_text(text)
            for keyword in _GENERAL:
                if (
                    squeezed(text).lower().startswith(keyword)
                    or f";{keyword}" in squeezed(text).lower()
                ):
                    places[keyword].append(place)
        return places

    def _macros_in(self, text: str) -> list[str]:
        names = self.translation.preprocessor.names
        return [each for each in IDENTIFIER.findall(text) if each in names] if names else []

    def _macro_text(self, text: str) -> str:
        """All that the macros in a text may bring into it."""
        preprocessor, macros = self.translation.preprocessor, self._macros_in(text)
        for macro in macros:
            inner = self._macros_in(" ".join(preprocessor.bodies(macro)))
            macros += set(inner) - set(macros)
        return ";".join(body for macro in macros for body in preprocessor.bodies(macro))

    def _read(self, place: StatementPlace, setting: Setting) -> list[Record]:
        text, form = place.statement.text, place.file.form
        if place in self.translation.libraries:
            return [UseStatement(self.translation.libraries[place], False, (), intrinsic=True)]
        if place.statement.kind == "omp":
            return list(filter(None, [read_directive_list(text)]))
        if place.statement.varies and not place.statement.stretches:
            raise FortranSyntaxError(text)
        if not _only_its_list_varies(place):
            text = self.translation.preprocessor.reading(place, setting).text
        expanded = self.expanded(text, place, setting)
        if expanded == place.statement.text:
            if place.role == "unknown":
                raise FortranSyntaxError(text)
            return [read_specification(text)]
        return [
            without_spans(read_specification(each))
            for each in split(expanded, ";")
            if each and role_of(each, form) in ("specification", "unknown")
        ]

    def _is_listed(self, place: StatementPlace, name: str, setting: Setting) -> bool:
        """An item under an #if within the statement is there in some settings only."""
        listing = [each for each in place.statement.stretches if name in words(outline(each.text))]
        keeps = self.translation.preprocessor.keeps
        return not listing or any(keeps(place, each, setting) for each in listing)

    def expanded(self, text: str, place: StatementPlace, setting: Setting) -> str:
        """A macro for a bound or a kind is left as it is: its value is not the statement's form."""
        if not (macros := self._macros_in(text)):
            return text
        outer = words(re.sub(r"=[^,]*", "", outline(text)))
        is_kept = not re.match(r"type|class|equivalence|pointer|procedure", text, re.IGNORECASE)
        kept = frozenset(
            macro
            for macro in macros
            if is_kept
            and place.role != "unknown"
            and macro.lower() not in outer
            and (place.role or not IDENTIFIER.fullmatch(self._macro_text(macro)))  # in a clause
            and not re.search(r"[,:=]|^\s*\*?\s*$", self._macro_text(macro))
        )
        return self.translation.preprocessor.expand(text, place.order, setting, kept)


def _glued_names(text: str) -> set[str]:
    """In fixed form the first name may follow its keyword without a blank."""
    first = re.split(r"\W", squeezed(text).lower(), maxsplit=1)[0]
    return {first[start:] for start in range(len(first))}


def _only_its_list_varies(place: StatementPlace) -> bool:
    """An interrupted statement has the text of all arms, which is harmless between list items."""
    texts = [each.text for each in place.statement.stretches if each.text]
    return all(
        (before[-1] in ",:" or after[0] == ",")
        and "::" not in after
        and role_of(after, place.file.form) != "specification"
        and before.count("(") == before.count(")")
        for before, after in pairwise(texts)
    )


def _not_understood(place: StatementPlace) -> Unresolved:
    cure = RUN_FYPP if "${" in place.statement.text else f"define its macros, if any: {SETTLE}"
    return Unresolved(f"the declaration at {place.where} is not understood", cure)
