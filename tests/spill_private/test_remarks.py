"""What is moved, what is left, and what the user is told."""

import pytest

from tests.support.rewriting import rewrite

COMBINED = "#pragma omp target teams distribute parallel for"
LOOP = "for (int i = 0; i < n; i++)"
BIG = "double f(int n) { double w[100000]; w[n] = n; return w[0]; }"
SIZED = "double f(int n) { double w[n]; w[0] = n; return w[0]; }"


def in_c(function=BIG, kernel=f"{COMBINED}\n{LOOP} out[i] = f(i);", **options):
    text = f"""\
int next(void);
#pragma omp declare target
{function}
#pragma omp end declare target
void run(int n, int m, double *out) {{
{kernel}
}}
"""
    return rewrite(text, "main.c", passes="spill-private", **options)


def in_fortran(declarations, body, clauses=""):
    text = f"""\
module work
contains
subroutine column(n)
!$omp declare target
{declarations}
end subroutine
subroutine run(n, depth)
integer :: depth(n)
real :: t(100000)
!$omp target teams distribute parallel do {clauses}
do i = 1, n
{body}
end do
end subroutine
end module
"""
    return rewrite(text, passes="spill-private")


def assert_refused(result, code, words):
    (missed,) = result.of_kind("missed")
    assert (missed.code, result.changed) == (code, [])
    assert words in missed.message


def test_a_kernel_that_fits_gets_no_remark():
    result = in_c(BIG.replace("100000", "16000"))
    assert (result.codes, result.changed) == ([], [])


def test_a_function_that_no_kernel_reaches_is_left_alone():
    assert in_c(kernel=f"f(1);\n{COMBINED}\n{LOOP} out[i] = i;").codes == []


def test_only_the_largest_arrays_move_until_the_rest_fits():
    result = in_c("double f(int n) { double a[9000], b[20000], c[8000], d[10]; return 0; }")
    (applied,) = result.of_kind("applied")
    assert [name for name in "abcd" if f"`{name}`" in applied.message] == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "moves"),
    [
        ({}, False),
        ({"private_limit": 4096}, True),
        ({"device_profile": "gcc-amd"}, True),
        ({"device_profile": "clang-amd"}, False),
    ],
)
def test_the_limit_decides(options, moves):
    assert bool(in_c(BIG.replace("100000", "10000"), **options).changed) == moves


def test_simd_lanes_count_under_gcc_only():
    small, kernel = BIG.replace("100000", "1000"), f"{COMBINED} simd\n{LOOP} out[i] = f(i);"
    assert "safelen(32)" in in_c(small, kernel).text()
    assert in_c(small, kernel, device_profile="clang-nvidia").codes == []


def test_explicit_teams_and_threads_stay():
    text = in_c(kernel=f"{COMBINED} num_teams(m + 1) thread_limit(4)\n{LOOP} out[i] = f(i);").text()
    assert "num_teams(m + 1) thread_limit(4)" in text
    assert text.count("num_teams") == text.count("thread_limit") == 1


def test_sizes_on_the_device_are_read_in_one_launch():
    function = "double f(int n) { double a[n], b[2 * n]; return 0; }"
    text = in_c(function, f"{COMBINED} map(m)\n{LOOP} out[i] = f(m);").text()
    assert text.count("#pragma omp target") == 2


def test_a_call_in_an_arm_not_taken_keeps_the_original():
    kernel = f"#ifdef CHECK\nf(1);\n#endif\n{COMBINED}\n{LOOP} out[i] = f(i);"
    text = in_c(f"static {BIG}", kernel).text()
    assert f"static {BIG}" in text
    assert "s2s_f(" in text


def test_a_saved_variable_that_changes_is_not_cloned():
    saved = "real :: w(n), calls = 0\ncalls = calls + 1"
    assert_refused(in_fortran(saved, "call column(n)"), "SP204", "`calls`")


def test_a_comment_turns_the_pass_off():
    result = in_c(kernel=f"// s2s: off\n{COMBINED}\n{LOOP} out[i] = f(i);")
    assert (result.codes, result.changed) == (["SP401"], [])


