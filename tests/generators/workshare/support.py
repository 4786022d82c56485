"""The types of the generated programs, and the module that fills and digests their variables."""

from typing import NamedTuple


class Type(NamedTuple):
    declaration: str
    literal: str  # from a digit
    filled: str  # from the integer `v`
    digested: str  # an integer from `x(i)`


TYPES = {
    "int": Type("integer", "{}", "v", "x(i)"),
    "long": Type("integer(8)", "{}_8", "v", "x(i)"),
    "real": Type("real(dp)", "{}.0_dp", "v", "x(i)"),
    "single": Type("real", "{}.0", "v", "x(i)"),
    "complex": Type("complex(dp)", "({}.0_dp, 1.0_dp)", "cmplx(v/2, mod(v, 3))", "x(i)*(1, 99)"),
    "logical": Type("logical", "({} > 4)", "v > -2", "merge(1, 0, x(i))"),
    "text": Type("character(2)", "'c{}'", "achar(107 + v)//achar(99 + v/4)", "code(x(i))"),
    "point": Type("type(point)", "point({}, 1)", "point(v, v/2)", "x(i)%int + 99*x(i)%real"),
}
INTEGERS = ("int", "long")
ORDERED = (*INTEGERS, "real", "single")
NUMBERS = (*ORDERED, "complex")
LARGEST_FILLED = 9
TABLE_SIZE = 300

_ROUTINES = """\
  subroutine fill_{name}(x, n)
    integer :: n, i, v
    {declaration} :: x(n)
    do i = 1, n
      v = draw(19) - 9
      x(i) = {filled}
    end do
  end subroutine
  subroutine digest_{name}(x, n)
    integer :: n, i
    {declaration} :: x(n)
    do i = 1, n
      call mix(int({digested}))
    end do
  end subroutine
"""

MODULE = f"""\
module support
  implicit none
  integer, parameter :: dp = kind(1d0)
  type point
    integer :: int
    real(dp) :: real
  end type
  integer :: table(0:{TABLE_SIZE - 1})
  integer(8) :: state = 12345, digest = 0
contains
  integer function draw(n)
    integer :: n
    state = modulo(state*48271, 2147483647_8)
    draw = modulo(state/8, int(n, 8))
  end function
  subroutine mix(v)
    integer :: v
    digest = modulo(digest*1000003 + v, 2147483647_8)
  end subroutine
  subroutine shuffle(x, n)
    integer :: n, x(n), i, j
    do i = 1, n
      j = draw(i) + 1
      if (j < i) x(i) = x(j)
      x(j) = i
    end do
  end subroutine
  elemental integer function code(x)
    !$omp declare target
    character(*), intent(in) :: x
    code = iachar(x(1:1)) + 128*iachar(x(2:2))
  end function
  elemental integer function blend(x, y)
    !$omp declare target
    integer, intent(in) :: x, y
    blend = x - 2*y
  end function
  pure integer function ends(x)
    !$omp declare target
    integer, intent(in) :: x(:)
    ends = 0
    if (size(x) > 0) ends = x(1) - x(size(x))
  end function
  pure function reversed(x)
    !$omp declare target
    integer, intent(in) :: x(:)
    integer :: reversed(size(x))
    reversed = x(size(x):1:-1)
  end function
  pure integer function peek(i)
    integer, intent(in) :: i
    peek = table(modulo(i, {TABLE_SIZE}))
  end function
{"".join(_ROUTINES.format(name=name, **each._asdict()) for name, each in TYPES.items())}\
end module
"""


def literal(type_, digit):
    return TYPES[type_].literal.format(digit)
