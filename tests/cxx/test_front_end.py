import sys

import pytest

from s2s.analysis.callgraph import CallGraph
from s2s.analysis.model import Opaque
from s2s.analysis.sizes import size_of
from s2s.parsers.source import SourceError
from tests.support.programs import Tree

pytest.importorskip("clang.cindex")


def read(text, **flags):
    return Tree({"a.cpp": text}, **flags)


def kernel_of(text):
    (kernel,) = read(text).function().constructs()
    return kernel


def test_clauses_keep_the_users_words():
    kernel = kernel_of(
        """
        #define TWICE(x) (2 * (x))
        namespace ns { int n; }
        void f(double *a, double (&b)[4][4]) {
        #pragma omp target teams map(to: a[1:TWICE(ns::n)], b[:2][0:4]) num_teams(::ns::n)
          a[0] = b[0][0];
        }"""
    )
    assert [each.text for each in kernel.items("map")] == ["a[1:TWICE(ns::n)]", "b[:2][0:4]"]
    assert kernel.items("map")[0].subscripts[0].length.text == "TWICE(ns::n)"
    assert kernel.items("num_teams")[0].named.name == "n"
    assert [each.name for each in kernel.clauses] == ["map", "num_teams"]


def test_declarators_share_their_specifiers():
    one, other = read("void f() { static const char *one[2], other = 1; }").function().variables
    assert (one.storage, other.storage, size_of(one)) == ("static", "static", 16)
    assert (other.specifiers.text, one.declarator.text) == ("static const char", "*one[2]")


def test_each_instantiation_is_a_function_that_is_spelled_as_the_template():
    unit = read(
        """
        template <class T, int N> void f() { T row[N]; T *more = new T[N]; }
        template <class T> void unused() {}
        void g() { f<float, 3>(); f<double, 5>(); }"""
    ).unit
    twins = [each for each in unit.functions if each.name == "f"]
    rows = [each.variables[0] for each in twins]
    assert sorted(map(size_of, rows)) == [12, 40]
    assert {(e.type.element.spelling, e.type.shape[0].extent.text) for e in rows} == {("T", "N")}
    assert {each.variables[1].initialiser.text for each in twins} == {"new T[N]"}
    assert all(each.configurable for each in rows) and twins[0].span == twins[1].span
    assert [each.reason for each in unit.skipped] == ["a template that nothing instantiates"]


def test_an_explicit_instantiation_counts():
    unit = read(
        """
        template <class T> void f(T *p) { T own; }
        template <class T> struct Box { void g() { T own; } };
        template void f<float>(float *);
        template void f(char *);
        template struct Box<double>;"""
    ).unit
    assert sorted(size_of(each.variables[0]) for each in unit.functions) == [1, 4, 8]


def test_a_lambda_is_one_function_whose_captures_are_parameters():
    unit = read("void f(int n) { auto late = [=] { return n; }; n++; late(); }").unit
    assert [(e.name, [p.name for p in e.parameters]) for e in unit.functions[1:]] == [
        ("lambda", ["n"])
    ]


def test_a_function_with_an_error_is_left_out_and_the_error_named():
    unit = read('#include "gone.h"\nvoid f() { gone(); }\nvoid g() {}').unit
    assert [each.name for each in unit.functions] == ["g"]
    (skipped,) = unit.skipped
    assert "undeclared identifier 'gone'" in skipped.reason and "gone.h" in skipped.reason


def test_an_error_outside_functions_may_change_any_of_them():
    assert read("typedef Gone real;\nvoid f(real x) {}").unit.functions == ()


def test_a_kernel_in_a_function_that_libclang_drops_is_still_reported():
    (skipped,) = read("void Gone::f() {\n#pragma omp target\n;\n}").unit.skipped
    assert "Gone" in skipped.reason and "omp target" in skipped.span.text


def test_newer_syntax_is_read():
    text = "template <class T> concept Any = true;\nvoid f(int n) { if (n) [[likely]] return; }"
    branch = read(text).function().body.statements[0]
    assert branch.bodies[0].statements[0].kind == "return"


def test_a_type_that_the_bindings_lack_is_unknown():
    function = read("_Float16 f(_Float16 *p) { _Float16 own[2]; return f(own); }").function()
    assert function.variables[0].type.element.kind == "unknown"


def test_the_version_of_the_language_is_not_settled():
    text = """void f(int n) {
        #ifdef __cplusplus
        n++;
        #endif
        #if __cplusplus > 300000
        n--;
        #endif
        }"""
    sure, hidden = read(text).function().body.statements
    assert not sure.arms and isinstance(hidden, Opaque) and hidden.mentions[0].text == "n"


def test_a_type_under_a_conditional_is_configurable():
    text = """
        #ifdef SINGLE
        using real = float;
        #else
        using real = double;
        #endif
        void f(real *p) { auto x = *p; int n; }"""
    assert [each.configurable for each in read(text).function().variables] == [True, False]


@pytest.mark.parametrize(
    ("parameter", "use", "clause"),
    [
        ("const int &n", "a[0] = n;", "firstprivate"),
        ("int &n", "n = 1;", "reference"),
        ("double *&p", "p[0] = 1;", "reference"),
        ("int", "a[0] = own;", "reference"),
    ],
)
def test_a_kernel_says_what_it_takes_through_references(parameter, use, clause):
    text = f"""struct S {{ int own; void f(double *a, {parameter}) {{
        #pragma omp target
        {use} }} }};"""
    assert [each.name for each in kernel_of(text).clauses] == [clause]


def test_calls_cross_languages_and_find_their_overload():
    tree = Tree(
        {
            "a.cpp": """extern "C" void in_c(), in_f_(); void g(int);
                void f() { in_c(); in_f_(); g(1); }""",
            "b.c": "void back(void); void in_c(void) { back(); }",
            "c.f90": "subroutine in_f()\nend",
            "d.cpp": 'void g(int n) {} void g(char c) {} extern "C" void back() {}',
        }
    )
    reached = tree.project.analysis(CallGraph).reached(tree.function())
    assert sorted(each.name for each in reached) == ["back", "g", "in_c", "in_f"]
    assert [each.parameters[0].name for each in reached if each.name == "g"] == ["n"]


@pytest.mark.parametrize(
    "use", ["int early = f();", "void g(int = f());", "struct S { int n = f(); };"]
)
def test_a_call_outside_all_bodies_is_not_overlooked(use):
    tree = read(f"static int f() {{ return 1; }}\n{use}")
    assert tree.project.analysis(CallGraph).address_taken(tree.function())


def test_without_libclang_the_cure_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "s2s.parsers.cxx.tree", None)
    with pytest.raises(SourceError, match=r"s2s\[cxx\]"):
        read("void f() {}").function()
