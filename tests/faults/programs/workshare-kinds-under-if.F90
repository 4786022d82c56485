! passes: workshare
! options: --min-parallel 0
! expect: shared
! The new declarations stand outside the #if, where these names do not exist.
module grid
  implicit none
  type state
    real :: sea(10)
#ifdef ICE
    real :: snow(10)
#endif
  end type
#ifdef ICE
  integer, parameter :: ip = kind(1d0)
  real(ip) :: ice(10)
#endif
end module
program main
  use grid
  implicit none
  type(state) :: s
  real :: total
  s%sea = 1
#ifdef ICE
  ice = 2
  s%snow = 3
  !$omp parallel workshare
  ice(2:) = ice(:9)
  total = sum(s%snow)
  !$omp end parallel workshare
#endif
  !$omp parallel workshare
  total = sum(s%sea)
  !$omp end parallel workshare
  print *, total
end
