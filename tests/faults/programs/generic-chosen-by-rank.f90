! passes: workshare
! expect: applied
! On a column or an element, each of these generics would mean another procedure.
module generics
  implicit none
  type filter
    integer :: gain = 3
  contains
    procedure :: point, line
    generic :: apply => point, line
  end type
  type tally
    integer :: n = 0
  end type
  interface smooth
    module procedure twice, rolled
  end interface
  interface operator(.with.)
    module procedure added, dotted
  end interface
  interface abs
    module procedure length
  end interface
  interface assignment(=)
    module procedure counted
  end interface
contains
  elemental integer function point(self, x)
    class(filter), intent(in) :: self
    integer, intent(in) :: x
    point = self%gain*x
  end function
  pure integer function line(self, x)
    class(filter), intent(in) :: self
    integer, intent(in) :: x(:)
    line = self%gain*sum(x)
  end function
  elemental integer function twice(x)
    integer, intent(in) :: x
    twice = 2*x
  end function
  pure function rolled(x)
    integer, intent(in) :: x(:)
    integer :: rolled(size(x))
    rolled = x + cshift(x, 1)
  end function
  elemental integer function added(x, y)
    integer, intent(in) :: x, y
    added = x + y
  end function
  pure integer function dotted(x, y)
    integer, intent(in) :: x(:), y(:)
    dotted = sum(x*y)
  end function
  pure integer function length(x)
    integer, intent(in) :: x(:)
    length = sum(x*x)
  end function
  subroutine counted(new, old)
    type(tally), intent(out) :: new
    type(tally), intent(in) :: old
    new%n = old%n + 1
  end subroutine
end module

program main
  use generics
  implicit none
  integer, dimension(40, 40) :: a, b, c, d, e
  type(filter) :: f
  type(tally) :: old(40), new(40)
  integer :: i
  a = reshape([(mod(7*i, 13) - 4, i = 1, size(a))], shape(a))
  !$omp parallel workshare
  b = smooth(a)
  c = a .with. b
  d = f%apply(a)
  e = abs(a)
  new = old
  a = twice(a)
  !$omp end parallel workshare
  print '(5i12)', sum(a*b), sum(a*c), sum(a*d), sum(a*e), sum(new%n)
end program
