"""The guard knows how wide a kernel is, and where its data stays."""

import re

import pytest

from s2s.driver.verify.traffic import traffic_in
from tests.support.gomp_device import TRACE, gomp_device
from tests.support.rewriting import rewrite
from tests.support.toolchains import GCC, GFORTRAN, build, execute

KERNEL = "#pragma omp target teams distribute parallel for"
SCALE = f"""\
static void scale(double *y, int n) {{
{KERNEL} map(y[0:n])
  for (int i = 0; i < n; i++) y[i] *= 2;
}}
double *u, *v;
static void upload(int n) {{
#pragma omp target enter data map(to: u[0:n])
}}
"""


@pytest.mark.parametrize(
    ("words", "compiler", "width"),
    [
        ("teams distribute parallel for simd", None, 101376),
        ("teams distribute parallel for", None, 3168),
        ("teams distribute parallel for", "llvm", 409600),
        ("teams distribute parallel for num_teams(2)", None, 16),
        ("teams distribute", None, 396),
        ("parallel for", None, 8),
        ("parallel for num_threads(1)", None, 1),
        ("parallel for simd num_threads(2)", None, 64),
    ],
)
def test_the_width_is_what_the_directive_starts(words, compiler, width):
    text = SCALE.replace("teams distribute parallel for", words)
    after = rewrite(text, "main.c", passes="offload-guard", compiler=compiler).text()
    assert re.search(rf"s2s_min\(\s*s2s_count\(n\),\s+{width}\)", after)


@pytest.mark.parametrize(
    ("calls", "code"),
    [
        ("#pragma omp target data map(u[0:n])\nscale(u, n);", "OG402"),
        ("upload(n); scale(u, n);", "OG402"),
        ("#pragma omp taskgroup\n{ upload(n); }\nscale(u, n);", "OG402"),
        ("if (n > 9) {\n#pragma omp taskgroup\n{ upload(n); }\n}\nscale(u, n);", "OG101"),
        ("#pragma omp taskgroup\n{ if (n > 9) upload(n); }\nscale(u, n);", "OG101"),
        ("upload(n); scale(u, n); scale(v, n);", "OG101"),
        ("if (n > 9) upload(n);\nscale(u, n);", "OG101"),
        ("upload(n);\n#pragma omp target exit data map(from: u[0:n])\nscale(u, n);", "OG101"),
        ("#pragma omp target data map(u[0:n]) if(n > 9)\nscale(u, n);", "OG101"),
    ],
)
def test_no_guard_where_every_caller_has_the_data_on_the_device(calls, code):
    text = f"{SCALE}void run(int n) {{\n{calls}\n}}\n"
    assert rewrite(text, "main.c", passes="offload-guard").codes == [code]


TIME_LOOPS = {
    "main.c": f"""\
#include <stdio.h>
#include <stdlib.h>
static int y[2000];
int main(void) {{
  int n = atoi(getenv("N")), steps = n / 20;
  for (int t = 0; t < steps; t++)
{KERNEL} map(tofrom: y[0:n])
    for (int i = 0; i < n; i++) y[i] += t;
  printf("%d\\n", y[1]);
}}
""",
    "main.f90": """\
implicit none
integer :: y(2000), n, t, i
character(9) :: text
call get_environment_variable("N", text)
read(text, *) n
y = 0
do t = 0, n/20 - 1
  !$omp target teams distribute parallel do map(tofrom: y)
  do i = 1, n
    y(i) = y(i) + t
  end do
end do
print "(i0)", y(1)
end
""",
}


@pytest.mark.parametrize(("name", "compiler"), [("main.c", GCC), ("main.f90", GFORTRAN)])
def test_a_time_loop_is_judged_as_a_whole(name, compiler, tmp_path):
    options = {"passes": "keep-resident,offload-guard", "min_compute": 10_000}
    result = rewrite(TIME_LOOPS[name], name, **options)
    assert "OG103" in result.codes
    assert not rewrite(result.text(), name, **options).changed
    by_profile = rewrite(TIME_LOOPS[name], name, passes=options["passes"])
    programs = [
        build((*compiler, "-Wall", "-Wshadow" if name.endswith("c") else "-std=f2008", "-Werror"),
              each.write(tmp_path / folder), [name])
        for folder, each in (("least", result), ("profile", by_profile))
    ]  # fmt: skip
    for program, n, printed, launches in (
        (programs[0], "100", "10", 0),
        (programs[0], "2000", "4950", 100),
        (programs[1], "2000", "4950", 0),
    ):
        done = execute(program, 2, N=n, **gomp_device(), **TRACE)
        assert (done.stdout.strip(), traffic_in(done.stderr).launches) == (printed, launches)
