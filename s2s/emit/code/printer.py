"""Turn a tree into the lines that the layout takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from s2s.analysis.expressions import IN_FORTRAN
from s2s.emit.code import nodes
from s2s.emit.code.nodes import Piece
from s2s.emit.layout.breaks import Breaking
from s2s.emit.layout.text import verbatim
from s2s.emit.templating import macro_of
from s2s.parsers.source import Language

_OPERATORS = {**IN_FORTRAN, "eqv": ".eqv.", "neqv": ".neqv."}


@dataclass(frozen=True)
class Printer:
    language: Language = "fortran"
    spelled: Callable[[str], str] = str  # the name of an intrinsic
    called: set[str] = field(default_factory=set)  # the intrinsics in what has been printed
    _gap: str = " "
    _breaking: Breaking | None = None

    def text(self, node: Piece) -> str:
        match node:
            case str():
                return node
            case nodes.Verbatim() if self._breaking:
                return self._breaking.text(node.text, node.whole, node.start)
            case nodes.Verbatim():
                return verbatim(node.text)
            case nodes.Variable():
                return node.name
            case nodes.Truth() if self.language == "fortran":
                return ".true." if node.value else ".false."
            case nodes.Truth():
                return str(int(node.value))
            case nodes.Import():
                return self.text(nodes.Idiom("editing", "use_intrinsic", (*vars(node).values(),)))
            case nodes.Joined():
                return "".join(map(self.text, node.parts))
            case nodes.Assign():
                text = "".join(map(self.text, (node.target, node.sign, node.value)))
                return text if self.language == "fortran" else f"{text};"
            case nodes.Written():
                breaking = Breaking(node.breaks)
                return breaking.finished(replace(self, _breaking=breaking).text(node.inner))
            case nodes.Lines():
                return _without_blank_lines("\n".join(map(self.text, node.items)))
        # What is generated may repeat the user's words, but not their line breaks.
        return (replace(self, _breaking=None) if self._breaking else self)._generated(node)

    def _generated(self, node: Piece) -> str:
        gap = self._gap
        match node:
            case nodes.Tight():
                return replace(self, _gap="").text(node.inner)
            case nodes.Call():
                return f"{self[node.name]}({f',{gap}'.join(map(self.text, node.arguments))})"
            case nodes.Sum():
                (sign, first), *rest = node.terms
                tail = "".join(f"{gap}{sign}{gap}{self.text(term)}" for sign, term in rest)
                return sign.strip("+") + self.text(first) + tail
            case nodes.Operation(operator=operator):
                is_close = operator in ("*", "/", "**") and not node.is_spaced
                gap = "" if is_close else gap if operator in "+-" else " "
                if self.language == "fortran":
                    operator = _OPERATORS.get(operator, operator)
                if node.operator == "!":
                    return operator + self.text(node.operands[0])
                return f"{gap}{operator}{gap}".join(map(self.text, node.operands))
        assert isinstance(node, nodes.Idiom), node
        macro = macro_of(node.template, node.macro)
        names = {"fn": _Intrinsics(self)} if "fn" in macro.arguments else {}
        return _without_blank_lines(str(macro(*self._filled(node.values), **names)))

    def __getitem__(self, intrinsic: str) -> str:
        self.called.add(intrinsic)
        return self.spelled(intrinsic)

    def _filled(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [*map(self._filled, value)]
        return self.text(value) if isinstance(value, nodes.Node) else value


@dataclass(frozen=True)
class _Intrinsics:
    _printer: Printer

    def __getitem__(self, name: str) -> str:
        return self._printer[name]


def printed(node: Piece, language: Language = "fortran") -> str:
    return Printer(language).text(node)


def _without_blank_lines(text: str) -> str:
    return "\n".join(line.rstrip(" ") for line in text.split("\n") if line.strip(" "))
