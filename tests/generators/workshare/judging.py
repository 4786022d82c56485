"""Rewrite many cases at once, and compare what each prints with its serial build."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass, field, replace

import s2s
from tests.generators.harness import Harness, halves
from tests.generators.workshare.concurrent import without_specifiers
from tests.generators.workshare.support import MODULE
from tests.support.gomp_device import gomp_device

_GFORTRAN = ("gfortran-12", "-w", "-fcheck=bounds")
COMPILERS = {
    "serial": ("gfortran-12", "-w"),
    "serial flang": ("flang-22", "-w"),
    "gfortran": (*_GFORTRAN, "-fopenmp", "-foffload=disable"),
    "flang": ("flang-22", "-w", "-fopenmp", "-fopenmp-version=52"),
    "openmp-off": _GFORTRAN,
}
BUILDS = ("gfortran", "flang", "openmp-off")
_OFFLOAD = {"offload": True, "min_compute": 0}
_BARE = ("share-arrays", "workshare")
_SETTINGS = {
    "offload": _OFFLOAD,
    "bare": {"passes": _BARE},
    "bare-offload": {"passes": _BARE, **_OFFLOAD},
    "bare-resident": {"passes": (*_BARE, "keep-resident"), **_OFFLOAD},
}
THREADS = (1, 3, 7)
_START = re.compile(r"^(?=! case \d+$)", re.MULTILINE)


@dataclass
class Report:
    agreed: Counter = field(default_factory=Counter)  # cases, by build
    faults: dict = field(default_factory=dict)  # what went wrong, by case
    dropped: list = field(default_factory=list)  # the serial compilers disagree about these
    remarks: list = field(default_factory=list)  # with the case that each is about


class Judge:
    def __init__(self, folder, mode="host"):
        self.folder, self.mode = folder, mode
        self.harnesses, self.shims = {}, {}

    def rewritten(self, cases, report, **options):
        """The new text of each case that s2s could process."""
        texts = {case.number: case.text() for case in cases}
        own = {"passes": ("workshare",)} | _SETTINGS.get(self.mode, {})
        settings = s2s.Options(jobs=1, **own, **options)
        sources = {"support.f90": MODULE, "cases.f90": "".join(texts.values())}
        if self.mode == "bare-resident":  # it takes a whole program that has no directive
            sources["support.f90"] = MODULE.replace("!$omp declare target", "")
            sources["main.f90"] = "".join(f"call case{each}\n" for each in texts) + "end\n"
        files, remarks = s2s.rewrite_texts(sources, settings)
        errors = [remark.message for remark in remarks if remark.kind == "error"]
        if errors and len(cases) == 1:
            report.faults[cases[0].number] = f"s2s: {errors[0]}"
            return {}
        if errors:
            parts = (self.rewritten(half, report, **options) for half in halves(cases))
            return {number: text for half in parts for number, text in half.items()}
        report.remarks += [(_case_at(texts, remark.line), remark) for remark in remarks]
        self.shims |= {name: text for name, text in files.items() if name.startswith("s2s_runtime")}
        return dict(zip(texts, _START.split(files["cases.f90"])[1:], strict=True))

    def judge(self, cases, builds=BUILDS, **options):
        report = Report()
        before = {case.number: case.text() for case in cases}
        after = self.rewritten(cases, report, **options)
        expected, differences = self._results("serial", before), {}
        for build in builds:
            for number, results in self._results(build, after).items():
                if set(results) == set(expected[number]) and not results[0].trouble:
                    report.agreed[build] += 1
                else:
                    problem = f"{build}: {' | '.join(dict.fromkeys(map(str, results)))}"
                    differences.setdefault(number, f"{problem}; expected {expected[number][0]}")
        doubted = {number: before[number] for number in differences}
        for compiler in ("openmp-off", "serial flang"):
            for number, results in self._results(compiler, doubted).items():
                if results != expected[number] or results[0].trouble:
                    report.dropped.append(number)
                    del doubted[number]
        report.faults |= {number: differences[number] for number in doubted}
        return report

    def _results(self, compiler, texts):
        """For each case, its outcome on each number of threads."""
        if not texts:
            return {}
        if compiler not in self.harnesses:
            self.harnesses[compiler] = Harness(self.folder, COMPILERS[compiler])
        harness = self.harnesses[compiler]
        harness.provide({"support.f90": MODULE, **self.shims})
        device = gomp_device() if "offload" in _SETTINGS.get(self.mode, ()) else {}
        counts = THREADS if "-fopenmp" in COMPILERS[compiler] else (1,)
        cases = {number: {"cases.f90": without_specifiers(text)} for number, text in texts.items()}
        return harness.outcomes(cases, [{"OMP_NUM_THREADS": str(it), **device} for it in counts])


def _case_at(texts, line):
    starts, total = [], 1
    for text in texts.values():
        starts.append(total)
        total += text.count("\n")
    return [*texts][max(bisect(starts, line) - 1, 0)]


def shrink(judge, case, builds, **options):
    """A smaller case that still fails. Many candidates share one program."""
    while True:
        candidates = [replace(each, number=at) for at, each in enumerate(case.simpler())]
        groups = (candidates[at : at + 20] for at in range(0, len(candidates), 20))
        faults = (judge.judge(group, builds, **options).faults for group in groups)
        if not (failing := next(filter(None, faults), None)):
            return case
        case = replace(candidates[min(failing)], number=case.number)
