"""What is refused, what is left alone, and what the remarks say."""

import pytest

from tests.hoist_shared.programs import hoist
from tests.support.rewriting import run_s2s, write_tree

TILE = "static int tile[8];\n#pragma omp groupprivate(tile)"
SHARED = "\n#pragma omp parallel for\nfor (int i = 0; i < 8; i++) tile[i] = n;"
KERNEL = "#pragma omp target teams\nf(n);"
THREADS = "#pragma omp target teams distribute parallel for {}\nfor (int i = 0; i < 9; i++) f(i);"


def c(array=TILE, kernel=KERNEL, top="", head="int f(int n)", after=""):
    return f"""#include <omp.h>
{top}
#pragma omp declare target
{head} {{
{array}
return tile[n] = n;
}}
{after}
#pragma omp end declare target
void run(int n, int *p) {{
{kernel}
}}
"""


SAVED = "integer, save :: tile(8)\n!$omp groupprivate(tile)"
CALL = "!$omp target teams\ncall f(1)\n!$omp end target teams"


def fortran(array=SAVED, kernel=CALL, top="", body="tile(n) = n", after=""):
    return f"""module m
{top}
contains
subroutine f(n)
integer :: n
{array}
{body}
end subroutine
{after}
end module
program p
use m
{kernel}
end program
"""


C_REFUSALS = {
    "per thread": ("HS201", "own copy", c("int tile[8];" + SHARED, THREADS.format(""))),
    "per thread with the allocator": ("HS201", "own copy", c(
        "int tile[8];\n#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)",
        THREADS.format(""))),
    "run-time size": ("HS202", "run time", c("int tile[n + 9];" + SHARED)),
    "initial value": ("HS202", "initial value", c(TILE.replace(";", " = {1};"))),
    "file scope": ("HS202", "function", c("", top=TILE)),
    "recursion": ("HS203", "recursive", c("int tile[8];" + SHARED + "\nif (n) f(n - 1);")),
    "call in a macro": ("HS203", "macro", c(
        kernel="#pragma omp target\nGO(n);", top="#define GO(x) f(x)")),
    "call under #if": ("HS203", "-D", c(after="void g(void) {\n#ifdef X\nf(1);\n#endif\n}")),
    "private copy": ("HS203", "pointer", c(TILE + "\n#pragma omp parallel private(tile)\n;")),
    "task": ("HS203", "implicit", c("int tile[8];" + SHARED + "\n#pragma omp task\ntile[0] = 1;")),
    "jump": ("HS203", "jump", c(f"goto on;\n{TILE}\non:;")),
    "static pointer": ("HS203", "address", c(TILE + "\nstatic int *first = tile;")),
    "size in a macro": ("HS203", "BYTES", c(
        TILE + "\nn = BYTES;", top="#define BYTES sizeof(tile)")),
    "hidden by another": ("HS203", "hides", c(TILE + "\nn = sizeof tile; { int tile = 1; }")),
    "variadic": ("HS203", "variadic", c(head="int f(int n, ...)")),
    "old style": ("HS205", "cannot read", c(head="int f(n) int n;")),
    "pure": ("HS203", "attribute", c(head="__attribute__((pure)) int f(int n)")),
    "declare simd": ("HS203", "simd", c(head="#pragma omp declare simd\nint f(int n)")),
    "own name": ("HS203", "name", c(TILE + "\nn = __func__[0];")),
    "callback": ("HS203", "call back", c(
        kernel="#pragma omp target\n{ f(1); each(f); }", top="void each(int (*)(int));")),
    "pointer with effects": ("HS203", "repeated", c(
        kernel="#pragma omp target\n{ int (*t[])(int) = {f}; t[n++](1); }")),
    "size in an indirect call": ("HS203", "repeated", c(
        TILE + "\nint (*g)(int) = f;\nif (!n) g(sizeof tile);")),
    "host pointer": ("HS203", "indirect", c(
        kernel="int (*g)(int) = f;\n#pragma omp target\ng(1);",
        after="#pragma omp declare target enter(f) indirect")),
    "host teams": ("HS203", "host", c(kernel=f"{KERNEL}\n#pragma omp teams\nf(2);")),
    "size out of sight": ("HS203", "-D", c(
        "#ifndef N\n#define N 8\n#endif\n" + TILE.replace("8", "N"),
        top="int f(int);\nvoid early(void) {\n#pragma omp target\nf(1);\n}")),
    "host expression": ("HS204", "evaluate", c(kernel=THREADS.format("num_threads(p[0])"))),
    "default private": ("HS204", "default", c(kernel=THREADS.format("default(firstprivate)"))),
    "kernel from a macro": ("HS204", "macro", c(
        kernel="TEAMS\nf(n);", top='#define TEAMS _Pragma("omp target teams")')),
    "teams alone under #if": ("HS204", "#if", c(
        kernel="#pragma omp target\n#if 1\n#pragma omp teams\n#endif\nf(n);")),
    "two kernels for one body": ("HS204", "another arm", c(
        "int tile[8];" + SHARED,
        "#ifndef A\n#pragma omp target\n#else\n#pragma omp target teams\n#endif\n{ f(n); }")),
    "threads under #if": ("HS205", "each thread", c(
        "int tile[8];" + SHARED,
        "#pragma omp target\n{\n#ifdef A\n#pragma omp parallel\n#endif\nf(n);\n}")),
    "size in a clause": ("HS203", "pointer", c(
        TILE + "\n#pragma omp parallel num_threads(sizeof tile)\n;")),
    "request under #if": ("HS205", "-D", c(
        "static int tile[8];\n#ifdef X\n#pragma omp groupprivate(tile)\n#endif")),
    "request under #ifndef": ("HS205", "-D", c(
        "static int tile[8];\n#ifndef X\n#pragma omp groupprivate(tile)\n#endif")),
    "another kernel under #if": ("HS205", "kernel", c(
        kernel=f"{KERNEL}\n#ifdef GPU\n#pragma omp target teams\n#endif\nf(2);")),
    "only kernel under #if": ("HS205", "kernel", c(
        kernel="#ifdef GPU\n#pragma omp target teams\n#endif\nf(2);")),
    "comment at the array": ("HS401", "comment", c("// s2s: off\n" + TILE)),
    "comment at the kernel": ("HS401", "comment", c(kernel="// s2s: off hoist-shared\n" + KERNEL)),
}  # fmt: skip

