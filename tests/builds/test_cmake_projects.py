"""Projects of other shapes: which form each gets, and how its shims are built and linked."""

import re
from pathlib import Path

import pytest

from tests.support.cmake import EVERY_WAY, GNU, LLVM, WITH_S2S, CMakeBuild
from tests.support.gomp_device import gomp_device
from tests.support.rewriting import ROOT, write_tree
from tests.support.samples import FIELDS, PLAIN, SHIFT, TRANSFER, UNCLOSED, USER
from tests.support.toolchains import call, execute, require

SEND = """\
subroutine send_NAME()
  implicit none
  real, save :: a(90000), b(90000)
  real :: total
  integer :: i
  !$omp target enter data map(alloc: a, b)
  do i = 1, 90000
    a(i) = 1
  end do
  do i = 1, 90000
    b(i) = 2
  end do
  !$omp target update to(a, b)
  !$omp target map(from: total)
  total = a(5) + b(5)
  !$omp end target
  print '(i0)', nint(total)
end subroutine
"""

FORTRAN_ONLY = """\
cmake_minimum_required(VERSION 3.20)
project(fortran_only Fortran)
find_package(s2s REQUIRED)
add_compile_options(-fopenmp -std=f2008 -pedantic -Wall -Werror -ffree-line-length-80 -Dhandle=1)
add_link_options(-fopenmp)
set(CMAKE_Fortran_MODULE_DIRECTORY modules)
add_library(first OBJECT first.f90)
add_library(second OBJECT second.f90)
add_library(archive STATIC archive.f90)
add_executable(app main.f90 $<TARGET_OBJECTS:first>)
target_link_libraries(app PRIVATE second archive)
install(TARGETS first second archive EXPORT parts OBJECTS DESTINATION lib ARCHIVE DESTINATION lib)
install(EXPORT parts DESTINATION lib)
s2s_rewrite(first)
s2s_rewrite(second)
s2s_rewrite(archive)
"""

CONSUMER = """\
cmake_minimum_required(VERSION 3.20)
project(consumer Fortran)
include(../installed/lib/parts.cmake)
add_executable(app ../source/main.f90)
target_link_libraries(app first second archive -fopenmp)
"""


@pytest.mark.parametrize("way", ["ninja-oldest", "make-newest"])
def test_strict_libraries_without_c_are_complete_when_installed(tmp_path, way):
    names = ("first", "second", "archive")
    files = {f"{name}.f90": SEND.replace("NAME", name) for name in names}
    files["main.f90"] = "".join(f"call send_{name}()\n" for name in names) + "end\n"
    source = write_tree(tmp_path / "source", {"CMakeLists.txt": FORTRAN_ONLY, **files})
    project = CMakeBuild(source, tmp_path / "build", way)
    assert "Warning" not in project.build()
    for target in names:
        assert "s2s_issue" in project.copy(target, f"{target}.f90").read_text()
    assert execute(project.folder / "app", **gomp_device()).stdout.split() == ["3"] * 3
    assert project.rebuild() == set()

    call([project.cmake, "--install", ".", "--prefix", tmp_path / "installed"], project.folder)
    write_tree(tmp_path / "consumer", {"CMakeLists.txt": CONSUMER})
    consumer = CMakeBuild(tmp_path / "consumer", tmp_path / "consumer/build", way, settings=())
    consumer.build()
    assert execute(consumer.folder / "app", **gomp_device()).stdout.split() == ["3"] * 3


def test_the_standard_is_kept_and_a_quiet_build_still_warns(tmp_path):
    lists = """\
cmake_minimum_required(VERSION 3.20)
project(old Fortran)
find_package(s2s REQUIRED)
add_library(old shift.f90)
target_compile_options(old PRIVATE -fopenmp -std=f95)
s2s_rewrite(old OPTIONS --offload)
"""
    source = write_tree(tmp_path / "source", {"CMakeLists.txt": lists, "shift.f90": SHIFT})
    project = CMakeBuild(source, tmp_path / "build")
    log = project.build()
    assert "[WS301]" in log
    assert "s2s: old: 0 applied, 1 missed" in log
    assert "[IO202]" in project.remarks()
    assert "[IO202]" not in log


