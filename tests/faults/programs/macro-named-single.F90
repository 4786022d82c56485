! passes: workshare
! expect: shared
! flags: -Dsingle
program precision
  implicit none
#ifdef single
  real(4) :: a(6000), total
#else
  real(8) :: a(6000), total
#endif
  a = 1
  !$omp parallel workshare
  a(2:) = a(:5999) + 1
  total = sum(a)
  !$omp end parallel workshare
  print *, nint(total)
end program
