"""Assignments: straight into the target where that is safe, else through a temporary."""

from __future__ import annotations

from dataclasses import replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, Affine, reads_of
from s2s.analysis.arrays.dependence import are_associated, crossings, may_change
from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.analysis.fortran.symbols import Unresolved
from s2s.analysis.fortran.typing import defined_assignment
from s2s.analysis.refusal import Refusal
from s2s.parsers.fortran.syntax import Assignment, Expr, ImpliedDo
from s2s.rewrites.workshare import matmul, reductions, rules
from s2s.rewrites.workshare.draft import Draft
from s2s.rewrites.workshare.operands import Array, Axis, Target, inquire, measured
from s2s.rewrites.workshare.pointers import add_unless_crossed
from s2s.rewrites.workshare.sliding import slide
from s2s.rewrites.workshare.spelling import Code, intrinsic, show, spell, statement
from s2s.rewrites.workshare.steps import IndexLoop, Nest, Once, Reallocate
from s2s.rewrites.workshare.translator import Translator


def lower(outer: Translator, assignment: Assignment) -> None:
    require_intrinsic(outer, assignment)
    write = written_by(outer, assignment)
    if not outer.rank(assignment.target) or _is_a_few_subscripts(outer, assignment.value):
        _on_one_thread(outer, assignment, write)
    elif outer.rank(assignment.value) and not outer.has_elements(assignment.value):
        is_loss = not _is_a_few_values(outer, assignment.value)
        reason = "cannot be computed element by element" if is_loss else "is only a few values"
        rule = rules.ON_ONE_THREAD if is_loss else rules.ONE_UNIT
        raise Refusal(f"`{assignment.value.text}` {reason}", rule=rule)
    else:
        _share(replace(outer, hoisting="invariants", written=(write,)), assignment)


def require_intrinsic(translator: Translator, assignment: Assignment) -> None:
    if assignment.pointer:
        raise Refusal("it associates a pointer")
    type_ = translator.designator(assignment.target).value.type
    if defined_assignment(assignment.target, assignment.value, translator.scope):
        raise Refusal("its `=` calls a procedure of the program's")
    if type_.derived and any(
        each.finalisers or each.bindings("assignment(=)") for each in type_.derived.nested()
    ):
        raise Refusal(f"assigning a `{type_.name}` calls a procedure of the program's")
    if type_.base == "derived" and not type_.derived:
        raise Unresolved(f"the type `{type_.name}` is not in sight", "give its folder with -I")


def written_by(translator: Translator, assignment: Assignment) -> Access:
    """All that the assignment may change."""
    designator = translator.designator(assignment.target)
    last = designator.parts[-1]
    is_whole = last.subscripts is None and not designator.substring and not designator.suffix
    takes_shape = bool(translator.rank(assignment.value)) or not designator.value.rank
    may_move = last.symbol.has("allocatable") and not last.symbol.has("codimension")
    _, access = translator.inline.whole(assignment.target)
    if is_whole and may_move and (takes_shape or _has_deferred_length(designator)):
        return replace(access, what="allocation")
    return access


def _has_deferred_length(designator: Designator) -> bool:
    type_ = designator.parts[-1].symbol.type
    return bool(type_ and type_.length_text == ":")


def _is_a_few_subscripts(translator: Translator, value: Expr) -> bool:
    call = translator.meaning(value)
    return (
        isinstance(call, IntrinsicCall)
        and call.value.rank > 0
        and "dim" not in call.arguments
        and reductions.can_share(translator, call)
    )


def _is_a_few_values(translator: Translator, value: Expr) -> bool:
    call = translator.meaning(value)
    if call:
        return isinstance(call, IntrinsicCall) and call.category == "inquiry"
    return not any(isinstance(item, ImpliedDo) or translator.rank(item) for item in value.children)


def _on_one_thread(outer: Translator, assignment: Assignment, write: Access) -> None:
    """Only the reductions in it are worth sharing."""
    translator = replace(outer, hoisting="reductions")
    call = translator.meaning(assignment.value)
    if translator.rank(assignment.value):
        assert isinstance(call, IntrinsicCall)
        value = reductions.share(translator, assignment.value, call).code
    else:
        value = translator.scalar(assignment.value)
    place, _ = translator.whole(assignment.target)
    text = spell.assign(place.text, value.text)
    outer.draft.add(Once(text=text, reads=place.reads + value.reads, writes=(write,)))


def _share(translator: Translator, assignment: Assignment) -> None:
    draft, (write,) = translator.draft, translator.written
    call = translator.meaning(assignment.value)
    if write.what == "allocation" and _has_deferred_length(
        translator.designator(assignment.target)
    ):
        raise Refusal("it may change the length of the target's elements")
    is_direct_product = (
        isinstance(call, IntrinsicCall)
        and call.name == "matmul"
        and not draft.on_device
        and not may_change([write], translator.inline.scalar(assignment.value).reads)
    )
    if is_direct_product:
        assert isinstance(call, IntrinsicCall)
        value = matmul.blockwise(translator, call)
    else:
        value = translator.array(assignment.value)
    target = translator.target(assignment.target)
    if write.what == "allocation" and not _has_the_shape(draft, target, value):
        value = _reallocate(translator, assignment, target, value)
    if is_direct_product:
        draft.add(matmul.blocks(draft, target, value))
    else:
        store(translator, assignment.target, target, value)


