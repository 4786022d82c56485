"""A few random programs. `python -m tests.generators.workshare` runs thousands."""

import pytest

from tests.generators.workshare.cases import generate
from tests.generators.workshare.judging import Judge, shrink

ALWAYS = {"min_parallel": 0}


@pytest.mark.parametrize(
    ("mode", "seeds", "builds", "options"),
    [
        ("host", range(40), ["gfortran", "openmp-off"], ALWAYS),
        ("host", range(40, 55), ["flang"], ALWAYS),
        ("host", range(200, 220), ["gfortran"], {"compiler": "gcc"}),
        ("host", range(50, 80), ["gfortran"], ALWAYS | {"tune": True}),
        ("host", range(300, 315), ["flang"], ALWAYS | {"tune": True, "compiler": "llvm"}),
        ("target", range(20), ["gfortran"], ALWAYS),
        ("offload", range(20), ["gfortran"], ALWAYS),
    ],
    ids=["gfortran", "flang", "for-gcc-with-threshold", "tuned", "for-flang", "target", "offload"],
)
def test_random_programs_behave_as_before(tmp_path, mode, seeds, builds, options):
    cases = [generate(seed, mode) for seed in seeds]
    report = Judge(tmp_path, mode).judge(cases, builds, **options)
    assert not report.faults
    assert all(report.agreed[build] >= 0.8 * len(cases) for build in builds)
    lowered = "WS101" if mode == "host" else "WS103"
    assert len({seed for seed, it in report.remarks if it.code == lowered}) >= len(cases) // 4


class Saboteur(Judge):
    """Stands for a lowering that turns each mask round."""

    def rewritten(self, cases, report, **options):
        return {
            case.number: case.text().replace("\nwhere (", "\nwhere (.true. .neqv. ")
            for case in cases
        }


def test_a_wrong_rewrite_is_found_and_shrunk(tmp_path):
    judge, cases = Saboteur(tmp_path), [generate(seed) for seed in range(12)]
    faults = judge.judge(cases, ["openmp-off"]).faults
    assert faults
    assert all("where" in str(cases[seed].body) for seed in faults)
    case = min((cases[seed] for seed in faults), key=lambda each: len(str(each.body)))
    smaller = str(shrink(judge, case, ["openmp-off"]).body)
    assert "where" in smaller
    assert len(smaller) < len(str(case.body))
