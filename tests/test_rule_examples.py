"""The example of each rule draws that rule's remark, or cures it.

An example is a fragment. It goes where `@` stands in its setting: that of its code, or else the
usual one of its pass. A `...` in it is left out.
"""

import json
import shlex

import pytest

from s2s.driver.rules import all_rules
from tests.support.cmake import WITH_S2S
from tests.support.rewriting import rewrite, run_s2s, write_tree
from tests.support.samples import IN_SUBROUTINE
from tests.support.toolchains import call

RULES = all_rules()
KERNEL = "#pragma omp target teams distribute parallel for"
WORKSHARE = "!$omp parallel workshare\na = 0\n!$omp end parallel workshare"
HELPERS = """\
#include <omp.h>
double weights[8], m[100][100];
static void fill(double *v, int n) { for (int i = 0; i < n; i++) v[i] = i; }
"""
IN_FUNCTION = f"""{HELPERS}\
void example(double *restrict a, double *restrict b, double *restrict x, double *restrict y,
    double *work, int *row, int *column, int n, int first, int next, double s) {{
@
}}
"""
TILE = """\
#include <omp.h>
void step(int k) {{
{declaration}
#pragma omp parallel for
  for (int i = 0; i < 64; i++) ((double *)tile)[i] = k;
}}
{between}
void example(int n, struct {{ int width; }} *grid) {{
{kernel}
}}
"""
TEAMS = "#pragma omp target teams distribute\nfor (int i = 0; i < n; i++) step(i);"
GROUPPRIVATE = "#pragma omp groupprivate(tile)"
COLUMNS = """\
int next_count(void);
{function}
void example(double *y, int n) {{
{directive}
  for (int i = 0; i < n; i++) y[i] = {call};
}}
"""
LARGE = "double column(int seed) {\n  double work[100000];"
USE_WORK = "\n  work[7] = 1;\n  return work[7];\n}"
FORTRAN_COLUMNS = """\
module physics
contains
{routine}
  work = 1
  t = sum(work)
end subroutine
subroutine example(depth, n)
  integer :: n, i, depth(n)
{kernel}
end subroutine
end module
"""


def tile(declaration="double tile[64];", between="", kernel=TEAMS):
    return {"main.c": TILE.format(declaration=declaration, between=between, kernel=kernel)}


def columns(function=LARGE, directive=KERNEL, call="column(i)"):
    return {"main.c": COLUMNS.format(function=function + USE_WORK, directive=directive, call=call)}


def in_function(body="@"):
    return {"main.c": IN_FUNCTION.replace("@", body)}


def in_subroutine(body="@"):
    return {"main.f90": IN_SUBROUTINE.format(body)}


USUAL = {
    "WS": in_subroutine(),
    "SA": in_subroutine(),
    "IO": in_subroutine(),
    "OG": in_function(),
    "ST": in_function(),
    "UL": in_function(),
    "KR": in_function(),
    "HS": tile("@"),
    "SP": columns("@"),
}
SETTINGS = {
    "WS201": {"main.f90": "subroutine f\n@\nend\n"},
    "WS302": {"main.f90": "@\nend\n"},
    "HS201": tile(between="void uses_automatic_tile(int k) { step(k); }", kernel="@"),
    "HS202": tile("int n = k + 64;\n@"),
    "HS203": tile(between="@", kernel=TEAMS.replace("step", "STEP")),
    "HS204": tile(
        f"static double tile[64];\n{GROUPPRIVATE}", kernel="@\nfor (int i = 0; i < n; i++) step(i);"
    ),
    "HS205": tile("static double tile[64];\n@"),
    "HS301": tile(f"@\n{GROUPPRIVATE}"),
    "HS401": tile(f"@\n{GROUPPRIVATE}"),
    "SP201": {
        "main.f90": FORTRAN_COLUMNS.format(
            routine="subroutine column(depth)\n  integer :: depth\n  real :: work(depth)",
            kernel="@",
        )
    },
    "SP202": columns("@;", call="walk(i)"),
    "SP203": columns(directive="@\n#pragma omp distribute parallel for"),
    "SP204": columns("@", call="column()"),
    "SP301": {
        "main.f90": FORTRAN_COLUMNS.format(
            routine="@", kernel="!$omp target\ncall column(s)\n!$omp end target"
        )
    },
    "SP302": {
        "main.c": f"double column(int seed) {{\n  double work[400];{USE_WORK}\n"
        "void example(double *out, int n) {\n@\n}\n"
    },
    "SP401": columns(directive="@"),
    "SP402": columns(directive="@"),
    "SP403": columns("@"),
    "OG102": {"main.f90": "subroutine f(y, n)\nreal :: y(n)\n@\nend\n"},
    "OG209": in_function("double s2s_max = 1;\n@"),
    "OG401": in_function("@\nfor (int i = 0; i < n; i++) y[i] = 0;"),
    "OG402": in_subroutine("logical :: s2s_use_device\n@\ndo i = 1, n\na(i) = 0\nend do\nend if"),
    "ST201": {"main.c": "@\n}\n"},
    "ST205": in_function("for (int i = 0; i < n; i++) s += i;\n@"),
    "IO201": {
        "zero.inc": "@\n",
        "vector.f90": "subroutine f(a)\nreal :: a(:)\ninclude 'zero.inc'\nend\n",
        "matrix.f90": "subroutine g(a)\nreal :: a(:, :)\ninclude 'zero.inc'\nend\n",
    },
    "IO405": {"solver.cpp": "@\n"},
    "IO404": {"main.F90": IN_SUBROUTINE.format("@\na = 0\nOMP(end workshare)")},
}
OPTIONS = {code: {"offload": True} for code in ("WS402", "SA102", "SA402")}
OPTIONS["ST205"] = {"compiler": "gcc"}

