"""Tables of small Fortran cases over the variables of fields.f90, all built into one program.

A case has a `body` (put inside `parallel workshare`) or a whole `region`, and perhaps `declare`
and `contains`. `means` gives plain statements for the expected output, where a compiler misreads
the original. With `expect = "correct"` it need not be shared; with "untouched" it must not change.
"""

import math
import tomllib
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "workshare" / "cases"
FIELDS = (FOLDER / "fields.f90").read_text()

_CASE = """\
subroutine case_{number}()
use fields
implicit none
integer :: i, j
{declare}
i = 5; j = 6
{region}
contains
{contains}
end subroutine
"""
_MAIN = """\
program main
use fields
character(8) :: word
call get_command_argument(1, word)
call fill()
{calls}
call report()
end program
"""


@dataclass(frozen=True)
class Case:
    name: str
    number: int
    keys: dict

    @property
    def file(self):
        return f"case_{self.number}.f90"

    def text(self, *, as_meant=False):
        body = self.keys.get("body", "").rstrip()
        region = self.keys.get("region") or (
            f"!$omp parallel workshare\n{body}\n!$omp end parallel workshare"
        )
        return _CASE.format(
            number=self.number,
            declare=self.keys.get("declare", ""),
            region=(self.keys.get("means", region) if as_meant else region).rstrip(),
            contains=self.keys.get("contains", ""),
        )


def load(*tables):
    entries = [
        entry for table in tables for entry in tomllib.loads((FOLDER / table).read_text()).items()
    ]
    return [Case(name, number, keys) for number, (name, keys) in enumerate(entries)]


def one_program(cases, texts):
    """The files of a program that runs the case whose number is its argument."""
    calls = "\n".join(f"if (word == '{case.number}') call case_{case.number}()" for case in cases)
    return {"fields.f90": FIELDS, "cases.f90": "".join(texts) + _MAIN.format(calls=calls)}


def differences(want, got):
    """The lines of output that differ by more than the order of a sum explains."""
    pairs = zip_longest(want.splitlines(), got.splitlines(), fillvalue="(no line)")
    return [pair for pair in pairs if not _same_words(*(line.split() for line in pair))]


def _same_words(want, got):
    return len(want) == len(got) and all(map(_same, want, got))


def _same(want, got):
    try:
        return want == got or math.isclose(float(want), float(got), rel_tol=1e-11)
    except ValueError:
        return False
