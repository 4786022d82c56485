import json
import re
import shutil

import pytest

from s2s.driver.verify.comparison import Comparison
from tests.support.rewriting import read_tree, run_s2s, write_tree
from tests.support.samples import FIELDS, TRANSFER, USER
from tests.support.toolchains import GCC, GFORTRAN, require

COMPILERS = ("--fc", " ".join(GFORTRAN), "--cc", " ".join(GCC))
MAIN = f"{USER}use fields\ncall user()\nprint *, sum(a)\nend\n"

# gfortran shares this statement out without the temporary that it needs.
SHIFTED = """\
program shifted
  implicit none
  integer :: a(100000), i
  a = [(i, i = 1, size(a))]
  !$omp parallel workshare
  a(2:) = a(:size(a) - 1)
  !$omp end parallel workshare
  print *, count(a /= [1, (i, i = 1, size(a) - 1)]), 'wrong elements'
end program
"""


def verify(folder, *words, status=0):
    require(GFORTRAN[0])
    return run_s2s("verify", *words, cwd=folder, status=status, OMP_WAIT_POLICY="passive")


def scripted(folder, script, *words, status=0):
    """Verify a "program" that is a shell script, to which the rewritten source can be told."""
    write_tree(folder, {"main.f90": FIELDS + USER, "run.sh": script})
    commands = ("--build", "true", "--run", "sh run.sh", "--threads", "2")
    return verify(folder, *commands, *words, status=status)


def test_files_are_built_in_order_with_their_shims(tmp_path):
    files = {"a main.f90": MAIN, "z/fields.f90": FIELDS, "start.c": TRANSFER}
    before = read_tree(write_tree(tmp_path / "src", files))
    words = ("--threads", "1,3", "--compiler", "gcc", "--keep", "kept", *COMPILERS)
    done = verify(tmp_path, "src", *words)
    assert "reference: the original without OpenMP" in done.stdout
    rows = re.findall(r"(?m)^ +(\d) +same +[\d.]+ s +same +[\d.]+ s +[\d.]+x$", done.stdout)
    assert rows == ["1", "3"]
    assert (tmp_path / "kept/rewritten/s2s_runtime/s2s_transfer.c").exists()
    assert "workshare" not in (tmp_path / "kept/rewritten/a main.f90").read_text()
    assert read_tree(tmp_path / "src") == before


def test_an_excluded_source_is_built_unless_it_is_a_rival(tmp_path):
    files = {
        "main.f90": MAIN.replace("call user()", "call user(); call greet(); call part()"),
        "fields.f90": FIELDS,
        "part.f90": "subroutine part()\nend\n",
        "other/greet.f90": "subroutine greet()\nend\n",
        "other/test.c": "int main(void) { return 1; }\n",
        "other/fields.f90": "module fields\nend\n",
        "other/part.f90": "subroutine part()\nerror stop\nend\n",
    }
    write_tree(tmp_path, files)
    verify(tmp_path, ".", "--exclude", "other", "--threads", "1", *COMPILERS)


def test_shims_that_lie_below_the_top_are_built_once(tmp_path):
    write_tree(tmp_path, {"a/start.c": TRANSFER, "main.c": "int main(void) { return 0; }\n"})
    run_s2s("rewrite", "a", "--in-place", "--compiler", "gcc", cwd=tmp_path)
    shutil.copytree(tmp_path / "a/s2s_runtime", tmp_path / "b/s2s_runtime")
    verify(tmp_path, ".", "--threads", "1", *COMPILERS)


def test_a_header_that_the_command_forces_is_passed_on(tmp_path):
    entry = {"directory": ".", "file": "src/main.c", "command": "gcc -include src/all.h src/main.c"}
    files = {"src/all.h": "enum { OK };\n", "src/main.c": "int main(void) { return OK; }\n"}
    write_tree(tmp_path, {**files, "compile_commands.json": json.dumps([entry])})
    verify(tmp_path, "src", "-p", ".", "--threads", "1", *COMPILERS)


def test_a_wrong_present_build_is_told(tmp_path):
    write_tree(tmp_path, {"shifted.f90": SHIFTED})
    done = verify(tmp_path, "shifted.f90", "--threads", "3", *COMPILERS, status=1)
    assert re.search(r"3 +DIFFERS .* same ", done.stdout)
    assert "Your present build is wrong" in done.stdout


