"""Each corpus program is rewritten as its .diff shows, and still checks itself.

After a change of output, `S2S_UPDATE=1 scripts/test tests/test_corpus.py` rewrites the diffs.
"""

import os
import re
import subprocess
from functools import cache

import pytest

from s2s.parsers.source import language_of
from s2s.rewrites.registry import PASSES
from tests.support.gomp_device import TRACE, bytes_copied, device_for
from tests.support.rewriting import ROOT, run_s2s
from tests.support.toolchains import build, compilers_for, execute, require

PROGRAMS = sorted(
    path
    for each in PASSES
    for path in (ROOT / "corpus" / each.name).iterdir()
    if path.suffix != ".diff"
)
WARNINGS = "-Wall -Wconversion -Werror"
FLAGS = {
    "c": ("-std=c99 -pedantic-errors", WARNINGS),
    "c++": (f"-std=c++11 -pedantic -Wextra {WARNINGS}",),
    "fortran": ("-fdefault-integer-8", "-std=f2008", WARNINGS),
}
each_program = pytest.mark.parametrize("path", PROGRAMS, ids=lambda p: f"{p.parent.name}/{p.name}")


def arguments(path):
    options = re.search(r"options: (.*)", path.read_text())
    return [path.name, "--passes", path.parent.name, *(options[1].split() if options else ())]


@each_program
def test_diff_is_the_expected_one(path):
    patch = run_s2s("diff", *arguments(path), cwd=path.parent).stdout
    own = [part for part in re.split(r"(?m)^(?=--- )", patch) if "s2s_runtime/" not in part]
    expected = path.with_name(f"{path.name}.diff")
    if os.environ.get("S2S_UPDATE"):
        expected.write_text("".join(own))
    assert "".join(own) == expected.read_text() != ""


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory):
    """Gives the output folder for a program."""

    @cache
    def folder(path):
        out = tmp_path_factory.mktemp("corpus") / "out"
        run_s2s("rewrite", *arguments(path), "-o", out, cwd=path.parent)
        return out

    return folder


def check(compiler, tree, path):
    """Run the program on a CPU device, where a missing copy shows."""
    done = execute(build(compiler, tree, [path.name]), 2, **device_for(compiler), **TRACE)
    assert done.stdout.split()[-1] == "ok"
    assert bool(bytes_copied(done.stderr)) == ("omp target" in (tree / path.name).read_text())


@each_program
def test_rewritten_program_is_right(path, rewritten):
    # g++ is slow, and has its turn below.
    for compiler in compilers_for(path)[: 1 if path.suffix == ".cpp" else 2]:
        check(compiler, rewritten(path), path)


def with_flags(path, flags):
    return pytest.param(path, flags, id=f"{path.parent.name}/{path.name} {flags}")


@pytest.mark.parametrize(
    ("path", "flags"),
    [with_flags(path, flags) for path in PROGRAMS for flags in FLAGS[language_of(path)]],
)
def test_output_builds_with_the_flags_of_the_original(path, flags, rewritten, tmp_path):
    compiler = (*compilers_for(path)[-1], *flags.split())
    require(compiler[0])
    if subprocess.run([*compiler, "-c", path], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("the original does not build with them")
    check(compiler, rewritten(path), path)


def test_each_pass_has_a_program_in_each_of_its_languages():
    have = {(path.parent.name, language_of(path)) for path in PROGRAMS}
    assert have == {(each.name, language) for each in PASSES for language in each.languages}
