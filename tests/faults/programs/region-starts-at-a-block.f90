! passes: keep-resident,split-transfers
! expect: applied
! gfortran takes a `block` that follows `target data` for the whole region.
program p
  implicit none
  integer, parameter :: n = 100000
  integer :: a(n), b(n), i
  a = 1
  !$omp target data map(tofrom: a)
  do i = 1, n
    b(i) = i
  end do
  block
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = a(i) + 1
    end do
  end block
  b(1) = 7
  !$omp end target data
  block
    !$omp target teams distribute parallel do map(tofrom: b)
    do i = 1, n
      b(i) = b(i) + 1
    end do
  end block
  !$omp target teams distribute parallel do map(tofrom: b)
  do i = 1, n
    b(i) = mod(b(i), 7)
  end do
  print *, sum(a), sum(b)
end program
