! passes: keep-resident
! expect: untouched
! remark: KR201
! A column is half of the array, so an update for each would copy more than the kernel does.
program levels
  implicit none
  integer :: i, t, n, old, new
  real(8), allocatable :: u(:, :)
  real(8) :: mean
  n = 2000; old = 1; new = 2
  allocate (u(n, 2), source=1d0)
  do t = 1, 10
    !$omp target teams distribute parallel do map(u)
    do i = 2, n - 1
      u(i, new) = (u(i - 1, old) + u(i + 1, old))/2 + mod(i, 3)
    end do
    mean = sum(u(:, new))/n
    u(:, new) = u(:, new) - mean
    print *, minval(u(:, new)), maxval(u(:, new))
    print *, norm2(u(:, new) - u(:, old))
    old = new; new = 3 - old
  end do
end program
