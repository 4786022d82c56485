"""C++ in a CMake project, under verify, and with compile commands."""

import json
import shlex
from pathlib import Path

import pytest

import s2s
from tests.support.cmake import CMakeBuild
from tests.support.gomp_device import gomp_device
from tests.support.rewriting import ROOT, run_s2s, write_tree
from tests.support.toolchains import CLANGXX, GXX, QUIET, call, execute, require

SHIMS = Path(s2s.__file__).parent / "runtime_shims"
STRICT = ("-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror")
UPLOADS = (ROOT / "corpus/split-transfers/uploads.cpp").read_text()
COLUMNS = """\
#pragma once
template <class T, int levels> void columns(T *out) {
#pragma omp target teams distribute parallel for map(from: out[0:8])
  for (int c = 0; c < 8; c++) {
    T work[levels];
    for (T &each : work) each = c;
    out[c] = work[c];
  }
}
"""
PROJECT = f"""\
cmake_minimum_required(VERSION 3.20)
project(only_cxx CXX)
find_package(s2s REQUIRED)
add_compile_options(-fopenmp {" ".join(STRICT)})
add_link_options(-fopenmp)
add_executable(app main.C)
s2s_rewrite(app)
"""


@pytest.mark.parametrize("compiler", [GXX[0], CLANGXX[0]])
def test_the_shims_build_as_cxx(compiler, tmp_path):
    require(compiler)
    (tmp_path / "user.cpp").write_text('#include "s2s_offload.h"\n')
    files = ["user.cpp", *SHIMS.glob("*.c")]
    command = [compiler, *STRICT, "-fopenmp", "-fsyntax-only", f"-I{SHIMS}", "-xc++", *files]
    assert call(command, tmp_path).stderr == ""


def test_a_project_without_c_gets_its_shims_and_its_headers_rewritten(tmp_path):
    use = "int few[8]; double more[8]; columns<int, 50000>(few), columns<double, 30000>(more);\n"
    main = UPLOADS.replace("int main() {\n", f'#include "columns.hpp"\nint main() {{\n{use}')
    main = main.replace("dot == 7 * n", "dot == more[7] * n && few[3] == 3")
    files = {"CMakeLists.txt": PROJECT, "main.C": main, "columns.hpp": COLUMNS}
    build = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build")
    build.build()
    assert "columns.hpp:3:1: applied" in build.remarks()
    assert "s2s_issue" in build.copy("app", "main.C").read_text()
    assert execute(build.folder / "app", 2, **gomp_device()).stdout == "ok\n"
    assert build.rebuild() == set()


def test_verify_builds_cxx_and_its_shims_for_the_cpu_device(tmp_path):
    require(GXX[0])
    write_tree(tmp_path, {"main.cpp": UPLOADS})
    words = ("--cxx", " ".join(GXX), "--device", "cpu", "--compiler", "gcc", "--format", "json")
    done = run_s2s("verify", ".", *words, "--threads", "2", "--repeat", "1", cwd=tmp_path, **QUIET)
    (trial,) = json.loads(done.stdout)["verification"]
    assert "the rewrite changes 1 file" in done.stderr
    assert trial["rewritten"]["device"]["bytes_to_device"] >= 1_600_000


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("g++-12 -std=c++17", "SP101"),
        ("clang++ -DSMALL", None),
        ("c++ -std=c++03", "IO202"),
        ("g++ -Werror=old-style-cast", "IO202"),
    ],
)
def test_a_compile_command_settles_macros_and_limits_new_code(command, code, tmp_path):
    kernel = (
        "#pragma omp target map(out[0:1])\n{\ndouble work[N];\nwork[n] = 1;\n*out = work[2];\n}"
    )
    size = "#ifdef SMALL\nconst int N = 5;\n#else\nconst int N = 50000;\n#endif"
    entry = {"directory": str(tmp_path), "file": "a.cc", "arguments": shlex.split(command)}
    text = f"{size}\nvoid f(double *out, int n) {{\n{kernel}\n}}\n"
    write_tree(tmp_path, {"a.cc": '#include "a.hh"\n', "a.hh": text})
    write_tree(tmp_path, {"compile_commands.json": json.dumps([entry])})
    remarks = s2s.check(tmp_path, s2s.Options(build_dir=tmp_path)).remarks
    assert [each.code for each in remarks if each.kind != "warning"] == ([code] if code else [])
