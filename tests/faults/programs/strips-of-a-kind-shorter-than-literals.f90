! passes: workshare
! expect: shared
! flags: -fdefault-integer-8 -pedantic -Werror
program main
  integer, parameter :: i4 = selected_int_kind(8)
  integer(i4) :: n
  real :: t(3000,0:3)
  n = 2500_i4
  t = 0
  !$omp parallel workshare
  t(1:n,0:3) = 1
  t(1:n-2,0:2) = 2
  !$omp end parallel workshare
  print '(f8.1)', sum(t)
end
