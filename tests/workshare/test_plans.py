"""What execution cannot show: no needless temporary, barrier, loop or team; and the remarks."""

import re

import pytest

from tests.support import cases
from tests.support.rewriting import rewrite

TUNED = {"tune": True}


def lowered(body=None, options=None, **keys):
    case = cases.Case("", 0, {"body": body or "", **keys})
    files = {"fields.f90": cases.FIELDS, "main.f90": case.text()}
    return rewrite(files, passes="workshare", **options or {})


def orphaned(body, end=""):
    return lowered(
        region=f"!$omp workshare\n{body}\n!$omp end workshare {end}",
        options={"min_parallel": 0, "tune": True},
    )


def barriers(text):
    return len(re.findall(r"!\$omp (barrier|do|single|workshare)", text)) - text.count("nowait")


@pytest.mark.parametrize(
    "body",
    [
        "a = a*a + b",
        "g(2:m,:) = g(1:m-1,:)",
        "g(:,2:m) = g(:,1:m-1)",
        "g(k1,:) = g(k1-1,:)",
        "g(:,k1) = g(:,k2)",
        "w(1:n) = w(n+1:2*n)",
        "w(1:2*n:2) = w(2:2*n:2)",
        "a(k1:n:k2) = 2*a(k1:n:k2)",
        "cells%x = cells(n:1:-1)%y",
        "a = a/a(1)",
        "a = bend(a)",
        "g = cshift(q, 1) + transpose(h) + spread(a(1:m), 1, m)",
        "al = al + b",
        "where (a > 0)\na = 1\nelsewhere\nb = a\nend where",
        "forall (i = 1:m) g(i,i) = g(i,i) + q(1,i)",
    ],
)
def test_needs_no_temporary(body):
    result = lowered(body)
    assert result.of_kind("applied")
    assert "allocate" not in result.text()
    assert "block" not in result.text()


@pytest.mark.parametrize(
    ("body", "is_saved"),
    [
        ("g = q - spread(sum(q, 1)/m, 1, m)", True),
        ("g = spread(abs(exp(a(1:m))), 2, m)", True),
        ("g = spread(a(1:m)**s, 2, m)", True),
        ("g = spread([(sin(i*s), i = 1, m)], 2, m)", True),
        ("g = cshift(q, count(h > 0, 1))", True),
        ("g = eoshift(q, 1, maxval(h, 1))", True),
        ("g = spread(a(count(q > 0, 2) + 1), 2, m)", True),
        ("g = q(max(1, count(h > 0, 2)),:)", True),
        ("g = spread(abs(cmplx(a(1:m), b(1:m))), 2, m)", True),
        ("g = q(mod(int(a(1:m)), k1) + 1,:)", True),
        ("b(1:m) = a(count(q > 0, 2) + 1)", False),
        ("g = spread(2*abs(a(1:m))**2 + exp(s), 2, m)", False),
    ],
)
def test_a_costly_operand_that_is_repeated_is_computed_once(body, is_saved):
    assert ("allocate(tmp" in lowered(body).text()) == is_saved


def test_costly_characters_are_not_repeated():
    body = "marks = spread(merge('#', '.', sum(q, 2) > 0), 2, m)"
    (missed,) = lowered(body, declare="character :: marks(m,m)").of_kind("missed")
    assert "many times" in missed.message


def test_a_stencil_keeps_edges_and_not_a_copy():
    text = lowered("g(:,2:m-1) = g(:,1:m-2) + g(:,3:m)", TUNED).text()
    assert "buffer" in text
    assert "tmp" not in text


def test_a_last_dimension_that_may_be_short_is_tested_at_run_time():
    text = lowered("u%f = 2*u%f", TUNED | {"compiler": "gcc"}).text()
    assert re.search(r"size\(u%f,2\) < 16|ubound\(u%f,2\).* < 16", text)
    assert "k_end" in text
    assert "< 16" not in lowered("u%f = 2*u%f", TUNED).text()


