"""Files as people write them: each is built in every way that it was built before."""

import re

import pytest

from tests.support.rewriting import rewrite
from tests.support.toolchains import FLANG, GFORTRAN, SERIAL, build, execute

OPENACC = ("gfortran-12", "-fopenacc", "-foffload=disable")

FIXED = """\
      PROGRAM P
      DIMENSION ALONGNAME(1000), B(1000)
      REAL ONE
      DO 5 I = 1, 1000
    5 B(I) = I
C$OMP PARALLEL WORKSHARE
C     keep me
   10 ALONGNAME = B + B(1000:1:-1) + 0*CSHIFT(B, 1) + 0*EOSHIFT(B, 2)   00000010
     &  - 1000; TOTAL = SUM(ALONGNAME)
\tB(2:1000) = B(1:999)
      B = B*ONE(I)
C$OMP END PARALLEL WORKSHARE
      IF (TOTAL .EQ. 1000 .AND. B(1000) .EQ. 999) PRINT '(A)', 'ok'
      END
      FUNCTION ONE(I)
      ONE = 1
      END
"""

CONDITIONS = """\
#define LAST n+0
program p
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), i
  a = [(i, i = 1, n)]
  !$omp parallel workshare
  b = a ! keep me
#ifdef REVERSE
  a = a(LAST:1:-1)
#else
  b = b(LAST:1:-1)
#endif
  a = a + b
  !$omp end parallel workshare
  !$omp parallel
#ifdef _OPENMP
  !$omp workshare
#endif
  a(2:n) = a(1:n-1) + 1
#ifdef _OPENMP
  !$omp end workshare
#endif
  !$omp end parallel
  if (a(1) == n + 1 .and. all(a(2:) == n + 2)) print '(a)', 'ok'
end program
"""

WITH_OPENACC = """\
program p
  real :: a(1000)
  !$omp parallel workshare
  !$acc kernels
  a = 2 ! keep me
  !$acc end kernels
  !$omp end parallel workshare
  if (all(a == 2)) print '(a)', 'ok'
end program
"""

# Its first loop shows that no build has both OpenMP and OpenACC on.
FOR_EITHER = """\
program p
  real :: a(100,20), b(100,20)
  !$omp parallel do
  !$acc kernels
  do j = 1, 20
    b(:,j) = j
  end do
  !$acc end kernels
  !$omp parallel workshare
  !$acc kernels
  a = 2*b ! keep me
  !$acc end kernels
  !$omp end parallel workshare
  !$acc kernels
  !$omp parallel workshare
  b = a + 1
  !$omp end parallel workshare
  !$acc end kernels
  if (all(b(:,20) == 41)) print '(a)', 'ok'
end program
"""

UNDER_CONDITIONS = """\
program p
  implicit none
  real :: a(100,20) = 0, v(3)
#ifdef SUM
  !$omp parallel workshare
  v(1) = sum(a) ! keep me
  !$omp end parallel workshare
#endif
  v = a(1,1)
  print '(a)', 'ok'
end program
"""

HIDDEN_INTRINSICS = """\
program p
  real :: a(1000,2)
  min = 2; size = 3
  !$omp parallel workshare
  a = min + size ! keep me
  !$omp end parallel workshare
  if (all(a == 5)) print '(a)', 'ok'
end program
"""

MACROS = """\
#define MIN(x, y) 0
#define ALL_OF :, :
PROGRAM P
  REAL :: A(1000,2)
  !$OMP PARALLEL WORKSHARE
  A = 1 ! keep me
  A(ALL_OF) = A + 1
  !$OMP END PARALLEL WORKSHARE
  IF (ALL(A == 2)) PRINT '(A)', 'ok'
END PROGRAM
"""


