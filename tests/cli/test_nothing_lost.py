"""Whatever -o names, no file that s2s did not write is lost, and the mirror is faithful."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import s2s
from s2s.cli import main
from tests.support.rewriting import read_tree, write_tree
from tests.support.samples import FILL, PLAIN, TRANSFER

MINE = b"! the only copy\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = write_tree(tmp_path / "project", {"src/a.f90": FILL, "src/Makefile": "inner:\n"})
    monkeypatch.chdir(folder)
    return folder


def run(words):
    return main(["rewrite", "-q", *words.split()])


def forget(project):
    """As for a folder from a release that kept no record."""
    shutil.rmtree(project.parent / "cache/s2s/written")


def kept(result):
    return [each.path for each in result.remarks if each.code == "IO301"]


@pytest.mark.parametrize(
    ("words", "mine"),
    [
        ("src -o .", "Makefile"),
        ("src -o here", "Makefile"),
        ("src/a.f90 -o .", "a.f90"),
        ("src -o lib --context lib", "lib/a.f90"),
        ("src -o lib --context here/lib/a.f90", "lib/a.f90"),
        ("src -o lib -I lib", "lib/a.f90"),
        ("src -o .", "src/src"),
    ],
)
def test_a_folder_of_the_project_is_refused(project, capsys, words, mine):
    write_tree(project, {mine: MINE})
    Path("here").symlink_to(".")
    before = read_tree(project)
    assert run(words) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert read_tree(project) == before


@pytest.mark.parametrize(
    ("words", "folder"),
    [
        ("src -o src/v2", "src/v2"),
        ("src -o lib/v2 --context lib", "lib/v2"),
        ("src -o lib -p build", "lib"),
        ("src -o lib", "lib"),
    ],
)
def test_a_file_in_the_way_is_kept_aside(project, capsys, words, folder):
    entry = {"directory": str(project), "file": "lib/a.f90", "command": "gfortran -c lib/a.f90"}
    theirs = {f"{folder}/a.f90": MINE, f"{folder}/a.f90.~1~": "older"}
    write_tree(project, {**theirs, "build/compile_commands.json": json.dumps([entry])})
    assert run(words) == 0
    assert f"it is kept as {folder}/a.f90.~2~ [IO301]\n" in capsys.readouterr().out
    after = read_tree(project / folder)
    assert (after["a.f90.~1~"], after["a.f90.~2~"]) == (b"older", MINE)
    assert b"subroutine fill" in after["a.f90"]


PLACES = ["src -o out", "src -o src/out", "src -o .", "src -o out -I out", "src -o out --context ."]


@pytest.mark.parametrize("words", PLACES)
@pytest.mark.parametrize("has_record", [True, False])
def test_running_again_brings_the_mirror_up_to_date(project, words, has_record):
    out = project / words.split()[2]
    out.mkdir(exist_ok=True)
    assert run(words) == 0
    if not has_record:
        forget(project)
    for value in "23":
        write_tree(project, {"src/a.f90": FILL.replace("1.0", f"{value}.5"), "src/Makefile": value})
        assert run(words) == 0
        assert f"{value}.5" in (out / "a.f90").read_text()
        assert (out / "Makefile").read_text() == value
    aside = sorted(path.name for path in out.glob("*~"))
    assert aside == ([] if has_record else ["Makefile.~1~", "a.f90.~1~"])


def test_an_edit_of_a_copy_is_kept_but_an_object_file_is_not(project):
    write_tree(project, {"src/a.o": "stale"})
    s2s.rewrite("src", output="out")
    write_tree(project, {"out/Makefile": MINE, "out/a.o": "built here", "out/log": "mine too"})
    assert kept(s2s.rewrite("src", output="out")) == ["out/Makefile"]
    after = read_tree(project / "out")
    assert list(after) == ["Makefile", "Makefile.~1~", "a.f90", "a.o", "log"]
    assert (after["Makefile"], after["Makefile.~1~"]) == (b"inner:\n", MINE)


def make(kind, path):
    if kind == "link":
        path.symlink_to("one")
    else:
        write_tree(
            path.parent, {f"{path.name}/x.f90" if kind == "folder" else path.name: "! two\n"}
        )


KINDS = ("link", "folder", "file")


@pytest.mark.parametrize(("old", "new"), [(a, b) for a in KINDS for b in KINDS if a != b])
@pytest.mark.parametrize("has_record", [True, False])
def test_links_folders_and_files_turn_into_each_other(project, old, new, has_record):
    write_tree(project, {"src/one/x.f90": PLAIN})
    make(old, Path("src/two"))
    s2s.rewrite("src", output="out")
    Path("src/two").rename("gone")
    make(new, Path("src/two"))
    if not has_record:
        forget(project)
    result = s2s.rewrite("src", output="out")
    assert not result.failed
    assert kept(result) == ([] if has_record else ["out/two"])
    s2s.rewrite("src", output="fresh")
    assert Path("out/two").is_symlink() == (new == "link")
    mirror = {name: data for name, data in read_tree(project / "out").items() if "~" not in name}
    assert mirror == read_tree(project / "fresh")


def test_a_folder_that_becomes_a_link_keeps_what_was_put_in_it(project):
    write_tree(project, {"src/one/x.f90": PLAIN, "src/two/x.f90": PLAIN})
    s2s.rewrite("src", output="out")
    write_tree(project, {"out/two/results": MINE})
    shutil.rmtree("src/two")
    make("link", Path("src/two"))
    assert kept(s2s.rewrite("src", output="out")) == ["out/two"]
    assert Path("out/two.~1~/results").read_bytes() == MINE


def test_nothing_is_written_through_a_link_in_the_output(project):
    write_tree(project, {"src/sub/b.f90": PLAIN, "other/b.f90": MINE, "out/log": ""})
    Path("out/sub").symlink_to("../other")
    Path("out/a.f90").symlink_to("../other/b.f90")
    s2s.rewrite(["src/a.f90", "src/sub/b.f90"], output="out")
    assert read_tree(project / "other") == {"b.f90": MINE}
    assert Path("out/sub/b.f90").read_text() == PLAIN


@pytest.mark.parametrize("name", ["a.f90", "Makefile"])
def test_a_new_mode_reaches_the_copy(name):
    for mode in (0o444, 0o755, 0o600):
        Path("src", name).chmod(mode)
        assert kept(s2s.rewrite("src", output="out")) == []
        assert Path("out", name).stat().st_mode & 0o777 == mode


def signalled_at_first_rename(number, words, **how):
    script = f"""if True:
        import os, sys, s2s.cli
        replace = os.replace
        def signalled(temporary, target):
            if str(target).endswith(("a.f90", "Makefile")):
                os.kill(os.getpid(), {int(number)})
            replace(temporary, target)
        os.replace = signalled
        sys.exit(s2s.cli.main(["rewrite", "-q", *{words!r}.split()]))"""
    return subprocess.Popen([sys.executable, "-c", script], **how)


def temporaries(folder):
    return list(Path(folder).glob(".s2s-*"))


@pytest.mark.parametrize(("words", "folder"), [("src --in-place", "src"), ("src -o out", "out")])
def test_what_a_killed_run_leaves_is_removed_and_never_copied(project, words, folder):
    assert signalled_at_first_rename(signal.SIGKILL, words).wait() == -signal.SIGKILL
    assert temporaries(folder)
    write_tree(project, {f"{folder}/.s2s-0123456789ab.tmp": ""})
    s2s.rewrite(folder, output="copy")
    assert not temporaries("copy")
    assert run(words) == 0
    assert not temporaries(folder)


def test_the_workers_of_a_killed_run_end_too():
    script = """if True:
        import os, signal
        from s2s.driver.pipeline import _forked
        for _ in _forked(abs, range(4), 2):
            os.kill(os.getpid(), signal.SIGKILL)"""
    # The pipes close only when every worker has ended.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGKILL


def test_the_temporaries_of_a_run_that_goes_on_stay(project):
    write_tree(project, {"src/b.f90": FILL})
    with signalled_at_first_rename(signal.SIGSTOP, "src/a.f90 --in-place") as other:
        os.waitpid(other.pid, os.WUNTRACED)
        try:
            assert run("src/b.f90 --in-place") == 0
        finally:
            other.send_signal(signal.SIGCONT)
    assert other.returncode == 0
    assert "workshare" not in Path("src/a.f90").read_text()


def test_a_run_under_nohup_outlives_a_hang_up():
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    assert signalled_at_first_rename(signal.SIGHUP, "src -o out", preexec_fn=nohup).wait() == 0


@pytest.mark.parametrize(("name", "data"), [("fill.o", b"object"), ("model", b"\x7fELF program")])
def test_what_was_built_from_the_originals_is_out_of_date(tmp_path, name, data):
    source, out = write_tree(tmp_path / "src", {"fill.f90": FILL}), tmp_path / "out"
    assert main(["rewrite", str(source), "-o", str(out)]) == 0
    (source / name).write_bytes(data)
    assert main(["rewrite", str(source), "-o", str(out)]) == 0
    assert (out / name).read_bytes() == data
    assert (out / name).stat().st_mtime < (out / "fill.f90").stat().st_mtime


def test_an_edited_shim_is_kept_in_place(project):
    write_tree(project, {"src/a.c": TRANSFER, "src/s2s_runtime/s2s_transfer.c": MINE})
    options = s2s.Options(compiler="gcc")
    assert kept(s2s.rewrite("src", options, in_place=True)) == ["src/s2s_runtime/s2s_transfer.c"]
    assert Path("src/s2s_runtime/s2s_transfer.c.~1~").read_bytes() == MINE
    write_tree(project, {"src/b.c": TRANSFER})
    assert kept(s2s.rewrite("src", options, in_place=True)) == []


@pytest.mark.parametrize("name", ["velocity.mod", "job.o"])
def test_data_that_is_named_like_a_compiled_file_is_kept(project, name):
    write_tree(project, {f"src/{name}": "first guess"})
    s2s.rewrite("src", output="out")
    write_tree(project, {f"out/{name}": MINE, f"src/{name}": "second guess"})
    assert kept(s2s.rewrite("src", output="out")) == [f"out/{name}"]
    after = read_tree(project / "out")
    assert (after[name], after[f"{name}.~1~"]) == (b"second guess", MINE)
