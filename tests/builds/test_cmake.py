"""One project with all that a build may hold, configured once for each generator."""

import pytest

import s2s
from tests.support.cmake import CMakeBuild
from tests.support.rewriting import ROOT, run_s2s, write_tree
from tests.support.samples import FILL, TRANSFER
from tests.support.toolchains import call, require

TOP = """\
cmake_minimum_required(VERSION 3.20)
project(everything C Fortran)
find_package(s2s 0.1 REQUIRED)
add_compile_options(-fopenmp -g)
add_link_options(-fopenmp)
set(CMAKE_Fortran_MODULE_DIRECTORY "${CMAKE_BINARY_DIR}/modules")
include_directories("${CMAKE_Fortran_MODULE_DIRECTORY}")

add_executable(app main.F90 "c code/start.c" $<$<BOOL:ON>:wanted.f90> $<$<BOOL:OFF>:unwanted.f90>)
s2s_rewrite(app OPTIONS --min-parallel 0)
# All that follows the call counts too.
add_custom_command(OUTPUT made.f90 DEPENDS made.in VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/made.in" made.f90)
target_sources(app PRIVATE made.f90 old/fixed.f)
target_compile_definitions(app PRIVATE FLAT job=1) # `job` is a name in a shim
target_include_directories(app PRIVATE "more includes")
set_source_files_properties("c code/start.c" PROPERTIES COMPILE_DEFINITIONS FACTOR=5)
set_source_files_properties(old/fixed.f PROPERTIES COMPILE_OPTIONS -ffixed-line-length-132)
target_link_libraries(app project::fields)
add_subdirectory(library)
s2s_rewrite(project::fields PASSES workshare)
"""

LIBRARY = """\
add_library(fields STATIC fields.f90)
add_library(project::fields ALIAS fields)
install(TARGETS fields EXPORT fields DESTINATION lib)
install(EXPORT fields DESTINATION lib)
"""

MAIN = """\
program main
  use fields
  implicit none
  interface
    integer function c_part() bind(c)
    end function
  end interface
#ifdef FLAT
  real :: b(4)
#else
  real :: b(2, 2)
#endif
  real :: c(3), d(3)
  integer :: k
  !$omp parallel workshare
  a = 1.0
  b = 2.0
  !$omp end parallel workshare
  call made(c, 3)
  call wanted(d, 3)
  call fixed(k)
  print '(*(i0, 1x))', nint([sum(a), sum(b), sum(c), sum(d)]), k, c_part()
end program
"""

C_PART = """\
#include "beside.h"
#include <elsewhere.h>
int c_part(void) { return FACTOR * BESIDE * ELSEWHERE; }
"""

FIXED = f"""\
      subroutine fixed(k)
      include 'sizes.inc'
      k = {" " * 70} size
      end
"""

FILES = {
    "CMakeLists.txt": TOP,
    "s2s.toml": "exclude = []\n",
    "main.F90": MAIN,
    "made.in": FILL.replace("fill", "made"),
    "wanted.f90": FILL.replace("fill", "wanted"),
    "unwanted.f90": "not Fortran\n",
    # It lies nearer than the library's module, but is no part of the build.
    "abandoned.f90": "module fields\n  real :: a(5, 5, 5)\nend module\n",
    "c code/start.c": TRANSFER + C_PART,
    "c code/beside.h": "#define BESIDE 2\n",
    "c code/stdlib.h": "#error <stdlib.h> is not the one beside the source\n",
    "more includes/sched.h": "#error a shim must get the system's header\n",
    "more includes/elsewhere.h": "#define ELSEWHERE 3\n",
    "old/fixed.f": FIXED,
    "old/sizes.inc": "      parameter (size = 7)\n",
    "library/CMakeLists.txt": LIBRARY,
    "library/fields.f90": "module fields\n  real :: a(10)\nend module\n",
}


@pytest.fixture(scope="module", params=["ninja-newest", "make-oldest"])
def built(request, tmp_path_factory):
    top = tmp_path_factory.mktemp("cmake")
    project = CMakeBuild(write_tree(top / "my source", FILES), top / "my build", request.param)
    project.log = project.build()
    return project


@pytest.fixture
def project(built):
    """Up to date before the test; its sources are put back afterwards."""
    built.build()
    yield built
    write_tree(
        built.source, {k: v for k, v in FILES.items() if (built.source / k).read_text() != v}
    )


