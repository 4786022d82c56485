"""Assignments: straight into the target where that is safe, else through a temporary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from s2s.analysis.accesses import Access
from s2s.analysis.arrays.affine import ONE, Affine, reads_of
from s2s.analysis.arrays.dependence import may_change
from s2s.analysis.fortran.references import Designator, IntrinsicCall
from s2s.analysis.fortran.symbols import Unresolved
from s2s.analysis.fortran.typing import defined_assignment, is_defined_on_slices
from s2s.analysis.refusal import Refusal
from s2s.emit.code import Piece, Variable, call, infix
from s2s.parsers.fortran.syntax import Assignment, Expr, ImpliedDo
from s2s.rewrites.array_code import reductions, rules, transformations
from s2s.rewrites.array_code.draft import LONG_STRIP, Draft
from s2s.rewrites.array_code.kinds import ARITHMETIC
from s2s.rewrites.array_code.looping import transposed
from s2s.rewrites.array_code.operands import (
    Array,
    Axis,
    Cuts,
    Slice,
    Target,
    array_with,
    dimension_of,
    inquire,
    measured,
)
from s2s.rewrites.array_code.pointers import add_unless_crossed
from s2s.rewrites.array_code.sliding import slide
from s2s.rewrites.array_code.spelling import (
    WIDE,
    Code,
    bounds_of,
    intrinsic,
    show,
    statement,
    subscripted,
)
from s2s.rewrites.array_code.steps import IndexLoop, Once, Reallocate
from s2s.rewrites.array_code.translator import Translator
from s2s.rewrites.array_code.wrapping import add_in_sections, with_ends_apart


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
    if is_defined_on_slices(assignment.target, assignment.value, translator.scope):
        raise Refusal("in a loop, its `=` would call a procedure of the program's")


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
    meaning = translator.meaning(assignment.value)
    if translator.rank(assignment.value):
        assert isinstance(meaning, IntrinsicCall)
        value = reductions.share(translator, assignment.value, meaning)
    elif reductions.share_in_place(translator, assignment, write):
        return
    else:
        value = translator.scalar(assignment.value)
    place, _ = translator.whole(assignment.target)
    text = outer.draft.assign(place.text, value.text, assignment)
    outer.draft.add(Once(text=text, reads=place.reads + value.reads, writes=(write,)))


def _share(translator: Translator, assignment: Assignment) -> None:
    draft, (write,) = translator.draft, translator.written
    meaning = translator.meaning(assignment.value)
    if write.what == "allocation" and _has_deferred_length(
        translator.designator(assignment.target)
    ):
        raise Refusal("it may change the length of the target's elements")
    is_direct_product = (
        isinstance(meaning, IntrinsicCall)
        and meaning.name == "matmul"
        and not draft.on_device
        and not may_change([write], translator.inline.scalar(assignment.value).reads)
    )
    if is_direct_product:
        assert isinstance(meaning, IntrinsicCall)
        value = transformations.product(translator, meaning)
    else:
        value = translator.array(assignment.value)
    target = translator.target(assignment.target)
    if write.what == "allocation" and not _has_the_shape(draft, target, value):
        value = _reallocate(translator, assignment, target, value)
    if is_direct_product:
        draft.add(draft.nest(target, value, None, assignment))
    else:
        store(translator, assignment, target, value)


def store(
    translator: Translator,
    like: Assignment,
    target: Target,
    value: Array,
    mask: Array | None = None,
) -> None:
    """`target = value` under a mask that the assignment does not change."""
    draft = translator.draft
    if not mask and add_in_sections(translator, like, target, value):
        return
    is_move = not mask and _is_move(translator, like)
    if is_move and _added_in_strips(draft, like, target, value):
        return
    with draft.trial():
        nest = draft.nest(target, value, mask, like, cuts=Cuts.ELEMENTS) if draft.tunes else None
    is_plain = nest and not (mask or draft.on_device) and target.is_regular and nest.is_independent
    if not (draft.on_device or (nest and transposed(nest))):
        # Within a slice, the compiler sees to any overlap; for a move, faster than a buffer does.
        prefers_buffer = draft.tunes and not is_move
        for along in draft.long_dimensions(target.axes)[: 1 if prefers_buffer else None]:
            sliced = draft.nest(target, value, mask, like, along=along)
            if sliced.is_independent:
                if nest and is_plain and sliced.heavy:
                    row = nest.loops[0]
                    sliced = with_ends_apart(translator, like, target, value, sliced, along, row)
                draft.add(sliced)
                return
    nest = draft.nest(target, value, mask, like, cuts=Cuts.ELEMENTS)

    def carefully() -> None:
        type_ = translator.type_like(like.target)
        if draft.tunes and not mask and slide(draft, nest, target, value, type_):
            draft.notes.append("the sides overlap, so each thread keeps the edges of its share")
            return
        _, copy = draft.room_for(type_, target.axes)
        filled = replace(copy, is_arithmetic=target.is_arithmetic)
        if mask or not add_in_sections(translator, like, filled, value):
            draft.add(draft.nest(filled, value, mask, like))
        draft.add(draft.nest(target, copy.read(), mask))
        draft.notes.append("the sides may overlap, so it goes through a temporary")

    add_unless_crossed(draft, nest, carefully)


def _is_move(translator: Translator, assignment: Assignment) -> bool:
    """A fill or a copy, which compilers turn into block moves."""
    value = assignment.value
    return not translator.rank(value) or isinstance(translator.meaning(value), Designator)


def _added_in_strips(draft: Draft, like: Assignment, target: Target, value: Array) -> bool:
    """For a move of rank 1. With a default index, flang takes up to three times as long over it."""
    axis, *others = target.axes
    is_plain = target.is_regular and target.is_arithmetic and value.cuts == Cuts.ANY
    is_long = axis.estimate is None or axis.estimate >= 2 * LONG_STRIP
    if others or not (draft.style.moves_in_strips and is_plain and is_long) or draft.hides("min"):
        return False
    with draft.trial(), draft.uncounted():
        elements = draft.nest(target, value, None, like)
    if not elements.is_independent or elements.loops[0].variable.type == WIDE:
        return False
    draft.add(draft.nest(target, value, None, like, strip=LONG_STRIP))
    return True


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
    axes = _new_axes(translator, assignment.value, value)
    if not (draft.on_device or _is_read(write, value)) and _reshaped(translator, assignment, name):
        return value
    if not draft.on_device and _is_read(write, value):
        variable, copy = draft.temporary(translator.type_like(assignment.target), axes)
        draft.add(draft.nest(replace(copy, is_arithmetic=target.is_arithmetic), value))
        value = measured(variable, value.rank, wide=draft.integer(*_ends(axes)) != "integer").read()
        axes = [*value.axes]
        draft.notes.append(
            "the value uses the array that it replaces, so it goes through a temporary"
        )
    misfit = _misfit(draft, name.text, target.axes, axes)
    # gfortran keeps an extent below 0, and then reports it and checks shapes by it.
    lasts = [_at_least_zero(each.last) if each.first == ONE else each.last for each in axes]
    array = subscripted(name.text, map(bounds_of, (each.first for each in axes), lasts))
    draft.add(
        Reallocate(
            text=statement.reallocate(name.text, misfit, array),
            reads=(*name.reads, *reads_of(_ends(axes))),
            writes=(write,),
            early=True,
            name=name.text,
            misfit=misfit,
        )
    )
    return value


def _reshaped(translator: Translator, assignment: Assignment, name: Code) -> bool:
    """Add two short lines in which the compiler reallocates, by copying an operand.

    The copy is wasted, so this is only for a target that is likely to have its shape already.
    """
    draft, (write,) = translator.draft, translator.written
    root = translator.designator(assignment.target).symbol
    is_fresh = root.storage in ("local", "result") and root.scope.unit.kind != "program"
    if is_fresh or root.has("intent(out)") or draft.hides("any") or draft.hides("shape"):
        return False
    changed = [write, *(access for step in draft.steps for access in step.writes)]
    for operand in translator.conforming(assignment.value):
        code = translator.inline.scalar(operand)
        is_alike = translator.base(operand) == translator.base(assignment.target) in ARITHMETIC
        if (
            is_alike
            and translator.have_one_kind(operand, assignment.target)
            and not may_change(changed, code.reads)
        ):
            # Only a whole array on its own hands on its lower bounds.
            last = translator.designator(operand).parts[-1]
            is_whole = operand is not assignment.value and last.rank and not last.subscripts
            copied = subscripted(code.text, [":"] * last.rank) if is_whole else code.text
            text = statement.reshape(name.text, code.text, copied)
            draft.add(Once(text=text, reads=name.reads + code.reads, writes=(write,), early=True))
            return True
    return False


def _ends(axes: Sequence[Axis]) -> list[Affine]:
    return [end for axis in axes for end in (axis.first, axis.last, axis.size)]


def _misfit(draft: Draft, name: Piece, old: Sequence[Axis], new: Sequence[Axis]) -> Piece:
    model = array_with([Axis.of(axis.size) for axis in new])
    if model and new[1:] and not (draft.hides("any") or draft.hides("shape")):
        return call("any", infix("!=", call("shape", name), call("shape", model)))
    pairs = zip(old, new, strict=True)
    return infix("||", *(infix("!=", show(a.size), show(_at_least_zero(b.size))) for a, b in pairs))


def _is_read(write: Access, value: Array) -> bool:
    """Whether the elements still use the target, now that scalars have been taken out."""
    loops = [IndexLoop(Variable(str(at)), ONE, axis.size) for at, axis in enumerate(value.axes)]
    anywhere = [Slice() if value.strip else loop.position for loop in loops]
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
        any(dimension_of(size) == at and size.reads[-1] == shape for size in axis.sizes)
        for at, axis in enumerate(value.axes)
    )


def _at_least_zero(size: Affine) -> Affine:
    if size.constant is not None:
        return Affine.of(max(0, size.constant))
    return intrinsic("max", size, 0) if dimension_of(size) is None else size


def _new_axes(translator: Translator, expr: Expr, value: Array) -> list[Axis]:
    """Only a whole array hands on its lower bounds."""
    meaning = translator.meaning(expr)
    is_variable = isinstance(meaning, Designator) and not (meaning.substring or meaning.suffix)
    last = translator.designator(expr).parts[-1] if is_variable else None
    if not last or last.subscripts is not None or not last.rank:
        return [Axis.of(axis.size) for axis in value.axes]
    code, access = translator.whole(expr)
    array = Code(code.text, (*code.reads, access.shape()))
    # An empty array starts at 1, whatever literal it was declared with.
    return [
        axis
        if axis.first.terms or axis.first == ONE
        else Axis.of(axis.size, inquire("lbound", array, at, wide=axis.size.is_wide))
        for at, axis in enumerate(value.axes)
    ]
