"""Where the issue and the wait stop."""

import re

import pytest

from tests.support.transfers import FORMS, split

C = """\
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
void elsewhere(void);
static void clear(double *v) {{ v[0] = 0; }}
static double now(void) {{ return omp_get_wtime(); }}
void f(int n, int flag, int device, omp_lock_t *lock) {{
  double *a = malloc(n * 8), *b = malloc(n * 8), *c = malloc(n * 8), *half = a + n / 2;
  a[0] = 1;
  for (int i = 0; i < 1000; i++) b[i] = 1;
  {statement}
  for (int i = 0; i < 1000; i++) b[i] = 2;
#pragma omp target enter data map(to: a[0:n]) device(device)
  for (int i = 0; i < 1000; i++) b[i] = 3;
  {statement}
  for (int i = 0; i < 1000; i++) b[i] = 4;
}}
"""

FORTRAN = """\
subroutine f(a, b, c, n, flag)
  use omp_lib
  implicit none
  integer :: n, i, ticks
  logical :: flag
  real(8), target :: a(n)
  real(8) :: b(n), c(n)
  real(8), pointer :: p(:)
  p => a
  a = 1
  b = 1
  {statement}
  b = 2
  !$omp target enter data map(to: a(1:n))
  b = 3
  {statement}
  b = 4
contains
  subroutine clear
    a(1) = 0
  end subroutine
end subroutine
"""


def overlapped(statement, program=C):
    """The numbers of the fills of `b` that run during the copy."""
    name = "main.c" if program is C else "main.f90"
    text = split(program.format(statement=statement), name).text()
    flight = re.search(r"map\(to: a.*? nowait(.*)(?:taskwait|end taskgroup)", text, re.DOTALL)
    return "".join(re.findall(r"\bb(?:\[i\])? = (\d)", flight[1]))


@pytest.mark.parametrize(
    "statement",
    [
        "a[3] = 0;",
        "half[0] = 0;",
        "clear(a);",
        "free(a);",
        "a = c;",
        "n--;",
        "device = 1;",
        "elsewhere();",
        "if (flag) return;",
        "if (flag) exit(1);",
        "assert(flag);",
        "c[0] = now();",
        "c[0] = clock();",
        "omp_set_lock(lock);",
        "omp_set_default_device(1);",
        "flag = omp_target_is_present(a, 0);",
        "\n#pragma omp barrier",
        "\n#pragma omp critical\nc[0] = 1;",
        "\n#pragma omp target update from(half[0:1])",
        "\n#pragma omp target exit data map(release: a[0:n])",
        "\n#pragma omp target\nflag = a[0];",
        "\n#ifdef CHECK\na[0] = 0;\n#endif",
        "\n#undef N",
        "\n#ifdef CHECK\n#undef N\n#endif",
    ],
)
def test_c_blockers(statement):
    assert overlapped(statement) == "23"


@pytest.mark.parametrize(
    "statement",
    [
        "c[0] = a[3];",
        "clear(c);",
        'printf("%g", a[0]);',
        "if (flag) c[0] = 1;",
        "nanosleep(&(struct timespec){1}, 0);",
        "for (;;) if (c[0]++ > 3) break;",
        "\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) c[i] = a[i];",
        "\n#pragma GCC ivdep\nfor (int i = 0; i < n; i++) c[i] = a[i];",
        "\n#pragma omp target update to(c[0:4])",
        "/* a[0] = 0;\n#define N */",
        "\n#if 0\na[0] = 0;\n#endif",
        "\n#ifndef QUIET\nc[0] = 0;\n#endif",
        "\n#ifdef _OPENMP\n#pragma omp simd\n#endif\nfor (int i = 0; i < n; i++) c[i] = a[i];",
    ],
)
def test_c_statements_that_a_copy_passes(statement):
    assert overlapped(statement) == "1234"


@pytest.mark.parametrize(
    "statement",
    ["target exit data map(release: c[0:n])", "target map(from: c[0:n])\nc[0] = 1;"],
)
def test_the_issue_does_not_raise_peak_device_memory(statement):
    assert overlapped(f"\n#pragma omp {statement}") == "234"


@pytest.mark.parametrize(
    "statement",
    [
        "a(1) = 0",
        "p(1) = 0",
        "call clear",
        "call elsewhere()",
        "read *, a",
        "n = n - 1",
        "if (flag) return",
        "if (flag) stop",
        "call system_clock(ticks)",
        "c(1) = omp_get_wtime()",
        "!$omp barrier",
        "\n#ifdef CHECK\na(1) = 0\n#endif",
        "\n#ifdef CHECK\n#undef N\n#endif",
    ],
)
def test_fortran_blockers(statement):
    assert overlapped(statement, FORTRAN) == "23"


@pytest.mark.parametrize(
    "statement",
    [
        "c = 2*a",
        "print *, sum(a)",
        "!$omp parallel do\ndo i = 1, n\nc(i) = a(i)\nend do",
        "\n#ifdef CHECK\nc(1) = 0\n#endif",
        "\n#ifdef _OPENMP\n!$omp parallel do\n#endif\ndo i = 1, n\nc(i) = a(i)\nend do",
    ],
)
def test_fortran_statements_that_a_copy_passes(statement):
    assert overlapped(statement, FORTRAN) == "1234"


