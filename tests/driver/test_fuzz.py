"""Damaged corpus programs through the whole tool. S2S_FUZZ_ROUNDS sets how many of each."""

import os
import random
import re

import pytest

import s2s
from s2s.driver.revision import Alignment
from tests.support.rewriting import ROOT, write_tree

PROGRAMS = sorted(path for path in ROOT.glob("corpus/*/*") if path.suffix in (".c", ".f90"))
ROUNDS = int(os.environ.get("S2S_FUZZ_ROUNDS", "4"))
SCRAPS = [*"()[]{}&;,:'\"!#%*=\\\t\r\n\xe9", "/*", "\n#if X\n", "\n#else\n", "\n#endif\n", "${x}$"]
SCRAPS += ["\n!$omp end workshare\n", "\nend\n", "\ncontains\n", "\n#pragma omp target\n", "1e999"]


def damaged(text, chance):
    pieces = re.findall(chance.choice([r".*\n?", r"(?s)\w+|."]), text)
    for _ in range(chance.randint(1, 3)):
        here, there = (chance.randrange(len(pieces)) for _ in range(2))
        pieces[here] = chance.choice(
            ["", pieces[here] * 2, pieces[there], chance.choice(SCRAPS) + pieces[here]]
        )
    return "".join(pieces[: chance.randrange(len(pieces))] if chance.random() < 0.1 else pieces)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_no_pass_fails_and_other_bytes_stay(tmp_path, program):
    options = s2s.Options(passes=("all",), jobs=1)
    for seed in range(ROUNDS):
        text = damaged(program.read_text("latin-1"), random.Random(f"{program.name} {seed}"))
        comment = "! " if program.suffix == ".f90" else "// "
        first = f"{comment}\xe9\t\f {seed} \n"
        write_tree(tmp_path, {program.name: (first + text).encode("latin-1")})
        result = s2s.check(tmp_path, options)
        assert [(seed, each.message) for each in result.remarks if each.code == "IO599"] == []
        assert not (result.failed and result.changes), seed
        for revision in result.changes.values():
            assert any(each.kind in ("applied", "missed") for each in result.remarks), seed
            assert first in Alignment(revision).new, seed
            for origin, start, length in revision.kept():
                kept = revision.present.text[start : start + length]
                assert kept == (first + text)[origin : origin + length], seed
