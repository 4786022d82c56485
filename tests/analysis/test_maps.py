import pytest

from s2s.analysis.openmp.maps import implicit_items, map_items
from s2s.analysis.openmp.requirements import may_have_default_mapper, requirements
from s2s.analysis.openmp.sections import covers_its_variable, is_empty
from tests.support.programs import Tree

C = """
struct vec {{ double *x; }};
void f(int n, double *p, struct vec v) {{
  double a[9], b[9], s;
  #pragma omp {}
  for (int i = 0; i < n; i++) {{ double own[2]; s += a[i] + b[i] + p[i] + own[0]; }}
}}
"""


def load(directive):
    function = Tree(C.format(directive)).function()
    return next(function.constructs()), function


def described(items):
    return " ".join(f"{each.direction}:{each.expression.text}" for each in items)


@pytest.mark.parametrize(
    ("directive", "expected"),
    [
        ("target data map(a) map(always, to: p[0:n])", "tofrom:a to:p[0:n]"),
        ("target enter data map(a) map(alloc: b)", "to:a alloc:b"),
        ("target exit data map(a) map(release: b) map(delete: s)", "from:a release:b delete:s"),
        ("target update from(a) to(b)", "from:a to:b"),
        ("target parallel for reduction(+: s) map(to: a)", "to:a tofrom:s"),
        ("target parallel for reduction(+: s) map(from: s)", "from:s"),
        ("parallel for reduction(+: s)", ""),
    ],
)
def test_directions(directive, expected):
    assert described(map_items(load(directive)[0])) == expected


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("", "tofrom:a tofrom:b"),
        ("map(to: a[0:2]) firstprivate(b)", ""),
        ("defaultmap(to: aggregate) defaultmap(tofrom: scalar)", "tofrom:n tofrom:s to:a to:b"),
    ],
)
def test_implicit_maps(clauses, expected):
    assert described(implicit_items(*load(f"target {clauses}"))) == expected


def test_modifiers_and_base_pointers():
    member, array = map_items(load("target data map(always, close, to: v.x[0:n]) map(a)")[0])
    assert (member.modifiers, member.always, array.always) == (("always", "close"), True, False)
    assert [*map(repr, member.base_pointers | array.base_pointers)] == ["v.x"]


def test_shapes():
    items = map_items(load("target data map(a, a[0:9], a[1:9], a[0:8], p[0:n], p[:0])")[0])
    assert [covers_its_variable(each.expression) for each in items] == [True] * 2 + [False] * 4
    assert [is_empty(each.expression) for each in items] == [False] * 5 + [True]


def in_header(text):
    return {
        "a.c": '#include "h.h"\nvoid f(struct s v, int n) {}',
        "h.h": f"struct s {{int n;}};\n{text}\n",
    }


def in_module(text):
    return {
        "a.f90": "subroutine f(v, n)\nuse near\ntype(s) :: v\nend",
        "near.f90": "module near\nuse far\nend",
        "far.f90": f"module far\ntype s\ninteger n\nend type\n{text}\nend",
        "other.f90": "module other\n!$omp requires reverse_offload\nend",
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (in_header("#pragma omp requires unified_address"), ("unified_address",)),
        (in_header("#ifdef USM\n#pragma omp requires self_maps\n#endif"), ("self_maps",)),
        (in_header("// #pragma omp requires unified_address"), ()),
        (in_header("#pragma omp requires dynamic_allocators"), ()),
        (in_module("!$OMP REQUIRES &\n!$OMP UNIFIED_ADDRESS"), ("unified_address",)),
        (in_module("! !$omp requires unified_address"), ()),
    ],
)
def test_requirements(files, expected):
    tree = Tree(files)
    assert requirements(tree.function(), tree.project) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (in_header("#pragma omp declare mapper(struct s v) map(v.n)"), True),
        (in_header("#pragma omp declare mapper(default: struct s v) map(v.n)"), True),
        (in_header("#pragma omp declare mapper(part: struct s v) map(v.n)"), False),
        (in_module("!$omp declare mapper(s :: v) map(v%n)"), True),
        (in_module("!$omp declare mapper(part: s :: v) map(v%n)"), False),
    ],
)
def test_default_mappers(files, expected):
    tree = Tree(files)
    function = tree.function()
    found = [may_have_default_mapper(v.type, function, tree.project) for v in function.parameters]
    assert found == [expected, False]
