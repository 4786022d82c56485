! passes: keep-resident
! expect: applied
! remark: KR201
! Host statements that share a line, a declaration that reads, and columns that are all of `x`.
program main
  implicit none
  integer, parameter :: n = 1000
  real(8) :: u(0:n + 1), x(n, 2)
  integer :: counts(n), i, t
  u = 1; x = 1; counts = 0
  do t = 1, 8
    !$omp target teams distribute parallel do map(tofrom: u, counts)
    do i = 1, n
      u(i) = u(0) + i
      counts(i) = counts(i) + 1
    end do
    u(0) = u(n); u(n + 1) = u(1); if (t == 3) u(0) = 0; print *, u(2)
    if (t == 4) then
      block
        real(8) :: w(counts(1))
        print *, size(w)
      end block
    end if
  end do
  do t = 1, 8
    !$omp target teams distribute parallel do map(tofrom: x)
    do i = 1, n
      x(i, 1) = x(i, 1) + x(i, 2)
    end do
    x(:, 1) = x(:, 1) - x(:, 2) / 2
    x(:, 2) = x(:, 2) + x(:, 1) / 8
  end do
  print *, sum(u), sum(x)
end program
