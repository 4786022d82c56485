from pathlib import Path

import pytest

from s2s.emit.layout import CStyle, FortranStyle, fresh_name, labelled, untouched, verbatim
from s2s.parsers.fortran.scanner import scan
from s2s.parsers.source import SourceFile
from tests.support.toolchains import FLANG, GFORTRAN, build, execute


def styled(text, name="a.f90", index=1):
    file = scan(SourceFile(Path(name), text, "fortran"))
    return FortranStyle.at(file, file.statements[index]), file.statements[index]


def applied(text, edit):
    return text[: edit.start] + edit.text + text[edit.end :]


def test_follows_case_indentation_and_line_ends():
    style, _ = styled("PROGRAM p\r\n!$OMP barrier\r\n   DO\r\n      x = 1\r\n   END DO\r\nEND\r\n")
    template = (
        f"!$omp do\ndo i = 1, {verbatim('f(' + verbatim('n') + ', m)')}\n  s = 'a' ! b\n#if x\n"
    )
    lines = ["!$OMP do", "   DO I = 1, f(n, m)", "      S = 'a' ! b", "#if x", ""]
    assert style.lay_out(template) == "\r\n".join(lines)


def test_untouched_lines_and_labels():
    style, _ = styled("      PROGRAM P\n      X = 1\n      END\n", "a.f")
    template = f"  {untouched('c  old' + chr(10) + ' 7    y = 1')}\n{labelled('10', 'continue')}"
    assert style.lay_out(template) == "c  old\n 7    y = 1\n   10 CONTINUE\n"


@pytest.mark.parametrize(("name", "margin"), [("a.f90", "  "), ("a.f", "      ")])
def test_statements_that_share_a_line(name, margin):
    text = f"{margin}a = 1; b = 2; c = 3\n"
    style, statement = styled(text, name)

    def after(edit):
        file = scan(SourceFile(Path(name), applied(text, edit), "fortran"))
        return "".join(each.text[0] for each in file.statements)

    assert after(style.replace(statement, statement, "!$omp x")) == "axc"
    assert after(style.insert_before(statement, "!$omp x")) == "axbc"
    assert after(style.insert_after(statement, "!$omp x")) == "abxc"
    assert after(style.replace(statement, statement, style.original(statement, statement))) == "abc"


def test_insertion_after_a_last_line_without_an_end():
    style, statement = styled("a = 1\nb = 2 ! c")
    assert applied("a = 1\nb = 2 ! c", style.insert_after(statement, "d")).endswith("! c\nd\n")


@pytest.mark.parametrize("compiler", [GFORTRAN, FLANG], ids=["gfortran", "flang"])
@pytest.mark.parametrize(
    ("name", "flags"), [("a.f90", ()), ("a.f", ()), ("a.f", ("-ffixed-line-length-132",))]
)
def test_long_lines_compile_and_mean_the_same(tmp_path, compiler, name, flags):
    names = [f"variable_number_{n}" for n in range(12)]
    string = "it''s ! & " * 30
    template = f"""integer {", ".join(names)}, k
k = 0
!$omp parallel private({",".join(names)}) reduction(+:k)
!$ k = {"+".join(["1"] * 150)}
!$omp end parallel
{"  " * 70}10 print '(a,i4)', '{string}', k
"""
    style, statement = styled(text := "      program p\n      continue\n      end\n", name)
    text = applied(text, style.replace(statement, statement, template))
    assert max(map(len, text.splitlines())) <= style.limit
    (tree := tmp_path / "tree").mkdir()
    (tree / name).write_text(text)
    printed = execute(build((*compiler, *flags), tree, [name]), threads=2).stdout
    assert printed == string.replace("''", "'") + " 300\n"


def test_c():
    source = SourceFile(Path("a.c"), "void f() {\n#pragma omp barrier\n\tg();\n}\n", "c")
    pragma = "#pragma omp target" + " map(to: a[0:n])" * 9
    lines = CStyle.at(source, 11).lay_out(f"if (x) {{\n  {pragma}\n  g();\n}}").splitlines()
    assert [lines[0], *lines[3:]] == ["\tif (x) {", "\t\tg();", "\t}"]
    assert lines[1].removesuffix("\\") + lines[2].lstrip() == pragma


def test_fresh_names():
    source = SourceFile(Path("a.f90"), "real S2S_I, s2s_i_2", "fortran")
    assert fresh_name(source, "i", taken=["s2s_i_3"]) == "s2s_i_4"
    assert fresh_name(source, "a%b") == "s2s_a_b"
    assert len(fresh_name(source, "x" * 80)) <= 63
