! passes: spill-private
! expect: applied
module physics
  implicit none
  type config
    integer :: levels
#ifdef CHEMISTRY
    integer :: species
#endif
  end type
#ifdef CHEMISTRY
  integer, parameter :: ck = 8, tracers = 40
  type gas
    real(ck) :: x
  end type
#endif
contains
#ifdef CHEMISTRY
  subroutine react(n, r)
    !$omp declare target
    integer :: n
    real(8) :: r
    type(gas) :: w(n)
    w%x = 1
    r = r + sum(w%x)
  end subroutine
#endif
  subroutine column(n, r)
    !$omp declare target
    integer :: n
    real(8) :: r, w(n)
#ifdef CHEMISTRY
    real(ck) :: z(n)
#endif
#ifdef CHEMISTRY
    z = 1
    r = r + sum(z)
#endif
    w = 2
    r = r + sum(w)
  end subroutine
end module

program main
  use physics
  implicit none
  real(8) :: o(30)
  integer :: j, n
  type(config) :: c
#ifdef CHEMISTRY
  integer :: m
  m = 50
  c%species = 7
#endif
  n = 10
  c%levels = 4
  o = 0
  !$omp target teams distribute parallel do
  do j = 1, 30
    call column(n, o(j))
#ifdef CHEMISTRY
    call column(tracers, o(j))
    call react(n, o(j))
#endif
  end do
  !$omp target teams distribute parallel do
  do j = 1, 30
    call column(n, o(j))
#ifdef CHEMISTRY
    call column(m, o(j))
#endif
  end do
  !$omp target teams distribute parallel do
  do j = 1, 30
    call column(c%levels, o(j))
#ifdef CHEMISTRY
    call column(c%species, o(j))
#endif
  end do
  print *, sum(o)
end program
