"""Expressions get the types, ranks and values that the compilers give them."""

import pytest

from s2s.analysis.fortran.references import StatementFunctionCall, StructureConstructor
from s2s.analysis.fortran.symbols import Unresolved
from s2s.analysis.fortran.typing import classify_call, defined_assignment, defined_operation
from s2s.parsers.fortran.expressions import parse_expression
from tests.support.fortran import Probe
from tests.support.toolchains import FLANG, SERIAL, build, execute

MODULE = """
module shapes
  use iso_fortran_env
  implicit none
  integer, parameter :: dp = selected_real_kind(15, 300), sizes(0:*) = [2, 3, 4]
  type :: base
    real(dp) :: v(3) = 1
  contains
    procedure :: norm, scaled
    procedure, pass(b) :: under
    generic :: operator(/) => under
    generic :: measure => norm, scaled
  end type
  type, extends(base) :: child
    integer(int16) :: tag = 1
    complex :: z = 1
  end type
  type :: holder
    real, allocatable :: data(:)
  end type
  type :: nest
    type(holder) :: inner
  end type
  interface twice
    module procedure twice4, twice8, twice_matrix
  end interface
  interface operator(.of.)
    module procedure power
  end interface
  interface assignment(=)
    module procedure fill
  end interface
  interface sqrt
    module procedure norm
  end interface
contains
  pure real(dp) function norm(b)
    class(base), intent(in) :: b
    norm = norm2(b%v)
  end function
  function scaled(b, by) result(r)
    class(base), intent(in) :: b
    real, intent(in) :: by
    real :: r(3)
    r = b%v * by
  end function
  integer function under(x, b)
    real, intent(in) :: x
    class(base), intent(in) :: b
    under = x / b%v(1)
  end function
  elemental real function twice4(x)
    real, intent(in) :: x
    twice4 = 2 * x
  end function
  impure elemental real(dp) function twice8(x)
    real(dp), intent(in) :: x
    twice8 = 2 * x
  end function
  logical function twice_matrix(x)
    real, intent(in) :: x(:, :)
    twice_matrix = size(x) > 1
  end function
  elemental integer(int64) function power(a, b)
    integer, intent(in) :: a, b
    power = a**b
  end function
  elemental subroutine fill(b, x)
    type(base), intent(out) :: b
    real, intent(in) :: x
    b%v = x
  end subroutine
end module
program main
  use shapes
  implicit none
  real :: r = 1, a(3) = 1, m(3, 3) = 1, square
  real(dp) :: d = 1, e(-1:1, 3) = 1
  complex(dp) :: z(3) = 1
  integer :: i = 1, k(3) = 1, j
  integer(int64) :: long = 1
  logical :: l(3, 3) = .true.
  character(5) :: s = "hello", names(3) = "a"
  type(child) :: c, cs(3)
  type(base) :: b
  type(holder) :: h
  type(nest) :: n
  square(r) = r * r
  call here
end program
"""
EXPRESSIONS = """
1; 1_int64; 1.0; 1d0; 1.0_dp; (1, 2d0); .true.; -i; i * long; i * r; long * r; a + d; z * r; a**i
a > d; .not. l; s == names; (m); [1, 2]; [real(dp) :: 1, i]; [(j * r, j = 1, 3)]; m(:, i); m(k, k)
m(k(1), 1:2); e(0, :); z%re; z(1)%im; c%v; c%base%v(1); cs%tag; cs(2:)%v(1); cs(1)%z%im; d%kind
s%len; abs(z); aimag(z); real(z); real(d); real(k, dp); dble(m); cmplx(d); cmplx(a, r, dp)
dcmplx(r); int(d); nint(e, kind=int64); aint(d); max(r, a, 2.); amax1(r, r); dsqrt(e); float(i)
sngl(d); idnint(d); mod(k, 2); sign(d, e); atan(r, a); merge(d, e, l); iand(k, 1); ishft(long, k)
btest(k, 1); len_trim(names); index(s, "l", kind=int64); ichar(s(1:1)); exponent(e); conjg(z)
size(m); size(m, 1, int64); shape(m); lbound(e); ubound(e, 1); huge(e); epsilon(a); kind(e)
sum(e); sum(e, 1); sum(e, l); sum(e, 2, l); sum(mask=l, array=m); sum(a, dim=1); maxval(k)
count(l); count(l, 1); any(l, 2); all(l); norm2(e, 1); maxloc(m); maxloc(a, 1); minloc(m, l)
minloc(m, 1, kind=int64); findloc(m, r, l); findloc(m, r, 2); dot_product(a, z); matmul(m, a)
matmul(m, e); transpose(e); cshift(m, 1); eoshift(a, 1); spread(a, 1, 2); pack(m, l)
reshape(m, [9]); reshape(m, shape(e)); reshape(m, [k(1:2), 1]); reshape(m, k); transfer(d, i)
transfer(d, k); transfer(d, i, 2); bessel_jn(1, e); bessel_jn(1, 2, d); twice(r); twice(a)
twice(e); twice(m); twice(x=d); c%norm(); c%measure(); c%measure(by=r); r / c; k .of. 2; sqrt(b)
sqrt(a); square(r)
"""
CONSTANTS = """
dp; 7 / (-2); -2**3; mod(-7, 3); modulo(-7, 3); max(1, dp, 3); kind(1d0); kind(z); size(e)
size(e, 1); lbound(e, 1); ubound(c%v, 1); size(m(2:, ::2)); size(sizes); sizes(1); len(s)
len(s(2:3) // "it''s"); selected_int_kind(10); selected_real_kind(6); huge(i); digits(d)
precision(r); range(long); storage_size(z); bit_size(long); int16; real64; rank(m); shiftl(1, 4)
"""


