! passes: split-transfers
! expect: correct
! gfortran's kernel finds `v` behind `u`, so one region has to map both.
program common_block_split
  implicit none
  real :: u(40000), v(40000), total
  integer :: i
  common /fields/ u, v
  u = 1
  v = 2
  call host_work
  !$omp target data map(to: u, v)
  total = 0
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, 400
    total = total + u(i) + v(i)
  end do
  !$omp end target data
  print *, total
contains
  subroutine host_work
    real :: work(900)
    work = 1
  end subroutine
end program
