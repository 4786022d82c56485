"""The statement tree of a Fortran procedure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from s2s.analysis import model
from s2s.analysis.fortran.model.actions import Common, action
from s2s.analysis.fortran.model.clauses import clauses_of
from s2s.analysis.fortran.model.declared import associated_by, declared_by, undeclared
from s2s.analysis.fortran.model.expressions import Expressions
from s2s.analysis.fortran.model.naming import span_of
from s2s.analysis.fortran.model.outline import Outline
from s2s.analysis.fortran.symbols import Unresolved
from s2s.parsers.brackets import closing
from s2s.parsers.directives import Directive, DirectiveSyntaxError, parse_directive
from s2s.parsers.fortran import syntax
from s2s.parsers.fortran.blocks import HeadedBody, NestedStatement
from s2s.parsers.fortran.expressions import (
    parse_arguments,
    parse_array_syntax,
    parse_concurrent_header,
    parse_expression,
)
from s2s.parsers.fortran.forms import is_assignment
from s2s.parsers.fortran.nesting import Role, role_of
from s2s.parsers.fortran.syntax import FortranSyntaxError
from s2s.parsers.fortran.units import StatementPlace

_IF = re.compile(r"if\s*(?=\()", re.IGNORECASE)
_ENTRY = re.compile(r"entry\s+\w", re.IGNORECASE)
_NOT_EXECUTED = re.compile(r"format\s*\(|data\b", re.IGNORECASE)
_LOOP_KIND = re.compile(r"(while|concurrent)\s*(?=\()", re.IGNORECASE)
_UNREADABLE = (FortranSyntaxError, DirectiveSyntaxError, Unresolved, RecursionError)


class Statements:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline

    def body(self) -> model.Block:
        outline = self.outline
        statements = self.sequence(outline.nodes)
        if outline.failure:
            mentions = self.mentions(outline.places)
            statements = (model.Opaque(outline.failure, mentions, span=outline.span),)
        whole = model.Block(statements, span=outline.span)
        nodes = whole.all_nodes()
        used = (node.variable for node in nodes if isinstance(node, model.Name))
        if implicit := tuple(undeclared(used, outline.own_scope)):
            nowhere = replace(outline.span, end=outline.span.start)
            statements = (model.Declaration(implicit, span=nowhere), *statements)
        return replace(whole, statements=statements)

    def sequence(self, nodes: Sequence[NestedStatement]) -> tuple[model.Statement, ...]:
        return tuple(each for node in nodes for each in self.with_labels(node))

    def with_labels(self, node: NestedStatement) -> Iterator[model.Statement]:
        yield from self.label(node.place)
        common = self.outline.common(node.place, node.last)
        try:
            statement = self.statement(node, common)
            yield statement
            if isinstance(statement, model.Declaration) and any(
                map(_is_finalised, statement.variables)
            ):
                yield model.Opaque(
                    "a variable that may have a finaliser", statement.expressions, **common
                )
        except _UNREADABLE as error:
            yield self.unreadable(node, error, common)

    def label(self, place: StatementPlace | None) -> tuple[model.Statement, ...]:
        """Only where something may jump to it: the label of a DO's end is no way in."""
        label = (place.statement.label or "").lstrip("0") if place else None
        if not place or not label or label not in self.outline.jump_targets:
            return ()
        common = self.outline.common(place, place)
        common["span"] = replace(common["span"], end=common["span"].start)
        return (model.Label(label, **common),)

    def unreadable(
        self, node: NestedStatement, error: Exception, common: Common
    ) -> model.Statement:
        """What a construct holds stays in sight, as a loop that may run any number of times."""
        cause = error.cause if isinstance(error, Unresolved) else str(error)
        mentions = self.mentions([arm.head for arm in node.arms] or [node.place])
        reason = f"a statement that was not understood ({cause})"
        if not node.arms:
            return model.Opaque(reason, mentions, **common)
        head = model.Opaque(reason, mentions, **self.outline.common(node.place, node.place))
        body = model.Block((head, *self.bodies(node)), delimited=False, **common)
        return model.Loop(body, **common)

    def mentions(self, places: Sequence[StatementPlace]) -> tuple[model.Expr, ...]:
        read = self.outline.expressions
        return tuple(
            each for place in places for each in read(place).mentions(place.statement.text)
        )

    def statement(self, node: NestedStatement, common: Common) -> model.Statement:
        place, statement, outline = node.place, node.place.statement, self.outline
        if hidden := outline.hidden.get(place):
            common["span"] = hidden.span
            return model.Opaque(hidden.reason, self.mentions(hidden.places), **common)
        if statement.kind == "omp":
            return self.construct(node, common)
        if _ENTRY.match(statement.text) and not is_assignment(statement.text):
            return model.Label("entry", **common)
        if outline.is_specification(place):
            return model.Declaration(tuple(declared_by(place, outline)), **common)
        if any(each.statement.varies for each in (place, *(arm.head for arm in node.arms))):
            raise FortranSyntaxError("preprocessor lines stand within it")
        if node.arms and (role := role_of(statement.text)):
            return self.compound(node, role, common)
        return self.single(place, 0, common)

    def single(self, place: StatementPlace, start: int, common: Common) -> model.Statement:
        text, expressions = place.statement.text, self.outline.expressions(place)
        if is_assignment(text[start:]):
            if not start and _defines_a_function(text, expressions):
                return model.Declaration((), **common)
            return action(text, start, expressions, common)
        if _NOT_EXECUTED.match(text):
            return model.Declaration((), **common)
        if (test := _IF.match(text, start)) and not start:
            return self.one_line_if(place, test.end(), common)
        masked = parse_array_syntax(" " * start + text[start:])
        if not isinstance(masked, syntax.Where | syntax.Forall) or not masked.action:
            return action(text, start, expressions, common)
        inner = self.part(place, masked.action.target.start, common)
        indexed = _with_indices(
            expressions, masked.indices if isinstance(masked, syntax.Forall) else ()
        )
        assignment = model.Evaluate(indexed.assignment(masked.action), **inner)
        body = model.Block((assignment,), delimited=False, **inner)
        if isinstance(masked, syntax.Where):
            return model.Branch("where", (expressions.of(masked.mask),), (body,), **common)
        return _loop_nest(masked.indices, masked.mask, body, indexed, common)

    def part(self, place: StatementPlace, start: int, common: Common) -> Common:
        span = span_of(place, (start, len(place.statement.text)))
        return common if common["from_macro"] else common | {"span": span}

    def one_line_if(self, place: StatementPlace, opening: int, common: Common) -> model.Statement:
        text = place.statement.text
        condition = self.outline.expressions(place).of(_bracketed(text, opening))
        start = len(text) - len(text[closing(text, opening) + 1 :].lstrip())
        inner = self.part(place, start, common)
        body = model.Block((self.single(place, start, inner),), delimited=False, **inner)
        return model.Branch("if", (condition,), (body,), **common)

    def bodies(self, node: NestedStatement) -> tuple[model.Block, ...]:
        closers = [*(arm.head for arm in node.arms[1:]), node.end]
        return tuple(map(self.block, node.arms, closers))

    def block(self, arm: HeadedBody, closer: StatementPlace | None) -> model.Block:
        """Without a closer, the construct ends with its last statement: nothing can follow that."""
        last = closer or (arm.body[-1].last if arm.body else arm.head)
        common = self.outline.common(arm.head, last)
        if not common["from_macro"]:
            end = closer.statement.start if closer else last.statement.end
            common["span"] = replace(
                common["span"], start=min(arm.head.statement.end, end), end=end
            )
        statements = (*self.associations(arm.head), *self.sequence(arm.body), *self.label(closer))
        return model.Block(statements, delimited=closer is not None, **common)

    def associations(self, head: StatementPlace) -> tuple[model.Statement, ...]:
        common = self.outline.common(head, head)
        try:
            names = associated_by(head, self.outline)
        except Unresolved as error:
            return (self.unreadable(NestedStatement(head), error, common),)
        return (model.Declaration(names, **common),) if names else ()

    def compound(self, node: NestedStatement, role: Role, common: Common) -> model.Statement:
        text, expressions = node.place.statement.text, self.outline.expressions(node.place)
        match role.construct:
            case "block" | "associate":
                return model.Block(self.bodies(node)[0].statements, **common)
            case "if":
                return self.if_construct(node, common)
            case "do":
                return self.do_construct(node, role, common)
            case "forall":
                _, indices, mask = parse_concurrent_header(text, role.rest + 1, len(text) - 1)
                indexed = _with_indices(expressions, indices)
                return _loop_nest(indices, mask, self.bodies(node)[0], indexed, common)
            case "where":
                masks = tuple(filter(None, (self.condition(arm.head) for arm in node.arms)))
                return model.Branch("where", masks, self.bodies(node), **common)
            case "select":
                name = re.match(r"\(\s*\w+\s*=>", text[role.rest :])
                selector = parse_expression(
                    text, role.rest + (name.end() if name else 1), len(text) - 1
                )
                before_arms, *arms = self.bodies(node)
                bodies = (before_arms, *arms) if before_arms.statements else tuple(arms)
                heads = (arm.head.statement.text.lower().replace(" ", "") for arm in node.arms)
                has_default = any(each.startswith("casedefault") for each in heads)
                selectors = (expressions.of(selector),)
                return model.Branch("select", selectors, bodies, has_default, **common)
        raise FortranSyntaxError("it synchronises images")

    def condition(self, head: StatementPlace) -> model.Expr | None:
        text = head.statement.text
        return (
            self.outline.expressions(head).of(_bracketed(text, text.index("(")))
            if "(" in text
            else None
        )

    def if_construct(self, node: NestedStatement, common: Common) -> model.Statement:
        """Each ELSE IF is a branch within the ELSE of the one before."""
        conditions = [self.condition(arm.head) for arm in node.arms]
        otherwise: tuple[model.Block, ...] = ()
        for arm, condition, body in reversed(
            [*zip(node.arms, conditions, self.bodies(node), strict=True)]
        ):
            if condition:
                inner = common if arm is node.arms[0] else self.outline.common(arm.head, node.last)
                branch = model.Branch("if", (condition,), (body, *otherwise), **inner)
                body = model.Block((branch,), delimited=False, **inner)
            otherwise = (body,)
        return otherwise[0].statements[0]

    def do_construct(self, node: NestedStatement, role: Role, common: Common) -> model.Statement:
        text, expressions = node.place.statement.text, self.outline.expressions(node.place)
        start = len(text) - len(text[role.rest :].lstrip())
        kind = _LOOP_KIND.match(text, start)
        if kind and kind[1].lower() == "concurrent":
            close = closing(text, kind.end())
            if "local_init" in text[close:].lower():
                raise FortranSyntaxError("it has LOCAL_INIT")
            _, indices, mask = parse_concurrent_header(text, kind.end() + 1, close)
            indexed = _with_indices(expressions, indices)
            nest = _loop_nest(indices, mask, self.bodies(node)[0], indexed, common)
            return replace(nest, name=role.name)
        if kind or start == len(text):
            tests = (expressions.of(_bracketed(text, kind.end())),) if kind else ()
            return model.Loop(self.bodies(node)[0], controls=tests, name=role.name, **common)
        control = parse_arguments(text, start)
        if len(control) not in (2, 3) or not isinstance(control[0], syntax.Keyword):
            raise FortranSyntaxError("its control is not `index = first, last`")
        return replace(
            _loop(control[0], control, self.bodies(node)[0], expressions, common), name=role.name
        )

    def directive(self, place: StatementPlace) -> tuple[Directive, Expressions, bool]:
        """With its macros expanded, how to read its clauses, and whether all builds have it so."""
        text, expressions = place.statement.text, self.outline.expressions(place)
        written, texts = parse_directive(text, "fortran"), expressions.scope.expansions(place)
        if texts == {text} or len(texts) > 1:
            return written, expressions, texts == {text} and not place.statement.varies
        expanded = parse_directive(texts.pop(), "fortran")
        if expanded.association != written.association:
            raise FortranSyntaxError("a macro decides which directive it is")
        return expanded, replace(expressions, place=None), not place.statement.varies

    def construct(self, node: NestedStatement, common: Common) -> model.Statement:
        place, end = node.place, node.end
        directive, expressions, is_certain = self.directive(place)
        if not directive.is_known or "metadirective" in directive.words:
            raise FortranSyntaxError(f"s2s does not read the directive `{directive.name}`")
        clauses = clauses_of(directive, expressions)
        if end:
            closer, expressions, is_end_certain = self.directive(end)
            clauses += clauses_of(replace(closer, argument=None), expressions)
            is_certain &= is_end_certain
        if not is_certain:
            common = common | {"uncertain": True}
        if is_interrupted := any(each and each.statement.interrupted for each in (place, end)):
            common = common | {"from_macro": True}
        body = self.bodies(node)[0] if node.arms else None
        pragma = span_of(place)
        return model.Construct(
            directive.name,
            directive,
            clauses,
            pragma,
            body,
            span_of(end) if end else None,
            has_fixed_words=is_certain and not is_interrupted,
            **common,
        )


