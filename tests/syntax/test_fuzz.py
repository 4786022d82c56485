"""Damaged text gives a result or one of the parsers' own errors, and positions stay true."""

import random
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s2s.emit.layout import FortranStyle, verbatim
from s2s.parsers.directives import DirectiveSyntaxError, parse_directive
from s2s.parsers.fortran.constructs import construct_at, open_constructs
from s2s.parsers.fortran.expressions import parse_array_syntax, parse_expression
from s2s.parsers.fortran.scanner import scan
from s2s.parsers.fortran.syntax import FortranSyntaxError
from s2s.parsers.source import SourceError, SourceFile
from tests.support.mutation import SCRAPS, mutated

SEEDS = sorted((Path(__file__).parent / "data").iterdir())
scraps = st.lists(st.sampled_from([*SCRAPS, "a", "do", "where", "forall", "end", "target"]))
repeatable = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def read_everything(text, form):
    file = scan(SourceFile(Path("a.F90"), text, "fortran"), form)
    assert [each.index for each in file.statements] == list(range(len(file.statements)))
    for statement in file.statements:
        assert 0 <= statement.start <= statement.end <= len(text)
        with suppress(FortranSyntaxError, SourceError):
            if statement.kind == "omp":
                construct_at(file, statement)
                open_constructs(file, statement)
            elif statement.kind == "code" and statement.text:
                start, end = file.locate(statement, 0, len(statement.text))
                assert (text[start], text[end - 1]) == (statement.text[0], statement.text[-1])
                parse_array_syntax(statement.text)


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.name)
def test_mutated_programs(path):
    chance = random.Random(1)
    for _ in range(150):
        read_everything(mutated(path.read_text(), chance), chance.choice([None, "free", "fixed"]))


@repeatable
@given(scraps.map("".join))
def test_scraps(text):
    for form in ("free", "fixed"):
        read_everything(text, form)
    with suppress(FortranSyntaxError):
        assert parse_expression(text).text == text.strip()
    with suppress(DirectiveSyntaxError):
        assert all(each.text in text for each in parse_directive(f"do {text}", "c").clauses)


@repeatable
@given(
    st.lists(
        st.sampled_from(["abc", "f(x, y)", "'it''s ! & '", "1.5e-3", "a%b", "'" + " " * 70 + "'"]),
        min_size=1,
        max_size=60,
    ),
    st.sampled_from(["+", " ** ", "//", " .and. "]),
    st.sampled_from(["a.f", "a.f90"]),
    st.sampled_from(["", "!$ ", "10 ", "  " * 40]),
)
def test_what_is_laid_out_reads_back(terms, operator, name, lead):
    file = scan(SourceFile(Path(name), "      END\n", "fortran"))
    value = operator.join(terms)
    text = FortranStyle.at(file, file.statements[0]).lay_out(f"{lead}x = {verbatim(value)}")
    (statement,) = scan(
        SourceFile(Path(name), text, "fortran"), file.form, file.line_limit
    ).statements

    def leaves(node):
        """Fixed form joins a long string from pieces."""
        return "|".join(each.text for each in node.walk() if not each.children).replace("'|'", "")

    assert leaves(parse_array_syntax(statement.text).value) == leaves(parse_expression(value))


@pytest.mark.parametrize(
    "unit", ["(", "a ", "'", "/*", "a&\n", "1", "!$omp do\n", "if(a)", "\\\n#"]
)
@pytest.mark.parametrize("form", ["free", "fixed"])
def test_long_repetitions_end(unit, form):
    source = SourceFile(Path("a.F"), "      x = " + unit * 20_000, "fortran")
    assert scan(source, form).statements[0].text.startswith("x =")
