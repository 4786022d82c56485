import json

import pytest

from tests.support.rewriting import read_tree, run_s2s, write_tree
from tests.support.samples import FIELDS, FILL, TRANSFER, USER
from tests.support.toolchains import call, require

AWKWARD = {
    "crlf.f90": FILL.replace("\n", "\r\n"),
    "latin.f90": FILL.replace("a = 1.0", "a = 1.0 ! é\f\x85").encode("latin-1"),
    "bom.f90": "\ufeff" + FILL.replace("  implicit none\n  integer :: n\n", ""),
    "no-newline.f90": FILL.rstrip(),
    "hunks.f90": FILL + "\n" * 9 + FILL.replace("fill", "f2") + FILL.replace("fill", "f3"),
    "a folder/with blanks.f90": FILL,
    'quote"tab\tback\\slash\nline.f90': FILL,
    "-dash $(x) é.f90": FILL,
    "needs-shims.c": TRANSFER,
}


def git(folder, *words):
    require("git")
    return call(["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words], folder)


@pytest.mark.parametrize("apply", ["git apply", "patch -p1 -i"])
def test_the_patch_gives_what_rewrite_gives(tmp_path, apply):
    git(tmp_path, "init")
    project = tmp_path / "below the top"
    write_tree(project / "src", AWKWARD)
    run_s2s("rewrite", "src", "-o", tmp_path / "out", "--compiler", "gcc", cwd=project)
    patch = run_s2s("diff", "src", "--compiler", "gcc", cwd=project, text=False).stdout
    assert patch.count(b"\n+++ ") > len(AWKWARD)
    (tmp_path / "s2s.patch").write_bytes(patch)
    call([*apply.split(), tmp_path / "s2s.patch"], project)
    assert read_tree(project / "src") == read_tree(tmp_path / "out")


def test_sources_elsewhere_are_named_from_their_own_folder(tmp_path):
    write_tree(tmp_path, {"src/a.f90": FILL, "here/x": ""})
    done = run_s2s("diff", "../src", cwd=tmp_path / "here")
    assert done.stdout.startswith("--- a/a.f90\n")
    assert f"the patch applies in {tmp_path / 'src'}\n" in done.stderr


def test_stat_agrees_with_git(tmp_path):
    write_tree(tmp_path, {"a.f90": FILL, "b.f90": AWKWARD["hunks.f90"]})
    patch = json.loads(run_s2s("diff", ".", "--format", "json", cwd=tmp_path).stdout)["patch"]
    (tmp_path / "patch").write_text(patch)
    ours = run_s2s("diff", ".", "--stat", cwd=tmp_path).stdout.splitlines()
    theirs = git(tmp_path, "apply", "--stat", "patch").stdout.splitlines()
    assert [line.split()[:3] for line in ours] == [line.split()[:3] for line in theirs]
    assert ours[-1] == theirs[-1]


def test_since_takes_changed_and_new_files_but_reads_all(tmp_path):
    write_tree(tmp_path / "src", {"old.f90": FIELDS + FILL, "edited.f90": USER})
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "start")
    write_tree(tmp_path / "src", {"edited.f90": USER + "\n", "new é.f90": FILL})
    done = run_s2s("diff", "src", "--since", "HEAD", "--format", "json", cwd=tmp_path)
    found = [(each["path"], each["kind"]) for each in json.loads(done.stdout)["remarks"]]
    assert found == [("src/edited.f90", "applied"), ("src/new é.f90", "applied")]
    assert "nowhere" in run_s2s("diff", "src", "--since", "nowhere", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("apply", ["git apply", "patch -p1 -i"])
@pytest.mark.parametrize(("here", "inner"), [("model", "model"), ("a/b", "a/b"), ("b/c", "c")])
def test_a_folder_named_like_the_current_one_is_patched(tmp_path, apply, here, inner):
    git(tmp_path, "init")
    files = {"x.f90": FILL, f"{inner}/x.f90": FILL, f"{inner}/y.c": TRANSFER}
    project = write_tree(tmp_path / here, files)
    run_s2s("rewrite", inner, "-o", tmp_path / "out", "--compiler", "gcc", cwd=project)
    done = run_s2s("diff", inner, "--compiler", "gcc", cwd=project)
    (tmp_path / "s2s.patch").write_text(done.stdout)
    from_top = f"the patch applies in {tmp_path}\n" in done.stderr
    assert from_top == ("/" in here)
    folder = tmp_path if from_top and apply != "git apply" else project
    call([*apply.split(), tmp_path / "s2s.patch"], folder)
    assert read_tree(project / inner) == read_tree(tmp_path / "out")
    assert (project / "x.f90").read_text() == FILL
