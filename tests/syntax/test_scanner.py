from pathlib import Path

import pytest

from s2s.parsers.fortran.scanner import scan
from s2s.parsers.source import BYTE_ORDER_MARK, SourceError, SourceFile


def scanned(text, name="a.f90", **options):
    return scan(SourceFile(Path(name), text, "fortran"), **options)


def texts(text, name="a.f90", **options):
    return [statement.text for statement in scanned(text, name, **options).statements]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a = 1; b = 2 ;; c = 3; ! d\n", ["a = 1", "b = 2", "c = 3"]),
        ("a = b + & ! why\n\n  ! more\n   c\n", ["a = b + c"]),
        ("call fo&\n  &o(1)\n", ["call foo(1)"]),
        ("call&\nfoo\n", ["call foo"]),
        ("s = 'a ! b; &\n   & c''d' // \"'\"\n", ["s = 'a ! b;  c''d' // \"'\""]),
        (
            "!$omp parallel &\n!$OMP& private(a) & ! c\n!$omp shared(b)\n",
            ["parallel private(a) shared(b)"],
        ),
        ("!$ a = &\n!$ & 1\n!$comment\n!$$ old\n", ["a = 1"]),
        ("#  define A(x) \\\n  x ! y\na = 1\n", ["#define A(x)   x ! y", "a = 1"]),
        ("/* it's\n gone */ a = 1 /* too */\ns = '/*' ! */\n", ["a = 1", "s = '/*'"]),
        (
            "#! note\n#:set x = [1, &\n  & 2]\n$:f(x)\n@:g(y)\n",
            ["#:set x = [1,  2]", "$:f(x)", "@:g(y)"],
        ),
        ("s = 'caf\xc3\xa0'\nt = '\xc3\xa0&\n&'\n", ["s = 'caf\xc3\xa0'", "t = '\xc3\xa0'"]),
    ],
)
def test_free_form(source, expected):
    assert texts(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("C it's\n* b\n      A = B\nc\n     !+ C\n     0D = 1\n", ["A = B+ C", "D = 1"]),
        ("      CALL FO\n     &O(1)\n      CALL\n     &BAR\n", ["CALL FOO(1)", "CALL BAR"]),
        ("      S = 'A\n     &B'\n", ["S = 'A" + " " * 60 + "B'"]),
        ("\tA = B\n\t1+ C\n10\tCONTINUE\n", ["A = B+ C", "CONTINUE"]),
        ("C$OMP PARALLEL\n*$OMP+PRIVATE(A\n!$OMP&B)\n", ["PARALLEL PRIVATE(AB)"]),
        ("      A = 1".ljust(72) + "SEQ00010\n", ["A = 1"]),
        ("      A = 1 +".ljust(72) + "&\n     & 2\n", ["A = 1 + 2"]),
        ("      A = " + "B + " * 20 + "C\n", ["A = " + "B + " * 20 + "C"]),
        ("      CALL F(4HA'!;, 1) ! C\n", ["CALL F(4HA'!;, 1)"]),
        ("      DO10I=1,N\n      DO 10 I = 1.5\n", ["DO 10 I=1,N", "DO10I = 1.5"]),
        ("      REAL*8D1, X Y\n      IF(X)CALLF\n", ["REAL*8 D1, XY", "IF(X)CALL F"]),
        ("      DOUBLE PRECISION FUNCTION F(X)\n", ["DOUBLE PRECISION FUNCTION F(X)"]),
        ("      IF (A) END X = 1 000\n", ["IF (A) ENDX = 1000"]),
    ],
)
def test_fixed_form(source, expected):
    assert texts(source, "a.f") == expected


@pytest.mark.parametrize(
    ("name", "source", "form"),
    [
        ("a.F", "MODULE m\n   USE n\nCONTAINS\nEND MODULE\n", "free"),
        ("a.F", "      x = 1 + &\n      2\n      end\n", "free"),
        ("a.f", "Call me old\n      END\n", "fixed"),
        ("a.F", "C a\nC b\n#if 0\nsome prose\n#endif\n      END\n", "fixed"),
        ("a.f90", "      x = 1 +     &\n     &    2\n      end\n", "free"),
        ("a.f90", "c = 1\n      end\n", "free"),
        ("a.f90", "C old\n      X = 1\n     & + 2\n", "fixed"),
    ],
)
def test_form_is_detected(name, source, form):
    assert scanned(source, name).form == form


def test_form_and_line_length_can_be_given():
    line = "      A = 1".ljust(72) + "+ 2\n"
    assert texts(line, "a.f90", form="fixed", line_length=72) == ["A = 1"]


def test_positions_labels_and_comments():
    source = "x = 0\n010 a = & ! one\n  ! two\n  b ; c = 1 ! three\n  !$ d = 1\n"
    _, first, second, third = scanned(source).statements
    assert source[first.start : first.end] == "010 a = & ! one\n  ! two\n  b"
    assert (first.label, first.comments) == ("10", ("! one", "! two"))
    assert (source[second.start : second.end], second.comments) == ("c = 1", ("! three",))
    assert (source[third.start : third.end], third.openmp_only) == ("!$ d = 1", True)


@pytest.mark.parametrize(
    ("name", "source"),
    [("a.f90", "10 call f(a, & ! c\n  & bb)\n"), ("a.f", "   10 callf(a,\nc c\n     &  bb)\n")],
)
def test_text_is_located_in_the_file(name, source):
    file = scanned(source, name)
    (statement,) = file.statements
    at = statement.text.index("bb")
    assert source[slice(*file.locate(statement, at, at + 2))] == "bb"
    assert source[slice(*file.locate(statement, 0, 4))] == "call"


def test_encodings_and_line_ends_do_not_matter():
    clean = "#define A \\\n 1\nx = 1 + &\n 2 ! caf\xe9\n!$omp barrier\nend\n"
    assert texts(BYTE_ORDER_MARK + clean.replace("\n", "\r\n").rstrip()) == texts(clean)


def test_branches():
    source = "#ifdef A\na\n#elif B > 1\n#:if c\nb\n#:endif\n#else\nc\n#endif\nd\n#endif\n"
    code = [each for each in scanned(source).statements if each.kind == "code"]
    assert [[arm.opening for arm in each.branches] for each in code] == [
        [("#ifdef A",)],
        [("#ifdef A", "#elif B > 1"), ("#:if c",)],
        [("#ifdef A", "#elif B > 1", "#else")],
        [],
    ]


def test_preprocessor_lines_within_a_statement():
    source = "call f(a, &\n#ifdef A\n b)\n#else\n c)\n#endif\nx = 1 &\n!$ + 2 &\n + 3\ny = 1\n"
    code = [each for each in scanned(source).statements if each.kind == "code"]
    assert [each.interrupted for each in code] == [True, True, False]


def test_kinds():
    source = "!$acc kernels\n!dir$ ivdep\n!$ompx foo\n!$omp do\n#endif\n#:endfor\n"
    kinds = [each.kind for each in scanned(source).statements]
    assert kinds == ["acc", "hint", "hint", "omp", "cpp", "fypp"]


@pytest.mark.parametrize(("source", "cause"), [("a\0", "NUL"), ("#if A\n" * 201, "nested")])
def test_refusals(source, cause):
    with pytest.raises(SourceError, match=cause):
        scanned(source)
