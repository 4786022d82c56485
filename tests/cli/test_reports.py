import contextlib
import json
import os
import pty
import re
import subprocess
import sys

import attrs
import pytest
import sarif_om

import s2s
from s2s.cli import terminal
from s2s.driver.rules import all_rules
from tests.support.rewriting import PROGRAM, ROOT, run_s2s, write_tree
from tests.support.samples import FILL, SHIFT, TRANSFER, UNCLOSED, USER


@pytest.fixture
def mixed(tmp_path):
    return write_tree(tmp_path, {"a b,c.f90": SHIFT, "user.f90": USER, "unclosed.f90": UNCLOSED})


def test_a_remark_shows_its_line_and_a_caret(tmp_path):
    write_tree(tmp_path, {"a.f90": FILL.replace("  a = 1.0", "\t a = 1.0 ! é \x1b[2J")})
    head, line, caret = run_s2s("check", "a.f90", cwd=tmp_path).stdout.splitlines()
    assert re.fullmatch(r"a\.f90:6:3: applied: .+ \[WS1\d\d\]", head)
    assert line == "    6 | \t a = 1.0 ! é ?[2J"
    assert caret == "      | \t ^"


def test_the_summary_names_the_commonest_miss(mixed):
    errors = run_s2s("check", ".", cwd=mixed, status=2).stderr
    assert "workshare: 1 applied, 1 missed, 1 warning\n" in errors
    title, code = re.search(r" 1 missed: (.*) \(s2s explain (\w+)\)", errors).groups()
    assert s2s.explain(code).title == title


def test_quiet_leaves_warnings_and_errors(mixed):
    done = run_s2s("check", ".", "-q", cwd=mixed, status=2)
    assert re.findall(r"\d: (\w+):", done.stdout + done.stderr) == ["warning", "error"]


def test_a_remark_outside_the_sources_shows_its_line_too(tmp_path):
    write_tree(tmp_path, {"a.f90": "include 'z.inc'\nend\n", "z.inc": "!$omp workshare\n"})
    assert "[IO403]\n    1 | !$omp workshare\n" in run_s2s("check", "a.f90", cwd=tmp_path).stdout


def test_github_annotations(mixed):
    lines = run_s2s("check", ".", "--format", "github", cwd=mixed, status=2).stdout.splitlines()
    assert sorted(line.split()[0] for line in lines) == ["::error", *["::notice"] * 2, "::warning"]
    assert any(line.startswith("::warning file=a b%2Cc.f90,line=6,col=3,title=") for line in lines)


def test_annotations_start_at_the_top_of_the_checkout(tmp_path):
    write_tree(tmp_path, {"src/a.f90": FILL})
    words = ("check", ".", "--format", "github")
    done = run_s2s(*words, cwd=tmp_path / "src", GITHUB_WORKSPACE=str(tmp_path))
    assert done.stdout.startswith("::notice file=src/a.f90,")


def conforming(kind, content):
    """`content`, once the SARIF object model has found its keys allowed and complete."""
    names = {field.metadata["schema_property_name"]: field.name for field in attrs.fields(kind)}
    kind(**{names[key]: value for key, value in content.items()})
    return content


def test_sarif(mixed):
    log = json.loads(run_s2s("check", ".", "--format", "sarif", cwd=mixed, status=2).stdout)
    assert conforming(sarif_om.SarifLog, log)["version"] == "2.1.0"
    [run] = log["runs"]
    tool = conforming(sarif_om.Tool, conforming(sarif_om.Run, run)["tool"])
    rules = conforming(sarif_om.ToolComponent, tool["driver"])["rules"]
    described = {conforming(sarif_om.ReportingDescriptor, rule)["id"] for rule in rules}
    assert described == {conforming(sarif_om.Result, each)["ruleId"] for each in run["results"]}
    [warning] = [each for each in run["results"] if each["level"] == "warning"]
    place = conforming(sarif_om.Location, warning["locations"][0])["physicalLocation"]
    artifact = conforming(sarif_om.PhysicalLocation, place)["artifactLocation"]
    assert conforming(sarif_om.ArtifactLocation, artifact)["uri"] == "a%20b%2Cc.f90"
    assert conforming(sarif_om.Region, place["region"]) == {"startLine": 6, "startColumn": 3}