@pytest.mark.parametrize(
    ("name", "text", "compilers"),
    [
        ("fixed.f", FIXED, [GFORTRAN, FLANG, SERIAL]),
        ("conditions.F90", CONDITIONS, [GFORTRAN, (*FLANG, "-DREVERSE"), (*SERIAL, "-DREVERSE")]),
        ("openacc.F90", WITH_OPENACC, [GFORTRAN, OPENACC]),
        ("openacc.f90", WITH_OPENACC, [GFORTRAN, OPENACC]),
        ("either.f90", FOR_EITHER, [GFORTRAN, OPENACC]),
        ("unused.F90", UNDER_CONDITIONS, [(*GFORTRAN, "-DSUM"), (*GFORTRAN, "-Wall", "-Werror")]),
        ("hidden.f90", HIDDEN_INTRINSICS, [GFORTRAN, FLANG]),
        ("macros.F90", MACROS, [GFORTRAN]),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_builds_and_runs(name, text, compilers, tmp_path):
    result = rewrite(text, name, min_parallel=0)
    assert result.of_kind("applied")
    assert len(result.of_kind("missed")) == len(re.findall(r"B\*ONE|A\(ALL_OF", text))
    assert "keep me" in result.text()
    assert result.text().count("!$acc") == text.count("!$acc")
    assert not rewrite(result.text(), name, min_parallel=0).changed
    tree = result.write(tmp_path / "src")
    for compiler in compilers:
        assert execute(build(compiler, tree, [name]), 3).stdout == "ok\n"


@pytest.mark.parametrize("name", ["main.f90", "main.f"])
def test_line_ends_and_encoding_survive(name):
    text = FIXED if name == "main.f" else HIDDEN_INTRINSICS

    def saved(text):
        return "\ufeff" + text.replace("keep me", "Ångström").replace("\n", "\r\n")

    assert rewrite(saved(text), name).text() == saved(rewrite(text, name).text())


def test_only_plain_loops_serve_the_openacc_build_too():
    assert "#if" not in rewrite(FOR_EITHER, "main.F90").text()
    for old, new in [("2*b", "b/sum(b)"), ("!$omp parallel do", ""), ("kernels", "serial")]:
        assert "#ifdef _OPENACC" in rewrite(FOR_EITHER.replace(old, new), "main.F90").text()


def test_an_openacc_region_around_the_construct_needs_the_preprocessor():
    text = WITH_OPENACC.replace(
        "  !$omp parallel workshare\n  !$acc kernels", "  !$acc kernels\n  !$omp parallel workshare"
    )
    assert rewrite(text).codes == ["WS203"]
    assert "#ifdef _OPENACC" in rewrite(text, "main.F90").text()


@pytest.mark.parametrize(
    ("name", "clauses"),
    [
        ("a.F90", "&\n#ifdef TWO\n!$omp num_threads(2) &\n#endif\n!$omp shared(a)"),
        ("a.fypp", "${clauses}$"),
    ],
)
def test_a_directive_that_the_preprocessor_completes_stays(name, clauses):
    construct = f"!$omp parallel workshare {clauses}\na = 1\n!$omp end parallel workshare"
    result = rewrite(f"real :: a(9)\n{construct}\nend\n", name)
    assert (result.codes, result.changed) == (["WS203"], [])


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.f90",
            "a = b &  ! old\n    ! new\n    + 1 ! last",
            "  a(:,k) = b(:,k) & ! old\n      ! new\n      + 1 ! last",
        ),
        (
            "a.f90",
            "a = b              &\n     & + 1",
            "  a(:,k) = b(:,k)  &\n     &   + 1",
        ),
        (
            "a.f",
            "      a = b\nC new\n     1  + 1",
            "        a(:,k) = b(:,k)\n        ! new\n     &    + 1",
        ),
    ],
)
def test_line_breaks_and_comments_keep_their_places(name, before, after):
    margin = " " * 6 * name.endswith(".f")
    construct = f"!$omp parallel workshare\n{before}\n!$omp end parallel workshare"
    text = f"{margin}real a(99,99), b(99,99)\n{construct}\n{margin}end\n"
    assert f"\n{after}\n" in rewrite(text, name).text()


def test_copied_lines_are_indented_with_the_new_ones():
    text = HIDDEN_INTRINSICS.replace("  a = min + size", "  a = 1\n  ! why\n  a = f(a)")
    assert "\n  ! why\n  !$omp single\n  a = f(a) ! keep me\n" in rewrite(text).text()
