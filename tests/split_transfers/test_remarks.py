"""Directives that stay as they are, and why."""

import pytest

from tests.support.transfers import split

FILL = "for (int i = 0; i < n; i++) b[i] = i;"
REQUIRES = "#pragma omp requires unified"
MAPPER = "#pragma omp declare mapper"
CONCURRENT = "do concurrent (i = 1:9000)\nb(i) = a(i)\nend do\nend subroutine"
ENTER = "#pragma omp target enter data"


def c(*lines, top=""):
    body = "\n".join(lines)
    return f"""\
struct grid {{ double x[9000], y[9000]; }} grid;
double a[90000], b[90000], m[300][300], few[8];
{top}
void f(int n, int next, double *p, double *q) {{
{body}
}}
"""


def fortran(*lines):
    body = "\n".join(lines)
    return f"""\
subroutine f(a, b)
type cell
  real, allocatable :: v(:)
end type
real(8) :: a(:), b(:)
type(cell) :: cells(9000)
{body}
end subroutine
"""


def case(text, code, words, compiler=None):
    return pytest.param(text, code, words, compiler, id=f"{code}-{words}")


@pytest.mark.parametrize(
    ("text", "code", "words", "compiler"),
    [
        case(c(f"{ENTER} map(to: a)"), "ST201", "the block ends"),
        case(c(f"{ENTER} map(to: a)", "b[0] = 1;", "a[0] = 1;"), "ST201", "line 7 may write"),
        case(c(f"{ENTER} map(to: p[0:n])", FILL), "ST201", "may write or free `p[0:n]`"),
        case(c(f"{ENTER} map(to: a)", FILL.replace("< n", "< 3")), "ST201", "no host work"),
        case(c(f"{ENTER} map(to: a)", "double a[4];", FILL), "ST201", "declares `a`"),
        case(c(f"{ENTER} map(to: a) nowait", FILL), "ST202", "nowait"),
        case(c(f"{ENTER} map(to: a) depend(in: n)", FILL), "ST202", "depend"),
        case(c("int k = 4;", f"{ENTER} map(to: a[0:k])", FILL), "ST203", "only 32 bytes"),
        case(c("int k = 4; k++;", f"{ENTER} map(to: a[0:k])"), "ST201", "size of `a[0:k]`"),
        case(c(f"{ENTER} map(alloc: a)", FILL), "ST203", "copies nothing"),
        case(c(f"{ENTER} map(to: few, a[0:16])", FILL), "ST203", "only 128 bytes"),
        case(
            c("#pragma omp target data map(a)", "{", f"{ENTER} map(to: a)", FILL, "}"),
            *("ST203", "on the device already"),
        ),
        case(c(f"{ENTER} map(to: a) device(next++)", FILL), "ST204", "side effects"),
        case(c(f"{ENTER} map(close, to: a)", FILL), "ST204", "map(close, to: a)"),
        case(c(f"{ENTER} ALL", FILL, top="#define ALL map(to: a)"), "ST204", "macro"),
        case(c(f'n++; _Pragma("{ENTER[8:]} map(to: a)")', FILL), "ST204", "shares its line"),
        case(c("again:", f"{ENTER} map(to: a)", FILL), "ST204", "follows a label"),
        case(
            c("#pragma omp target update to(p[0:n]) from(q[0:n])", "while (next) next--;"),
            *("ST205", "copies back"),
        ),
        case(
            c("while (next) next--;", "#pragma omp target data map(p[0:n], q[0:n])", "{}"),
            *("ST205", "same memory"),
        ),
        case(c(FILL, "#pragma omp target data map(grid.x)", "{}"), "ST205", "inside a structure"),
        case(
            c(FILL, "#pragma omp target data map(a[0:n]) use_device_addr(a)", "n = 0;"),
            *("ST205", "may change what"),
        ),
        case(c("#pragma omp target update to(m[0:n][1:2])", FILL), "ST205", "one piece", "gcc"),
        case(c(f"{ENTER} map(to: m[1:n])", FILL), "ST205", "start inside", "gcc"),
        case(c(f"{ENTER} map(to: grid.x, grid.y)", FILL), "ST205", "other members", "gcc"),
        case(c(f"{ENTER} map(to: a)", FILL, top="int s2s_wait;"), "ST205", "s2s_wait", "gcc"),
        case(c(f"{ENTER} map(to: ALL)", FILL, top="#define ALL a[:n]"), "ST205", "hides", "gcc"),
        case(c(f"{ENTER} map(to: a)", FILL, top=f"{REQUIRES}_address"), "ST205", "requires", "gcc"),
        case(c(f"{ENTER} map(to: a)", FILL, top=f"{REQUIRES}_shared_memory"), "ST203", "requires"),
        case(c("#ifdef GPU", f"{ENTER} map(to: a)", "#endif", FILL), "ST206", "-D"),
        case(
            c(FILL, "#pragma omp target data map(a)", "{", "#undef N", "}"),
            *("ST205", "may change a macro"),
        ),
        case(c(f"{ENTER} map(to: a)", "assert(n);", top="#include <assert.h>"), "ST201", "may end"),
        case(c(f"{ENTER} map(to: a, b)"), "ST201", "overlap `a`, `b`: above"),
        case(
            fortran("#ifdef GPU", "!$omp target update to(a)", "#else", "b = 0", "#endif"),
            *("ST201", "another arm"),
        ),
        case(
            c(
                "struct { double *restrict x, *restrict y; } s = {a, m[0]};",
                "for (int i = 0; i < n; i++) s.y[i] = i;",
                f"{ENTER} map(always, to: s.x[0:n], s.y[0:n])",
            ),
            *("ST201", "move together"),
        ),
        case(c("// s2s: off", f"{ENTER} map(to: a)", FILL), "ST402", "comment"),
        case(
            fortran("integer index", "b = 0", "!$omp target data map(a)", "!$omp end target data"),
            *("ST205", "`index` is hidden"),
        ),
        case(
            c(f"{ENTER} map(to: grid, a)", FILL, top=f"{MAPPER}(struct grid g) map(g.x)"),
            *("ST204", "default mapper"),
        ),
        case(
            c(
                f"{ENTER} map(to: a)",
                "#pragma omp target\nn = grid.x[0];",
                FILL,
                top=f"{MAPPER}(struct grid g) map(g, a)",
            ),
            *("ST201", "through a mapper"),
        ),
        case(c("if (next++) {", f"{ENTER} map(to: a)", "}", FILL), "ST201", "the block starts"),
        case(
            c("if (n) {", f"{ENTER} map(to: a)", "} else n = 1;", FILL), "ST201", "the block ends"
        ),
        case(c("if (n) {", f"{ENTER} map(to: a)", "}", "n = 9000;", FILL), "ST201", "`if` or"),
        case(
            fortran("!$omp target update to(a)", "call g", "contains", "subroutine g", CONCURRENT),
            *("ST201", "do concurrent"),
        ),
        case(
            fortran("!$omp target enter data map(always, to: a)", "b = 0"),
            *("ST205", "descriptor", "gcc"),
        ),
        case(
            fortran("!$omp target enter data map(to: cells)", "b = 0"),
            *("ST205", "components", "gcc"),
        ),
        case(
            fortran("!$omp parallel", "!$omp target update to(a)", "b = 0", "!$omp end parallel"),
            *("ST205", "share the handle", "gcc"),
        ),
    ],
)
def test_is_left_alone(text, code, words, compiler):
    result = split(text, "main.f90" if text.startswith("sub") else "main.c", compiler)
    assert not result.changed
    assert any(each.code == code and words in each.message for each in result.remarks), (
        result.remarks
    )


