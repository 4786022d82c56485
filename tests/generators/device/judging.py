"""Rewrite each case alone, and compare its runs before and after on each CPU device."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import s2s
from tests.generators.device import makers, model
from tests.generators.device.printers import files_of
from tests.generators.harness import Harness
from tests.support.gomp_device import gomp_device
from tests.support.toolchains import CLANG, CLANGXX, GCC, GFORTRAN, GXX


class Focus(NamedTuple):
    """What a case is meant to try: its first statements, the makers to favour, and options."""

    opening: str
    weights: dict
    options: dict  # a list stands for one of its values
    languages: tuple = (model.C, model.FORTRAN)


_TRANSFERS = {"passes": ("split-transfers",)}
_LIMIT = {"private_limit": [512, 512, 1500]}
# The kernels count from 4,096 to about 50,000 operations.
_GUARD = {"min_compute": [None, 0, 20_000, 10**9], "min_parallel": [0, 0, 4096]}
_ARRAYS = {"workshare": 4, "device_workshare": 3}
_PEAK = {"more_device_memory": [False, True]}
_FORM = {"compiler": [None, "gcc"]}
_OFFLOAD = {"offload": True, "min_compute": [0, 0, 0, 20_000], "min_parallel": [0, 4096], **_FORM}
FOCI = {
    "split-transfers": Focus("upload", {"upload": 5}, _TRANSFERS),
    "split-transfers for gcc": Focus("upload", {"upload": 5}, _TRANSFERS | {"compiler": "gcc"}),
    "hoist-shared": Focus("hoist", {"hoist": 3}, {"passes": ("hoist-shared",), **_FORM}),
    "spill-private": Focus(
        "spill", {"spill": 3}, {"passes": ("spill-private",), **_LIMIT, **_FORM}
    ),
    "offload-guard": Focus("kernel", {"kernel": 7}, {"passes": ("offload-guard",), **_GUARD}),
    "use-lanes": Focus("kernel", {"kernel": 7}, {"passes": ("use-lanes",)}),
    "workshare --offload": Focus(
        "workshare", _ARRAYS, {"passes": ("workshare",), **_OFFLOAD}, (model.FORTRAN,)
    ),
    "all": Focus(
        "upload",
        {"upload": 3, "spill": 2, "hoist": 2, "workshare": 2, "device_workshare": 1},
        {"passes": ("all",), "offload": [False, True], **_LIMIT, **_GUARD, **_FORM},
    ),
    "keep-resident": Focus(
        "time_loop",
        {"time_loop": 2, "swap": 0.5, "host": 3, "kernel": 3, "jump": 1, "deferred": 0.2},
        {"passes": [("keep-resident",)] * 2 + [("keep-resident", "split-transfers")], **_PEAK},
    ),
}
_SUPPORT = {
    language: {name: Path(__file__).with_name(name).read_text() for name in names}
    for language, names in {
        model.C: ("support.h", "support.c"),
        model.FORTRAN: ["support.f90"],
    }.items()
}
_SUPPORT[model.CXX] = {k.replace(".c", ".cpp"): text for k, text in _SUPPORT[model.C].items()}
# None of the compilers takes the directive, and a case that has it is right without it.
_GROUPPRIVATE = re.compile(r"(?m)^.*omp groupprivate.*$")
_QUICK = ("-O0", "-DS2S_THREAD_BYTES=0")
_NO_CACHE = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}  # cached blocks are not filled
_HEAPS = ({"MALLOC_PERTURB_": "1"}, {"MALLOC_PERTURB_": "77"} | _NO_CACHE, {"MALLOC_PERTURB_": "0"})
_PATIENCE = 3  # seconds for a case that takes milliseconds; a second look waits longer


@dataclass
class Case:
    program: model.Program
    focus: str
    options: dict
    flags: tuple  # for gcc or gfortran

    @cached_property
    def files(self):
        return files_of(self.program)

    @property
    def support(self):
        texts = _SUPPORT[self.program.language]
        return {name: model.filled(text, cell=self.program.cell) for name, text in texts.items()}

    def commands(self):
        """Each way to build it: on each device, and with each setting that s2s has to allow."""
        program, compilers = self.program, [(*GFORTRAN, *_QUICK, "-w", *self.flags)]
        if program.language is not model.FORTRAN:
            clang, gcc = (CLANG, GCC) if program.language is model.C else (CLANGXX, GXX)
            compilers = [(*clang, *_QUICK), (*gcc, *_QUICK, *self.flags)]
            del compilers[2 - any(each.has("clang") for each in program.variables) :]
        settings = model.MACROS[: 1 + program.has_macros]
        if "defines" in self.options:
            settings = [self.options["defines"]]
        return [
            (*compiler, *(f"-D{name}={value}" for name, value in macros.items()))
            for compiler in compilers
            for macros in settings
        ]


def generate(seed, foci=tuple(FOCI), cxx=False):
    """With `cxx` it is in C++, and else in C or Fortran."""
    rng = random.Random(seed)
    name = rng.choice([each for each in foci if not cxx or model.C in FOCI[each].languages])
    focus = FOCI[name]
    language = model.CXX if cxx else rng.choice(focus.languages)
    program = makers.grown(rng, seed, language, focus.weights, focus.opening)
    options = {
        key: rng.choice(value) if isinstance(value, list) else value
        for key, value in focus.options.items()
    }
    if program.has_macros and rng.random() < 0.4:
        macros = rng.choice(model.MACROS)
        options |= {"defines": macros, "undefines": tuple({"FAST"} - {*macros})}
    flags = ()
    if not (program.has_macros or cxx) and rng.random() < 0.3:
        strict = [("-std=f2008",), ("-fdefault-integer-8",)]
        if name.startswith("split"):  # the other foci have kernels that need private locals
            strict.append(("-fno-automatic",))
        flags = ("-std=c99", "-pedantic-errors") if language is model.C else rng.choice(strict)
    cells = language.spelling["cells"]  # the standard allows no `mod` of mixed kinds
    program.cell = cells[0] if "-std=f2008" in flags else rng.choice(cells)
    return Case(program, name, options, flags)


class Verdict(NamedTuple):
    name: str  # "agreed", "unchanged", "dropped" or "WRONG"
    why: str = ""
    copied: tuple = (0, 0)  # bytes before and after, where it agreed


class Rewrite(NamedTuple):
    files: dict
    shims: dict
    errors: list
    changes_again: bool = False


class Judge:
    def __init__(self, folder):
        self.folder, self.harnesses = folder, {}

    def rewritten(self, case):
        options = s2s.Options(jobs=1, exclude=("support.*",), **case.options)
        files, remarks = s2s.rewrite_texts(case.support | case.files, options)
        shims = {name: text for name, text in files.items() if name.startswith("s2s_runtime/")}
        errors = [f"{each.code}: {each.message}" for each in remarks if each.kind == "error"]
        again = (
            options.passes == ("keep-resident",) and s2s.rewrite_texts(files, options)[0] != files
        )
        return Rewrite({name: files[name] for name in case.files}, shims, errors, again)

    def judge(self, cases):
        """A verdict for each case, by its number."""
        verdicts, builds = {}, defaultdict(dict)
        for case in cases:
            number, rewrite = case.program.number, self.rewritten(case)
            if rewrite.errors:
                verdicts[number] = Verdict("WRONG", f"s2s: {rewrite.errors[0]}")
            elif rewrite.files == case.files:
                verdicts[number] = Verdict("unchanged")
            else:
                for command in case.commands():
                    builds[command, case.program.cell][number] = case, rewrite
        found = defaultdict(list)
        for (command, _), pairs in builds.items():
            case, _ = next(iter(pairs.values()))
            for number, verdict in self._compare(self._harness(command, case), pairs).items():
                found[number].append(verdict)
                if pairs[number][1].changes_again:  # last, so that a wrong value is named first
                    found[number].append(Verdict("WRONG", "s2s: a second run changes it"))
        order = ("WRONG", "agreed", "dropped")
        for number, mine in found.items():
            verdicts[number] = min(mine, key=lambda verdict: order.index(verdict.name))
        return verdicts

    def _harness(self, command, case):
        key = command, case.program.cell
        if key not in self.harnesses:
            self.harnesses[key] = Harness(self.folder, command)
            self.harnesses[key].provide(case.support)
        return self.harnesses[key]

    def _compare(self, harness, pairs):
        compiler = harness.command[0]
        device = {"OMP_TARGET_OFFLOAD": "mandatory"} if "clang" in compiler else gomp_device()
        plain = [{"OMP_NUM_THREADS": "3", "FLAG": flag, **device} for flag in "01"]
        # The earliest and the latest copies show most; each flag gets both.
        modes = ("delay", "blocking", "thread")
        varied = [each | {"S2S_TRANSFERS": mode} for mode in modes for each in plain]
        for _, rewrite in pairs.values():
            harness.provide(rewrite.shims)

        def outcomes(numbers, side, environments, patience=_PATIENCE):
            files = {
                number: {
                    name: _GROUPPRIVATE.sub("", text)
                    for name, text in pairs[number][side].files.items()
                }
                for number in numbers
            }
            return harness.outcomes(files, environments, patience)

        before = outcomes(pairs, 0, plain)
        verdicts = {
            number: Verdict("dropped", f"{compiler}: {each.trouble}")
            for number, results in before.items()
            for each in results
            if each.trouble
        }
        sound = [number for number in pairs if number not in verdicts]
        threaded = [each for each in sound if "transfer" in "".join(pairs[each][1].shims)]
        after = outcomes(threaded, 1, varied)
        after |= outcomes([each for each in sound if each not in after], 1, plain)
        doubts = {number: _difference(before[number], after[number]) for number in sound}
        doubts = {number: why for number, why in doubts.items() if why}
        # On a busy machine a hang may be none, and libomp 22 now and then fails an assertion of
        # its own as a league starts, in originals too.
        for sign in ("hangs|th_set_nproc", *["th_set_nproc"] * 3):
            slow = [each for each, why in doubts.items() if re.search(sign, why)]
            for number, results in outcomes(slow, 1, varied[:2], 3 * _PATIENCE).items():
                doubts[number] = _difference(before[number], results)
        # An original that reads freed or undefined memory, or has a race, proves nothing.
        stirred = [each | heap for heap in _HEAPS for each in plain]
        again = outcomes([number for number in doubts if doubts[number]], 0, stirred)
        for number, results in again.items():
            if _difference(before[number], results):
                verdicts[number] = Verdict("dropped", f"{compiler}: the original is unsteady")
            else:
                macros = " ".join(word for word in harness.command if re.match("-D(?!S2S)", word))
                verdicts[number] = Verdict("WRONG", f"{compiler} {macros}, {doubts[number]}")
        for number in pairs.keys() - verdicts.keys():
            copied = (
                sum(it.copied for it in side[number][: len(plain)]) for side in (before, after)
            )
            verdict = verdicts[number] = Verdict("agreed", copied=tuple(copied))
            is_alone = pairs[number][0].options["passes"] == ("keep-resident",)
            if is_alone and verdict.copied[1] > verdict.copied[0]:
                verdicts[number] = Verdict("WRONG", f"{compiler}: copies more: {verdict.copied}")
        return verdicts

    def shrunk(self, case, verdict="WRONG"):
        """A smaller case with the same verdict. Several candidates share one program."""
        programs = makers.smaller(case.program)
        while group := list(islice(programs, 6)):
            cases = [replace(case, program=replace(it, number=at)) for at, it in enumerate(group)]
            verdicts = self.judge(cases)
            if alike := [it for at, it in enumerate(group) if verdicts[at].name == verdict]:
                case, programs = replace(case, program=alike[0]), makers.smaller(alike[0])
        return case

    def sources(self, case):
        """All that is needed to look into a case alone: the folders `before` and `after`."""
        number, rewrite = case.program.number, self.rewritten(case)
        main = {"start.f90": f"call case{number}()\nend\n"}
        text = f"void case{number}_(void);\nint main(void) {{ case{number}_(); }}\n"
        if case.program.language is model.C:
            main = {"start.c": text}
        elif case.program.language is model.CXX:
            main = {"start.cpp": f'extern "C" {text}'}
        common = case.support | main
        sides = {"before": common | case.files, "after": common | rewrite.files | rewrite.shims}
        return {
            f"{side}/{name}": text for side, files in sides.items() for name, text in files.items()
        }


def _difference(before, after):
    """`before` has an outcome for each flag, and `after` one or more such rounds."""
    for at, got in enumerate(after):
        flag = at % len(before)
        if got != (want := before[flag]):
            return f"FLAG={flag}: {got}" + f"; expected {want}" * (not got.trouble)
    return ""