def test_tuned_statements_share_one_pass_over_each_line():
    assert "(:," not in lowered("g = h + q\nq = g*s", TUNED).text()
    assert "(:," in lowered("g = h + q\nq = g*s").text()
    assert "(:," in lowered("u%f = 2*u%f\nv%f = v%f + u%f", TUNED).text()


def test_tuning_keeps_statements_with_other_bounds_in_one_loop():
    text = lowered("g = q + h\nh = 2*g\nq = g - h", TUNED).text()
    assert len(re.findall(r"!\$omp (parallel )?do", text)) == 1


def test_a_tuned_shift_makes_no_copy_of_each_line():
    assert "cshift" not in lowered("g = cshift(q, 1) + cshift(q, -1)", TUNED).text()
    assert "cshift" in lowered("g = cshift(g, 1)", TUNED).text()


@pytest.mark.parametrize("shift", ["cshift", "eoshift"])
def test_a_shift_of_one_line_tests_only_its_ends(shift):
    text = lowered(f"a = {shift}(b, 1) - {shift}(b, -1)").text()
    assert "a(k+1:k_end+1) = b(k+2:k_end+2) - b(k:k_end)" in text
    assert "ahead" not in text
    assert "tmp(k:k_end) = a(k+1:k_end+1)" in lowered(f"a = {shift}(a, 1)").text()


def test_a_circular_shift_of_any_length_is_two_sections():
    text = lowered("a = cshift(b, k1) + c").text()
    assert "a(k:k_end) = b(k+ahead:k_end+ahead) + c(k:k_end)" in text
    assert text.count("k_end = ") == 2
    assert "merge" not in text


def test_a_shift_of_a_tiny_line_has_no_loop_without_trips():
    assert "k_end" not in lowered("x = cshift(y, 1)", declare="real(dp) :: x(1), y(1)").text()


def test_short_columns_are_shifted_without_a_call():
    text = lowered("x = cshift(y, 1)", declare="real(dp) :: x(3,n), y(3,n)").text()
    assert "cshift" not in text


@pytest.mark.parametrize(
    ("body", "compilers"),
    [
        ("where (q > 0) g = q", {"gcc"}),
        ("where (q > 0)\ng = q\nelsewhere\ng = h\nend where", {"gcc"}),
        ("where (q > 0) q = 0", {"gcc", None}),
        ("where (q > 0) x = q", {"gcc", None}),
        ("where (q > 0)\nx = q\nelsewhere\nx = h\nend where", {"gcc", None}),
        ("where (q > 0)\ng = q\nh = q\nend where", set()),
        ("where (q > 0) u%f = q", {"gcc", None, "llvm"}),
    ],
)
def test_where_keeps_its_slices_for_the_compilers_that_lose_nothing_by_them(body, compilers):
    for compiler in ("gcc", None, "llvm"):
        text = lowered(
            body, {"compiler": compiler}, declare="real(dp), allocatable :: x(:,:)"
        ).text()
        assert f"{'where' if compiler in compilers else 'if'} (q(" in text, compiler


def test_strips_count_in_the_kind_of_their_bounds():
    declare = "integer, parameter :: kint = 4\ninteger(kint) :: rows\nreal(dp) :: x(n,0:3)"
    text = lowered("x(1:rows,0:3) = 0", declare=declare).text()
    assert "integer(kint) :: k, k_end" in text
    assert "k_end = min(k + 2047_kint, rows)" in text


@pytest.mark.parametrize(
    ("start", "spelled"), [("3*k1*k2", "3*k1*k2 + 1"), ("k1/2*k2", "(k1/2*k2) + 1")]
)
def test_a_product_in_a_bound_needs_no_parentheses(start, spelled):
    assert f"= {spelled}, " in lowered(f"w({start}+1:{start}+n) = 0").text()


def test_a_long_loop_is_not_collapsed_with_a_short_one():
    text = lowered("forall (i = 1:n, j = 1:3) x(i,j) = i", declare="real(dp) :: x(n,3)").text()
    assert re.search(r"do \w+ = 1, n\n +do \w+ = 1, 3", text)
    assert "collapse" not in text


