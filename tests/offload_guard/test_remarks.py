"""Each reason for leaving a region alone, or for guarding it with a clause and not a copy."""

import re

import pytest

from tests.support.rewriting import rewrite

LOOP = "#pragma omp target teams distribute parallel for"
FOR = "for (int i = 0; i < n; i++)"
DO = "!$omp target teams distribute parallel do"


def c(region, above=""):
    return {
        "main.c": f"#include <stdio.h>\n#include <omp.h>\n{above}\n"
        f"void f(double *y, double *x, int *row, double **rows, int n) {{\n{region}\n}}\n"
    }


def c_loop(clauses, statement="y[i] = 0;", above=""):
    return c(f"{LOOP} map(y[0:n]) {clauses}\n{FOR} {statement}", above)


def whole_program(before, array="a"):
    return {
        "main.c": "double a[9], b[9];\nvoid upload(double *);\n"
        f"int main(int n, char **words) {{\ndouble *q = b;\n{before}\n"
        f"{LOOP}\n{FOR} if (i == 4) {array}[i] = 0;\n}}\n"
    }


def fortran(region, declared="", module="", procedures=""):
    return {
        "main.f90": f"module m\n{module}\ncontains\n{procedures}\nsubroutine f(y, x, n)\n"
        f"real(8) :: y(n), x(n)\ninteger :: i, j\n{declared}\n{region}\nend\nend\n"
    }


def f_loop(clauses, statement="y(i) = 0", **more):
    return fortran(f"{DO} map(y) {clauses}\ndo i = 1, n\n{statement}\nend do", **more)


