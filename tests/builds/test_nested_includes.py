"""CMake keeps track of the files that Fortran's included files include in turn."""

import pytest

from tests.support.cmake import CMakeBuild
from tests.support.rewriting import write_tree

LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(nested Fortran)
find_package(s2s REQUIRED)
add_compile_options(-fopenmp)
add_link_options(-fopenmp)
add_executable(app main.f90 sizes.f90)
s2s_rewrite(app)
"""
MAIN = "real :: a(9000)\ninclude '{}step.inc'\nprint '(i0)', nint(sum(a))\nend\n"
WORKSHARE = "!$omp parallel workshare\na = 1\n!$omp end parallel workshare\n"


@pytest.mark.parametrize(
    ("way", "folder", "step"),
    [
        ("make-oldest", "", WORKSHARE),
        ("ninja-newest", "parts/", WORKSHARE),
        ("ninja-newest", "parts/", "a = 1\n"),
    ],
    ids=["beside a copy", "from the source's folder in a copy", "from the source's folder"],
)
def test_an_edit_of_the_inner_file_is_compiled(tmp_path, way, folder, step):
    inner = f"{folder}scale.inc"
    files = {
        "CMakeLists.txt": LISTS,
        "main.f90": MAIN.format(folder),
        "sizes.f90": "module sizes\ninteger, parameter :: two = 2\nend module\n",
        f"{folder}step.inc": f"{step}include '{inner}'\n",
        inner: "block\nuse sizes\na = two*a\nend block\n",
    }
    source = write_tree(tmp_path / "source", files)
    project = CMakeBuild(source, tmp_path / "build", way)
    project.build()
    assert ("applied" in project.remarks()) == (step == WORKSHARE)
    assert project.run("app").split() == ["18000"]
    write_tree(source, {inner: "a = 3*a\n"})
    project.build()
    assert project.run("app").split() == ["27000"]