def listed(text):
    return [each.strip() for each in text.replace("\n", ";").split(";") if each.strip()]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return Probe(tmp_path_factory.mktemp("typing"), MODULE)


@pytest.mark.parametrize("compiler", [SERIAL, (FLANG[0], "-O0")], ids=["gfortran", "flang"])
def test_types_ranks_and_values_agree_with_the_compiler(seen, compiler, tmp_path):
    expressions, constants = listed(EXPRESSIONS), listed(CONSTANTS)
    types = ("integer", "real", "complex", "logical")
    shows = [
        f"subroutine show_{base}{kind}(x)\n{base}({kind}), intent(in) :: x(..)\n"
        f"print '(a, i0, a)', '{base}{kind}[', rank(x), ']'\nend subroutine"
        for base in types
        for kind in {"integer": (2, 4, 8)}.get(base, (4, 8))
    ]
    names = ", &\n".join(each.split()[1].partition("(")[0] for each in shows)
    generic = f"interface show\nmodule procedure {names}\nend interface"
    module = "\n".join(["module showing", generic, "contains", *shows, "end module"])
    calls = [f"call show({each})" for each in expressions]
    calls += [f"print '(i0)', {each}" for each in constants]
    program = MODULE.replace("use shapes", "use shapes\nuse showing")
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/a.f90").write_text(module + program.replace("call here", "\n".join(calls)))
    printed = execute(build(compiler, tmp_path / "tree", ["a.f90"])).stdout.split()
    ours = {each: seen.shape(each) for each in expressions}
    ours |= {f"value of {each}": str(seen.constant(each)) for each in constants}
    assert ours == dict(zip(ours, printed, strict=True))


@pytest.mark.parametrize("text", ["i", "1 / 0", "2**200", "huge(i) + 1", "size(h%data)", "1.5"])
def test_what_is_no_integer_constant_has_no_value(seen, text):
    assert seen.constant(text) is None