REFUSALS = {
    "while": ("OG201", "does not count", c_loop("", "while (y[i] > 1) y[i] /= 2;")),
    "bound in an array": (
        "OG201",
        "row[i]",
        c_loop("map(to: row[0:n])", "for (int k = 0; k < row[i]; k++) y[i]++;"),
    ),
    "index changed": ("OG201", "does not count", c_loop("", "for (int k = 0; k < n; k++) k *= 2;")),
    "bound changed": (
        "OG201",
        "`m`",
        c_loop("", "{ int m = 9; for (int k = 0; k < m; k++) m--; }"),
    ),
    "bound that may trap": (
        "OG201",
        "safe",
        c_loop("", "if (n > 5) for (int k = 0; k < 100 / (n - 5); k++) y[i]++;"),
    ),
    "goto": ("OG201", "backwards", c_loop("", "{ again: if (--y[i] > 0) goto again; }")),
    "recursion": (
        "OG201",
        "recursive",
        c_loop("", "y[i] = g(i);", "static int g(int k) { return k ? g(k - 1) + 1 : 0; }"),
    ),
    "do while": ("OG201", "does not count", f_loop("", "do while (y(i) > 1)\ny(i) = 0\nend do")),
    "conditional use": ("OG202", "`x`", c_loop("", "if (i > 3) x[i] = 0;")),
    "use after continue": ("OG202", "`x`", c_loop("", "{ if (i < 3) continue; x[i] = 0; }")),
    "use in a choice": ("OG202", "`x`", c_loop("", "y[i] = i ? x[i - 1] : 0;")),
    "use in a callee": (
        "OG202",
        "`x`",
        c_loop("", "y[i] = g(x, i);", "static double g(double *v, int k) { return v[k]; }"),
    ),
    "table of pointers": ("OG202", "many", c_loop("map(to: rows[0:n])", "y[i] = rows[i][0];")),
    "conditional Fortran use": ("OG202", "`x`", f_loop("", "if (i > 3) y(i) = x(i)")),
    "merge": ("OG202", "`x`", f_loop("", "y(i) = merge(x(i - 1), 0d0, i > 1)")),
    "many components": (
        "OG202",
        "many",
        f_loop(
            "",
            "y(i) = parts(i)%v(1)",
            module="type part\nreal, allocatable :: v(:)\nend type",
            declared="type(part) :: parts(9)",
        ),
    ),
    "equivalence": (
        "OG202",
        "equivalence",
        f_loop("", "y(i) = a(i)", declared="real :: a(9), b(9)\nequivalence (a, b)"),
    ),
    "map to": ("OG203", "x[0:n]", c_loop("map(to: x[0:n])", "x[i] = 0;")),
    "map alloc": ("OG203", "`x`", f_loop("map(alloc: x)", "x(i) = 0")),
    "map to, by a local pointer": (
        "OG203",
        "x[0:n]",
        c_loop("map(to: x[0:n])", "{ double *p = x + i; *p = 0; }"),
    ),
    "map to, by an alias": (
        "OG203",
        "x[0:n]",
        c(f"double *p = x;\n{LOOP} map(to: x[0:n])\n{FOR} p[i] = 0;"),
    ),
    "map to, in a callee": (
        "OG203",
        "`x`",
        f_loop(
            "map(to: x)",
            "call g(x(i))",
            procedures="subroutine g(v)\nreal(8) :: v\nv = 0\nend subroutine",
        ),
    ),
    "map to, by a reduction": (
        "OG203",
        "`s`",
        c(f"int s = 0;\n{LOOP} map(to: s) reduction(+: s)\n{FOR} s++;"),
    ),
    "defaultmap": ("OG203", "defaultmap", f_loop("defaultmap(to: aggregate)", "x(i) = 0")),
    "device pointer": ("OG204", "is_device_ptr", c_loop("is_device_ptr(x)", "y[i] = x[i];")),
    "unmarked device pointer": (
        "OG204",
        "omp_target_alloc",
        c(f"x = omp_target_alloc(8 * n, 0);\n{LOOP}\n{FOR} x[i] = 0;"),
    ),
    "inside use_device_ptr": (
        "OG204",
        "use_device_ptr",
        c(f"#pragma omp target data use_device_ptr(x)\n{LOOP}\n{FOR} x[i] = 0;"),
    ),
    "use_device_addr in a caller": (
        "OG204",
        "use_device_addr",
        f_loop(
            "",
            procedures="subroutine g(v)\nreal(8), target :: v(9)\n"
            "!$omp target data use_device_addr(v)\ncall f(v, v, 9)\n!$omp end target data\nend",
        ),
    ),
    "subscript that another name changes": (
        "OG202",
        "`x`",
        c(f"int *q = row;\n{LOOP}\n{FOR} {{ q[i] = 1; x[row[i]] = 0; }}"),
    ),
    "arms that use different elements": (
        "OG202",
        "`x`",
        c_loop("", "{ int k; if (i) { k = 1; x[k] = 0; } else x[k] = 0; }"),
    ),
    "team memory of hoist-shared": (
        "OG204",
        "hoist-shared",
        c_loop("", "{\nstatic int s2s_t[4];\n#pragma omp allocate(s2s_t)\ny[i] = s2s_t[0];\n}"),
    ),
    "present": ("OG204", "present", c_loop("map(present, to: x[0:n])")),
    "device global": (
        "OG204",
        "`s`",
        c_loop("", "y[i] = s;", "double s;\n#pragma omp declare target(s)"),
    ),
    "global in a callee": (
        "OG204",
        "`s`",
        c_loop("", "y[i] = g();", "double s;\nstatic double g(void) { return s; }"),
    ),
    "static in the region": ("OG204", "`s`", c_loop("", "{ static int s; y[i] = s++; }")),
    "device module variable": (
        "OG204",
        "`s`",
        f_loop("", "y(i) = s", module="real :: s\n!$omp declare target(s)"),
    ),
    "nowait": ("OG205", "nowait", c_loop("nowait")),
    "depend": ("OG205", "depend", f_loop("depend(in: x)")),
    "nowait at the end": (
        "OG205",
        "nowait",
        fortran("!$omp target\ndo i = 1, n\ny(i) = 0\nend do\n!$omp end target nowait"),
    ),
    "query": ("OG206", "omp_is_initial_device", c_loop("", "y[i] = omp_is_initial_device();")),
    "output": ("OG206", "printf", c_loop("", 'printf("%d", i);')),
    "unknown callee": ("OG206", "`g`", f_loop("", "call g(y(i))")),
    "variant": (
        "OG206",
        "variant",
        c_loop(
            "",
            "y[i] = g();",
            "int h(void) { return 1; }\n#pragma omp declare variant(h) match(construct={target})\n"
            "int g(void) { return 0; }",
        ),
    ),
    "weak callee": (
        "OG206",
        "weak",
        c_loop("", "y[i] = g();", "#pragma weak g\nint g(void) { return 0; }"),
    ),
    "stored address": ("OG206", "addresses", c_loop("map(rows[0:n])", "rows[i] = y + i;")),
    "side effect": ("OG207", "side effect", c_loop("device(n--)")),
    "unknown clause": ("OG207", "ompx_bare", c_loop("ompx_bare")),
    "default mapper": (
        "OG207",
        "`s`",
        c_loop(
            "",
            "y[i] = s.v[0];",
            "struct t { double *v; } s;\n#pragma omp declare mapper(struct t t) map(t, t.v[:1])",
        ),
    ),
    "mapper": ("OG207", "mapper", c_loop("map(mapper(own), to: x[0:n])")),
    "if, and no copy": ("OG207", "if(n > 9)", c_loop("if(n > 9) num_teams(1)")),
    "code under #if": ("OG208", "SCALE", c_loop("", "{\n#ifdef SCALE\ny[i] *= 2;\n#endif\n}")),
    "directive under #if": ("OG208", "-D", c(f"#ifdef GPU\n{LOOP}\n#endif\n{FOR} y[i] = 0;")),
    "directive from a macro": (
        "OG208",
        "macro",
        c(f"GPU\n{FOR} y[i] = 0;", '#define GPU _Pragma("omp target parallel for")'),
    ),
    "shared label": (
        "OG208",
        "label",
        fortran(f"do 1 j = 1, n\n{DO}\ndo 1 i = 1, n\ny(i) = 0\n1 continue"),
    ),
    "conditional use of a global that is mapped in part": (
        "OG202",
        "`a`",
        whole_program("#pragma omp target enter data map(to: a[4:2]) if(n > 1)"),
    ),
    "conditional use of a global that a pointer maps": (
        "OG202",
        "`a`",
        whole_program("double *p = a + 4;\n#pragma omp target enter data map(to: p[0:2]) if(n)"),
    ),
    "conditional use after a call of unseen code": ("OG202", "`a`", whole_program("upload(a);")),
    "conditional use of a pointer beside an offset section": (
        "OG202",
        "`q`",
        whole_program("#pragma omp target enter data map(to: q[4:2]) if(n > 1)", "q"),
    ),
    "clause for a _Pragma": ("OG208", "write it out", c(f'_Pragma("omp target")\n{FOR} y[i] = 0;')),
    "local that a callee maps in part": (
        "OG202",
        "`a`",
        f_loop(
            "",
            "if (i < 3) y(i) = a(i)",
            declared="real :: a(9)\ncall g(a(1:2))",
            procedures="subroutine g(v)\nreal :: v(2)\n"
            "!$omp target enter data map(to: v) if(v(1) > 0)\nend",
        ),
    ),
    "local that an alias maps in part": (
        "OG202",
        "`a`",
        c(
            "double a[9], *p = a + 4;\n#pragma omp target enter data map(to: p[0:2]) if(n)\n"
            f"{LOOP}\n{FOR} if (i == 4) a[i] = 0;"
        ),
    ),
    "name of a helper": ("OG209", "`s2s_max`", c_loop("", "y[i] = s2s_max;", "int s2s_max;")),
    "in a device function": ("OG204", "`f`", f_loop("", declared="!$omp declare target")),
    "device-only function": (
        "OG206",
        "device only",
        c_loop(
            "",
            "y[i] = g();",
            "int g(void) { return 1; }\n#pragma omp declare target to(g) device_type(nohost)",
        ),
    ),
    "turned off": ("OG401", "comment", c(f"// s2s: off\n{LOOP}\n{FOR} y[i] = 0;")),
}

