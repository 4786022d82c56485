"""Large constructs are lowered in pieces, or refused with the limit that they pass."""

import pytest

from tests.support.rewriting import rewrite, write_tree
from tests.support.toolchains import FLANG, GFORTRAN, SERIAL, build, execute


def program(body, arrays=1, directive="parallel workshare"):
    declarations = "".join(f"integer :: a{at}(50) = {at}\n" for at in range(arrays + 1))
    return (
        f"program main\n{declarations}integer :: i\na0 = [(i, i = 1, 50)]\n"
        f"!$omp {directive}\n{body}\n!$omp end {directive}\nprint *, a0, a1\nend\n"
    )


def summed(terms):
    return "a0 = " + " + &\n".join(f"a{at + 1}" for at in range(terms))


def shifted(depth):
    shifts = ["cshift(&\n", "cshift(&\n", "eoshift(&\n"] * (depth // 3)
    return "a0 = " + "".join(shifts) + "a0" + ", 1) &\n" * len(shifts) + "+ 1"


def test_nested_shifts_give_text_in_proportion():
    short, long = (len(rewrite(program(shifted(n)), passes="workshare").text()) for n in (6, 24))
    assert long < 6 * short


@pytest.mark.parametrize("compiler", [GFORTRAN, FLANG], ids=["gfortran", "flang"])
def test_a_long_construct_and_deep_shifts_give_the_serial_result(compiler, tmp_path):
    steps = "a1 = a1(50:1:-1) + a0\n" + "i = a1(3)\n" * 98 + "a0 = a0(50:1:-1) + i\n"
    source = program(steps * 2 + shifted(6))
    result = rewrite({"a.f90": source}, passes="workshare", min_parallel=0)
    assert "workshare" not in result.text()
    want, got = (
        execute(build(flags, write_tree(tmp_path / name, {"a.f90": text}), ["a.f90"]), 3).stdout
        for name, flags, text in (("old", SERIAL, source), ("new", compiler, result.text()))
    )
    assert got.split() == want.split()


def test_a_long_sum_is_lowered():
    assert rewrite(program(summed(360), 360), passes="workshare").codes == ["WS101"]


@pytest.mark.parametrize(
    ("source", "code", "cause"),
    [
        (program("where (a1 > 0)\n" + "a0 = 1\n" * 99 + "end where"), "WS201", "limit is 100"),
        (program(summed(100), 100), "WS402", "101 variables, and the limit is 100"),
        (program("a0 = 1\n" * 101), "WS402", "101 statements, and the limit is 100"),
        (program("a0 = 1\n" * 101, 1, "target teams workdistribute"), "WS204", "limit is 100"),
    ],
    ids=["where", "offloaded-variables", "offloaded-statements", "target"],
)
def test_a_refusal_names_the_limit(source, code, cause):
    remarks = rewrite(source, passes="workshare", offload=True).remarks
    assert cause in next(each.message for each in remarks if each.code == code)
