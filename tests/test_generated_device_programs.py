"""A few random programs. `python -m tests.generators.device` runs thousands."""

from itertools import islice

import pytest

from tests.generators.device import model
from tests.generators.device.judging import FOCI, Judge, Rewrite, generate


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return Judge(tmp_path_factory.mktemp("generated"))


def plain_cases(focus, language, count, first=0):
    """Each set of flags and macros would need builds of its own."""
    cases = (generate(seed, [focus]) for seed in range(first, first + 100))
    plain = (it for it in cases if not it.flags and not it.program.has_macros)
    return [*islice((it for it in plain if it.program.language is language), count)]


def test_random_programs_behave_as_before(judge):
    cases = [
        case
        for at, (name, focus) in enumerate(FOCI.items())
        for language in focus.languages
        for case in plain_cases(name, language, 8 // len(focus.languages), 100 * at)
    ]
    verdicts = judge.judge(cases)
    assert {seed: it.why for seed, it in verdicts.items() if it.name == "WRONG"} == {}
    agreed = [case for case in cases if verdicts[case.program.number].name == "agreed"]
    assert len(agreed) > len(cases) / 2
    assert {(case.focus, case.program.language) for case in agreed} == {
        (name, language) for name, focus in FOCI.items() for language in focus.languages
    }
    guarded = [verdicts[it.program.number].copied for it in agreed if it.focus == "offload-guard"]
    before, after = map(sum, zip(*guarded, strict=True))
    assert before > after > 0


def test_random_cxx_programs_behave_as_before(judge):
    """Without the standard library, which takes long to compile."""
    cases = []
    for at, name in enumerate(("keep-resident", "hoist-shared", "offload-guard", "all")):
        drawn = (generate(seed, [name], cxx=True) for seed in range(100 * at, 100 * at + 100))
        plain = (it for it in drawn if not it.program.has_macros and "<" not in it.files["data.h"])
        cases.append(next(plain))
    verdicts = judge.judge(cases)
    assert {seed: it.why for seed, it in verdicts.items() if it.name == "WRONG"} == {}
    assert sum(it.name == "agreed" for it in verdicts.values()) >= len(cases) / 2


@pytest.mark.parametrize("language", [model.C, model.FORTRAN], ids=lambda each: each.name)
def test_a_lost_copy_is_found(judge, language, monkeypatch):
    def sabotaged(case):
        files = {name: text.replace("map(tofrom:", "map(to:") for name, text in case.files.items()}
        return Rewrite(files, {}, [])

    monkeypatch.setattr(judge, "rewritten", sabotaged)
    cases = plain_cases("offload-guard", language, 4)
    assert "WRONG" in {each.name for each in judge.judge(cases).values()}
