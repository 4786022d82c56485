import json
import os
import subprocess

import pytest

from tests.support.rewriting import PROGRAM, read_tree, run_s2s, write_tree
from tests.support.samples import FIELDS, FILL, PLAIN, SHIFT, TRANSFER, UNCLOSED, USER
from tests.support.toolchains import call, require


def test_the_tree_is_mirrored(tmp_path):
    files = {"x/y.F90": FILL, "plain.f90": PLAIN, "Makefile": "all:\n", "data.bin": b"\0\xff"}
    source = write_tree(tmp_path / "src", {**files, ".git/config": ""})
    (source / "Makefile").chmod(0o751)
    (source / "empty").mkdir()
    before = read_tree(source)
    run_s2s("rewrite", "src", cwd=tmp_path)
    after = read_tree(tmp_path / "s2s-out")
    assert after.keys() == files.keys()
    assert [name for name in after if after[name] != before[name]] == ["x/y.F90"]
    assert (tmp_path / "s2s-out/Makefile").stat().st_mode & 0o777 == 0o751
    assert (tmp_path / "s2s-out/empty").is_dir()
    assert read_tree(source) == before


@pytest.mark.parametrize(
    ("paths", "written"),
    [
        (["p/a/x.f90"], ["x.f90"]),
        (["p/a/x.f90", "p/b"], ["a/x.f90", "b/y.f90"]),
        (["p/a", "p/a/x.f90", "p/b/../a/"], ["x.f90"]),
    ],
)
def test_paths_keep_their_places_below_their_common_parent(tmp_path, paths, written):
    write_tree(tmp_path, {"p/a/x.f90": PLAIN, "p/b/y.f90": PLAIN})
    run_s2s("rewrite", *paths, "-o", "out", cwd=tmp_path)
    assert list(read_tree(tmp_path / "out")) == written


def test_unchanged_output_is_not_touched(tmp_path):
    write_tree(tmp_path / "src", {"a.f90": FILL, "b.f90": PLAIN, "notes.txt": "x"})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    for path in (tmp_path / "out").iterdir():
        os.utime(path, (1, 1))
    write_tree(tmp_path / "src", {"b.f90": "! edited\n"})
    run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
    touched = [path.name for path in (tmp_path / "out").iterdir() if path.stat().st_mtime != 1]
    assert touched == ["b.f90"]


def test_in_place_keeps_modes_and_links_and_a_second_run_changes_nothing(tmp_path):
    write_tree(tmp_path, {"src/a.f90": FILL, "elsewhere/b.f90": SHIFT})
    (tmp_path / "src/a.f90").chmod(0o750)
    (tmp_path / "src/b.f90").symlink_to("../elsewhere/b.f90")
    run_s2s("rewrite", "src", "--in-place", cwd=tmp_path)
    assert (tmp_path / "src/a.f90").stat().st_mode & 0o777 == 0o750
    assert (tmp_path / "src/b.f90").is_symlink()
    assert all(b"workshare" not in data for data in read_tree(tmp_path).values())
    assert run_s2s("diff", "src", "--exit-code", cwd=tmp_path).stdout == ""


STEP = """\
#include "edge.h"
void edge(double *u) { EDGE; }
"""
LOOP = """\
void edge(double *u);
void run(double *u) {
  for (int step = 0; step < 10; step++) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:3000])
    for (int i = 0; i < 3000; i++) u[i] += 1;
    edge(u);
  }
}
"""


@pytest.mark.parametrize("files", [{"step.c": STEP + LOOP}, {"step.c": STEP, "loop.c": LOOP}])
def test_a_link_that_finds_other_headers_is_other_code(files, tmp_path):
    write_tree(tmp_path / "model", {**files, "edge.h": "#define EDGE\n"})
    (tmp_path / "run").mkdir()
    for name in ("step.c", "edge.h"):
        (tmp_path / "run" / name).symlink_to(f"../model/{name}")
    assert "target data" in run_s2s("diff", ".", cwd=tmp_path).stdout
    (tmp_path / "run/edge.h").unlink()
    (tmp_path / "run/edge.h").write_text("#define EDGE u[0] += u[1]\n")
    assert "target data" not in run_s2s("diff", ".", cwd=tmp_path).stdout
    assert "target data" in run_s2s("diff", ".", "--exclude", "run", cwd=tmp_path).stdout


