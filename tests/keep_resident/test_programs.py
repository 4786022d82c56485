"""Whole programs, run before and after on devices that have memory of their own."""

import re
from pathlib import Path

import pytest

from tests.support.gomp_device import TRACE, bytes_copied, gomp_device
from tests.support.rewriting import ROOT, rewrite, write_tree
from tests.support.toolchains import (
    FLANG,
    SERIAL,
    build,
    call,
    compilers_for,
    execute,
    require,
)

PROGRAMS = Path(__file__).with_name("programs")
CORPUS = ROOT / "corpus/keep-resident"


def run(compiler, tree, names):
    device = {} if "clang" in compiler[0] else gomp_device()
    return execute(build(compiler, tree, names), 2, **device, **TRACE)


def traffic(files, folder, **options):
    """The result, and the bytes before and after under each compiler. The output has to agree."""
    result, found = rewrite(files, passes="keep-resident", **options), []
    assert rewrite(result.files, passes="keep-resident", **options).changed == []
    trees = write_tree(folder / "before", files), result.write(folder / "after")
    for compiler in compilers_for([*files][-1]):
        before, after = (run(compiler, tree, [*files]) for tree in trees)
        assert after.stdout == before.stdout
        assert re.findall("left .*", after.stderr) == re.findall("left .*", before.stderr)
        found.append((bytes_copied(before.stderr), bytes_copied(after.stderr)))
    return result, found


@pytest.mark.parametrize("name", ["shapes.c", "shapes.f90", "shapes.cpp", "heap.c"])
def test_each_loop_gets_its_remark_and_behaves_as_before(name, tmp_path):
    text = (PROGRAMS / name).read_text()
    result, found = traffic({name: text}, tmp_path, more_device_memory=name == "heap.c")
    lines = enumerate(text.splitlines(), 1)
    marked = {(at, code) for at, line in lines for code in re.findall(r"KR\d+", line)}
    said = {(each.line, each.code): each.message for each in result.remarks}
    assert marked <= said.keys(), [(place, said[place]) for place in said.keys() - marked]
    assert all(after < 0.6 * before for before, after in found)


@pytest.mark.parametrize(("name", "most"), [("heat.c", 4_810_000), ("jacobi.f90", 2_000_000)])
def test_a_time_loop_copies_its_arrays_once_and_for_each_snapshot(name, most, tmp_path):
    _, found = traffic({name: (CORPUS / name).read_text()}, tmp_path)
    assert all(after <= most < before / 40 for before, after in found), found


def test_fortran_output_builds_under_flang_and_runs_without_openmp(tmp_path):
    files = {"main.f90": (PROGRAMS / "shapes.f90").read_text()}
    trees = write_tree(tmp_path / "before", files), rewrite(files).write(tmp_path / "after")
    before, after = (execute(build(SERIAL, tree, [*files])).stdout for tree in trees)
    assert after == before
    require(FLANG[0])
    call([*FLANG, "-fsyntax-only", "main.f90"], trees[1])


KERNELS = """\
void add(int n, const double *restrict x, double *restrict y) {
#pragma omp target teams distribute parallel for map(to: x[0:n]) map(tofrom: y[0:n])
  for (int i = 0; i < n; i++) y[i] += x[i];
}
"""
MAIN = """\
#include <stdio.h>
void add(int n, const double *restrict x, double *restrict y);
static double a[1000] = {1}, b[1000], c[1000];
int main(void) {
  for (int t = 0; t < 10; t++) {
    add(1000, a, b);
    add(1000, b, c);
  }
  printf("%g\\n", c[0]);
}
"""


@pytest.mark.parametrize(("more", "copied"), [(False, 256_000), (True, 40_000)])
def test_the_peak_rises_only_on_request_also_in_a_file_without_directives(more, copied, tmp_path):
    files = {"kernels.c": KERNELS, "main.c": MAIN}
    result, found = traffic(files, tmp_path, more_device_memory=more)
    assert result.changed == ["main.c"]
    assert found == [pytest.approx((480_000, copied), abs=500)] * 2  # libgomp copies arguments too
    assert ["by up to 8,000 bytes" in each.message for each in result.of_kind("missed")] == [
        True
    ] * (not more)


def test_a_kernel_that_maps_a_common_block_keeps_its_maps():
    """What else it copies decides whether libgomp damages the block."""
    text = """\
integer :: a(8192), b(8192), c(8192), s, k
common /block/ b, s
do k = 1, 4
  !$omp target map(tofrom: a, c, s)
  s = a(k) + c(k)
  !$omp end target
end do
end
"""
    assert not rewrite({"a.f90": text}, passes=("keep-resident",)).changed
    plain = text.replace("common /block/ b, s\n", "")
    assert rewrite({"a.f90": plain}, passes=("keep-resident",)).changed


def test_what_a_loop_enters_and_exits_does_not_hide_a_rise_of_the_peak():
    text = """\
int main(void) {
  static double a[9000], b[9000];
  for (int t = 0; t < 9; t++) {
#pragma omp target map(tofrom: a)
    a[t]++;
#pragma omp target enter data map(to: b)
#pragma omp target exit data map(from: b)
  }
done:
  return a[0];
}
"""
    result = rewrite({"a.c": text}, passes=("keep-resident",))
    assert "KR206" in {each.code for each in result.remarks}
    assert not result.changed


def test_a_kernel_that_maps_its_hosts_frame_keeps_its_maps():
    text = """\
subroutine work(b)
  integer :: a(8192), b(8192), c(8192)
  c = b
  !$omp target
  a(1) = c(1)
  !$omp end target
  call show
contains
  subroutine show
    print *, a(1)
  end subroutine
end subroutine
"""
    assert not rewrite({"a.f90": text}, passes=("keep-resident",)).changed
    plain = text.replace("print *, a(1)", "print *, 1")
    assert rewrite({"a.f90": plain}, passes=("keep-resident",)).changed
