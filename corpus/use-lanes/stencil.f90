! Jacobi sweeps, written for a compiler that needs no simd.
program stencil
  implicit none
  integer :: n, i, j, sweep
  real(8), allocatable :: u(:, :), v(:, :)
  real(8) :: mean, change

  n = 60
  allocate(u(0:n+1, 0:n+1), v(0:n+1, 0:n+1), source=1d0)
  u(1:n, 1:n) = 0
  !$omp target data map(tofrom: u) map(to: v)
  do sweep = 1, 20
    change = 0
    !$omp target teams distribute parallel do collapse(2) private(mean) reduction(max: change)
    do j = 1, n
      do i = 1, n
        mean = (u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1))/4
        change = max(change, abs(mean - u(i, j)))
        v(i, j) = mean
      end do
    end do
    !$omp target parallel do
    do j = 1, n
      do i = 1, n
        u(i, j) = v(i, j)
      end do
    end do
  end do
  !$omp end target data
  if (change <= 0 .or. change > 0.05d0 .or. abs(u(1, 2) - u(n, n-1)) > 1d-12) error stop "wrong"
  print *, "ok"
end program
