"""Trees and habits as people have them: leftovers of other tools, and runs from inner folders."""

import json
import os
import re

import pytest

from tests.support.cmake import CMakeBuild
from tests.support.rewriting import ROOT, read_tree, run_s2s, write_tree
from tests.support.samples import FIELDS, FILL, TRANSFER, USER
from tests.support.toolchains import GFORTRAN, call, require


def test_a_copy_that_is_replaced_is_newer_than_what_was_built_from_it(tmp_path):
    source = write_tree(tmp_path / "src", {"fill.f90": FILL, "sizes.def": "old"})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    write_tree(source, {"sizes.def": "new"})
    for path in source.iterdir():
        os.utime(path, (1000, 1000))
    built_at = 2000
    run_s2s("rewrite", "src", "-o", "out", "--exclude", "fill.f90", cwd=tmp_path)
    assert read_tree(tmp_path / "out") == read_tree(source)
    assert all(path.stat().st_mtime > built_at for path in (tmp_path / "out").iterdir())


def test_the_leftovers_of_macos_and_jupyter_are_no_sources(tmp_path):
    files = {
        "fields.f90": FIELDS,
        "user.f90": USER,
        "._user.f90": "\0\5\26\7\0\2\0\0Mac OS X",
        ".ipynb_checkpoints/fields-checkpoint.f90": FIELDS.replace("100, 100", "9"),
    }
    write_tree(tmp_path, files)
    assert "1 of 2 source files" in run_s2s("check", ".", cwd=tmp_path).stderr


def test_a_folder_that_the_settings_exclude_is_excluded_from_within(tmp_path):
    write_tree(tmp_path, {"s2s.toml": 'exclude = ["vendor"]', "lib/vendor/blas/fill.f90": FILL})
    folder = tmp_path / "lib/vendor/blas"
    run_s2s("rewrite", ".", "--in-place", cwd=folder)
    assert (folder / "fill.f90").read_text() == FILL


def test_verify_reads_a_source_as_its_compile_command_does(tmp_path):
    require(GFORTRAN[0])
    main = f"real :: a(N)\n{' ' * 140}call fill(a, N)\nif (kind(a) /= 8) stop 1\nend\n"
    flags = "-cpp -DN=9 -ffree-form -ffree-line-length-none -fdefault-real-8"
    entry = {"directory": str(tmp_path), "file": "src/main.f", "command": f"f95 {flags} src/main.f"}
    write_tree(tmp_path, {"src/main.f": FILL + main, "compile_commands.json": json.dumps([entry])})
    words = ("-p", ".", "--threads", "2", "--repeat", "1", "--fc", " ".join(GFORTRAN))
    assert "agrees" in run_s2s("verify", "src", *words, cwd=tmp_path).stdout


def test_the_command_of_a_cmake_copy_counts_for_its_original(tmp_path):
    fill = FILL.replace("a(n)", "a(SHAPE)")
    original, copy = tmp_path / "src/fill.F90", tmp_path / "build/app.s2s/src/fill.F90"
    entry = {"directory": ".", "file": str(copy), "command": f"gfortran -DSHAPE=n,n -c {copy}"}
    files = {
        "src/fill.F90": fill,
        "build/app.s2s/src/fill.F90": fill,
        "build/app.s2s/manifest.txt": f"source\t{original}\t{copy}\n",
        "build/compile_commands.json": json.dumps([entry]),
    }
    write_tree(tmp_path, files)
    patch = run_s2s("diff", "src", "-p", "build", cwd=tmp_path).stdout
    assert re.search(r"a\([:\w]+, ?\w+\) = 1.0", patch)


def test_the_copy_of_a_renamed_source_leaves_the_build(tmp_path):
    files = {"old.f90": FILL, "edited.f90": FILL, "start.c": TRANSFER, "data~": ""}
    source, out = write_tree(tmp_path / "src", files), tmp_path / "out"
    write_tree(tmp_path / "lib", {"other.f90": FILL})
    run_s2s("rewrite", "src", "-o", "out", "--compiler", "gcc", cwd=tmp_path)
    run_s2s("rewrite", "lib", "-o", "out", cwd=tmp_path)
    write_tree(out, {"edited.f90": "! mine\n"})
    before = set(read_tree(out))
    (source / "old.f90").rename(source / "new.f90")
    (source / "edited.f90").unlink()
    (source / "data~").unlink()
    done = run_s2s("rewrite", "src/new.f90", "-o", "out", cwd=tmp_path)
    assert done.stdout.count("IO301") == 1
    assert set(read_tree(out)) == before - {"old.f90"} | {"new.f90", "old.f90.~1~"}


