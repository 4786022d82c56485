"""One text that is several functions, and the forms of C++ that passes refuse or spell anew."""

import pytest

from tests.support.rewriting import rewrite, run_s2s, write_tree

KERNEL = """\
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
  for (int i = 0; i < n; i++) a[i] += 1;
"""
STEPS = f"""\
inline void steps(double *a, int n) {{
for (int t = 0; t < 9; t++) {{
{KERNEL}LOG;
}}
}}
"""


def user(name, log):
    return (
        f'#define LOG {log}\n#include "outer.hpp"\nvoid {name}(double *a) {{ steps(a, 9999); }}\n'
    )


def with_header(**users):
    files = {f"{name}.cpp": user(name, log) for name, log in users.items()}
    return rewrite({"steps.h": STEPS, "outer.hpp": '#include "steps.h"\n', **files})


def test_a_header_changes_once_for_all_that_include_it():
    result = with_header(one="", two="(void)0")
    assert (result.changed, result.codes) == (["steps.h"], ["KR101"])
    assert result.text("steps.h").count("target data") == 1


@pytest.mark.parametrize(
    ("log", "cause"), [("a[t] = 0", "need other code"), ("undeclared()", "cannot read")]
)
def test_a_header_stays_if_one_includer_disagrees(log, cause):
    result = with_header(one="", two=log)
    assert result.changed == []
    assert any(cause in each.message for each in result.remarks if each.code == "KR207")


def test_a_template_stays_if_one_instantiation_disagrees():
    text = f"""\
struct Quiet {{ static void log(double *) {{}} }};
struct Loud {{ static void log(double *a) {{ a[1] = 0; }} }};
template <class Log> {STEPS.replace("LOG", "Log::log(a)")}
void f(double *a) {{ steps<Quiet>(a, 9999); }}
"""
    assert rewrite(text, "a.cpp").changed == ["a.cpp"]
    assert rewrite(f"{text}void g(double *a) {{ steps<Loud>(a, 9999); }}\n", "a.cpp").changed == []


def test_a_source_that_is_only_ever_included_is_read_through_its_includer():
    main = 'typedef double real;\n#define LOG\n#include "steps.cpp"\n'
    result = rewrite({"steps.cpp": STEPS.replace("double", "real"), "main.cpp": main})
    assert (result.changed, result.codes) == (["steps.cpp"], ["KR101"])


def test_a_kernel_that_is_included_into_a_function_gets_a_note():
    main = 'void f(double *a, int n) {\n#include "body.inc"\n}\n'
    assert rewrite({"body.inc": KERNEL, "a.cpp": main}, passes="use-lanes").codes == ["IO405"]


def test_a_missing_header_is_named_where_it_may_hide_the_use_of_a_template():
    header = f"template <class T> void add(T *a, int n) {{\n{KERNEL}}}\n"
    main = '#include "grid.h"\n#include "add.hpp"\nvoid f(Grid &g) { add(g.a, g.n); }\n'
    [note] = rewrite({"add.hpp": header, "a.cpp": main}, passes="use-lanes").remarks
    assert note.code == "IO405"
    assert "grid.h" in note.message
    assert "nothing instantiates" not in note.message
    [note] = rewrite({"add.hpp": header, "a.cpp": main}, passes="spill-private").remarks
    assert "missing header" in note.message


def test_team_memory_in_an_unused_template_is_not_blamed_on_a_macro():
    text = "template <class T> void f() {\n  static T w[8];\n#pragma omp groupprivate(w)\n}\n"
    text += f"void g(double *a, int n) {{\n{KERNEL}}}\n"
    remarks = rewrite({"a.cpp": text}, passes="hoist-shared").remarks
    assert [each.message for each in remarks] == [
        "team memory is asked for in a template that nothing instantiates"
    ]


def test_no_jump_passes_a_new_initialisation():
    text = f"""\
void f(double *a, int n, int left) {{
  if (!n) goto out;
  while (left > 0) {{
{KERNEL}    left--;
  }}
out:;
}}
"""
    assert "  int s2s_runs;\n  s2s_runs = left > 0;\n" in rewrite(text, "a.cpp").text()


def test_the_lines_of_a_raw_string_do_not_move():
    usage = 'R"(one\n  two)"'
    kernel = KERNEL.replace("+= 1", f"+= sizeof {usage}")
    result = rewrite(f"void f(double *a, int n) {{\n{kernel}}}\n", "a.cpp", passes="offload-guard")
    assert result.text().count(usage) == 2


def test_libclang_is_loaded_only_for_a_candidate(tmp_path):
    in_c = f"void f(double *a, int n) {{\n{KERNEL}}}\n"
    write_tree(tmp_path, {"a.c": in_c, "b.cpp": "int g() { return 1; }\n"})
    imported = run_s2s("check", ".", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "pycparser" in imported
    assert "clang" not in imported


def test_a_private_member_is_not_named_outside_its_class():
    text = f"""\
class Grid {{
  double *a_;
public:
  void step(int n) {{
    double *a = a_;
{KERNEL}  }}
}};
void f(Grid &grid) {{ for (int t = 0; t < 9; t++) grid.step(9999); }}
"""
    assert rewrite(text, "a.cpp").changed == []
    assert "grid.a_" in rewrite(text.replace("class", "struct"), "a.cpp").text()


def test_no_directive_goes_on_a_loop_that_gcc_would_then_reject():
    loop = "for (int i@; i < 999; i++) a[i] = 0;"
    text = f"void f(double *a) {{\n#pragma omp target map(a[0:999])\n{loop}\n}}\n"
    for start, changed in ((" = 0", ["a.cpp"]), ("(0)", [])):
        assert rewrite(text.replace("@", start), "a.cpp", passes="use-lanes").changed == changed


BODY = "{ double w[50000]; w[c] = 1; return w[2]; }"


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (f"double f(int c) {BODY}\ndouble f(char);", "is overloaded"),
        (f"template <class T> double f(T c) {BODY}", "is a template"),
        (f'extern "C" double f(int c) {BODY}', 'extern "C"'),
        (f"namespace a {{ double f(int c) {BODY} }}\nusing a::f;", "`using`"),
        ("struct Z { int v = 1; };\nint f(int c) { Z w[50000]; return w[c].v; }", "constructed"),
    ],
)
def test_an_array_stays_where_its_function_cannot_take_it(function, cause):
    kernel = "void g(double &x) {\n#pragma omp target map(x)\nx = f(1);\n}\n"
    result = rewrite(f"{function}\n{kernel}", "a.cpp", passes="spill-private")
    assert result.changed == []
    assert cause in result.of_kind("missed")[0].message


def test_a_guard_widens_an_index_as_in_c():
    loop = "for (long i = first; i < 99; i++) a[i * step] = 0;"
    text = (
        f"void f(double *a, int first, int step) {{\n#pragma omp target parallel for\n{loop}\n}}\n"
    )
    in_c, in_cxx = (rewrite(text, name, passes="offload-guard").text() for name in ("a.c", "a.cc"))
    assert "(long)first" in in_cxx
    assert in_cxx == in_c


def test_nothing_comes_between_an_unreadable_directive_and_its_loop():
    text = """\
static double a[99999], b[99999];
void f() {
  for (int i = 0; i < 99999; i++) a[i] = 1;
#pragma omp target <junk> map(tofrom: b)
  for (int i = 0; i < 99999; i++) b[i] = 1;
#pragma omp target enter data map(to: a)
}
"""
    assert rewrite(text, "a.cpp", passes="split-transfers").codes == ["ST201"]
