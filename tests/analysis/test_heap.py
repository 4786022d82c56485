import pytest

from s2s.analysis.heap import Heap
from s2s.analysis.places import pointees
from tests.support.programs import Tree

PROGRAM = """
#include <stdlib.h>
#include <string.h>
double *kept;
void elsewhere(double *);
static double *fresh(void) {{ return malloc(80); }}
static double *filled(void) {{ double *p = malloc(80); *p = 1; return p; }}
double *f(double *given, int n) {{
  {before}
  #pragma omp target map(p[0:10])
  *p = 1;
  {after}
  return 0;
}}
"""


def ask(question, before="double *p = malloc(80);", after=""):
    tree = Tree(PROGRAM.format(before=before, after=after))
    function = tree.function()
    kernel = next(function.constructs())
    (place,) = pointees(kernel.items("map")[0].base)
    return question(tree.project.analysis(Heap), place, kernel, function)


@pytest.mark.parametrize(
    ("after", "is_read"),
    [
        ("free(p);", False),
        ("p[1] = *given;", False),
        ("double *q = p + 1; n = *q;", True),
        ("p = realloc(p, 160); n = *p;", True),
        ("kept = p;", True),
        ("if (n) return p;", True),
        ("elsewhere(p);", True),
        ("\n#pragma omp target update to(p[0:10])\n", True),
    ],
)
def test_memory_that_nobody_reads_again(after, is_read):
    assert ask(Heap.is_read_after, after=after) == is_read


@pytest.mark.parametrize(
    ("before", "is_set"),
    [
        ("double *p = malloc(80); *given = 1;", False),
        ("double *p = fresh();", False),
        ("double *p = filled();", True),
        ("double *p = calloc(10, 8);", True),
        ("double *p = n ? malloc(80) : given;", True),
        ("double *p = malloc(80); if (memset(p, 0, 80))", True),
        ("double *p = malloc(80); elsewhere(p);", True),
        ("double *p = malloc(80); while (n--)", True),
    ],
)
def test_memory_that_nobody_has_written(before, is_set):
    assert ask(Heap.is_set_before, before=before) == is_set
