"""What is dropped to save memory changes no result."""

import gc
import weakref
from collections import Counter
from pathlib import Path

import pytest

import s2s
from s2s.analysis import program
from s2s.analysis.program import Program
from s2s.driver import memory_budget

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


def test_files_that_a_pass_needs_are_not_read_again_for_each_pass(spent, monkeypatch):
    reads, build = Counter(), program._build

    def counted(source, project):
        reads[source] += 1
        return build(source, project)

    monkeypatch.setattr(program, "_build", counted)
    spent()
    text = KERNEL.replace("#pragma", "for (int step = 0; step < 100; step++)\n#pragma")
    files = {f"k{i}.c": text.format(i, "i") for i in range(3)}
    passes = ("hoist-shared", "spill-private", "keep-resident")
    result = s2s.rewrite_texts(files, s2s.Options(passes=passes, jobs=1))
    assert all("target data" in result.files[name] for name in files)
    assert max(reads.values()) == 2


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
