"""The tree for generated code."""

import pytest

from s2s.emit.code import (
    Assign,
    Joined,
    Printer,
    Variable,
    Verbatim,
    call,
    changed,
    found,
    infix,
    printed,
    real,
    tight,
    total,
)
from s2s.emit.layout.text import unmarked

A, B, K = Verbatim("a"), Verbatim("b"), Variable("k", "integer")


@pytest.mark.parametrize(
    ("node", "fortran", "c"),
    [
        (infix("*", infix("+", A, B), K), "(a + b)*k", "(a + b)*k"),
        (infix("-", infix("*", A, B), infix("-", K, 1)), "a*b - (k - 1)", "a*b - (k - 1)"),
        (infix("*", 2, infix("/", A, B)), "2*(a/b)", "2*(a/b)"),
        (infix("&&", infix("!=", A, -1), B), "a /= -1 .and. b", "a != -1 && b"),
        (total([(A, -1), (B, 2)], -3), "2*b - a - 3", "2*b - a - 3"),
        (tight(total([(Joined((A, "-", B), False), -1)], 1)), "1-(a-b)", "1-(a-b)"),
        (Assign(K, total([(A, 1)])), "k = a", "k = a;"),
    ],
)
def test_prints_only_the_parentheses_that_are_needed(node, fortran, c):
    assert [unmarked(printed(node, each)) for each in ("fortran", "c")] == [fortran, c]


def test_a_tree_tells_what_it_names_and_can_be_changed():
    tree, printer = Assign(A, call("max", K, Verbatim("min(b, 1)"))), Printer(spelled=str.upper)
    text = printer.text(changed(tree, lambda node: "0" if node == K else node))
    assert (found(Variable, tree), printer.called) == ([K], {"max"})
    assert unmarked(text) == "a = MAX(0, min(b, 1))"


@pytest.mark.parametrize(
    ("language", "no", "yes"), [("fortran", ".false.", ".true."), ("c", "0", "1")]
)
def test_tests_of_constants_are_folded(language, no, yes):
    small, large = (infix(">=", real(n, language), real(4096, language)) for n in (4000, 4096))
    tests = [infix(operator, "x", each) for operator in ("&&", "||") for each in (small, large)]
    assert [printed(each, language) for each in tests] == [no, "x", "x", yes]
