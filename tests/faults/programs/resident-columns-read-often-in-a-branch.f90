! passes: keep-resident
! expect: applied
! has: update from\(u\)
! One copy of the array is less than one of each column for each statement.
program report
  implicit none
  integer :: i, t
  real(8) :: u(2000, 2)
  u = 1
  do t = 1, 10
    !$omp target teams distribute parallel do map(u)
    do i = 1, 2000
      u(i, 1) = u(i, 1) + u(i, 2) + i
    end do
    if (mod(t, 2) == 0) then
      print *, sum(u(:, 1)), sum(u(:, 2))
      print *, minval(u(:, 1)), minval(u(:, 2))
      print *, maxval(u(:, 1)), maxval(u(:, 2))
    end if
  end do
end program
