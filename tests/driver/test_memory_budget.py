"""What is dropped to save memory changes no result."""

import gc
import weakref
from collections import Counter
from pathlib import Path

import pytest

import s2s
from s2s.analysis import program
from s2s.analysis.fortran.symbols import Scope, Unresolved
from s2s.analysis.program import Program
from s2s.driver import memory_budget
from s2s.parsers.fortran.constructs import construct_at
from s2s.parsers.fortran.scanner import scan
from s2s.parsers.source import SourceFile
from s2s.rewrites.registry import Pass

CALLEE = "double work(int i) { double w[100000]; w[i] = i; return w[i]; }\n"
KERNEL = """\
double work(int i);
void run{0}(int n, double *a) {{
#pragma omp target teams distribute parallel for map(from: a[0:n])
  for (int i = 0; i < n; i++) a[i] = {1};
}}
"""


@pytest.fixture
def spent(monkeypatch):
    return lambda: monkeypatch.setattr(memory_budget.MemoryBudget, "is_spent", lambda self: True)


def test_kernels_that_share_a_callee_are_still_rewritten_together(spent):
    files = {f"k{i}.c": KERNEL.format(i, "work(i)" if i % 2 else "i") for i in range(4)}
    files["work.c"] = CALLEE
    options = s2s.Options(jobs=1)
    roomy = s2s.rewrite_texts(files, options)
    spent()
    assert s2s.rewrite_texts(files, options) == roomy
    assert roomy.files["work.c"].count("s2s_work(") == 1


FORTRAN = """\
subroutine k{0}(a)
  real :: a(9)
  !$omp target
  a(1) = {0}
  !$omp end target
end
"""


@pytest.mark.parametrize(("suffix", "text"), [("c", KERNEL), ("f90", FORTRAN)], ids=["c", "f90"])
def test_only_the_files_at_hand_are_held(spent, monkeypatch, suffix, text):
    read, unit = {}, Program.unit

    def counted(self, source):
        read.setdefault(self, set()).add(Path(source.path).name)
        return unit(self, source)

    monkeypatch.setattr(Program, "unit", counted)
    spent()
    files = {f"k{i}.{suffix}": text.format(i, "i") for i in range(5)}
    s2s.rewrite_texts(files, s2s.Options(jobs=1))
    assert max(map(len, read.values())) <= 2


@pytest.fixture
def reads(monkeypatch):
    """How often each text of each file became a unit."""
    counts, build = Counter(), program._build

    def counted(source, project):
        counts[source] += 1
        return build(source, project)

    monkeypatch.setattr(program, "_build", counted)
    return counts


TIME_LOOP = KERNEL.replace("#pragma", "for (int step = 0; step < 100; step++)\n#pragma")
TRANSFER = """\
void run{0}(int n, double *restrict a, double *restrict b) {{
#pragma omp target enter data map(to: a[0:n])
  for (int i = 0; i < n; i++) b[i] = i;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] += {0};
}}
"""


def test_files_that_a_pass_needs_are_not_read_again(spent, reads):
    spent()
    files = {f"k{i}.c": TIME_LOOP.format(i, "i") for i in range(3)}
    passes = ("hoist-shared", "spill-private", "keep-resident")
    result = s2s.rewrite_texts(files, s2s.Options(passes=passes, jobs=1))
    assert all("target data" in result.files[name] for name in files)
    assert max(reads.values()) == 1


@pytest.mark.parametrize("passes", [None, ("all",)], ids=["default", "all"])
def test_files_that_are_dropped_are_not_read_again_for_later_passes(spent, reads, passes):
    files = {f"k{i}.c": TRANSFER.format(i) for i in range(3)}
    options = s2s.Options(passes=passes, jobs=1)
    roomy = s2s.rewrite_texts(files, options)
    spent()
    assert s2s.rewrite_texts(files, options) == roomy
    assert {count for source, count in reads.items() if source.path.name != "k2.c"} == {1}


