"""An edit of any file that a rewrite rests on makes the build run s2s again."""

import pytest

from tests.support.cmake import CMakeBuild
from tests.support.rewriting import run_s2s, write_tree

TOP = """\
cmake_minimum_required(VERSION 3.20)
project(reruns {language})
find_package(s2s REQUIRED)
add_compile_options(-fopenmp)
add_link_options(-fopenmp)
add_library(core STATIC {library})
add_executable(app {main})
target_link_libraries(app core)
s2s_rewrite(app)
"""

STEPS = {
    "main.c": """\
void hook(double *u);
int main(void) {
  double u[1000] = {0};
  for (int step = 0; step < 6; step++) {
#pragma omp target teams distribute parallel for map(tofrom: u)
    for (int i = 0; i < 1000; i++) u[i] += 1;
    hook(u);
  }
  return u[0] < 6;
}
""",
    "lib/hook.c": '#include "forcing.h"\nvoid hook(double *u) { FORCE; }\n',
    "lib/forcing.h": "#define FORCE\n",
}

BODY = "submodule (grid) body\ncontains\nmodule procedure f\n  y = x\nend procedure\nend\n"
FIELD = {
    "grid.f90": """\
module grid
  real :: g(20000)
  interface
    elemental module function f(x) result(y)
      real, intent(in) :: x
      real :: y
    end function
  end interface
end
""",
    "body.f90": BODY,
    "main.f90": """\
program main
  use grid
  real :: b(20000) = 2
  !$omp parallel workshare
  g = f(b)
  !$omp end parallel workshare
end
""",
}


def test_a_header_of_a_library_counts(tmp_path):
    top = TOP.format(language="C", library="lib/hook.c", main="main.c")
    source = write_tree(tmp_path / "src", STEPS | {"CMakeLists.txt": top})
    project = CMakeBuild(source, tmp_path / "build", "make-oldest")
    project.build()
    assert "target data" in project.copy("app", "main.c").read_text()

    write_tree(source, {"lib/forcing.h": "#define FORCE u[0] += 1\n"})
    project.build()
    assert "target data" not in project.copy("app", "main.c").read_text()


def test_a_submodule_of_a_library_counts(tmp_path):
    top = TOP.format(language="Fortran", library="grid.f90 body.f90", main="main.f90")
    source = write_tree(tmp_path / "src", FIELD | {"CMakeLists.txt": top})
    project = CMakeBuild(source, tmp_path / "build")
    project.build()
    assert "temporary" not in project.remarks()

    write_tree(source, {"body.f90": BODY.replace("y = x", "y = x + g(1)")})
    project.build()
    assert "temporary" in project.remarks()


@pytest.mark.parametrize(
    ("files", "main", "needed"),
    [(STEPS, "main.c", "lib/forcing.h"), (FIELD, "main.f90", "body.f90")],
)
def test_the_rule_of_one_file_lists_what_its_callees_rest_on(tmp_path, files, main, needed):
    source = write_tree(tmp_path / "src", files)
    run_s2s("rewrite", source / main, "--context", source, "--depfile", "main.d", cwd=tmp_path)
    assert str(source / needed) in (tmp_path / "main.d").read_text().split()