def test_without_a_serial_build_the_original_is_doubted_too(tmp_path):
    write_tree(tmp_path, {"shifted.f90": SHIFTED, "b.sh": f"{' '.join(GFORTRAN)} shifted.f90"})
    done = verify(tmp_path, "--build", "sh b.sh", "--run", "./a.out", "--threads", "1", status=1)
    assert re.search(r"(?s)NOT agree.*WS301.*--serial-build", done.stdout)


def test_no_run_sees_what_an_earlier_one_wrote(tmp_path):
    write_tree(tmp_path, {"state/step": "0\n", "queue/job": "1\n"})
    script = "set -e; mkdir results; cat state/step queue/job; echo 1 >>state/step; rm -r queue\n"
    scripted(tmp_path, f"{script}echo 1 >results/sum; ln -s ../state results/link")
    assert (tmp_path / "state/step").read_text() == "0\n"


def test_a_runtime_error_is_not_hidden_by_its_backtrace(tmp_path):
    write_tree(tmp_path, {"main.f90": "open(9, file='input.nml', status='old')\nend\n"})
    done = verify(tmp_path, "main.f90", "--threads", "1", *COMPILERS, status=2)
    assert "Cannot open file 'input.nml'" in done.stderr
    assert "Backtrace" not in done.stderr


def test_the_users_own_build_is_run_in_copies(tmp_path):
    require("make")
    makefile = f"OPENMP = -fopenmp\nmodel: main.f90\n\t{GFORTRAN[0]} $(OPENMP) $< -o $@\n"
    write_tree(tmp_path, {"main.f90": FIELDS + MAIN, "Makefile": makefile, "model": "stale"})
    commands = ("--build", "make", "--serial-build", "true && make OPENMP=", "--run", "./model")
    done = verify(tmp_path, *commands, "--threads", "3")
    assert "reference: the original without OpenMP" in done.stdout
    assert (tmp_path / "model").read_text() == "stale"


@pytest.mark.parametrize(
    ("script", "words", "status", "said"),
    [
        ("grep -c workshare main.f90 || true", [], 1, "differs in standard output, line 1"),
        ("grep -c workshare main.f90 >f || true", ["--compare", "f"], 1, "differs in f, line 1"),
        ("grep -q workshare main.f90", [], 1, "`sh run.sh` exits with status 1"),
        ("grep -q workshare main.f90 || sleep 99", ["--timeout", "2"], 1, "does not end within"),
        ("grep -q workshare main.f90 && echo 1.0 || echo 1.01", [], 1, "by a relative 9.9e-03"),
        ("grep -q workshare main.f90 && echo 1.0 || echo 1.01", ["--rtol", ".1"], 0, "agrees"),
        ("echo pid $$", [], 2, "skip such lines with --ignore"),
        ("echo pid $$", ["--ignore", "^pid"], 0, "agrees"),
        ("read x && test $OMP_NUM_THREADS = 2", ["--stdin", "main.f90"], 0, "agrees"),
        ("echo no input >&2; exit 3", [], 2, "status 3\nno input"),
        ("true", ["--compare", "absent"], 2, "does not write absent"),
        ("true", ["--reference", "serial"], 2, "there is no --serial-build command"),
    ],
)
def test_each_outcome_is_explained(tmp_path, script, words, status, said):
    done = scripted(tmp_path, script, *words, status=status)
    assert said in done.stdout + done.stderr


def test_output_that_depends_on_openmp_is_not_blamed_on_the_rewrite(tmp_path):
    done = scripted(tmp_path, "echo $OMP_NUM_THREADS", "--serial-build", "true", status=1)
    assert "The rewrite changes nothing here" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the program's files"),
        (["--build", "make"], "--build needs --run"),
        (["--build", "make | tee log", "--run", "x"], "needs no shell"),
        (["--build", "gfortran *.f90", "--run", "x"], "needs no shell"),
        (["--build", "mkdir b && cd b", "--run", "x"], "needs no shell"),
        (["--build", "make", "--run", "N=1 ./x"], "needs no shell"),
        (["--build", "make -C HERE", "--run", "x"], "relative to it"),
        ([".", "--threads", "0"], "1 or more"),
        ([".", "--ignore", "("], "a regular expression"),
        ([".", "--compare", "../f"], "a path below"),
        ([".", "--keep", "."], "is not empty"),
        ([".", "--fc", "no-such-compiler"], "cannot be started"),
    ],
)
def test_bad_usage(tmp_path, words, message):
    write_tree(tmp_path, {"main.f90": "end\n"})
    words = [word.replace("HERE", str(tmp_path)) for word in words]
    assert message in verify(tmp_path, *words, status=2).stderr


