"""Projects that are loosely put together, but build without s2s."""

import shutil

import pytest

from tests.support.cmake import GNU, LLVM, WITH_S2S, CMakeBuild
from tests.support.rewriting import write_tree
from tests.support.toolchains import call

TOP = """\
cmake_minimum_required(VERSION 3.20)
project(habits {})
find_package(s2s REQUIRED)
"""
OPENMP = "add_compile_options(-fopenmp)\nadd_link_options(-fopenmp)\n"
PHYSICS = """\
module physics
contains
  integer function column(k)
    !$omp declare target
    integer, value :: k
    integer :: work(20000)
    work = k
    column = work(k) + work(20000)
  end function
end module
"""
KERNEL = """\
program main
  use physics
  integer :: i, out(16)
  !$omp target teams distribute parallel do map(from: out)
  do i = 1, 16
    out(i) = column(i)
  end do
  print '(i0)', out(3)
end
"""
UNIT = "use physics\nprint '(i0)', column(3)\nend\n"


def test_a_glob_may_reach_the_build_folder(tmp_path):
    lists = "file(GLOB_RECURSE all *.f90)\nadd_executable(app ${all})\ns2s_rewrite(app)\n"
    files = {"physics.f90": PHYSICS, "main.f90": KERNEL}
    write_tree(tmp_path, files | {"CMakeLists.txt": TOP.format("Fortran") + OPENMP + lists})
    CMakeBuild(tmp_path, tmp_path / "build", "make-oldest").build()
    project = CMakeBuild(tmp_path, tmp_path / "build", "make-oldest")
    assert project.rebuild() == set()
    assert project.run("app") == "6\n"


def test_no_c_compiler_gets_the_flags_of_a_fortran_target(tmp_path):
    lists = """\
add_library(physics physics.f90)
target_compile_options(physics PRIVATE -fopenmp -fopenmp-version=45)
s2s_rewrite(physics)
"""
    files = {"CMakeLists.txt": TOP.format("C Fortran") + lists, "physics.f90": PHYSICS}
    files["s2s.toml"] = 'compiler = "gcc"\n'
    tools = LLVM | {"CC": GNU["CC"]} | WITH_S2S
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build", env=tools)
    assert "physics.f90" in project.rebuild()


@pytest.mark.parametrize("is_apart", [False, True])
def test_two_targets_may_compile_one_module(tmp_path, is_apart):
    lists = TOP.format("Fortran") + OPENMP
    for name in ("app", "unit"):
        lists += f"set(CMAKE_Fortran_MODULE_DIRECTORY {name}-modules)\n" * is_apart
        lists += f"add_executable({name} physics.f90 {name}.f90)\n"
    lists += "add_dependencies(unit app)\n"  # so that they do not race
    lists += "s2s_rewrite(app OPTIONS --private-limit 4K)\n"
    files = {"CMakeLists.txt": lists, "physics.f90": PHYSICS, "app.f90": KERNEL, "unit.f90": UNIT}
    source = write_tree(tmp_path / "source", files)
    project = CMakeBuild(source, tmp_path / "build", "make-newest")
    assert ("IO302" in project.build()) != is_apart
    assert ("s2s_column" in project.copy("app", "physics.f90").read_text()) == is_apart
    write_tree(source, {"app.f90": KERNEL.replace("out(3)", "out(4)")})
    project.build()
    assert (project.run("app"), project.run("unit")) == ("8\n", "6\n")


@pytest.mark.parametrize("is_leftover", [True, False])
def test_a_module_file_beside_the_sources(tmp_path, is_leftover):
    lists = TOP.format("Fortran") + OPENMP
    lists += f"set(CMAKE_Fortran_MODULE_DIRECTORY {'modules' if is_leftover else '../source'})\n"
    lists += "add_executable(app physics.f90 app.f90)\n"
    lists += "s2s_rewrite(app OPTIONS --private-limit 4K)\n"
    files = {"CMakeLists.txt": lists, "physics.f90": PHYSICS, "app.f90": KERNEL}
    source = write_tree(tmp_path / "source", files)
    project = CMakeBuild(source, tmp_path / "build")
    call([GNU["FC"], "-fsyntax-only", "physics.f90"], source)
    assert ("IO302" in project.build()) == is_leftover
    assert project.run("app") == "6\n"


