! passes: workshare
! expect: offloaded
! options: --offload --min-compute 0
! launches: 9
! Each operand shares its storage, or is not a plain scalar, and still gets to the device.
subroutine outer(given, n, gain)
  implicit none
  integer :: n, last
  real(8) :: given(n), own(0:9), total
  real(8), optional :: gain
  real(8), allocatable :: grown(:)
  real(8), target :: scale
  real(8) :: first(10), second(10), alias, d0
  common /state/ first, last, second, d0
  real(8) :: pair(2), field(10), view(5)
  equivalence (pair(2), alias), (field(3), view)
  own = 2; scale = 3; first = 4; second = 5; last = 8; d0 = 6; pair = 7; field = 1
  allocate(grown(-1:8))
  !$omp parallel workshare
  grown = own*gain + given
  total = sum(grown)*scale
  own(1:last) = 1.d0*d0 + total + lbound(grown, 1)
  !$omp end parallel workshare
  !$omp parallel workshare
  first(1:last) = second(1:last)*alias
  d0 = sum(first)
  !$omp end parallel workshare
  !$omp parallel workshare
  view = view + d0
  !$omp end parallel workshare
  call show()
  print *, first, d0, field
contains
  subroutine show()
    print *, given, own, total, grown
  end subroutine
end subroutine

program main
  implicit none
  interface
    subroutine outer(given, n, gain)
      integer :: n
      real(8) :: given(n)
      real(8), optional :: gain
    end subroutine
  end interface
  real(8) :: given(10)
  given = 1
  call outer(given, 10, 9d0)
end program
