"""Each file or folder of programs/ is rewritten, built, and run on the CPU devices.

To add a regression, drop in a program that has these keys, as `! key: value` or `// key: value`.
In a folder they stand in main.*, which is built last; the other sources go by name.

    passes    as for --passes
    expect    correct: it behaves as before, rewritten or not; untouched: it is not rewritten;
              applied: it is; shared, offloaded: all array statements become loops of that sort
    options   more arguments for s2s, which runs beside the sources' folder, src
    flags     more arguments for the compiler; {tree} is the folder that it builds
    prints    the output, where the original cannot give it
    launches  how many kernels start
    remark    a kind or a code that some remark has
    has       a pattern that the rewritten text holds
    needs     device memory: only clang's device runs it
"""

import json
import re
from pathlib import Path

import pytest

from s2s.driver.verify.traffic import traffic_in
from tests.support.cases import differences
from tests.support.gomp_device import TRACE, device_for
from tests.support.rewriting import read_tree, run_s2s, write_tree
from tests.support.toolchains import FLANG, GFORTRAN, SERIAL, build, compilers_for, execute

PROGRAMS = Path(__file__).with_name("programs")
_KEYS = "passes|expect|options|flags|prints|launches|remark|has|needs"
_KEY_LINE = re.compile(rf"^(?://|!) ({_KEYS}): (.*?)\r?$", re.MULTILINE)
_SOURCES = (".c", ".cpp", ".f", ".f90")
_PATIENCE = 20  # seconds, after which a program is taken to hang


class Program:
    def __init__(self, path):
        files = read_tree(path) if path.is_dir() else {path.name: path.read_bytes()}
        order = sorted(files, key=lambda name: (Path(name).stem == "main", name))
        self.files = {name: files[name] for name in order}
        self.sources = [name for name in order if name.lower().endswith(_SOURCES)]
        self.keys = dict(_KEY_LINE.findall(files[order[-1]].decode("latin-1")))
        self.is_workshare = self.keys["passes"] == "workshare"

    def words(self, key):
        return self.keys.get(key, "").split()

    def text_in(self, tree):
        return "".join((tree / name).read_bytes().decode("latin-1") for name in self.files)

    def option_sets(self):
        options = ["--passes", self.keys["passes"], *self.words("options")]
        if self.is_workshare:
            return [["--min-parallel", "0", *options]]
        if self.keys["passes"] == "split-transfers" and "--compiler" not in options:
            return [options, [*options, "--compiler", "gcc"]]
        return [options]

    def compilers(self):
        if self.sources[-1].endswith((".c", ".cpp")):
            return compilers_for(self.sources[-1])[: 1 if "needs" in self.keys else 2]
        if "flags" in self.keys or not self.is_workshare:
            return [GFORTRAN]
        has_kernel = any(re.search(rb"(?im)^\s*!\$omp target", it) for it in self.files.values())
        if has_kernel or "--offload" in self.words("options"):
            return [GFORTRAN, SERIAL]
        return [GFORTRAN, FLANG, SERIAL]

    def runs(self, compiler, tree, threads):
        flags = [flag.format(tree=tree) for flag in self.words("flags")]
        program = build((*compiler, *flags), tree, self.sources)
        device = device_for(compiler)
        return [execute(program, each, patience=_PATIENCE, **device, **TRACE) for each in threads]

    def expected(self, compiler, original):
        if "prints" in self.keys:
            return self.keys["prints"]
        return self.runs(compiler, original, [1])[0].stdout


def check_text(program, before, after, remarks):
    keys, expect = program.keys, program.keys["expect"]
    assert expect in ("correct", "untouched", "applied", "shared", "offloaded")
    kinds = {remark["kind"] for remark in remarks}
    said = "\n".join(f"{remark['code']}: {remark['message']}" for remark in remarks)
    assert "IO599" not in said, said
    if "remark" in keys:
        assert keys["remark"] in kinds | {remark["code"] for remark in remarks}, said
    if "has" in keys:
        assert re.search(keys["has"], _KEY_LINE.sub("", after))
    if expect == "untouched":
        assert after == before
    elif expect != "correct":
        assert after != before, said
        assert "applied" in kinds, said
    if expect in ("shared", "offloaded"):
        directives = " ; ".join(re.findall(r"(?m)^\s*!\$omp(.*)$", after.lower()))
        loop = r"teams\s+distribute" if expect == "offloaded" else r"(?<!end )\bdo\b"
        assert re.search(loop, directives), said
        assert not re.search("workshare|workdistribute", directives), said
        assert "missed" not in kinds, said


@pytest.mark.parametrize("path", sorted(PROGRAMS.iterdir()), ids=lambda path: path.name)
def test_program(path, tmp_path):
    program = Program(path)
    original = write_tree(tmp_path / "src", program.files)
    expected, judged = {}, []
    for number, options in enumerate(program.option_sets()):
        tree = tmp_path / f"out{number}"
        done = run_s2s("rewrite", "src", "-o", tree, "--format", "json", *options, cwd=tmp_path)
        after = program.text_in(tree)
        check_text(program, program.text_in(original), after, json.loads(done.stdout)["remarks"])
        if after in judged:
            continue
        judged.append(after)
        for compiler in program.compilers():
            # Compilers misread some workshare constructs, so those are built without OpenMP.
            reference = SERIAL if program.is_workshare else compiler
            if reference not in expected:
                expected[reference] = program.expected(reference, original)
            for run in program.runs(compiler, tree, (1, 3, 7)):
                assert not differences(expected[reference], run.stdout), (compiler[0], options)
                if "launches" in program.keys and compiler not in (FLANG, SERIAL):
                    assert traffic_in(run.stderr).launches == int(program.keys["launches"])
