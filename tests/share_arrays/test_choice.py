"""What the pass takes, what it leaves, and where the user wants it."""

import pytest

from tests.support.rewriting import rewrite, run_s2s, write_tree

ROUTINE = """\
module m
  real :: gain, table(100)
  !$omp threadprivate(gain)
contains
elemental real function damped(x)
  real, intent(in) :: x
  damped = exp(-x)
end function
elemental real function boosted(x)
  real, intent(in) :: x
  boosted = gain*x
end function
real function first()
  first = table(1)
end function
real function counted()
  table(1) = table(1) + 1
  counted = table(1)
end function
subroutine work(a, b, v, map, n, s)
  integer :: n, i, j, k, map(:), count
  real :: a(:,:), b(:,:), v(:), s, t, r(3,3), rows(3,n), pair(2)
{}
end subroutine
end module
"""


def shared(body, **options):
    return rewrite(ROUTINE.format(body), **{"passes": "share-arrays"} | options)


def loop(body, header="(i = 1:n)", after=""):
    return f"do concurrent {header}\n{body}\nend do\n{after}"


@pytest.mark.parametrize(
    "body",
    [
        "s = 2*t",
        "r = 0",
        "r(1:n,1:k) = 0",
        "rows(:,k) = 1",
        "v(1:3) = 0",
        "s = sum(r)",
        "v = [1, 2, 3]",
        "forall (i = 1:3) v(i) = i",
        loop("v(i) = i", "(i = 1:3)"),
        "!$omp parallel\na = 0\n!$omp end parallel",
        "!$omp target\na = 0\n!$omp end target",
        "!$omp simd\ndo i = 1, n\na(:,i) = 0\nend do",
        "!$acc parallel\na = 0\n!$acc end parallel",
        "!$acc parallel loop\ndo i = 1, n\na(:,i) = 0\nend do",
        "!$acc loop\n" + loop("v(i) = i"),
    ],
)
def test_what_is_small_or_taken_gets_no_remark(body):
    result = shared(body)
    assert (result.changed, result.codes) == ([], [])


@pytest.mark.parametrize(
    ("target", "codes"), [("a", ["SA201"]), ("r", []), ("r(:,:)", []), ("a(1,1)", [])]
)
def test_the_target_tells_the_size_of_an_unknown_value(target, codes):
    result = shared(f"block\nuse unseen, only: f\n{target} = f(b)\nend block")
    assert (result.changed, result.codes) == ([], codes)


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("s = sum(a)", "SA202", "`sum`"),
        ("a = b*counted()", "SA201", "`counted`"),
        ("a = matmul(b, b)", "SA202", "`matmul`"),
        ("v = norm2(a, 1)", "SA202", "`norm2`"),
        ("a = sin(b)", "SA202", "`sin`"),
        ("where (b**s > 1) a = 0", "SA202", "`**`"),
        ("a = damped(b)", "SA202", "`exp`"),
        ("forall (i = 1:n) v(i) = log(real(i))", "SA202", "`log`"),
        (loop("v(i) = damped(v(i))"), "SA202", "`exp`"),
        (loop("s = s + v(i)", "(i = 1:n) reduce(+:s)"), "SA202", "`s`"),
        ("a = gain*b", "SA201", "`gain`"),
        ("a = boosted(b)", "SA201", "`gain`"),
        (loop("v(i) = boosted(v(i))"), "SA201", "`gain`"),
        ("10 a = 0", "SA201", "label"),
        (loop("s = s + v(i)"), "SA201", "`s`"),
        (loop("if (v(i) > 0) k = i", after="s = k"), "SA201", "used later"),
        (loop("pair(1) = v(i)\nv(i) = pair(1)"), "SA201", "`local(pair)`"),
        (loop("v(map(i)) = i\na(i,1) = v(map(i))"), "SA201", "`v`"),
        (loop("v(i+j) = i\na(i,j) = v(i+j)", "(i = 1:n, j = 1:n)"), "SA201", "`v`"),
        (loop("v(i) = v(i-1)", "(i = 2:n)"), "SA201", "`v(i-1)`"),
        (loop("v(i) = 0", "(i = 2:n, v(i-1) > 0)"), "SA201", "mask"),
        ("real :: f, x\nf(x) = t*x\n" + loop("t = i\nv(i) = f(2.)"), "SA201", ""),
        (loop("print *, i"), "SA201", "it "),
        (loop("a(:,i) = [(real(i), i = 1, n)]"), "SA201", ""),
        ("!$omp declare target\na = 0\nb = 0\nv = 0", "SA403", "declare target"),
        ("call ieee_set_rounding_mode(k)\na = b/3", "SA403", "floating-point"),
        ("! s2s: off\na = 0", "SA401", "comment"),
        ("! s2s: off share-arrays\ndo k = 1, n\na = 0\nend do", "SA401", "comment"),
    ],
)
def test_what_stays_is_told_why(body, code, words):
    result = shared(body)
    assert (result.changed, result.codes) == ([], [code])
    assert words in result.remarks[0].message


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("s = sum(a)", {"inexact": True}),
        ("a = sin(b)", {"inexact": True}),
        ("a = sin(b)", {"compiler": "llvm"}),
        ("a = sin(s)*sqrt(b)**2. + b**k", {}),
        ("v = sum(a, 2)", {}),
        ("a = b*first()", {}),
        ("k = sum(map)", {}),
        ("forall (i = 1:n) v(i) = sum(a(:,i))", {}),
        ("if (n > 0) a = 0", {}),
        (loop("v(map(i)) = i"), {}),
        (loop("do j = 2, n\na(j,i) = a(j-1,i)\nend do"), {}),
        (loop("block\nreal :: own\nown = i\nv(i) = own\nend block"), {}),
        (loop("v(i) = v(i-1)", "(i = 2:n:2)"), {}),
        (loop("a(1,i) = a(2,i)\na(3,i) = 0"), {}),
    ],
)
def test_what_is_shared_is_so_once(body, options):
    result = shared(body, **options)
    assert result.codes == ["SA101"]
    assert rewrite(result.files, **{"passes": "all"} | options).changed == []


