import pytest

from s2s.analysis.callgraph import CallGraph
from s2s.analysis.expressions import number
from s2s.analysis.model import Assign, Evaluate, Loop
from s2s.analysis.refusal import Refusal
from s2s.analysis.values import Point, address_at, constant_at, value_at
from tests.support.programs import Tree


def in_c(kernel, callee=""):
    return Tree(f"""
        struct grid {{ int n; int *m; }};
        enum {{ WIDTH = 4 }};
        int global;
        void elsewhere(int *);
        void g(int m, struct grid *h, long wide, struct grid copy) {{ long out; {callee} }}
        void f(int n, int k, struct grid s, struct grid *p, double *x, volatile int v) {{
          long out;
          #pragma omp target
          {{ {kernel} }}
        }}""")


def in_fortran(kernel, callee=""):
    text = f"""
        module m
          type grid
            integer :: n
            real, allocatable :: u(:)
          end type
        contains
          subroutine g(m, a, b, h)
            integer :: m, out, k
            real :: a(:), b(0:m)
            type(grid) :: h
            {callee}
          end subroutine
          subroutine f(n, x, y, s)
            integer :: n, out, i, k
            real :: x(n), y(:, :)
            type(grid) :: s
            !$omp target
            {kernel}
            !$omp end target
          end subroutine
        end module"""
    return Tree({"a.f90": text})


def asked(tree, **options):
    """What is assigned to `out`, with its statement, the kernel's point and the calls between."""
    graph = tree.project.analysis(CallGraph)
    (kernel,) = graph.kernels(tree.unit.source)
    calls = [each for each in graph.sites(kernel) if each.callees]
    top = calls[0].callees[0].body if calls else kernel.construct
    statement = next(
        each
        for each in top.walk()
        if isinstance(each, Evaluate)
        and isinstance(each.expression, Assign)
        and each.expression.target.text == "out"
    )
    point = Point(kernel.construct, kernel.function, tree.project, **options)
    return statement.expression.value, statement, point, calls


def restated(tree, **options):
    try:
        return value_at(*asked(tree, **options)).text
    except Refusal as refused:
        return f"no: {refused}"


CALL = "g(n + 1, &s, k, s);"


@pytest.mark.parametrize(
    ("kernel", "callee", "expected"),
    [
        ("out = n*2+WIDTH;", "", "n*2+WIDTH"),
        ("int a = n - 1, b = a * 2; out = k - b;", "", "k - ((n - 1) * 2)"),
        ("k = n + 1; out = k;", "", "n + 1"),
        ("out = k; k = n;", "", "no: `k` may change while the kernel runs"),
        ("if (n) k = n; out = k;", "", "no: `k` may change while the kernel runs"),
        ("goto l; k = n; l: out = k;", "", "no: `k` may change while the kernel runs"),
        ("int a = n; a++; out = a;", "", "no: `a` is not set in exactly one place"),
        ("int a = n, *q = &a; *q = 1; out = a;", "", "no: `a` is not set in exactly one place"),
        ("int a = n; elsewhere(&a); out = a;", "", "no: `a` is not set in exactly one place"),
        ("char a = n; out = a;", "", "no: `a` is converted from `n`"),
        ("int a = x[0]; out = a;", "", "no: `a` is converted from `x[0]`"),
        ("out = v;", "", "no: `v` is volatile"),
        ("*s.m = 0; out = p->n;", "", "no: `p->n` may change while the kernel runs"),
        (CALL, "out = m * WIDTH;", "(n + 1) * 4"),
        (CALL, "out = h->n + copy.m[m];", "s.n + s.m[n + 1]"),
        (CALL, "out = wide * wide;", "((long)k) * ((long)k)"),
        (CALL, "m--; out = m;", "no: `m` may change while the kernel runs"),
        (CALL, "copy.n = 1; out = copy.n;", "no: `copy` may change while the kernel runs"),
        (CALL, "h->n = 1; out = h->n;", "no: `s.n` may change while the kernel runs"),
        (CALL, "out = global;", "no: `global` cannot be named at the kernel"),
    ],
)
def test_c(kernel, callee, expected):
    assert restated(in_c(kernel, callee)) == expected


WHOLE = "call g(n, y(:, 2), x, s)"


@pytest.mark.parametrize(
    ("kernel", "callee", "expected"),
    [
        ("out = size(x) + lbound(y, 2)", "", "size(x) + lbound(y, 2)"),
        (WHOLE, "k = m/2; out = max(k, h%n)", "max(n / 2, s%n)"),
        (WHOLE, "out = size(a)", "size(y, 1)"),
        (WHOLE, "out = size(b)", "max(0, n + 1)"),
        (WHOLE, "out = lbound(b, 1)", "merge(0, 1, max(0, n + 1) > 0)"),
        (WHOLE, "out = ubound(h%u, 1)", "ubound(s%u, 1)"),
        (WHOLE, "out = size(a(2::2))", "max(0, (size(y, 1) - 2 + 2) / 2)"),
        (WHOLE, "out = b(1)", "no: `b(1)` is an element of an argument"),
        (
            WHOLE,
            "allocate(h%u(m)); out = size(h%u)",
            "no: the shape of `h%u` may change in the kernel",
        ),
    ],
)
def test_fortran(kernel, callee, expected):
    assert restated(in_fortran(kernel, callee)) == expected


def test_an_estimate_does_not_look_for_other_names():
    assert restated(in_c("*s.m = 0; out = p->n;"), is_estimate=True) == "p->n"


def test_an_index_has_its_given_value_only_inside_its_loop():
    tree = in_c("int a = k; for (k = 0; k < n; k++) { int b = k + 1; out = x[b] + a; }")
    total, statement, point, _ = asked(tree)
    element, before = total.operands
    loop = next(each for each in point.statement.walk() if isinstance(each, Loop))
    indices = {loop.counter.index: number(7)}
    assert address_at(element, statement, point, indices).text == "x[7 + 1]"
    with pytest.raises(Refusal):
        value_at(before, statement, point, indices=indices)


@pytest.mark.parametrize(("kernel", "value"), [("int a = 4; out = 2*a;", 8), ("out = n;", None)])
def test_constant_through_a_local(kernel, value):
    expression, statement, point, _ = asked(in_c(kernel))
    assert constant_at(expression, statement, point.function, point.project) == value


def test_definitions_that_multiply_are_refused_at_a_limit():
    doubling = "".join(f"int a{k + 1} = a{k} + a{k};" for k in range(40))
    assert "more than 400 steps" in restated(in_c(f"int a0 = n; {doubling} out = a40;"))
