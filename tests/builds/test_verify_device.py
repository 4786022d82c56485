import json
import re

import pytest

from tests.support.rewriting import run_s2s, write_tree
from tests.support.toolchains import CLANG, FLANG, GCC, GCC_NVPTX, GFORTRAN, QUIET, require

STEPS = """\
#include <omp.h>
#include <stdio.h>
int main(void) {
  static double a[1000];
  for (int step = 0; step < 5; step++) {
#pragma omp target teams distribute parallel for map(tofrom: a)
    for (int i = 0; i < 1000; i++) a[i] += i;
  }
  printf("%g\\n", a[999]);
}
"""
NOT_FETCHED = """\
program steps
  integer :: a(1000), i
  a = 0
  !$omp target teams distribute parallel do map(to: a)
  do i = 1, 1000
    a(i) = i
  end do
  print *, sum(a)
end program
"""


def verify(folder, files, compiler, *words, status=0):
    require(compiler[0])
    write_tree(folder, {"s2s.toml": 'device = "cpu"\npasses = ["workshare"]\n', **files})
    if "--build" not in words:
        words += ("--fc" if compiler in (GFORTRAN, FLANG) else "--cc", " ".join(compiler))
    words += ("--threads", "2", "--repeat", "1")
    return run_s2s("verify", ".", *words, cwd=folder, status=status, **QUIET)


@pytest.mark.parametrize("compiler", [GCC, CLANG[:1], GCC_NVPTX], ids=["gcc", "clang", "gpu-image"])
def test_launches_and_bytes_are_counted(tmp_path, compiler):
    if compiler is GCC_NVPTX:
        require("x86_64-linux-gnu-accel-nvptx-none-gcc-12")
    done = verify(tmp_path, {"main.c": STEPS}, compiler, "--format", "json")
    (trial,) = json.loads(done.stdout)["verification"]
    assert trial["wrong_maps"] is False
    for program in ("original", "rewritten"):
        counts = trial[program]["device"]
        assert (counts["launches"], counts["bytes_from_device"]) == (5, 40_000)
        assert 40_000 <= counts["bytes_to_device"] < 41_000
        assert re.search(rf"{program} +5 +{counts['copies']} +40,\d+ +40,000\n", done.stderr)


def test_kernels_that_the_rewrite_keeps_on_the_host_are_not_counted(tmp_path):
    words = ("--passes", "offload-guard", "--min-compute", "100000000")
    done = verify(tmp_path, {"main.c": STEPS}, GCC, *words)
    assert re.search(r"original +5 .*\n +2 +rewritten +0 +0 +0 +0\n", done.stdout)


@pytest.mark.parametrize("words", [(), ("--reference", "serial")])
def test_wrong_maps_are_told(tmp_path, words):
    done = verify(tmp_path, {"main.f90": NOT_FETCHED}, GFORTRAN, *words, status=1)
    assert "Your own maps are wrong" in done.stdout
    assert re.search(r"expected +500500\n +got +0\n", done.stdout)


def test_the_original_on_the_device_can_be_the_reference(tmp_path):
    done = verify(tmp_path, {"main.f90": NOT_FETCHED}, GFORTRAN, "--reference", "original")
    assert "maps" not in done.stdout


def test_output_that_varies_is_not_blamed_on_the_maps(tmp_path):
    text = STEPS.replace('"%g\\n", a[999]', '"%.0f\\n", 1e9 * omp_get_wtime()')
    assert "two runs of the original" in verify(tmp_path, {"main.c": text}, GCC, status=2).stderr


def test_a_program_that_insists_on_a_device_is_compared_there(tmp_path):
    text = STEPS.replace("  static", "  if (!omp_get_num_devices()) return 1;\n  static")
    assert "no reference on the host" in verify(tmp_path, {"main.c": text}, GCC).stderr


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_the_users_own_commands_may_merge_the_trace_into_the_output(tmp_path, compiler):
    commands = ("--build", f"{' '.join(compiler)} main.c", "--run", "sh -c './a.out 2>&1'")
    assert re.search(
        r"original +5 ", verify(tmp_path, {"main.c": STEPS}, compiler, *commands).stdout
    )


def test_a_run_that_misses_the_device_proves_nothing(tmp_path):
    commands = ("--build", f"{CLANG[0]} -fopenmp main.c", "--run", "./a.out", "-o", "../out")
    done = verify(tmp_path / "src", {"main.c": STEPS}, CLANG, *commands, status=2)
    assert "No kernel reached the CPU device" in done.stdout
    assert not (tmp_path / "out").exists()


def test_flang_is_refused(tmp_path):
    done = verify(tmp_path, {"main.f90": NOT_FETCHED}, FLANG, status=2)
    assert "flang cannot build for a CPU device" in done.stderr


def test_a_limit_of_the_device_is_named_when_programs_differ(tmp_path):
    text = NOT_FETCHED.replace(
        "  a = 0", "  integer, save :: n\n  !$omp declare target(n)\n  a = 0"
    )
    done = verify(tmp_path, {"main.f90": text}, GFORTRAN, status=1)
    assert "main.f90:4 has `declare target`" in done.stderr