def test_a_designator_is_split_into_parts(seen):
    designator = seen.meaning("cs(k)%base%v(2)")
    assert [(part.symbol.name, part.rank) for part in designator.parts] == [
        *(("cs", 1), ("base", 0), ("v", 0))
    ]
    assert designator.array_part.node.text == "cs(k)"
    piece = seen.meaning("names(:2)(2:4)")
    assert (piece.substring.text, piece.value.rank, piece.value.type.length) == ("2:4", 1, 3)


def test_intrinsic_arguments_are_bound_to_their_names(seen):
    assert list(seen.meaning("sum(m, l)").arguments) == ["array", "mask"]
    assert list(seen.meaning("sum(m, i)").arguments) == ["array", "dim"]
    assert (seen.meaning("dabs(e)").name, seen.meaning("size(e)").category) == ("abs", "inquiry")


@pytest.mark.parametrize(
    ("text", "specific", "elemental", "pure"),
    [
        ("twice(a)", "twice4", True, True),
        ("twice(e)", "twice8", True, False),
        ("twice(m)", "twice_matrix", False, False),
        ("c%measure()", "norm", False, True),
    ],
)
def test_a_generic_is_resolved(seen, text, specific, elemental, pure):
    call = seen.meaning(text)
    assert [each.name for each in call.candidates] == [specific]
    assert (call.elemental, call.pure) == (elemental, pure)


def test_other_things_that_look_like_calls(seen):
    assert isinstance(seen.meaning("base(a)"), StructureConstructor)
    function = seen.meaning("square(2.)")
    assert isinstance(function, StatementFunctionCall)
    assert (function.dummies, function.body.text) == (("r",), "r * r")


def test_subroutine_calls(seen):
    def call(text):
        return classify_call(parse_expression(text), seen.scope)

    assert call("random_number(a)").arguments["harvest"].text == "a"
    assert call("fill(b, r)").candidates[0].scope.lookup("b").has("intent(out)")
    assert call("elsewhere").candidates == ()


def test_defined_operators_and_assignment(seen):
    def assigns(target, value):
        sides = map(parse_expression, (target, value))
        return [each.name for each in defined_assignment(*sides, seen.scope)]

    assert defined_operation(parse_expression("r / a"), seen.scope) is None
    assert defined_operation(parse_expression("r / c"), seen.scope).candidates[0].name == "under"
    assert (assigns("b", "r"), assigns("b", "b"), assigns("m", "i")) == (["fill"], [], [])
    with pytest.raises(Unresolved, match="differ in type or rank"):
        assigns("a", "m")
    assert [seen[name].type.derived.is_plain for name in "chn"] == [True, False, False]
    assert [each.name for each in seen["c"].type.derived.components()] == ["v", "tag", "z"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("m(1)", "do not fit the rank"),
        ("r(1:2)", "not declared as an array"),
        ("c%absent", "no component `absent`"),
        ("a + m", "no definition of `\\+`"),
        ("twice(i)", "no procedure `twice`"),
        ("sum()", "do not fit the intrinsic"),
        ("reshape(m, int(h%data))", "length of"),
    ],
)
def test_what_does_not_fit_is_refused(seen, text, cause):
    with pytest.raises(Unresolved, match=cause):
        seen.shape(text)


def test_an_array_or_a_function_may_have_an_intrinsics_name(tmp_path):
    seen = Probe(tmp_path, "real sum(3,3), abs, f\nexternal sqrt\ncall here\nend")
    shapes = [seen.shape(each) for each in ("sum(1,:)", "abs(sum)", "sqrt(sum)", "f(sum)")]
    assert shapes == ["real4[1]", "real4[2]", "real4[0]", "real4[0]"]


def test_long_expressions_are_typed(seen):
    assert seen.shape(" + ".join(["a * d"] * 999)) == "real8[1]"
    assert seen.constant(" + ".join(["dp"] * 1000)) == 8000
    assert seen.shape("twice(" * 30 + "a" + ")" * 30) == "real4[1]"
