! passes: hoist-shared
! expect: applied
! flags: -fdefault-real-8
! The flag changes `real` but not `real(4)`, so the two arrays cannot share their space.
module tiles
  implicit none
contains
  subroutine add_default(total)
    !$omp declare target
    real, intent(inout) :: total
    real :: tile(32)
    integer :: i
    !$omp parallel do
    do i = 1, 32
      tile(i) = i
    end do
    total = total + sum(tile)
  end subroutine

  subroutine add_single(total)
    !$omp declare target
    real, intent(inout) :: total
    real(4) :: tile(32)
    integer :: i
    !$omp parallel do
    do i = 1, 32
      tile(i) = i
    end do
    total = total + sum(tile)
  end subroutine
end module

program main
  use tiles
  implicit none
  real :: totals(8)
  integer :: j
  totals = 0
  !$omp target teams distribute
  do j = 1, 8
    call add_default(totals(j))
    call add_single(totals(j))
  end do
  print *, sum(totals)
end program
