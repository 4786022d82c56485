import pytest

from s2s.analysis.accesses import Interval
from s2s.analysis.flow import Flow
from s2s.analysis.model import Evaluate
from s2s.analysis.symbolic import Linear
from tests.support.programs import Tree

FORTRAN = """
subroutine put(x)
  integer :: x
  x = 1
end
subroutine bump(x)
  integer :: x
  x = x + 1
end
subroutine maybe(x)
  integer :: x
  real :: r
  call random_number(r)
  if (r > 0.5) x = 1
end
subroutine clear(x)
  integer :: x(:)
  x = 0
end
subroutine start(x)
  integer :: x(2)
  x = 0
end
subroutine kernel(x, y)
  integer :: x(2), y(2, 2)
  !$omp target map(from: x) firstprivate(y)
  x(1) = y(1, 1)
  !$omp end target
end
subroutine f(a, b, n, c)
  integer :: n, a(n), b(n, n), i, j
  logical :: c
{}
end
"""
C = """
void g(int *);
static void put(int *p) {{ *p = 1; }}
static void aside(int *p) {{ int *q = p + 1; *q = *p; }}
static void twice(int *p) {{ put(&p[0]); put(&p[1]); put(&p[2]); }}
void f(int *a, int *b, int n, int c) {{ int i, j;
{}
}}"""


def load(text):
    tree = Tree({"a.c": C.format(text)} if ";" in text else {"a.f90": FORTRAN.format(text)})
    return tree.project.analysis(Flow), tree.function()


def uses(text, *names):
    flow, function = load(text)
    found = flow.uses(function.body, function)
    return [each for each in found if repr(each.access.place) in names]


def shown(use):
    access = use.access
    doubt = "?" * (not use.sure and not access.is_write)
    if use.transfer:
        return f"{'to' if access.is_write else 'from'} {access.side} {access.place}"
    return f"{access.mode}{doubt} {access.place}" + " on the device" * (access.side == "device")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a[i] = b[i];", "read b.*, must write a.*"),
        ("a[i] += 1;", "read a.*, must write a.*"),
        ("if (c) a[0] = b[0];", "read? b.*, may write a.*"),
        ("if (c) a[0] = 1; else a[0] = b[0];", "must write a.*, read? b.*, must write a.*"),
        ("if (c) a[0] = 1; else a[1] = 1;", "may write a.*, may write a.*"),
        ("j = c && b[0];", "read? b.*"),
        ("if (c) return;\na[0] = 1;", "may write a.*"),
        ("(a + 1)[i] = 0;", "read? a.*, must write a.*"),
        (
            "#pragma omp target\na[0] = b[0];",
            "read b.* on the device, must write a.* on the device",
        ),
        ("if (c) { i = 0; a[i] = 1; } else { i = 1; a[i] = 1; }", "may write a.*, may write a.*"),
        ("for (i = 0; i < n; i++) { a[i] = 0; if (c) continue; }", "must write a.*"),
        ("for (i = 0; i < n; i++) { a[i] = 0; if (c) break; }", "may write a.*"),
        ("for (i = 0; i < n; i++) a[i++] = 0;", "may write a.*"),
        ("put(&a[1]);", "must write a.*"),
        ("twice(a);", "may write a.*, may write a.*"),
        ("aside(a);", "read? a.*, may write a.*"),
        ("#pragma omp target update to(a[:n])\n;", "from host a.*, to device a.*"),
        ("#pragma omp target if(c)\na[0] = 1;", "may write a.*, may write a.* on the device"),
        ("!$omp parallel private(a)\na = 0\n!$omp end parallel", ""),
        ("call clear(b(:, 1))", "must write b"),
        ("call start(a)", "may write a"),
        (
            "call kernel(a, b)",
            "read? b, read? b, may write a on the device, from device a, to host a",
        ),
        ("a(1:n:2) = size(b)", "may write a"),
        ("where (a > 0) a = 0", "read a, may write a"),
        ("a(1) = abs(b(1, 1))", "read b, must write a"),
        ("call put(a(1))", "must write a"),
        ("call bump(a(1))", "read a, must write a"),
        ("call maybe(a(1))", "may write a"),
        ("call elsewhere(a)", "read? a, may write a"),
    ],
)
def test_accesses_come_in_order(text, expected):
    names = ("a.*", "b.*") if ";" in text else ("a", "b")
    assert ", ".join(map(shown, uses(text, *names))) == expected


def test_a_use_has_its_section_and_its_loops():
    (use,) = uses("do j = 1, n\nb(2:n - 1, j + 1) = 0\nend do", "b")
    (loop,) = use.loops
    assert loop.counter.index.name == "j"
    assert use.access.section == (Interval(Linear.of(2), Linear.of("n") - 1), Linear.of("j") + 1)


@pytest.mark.parametrize(
    ("text", "is_live"),
    [
        ("i = 7;", False),
        ("i = 7; a[i] = 0;", True),
        ("i = 7; i = 1; a[i] = 0;", False),
        ("i = 7; if (c) i = 1; a[i] = 0;", True),
        ("i = 7; if (c) i = 1; else i = 2; a[i] = 0;", False),
        ("i = 7; for (i = 0; i < n; i++) a[i] = 0;", False),
        ("i = 7; while (n--) i = 1; a[i] = 0;", True),
        ("i = 7; for (; c; i = 1) a[i] = 0;", True),
        ("while (n--) { a[i] = 0; i = 7; }", True),
        ("do { i = 7; if (c) break; i = 1; } while (0); a[i] = 0;", True),
        ("again: a[i] = 0; i = 7; if (c) goto again;", True),
        ("i = 7; switch (c) { case 0: i = 1; case 1: a[i] = 0; }", True),
        ("g(&i); i = 7; g(0);", True),
        ("i = 7; j = 0; if (c) return; i = 1; { j = 1; a[i] = 0; }", False),
        ("i = 7;\n#pragma omp parallel private(i)\n{ g(a + i); }", False),
        ("i = 7;\n#pragma omp parallel firstprivate(i)\n{ g(a + i); }", True),
        ("i = 7;\n#pragma omp parallel for\nfor (i = 0; i < n; i++) a[i] = 0;\na[i] = 0;", True),
        ("i = 7;\n#ifdef X\na[i] = 0;\n#endif", True),
        ("i = 7\ndo i = 1, n\na(i) = 0\nend do", False),
        ("i = 7\ndo concurrent (i = 1:n)\na(1) = 0\nend do\nn = i", True),
        ("i = 7\ncall put(i)\nn = i", False),
        ("i = 7\ncall maybe(i)\nn = i", True),
        ("i = 7\ncall bump(i)", True),
        ("i = 7\nprint *, i", True),
        ("i = 7\ncall inner\ncontains\nsubroutine inner\nn = i\nend subroutine", True),
    ],
)
def test_liveness(text, is_live):
    flow, function = load(text)
    statements = (each for each in function.body.walk() if isinstance(each, Evaluate))
    statement = next(each for each in statements if each.span.text.startswith("i = 7"))
    variable = statement.expression.target.variable
    assert flow.is_live_after(variable, statement, function) == is_live
