import pytest

from s2s.analysis.model import Evaluate
from s2s.analysis.openmp.clauses import leaves_taking, shared_loops
from s2s.analysis.openmp.sharing import is_shared_by_threads, sharing
from tests.support.programs import Tree

C = """
int g, t, d;
#pragma omp threadprivate(t)
#pragma omp declare target(d)
void f(int n, double *p) {{
  int i, j, x; double a[9];
  #pragma omp {}
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {{ int own; static int kept; x = g + t + d + *p + *a + own + kept; }}
}}
"""
FORTRAN = """
subroutine f(n, p)
  integer :: n, i, j, x, c, e
  real, pointer :: p
  real, target :: t
  real :: a(9)
  common /both/ c, e
  !$omp {}
  do i = 1, n
    do j = 1, n
      x = c + e + t + p + a(i + j)
    end do
  end do
end
"""


def load(name, directive):
    function = Tree({name: (C if name == "a.c" else FORTRAN).format(directive)}).function()
    variables = {v.name: v for node in function.body.all_nodes() for v in node.variables}
    return function, next(function.constructs()), variables


@pytest.mark.parametrize(
    ("name", "directive", "expected"),
    [
        ("a.c", "parallel for", "i=private,j=shared,t=threadprivate,own=private,kept=shared"),
        ("a.c", "parallel for collapse(2) default(firstprivate)", "j=private,x=firstprivate"),
        ("a.c", "parallel for firstprivate(x) lastprivate(x, i)", "x=lastprivate,i=lastprivate"),
        ("a.c", "simd linear(x: 2)", "i=lastprivate,x=linear,n=shared"),
        ("a.c", "taskloop", "x=firstprivate,n=firstprivate,g=shared"),
        ("a.c", "parallel masked taskloop", "x=shared"),
        ("a.c", "target map(p[:n], x)", "p=firstprivate,x=mapped,a=mapped,g=firstprivate,d=mapped"),
        ("a.c", "target defaultmap(tofrom: scalar)", "x=mapped,p=firstprivate"),
        ("a.c", "target teams loop is_device_ptr(p)", "p=device address,i=differs"),
        ("a.c", "target parallel for reduction(+: x) shared(n)", "x=reduction,n=firstprivate"),
        ("a.f90", "parallel do private(/both/)", "j=private,c=private,e=private,x=shared"),
        ("a.f90", "do", "i=private,j=shared"),
        ("a.f90", "target parallel do", "j=private,x=firstprivate,t=differs,c=differs,p=mapped"),
    ],
)
def test_sharing(name, directive, expected):
    function, construct, variables = load(name, directive)
    wanted = dict(each.split("=") for each in expected.split(","))
    assert {each: sharing(variables[each], construct, function) for each in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "directive", "shared"),
    [
        ("a.c", "target parallel for private(a)", "d g j kept n p x"),
        ("a.c", "for", "d g kept"),
        ("a.f90", "do", "c e n p"),
        ("a.f90", "parallel do default(private) shared(a)", "a"),
    ],
)
def test_what_the_threads_share(name, directive, shared):
    function, _, variables = load(name, directive)
    statement = [each for each in function.body.walk() if isinstance(each, Evaluate)][-1]
    found = [n for n, each in variables.items() if is_shared_by_threads(each, statement, function)]
    assert sorted(found) == shared.split()


def test_each_clause_goes_to_the_leaves_that_take_it():
    clauses = "private(x) if(parallel: n) if(n) thread_limit(2) nowait collapse(2) ompx_bare"
    _, construct, _ = load("a.c", f"target teams distribute parallel for {clauses}")
    assert [" ".join(leaves_taking(construct, each)) for each in construct.clauses] == [
        *("for", "parallel", "target teams parallel", "target teams", "target"),
        *("distribute for", ""),
    ]
    assert [loop.counter.index.name for loop in shared_loops(construct)] == ["i", "j"]
