"""The driver with stand-in passes, which can fail on demand."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest

import s2s
from s2s.driver import pipeline
from s2s.emit.edits import Edit
from s2s.parsers.source import SourceError
from s2s.rewrites.outcome import Outcome
from s2s.rewrites.registry import Pass
from tests.support.rewriting import read_tree, write_tree

FOUND = s2s.Rule("XX101", "applied", "toy", "", "")
ONCE = s2s.Rule("XX401", "note", "toy", "", "", once=True)
SOURCE = "x = 1\n!$omp target\n  é = word\n"


@dataclass(frozen=True)
class Toy(Pass):
    work: Callable = None

    def run(self, sources, project):
        outcome = Outcome()
        for source in sources:
            outcome.extend(self.work(source))
        return outcome


@pytest.fixture
def passes(monkeypatch):
    def install(*works, whole=()):
        toys = [
            Toy(work.__name__, ("fortran",), ("target",), whole_program=work in whole, work=work)
            for work in works
        ]
        monkeypatch.setattr("s2s.driver.inputs.Inputs.steps", toys)

    return install


def prepend(source):
    return Outcome([Edit(source.path, 0, 0, "new 1\nnew 2\n")], shims={"s2s_offload.h"})


def find_word(source):
    offset = source.text.index("word")
    line = source.line_of(offset)
    message = f"line {line}, lines {line - 1}-{line}, line {line} of b.f90"
    return Outcome(findings=[FOUND.at(source.path, offset, message)])


def choke(source):
    if "bad" in source.text:
        raise SourceError(source.path, source.text.index("bad"), "this is bad")
    return Outcome()


def test_findings_point_into_the_original(passes):
    passes(prepend, find_word)
    text, [remark] = s2s.rewrite_text(SOURCE)
    assert text == "new 1\nnew 2\n" + SOURCE
    assert (remark.line, remark.column) == (3, 7)
    assert remark.message == "line 3, lines 2-3, line 5 of b.f90"


@pytest.mark.parametrize("whole", [(), (prepend,), (choke,)])
def test_a_file_that_fails_late_loses_its_earlier_changes(passes, whole):
    passes(prepend, find_word, choke, whole=whole)
    given = {"a.f90": SOURCE, "b.f90": SOURCE + "bad\n", "c.f90": SOURCE}
    files, remarks = s2s.rewrite_texts(given)
    assert [name for name in given if files[name] != given[name]] == ["a.f90", "c.f90"]
    assert [(each.path, each.line, each.code) for each in remarks] == [
        ("a.f90", 3, "XX101"),
        ("b.f90", 4, "IO504"),
        ("c.f90", 3, "XX101"),
    ]


def test_a_change_across_files_is_made_whole_or_not_at_all(passes):
    def both(source):
        partner = source.path.with_name("b.f90")
        return Outcome([Edit(source.path, 0, 0, "caller\n"), Edit(partner, 0, 0, "callee\n")])

    passes(both, choke, whole=(both,))
    given = {"a.f90": SOURCE, "b.f90": SOURCE + "bad\n"}
    files, remarks = s2s.rewrite_texts(given)
    assert files == given
    assert {remark.kind for remark in remarks} == {"error"}


@pytest.mark.parametrize(
    ("work", "code"),
    [
        (lambda source: 1 / 0, "IO599"),
        (
            lambda source: Outcome([Edit(source.path, 0, 2, ""), Edit(source.path, 1, 3, "")]),
            "IO599",
        ),
        (lambda source: Outcome([Edit(source.path, 0, 0, "\u2192")]), "IO599"),
        (lambda source: (lambda f: f(f))(lambda f: f(f)), "IO503"),
    ],
)
@pytest.mark.parametrize("debug", ["", "1"])
def test_a_faulty_pass_gives_a_remark(passes, capsys, monkeypatch, work, code, debug):
    monkeypatch.setenv("S2S_DEBUG", debug)
    passes(work)
    text, [remark] = s2s.rewrite_text(SOURCE)
    assert (text, remark.code) == (SOURCE, code)
    assert ("Traceback" in capsys.readouterr().err) == bool(debug and code == "IO599")


def test_a_file_without_candidates_reaches_no_pass(passes):
    passes(choke)
    assert s2s.rewrite_text("!$omp parallel\nbad target\n")[1] == ()


def test_some_notes_are_given_once(passes):
    passes(lambda source: Outcome(findings=[ONCE.at(source.path, 0, "hint")]))
    remarks = s2s.rewrite_texts({"b.f90": SOURCE, "a.f90": SOURCE}).remarks
    assert [remark.path for remark in remarks] == ["a.f90"]


def test_work_is_spread_and_the_result_does_not_depend_on_it(passes, monkeypatch):
    def tell_process(source):
        return Outcome(findings=[FOUND.at(source.path, 0, f"process {os.getpid()}")])

    monkeypatch.setattr(pipeline, "_WORTH_FORKING", 0)
    passes(prepend, find_word, tell_process, choke)
    given = {f"{n:02}.f90": SOURCE + "bad\n" * (n % 7 == 3) for n in range(20)}
    alone, spread = (s2s.rewrite_texts(given, s2s.Options(jobs=jobs)) for jobs in (1, 3))
    assert len({each.message for each in spread.remarks if "process" in each.message}) > 1
    assert re.sub(r"process \d+", "", repr(alone)) == re.sub(r"process \d+", "", repr(spread))


def test_shims_go_beside_the_output_or_the_sources(passes, tmp_path):
    passes(prepend)
    source = write_tree(tmp_path / "src", {"deep/a.f90": SOURCE})
    s2s.rewrite(source, output=tmp_path / "out")
    assert b"--- /dev/null\n+++ b/s2s_runtime/s2s_offload.h\n" in s2s.diff(s2s.check(source))
    s2s.rewrite(source, in_place=True)
    assert list(read_tree(source)) == ["deep/a.f90", "s2s_runtime/s2s_offload.h"]
    assert read_tree(source) == read_tree(tmp_path / "out")
    assert b"s2s_runtime" not in s2s.diff(s2s.check(source))


def test_a_source_edited_during_the_run_is_not_overwritten(passes, tmp_path):
    def meanwhile(source):
        (tmp_path / "b.f90").write_text("saved just now")
        return prepend(source)

    passes(meanwhile)
    write_tree(tmp_path, {"a.f90": SOURCE, "b.f90": SOURCE})
    [remark] = s2s.rewrite(tmp_path, in_place=True).remarks
    assert "changed while s2s was running" in remark.message
    assert read_tree(tmp_path) == {"a.f90": SOURCE.encode(), "b.f90": b"saved just now"}
