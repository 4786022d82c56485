import pytest

import s2s
from s2s.driver.triggers import directives
from tests.support.rewriting import rewrite, write_tree

WORDS = ("workshare", "target")


@pytest.mark.parametrize(
    "text",
    [
        "  !$omp parallel workshare\n",
        "\xef\xbb\xbf!$OMP WORKSHARE\r\n",
        "\t!$omp\tworkshare",
        "!$omp parallel &\n  ! comment\n!$omp & workshare\n",
        "!$omp parallel work& ! comment\n!$omp&share\n",
        "C$OMP PARALLEL WORK\nC$OMP+SHARE\n",
        "*$OMP W O R K S H A R E\n",
        "c$omp0workshare\n",
        "C$OMP PARALLEL".ljust(68) + "WORK00000010\nC$OMP1SHARE\n",
        "#define SHARE !$omp workshare\n",
        "#pragma omp target\n",
        "  #  pragma   omp \\\r\n  target teams\n",
        "#pragma \\\n omp tar\\\nget\n",
        "#pragma /* why */ omp /* two\nlines */ target\n",
        '_Pragma("omp target enter data map(to: a)")\n',
        "#define DO(x) _Pragma(#x)\nDO(omp target)\n",
    ],
)
def test_sees_a_candidate(text):
    assert any(each.opens(WORDS) for each in directives(text))


@pytest.mark.parametrize(
    "text",
    [
        "real, target :: workshare(3)\n!$omp parallel do\n",
        "!!$omp workshare\n",
        "!$omp parallel ! no workshare\n",
        "print *, '!$omp workshare'\n",
        "// #pragma omp target\n",
        "#pragma omp parallel\nint compute_target;\n",
    ],
)
def test_passes_over_other_text(text):
    assert not any(each.holds(WORDS) for each in directives(text))


@pytest.mark.parametrize(
    "text",
    ["#pragma omp declare target\n", "!$omp end workshare\n", "!$omp parallel private(target_x)\n"],
)
def test_a_mention_opens_no_construct(text):
    [directive] = directives(text)
    assert directive.holds(WORDS)
    assert not directive.opens(WORDS)


KERNEL = """\
#include "outer.h"
void f(double *a, int n) {
%s
  for (int i = 0; i < n; i++) {
    double t[100000];
    for (int j = 0; j < 100000; j++) t[j] = j;
    a[i] = t[i];
  }
}
"""
WHOLE = "target teams distribute parallel for map(from: a[0:n])"
PRAGMA = "#define PRAGMA(x) _Pragma(#x)\n"


@pytest.mark.parametrize("named", ["src", "."])
@pytest.mark.parametrize(
    ("header", "use"),
    [
        (f'#define LOOP \\\r\n _Pragma("omp {WHOLE}")', "LOOP"),
        (f"{PRAGMA}#define OMP(x) PRAGMA(omp x)", f"OMP({WHOLE})"),
        (f"{PRAGMA}#define LOOP OMP({WHOLE})\n#define OMP(x) PRAGMA(omp x)", "LOOP"),
        (f"#define LOOP {WHOLE}", "#pragma omp LOOP"),
    ],
    ids=["whole", "argument", "nested", "name"],
)
def test_a_kernel_that_a_headers_macro_makes_gets_its_remarks(tmp_path, header, use, named):
    headers = {"inc/outer.h": '#include "deep/inner.h"\n', "inc/deep/inner.h": header + "\n"}
    write_tree(tmp_path, {**headers, "src/a.c": KERNEL % use})
    remarks = s2s.check(tmp_path / named, s2s.Options(include_dirs=(tmp_path / "inc",))).remarks
    assert {(each.path, each.line) for each in remarks} == {(str(tmp_path / "src/a.c"), 3)}
    assert "spill-private" in {each.pass_name for each in remarks}


def test_a_kernel_that_a_flags_macro_makes_gets_its_remarks():
    result = rewrite(KERNEL % "LOOP", "a.c", defines={"LOOP": f'_Pragma("omp {WHOLE}")'})
    assert "spill-private" in {each.pass_name for each in result.remarks}


@pytest.mark.parametrize(
    ("name", "use", "code"),
    [
        ("a.F90", "OMP(workshare)", "IO404"),
        ("a.F90", "OMP(parallel do private(target))", None),
        ("a.F90", "! OMP(workshare)", None),
        ("a.F90", "real, TARGET_ :: a", None),
    ],
)
def test_a_macros_directive_that_no_pass_sees_gets_a_note(name, use, code):
    header = "#define OMP(x) !$omp x\n#define SHARE !$omp workshare\n#define TARGET_ target\n"
    result = rewrite({"m.h": header, name: f'#include "m.h"\n#ifdef SHARE\n{use}\n#endif\n'})
    found = [(each.path, each.line, each.code) for each in result.remarks]
    assert found == ([(name, 3, code)] if code else [])


def test_macros_that_name_each_other_end():
    header = "#define A !$omp workshare B\n#define B A C\n#define C B\n"
    assert rewrite(f"{header}C\nend\n", "a.F90").codes == ["IO404"]
