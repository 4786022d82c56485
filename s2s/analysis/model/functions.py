"""Functions, and what one source file holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from s2s.analysis.model.data import Expr, Type, Variable
from s2s.analysis.model.expressions import Call, Name
from s2s.analysis.model.statements import Block, Construct, Declaration, Statement
from s2s.parsers.conditionals import Arms
from s2s.parsers.source import Language, SourceFile, Span


@dataclass(frozen=True, kw_only=True)
class Prototype:
    """A declaration of a function that is not its definition: in Fortran, an interface body."""

    key: str
    span: Span
    name_span: Span | None
    parameter_list: Span | None  # between the parentheses


@dataclass(frozen=True, eq=False, kw_only=True)
class Function:
    """A function, subroutine or main program. Its parts are read when first asked for.

    `key` is the name that a linker would see: `f` in C or with bind(C), `f_` for an external
    Fortran procedure, `module::f`, `module::host::f`; for a C static, `file-path::f`.
    `attributes` may hold: static inline variadic noreturn program pure elemental recursive
    bind(c) private, and `declare target`. From C++: method template overloaded defaults
    references constexpr lambda constructor destructor, and `catches` if it has a handler. A
    method's first parameter is `this`, and a lambda's last ones are its captures. Each
    instantiation is a function.
    """

    name: str
    key: str
    language: Language
    span: Span  # the whole definition
    header: Span  # C: all before the body's brace; Fortran: the opening statement
    name_span: Span | None  # None if made by a macro
    parameter_list: Span | None  # between the parentheses; None without, or in a macro
    public: bool  # code outside the tree could call it
    load_signature: Callable[[], tuple[tuple[Variable, ...], Type]]
    load: Callable[[], Block]  # Fortran: specification and execution parts, up to `contains`
    attributes: frozenset[str] = frozenset()
    host: Function | None = None  # of an internal procedure
    module: str | None = None  # C++: the namespaces and classes around it; a friend has its own
    arms: Arms = ()  # see Statement.arms
    may_offload: bool = True  # false if its text shows that it holds no `target` directive

    @cached_property
    def parameters(self) -> tuple[Variable, ...]:
        return self.load_signature()[0]

    @cached_property
    def result(self) -> Type:
        return self.load_signature()[1]

    @cached_property
    def body(self) -> Block:
        return self.load()

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """Its locals at any depth, without parameters.

        Fortran's implicitly typed locals are in a `Declaration` with an empty span.
        """
        declarations = (each for each in self.body.walk() if isinstance(each, Declaration))
        found = dict.fromkeys(variable for each in declarations for variable in each.variables)
        return tuple(each for each in found if each.storage in ("automatic", "static", "constant"))

    def takes_copy(self, parameter: Variable) -> bool:
        """Whether a parameter holds the value of its argument, and is not another name for it."""
        return self.language != "fortran" or "value" in parameter.attributes

    @property
    def is_file_local(self) -> bool:
        """Whether no other source can name it. A private Fortran procedure may have submodules."""
        return self.language != "fortran" and not self.public

    def may_hide(self, text: str) -> bool:
        """Whether a name in it may be a template's parameter, or a local around a lambda."""
        names = set(re.findall(r"\b[^\W\d]\w*", text))
        if "lambda" in self.attributes:
            return bool(names)
        heading = self.header.text if "template" in self.attributes else ""
        return not names.isdisjoint(re.findall(r"(\w+)\s*(?=[,>=])", heading))

    def declaration_of(self, variable: Variable) -> Declaration:
        """The first statement that declares one of its variables."""
        return self._declarations[variable]

    @cached_property
    def _declarations(self) -> dict[Variable, Declaration]:
        found = [each for each in self.body.walk() if isinstance(each, Declaration)]
        return {variable: each for each in reversed(found) for variable in each.variables}

    def statements_naming(self, variable: Variable) -> Sequence[Statement]:
        """Those whose own expressions or clauses do, in source order."""
        return self._by_variable.get(variable, ())

    @cached_property
    def _by_variable(self) -> dict[Variable, list[Statement]]:
        found = defaultdict(list)
        for statement in self.body.walk():
            for variable in {each.variable for each in statement.nodes() if isinstance(each, Name)}:
                found[variable].append(statement)
        return found

    @cached_property
    def _parents(self) -> dict[Statement, Statement]:
        return {child: each for each in self.body.walk() for child in each.children}

    def ancestors(self, statement: Statement) -> Iterator[Statement]:
        """The statements around one, innermost first."""
        while parent := self._parents.get(statement):
            yield (statement := parent)

    def constructs_around(self, statement: Statement) -> list[Construct]:
        """Innermost first."""
        return [each for each in self.ancestors(statement) if isinstance(each, Construct)]

    def is_in_kernel(self, statement: Statement) -> bool:
        return any(each.is_kernel for each in self.constructs_around(statement))

    def constructs(self) -> Iterator[Construct]:
        return (each for each in self.body.walk() if isinstance(each, Construct))

    def target_constructs(self) -> Iterator[Construct]:
        """Most functions have none, and their bodies are not even read."""
        constructs = self.constructs() if self.may_offload else ()
        return (each for each in constructs if each.words[0] == "target")

    def calls(self) -> Iterator[tuple[Statement, Call]]:
        for statement in self.body.walk():
            yield from ((statement, node) for node in statement.nodes() if isinstance(node, Call))

    def __repr__(self) -> str:
        return self.name


NOT_INSTANTIATED = "a template that nothing instantiates"


@dataclass(frozen=True)
class Skipped:
    """Text that the model does not show, though some build may compile it."""

    span: Span
    reason: str  # as Opaque.reason

    @property
    def is_unsettled(self) -> bool:
        """Whether other macros would bring it into the model."""
        return "#" in self.reason

    @property
    def with_cure(self) -> str:
        return self.reason + "; name the build's macros with -D or -p" * self.is_unsettled


@dataclass(frozen=True, eq=False, kw_only=True)
class Unit:
    """One source with the user's headers that it includes: a span may lie in either."""

    source: SourceFile
    functions: tuple[Function, ...]  # internal procedures too
    prototypes: Callable[[str], tuple[Prototype, ...]] = lambda key: ()
    globals: Callable[[], tuple[Variable, ...]] = tuple  # those declared in the user's text
    directives: Callable[[], tuple[Construct, ...]] = tuple  # outside functions: `requires`, ...
    skipped: tuple[Skipped, ...] = ()  # arms of unsettled #if groups that were not taken, ...
    includes: tuple[Path, ...] = ()  # the user's headers that were read
    missing: tuple[Skipped, ...] = ()  # include lines whose header was not found
    unseen: tuple[Expr, ...] = ()  # what code that no body shows may call, or keep the address of

    def defining(self, key: str) -> tuple[Function, ...]:
        return tuple(self._by_key.get(key, ()))

    @cached_property
    def _by_key(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for function in self.functions:
            found[function.key].append(function)
        return found
