import pytest

from s2s.analysis.openmp.device_addresses import DeviceAddresses
from s2s.analysis.openmp.maps import map_items
from s2s.analysis.openmp.residency import Residency
from s2s.analysis.places import places
from tests.support.programs import Tree

PRELUDE = """
#include <omp.h>
#include <stdlib.h>
double a[99], b[99];
void elsewhere(void);
static void fetch(double *p) { _Pragma("omp target exit data map(from: p[0:9])") }
"""
REGION = "#pragma omp target data map(a[0:n])\n"


def load(body):
    tree = Tree(f"{PRELUDE}void f(int n) {{ double own[9];\n{body}\n}}")
    return tree.project.analysis(Residency), tree.function()


@pytest.mark.parametrize(
    ("name", "statement", "expected"),
    [
        ("a", "if (n) fetch(a);", True),
        ("a", "if (n) fetch(b);", False),
        ("a", "elsewhere();", True),
        ("own", "elsewhere();", False),
        ("a", f"\n{REGION};", False),
    ],
)
def test_unmapping(name, statement, expected):
    residency, function = load(f"#pragma omp target data map({name})\n{{ {statement} }}")
    region = next(function.constructs())
    found = residency.unmapping(region.body, map_items(region)[0].places, function, region)
    assert bool(found) == expected


def maker(files):
    """Of what the first statement in the kernel of `f` assigns to."""
    tree = Tree(files)
    function = tree.function()
    kernel = next(each for each in function.constructs() if each.is_kernel)
    (place,) = places(next(kernel.body.all_nodes()).target)
    return tree.project.analysis(DeviceAddresses).maker(place, kernel, function)


HEADER = """#include <omp.h>
#include <stdlib.h>
struct grid { double *u, *v; }; extern double *g, *h;
void f(double *p, struct grid *s); void send(double *); int cudaMalloc(void **, size_t);
double *get(void); void set(double **);
"""
NEW = "omp_target_alloc(8, 0)"
USE = "\n#pragma omp target data use_device_ptr(q)\n"


@pytest.mark.parametrize(
    ("before", "pointer", "other", "is_device"),
    [
        ("", "p", f"f({NEW}, t);", True),
        ("", "p", f"q = {NEW}; f(q + 1, t);", True),
        ("", "p", f"q = {NEW}; f(malloc(8), t);", False),
        ("", "p", f"f((double *)(size_t){NEW}, t);", True),
        ("", "p", "cudaMalloc((void **)&q, 8); f(q, t);", True),
        ("", "p", f"double **to = &q; *to = {NEW}; f(q, t);", True),
        ("", "p", f"void (*call)(double *, struct grid *) = f; call({NEW}, t);", True),
        ("", "p", f"{USE} f(q, t);", True),
        ("", "p", f"{USE} send(q); f(q, t);", False),
        ("", "p", "\n#ifdef CUDA\ncudaMalloc(&q, 8);\n#endif\nf(q, t);", True),
        ("", "g", f"{USE} g = q;", True),
        ("", "g", f"h = {NEW};", False),
        ("", "s->u", f"t->u = {NEW};", True),
        ("", "s->u", f"t->v = {NEW}; f(q, t);", False),
        ("", "s->u", f"struct grid made = {{{NEW}}}; f(q, &made);", True),
        ("p = get();", "p", f"}} double *get(void) {{ return {NEW};", True),
        ("set(&p);", "p", f"}} void set(double **to) {{ *to = {NEW};", True),
        ("set(&g);", "p", f"}} void set(double **to) {{ *to = {NEW};", False),
        ("", "g", f"}}\n#ifdef X\nvoid x(void) {{ g = {NEW}; }}\n#endif\nvoid y(void) {{", True),
    ],
)
def test_device_addresses_in_c(before, pointer, other, is_device):
    kernel = (
        f"void f(double *p, struct grid *s) {{ {before}\n#pragma omp target\n{pointer}[0] = 1; }}"
    )
    files = {
        "a.c": HEADER + kernel,
        "b.c": f"{HEADER}void e(double *q, struct grid *t) {{ {other} }}",
    }
    assert bool(maker(files)) == is_device


MODULE = """
module m
  use iso_c_binding
  real, pointer :: g(:), h(:)
  interface generic
    module procedure middle
  end interface
contains
  subroutine middle(y)
    real :: y(:)
    call f(y)
  end subroutine
  subroutine f(x)
    real :: x(:)
    !$omp target
    {}(1) = 1
    !$omp end target
  end subroutine
end module
"""
CALLER = """
subroutine e(a, b)
  use m
  use omp_lib
  use mpi
  real, target :: a(9), b(9)
  !$omp target data use_device_addr(a)
  {}
  !$omp end target data
end
"""


@pytest.mark.parametrize(
    ("name", "statement", "expected"),
    [
        ("x", "call f(a)", "use_device_addr"),
        ("x", "call generic(a(2:))", "use_device_addr"),
        ("x", "call f(b)", None),
        ("x", "call mpi_send(a, 9, mpi_real); call f(g)", None),
        ("g", "g => a", "use_device_addr"),
        ("g", "h => a; g = a", None),
        ("g", "call c_f_pointer(c_loc(a), g, [9])", "use_device_addr"),
        ("g", "call c_f_pointer(omp_target_alloc(8_8, 0), g, [2])", "omp_target_alloc"),
        ("g", "call c_f_pointer(omp_target_alloc(8_8, 0), h, [2])", None),
    ],
)
def test_device_addresses_in_fortran(name, statement, expected):
    assert maker({"m.f90": MODULE.format(name), "e.f90": CALLER.format(statement)}) == expected