@pytest.mark.parametrize(("here", "path"), [("repo/src", "."), ("repo/doc", "../src"), (".", None)])
def test_sarif_paths_start_at_the_top_of_the_repository(tmp_path, here, path):
    top = write_tree(tmp_path / "repo", {".git/HEAD": "", "src/a.f90": FILL, "doc/x": ""})
    done = run_s2s("check", path or top / "src", "--format", "sarif", cwd=tmp_path / here)
    [run] = json.loads(done.stdout)["runs"]
    place = run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert place["uri"] == "src/a.f90"
    assert run["originalUriBaseIds"][place["uriBaseId"]]["uri"] == f"{top.as_uri()}/"


def test_a_check_that_finds_nothing_says_what_it_looked_for(tmp_path):
    kernel = "real a(9)\n!$omp target teams distribute\ndo i = 1, 9\na(i) = 1\nend do\nend\n"
    write_tree(tmp_path, {"plain.f90": "end\n", "kernel.f90": kernel, "fill.f90": FILL})

    def said(*words):
        return run_s2s("check", *words, cwd=tmp_path).stderr

    plain = said("plain.f90")
    assert "  workshare: `workshare` and `workdistribute` constructs" in plain
    assert "offload-guard is off, and would find nothing either" in plain
    assert "would make 1 remark; try --passes offload-guard" in said("kernel.f90")
    assert "try --passes workshare" in said("fill.f90", "--passes", "spill-private")
    assert "looked for" not in said("fill.f90")
    assert said("plain.f90", "-q") == ""


def on_terminal(command, cwd, **env):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    shown = b""
    with subprocess.Popen(command, cwd=cwd, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that it is closed
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return shown.decode()


def test_colour_is_for_terminals(tmp_path):
    write_tree(tmp_path, {"a.f90": FILL})
    assert "\x1b[31m-  a = 1.0\x1b[0m" in on_terminal([*PROGRAM, "diff", ".", "-q"], tmp_path)
    assert "\x1b" not in on_terminal([*PROGRAM, "diff", ".", "-q"], tmp_path, NO_COLOR="1")
    assert "\x1b" not in run_s2s("diff", ".", cwd=tmp_path).stdout
    assert "\x1b" in run_s2s("diff", ".", "--color", "always", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "text", "step"), [("f90", FILL, "workshare"), ("c", TRANSFER, "hoist-shared")]
)
def test_a_long_run_shows_progress(tmp_path, name, text, step):
    write_tree(tmp_path, {f"a.{name}": text, f"b.{name}": text})
    script = f"import {terminal.__name__} as t, s2s.cli; t._BAR_AFTER = 0; s2s.cli.main()"
    assert "2/2" in on_terminal(
        [sys.executable, "-c", script, "check", ".", "--passes", step], tmp_path
    )


def test_help_lists_the_commands_that_are_for_users(tmp_path):
    overview = run_s2s("--help", cwd=tmp_path).stdout
    assert "\n  calibrate   measure" in overview
    assert "cmake-step" not in overview
    assert run_s2s(cwd=tmp_path, status=2).stderr == overview
    assert "--exit-code" in run_s2s("help", "diff", cwd=tmp_path).stdout


def test_explain(tmp_path):
    assert "IO501" in run_s2s("explain", cwd=tmp_path).stdout
    assert s2s.explain("IO501").example in run_s2s("explain", "io501", cwd=tmp_path).stdout
    assert "did you mean" in run_s2s("explain", "IO50", cwd=tmp_path, status=2).stderr


def test_each_rule_is_complete_and_its_code_tells_its_kind():
    kinds = {"1": "applied", "2": "missed", "3": "warning", "4": "note", "5": "error"}
    for code, rule in all_rules().items():
        assert re.fullmatch(r"[A-Z]{2}\d{3}", code)
        # ST203 has nothing to gain, but users filter by that code.
        assert rule.kind == ("note" if code == "ST203" else kinds[code[2]]), code
        assert all((rule.title, rule.explanation, rule.example)), code


def test_the_page_of_remarks_is_current():
    page = run_s2s("explain", "--markdown", cwd=ROOT).stdout
    cure = "run: s2s explain --markdown > docs/remarks.md"
    assert (ROOT / "docs/remarks.md").read_text() == page, cure
