"""Guarded programs print what they did before, and run each loop on the side that they should."""

import re
import sys
from pathlib import Path

import pytest

from s2s.analysis.cost_profile import Profile
from s2s.driver.verify.traffic import traffic_in
from tests.support.gomp_device import gomp_device
from tests.support.rewriting import ROOT, rewrite, write_tree
from tests.support.toolchains import (
    CLANG,
    FLANG,
    GCC,
    GCC_NVPTX,
    GFORTRAN,
    GFORTRAN_NVPTX,
    SERIAL,
    build,
    call,
    execute,
    require,
)

PROGRAMS = Path(__file__).with_name("programs")
HOST_CLANG = ("clang-22", "-O1", "-fopenmp")


def guarded(name, folder, **options):
    result = rewrite({name: (PROGRAMS / name).read_text()}, passes="offload-guard", **options)
    assert not result.of_kind("missed")
    return result.write(folder / "after")


def original(name, folder):
    return write_tree(folder / "before", {name: (PROGRAMS / name).read_text()})


def launches_by_case(log):
    """For each case: its name, the launches that it asks for, and those that followed."""
    _, *pieces = re.split(r"^case (.*) (\d+)$", log, flags=re.MULTILINE)
    for name, wanted, trace in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        yield name, int(wanted), traffic_in(trace).launches


@pytest.mark.parametrize(
    ("name", "compiler"),
    [("cases.c", CLANG), ("cases.c", GCC), ("cases.f90", GFORTRAN), ("legacy.f", GFORTRAN)],
)
def test_each_loop_runs_on_the_right_side_of_a_device_with_its_own_memory(name, compiler, tmp_path):
    device = {"LIBOMPTARGET_INFO": "16"}
    if compiler != CLANG:
        device = gomp_device() | {"GOMP_DEVICE_TRACE": "1", "OMP_TARGET_OFFLOAD": "default"}
    before = execute(build(compiler, original(name, tmp_path), [name]), 3, **device)
    tree = guarded(name, tmp_path, min_compute=1000, min_parallel=0)
    after = execute(build(compiler, tree, [name]), 3, **device)
    assert after.stdout == before.stdout
    cases = list(launches_by_case(after.stderr))
    assert len(cases) > 3
    assert [case for case in cases if case[1] != case[2]] == []


@pytest.mark.parametrize(
    ("name", "compiler"), [("cases.c", HOST_CLANG), ("cases.f90", FLANG), ("cases.f90", SERIAL)]
)
def test_the_default_rule_links_and_runs_without_an_offload_library(name, compiler, tmp_path):
    before = execute(build(compiler, original(name, tmp_path), [name]), 3)
    after = execute(build(compiler, guarded(name, tmp_path), [name]), 3)
    assert after.stdout == before.stdout


@pytest.mark.parametrize(
    ("name", "compiler"), [("cases.c", GCC_NVPTX), ("cases.f90", GFORTRAN_NVPTX)]
)
def test_the_output_links_for_nvptx(name, compiler, tmp_path):
    program = build(compiler, guarded(name, tmp_path), [name])
    assert b".target sm_" in program.read_bytes()


@pytest.mark.parametrize(("module", "a"), [("s2s_offload", "a"), ("s2s_device_guard", "s2s_1d(a)")])
def test_a_small_mapped_part_of_a_large_array_is_found(module, a, tmp_path):
    program = f"""use {module}
real, allocatable :: a(:)
allocate(a(3000000), source=0.0)
print *, s2s_any_on_device({a}, 32)
!$omp target data map(a(1500:2523))
print *, s2s_any_on_device({a}, 32)
!$omp end target data
end
"""
    shim = (ROOT / f"s2s/runtime_shims/{module}.f90").read_text()
    tree = write_tree(tmp_path / "src", {"main.f90": program, "s2s_runtime/shim.f90": shim})
    printed = execute(build(GFORTRAN, tree, ["main.f90"]), **gomp_device()).stdout
    assert printed.split() == ["F", "T"]


def test_a_library_that_is_loaded_privately_finds_its_data(tmp_path):
    library = """subroutine step() bind(c)
real :: a(9)
!$omp target parallel do map(from: a)
do i = 1, 9
  a(i) = i
end do
end
"""
    tree = rewrite(library, passes="offload-guard").write(tmp_path / "tree")
    built = build((*GFORTRAN, "-shared", "-fPIC"), tree, ["main.f90"])
    load = [sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(built)!r}).step()"]
    assert "launch" not in call(load, tmp_path, **gomp_device(), GOMP_DEVICE_TRACE="1").stderr


def test_the_header_works_from_cxx(tmp_path):
    text = """#include "s2s_offload.h"
#include <omp.h>
int main() {
  int a = 0, found = s2s_on_device(&a);
#pragma omp target data map(a)
  found += 2 * s2s_on_device(&a);
  return found != 2;
}
"""
    assert not rewrite(text, "main.C", passes="all").changed
    write_tree(tmp_path, {"main.C": text})
    shims = f"-I{ROOT}/s2s/runtime_shims"
    call([*GCC, "-Wall", "-Werror", shims, "-xc++", "main.C", "-o", "program"], tmp_path)
    execute(tmp_path / "program", **gomp_device())


def test_the_shims_know_the_default_profile(tmp_path):
    it, width, moved = Profile(), 100, 10**7
    gain = it.host_operation_ns - it.device_operation_ns - it.device_thread_operation_ns / width
    even = round((it.launch_ns + moved * it.byte_ns) / gain)
    in_c = "".join(
        f"putchar('0' + s2s_device_pays({even + e}, {width}, {moved}));" for e in (-1, 1)
    )
    in_fortran = ", ".join(f"s2s_pays({even + e}d0, {width}d0, {moved}d0)" for e in (-1, 1))
    shims = ROOT / "s2s/runtime_shims"
    files = {
        "a.c": f'#include "{shims}/s2s_offload.h"\n#include <stdio.h>\nint main() {{ {in_c} }}\n',
        "a.f90": f"use s2s_device_guard\nprint '(2l1)', {in_fortran}\nend\n",
        "shim.f90": (shims / "s2s_device_guard.f90").read_text(),
    }
    tree = write_tree(tmp_path / "src", files)
    assert execute(build(GCC, tree, ["a.c"])).stdout == "01"
    assert execute(build(GFORTRAN, tree, ["shim.f90", "a.f90"])).stdout == "FT\n"


def test_flang_has_no_warning_for_any_shim(tmp_path):
    shims = sorted((ROOT / "s2s/runtime_shims").glob("*.f90"))
    require("flang-22")
    call(["flang-22", "-fopenmp", "-pedantic", "-Werror", "-fsyntax-only", *shims], tmp_path)
