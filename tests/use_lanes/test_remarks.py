"""What each kind of loop gets, and what stops it."""

import pytest

from tests.support.rewriting import rewrite

KERNEL = "#pragma omp target teams distribute parallel for"
EACH = "for (int i = 0; i < n; i++)"
ROWS = f"{KERNEL}\n{EACH}\nfor (int j = 0; j < n; j++)"
TEAM = "#pragma omp target\n#pragma omp parallel\n{\n%s\n}"


def in_c(code, **options):
    text = f"""\
#include <math.h>
#include <omp.h>
double a[999][999], b[999][999], unseen(int);
void f(double *restrict x, double *restrict y, double *p, double *q, double **rows, int *at,
       int n) {{
double t = 0, s = 0, pair[2];
{code}
}}
"""
    return rewrite(text, "main.c", passes="use-lanes", **options)


def in_fortran(code, name="main.F90", **options):
    head = "subroutine f(a, b, n)\nreal :: a(n, n), b(n, n), t\ninteger :: i, j\n"
    return rewrite(f"{head}{code}\nend\n", name, passes="use-lanes", **options)


def directives(result):
    return [each.strip() for each in result.text().splitlines() if "omp " in each]


@pytest.mark.parametrize(
    ("code", "region"),
    [
        ("UL201", f"{KERNEL}\n{EACH} y[i] = unseen(i);"),
        ("UL201", f"{KERNEL}\n{EACH} {{\n#pragma omp atomic\ny[0] += i;\n}}"),
        ("UL202", f"{KERNEL} num_threads(1) num_teams(1)\n{EACH} y[i + 1] = y[i];"),
        ("UL202", f"{KERNEL} dist_schedule(static, 2)\n{EACH} y[i / 2] += i;"),
        ("UL202", f"{KERNEL} if(n > 9) reduction(+: s)\n{EACH} y[i] = s += x[i];"),
        ("UL202", f"#pragma omp target\n#pragma omp for\n{EACH} y[at[i]]++;"),
        ("UL202", f"#pragma omp target\n{EACH} p[i] = q[i];"),
        ("UL202", TEAM % f"int me = omp_get_thread_num();\n#pragma omp for\n{EACH} y[me]++;"),
        ("UL202", TEAM % f"double own[2], *to = own;\n#pragma omp for\n{EACH} y[i] = *to = i;"),
        ("UL202", TEAM % (f"#pragma omp for nowait\n{EACH} y[i]++;\n" * 2)),
        ("UL203", f"{KERNEL}\n{EACH} if (x[i] < 0) t = 1;"),
        ("UL203", f"{KERNEL} firstprivate(pair)\n{EACH} y[i] = pair[0] = i;"),
        ("UL203", f"{KERNEL} firstprivate(pair)\n{EACH} {{ double *to = pair; *to = i; }}"),
        ("UL203", TEAM % f"double own = 0;\n#pragma omp for\n{EACH} own += i;"),
        ("UL203", TEAM % f"double own;\n#pragma omp for\n{EACH} own = i;\ny[0] = own;"),
        ("UL204", f"{KERNEL} schedule(static, 1)\n{EACH} y[i] = 0;"),
        ("UL204", f"{KERNEL} reduction(+: pair)\n{EACH} pair[i % 2]++;"),
        ("UL205", f"{KERNEL}\n{EACH} y[i] = sin(x[i]);"),
        ("UL205", f"{KERNEL}\n{EACH} {{ double row[n]; y[i] = row[0] = i; }}"),
    ],
)
def test_a_loop_that_stays(code, region):
    result = in_c(region)
    assert (set(result.codes), result.changed) == ({code}, [])


@pytest.mark.parametrize(
    ("body", "inner"),
    [
        ("a[i][j] += b[i][j + 1];", True),
        ("y[i * n + j] = x[j];", True),
        ("{ int k = i * n + j; y[k] = x[j] + x[j + 1]; }", True),
        ("a[i][j + 1] = a[i][j];", False),
        ("a[j][i] = 0;", False),
        ("p[i * n + j] = q[j];", False),
        ("y[at[j]] += x[j] * x[j];", False),
        ("y[j - j + i] += x[j] * x[j];", False),
        ("(y - j)[j] += x[j];", False),
        ("*rows[j] += x[j] * x[j];", False),
        ("{ if (x[j] < 0) break; a[i][j] = 1; }", False),
        ("a[i][j++] = 1;", False),
    ],
)
def test_an_inner_loop_needs_a_proof(body, inner):
    wanted = [KERNEL, "#pragma omp simd"] if inner else [f"{KERNEL} simd"]
    assert directives(in_c(f"{ROWS} {body}")) == wanted