def test_slices_of_a_few_elements_are_taken_in_strips():
    assert "g(1:3,k:k_end)" in lowered("g(1:3,:) = s*q(1:3,:)").text()


def test_the_threshold_asks_a_section_once():
    options, cube = {"min_parallel": 4096}, "real(dp), allocatable :: x(:,:,:)"
    assert "if(size(x(:,k1,:)) >= 4096)" in lowered("x(:,k1,:) = 0", options, declare=cube).text()
    changed = lowered("x(:,k1,:) = 0\nk1 = 1\nx(:,k1,:) = 1", options, declare=cube)
    assert "size(x(" not in changed.text()


def test_the_threshold_of_a_matrix_product_counts_in_64_bits():
    """1300 cubed is negative as a default integer, which would leave it to one thread."""
    matrices = "real(dp), allocatable :: x(:,:), y(:,:), z(:,:)"
    text = lowered("x(:,:) = matmul(y, z)", {"min_parallel": 4096}, declare=matrices).text()
    assert re.search(r"if\(int\(size\(y,1\),ik\)\*.* >= 4096\)", text)


def test_a_few_long_columns_are_taken_in_long_strips():
    text = lowered("x(:,1:3) = 0", declare="real(dp), allocatable :: x(:,:)").text()
    assert "ubound(x,1), 2048" in text or "size(x,1), 2048" in text


def test_a_long_line_is_not_broken_within_a_section():
    terms = "+".join(["u%f*v%f"] * 6)
    text = lowered(f"u%f = {terms}").text()
    broken = [line for line in text.splitlines() if line.endswith("&")]
    assert broken
    assert all(line.count("(") == line.count(")") and "% &" not in line for line in broken)


def test_disjoint_pointers_are_told_apart_at_run_time():
    direct, _, careful = lowered("p1 = p2", TUNED).text().partition("else")
    assert "c_loc" in direct
    assert "allocate(" not in direct
    assert "allocate(" in careful


@pytest.mark.parametrize(
    ("body", "loops"),
    [
        ("a = b + c\nz = a*2\nb = z - a", 1),
        ("unset = b + c\nal = unset*2\nunset = al + 1", 1),
        ("g = h + q\ns = sum(g)", 1),
        ("s = minval(a)\nt = maxval(a)", 1),
        ("a = b + c\nb(2:n) = a(1:n-1)", 2),
    ],
)
def test_fuses_where_dependences_allow(body, loops):
    assert len(re.findall(r"!\$omp (parallel )?do", lowered(body).text())) == loops


@pytest.mark.parametrize(
    ("body", "end", "count"),
    [
        ("a = 0\ng = 0\nw = 0", "", 1),
        ("a = 0\ng = 0", "nowait", 0),
        ("s = 1\nt = 2\na = s", "", 2),
        ("a = 0\nb = a(n:1:-1)", "nowait", 1),
        ("a = a(n:1:-1)", "nowait", 3),  # after allocating, after copying, before freeing
        ("a = a(n:1:-1)", "", 3),
    ],
)
def test_keeps_only_the_barriers_that_are_needed(body, end, count):
    assert barriers(orphaned(body, end).text()) == count


def test_groups_scalar_statements_in_one_single():
    assert orphaned("s = 1\nk1 = 2\n!$omp atomic\nt = t + 1").text().count("!$omp single") == 1


def test_a_short_last_dimension_is_not_the_shared_one():
    assert "v3(k:k_end,1:3) = 0" in lowered("v3(1:k1,1:3) = 0").text()


def test_only_a_tuned_transpose_is_tiled():
    assert "g(:,k) = q(k,:)" in lowered("g = transpose(q)").text()
    assert "collapse(2)" in lowered("g = transpose(q)", TUNED).text()


def test_simd_is_for_gcc_alone():
    assert "simd" not in lowered("a = b").text()
    assert "do simd" in lowered("a = b", {"compiler": "gcc"}).text()


