! passes: spill-private
! expect: applied
! flags: -fdefault-real-8
! The kernel does not see the arrays' kinds, whose values the flag changes.
module columns
  implicit none
  integer, parameter, private :: sp = kind(1.0), wp = sp
contains
  real function column(n)
    !$omp declare target
    integer, intent(in) :: n
    real(wp) :: work(n)
    double precision :: exact(n)
    real(kind(exact)) :: like_exact(n)
    real(kind(column)) :: like_result(n)
    work = n
    exact = 2
    like_exact = 3
    like_result = 4
    column = sum(work) + real(sum(exact*like_exact)) + sum(like_result)
  end function
end module

program main
  use columns
  implicit none
  real :: cell(8)
  integer :: i, n
  n = 50
  !$omp target teams distribute parallel do map(from: cell)
  do i = 1, 8
    cell(i) = i*column(n)
  end do
  print *, sum(cell)
end program
