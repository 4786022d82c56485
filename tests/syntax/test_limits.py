"""Input up to a stated limit is rewritten; past it, the remark names the limit."""

import pytest

from tests.support.rewriting import run_s2s

HEAD = "subroutine s(a, n)\ninteger :: n, i\nreal :: a(n)\n"


def workshare(body):
    return "s.f90", f"{HEAD}!$omp parallel workshare\n{body}\n!$omp end parallel workshare\nend\n"


def kernel(body):
    return "s.f90", f"{HEAD}!$omp target teams loop map(a)\ndo i = 1, n\n{body}\nend do\nend\n"


def c_kernel(body):
    directive = "#pragma omp target teams distribute parallel for map(a[0:n])"
    return (
        "s.c",
        f"void s(float *a, int n) {{\n{directive}\nfor (int i = 0; i < n; i++)\n{body};\n}}\n",
    )


def added(term, count, line_end=" &\n"):
    return f" +{line_end}".join([term] * count)


def bracketed(depth):
    return "abs(&\n" * depth + "1.0" + ")&\n" * depth + "+ 1"


CASES = {
    "terms": (workshare(f"a = {added('a', 1000)}"), "applied"),
    "too many terms": (workshare(f"a = {added('a', 1001)}"), "more than 1000 terms"),
    "kernel terms": (kernel(f"a(i) = {added('1', 1000)}"), "applied"),
    "too many kernel terms": (kernel(f"a(i) = {added('1', 1001)}"), "more than 1000 terms"),
    "C terms": (c_kernel(f"a[i] = {added('n', 1000, chr(10))}"), "applied"),
    "too many C terms": (c_kernel(f"a[i] = {added('n', 1001, chr(10))}"), "more than 1000 terms"),
    "brackets": (workshare(f"a = a + {bracketed(100)}"), "applied"),
    "too many brackets": (workshare(f"a = a + {bracketed(101)}"), "more than 100 deep"),
    "constructs": (kernel("if (n > 1) then\n" * 62 + "a(i) = 1\n" + "end if\n" * 62), "applied"),
    "too many constructs": (
        kernel("if (n > 1) then\n" * 63 + "end if\n" * 63),
        "more than 64 deep",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_limit(case, tmp_path):
    (name, text), remark = CASES[case]
    (tmp_path / name).write_text(text)
    done = run_s2s("check", "--passes", "workshare,offload-guard", name, cwd=tmp_path)
    assert remark in (done.stdout + done.stderr).splitlines()[0]
