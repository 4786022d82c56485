"""Whole programs, run before and after."""

import re
from pathlib import Path

import pytest

from tests.support.toolchains import FLANG, GCC, SERIAL, build, call, execute, require
from tests.support.transfers import FORMS, assert_same_behaviour, split

PROGRAMS = Path(__file__).with_name("programs")


@pytest.mark.parametrize(
    "name", ["shapes.c", "shapes.f90", "fixed.f", "counts.c", "counts.f90", "kinds.f90"]
)
def test_ordinary_code_is_split_and_behaves_as_before(tmp_path, name):
    text = (PROGRAMS / name).read_text()
    marked = len(re.findall(r"(?://|/\*|!) split\b", text))
    for result in assert_same_behaviour(text, name, tmp_path):
        missed = [f"{each.line}: {each.message}" for each in result.of_kind("missed")]
        assert len(result.of_kind("applied")) == marked, "\n".join(missed)
        assert not re.search(r"(s2s_wait|taskwait).*\n.*(s2s_wait|taskwait)", result.text(name))


@pytest.mark.parametrize("openmp", ["-fopenmp", "-Wno-unknown-pragmas"])
def test_portable_c_adds_no_warning(tmp_path, openmp):
    tree = split((PROGRAMS / "shapes.c").read_text()).write(tmp_path)
    require(GCC[0])
    assert (
        "s2s_"
        not in call([GCC[0], "-Wall", "-Wextra", openmp, "-fsyntax-only", "main.c"], tree).stderr
    )


def test_fortran_output_runs_under_flang_and_without_openmp(tmp_path):
    text = (PROGRAMS / "shapes.f90").read_text()
    portable, shim = (split(text, "main.f90", form) for form in FORMS)
    without_shim = tmp_path / "alone"
    without_shim.mkdir()
    (without_shim / "main.f90").write_text(shim.text())
    want = execute(build(SERIAL, without_shim, ["main.f90"])).stdout
    tree = portable.write(tmp_path / "portable")
    assert execute(build(FLANG, tree, ["main.f90"])).stdout.split() == want.split()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["shapes.c", "shapes.f90"])
def test_line_ends_and_encoding_do_not_matter(name, form):
    def odd(text):
        return (
            "\ufeff" + text.replace("\n", "\r\n").replace("Ordinary", "Gew\udcf6hnliche").rstrip()
        )

    text = (PROGRAMS / name).read_text()
    assert split(odd(text), name, form).text(name) == odd(split(text, name, form).text(name))


MANY = [f"a{number}" for number in range(18)]
MANY_IN_C = f"""\
#include <stdio.h>
static double {", ".join(f"{each}[9000]" for each in MANY)}, work[9000];
int main(void) {{
  {" ".join(f"{each}[0] = 1;" for each in MANY)}
#pragma omp target enter data map(to: {", ".join(MANY[:2])})
#pragma omp target enter data map(to: {", ".join(MANY[2:])})
  for (int i = 0; i < 9000; i++) work[i] = i;
  {" = ".join(f"{each}[0]" for each in MANY)} = 2;
#pragma omp target update from({", ".join(MANY)})
  printf("%g\\n", {" + ".join(f"{each}[0]" for each in MANY)});
}}
"""
MANY_IN_FORTRAN = f"""\
program many
  real(8), dimension(9000) :: {", ".join(MANY)}, work
  {"; ".join(f"{each}=1" for each in MANY)}
  !$omp target enter data map(alloc: {", ".join(MANY)})
  print *
  !$omp target update to({", ".join(MANY[:2])})
  !$omp target update to({", ".join(MANY[2:])})
  work = 1
  !$omp target update from({", ".join(MANY)})
  print *, sum({"+".join(MANY)})
end program
"""


@pytest.mark.parametrize(
    ("name", "text"), [("main.c", MANY_IN_C), ("main.f90", MANY_IN_FORTRAN)], ids=["c", "fortran"]
)
def test_copies_that_end_together_share_their_wait(tmp_path, name, text):
    portable, shim = assert_same_behaviour(text, name, tmp_path)
    assert len(portable.of_kind("applied")) == len(shim.of_kind("applied")) == 2
    assert len(re.findall("taskwait|end taskgroup", portable.text(name))) == 1
    # In C each map's own directive follows its wait; in Fortran one call takes 16.
    assert shim.text(name).count("s2s_wait") == 2