def test_small_arrays_wake_no_team():
    assert "if(k1 >= 50)" in lowered("a(1:k1) = 0", {"min_parallel": 50}).text()
    assert "if(3*k1 >= 4096)" in lowered("v3(1:k1,1:3) = 0").text()
    assert "if(" not in lowered("a(1:k1) = 0", {"min_parallel": 0}).text()
    assert "!$omp" not in lowered("a(k1+1:k1+3) = 0").text()


def test_a_construct_has_one_threshold():
    text = lowered("a(1:k1) = 0\nb(1:k2) = 0\nc(1:k1) = 0").text()
    assert re.findall(r"if\(.*", text) == ["if(k1+k2 >= 4096)"]


def test_the_diff_of_a_simple_statement_is_short():
    text = lowered("g(1:k1,:) = s*q(1:k1,:)", {"min_parallel": 0}).text()
    assert text[text.index("integer :: i, j") : text.index("contains")].split("\n")[1:-1] == [
        "integer :: k",
        "",
        "i = 5; j = 6",
        "!$omp parallel do",
        "do k = 1, size(g,2)",
        "  g(1:k1,k) = s*q(1:k1,k)",
        "end do",
    ]


@pytest.mark.parametrize(
    ("body", "declaration"),
    [
        ("a(1:k1) = 2*b(1:k1)", "integer :: ii"),
        ("al(:) = 0", "integer(ik) :: ii"),
        ("a(1:big) = 0", "integer(selected_int_kind(18)) :: ii"),
    ],
)
def test_the_index_is_long_only_where_it_may_have_to_be(body, declaration):
    assert f"\n{declaration}\n" in lowered(body, declare="integer(8) :: big").text()


def test_flang_gets_a_long_index():
    text = lowered("a(1:k1) = 0", {"compiler": "llvm"}).text()
    assert "integer(selected_int_kind(18)) :: ii" in text
    assert "a(ii) = 0" in text


@pytest.mark.parametrize(
    ("body", "compiler", "in_strips"),
    [
        ("a(1:k1) = 0", None, True),
        ("a(1:k1) = b(2:k1+1)", None, True),
        ("a(1:k1) = 0", "gcc", False),
        ("a(1:k1) = 0\nb(1:k1) = 2*a(1:k1)", None, False),
        ("a(1:k1) = exp(b(1:k1))", None, False),
        ("a(2:k1) = a(1:k1-1)", None, False),
        ("al(:) = 0", None, False),
    ],
)
def test_a_lone_fill_or_copy_of_a_line_keeps_its_array_syntax(body, compiler, in_strips):
    assert ("k_end" in lowered(body, {"compiler": compiler}).text()) == in_strips


def kernel(body, options=None, head="", declare="", clauses=""):
    text = f"""module steps
real :: dt
{head}
contains
subroutine advance(n, x, v, p, q, r, w)
integer :: n
real :: x(n), v(n), p(:,:), q(:,:), r(n,n), w
{declare}
!$omp parallel workshare {clauses}
{body}
!$omp end parallel workshare
end subroutine
end module
"""
    return rewrite({"steps.f90": text}, passes="workshare", **options or {}).text()


@pytest.mark.parametrize(
    ("body", "clause"),
    [
        ("x = x + DT*v/w", "firstprivate(DT, w)"),
        ("p = p + dt*q", "firstprivate(dt)"),
        ("x = dt*v\nv(1:n) = x(n:1:-1)", "firstprivate(dt)"),
        ("x = w*v\nw = x(1)\nv = dt*v*w", "firstprivate(dt)"),
    ],
)
def test_each_thread_has_the_scalars_that_gfortran_would_reload(body, clause):
    assert clause in kernel(body)


