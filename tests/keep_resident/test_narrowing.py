"""Which directions one kernel's maps lose."""

import re

import pytest

from tests.support.rewriting import rewrite

IN_C = """\
void f(int n, int m, double *{restrict} x, double *{restrict} y) {{
#pragma omp target teams distribute parallel for map(tofrom: x[0:n], y[0:n])
  {loop}
}}
"""
BOTH = "map(tofrom: x[0:n], y[0:n])"
READ = "map(to: x[0:n]) map(tofrom: y[0:n])"


def maps(text, name):
    return " ".join(re.findall(r"map\(.*\)", rewrite(text, name).text()))


@pytest.mark.parametrize(
    ("loop", "wanted"),
    [
        ("for (int i = 0; i < n; i++) y[i] = x[i];", "map(to: x[0:n]) map(from: y[0:n])"),
        ("for (int i = 0; i < n; i++) y[i] += x[i];", READ),
        ("for (int i = 1; i < n; i++) y[i] = x[i];", READ),
        ("for (int i = 0; i < m; i++) y[i] = x[i];", READ),
        ("for (int i = 0; i < n; i += 2) y[i] = x[i];", READ),
        ("for (int i = 0; i < n; i++) if (x[i] > 0) y[i] = 1;", READ),
        ("for (int i = 0; i < n; i++) { if (x[i] > 0) continue; y[i] = 1; }", READ),
        ("for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) y[i] = x[j];", READ),
        ("for (int i = 0; i < n; i++) { double *p = x + i; *p = y[i]++; }", BOTH),
    ],
)
def test_only_a_write_to_every_element_saves_the_copy_in(loop, wanted):
    assert maps(IN_C.format(restrict="restrict", loop=loop), "f.c") == wanted


def test_pointers_that_may_be_one_keep_both_directions():
    text = IN_C.format(restrict="", loop="for (int i = 0; i < n; i++) y[i] = x[i];")
    assert maps(text, "f.c") == BOTH


IN_FORTRAN = """\
subroutine f(total)
  real :: total, a(5000), work(5000), c(5000)
  integer :: i
  a = 1
  {before}
  !$omp target teams distribute parallel do
  do i = 1, 5000
    work(i) = a(i)
    c(i) = 2*a(i)
  end do
  total = sum(c)
end
"""


def test_implicit_maps_of_locals_are_named():
    assert maps(IN_FORTRAN.format(before=""), "f.f90") == "map(alloc: work) map(to: a) map(from: c)"


def test_data_that_is_on_the_device_already_is_left_alone():
    text = IN_FORTRAN.format(before="!$omp target enter data map(to: a, work, c)")
    assert rewrite(text, "f.f90", passes="keep-resident").remarks == ()


def test_a_region_on_arguments_holds_the_globals_that_they_stand_for():
    text = """\
module m
  real :: u(5000), v(5000)
contains
  subroutine kernel()
    !$omp target map(u, v)
    u(1) = v(1)
    !$omp end target
  end subroutine
  subroutine steps(a, b)
    real :: a(:), b(:)
    !$omp target data map(a, b)
    call kernel()
    !$omp end target data
  end subroutine
  subroutine top()
    call steps(u, v)
  end subroutine
end module
"""
    assert rewrite(text, "f.f90", passes="keep-resident").remarks == ()


def test_a_continued_directive_keeps_its_lines():
    kernel = "!$OMP TARGET MAP(a, b) &\n!$OMP  MAP(TO: s)\nb(1) = s*a(1)\n!$OMP END TARGET\n"
    text = f"subroutine f(a, b, s)\nreal :: a(:), b(:), s\n{kernel}end\n"
    assert rewrite(text, "f.f90").text() == text.replace("MAP(a, b)", "MAP(TO: a) MAP(TOFROM: b)")


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [("include 'absent.inc'", "", "map(to: u)"), ("", "include 'absent.inc'", "map(u)")],
)
def test_statements_that_are_not_found_may_read_a_local(before, after, wanted):
    kernel = "!$omp target map(u)\nu(1) = u(2)\n!$omp end target"
    text = f"subroutine f\n{before}\nreal :: u(5000)\nu = 1\n{kernel}\n{after}\nend\n"
    assert maps(text, "f.f90") == wanted


@pytest.mark.parametrize(
    ("after", "wanted"), [("", "map(to: u)"), ('#include "absent.inc"', "map(u)")]
)
def test_c_statements_that_are_not_found_may_read_a_local(after, wanted):
    kernel = "#pragma omp target map(u)\nu[1] = u[2];"
    text = f"void f(void) {{\ndouble u[5000] = {{0}};\n{kernel}\n{after}\n}}\n"
    assert maps(text, "f.c") == wanted
