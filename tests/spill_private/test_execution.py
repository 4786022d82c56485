"""Rewritten programs build and run right, on the host and on devices with their own memory."""

import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.support import toolchains
from tests.support.gomp_device import gomp_device
from tests.support.rewriting import rewrite
from tests.support.toolchains import CLANG, FLANG, GCC, GFORTRAN, SERIAL, build, execute

PROGRAMS = Path(__file__).with_name("programs")
PASSES = "hoist-shared,spill-private"
FILES = {
    "hoisted.c": ["hoisted.c"],
    "launches.c": ["launches.c"],
    "sizes.c": ["sizes.c"],
    "idioms.c": ["idioms.c"],
    "idioms.F90": ["idioms.F90"],
    "files_c": [f"files_c/{each}" for each in ("solver.h", "smooth.c", "step.c", "main.c")],
    "launches.f90": ["launches.f90"],
    "sizes.f90": ["sizes.f90"],
    "files_fortran": [f"files_fortran/{each}" for each in ("smooth.f90", "step.f90", "main.f")],
}
IN_C = ["hoisted.c", "launches.c", "sizes.c", "idioms.c", "files_c"]
IN_FORTRAN = ["launches.f90", "sizes.f90", "idioms.F90", "files_fortran"]


@cache
def rewritten(name):
    return rewrite({each: (PROGRAMS / each).read_text() for each in FILES[name]}, passes=PASSES)


def output(program, threads, **env):
    """With stacks too small for the arrays that should have moved."""
    settings = {"OMP_NUM_THREADS": str(threads), "OMP_STACKSIZE": "512K", "S2S_SPILL_MIB": "64"}
    settings |= {"OMP_WAIT_POLICY": "passive", "KMP_WARNINGS": "0"}
    command = ["prlimit", f"--stack={512 << 10}", program]
    return toolchains.call(command, program.parent, **settings | env).stdout


def built(name, compiler, tmp_path):
    sources = [each for each in FILES[name] if not each.endswith(".h")]
    return build(compiler, rewritten(name).write(tmp_path / "out"), sources)


@pytest.mark.parametrize("name", FILES)
def test_nothing_is_missed_and_a_second_run_changes_nothing(name):
    assert rewritten(name).of_kind("missed") == []
    again = rewrite(rewritten(name).files, passes=PASSES)
    assert (again.changed, again.codes) == ([], [])


@pytest.mark.parametrize(
    ("name", "compiler"),
    [(name, each) for name in IN_C for each in (GCC, CLANG)]
    + [(name, each) for name in IN_FORTRAN for each in (GFORTRAN, FLANG, SERIAL)],
    ids=lambda each: each if isinstance(each, str) else "serial" if each is SERIAL else each[0],
)
def test_runs_right(name, compiler, tmp_path):
    program = built(name, compiler, tmp_path)
    for threads in (1, 3):
        assert output(program, threads) == "ok\n"
    if compiler in (GCC, GFORTRAN):
        assert output(program, 3, **gomp_device()) == "ok\n"


@pytest.mark.parametrize(("name", "compiler"), [("idioms.c", GCC), ("idioms.F90", GFORTRAN)])
def test_builds_without_the_kernels_stay_right(name, compiler, tmp_path):
    assert execute(built(name, (*compiler, "-DON_HOST"), tmp_path), 3).stdout == "ok\n"


@pytest.mark.parametrize(
    ("name", "compiler"),
    [("sizes.c", toolchains.GCC_NVPTX), ("files_fortran", toolchains.GFORTRAN_NVPTX)],
    ids=["c", "fortran"],
)
def test_links_for_nvptx(name, compiler, tmp_path):
    assert execute(built(name, compiler, tmp_path)).stdout == "ok\n"


# Each launch looks for the mark that the one before it left, which fresh memory does not have.
HOT_LOOP = {
    "main.c": """\
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  long n = atol(getenv("LEVELS"));
  int reused = 0, slots = 0;
  for (int step = 1; step <= 50; step++) {
#pragma omp target teams map(reused, slots)
#pragma omp parallel
    if (omp_get_team_num() + omp_get_thread_num() == 0) {
      volatile int work[n];
      reused += work[n - 1] == step;
      work[n - 1] = step + 1;
      slots = omp_get_num_teams() * omp_get_num_threads();
    }
  }
  printf("%d %d\\n", reused, slots);
}
""",
    "main.f90": """\
module columns
contains
  subroutine column(n, k, reused)
    !$omp declare target
    integer(8) :: n
    integer :: reused
    integer :: work(n)
    if (work(n) == k) reused = reused + 1
    work(n) = k + 1
  end subroutine
end module
program main
  use columns
  use omp_lib
  character(20) :: setting
  integer(8) :: n
  integer :: reused = 0, slots = 0
  call get_environment_variable('LEVELS', setting)
  read (setting, *) n
  do k = 1, 50
    !$omp target teams map(reused, slots)
    !$omp parallel
    if (omp_get_team_num() + omp_get_thread_num() == 0) then
      call column(n, k, reused)
      slots = omp_get_num_teams()*omp_get_num_threads()
    end if
    !$omp end parallel
    !$omp end target teams
  end do
  print *, reused, slots
end program
""",
}


