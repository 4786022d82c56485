import os
import subprocess
import sys

import pytest

from s2s.parsers.fortran import syntax
from s2s.parsers.fortran.expressions import parse_array_syntax, parse_expression


def bracketed(node):
    if not isinstance(node, syntax.Operation):
        return node.text
    *left, right = map(bracketed, node.operands)
    return f"({''.join(left)}{node.operator}{right})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a**b**c*d + e", "((-((a**(b**c))*d))+e)"),
        ("a - b - c / d / e", "((a-b)-((c/d)/e))"),
        ("a * -b", "(a*(-b))"),
        ("1.EQ.2.or..not.x.and.3.>y", "((1==2).or.((.not.x).and.(3.>y)))"),
        ("1.e0.ne.2.d0", "(1.e0/=2.d0)"),
        (".inv.a * b .cross. c + d", "(((.inv.a)*b).cross.(c+d))"),
        ("a // 'b'(1:1) == c .neqv. .true._4", "(((a//'b'(1:1))==c).neqv..true._4)"),
        ("(/ 1, 2 /) / if(real)", "((/ 1, 2 /)/if(real))"),
    ],
)
def test_precedence(text, expected):
    assert bracketed(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "type_"),
    [
        ("1_8", "integer"),
        (".5e-3_wp", "real"),
        ("(1., -pi)", "complex"),
        ("k_'it''s'", "character"),
        ("Z'ff'", "boz"),
    ],
)
def test_literals(text, type_):
    assert parse_expression(text).type == type_


def test_references_and_constructors():
    reference = parse_expression("A%b(::2, 1:, dim=k)")
    assert (reference.base.base.name, reference.base.name) == ("a", "b")
    stride, lower, keyword = reference.arguments
    assert (stride.stride.text, lower.lower.text, keyword.name) == ("2", "1", "dim")
    constructor = parse_expression("[real(kind(1d0)) :: (x(i), 0, i = 1, n, 2)]")
    (loop,) = constructor.items
    assert (constructor.type_spec, loop.variable.text) == ("real(kind(1d0))", "i")
    assert [each.text for each in loop.children] == ["x(i)", "0", "i", "1", "n", "2"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("where(1) = forall", syntax.Assignment),
        ("p(0:) => q", syntax.Assignment),
        ("outer: WHERE (a > 0)", syntax.Where),
        ("where (a == b) a = 0", syntax.Where),
        ("else where (m) outer", syntax.Elsewhere),
        ("elsewhere", syntax.Elsewhere),
        ("forall (integer :: i = 1:n, j = 1:n:2, i /= j) a(i, j) = 0", syntax.Forall),
        ("endforall name", syntax.End),
        *((text, type(None)) for text in ("do i = 1, n", "if (a) b = 1", "real :: x = 1", "end")),
    ],
)
def test_statements(text, kind):
    assert type(parse_array_syntax(text)) is kind


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a_${n}$ = 1", "fypp"),
        ("a = b[1]", "cannot read"),
        ("a = b +", "incomplete"),
        ("a =", "missing"),
        ("where (a", "not closed"),
        ("forall (i = 1) a = 1", "lower:upper"),
        ("a = " + "(" * 200 + "b" + ")" * 200, "nested"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(syntax.FortranSyntaxError, match=cause):
        parse_array_syntax(text)


def test_a_thousand_terms():
    assert len(list(parse_expression("+".join(["a"] * 1000)).walk())) == 1999


@pytest.mark.parametrize("state", ["absent", "unwritable", "damaged"])
def test_the_grammar_cache_is_never_needed(tmp_path, state):
    code = "from s2s.parsers.fortran.expressions import *; print(parse_expression('a+b').operator)"
    if state == "unwritable":
        (tmp_path / "s2s").write_text("a file in the way")
    for _ in range(2):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
        assert (done.stdout, done.stderr) == (b"+\n", b"")
        for tables in tmp_path.glob("s2s/*") if state == "damaged" else ():
            tables.write_bytes(tables.read_bytes()[:200])
