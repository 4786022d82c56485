! A private array and a loop's index go by other names than their module's.
! passes: spill-private
! expect: applied
! has: associate \(work => (.|\n)*s2s_spill_lane\(column\)
module state
  implicit none
  real(8) :: scratch(20000)
  integer :: i
contains
  real(8) function total(n, x)
    !$omp declare target
    integer, intent(in) :: n, x
    real(8) :: w(n)
    w = x
    total = sum(w)
  end function
end module

program main
  use state, only: total, work => scratch, column => i
  implicit none
  integer :: scratch(2), n, k
  real(8) :: results(40)
  n = 5
  scratch = 0
  !$omp target teams distribute parallel do private(work)
  do k = 1, 40
    work = k + 0.5d0
    results(k) = work(20000)
  end do
  !$omp target teams distribute parallel do simd
  do column = 1, 40
    results(column) = results(column) + total(n, column)
  end do
  print *, sum(results), scratch
end program