@pytest.fixture(scope="module", params=[("main.c", GCC), ("main.f90", GFORTRAN)], ids=["c", "f90"])
def hot_loop(request, tmp_path_factory):
    name, compiler = request.param
    result = rewrite(HOT_LOOP[name], name, passes="spill-private")
    return build(compiler, result.write(tmp_path_factory.mktemp("hot") / "out"), [name])


def test_a_hot_loop_reuses_one_bounded_buffer(hot_loop):
    done = execute(hot_loop, 8, LEVELS=str(1 << 18), S2S_SPILL_MIB="16", **gomp_device())
    assert done.stdout.split() == ["49", "16"]


def test_a_failed_allocation_stops_with_a_message(hot_loop):
    done = subprocess.run([hot_loop], env={"LEVELS": str(1 << 50)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "s2s: main: cannot allocate" in done.stderr


def test_a_count_of_zero_stops_rather_than_overruns_the_buffer(tmp_path):
    text = "int main(int n, char **v) {\n#pragma omp target teams num_teams(n - 1)\n"
    text += "{ volatile double w[100000]; w[0] = 1; }\n}\n"
    tree = rewrite(text, "main.c", passes="spill-private").write(tmp_path / "out")
    done = subprocess.run([build(GCC, tree, ["main.c"])], capture_output=True, text=True)
    assert (done.returncode, "must be positive" in done.stderr) == (1, True)


OWN_COPIES = """\
use omp_lib
{}
integer :: wrong, low(0:99999), plain(100000)
wrong = 0
!$omp target map(wrong)
!$omp parallel {} private(low, plain) reduction(+: wrong)
!$omp barrier
low = omp_get_thread_num()
plain = omp_get_thread_num()
!$omp barrier
if (low(0) /= omp_get_thread_num() .or. plain(1) /= low(1)) wrong = wrong + 1
!$omp end parallel
!$omp end target
print '(i0)', wrong
end
"""


@pytest.mark.parametrize(
    ("statement", "clause", "flag", "prints", "says"),
    [
        ("save", "num_threads(3)", "-fautomatic", "0\n", ""),
        ("", "", "-fno-automatic", "0\n", "runs on one thread"),
        ("", "num_threads(3)", "-fmax-stack-var-size=0", "", "would share a private array"),
    ],
)
def test_static_locals_never_mix_up_the_copies(statement, clause, flag, prints, says, tmp_path):
    result = rewrite(OWN_COPIES.format(statement, clause), "main.f90", passes="spill-private")
    program = build((*GFORTRAN, "-O0", flag), result.write(tmp_path / "out"), ["main.f90"])
    done = subprocess.run([program], env={"OMP_NUM_THREADS": "3"}, capture_output=True, text=True)
    assert ("SP101" in result.codes, done.stdout) == (True, prints)
    assert says in done.stderr


FEW_TRIPS = {
    "main.c": """\
#include <omp.h>
#include <stdio.h>
int main(int n, char **words) {
  int most = 0;
#pragma omp target teams distribute parallel for reduction(max: most)
  for (int i = 1; i < n + 3; i++) {
    int work[99999];
    work[i] = omp_get_num_teams() * omp_get_num_threads();
    most = work[i];
  }
  printf("%d", most);
}
""",
    "main.f90": """\
use omp_lib
integer :: work(99999)
n = command_argument_count() + 2
most = 0
!$omp target teams distribute parallel do private(work) reduction(max: most)
do i = 0, n
  work(i + 1) = omp_get_num_teams() * omp_get_num_threads()
  most = work(i + 1)
end do
print '(i0)', most
end
""",
}


@pytest.mark.parametrize(("name", "compiler"), [("main.c", GCC), ("main.f90", GFORTRAN)])
def test_a_short_loop_gets_no_more_slots_than_it_has_trips(name, compiler, tmp_path):
    tree = rewrite(FEW_TRIPS[name], name, passes="spill-private").write(tmp_path / "out")
    assert output(build(compiler, tree, [name]), 7).strip() == "3"