def _is_finalised(variable: model.Variable) -> bool:
    """The finaliser runs later, but within the same scope."""
    return "finalised" in variable.attributes


def _defines_a_function(assignment: str, expressions: Expressions) -> bool:
    with suppress(Unresolved):
        name, bracket, _ = assignment.partition("=")[0].partition("(")
        symbol = expressions.scope.find(name.strip().lower()) if bracket else None
        return bool(symbol and symbol.category == "statement function")
    return False


def _bracketed(text: str, opening: int) -> syntax.Expr:
    close = closing(text, opening)
    if close < 0:
        raise FortranSyntaxError("a bracket is not closed")
    return parse_expression(text, opening + 1, close)


def _with_indices(expressions: Expressions, indices: Sequence[syntax.Keyword]) -> Expressions:
    names = [each.name for each in indices]
    with suppress(Unresolved):
        symbols = map(expressions.scope.find, names)
        if all(each and each.category == "variable" and each.rank == 0 for each in symbols):
            return expressions
    return replace(expressions, scope=expressions.scope.with_indices(names))


def _loop(
    index: syntax.Keyword,
    bounds: Sequence[syntax.Expr],
    body: model.Block,
    expressions: Expressions,
    common: Common,
) -> model.Loop:
    name = expressions.of(
        syntax.Name(index.whole, index.start, index.start + len(index.name), index.name)
    )
    controls = expressions.all(bounds)
    if not isinstance(name, model.Name):
        return model.Loop(body, controls=(name, *controls), **common)
    counter = model.Counter(name.variable, controls[0], controls[1], (*controls, None)[2])
    return model.Loop(body, counter, controls=controls, **common)


def _loop_nest(
    indices: Sequence[syntax.Keyword],
    mask: syntax.Expr | None,
    body: model.Block,
    expressions: Expressions,
    common: Common,
) -> model.Loop:
    """FORALL or DO CONCURRENT."""
    inner: model.Statement = body
    if mask:
        inner = model.Branch("if", (expressions.of(mask),), (body,), **common)
    for index in reversed(indices):
        body = body if inner is body else model.Block((inner,), delimited=False, **common)
        loop = _loop(index, index.value.children, body, expressions, common)
        inner = loop = replace(loop, concurrent=True)
    return loop
