"""What -p takes from a compile command: macros, include order and the limits on new code."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import s2s
from s2s.driver.inputs import discover
from s2s.emit.edits import Edit
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.registry import PASSES
from s2s.rewrites.suppression import is_turned_off
from tests.support.rewriting import run_s2s, write_tree
from tests.support.samples import FILL, SHIFT
from tests.support.toolchains import call, require

# `a` can be sent early only if CORRECTED is surely not defined.
SENDS = """\
#include "config.h"
static double a[100000], b[100000];
void start(void) {
  for (int i = 0; i < 100000; i++) a[i] = 1;
  for (int i = 0; i < 100000; i++) {
    b[i] = i;
#ifdef CORRECTED
    a[i] += 1;
#endif
  }
#pragma omp target enter data map(to: a)
}
"""
CONFIGS = {"plain/config.h": "\n", "corrected/config.h": "#define CORRECTED\n"}


def with_commands(folder, files, name, *commands):
    entries = [
        {"directory": ".", "file": name, "command": f"{each} -c {name}"} for each in commands
    ]
    write_tree(folder, {**files, "compile_commands.json": json.dumps(entries)})
    return folder / name


def flags(folder, *commands, name="a.c", files=()):
    path = with_commands(folder, {name: "", **dict(files)}, name, *commands)
    return discover([path], s2s.Options(build_dir=folder)).project.flags(path)


def rewritten(folder, files, name, *commands, **options):
    path = with_commands(folder, files, name, *commands)
    options = s2s.Options(build_dir=folder, jobs=1, **options)
    result = s2s.rewrite(path, options, output=folder / "out")
    assert not result.failed, result.remarks
    return result


def kinds(result):
    return {each.kind for each in result.remarks}


@pytest.mark.parametrize(
    "words",
    [
        "-Wp,-DA=2",
        "-Wp,-D,A=2",
        "-Wp,-UA,-DA=2 -DA=1",
        "-Wp,-MD,a.d -DA=2",
        "-Xpreprocessor -DA=2",
        "-Xpreprocessor -D -Xpreprocessor A=2",
        "--define-macro A=2",
        "--define-macro=A=2",
        "-DA=1 --undefine-macro=A",
        "-Wp,-UA -DA=1",
        "-o -DA=1",
        "@outer.rsp",
    ],
)
def test_macros_are_those_that_the_compilers_get(tmp_path, words):
    files = {"outer.rsp": "@inner.rsp", "inner.rsp": "-DA=2"}
    found = flags(tmp_path, f"cc {words}", files=files)
    assert found.complete
    for compiler in ("gcc-12", "clang-22"):
        require(compiler)
        command = [compiler, *shlex.split(words.replace("-o -DA=1", "")), "-dM", "-E", "a.c"]
        defined = re.findall(r"#define A (.*)", call(command, tmp_path).stdout)
        assert list(found.defines.values()) == defined


@pytest.mark.parametrize("flag", ["-include", "-imacros"])
@pytest.mark.parametrize(("body", "moves"), [("2", True), ("a[i]++", False)])
def test_a_macro_of_a_forced_header_is_no_variable(tmp_path, flag, body, moves):
    text = SENDS.replace('#include "config.h"\n', "")
    text = re.sub(r"(?s)b\[i\] = i;.*#endif", "b[i] = SIGNAL;", text)
    files = {"a.c": text, "first.h": '#include "b.h"\n', "b.h": f"#define SIGNAL {body}\n"}
    source = with_commands(tmp_path, files, "a.c", f"cc -fopenmp {flag} first.h")
    assert bool(s2s.check(source, s2s.Options(build_dir=tmp_path)).changes) == moves


def test_a_rewrite_depends_on_forced_headers(tmp_path):
    files = {"src/a.c": SENDS, "src/config.h": "\n", "first.h": "\n"}
    with_commands(tmp_path, files, "src/a.c", "cc -fopenmp -include first.h")
    run_s2s("rewrite", "src", "-p", ".", "--depfile", "s2s.d", cwd=tmp_path)
    assert "first.h" in (tmp_path / "s2s.d").read_text()


def test_everyday_flags_leave_the_macros_settled(tmp_path):
    words = "-O3 -g -march=native -mavx2 -ffast-math -fPIC -fopenmp -Wall -Wl,-z,now -std=gnu11 "
    words += "-pthread -MD -MT a.o -MF a.d -J modules --offload-arch=sm_90 -o a.o"
    assert flags(tmp_path, f"ccache /opt/bin/x86_64-linux-gnu-gcc-12 {words}").complete


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cc -DA -DB @not-yet.rsp -DC", "C"),
        ("cc -DA -DB @itself.rsp", ""),
        ("cc -DA -DB -include forced.h", "A"),
        ("cc -DA -DB --imacros=forced.h", "A"),
        ("ifort -DA -DB -Qoption,fpp,-UB", "A"),
        ("xlf -DA -DB -WF,-DB=2", "A"),
        ("cc -DA -DB -Wp,-MD,a.d,-UB", "A"),
        ("cc -DA -specs=mine", "A"),
        ("cc -DA -m32", "A"),
        ("cc -DA -funsigned-char", "A"),
        ("cc -DA '$(EXTRA)'", "A"),
        ("./compile.sh -DA", "A"),
    ],
)
def test_what_is_not_understood_leaves_macros_unsettled(tmp_path, command, kept):
    files = {"itself.rsp": "@itself.rsp", "forced.h": '#include "b.h"\n', "b.h": "#undef B\n"}
    found = flags(tmp_path, command, files=files)
    assert ("".join(found.defines), found.complete) == (kept, False)


@pytest.mark.parametrize(
    ("words", "include"),
    [
        ("-Iplain -Icorrected", '"config.h"'),
        ("-isystem plain -Icorrected", '"config.h"'),
        ("-isystem corrected -Iplain", '"config.h"'),
        ("-Iplain -Icorrected -isystem plain", '"config.h"'),
        ("-idirafter plain -isystem corrected", '"config.h"'),
        ("-Iplain -iquote corrected", '"config.h"'),
        ("-iquote plain -Icorrected", "<config.h>"),
        ("-iquote corrected -Iplain", "<config.h>"),
        ("-Wp,-Iplain -Icorrected", '"config.h"'),
    ],
)
def test_headers_are_found_in_the_order_of_the_compiler(tmp_path, words, include):
    files = {"a.c": SENDS.replace('"config.h"', include), **CONFIGS}
    result = rewritten(tmp_path, files, "a.c", f"cc {words}")
    require("gcc-12")
    is_corrected = "+=" in call(["gcc-12", *words.split(), "-E", "a.c"], tmp_path).stdout
    assert ("applied" in kinds(result)) != is_corrected


@pytest.mark.parametrize(("flag", "is_applied"), [("-isystem", False), ("-I", True)])
def test_cpath_comes_after_plain_folders_and_before_system_ones(
    tmp_path, monkeypatch, flag, is_applied
):
    monkeypatch.setenv("CPATH", str(tmp_path / "corrected"))
    result = rewritten(tmp_path, {"a.c": SENDS, **CONFIGS}, "a.c", f"cc {flag} plain")
    assert ("applied" in kinds(result)) == is_applied


def test_a_header_that_differs_between_builds_is_unknown(tmp_path):
    files = {"a.c": SENDS, **CONFIGS}
    assert not rewritten(tmp_path, files, "a.c", "cc -Iplain", "cc -Icorrected").changes
    files["a.c"] = SENDS.replace("#ifdef CORRECTED", "#if 0")
    assert rewritten(tmp_path, files, "a.c", "cc -Iplain", "cc -Iplain -Iother").changes


@pytest.mark.parametrize(
    ("line", "name"), [("include 'shape.inc'", "shape.inc"), ("use shape", "shape.f90")]
)
def test_fortran_that_differs_between_builds_is_not_guessed(tmp_path, line, name):
    text = f"{line}\n!$omp parallel workshare\na = 1\n!$omp end parallel workshare\nend\n"
    around = "{}" if name == "shape.inc" else "module shape\n{}end module\n"
    files = {
        "src/a.f90": text,
        f"one/{name}": around.format("real :: a(9000)\n"),
        f"two/{name}": around.format("real :: a(90, 100)\n"),
    }
    assert rewritten(tmp_path, files, "src/a.f90", "gfortran -Ione").changes
    result = rewritten(tmp_path, files, "src/a.f90", "gfortran -Ione", "gfortran -Itwo")
    assert kinds(result) == {"missed"}


def compiles(command, folder, name):
    require(command.split()[0])
    words = [
        *command.split(),
        "-fsyntax-only",
        *(f"-I{each}" for each in folder.glob("s2s_runtime")),
    ]
    for shim in sorted(folder.glob("s2s_runtime/*.f90")):  # as under CMake, in their own dialect
        call(["gfortran-12", "-fopenmp", "-fsyntax-only", shim], folder)
    done = subprocess.run([*words, name], cwd=folder, capture_output=True, text=True)
    return done.returncode == 0, done.stderr


def test_the_line_length_reaches_the_layout(tmp_path):
    text = FILL.replace("a = 1.0", "a = a*a + sqrt(a) + cos(a) + sin(a) + tan(a) + abs(a) + exp(a)")
    command = "gfortran-12 -fopenmp -ffree-line-length-80"
    assert kinds(rewritten(tmp_path, {"a.f90": text}, "a.f90", command)) == {"applied"}
    assert compiles(command, tmp_path / "out", "a.f90") == (True, "")


def test_the_width_of_fixed_form_is_the_command_s(tmp_path):
    lines = ["REAL A(9000)", "A = 1".ljust(66) + "00000020", "END"]
    declaration, statement, end = (f"      {each}\n" for each in lines)
    text = f"{declaration}C$OMP PARALLEL WORKSHARE\n{statement}C$OMP END PARALLEL WORKSHARE\n{end}"
    found = flags(tmp_path, "gfortran -ffixed-form -ffixed-line-length-80", name="a.f90")
    assert (found.form, found.line_lengths["fixed"]) == ("fixed", 80)
    rewritten(tmp_path, {"a.f": text}, "a.f", "gfortran -ffixed-line-length-80")
    assert re.search(r"= 1 *00000020", (tmp_path / "out/a.f").read_text())  # one number


# Fortran 95 and C90, with work for every pass. A new form of output needs a case here.
OLD = Path(__file__).parent / "old-standards"


@pytest.mark.parametrize("compiler", [None, "gcc"])
@pytest.mark.parametrize(
    ("name", "words", "is_enough"),
    [
        ("old.f90", "-std=f95", False),
        ("old.f90", "-std=f2003", False),
        ("old.f90", "-std=f2008 -ffree-line-length-80", True),
        ("old.c", "-ansi", True),
        ("old.c", "-std=c90 -pedantic-errors", False),
        ("old.c", "-std=gnu99 -Werror=declaration-after-statement", False),
        ("old.c", "-std=c11 -pedantic -Werror", True),
    ],
)
def test_new_code_keeps_to_the_standard(tmp_path, name, words, is_enough, compiler):
    command = f"{'gcc-12' if name == 'old.c' else 'gfortran-12'} -fopenmp {words}"
    files = {name: (OLD / name).read_text()}
    result = rewritten(
        tmp_path, files, name, command, passes=("all",), min_compute=1000, compiler=compiler
    )
    assert compiles(command, tmp_path, name) == (True, "")
    assert compiles(command, tmp_path / "out", name) == (True, "")
    left = [each for each in result.remarks if each.code == "IO202"]
    assert bool(left) != is_enough
    assert all(words.split()[-1] in each.message for each in left)
    assert not any("a comment" in each.message for each in result.remarks)
    if is_enough:
        applied = {each.pass_name for each in result.remarks if each.kind == "applied"}
        language = "c" if name == "old.c" else "fortran"
        assert applied == {each.name for each in PASSES if language in each.languages}


@pytest.mark.parametrize("version", [40, 45, 50])
def test_new_code_keeps_to_the_version_of_openmp(tmp_path, version):
    command = f"clang-22 -fopenmp -fopenmp-version={version}"
    files = {"old.c": (OLD / "old.c").read_text()}
    result = rewritten(tmp_path, files, "old.c", command, passes=("all",), min_compute=1000)
    assert compiles(command, tmp_path / "out", "old.c") == (True, "")
    assert any(each.code == "IO202" for each in result.remarks) == (version < 50)


def test_only_the_construct_that_breaks_a_limit_is_left(tmp_path, monkeypatch):
    """With a stand-in for a pass, whose forms no later change of the real ones can outdate."""

    def run(sources, project):
        (source,), outcome = sources, Outcome()
        for found in re.finditer(r"!\$omp parallel workshare\n  a = (\d)", source.text):
            if not is_turned_off(source, found.start(), "workshare"):
                new = {"1": "1 + storage_size(a)*0", "2": "2 + 0 ! block"}[found[1]]
                outcome.edits.append(Edit(source.path, *found.span(1), new))
                outcome.findings.append(applied.at(source.path, found.start(1), "done"))
        return outcome

    applied = s2s.remarks.Rule("WS101", "applied", "workshare", "", "")
    monkeypatch.setattr("s2s.rewrites.workshare.run", run)
    text = FILL.replace("1.0", "2") + FILL.replace("1.0", "1") + FILL.replace("1.0", "2")
    result = rewritten(tmp_path, {"a.f90": text}, "a.f90", "gfortran -std=f2003")
    places = [(each.line, each.code) for each in result.remarks]
    assert places == [(6, "WS101"), (13, "IO202"), (22, "WS101")]
    assert (tmp_path / "out/a.f90").read_text() == text.replace("= 2", "= 2 + 0 ! block")


def test_static_locals_are_not_shared_by_accident(tmp_path):
    result = rewritten(tmp_path, {"a.f90": SHIFT}, "a.f90", "gfortran -fno-automatic", offload=True)
    assert {each.code for each in result.remarks} == {"IO202", "WS301"}
    assert not result.changes


@pytest.mark.parametrize("openmp", ["", "-fopenmp"])
def test_simd_alone_links_no_openmp_library(tmp_path, openmp):
    command = f"gfortran -fopenmp-simd {openmp}"
    result = rewritten(tmp_path, {"a.f90": FILL}, "a.f90", command, offload=True, min_compute=9)
    assert bool(result.shims) == bool(openmp)
    assert any(each.code == "IO202" for each in result.remarks) != bool(openmp)


def test_an_include_line_that_compilers_resolve_differently_is_not_followed(tmp_path):
    program = "include 'lib/fields.inc'\n!$omp parallel workshare\na = 1\n"
    files = {
        "a.f90": program + "!$omp end parallel workshare\nend\n",
        "lib/fields.inc": "include 'a.inc'\n",
        "lib/a.inc": "real :: a(9000)\n",
    }
    assert kinds(rewritten(tmp_path, files, "a.f90", "gfortran")) == {"applied"}
    files["a.inc"] = "real :: a(90, 100)\n"
    assert kinds(rewritten(tmp_path, files, "a.f90", "gfortran")) == {"missed"}


def test_an_included_file_may_include_one_beside_the_source(tmp_path):
    construct = "!$omp parallel workshare\na = 1\n!$omp end parallel workshare\n"
    files = {
        "a.f90": "include 'lib/body.inc'\nend\n",
        "lib/body.inc": "include 'a.inc'\n" + construct,
        "a.inc": "real :: a(9000)\n",
    }
    result = s2s.check(write_tree(tmp_path, files))
    assert kinds(result) == {"applied"}


@pytest.mark.parametrize(("folder", "warns"), [("old", True), ("new", False)])
def test_the_commands_of_a_moved_project_get_a_warning(tmp_path, folder, warns):
    entry = {"directory": str(tmp_path / folder), "file": "a.c", "command": "cc -c a.c"}
    files = {
        "a.c": "int a;\n",
        "unbuilt.c": "int b;\n",
        "compile_commands.json": json.dumps([entry]),
    }
    top = write_tree(tmp_path / "new", files)
    for path in (top, top / "unbuilt.c"):
        remarks = s2s.check(path, s2s.Options(build_dir=top)).remarks
        assert [each.code for each in remarks] == ["IO303"] * warns


def test_a_copy_without_bounds_needs_fortran_2008(tmp_path):
    text = """\
subroutine f(x, y)
  real :: x(:), y(:)
  !$omp parallel workshare
  x = 2*pack(y, y > 0)
  !$omp end parallel workshare
end
"""
    result = rewritten(tmp_path, {"a.f90": text}, "a.f90", "gfortran -std=f2003")
    assert [each.code for each in result.remarks] == ["IO202"]
    assert (tmp_path / "out/a.f90").read_text() == text