@pytest.mark.parametrize(
    ("expected", "actual", "agree"),
    [
        ("x =  1.0000000D+00\n\n", "x=1.0000001e0\r\n", True),
        ("0.1000000-100", "1e-101", True),
        ("(1.0,-2.0)", "(1.0000001,-2.0000001)", True),
        ("3", "3.0000001", True),
        ("NaN", "NaN ", True),
        ("1.0", "1.00001", False),
        ("1e-30", "2e-30", False),
        ("10000000", "10000001", False),
        ("1.0", "-1.0", False),
        ("1.0", "NaN", False),
        ("1e999", "2e999", False),
        ("1 2", "1", False),
        ("1\n2", "1", False),
        ("\0 a", "\0  a", False),
    ],
)
def test_outputs_are_compared_by_value(expected, actual, agree):
    difference = Comparison(1e-6, 0).first_difference("out", expected.encode(), actual.encode())
    assert (difference is None) == agree


def test_several_programs_are_not_linked_into_one(tmp_path):
    write_tree(tmp_path, {"a.f90": SHIFTED, "b.c": "int main(void) { return 0; }\n"})
    assert "a.f90 and b.c each hold a main" in verify(tmp_path, ".", *COMPILERS, status=2).stderr


def test_a_program_with_timers_still_has_a_reference_without_openmp(tmp_path):
    timed = SHIFTED.replace("implicit none", "use omp_lib")
    timed = timed.replace("print", "if (omp_get_wtime() >= 0) print")
    write_tree(tmp_path, {"a.f90": timed})
    commands = ("--build", f"{' '.join(GFORTRAN)} a.f90", "--run", "./a.out", "--threads", "1")
    assert "present build is wrong" in verify(tmp_path, *commands, status=1).stdout


def test_a_program_that_never_builds_is_told_so_once(tmp_path):
    write_tree(tmp_path, {"a.f90": SHIFTED.replace("print", "prnt")})
    assert verify(tmp_path, ".", *COMPILERS, status=2).stderr.count("does not build") == 1


def test_it_takes_every_option_of_rewrite(tmp_path):
    def flags(command):
        return set(re.findall(r"(?<![\w-])--?[\w-]+", run_s2s(command, "-h", cwd=tmp_path).stdout))

    assert flags("rewrite") <= flags("verify")


def test_quiet_leaves_the_result(tmp_path):
    done = scripted(tmp_path, "echo 1", "-q")
    assert done.stderr == ""
    assert done.stdout.endswith("agrees with the reference.\n")


@pytest.mark.parametrize(
    ("words", "name"), [("-o out", "out/main.f90"), ("--in-place", "main.f90")]
)
def test_only_a_rewrite_that_agrees_is_written(tmp_path, words, name):
    words = [*words.split(), "--keep"]
    done = scripted(
        tmp_path, "grep -c workshare main.f90 || true", *words, tmp_path / "k", status=1
    )
    assert "nothing is written" in done.stderr
    assert not (tmp_path / "out").exists()
    assert "workshare" in (tmp_path / "main.f90").read_text()
    shutil.rmtree(tmp_path / "k")
    scripted(tmp_path, "echo 1", *words, tmp_path / "k")
    assert (tmp_path / name).read_text() == (tmp_path / "k/rewritten/main.f90").read_text()
    assert "workshare" in (tmp_path / "k/original/main.f90").read_text()


def test_json_holds_the_remarks_and_the_trials(tmp_path):
    done = scripted(tmp_path, "grep -q workshare main.f90", "--format", "json", status=1)
    document = json.loads(done.stdout)
    [trial] = document["verification"]
    assert (trial["threads"], trial["original"]["trouble"]) == (2, None)
    assert "exits with status 1" in trial["rewritten"]["trouble"]
    assert [each["kind"] for each in document["remarks"]] == ["applied"]


@pytest.mark.parametrize(
    ("destination", "written"),
    [("{top}/new.txt", "link"), ("{top}/src/new.txt", "link"), ("..", "link/results.txt")],
)
def test_no_link_leads_the_program_to_real_files(tmp_path, destination, written):
    write_tree(tmp_path, {"results.txt": "mine\n", "src/input.txt": "1\n"})
    (tmp_path / "src/link").symlink_to(destination.format(top=tmp_path))
    done = scripted(tmp_path / "src", f"echo run > {written}; cat input.txt\n")
    assert (tmp_path / "results.txt").read_text() == "mine\n"
    assert not list(tmp_path.rglob("new.txt"))
    assert done.stderr.count("leads out of") == ("src" not in destination)
