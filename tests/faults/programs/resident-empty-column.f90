! passes: keep-resident
! expect: applied
! On the first trip the column's upper bound lies two below its lower one.
program main
  implicit none
  integer :: i, j, t
  real(8) :: u(30, 30)
  u = 1
  do t = 1, 8
    !$omp target teams distribute parallel do collapse(2) map(tofrom: u)
    do j = 1, 30
      do i = 1, 30
        u(i, j) = u(i, j) + i * j
      end do
    end do
    u(1:t - 2, 3) = 0
  end do
  print *, sum(u)
end program
