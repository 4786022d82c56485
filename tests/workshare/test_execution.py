"""Each case gives, on any number of threads, what the original gives without OpenMP."""

import re

import pytest

from tests.support import cases
from tests.support.rewriting import rewrite, write_tree
from tests.support.toolchains import GFORTRAN, SERIAL, build, call

CASES = cases.load("everyday.toml", "constructs.toml", "contexts.toml")
BUILDS = {
    "gfortran": (GFORTRAN, {}),
    "flang": (("flang-22", "-O1", "-fopenmp"), {}),  # its default version of OpenMP is the weakest
    "serial": (SERIAL, {}),
    # The threshold lies between the sizes of the cases' arrays.
    "for-gcc-with-threshold": (GFORTRAN, {"compiler": "gcc", "min_parallel": 1200}),
    "tuned": (GFORTRAN, {"tune": True, "compiler": "gcc"}),
    "tuned-for-flang": (("flang-22", "-O1", "-fopenmp"), {"tune": True, "compiler": "llvm"}),
}
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def rewritten_with(options):
    files = {"fields.f90": cases.FIELDS} | {case.file: case.text() for case in CASES}
    return rewrite(files, passes="workshare", **{"min_parallel": 0} | options)


@pytest.fixture(scope="module")
def rewritten():
    return rewritten_with({})


def built(folder, compiler, texts):
    files = cases.one_program(CASES, texts)
    return build(compiler, write_tree(folder / "src", files), [*files])


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    texts = [case.text(as_meant=True) for case in CASES]
    return built(tmp_path_factory.mktemp("reference"), SERIAL, texts)


@pytest.fixture(scope="module", params=BUILDS)
def program(request, rewritten, tmp_path_factory):
    compiler, options = BUILDS[request.param]
    result = rewritten_with(options) if options else rewritten
    texts = [result.text(case.file) for case in CASES]
    return built(tmp_path_factory.mktemp(request.param), compiler, texts)


def output(program, case, threads=1):
    settings = {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive", "KMP_WARNINGS": "0"}
    return call([program, case.number], program.parent, **settings).stdout


@each_case
def test_result_is_the_serial_one(case, program, reference):
    want = output(reference, case)
    for threads in (1, 3, 7):
        assert not cases.differences(want, output(program, case, threads)), threads


@each_case
def test_is_lowered_as_expected(case, rewritten):
    text, expect = rewritten.text(case.file), case.keys.get("expect", "shared")
    kinds = {remark.kind for remark in rewritten.remarks if remark.path.endswith(case.file)}
    assert (text == case.text()) == (expect == "untouched")
    assert kinds & {"applied", "missed"}
    if expect == "shared":
        assert "missed" not in kinds
        assert re.search(r"!\$omp (parallel )?do", text)
        assert "workshare" not in text


def test_a_second_run_changes_nothing(rewritten):
    assert not rewrite(rewritten.files, passes="workshare", min_parallel=0).changed
