import pytest

from s2s.analysis import program
from s2s.analysis.callgraph import CallGraph
from s2s.analysis.procedure_names import ProcedureNames
from tests.support.programs import Tree

KERNEL = "void f(void) {\n#pragma omp target\n{ %s }\n}\n"


def graph_of(files):
    tree = Tree(files)
    graph = tree.project.analysis(CallGraph)
    return tree, graph, graph.kernels(tree.unit.source)[0]


def names(functions):
    return [each.name for each in functions]


def test_a_diamond_across_files_has_callers_first():
    tree, graph, kernel = graph_of(
        {
            "a.c": "void left(void), right(void);\n" + KERNEL % "left(); right();",
            "b.c": "static void leaf(void) {} void left(void) { leaf(); }"
            "void right(void) { leaf(); }",
            "c.c": "static void leaf(void) {} void unused(void) { leaf(); }",
        }
    )
    assert names(graph.reached(kernel)) == ["left", "right", "leaf"]
    assert graph.kernels_reaching(tree.function("leaf")) == (kernel,)
    assert graph.kernels_reaching(tree.function("unused")) == ()


def test_an_indirect_call_reaches_what_is_taken_and_fits():
    tree, graph, kernel = graph_of(
        "static void fits(double *p) {} static void other(int *p) {}"
        "static void direct(double *p) {}"
        "void (*table[])(double *) = {fits}; void (*second)(int *) = &other;\n"
        + KERNEL
        % "(*table[0])(0);"
    )
    (site,) = graph.sites(kernel)
    assert (names(site.callees), site.indirect, site.kernel) == (["fits"], True, kernel)
    assert graph.callers(tree.function("fits")) == (site,)
    assert not graph.address_taken(tree.function("direct"))


def test_recursion_and_unknown_callees():
    tree, graph, kernel = graph_of(
        "#include <math.h>\nvoid g(void), absent(void);\n"
        "void h(void) { g(); } void g(void) { h(); }"
        "void top(void) { g(); }\n" + KERNEL % 'top(); absent(); sqrt(2); asm("");'
    )
    assert [graph.is_recursive(tree.function(each)) for each in ("top", "g")] == [False, True]
    assert [site.unknown for site in graph.sites(kernel)] == [False, True, True]


def test_callers_that_are_out_of_sight():
    tree, _, _ = graph_of(
        {
            "a.c": "void leaf(void) {} static void device(void) { leaf(); }\n"
            "static void both(void) { leaf(); } void host(void) { both(); }\n"
            + KERNEL
            % "device(); both(); leaf();",
            "b.c": "#ifdef X\nvoid g(void) { leaf(); }\n#endif\n",
            "c.cpp": "void h() { leaf(); }",
        }
    )
    leaf = tree.function("leaf")
    assert [each.path.name for each in tree.program.unseen_mentions(leaf)] == ["b.c", "c.cpp"]


def test_calls_cross_languages():
    _, graph, kernel = graph_of(
        {
            "a.f90": """
                program main
                  use m, only: renamed => middle
                  !$omp target
                  call renamed()
                  !$omp end target
                end program
                """,
            "m.f90": """
                module m
                  interface
                    subroutine in_c() bind(c, name="Leaf")
                    end subroutine
                  end interface
                contains
                  subroutine middle()
                    call in_c()
                  end subroutine
                end module
                """,
            "b.c": "void last_(void); void Leaf(void) { last_(); }",
            "last.f90": "subroutine last()\nend subroutine\n",
        }
    )
    assert names(graph.reached(kernel)) == ["middle", "Leaf", "last"]


def test_two_programs_in_one_tree_stay_apart():
    tree, graph, kernel = graph_of(
        {
            "a.c": "void g(void); int main(void) {}\n" + KERNEL % "g();",
            "b.c": "void g(void) {} int main(void) {}",
            "library.c": "void g(void) {}",
        }
    )
    assert [each.span.path.name for each in graph.reached(kernel)] == ["library.c"]
    assert graph.callers(tree.function("g")) == ()


def test_other_programs_are_not_read(monkeypatch):
    main = "int main(void) {}\n"
    files = {
        "a.c": f"void g(void), (*p)(void);\n{main}" + KERNEL % "g(); p();",
        "other.c": f"void g(void) {{}}\n{main}",
        "self-test.c": f"void g(void) {{}}\n#ifdef TEST\n{main}#endif\n/*\n{main}*/\n",
    }
    read, build = [], program._build
    monkeypatch.setattr(program, "_build", lambda s, p: read.append(s.path.name) or build(s, p))
    _, graph, kernel = graph_of(files)
    assert [each.span.path.name for each in graph.reached(kernel)] == ["self-test.c"]
    assert read == ["a.c", "self-test.c"]


@pytest.mark.parametrize(
    ("listing", "is_bound"),
    [
        ("type t; contains; procedure, nopass :: go => f; end type", True),
        ("interface go\nmodule procedure f\nend interface", False),
    ],
)
def test_a_binding_is_told_from_a_generic(listing, is_bound):
    text = f"module m\n{listing}\ncontains\nsubroutine f()\nend subroutine\nend module\n"
    tree = Tree({"a.f90": text.encode()})
    assert tree.project.analysis(ProcedureNames).may_be_bound(tree.function("f")) == is_bound
