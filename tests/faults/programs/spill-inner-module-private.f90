! A flag makes the module private, so the copy of its function has to be listed too.
! passes: spill-private
! expect: applied
! flags: -fmodule-private
module physics
  implicit none
  public :: total
contains
  real function total(n)
    !$omp declare target
    integer, intent(in) :: n
    real :: w(n)
    w = 1
    total = sum(w)
  end function
end module

program main
  use physics, only: total
  implicit none
  real :: a(9)
  integer :: i, n
  n = 5
  !$omp target teams distribute parallel do
  do i = 1, 9
    a(i) = i*total(n)
  end do
  print *, sum(a)
end program