def test_a_kernel_whose_body_is_not_read_is_noted():
    assert in_c(kernel='#pragma omp target\nasm("nop");').codes == ["SP402"]


def test_a_kernel_under_an_open_conditional_is_noted():
    assert in_c(kernel=f"#ifdef GPU\n{COMBINED}\n{LOOP} out[i] = f(i);\n#endif").codes == ["SP402"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("out[i] = f(i + 1);", "`i`"),
        ("out[i] = f(next());", "next()"),
        ("{\n#ifdef LOG\nlog(m);\n#endif\nout[i] = f(m); }", "`#ifdef LOG` may change `m`"),
        ("{ m += i; out[i] = f(m); }", "`m` may change"),
        ("{ int k = n; if (i) k = 2 * n; out[i] = f(k); }", "`k`"),
        ("{ int k = n, *p = &k; *p = i; out[i] = f(k); }", "`k`"),
    ],
)
def test_a_size_that_the_launch_cannot_know(body, words):
    assert_refused(in_c(SIZED, f"{COMBINED}\n{LOOP} {body}"), "SP201", words)


@pytest.mark.parametrize(
    ("kernel", "code", "words"),
    [
        (f"{COMBINED}\n{LOOP}\n#pragma omp parallel\nf(i);", "SP202", "nested"),
        (f"#pragma omp target\n#pragma omp taskloop\n{LOOP} f(i);", "SP202", "taskloop"),
        (f"{COMBINED}\n{LOOP}\n#pragma omp loop\n{LOOP} f(i);", "SP202", "`loop`"),
        ("#pragma omp target\n{\n#if A\n#pragma omp parallel\n#endif\nf(1); }", "SP202", "-D"),
        (f"{COMBINED} simd safelen(64)\n{LOOP} f(i);", "SP202", "safelen(64)"),
        (f"{COMBINED} simd\n{LOOP}\n#pragma omp simd\n{LOOP} f(i);", "SP202", "two `simd`"),
        (f"{COMBINED}\nfor (int i = 0; i < f(0); i++) out[i] = 0;", "SP202", "header"),
        (f"{COMBINED} num_teams(next())\n{LOOP} f(i);", "SP203", "twice"),
        (f"{COMBINED} device(m++)\n{LOOP} f(i);", "SP203", "twice"),
        (f"#pragma omp target\n{LOOP}\n#pragma omp parallel num_threads(i)\nf(i);", "SP203", "(i)"),
        (f"{COMBINED} num_teams(4096) thread_limit(256)\n{LOOP} f(i);", "SP203", "GiB"),
        (f"#if 1\n#if 1\n{COMBINED}\n#endif\n#endif\n{LOOP} f(i);", "SP203", "#if"),
        ('_Pragma("omp target")\nf(1);', "SP203", "_Pragma"),
    ],
)
def test_a_kernel_whose_threads_cannot_be_given_slots(kernel, code, words):
    result = in_c(kernel=kernel)
    assert_refused(result, code, words)
    assert "SP301" in result.codes


@pytest.mark.parametrize(
    ("function", "code", "words"),
    [
        ("double f(int n) { double w[100000]; return n ? f(n - 1) : w[0]; }", "SP202", "recursive"),
        (
            "struct s { double w[100000]; };\ndouble g(struct s x) { return 0; }\n"
            "struct s big;\ndouble f(int n) { return g(big); }",
            "SP204",
            "by value",
        ),
        ("double f(int n) { _Alignas(4096) double w[100000]; return 0; }", "SP204", "aligned"),
        ("#define W double w[100000]\ndouble f(int n) { W; return w[0]; }", "SP204", "macro"),
    ],
)
def test_an_array_that_cannot_move(function, code, words):
    assert_refused(in_c(function), code, words)


@pytest.mark.parametrize(
    ("clause", "body", "words"),
    [("firstprivate(w)", "out[i] = w[i];", "clause"), ("private(w)", "out[i] = SIZE;", "macro")],
)
def test_a_copy_that_cannot_move(clause, body, words):
    kernel = f"#define SIZE sizeof w\nstatic double w[100000];\n{COMBINED} {clause}\n{LOOP} {body}"
    assert_refused(in_c(kernel=kernel), "SP204", words)


