"""Programs that print the same bits before and after."""

import pytest

from tests.support.gomp_device import TRACE, bytes_copied, gomp_device
from tests.support.rewriting import rewrite, write_tree
from tests.support.toolchains import FLANG, GFORTRAN, SERIAL, build, execute

SPECIFIERS = """\
program main
  implicit none
  real(8) :: a(90,70), t, start, pair(2), top
  integer :: i, j, total
  logical :: any_large
  a = 1; t = -1; start = 5; pair = 9; total = 3; i = -2; top = 0; any_large = .false.
  outer: do concurrent (integer(8) :: j = 1:70, i = 1:90, i /= j) local(t, pair) local_init(start) &
      shared(a) reduce(+:total) reduce(max:top) reduce(.or.:any_large) default(none)
    if (i == 7) cycle outer
    t = i + 2*j; start = start + t
    pair(1) = start; pair(2) = t
    a(i,j) = pair(1)*pair(2)
    total = total + int(i)
    top = max(top, t)
    any_large = any_large .or. t > 200
  end do outer
  print '(i0, 1x, i0, 6f14.1, l2)', i, total, t, start, pair, top, sum(a), any_large
end program
"""


def printed(compiler, files, folder, threads=1, **env):
    program = build(compiler, write_tree(folder, files), ["main.f90"])
    return execute(program, threads, **env)


@pytest.mark.parametrize(
    ("compiler", "options"),
    [
        (GFORTRAN, {}),
        (SERIAL, {}),
        (FLANG, {}),
        (FLANG, {"compiler": "llvm"}),
        (GFORTRAN, {"offload": True, "min_compute": 0}),
    ],
    ids=["gfortran", "openmp-off", "flang", "for-flang", "device"],
)
def test_locality_specifiers(compiler, options, tmp_path):
    active = [(i, j) for i in range(1, 91) for j in range(1, 71) if i not in (j, 7)]
    total = 90 * 70 + sum((5 + i + 2 * j) * (i + 2 * j) - 1 for i, j in active)
    result = rewrite(SPECIFIERS, passes="share-arrays", **options)
    assert not result.of_kind("missed") + result.of_kind("note")
    done = printed(compiler, result.files, tmp_path / "new", 3, **gomp_device(), **TRACE)
    numbers = f"-2 {3 + sum(i for i, _ in active)} -1.0 5.0 9.0 9.0 230.0 {total:.1f} T"
    assert done.stdout.split() == numbers.split()
    assert bool(bytes_copied(done.stderr)) == ("offload" in options)


WITNESS = """\
module m
  implicit none
  interface
    pure integer function level() bind(c, name="omp_get_level")
    end function
  end interface
contains
  elemental integer function depth(x)
    integer, intent(in) :: x
    depth = x + level()
  end function
  subroutine bare(a)
    integer :: a(:,:)
    a = depth(0*a)
  end subroutine
  subroutine orphaned(a)
    integer :: a(:,:), own(size(a,1),size(a,2))
    own(1,1) = -1
    !$omp workshare
    own = depth(0*a)
    !$omp end workshare
    a(1,1) = own(1,1)
  end subroutine
end module
program main
  use m
  integer :: large(100,100) = 0, small(20,20) = 0, inside(100,100) = 0, deepest = -1
  call {0}(large)
  call {0}(small)
  !$omp parallel num_threads(2) firstprivate(inside) reduction(max: deepest)
  call {0}(inside)
  deepest = inside(1,1)
  !$omp end parallel
  print '(3i2)', large(1,1), small(1,1), deepest
end program
"""


@pytest.mark.parametrize("routine", ["bare", "orphaned"])
def test_a_team_starts_only_for_large_work_outside_a_team(routine, tmp_path):
    result = rewrite(WITNESS.format(routine), passes="share-arrays,workshare")
    assert rewrite(result.files, passes="share-arrays,workshare").changed == []
    program = build(GFORTRAN, result.write(tmp_path / "new"), ["main.f90"])
    assert execute(program, 2).stdout.split() == ["1", "0", "1"]
    assert execute(program, 1).stdout.split() == ["0", "0", "1"]


@pytest.mark.parametrize(
    "library", ["use omp_lib", "include 'omp_lib.h'", "logical, external :: omp_in_parallel"]
)
def test_the_program_may_name_the_library_itself(library, tmp_path):
    text = f"{library}\nreal :: a(99,99)\na = 2\nprint *, omp_in_parallel(), sum(a) > 9\nend\n"
    result = rewrite(text, passes="share-arrays")
    assert result.codes == ["SA101"]
    compiler = (*GFORTRAN, "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter")
    assert printed(compiler, result.files, tmp_path / "new", 2).stdout.split() == ["F", "T"]


FIXED = """\
      PROGRAM MAIN
      REAL, ALLOCATABLE :: TEMPERATURE(:,:), SOURCE(:,:)
      N = 90
      ALLOCATE(TEMPERATURE(N,N), SOURCE(N,N))
      SOURCE(:,:) = 1; TEMPERATURE(:,:) = 2
C     THE INTERIOR
      IF (N .GT. 2) TEMPERATURE(2:N-1,2:N-1) = TEMPERATURE(2:N-1,2:N-1)
     &    + 3*SOURCE(2:N-1,1:N-2)
      DO CONCURRENT (J = 1:N, I = 1:N, I .GT. J)
        T = TEMPERATURE(I,J) + SOURCE(I,J) + SOURCE(I,J) + SOURCE(I,J)
        TEMPERATURE(I,J) = T
      END DO
      PRINT '(F0.0)', SUM(TEMPERATURE)
      END
"""


def test_fixed_form(tmp_path):
    result = rewrite(FIXED, name="main.f", passes="share-arrays")
    assert result.codes == ["SA101"] * 4
    for compiler in (GFORTRAN, SERIAL):
        program = build(compiler, result.write(tmp_path / "new"), ["main.f"])
        assert float(execute(program, 2).stdout) == 2 * 90**2 + 3 * 88**2 + 3 * 45 * 89
