"""The statements of C++, where they are not those of C."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from s2s.analysis.c import types
from s2s.analysis.c.expressions import colons, mentions, unknown
from s2s.analysis.c.pragmas import read_pragma
from s2s.analysis.c.scope import CScope
from s2s.analysis.c.statements import Read, StatementReader
from s2s.analysis.cxx.classes import REFERENCES
from s2s.analysis.cxx.expressions import NAMING, Expressions
from s2s.analysis.cxx.lowering import address, elements, followed, is_computed, made_up, name_of
from s2s.analysis.expressions import number
from s2s.analysis.model import (
    Assign,
    Block,
    Branch,
    Clause,
    Construct,
    Declaration,
    Evaluate,
    Expr,
    Index,
    Jump,
    Loop,
    Operation,
    Statement,
    Unknown,
    Variable,
)
from s2s.analysis.openmp.clauses import COPYING, DEVICE_ADDRESSES, REFERRED
from s2s.analysis.places import NUMBERS
from s2s.parsers.c.grammar import CSyntaxError
from s2s.parsers.c.preprocessor import File
from s2s.parsers.c.stream import PRAGMA
from s2s.parsers.cxx.tree import (
    CLASSES,
    FUNCTIONS,
    ClangType,
    Cursor,
    Node,
    identity,
    is_invalid,
    kind_of,
    type_kind,
)

_DECLARING_NOTHING = (
    *(*CLASSES, "ENUM_DECL", "TYPEDEF_DECL", "TYPE_ALIAS_DECL", "STATIC_ASSERT", "FUNCTION_DECL"),
    *("USING_DIRECTIVE", "USING_DECLARATION", "NAMESPACE_ALIAS"),
)
_LISTING = ("map", *COPYING, *DEVICE_ADDRESSES, "in_reduction")
_PRIVATISING = ("private", "firstprivate", "lastprivate", "linear", "copyprivate")


class Scope(CScope):
    """Only text that libclang has not read needs it: its names are looked up by their spelling."""

    reader: Reader

    def inner(self) -> Scope:
        found = Scope(self.text, self._read_type, self)
        found.reader = self.reader
        return found

    def meanings(self, word: str) -> Sequence[Expr]:
        return [*self.reader.meanings(word, self.lookup(word))]

    def starts_type(self, start: int, stop: int) -> bool:
        return start in self.reader.declarations


class Reader(StatementReader):
    """For one function. `flawed` are the tokens at which libclang found errors in directives."""

    def __init__(
        self, expressions: Expressions, top: Node, file: File, result: ClangType, flawed: set[int]
    ) -> None:
        super().__init__(expressions.names.text, file)
        self._expressions, self._names = expressions, expressions.names
        self._result, self._flawed = result, flawed
        self.declarations: dict[int, Node] = {}
        self._by_range: dict[tuple[int, int], Node] = {}
        self._by_start: dict[int, Node] = {}
        self._named: dict[str, dict[int, Cursor]] = defaultdict(dict)
        self._top = top
        self._copies: dict[int, dict[Variable, Variable]] = {}  # by the starts of kernels' bodies
        for node in top.walk():
            self._by_start.setdefault(node.start, node)
            if node.is_expression:
                self._by_range.setdefault((node.start, node.stop), node)
            elif node.kind == "DECL_STMT":
                self.declarations[node.start] = node

    def meanings(self, word: str, local: object) -> Iterator[Expr]:
        if not self._named:
            for node in self._top.walk():
                if node.kind in NAMING and (found := node.referenced):
                    self._named[found.spelling][identity(found)] = found
        for each in (*self._named[word].values(), *self._names.declared.get(word, ())):
            is_local = each.semantic_parent and kind_of(each.semantic_parent) in FUNCTIONS
            if identity(each) in self._names.frame.closures or not (local or is_local):
                yield from self._expressions.meaning(each)
        if isinstance(local, Variable):
            yield name_of(self._expressions.copies.get(local, local))
        elif self._names.frame.this:
            yield name_of(self._names.frame.this)

    def block(self, scope: CScope, opening: int) -> Block:
        found = super().block(scope, opening)
        declared = (each for each in found.statements if isinstance(each, Declaration))
        if ending := [v for each in declared for v in each.variables if _may_end_loudly(v)]:
            closing = self._stream.partner[opening]
            end = Unknown(tuple(map(name_of, ending)), **made_up(f"the end of {ending[-1].name}"))
            placing = self._place(closing, closing + 1)
            placing["from_macro"] = True
            return replace(found, statements=(*found.statements, Evaluate(end, **placing)))
        return found

    def _expression(self, scope: CScope, start: int, stop: int) -> Expr:
        node = self._by_range.get((start, stop))
        if not node or not self._flawed.isdisjoint(range(start, stop + 1)):
            return unknown(scope, start, stop)
        return self._expressions.convert(node)

    def _read(self, scope: CScope, start: int, limit: int) -> Read:
        stream = self._stream
        if stream.texts[start] == "try":
            return self._try(scope, start)
        if stream.texts[start : start + 2] == ["[", "["] and start not in self.declarations:
            found, stop = self._read(scope, stream.after(start), limit)  # after its attribute
            return replace(found, span=self._place(start, stop)["span"]), stop
        return super()._read(scope, start, limit)

    def _parenthesised(self, opening: int) -> tuple[int, int]:
        return super()._parenthesised(opening + (self._stream.at(opening) == "constexpr"))

    def _simple(self, scope: CScope, start: int, end: int) -> Statement:
        word = self._stream.texts[start]
        is_return = word == "return" and start + 1 < end
        node = self._by_range.get((start + is_return, end))
        if word == "throw":
            return self._opaque(scope, "a `throw`", start, end + 1)
        if is_return and node:
            value = self._expressions.bound(node, self._result)
            return Jump("return", None, value, **self._place(start, end + 1))
        is_as_in_c = word in ("return", "break", "continue", "goto", "asm", "__attribute__")
        if is_return or not (node or is_as_in_c or start == end or start in self.declarations):
            raise CSyntaxError
        self._names.frame.statement = node and node.bare
        return super()._simple(scope, start, end)

    def _declaration(self, scope: CScope, start: int, end: int) -> Statement:
        variables, is_clear = [], start in self.declarations
        for node in self.declarations[start].children if is_clear else ():
            if node.kind == "VAR_DECL" and not is_invalid(node.cursor):
                variables.append(self._declare(scope, node))
            elif node.kind in _DECLARING_NOTHING:
                self._names.types.note(node.cursor)
            else:
                is_clear = False
        if not is_clear:
            return self._opaque(scope, "a declaration that s2s cannot read", start, end + 1)
        if any(each.storage == "static" and is_computed(each.initialiser) for each in variables):
            return self._opaque(scope, "a static that is set when first reached", start, end + 1)
        return Declaration(tuple(variables), **self._place(start, end + 1))

    def _declare(self, scope: CScope, node: Node) -> Variable:
        variable = scope.names[node.cursor.spelling] = self._names.variable(node.cursor, node)
        return variable

    def _for(self, scope: CScope, start: int, limit: int) -> Read:
        node = self._by_start.get(start)
        if not node or node.kind != "CXX_FOR_RANGE_STMT":
            return super()._for(scope, start, limit)
        first, last = self._parenthesised(start + 1)
        declared, cuts = node.children[0], colons(scope, first, last)
        if ";" in self._stream.texts[first:last] or not cuts or is_invalid(declared.cursor):
            raise CSyntaxError
        whole = self._expression(scope, cuts[0] + 1, last)
        variables: tuple[Variable, ...] = ()
        controls = (
            Unknown(mentions(scope, self._stream.texts[first:last]), **made_up(whole.text)),
        )
        steps: tuple[Expr, ...] = controls
        if declared.kind == "VAR_DECL":
            declared.children = []  # its initialiser is in terms of a hidden iterator
            variables, steps = _stepping(self._declare(scope, declared), whole, controls[0])
        body, stop = self._body(scope, last + 1, limit)
        placing = self._place(first, last)
        placing["from_macro"] = True
        setup = Declaration(variables, **placing)
        return Loop(body, None, setup, steps, **self._place(start, stop, last + 1)), stop

    def _try(self, scope: CScope, start: int) -> Read:
        """Each of its blocks may run or not, under a condition that is not known."""
        stream, parts, index = self._stream, list[Statement](), start
        while index == start or stream.at(index) == "catch":
            brace = index + 1 if index == start else stream.after(index + 1)
            if stream.at(brace) != "{":
                raise CSyntaxError
            parts += self._hidden(scope, index) if index > start else ()
            body, stop = self.block(scope.inner(), brace), stream.after(brace)
            placing = self._place(index, stop, brace)
            placing["from_macro"] = True
            test = Unknown(**made_up(stream.texts[index]))
            parts.append(Branch("if", (test,), (body,), **placing))
            index = stop
        return Block(tuple(parts), False, **self._place(start, index, start + 1)), index

    def _pragma(self, scope: CScope, start: int, limit: int) -> Read:
        copies = self._copies[self._stream.after(start)] = self._copied_references(scope, start)
        found, stop = super()._pragma(scope, start, limit)
        if not isinstance(found, Construct) or self._stream.texts[start + 1] != "omp":
            return found, stop
        clauses = [*map(_without_aliases, found.clauses)]
        for each in copies:
            item = followed(name_of(each), text=each.name)
            clauses.append(Clause("firstprivate", items=(item,), text=f"firstprivate({each.name})"))
        if found.is_kernel and (items := tuple(_reached_through_references(found))):
            clauses.append(Clause(REFERRED, items=items, text=f"map({items[0].text})"))
        return replace(found, clauses=tuple(clauses)), stop

    def _body(self, scope: CScope, start: int, limit: int) -> tuple[Block, int]:
        before = self._expressions.copies
        self._expressions.copies = before | self._copies.get(start, {})
        try:
            return super()._body(scope, start, limit)
        finally:
            self._expressions.copies = before

    def _copied_references(self, scope: CScope, start: int) -> dict[Variable, Variable]:
        """A kernel gets a number by value, also where its name is a reference."""
        stream, first = self._stream, start
        words = stream.texts[start + 1 : stream.after(start)]
        if words[:2] != ["omp", "target"] or words[2] in ("data", "enter", "exit", "update"):
            return {}
        while stream.at(first) == PRAGMA:
            first = stream.after(first)
        if not (body := self._by_start.get(first)) or "defaultmap" in words:
            return {}
        try:
            clauses = read_pragma(scope, start, self._expression).clauses
        except CSyntaxError:
            return {}  # it becomes opaque, together with its body
        copies, listed = (
            {},
            {e.root for each in clauses if each.name in _LISTING for e in each.items},
        )
        for cursor, is_changed in scalar_uses(body):
            is_outer = (self._names.tree.position(cursor) or 0) < start
            may_refer = type_kind(cursor.type.get_canonical()) in REFERENCES
            if is_outer and (may_refer or identity(cursor) in self._names.frame.captures):
                each = self._names.variable(cursor)
                held = each.type.target if "reference" in each.attributes else None
                if held and held.kind in NUMBERS and not is_changed and each not in listed:
                    key = f"{each.key} at {start}"
                    copies[each] = Variable(name=each.name, key=key, storage="parameter", type=held)
        return copies


def scalar_uses(top: Node) -> list[tuple[Cursor, bool]]:
    """The variables named below it, and for a scalar whether it may be changed there."""
    found: dict[int, tuple[Cursor, bool]] = {}
    for parent in top.walk():
        for node in parent.children:
            cursor = node.referenced if node.kind == "DECL_REF_EXPR" else None
            if cursor is None or kind_of(cursor) not in ("VAR_DECL", "PARM_DECL"):
                continue
            is_bound = parent.kind == "BINARY_OPERATOR" and parent.start < 0  # of a section
            is_capture = parent.kind == "LAMBDA_EXPR"
            is_read = (
                parent.kind == "UNEXPOSED_EXPR" or node.type.get_canonical().is_const_qualified()
            )
            was_changed = found.get(identity(cursor), (cursor, False))[1]
            found[identity(cursor)] = cursor, was_changed or not (is_read or is_bound or is_capture)
    return list(found.values())


def _stepping(
    variable: Variable, whole: Expr, otherwise: Expr
) -> tuple[tuple[Variable, ...], tuple[Expr, ...]]:
    """The variables and the controls of `for (variable : whole)`."""
    data = elements(whole) if whole.root else None
    held = variable.type.target if "reference" in variable.attributes else variable.type
    element = data and data.type.target
    is_alike = element and held and (element.kind, element.size) == (held.kind, held.size)
    is_alike = is_alike and element and held and element.record is held.record
    is_plain = held and (held.kind != "record" or "reference" in variable.attributes)
    if not (data and element and is_alike and is_plain):
        return (replace(variable, initialiser=otherwise),), (
            Unknown((name_of(variable),), **made_up(f"{variable.name} : {whole.text}")),
            otherwise,
        )
    key = f"{variable.key} position"
    counter = Variable(
        name="", key=key, storage="automatic", type=types.SIZE, initialiser=number(0)
    )
    position, wording = replace(name_of(counter), **made_up("…")), made_up(whole.text)
    value: Expr = Index(data, (position,), type=element, **wording)
    value = address(value) if "reference" in variable.attributes else value
    count = (elements(whole, "size()") if whole.type.record else None) or number(0)
    controls = (
        Operation("<", (position, count), type=types.INT, **wording),
        Assign(position, number(1), "++", type=types.SIZE, **wording),
        Assign(name_of(variable), value, type=variable.type, **wording),
    )
    qualifiers = variable.type.qualifiers - {"const"}
    return (
        counter,
        replace(variable, initialiser=value, type=replace(variable.type, qualifiers=qualifiers)),
    ), controls


def _may_end_loudly(variable: Variable) -> bool:
    """A reference may hold a temporary, and a shared pointer from elsewhere any deleter."""
    record, value = variable.type.record, variable.initialiser
    is_unclear = "reference" in variable.attributes and isinstance(value, Unknown)
    is_unclear |= bool(record and record.name == "shared_ptr" and not isinstance(value, Operation))
    return is_unclear or "cleanup" in variable.attributes


def _without_aliases(clause: Clause) -> Clause:
    """The copy of a reference or of a member has no variable in the model, and a copy of an
    object may run its constructor."""
    if clause.name not in _PRIVATISING:
        return clause

    def is_plain(item: Expr) -> bool:
        record = item.type.element.record
        return bool(item.named) and not (record and record.has_behaviour)

    items = (e if is_plain(e) else Unknown((e,), text=e.text, span=e.span) for e in clause.items)
    return replace(clause, items=tuple(items))


def _reached_through_references(kernel: Construct) -> Iterator[Expr]:
    """What it maps without saying so. In C these would be pointers, which map nothing."""
    inside = {v for e in kernel.walk() if isinstance(e, Declaration) for v in e.variables}
    named = set(kernel.listed("map", "reduction"))
    nodes = kernel.body.all_nodes() if kernel.body else ()
    for each in dict.fromkeys(node.named for node in nodes if node.named):
        if each.name == "this":
            yield followed(name_of(each), text="this[0:1]")
        elif "reference" in each.attributes and each not in inside:
            held = each.type.target or types.UNKNOWN
            if each not in named or held.element.kind not in NUMBERS:
                yield followed(name_of(each), text=each.name)
