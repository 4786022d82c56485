"""Write a procedure's types and constants in another scope.

A name that means the same there stays. Otherwise a constant is replaced by its value, and what
has none that holds in every build is taken from its module under a new name.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from s2s.analysis.fortran.constants import constant
from s2s.analysis.fortran.model.variables import Variables
from s2s.analysis.fortran.program import FortranProgram
from s2s.analysis.fortran.symbols import DOUBLES, Scope, Symbol
from s2s.analysis.model import Function
from s2s.analysis.project import Project
from s2s.analysis.refusal import Refusal
from s2s.emit.fortran import require_always_declared, resolving, scope_of
from s2s.emit.layout import fresh_name, verbatim
from s2s.parsers.arithmetic import ASK_FOR_BITS
from s2s.parsers.fortran.expressions import parse_expression
from s2s.parsers.fortran.syntax import Expr, Name
from s2s.rewrites.call_chain.fortran import spell
from s2s.rewrites.call_chain.fortran.local_types import hidden_type, local_type
from s2s.rewrites.call_chain.fortran.modules import lies_in, module_of
from s2s.rewrites.call_chain.route import PassedArray, Spelling

_KIND_OF_LITERAL = re.compile(r"kind\s*\(\s*[\d.]+(?:[ed][-+]?\d+)?\s*\)", re.IGNORECASE)
_ASK_FOR_KINDS = ("kind", *ASK_FOR_BITS, "digits", "precision", "range")
_KIND_OF_NAME = re.compile(r"kind\s*\(\s*([a-z]\w*)\s*\)", re.IGNORECASE)
_ONE_OF = {"integer": "0", "logical": ".true.", "real": "0.0", "complex": "0.0"}


class Speller:
    def __init__(self, project: Project, function: Function, at: Function | Scope | None) -> None:
        """With `at` None, for an interface body, where no name is in sight."""
        self._function, self._source = function, scope_of(project, function)
        self._target = scope_of(project, at) if isinstance(at, Function) else at
        self._project = project
        self._uses: list[str] = []

    def expression(self, text: str) -> Spelling:
        with resolving(self._function.header):
            spelled = self._expression(parse_expression(text), self._source)
        return self._spelled(f"({spelled})" if spelled.startswith("-") else spelled)

    def element_type(self, array: PassedArray) -> Spelling:
        """Also of an array from a module or a `block`, whose name may be another's here."""
        symbol = self._project.analysis(Variables).symbol_of(array.variable)
        with resolving(array.span):
            if symbol.scope.unit is self._source.unit:  # as every arm of #if has it
                symbol = self._source.lookup(symbol.name)
            return self._spelled(self._type(symbol))

    def result_type(self) -> Spelling:
        procedure = self._source.procedure
        assert procedure
        assert procedure.result
        with resolving(self._function.header):
            return self._spelled(self._type(procedure.result))

    def declaration(
        self, array: PassedArray, name: str, attributes: Sequence[str] = (), sized: bool = True
    ) -> Spelling:
        """With the array's bounds, so that a compiler sees a mismatch; or of assumed size."""
        with resolving(array.span):
            symbol = self._source.lookup(array.variable.name)
            if sized and not all(each.known for each in symbol.dimensions):
                cause = f"the shape of `{symbol.name}` depends on `#if`"
                raise self._obstacle(cause, "settle that with -D, -U or -p")
            bounds = [
                [
                    self._expression(bound, symbol.scope)
                    for bound in (each.lower, each.upper)
                    if bound
                ]
                for each in symbol.dimensions * sized
            ]
            kept = (each for each in ("target", "volatile") if symbol.has(each))
            attributes = list(dict.fromkeys((*kept, *attributes)))
            return self._spelled(
                spell.array(self._type(symbol), attributes, name, symbol.rank, bounds)
            )

    def _spelled(self, text: str) -> Spelling:
        return Spelling(text, tuple(dict.fromkeys(self._uses)))

    def _type(self, symbol: Symbol) -> str:
        type_ = symbol.type
        if not type_ or type_.base == "unknown" or type_.polymorphic:
            raise self._obstacle(f"the type of `{symbol.name}` is not known", "write it out")
        if type_.varies:
            cause = f"the type of `{symbol.name}` depends on `#if`"
            raise self._obstacle(cause, "settle that with -D, -U or -p")
        if type_.name and (local_type(symbol) or hidden_type(self._project, symbol)):
            return spell.type("type", self._lifted(type_.name.lower(), symbol.scope), None)
        if type_.name:
            name = self._name(type_.name.lower(), symbol.scope)
            return spell.type("type", name, None)
        if type_.is_double:
            return spell.type(DOUBLES[type_.base], None, None)
        kind, length = (
            text and self._expression(parse_expression(text), symbol.scope)
            for text in (type_.kind_text, type_.length_text)
        )
        return spell.type(type_.base, kind, length)

    def _lifted(self, name: str, scope: Scope) -> str:
        """A type that the module will export, under a name that nothing else has."""
        module = module_of(scope.unit)
        assert module
        if not (self._target and lies_in(self._target, module)):
            self._uses.append(spell.use(module.name, name, None))
        return name

    def _expression(self, expression: Expr, scope: Scope) -> str:
        names = [node for node in expression.walk() if isinstance(node, Name)]
        hidden = [node for node in names if not self._is_in_sight(node.text, scope)]
        if not hidden and all(self._is_in_sight(each, scope) for each in expression.inner_names):
            return verbatim(expression.text)
        if _follows_default_kinds(expression, scope):
            with suppress(Refusal):
                return self._by_names(expression, hidden, scope)
            with suppress(Refusal):
                if kind := self._declared_kind(expression, scope):
                    return kind
            if any(node.name in ASK_FOR_BITS for node in names):
                cause = f"a compiler's flag may change `{expression.text}`, which is out of sight"
                raise self._obstacle(cause, "make it a parameter of the module")
        if (value := constant(expression, scope)) is not None and abs(value) < 2**31:
            return str(value)
        return self._by_names(expression, hidden, scope)

    def _declared_kind(self, expression: Expr, scope: Scope) -> str | None:
        """For `kind(x)` of a variable that is out of sight, what its declaration says."""
        asked = _KIND_OF_NAME.fullmatch(expression.text)
        if not (asked and scope.is_intrinsic("kind") and self._is_in_sight("kind", scope)):
            return None
        symbol = scope.lookup(asked[1].lower())
        type_ = symbol.type
        if not type_ or type_.varies or type_.base not in _ONE_OF:
            return None
        if type_.is_double:
            return "kind(0d0)"
        if type_.kind_text:
            return self._expression(parse_expression(type_.kind_text), symbol.scope)
        return f"kind({_ONE_OF[type_.base]})"

    def _by_names(self, expression: Expr, hidden: Sequence[Name], scope: Scope) -> str:
        for kind in expression.inner_names:
            if not self._is_in_sight(kind, scope):
                raise self._obstacle(
                    f"the kind `{kind}` is out of sight", "leave it off the literal"
                )
        return verbatim(expression.spliced({node: self._name(node.text, scope) for node in hidden}))

    def _is_in_sight(self, spelling: str, scope: Scope) -> bool:
        name, target = spelling.lower(), self._target
        if macros := _bodies(scope, spelling):
            return target is not None and macros == _bodies(target, spelling)
        if scope.is_intrinsic(name):
            return not target or target.is_intrinsic(name)
        symbol = scope.find(name)
        return bool(
            symbol and target and symbol == target.find(name) and not target.is_conditional(name)
        )

    def _name(self, spelling: str, scope: Scope) -> str:
        if self._is_in_sight(spelling, scope):
            return spelling
        if scope.macros(spelling):
            cause = f"the macro `{spelling}` depends on `#if`, and not all callers see it"
            raise self._obstacle(cause, "settle it with -D, or make it a module's parameter")
        name = spelling.lower()
        symbol = scope.lookup(name)
        is_fixed = not symbol.dimensions and not any(e.place.branches for e in symbol.declarations)
        value = symbol.initial if symbol.category == "constant" and is_fixed else None
        if (
            value
            and _KIND_OF_LITERAL.fullmatch(value.text)
            and self._is_in_sight("kind", symbol.scope)
        ):
            return verbatim(value.text)
        home = symbol.scope.unit
        if home.kind == "module" and home.name and not symbol.scope.is_private(symbol.name):
            module = self._project.analysis(FortranProgram).scope_of(home)
            require_always_declared(module, symbol.name, self._function.header)
            require_always_declared(self._source, name, self._function.header)
            local = fresh_name(self._function.span.source, f"{home.name}_{symbol.name}")
            self._uses.append(spell.use(home.name, symbol.name, local))
            return local
        if value:
            spelled = self._expression(value, symbol.scope)
            return spelled if isinstance(value, Name) else f"({spelled})"
        cause = f"`{name}` cannot be named outside `{home.name or self._function.name}`"
        raise self._obstacle(cause, "make it a public entity of a module")

    def _obstacle(self, cause: str, cure: str) -> Refusal:
        return Refusal(cause, cure, self._function.header)


def _follows_default_kinds(expression: Expr, scope: Scope) -> bool:
    """Whether a flag such as -fdefault-real-8 may change its value."""
    for name in (node.text.lower() for node in expression.walk() if isinstance(node, Name)):
        symbol = None if scope.macros(name) else scope.find(name)
        if symbol and symbol.initial and constant(symbol.initial, symbol.scope) is not None:
            if _follows_default_kinds(symbol.initial, symbol.scope):
                return True
        elif name in _ASK_FOR_KINDS:
            return True
    return False


def _bodies(scope: Scope, spelling: str) -> set[str | None]:
    """What a macro may stand for; empty if the name is none."""
    return {each.body if each else None for each in scope.macros(spelling)}
