"""The effects of statements and of whole functions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from s2s.analysis.actions import RESULT, Actions
from s2s.analysis.construct_effects import add_construct
from s2s.analysis.effect_sets import Effects
from s2s.analysis.evaluation import declaration_operands
from s2s.analysis.library import Event
from s2s.analysis.model import (
    Branch,
    Construct,
    Declaration,
    Evaluate,
    Function,
    Jump,
    Label,
    Loop,
    Name,
    Opaque,
    Statement,
    Variable,
)
from s2s.analysis.openmp.requirements import may_have_default_mapper
from s2s.analysis.places import ANYWHERE, FOLLOW, NUMBERS, Place, places, pointees, pointer_paths
from s2s.analysis.points_to import PointsTo, Store
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.parsers.brackets import splice
from s2s.parsers.conditionals import conditionals

_DEEPEST_CALL = 24
_MOST_ROUNDS = 8
_MOST_STORES = 200
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_VALUES = r"[-+*/\w\s,.()\[\]]*"
_PRINTS = re.compile(
    rf"(?:\s*(?:(?:f?printf|puts|fflush)\s*\({_VALUES}\)\s*|c(?:out|err)\s*(?:<<{_VALUES})+);)+\s*"
)
_HARMLESS = {
    *("printf", "fprintf", "puts", "fflush", "stdout", "stderr", "cout", "cerr", "endl"),
    *("int", "long", "float", "double"),
}


class Summaries:
    def __init__(self, project: Project) -> None:
        self._project, self._program = project, project.analysis(Program)
        self._statements: dict[Function, dict[Statement, Effects]] = {}
        self._finished: dict[Function, Effects] = {}
        self._guesses: dict[Function, Effects] = {}  # for those being worked on, outermost first
        self._guessed: set[Function] = set()  # those whose guess has been used
        self._tentative: dict[Function, Effects] = {}  # made from a guess

    def actions(self, function: Function) -> Actions:
        return Actions(self._program, function, self.summary)

    def of(self, statement: Statement, function: Function) -> Effects:
        known = self._statements.setdefault(function, {})
        if statement in known:
            return known[statement]
        actions = self.actions(function)
        try:
            self._add(actions, statement, function)
        except RecursionError:
            named = statement.all_nodes()
            actions.anything("is nested too deeply", (n for n in named if isinstance(n, Name)))
        effects = actions.effects()
        if not self._guessed:
            known[statement] = effects
        return effects

    def _add(self, actions: Actions, statement: Statement, function: Function) -> None:
        if statement.uncertain:
            named = (e for e in (*statement.nodes(), *statement.may_name) if isinstance(e, Name))
            actions.anything("means something else under other macro settings", named)
        if isinstance(statement, Construct):
            body = self.of(statement.body, function) if statement.body else Effects()
            has_mapper = partial(may_have_default_mapper, function=function, project=self._project)
            add_construct(actions, statement, body, has_mapper)
            return
        if isinstance(statement, Opaque) and _only_prints(statement, function):
            actions.note("prints", "io")
            for each in (e for e in statement.mentions if e.named and not e.type.record):
                actions.reads |= places(each) | pointees(each)
        elif isinstance(statement, Opaque):
            actions.anything(f"holds {statement.reason}", statement.mentions)
            actions.jumps.add(("unknown", None))
            if self._is_missing_code(statement, function):
                own = (*function.parameters, *function.variables)
                actions.anything(f"holds {statement.reason}", (Name(e, text=e.name) for e in own))
        elif isinstance(statement, Declaration):
            for variable in statement.variables:
                _declare(actions, variable)
        else:
            for expression in statement.expressions:
                actions.evaluate(expression, isinstance(statement, Evaluate))
        for child in statement.children:
            actions.include(self.of(child, function))
        _add_control(actions, statement, function)

    def _is_missing_code(self, unread: Opaque, function: Function) -> bool:
        """An include that was not found may name any local, unless it declares, as `mpif.h`."""
        if not any(unread.span.contains(e.span) for e in self._program.unit_of(function).missing):
            return False
        earlier = (e for e in function.body.statements if e.span.start < unread.span.start)
        are_declarations = all(isinstance(each, Declaration | Opaque) for each in earlier)
        return function.language != "fortran" or not are_declarations

    def fresh_state(self, function: Function) -> PointsTo:
        """On entry."""
        by_value = (each for each in function.parameters if function.takes_copy(each))
        own = {*by_value, *(each for each in function.variables if each.storage == "automatic")}
        has_internals = any(f.host is function for f in self._program.unit_of(function).functions)
        return PointsTo(function, frozenset(own), has_internals)

    def summary(self, function: Function) -> Effects:
        """Recursion is solved by starting from no effects, and going round until none is added."""
        if known := self._finished.get(function) or self._tentative.get(function):
            return known
        if function in self._guesses:
            self._guessed.add(function)
            return replace(self._guesses[function], works=True)  # recursion is a loop
        if len(self._guesses) > _DEEPEST_CALL:
            return self._unknown(function, "makes calls that are nested too deeply")
        self._guesses[function] = Effects()
        try:
            found = self._settle(function)
        finally:
            del self._guesses[function]
            self._guessed.discard(function)
        if self._guessed:
            self._tentative[function] = found
        else:
            self._tentative.clear()
            self._finished[function] = found
        return found

    def _settle(self, function: Function) -> Effects:
        for _ in range(_MOST_ROUNDS):
            found, guess = self._summarise(function), self._guesses[function]
            if function not in self._guessed:
                return found
            self._tentative.clear()
            if replace(found, events=dict.fromkeys(found.events, "")) == replace(
                guess, events=dict.fromkeys(guess.events, "")
            ):
                return found
            if len(self._guessed) > 1 or len(found.stores) > _MOST_STORES:
                break  # cycles within cycles take exponential time
            self._guesses[function] = found
        return self._unknown(function, "is recursive in a way that s2s cannot follow")

    def _unknown(self, function: Function, cause: str) -> Effects:
        actions = self.actions(function)
        actions.anything(cause)
        for parameter in function.parameters:
            reached = {Place(parameter, (FOLLOW,))}
            if function.language == "fortran":
                reached.add(Place(parameter))
                actions.reads.add(Place(parameter))
                actions.writes.add(Place(parameter))
            actions.stores |= {Store(ANYWHERE, each) for each in reached}
        actions.stores.add(Store(Place(RESULT), ANYWHERE))
        return actions.effects()

    def _summarise(self, function: Function) -> Effects:
        body, state = self.of(function.body, function), self.fresh_state(function)
        state.absorb([*body.stores, *_returned(function)])
        if state.is_lost:
            return self._unknown(function, "does more with pointers than s2s can follow")

        def seen(place: Place) -> bool:
            """Locals are gone after the call, and so is a change to a copy of an argument."""
            if place.root is None or place.root == RESULT or place.root.storage == "heap":
                return True
            return place.is_indirect or not state.is_new(place.root)

        def outside(memory: Iterable[Place]) -> frozenset[Place]:
            return frozenset(filter(seen, set[Place]().union(*map(state.resolve, memory))))

        sure = self._overwritten(function)
        stores = {
            Store(target, value if seen(value) else None, target in sure)
            for target, values in state.contents.items()
            if seen(target)
            for value in values
        }
        # A leaked local hands on what it points to.
        stores |= {Store(ANYWHERE, each) for each in _leaked_through_locals(state) if seen(each)}
        events: dict[Event, str] = {
            event: cause for event, cause in body.events.items() if event not in ("jump", "label")
        }
        accesses = map(outside, (body.reads, body.writes, body.frees, body.mapped))
        reads, writes, frees, mapped = accesses
        return Effects(reads, writes, frees, mapped, events, body.works, frozenset(stores))

    def _overwritten(self, function: Function) -> set[Place]:
        """The pointers that every call sets."""
        state = self.fresh_state(function)
        for statement in function.body.statements:
            effects = self.of(statement, function)
            if effects.jumps or "label" in effects.events:
                break
            state = self.after(statement, state)
        return state.overwritten

    def after(self, statement: Statement, state: PointsTo) -> PointsTo:
        """The state after a statement: the very same one, if it sets no pointer."""
        function = state.function
        always = isinstance(statement, Evaluate | Declaration) and statement.arms == function.arms
        if stores := self.of(statement, function).stores:
            state = state.copy()
            (state.run if always else state.absorb)(stores)
        return state


def _only_prints(hidden: Opaque, function: Function) -> bool:
    """Whether a C arm that is not taken, as under `#ifdef DEBUG`, prints numbers and no more."""
    if function.language == "fortran":
        return False
    span, tree = hidden.span, conditionals(hidden.span.source, "c")
    lines = (each.whole for each in tree.lines_in(span) if tree.of_line(each.span.start))
    code = splice(span.source.text, span.start, span.end, ((e.start, e.end, "") for e in lines))
    text = _STRING.sub("0", code).replace("std::", "")
    if not _PRINTS.fullmatch(text) or re.search(r"\+\+|--", text):
        return False
    types = {each.text: each.type for each in hidden.mentions if isinstance(each, Name)}
    numbers = {name for name, e in types.items() if (e.target or e).element.kind in NUMBERS}
    is_defined = any(each.macro in _HARMLESS | numbers for each in tree.changes)
    return {*re.findall(r"\b[A-Za-z_]\w*", text)} <= _HARMLESS | numbers and not is_defined


def _leaked_through_locals(state: PointsTo) -> set[Place]:
    holders = (target for target in state.contents if target.holder in state.leaked)
    found = set[Place]().union(
        *(state.contents[each] for each in holders if each.root in state.own)
    )
    given = (each for each in state.leaked if each.root in state.function.parameters)
    return found | {each.then(FOLLOW) for each in given if not _holds_numbers(each)}


def _holds_numbers(location: Place) -> bool:
    """Those behind a pointer to bytes may be anything."""
    held = location.types[-1][0].element
    return location.is_indirect and held.kind in NUMBERS and (held.size or 1) > 1


def _returned(function: Function) -> Iterable[Store]:
    """A Fortran function returns what its result variable holds."""
    for variable in function.variables:
        if "result" in variable.attributes:
            paths = [()] if "pointer" in variable.attributes else pointer_paths(variable.type)
            for path in paths:
                value = ANYWHERE if path is None else Place(variable, (*path, FOLLOW))
                yield Store(Place(RESULT, path or ()), value)


def _declare(actions: Actions, variable: Variable) -> None:
    for each in declaration_operands(variable):
        actions.evaluate(each.node)  # a selector too, which has to exist by then
    if variable.attributes & {"cleanup", "finalised"}:
        named = [Name(variable, text=variable.name)]
        actions.anything(f"declares `{variable.name}`, at whose end a function runs", named)
    value = variable.initialiser
    if variable.storage == "automatic" and not (value and "associate" in variable.attributes):
        actions.writes.add(Place(variable))
        if value:
            actions.assign([Place(variable)], variable.type, value, sure=True)


def _add_control(actions: Actions, statement: Statement, function: Function) -> None:
    match statement:
        case Jump(kind="stop"):
            actions.note("stops the program", "stop")
        case Jump(kind=kind, label=label, value=value):
            actions.jumps.add((kind, label))
            if kind == "return" and value:
                actions.assign([Place(RESULT)], function.result, value)
        case Label(name=name):
            actions.jumps.add(("label", name))
        case Loop(counter=counter, name=name):
            actions.works = True
            if statement.concurrent:  # some compilers make it a kernel
                actions.mapped |= actions.reads | actions.writes
            actions.jumps -= {(kind, to) for kind in ("break", "continue") for to in (None, name)}
            if counter:
                actions.writes |= places(Name(counter.index, text=counter.index.name))
        case Branch(kind="switch"):
            actions.jumps -= {("break", None), ("label", "case")}
    actions.events.pop("jump", None)
    actions.events.pop("label", None)
    for way, _ in sorted(actions.jumps, key=str):
        if way == "label":
            actions.note("holds a label, so control may arrive there from elsewhere", "label")
        else:
            actions.note("may jump elsewhere" if way == "unknown" else f"holds a `{way}`", "jump")
