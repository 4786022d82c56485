! passes: workshare
! expect: correct
program p
  real(8) :: a(5000)
  a = 1
#if LEVEL > 1
  !$omp target data map(tofrom: a)
#endif
  continue
#ifdef FAST
  !$omp end target data
#endif
#ifndef FAST
  !$omp parallel workshare
  a = 2*a
  !$omp end parallel workshare
#endif
  print *, sum(a)
end