@pytest.mark.parametrize(
    "last", [KERNEL.format(9, "work(i)"), "}\n" + TRANSFER.format(9)], ids=["edited", "broken"]
)
def test_answers_given_ahead_go_when_the_sources_change(spent, monkeypatch, last):
    """The first files were dropped before spill-private, or a failure, changed the program."""
    asked, run = [], Pass.run

    def noted(self, sources, project):
        if self.name == "split-transfers":
            asked.append((sources[0].path.name, project))
        return run(self, sources, project)

    files = {f"k{i}.c": TRANSFER.format(i) for i in range(2)} | {"last.c": last, "work.c": CALLEE}
    roomy = s2s.rewrite_texts(files, s2s.Options(jobs=1))
    monkeypatch.setattr(Pass, "run", noted)
    spent()
    assert s2s.rewrite_texts(files, s2s.Options(jobs=1)) == roomy
    first, *_, final = (project for name, project in asked if name == "k0.c")
    assert first is not final is asked[-1][1]


def test_no_pass_is_asked_ahead_about_text_that_is_known_to_change(spent, monkeypatch):
    asked, run = Counter(), Pass.run

    def counted(self, sources, project):
        asked.update((self.name, each.path.name) for each in sources)
        return run(self, sources, project)

    monkeypatch.setattr(Pass, "run", counted)
    spent()
    files = {"a.c": TIME_LOOP.format(9, "i")} | {f"k{i}.c": TRANSFER.format(i) for i in range(3)}
    passes = ("keep-resident", "split-transfers")
    s2s.rewrite_texts(files, s2s.Options(passes=passes, jobs=1))
    assert [asked["split-transfers", name] for name in files] == [1] * len(files)


def test_a_program_that_each_kernel_needs_whole_is_not_read_again_and_again(spent, reads):
    steps = "".join(f"double step{i}(int);\n" for i in range(21))
    files = {f"k{i}.c": KERNEL.format(i, "work(i)") for i in range(4)}
    files["work.c"] = steps + "double work(int i) { return step0(i); }\n"
    for i in range(20):
        files[f"s{i}.c"] = steps + f"double step{i}(int i) {{ return step{i + 1}(i); }}\n"
    files["s20.c"] = "double step20(int i) { return i; }\n"
    spent()
    s2s.rewrite_texts(files, s2s.Options(passes=("spill-private",), jobs=1))
    assert max(reads.values()) == 1


def test_a_header_that_only_declares_is_not_spliced_into_its_includers(reads):
    header = "#pragma omp declare target\ndouble work(int);\n#pragma omp end declare target\n"
    files = {f"k{i}.c": '#include "work.h"\n' + TRANSFER.format(i) for i in range(3)}
    options = s2s.Options(passes=("split-transfers",), jobs=1)
    s2s.rewrite_texts(files | {"work.h": header}, options)
    assert sum(reads.values()) == len(files)


def test_a_remembered_refusal_holds_no_frames(monkeypatch):
    scopes, remember = set(), Scope.remember

    def noted(self, key, compute):
        scopes.add(self)
        return remember(self, key, compute)

    monkeypatch.setattr(Scope, "remember", noted)
    text = FORTRAN.format(0).replace("  real", "  use unknown\n  real").replace("= 0", "= f(x)")
    s2s.rewrite_texts({"a.f90": text}, s2s.Options(jobs=1))
    answers = (each for scope in scopes for each in scope._answers.values())
    assert {each.__traceback__ for each in answers if isinstance(each, Unresolved)} == {None}


def test_constructs_do_not_keep_their_files_alive():
    files = weakref.WeakSet()
    for number in range(200):
        file = scan(SourceFile.from_bytes(Path("a.f90"), FORTRAN.format(number).encode()))
        assert construct_at(file, file.statements[2])
        files.add(file)
    assert len(files) < 100


def test_no_cache_keeps_a_program_alive(monkeypatch):
    programs, unit = weakref.WeakSet(), Program.unit

    def noted(self, source):
        programs.add(self)
        return unit(self, source)

    monkeypatch.setattr(Program, "unit", noted)
    kernel = "real :: a(9999)\n!$omp target teams distribute parallel do\n"
    loop = "do i = 1, 9999\na(i) = i\nend do\nprint *, a\nend\n"
    result = s2s.rewrite_texts({"a.f90": kernel + loop}, s2s.Options(passes=("all",), jobs=1))
    gc.collect()
    assert result.remarks
    assert not programs
