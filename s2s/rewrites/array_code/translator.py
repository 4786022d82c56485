"""Turn the user's expressions into scalar code and into arrays that give their elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import Affine, Atom
from s2s.analysis.arrays.dependence import may_change
from s2s.analysis.fortran.constants import constant
from s2s.analysis.fortran.references import (
    Designator,
    IntrinsicCall,
    Reference,
    StatementFunctionCall,
    UserCall,
)
from s2s.analysis.fortran.typing import describe
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Joined, Piece, call, grouped, tight
from s2s.parsers.fortran.syntax import (
    Apply,
    Component,
    Constructor,
    Expr,
    ImpliedDo,
    Keyword,
    Literal,
    Name,
    Operation,
    Parenthesised,
)
from s2s.rewrites.array_code import reductions, transformations
from s2s.rewrites.array_code.designators import section
from s2s.rewrites.array_code.kinds import ARITHMETIC, Kinds
from s2s.rewrites.array_code.operands import Array, Target, elementwise
from s2s.rewrites.array_code.reading import ExpressionReader
from s2s.rewrites.array_code.repeating import repeated
from s2s.rewrites.array_code.spelling import Code, key_of, reads_in, show, spliced

# These ask about a type, so they read nothing and may stand where a constant has to.
_TYPE_INQUIRIES = {"kind", "huge", "tiny", "epsilon", "digits", "precision", "range", "radix"}
_TYPE_INQUIRIES |= {"bit_size", "minexponent", "maxexponent", "new_line"}


class Translator(ExpressionReader):
    def scalar(self, expr: Expr) -> Code:
        """The expression evaluated as a whole. It may be an array if nothing is hoisted."""
        if isinstance(expr, Name) and expr.name in self.indices:
            return Code(self.indices[expr.name].terms[0][0].text, self.indices[expr.name].reads)
        meaning = self.meaning(expr)
        if self.hoisting == "nothing":
            return self._as_written(expr, meaning)
        if self.rank(expr):
            return self.inline.scalar(expr)
        if isinstance(meaning, IntrinsicCall) and reductions.can_share(self, meaning):
            return reductions.share(self, expr, meaning)
        code = self._as_written(expr, meaning)
        if self._is_hoisted(expr, meaning, code):
            return self.draft.hoist(code, self.type_like(expr)).code
        return code

    def subscript(self, expr: Expr) -> tuple[Code, Affine]:
        """The user's own text, and its value."""
        before = len(self.draft.steps)
        value = self.integer(expr)
        if len(self.draft.steps) == before:
            return self.inline.scalar(expr), value
        return Code(tight(show(value)), value.reads), value

    def integer(self, expr: Expr) -> Affine:
        if isinstance(expr, Name) and expr.name in self.indices:
            return self.indices[expr.name]
        names = [node.name for node in expr.walk() if isinstance(node, Name)]
        # A macro may expand to a sum without parentheses.
        has_macro = any(isinstance(n, Name) and self.scope.macros(n.text) for n in expr.walk())
        if not has_macro and (value := self._linear(expr)):
            return value
        code = self.scalar(expr)
        text = code.text
        if has_macro:
            text = grouped(Joined((text,), is_primary=False))
        elif isinstance(text, Joined) and _is_product(expr):
            text = replace(text, like="*")
        # Subscripts are rearranged, and their partial sums need room.
        is_short = describe(expr, self.scope).type.kind in (1, 2)
        text = call("int", code.text) if is_short else text
        varies = [self.indices[name].varies for name in names if name in self.indices]
        key, estimate = key_of(text, keep_case=has_macro), constant(expr, self.scope)
        atom = Atom(key, text, code.reads, frozenset[str]().union(*varies), estimate=estimate)
        kind = None if is_short or has_macro else self._integer_kind(expr)
        return Affine.of(replace(atom, default=is_short or self._is_default(expr), kind=kind))

    def _integer_kind(self, expr: Expr) -> str | None:
        if self.meaning(expr) or not isinstance(expr, Operation | Parenthesised):
            return Kinds(self.scope, spliced, self.draft.variables.names.scope).kind_name(expr)
        kinds = {self._integer_kind(each) for each in _operands(expr) if not each.text.isdigit()}
        return kinds.pop() if len(kinds) == 1 else None

    def _is_default(self, expr: Expr) -> bool:
        """Whether an integer has the default kind, whatever the flags and named kinds are."""
        meaning = self.meaning(expr)
        if isinstance(meaning, Designator):
            type_ = meaning.parts[-1].symbol.type
            is_declared = meaning.symbol.storage != "associate" and not meaning.symbol.has("macro")
            return bool(type_ and type_.kind == 4 and not type_.kind_text and is_declared)
        if isinstance(meaning, IntrinsicCall):
            if meaning.name in ("size", "lbound", "ubound", "len", "int", "nint", "count"):
                return "kind" not in meaning.arguments
        elif meaning or isinstance(expr, Literal):
            return expr.text.isdigit()
        return self.base(expr) == "integer" and all(map(self._is_default, _operands(expr)))

    def array(self, expr: Expr) -> Array:
        if not self.rank(expr):
            return Array.uniform(self.scalar(expr), is_arithmetic=self.base(expr) in ARITHMETIC)
        meaning = self.meaning(expr)
        if isinstance(meaning, Designator):
            return self._section(expr, meaning).read()
        if _is_elemental(expr, meaning):
            return self._elemental(expr, meaning)
        return transformations.array(replace(self, in_target=False), expr, meaning)

    def vector(self, expr: Expr, *, is_repeated: bool) -> Array:
        """A vector subscript; a copy of it where the assignment would change it."""
        may_copy = self.hoisting != "nothing"
        array = repeated(self, expr) if may_copy and is_repeated else self.array(expr)
        array = self.cuttable(expr, array) if may_copy else array
        if self.in_target and may_change(self.written, self.inline.scalar(expr).reads):
            return self.draft.evaluated(array, self.type_like(expr))
        return array

    def target(self, expr: Expr) -> Target:
        return replace(self, in_target=True)._section(expr, self.designator(expr))

    def whole(self, expr: Expr) -> tuple[Code, Access]:
        """A variable as written: its text with what finding it reads, and what it names."""
        designator = self.designator(expr)

        def as_written() -> tuple[Code, Access]:
            return section(self, expr, designator, whole=True).at(())

        is_settled = isinstance(expr, Name) and not self.renames
        return self.scope.remember((section, expr), as_written) if is_settled else as_written()

    def _section(self, expr: Expr, designator: Designator) -> Target:
        if designator.value.type.polymorphic or designator.value.type.base == "unknown":
            raise Refusal(f"the type of `{expr.text}` is not known before it runs")
        found = section(self, expr, designator)
        is_plain = found.is_regular and designator.parts[-1].rank == len(found.axes) > 1
        if (
            is_plain
            and self.hoisting != "nothing"
            and not (designator.substring or designator.suffix)
        ):
            code, access = found.at(())
            self.draft.sections.append((found.axes, Code(code.text, (*code.reads, access.shape()))))
        return found

    def is_arithmetic(self, expr: Expr) -> bool:
        """Whether it is a scalar made of numbers, variables and elemental intrinsics alone."""
        meaning = self.meaning(expr)
        if self.rank(expr) or self.base(expr) not in ARITHMETIC or isinstance(meaning, UserCall):
            return False
        if isinstance(meaning, Designator):
            return True
        return all(map(self.is_arithmetic, _operands(expr)))

    def _linear(self, expr: Expr) -> Affine | None:
        match expr:
            case Literal() if expr.text.isdigit():
                return Affine.of(int(expr.text))
            case Parenthesised():
                return self.integer(expr.inner)
            case Operation(operator="+" | "-") if self._is_integer(expr):
                *rest, last = map(self.integer, expr.operands)
                return sum(rest, Affine()) + last * (1 if expr.operator == "+" else -1)
            case Operation(operator="*", operands=(one, other)) if self._is_integer(expr):
                for factor, term in ((one, other), (other, one)):
                    if factor.text.isdigit():
                        return self.integer(term) * int(factor.text)
        return None

    def _is_integer(self, operation: Operation) -> bool:
        return self.base(operation) == "integer" and not self.meaning(operation)

    def _as_written(self, expr: Expr, meaning: Reference | None) -> Code:
        if isinstance(meaning, Designator):
            code, access = self.whole(expr)
            if meaning.suffix == "kind" or meaning.symbol.category == "constant":
                return code
            return Code(
                code.text, (*code.reads, access.shape() if meaning.suffix == "len" else access)
            )
        if isinstance(meaning, IntrinsicCall) and meaning.category == "inquiry":
            return self._inquiry(expr, meaning)
        if isinstance(expr, Constructor | ImpliedDo):
            return self._constructor(expr)
        operands = _operands(expr)
        codes = [self.scalar(operand) for operand in operands]
        text = _rebuilt(expr, operands, [code.text for code in codes])
        return Code(text, (*reads_in(codes), *self._hidden_reads(expr, meaning)))

    def _inquiry(self, expr: Expr, call: IntrinsicCall) -> Code:
        operands = _operands(expr)
        subjects = [value for name, value in call.arguments.items() if name not in ("dim", "kind")]
        codes = []
        for operand in operands:
            if operand in subjects and isinstance(self.meaning(operand), Designator):
                code, access = self.inline.whole(operand)
                codes.append(Code(code.text, (*code.reads, access.shape())))
            else:
                codes.append(self.inline.scalar(operand))
        text = _rebuilt(expr, operands, [code.text for code in codes])
        return Code(text, () if call.name in _TYPE_INQUIRIES else reads_in(codes))

    def _constructor(self, expr: Constructor | ImpliedDo) -> Code:
        inner = self.inline
        if isinstance(expr, ImpliedDo):
            name, text = expr.variable.name, spliced(expr.variable)
            index = Affine.of(Atom(name, text, varies=frozenset([name])))
            inner = replace(inner, indices={**self.indices, name: index})
        codes = [inner.scalar(child) for child in expr.children]
        return Code(_rebuilt(expr, expr.children, [code.text for code in codes]), reads_in(codes))

    def _hidden_reads(self, expr: Expr, meaning: Reference | None) -> tuple[Access, ...]:
        if isinstance(meaning, IntrinsicCall) and meaning.category == "impure":
            raise Refusal(f"`{meaning.name}` keeps a state")
        if isinstance(meaning, StatementFunctionCall):
            inner = Translator(self.draft, meaning.symbol.scope)
            return inner.scalar(meaning.body).reads
        if not isinstance(meaning, UserCall):
            return ()
        if not (meaning.pure or self.links.has_no_effects(meaning, self.scope)):
            name = expr.base.text if isinstance(expr, Apply) else expr.text
            raise Refusal(f"`{name}` is not declared pure, so the order of its calls matters")
        return self.links.hidden_reads(meaning, self.scope)

    def _is_hoisted(self, expr: Expr, meaning: Reference | None, code: Code) -> bool:
        if self.hoisting == "reductions" or not meaning or not code.reads:
            return False
        if self.base(expr) not in ARITHMETIC:
            return False
        if may_change(self.written, code.reads):
            return True
        if isinstance(meaning, UserCall):
            is_optional = self.hoisting == "invariants" and not self.draft.on_device
            return is_optional or not meaning.elemental
        if not isinstance(meaning, IntrinsicCall):
            return False
        if meaning.category == "inquiry":
            subject = next(iter(meaning.arguments.values()))
            return not isinstance(self.meaning(subject), Designator)
        return meaning.category != "elemental"

    def _elemental(self, expr: Expr, meaning: Reference | None) -> Array:
        operands = _operands(expr)
        self._refuse_absent_arguments(operands, meaning)
        arrays = [self.array(operand) for operand in operands]
        hidden = self._hidden_reads(expr, meaning)
        result = elementwise(arrays, lambda *texts: _rebuilt(expr, operands, texts), hidden)
        is_plain = not isinstance(meaning, UserCall) and self.base(expr) in ARITHMETIC
        return replace(result, is_arithmetic=result.is_arithmetic and is_plain)

    def _refuse_absent_arguments(self, operands: Sequence[Expr], meaning: Reference | None) -> None:
        """An array that stands for a missing optional argument has no elements to take."""
        if isinstance(meaning, UserCall):
            dummies = [
                each.scope.lookup(name) for each in meaning.candidates for name in each.dummies
            ]
            optional = operands if any(dummy.has("optional") for dummy in dummies) else []
            attributes: tuple[str, ...] = ("optional", "allocatable", "pointer")
        else:
            is_extremum = isinstance(meaning, IntrinsicCall) and meaning.name in ("max", "min")
            optional, attributes = operands[2:] if is_extremum else [], ("optional",)
        arrays = [operand for operand in optional if self.rank(operand)]
        if len([each for each in operands if self.rank(each)]) > 1:
            for operand in arrays:
                self.refuse_if_absent(operand, attributes)

    def array_operands(self, expr: Expr) -> Iterator[Expr]:
        """The arrays that an expression combines element by element."""
        if _is_elemental(expr, self.meaning(expr)):
            for operand in _operands(expr):
                yield from self.array_operands(operand)
        elif self.rank(expr):
            yield expr

    def conforming(self, expr: Expr) -> Iterator[Expr]:
        """Those that are plain variables and sections."""
        for operand in self.array_operands(expr):
            meaning = self.meaning(operand)
            yield from [operand] if isinstance(meaning, Designator) and not meaning.suffix else []

    def has_elements(self, expr: Expr) -> bool:
        """Whether there is work in an array that threads can share."""
        meaning = self.meaning(expr)
        if isinstance(meaning, Designator) or _is_elemental(expr, meaning):
            return True
        return transformations.has_elements(self, expr)


def _is_elemental(expr: Expr, meaning: Reference | None) -> bool:
    if isinstance(meaning, UserCall):
        return meaning.elemental
    if isinstance(meaning, IntrinsicCall):
        return meaning.category == "elemental"
    return isinstance(expr, Operation | Parenthesised)


def _is_product(expr: Expr) -> bool:
    """With no sign and no quotient, so that it may follow another factor."""
    if not isinstance(expr, Operation) or expr.operator != "*":
        return False
    return all(_is_product(each) for each in expr.operands if isinstance(each, Operation))


def _operands(expr: Expr) -> list[Expr]:
    """The expressions that an operation or a call is applied to."""
    if not isinstance(expr, Apply):
        return [] if isinstance(expr, Component) else [*expr.children]
    arguments = [each.value if isinstance(each, Keyword) else each for each in expr.arguments]
    if isinstance(expr.base, Component):
        return [expr.base.base, *arguments]
    return arguments


def _rebuilt(expr: Expr, operands: Sequence[Expr], texts: Sequence[Piece]) -> Piece:
    pairs = zip(operands, texts, strict=True)
    return spliced(expr, [(operand.start, operand.end, text) for operand, text in pairs])
