"""The helper-thread shim on its own, on libgomp."""

import os
from pathlib import Path

import pytest

import s2s
from tests.support.gomp_device import gomp_device
from tests.support.toolchains import GCC, call, require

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
