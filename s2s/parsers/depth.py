"""How deep an expression may be, and room on the stack to analyse one that deep."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_BRACKETS = 100
MAX_TERMS = 1000  # a sum is a tree that is as deep as the sum is long
TOO_MANY_TERMS = f"an expression has more than {MAX_TERMS} terms"

_FRAMES_FOR_A_TERM = 10


@contextmanager
def room_to_recurse() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, MAX_TERMS * _FRAMES_FOR_A_TERM))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
