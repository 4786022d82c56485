! passes: offload-guard
! expect: applied
! A directive that gains a clause and moves right stays within 132 columns.
program main
  implicit none
  integer :: i
  real :: a(100)
  a = 0
  !$omp target                                                                            map(tofrom: a)
  a(1) = 5
  !$omp parallel do
  do i = 1, 100
    a(i) = a(i) + i
  end do
  !$omp end target
  !$omp target                                                                             map(tofrom: a)
  a(1) = 5
  !$omp parallel do
  do i = 1, 100
    a(i) = a(i) + i
  end do
  !$omp end target
  print '(f10.1)', sum(a)
end program
