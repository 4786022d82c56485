"""`..` after a link to a folder leads to the parent of that folder, as it does for a compiler."""

import json

import pytest

from tests.support.cmake import GNU, WITH_S2S, CMakeBuild
from tests.support.rewriting import run_s2s, write_tree
from tests.support.samples import FILL
from tests.support.toolchains import execute

RELAX = """\
#include "../config.h"
static void relax(int n, double *u, int steps) {
  for (int s = 0; s < steps; s++) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += STEP;
#ifdef FORCED
    u[7] += 1;
#endif
  }
}
"""
FILES = {
    "package/include/relax.h": RELAX,
    "package/config.h": "#define FORCED\n#define STEP 2\n",
    "config.h": "#define STEP 3\n",
    "main.c": '#include "relax.h"\ndouble u[99];\n'
    "int main(void) { relax(99, u, 5); return u[7] != 15 || u[8] != 10; }\n",
    "package/include/declare.inc": '#include "../shape.inc"\n',
    "package/shape.inc": "real :: a(n, n)\n",
    "shape.inc": "real :: a(n)\n",
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(linked C)
find_package(s2s REQUIRED)
add_executable(app main.c)
target_include_directories(app PRIVATE include)
s2s_rewrite(app PASSES use-lanes)
""",
}


@pytest.fixture
def tree(tmp_path):
    source = write_tree(tmp_path / "source", FILES)
    (source / "include").symlink_to("package/include")
    return source


def diff_of(tree, name, command):
    entry = {"directory": str(tree), "file": name, "command": f"{command} -fopenmp -c {name}"}
    write_tree(tree, {"compile_commands.json": json.dumps([entry])})
    return run_s2s("diff", name, "-p", ".", cwd=tree)


@pytest.mark.parametrize(("header", "folder"), [("include/../", "."), ("", "include/..")])
def test_c_gets_the_macros_that_the_compiler_does(tree, header, folder):
    main = RELAX.replace('"../config.h"', f"<{header}config.h>")
    write_tree(tree, {"relax.c": main})
    assert "[KR201]" in diff_of(tree, "relax.c", f"gcc -I{folder}").stderr


def test_fortran_gets_the_declaration_that_the_compiler_does(tree):
    body = FILL[FILL.index("!$omp") :]
    write_tree(tree, {"fill.F90": f'subroutine fill(a, n)\n#include "declare.inc"\n{body}'})
    assert "a(:," in diff_of(tree, "fill.F90", "gfortran -Iinclude").stdout


def test_the_copy_of_a_header_includes_what_the_original_does(tree, tmp_path):
    env = GNU | WITH_S2S | {"CFLAGS": "-fopenmp -foffload=disable"}
    project = CMakeBuild(tree, tmp_path / "build", env=env)
    project.build()
    assert "[UL101]" in project.remarks()
    execute(project.folder / "app")