def test_what_is_built_on_both_sides_is_not_kept_aside(tmp_path):
    built = {"model": "\x7fELF", "libmodel.a": "!<arch>\n"}
    write_tree(tmp_path / "src", {"fill.f90": FILL} | built)
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    out = write_tree(tmp_path / "out", {name: f"{text} anew" for name, text in built.items()})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    assert set(read_tree(out)) == {"fill.f90", *built}
    assert (out / "model").stat().st_mtime < (out / "fill.f90").stat().st_mtime


def test_a_cmake_cache_does_not_tie_the_copy_to_the_original(tmp_path):
    files = {"fill.f90": FILL, "build/config.h": "", "build/CMakeCache.txt": ""}
    files |= {
        "Makefile": "all:\n",
        "build/Makefile": "# CMAKE generated file: DO NOT EDIT!\n",
        "build/build.ninja": "# CMAKE generated file: DO NOT EDIT!\n",
        "build/lib/cmake_install.cmake": "# Install script for directory: /src/lib\n",
    }
    write_tree(tmp_path / "src", files)
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    assert set(read_tree(tmp_path / "out")) == {"fill.f90", "Makefile", "build/config.h"}


def test_a_leftover_module_file_does_not_replace_one_built_in_the_copy(tmp_path):
    write_tree(tmp_path / "src", {"a.f90": "module own\nend\n", "own.mod": "", "vendor.mod": "1"})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    out = write_tree(tmp_path / "out", {"own.mod": "built here"})
    write_tree(tmp_path / "src", {"own.mod": "of the original", "vendor.mod": "2"})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    assert [(out / name).read_text() for name in ("own.mod", "vendor.mod")] == ["built here", "2"]


def test_verify_tells_the_compiler_the_form_and_the_line_length(tmp_path):
    require(GFORTRAN[0])
    write_tree(tmp_path, {"main.f": f"print *, {' + '.join('1' * 40)}\nend\n"})
    words = ("--form", "free", "--line-length", "200", "--fc", " ".join(GFORTRAN))
    assert "agrees" in run_s2s("verify", ".", "--threads", "1", *words, cwd=tmp_path).stdout


USES_GRID = {"main.f90": "use dynamics\nprint *, n\nend\n"}
GRID = "module grid\n{}\ninteger :: n = 3\nend\n"
DYNAMICS = "module dynamics\nuse grid\nend\n"


@pytest.mark.parametrize(
    "files",
    [
        {"dynamics.f90": DYNAMICS, "grid.f90": GRID.format("! public because dynamics reads it")},
        {"dynamics.f90": DYNAMICS, "grid.F90": GRID.format("#if 0\nuse dynamics\n#endif")},
        {"program/dynamics.f90": DYNAMICS, "grid.f90": GRID.format("")},
        {
            "dynamics.f18": DYNAMICS,
            "grid.F77": "#define N 3\n      module grid\nC n\n      parameter (n = N)\n      end\n",
        },
    ],
    ids=["use in a comment", "use in a dead arm", "folder named program", "rare suffixes"],
)
def test_verify_builds_what_the_user_can_build(tmp_path, files):
    require(GFORTRAN[0])
    write_tree(tmp_path, USES_GRID | files)
    words = ("--threads", "1", "--repeat", "1", "--fc", " ".join(GFORTRAN))
    assert "agrees" in run_s2s("verify", ".", *words, cwd=tmp_path).stdout


