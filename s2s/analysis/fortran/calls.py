"""References to the user's procedures: by name, through a binding, or as an operator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from s2s.analysis.fortran.overloads import Match, best, match, passed_dummy, result_of
from s2s.analysis.fortran.references import UserCall
from s2s.analysis.fortran.symbols import Procedure, Scope, Symbol, Type, Unresolved, Value
from s2s.parsers.fortran.syntax import Expr

NO_VALUE = Value(Type("unknown"), 0)  # of a subroutine
_GIVE_SOURCES = "give s2s the sources of all its specific procedures, or call the specific one"


@dataclass(frozen=True)
class Caller:
    scope: Scope
    wants_value: bool = True
    most_rank: int | None = None  # arrays are taken to be cut down to it

    def named(self, symbol: Symbol, arguments: tuple[Expr, ...]) -> UserCall | None:
        """None if it is a generic and no specific procedure fits."""
        dynamic = symbol.storage == "dummy" or symbol.has("pointer")
        if symbol.category == "generic":
            found = [match(p, p.bind(arguments), self._describe) for p in symbol.procedures]
            matches = self._complete(symbol, best(found))
            return self._call(symbol.name, symbol, matches, arguments) if matches else None
        if not symbol.procedures:
            return self._without_interface(symbol, arguments, None, dynamic)
        matches = [Match(p, p.bind(arguments) or {}, True, False) for p in symbol.procedures]
        if self.wants_value and any(p.bind(arguments) is None for p in symbol.procedures):
            raise Unresolved(f"the arguments do not fit `{symbol.name}`", "check the call")
        return self._call(symbol.name, symbol, matches, arguments, dynamic=dynamic)

    def bound(
        self, member: Symbol, passed: Expr, owner: Type, arguments: tuple[Expr, ...]
    ) -> UserCall:
        """`passed%member(arguments)`."""
        generic = member.category == "generic"
        bindings = owner.derived.bindings(member.name) if generic and owner.derived else [member]
        if not generic and not member.procedures:
            return self._without_interface(member, arguments, passed, True)
        found: list[Match | None] = []
        for binding in bindings:
            for procedure in _procedures_of(binding):
                dummy = passed_dummy(binding, procedure)
                bound = procedure.bind(arguments, dummy)
                if bound is not None:
                    bound |= {dummy: passed} if dummy else {}
                    chosen = Match(procedure, bound, True, False)
                    found.append(match(procedure, bound, self._describe) if generic else chosen)
        if not (matches := best(found)):
            raise Unresolved(f"the arguments do not fit `{member.name}`", "check the call")
        overridable = owner.polymorphic and not all(b.has("non_overridable") for b in bindings)
        dynamic = overridable or member.has("pointer")
        return self._call(member.name, member, matches, arguments, passed, dynamic)

    def operator(self, name: str, operands: tuple[Expr, ...]) -> UserCall | None:
        """What `operator(+)` or `assignment(=)` is defined as for the operands, if anything."""
        generic = self.scope.find(name)
        procedures = list(generic.procedures) if generic else []
        dynamic = False
        for operand in operands:
            owner = self._describe(operand).type
            if owner.base in ("derived", "unknown") and not owner.derived:
                raise Unresolved(
                    f"the type of `{operand.text}` is not known, and may define {name}",
                    "give s2s the source of its module, or run s2s on preprocessed source",
                )
            for binding in owner.derived.bindings(name) if owner.derived else ():
                procedures += _procedures_of(binding)
                dynamic = dynamic or owner.polymorphic
        found = [match(p, p.bind(operands), self._describe) for p in dict.fromkeys(procedures)]
        matches = self._complete(generic, best(found)) if generic else best(found)
        return self._call(name, None, matches, operands, dynamic=dynamic) if matches else None

    def is_certain(self, call: UserCall) -> bool:
        """Whether one of the candidates surely takes the arguments."""
        found = (match(p, p.bind(call.arguments), self._describe) for p in call.candidates)
        return any(each and each.certain for each in found)

    def _describe(self, expr: Expr) -> Value:
        value = self.scope.describe(expr)
        most = self.most_rank
        return value if most is None else replace(value, rank=min(value.rank, most))

    def _complete(self, generic: Symbol, matches: list[Match]) -> list[Match]:
        if generic.has("incomplete") and not any(each.certain for each in matches):
            raise Unresolved(f"not all of generic `{generic.name}` is known", _GIVE_SOURCES)
        return matches

    def _without_interface(
        self, symbol: Symbol, arguments: tuple[Expr, ...], passed: Expr | None, dynamic: bool
    ) -> UserCall:
        if self.wants_value and not symbol.type:
            raise Unresolved(
                f"the interface of `{symbol.name}` was not found", "give s2s its source too"
            )
        value = Value(symbol.type, 0) if symbol.type and self.wants_value else NO_VALUE
        return UserCall(value, symbol, (), arguments, False, False, passed, dynamic)

    def _call(
        self,
        name: str,
        symbol: Symbol | None,
        matches: Sequence[Match],
        arguments: tuple[Expr, ...],
        passed: Expr | None = None,
        dynamic: bool = False,
    ) -> UserCall:
        procedures = tuple(each.procedure for each in matches)
        return UserCall(
            result_of(name, matches, self._describe) if self.wants_value else NO_VALUE,
            symbol,
            procedures,
            arguments,
            all(each.elemental for each in procedures),
            all(each.pure for each in procedures),
            passed,
            dynamic,
        )


def _procedures_of(binding: Symbol) -> tuple[Procedure, ...]:
    if not binding.procedures:
        raise Unresolved(f"the procedure behind `{binding.name}` was not found", _GIVE_SOURCES)
    return binding.procedures