def test_json_has_the_promised_keys(tmp_path):
    write_tree(tmp_path / "src", {"a.f90": FILL})
    done = run_s2s("rewrite", "src", "--format", "json", cwd=tmp_path)
    [remark] = json.loads(done.stdout)["remarks"]
    assert remark.pop("message")
    assert remark.pop("code").startswith("WS1")
    place = {"path": "src/a.f90", "line": 6, "column": 3}
    assert remark == {"kind": "applied", "pass": "workshare", **place}


@pytest.mark.parametrize(
    ("command", "text", "status"),
    [
        ("check", FILL, 0),
        ("check", USER, 0),
        ("check", SHIFT, 1),
        ("check", UNCLOSED, 2),
        ("rewrite", SHIFT, 0),
        ("diff", FILL, 0),
        ("diff --exit-code", FILL, 1),
        ("diff --exit-code", UNCLOSED, 2),
    ],
)
def test_exit_status(tmp_path, command, text, status):
    write_tree(tmp_path, {"a.f90": text})
    run_s2s(*command.split(), "a.f90", cwd=tmp_path, status=status)
    assert (tmp_path / "s2s-out").exists() == (command == "rewrite")


def test_the_user_is_told_to_build_the_shims(tmp_path):
    write_tree(tmp_path / "src", {"a.c": TRANSFER})
    done = run_s2s("rewrite", "src", "-o", "out", "--compiler", "gcc", "-q", cwd=tmp_path)
    [shim] = (tmp_path / "out/s2s_runtime").glob("*.c")
    assert "out/s2s_runtime" in done.stderr
    assert shim.name in done.stderr


def test_make_reruns_when_a_module_changes(tmp_path):
    require("make")
    folder = tmp_path / "my $rc #1"
    write_tree(folder, {"user.f90": USER, "fields.f90": FIELDS, "other.f90": PLAIN})
    write_tree(tmp_path, {"Makefile": "out/user.f90:\n\ttrue\ninclude user.d\n"})
    run_s2s("rewrite", folder / "user.f90", "-o", "out", "--depfile", "user.d", cwd=tmp_path)

    def is_stale():
        return subprocess.run(["make", "-q"], cwd=tmp_path).returncode == 1

    later = (tmp_path / "out/user.f90").stat().st_mtime + 1
    os.utime(folder / "other.f90", (later, later))
    assert not is_stale()
    os.utime(folder / "fields.f90", (later, later))
    assert is_stale()
    (folder / "fields.f90").unlink()
    assert is_stale()


def test_a_depfile_for_a_stamp_lists_headers(tmp_path):
    write_tree(tmp_path, {"a.c": '#include "n.h"\n' + TRANSFER, "inc/deep/n.h": ""})
    words = ("--depfile", "a.d", "--depfile-target", "stamp", "-I", "inc/deep")
    run_s2s("rewrite", "a.c", *words, cwd=tmp_path)
    rule = (tmp_path / "a.d").read_text().replace("\\\n", "").splitlines()[0].split()
    assert rule == ["stamp:", str(tmp_path / "a.c"), str(tmp_path / "inc/deep/n.h")]


def test_a_file_without_candidates_loads_no_parser(tmp_path):
    write_tree(tmp_path, {"a.f90": "!$omp parallel\n!$omp end parallel\nend\n"})
    done = call([PROGRAM[0], "-X", "importtime", *PROGRAM[1:], "rewrite", "a.f90"], tmp_path)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "s2s.driver.pipeline" in loaded
    assert not loaded & {"fparser", "lark", "pycparser", "jinja2", "rich", "multiprocessing"}
    assert not loaded & {"s2s.parsers.conditionals", "s2s.parsers.c.scanner", "s2s.driver.limits"}


@pytest.mark.parametrize("hook", ["s2s-check", "s2s-rewrite"])
def test_the_pre_commit_hooks_run(tmp_path, pytestconfig, hook):
    definition = (pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_text()
    entry = definition.partition(f"id: {hook}\n")[2].partition("entry: s2s ")[2].splitlines()[0]
    write_tree(tmp_path, {"src/a.f90": SHIFT})
    run_s2s(*entry.split(), "src/a.f90", cwd=tmp_path, status=int(hook == "s2s-check"))
    assert ((tmp_path / "src/a.f90").read_text() == SHIFT) == (hook == "s2s-check")
