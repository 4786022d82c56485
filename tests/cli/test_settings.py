import argparse
from dataclasses import fields

import pytest

from s2s import Options
from s2s.cli import main
from s2s.cli.arguments import add_source_arguments, options_from
from s2s.options import FLAGS
from tests.support.rewriting import ROOT, rewrite, write_tree
from tests.support.samples import FILL, PLAIN

SETTINGS = """\
passes = ["workshare"]
exclude = ["src/gen", "*.fypp"]
include-dirs = ["inc"]
defines = { A = 1, B = "two" }
offload = true
team-limit = "32K"
device-profile = "clang-amd"
"""


@pytest.fixture(autouse=True)
def _in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"src/a.f90": PLAIN, ".git/HEAD": ""}))


def options(*words):
    parser = argparse.ArgumentParser()
    add_source_arguments(parser)
    return options_from(parser.parse_args(words))


@pytest.mark.parametrize(
    "file", [{"s2s.toml": "\ufeff" + SETTINGS}, {"pyproject.toml": "[tool.s2s]\n" + SETTINGS}]
)
def test_settings_are_found_above_the_sources(tmp_path, monkeypatch, file):
    write_tree(tmp_path, {**file, "src/pyproject.toml": "[tool.other]\n"})
    monkeypatch.chdir("/")
    assert options(str(tmp_path / "src/a.f90")) == Options(
        passes=("workshare",),
        exclude=(str(tmp_path / "src/gen"), "*.fypp"),
        include_dirs=(tmp_path / "inc",),
        defines={"A": "1", "B": "two"},
        offload=True,
        team_limit=32768,
        device_profile="clang-amd",
    )


@pytest.mark.parametrize(
    "text",
    [
        b"tool.s2s.offload = true",
        b"[ tool.s2s ]\noffload = true",
        b'[tool."s2s"]\r\noffload = true # f\xfcr GPUs\r\n',
        b"[tool]\ns2s = { offload = true }",
    ],
)
def test_any_spelling_of_the_table_is_read(tmp_path, text):
    nearer = "# [tool.s2s] is in the folder above\n[tool.s2s-extras]\n"
    write_tree(tmp_path, {"pyproject.toml": text, "src/pyproject.toml": nearer})
    assert options("src") == Options(offload=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[tool.s2s]]\noffload = true", "pyproject.toml: tool.s2s must be a table"),
        ("tool.s2s = 1", "pyproject.toml: tool.s2s must be a table"),
        ("\n[tool.s2s", "line 2"),
    ],
)
def test_a_bad_pyproject_says_what_is_wrong(tmp_path, capsys, text, message):
    write_tree(tmp_path, {"pyproject.toml": text + "\n", "other.toml": ""})
    assert main(["check", "src"]) == 2
    assert message in capsys.readouterr().err
    assert main(["check", "src", "--config", "other.toml"]) == 0


def test_flags_override_settings(tmp_path):
    write_tree(tmp_path, {"s2s.toml": SETTINGS})
    got = options("src", "--passes", "all", "--no-offload", "-UA", "-DC", "-Imore")
    assert (got.passes, got.offload, got.defines) == (("all",), False, {"B": "two", "C": "1"})
    assert [folder.name for folder in got.include_dirs] == ["inc", "more"]
    assert options("src", "--no-config") == Options()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("pases = []", "s2s.toml: unknown key 'pases'; did you mean 'passes'?"),
        ("include_dirs = []", "did you mean 'include-dirs'?"),
        ("passes = ['workshar']", "s2s.toml: unknown pass 'workshar'; did you mean 'workshare'?"),
        ("device-profile = 'gcc-nvida'", "did you mean 'gcc-nvidia'?"),
        ("min-parallel = -1", "min-parallel must be a whole number"),
        ("offload = 'yes'", "offload must be true or false"),
        ("compiler = 'icc'", "compiler must be gcc or llvm"),
        ("exclude = [[]]", "exclude must be"),
        ("\njobs = ", "line 2"),
        ("calibration = 'src/a.f90'", "a.f90:1:1"),
        ("calibration = 'src/a.f90'\nmin-compute = 1", "not both"),
        ("context = 'nowhere'", "nowhere does not exist"),
    ],
)
def test_bad_settings_say_what_is_wrong(tmp_path, capsys, settings, message):
    write_tree(tmp_path, {"s2s.toml": settings + "\n"})
    assert main(["check", "src"]) == 2
    assert message in capsys.readouterr().err


def test_each_option_has_a_documented_flag():
    assert FLAGS.keys() == {field.name for field in fields(Options)}
    manual = (ROOT / "docs/cli.md").read_text()
    assert [name for name in FLAGS if f"`{name.replace('_', '-')}`" not in manual] == []


@pytest.mark.parametrize(
    ("comment", "changes"),
    [
        ("! s2s: off", False),
        ("! s2s: off workshare\n  ! since it is tuned by hand", False),
        ("! S2S: OFF split-transfers, workshare", False),
        ("! s2s: off split-transfers", True),
        ("! s2s: off split_transfers", True),
        ("! s2s: off split-transfers -- the workshare is fine", True),
        ("! s2s: off\n  continue", True),
        ("! s2s: off\ncontinue", True),
        ("call log() ! s2s: off", True),
    ],
)
def test_a_comment_turns_a_pass_off(comment, changes):
    result = rewrite(FILL.replace("  !$omp parallel", f"{comment}\n  !$omp parallel"))
    assert bool(result.changed) == changes
    assert bool(result.of_kind("note")) != changes


def test_the_comment_that_s2s_writes_itself_gets_no_note():
    block = FILL.replace("a = 1.0", "a = 1.0\n  a(1:n:2) = sum(a)")
    first = rewrite(block, offload=True)
    assert "s2s: off" in first.text()
    assert "ST402" not in first.codes + rewrite(first.text(), offload=True).codes