@pytest.mark.parametrize("way", ["ninja-newest", "make-oldest"])
def test_the_recipe_for_sources_that_are_rewritten_already(tmp_path, way):
    recipes = re.findall(r"(?s)```cmake\n(.*?)```", (ROOT / "docs/builds.md").read_text())
    top = "cmake_minimum_required(VERSION 3.20)\nproject(kept C Fortran)\n"
    top += "add_compile_options(-fopenmp)\nadd_link_options(-fopenmp)\n"
    top += "add_executable(my_model src/main.f90)\n"
    top += next(each for each in recipes if "s2s_shims" in each)
    main = (ROOT / "corpus/split-transfers/particles.f90").read_text()
    write_tree(tmp_path, {"CMakeLists.txt": top, "src/main.f90": main})
    run_s2s("rewrite", "src", "--in-place", "--compiler", "gcc", cwd=tmp_path)
    assert "!$ use s2s_transfer" in (tmp_path / "src/main.f90").read_text()
    project = CMakeBuild(tmp_path, tmp_path / "build", way, settings=())
    project.build()
    assert project.run("my_model") == "ok\n"


def test_a_candidate_that_is_left_in_an_included_file_counts_as_found(tmp_path):
    write_tree(tmp_path, {"fill.inc": FILL})
    done = run_s2s("check", ".", cwd=tmp_path)
    assert "IO201" in done.stdout
    assert "no pass found" not in done.stderr


def test_the_old_copy_of_an_included_file_does_not_hide_the_moved_one(tmp_path):
    source = write_tree(tmp_path / "src", {"main.f90": "include 'SIZE'\nend\n", "SIZE": ""})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    (source / "SIZE").unlink()
    write_tree(source, {"include/SIZE": ""})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    assert set(read_tree(tmp_path / "out")) == {"main.f90", "include/SIZE", "SIZE.~1~"}


@pytest.mark.parametrize("way", ["ninja-oldest", "make-oldest"])
def test_a_target_that_only_gathers_objects_still_builds(tmp_path, way):
    top = "cmake_minimum_required(VERSION 3.20)\nproject(gathered C)\nfind_package(s2s REQUIRED)\n"
    top += "add_library(parts OBJECT main.c)\nadd_executable(model $<TARGET_OBJECTS:parts>)\n"
    top += "s2s_rewrite(model)\n"
    main = '#include <stdio.h>\nint main(void) { puts("ok"); }\n'
    write_tree(tmp_path, {"CMakeLists.txt": top, "main.c": main})
    project = CMakeBuild(tmp_path, tmp_path / "build", way)
    project.build()
    assert project.run("model") == "ok\n"
    assert "Rewriting" not in project.build()


@pytest.mark.parametrize(("flags", "code"), [("", "SP101"), ("-Werror", "IO202")])
def test_c_that_must_suit_cxx_gets_no_untyped_pointer(tmp_path, flags, code):
    kernel = "#pragma omp target map(out[0:1])\n{\ndouble w[50000];\nw[n] = 1;\n*out = w[2];\n}"
    entry = {"directory": ".", "file": "a.c", "command": f"gcc -Wc++-compat {flags} -c a.c"}
    write_tree(tmp_path, {"a.c": f"void f(double *out, int n) {{\n{kernel}\n}}\n"})
    write_tree(tmp_path, {"compile_commands.json": json.dumps([entry])})
    assert code in run_s2s("rewrite", "a.c", "-p", ".", "--format", "json", cwd=tmp_path).stdout


def test_check_names_the_missing_header_that_hides_a_time_loop(tmp_path):
    kernel = "#pragma omp target map(x[0:n])\nfor (int i = 0; i < n; i++) x[i] += 1;\n"
    loop = "for (int step = 0; step < 9; step++) push(n, x);"
    files = {
        "inc/md.h": "void push(int n, double *x);\n",
        "src/push.c": f'#include "md.h"\nvoid push(int n, double *x) {{\n{kernel}}}\n',
        "src/run.c": f'#include "md.h"\nvoid run(int n, double *x) {{\n{loop}\n}}\n',
    }
    write_tree(tmp_path, files)
    said = run_s2s("check", "src", cwd=tmp_path).stderr
    assert said.count('`#include "md.h"` was not found') == 1
    assert "KR101" in run_s2s("check", "src", "-I", "inc", cwd=tmp_path).stdout


def dated_in_order(folder, files):
    write_tree(folder, files)
    for date, name in enumerate(files, 1000):
        os.utime(folder / name, (date, date))


