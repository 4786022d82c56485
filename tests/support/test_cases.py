"""The comparison that judges most runs can fail."""

import pytest

from tests.support.cases import differences


@pytest.mark.parametrize("got", ["reals 1.0", "reals 1.0 2.0 3.1", "reals 1.0 2.0 3.0\nmore", ""])
def test_missing_wrong_and_extra_output_differs(got):
    assert differences("reals 1.0 2.0 3.0", got)


def test_rounding_does_not():
    assert not differences("reals 0.3", "reals  0.30000000000000004")
