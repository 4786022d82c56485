"""Reductions of a whole array. On the host, one thread count always gives the same bits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from s2s.analysis.arrays.affine import ONE, ZERO, Affine
from s2s.analysis.fortran.intrinsic_calls import LOCATIONS
from s2s.analysis.fortran.references import IntrinsicCall, Reference
from s2s.parsers.fortran.syntax import Constructor, Expr
from s2s.rewrites.workshare.draft import Draft
from s2s.rewrites.workshare.kinds import ARITHMETIC
from s2s.rewrites.workshare.operands import Array, Axis, common_axes, elementwise, stored
from s2s.rewrites.workshare.reading import ExpressionReader
from s2s.rewrites.workshare.spelling import (
    Code,
    Fragments,
    intrinsic,
    lines,
    reads_in,
    show,
    spell,
    statement,
    times,
)
from s2s.rewrites.workshare.steps import Each, IndexLoop, Nest, Once
from s2s.rewrites.workshare.variables import WIDE, NewVariable

fold = Fragments("workshare/reductions")

_OPERATORS = {
    **{"sum": "+", "count": "+", "norm2": "+", "product": "*", "maxval": "max", "minval": "min"},
    **{"any": ".or.", "all": ".and.", "parity": ".neqv."},
    **{"iall": "iand", "iany": "ior", "iparity": "ieor"},
}
NAMES = (*_OPERATORS, *LOCATIONS, "dot_product")


@dataclass(frozen=True)
class _Walk:
    """The selected elements of an operand, one in each iteration."""

    loops: tuple[IndexLoop, ...]
    sizes: tuple[Affine, ...]
    element: Code
    mask: Code | None

    def nest(self, body: str, own: Sequence[NewVariable], *others: Code) -> Nest:
        codes = [self.element, *filter(None, [self.mask]), *others]
        return Nest(
            text=statement.branch("if", [(self.mask.text, body)]) if self.mask else body,
            reads=(*reads_in(codes), *(access for loop in self.loops for access in loop.reads)),
            writes=tuple(variable.access() for variable in own),
            loops=self.loops,
            in_order=True,
        )


def is_reduction(meaning: Reference | None) -> bool:
    return isinstance(meaning, IntrinsicCall) and meaning.name in NAMES


def can_share(translator: ExpressionReader, call: IntrinsicCall) -> bool:
    if not is_reduction(call):
        return False
    operand = _operand(call)
    optional = [call.arguments[name] for name in ("mask", "back") if name in call.arguments]
    if any(translator.may_be_absent(each) for each in optional if each is not operand):
        return False
    is_supported = call.name == "findloc" or translator.base(operand) in ARITHMETIC
    is_short_list = isinstance(operand, Constructor) and len(operand.items) > 1
    return is_supported and not is_short_list and translator.has_elements(operand)


def _operand(call: IntrinsicCall) -> Expr:
    return next(
        call.arguments[n] for n in ("array", "x", "vector_a", "mask") if n in call.arguments
    )


def location(translator: ExpressionReader, expr: Expr, call: IntrinsicCall) -> Array:
    rank = translator.rank(_operand(call))
    return stored(share(translator, expr, call), [Axis.of(Affine.of(rank))]).read()


def share(translator: ExpressionReader, expr: Expr, call: IntrinsicCall) -> NewVariable:
    """Add the steps that compute the reduction, and give the variable that holds it."""
    draft = translator.draft
    inner = replace(translator, hoisting="needed", written=(), in_target=False)
    original = translator.inline.scalar(expr)
    draft.notes.append(f"the team computes `{call.name}`")
    if call.name in LOCATIONS:
        return _locate(inner, expr, call, original)
    name = call.name
    if name == "dot_product":
        name = "any" if call.value.type.base == "logical" else "sum"
    like = expr if call.name in ("count", "dot_product") else _operand(call)
    result = _fold(draft, name, _walk(inner, call), translator.type_like(like))
    _finish(draft, name, result, original)
    return result


def _finish(draft: Draft, name: str, result: NewVariable, original: Code) -> None:
    if text := fold.finish(name, result.text, original.text):
        own = (result.access(),)
        draft.add(Once(text=text, reads=own + original.reads, writes=own))


def _walk(translator: ExpressionReader, call: IntrinsicCall) -> _Walk:
    arguments, operand = call.arguments, _operand(call)
    value = translator.array(operand)
    is_logical = translator.base(operand) == "logical"
    if call.name == "dot_product":
        first = "conjg" if translator.base(operand) == "complex" else ""
        value = elementwise(
            [value, translator.array(arguments["vector_b"])],
            lambda *texts: spell.infix(
                ".and." if is_logical else "*", [spell.call(first, texts[0]), spell.group(texts[1])]
            ),
        )
    if call.name == "findloc":
        value = elementwise(
            [value, translator.array(arguments["value"])],
            lambda *texts: spell.infix(".eqv." if is_logical else "==", [*map(spell.group, texts)]),
        )
    given = arguments.get("mask")
    mask = translator.array(given) if given and given is not operand else None
    axes = common_axes([value.axes, mask.axes if mask else ()])
    loops = translator.draft.loops(axes)
    positions = [loop.position for loop in loops]
    sizes = tuple(axis.size for axis in axes)
    return _Walk(loops, sizes, value.at(positions), mask.at(positions) if mask else None)


def _fold(draft: Draft, name: str, walk: _Walk, type_: str) -> NewVariable:
    variables = draft.variables
    result = variables.shared("result", type_)
    own = result if draft.on_device else variables.private("own", type_)
    item = variables.index("item", type_) if name in ("maxval", "minval") else ""
    nest = walk.nest(fold.fold(name, own.text, walk.element.text, item), [own])
    start = Once if draft.on_device else Each
    draft.add(start(text=fold.start(name, own.text), writes=(own.access(),), early=True))
    if draft.on_device:
        draft.add(_on_device(nest, _OPERATORS[name], own, item))
        return result
    (shares,) = _gather(draft, nest, [(own, type_, ())])
    text = spell.assign(result.text, fold.total(name, shares.text))
    draft.add(Once(text=text, reads=(shares.access(),), writes=(result.access(),)))
    return result


def _on_device(nest: Nest, operator: str, own: NewVariable, item: str = "") -> Nest:
    reductions = ((operator, own.text),)
    return replace(nest, in_order=False, reductions=reductions, scratch=(item,) if item else ())


def _gather(
    draft: Draft, nest: Nest, kept: Sequence[tuple[NewVariable, str, Sequence[int]]]
) -> list[NewVariable]:
    """Run the nest, and collect from each thread the variables of the given type and shape."""
    thread, threads = draft.variables.thread(), draft.variables.threads()
    tables = [
        draft.allocate(
            "shares",
            type_,
            [*((ONE, Affine.of(n)) for n in shape), (ZERO, threads - 1)],
            early=True,
        )
        for _, type_, shape in kept
    ]
    draft.add(nest)
    for table, (own, _, shape) in zip(tables, kept, strict=True):
        place = table.text + spell.subscripts([*(":" for _ in shape), show(thread)])
        reads = (own.access(), table.access().shape())
        draft.add(Each(text=spell.assign(place, own.text), reads=reads, writes=(table.access(),)))
    return tables


def _locate(
    translator: ExpressionReader, expr: Expr, call: IntrinsicCall, original: Code
) -> NewVariable:
    draft, operand = translator.draft, _operand(call)
    back = translator.scalar(call.arguments["back"]) if "back" in call.arguments else Code("")
    walk = _walk(translator, call)
    shape = spell.subscripts([len(walk.loops)])
    type_ = "" if call.name == "findloc" else translator.type_like(operand)
    if draft.on_device:
        at, found = _search_on_device(translator, call, walk, type_, back)
    else:
        at, found = _search(draft, call.name, walk, type_, back)
    is_scalar = not call.value.rank
    kind = call.arguments.get("kind")
    integer = spell.typed("integer", kind and translator.inline.scalar(kind).text)
    result = draft.variables.shared("result", integer, "" if is_scalar else shape)
    fallback = original.text if type_ and not draft.on_device else ""
    text = lines(found.text, fold.place(result.text, at.text, is_scalar, fallback))
    reads = (*found.reads, *original.reads)
    draft.add(Once(text=text, reads=reads, writes=(result.access(), at.access())))
    return result


def _search(
    draft: Draft, name: str, walk: _Walk, type_: str, back: Code
) -> tuple[NewVariable, Code]:
    """Give a variable for the subscripts, and the code with which one thread sets it."""
    variables, rank = draft.variables, len(walk.loops)
    at = variables.private("at", WIDE, spell.subscripts([rank]))
    kept: list[tuple[NewVariable, str, Sequence[int]]] = [(at, WIDE, (rank,))]
    best = item = start = ""
    if type_:
        kept.append((variables.private("own", type_), type_, ()))
        best, item = kept[1][0].text, variables.index("item", type_)
        start = fold.start(name, best)
    own = [variable for variable, _, _ in kept]
    writes = tuple(variable.access() for variable in own)
    draft.add(Each(text=lines(start, spell.assign(at.text, 0)), writes=writes, early=True))
    numbers = [show(loop.position + 1) for loop in walk.loops]
    body = fold.locate(name, walk.element.text, item, best, at.text, numbers, back.text)
    tables = _gather(draft, walk.nest(body, own, back), kept)
    text = fold.choose(
        *(name, variables.index("other"), show(variables.threads()), tables[-1].text, best),
        *(tables[0].text, at.text, back.text),
    )
    return at, Code(text, (*(table.access() for table in tables), *back.reads, *writes))


def _search_on_device(
    translator: ExpressionReader, call: IntrinsicCall, walk: _Walk, type_: str, back: Code
) -> tuple[NewVariable, Code]:
    """A kernel can only fold with OpenMP's operators: first the value, then where it is."""
    draft, matches, others = translator.draft, walk.element.text, [back]
    if type_:
        name = call.name.replace("loc", "val")
        best = _fold(draft, name, walk, type_)
        given = {
            key: translator.inline.scalar(call.arguments[key])
            for key in ("array", "mask")
            if key in call.arguments
        }
        original = spell.call(name, *(spell.keyword(key, code.text) for key, code in given.items()))
        _finish(draft, name, best, Code(original, reads_in(given.values())))
        matches = fold.is_best(matches, best.text)
        others.append(best.code)
    number = ZERO
    for size, loop in reversed([*zip(walk.sizes, walk.loops, strict=True)]):
        number = times(number, size) + loop.position
    own = draft.variables.shared("number", WIDE)
    draft.add(Once(text=fold.start("minval", own.text), writes=(own.access(),), early=True))
    body = fold.earliest(own.text, matches, show(number), back.text)
    draft.add(_on_device(walk.nest(body, [own], *others), "min", own))
    at = draft.variables.shared("at", WIDE, spell.subscripts([len(walk.loops)]))
    extents = [show(intrinsic("max", size, 1)) for size in walk.sizes]
    reads = (own.access(), *(access for size in walk.sizes for access in size.reads))
    return at, Code(fold.unravel(at.text, own.text, extents), reads)
