! passes: workshare
! expect: applied
! prints: 1 259
module work
  type point
    integer :: weight
  end type
contains
  subroutine shift(n)
    integer :: a(0:130)
    type(point) :: p(130)
    a = 1
    p%weight = 1
    !$omp workshare
    a(1:n) = p(1:n)%weight + a(0:n-1)
    !$omp end workshare
    print '(i0, 1x, i0)', a(0), sum(a(1:)) - 1
  end subroutine
end module

program main
  use work
  call shift(130)
end
