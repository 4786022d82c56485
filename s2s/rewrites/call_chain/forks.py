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
from dataclasses import dataclass
from itertools import pairwise

from s2s.analysis.callgraph import Kernel
from s2s.analysis.model import Construct, Function, Opaque, Span, Statement
from s2s.analysis.refusal import Refusal
from s2s.emit import common
from s2s.emit.conditionals import COMMENT, Group, group_around, is_balanced
from s2s.emit.edits import Edit, spliced

KERNEL = re.compile(r"omp\s+target\b(?!\s*(?:data|enter|exit|update))", re.IGNORECASE)

_CHANGES_MACROS = re.compile(r"^[ \t]*#[ \t]*(?:define|undef|include)", re.MULTILINE)
_THREADS = re.compile(r"omp\s[\w \t]*\b(?:teams|parallel|simd|loop|task)", re.IGNORECASE)


@dataclass(frozen=True)
class Fork:
    head: Group  # holds the directive
    arm: int  # that of the directive
    body: Span  # what follows it in every build
    tail: Group | None  # holds Fortran's end directive

    def holds(self, construct: Construct) -> bool:
        """Whether the directive is there exactly when the kernel's is."""
        return group_around(construct.pragma) == self.head

    def edits(self, own: Sequence[Edit]) -> Iterator[Edit]:
        """From the edits that the kernel would get if it had no conditional."""
        source, arms, endif = self.body.source, self.head.arms, self.head.lines[-1]
        yield from (each for each in own if each.start < self.body.start)
        copies = [self._copy(n, own if n == self.arm else ()) for n in range(len(self.head.tests))]
        for arm, copy in zip(arms[:-1], copies, strict=False):
            yield Edit(source.path, arm.end, arm.end, copy)
        rest = (common.otherwise() + source.newline).join(copies[len(arms) - 1 :])
        end = self.tail.span.end if self.tail else self.body.end
        yield Edit(source.path, endif.start, end, rest + endif.text)

    def _copy(self, arm: int, edits: Sequence[Edit]) -> str:
        parts = [self.body, *(self.tail.arms[arm : arm + 1] if self.tail else ())]
        return "".join(
            spliced(part, (each for each in edits if part.start <= each.start <= part.end))
            for part in parts
        )


def fork_of(kernel: Kernel) -> Fork | None:
    """None if every build has all of the kernel, or none of it. Raises Refusal."""
    construct = kernel.construct
    if is_balanced(construct.span):
        return None
    if not (fork := _read_fork(construct)):
        cause = f"`#if` holds only a part of this `{construct.name}`"
        raise Refusal(cause, "put it and its block under the same `#if`", construct.pragma)
    if construct.uncertain and KERNEL.search(fork.head.beside(construct.pragma)):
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
            result += fork.edits([*inside, *edits])
        else:
            result += edits
    return [*others, *result]


def hidden_threads(function: Function, statement: Statement) -> Opaque | None:
    """A directive in an arm not taken, which would let several threads run the statement."""
    around = [statement, *function.ancestors(statement)]
    kernel = next((each for each in around if isinstance(each, Construct) and each.is_kernel), None)
    head = group_around(kernel.pragma) if kernel and not is_balanced(kernel.span) else None
    for inner, outer in pairwise(around[: around.index(kernel) + 1] if kernel else around):
        for earlier in reversed(outer.children[: outer.children.index(inner)]):
            if not isinstance(earlier, Opaque):
                break
            if _THREADS.search(earlier.span.text) and not (
                head and head.span.contains(earlier.span)
            ):
                return earlier
    return None


def _read_fork(construct: Construct) -> Fork | None:
    source, head = construct.span.source, group_around(construct.pragma)
    if not head or head.span.end > construct.span.end or "#:" in head.span.text:
        return None
    arm = next(n for n, each in enumerate(head.arms) if each.contains(construct.pragma))
    body = Span(source, head.span.end, source.line_end(construct.span.end - 1))
    if is_balanced(body):
        rest = COMMENT.sub("", source.text[construct.span.end : body.end]).partition("!")[0]
        return None if rest.strip() else Fork(head, arm, body, None)
    tail = group_around(construct.end) if construct.end else None
    if not tail or tail.span.start < body.start or not _are_alike(head, tail):
        return None
    body = Span(source, body.start, tail.span.start)
    is_plain = is_balanced(body) and not _CHANGES_MACROS.search(head.span.text + body.text)
    return Fork(head, arm, body, tail) if is_plain else None


def _are_alike(head: Group, tail: Group) -> bool:
    """The tail may leave out the last arms."""
    count = len(tail.arms)
    return head.tests[:count] == tail.tests[:count]
