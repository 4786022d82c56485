"""An array comes back from the device if the host reads it, in however odd a place."""

import pytest

from tests.support.rewriting import rewrite

IN_FORTRAN = """\
subroutine run
integer :: v(8192)
v = 1
do k = 1, 5
!$omp target teams distribute parallel do
do j = 1, 8192
v(j) = v(j) + 1
end do
end do
%s
end
"""
SHOW = "call show(v)\nend\nsubroutine show(v)\ninteger :: v(8192)\n"
IN_C = """\
#include <stdlib.h>
static int rows(int *v, void *p) { %s }
int run(void *p) {
int *v = calloc(8192, sizeof *v);
for (int k = 0; k < 5; k++) {
#pragma omp target teams distribute parallel for map(tofrom: v[0:8192])
for (int j = 0; j < 8192; j++) v[j]++;
}
%s
}
"""
INNER = "\ncontains\nsubroutine inner()\n%s\nprint *, v(1)\nend subroutine"


@pytest.mark.parametrize(
    "reading",
    [
        f"{SHOW}namelist /all/ v\nwrite(*, nml=all)",
        f"{SHOW}call integrate(inner){INNER % ''}",
        "block\ncharacter(v(1)) :: word\nprint *, len(word)\nend block",
        "print *, [character(v(1)) :: 'a']",
        "print *, size(dim=v(1) - 5, array=v)",
    ],
)
def test_in_fortran(reading):
    assert "data map(tofrom: v)" in rewrite(IN_FORTRAN % reading, "run.f90").text()


def test_an_include_out_of_sight_may_leave_the_hosts_name_visible():
    reading = "call inner()" + INNER % "include 'unseen.h'"
    assert "map(to:" not in rewrite(IN_FORTRAN % reading, "run.f90").text()


@pytest.mark.parametrize("is_called", [False, True])
@pytest.mark.parametrize(
    "reading",
    [
        "return sizeof(int[v[1]]);",
        "return sizeof *(int (*)[v[1]])p;",
        "int (*row)[v[1]] = p; return row[1][0];",
        "return ((int (*)[v[1]])p)[1][0];",
    ],
)
def test_in_c(reading, is_called):
    text = IN_C % (reading, "return rows(v, p);" if is_called else reading)
    assert "data map(tofrom: v[0:8192])" in rewrite(text, "run.c").text()


@pytest.mark.parametrize(("start", "is_kept"), [("", True), ("atexit(dump);", False)])
def test_a_handler_may_read_it_after_exit(start, is_kept):
    text = f"""\
#include <stdio.h>
#include <stdlib.h>
static int v[8192];
static void dump(void) {{ printf("%d", v[0]); }}
void run(int last) {{
{start}
for (int k = 0; k < 5; k++) {{
#pragma omp target teams distribute parallel for map(tofrom: v)
for (int j = 0; j < 8192; j++) v[j]++;
if (k == last) exit(0);
}}
}}
"""
    assert ("target data" in rewrite(text, "run.c").text()) == is_kept
