"""Build many generated cases into one program, and say what each of them prints.

Case N is a few files that define the procedure `caseN` (in C, `caseN_`). All cases' files of one
name are compiled as one unit, since starting a compiler costs more than a case does.
"""

import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from s2s.driver.verify.traffic import without_trace
from tests.support.gomp_device import TRACE, bytes_copied
from tests.support.rewriting import write_tree
from tests.support.toolchains import GCC, QUIET, call, require

_DRIVER = Path(__file__).with_name("driver.c")
_END = re.compile(r"\n== \d+ (-?\d+)\n")
_ERROR = re.compile(
    r"^case(\d+)/\S+:\d+:(?!.*(?:note|warning):)(?:.*\n){0,4}?.*?[Ee]rror: (.*)", re.M
)


@dataclass(frozen=True)
class Outcome:
    printed: str = ""
    trouble: str = ""  # why the case did not run to its end
    copied: int = field(default=0, compare=False)  # bytes, to and from devices

    def __str__(self):
        return self.trouble or " ".join(self.printed.split())


class Harness:
    """Builds with one compiler command. Files that cases have in common are compiled once."""

    def __init__(self, folder, command):
        require(command[0])
        self.command, self.folder = command, Path(mkdtemp(dir=folder))
        self.objects = {}
        call([GCC[0], "-c", _DRIVER], self.folder)

    def provide(self, files):
        """Add sources and headers for all cases; each source after the modules that it uses."""
        files = {Path(name).name: text for name, text in files.items()}
        write_tree(self.folder, files)
        for name in files:
            if name not in self.objects and not name.endswith(".h"):
                is_foreign = name.endswith(".c") and re.match("gfortran|flang", self.command[0])
                command = [*(GCC if is_foreign else self.command), "-c", name, "-o", f"{name}.o"]
                self.objects[name] = _complaints(command, self.folder)

    def outcomes(self, cases, environments, patience=60):
        """For each of `{number: {name: text}}`, an outcome in each of the environments.

        After `patience` seconds, a case is taken to hang.
        """
        if not cases:
            return {}
        folder = Path(mkdtemp(dir=self.folder))
        try:
            complaints = self._build(cases, folder)
            if not complaints:
                runs = [_run(folder, cases, each, patience) for each in environments]
                return dict(zip(cases, zip(*runs, strict=True), strict=True))
        finally:
            shutil.rmtree(folder)
        blamed = {int(number): why for number, why in reversed(_ERROR.findall(complaints))}
        if unbuilt := "".join(self.objects.values()):
            blamed = {
                each: _brief(unbuilt) if "module file" in why else why
                for each, why in blamed.items()
            }
        if len(cases) == 1 and not blamed:
            blamed = dict.fromkeys(cases, _brief(complaints))
        results = {
            number: (Outcome(trouble=f"does not compile: {why}"),) * len(environments)
            for number, why in blamed.items()
        }
        rest = [number for number in cases if number not in blamed]
        for group in [rest] if blamed else halves(rest):
            results |= self.outcomes({each: cases[each] for each in group}, environments, patience)
        return results

    def _build(self, cases, folder):
        units = {}
        for number, files in cases.items():
            write_tree(folder / f"case{number}", files)
            for name in files:
                if not name.endswith(".h"):
                    unit = name.replace(".f90", ".F90")
                    units[unit] = units.get(unit, "") + f'#include "case{number}/{name}"\n'
        write_tree(folder, units)
        command = [*self.command, "-I..", *units, *self.folder.glob("*.o"), "-rdynamic"]
        return _complaints([*command, "-o", "program"], folder)


def halves(items):
    return items[: len(items) // 2], items[len(items) // 2 :]


def _complaints(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    return done.stderr.replace("./case", "case") or "no message" if done.returncode else ""


def _brief(text):
    return " ".join(text.split())[:300]


def _run(folder, numbers, environment, patience):
    settings = QUIET | TRACE | {"CASE_PATIENCE": str(patience), "GFORTRAN_ERROR_BACKTRACE": "0"}
    done = subprocess.run(
        ["./program", *map(str, numbers)],
        cwd=folder,
        env=os.environ | settings | environment,
        capture_output=True,
        text=True,
        errors="replace",
        check=True,
    )
    output, errors = _END.split(done.stdout), _END.split(done.stderr)
    for printed, status, said in zip(output[:-1:2], output[1::2], errors[:-1:2], strict=True):
        if int(status) == -signal.SIGALRM:
            yield Outcome(trouble="hangs")
        elif int(status):
            yield Outcome(trouble=f"exits {status}: {_brief(without_trace(said))}")
        else:
            yield Outcome(printed, copied=bytes_copied(said))
