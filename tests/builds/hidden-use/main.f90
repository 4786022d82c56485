! The new code has a `!$ use`, which the scanner of CMake does not see.
program main
  implicit none
  integer, parameter :: n = 100000
  real(8), save :: a(n), b(n)
  integer :: i
  do i = 1, n
    a(i) = i
  end do
  do i = 1, n
    b(i) = 2*i
  end do
  !$omp target enter data map(to: a, b)
  !$omp target exit data map(from: a, b)
  if (a(9) + b(9) == 27) print '(a)', 'ok'
end program
