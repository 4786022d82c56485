! passes: hoist-shared
! expect: applied
module physics
  implicit none
#ifdef CHEMISTRY
  integer, parameter :: species = 16
#endif
contains
#ifdef CHEMISTRY
  subroutine react(r)
    !$omp declare target
    real(8) :: r, t(species)
    integer :: i
    !$omp parallel do
    do i = 1, species
      t(i) = i
    end do
    r = r + sum(t)
  end subroutine
#endif
  subroutine column(r)
    !$omp declare target
    real(8) :: r, t(32)
    integer :: i
    !$omp parallel do
    do i = 1, 32
      t(i) = i
    end do
    r = sum(t)
#ifdef CHEMISTRY
    call react(r)
#endif
  end subroutine
end module

program main
  use physics
  implicit none
  real(8) :: o(10)
  integer :: j
  !$omp target teams distribute
  do j = 1, 10
    call column(o(j))
  end do
  print *, sum(o)
end program
