! passes: spill-private
! expect: untouched
! remark: SP204
module columns
  implicit none
contains
  include "column.inc"
end module

program main
  use columns
  implicit none
  real(8) :: a(8)
  integer :: i
  !$omp target teams distribute parallel do map(from: a)
  do i = 1, 8
    a(i) = column(i)
  end do
  print '(f10.1)', sum(a)
end program
