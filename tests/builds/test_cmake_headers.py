"""Under CMake, constructs in headers and included files are rewritten too."""

from textwrap import indent

import pytest

from tests.support.cmake import LLVM, WITH_S2S, CMakeBuild
from tests.support.rewriting import write_tree
from tests.support.samples import TRANSFER

LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(headers C Fortran)
find_package(s2s REQUIRED)
add_compile_options(-fopenmp -pedantic -Werror -g)
add_link_options(-fopenmp)
add_executable(app src/main.f90 src/fixed.f src/cpp.F90 src/start.c src/other.c)
target_include_directories(app PRIVATE include)
s2s_rewrite(app)
"""

MAIN = """\
program main
  implicit none
  interface
    integer function c_part() bind(c)
    end function
  end interface
  real :: a(9000)
  include 'beside.inc' ! a comment
  print '(i0)', nint(sum(a))
  call fixed(a)
  print '(i0)', nint(sum(a))
  call cpp(a)
  print '(i0)', nint(sum(a)), c_part()
end program
"""

START = """\
#include <kernels/send.h>
static double a[90000], b[90000];
int c_part(void) {
  start(a, b, 90000);
  return (int)b[INDEX];
}
"""


def workshare(value, margin=""):
    return f"!$omp parallel workshare\n{margin}a = {value}\n!$omp end parallel workshare\n"


FILES = {
    "CMakeLists.txt": LISTS,
    "src/main.f90": MAIN,
    "src/beside.inc": workshare(1),
    "src/fixed.f": indent("subroutine fixed(a)\nreal a(9000)\ninclude 'F.h'\nend\n", " " * 6),
    "include/F.h": workshare(2, " " * 6),
    "src/cpp.F90": 'subroutine cpp(a)\nreal :: a(9000)\n#include "cpp.h"\nend\n',
    "include/cpp.h": "a = 3\n",
    "src/start.c": START,
    "src/other.c": "int other;\n",
    "include/kernels/send.h": '#pragma once\n#include "index.h"\n'
    + TRANSFER.replace("void start", "static inline void start"),
    "include/kernels/index.h": "#pragma once\nenum { INDEX = 4 };\n",
}


def header_copies(project):
    return [path.read_text() for path in (project.folder / "app.s2s/include").iterdir()]


@pytest.mark.parametrize("way", ["ninja-newest", "make-oldest"])
def test_headers_are_rewritten_and_tracked(tmp_path, way):
    source = write_tree(tmp_path / "my source", FILES)
    project = CMakeBuild(source, tmp_path / "build", way)
    assert "0 missed" in project.build(), project.remarks()
    assert project.run("app").split() == ["9000", "18000", "27000", "8"]
    copies = header_copies(project)
    assert len(copies) == 3
    assert not any("workshare" in each for each in copies)
    assert (
        b"s2s_issue"
        in (project.folder / "CMakeFiles/app.dir")
        .joinpath("app.s2s/src/src/start.c.o")
        .read_bytes()
    )
    assert all((source / name).read_text() == text for name, text in FILES.items())
    assert "Rewriting" not in project.build()

    write_tree(source, {"include/F.h": workshare(5, " " * 6), "include/cpp.h": workshare(6)})
    assert project.rebuild() == {"fixed.f", "cpp.F90"}
    assert project.run("app").split() == ["9000", "45000", "54000", "8"]
    assert len(header_copies(project)) == 4

    (source / "src/beside.inc").unlink()
    changed = {"include/kernels/index.h": "enum { INDEX = 5 };\n", "include/cpp.h": "a = 7\n"}
    write_tree(source, {**changed, "src/main.f90": MAIN.replace("include 'beside.inc'", "a = 0")})
    assert project.rebuild() == {"main.f90", "cpp.F90", "start.c"}
    assert project.run("app").split() == ["0", "45000", "63000", "10"]
    assert len(header_copies(project)) == 2


C_ONLY = """\
cmake_minimum_required(VERSION 3.20)
project(headers C)
find_package(s2s REQUIRED)
add_compile_options(-fopenmp)
include_directories(include)
add_library(precompiled start.c)
target_precompile_headers(precompiled PRIVATE include/send.h)
add_library(computed computed.c)
add_library(asking asking.c)
add_library(framed framed.c)
target_include_directories(framed PRIVATE ../vendor)
add_library(app kernel.c)
foreach(target IN ITEMS precompiled computed asking framed app)
  s2s_rewrite(${target})