@pytest.mark.parametrize(
    "keys",
    [
        {"options": {"compiler": "llvm"}},
        {"head": "!$omp threadprivate(dt)"},
        {"declare": "namelist /input/ dt"},
        {"declare": "scaled(y) = y*dt"},
        {"clauses": "default(none) shared(x, v, n, dt)"},
        {"body": "r = r*dt"},
        {"declare": "#define LISTED dt\nnamelist /input/ LISTED"},
    ],
    ids=str,
)
def test_a_scalar_stays_shared_where_a_copy_is_invalid_or_gains_nothing(keys):
    text = kernel(**{"body": "x = x + dt*v"} | keys)
    assert "parallel do" in text or "!$omp do" in text
    assert "firstprivate" not in text


def test_flang_counts_lines_of_assumed_shape_from_zero():
    tuned = TUNED | {"compiler": "llvm"}
    assert "p(i+1,j) = p(i+1,j) + dt*q(i+1,j)" in kernel("p = p + dt*q", tuned)
    assert "p(:,k) = dt*q(:,k)" in kernel("p = dt*q", tuned)


def test_only_flang_is_asked_to_unroll_a_stencil():
    body = "r(:,2:n-1) = r(:,:n-2) + r(:,3:)"
    assert "!dir$ unroll 2" in kernel(body, TUNED | {"compiler": "llvm"})
    assert "!dir$" not in kernel(body, TUNED)


def test_columns_are_moved_in_place_without_a_buffer():
    assert "r(k:k_end,2:) = r(k:k_end,:n-1)" in kernel("r(:,2:) = r(:,:n-1)", TUNED)


def test_a_new_name_is_free_in_contained_procedures_too():
    text = lowered("g = 0", contains="subroutine inner\nreal :: k, kk\nend subroutine").text()
    assert "g(:,k3) = 0" in text  # the module has k2


@pytest.mark.parametrize(
    ("body", "clause"),
    [
        ("s = maxval(g)", "reduction(max: s)"),
        ("k1 = count(g > 0)", "reduction(+: k1)"),
        ("flag = any(g > 0)", "reduction(.or.: flag)"),
        ("s = sum(g)", "s = sum(part)"),  # the same bits on any number of threads
    ],
)
def test_only_exact_reductions_use_the_clause(body, clause):
    assert clause in lowered(body).text()


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ("s = 1", []),
        ("a = 1\nwhere (lg)\nb = 1\nc = 1\nend where", ["WS101"] * 3),
        ("!$omp critical\na = 1\n!$omp end critical", ["WS102"]),
        ("at = [1, 2]", ["WS102"]),
        ("a = flip(b)", ["WS202"]),
        ("tallies = a", ["WS202"]),
        ("ix(1:2) = maxloc(spread(names, 1, 2), 2)", ["WS202"]),
        ("a = 1\n!$omp barrier", ["WS203"]),
        ("a(2:n) = a(1:n-1)", ["WS101", "WS301"]),
        ("if (flag) a = 1", ["WS202", "WS303"]),
        ("a = 1 . 5", ["WS201"]),
        ("a = cshift(b)", ["WS201"]),
        ("a = sum(g, 1, lg)", ["WS201"]),
        ("where (s > 0) a = 1", ["WS201"]),
        ("where (g > 0) a = 1", ["WS201"]),
    ],
)
def test_remarks(body, codes):
    assert sorted(lowered(body).codes) == codes


@pytest.mark.parametrize(
    ("body", "is_wrong"),
    [
        ("a(1:n-k1) = a(k1+1:n)", True),
        ("g(2:m,1:m-1) = g(1:m-1,2:m)", True),
        ("cells(2:n)%x = cells(1:n-1)%x", True),
        ("a = a/a(1)", True),
        ("where (lg) a = a - sum(a)/n", True),
        ("a = a + cshift(a, 1)", True),
        ("e1 = e2", True),
        ("g(2:m,:) = g(1:m-1,:)", False),
        ("a(2:n) = a(2:n) - a(1)", False),
        ("a(2:n-1) = a(1:n-2) + a(3:n)", False),
        ("a = a(n:1:-1) - sum(a)", False),
        ("where (lg(2:n)) a(2:n) = a(1:n-1)", False),
        ("forall (i = 1:n-1) a(i) = a(i+1)", False),
    ],
)
def test_warns_of_what_gfortran_12_gets_wrong(body, is_wrong):
    assert ("WS301" in lowered(body).codes) == is_wrong


