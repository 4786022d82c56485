"""Included files are rewritten only where every includer agrees."""

import pytest

import s2s
from tests.support.rewriting import rewrite, write_tree
from tests.support.samples import TRANSFER
from tests.support.toolchains import GFORTRAN, build, execute

BLOCK = "!$omp parallel workshare\na = a + 1\n!$omp end parallel workshare\n"


def includer(name, shape, line="include 'step.inc'"):
    return f"subroutine {name}(a)\nimplicit none\nreal :: a({shape})\n{line}\nend subroutine\n"


@pytest.mark.parametrize("name", ["step.inc", "step.f90"])
@pytest.mark.parametrize("block", [BLOCK, BLOCK.replace("\n", "\r\n"), BLOCK.rstrip()])
def test_includers_that_agree(tmp_path, name, block):
    line = f"include '{name}'"
    files = {
        name: block,
        "one.f90": includer("one", "9", line),
        "two.f90": includer("two", "9", f"{line}\na = 2 * a\n{line}"),
        "main.f90": "real :: a(9) = 0\ncall one(a)\ncall two(a)\nprint *, int(sum(a))\nend\n",
    }
    result = rewrite(files, min_parallel=0)
    assert result.changed == [name]
    assert [(each.path, each.line, each.kind) for each in result.remarks] == [(name, 2, "applied")]
    assert result.text(name).count("\r") in (0, result.text(name).count("\n"))
    program = build(GFORTRAN, result.write(tmp_path / "out"), ["one.f90", "two.f90", "main.f90"])
    assert execute(program, 3).stdout.split() == ["45"]


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({}, "no source was found"),
        ({"a.f90": includer("a1", "9"), "b.f90": includer("b", "9, 9")}, "need different code"),
        ({"a.f90": includer("a1", "9", "!$ include 'step.inc'")}, "only with OpenMP"),
        ({"a.f90": includer("a1", "9"), "b.cpp": '#include "step.inc"\n'}, "is C++"),
        ({"a.f90": includer("a1", "9"), "b.inc": "include 'step.inc'\n"}, "through another"),
        ({"a.f90": includer("a1", "9", "include 'step.inc'\n!$omp workshare")}, "be processed"),
    ],
)
def test_otherwise_the_file_stays_with_a_remark(others, cause):
    result = rewrite({"step.inc": BLOCK, **others})
    [remark] = [each for each in result.remarks if each.path == "step.inc"]
    assert (result.changed, remark.code) == ([], "IO201")
    assert cause in remark.message


def test_a_namesake_in_another_folder_has_no_say():
    files = {"x/a.f90": includer("a1", "9"), "y/b.f90": includer("b", "9, 9")}
    result = rewrite({**files, "x/step.inc": BLOCK, "y/step.inc": BLOCK})
    assert result.changed == ["x/step.inc", "y/step.inc"]


def test_an_included_file_outside_the_run_gets_a_note(tmp_path):
    write_tree(tmp_path, {"a.f90": includer("a1", "9"), "step.inc": BLOCK})
    [remark] = s2s.check(tmp_path / "a.f90").remarks
    assert (remark.path, remark.code) == (str(tmp_path / "step.inc"), "IO403")


@pytest.mark.parametrize(("name", "step"), [("k.h", "hoist-shared"), ("k.c", "keep-resident")])
def test_a_kernel_in_an_included_file_gets_a_note(name, step):
    header = "static void f(int *a) {\n#pragma omp target map(a[0:1])\n  a[0] = 1;\n}\n"
    result = rewrite({name: header, "a.c": f'#include "{name}"\n'}, passes=step)
    assert [(each.path, each.line, each.code) for each in result.remarks] == [(name, 2, "IO403")]


def test_a_transfer_in_a_header_is_split():
    result = rewrite({"k.h": TRANSFER, "a.c": '#include "k.h"\n'}, compiler="llvm")
    assert result.changed == ["k.h"]
    assert [(each.path, each.line, each.kind) for each in result.remarks] == [("k.h", 5, "applied")]


def test_a_file_of_whole_procedures_that_is_included(tmp_path):
    main = "include 'add.f90'\nreal :: a(9) = 1\ncall add(a)\nprint *, int(sum(a))\nend\n"
    result = rewrite({"add.f90": includer("add", "9", BLOCK), "main.f90": main}, min_parallel=0)
    assert result.changed == ["add.f90"]
    program = build(GFORTRAN, result.write(tmp_path / "out"), ["main.f90"])
    assert execute(program, 3).stdout.split() == ["18"]