def test_neighbours_share_a_team_and_a_loop():
    text = shared("a = b\n! so far\nb = 2*a").text()
    assert text.count("!$omp parallel do") == text.count("! so far") == 1


def test_one_thread_computes_the_sum_for_an_array_statement():
    text = shared("a = a/sum(b)").text()
    assert text.index("= sum(b)") < text.index("!$omp parallel do")


def test_a_procedure_that_a_kernel_calls_stays():
    caller = "subroutine f(a)\nuse m\n!$omp target\ncall work(a)\n!$omp end target\nend\n"
    files = {"f.f90": caller, "m.f90": ROUTINE.format("a = 0")}
    assert rewrite(files, passes="share-arrays").codes == ["SA403"]


def test_an_openacc_build_sees_the_original():
    region = "!$acc kernels\na = 0\n!$acc end kernels\n"
    result = rewrite(ROUTINE.format(region), name="m.F90", passes="share-arrays")
    assert f"#ifdef _OPENACC\n{region}#else\n" in result.text()
    assert rewrite(result.files, passes="share-arrays").changed == []


TWO = (
    "{}subroutine one(a)\nreal :: a(:)\n{}a = 1\nend\nsubroutine two(a)\nreal :: a(:)\na = 2\nend\n"
)
ON = "! s2s: on share-arrays\n"


@pytest.mark.parametrize(
    ("comments", "options", "lines"),
    [
        (("", ""), {}, []),
        (("", ""), {"passes": "all"}, [3, 7]),
        (("", ""), {"share_procedures": ("TWO",)}, [7]),
        (("", ""), {"share_procedures": ("two",), "passes": "all"}, [7]),
        ((ON, ""), {}, [4]),
        (("", ON), {"passes": "workshare"}, [4]),
        (("", "! s2s: on\n"), {}, []),
    ],
)
def test_the_user_chooses_where(comments, options, lines):
    assert [each.line for each in rewrite(TWO.format(*comments), **options).remarks] == lines


def test_a_setting_chooses_a_folder(tmp_path):
    files = dict.fromkeys(("src/core/a.f90", "src/io/b.f90"), TWO.format("", ""))
    write_tree(tmp_path, files | {"s2s.toml": 'share-paths = ["src/core"]\n'})
    said = run_s2s("check", "src", cwd=tmp_path).stdout
    assert "core/a.f90" in said
    assert "b.f90" not in said


def test_check_lists_the_likeliest_gains_first(tmp_path):
    body = "v = 0\ncontinue\na = 0\ncontinue\na = a*b + 1\ndo k = 1, n\nb = b + a\nend do"
    write_tree(tmp_path, {"m.f90": ROUTINE.format(body)})
    said = run_s2s("check", "m.f90", "--passes", "share-arrays", cwd=tmp_path).stdout
    listed = [line.partition("| ")[2] for line in said.splitlines() if "= " in line]
    assert listed == ["b = b + a", "a = a*b + 1", "a = 0", "v = 0"]


@pytest.mark.parametrize("save", ["", "save"])
def test_a_calling_team_never_runs_new_loops_whose_indices_are_static(save):
    text = f"""subroutine step(a)
  real :: a(:,:)
  {save}
  do concurrent (integer :: j=1:size(a,2), i=1:size(a,1))
    a(i,j) = i*j
  end do
end
"""
    assert rewrite(text, passes="share-arrays").codes == ["SA201" if save else "SA101"]