@pytest.mark.parametrize(
    ("body", "compiler", "named"),
    [
        ("a = b + 1", None, ""),
        ("s = sum(a)", None, "gfortran and flang"),
        ("forall (i = 1:n) a(i) = i", "llvm", "flang"),
        ("al = b + 1", None, "gfortran"),
        ("al = b + 1", "llvm", ""),
    ],
)
def test_says_which_compilers_run_the_original_on_one_thread(body, compiler, named):
    (remark,) = lowered(body, {"compiler": compiler}).remarks
    assert remark.message.partition("on one thread under ")[2] == named


def test_a_string_that_gfortran_cannot_share_is_named():
    (remark,) = lowered(
        "names = word // names", declare="character(:), allocatable :: word"
    ).remarks
    assert (remark.code, "`word`" in remark.message) == ("WS201", True)


def test_an_argument_that_may_be_absent_is_not_taken_apart():
    text = lowered(
        region="call clip()",
        contains="subroutine clip(floor, chosen)\nreal(dp), optional :: floor(:)\n"
        "logical, optional :: chosen(:)\n!$omp parallel workshare\na = max(a, b, floor)\n"
        "s = sum(a, mask=chosen)\n!$omp end parallel workshare\nend subroutine",
    ).text()
    assert "a = max(a, b, floor)" in text
    assert "s = sum(a, mask=chosen)" in text


UNKNOWN = """\
subroutine f(a)
  use elsewhere, only: x
  real :: a(:)
  !$omp parallel workshare
  a = 1
  x = a
  !$omp end parallel workshare
end
"""


@pytest.mark.parametrize("construct", ["workshare", "single"])
def test_what_cannot_be_analysed_gets_a_construct_of_its_own(construct):
    result = rewrite(UNKNOWN, unanalysed=construct)
    assert re.search(rf"!\$omp {construct}\n *x = a\n *!\$omp end {construct}", result.text())
    (missed,) = result.of_kind("missed")
    assert (missed.line, "elsewhere" in missed.message) == (6, True)
    assert not rewrite(result.text(), unanalysed=construct).changed


@pytest.mark.parametrize(
    ("declaration", "before", "after"),
    [
        ("real :: x(9)\n!$omp declare target", "!$omp workshare", "!$omp end workshare"),
        ("real, save :: x(9)\n!$omp threadprivate(x)", "!$omp workshare", "!$omp end workshare"),
        ("real :: x(9)", "!$omp parallel workshare private(x)", "!$omp end parallel workshare"),
        (
            "real :: x(9)",
            "!$omp parallel default(firstprivate)\n!$omp workshare",
            "!$omp end workshare\n!$omp end parallel",
        ),
        (
            "real, save :: x(9)\n!$omp threadprivate(x)",
            "!$omp parallel workshare",
            "!$omp end parallel workshare",
        ),
    ],
)
def test_a_private_target_leaves_the_construct_untouched(declaration, before, after):
    result = rewrite(f"subroutine f\n{declaration}\n{before}\nx = 1\n{after}\nend\n")
    assert not result.changed
    assert sorted(result.codes) == ["WS203", "WS302"]


def test_a_comment_turns_the_pass_off():
    result = lowered(region="! s2s: off workshare\n!$omp workshare\na = 1\n!$omp end workshare")
    assert (result.changed, result.codes) == ([], ["WS401"])


def test_an_unclosed_construct_is_an_error_with_its_place():
    result = rewrite("subroutine f(a)\nreal :: a(9)\n  !$omp workshare\na = 1\nend\n")
    (error,) = result.remarks
    assert (error.kind, error.line, error.column) == ("error", 3, 3)
    assert not result.changed