def test_no_directive_comes_between_a_loop_and_its_own_pragma():
    region = (
        f"{KERNEL}\n{EACH} {{\n#pragma GCC unroll 2\nfor (int j = 0; j < n; j++) a[i][j] = 0;\n}}"
    )
    assert directives(in_c(region)) == [f"{KERNEL} simd"]


def test_llvm_gets_teams_alone():
    region = f"{ROWS.replace('teams distribute ', '')} a[i][j] = sin(j);"
    assert directives(in_c(region, compiler="llvm")) == [KERNEL]


def test_a_bound_behind_a_pointer_is_not_left_to_the_host():
    region = (
        "#pragma omp target parallel for is_device_ptr(at)\nfor (int i = 0; i < *at; i++) y[i] = 0;"
    )
    assert "teams" not in in_c(region).text()


NEST = "do j = 1, n\ndo i = 1, n\nt = b(i, j)\na(i, j) = t\nend do\nend do"
DO = "!$omp target teams distribute parallel do"


def test_the_new_directive_is_compiled_when_the_kernel_is():
    text = in_fortran(f"#ifdef GPU\n{DO} collapse(2) private(t)\n#endif\n{NEST}").text()
    assert (
        f"{DO} private(t)\n#endif\ndo j = 1, n\n#ifdef GPU\n!$omp simd private(i, t)\n#endif"
        in text
    )


def test_a_target_that_may_be_left_out_gets_no_teams():
    code = f"#ifdef GPU\n!$omp target\n#endif\n!$omp parallel do private(t)\n{NEST}\n"
    code += "#ifdef GPU\n!$omp end target\n#endif"
    for defines in ({}, {"GPU": "1"}):
        assert "teams" not in in_fortran(code, defines=defines).text()


def test_an_end_directive_that_two_arms_share_keeps_its_name():
    code = f"#ifdef A\n{DO}\n#else\n{DO} nowait\n#endif\ndo i = 1, n\na(i, 1) = 0\nend do\n"
    code += DO.replace("target", "end target")
    assert not in_fortran(code, defines={"A": "1"}).changed


def test_loops_that_share_a_label_stay_together():
    code = f"{DO} collapse(2)\ndo 9 j = 1, n\ndo 9 i = 1, n\n9 a(i, j) = 0"
    assert directives(in_fortran(code)) == [f"{DO} simd collapse(2) private(j, i)"]


def test_simd_moves_from_a_collapsed_nest_to_its_inner_loop():
    end = DO.replace("target", "end target")
    code = f"do k = 1, 2\n  {DO} simd collapse(2) private(t)\n{NEST}\n  {end} simd\nend do"
    result = in_fortran(code)
    assert directives(result) == [f"{DO} private(t) private(j, i)", "!$omp simd private(i, t)", end]
    assert f"\n  {end}\n" in result.text()
    assert not in_fortran(code, compiler="llvm").changed


@pytest.mark.parametrize(
    ("code", "clauses", "after"),
    [
        ("UL203", "", "a(1, 1) = i"),
        ("UL203", "", "a(1, 1) = j"),
        ("UL204", "safelen(4)", ""),
        ("UL402", "simdlen(4)", ""),
    ],
)
def test_simd_stays_where_it_means_more(code, clauses, after):
    result = in_fortran(f"{DO} simd collapse(2) private(t) {clauses}\n{NEST}\n{after}")
    assert (set(result.codes), result.changed) == ({code}, [])


def test_a_value_that_leaves_the_inner_loop_keeps_simd_outside():
    code = f"{DO} private(t)\n" + NEST.replace("end do\n", "end do\na(1, j) = t\n")
    assert directives(in_fortran(code)) == [f"{DO} simd private(t) private(j, i)"]
