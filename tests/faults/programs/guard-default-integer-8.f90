! passes: offload-guard
! expect: applied
! flags: -fdefault-integer-8 -fdefault-real-8 -Wall -Wconversion -Werror
! launches: 1
! Device numbers of other kinds than the default, among variables named like intrinsics.
program main
  implicit none
  real :: a(9)
  integer :: i, int, size
  integer(4) :: max
  integer(2) :: min
  a = 1
  int = 9; size = 2; max = 1; min = 1
  !$omp target teams distribute parallel do device(max) map(a)
  do i = 1, int
    a(i) = a(i) + size
  end do
  !$omp target data map(a) device(1)
  !$omp target teams distribute parallel do device(min)
  do i = 1, int
    a(i) = a(i) * size
  end do
  !$omp end target data
  print '(f5.1)', sum(a)
end program
