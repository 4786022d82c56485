import random

import pytest

from s2s.analysis.aliasing import Aliasing, places, pointees
from s2s.analysis.effects import EffectAnalysis
from s2s.analysis.model import Assign
from tests.support import toolchains
from tests.support.programs import Tree

PRELUDE = """
#include <stdlib.h>
#include <string.h>
#define NEW malloc(64)
struct pair { double *a, *b; int n; struct pair *next; };
union either { double *a, *b; };
double *g, *h, open[8];
static double hidden[8];
void elsewhere(void *);
static void *make(void) { void *p = NEW; if (!p) abort(); return p; }
static void fill(struct pair *s) { s->a = make(); s->b = make(); }
static void maybe(struct pair *s) { if (s->n) return; s->a = make(); s->b = make(); }
static void join(struct pair *s) { s->b = s->a; }
static double *same(double *p) { return p + 1; }
"""


def overlap(tree, **how):
    """Of the two things to which `f` assigns 7."""
    function = tree.function()
    pair = [
        each
        for each in function.body.walk()
        if isinstance(getattr(each, "expression", None), Assign)
        and each.expression.value.text == "7"
    ]
    first, second = (places(each.expression.target) for each in pair)
    aliasing = tree.project.analysis(Aliasing)
    return any(aliasing.may_overlap(a, b, function, pair, **how) for a in first for b in second)


@pytest.mark.parametrize(
    ("setup", "first", "second", "expected"),
    [
        ("", "*p", "*q", True),
        ("", "*p", "*r", False),
        ("q = r;", "*q", "*r", True),
        ("double *restrict x = s->a, *restrict y = s->b;", "*x", "*y", False),
        ("double *restrict x = s->a, *y = x;", "*x", "*y", True),
        ("", "*p", "open[0]", True),
        ("", "*p", "hidden[0]", False),
        ("g = hidden;", "*p", "hidden[0]", True),
        ("double x[2];", "*p", "x[0]", False),
        ("double x[2]; p = same(x);", "*p", "x[0]", True),
        ("p = NEW; q = NEW;", "*p", "*q", False),
        ("p = make(); q = make();", "*p", "*q", False),
        ("if (s->n) p = NEW;", "*p", "*q", True),
        ("p = NEW; q = realloc(p, 9);", "*p", "*q", True),
        ("posix_memalign((void **)&g, 8, 8); double x[2];", "*g", "*x", False),
        ("elsewhere(0); g = NEW; h = NEW;", "*g", "*h", False),
        ("g = NEW; h = NEW; elsewhere(0);", "*g", "*h", True),
        ("p = NEW; q = NEW; elsewhere(p); elsewhere(q);", "*p", "*q", False),
        ("p = NEW; q = NEW; elsewhere(p); elsewhere(&q);", "*p", "*q", True),
        ("p = NEW; q = (double *)(long)p;", "*p", "*q", True),
        ("p = NEW; q = NEW; memcpy(&q, &p, sizeof p);", "*p", "*q", True),
        ("p = NEW;\n#ifndef X\nq = NEW;\n#else\nq = p;\n#endif\n", "*p", "*q", True),
        ("", "*s->a", "*s->b", True),
        ("", "*s->a", "s->n", False),
        ("fill(s);", "*s->a", "*s->b", False),
        ("fill(s);", "*s[1].a", "*s[1].b", True),
        ("maybe(s);", "*s->a", "*s->b", True),
        ("fill(s); join(s->next);", "*s->a", "*s->b", True),
        ("struct pair t = {.b = NEW, .a = NEW};", "*t.a", "*t.b", False),
        ("struct pair t = {p = NEW, NEW}, u = t;", "*u.a", "*p", True),
        ("struct pair t = {p = NEW, NEW}, u = t;", "*u.b", "*p", False),
        ("union either e; e.a = p = NEW;", "*e.b", "*p", True),
        ("p = NEW; while (s->next) s = s->next; s->a = p;", "*s->a", "*p", True),
    ],
)
def test_c(setup, first, second, expected):
    header = "void f(double *p, double *q, double *restrict r, struct pair *s)"
    assert overlap(Tree(f"{PRELUDE}{header} {{ {setup} {first} = 7; {second} = 7; }}")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*p = 7; *q = 7; q = p;", False),
        ("for (;;) { *p = 7; *q = 7; q = p; }", True),
        ("again: *p = 7; *q = 7; q = p; goto again;", True),
        ("*p = 7; q = p; *q = 7;", True),
    ],
)
def test_order_matters(text, expected):
    assert (
        overlap(Tree(f"{PRELUDE}void f(void) {{ double *p = NEW, *q = NEW; {text} }}")) == expected
    )


