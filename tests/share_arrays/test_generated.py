"""A few random programs. `python -m tests.generators.workshare --mode bare` runs thousands."""

import pytest

from tests.generators.workshare.cases import generate
from tests.generators.workshare.judging import Judge


@pytest.mark.parametrize(
    ("mode", "seeds", "builds", "code"),
    [
        ("bare", range(30), ["gfortran", "openmp-off"], "SA101"),
        ("bare-offload", range(30, 42), ["gfortran"], "SA102"),
        ("bare-resident", range(10), ["gfortran"], "KR101"),
    ],
)
def test_random_programs_behave_as_before(tmp_path, mode, seeds, builds, code):
    cases = [generate(seed, mode) for seed in seeds]
    report = Judge(tmp_path, mode).judge(cases, builds, min_parallel=0)
    assert not report.faults
    assert all(report.agreed[build] >= 0.8 * len(cases) for build in builds)
    assert len({seed for seed, it in report.remarks if it.code == code}) >= len(cases) // 4