@pytest.mark.parametrize("way", EVERY_WAY)
@pytest.mark.parametrize("name", ["hidden-use", "cxx20-response-file"])
def test_projects_that_trip_the_module_scanners(tmp_path, name, way):
    require("clang++-22")
    env = GNU | WITH_S2S | {"CXX": "clang++-22", "CXXFLAGS": "", "LDFLAGS": ""}
    project = CMakeBuild(Path(__file__).parent / name, tmp_path, way, env=env)
    assert "0 applied" not in project.build()
    assert project.run("p") == "ok\n"


def test_openmp_for_single_files_and_files_that_s2s_cannot_read(tmp_path):
    lists = """\
cmake_minimum_required(VERSION 3.20)
project(per_file C Fortran)
find_package(s2s REQUIRED)
set(FORM "" CACHE STRING "")
add_library(library start.c unclosed.f90)
set_source_files_properties(start.c PROPERTIES COMPILE_OPTIONS -fopenmp)
s2s_rewrite(library OPTIONS ${FORM})
"""
    files = {"CMakeLists.txt": lists, "start.c": TRANSFER, "unclosed.f90": UNCLOSED}
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build")
    assert "unclosed.f90 is compiled as it is" in project.build()
    assert "nowait" in project.copy("library", "start.c").read_text()  # which needs no shim

    call([project.cmake, "-DFORM=--compiler=gcc", "."], project.folder)
    with pytest.raises(AssertionError, match="only one is compiled with OpenMP"):
        project.build()


def test_llvm_gets_its_own_form_and_no_warning_of_shims(tmp_path):
    lists = """\
cmake_minimum_required(VERSION 3.20)
project(with_llvm C Fortran)
find_package(s2s REQUIRED)
add_library(library SHARED start.c plain.f90)
target_compile_options(library PRIVATE -fopenmp -pedantic -Werror)
s2s_rewrite(library)
"""
    files = {"CMakeLists.txt": lists, "start.c": TRANSFER, "plain.f90": PLAIN}
    source = write_tree(tmp_path / "source", files)
    project = CMakeBuild(source, tmp_path / "build", env=LLVM | WITH_S2S)
    project.build()
    assert "--compiler" not in project.remarks()  # the advice that portable output comes with
    assert "nowait" in project.copy("library", "start.c").read_text()


def test_cycles_generated_modules_and_a_language_of_one_directory(tmp_path):
    inner = """\
enable_language(Fortran)
find_package(s2s REQUIRED)
add_custom_command(OUTPUT fields.f90 VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/fields.in" fields.f90)
add_library(fields STATIC fields.f90)
add_library(one STATIC user.f90)
add_library(other STATIC plain.f90)
target_link_libraries(one other fields)
target_link_libraries(other one)
s2s_rewrite(one OPTIONS --verbose)
s2s_rewrite(other)
"""
    top = "cmake_minimum_required(VERSION 3.12)\nproject(p NONE)\nadd_subdirectory(inner)\n"
    source = write_tree(tmp_path / "source", {"CMakeLists.txt": top})
    files = {"CMakeLists.txt": inner, "fields.in": FIELDS, "user.f90": USER, "plain.f90": PLAIN}
    write_tree(source / "inner", files)
    assert "workshare: 1 applied" in CMakeBuild(source, tmp_path / "build").build()


# test_installed.py builds it in the other two ways.
@pytest.mark.parametrize("way", ["ninja-newest", "make-oldest"])
def test_the_corpus_project_uses_all_five_passes(tmp_path, way):
    project = CMakeBuild(ROOT / "corpus/cmake-project", tmp_path, way)
    project.build()
    applied = set(re.findall(r"\b(WS|ST|HS|SP|OG)1\d\d\b", project.remarks()))
    assert applied == {"WS", "ST", "HS", "SP", "OG"}
    assert project.run("column_model") == "ok\n"
    assert execute(tmp_path / "column_model", 3, **gomp_device()).stdout == "ok\n"


def test_flags_that_are_only_for_fortran_do_not_stop_the_c_shim(tmp_path):
    lists = """\
cmake_minimum_required(VERSION 3.20)
project(strict Fortran)
find_package(s2s REQUIRED)
add_executable(app send.f90)
target_compile_options(app PRIVATE
  -fopenmp -flto -Werror -Wno-compare-reals "SHELL:-x f95-cpp-input")
target_link_options(app PRIVATE -fopenmp -flto -Werror)
s2s_rewrite(app)
"""
    files = {"CMakeLists.txt": lists, "send.f90": SEND + "call send_NAME()\nend\n"}
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build", "make-newest")
    assert "s2s: app: 1 applied" in project.build()
    assert execute(project.folder / "app", **gomp_device()).stdout == "3\n"
