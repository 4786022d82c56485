"""Bad input and bad luck end with a clear message, and no source is lost."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from s2s.analysis.project import SIZE_LIMIT
from s2s.cli import main
from tests.support.rewriting import PROGRAM, read_tree, rewrite, run_s2s, write_tree
from tests.support.samples import FIELDS, FILL, PLAIN, UNCLOSED, USER


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (UNCLOSED.encode(), "bad.f90:5:3: error: "),
        (b"end\n\x7fELF\0\0", "bad.f90:2:5: error: is not text"),
        (FILL.encode("utf-16"), "bad.f90:1:1: error: is UTF-16"),
        (FILL.replace("\n", "\r").encode(), "CR alone"),
    ],
)
def test_a_bad_file_is_copied_and_the_others_go_on(tmp_path, content, message):
    write_tree(tmp_path / "src", {"bad.f90": content, "good.f90": FILL})
    assert message in run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path, status=2).stderr
    written = read_tree(tmp_path / "out")
    assert written["bad.f90"] == content
    assert b"workshare" not in written["good.f90"]


def test_what_cannot_be_read_is_named(tmp_path):
    source = write_tree(tmp_path / "src", {"good.f90": FILL, "huge.c": ""})
    os.truncate(source / "huge.c", SIZE_LIMIT + 1)
    os.mkfifo(source / "pipe.f90")
    (source / "loop.f90").symlink_to("loop.f90")
    (source / ".#lock.f90").symlink_to("an editor")
    done = run_s2s("check", "src", "missing.f90", cwd=tmp_path, status=2)
    assert [line for line in done.stderr.splitlines() if ": error: " in line] == [
        "missing.f90:1:1: error: cannot be read: No such file or directory [IO501]",
        "src/huge.c:1:1: error: is larger than the limit of 64 MiB [IO503]",
        "src/loop.f90:1:1: error: cannot be read: it is a symbolic link that leads nowhere [IO501]",
        "src/pipe.f90:1:1: error: cannot be read: it is not a regular file [IO501]",
    ]
    assert "good.f90:6:3: applied" in done.stdout


def test_a_named_file_of_another_kind_gets_a_note(tmp_path):
    write_tree(tmp_path, {"a.f90.in": FILL})
    assert "[IO402]" in run_s2s("check", "a.f90.in", cwd=tmp_path).stdout


def test_links_stay_links_and_loops_end(tmp_path):
    source = write_tree(tmp_path / "src", {"lib/a.f90": FILL})
    write_tree(tmp_path / "outside", {"b.f90": FILL})
    links = {"lib/up": "..", "top": "..", "alias.f90": source / "lib/a.f90", "more": "../outside"}
    for name, target in links.items():
        (source / name).symlink_to(target)
    (tmp_path / "outside/again").symlink_to(".")
    for _ in range(2):
        done = run_s2s("rewrite", "src", "-o", "out", cwd=tmp_path)
        assert done.stdout.count(": applied: ") == 2
    assert os.readlink(tmp_path / "out/alias.f90") == "lib/a.f90"
    assert "workshare" not in (tmp_path / "out/more/again/b.f90").read_text()
    assert (tmp_path / "outside/b.f90").read_text() == FILL


def test_an_output_folder_inside_the_input_is_not_read(tmp_path):
    write_tree(tmp_path, {"fields.f90": FIELDS, "user.f90": USER})
    for _ in range(2):
        run_s2s("rewrite", ".", "-o", "out", cwd=tmp_path)
    assert list(read_tree(tmp_path / "out")) == ["fields.f90", "user.f90"]


@pytest.mark.parametrize(
    "words",
    [
        "rewrite src -o src",
        "rewrite src -o link",
        "rewrite src/a.f90 -o src",
        "rewrite src -o .",
        "rewrite src -o src/a.f90",
        "rewrite src -o out --in-place",
        "rewrite src --in-place --line-markers",
        "diff src --html src/a.f90",
        "rewrit src",
    ],
)
def test_sources_are_only_overwritten_on_request(tmp_path, monkeypatch, capsys, words):
    monkeypatch.chdir(write_tree(tmp_path, {"src/a.f90": FILL, "src/src/a.f90": PLAIN}))
    (tmp_path / "link").symlink_to("src")
    before = read_tree(tmp_path)
    assert main(words.split()) == 2
    assert capsys.readouterr().err.startswith("s2s: error: ")
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize("where", ["--in-place", "--output=../out"])
def test_a_full_disk_leaves_nothing_half_written(tmp_path, where):
    source = write_tree(tmp_path / "src", {"a.f90": FILL, "b.f90": FILL + "!\n" * 5000})
    before = read_tree(source)
    done = subprocess.run(
        [*PROGRAM, "rewrite", ".", where],
        cwd=source,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
    )
    assert done.returncode == 2
    assert "b.f90:1:1: error: cannot be written" in done.stderr
    assert f"{int(where != '--in-place')} of 2 source files rewritten" in done.stderr
    assert read_tree(source) == before
    assert set(read_tree(tmp_path / "out")) <= {"a.f90"}


@pytest.mark.parametrize(("during", "changes"), [("fsync", False), ("replace", True)])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_an_interrupt_changes_all_files_or_none(tmp_path, during, changes, number):
    write_tree(tmp_path, {"a.f90": FILL, "b.f90": FILL})
    script = f"""if True:
        import os, signal, sys, s2s.cli, s2s.driver.output as output
        signal.signal({int(number)}, signal.SIG_DFL)  # the tests may run with it ignored
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Interrupting:
            def __getattr__(self, name):
                if name == "{during}":
                    os.kill(os.getpid(), {int(number)})
                return getattr(os, name)
        output.os = Interrupting()
        sys.exit(s2s.cli.main(["rewrite", ".", "--in-place", "-j1"]))"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"s2s: interrupted\n")
    assert [data != FILL.encode() for data in read_tree(tmp_path).values()] == [changes] * 2