@pytest.mark.parametrize(
    ("template", "made", "text"),
    [("n.txt", "size.h", "old"), ("fill.F90", "fill.f90", FILL), ("fill.m4", "fill.f90", FILL)],
)
def test_a_generated_source_that_is_out_of_date_stays_so(tmp_path, template, made, text):
    require("make")
    rule = f"{made}: {template}\n\tcp $< $@\n"
    dated_in_order(tmp_path / "src", {"Makefile": rule, made: text, template: f"{FILL}! new\n"})
    for _ in range(2):  # the second run finds the source that Make generated
        run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
        call(["make"], tmp_path / "out")
        assert "! new" in (tmp_path / "out" / made).read_text()


def test_only_what_was_made_from_a_rewritten_source_gets_out_of_date(tmp_path):
    files = {"z.h": "", "a.h": "", "fill.f90": FILL, "fill.lo": "", "lib.a": "!<arch>\n", "ok": ""}
    dated_in_order(tmp_path / "src", files)
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    by_date = sorted(files, key=lambda name: (tmp_path / "out" / name).stat().st_mtime_ns)
    assert by_date == ["z.h", "a.h", "fill.lo", "lib.a", "ok", "fill.f90"]


def test_make_reads_a_depfile_in_folders_named_after_parameters(tmp_path):
    require("make")
    top = tmp_path / "Re=100"
    rule = "stamp:\n\ttouch $@\n-include s2s.d\n"
    dated_in_order(top, {"src/Ma=2/a.f90": FILL, "src/b.f90": FILL, "Makefile": rule, "stamp": ""})
    run_s2s("rewrite", "src", "--depfile", "s2s.d", "--depfile-target", "stamp", cwd=top)
    assert "touch" not in call(["make", "-n"], top).stdout
    (top / "src/Ma=2/a.f90").touch()
    assert "touch" in call(["make", "-n"], top).stdout


def test_the_copy_of_a_deleted_input_or_makefile_is_not_read_again(tmp_path):
    inputs, litter = ["local.mk", "restart.dat"], [".fill.f90.swp", "fill.d", "fill.o"]
    source = write_tree(tmp_path / "src", {"fill.f90": FILL} | dict.fromkeys(inputs + litter, ""))
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    for name in inputs + litter:
        (source / name).unlink()
    assert run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path).stdout.count("IO301") == 2
    assert set(read_tree(tmp_path / "out")) == {"fill.f90", *litter, *(f"{e}.~1~" for e in inputs)}


def test_a_link_to_another_file_is_newer_than_what_was_built_from_it(tmp_path):
    source = write_tree(tmp_path / "src", {"fill.f90": FILL, "big.h": "1", "small.h": "2"})
    for name in ("big.h", "small.h"):
        (source / "size.h").unlink(missing_ok=True)
        (source / "size.h").symlink_to(name)
        run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
        assert (tmp_path / "out/size.h").stat().st_mtime > 1000
        os.utime(tmp_path / "out/small.h", (1000, 1000))


def test_so_are_the_files_behind_a_link_to_another_folder(tmp_path):
    files = {"big/size.h": "1", "small/size.h": "2", "flat.h": "3", "other.h": "4"}
    source = write_tree(tmp_path / "src", {"fill.f90": FILL} | files)
    (source / "small/grid.h").symlink_to("../flat.h")
    for name in ("big", "small"):
        for copy in tmp_path.glob("out/**/*.h"):
            os.utime(copy, (1000, 1000))
        (source / "case").unlink(missing_ok=True)
        (source / "case").symlink_to(name)
        run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    new = {name for name in files if (tmp_path / "out" / name).stat().st_mtime > 1000}
    assert new == {"small/size.h", "flat.h"}


@pytest.mark.parametrize(
    ("name", "start"), [("blas.o", b"\x7fELF"), ("netcdf.mod", b"\x1f\x8b"), ("channel.mod", b"")]
)
def test_a_new_version_of_what_no_source_makes_is_new_to_make(tmp_path, name, start):
    copy = tmp_path / "out" / name
    for version in (b"1", b"2", b"3"):
        write_tree(tmp_path / "src", {"fill.f90": FILL, name: start + version})
        run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
        assert copy.read_bytes() == start + version
        assert version == b"1" or copy.stat().st_mtime > 1000