def edit(project, name, old, new):
    assert old in FILES[name]
    write_tree(project.source, {name: FILES[name].replace(old, new)})


def test_the_copies_are_built_with_the_flags_and_includes_of_the_originals(project):
    assert project.run("app").split() == ["10", "8", "3", "3", "7", "30"]
    assert "Warning" not in project.configured.stderr
    for name in ("main.F90", "made.f90", "wanted.f90"):
        assert "workshare" not in project.copy("app", name).read_text()
    assert f"{project.source}/main.F90:17:" in project.remarks()
    assert "s2s_issue" in project.copy("app", "start.c").read_text()  # GCC's form
    assert all((project.source / name).read_text() == text for name, text in FILES.items())


def test_a_build_prints_one_line_for_each_target(project):
    said = [line for line in project.log.splitlines() if not line.startswith(("[", "Scanning"))]
    app, fields = sorted(said)
    applied = project.remarks().count(": applied: ")
    assert app == f"s2s: app: {applied} applied, 0 missed; see {project.folder}/app.s2s/remarks.txt"
    assert fields.startswith("s2s: fields: 0 applied, 0 missed")


def test_debuggers_see_the_originals(project):
    require("readelf")
    tables = call(["readelf", "-W", "--debug-dump=rawline", "app"], project.folder).stdout
    assert f"{project.source}/c code\n" in tables
    assert f"{project.source}/old\n" in tables


def test_only_what_changed_is_compiled_again(project):
    assert "Rewriting" not in project.build()
    edit(project, "made.in", "1.0", "2.0")
    assert project.rebuild() == {"made.f90"}
    edit(project, "c code/beside.h", "2", "4")
    assert project.rebuild() == {"start.c"}
    assert project.run("app").split() == ["10", "8", "6", "3", "7", "60"]


# With Ninja, CMake misses such a change even without s2s.
@pytest.mark.parametrize("built", ["make-oldest"], indirect=True)
def test_a_fortran_include_beside_the_original_is_tracked(project):
    edit(project, "old/sizes.inc", "7", "9")
    assert project.rebuild() == {"fixed.f"}


def test_editing_a_module_of_another_target_rewrites_its_users(project):
    before = project.copy("app", "main.F90").read_text()
    edit(project, "library/fields.f90", "a(10)", "a(10, 2)")
    assert project.rebuild() == {"fields.f90", "main.F90"}
    assert project.copy("app", "main.F90").read_text() != before
    assert project.run("app").split()[0] == "20"


def test_editing_the_settings_rewrites_again(project):
    edit(project, "s2s.toml", "[]", '["wanted.f90"]')
    assert project.rebuild() == {"wanted.f90"}
    assert "workshare" in project.copy("app", "wanted.f90").read_text()


def test_compiler_errors_point_at_the_original(project):
    edit(project, "main.F90", "call fixed(k)", "k = undeclared")
    with pytest.raises(AssertionError) as failure:
        project.build()
    assert f"{project.source}/main.F90:21:" in str(failure.value)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("s2s_rewrite(nothing)", "there is no target 'nothing'"),
        ("s2s_rewrite(app workshare)", "expected PASSES or OPTIONS, not 'workshare'"),
        ("s2s_rewrite(app)\ns2s_rewrite(app)", "called twice for 'app'"),
        ("add_library(i INTERFACE)\ns2s_rewrite(i)", "'i' compiles nothing"),
        ("add_subdirectory(inner)\ns2s_rewrite(inner)", "'inner' has generated sources"),
        ("find_package(s2s 99 REQUIRED)", f"version: {s2s.__version__}"),
    ],
)
def test_misuse_is_explained(tmp_path, lines, message):
    start = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nfind_package(s2s REQUIRED)\n"
    inner = "add_custom_command(OUTPUT g.c COMMAND true)\nadd_library(inner g.c)\n"
    top = f"{start}add_executable(app a.c)\n{lines}\n"
    write_tree(tmp_path, {"CMakeLists.txt": top, "a.c": "", "inner/CMakeLists.txt": inner})
    with pytest.raises(AssertionError) as failure:
        CMakeBuild(tmp_path, tmp_path / "build")
    assert message in " ".join(str(failure.value).split())


def test_cmake_dir_holds_the_package_file(tmp_path):
    assert run_s2s("cmake-dir", cwd=tmp_path).stdout == f"{ROOT.resolve()}/s2s/cmake\n"
