! passes: spill-private
! expect: applied
! flags: -std=f2008 -Wall -Wconversion -Wno-intrinsic-shadow -Werror
! Variables have the names of the intrinsics that a launch calls.
module columns
  implicit none
contains
  subroutine column(n, x)
    !$omp declare target
    integer, intent(in) :: n
    real(8), intent(inout) :: x
    real(8) :: work(n, 2)
    work = x
    x = sum(work)
  end subroutine
end module

program main
  use columns
  implicit none
  real(8) :: cell(8), row(20000)
  integer :: i, n, max, int, size, lbound, storage_size
  n = 3; max = 3; int = 2; size = 8; lbound = 1; storage_size = 1
  cell = 1
  !$omp target teams distribute parallel do map(cell) private(row) num_teams(n)
  do i = lbound, size
    row = cell(i) + storage_size*max*int
    call column(n, row(1))
    cell(i) = row(1) + row(20000)
  end do
  print *, sum(cell)
end program
