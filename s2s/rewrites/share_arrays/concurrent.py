"""DO CONCURRENT as a nest of plain loops, with new variables for all that an iteration owns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from s2s.analysis.accesses import Access
from s2s.analysis.fortran.symbols import Scope
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Assign, Joined, Piece, Variable, Verbatim, call, lines
from s2s.emit.layout.text import as_comment
from s2s.parsers.brackets import STRING, closing
from s2s.parsers.fortran.expressions import (
    parse_arguments,
    parse_concurrent_header,
    parse_expression,
)
from s2s.parsers.fortran.forms import is_assignment
from s2s.parsers.fortran.nesting import role_in
from s2s.parsers.fortran.syntax import (
    Apply,
    Assignment,
    Expr,
    Forall,
    FortranSyntaxError,
    Keyword,
    Statement,
)
from s2s.rewrites.array_code.body import Indexed, Item, Masked, action_of, syntax_of
from s2s.rewrites.array_code.designators import count
from s2s.rewrites.array_code.draft import Draft
from s2s.rewrites.array_code.forall import by_stride, index_loop
from s2s.rewrites.array_code.iterations import Iterations
from s2s.rewrites.array_code.operands import Axis
from s2s.rewrites.array_code.site import Region
from s2s.rewrites.array_code.spelling import branch, subscripted, triplet
from s2s.rewrites.array_code.steps import Nest
from s2s.rewrites.array_code.strings import require_known_lengths_in
from s2s.rewrites.array_code.translator import Translator
from s2s.rewrites.share_arrays.exactness import inexact, require_no_vector_call, vector_calls
from s2s.rewrites.share_arrays.locality import Locality

_LARGEST_COPY = 2**16  # elements; a thread may have no more than 2 MB of stack
_SPECIFIER = re.compile(r"(?i)\s*(local|local_init|shared|reduce|default)\s*\(([^()]*)\)")
_TOKEN = re.compile(
    rf"(?i)[boz]?(?:{STRING})|\.[a-z]+\.|\d[\w]*(?:\.(?![a-z]+\.)\w*)?|%\s*\w+|([a-z]\w*)|[()]"
)
_STATEMENT_WORD = re.compile(
    r"(?i)(?:end|else|select)?(?:if|do|where|forall|block|associate|select|case|type|rank)?"
    r"|then|while|concurrent|default|class|is|call|cycle|exit|continue|error|stop|use|only"
    r"|(?:de)?allocate|nullify|real|integer|logical|complex|character|double|precision"
    r"|dimension|parameter|allocatable|pointer|target"
)
_IS_KEYWORD = re.compile(r"\s*=(?![=>])")
_PLAIN = re.compile(r"(?i)(?:else|end\s*(?:if|do)|cycle|exit|continue)(?:\s+\w+)?$")


@dataclass
class Concurrent:
    region: Region  # from `do concurrent` to `end do`

    def __post_init__(self) -> None:
        first, self.body = self.region.first, self.region.body[1:-1]
        role = role_in(first)
        assert role
        self.name, opening = role.name, first.text.index("(", role.rest)
        close = closing(first.text, opening)
        self.header = Forall(*parse_concurrent_header(first.text, opening + 1, close), None)
        rest = first.text[close + 1 :]
        self.specifiers = [(e[1].lower(), e[2].lower()) for e in _SPECIFIER.finditer(rest)]
        if _SPECIFIER.sub("", rest).strip():
            raise Refusal(f"s2s does not know `{rest.strip()}`")
        self._require_copyable()
        self.scope = self.region.scope_at(self.region.body[1])
        while self.scope.host and (
            not self.scope.unit.header or self.scope.unit.header.statement is not first
        ):
            self.scope = self.scope.host
        function = self.region.links.function(self.scope)
        if not function or not self.scope.host:
            raise Refusal("s2s cannot tell what procedure it lies in")
        self.outer: Scope = self.scope.host
        indices = [each.name for each in self.header.indices]
        self.locality = Locality(self.region, self.scope, function, indices)
        listed = self._listed("local", "local_init", "shared", "reduce")
        self.own = [*self._listed("local", "local_init"), *self.locality.private(listed)]
        self.locality.require_steady_mask()
        require_known_lengths_in(self.region, self.locality.loop, function, self.outer)

    def require_same_bits(self) -> None:
        body, function = self.locality.body, self.locality.function
        require_no_vector_call(self.region, vector_calls(self.region, body, function))
        for operator, name in self._reductions:
            type_ = self.outer.lookup(name).type
            is_rounded = operator in "+*" and not (type_ and type_.base == "integer")
            if is_rounded and not self.region.project.options.inexact:
                raise inexact(f"a team would group the terms of `{name}` differently")

    @property
    def can_stay(self) -> bool:
        """gfortran 12 rejects specifiers and types, and flang 22 `reduce` beside `reduction`."""
        if self.region.project.options.compiler == "llvm":
            return not self._reductions
        return not (self.specifiers or self.header.type_spec)

    @cached_property
    def unit(self) -> Iterations:
        items = [each for statement in self.body for each in _evaluated(statement) or ()]
        # The first target decides the order of the loops.
        items.sort(key=lambda e: not (isinstance(e, Assignment) and isinstance(e.target, Apply)))
        items += (Masked(((parse_expression(e), ()),)) for e in self._listed("local_init"))
        own = frozenset(self.own) - {*self._listed("local_init")}
        return Iterations((self.region.first,), Indexed(self.header, (*items,)), self._add, own)

    def _listed(self, *kinds: str) -> list[str]:
        texts = (text.rpartition(":")[2] for kind, text in self.specifiers if kind in kinds)
        return [name.strip() for each in texts for name in each.split(",")]

    @property
    def _reductions(self) -> list[tuple[str, str]]:
        parts = (text.partition(":") for kind, text in self.specifiers if kind == "reduce")
        return [(way.strip(), name.strip()) for way, _, names in parts for name in names.split(",")]

    def _require_copyable(self) -> None:
        for each in self.region.body:
            role, line = role_in(each), self.region.file.source.line_of(each.start)
            if each.kind != "code" or each.openmp_only or each.interrupted:
                raise Refusal(f"line {line} is a directive, or depends on one")
            if each.label or (role and role.name and each is not self.region.first):
                raise Refusal(f"line {line} has a label or a construct name", "do without it")
        if not self.body:
            raise Refusal("it is empty")

    def _add(self, draft: Draft) -> None:
        if draft.on_device and (
            other := next((e for e in self.body if _evaluated(e) is None), None)
        ):
            raise Refusal(f"line {self.region.file.source.line_of(other.start)} is not plain code")
        accesses = [
            Access(place, mode=each.access.mode, names=(place.root,) if place.root else ())
            for each in self.locality.uses
            for place in [each.access.place]
        ]
        writes = tuple(each for each in accesses if each.is_write)
        translator = Translator(draft, self.outer, hoisting="needed", written=writes)
        assert isinstance(self.unit.item, Indexed)
        loops = {e.name: index_loop(translator, self.header, e) for e in by_stride(self.unit.item)}
        new = {name: each.variable for name, each in loops.items()}
        new |= {name: self._copy(name, translator, new) for name in self.own}
        starts = (Assign(new[each], Verbatim(each)) for each in self._listed("local_init"))
        text = lines(*starts, *self._statements(new))
        if mask := self.header.mask:
            inner = Translator(draft, self.scope)
            accesses += inner.scalar(mask).reads
            indices = {name: new[name] for name in loops}
            text = branch("if", (_renamed(mask.text, indices), text))
        is_flat = self._is_flat(Translator(draft, self.scope))
        sizes = (count(each.first, each.last, each.step) for each in loops.values())
        draft.workloads += [
            tuple(map(Axis.of, sizes)),
            *[None] * (not (is_flat or draft.on_device)),
        ]
        nest = Nest(
            text=text,
            reads=(*accesses, *(each for loop in loops.values() for each in loop.reads)),
            writes=writes,
            loops=(*loops.values(),),
            simd=is_flat and not self.own and not self._reductions,
            heavy=not is_flat or bool(self.own),
            reductions=tuple((way, Verbatim(name)) for way, name in self._reductions),
        )
        draft.add(nest)

    def _is_flat(self, translator: Translator) -> bool:
        """Whether an iteration has no loop, call or jump."""
        for each in self.body:
            role, action = role_in(each), action_of(each)
            is_scalar = action and not translator.rank(action.target)
            if not (role.construct == "if" if role else is_scalar):
                return False
            if action and not translator.is_arithmetic(action.value):
                return False
        return True

    def _copy(self, name: str, translator: Translator, taken: Mapping[str, Variable]) -> Variable:
        symbol, old = self.outer.lookup(name), Verbatim(name)
        home = translator.draft.variables.names.scope
        is_fixed = all(each.upper for each in symbol.dimensions)
        is_seen = not symbol.rank or not home or home.find(name) == symbol
        if symbol.has("pointer", "allocatable", "target", "optional") or not (is_fixed and is_seen):
            raise Refusal(f"s2s cannot declare a copy of `{name}` for each iteration")
        if (self.outer.size(parse_expression(name)) or 0) > _LARGEST_COPY:
            raise Refusal(f"a copy of `{name}` may not fit on a thread's stack")
        bounds = [
            triplet(call("lbound", old, at), call("ubound", old, at))
            for at in range(1, len(symbol.dimensions) + 1)
        ]
        type_ = translator.type_like(parse_expression(name))
        fresh = translator.draft.variables.names.name(name + name[-1], (symbol, "own"))
        return Variable(fresh, type_, subscripted("", bounds) if bounds else "", "index")

    def _statements(self, new: Mapping[str, Variable]) -> Iterator[Piece]:
        open_: list[str] = []
        for each in self.body:
            role, text = role_in(each), each.text
            if self.name and (jump := re.search(rf"(?i)(?<=\bcycle)\s+{self.name}$", text)):
                if "do" in open_:
                    raise Refusal(f"`cycle {self.name}` leaves an inner loop")
                text = text[: jump.start()]
            if role and role.part == "end":
                del open_[-1:]
            margin = "  " * (len(open_) - bool(role and role.part == "arm"))
            is_header = bool(role and role.construct in ("do", "forall"))
            yield self.region.comments_before(each)
            yield from map(as_comment, each.comments)
            yield Joined((margin, _renamed(text, new, is_header)))
            if role and role.part == "open":
                open_.append(role.construct)


def serial(draft: Draft) -> Piece:
    """The plan for one thread."""
    texts = []
    for step in draft.steps:
        text = step.text
        for loop in step.loops if isinstance(step, Nest) else ():
            text = loop.around(text)
        texts.append(text)
    return lines(*texts)


def _renamed(text: str, new: Mapping[str, Variable], is_header: bool = False) -> Piece:
    parts, done, depth = list[Piece](), 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if variable := new.get((token[1] or "").lower()):
            is_listed = text[: token.start()].rstrip().endswith(("(", ","))
            is_index = is_header and depth <= (not re.match(r"(?i)do\s*\w+\s*=", text))
            if is_listed and _IS_KEYWORD.match(text, token.end()) and not is_index:
                raise Refusal(f"`{token[1]}` is also a keyword, or the index of an implied DO")
            if not depth and _STATEMENT_WORD.fullmatch(token[1]) and not is_assignment(text):
                raise Refusal(f"`{token[1]}` is also a word of Fortran", "rename the variable")
            parts += [Verbatim(text[done : token.start()]), variable]
            done = token.end()
    return Joined((*parts, Verbatim(text[done:])), is_primary=False)


def _evaluated(statement: Statement) -> Sequence[Item] | None:
    """What a statement evaluates, as array syntax. None unless it is an assignment, IF or DO."""
    text, role, expressions = statement.text, role_in(statement), list[Expr]()
    if isinstance(syntax := syntax_of(statement), Assignment):
        return None if syntax.pointer else [syntax]
    rest: Sequence[Item] | None = []
    try:
        if test := re.match(r"(?i)(?:else\s*)?if\s*(?=\()", text):
            end = closing(text, test.end())
            expressions.append(parse_expression(text, test.end() + 1, end))
            rest = [] if role else _evaluated(replace(statement, text=text[end + 1 :].strip()))
        elif role and role.keyword == "do" and re.match(r"\s*\w+\s*=", text[role.rest :]):
            controls = parse_arguments(text, role.rest)
            expressions += (e.value if isinstance(e, Keyword) else e for e in controls)
        elif not _PLAIN.match(text):
            return None
    except FortranSyntaxError:
        return None
    return None if rest is None else [*(Masked(((each, ()),)) for each in expressions), *rest]