@pytest.mark.parametrize(
    ("linkage", "calls", "expected"),
    [
        ("static", "f(x, y); f(y, NEW);", False),
        ("static", "f(x, y); f(x, x + 1);", True),
        ("static", "f(x, y); elsewhere(f);", True),
        ("static", "f(x, y);\n#ifdef X\nf(x, x);\n#endif\n", True),
        ("", "f(x, y);", True),
    ],
)
def test_callers_count_when_all_are_known(linkage, calls, expected):
    text = f"{linkage} void f(double *p, double *q) {{ *p = 7; *q = 7; }}\n"
    assert (
        overlap(Tree(f"{PRELUDE}{text}void top(void) {{ double x[2], y[2]; {calls} }}")) == expected
    )


FORTRAN = """
subroutine f(a, b, t, u, p, q)
  type pair
    real, allocatable :: x(:), y(:)
    real, pointer :: v(:), w(:)
  end type
  real :: a(2), b(2), e(2), e2(2), c(2), c2(2), listed
  real, target :: t(:), u(:), own(2)
  real, pointer :: p(:), q(:)
  type(pair) :: s
  equivalence (e, e2)
  common /shared/ c, c2
  namelist /group/ listed
  {}
  {} = 7
  {} = 7
end subroutine
"""


@pytest.mark.parametrize(
    ("setup", "first", "second", "expected"),
    [
        ("", "a", "b", False),
        ("", "a", "p", False),
        ("", "t", "u", True),
        ("", "t", "p", True),
        ("", "p", "q", True),
        ("", "own", "p", False),
        ("p => own(1:1)", "own", "p", True),
        ("allocate(p(2), q(2))", "p", "q", False),
        ("", "s%x", "s%y", False),
        ("allocate(s%v(2), s%w(2))", "s%v", "s%w", False),
        ("allocate(s%v(2)); s%w => s%v", "s%v", "s%w", True),
        ("", "e", "e2", True),
        ("", "c", "c2", False),
    ],
)
def test_fortran(setup, first, second, expected):
    assert overlap(Tree({"a.f90": FORTRAN.format(setup, first, second)})) == expected


def test_reading_a_namelist_may_change_its_variables():
    tree = Tree({"a.f90": FORTRAN.format("read(5, nml=group)", "listed", "a")})
    function = tree.function()
    reading, use, _ = function.body.statements[-3:]
    memory = places(use.expression.target)
    assert tree.project.analysis(EffectAnalysis).may_change(reading, memory, function, use)


@pytest.mark.parametrize(
    ("transfer", "changes"),
    [
        ("read(5, nml=group)", True),
        ("read(5, group)", True),
        ("read(5, nml=GROUP_NAME)", True),
        ("read(5, nml=group, end=9)\n9 continue", True),
        ("block; real :: listed; read(5, nml=group); end block", True),
        ("read(5, nml=other)", False),
        ("call elsewhere()", False),
    ],
)
@pytest.mark.parametrize("implicit", ["", "implicit none"])
def test_only_a_statement_that_uses_a_group_reaches_its_members(transfer, changes, implicit):
    head = f"#define GROUP_NAME group\nsubroutine f\n{implicit}\nreal :: listed, second\n"
    groups = "namelist /group/ listed\nnamelist /other/ second\n"
    tree = Tree({"a.F90": f"{head}{groups}listed = 1\n{transfer}\nlisted = 7\nend\n"})
    function = tree.function()
    *statements, use = function.body.statements
    reading = next(each for each in statements if each.span.line == 8)
    memory = places(use.expression.target)
    effects = tree.project.analysis(EffectAnalysis)
    assert effects.may_change(reading, memory, function, use) == changes


def test_names_that_promise_to_differ_may_share_what_is_only_read():
    assert overlap(Tree("void f(int *restrict a, int *b) { *a = 7; *b = 7; }"), only_read=True)
    assert overlap(Tree({"a.f90": FORTRAN.format("", "a", "b")}), only_read=True)
    assert not overlap(Tree({"a.f90": FORTRAN.format("", "a", "own")}), only_read=True)


POINTERS = [
    "p",
    "q",
    "g",
    "h",
    "s->a",
    "s->b",
    "t.a",
    "t.b",
    "v[0].a",
    "v[1].a",
    "s->next->a",
    "*w",
]
RECORDS = ["s", "&t", "&v[0]", "&v[1]", "s->next"]
HARNESS = r"""
#include <stdio.h>
static void swap(double **x, double **y) { double *z = *x; *x = *y; *y = z; }
static struct pair both(double *x, double *y) { struct pair z = {x, y, 0, 0}; return z; }
static void keep(struct pair *to, struct pair from) { to->a = from.b; to->b = from.a; }
void probe(int line, double *x, double *y) { if (x == y) printf("%d\n", line); }
#define probe(x, y) probe(__LINE__, x, y)
"""


