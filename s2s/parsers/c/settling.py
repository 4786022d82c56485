"""Which #if arms and macros could be different in another build of the same text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum

from s2s.parsers.c.preprocessor import File, Preprocessor
from s2s.parsers.c.scanner import HashLine
from s2s.parsers.conditionals import Arm, Arms, Conditional, imply
from s2s.parsers.conditions import (
    IDENTIFIER,
    OPENMP,
    Condition,
    Evaluator,
    defined,
    is_the_compilers,
    negation,
)

_ALWAYS_KNOWN = {"defined", "__cplusplus", "__STDC__", "__STDC_HOSTED__", "true", "false"}
_HARMLESS = re.compile(
    r"""[\d.].*|["'].*|[-+*/%()~?:]|<<|>>|[<>=!]=?(?<!^=)|sizeof|_Complex|complex|u?int\d+_t|size_t"""
    r"|(?:un)?signed|char|short|int|long|float|double|const|static|(?:__)?(?:inline|restrict)_*"
    r"|_*(?:attribute|aligned|Alignas|unused|always_inline|noinline)_*"
)


class Variation(IntEnum):
    NONE = 0
    VALUE = 1  # another number or arithmetic type
    MEANING = 2


class Settling:
    """Follows the preprocessor's way through the user's files."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        settings, is_cxx = preprocessor.settings, preprocessor.is_cxx
        self._macros, self._forced = preprocessor.macros, preprocessor.forced
        # In C++ the value of `__cplusplus` depends on the build.
        self._always_known = _ALWAYS_KNOWN - {"__cplusplus"} if is_cxx else _ALWAYS_KNOWN
        self._always_true = {defined("_OPENMP"), *[defined("__cplusplus")] * is_cxx}
        self._given = {name.partition("(")[0] for name in (*settings.defines, *settings.undefines)}
        self.complete = settings.complete
        self._set_under: dict[str, list[Arms]] = {}
        self._latest: dict[str, str | None] = {  # None: undefined
            **{name.partition("(")[0]: body for name, body in settings.defines.items()},
            **dict.fromkeys(settings.undefines),
        }

    def record(self, line: HashLine, arms: Arms) -> None:
        if line.keyword in ("define", "undef") and line.words:
            earlier = self._set_under.get(line.words[0], [])
            overruled = [each for each in earlier if each[: len(arms)] != arms]
            self._set_under[line.words[0]] = [*overruled, arms]
            is_defined = line.keyword == "define"
            self._latest[line.words[0]] = " ".join(line.words[1:]) if is_defined else None

    def is_settled(self, arm: Arm, file: File, arms: Arms) -> bool:
        """Whether the test of an arm has the same outcome in every build."""
        if arm.test in (OPENMP, negation(OPENMP)) or _is_include_guard(arm.conditional, file):
            return True
        leaves = set(arm.test.leaves()) - self._always_true
        if all(self._is_known(name, arms) for leaf in leaves for name in self._decisive(leaf)):
            return True
        return Evaluator(lambda leaf: self._value(leaf, arms)).truth(arm.test) is not None

    def _value(self, leaf: Condition, arms: Arms) -> int | None:
        """That of a known macro, where it is plain to see. It may decide a test on its own."""
        name, body = leaf.word, self._latest.get(leaf.word)
        if leaf in self._always_true:
            return 1
        if leaf.operator == "unread" or not self._is_known(name, arms):
            return None
        if leaf.operator == "defined" or body is None:
            return None if name in ("true", "false") else int(body is not None)
        return int(body) if re.fullmatch(r"0|[1-9]\d{0,17}", body) else None

    def _decisive(self, leaf: Condition) -> set[str]:
        """Its names, and where their values count, all that they expand to."""
        found, pending = set[str](), [*leaf.names]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self._names_in(name) if leaf.operator != "defined" else ()
        return found

    def _names_in(self, name: str) -> list[str]:
        if name not in self._set_under:
            return IDENTIFIER.findall(self._latest.get(name) or "")
        return [
            word
            for macro in self._macros.get(name, ())
            for word in macro.body
            if IDENTIFIER.fullmatch(word) and word not in macro.parameters
        ]

    def _is_known(self, name: str, arms: Arms) -> bool:
        if name in self._always_known:
            return True
        if name not in self._set_under:  # the system's depend on the compiler and its flags
            is_the_systems = name.startswith("_") or name in self._macros or is_the_compilers(name)
            return name in self._given or (self.complete and not is_the_systems)
        return not self._differs(name, arms)

    def _differs(self, name: str, arms: Arms) -> bool:
        is_sure = all(imply(arms, each) for each in self._set_under.get(name, ()))
        return name in self._forced or not is_sure

    def variation(self, words: Iterable[str], arms: Arms) -> Variation:
        """How much the expansion of some text may differ between builds."""
        differing = [name for name in self._reached(words) if self._differs(name, arms)]
        if not differing:
            return Variation.NONE
        harmless = all(
            not macro.takes_arguments
            and all(word in self._macros or _HARMLESS.fullmatch(word) for word in macro.body)
            for name in self._reached(differing)
            for macro in self._macros[name]
        )
        return Variation.VALUE if harmless else Variation.MEANING

    def words_behind(self, words: Iterable[str]) -> set[str]:
        """Those in any definition of the macros that some text leads to."""
        macros = (each for name in self._reached(words) for each in self._macros[name])
        return {word for each in macros for word in each.body}

    def _reached(self, words: Iterable[str]) -> set[str]:
        found: set[str] = set()
        pending = list(words)
        while pending:
            if (name := pending.pop()) in self._macros and name not in found:
                found.add(name)
                pending += (word for macro in self._macros[name] for word in macro.body)
        return found


def _is_include_guard(conditional: Conditional, file: File) -> bool:
    if len(conditional.arms) > 1 or not conditional.is_closed:
        return False
    opening, end = map(file.tokens_of, conditional.lines)
    define = file.scanned.lines.get(opening.last + 1)
    if not define or define.keyword != "define" or not define.words:
        return False
    return (
        conditional.arms[0].test == negation(defined(define.words[0]))
        and define.last + 1 < end.first
        and (len(define.words) == 1 or (opening.first == 0 and define.words[1:] == ("1",)))
    )
