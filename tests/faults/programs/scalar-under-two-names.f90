! passes: workshare
! expect: shared
! A clause may list a variable only once.
module constants
  real :: g = 10
end module

program main
  use constants, only: g, gravity => g
  implicit none
  real :: x(100)
  x = 1
  !$omp parallel workshare
  x = g*x + gravity
  !$omp end parallel workshare
  print *, nint(sum(x))
end program
