! passes: spill-private
! expect: applied
module m
contains
  real(8) function f(i, n)
    !$omp declare target
    integer, parameter :: ik = 8, wp = 8
    integer :: i, n
    real(kind(1.0_wp)) :: w(100000_ik), v(n*2_ik)
    w = i/3d0; v = 1/3d0
    f = w(i) + v(1)
  end function
end module
program p
  use m
  implicit none
  integer, parameter :: wp = 4
  integer :: i, n = 7
  real(8) :: a(10)
  !$omp target teams distribute parallel do map(from: a) firstprivate(n)
  do i = 1, 10
    a(i) = f(i, n)
  end do
  print '(10f8.4)', a
end
