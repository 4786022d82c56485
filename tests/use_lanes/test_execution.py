"""Rewritten kernels print what they did before, and use the lanes of a GPU."""

import re
from pathlib import Path

import pytest

from tests.support.gomp_device import gomp_device
from tests.support.rewriting import rewrite, write_tree
from tests.support.toolchains import (
    CLANG,
    GCC,
    GCC_NVPTX,
    GFORTRAN,
    GFORTRAN_NVPTX,
    build,
    execute,
)

HERE = Path(__file__).parent
DEEP = """\
module physics
contains
  elemental real(8) function lookup(x)
    !$omp declare target
    real(8), intent(in) :: x
    real(8) :: table(TABLE)
    table = x
    lookup = table(1 + mod(int(x), 2))
  end function
  subroutine run(a, b, s)
    real(8) :: a(:), b(:), s
    !$omp target map(s)
    !$omp parallel workshare
    STATEMENT
    !$omp end parallel workshare
    !$omp end target
  end subroutine
end module
"""


def programs(name, compiler, folder):
    files = {name: (HERE / name).read_text()}
    options = {"compiler": "gcc"} if compiler[0] in (GCC[0], GFORTRAN[0]) else {}
    result = rewrite(files, passes="use-lanes", **options)
    assert set(result.codes) == ({"UL101"} if options else {"UL101", "UL205"})
    assert not rewrite(result.files, passes="use-lanes", **options).changed
    trees = write_tree(folder / "before", files), result.write(folder / "after")
    return [build(compiler, tree, [name]) for tree in trees], len(result.codes)


@pytest.mark.parametrize(
    ("name", "compiler"),
    [
        ("cases.c", CLANG),
        ("cases.c", GCC),
        ("cases.f90", (*GFORTRAN, "-O3", "-fno-bounds-check")),
        ("cases.f90", ("flang-22", "-O2", "-fopenmp")),
    ],
)
def test_the_results_stay(name, compiler, tmp_path):
    device = gomp_device() if compiler[0] in (GCC[0], GFORTRAN[0]) else {}
    (before, after), _ = programs(name, compiler, tmp_path)
    assert execute(after, 3, **device).stdout == execute(before, 3, **device).stdout != ""


@pytest.mark.parametrize(
    ("name", "compiler"),
    [("cases.c", GCC_NVPTX), ("cases.f90", (*GFORTRAN_NVPTX, "-foffload-options=-latomic"))],
)
def test_the_linked_ptx_has_lanes_for_each_loop(name, compiler, tmp_path):
    both, loops = programs(name, compiler, tmp_path)
    before, after = (len(re.findall(rb"\.local[^;]*%simtstack_ar", e.read_bytes())) for e in both)
    lanes = [each.read_bytes().count(b"%laneid") for each in both]
    assert before == 0 < after and lanes[1] - lanes[0] >= loops


@pytest.mark.parametrize(
    ("statement", "table", "has_simd"),
    [
        ("a = sqrt(b)", 2, True),
        ("a = sin(b)", 2, False),
        ("s = maxval(lookup(b))", 2, True),
        ("s = maxval(lookup(b))", 200, False),
    ],
)
def test_array_code_gets_no_simd_that_overflows(statement, table, has_simd):
    result = rewrite(DEEP.replace("STATEMENT", statement).replace("TABLE", str(table)))
    assert "distribute" in result.text()
    assert ("omp simd" in result.text()) == has_simd
