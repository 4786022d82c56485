! passes: split-transfers
! expect: untouched
! libgomp frees a mapping that another directive made, and reads it again at the region's end.
program p
  implicit none
  integer, parameter :: n = 100000
  integer :: a(n), b(n), i
  a = 1
  do i = 1, n
    b(i) = i
  end do
  !$omp target data map(tofrom: a)
  !$omp target exit data map(from: a)
  !$omp target enter data map(alloc: b)
  !$omp end target data
  !$omp target exit data map(delete: b)
  print *, sum(a), b(n)
end program