CLAUSE_FORMS = {
    "one team": ("num_teams(1)", c_loop("num_teams(1)")),
    "chunks for teams": ("dist_schedule", c_loop("dist_schedule(static, 8)")),
    "a fixed share for each thread": (
        "num_threads(4)",
        c(f"#pragma omp target parallel for num_threads(4) schedule(static)\n{FOR} y[i] = 0;"),
    ),
    "a limit for inner threads": (
        "thread_limit(n)",
        c(
            f"#pragma omp target teams distribute thread_limit(n) map(y[:n])\n{FOR}\n"
            "#pragma omp parallel for\nfor (int k = 0; k < n; k++) y[i] += k;"
        ),
    ),
    "threads that count themselves": (
        "`k`",
        c_loop("num_teams(2) thread_limit(2) firstprivate(k)", "y[i] = k++;", "int k;"),
    ),
    "unknown clause on an inner directive": (
        "ompx_new",
        c(f"#pragma omp target\n#pragma omp parallel for ompx_new\n{FOR} y[i] = 0;"),
    ),
    "ordered": ("ordered", c(f"#pragma omp target parallel for ordered\n{FOR} y[i] = 0;")),
    "firstprivate write": ("`n`", c(f"{LOOP}\nfor (int i = 0; i < 9; i++) y[i] = n++;")),
    "lastprivate": ("`k`", c_loop("lastprivate(k)", "k = i;", "int k;")),
    "label": ("labels", c_loop("", "{ if (i) goto next; y[i] = 0; next:; }")),
    "index used later": (
        "`i`",
        fortran(f"{DO} simd\ndo i = 1, n\ny(i) = 0\nend do\nx(1) = i"),
    ),
    "orphaned directive": (
        "`omp for`",
        c_loop("", "g();", "void g(void) {\n#pragma omp for\nfor (int k = 0; k < 9; k++);\n}"),
    ),
    "teams that repeat the loop": (
        "each team",
        c(f"#pragma omp target teams\n#pragma omp parallel for\n{FOR} y[i] = 0;"),
    ),
    "serial loop": ("single parallel loop", c(f"#pragma omp target\n{FOR} y[i] = 0;")),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refused_region_stays_as_it_was(name):
    code, cause, files = REFUSALS[name]
    result = rewrite(files, passes="offload-guard")
    assert result.codes == [code]
    assert cause in result.remarks[0].message
    assert not result.changed


@pytest.mark.parametrize("name", CLAUSE_FORMS)
def test_a_region_that_cannot_be_copied_gets_a_clause(name):
    cause, files = CLAUSE_FORMS[name]
    result = rewrite(files, passes="offload-guard")
    assert result.codes == ["OG102"]
    assert cause in result.remarks[0].message
    assert "if(target: s2s_use_device)" in result.text()


@pytest.mark.parametrize(
    ("files", "clauses"),
    [
        (c_loop("thread_limit(64) proc_bind(close) dist_schedule(static)"), ""),
        (
            c_loop("schedule(static, n) thread_limit(n / 2)"),
            "schedule(static, n) if((n / 2) > 1)",
        ),
        (c_loop("if(n > 9) num_teams(N)", above="#define N 4"), "if((n > 9) && N > 1)"),
        (f_loop("if(teams: n > 9) num_threads(n)"), "if((n > 9) .and. n > 1)"),
        (c(f"{LOOP} simd if(n)\n{FOR} y[i] = 0;"), "simd if(parallel: n) if(simd: n)"),
    ],
)
def test_the_host_copy_keeps_what_the_loop_may_count_on(files, clauses):
    text = rewrite(files, passes="offload-guard", min_parallel=0).text()
    assert re.search(r"omp parallel (?:for|do) ?(.*)", text)[1] == clauses


def test_nothing_is_copied_under_shared_memory():
    files = c_loop("", above="#pragma omp requires unified_shared_memory")
    assert "3168), 0)) {" in " ".join(rewrite(files, passes="offload-guard").text().split())


def test_generated_names_avoid_the_users():
    result = rewrite(
        c_loop("num_threads(1)", "y[i] = s2s_use_device;", "int s2s_use_device;"),
        passes="offload-guard",
    )
    assert "int s2s_use_device_2 = " in result.text()


@pytest.mark.parametrize(
    ("section", "array", "address"),
    [("a", "a", "&a"), ("a[0:9]", "a", "&a"), ("b[2:3]", "a", "&a"), ("b[:3]", "q", "&q[0]")],
)
def test_the_start_tells_where_the_whole_program_maps_no_part(section, array, address):
    files = whole_program(f"#pragma omp target enter data map(to: {section}) if(n > 1)", array)
    assert (
        f"if (s2s_on_device({address}) || s2s_device_pays("
        in rewrite(files, passes="offload-guard").text()
    )


def test_a_subscript_that_is_read_before_any_store_finds_the_element():
    region = f"int *q = row;\n{LOOP}\n{FOR} q[i] = (int)x[row[i]];"
    assert "s2s_on_device(&x[row[0]])" in rewrite(c(region), passes="offload-guard").text()


def test_thousands_of_arrays_fit_the_limit_on_continuation_lines():
    names = [f"a{k}" for k in range(1200)]
    statements = "\n".join(f"{each}(i) = 0" for each in names)
    files = f_loop("", statements, declared="\n".join(f"real :: {each}(n)" for each in names))
    text = rewrite(files, passes="offload-guard").text()
    assert text.count("s2s_1d(") >= len(names) + 1 > text.count("s2s_on_device(") > 20
    assert not re.search(r"(?m)(?:^.*&\n){256}", text)


def test_a_reduced_section_counts_as_mapped():
    region = f"{LOOP} map(to: row[:n]) reduction(+: y[2:4])\n{FOR} y[row[i]]++;"
    assert "s2s_on_device(&y[2])" in rewrite(c(region), passes="offload-guard").text()


def test_a_region_without_a_loop_is_no_candidate():
    assert rewrite(c("#pragma omp target\ny[0] = 1;"), passes="offload-guard").codes == []
