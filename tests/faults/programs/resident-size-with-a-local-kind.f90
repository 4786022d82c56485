! passes: keep-resident
! expect: applied
module m
  integer, parameter :: np = 50
contains
  subroutine step(u, n)
    integer, parameter :: ik = 8
    integer :: i, n
    real(8) :: u(*)
    !$omp target teams distribute parallel do map(tofrom: u(1:n + np*2_ik))
    do i = 1, n + 2*np
      u(i) = u(i) + i
    end do
  end subroutine
end module

program main
  use m
  implicit none
  integer :: t, n
  real(8), allocatable :: a(:)
  n = 100 + command_argument_count()
  allocate(a(n + 100))
  a = 0
  do t = 1, 10
    call step(a, n)
  end do
  print '(f12.1)', sum(a)
end
