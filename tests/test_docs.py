"""The examples of README.md and docs/ do what they say, and the links lead somewhere.

The Makefile of docs/builds.md is run by builds/test_make.py, and the examples of docs/remarks.md
by test_rule_examples.py.
"""

import re
import shlex
from pathlib import Path

import pytest

from s2s import Options
from s2s.cli import COMMANDS
from s2s.cli.settings import read_settings
from s2s.driver.rules import all_rules
from tests.support.cmake import GNU, WITH_S2S, CMakeBuild
from tests.support.rewriting import ROOT, rewrite, run_s2s, write_tree
from tests.support.samples import FIELDS, IN_SUBROUTINE, USER
from tests.support.toolchains import call, require

PAGES = ["README.md", "CHANGELOG.md"]
PAGES += sorted(f"docs/{each.name}" for each in ROOT.glob("docs/*.md"))
TOPS = (ROOT, ROOT / "s2s")


def text_of(page):
    return (ROOT / page).read_text()


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text_of(page))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("s2s ")]


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`|^    [^\n]*", "", text_of(page))
    broken = []
    for name, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}" if anchor else name)
    assert broken == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^-\w ]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES[1:] if f"({page})" not in text_of("README.md")] == []


def test_the_codes_and_commands_that_are_named_exist():
    manual = "\n".join(map(text_of, PAGES))
    assert set(re.findall(r"\b(?:WS|SA|KR|ST|HS|SP|UL|OG|IO)\d{3}\b", manual)) == all_rules().keys()
    assert re.findall(r"(?m)^\| `s2s ([-\w]+)", text_of("docs/cli.md")) == list(COMMANDS)


PROJECT = {
    "src/fields.f90": FIELDS,
    "src/main.f90": f"{USER}use fields\ncall user()\nprint *, sum(a)\nend\n",
    "small.nml": "",
    "Makefile": "model:\n\t$(FC) -fopenmp $(FFLAGS) src/fields.f90 src/main.f90 -o $@\n",
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(model Fortran)
option(USE_OPENMP "" ON)
add_executable(model src/fields.f90 src/main.f90)
target_compile_options(model PRIVATE $<$<BOOL:${USE_OPENMP}>:-fopenmp>)
target_link_options(model PRIVATE -fopenmp)
""",
}
NEEDS_LAPACK = "-llapack"


@pytest.fixture
def project(tmp_path):
    for program in ("git", "make", "cmake", "gfortran", GNU["FC"]):
        require(program)
    write_tree(tmp_path, PROJECT)
    call(["git", "init", "-q", "-b", "main"], tmp_path)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    call(["git", *author, "commit", "-q", "--allow-empty", "-m", "Start"], tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "line",
    dict.fromkeys(line for page in PAGES for line in commands(page) if NEEDS_LAPACK not in line),
)
def test_commands_succeed_in_a_small_project(project, line):
    status = 1 if "--exit-code" in line else 0
    script = f"{line}\ntest $? = {status}"
    env = WITH_S2S | GNU | {"FC": f"{GNU['FC']} -foffload=disable", "OMP_WAIT_POLICY": "passive"}
    done = call(["bash", "-o", "pipefail", "-c", script], project, **env)
    assert done.stdout or done.stderr


def comparable(output):
    """Without the times, which differ from run to run."""
    return re.sub(r" +[\d.]+( s|x)\b", r" N\1", output)


def test_the_tutorial_prints_what_it_shows(tmp_path):
    require("gfortran")
    page = "docs/tutorial.md"
    files = re.findall(r"(?ms)`([\w./]+)`:\n\n```(?:fortran|toml)\n(.*?)^```", text_of(page))
    assert [name for name, _ in files] == ["src/cool.f90", "include/grid.inc"]
    write_tree(tmp_path, dict(files))
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    assert any(command.startswith("s2s verify") for command, _ in steps)
    env = WITH_S2S | {"FC": "", "OMP_WAIT_POLICY": "passive"}
    for command, shown in steps:
        done = call(["bash", "-c", f"exec 2>&1; {command}"], tmp_path, **env)
        assert comparable(done.stdout) == comparable(shown), command


def test_the_architecture_names_files_that_exist():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", text_of("docs/architecture.md"))
    assert "emit/editor.py" in named
    paths = [name for name in named if "NAME" not in name and name != "rules.py"]
    assert [name for name in paths if not any((top / name).exists() for top in TOPS)] == []


def test_the_first_command_of_the_readme(tmp_path):
    script, *words = shlex.split(blocks("README.md", "sh")[0].splitlines()[0], comments=True)
    assert (ROOT / script).is_file()
    (tmp_path / "corpus").symlink_to(ROOT / "corpus")
    run_s2s(*words, cwd=tmp_path)
    assert "!$omp do" in (tmp_path / "s2s-out/heat.f90").read_text()


def test_the_cmake_example(project):
    (example,) = blocks("README.md", "cmake")
    assert example in blocks("docs/builds.md", "cmake")
    lists = PROJECT["CMakeLists.txt"].replace("(model", "(my_model") + example
    build = CMakeBuild(write_tree(project, {"CMakeLists.txt": lists}), project / "build")
    assert "1 applied" in build.build()
    assert float(build.run("my_model")) == 10000


def test_the_python_example(project, monkeypatch, capsys):
    (example,) = blocks("docs/cli.md", "python")
    monkeypatch.chdir(project)
    names = {}
    exec(example, names)
    assert capsys.readouterr().out.startswith("src/main.f90 5 applied ")
    assert names["patch"].startswith(b"--- a/src/main.f90\n")
    assert "workshare" not in Path("out/main.f90").read_text()


def test_the_settings_example(project):
    (example,) = blocks("docs/cli.md", "toml")
    write_tree(project, {"s2s.toml": example, "src/gen/made.f90": USER})
    assert read_settings(project / "s2s.toml")["device_profile"] != Options.device_profile
    assert "1 of 2 source files" in run_s2s("check", "src", cwd=project).stderr


def side_by_side(block):
    lines = block.splitlines()
    column = re.search(r"  +", lines[0]).end()
    halves = slice(column), slice(column, None)
    return ["\n".join(line[half].rstrip() for line in lines) for half in halves]


def test_before_becomes_after():
    before, after = side_by_side(blocks("README.md", "fortran")[0])
    around = IN_SUBROUTINE.replace("(n)", "(n,n,n)")
    assert rewrite(around.format(before.strip())).text() == around.format(after.strip())


def test_the_off_comments():
    (example,) = blocks("docs/cli.md", "fortran")
    for comment in example.splitlines():
        block = f"{comment}\n!$omp workshare\na = 0\n!$omp end workshare"
        assert rewrite(IN_SUBROUTINE.format(block)).codes == ["WS401"]
