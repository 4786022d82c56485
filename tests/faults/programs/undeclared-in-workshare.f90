! passes: workshare
! expect: shared
! An implicitly typed variable first appears in the construct.
program main
  real :: a(100)
  a = 2
  !$omp parallel workshare
  total = sum(a)
  a = a/total
  !$omp end parallel workshare
  print '(2f9.2)', total, a(1)
end program