def store(
    translator: Translator, expr: Expr, target: Target, value: Array, mask: Array | None = None
) -> None:
    """`target = value` under a mask that the assignment does not change."""
    draft = translator.draft
    nest = draft.nest(target, value, mask)

    def carefully() -> None:
        type_ = translator.type_like(expr)
        if not mask and slide(draft, nest, target, value, type_):
            draft.notes.append("the sides overlap, so each thread keeps the edges of its share")
            return
        _, copy = draft.temporary(type_, target.axes)
        draft.add(draft.nest(replace(copy, is_arithmetic=target.is_arithmetic), value, mask))
        draft.add(draft.nest(target, copy.read(), mask))
        draft.notes.append("the sides may overlap, so it goes through a temporary")

    if _has_hidden_overlap(nest):
        draft.trusts_compiler = False
    add_unless_crossed(draft, nest, carefully)


def _has_hidden_overlap(nest: Nest) -> bool:
    """Even without OpenMP, gfortran misses overlap through EQUIVALENCE and associate names, and
    that of a pointer component with a plain one."""
    for write, read in crossings(nest.writes, nest.reads, nest.indices):
        kinds = {"pointer" in each.names[-1].attributes for each in (write, read) if each.names[1:]}
        if len(kinds) == 2 or are_associated(write, read):
            return True
    return False


def _has_the_shape(draft: Draft, target: Target, value: Array) -> bool:
    """As in `x = x + y`, where another shape would make the statement itself invalid."""
    pairs = zip(target.axes, value.axes, strict=True)
    return all(mine.size in draft.known(theirs).sizes for mine, theirs in pairs)


def _reallocate(
    translator: Translator, assignment: Assignment, target: Target, value: Array
) -> Array:
    """Give the target the shape of the value, and return what is then to be stored in it."""
    draft, (write,) = translator.draft, translator.written
    name, _ = translator.whole(assignment.target)
    axes = [
        Axis.of(axis.size, lower)
        for axis, lower in zip(value.axes, _lower_bounds(translator, assignment.value), strict=True)
    ]
    if not draft.on_device and _is_read(write, value):
        variable, copy = draft.temporary(translator.type_like(assignment.target), axes)
        draft.add(draft.nest(replace(copy, is_arithmetic=target.is_arithmetic), value))
        value = measured(variable, value.rank).read()
        axes = [*value.axes]
        draft.notes.append(
            "the value uses the array that it replaces, so it goes through a temporary"
        )
    misfits = [
        spell.infix("/=", [show(mine.size), show(_at_least_zero(axis.size))])
        for mine, axis in zip(target.axes, axes, strict=True)
    ]
    bounds = [
        show(axis.last) if axis.first == ONE else spell.triplet(show(axis.first), show(axis.last))
        for axis in axes
    ]
    ends = reads_of(end for axis in axes for end in (axis.first, axis.last, axis.size))
    draft.add(
        Reallocate(
            text=statement.reallocate(name.text, misfits, bounds),
            reads=(*name.reads, *ends),
            writes=(write,),
            early=True,
            name=name.text,
            misfits=tuple(misfits),
        )
    )
    return value


def _is_read(write: Access, value: Array) -> bool:
    """Whether the elements still use the target, now that scalars have been taken out."""
    anywhere = [IndexLoop(str(at), ONE, axis.size).position for at, axis in enumerate(value.axes)]
    sizes = reads_of(axis.size for axis in value.axes)
    reads = [
        read
        for read in (*value.at(anywhere).reads, *sizes)
        # If `u(k)%f` is the target of `u(j)%f = 2*u(k)%f`, that has the right shape and stays.
        if not (read.names == write.names and _gives_the_shape(read, value))
    ]
    return may_change([write], reads)


def _gives_the_shape(array: Access, value: Array) -> bool:
    shape = array.shape()
    return all(
        any(_measured(size) == at and size.reads[-1] == shape for size in axis.sizes)
        for at, axis in enumerate(value.axes)
    )


def _measured(size: Affine) -> int | None:
    """The dimension, if it is no more than `size` of an array."""
    atom = size.terms[0][0] if size.terms else None
    if atom and atom.inquiry and atom.inquiry[0] == "size" and size == Affine.of(atom):
        return atom.inquiry[1]
    return None


def _at_least_zero(size: Affine) -> Affine:
    if size.constant is not None:
        return Affine.of(max(0, size.constant))
    return intrinsic("max", size, 0) if _measured(size) is None else size


def _lower_bounds(translator: Translator, value: Expr) -> list[Affine]:
    """Only a whole array hands on its own."""
    meaning, rank = translator.meaning(value), translator.rank(value)
    if not isinstance(meaning, Designator) or meaning.substring or meaning.suffix:
        return [ONE] * rank
    last = meaning.parts[-1]
    if last.subscripts is not None or not last.rank:
        return [ONE] * rank
    code, access = translator.whole(value)
    array = Code(code.text, (*code.reads, access.shape()))
    firsts = [axis.first for axis in translator.array(value).axes]
    return [
        ONE if first == ONE else inquire("lbound", array, at) for at, first in enumerate(firsts)
    ]
