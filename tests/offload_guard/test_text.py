"""Guards around regions that are laid out in unusual ways, and together with other passes."""

from pathlib import Path

import pytest

from tests.support.gomp_device import gomp_device
from tests.support.rewriting import rewrite
from tests.support.toolchains import GCC, GFORTRAN, SERIAL, build, execute

PROGRAMS = Path(__file__).with_name("programs")
GPU = {"passes": "offload-guard", "defines": {"GPU": "1"}}

C = """\
#include <stdio.h>
#define N 8
int main(void) {
\tdouble y[N] = {0};
\tint i;
#ifdef GPU
#pragma omp target teams distribute parallel for \\
    map(y) // the clause is on its own line
#else
#pragma omp parallel for
#endif
\tfor (i = 0; i < N; i++) y[i] += 1; /* a comment
\tover two lines */
\tif (y[0])
#pragma omp target parallel for
\t\tfor (i = 0; i < N; i++) y[i] += sizeof "a\\
b";
\telse y[0] = -1;
\t_Pragma("omp target parallel for") for (i = 0; i < N; i++) y[i] *= 2; y[1]++;
#pragma omp target /* runs on one thread */
\tfor (i = 1; i < N; i++) y[i] += y[i - 1];
\tprintf("%g\\n", y[N - 1]); }"""

FREE = """\
PROGRAM MAIN
  IMPLICIT NONE
  INTEGER :: I, Y(8)
  Y = 0
#if defined(GPU)
!$OMP TARGET TEAMS DISTRIBUTE &  ! a comment
!$OMP& PARALLEL DO
#endif
  DO I = 1, 8; Y(I) = Y(I) + LEN("a&
  &b"); END DO; Y(1) = 0
#ifdef GPU
  !$OMP TARGET PARALLEL DO
#else
  !$OMP PARALLEL DO
#endif
  Rows: DO I = 1, 8
    Inner: IF (I > 1) THEN
      Y(I) = Y(I) * 2
    ELSE Inner
      CYCLE rows
    END IF Inner
  END DO Rows
#ifdef GPU
  !$OMP END TARGET PARALLEL DO
#endif
  PRINT '(I0)', SUM(Y)
END"""

FIXED = """\
      program main
      integer y(8)
      data y /8*1/
c$omp target teams distribute
c$omp+ parallel do
      do 10 i = 1, 8
         y(i) = y(i) +
     &          1
   10 continue
*$omp target parallel do
      do i = 1, 8
c        a comment
         y(i) = y(i) * 3                                                00000130
      end do
      print '(i0)', sum(y)
      end
"""


@pytest.mark.parametrize(
    ("name", "text", "regions", "printed"),
    [("a.c", C, 4, "65"), ("a.F90", FREE, 2, "28"), ("a.f", FIXED, 2, "48")],
    ids=["c", "free", "fixed"],
)
def test_unusual_layouts_build_for_every_setting_of_the_macros(
    name, text, regions, printed, tmp_path
):
    result = rewrite(text, name, **GPU)
    assert len(result.of_kind("applied")) == regions
    tree, compiler = result.write(tmp_path / "tree"), GCC if name == "a.c" else GFORTRAN
    for flag in ("-DGPU", "-UGPU"):
        assert execute(build((*compiler, flag), tree, [name])).stdout.strip() == printed
    windows = rewrite("\ufeff" + text.replace("\n", "\r\n"), name, **GPU)
    assert windows.text() == "\ufeff" + result.text().replace("\n", "\r\n")


OPTIONAL = """\
program main
  integer :: i, y(8) = 1
#ifdef _OPENMP
  !$omp target teams distribute parallel do map(y)
#endif
  do i = 1, 8
    y(i) = y(i) + 1
  end do
#ifdef _OPENMP
  !$omp target parallel do map(y) num_threads(1)
#endif
  do i = 1, 8
    y(i) = y(i) * 3
  end do
#ifdef _OPENMP
  !$omp end target parallel do
#endif
  print '(i0)', sum(y)
end
"""


def test_a_fortran_directive_alone_under_a_test_for_openmp_is_guarded(tmp_path):
    result = rewrite(OPTIONAL, "a.F90", passes="offload-guard")
    assert result.codes == ["OG101", "OG102"]
    assert not rewrite(result.text(), "a.F90", passes="offload-guard").changed
    tree = result.write(tmp_path / "tree")
    for compiler in (GFORTRAN, SERIAL):
        assert execute(build(compiler, tree, ["a.F90"])).stdout.strip() == "48"


def test_under_another_macro_the_remark_asks_for_its_setting():
    remarks = rewrite(OPTIONAL.replace("_OPENMP", "GPU"), "a.F90", passes="offload-guard").remarks
    assert [(each.code, "-D" in each.message) for each in remarks] == [("OG208", True)] * 2


@pytest.mark.parametrize("name", ["cases.c", "cases.f90"])
def test_a_second_run_changes_nothing(name):
    first = rewrite((PROGRAMS / name).read_text(), name, passes="offload-guard")
    second = rewrite(first.text(), name, passes="offload-guard")
    assert not second.changed
    assert second.codes == ["OG402"] * len(first.codes)


def test_all_passes_compose(tmp_path):
    text = """\
program main
  implicit none
  real(8) :: a(64), b(64), s
  integer :: i
  a = [(i, i = 1, 64)]
  !$omp target teams workdistribute
  b = 2 * a
  !$omp end target teams workdistribute
  !$omp target teams workdistribute
  a(2:) = a(:63)
  s = sum(a)
  b = b + s
  !$omp end target teams workdistribute
  !$omp parallel workshare
  a = a + b
  !$omp end parallel workshare
  !$omp target enter data map(to: a)
  b = sqrt(b)
  !$omp target teams distribute parallel do
  do i = 1, 64
    a(i) = a(i) + 1
  end do
  !$omp target exit data map(from: a)
  print '(f0.0)', sum(a)
end program
"""
    result = rewrite(text, passes="all", offload=True)
    assert [code for code in result.codes if code.startswith("OG1")] == ["OG101"]
    assert not [remark for remark in result.of_kind("missed") if remark.code.startswith("OG")]
    program = build(GFORTRAN, result.write(tmp_path / "tree"), ["main.f90"])
    assert execute(program, 3, **gomp_device()).stdout.strip() == "135329."
    assert not rewrite(result.text(), passes="all", offload=True).changed