def test_the_gcc_note_is_given_once_and_only_for_portable_output():
    files = {name: c(f"{ENTER} map(to: a)", FILL) for name in ("one.c", "two.c")}
    assert sorted(split(files).codes) == ["ST101", "ST101", "ST401"]
    assert split(files, compiler="llvm").codes == ["ST101", "ST101"]
    assert split(files, compiler="llvm").files == split(files).files


def test_hidden_directives_that_copy_nothing_in_get_no_remark():
    hidden = (
        f"// {ENTER} map(to: a)",
        f"{ENTER} map(alloc: a)",
        "#pragma omp target update from(a)",
    )
    assert not split(c("#ifdef GPU", *hidden, "#endif", FILL)).remarks


def test_a_macro_setting_brings_the_directive_into_sight():
    text = c("#ifdef GPU", f"{ENTER} map(to: a)", "#endif", FILL)
    assert split(text, compiler="llvm", defines={"GPU": "1"}).codes == ["ST101"]


def test_a_directive_with_little_to_copy_is_not_missed():
    (remark,) = split(c(f"{ENTER} map(to: few)", FILL)).remarks
    assert (remark.code, remark.kind) == ("ST203", "note")


@pytest.mark.parametrize(
    "files",
    [
        {
            "main.c": c(f"{ENTER} map(to: grid)", FILL, top='#include "mapper.h"'),
            "mapper.h": f"{MAPPER}(struct grid g) map(g.x)\n",
        },
        {
            "main.f90": "subroutine f(b)\nuse outer\nreal :: b(:)\n"
            "!$omp target update to(v)\nb = 0\nend\n",
            "outer.f90": "module outer\nuse inner\nend\n",
            "inner.f90": "module inner\ntype t\nreal :: x(90000)\nend type\ntype(t) :: v\n"
            "!$omp declare mapper(t :: w) map(w%x)\nend\n",
        },
    ],
)
def test_a_default_mapper_is_seen_in_a_header_and_through_modules(files):
    assert split(files).codes == ["ST204"]


def test_no_remark_blames_the_shim():
    first = split(c(f"{ENTER} map(to: a)", FILL), compiler="gcc").text()
    remarks = split(first, compiler="gcc").remarks
    assert remarks
    assert not any("s2s_" in each.message for each in remarks)