@pytest.mark.parametrize("form", FORMS)
def test_remarks_name_the_lines(form):
    (remark,) = split(C.format(statement="a[3] = 0;"), compiler=form).of_kind("applied")
    assert (remark.line, remark.message) == (
        15,
        "the copy of `a[0:n]` overlaps line 14 and line 16",
    )


@pytest.mark.parametrize(
    ("before", "target", "passes"),
    [("", "next", True), ("", "out", False), ("if (n) goto next;", "next", False)],
)
def test_a_loop_whose_gotos_stay_inside_is_no_blocker(before, target, passes):
    text = f"""\
double a[9000], b[9000];
void f(int n, int i) {{
  {before}
#pragma omp target enter data map(to: a)
  for (; i < n; i++) {{ if (b[i]) goto {target}; b[i] = 1; next:; }}
  out:;
}}
"""
    assert bool(split(text).changed) == passes


GUARDED = """\
double a[9000], b[9000];
void f(int n) {{
#ifndef HOST
{first}
#pragma omp target enter data map(to: a)
#endif
  for (int i = 0; i < n; i++) b[i] = 1;
}}
"""


def test_a_wait_that_leaves_a_conditional_takes_it_along():
    text = split(GUARDED.format(first="")).text()
    assert "= 1;\n#ifndef HOST\n#pragma omp taskwait depend(in: s2s_a)\n#endif\n" in text


def test_a_test_that_its_own_arm_changes_is_not_repeated():
    assert not split(GUARDED.format(first="#define HOST")).changed


def test_an_issue_follows_a_wait_that_stands_between_two_conditionals():
    text = """\
double a[9000], b[9000];
void f(int n) {
#pragma omp target update to(a)
#ifndef HOST
  for (int i = 0; i < n; i++) b[i] = 1;
#endif
#ifndef HOST
  for (int i = 0; i < n; i++) b[i] = 2;
#pragma omp target update to(a)
#endif
}
"""
    assert re.findall("nowait|taskwait", split(text).text()) == ["nowait", "taskwait"] * 2


STRUCTURE = """\
struct table {{ double weights[9000], *values; }} t;
static double a[9000], b[9000];
void f(int n) {{
#pragma omp target enter data map(to: {first})
  for (int i = 0; i < n; i++) b[i] = 1;
{second}
  for (int i = 0; i < n; i++) b[i] = 2;
}}
"""


def events(first, second):
    text = split(STRUCTURE.format(first=first, second=second)).text()
    return re.findall(r"nowait|taskwait|= [12]", text)


@pytest.mark.parametrize(("first", "second"), [("a) if(n", "a[0:n]"), ("t", "t.values[0:n]")])
def test_related_copies_keep_their_order(first, second):
    found = events(first, f"#pragma omp target enter data map(to: {second})")
    assert found == ["nowait", "= 1", "taskwait", "nowait", "= 2", "taskwait"]


def test_a_kernel_that_follows_an_attached_pointer_is_a_blocker():
    assert events("a", "#pragma omp target\nt.values[0] = 0;") == [
        "nowait",
        "= 1",
        "taskwait",
        "= 2",
    ]


@pytest.mark.parametrize(
    ("second", "order"),
    [
        ("defined(GPU)", "open issue issue fill end"),
        ("defined(OTHER)", "open issue fill end"),
    ],
)
def test_fortran_copies_share_a_task_group_only_under_equal_tests(second, order):
    text = f"""\
subroutine f(c)
real :: a(9000), b(9000), c(:)
#ifdef GPU
!$omp target update to(a)
#endif
#if {second}
!$omp target update to(b)
#endif
c = 1
end
"""
    words = {"omp taskgroup": "open", "nowait": "issue", "c = 1": "fill", "end taskgroup": "end"}
    found = re.findall("|".join(words), split(text, "main.F90").text("main.F90"))
    assert [words[each] for each in found] == order.split()


def test_a_copy_passes_a_limited_amount_of_work():
    fills = "for (int i = 0; i < n; i++) b[i] = 1;\n" * 40
    text = f"double a[9000], b[9000];\nvoid f(int n) {{\n#pragma omp target update to(a)\n{fills}}}"
    (remark,) = split(text).of_kind("applied")
    assert remark.message == "the copy of `a` overlaps lines 4-19"


@pytest.mark.parametrize("clause", ["", " is_device_ptr(c)"])
def test_a_kernel_that_uses_a_device_address_is_a_blocker(clause):
    kernel = f"\n#pragma omp target{clause}\nc[0] = 1;"
    program = C.format(statement=kernel).replace(
        "*c = malloc(n * 8)", "*c = omp_target_alloc(8, 0)"
    )
    assert re.search(r"= 3;\n#pragma omp taskwait", split(program).text())


def test_a_directive_that_copies_nothing_is_no_miss_whatever_its_clauses():
    text = "void f(double *a) {\n#pragma omp target enter data map(alloc: a[0:9000]) nowait\n}\n"
    assert not split(text).of_kind("missed") and split(text).of_kind("note")