def test_the_cache_is_optional(tmp_path):
    write_tree(tmp_path, {"a.f90": FILL, "not a folder": ""})
    homes = [tmp_path / name for name in ("not a folder", "cache", "cache")]
    runs = [run_s2s("diff", "a.f90", cwd=tmp_path, XDG_CACHE_HOME=str(home)) for home in homes]
    [patch] = {done.stdout for done in runs}
    assert "!$omp do" in patch or "!$omp parallel do" in patch
    assert {path.suffix for path in (tmp_path / "cache/s2s").iterdir()} == {".lalr", ".template"}


def test_a_closed_pipe_is_no_error(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, "explain"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_odd_names_and_macros_are_only_text(tmp_path):
    odd = "{{ 1 // 0 }} {% x %} $(touch made) `touch made`"
    kernel = "void f(int *a) {\n#pragma omp target map(a[0:1])\n  a[0] = 1;\n}\n"
    fill = FILL.replace("a = 1.0", f"a = len('{odd}') ! {odd}")
    write_tree(tmp_path / "src", {"$(touch made).c": kernel, os.fsdecode(b"\xe9.f90"): fill})
    run_s2s("rewrite", "src", "-o", "out", f"-DX={odd}", "-I", odd, cwd=tmp_path)
    assert not list(tmp_path.rglob("made"))
    written = (tmp_path / "out" / os.fsdecode(b"\xe9.f90")).read_text()
    assert f"len('{odd}')" in written
    assert "workshare" not in written


@pytest.mark.parametrize(
    "files",
    [
        {"m.f90": "module fields\nuse other\nend module\nmodule other\nuse fields\nend module\n"},
        {"m.f90": "module fields\ninclude 'a.inc'\nend module\n", "a.inc": "include 'a.inc'\n"},
        {"m.f90": FIELDS, "n.f90": FIELDS.replace("100, 100", "7")},
    ],
    ids=["module cycle", "include cycle", "duplicate module"],
)
def test_tangled_modules_end_in_a_refusal(files):
    result = rewrite({**files, "user.f90": USER})
    assert not result.changed
    assert {remark.kind for remark in result.remarks} in ({"missed"}, {"error"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.f90", FILL.replace("1.0", "(&\n" * 5000 + "1.0" + ")&\n" * 5000 + "+1")),
        ("a.F90", "#ifdef X\n" * 5000 + FILL + "#endif\n" * 5000),
        ("a.c", "void f() {\n#pragma omp target\n" + "{" * 5000 + "}" * 5000 + "}\n"),
        ("a.c", '#include "a.c"\nvoid f() {\n#pragma omp target\n;\n}\n'),
    ],
    ids=["brackets", "conditionals", "braces", "includes"],
)
def test_deep_nesting_is_refused(name, text):
    result = rewrite(text, name, passes="all")
    assert not result.changed
    assert result.remarks