PARALLEL = "!$omp parallel\ntile(n) = n\n!$omp end parallel"
FORTRAN_REFUSALS = {
    "per thread": ("HS201", "own copy", fortran(
        "integer :: tile(8)", CALL.replace("teams", "parallel"), body=PARALLEL)),
    "run-time size": ("HS202", "run time", fortran("integer :: tile(n)", body=PARALLEL)),
    "initial value": ("HS202", "initial value", fortran(SAVED.replace("8)", "8) = 0"))),
    "data": ("HS203", "data", fortran(SAVED + "\ndata tile /8*0/")),
    "equivalence": ("HS203", "equivalence", fortran(SAVED + "\nequivalence (tile, k)")),
    "entry": ("HS203", "ENTRY", fortran(body="entry g(n)\ntile(n) = n")),
    "block": ("HS203", "block", fortran("", body=f"block\n{SAVED}\ntile(n) = n\nend block")),
    "task": ("HS203", "implicit", fortran(body=PARALLEL.replace("parallel", "task"))),
    "allocatable components": ("HS203", "allocatable", fortran(
        SAVED.replace("integer", "type(t)"), top="type t\nreal, allocatable :: k\nend type",
        body="")),
    "private type": ("HS203", "public", fortran(
        SAVED.replace("integer", "type(t)"), top="type, private :: t\nreal x\nend type", body="")),
    "local type with a local size": ("HS203", "`k`", fortran(
        "parameter (k = 2)\ntype t\nreal x(k)\nend type\n" + SAVED.replace("integer", "type(t)"),
        body="")),
    "dummy procedure": ("HS203", "dummy", fortran(
        kernel=CALL.replace("f(1)", "g(f)"),
        after="subroutine g(h)\nprocedure(f) :: h\ncall h(1)\nend subroutine")),
    "binding": ("HS203", "call", fortran(
        top="type t\ncontains\nprocedure, nopass :: f\nend type",
        kernel="type(t) :: x\n" + CALL.replace("f(1)", "x%f(1)"))),
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "case"),
    [pytest.param("main.c", case, id=f"c {key}") for key, case in C_REFUSALS.items()]
    + [pytest.param("main.f90", case, id=key) for key, case in FORTRAN_REFUSALS.items()],
)
def test_refusal(name, case):
    code, word, text = case
    result = hoist(text, name)
    assert (result.codes, result.changed) == ([code], [])
    assert word in result.remarks[0].message


LEFT_ALONE = {
    "no kernel reaches it": c(kernel="f(n);\n#pragma omp target\nn++;"),
    "plain static": c("static int tile[8];" + SHARED),
    "private array": c("int tile[8];"),
    "privatised": c("int tile[8];" + SHARED.replace("for\n", "for private(tile)\n")),
    "another allocator": c(
        "static int tile[8];\n#pragma omp allocate(tile) allocator(omp_high_bw_mem_alloc)"
    ),
    "constant table": c("int tile[8]; const int t[] = {1};\n#pragma omp parallel\nn = t[0];"),
}