def random_step(generator, depth=0):
    def one(choices):
        return f"({generator.choice(choices)})"

    def nested():
        return " ".join(random_step(generator, depth + 1) for _ in range(2))

    a, b, record = one(POINTERS), one(POINTERS), one(RECORDS)
    steps = [
        *[f"{a} = NEW;", f"{a} = make();", f"fill({record});"] * 3,
        *[f"{a} = {b};", f"{a} = same({b}) - 1;", f"swap(&{a}, &{b});", f"join({record});"],
        *[f"w = &{a};", f"s = {record};", f"s->next = {record};", f"*{record} = *{one(RECORDS)};"],
        *[f"keep({record}, both({a}, {b}));", f"maybe({record});", f"{a} = open;"],
        *[f"memmove(&{a}, &{b}, sizeof p);", f"elsewhere(&{a});"],
    ]
    if depth < 1 and generator.random() < 0.2:
        opening = generator.choice(["if (rand() & 1)", "for (int i = 0; i < 2; i++)"])
        return f"{opening} {{ {nested()} }}"
    return generator.choice(steps)


def random_function(generator, name):
    lines = [
        f"void {name}(double *p, double *q, struct pair *s) {{",
        "struct pair t = {NEW, NEW, 0, s}, v[2] = {{NEW, NEW, 1, s}, {NEW, NEW, 0, s}};",
        "double **w = &p;",
    ]
    for _ in range(6):
        lines.append(random_step(generator))
        lines += [f"probe({', '.join(generator.sample(POINTERS, 2))});" for _ in range(8)]
    return "\n".join([*lines, "}"])


def test_pointers_that_are_equal_in_a_run_may_overlap(tmp_path):
    generator, names = random.Random(0), [f"f{each}" for each in range(60)]
    functions = "\n".join(random_function(generator, name) for name in names)
    calls = "".join(
        "for (int i = 0; i < 8; i++) {"
        f"struct pair x = {{g = NEW, h = i & 1 ? g : NEW, i & 2, &x}};"
        f" last = 0; {name}(i & 4 ? g : NEW, i & 4 ? h : NEW, &x); }}\n"
        for name in names
    )
    text = f"{PRELUDE}{HARNESS}{functions}\n"
    rest = "double **last; void elsewhere(void *x) { if (last) *last = *(double **)x; last = x; }"
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/a.c").write_text(f"{text}{rest}\nint main(void) {{ {calls} }}")
    program = toolchains.build(("gcc-12", "-O0"), tmp_path / "tree", ["a.c"])
    equal = set(map(int, toolchains.execute(program).stdout.split()))

    tree, apart = Tree(text), set()
    aliasing = tree.project.analysis(Aliasing)
    for function in map(tree.function, names):
        for statement, call in function.calls():
            if call.name == "probe":
                first, second = (pointees(each) for each in call.arguments[1:])
                if not any(
                    aliasing.may_overlap(a, b, function, [statement]) for a in first for b in second
                ):
                    apart.add(statement.span.line)
    assert len(equal) > 300 and len(apart) > 300
    assert not equal & apart


NAMED_TWICE = """
subroutine f(t, plain)
  real, target :: t
  real, pointer :: p
  real :: plain, c, c2, tail(2), e, e2, far, far2, hosted, hosted2, selected(2), pointee
  pointer (address, pointee)
  common /shared/ c, c2
  equivalence (e, e2), (far, far2), (c2, tail)
  associate (short => selected(1))
    print *, t, p, plain, c, tail, e, hosted, selected, short, pointee
  end associate
contains
  subroutine inner
    hosted = hosted2
  end subroutine
end subroutine
"""


def test_other_names():
    tree = Tree({"f.f90": NAMED_TWICE})
    function, aliasing = tree.function(), tree.project.analysis(Aliasing)
    (call,) = (call for _, call in function.calls())
    found = {
        each.text: {
            way: sorted(other.name for other in others)
            for way, others in aliasing.other_names(each.root, function).items()
        }
        for each in call.arguments[1:]
    }
    assert found == {
        "t": {"target": []},
        "p": {"pointer": []},
        "plain": {},
        "c": {"common": ["c2"]},
        "tail": {"common": ["c"], "equivalence": ["c2"]},
        "e": {"equivalence": ["e2"]},
        "hosted": {"host": ["hosted2"]},
        "selected": {"associate": ["short"]},
        "short": {"associate": ["selected"]},
        "pointee": {"cray pointer": []},
    }
