"""Kernels whose directive, but not whose body, stands under `#if`.

    #ifdef GPU                      #ifdef GPU
    #pragma omp target ...          #pragma omp target ...
    #endif                          for (...) s2s_f(s2s_tile);
    for (...) f();                  #else
                                    for (...) f();
                                    #endif

Only the builds that have the directive have the storage, so each arm gets a body of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from s2s.analysis.callgraph import Kernel
from s2s.analysis.model import Construct, Function, Opaque, Statement
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.edits import Edit, spliced
from s2s.parsers.conditionals import Fork, conditionals, is_balanced

KERNEL = re.compile(r"omp\s+target\b(?!\s*(?:data|enter|exit|update))", re.IGNORECASE)

_COMMENT = re.compile(r"/\*.*?\*/|//.*|!.*")
_THREADS = re.compile(r"omp\s[\w \t]*\b(?:teams|parallel|simd|loop|task)", re.IGNORECASE)


def fork_of(kernel: Kernel) -> Fork | None:
    """None if every build has all of the kernel, or none of it. Raises Refusal."""
    construct = kernel.construct
    if is_balanced(construct.span):
        return None
    source, end = construct.span.source, construct.span.end
    fork = conditionals(source).alone(construct.pragma, construct.end, construct.span)
    if not fork or _COMMENT.sub("", source.text[end : fork.body.end]).strip():
        cause = f"`#if` holds only a part of this `{construct.name}`"
        raise Refusal(cause, "put it and its block under the same `#if`", construct.pragma)
    if construct.uncertain and KERNEL.search(fork.arm.rivals):
        cause = "another arm of the `#if` has another `target` directive"
        raise Refusal(cause, "settle that with -D, -U or -p", construct.pragma)
    return fork


def forked(own: Mapping[Kernel, Sequence[Edit]], others: Sequence[Edit]) -> list[Edit]:
    """All these edits, with those inside a forked kernel made in its own copy of the body."""
    others, result = list(others), list[Edit]()
    for kernel, edits in own.items():
        if fork := fork_of(kernel):
            path, start, end = fork.body.path, kernel.construct.span.start, fork.body.end
            inside = [each for each in others if each.path == path and start <= each.start < end]
            others = [each for each in others if each not in inside]
            result += _edits(fork, [*inside, *edits])
        else:
            result += edits
    return [*others, *result]


def hidden_threads(function: Function, statement: Statement) -> Opaque | None:
    """A directive in an arm not taken, which would let several threads run the statement."""
    around = [statement, *function.ancestors(statement)]
    kernel = next((each for each in around if isinstance(each, Construct) and each.is_kernel), None)
    is_cut = kernel and not is_balanced(kernel.span)
    arm = conditionals(kernel.span.source).around(kernel.pragma) if kernel and is_cut else None
    for inner, outer in pairwise(around[: around.index(kernel) + 1] if kernel else around):
        for earlier in reversed(outer.children[: outer.children.index(inner)]):
            if not isinstance(earlier, Opaque):
                break
            if _THREADS.search(earlier.span.text) and not (
                arm and arm.conditional.span.contains(earlier.span)
            ):
                return earlier
    return None


def _edits(fork: Fork, own: Sequence[Edit]) -> Iterator[Edit]:
    """From the edits that the kernel would get if it had no conditional."""
    source, arms, endif = fork.body.source, fork.head.arms, fork.head.lines[-1].whole

    def copy(index: int) -> str:
        ending = fork.endings[index] if fork.tail else None
        edits = own if index == fork.arm.index else ()
        return "".join(
            spliced(part, (each for each in edits if part.start <= each.start <= part.end))
            for part in (fork.body, *([ending.span] if ending else ()))
        )

    yield from (each for each in own if each.start < fork.body.start)
    copies = [copy(index) for index in range(len(fork.head.cases))]
    for arm, text in zip(arms[:-1], copies, strict=False):
        yield Edit(source.path, arm.span.end, arm.span.end, text)
    rest = (common.otherwise() + source.newline).join(copies[len(arms) - 1 :])
    end = fork.tail.span.end if fork.tail else fork.body.end
    yield Edit(source.path, endif.start, end, rest + endif.text)
