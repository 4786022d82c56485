import pytest

from s2s.analysis.model import Loop
from s2s.analysis.symbolic import Linear, constant_trip_count, trip_count
from tests.support.programs import Tree

N, M = Linear.of("n"), Linear.of("m")


def test_terms_cancel_and_their_order_does_not_count():
    assert ((N + 2) * 3 - N * 3).constant == 6
    assert (N - M).constant is None
    assert len({N + M, M + N, N - M}) == 2
    assert [term for term, _ in (M + N + M).terms] == ["m", "n"]


def test_trip_count_is_the_length_of_the_range():
    for last in range(-9, 10):
        for step in (-4, -1, 1, 3):
            assert trip_count(2, last, step) == len(range(2, last + (1 if step > 0 else -1), step))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("for (int i = 0; i < 10; i += 3);", 4),
        ("for (int i = 9; i > 0; i -= 3);", 3),
        ("for (int i = 9; i >= 0; i--);", 10),
        ("for (int i = 5; i < 5; i++);", 0),
        ("for (int i = 0; i < n; i++);", None),
        ("do {} while (0);", 1),
    ],
)
def test_constant_trip_count(text, count):
    body = Tree(f"void f(int n) {{ {text} }}").function().body
    assert constant_trip_count(next(s for s in body.walk() if isinstance(s, Loop))) == count
