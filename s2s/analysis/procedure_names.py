"""The other names of Fortran procedures, from the text alone: there may be too many of them."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache, cached_property

from s2s.analysis.model import Function
from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.parsers.source import SourceFile

_GENERIC = re.compile(r"(?ms)^[ \t]*interface[ \t]+(\w+)(.*?)^[ \t]*end[ \t]*interface")
_LISTING = re.compile(
    r"(?m)(?:^|;)[ \t]*(module[ \t]*)?(procedure|generic|final|use)\b"
    r"((?:.*&.*\n(?:[ \t]*(?:!.*)?\n)*|.*\n {5}\S)*.*)"
)
_RENAME = re.compile(r"(\w+)[\s&]*=>[\s&]*(\w+)")
_WORD = re.compile(r"\w+")


class ProcedureNames:
    def __init__(self, project: Project) -> None:
        self._index = project.analysis(SourceIndex)
        self._given_in = cache(_names_given)
        self._bound_in = cache(_names_bound)

    def of(self, function: Function) -> list[str]:
        """Its own, then those of generics, bindings and `use` statements that may stand for it."""
        names = [function.name.lower()]
        for name in names if function.language == "fortran" else ():  # it grows
            names += sorted(self._given.get(name, set()).difference(names))
        return names

    def may_have_others(self, function: Function) -> bool:
        """Also if it only stands behind an operator or an assignment."""
        return function.language == "fortran" and function.name.lower() in self._given

    def is_listed(self, function: Function) -> bool:
        """In a generic or a type, which let others call even a private procedure."""
        is_fortran = function.language == "fortran"
        return is_fortran and function.name.lower() in self._given_in(function.span.source)

    def may_be_bound(self, function: Function) -> bool:
        """To a type, in any file: then its calls need not name it."""
        names = self.of(function)
        return any(not self._bound_in(e).isdisjoint(names) for e in self._index.naming(names))

    @cached_property
    def _given(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for file in (each for each in self._index.files if each.language in ("fortran", None)):
            for name, others in self._given_in(file).items():
                found[name] |= others
        return found


def _names_given(file: SourceFile) -> dict[str, set[str]]:
    text, found = file.text.lower(), defaultdict[str, set[str]](set)
    for generic, body in _GENERIC.findall(text):
        for word in _WORD.findall(body):
            found[word].add(generic)
    for _, keyword, rest in _LISTING.findall(text):
        renames = _RENAME.findall(rest)
        for new, old in renames:
            found[old].add(new)
        for word in () if keyword == "use" else _WORD.findall(rest):
            found[word].add(renames[0][0] if renames and keyword == "generic" else word)
    return found


def _names_bound(file: SourceFile) -> set[str]:
    return {
        word
        for in_interface, keyword, rest in _LISTING.findall(file.text.lower())
        if keyword in ("procedure", "final") and not in_interface
        for word in _WORD.findall(rest)
    }
