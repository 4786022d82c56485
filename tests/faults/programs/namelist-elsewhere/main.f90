! passes: workshare
! expect: shared
! A namelist in another unit bars a variable from `firstprivate` and `reduction`.
program main
  use settings, only: dt, peak, gain
  use reports, only: report
  implicit none
  real :: x(100)
  integer :: i
  x = [(i, i = 1, 100)]
  !$omp parallel workshare
  x = gain*x + dt
  !$omp end parallel workshare
  !$omp parallel workshare
  peak = maxval(x)
  !$omp end parallel workshare
  print *, nint(sum(x)), nint(peak)
end program