@pytest.mark.parametrize("text", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_no_candidate_no_remark(text):
    result = hoist(text)
    assert (result.codes, result.changed) == ([], [])


def test_a_define_settles_the_request():
    assert hoist(C_REFUSALS["request under #if"][2], defines={"X": "1"}).codes == ["HS101"]


def test_one_refused_array_does_not_stop_another():
    second = "int g(int n) {\n" + TILE + "\nreturn tile[n] = 1;\n}\n#define GO g(1)"
    result = hoist(c(after=second, kernel="#pragma omp target\n{ f(n); GO; }"))
    assert result.codes == ["HS101", "HS203"]
    assert result.text().count("groupprivate") == 1


def test_a_change_over_files_is_made_whole_or_not_at_all():
    library, _, _ = c().partition("void run")
    caller = "int f(int);\nvoid {}(int n) {{\n#pragma omp target\n{};\n}}\n"
    files = {"f.c": library, "a.c": caller.format("a", "f(n)")}
    assert hoist(files).changed == ["f.c", "a.c"]
    result = hoist(files | {"b.c": "#define GO f(1)\n" + caller.format("b", "GO")})
    assert (result.codes, result.changed) == (["HS203"], [])


def test_a_header_that_may_not_be_written_is_left_alone(tmp_path):
    library, _, _ = c(top='#include "f.h"').partition("void run")
    caller = '#include "f.h"\nvoid a(int n) {\n#pragma omp target\nf(n);\n}\n'
    write_tree(tmp_path, {"src/f.c": library, "src/a.c": caller, "lib/f.h": "int f(int n);\n"})
    run_s2s("rewrite", "src", "-Ilib", "--passes", "hoist-shared", "-o", "out", cwd=tmp_path)
    assert "int s2s_f(void *s2s_tile, int n);" in (tmp_path / "out/a.c").read_text()


def test_the_budget_counts_shared_space_once():
    other = "int g(int n) {\nfloat tile[9000];" + SHARED + "\nreturn tile[0];\n}"
    both = "#pragma omp target teams\n{ f(n); g(n); }"
    apart = c("int tile[8000];" + SHARED, both, after=other)
    assert hoist(apart).codes == ["HS101", "HS101"]
    assert "36000 bytes" in hoist(apart, team_limit=35999).of_kind("warning")[0].message
    nested = hoist(apart.replace("return tile[0]", "return f(n) + tile[0]"))
    assert "68000 bytes" in nested.of_kind("warning")[0].message
    assert "omp_pteam_mem_alloc" not in nested.text()  # it ran before, so it has to link


def test_the_budget_warning_outlives_the_rewrite():
    first = hoist(fortran(SAVED.replace("8", "20000")), "main.f90")
    assert first.codes == ["HS101", "HS301"]
    assert hoist(first.text(), "main.f90").codes == ["HS301"]


@pytest.mark.parametrize(("name", "text"), [("a.c", c()), ("a.f90", fortran())])
def test_line_ends_and_a_missing_last_one(name, text):
    clean = hoist(text, name).text()
    odd = hoist(text.rstrip("\n").replace("\n", "\r\n"), name).text()
    assert odd == clean.rstrip("\n").replace("\n", "\r\n")


def test_generated_names_avoid_the_users():
    result = hoist(c(top="int s2s_tile, s2s_f;"))
    assert "int s2s_f_2(void *s2s_tile_2, int n)" in result.text()


def test_a_size_that_the_build_chooses_stays_a_formula():
    array = "enum { M = 2 * N };\n" + TILE.replace("8", "M")
    assert "int s2s_tile[(2 * N)];" in hoist(c(array, top="#ifndef N\n#define N 8\n#endif")).text()
    top = "#ifdef BIG\ninteger, parameter :: w = 16\n#else\ninteger, parameter :: w = 8\n#endif"
    text = fortran(SAVED.replace("8", "w"), top=top).replace("use m", "use m, only: f")
    assert "use m, only: s2s_m_w => w" in hoist(text, "main.F90").text()


def test_a_fortran_macro_stays_a_macro_where_the_kernel_sees_it():
    module, _, program = fortran(SAVED.replace("8", "NB")).partition("program p")
    module, program = "#ifndef NB\n#define NB 8\n#endif\n" + module, "program p" + program
    assert "integer :: s2s_tile(NB)" in hoist(module + program, "main.F90").text()
    assert hoist({"m.F90": module, "p.f90": program}).codes == ["HS203"]


def test_the_memory_report_reads_a_hoisted_kernel(tmp_path):
    hoist(c()).write(tmp_path)
    report = run_s2s("memory", "main.c", cwd=tmp_path).stdout
    assert "team: 32 of 49152 bytes" in report
    assert "unknown callee" not in report


@pytest.mark.parametrize(
    ("clause", "code"), [("", "HS203"), ("shared(tile)", "HS101"), ("default(shared)", "HS101")]
)
def test_a_task_must_not_copy_the_new_dummy_argument(clause, code):
    text = f"""\
        subroutine fill()
        !$omp declare target
        real, save :: tile(8)
        !$omp groupprivate(tile)
        !$omp task {clause}
        tile(1) = 1
        !$omp end task
        end
        !$omp target teams
        call fill()
        !$omp end target teams
        end
        """
    assert hoist(text, "main.f90").codes == [code]
