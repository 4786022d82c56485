"""Trees and habits as people have them: leftovers of other tools, and runs from inner folders."""

import json
import os
import re

from tests.support.rewriting import read_tree, run_s2s, write_tree
from tests.support.samples import FIELDS, FILL, USER
from tests.support.toolchains import GFORTRAN, require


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
