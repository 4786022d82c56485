"""The helper-thread shim on its own, on libgomp."""

import os
from pathlib import Path

import pytest

import s2s
from tests.support.gomp_device import gomp_device
from tests.support.toolchains import GCC, GFORTRAN, call, require

SHIMS = Path(s2s.__file__).parent / "runtime_shims"
SHIM = SHIMS / "s2s_transfer.c"
DRIVER = Path(__file__).with_name("shim_driver.c")


@pytest.fixture(scope="module", params=["thread", "address,undefined"])
def driver(request, tmp_path_factory):
    require(GCC[0])
    folder = tmp_path_factory.mktemp("shim")
    checks = (f"-fsanitize={request.param}", "-fno-sanitize-recover=all", "-g")
    wrapped = ("-Wl,--wrap=pthread_create", "-o", "driver")
    call([*GCC, *checks, f"-I{SHIMS}", SHIM, DRIVER, *wrapped], folder)
    return folder / "driver"


@pytest.mark.parametrize(
    ("mode", "threads", "prints"),
    [
        ("", "allow", "helpers=1 pinned=0 early=1"),
        ("", "refuse", "helpers=0 pinned=0 early=1"),
        ("blocking", "allow", "helpers=0 pinned=0 early=1"),
        ("delay", "allow", "helpers=0 pinned=0 early=0"),
    ],
)
def test_copies_are_right_and_clean_under_sanitizers(driver, mode, threads, prints):
    done = call([driver, threads], driver.parent, S2S_TRANSFERS=mode, **gomp_device())
    assert (done.stdout.strip(), done.stderr) == (prints, "")


@pytest.mark.parametrize("openmp", [(), ("-fopenmp",)])
@pytest.mark.parametrize("compiler", ["gcc-12", "clang-22"])
def test_builds_without_warnings(tmp_path, compiler, openmp):
    require(compiler)
    strict = ("-std=c99", "-O2", "-pedantic-errors", "-Wall", "-Wextra", "-Wconversion")
    assert call([compiler, *strict, *openmp, "-c", SHIM], tmp_path).stderr == ""


def test_the_helper_stays_on_the_cpus_of_the_process(tmp_path):
    require(GCC[0])
    call([*GCC, f"-I{SHIMS}", SHIM, DRIVER, "-Wl,--wrap=pthread_create", "-o", "driver"], tmp_path)
    for cpus in (os.sched_getaffinity(0), [min(os.sched_getaffinity(0))]):
        command = ["taskset", "-c", ",".join(map(str, cpus)), "./driver"]
        assert call(command, tmp_path, **gomp_device()).stdout.startswith("helpers=1 pinned=0")


@pytest.mark.parametrize(
    "command",
    [
        "gfortran-12 -std=f2008 -Wall -Wextra -Wconversion -Werror -fdefault-integer-8",
        "flang-22",
    ],
)
def test_the_fortran_module_builds(tmp_path, command):
    require(command.split()[0])
    assert call([*command.split(), "-c", SHIMS / "s2s_transfer_mod.f90"], tmp_path).stderr == ""


WITHOUT_STORAGE = """
program main
  use s2s_transfer
  use iso_c_binding
  use omp_lib
  real, allocatable, target :: never(:), freed(:,:), there(:)
  real, pointer :: nowhere(:) => null()
  type(s2s_copy) :: copies(5)
  allocate(freed(500,500), there(9))
  deallocate(freed)
  call s2s_issue(copies(1), s2s_map, never)
  call s2s_issue(copies(2), s2s_map, freed)
  call s2s_issue(copies(3), s2s_map, nowhere)
  call s2s_issue(copies(4), s2s_map, there)
  call pass_on()
  do i = 1, 5
    call s2s_wait(copies(i))
  end do
  print '(i0)', omp_target_is_present(c_loc(there), 0)
contains
  subroutine pass_on(absent)
    real, optional :: absent(:)
    call s2s_issue(copies(5), s2s_map, absent)
  end subroutine
end program
"""


def test_an_array_without_storage_is_passed_over(tmp_path):
    """Code that version 0.1 wrote does not test for these before it calls."""
    require(GFORTRAN[0])
    (tmp_path / "main.f90").write_text(WITHOUT_STORAGE)
    call([*GCC, "-c", SHIM], tmp_path)
    call([*GFORTRAN, SHIMS / "s2s_transfer_mod.f90", "main.f90", "s2s_transfer.o"], tmp_path)
    assert call(["./a.out"], tmp_path, **gomp_device()).stdout == "1\n"