SOLVER = IN_SUBROUTINE.format(WORKSHARE)
UPLOAD = in_function("fill(a, n);\nfill(b, n);\n#pragma omp target enter data map(to: a[0:n])")
# The files in which a command draws the remark.
DRAWN = {
    "IO402": {"solver.f90.in": SOLVER},
    "IO403": {
        "src/solver.f90": IN_SUBROUTINE.format("include 'zero.inc'"),
        "src/zero.inc": WORKSHARE,
    },
    "IO203": {
        "model/solver.f90": f"{SOLVER}subroutine other\ninclude 'size.inc'\nend\n",
        "model/size.inc": "parameter (n = 1)\n",
        "run/size.inc": "parameter (n = 2)\n",
    },
    "IO301": {"src/solver.f90": SOLVER, "out/solver.f90": "! edited\n"},
    "IO303": {"model/src/solver.f90": SOLVER, "model/build/compile_commands.json": "[]"},
    "IO501": {},
    "IO505": {"src/solver.f90": SOLVER, "read-only": ""},
}
# The files, a command that draws the remark, and what to add to the example so that it cures it.
CURED = {
    "ST401": ({"src/main.c": UPLOAD["main.c"]}, "s2s rewrite src", ""),
    "IO502": (
        {"solver.f90": SOLVER.encode("utf-16")},
        "s2s check solver.f90",
        " > plain.f90 && s2s check plain.f90",
    ),
    "IO503": (
        {"src/solver.f90": SOLVER, "src/generated_table.c": UPLOAD["main.c"].ljust(2**26 + 1)},
        "s2s rewrite src",
        "",
    ),
}
OTHERS = {"IO202", "IO302", "IO401", "IO599"}  # IO302 is in builds/test_cmake_habits.py


@pytest.mark.parametrize("code", sorted(RULES.keys() - {*DRAWN, *CURED, *OTHERS}))
def test_code_draws_the_remark(code):
    rule = RULES[code]
    example = rule.example.replace("...", "")
    files = SETTINGS.get(code, USUAL[code[:2]])
    passes = "all" if code.startswith("IO") else rule.pass_name
    files = {name: text.replace("@", example) for name, text in files.items()}
    result = rewrite(files, passes=passes, **OPTIONS.get(code, {}))
    assert code in result.codes, [(each.code, each.message) for each in result.remarks]


def said(line, folder):
    return call(["bash", "-c", f"({line}\n) 2>&1; echo status $?"], folder, **WITH_S2S).stdout


@pytest.mark.parametrize("code", DRAWN)
def test_a_command_draws_the_remark(code, tmp_path):
    line = RULES[code].example.replace(" /", " ./")
    assert f"[{code}]" in said(line, write_tree(tmp_path, DRAWN[code]))


@pytest.mark.parametrize("code", CURED)
def test_a_command_cures_the_remark(code, tmp_path):
    files, line, rest = CURED[code]
    assert f"[{code}]" in said(line, write_tree(tmp_path, files))
    after = said(RULES[code].example + rest, tmp_path)
    assert f"[{code}]" not in after
    assert after.endswith("status 0\n")


def test_a_compile_command_draws_the_remark(tmp_path):
    words = shlex.split(RULES["IO202"].example, comments=True)
    entry = {"directory": str(tmp_path), "file": "solver.f90", "arguments": words}
    write_tree(tmp_path, {"solver.f90": SOLVER, "compile_commands.json": json.dumps([entry])})
    assert "[IO202]" in run_s2s("check", "solver.f90", "-p", ".", "--offload", cwd=tmp_path).stdout


def test_without_libclang_cxx_gets_a_note_where_it_holds_a_candidate(tmp_path):
    kernel = "void f() {\n#pragma omp target\n;\n}\n"
    files = {
        "solver.cpp": f'{kernel}#include "k.hpp"\n',
        "k.hpp": kernel.replace("f()", "g()"),
        "plain.cpp": "#pragma omp declare target\nint f();\n#pragma omp end declare target\n",
        "sitecustomize.py": "import sys\nsys.modules['clang'] = None\n",
    }
    write_tree(tmp_path, files)
    for line in (RULES["IO401"].example.replace("solver.cpp", "."), "s2s memory ."):
        output = said(f"PYTHONPATH=.:$PYTHONPATH {line}", tmp_path)
        assert output.count("'s2s[cxx]'` [IO401]") == 2
        assert output.endswith("status 0\n")


def test_the_command_for_a_failed_pass_prints_a_traceback(tmp_path):
    """Python imports sitecustomize as it starts, and this one breaks the pass."""
    sabotage = "from s2s.emit.editor import Editor\nEditor.__init__ = None\n"
    write_tree(tmp_path, {"solver.f90": SOLVER, "sitecustomize.py": sabotage})
    output = said(f"PYTHONPATH=.:$PYTHONPATH {RULES['IO599'].example}", tmp_path)
    assert "[IO599]" in output
    assert "Traceback" in output