@pytest.mark.parametrize("way", ["make-oldest", "ninja-newest"])
def test_late_flags_own_variables_and_a_deleted_folder(tmp_path, way):
    lists = """\
set(files_app main.c)
add_executable(app ${files_app})
add_library(core core.c)
target_link_libraries(app core)
s2s_rewrite(core)
cmake_language(DEFER CALL set_source_files_properties core.c PROPERTIES COMPILE_DEFINITIONS N=7)
"""
    files = {
        "CMakeLists.txt": TOP.format("C") + lists,
        "core.c": "int n = N;\nvoid kernel(void) {\n#pragma omp target\n;\n}\n",
        "main.c": '#include <stdio.h>\nextern int n;\nint main(void) { printf("%d", n); }\n',
    }
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build", way)
    project.build()
    assert "Rewriting" not in project.build()
    shutil.rmtree(tmp_path / "build/core.s2s")
    project.build()
    assert project.run("app") == "7"


@pytest.mark.parametrize("way", ["make-oldest", "ninja-newest"])
def test_a_bare_name_may_mean_a_source_in_the_build_folder(tmp_path, way):
    lists = """\
configure_file(main.in main.c)
add_executable(app main.c table.c)
set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS N=n)
add_custom_command(OUTPUT table.c COMMAND cp ${CMAKE_SOURCE_DIR}/table.in table.c)
s2s_rewrite(app)
"""
    files = {
        "CMakeLists.txt": TOP.format("C") + lists,
        "table.in": "int n = 7;\n",
        "table.c": "int n = 1;\n",  # left by a build by hand
        "main.in": '#include <stdio.h>\nextern int n;\nint main(void) { printf("%d", N); }\n',
    }
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build", way)
    project.build()
    assert project.run("app") == "7"


def test_a_project_may_allow_only_targets_as_libraries(tmp_path):
    lists = """\
set(CMAKE_LINK_LIBRARIES_ONLY_TARGETS ON)
add_library(core core.c)
add_executable(app main.c)
target_link_libraries(app core)
s2s_rewrite(core)
"""
    files = {
        "CMakeLists.txt": TOP.format("C") + lists,
        "core.c": "int n = 7;\n",
        "main.c": '#include <stdio.h>\nextern int n;\nint main(void) { printf("%d", n); }\n',
    }
    project = CMakeBuild(write_tree(tmp_path, files), tmp_path / "build", "ninja-newest")
    project.build()
    assert project.run("app") == "7"


def test_a_stub_that_is_not_built_does_not_stand_for_a_library_s_module(tmp_path):
    module = "module soil\n  real :: depth{} = 3\nend module\n"
    library = write_tree(tmp_path / "library", {"soil.f90": module.format("(100, 100)")})
    lists = f"""\
add_executable(app main.f90 {library}/soil.o)
target_include_directories(app PRIVATE . {library})
s2s_rewrite(app)
"""
    main = """\
use soil
real :: a(100, 100)
!$omp parallel workshare
a = 2*depth
!$omp end parallel workshare
print '(i0)', nint(sum(a))
end
"""
    files = {"CMakeLists.txt": TOP.format("Fortran") + OPENMP + lists, "main.f90": main}
    source = write_tree(tmp_path / "source", files | {"stub.f90": module.format("")})
    call([GNU["FC"], "-c", "soil.f90"], library)
    project = CMakeBuild(source, tmp_path / "build")
    assert "1 applied" in project.build()
    assert project.run("app") == "60000\n"
