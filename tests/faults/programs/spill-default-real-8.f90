! passes: spill-private
! expect: applied
! flags: -fdefault-real-8
! The kernel does not see the array's kind, whose value the flag changes.
module columns
  implicit none
  integer, parameter, private :: sp = kind(1.0), wp = sp
contains
  real function column(n)
    !$omp declare target
    integer, intent(in) :: n
    real(wp) :: work(n)
    work = n
    column = sum(work)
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