def test_one_unknown_size_does_not_hold_back_the_other_arrays():
    result = in_c("double f(int n) { double a[n], b[100000]; return 0; }")
    assert sorted(result.codes) == ["SP101", "SP201", "SP301"]


@pytest.mark.parametrize(
    ("declarations", "body", "clauses", "code", "words"),
    [
        ("real :: w(n)", "call column(depth(i))", "", "SP201", "depth(i)"),
        ("real :: w(n)", "call column(n)", "map(to: n) nowait", "SP201", "deferred"),
        ("", "t(i) = 1", "reduction(+: t)", "SP204", "clause"),
        ("", "block\nreal :: w(n)\ntarget w\nend block", "", "SP204", "another declaration"),
    ],
)
def test_refusals_in_fortran(declarations, body, clauses, code, words):
    assert_refused(in_fortran(declarations, body, clauses), code, words)


@pytest.mark.parametrize("name", ["alignment.c", "column_physics.f90"])
def test_line_ends_and_encoding_do_not_matter(name, request):
    text = (request.config.rootpath / "corpus/spill-private" / name).read_text()
    clean = rewrite(text, name, passes="spill-private").text()
    odd = rewrite("\ufeff" + text.replace("\n", "\r\n").rstrip(), name, passes="spill-private")
    assert clean != text
    assert odd.text() == "\ufeff" + clean.replace("\n", "\r\n").rstrip()


def test_small_arrays_do_not_move_on_account_of_one_that_cannot():
    function = "double f(int n) { _Alignas(4096) double a[100000]; double b[9], c[90000]; }"
    (applied,) = in_c(function).of_kind("applied")
    assert [name for name in "abc" if f"`{name}`" in applied.message] == ["c"]


def test_a_size_that_other_macro_settings_change_is_not_frozen():
    function = "#ifndef N\n#define N 99999\n#endif\ndouble f(int n) { double w[N]; return 0; }"
    assert "s2s_spill_bytes(N, sizeof(double))" in in_c(function).text()
    assert_refused(in_c(function + "\n#undef N"), "SP201", "macro")


def test_a_size_that_macros_leave_open_is_noted():
    arms = "#ifdef BIG\n#define N 99999\n#else\n#define N 9\n#endif\n"
    function = "double f(int n) { double w[N]; return 0; }"
    assert in_c(arms + function).codes == ["SP403"]
    assert in_c("#define N 9\n" + function).codes == []
    kernel = f"{COMBINED}\n{LOOP} {{ double w[N]; out[i] = 0; }}"
    assert_refused(in_c(kernel=kernel), "SP201", "no declaration of `N`")
    text = (
        arms + "subroutine f\nreal :: w(N)\n!$omp target private(w)\nw = 1\n!$omp end target\nend"
    )
    assert rewrite(text, "f.F90", passes="spill-private").codes == ["SP403"]


def test_a_kernel_is_not_said_to_fit_while_a_size_is_unknown():
    (warning,) = in_c(BIG.replace("w[n] = n;", "double v[n];")).of_kind("warning")
    assert warning.message.endswith("the rewritten kernel still needs 4 + 8*n")


def test_the_fortran_shim_is_not_mixed_with_unified_memory():
    text = "!$omp requires unified_shared_memory\nreal :: t(100000)\n"
    text += "!$omp target parallel private(t)\nt = 1\n!$omp end target parallel\nend\n"
    assert_refused(rewrite(text, passes="spill-private"), "SP203", "requires")


def test_a_requirement_of_a_used_module_counts():
    setup = "module setup\n!$omp requires unified_shared_memory\nend module\n"
    main = """\
use setup
real :: t(100000)
!$omp target teams distribute parallel do private(t)
do i = 1, 8
t = i
end do
end
"""
    result = rewrite({"setup.f90": setup, "main.f90": main}, passes="spill-private")
    assert_refused(result, "SP203", "requires unified_shared_memory")
