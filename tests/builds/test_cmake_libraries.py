"""What the programs that link a library mean for its rewrite."""

import pytest

from tests.support.cmake import CMakeBuild
from tests.support.rewriting import write_tree

TOP = """\
cmake_minimum_required(VERSION 3.20)
project(hooks Fortran)
find_package(s2s REQUIRED)
add_compile_options(-fopenmp)
add_link_options(-fopenmp)
add_library(core STATIC run.f90 default.f90)
s2s_rewrite(core)
add_subdirectory(app)
"""

RUN = """\
subroutine run(q)
  real :: q(1000)
  do k = 1, 10
    call before_step(q)
    !$omp target teams distribute parallel do map(tofrom: q)
    do i = 1, 1000
      q(i) = q(i) + 1
    end do
  end do
end
"""

HOOK = "subroutine before_step(q)\n  real :: q(1000)\nend subroutine\n"
MAIN = f"interface\n{HOOK}end interface\nreal :: q(1000) = 0\ncall run(q)\nend\n"


@pytest.mark.parametrize("way", ["ninja-newest", "make-oldest"])
def test_a_routine_that_a_program_replaces_is_not_relied_on(tmp_path, way):
    files = {"CMakeLists.txt": TOP, "run.f90": RUN, "default.f90": HOOK, "app/main.f90": MAIN}
    files["app/CMakeLists.txt"] = "add_executable(app main.f90)\ntarget_link_libraries(app core)\n"
    source = write_tree(tmp_path / "src", files)
    project = CMakeBuild(source, tmp_path / "build", way)
    project.build()
    assert "target data" in project.copy("core", "run.f90").read_text()

    write_tree(source, {"app/main.f90": MAIN + HOOK.replace("end", "  q(1) = 0\nend")})
    project.build()
    assert "target data" not in project.copy("core", "run.f90").read_text()
    assert "main.f90 replaces" in project.remarks()