endforeach()
"""

DEEP = """\
#pragma once
#pragma omp declare target
static inline double deep(int k) {
  double large[50000];
  for (int i = 0; i < 50000; i++) large[i] = i + k;
  return large[k];
}
#pragma omp end declare target
"""

KERNEL = """\
#include "outer.h"
#include "deep.h"
void spill(double *x) {
#pragma omp target teams distribute parallel for map(from: x[0:64])
  for (int i = 0; i < 64; i++) x[i] = deep(i);
}
"""


def test_no_source_gets_both_versions_of_a_header(tmp_path):
    files = {
        "CMakeLists.txt": C_ONLY,
        "include/send.h": f"#pragma once\n{TRANSFER}",
        "start.c": '#include "send.h"\n',
        "computed.c": '#define NAME "send.h"\n#include NAME\n#include "send.h"\n',
        "asking.c": '#include "own/ask.h"\n#ifndef FOUND\n#error\n#endif\n',
        "own/ask.h": f'#if __has_include("site.h")\n#define FOUND\n#endif\n{TRANSFER}',
        "own/site.h": "",
        "framed.c": '#include "send.h"\n#include <frame.h>\n',
        "../vendor/frame.h": '#include "send.h"\n',
        "include/outer.h": '#include "deep.h"\n',
        "include/deep.h": DEEP,
        "kernel.c": KERNEL,
    }
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build")
    log = project.build()
    assert project.remarks().count("[IO201]") == 4
    assert project.remarks().count("the build cannot be led to a copy") == 4
    assert "s2s: app: 1 applied" in log, project.remarks()
    assert len(header_copies(project)) == 2


def test_a_file_beside_a_source_hides_no_other_of_its_name(tmp_path):
    lists = """\
cmake_minimum_required(VERSION 3.20)
project(namesakes C Fortran)
find_package(s2s REQUIRED)
add_library(app app/first.c app/second.F90 app/third.F90)
target_include_directories(app PRIVATE lib common)
s2s_rewrite(app)
"""
    files = {
        "CMakeLists.txt": lists,
        "app/first.c": '#include "lib.h"\nint size = SIZE;\n',
        "app/second.F90": '#include "lib.h"\nsubroutine second\nprint *, SIZE + 1\nend\n',
        "app/third.F90": "#include <config.h>\nsubroutine third\nprint *, SIZE + 1\nend\n",
        "app/config.h": "#error the original build never reads this file\n",
        "lib/lib.h": '#include "config.h"\n',
        "common/config.h": "#define SIZE 1\n",
    }
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build", "make-newest")
    project.build()
    write_tree(project.source, {"common/config.h": "#define SIZE 2\n"})
    assert project.rebuild() == {"first.c", "second.F90", "third.F90"}


SYSTEM = """\
cmake_minimum_required(VERSION 3.20)
project(vendors C)
find_package(s2s REQUIRED)
add_library(app start.c)
target_compile_options(app PRIVATE -fopenmp -Wall -Wextra -Werror)
target_include_directories(app SYSTEM PRIVATE third/include)
s2s_rewrite(app)
"""
CARELESS = "static int version(int unused) { return 3; }\n"


@pytest.mark.parametrize(
    "files",
    [
        {"own/send.h": f"#include <vendor.h>\n{TRANSFER}", "third/include/vendor.h": CARELESS},
        {"third/include/own/send.h": CARELESS + TRANSFER},
        {"own/send.h": f'#include "../../shared/all.h"\n{TRANSFER}', "../shared/all.h": ""},
    ],
    ids=["includes a system header", "is a system header", "includes one outside the project"],
)
def test_the_copy_of_a_header_builds_as_the_original_does(tmp_path, files):
    files = files | {"CMakeLists.txt": SYSTEM, "start.c": '#include "own/send.h"\n'}
    project = CMakeBuild(
        write_tree(tmp_path / "source", files), tmp_path / "build", env=LLVM | WITH_S2S
    )
    project.build()
    assert len(header_copies(project)) == 1, project.remarks()
