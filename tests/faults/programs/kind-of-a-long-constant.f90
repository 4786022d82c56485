! passes: workshare
! expect: shared
! gfortran rejects a declaration whose `kind(...)` spreads a constant over many elements.
program main
  implicit none
  integer, parameter :: n = 30000
  real(8), parameter :: weights(3) = [1, 2, 3]
  real(8), save :: a(3,n)
  real(8) :: total
  a = 1
  !$omp parallel workshare
  total = sum(a*spread(weights, 2, n))
  !$omp end parallel workshare
  print *, nint(total)
end program
