! passes: keep-resident
! expect: applied
! The caller cannot map the named constant that it passes.
module steps
  implicit none
  real, parameter :: weights(4) = [1, 2, 3, 4]
contains
  subroutine step(u, w)
    real, intent(inout) :: u(:)
    real, intent(in) :: w(:)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: u) map(to: w)
    do i = 1, size(u)
      u(i) = u(i) + w(mod(i, 4) + 1)
    end do
  end subroutine
end module

program main
  use steps
  implicit none
  real :: u(1000)
  integer :: trip
  u = 0
  do trip = 1, 3
    call step(u, weights)
  end do
  print *, sum(u)
end program
